"""How often the library's first reply has a question's evidence.

`BENCH_QUESTIONS` names a folder with `pdfs/` and `questions.jsonl`, in which each line has a
`question`, a `file` and its physical `pages`. The other questions were written and labelled by a
model: `r_questions.jsonl` on the R manuals, and `library_languages.jsonl` on the Debian Reference.
"""

import json
import random
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mcp_personal.core.text_repair import words_in
from mcp_personal.words.stop_words import STOP_WORDS
from scripts.bench.harness import Row, Served

FIRST = 5
GIVEN_TARGETS = (0.66, 0.77)  # By keyword, and with the model.
R_TARGETS = {
    "keywords": (42 / 44, 40 / 44),
    "question": (42 / 44, 42 / 44),
    "paraphrase": (0.5, 0.6),
}
TYPO_TARGET = 38 / 44
LANGUAGES = ("en", "de", "es", "fr", "ja")
LANGUAGE_TARGET = 0.8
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


def topics_in(name: str) -> list[dict[str, Any]]:
    return list(map(json.loads, Path(__file__).with_name(name).read_text("utf-8").splitlines()))


def with_typos(question: str, chance: random.Random) -> str:
    """Two of its longer words each lose a letter, or have two letters swapped."""
    words = question.split()
    longer = [index for index, word in enumerate(words) if len(word) > 4 and word.isalpha()]
    for index in chance.sample(longer, min(2, len(longer))):
        word = words[index]
        at = chance.randrange(1, len(word) - 1)
        middle = chance.choice([word[at + 1], word[at + 1] + word[at]])
        words[index] = word[:at] + middle + word[at + 2 :]
    return " ".join(words)


def r_questions() -> list[QuestionSet]:
    topics, chance = topics_in("r_questions.jsonl"), random.Random(1)
    sets = [
        QuestionSet(
            f"R topics as {wording}",
            [Question(topic[wording], topic["evidence"]) for topic in topics],
            targets,
        )
        for wording, targets in R_TARGETS.items()
    ]
    misspelt = [Question(with_typos(t["question"], chance), t["evidence"]) for t in topics]
    return [*sets, QuestionSet("R questions with two typos", misspelt, (TYPO_TARGET, TYPO_TARGET))]


def language_rows(call: Served, database: Path) -> Iterator[Row]:
    """One library holds the manual in every language. The evidence is a command that it quotes."""
    topics = topics_in("library_languages.jsonl")
    sql = """SELECT number FROM page_text JOIN pages ON id = page_text.rowid
        JOIN files USING (document_id) WHERE instr(text, ?) AND instr(CAST(path AS TEXT), ?)"""
    answered = 0
    with closing(sqlite3.connect(database)) as db:
        for language in LANGUAGES:
            name, questions = f"debian-reference.{language}.pdf", []
            for topic in topics:
                pages = [number for (number,) in db.execute(sql, [topic["answer"], name])]
                questions.append(Question(topic[language], {name: pages}))
                hits = call("search", query=topic[language])["results"]
                answered += any(topic["answer"] in hit["snippet"] for hit in hits)
            bare = share_answered(questions, partial(bare_pages, db))
            share = share_answered(questions, partial(our_pages, call, "keyword"))
            title = f"evidence in the first five, {len(topics)} Debian questions in `{language}`"
            target = f"{LANGUAGE_TARGET:.0%}"
            yield Row(title, f"{share:.0%}", f"{bare:.0%}", "", target, share >= LANGUAGE_TARGET)
    asked = len(topics) * len(LANGUAGES)
    yield Row(f"the first reply's text holds the answer, those {asked}", f"{answered / asked:.0%}")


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
