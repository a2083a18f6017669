"""Definitions and typo suggestions, judged by Universal Ctags, and `find_definition`'s speed."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from scripts.bench.harness import (
    Row,
    Served,
    compare,
    corpus,
    linux_tree,
    program,
    run,
    served,
)

NAMES_A_TREE = 50
TYPOS_A_TREE = 20
LISTED_SYMBOLS_A_TREE = 20
TIMED_NAMES = ("kmalloc_array", "kfree", "task_struct", "EINVAL", "tcp_v4_rcv")

Places = set[tuple[str, int]]


@dataclass(frozen=True)
class Tree:
    """Source code, and the letters by which ctags calls the kinds of its definitions."""

    language: str
    kinds: str
    title: str
    folder: Callable[[], Path]


def packaged(package: str, folder: str) -> Callable[[], Path]:
    return lambda: corpus(package) / folder


TREES = (
    Tree("C", "defgstu", "Linux `fs/`", lambda: linux_tree() / "fs"),
    Tree("C++", "cdefgstu", "Abseil", packaged("libabsl-dev", "usr/include")),
    Tree("Go", "acfistn", "Go `net/`", packaged("golang-1.19-src", "usr/share/go-1.19/src/net")),
    Tree("JavaScript", "fm", "ESLint", packaged("eslint", "usr/share/nodejs/eslint/lib")),
    Tree("PHP", "cdfit", "Laravel", packaged("php-laravel-framework", "usr/share/php")),
    Tree("Python", "cfm", "standard library", packaged("libpython3.11-stdlib", "usr/lib")),
    Tree("Ruby", "cfmS", "Active Record", packaged("ruby-activerecord", "usr/share")),
    Tree("Rust", "efgistMP", "Tokio", packaged("librust-tokio-dev", "usr/share/cargo")),
)


@cache
def tagged_places(tree: Tree) -> dict[str, Places]:
    """Every name that ctags finds, with the places that define it."""
    listing = run(
        program("ctags"),
        *("--recurse", "--links=no", "--output-format=json", "--fields=NFn", "--sort=no"),
        *(f"--languages={tree.language}", "--map-C=+.h"),
        *("--extras=-{anonymous}", f"--kinds-{tree.language}={tree.kinds}", "-f", "-"),
        tree.folder(),
    )
    places = defaultdict(set)
    for tag in map(json.loads, listing.splitlines()):
        if tag["name"].isidentifier() and len(tag["name"]) >= 4:
            places[tag["name"]].add((tag["path"], tag["line"]))
    return places


def with_two_swapped(name: str, chance: random.Random) -> str:
    spots = [
        i for i in range(len(name) - 1) if name[i : i + 2].isalpha() and name[i] != name[i + 1]
    ]
    at = chance.choice(spots or [0])
    return name[:at] + name[at + 1] + name[at] + name[at + 2 :]


def leads_with(result: dict[str, Any], places: Places) -> bool:
    return any((match["file"], match["line"]) in places for match in result["matches"][:1])


def outcomes(call: Served, tree: Tree) -> dict[str, list[bool]]:
    """For each question, whether each sampled name was answered right."""
    places, path, chance = tagged_places(tree), str(tree.folder()), random.Random(0)
    names = chance.sample(sorted(places), NAMES_A_TREE)
    swaps = [(with_two_swapped(name, chance), name) for name in names]
    typos = [(typo, name) for typo, name in swaps if typo not in places][:TYPOS_A_TREE]
    define = partial(call, "find_definition", path=path)
    search = partial(call, "fuzzy_search_content", path=path)
    return {
        "find": [leads_with(define(name=name), places[name]) for name in names],
        "search": [leads_with(search(fuzzy_filter=name), places[name]) for name in names],
        "typo": [name in define(name=typo).get("suggestions", []) for typo, name in typos],
    }


def listed_symbols_found(call: Served, tree: Tree) -> list[bool]:
    """For symbols drawn from outlines, whether each is found or is counted as left out."""
    folder, chance = tree.folder(), random.Random(0)
    files = sorted({file for places in tagged_places(tree).values() for file, _ in places})
    answers = []
    for file in chance.choices(files, k=LISTED_SYMBOLS_A_TREE):
        if symbols := call("list_symbols", file=file)["symbols"]:
            symbol = chance.choice(symbols)
            result = call("find_definition", name=symbol["name"], path=str(folder), limit=0)
            places = {(match["file"], match["line"]) for match in result["matches"]}
            warnings = " ".join(result.get("warnings", []))
            is_counted = "next_offset" in result or re.search("Left out|not parsed", warnings)
            answers.append((file, symbol["line"]) in places or bool(is_counted))
    return answers


def share(answers: list[bool]) -> str:
    return f"{sum(answers)} of {len(answers)}"


def accuracy_rows(call: Served) -> Iterator[Row]:
    totals: dict[str, list[bool]] = defaultdict(list)
    for tree in TREES:
        answers = outcomes(call, tree)
        for question, found in answers.items():
            totals[question] += found
        totals["listed"] += listed_symbols_found(call, tree)
        title = f"{tree.language}, {tree.title}: definition; search; typo"
        yield Row(title, "; ".join(map(share, answers.values())))
    for question, title, target in (
        ("find", "Definition first: `find_definition`", 0.95),
        ("search", "Definition first: a bare name in `fuzzy_search_content`", 0.95),
        ("typo", "A symbol with two letters swapped is suggested", 0.90),
        ("listed", "A symbol of `list_symbols` is found, or counted as left out", 1.0),
    ):
        rate = sum(totals[question]) / len(totals[question])
        measured = f"{rate:.1%} ({share(totals[question])})"
        yield Row(title, measured, target=f"{target:.0%}", met=rate >= target)


def rows() -> Iterator[Row]:
    linux = linux_tree()
    with served("mcp_fuzzy_search.py", env={"MCP_INDEX_MB": "0"}) as call:
        yield from accuracy_rows(call)
        for name in TIMED_NAMES:
            yield compare(
                f"`find_definition` of `{name}` in Linux, no index, against `rg -n -w`",
                partial(call, "find_definition", name=name, path=str(linux)),
                partial(run, program("rg"), "--no-config", "-n", "-w", name, linux),
                1.5,
                rounds=3,
            )
