"""`find_code` beside semble: how often the right file is first, and in what time and memory.

BENCH_CHANGES names a folder of git bundles and a `questions.jsonl`, whose lines each have a
`repository`, a `question` and the right `files`. Without it, only time and memory are measured.
"""

import json
import os
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from scripts.bench.harness import (
    MB,
    Row,
    Served,
    corpus,
    linux_tree,
    medians,
    peak_bytes,
    program,
    ratio_row,
    run,
    seconds,
    served,
)
from scripts.bench.history import cloned

HERE = Path(__file__).parent
SEMBLE = "semble==0.7.0"
HELD_OUT = "gson"  # No weight or rule was chosen by its questions.
PAUSE_SECONDS = 5  # About what a model takes to ask again.
GO_RUNTIME_QUESTIONS = (
    "where does the scheduler steal work from another processor",
    "how is a goroutine's stack grown",
    "where is a deadlock detected",
    "when does the garbage collector start a cycle",
    "how are map buckets evacuated",
    "what happens when sending on a closed channel",
    "where is unused memory returned to the operating system",
    "how are deferred functions run after a panic",
    "where are timers added to the heap",
    "how is a signal forwarded to C code",
    "how does select choose among ready cases",
    "where is the CPU profile written",
)
LINUX_QUESTIONS = (
    "where does the oom killer choose a victim process",
    "how is a tcp retransmission timeout computed",
    "where is an error returned when the usb device is not ready",
)

Question = dict[str, Any]


def semble_answers(folder: Path, questions: Sequence[str]) -> dict[str, Any]:
    """Its first time includes building the index, but not starting Python or loading a model."""
    uv = os.environ.get("UV") or program("uv")
    runner = (uv, "run", "--quiet", "--no-project", "--isolated", "--python", sys.executable)
    script = ("--with", SEMBLE, "python", "-P", HERE / "semble_rival.py", folder)
    return dict(json.loads(run(*runner, *script, stdin=json.dumps(questions).encode())))


def found_files(call: Served, root: Path, question: str) -> list[str]:
    matches = call("find_code", query=question, path=str(root))["matches"]
    return [Path(match["file"]).relative_to(root).as_posix() for match in matches]


def hit_rates(questions: Sequence[Question], finder: str) -> list[float]:
    """How often a right file is the first match's, and how often one of the first five's."""
    return [
        statistics.mean(any(file in q["files"] for file in q[finder][:count]) for q in questions)
        for count in (1, 5)
    ]


def quality_row(name: str, questions: Sequence[Question], has_target: bool = False) -> Row:
    first, in_five = hit_rates(questions, "ours")
    return Row(
        f"{name} ({len(questions)}): right file first; in five matches",
        f"{first:.0%}; {in_five:.0%}",
        "semble {:.0%}; {:.0%}".format(*hit_rates(questions, "semble")),
        target="60%; 86%" if has_target else "",
        met=not has_target or (first >= 0.6 and in_five >= 0.86),
    )


def read_questions(file: Path) -> list[Question]:
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def quality_rows(folder: Path) -> Iterator[Row]:
    subjects = read_questions(folder / "questions.jsonl")
    names = sorted({question["repository"] for question in subjects})
    in_words = [
        q for q in read_questions(HERE / "code_questions.jsonl") if q["repository"] in names
    ]
    by_repository = defaultdict(list)
    for question in (*subjects, *in_words):
        by_repository[question["repository"]].append(question)
    with served("mcp_fuzzy_search.py") as call:
        for name, questions in by_repository.items():
            root = cloned(folder / f"{name}.bundle").resolve()
            rival = semble_answers(root, [question["question"] for question in questions])
            for question, files in zip(questions, rival["files"], strict=True):
                question["semble"] = files
                question["ours"] = found_files(call, root, question["question"])
    yield Row("semble has its embedding model", "yes" if rival["has_model"] else "no")
    for name in names:
        title = f"Commit subjects, {name}" + (", held out" if name == HELD_OUT else "")
        yield quality_row(title, [q for q in subjects if q["repository"] == name])
    yield quality_row("Commit subjects, all", subjects, has_target=True)
    if tuned_on := [q for q in in_words if q["repository"] != HELD_OUT]:
        yield quality_row("Questions in words", tuned_on)
    if held_out := [q for q in in_words if q["repository"] == HELD_OUT]:
        yield quality_row(f"Questions in words, {HELD_OUT}, held out", held_out)


def thousand_file_rows() -> Iterator[Row]:
    tree = corpus("golang-1.19-src") / "usr/share/go-1.19/src/runtime"
    count = len(run(program("rg"), "--no-config", "--files", tree).splitlines())
    rival = semble_answers(tree, GO_RUNTIME_QUESTIONS)["seconds"]
    with served("mcp_fuzzy_search.py") as call:
        find = partial(call, "find_code", path=str(tree))
        first, second = (seconds(partial(find, query=query)) for query in GO_RUNTIME_QUESTIONS[:2])
        time.sleep(PAUSE_SECONDS)
        later = [seconds(partial(find, query=query)) for query in GO_RUNTIME_QUESTIONS[2:]]
    yield ratio_row(
        f"First call on Go's runtime, {count:,} files, against semble", first, rival[0], 1
    )
    yield Row("A second call at once, while the server still parses", f"{second * 1000:.0f} ms")
    usual = statistics.median(later)
    yield Row(
        f"Later calls, after {PAUSE_SECONDS} s, each a new question",
        f"{usual * 1000:.1f} ms",
        f"semble {statistics.median(rival[1:]) * 1000:.1f} ms, blind to edits",
        target="30 ms",
        met=usual <= 0.03,
    )


def linux_rows(query: str) -> Iterator[Row]:
    linux = linux_tree()
    (bare,) = medians([partial(run, program("rg"), "--no-config", "-n", "-w", "victim", linux)], 3)
    with served("mcp_fuzzy_search.py") as call:
        times: list[float] = []
        find = partial(call, "find_code", query=query, path=str(linux))
        peak = peak_bytes(call.process, lambda: times.append(seconds(find)))
    yield ratio_row(f'First call on Linux, "{query}", against `rg -w`', times[0], bare, 10)
    yield Row("Its peak memory", f"{peak / MB:.0f} MB", target="500 MB", met=peak <= 500 * MB)


def rows() -> Iterator[Row]:
    if folder := os.environ.get("BENCH_CHANGES"):
        yield from quality_rows(Path(folder))
    yield from thousand_file_rows()
    for query in LINUX_QUESTIONS:
        yield from linux_rows(query)
