"""The navigation tools, cold, beside the bare binaries; and how often a typo is put right."""

import random
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from scripts.bench.harness import Row, Served, compare, corpus, linux_tree, program, run, served
from scripts.bench.search import COLD

TYPOS_PER_TREE = 50


def stem(path: str) -> str:
    return Path(path).name.partition(".")[0]


def swapped_names(tree: Path) -> Iterator[tuple[str, str]]:
    """Random files' names up to the first dot, each also with two neighbouring letters swapped."""
    rng = random.Random(0)
    names = sorted(map(stem, run(program("fd"), "--type=file", cwd=tree).decode().splitlines()))
    for name in rng.sample(names, len(names)):
        pairs = [(at, name[at : at + 2]) for at in range(len(name) - 1)]
        places = [at for at, pair in pairs if pair.isalpha() and len(set(pair.lower())) == 2]
        if places:
            at = rng.choice(places)
            yield name, name[:at] + name[at + 1] + name[at] + name[at + 2 :]


def suggestion_row(call: Served, title: str, tree: Path) -> Row:
    """A typo counts as put right only if a file of the meant name is among the suggestions."""
    right = 0
    for name, typed in islice(swapped_names(tree), TYPOS_PER_TREE):
        result = call("filter_files", filter=typed, path=str(tree), limit=5)
        right += name in map(stem, result.get("suggestions", []))
    measured, met = f"{right} of {TYPOS_PER_TREE}", right >= 0.9 * TYPOS_PER_TREE
    return Row(f"swapped-letter file names suggested, {title}", measured, target="90%", met=met)


def typo_rows() -> Iterator[Row]:
    tree = linux_tree()
    with served("mcp_fd_server.py", env=COLD) as call:
        yield suggestion_row(call, "Linux", tree)
        yield suggestion_row(call, "Go", corpus("golang-1.19-src"))
        search = partial(call, "filter_files", path=str(tree), limit=20)
        misspelt, right = (partial(search, filter=name) for name in ("memcontorl", "memcontrol"))
        yield compare("filter_files with suggestions, against without", misspelt, right, 6)


def rows() -> Iterator[Row]:
    yield from typo_rows()
    tree = str(linux_tree())
    with served("mcp_fuzzy_search.py", env=COLD) as call:
        for regex in ["spin_lock_irqsave", r"kmalloc_array\(\w+"]:
            ours = partial(call, "search_content", query=regex, path=tree)
            bare = partial(run, program("rg"), "-n", "-S", "-C2", regex, tree)
            yield compare(f"search_content `{regex}`, against `rg -n -S -C2`", ours, bare, 1.5)
    with served("mcp_fd_server.py", env=COLD) as call:
        ours, bare = partial(call, "tree", path=tree), partial(run, program("fd"), "-d3", ".", tree)
        yield compare("tree, against `fd -d3`", ours, bare, 2, plus_ms=20, rounds=15)
        paths = run(program("fd"), cwd=linux_tree()).decode().splitlines()
        items = list(islice(cycle(paths), 100_000))
        ours = partial(call, "fuzzy_filter", items=items, query="schedcore")
        bare = partial(run, program("fzf"), "--filter=schedcore", stdin="\n".join(items).encode())
        yield compare("fuzzy_filter on 100,000 items, against fzf", ours, bare, 3, rounds=15)
