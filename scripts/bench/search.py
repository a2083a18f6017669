"""Cold fuzzy search of the Linux tree, and awkward files, beside the bare binaries."""

import shlex
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from scripts.bench.harness import (
    MB,
    ROOT,
    Row,
    compare,
    linux_tree,
    peak_bytes,
    program,
    run,
    served,
)

COLD = {"MCP_INDEX_MB": "0"}
HUNGRY: list[dict[str, Any]] = [
    {"fuzzy_filter": "e"},
    {"fuzzy_filter": "!x"},
    {"fuzzy_filter": "drivers e"},
    {"fuzzy_filter": "mutexlock"},
    {"fuzzy_filter": "e", "multiline": True},
    {"fuzzy_filter": "mutexlock kfree", "multiline": True},
]


def speed_rows() -> Iterator[Row]:
    tree, rg = str(linux_tree()), program("rg")
    names = f"{shlex.quote(rg)} --files . | {shlex.quote(program('fzf'))} --filter schedcore"
    bare_names = partial(run, "sh", "-c", names, cwd=linux_tree())
    with served("mcp_fuzzy_search.py", env=COLD) as call:
        for term, factor in [("spin_lock_irqsave", 2), ("TODO implement", 2), ("mutexlock", 6)]:
            ours = partial(call, "fuzzy_search_content", fuzzy_filter=term, path=tree)
            bare = partial(run, rg, "-n", "-F", term, tree)
            yield compare(f"content `{term}`, against `rg -n -F`", ours, bare, factor, rounds=5)
        ours = partial(call, "fuzzy_search_files", fuzzy_filter="schedcore", path=tree)
        yield compare("fuzzy_search_files, against rg and fzf", ours, bare_names, 1.5, rounds=15)
    with served("mcp_fd_server.py", env=COLD) as call:
        ours = partial(call, "filter_files", filter="schedcore", path=tree)
        yield compare("filter_files, against rg and fzf", ours, bare_names, 1.5, rounds=15)


def memory_rows() -> Iterator[Row]:
    with served("mcp_fuzzy_search.py", env=COLD) as call:
        for arguments in HUNGRY:
            search = partial(call, "fuzzy_search_content", path=str(linux_tree()), **arguments)
            peak = peak_bytes(call.process, search) / MB
            name = f"peak memory, `{arguments['fuzzy_filter']}`"
            if "multiline" in arguments:
                name += " multiline"
            yield Row(name, f"{peak:.0f} MB", target="400 MB", met=peak < 400)


def awkward_file_rows(folder: Path) -> Iterator[Row]:
    """One very long line, and a long log."""
    minified, log, rg = folder / "minified.json", folder / "app.log", program("rg")
    minified.write_text('{"ab":1},' * 1_100_000)
    with log.open("w") as file:
        file.writelines(f"INFO request {n:07} {'-' * 77}\n" for n in range(1_000_000))
        file.write("needle\nafter\n" * 21)
    with served("mcp_fuzzy_search.py", env=COLD) as call:
        ours = partial(call, "search_content", query=r"\w", path=str(minified))
        peak = peak_bytes(call.process, ours) / MB
        name = r"search_content `\w` on a 10 MB line"
        yield Row(f"peak memory, {name}", f"{peak:.0f} MB", target="200 MB", met=peak < 200)
        bare = partial(run, rg, "-n", r"\w", minified)
        yield compare(f"{name}, against `rg -n`", ours, bare, 2, plus_ms=100)
        ours = partial(call, "search_content", query="INFO", path=str(log), offset=500_000)
        bare = partial(run, rg, "-n", "INFO", log)
        yield compare("search_content at offset 500,000, against `rg -n`", ours, bare, 2, rounds=5)
        plain = partial(call, "fuzzy_search_content", fuzzy_filter="needle", path=str(log))
        ours = partial(plain, rg_flags="-C 1")
        yield compare("`-C 1` at the end of a 99 MB log, against none", ours, plain, 2, plus_ms=100)


def command_line_rows(bytecode_folder: Path) -> Iterator[Row]:
    """Python reads through a script at every start, and through an installed command once."""
    search = ["search-content", "start_kernel", str(linux_tree() / "init")]
    installed = ["-E", "-X", f"pycache_prefix={bytecode_folder}", "-m", "mcp_fuzzy_search"]
    bare = partial(run, sys.executable, "-c", "from mcp.server.mcpserver import MCPServer")
    for name, start in [("the script", ["mcp_fuzzy_search.py"]), ("a command", installed)]:
        ours = partial(run, sys.executable, *start, *search, cwd=ROOT)
        title = f"a small folder from the shell, by {name}, against importing the SDK"
        yield compare(title, ours, bare, 0.25)


def rows() -> Iterator[Row]:
    yield from speed_rows()
    yield from memory_rows()
    with tempfile.TemporaryDirectory() as temporary:
        yield from awkward_file_rows(Path(temporary))
        yield from command_line_rows(Path(temporary))
