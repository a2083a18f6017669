"""`history` and `show_changes` against the bare git commands, on a real repository.

The repository is hono from the folder that BENCH_CHANGES names, or else this project's own.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from scripts.bench.harness import CORPORA, ROOT, Row, Served, compare, program, run, served

CHANGED_COMMITS = 21


def cloned(bundle: Path) -> Path:
    folder = CORPORA / "changes" / bundle.stem
    if not folder.exists():
        run(program("git"), "clone", "--quiet", bundle, folder)
    return folder


def busiest_source_file(root: Path) -> str:
    names = run(program("git"), "log", "--format=", "--name-only", "--", "src", cwd=root)
    counts = Counter(names.decode().splitlines())
    return next(n for n, _ in counts.most_common() if "test" not in n and (root / n).is_file())


def repository_rows(call: Served, root: Path) -> Iterator[Row]:
    git = partial(run, program("git"), cwd=root)
    file = busiest_source_file(root)
    symbols = call("list_symbols", file=str(root / file))["symbols"]
    function = [symbol for symbol in symbols if symbol["kind"] in ("function", "method")][-1]
    span = f"-L{function['line']},{function['end_line']}:{file}"
    history = partial(call, "history", path=str(root))
    changes = partial(call, "show_changes", path=str(root))
    of_file = partial(history, path=str(root / file))
    log = partial(git, "log", "-11")
    # Each round shows another commit, so that no file's symbols are known from the last.
    ours, theirs = (iter(f"HEAD~{n}" for n in range(CHANGED_COMMITS + 1)) for _ in range(2))
    cases: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "`history` of a repository, against `git log --name-status`": (
            history,
            partial(log, "--name-status"),
        ),
        "`history` of a file, against `git log --follow`": (
            of_file,
            partial(log, "--follow", "--", file),
        ),
        "`history` of a function, against `git log -L`": (
            partial(of_file, symbol=function["name"]),
            partial(log, span),
        ),
        "`history` with a query, against `git log -p -S`": (
            partial(history, query="timeout"),
            partial(log, "-p", "-Stimeout"),
        ),
        "`show_changes` of a commit, against `git show`": (
            lambda: changes(revision=next(ours)),
            lambda: git("show", next(theirs)),
        ),
        "`show_changes` of 20 commits, against `git diff`": (
            partial(changes, revision="HEAD~20..HEAD"),
            partial(git, "diff", "HEAD~20..HEAD"),
        ),
        "`show_changes` of the work tree, against `git diff HEAD`": (
            changes,
            partial(git, "diff", "HEAD"),
        ),
    }
    for name, (our_call, bare) in cases.items():
        rounds = CHANGED_COMMITS if "git show" in name else 7
        yield compare(name, our_call, bare, 1.5, plus_ms=30, rounds=rounds)


def rows() -> Iterator[Row]:
    folder = os.environ.get("BENCH_CHANGES")
    root = cloned(Path(folder) / "hono.bundle") if folder else ROOT
    with served("mcp_fuzzy_search.py") as call:
        yield from repository_rows(call, root)
