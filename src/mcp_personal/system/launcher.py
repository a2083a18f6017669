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

KEPT_PROGRAMS = 12  # Of all scripts, versions and Pythons together. The largest takes 3 MB.
PROGRAM_START = b"\nr" + b"'" * 3
PROGRAM_END = b"\n" + b"'" * 3

# By each section's title: the sections that it needs, its commands, its names and its bytecode.
CompiledProgram = dict[bytes, tuple[list[bytes], list[bytes], str, bytes]]


def banner_list(text: bytes, label: bytes) -> list[bytes]:
    return b" ".join(re.findall(rb"\n# %b: (.+)" % label, text)).split()


def compile_program(script: bytes, path: str) -> CompiledProgram:
    """Compiled from banner to banner, since the parser needs 70 times the size of its text."""
    start = script.index(PROGRAM_START)
    head, *texts = re.split(
        rb"(?m)^(?=# === \S+\.py =)", script[start : script.rindex(PROGRAM_END)]
    )
    lines_before = script.count(b"\n", 0, start + len(head))
    program: CompiledProgram = {}
    for text in texts:
        code = compile(b"\n" * lines_before + text, path, "exec")
        needs, commands = banner_list(text, b"Needs"), banner_list(text, b"Commands")
        program[text.split()[2]] = needs, commands, " ".join(code.co_names), marshal.dumps(code)
        lines_before += text.count(b"\n")
    return program


def bytecode_file(script: bytes, path: str) -> str:
    """Named after all that the bytecode depends on. `source_hash` adds Python's version."""
    cache = os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    name = source_hash(source_hash(script) + os.fsencode(path) + bytes([sys.flags.optimize]))
    return os.path.join(cache, "mcp-personal", "bytecode", name.hex())


def load_bytecode(file: str) -> CompiledProgram | None:
    with suppress(OSError), open(file, "rb") as stream:
        # Another user's file is another user's code.
        if sys.platform == "win32" or os.fstat(stream.fileno()).st_uid == os.geteuid():
            checksum, data = stream.read(8), stream.read()
            if checksum == source_hash(data):
                program: CompiledProgram = marshal.loads(data)
                return program
    return None


def save_bytecode(file: str, program: CompiledProgram) -> None:
    """Write the file whole or not at all, and drop the oldest others."""
    from tempfile import mkstemp

    folder = os.path.dirname(file)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    others = [entry for entry in os.scandir(folder) if entry.is_file()]
    others.sort(key=lambda entry: entry.stat().st_mtime_ns, reverse=True)
    for entry in others[KEPT_PROGRAMS - 1 :]:
        os.remove(entry)
    data = marshal.dumps(program)
    descriptor, draft = mkstemp(dir=folder)
    with open(descriptor, "wb") as stream:
        stream.write(source_hash(data) + data)
    os.replace(draft, file)


def compiled_program(path: str) -> CompiledProgram:
    with open(path, "rb") as stream:
        script = stream.read()
    file = bytecode_file(script, path)
    if not (program := load_bytecode(file)):
        program = compile_program(script, path)
        if os.path.isabs(file):  # It is not, for a user with no home.
            with suppress(OSError):  # Without a cache, every start compiles.
                save_bytecode(file, program)
    return program


class Launcher:
    """Runs each section of a script's program once, as if it stood there as plain code."""

    def __init__(self, path: str, namespace: dict[str, object]) -> None:
        self.waiting = compiled_program(os.path.abspath(path))
        self.namespace = namespace

    def run_section(self, title: bytes) -> None:
        if title in self.waiting:
            needs, _, _, bytecode = self.waiting.pop(title)
            for needed in needs:
                self.run_section(needed)
            exec(marshal.loads(bytecode), self.namespace)

    def drop_other_commands(self, command: bytes) -> None:
        """Leave out the sections of tools that this command has no use for."""
        tools = {title: commands for title, (_, commands, _, _) in self.waiting.items() if commands}
        if any(command in commands for commands in tools.values()):
            for title, commands in tools.items():
                if command not in commands:
                    del self.waiting[title]

    def run_entry(self, is_own_process: bool) -> None:
        *_, entry = self.waiting
        was_collecting = gc.isenabled()
        gc.disable()  # Definitions leave no garbage to look for.
        try:
            for title in self.waiting[entry][0]:
                self.run_section(title)
        finally:
            if was_collecting:
                gc.enable()
        if is_own_process:
            gc.freeze()  # Or Python would go through them all as it exits.
        self.run_section(entry)

    def define(self, name: str) -> object:
        """A top-level name's value, from running no more of the program than it needs."""
        for title, (_, _, names, _) in list(self.waiting.items()):
            if name in names.split():
                self.run_section(title)
                if name in self.namespace:
                    return self.namespace[name]
        raise AttributeError(name)


def program_name(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0].replace("-", "_")


def launch(path: str, namespace: dict[str, object]) -> None:
    launcher = Launcher(path, namespace)
    if namespace.get("ON_DEMAND"):  # Set by a worker, whose jobs need a small part of the program.
        namespace["__getattr__"] = launcher.define
        return
    # An installed command imports its script, whose name it has with hyphens.
    is_own_process = program_name(sys.argv[0]) == program_name(path)
    if is_own_process and sys.argv[1:]:
        launcher.drop_other_commands(os.fsencode(sys.argv[1]))
    launcher.run_entry(is_own_process)
