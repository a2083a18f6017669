"""Searches of the Linux tree that find little or nothing as typed, or far more than a page."""

import shlex
from collections.abc import Iterator
from functools import partial
from typing import Any

from scripts.bench.harness import Row, Served, compare, linux_tree, program, run, served
from scripts.bench.search import COLD
from scripts.bench.warm import wait_until_quiet

COMMON_WORDS = ["kfree", "EINVAL"]
# Each with whether a name is one typo away.
MISSING_NAMES = {"nvmepci": False, "memcontorl": True}
FEW_CLOSE_MATCHES = ["retry failed request", "parse config yaml"]
NO_CLOSE_MATCHES = ["wombat_marker", "spin_lock_irqsvae", "flush dirty wombat"]
NAME_TOOLS = {
    "mcp_fuzzy_search.py": ("fuzzy_search_files", "fuzzy_filter"),
    "mcp_fd_server.py": ("filter_files", "filter"),
}


def bare_rg(text: str) -> bytes:
    return run(program("rg"), "-n", "-F", "--", text, linux_tree())


def bare_names(query: str) -> bytes:
    rg, fzf = (shlex.quote(program(name)) for name in ("rg", "fzf"))
    return run("sh", "-c", f"{rg} --files . | {fzf} --filter {query}", cwd=linux_tree())


def search(call: Served, tool: str, **arguments: object) -> dict[str, Any]:
    return call(tool, path=str(linux_tree()), **arguments)


def warm_up(call: Served, tool: str, **arguments: object) -> None:
    for _ in range(2):
        search(call, tool, **arguments)
    wait_until_quiet(call.process)


def common_word_rows(call: Served) -> Iterator[Row]:
    for word in COMMON_WORDS:
        ours = partial(search, call, "search_content", query=word)
        if "at least" not in str(ours()["lines_with_matches"]):
            raise RuntimeError(f"search_content counted every {word}")
        name = f"search_content `{word}` under `--totals at-least`"
        yield compare(name, ours, partial(bare_rg, word), 0.05, rounds=5)


def fuzzy_rows(call: Served) -> Iterator[Row]:
    for queries, is_close in [(FEW_CLOSE_MATCHES, True), (NO_CLOSE_MATCHES, False)]:
        for query in queries:
            ours = partial(search, call, "fuzzy_search_content", fuzzy_filter=query)
            if ("fuzzy" not in ours()["matches"][0]) != is_close:
                raise RuntimeError(f"{query} has another kind of match than its row says")
            name = f"fuzzy_search_content `{query}`, {'few' if is_close else 'no'} close matches"
            yield compare(name, ours, partial(bare_rg, query), 1.5, rounds=3)


def name_rows(call: Served, tool: str, parameter: str, is_warm: bool) -> Iterator[Row]:
    for query, is_typo in MISSING_NAMES.items():
        ours = partial(search, call, tool, limit=20, **{parameter: query})
        if ("suggestions" in ours()) != is_typo:
            raise RuntimeError(f"{tool} has the wrong suggestions for {query}")
        if is_warm:
            yield compare(f"{tool} `{query}`", ours, partial(bare_rg, query), 0.05, rounds=5)
        else:
            name = f"{tool} `{query}`, no index, against rg and fzf"
            yield compare(name, ours, partial(bare_names, query), 1.5, rounds=9)


def rows() -> Iterator[Row]:
    with served("mcp_fuzzy_search.py", "--totals=at-least") as call:
        warm_up(call, "search_content", query="start_kernel")
        yield from common_word_rows(call)
        yield from fuzzy_rows(call)
    for script, (tool, parameter) in NAME_TOOLS.items():
        with served(script) as call:
            warm_up(call, tool, **{parameter: "main"})
            yield from name_rows(call, tool, parameter, is_warm=True)
        with served(script, env=COLD) as call:
            yield from name_rows(call, tool, parameter, is_warm=False)
