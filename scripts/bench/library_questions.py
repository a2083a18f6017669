"""How often the library has a question's evidence page among its first five results.

`BENCH_QUESTIONS` names a folder with `pdfs/` and `questions.jsonl`, in which each line has a
`question`, a `file` and its physical `pages`. The questions on the R manuals, in
`r_questions.jsonl`, were written and labelled by a model.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mcp_personal.core.text_repair import words_in
from mcp_personal.words.stop_words import STOP_WORDS
from scripts.bench.harness import Row, Served

FIRST = 5
GIVEN_TARGETS = (0.38, 0.52)  # By keyword, and with the model.
# What the library scores with an index of format 1, which knows no names or headings.
R_TARGETS = {"keywords": 40 / 44, "question": 39 / 44, "paraphrase": 15 / 44}
BARE_RANKING = f"""SELECT CAST(path AS TEXT), number FROM (
    SELECT rowid, rank FROM page_text WHERE page_text MATCH ? ORDER BY rank LIMIT {FIRST}
) AS best JOIN pages ON id = best.rowid JOIN files USING (document_id)"""

Pages = list[tuple[str, int]]


class Question(NamedTuple):
    text: str
    evidence: dict[str, list[int]]  # Physical pages, by file name.


class QuestionSet(NamedTuple):
    name: str
    questions: list[Question]
    targets: tuple[float, float]


def given_questions(folder: Path) -> list[QuestionSet]:
    lines = map(json.loads, (folder / "questions.jsonl").read_text("utf-8").splitlines())
    questions = [Question(line["question"], {line["file"]: line["pages"]}) for line in lines]
    return [QuestionSet(f"questions of {folder.name}", questions, GIVEN_TARGETS)]


def r_questions() -> list[QuestionSet]:
    text = Path(__file__).with_name("r_questions.jsonl").read_text("utf-8")
    topics = list(map(json.loads, text.splitlines()))
    return [
        QuestionSet(
            f"R topics as {wording}",
            [Question(topic[wording], topic["evidence"]) for topic in topics],
            (target, target),
        )
        for wording, target in R_TARGETS.items()
    ]


def share_answered(questions: list[Question], find: Callable[[str], Pages]) -> float:
    def is_answered(question: Question) -> bool:
        pages = find(question.text)
        return any(page in question.evidence.get(Path(path).name, []) for path, page in pages)

    return sum(map(is_answered, questions)) / len(questions)


def bare_pages(db: sqlite3.Connection, query: str) -> Pages:
    """BM25 over any of the words, without stop words."""
    words = [f'"{word}"' for word in words_in(query) if word not in STOP_WORDS]
    return db.execute(BARE_RANKING, [" OR ".join(words)]).fetchall()


def our_pages(call: Served, mode: str, query: str) -> Pages:
    hits = call("search", query=query, mode=mode, max_results=FIRST)["results"]
    return [(hit["document_path"], hit["page_number"]) for hit in hits]


def question_rows(call: Served, database: Path, sets: list[QuestionSet]) -> Iterator[Row]:
    """`call` is a server with --semantic, whose vectors are complete."""
    for name, questions, targets in sets:
        with closing(sqlite3.connect(database)) as db:
            bare = share_answered(questions, partial(bare_pages, db))
        modes = {"keyword": "by keyword", "auto": "with the model"}
        for (mode, manner), target in zip(modes.items(), targets, strict=True):
            share = share_answered(questions, partial(our_pages, call, mode))
            title = f"evidence in the first five, {len(questions)} {name}, {manner}"
            yield Row(title, f"{share:.0%}", f"{bare:.0%}", "", f"{target:.0%}", share >= target)
