"""One document on its way into the index."""

import json
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import IO

from mcp_personal.core.calls import CALL
from mcp_personal.core.file_kinds import ending_of
from mcp_personal.core.text import Result
from mcp_personal.core.text_repair import repair_text
from mcp_personal.documents.ocr import Ocr
from mcp_personal.documents.pdf.text.layers import NEEDS_OCR
from mcp_personal.library.indexing.page_reading import (
    describe_pdf,
    read_library_chunks,
    read_library_pages,
)
from mcp_personal.library.store.records import FileVersion, StoredPage
from mcp_personal.library.store.schema import Index
from mcp_personal.library.threads import run_on_threads
from mcp_personal.system.processes import cores
from mcp_personal.system.workers import WORKERS, JobValue
from mcp_personal.system.workers_child import JobError

PAGES_PER_JOB = 50
LONG_PDF_PAGES = 500  # Such files are slow to open, and a worker keeps only one open.


class RunProgress:
    """How far a run is, in percent. A file weighs by its size."""

    def __init__(self, files: Sequence[FileVersion]) -> None:
        self.count, self.total = len(files), sum(file.size + 1 for file in files)
        self.finished, self.done = 0, 0.0
        self.shares: defaultdict[FileVersion, float] = defaultdict(float)
        self.lock = threading.RLock()

    def advance(self, file: FileVersion, share: float, note: str) -> None:
        with self.lock:
            self.shares[file] += share
            self.done += share * (file.size + 1)
            message = f"{self.finished}/{self.count} files: {os.path.basename(file.name)}, {note}"
            CALL.get().progress(round(100 * self.done / self.total, 2), 100, repair_text(message))

    def finish(self, file: FileVersion) -> None:
        with self.lock:
            self.finished += 1
            self.advance(file, 1 - self.shares[file], "done")
            del self.shares[file]


class RunResources:
    """What the threads of one run share."""

    def __init__(self, db: Index, files: Sequence[FileVersion]) -> None:
        self.db, self.db_lock = db, threading.Lock()
        self.progress = RunProgress(files)
        self.free_cores = threading.Semaphore(cores())
        self.long_pdf_lock = threading.Lock()

    def run_job(self, job: Callable[..., JobValue], file: FileVersion, *more: object) -> JobValue:
        with self.free_cores:
            return WORKERS.run(job, Path(file.name), *more, file=Path(file.name))


def check_unchanged(file: FileVersion) -> None:
    if not file.is_current():
        raise JobError("The file changed while it was read.")


class Extraction:
    """Reads a document. Its pages wait in `spool`, so that its size costs no memory."""

    def __init__(
        self, shared: RunResources, file: FileVersion, document_id: str, spool: IO[bytes]
    ) -> None:
        self.shared, self.file, self.document_id, self.spool = shared, file, document_id, spool
        self.page_count = 0
        self.titles: dict[int, list[str]] = {}
        self.kinds: dict[int, str] = {}

    def read(self, ocr: Ocr | None) -> Result:
        """Read every page, and return the document's facts."""
        if ending_of(self.file.name) != "pdf":
            chunks, problems = self.shared.run_job(read_library_chunks, self.file)
            self.page_count = len(chunks)
            self.keep(chunks)
            return {"pages": len(chunks), "problems": problems or None}
        facts, self.titles = self.shared.run_job(describe_pdf, self.file)
        self.page_count = facts["pages"]

        def read_text(first: int) -> None:
            last = min(first + PAGES_PER_JOB - 1, self.page_count)
            pages = self.read_pages(range(first, last + 1), None)
            self.kinds.update({page.number: page.kind for page in pages})
            self.keep([page for page in pages if not (ocr and page.kind in NEEDS_OCR)])

        with self.shared.long_pdf_lock if self.page_count >= LONG_PDF_PAGES else nullcontext():
            run_on_threads(read_text, range(1, self.page_count + 1, PAGES_PER_JOB), cores())
        scans = sorted(number for number, kind in self.kinds.items() if kind in NEEDS_OCR)
        damaged = list(self.kinds.values()).count("damaged")
        if damaged == self.page_count and not any(page.text for page in self.pages()):
            raise JobError("The file is damaged: no page can be read. Get a new copy.", "refused")
        if ocr:
            self.read_scans(scans, ocr)
        language = ocr.language if ocr and scans else None
        return facts | {
            "scanned_pages": len(scans),
            "damaged_pages": damaged,
            "ocr_language": language,
        }

    def read_pages(self, numbers: Sequence[int], ocr: Ocr | None) -> list[StoredPage]:
        titles = {number: self.titles.get(number, []) for number in numbers}
        return self.shared.run_job(read_library_pages, self.file, titles, ocr)

    def read_scans(self, numbers: list[int], ocr: Ocr) -> None:
        """OCR takes seconds a page, so each page is committed, and a later run goes on from it."""
        db, key = self.shared.db, (self.document_id, ocr.language)
        with self.shared.db_lock:
            rows = db.execute(
                "SELECT page FROM ocr_pages WHERE (document_id, language) = (?, ?)", key
            )
            earlier = {page.number: page for page in (StoredPage.from_json(row[0]) for row in rows)}
        self.keep([earlier[number] for number in numbers if number in earlier])

        def read_scan(number: int) -> None:
            (page,) = self.read_pages([number], ocr)
            check_unchanged(self.file)
            with self.shared.db_lock, db:
                db.execute("INSERT INTO ocr_pages VALUES (?, ?, ?)", [*key, json.dumps(page)])
            self.keep([page])

        run_on_threads(read_scan, [number for number in numbers if number not in earlier], cores())

    def keep(self, pages: list[StoredPage]) -> None:
        if pages:
            self.spool.write("".join(f"{json.dumps(page)}\n" for page in pages).encode())
            note = f"page {pages[-1].number} of {self.page_count}"
            self.shared.progress.advance(self.file, len(pages) / self.page_count, note)

    def pages(self) -> Iterator[StoredPage]:
        self.spool.seek(0)
        return map(StoredPage.from_json, self.spool)
