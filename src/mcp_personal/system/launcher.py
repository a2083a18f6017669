"""Starts a script quickly, by keeping its compiled program in the user's cache.

Python compiles a script at every start, and holds on to the memory that this takes. So a script's
program stands in one string, which Python passes over, and the launcher compiles it once.
"""

import gc
import marshal
import os
import re
import sys
from contextlib import suppress
from importlib.util import source_hash
from types import CodeType

KEPT_PROGRAMS = 12  # Of all scripts, versions and Pythons together. The largest takes 3 MB.
PROGRAM_START = b"\nr" + b"'" * 3
PROGRAM_END = b"\n" + b"'" * 3


def compile_program(script: bytes, path: str) -> list[CodeType]:
    """Compiled from banner to banner, since the parser needs 70 times the size of its text."""
    start = script.index(PROGRAM_START) + len(PROGRAM_START)
    lines_before, sections = script.count(b"\n", 0, start), []
    for text in re.split(rb"(?m)^(?=# === \S+\.py =)", script[start : script.rindex(PROGRAM_END)]):
        sections.append(compile(b"\n" * lines_before + text, path, "exec"))
        lines_before += text.count(b"\n")
    return sections


def bytecode_file(script: bytes, path: str) -> str:
    """Named after all that the bytecode depends on. `source_hash` adds Python's version."""
    cache = os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    name = source_hash(script + os.fsencode(path) + bytes([sys.flags.optimize])).hex()
    return os.path.join(cache, "mcp-personal", "bytecode", name)


def load_bytecode(file: str) -> list[CodeType] | None:
    with suppress(OSError, EOFError, ValueError, TypeError), open(file, "rb") as stream:
        # Another user's file is another user's code.
        if sys.platform == "win32" or os.fstat(stream.fileno()).st_uid == os.geteuid():
            sections: list[CodeType] = marshal.loads(stream.read())
            return sections
    return None


def save_bytecode(file: str, sections: list[CodeType]) -> None:
    """Write the file whole or not at all, and drop the oldest others."""
    from tempfile import mkstemp

    folder = os.path.dirname(file)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    others = [entry for entry in os.scandir(folder) if entry.is_file()]
    others.sort(key=lambda entry: entry.stat().st_mtime_ns, reverse=True)
    for entry in others[KEPT_PROGRAMS - 1 :]:
        os.remove(entry)
    descriptor, draft = mkstemp(dir=folder)
    with open(descriptor, "wb") as stream:
        marshal.dump(sections, stream)
    os.replace(draft, file)


def compiled_program(path: str) -> list[CodeType]:
    with open(path, "rb") as stream:
        script = stream.read()
    file = bytecode_file(script, path)
    if not (sections := load_bytecode(file)):
        sections = compile_program(script, path)
        if os.path.isabs(file):  # It is not, for a user with no home.
            with suppress(OSError):  # Without a cache, every start compiles.
                save_bytecode(file, sections)
    return sections


def launch(path: str, namespace: dict[str, object]) -> None:
    """Run the program of the script at `path`, as if it stood there as plain code."""
    was_collecting = gc.isenabled()
    gc.disable()  # Definitions leave no garbage to look for.
    try:
        *definitions, entry = compiled_program(os.path.abspath(path))
        while definitions:
            exec(definitions.pop(0), namespace)
    finally:
        if was_collecting:
            gc.enable()
    exec(entry, namespace)
