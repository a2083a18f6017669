"""The library beside pdftotext, bare FTS5 and a bare walk, and on sets of questions."""

import json
import os
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from mcp_personal.core.calls import Call, running
from mcp_personal.documents.pdf.file import load_pymupdf
from mcp_personal.library.config import DEFAULT_MODEL, Config
from mcp_personal.library.meaning.model import fetch_model
from mcp_personal.library.store.opening import write_index
from mcp_personal.library.store.records import files_of, page_ids
from mcp_personal.library.store.rows import StoredPage
from mcp_personal.library.store.schema import Index
from mcp_personal.library.store.writing import link_file, store_document
from mcp_personal.library.text.headings import find_headings
from scripts.bench.harness import (
    MB,
    ROOT,
    Row,
    compare,
    corpus,
    medians,
    peak_bytes,
    program,
    r_manuals,
    ratio_row,
    run,
    seconds,
    served,
)
from scripts.bench.library_questions import (
    LANGUAGES,
    QuestionSet,
    given_questions,
    language_rows,
    question_rows,
    r_questions,
)

SCRIPT = "mcp_pdf_library.py"
SEARCH_PAGES = 100_000
RESCAN_FILES = 10_000
COPIES = 4
QUERIES = {  # Each with the FTS5 expression that finds the same pages.
    "valgrind": "valgrind",
    "function": "function",
    '"linear model"': '"linear model"',
    "garbage collector": "garbage OR collector",
    "how do I read data from an Excel spreadsheet": "read OR data OR excel OR spreadsheet",
    "What does the FAQ say about converting factors?": "faq OR converting OR factors",
}
BARE_QUERY = """SELECT rowid, snippet(page_text, 0, '', '', '...', 40) FROM page_text
    WHERE page_text MATCH ? ORDER BY rank LIMIT 20"""


@dataclass(frozen=True)
class Indexed:
    seconds: float
    memory: int
    pages: int
    size: int


def flags(folder: Path, pdfs: Path | None = None) -> list[str]:
    return ["--library", str(pdfs or folder), "--index", str(folder / ".index")]


