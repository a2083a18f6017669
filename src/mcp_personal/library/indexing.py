"""Making the index mirror the library."""

import math
import os
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import paged
from mcp_personal.core.text import Result
from mcp_personal.core.text_repair import repair_text
from mcp_personal.documents.pdf.pages import tessdata_folder
from mcp_personal.library.config import CONFIG
from mcp_personal.library.extraction import Extraction, Progress
from mcp_personal.library.store import (
    FileVersion,
    IndexConnection,
    document_at,
    files_of,
    find_document,
    link_file,
    mark_for_retry,
    now,
    record_run,
    scalar,
    status_of,
    store_document,
    unlink_file,
)
from mcp_personal.library.walk import LibraryWalk, is_within, walk_library
from mcp_personal.library.worker_jobs import hash_file
from mcp_personal.library.worker_pool import FileError, WorkerPool, run_on_threads, thread_pool
from mcp_personal.system.processes import cores

MAX_DETAILS = 25  # Files that an MCP reply of index_documents describes.


class IndexRun:
    """Brings files into the index, several at a time. Each document is one transaction."""

    def __init__(self, db: IndexConnection, files: list[FileVersion], language: str | None) -> None:
        self.db, self.files, self.language = db, files, language
        self.db_lock = threading.Lock()
        self.content_locks: dict[str, threading.Lock] = {}  # Copies wait for the first.
        self.details: list[Result] = []
        self.progress = Progress(files)
        self.crew = WorkerPool()

    def index_all(self) -> list[Result]:
        # One thread more than cores keeps the workers busy while a document is stored.
        with (
            thread_pool(cores() + 1) as threads,
            closing(self.crew),
            CALL.get().on_stop(self.crew.stop),
        ):
            run_on_threads(threads, self.index_file, self.files)
        return self.details

    def index_file(self, file: FileVersion) -> None:
        try:
            digest = self.crew.ask(hash_file, file)
            document = {"id": digest[:16], "sha256": digest, "size": file.size, "indexed_at": now()}
            with self.content_locks.setdefault(document["id"], threading.Lock()):
                outcome = self.index_content(file, document)
        except FileError as error:
            again = "on the next run" if error.retry else "once it is changed or touched"
            problem = f"{file.name}: {error.reason} It is tried again {again}."
            outcome = {"status": "error", "chunks": 0, "is_scan": False, "error": problem}
        self.details.append({"filename": os.path.basename(file.name), **outcome})
        self.progress.finish(file)

    def index_content(self, file: FileVersion, document: Result) -> Result:
        with self.db_lock:
            stored = find_document(self.db, document["id"])
        if self.needs_extraction(stored):
            self.extract(file, document, stored)
            return self.outcome(document["id"])
        with self.committing(file, document["id"]):
            others = set(files_of(self.db, document["id"])) - {file}
        if any(map(FileVersion.is_current, others)):
            return self.outcome(document["id"], "duplicate")
        touched = all(other.path == file.path for other in others)
        return self.outcome(document["id"], "unchanged" if touched else "moved")

    def needs_extraction(self, stored: Result) -> bool:
        if not stored or stored["error"] or stored["retry"]:
            return True
        return bool(stored["scanned_pages"]) and self.language not in (None, stored["ocr_language"])

    def extract(self, file: FileVersion, document: Result, stored: Result) -> None:
        language = self.language or stored.get("ocr_language")  # Never trade OCR for no text.
        with tempfile.TemporaryFile(dir=CONFIG.database.parent) as spool:
            advance = partial(self.progress.advance, file)
            extraction = Extraction(self.crew, file, language, spool, advance)
            try:
                facts = extraction.run()
            except FileError as error:
                with self.committing(file, document["id"]):
                    if not stored or stored["error"]:  # Text that was read once stays.
                        store_document(self.db, document | {"error": repair_text(error.reason)}, [])
                    mark_for_retry(self.db, document["id"], error.retry)
                raise
            with self.committing(file, document["id"]):
                store_document(self.db, document | facts, extraction.pages())

    @contextmanager
    def committing(self, file: FileVersion, document_id: str) -> Iterator[None]:
        """A transaction that ends by recording the file as a copy of the document."""
        if not file.is_current():
            raise FileError("The file changed while it was read.")
        with self.db_lock, self.db:
            yield
            link_file(self.db, file, document_id)

    def outcome(self, document_id: str, status: str | None = None) -> Result:
        with self.db_lock:
            document = find_document(self.db, document_id)
            status = status or status_of(self.db, document_id)
        if document["damaged_pages"]:
            warn(f"Document {document_id} has unreadable pages. Get a new copy of it.")
        return {
            "status": status,
            "chunks": document["pages"],
            "is_scan": CONFIG.detect_scans and document["scanned_pages"] > 0,
            "document_id": document_id,
        }


