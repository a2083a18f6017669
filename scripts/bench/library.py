"""The PDF library beside pdftotext, bare FTS5 and a bare walk."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import mcp_pdf_library as library
from scripts.bench.harness import (
    MB,
    Row,
    compare,
    peak_bytes,
    program,
    r_manuals,
    ratio_row,
    run,
    seconds,
    served,
)

SCRIPT = "mcp_pdf_library.py"
SEARCH_PAGES = 100_000
RESCAN_FILES = 10_000
QUERIES = {  # Each with the FTS5 expression that finds the same pages.
    "valgrind": "valgrind",
    "function": "function",
    '"linear model"': '"linear model"',
    "garbage collector": "garbage OR collector",
    "how do I read data from an Excel spreadsheet": "read OR data OR excel OR spreadsheet",
}
BARE_QUERY = """SELECT rowid, snippet(page_text, 0, '', '', '...', 40) FROM page_text
    WHERE page_text MATCH ? ORDER BY rank LIMIT 20"""


@dataclass(frozen=True)
class Indexed:
    seconds: float
    memory: int
    pages: int
    size: int


def flags(folder: Path) -> list[str]:
    return ["--library", str(folder), "--index", str(folder / ".index")]


def write_copies(folder: Path, pdfs: dict[str, bytes], copies: int) -> Path:
    """Copies that differ in a trailing comment, so that none is skipped as a duplicate."""
    for copy in range(copies):
        (shelf := folder / str(copy // 100)).mkdir(parents=True, exist_ok=True)
        for name, content in pdfs.items():
            (shelf / f"{copy}-{name}").write_bytes(content + b"%% %d\n" % copy)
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
    yield ratio_row(f"index {one.pages:,} pages, beside pdftotext", one.seconds, bare, 0.6)
    ten = index(write_copies(scratch / "ten", pdfs, 10))
    yield ratio_row(f"index {ten.pages:,} pages, beside a tenth", ten.seconds, one.seconds, 11)
    sizes = [f"{run.memory / MB:.0f} MB" for run in (ten, one)]
    growth = ten.memory / one.memory
    name = "peak memory with workers, beside a tenth"
    yield Row(name, sizes[0], sizes[1], f"{growth:.2f}x", "1.1x", growth <= 1.1)
    shelf = 10 * sum(map(len, pdfs.values()))
    sizes = [f"{size / MB:.0f} MB" for size in (ten.size, shelf)]
    name = f"index size at {ten.pages:,} pages, beside the PDFs"
    yield Row(name, sizes[0], sizes[1], f"{ten.size / shelf:.2f}x")


def repeat_documents(db: sqlite3.Connection, pages: int) -> None:
    """Grow an index by storing its documents again, which spares minutes of extraction."""
    sql = """SELECT number, label, kind, text, readings FROM pages
        JOIN page_text ON page_text.rowid = id WHERE document_id = ?"""
    db.row_factory = sqlite3.Row
    for number in count(1):
        if library.scalar(db, "SELECT count(*) FROM pages") >= pages:
            return
        original = dict(db.execute("SELECT * FROM documents WHERE rowid = ?", [number]).fetchone())
        texts = list(map(library.StoredPage._make, db.execute(sql, [original["id"]])))
        with db:
            library.store_document(db, original | {"id": f"{number:016x}"}, texts)
            file = library.files_of(db, original["id"])[0]
            alias = file._replace(path=b"%s.%d" % (file.path, number))
            os.link(file.path, alias.path)
            library.link_file(db, alias, f"{number:016x}")


def search_rows(folder: Path) -> Iterator[Row]:
    database = folder / ".index/librarian.db"
    with closing(sqlite3.connect(database)) as db:
        repeat_documents(db, SEARCH_PAGES)
    with closing(sqlite3.connect(database)) as db, served(SCRIPT, *flags(folder)) as call:

        def bare(expression: str) -> object:
            return db.execute(BARE_QUERY, [expression]).fetchall()

        for query, expression in QUERIES.items():
            name = f"search {SEARCH_PAGES:,} pages for `{query}`"
            ours = partial(call, "search", query=query)
            yield compare(name, ours, partial(bare, expression), 2, plus_ms=5, rounds=15)


def bare_walk(folder: Path) -> None:
    for parent, _, names in os.walk(folder):
        for name in names:
            os.stat(os.path.join(parent, name))


def rescan_rows(folder: Path) -> Iterator[Row]:
    document = library.load_pymupdf().open()
    document.new_page().insert_text((72, 72), "One page of a small document.")
    write_copies(folder, {"small.pdf": document.tobytes()}, RESCAN_FILES)
    with served(SCRIPT, *flags(folder)) as call:
        scan = partial(call, "index_documents")
        yield Row(f"index {RESCAN_FILES:,} one-page files", f"{seconds(scan) * 1000:,.0f} ms")
        name = f"rescan {RESCAN_FILES:,} unchanged files, beside a walk with stat"
        yield compare(name, scan, partial(bare_walk, folder), 3)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        yield from indexing_rows(scratch)
        yield from search_rows(scratch / "ten")
        yield from rescan_rows(scratch / "many")
