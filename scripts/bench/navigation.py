"""The navigation tools on the Linux tree, beside the bare binaries."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice

from scripts.bench.harness import Row, compare, linux_tree, program, run, served


def rows() -> Iterator[Row]:
    tree = str(linux_tree())
    with served("mcp_fuzzy_search.py") as call:
        for regex in ["spin_lock_irqsave", r"kmalloc_array\(\w+"]:
            ours = partial(call, "search_content", query=regex, path=tree)
            bare = partial(run, program("rg"), "-n", "-S", "-C2", regex, tree)
            yield compare(f"search_content `{regex}`, against `rg -n -S -C2`", ours, bare, 1.5)
    with served("mcp_fd_server.py") as call:
        ours, bare = partial(call, "tree", path=tree), partial(run, program("fd"), "-d3", ".", tree)
        yield compare("tree, against `fd -d3`", ours, bare, 2, plus_ms=20, rounds=15)
        paths = run(program("fd"), cwd=linux_tree()).decode().splitlines()
        items = list(islice(cycle(paths), 100_000))
        ours = partial(call, "fuzzy_filter", items=items, query="schedcore")
        bare = partial(run, program("fzf"), "--filter=schedcore", stdin="\n".join(items).encode())
        yield compare("fuzzy_filter on 100,000 items, against fzf", ours, bare, 3, rounds=15)