def usable_ocr_language() -> str | None:
    if not CONFIG.enable_ocr:
        return None
    try:
        tessdata_folder(CONFIG.ocr_language)
    except ToolError as error:
        warn(f"Scans are not read. {error}")
        return None
    return CONFIG.ocr_language


def unfinished_files(db: IndexConnection, language: str | None) -> set[FileVersion]:
    """Files to read though they are unchanged: after a crash, on demand, or for OCR."""
    sql = """SELECT path, stamp FROM documents CROSS JOIN files ON id = document_id
        WHERE retry OR (scanned_pages AND ?1 NOTNULL AND ocr_language IS NOT ?1)"""
    return set(map(FileVersion._make, db.execute(sql, [language])))


def remove_absent(
    db: IndexConnection, absent: set[FileVersion], walk: LibraryWalk, moved: set[str]
) -> int:
    """Forget the files that are proved gone or replaced. Returns how many were deleted."""
    present = {file.path for file in walk.files}
    deleted, foreign = set(), 0
    for file in absent:
        if file.path in present:  # It has changed. The old text stays until the new is read.
            if scalar(db, "SELECT count(*) FROM files WHERE path = ?", file.path) > 1:
                unlink_file(db, file)
        elif is_within(file.path, *walk.out_of_reach):
            continue
        elif document_at(db, file) in moved and not file.is_current():
            unlink_file(db, file)
        elif is_within(file.path, *walk.roots):
            unlink_file(db, file)
            deleted.add(file.path)
        else:
            foreign += 1
    if foreign:  # They may be another server's, or the folder's name may be mistyped.
        warn(
            f"Indexed files that lie outside the library folders, and are kept: {foreign}. "
            f"To drop them, delete {CONFIG.database} and index again."
        )
    return len(deleted)


def update_index(db: IndexConnection, force: bool) -> tuple[Result, list[Result]]:
    """Make the index mirror the library. Returns the counts, and what became of each file."""
    started, language = now(), usable_ocr_language()
    CALL.get().progress(0, 100, "Looking for new and changed files")
    walk = walk_library(db)
    known = set(map(FileVersion._make, db.execute("SELECT path, stamp FROM files")))
    if force:  # Marked in the index, so that the next run completes an interrupted one.
        with db:
            for file in walk.files:
                mark_for_retry(db, document_at(db, file), True)
    details = []
    if files := sorted(walk.files - (known - unfinished_files(db, language))):
        with db:
            record_run(db, started=started, finished=None)
        details = IndexRun(db, files, language).index_all()
    statuses = Counter(detail["status"] for detail in details)
    moved = {detail["document_id"] for detail in details if detail["status"] == "moved"}
    with db:  # Removal comes last, so that a moved file is first met at its new place.
        counts = {
            "indexed": statuses["indexed"],
            "skipped": len(walk.files) - len(files) + statuses["moved"] + statuses["unchanged"],
            "removed": remove_absent(db, known - walk.files, walk, moved),
            "duplicates": statuses["duplicate"],
            "errors": statuses["error"],
            "ocr_required": statuses["ocr_required"],
        }
        record_run(db, started=started, finished=now(), **counts)
    return counts, details


def shown_details(details: list[Result], counts: Result) -> list[Result]:
    """Problems first, and for a model only a few: a second call could not page through them."""
    call = CALL.get()
    details.sort(
        key=lambda d: (d["status"] != "error", d["status"] != "ocr_required", d["filename"])
    )
    if call.budget == math.inf:
        return details
    note = f"details shows only some of {len(details)} files. list_documents has them all."
    shown: list[Result] = paged("details", details, 0, MAX_DETAILS, note=note, **counts)["details"]
    if len(shown) < len(details):
        warn(note)
    return shown