def write_copies(folder: Path, pdfs: dict[str, bytes], copies: int) -> Path:
    """Copies that differ in a trailing comment, so that none is skipped as a duplicate."""
    for copy in range(copies):
        (shelf := folder / str(copy // 100)).mkdir(parents=True, exist_ok=True)
        for name, content in pdfs.items():
            (shelf / (f"{copy}-{name}" if copy else name)).write_bytes(content + b"%% %d\n" % copy)
    return folder


def index(folder: Path) -> Indexed:
    with served(SCRIPT, *flags(folder)) as call:
        times: list[float] = []
        work = partial(call, "index_documents")
        memory = peak_bytes(call.process, lambda: times.append(seconds(work)))
        stats = call("get_statistics")
    return Indexed(times[0], memory, stats["pages"], stats["index_size"])


def indexing_rows(scratch: Path) -> Iterator[Row]:
    paths = sorted(r_manuals().glob("*.pdf"))
    pdfs = {path.name: path.read_bytes() for path in paths}
    bare = seconds(lambda: [run(program("pdftotext"), path, "-") for path in paths])
    one = index(write_copies(scratch / "one", pdfs, 1))
    yield ratio_row(f"index {one.pages:,} pages, beside pdftotext", one.seconds, bare, 0.55)
    more = index(write_copies(scratch / "more", pdfs, COPIES))
    name = f"index {more.pages:,} pages, beside {one.pages:,}"
    yield ratio_row(name, more.seconds, one.seconds, 1.1 * COPIES)
    sizes = [f"{run.memory / MB:.0f} MB" for run in (more, one)]
    growth = more.memory / one.memory
    name = f"peak memory with workers at {more.pages:,} pages, beside {one.pages:,}"
    yield Row(name, sizes[0], sizes[1], f"{growth:.2f}x", "1.1x", growth <= 1.1)
    shelf = COPIES * sum(map(len, pdfs.values()))
    sizes = [f"{size / MB:.0f} MB" for size in (more.size, shelf)]
    name = f"index size at {more.pages:,} pages, beside the PDFs"
    yield Row(name, sizes[0], sizes[1], f"{more.size / shelf:.2f}x")


def ranking_rows(folder: Path, pdfs: Path, sets: list[QuestionSet]) -> Iterator[Row]:
    """Index by keyword, time the vectors, and ask the questions."""
    command = [sys.executable, str(ROOT / SCRIPT), *flags(folder, pdfs)]
    run(*command, "index")
    took = seconds(lambda: run(*command, "--semantic", "index"))
    pages = json.loads(run(*command, "stats"))["pages_with_vectors"]
    name = f"embed {pages:,} pages"
    yield Row(name, f"{pages / took:.0f} a second", target="40 a second", met=pages / took >= 40)
    with served(SCRIPT, *flags(folder, pdfs), "--semantic") as call:
        yield from question_rows(call, folder / ".index/librarian.db", sets)


def debian_rows(folder: Path) -> Iterator[Row]:
    pdfs = {}
    for language in LANGUAGES:
        name = f"debian-reference.{language}.pdf"
        manuals = corpus(f"debian-reference-{language}") / "usr/share/debian-reference"
        pdfs[name] = (manuals / name).read_bytes()
    with served(SCRIPT, *flags(write_copies(folder, pdfs, 1))) as call:
        call("index_documents")
        yield from language_rows(call, folder / ".index/librarian.db")


def stored_pages(db: Index, document_id: str) -> list[StoredPage]:
    sql = """SELECT number, label, kind, text, readings FROM pages
        JOIN page_text ON page_text.rowid = id WHERE document_id = ?"""
    rows = db.execute(sql, [document_id])
    return [StoredPage._make([*row, find_headings(row["text"]), None]) for row in rows]


def repeat_documents(db: Index, pages: int) -> None:
    """Grow an index by storing its documents and vectors again, which spares an hour."""
    documents = [dict(row) for row in db.execute("SELECT * FROM documents")]
    texts = {document["id"]: stored_pages(db, document["id"]) for document in documents}
    for number in count(1):
        if db.scalar("SELECT count(*) FROM pages") >= pages:
            return
        original, new_id = documents[number % len(documents)], f"{number:016x}"
        file, old_ids = files_of(db, original["id"])[0], page_ids(db, original["id"])
        alias = file._replace(path=b"%s.%d" % (file.path, number))
        os.link(file.path, alias.path)
        with db:
            store_document(db, original | {"id": new_id}, texts[original["id"]])
            link_file(db, alias, new_id)
            db.execute(
                """INSERT INTO vectors SELECT page_id + ?, model, vector, passages FROM vectors
                WHERE page_id BETWEEN ? AND ?""",
                [page_ids(db, new_id).start - old_ids.start, old_ids[0], old_ids[-1]],
            )
            db.note_change("vectors")


def search_rows(folder: Path) -> Iterator[Row]:
    config = Config([folder], folder / ".index")
    with running(Call()), write_index(config) as index:
        repeat_documents(index, SEARCH_PAGES)
    with (
        closing(sqlite3.connect(config.database)) as db,
        served(SCRIPT, *flags(folder), "--semantic") as call,
    ):

        def bare(expression: str) -> object:
            return db.execute(BARE_QUERY, [expression]).fetchall()

        memory = peak_bytes(call.process, lambda: [call("search", query=q) for q in QUERIES])
        for query, expression in QUERIES.items():
            searches = [partial(call, "search", query=query, mode=m) for m in ("keyword", "auto")]
            keyword, semantic, floor = medians([*searches, partial(bare, expression)], rounds=7)
            name = f"search {SEARCH_PAGES:,} pages for `{query}`"
            yield ratio_row(name, keyword, floor, 2, plus_ms=10)
            yield ratio_row(f"{name} with the model, beside keywords", semantic, keyword, 1, 100)
        name = f"peak memory of those searches, with {SEARCH_PAGES:,} vectors"
        yield Row(name, f"{memory / MB:.0f} MB", target="500 MB", met=memory <= 500 * MB)


def bare_walk(folder: Path) -> None:
    for parent, _, names in os.walk(folder):
        for name in names:
            os.stat(os.path.join(parent, name))


def bare_read(folder: Path) -> None:
    for path in folder.rglob("*.pdf"):
        with load_pymupdf().open(path) as document:
            document[0].get_text()


def rescan_rows(folder: Path) -> Iterator[Row]:
    document = load_pymupdf().open()
    document.new_page().insert_text((72, 72), "One page of a small document.")
    write_copies(folder, {"small.pdf": document.tobytes()}, RESCAN_FILES)
    with served(SCRIPT, *flags(folder)) as call:
        scan = partial(call, "index_documents")
        name = f"index {RESCAN_FILES:,} one-page files, beside reading them with PyMuPDF"
        yield ratio_row(name, seconds(scan), seconds(partial(bare_read, folder)), 3)
        name = f"rescan {RESCAN_FILES:,} unchanged files, beside a walk with stat"
        yield compare(name, scan, partial(bare_walk, folder), 3)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        yield from indexing_rows(scratch)
        fetch_model(DEFAULT_MODEL)
        yield from ranking_rows(scratch / "one", scratch / "one", r_questions())
        if given := os.environ.get("BENCH_QUESTIONS"):
            folder = Path(given).resolve()
            yield from ranking_rows(scratch / "given", folder / "pdfs", given_questions(folder))
        yield from debian_rows(scratch / "debian")
        yield from search_rows(scratch / "one")
        yield from rescan_rows(scratch / "many")
