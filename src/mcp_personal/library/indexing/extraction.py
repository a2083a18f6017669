"""A long or scanned PDF on its way into the index, and what the threads of a run share."""

import json
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import IO

from mcp_personal.core.calls import CALL
from mcp_personal.core.text import Result
from mcp_personal.core.text_repair import repair_text
from mcp_personal.documents.ocr import Ocr
from mcp_personal.documents.pdf.text.layers import NEEDS_OCR
from mcp_personal.library.indexing.batches import FileJob, map_on_threads, run_batch
from mcp_personal.library.indexing.page_reading import (
    PAGES_PER_JOB,
    FirstReading,
    read_library_pages,
)
from mcp_personal.library.store.rows import FileVersion, StoredPage
from mcp_personal.library.store.schema import Index
from mcp_personal.library.text.headings import find_headings
from mcp_personal.library.text.tokens import strip_token_marks
from mcp_personal.system.processes import cores
from mcp_personal.system.workers import JobValue
from mcp_personal.system.workers_child import JobError

LONG_PDF_PAGES = 500  # Such files are slow to open, and a worker keeps only one open.


class RunProgress:
    """How far a run is, in percent. A file weighs by its size."""

    def __init__(self, files: Sequence[FileVersion]) -> None:
        self.count = len(files)
        self.total = sum(file.size + 1 for file in files)
        self.finished = 0
        self.done = 0.0
        self.shares: defaultdict[FileVersion, float] = defaultdict(float)
        self.lock = threading.RLock()

    def advance(self, file: FileVersion, share: float, note: str) -> None:
        with self.lock:
            self.shares[file] += share
            self.done += share * (file.size + 1)
            message = f"{self.finished}/{self.count} files: {os.path.basename(file.name)}, {note}"
            percent = min(100, round(100 * self.done / self.total, 2))
            CALL.get().progress(percent, 100, repair_text(message))

    def finish(self, file: FileVersion) -> None:
        with self.lock:
            self.finished += 1
            self.advance(file, 1 - self.shares[file], "done")
            del self.shares[file]


class RunResources:
    """What the threads of one run share."""

    def __init__(self, db: Index, files: Sequence[FileVersion]) -> None:
        self.db = db
        self.db_lock = threading.Lock()
        self.progress = RunProgress(files)
        self.free_cores = threading.Semaphore(cores())
        self.long_pdf_lock = threading.Lock()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.db_lock, self.db:
            yield

    def run_batch(
        self, job: Callable[..., JobValue], argument_lists: Sequence[FileJob]
    ) -> list[JobValue | JobError]:
        with self.free_cores:
            return run_batch(job, argument_lists)


def check_unchanged(file: FileVersion) -> None:
    if not file.is_current():
        raise JobError("The file changed while it was read.")


class Extraction:
    """Reads the rest of a PDF. Its pages wait in `spool`, so that its size costs no memory."""

    def __init__(
        self,
        shared: RunResources,
        file: FileVersion,
        document_id: str,
        first: FirstReading,
        spool: IO[bytes],
    ) -> None:
        self.shared = shared
        self.file = file
        self.document_id = document_id
        self.first = first
        self.spool = spool
        self.page_count: int = first.facts["pages"]
        self.kinds: dict[int, str] = {}

    def read_rest(self, ocr: Ocr | None) -> Result:
        """Read every page that is left, and return the document's facts."""

        def keep_text(pages: list[StoredPage]) -> None:
            self.kinds.update({page.number: page.kind for page in pages})
            self.keep([page for page in pages if not (ocr and page.kind in NEEDS_OCR)])

        def read_text(start: int) -> None:
            last = min(start + PAGES_PER_JOB - 1, self.page_count)
            keep_text(self.read_pages(range(start, last + 1), None))

        keep_text(self.first.pages)
        starts = range(len(self.first.pages) + 1, self.page_count + 1, PAGES_PER_JOB)
        with self.shared.long_pdf_lock if self.page_count >= LONG_PDF_PAGES else nullcontext():
            map_on_threads(read_text, starts, cores())
        scans = sorted(number for number, kind in self.kinds.items() if kind in NEEDS_OCR)
        damaged = list(self.kinds.values()).count("damaged")
        if damaged == self.page_count and not any(page.text for page in self.pages()):
            raise JobError("The file is damaged: no page can be read. Get a new copy.", "refused")
        if ocr:
            self.read_scans(scans, ocr)
        language = ocr.language if ocr and scans else None
        return self.first.facts | {
            "scanned_pages": len(scans),
            "damaged_pages": damaged,
            "ocr_language": language,
        }

    def read_pages(self, numbers: Sequence[int], ocr: Ocr | None) -> list[StoredPage]:
        titles = {number: self.first.titles.get(number, []) for number in numbers}
        (pages,) = self.shared.run_batch(read_library_pages, [(self.file.as_input(), titles, ocr)])
        if isinstance(pages, JobError):
            raise pages
        return pages

    def earlier_scans(self, ocr: Ocr) -> dict[int, StoredPage]:
        """The pages that OCR need not read again: those of an interrupted run, and those of a
        document that is read only because the other readers have improved."""
        db, key = self.shared.db, (self.document_id, ocr.language)
        unfinished = "SELECT page FROM ocr_pages WHERE (document_id, language) = (?, ?)"
        stored = """SELECT number, label, kind, text, readings FROM documents
            CROSS JOIN pages ON document_id = documents.id
            CROSS JOIN page_text ON page_text.rowid = pages.id
            WHERE (documents.id, ocr_language) = (?, ?) AND kind = 'ocr' AND NOT retry"""
        with self.shared.db_lock:
            pages = [StoredPage.from_json(page) for (page,) in db.execute(unfinished, key)]
            for row in db.execute(stored, key):
                titles = self.first.titles.get(row["number"], [])
                headings = find_headings(strip_token_marks(row["text"]), titles)
                pages.append(StoredPage._make([*row, headings, None]))
        return {page.number: page for page in pages}

    def read_scans(self, numbers: list[int], ocr: Ocr) -> None:
        """OCR takes seconds a page, so each page is committed, and a later run goes on from it."""
        db, key = self.shared.db, (self.document_id, ocr.language)
        earlier = self.earlier_scans(ocr)
        self.keep([earlier[number] for number in numbers if number in earlier])

        def read_scan(number: int) -> None:
            (page,) = self.read_pages([number], ocr)
            check_unchanged(self.file)
            with self.shared.transaction():
                db.execute("INSERT INTO ocr_pages VALUES (?, ?, ?)", [*key, json.dumps(page)])
            self.keep([page])

        map_on_threads(read_scan, [number for number in numbers if number not in earlier], cores())

    def keep(self, pages: list[StoredPage]) -> None:
        if pages:
            self.spool.write("".join(f"{json.dumps(page)}\n" for page in pages).encode())
            note = f"page {pages[-1].number} of {self.page_count}"
            self.shared.progress.advance(self.file, len(pages) / self.page_count, note)

    def pages(self) -> Iterator[StoredPage]:
        self.spool.seek(0)
        return map(StoredPage.from_json, self.spool)
