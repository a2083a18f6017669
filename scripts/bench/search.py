"""Fuzzy search of the Linux tree, beside the bare binaries."""

import shlex
import sys
from collections.abc import Iterator
from functools import partial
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
    with served("mcp_fuzzy_search.py") as call:
        for term, factor in [("spin_lock_irqsave", 2), ("TODO implement", 2), ("mutexlock", 6)]:
            ours = partial(call, "fuzzy_search_content", fuzzy_filter=term, path=tree)
            bare = partial(run, rg, "-n", "-F", term, tree)
            yield compare(f"content `{term}`, against `rg -n -F`", ours, bare, factor)
        ours = partial(call, "fuzzy_search_files", fuzzy_filter="schedcore", path=tree)
        yield compare("fuzzy_search_files, against rg and fzf", ours, bare_names, 1.5, rounds=15)
    with served("mcp_fd_server.py") as call:
        ours = partial(call, "filter_files", filter="schedcore", path=tree)
        yield compare("filter_files, against rg and fzf", ours, bare_names, 1.5, rounds=15)


def memory_rows() -> Iterator[Row]:
    with served("mcp_fuzzy_search.py") as call:
        for arguments in HUNGRY:
            search = partial(call, "fuzzy_search_content", path=str(linux_tree()), **arguments)
            peak = peak_bytes(call.process, search) / MB
            name = f"peak memory, `{arguments['fuzzy_filter']}`"
            name += " multiline" * ("multiline" in arguments)
            yield Row(name, f"{peak:.0f} MB", target="400 MB", met=peak < 400)


def rows() -> Iterator[Row]:
    yield from speed_rows()
    yield from memory_rows()
    script, folder = ROOT / "mcp_fuzzy_search.py", linux_tree() / "init"
    ours = partial(run, sys.executable, script, "search-content", "start_kernel", folder)
    bare = partial(run, sys.executable, "-c", "from mcp.server.mcpserver import MCPServer")
    yield compare("CLI search of a small folder, against importing the SDK", ours, bare, 0.25)
