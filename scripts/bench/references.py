"""`find_references` judged by compilers and by jedi, beside codegraph.

Functions and methods with at least one use are drawn at random, and asked for by file and line.
A use is a line. Only the files that the judge read count, and a sure line on which the judge
could resolve nothing counts as wrong.
"""

import os
import random
import shutil
import sqlite3
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from mcp_personal.servers.fuzzy_search.reference_tools import find_references
from scripts.bench.harness import (
    Row,
    compare,
    linux_tree,
    program,
    ratio_row,
    run,
    seconds,
    served,
)
from scripts.bench.references_corpora import PROJECTS, JudgedProject, npm_tool

SYMBOLS_A_PROJECT = int(os.environ.get("BENCH_SYMBOLS", "100"))
SEED = 7
FIRST_CALLS = 3
WITH_CODEGRAPH = ("net/http", "hono", "httpx")
LINUX_NAMES = ("vfs_read", "kmalloc_array", "file_operations.llseek")

Judged = dict[str, Any]  # A symbol's file, line, name and uses.
Lines = set[tuple[str, int]]


@dataclass
class Tally:
    true: int = 0
    listed: int = 0
    true_and_sure: int = 0
    sure: int = 0
    unsure: int = 0

    def add(self, symbol: Judged, sure: Lines, unsure: Lines) -> None:
        true = {(file, line) for file, line in symbol["uses"]}
        self.true += len(true)
        self.listed += len(true & (sure | unsure))
        self.true_and_sure += len(true & sure)
        self.sure += len(sure)
        self.unsure += len(unsure)

    def shares(self) -> tuple[float, float, float]:
        right = self.true_and_sure / max(1, self.sure)
        return self.listed / self.true, self.true_and_sure / self.true, right

    def text(self) -> str:
        return "; ".join(f"{share:.1%}" for share in self.shares())


def place_of(symbol: Judged) -> str:
    return f"{symbol['file']}:{symbol['line']}"


def our_tally(root: Path, symbols: list[Judged], files: set[str]) -> Tally:
    tally = Tally()
    for symbol in symbols:
        matches = find_references(place_of(symbol), str(root), limit=0)["matches"]
        judged = [match for match in matches if match["file"] in files]
        sure = {(match["file"], match["line"]) for match in judged if "unsure" not in match}
        tally.add(symbol, sure, {(match["file"], match["line"]) for match in judged} - sure)
    return tally


def codegraph_uses(index: sqlite3.Connection, root: Path, symbol: Judged) -> Lines:
    """An edge may stand where a chain of calls starts, so it counts for the name's next line."""
    edges = index.execute(
        """SELECT source.file_path, edges.line FROM edges
        JOIN nodes source ON source.id = edges.source JOIN nodes target ON target.id = edges.target
        WHERE target.file_path = ? AND target.name = ? AND edges.kind != 'contains'
        AND ? BETWEEN target.start_line AND target.end_line AND edges.line > 0""",
        (Path(symbol["file"]).relative_to(root).as_posix(), symbol["name"], symbol["line"]),
    )
    found = set()
    for path, line in edges:
        following = (root / path).read_text(errors="replace").split("\n")[line - 1 : line + 30]
        ahead = next((i for i, text in enumerate(following) if symbol["name"] in text), 0)
        found.add((str(root / path), line + ahead))
    return found


def codegraph_tally(root: Path, symbols: list[Judged], files: set[str]) -> tuple[Tally, float]:
    """Also the time to its first answer. It writes into the project, so it gets a copy."""
    tool = npm_tool("@colbymchenry/codegraph@1.6.1") / ".bin/codegraph"
    tally = Tally()
    with tempfile.TemporaryDirectory() as home:
        copy = shutil.copytree(root, Path(home, root.name))
        settings = (f"PATH={os.environ['PATH']}", f"HOME={home}", "DO_NOT_TRACK=1")
        codegraph = partial(run, "env", "-i", *settings, "CODEGRAPH_TELEMETRY=0", tool, cwd=copy)
        time = seconds(lambda: (codegraph("init", "."), codegraph("callers", symbols[0]["name"])))
        with closing(sqlite3.connect(copy / ".codegraph/codegraph.db")) as index:
            for symbol in symbols:
                found = {each for each in codegraph_uses(index, root, symbol) if each[0] in files}
                tally.add(symbol, found, set())
    return tally, time


def first_call_seconds(root: Path, symbol: Judged) -> float:
    with served("mcp_fuzzy_search.py") as call:
        return seconds(partial(call, "find_references", name=place_of(symbol), path=str(root)))


def project_rows(project: JudgedProject, root: Path) -> Iterator[Row]:
    answers = project.answers(root)
    files = set(answers["files"])
    everything = sorted(answers["symbols"], key=lambda each: (place_of(each), each["name"]))
    symbols = random.Random(SEED).sample(everything, min(SYMBOLS_A_PROJECT, len(everything)))
    ours = our_tally(root, symbols, files)
    listed, sure, right = ours.shares()
    theirs = codegraph_tally(root, symbols, files) if project.name in WITH_CODEGRAPH else None
    held_out = ", held out" if project.is_held_out else ""
    yield Row(
        f"{project.name} by {project.judge}{held_out}: listed; listed as sure; sure and true",
        f"{ours.text()} of {ours.true:,} uses, with {ours.unsure:,} unsure lines",
        baseline=f"codegraph: {theirs[0].text()}" if theirs else "",
        target="99%; 85%; 95%",
        met=listed >= 0.99 and sure >= 0.85 and right >= 0.95,
    )
    if theirs:
        time = statistics.median(first_call_seconds(root, each) for each in symbols[:FIRST_CALLS])
        title = f"{project.name}: a new server's first call, against codegraph's index and answer"
        yield ratio_row(title, time, theirs[1], 0.1)


def rows() -> Iterator[Row]:
    for project in PROJECTS:
        if root := project.folder():
            yield from project_rows(project, root)
    linux = linux_tree()
    with served("mcp_fuzzy_search.py", env={"MCP_INDEX_MB": "0"}) as call:
        for name in LINUX_NAMES:
            yield compare(
                f"`find_references` of `{name}` in Linux, no index, against `rg -n -w`",
                partial(call, "find_references", name=name, path=str(linux)),
                partial(run, program("rg"), "--no-config", "-nw", name.rpartition(".")[2], linux),
                10,
                rounds=1,
            )
