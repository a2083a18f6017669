"""Making the index mirror the library."""

import math
import os
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import ending_of
from mcp_personal.core.paging import paged
from mcp_personal.core.text import Result
from mcp_personal.core.text_repair import repair_text
from mcp_personal.documents.formats import format_of
from mcp_personal.documents.ocr import Ocr, find_ocr
from mcp_personal.library.config import NO_LIBRARY, Config
from mcp_personal.library.indexing.extraction import Extraction, RunResources, check_unchanged
from mcp_personal.library.indexing.page_reading import hash_file
from mcp_personal.library.indexing.walk import LibraryWalk, is_within, walk_library
from mcp_personal.library.store.records import (
    FileVersion,
    document_at,
    files_of,
    find_document,
    link_file,
    mark_for_retry,
    record_run,
    status_of,
    store_document,
    timestamp,
    unlink_file,
)
from mcp_personal.library.store.schema import Index
from mcp_personal.library.threads import run_on_threads
from mcp_personal.system.paths import guard_root
from mcp_personal.system.processes import cores
from mcp_personal.system.workers import WORKERS
from mcp_personal.system.workers_child import JobError

MAX_DETAILS = 25  # Files that an MCP reply of index_documents describes.


def is_transient(error: JobError) -> bool:
    """Whether a failure may not recur though the file stays as it is."""
    return error.cause not in ("refused", "timeout")


def failure_reason(error: JobError, file: FileVersion) -> str:
    """Without the path, since it is kept with the content, which may move."""
    return str(error).replace(f": {file.name}", "").replace(file.name, "The file")


def is_renamed_to_other_format(file: FileVersion, copies: set[FileVersion]) -> bool:
    """Its text is then that of the wrong reader, as when a.txt becomes a.html."""
    return bool(copies) and all(
        format_of(copy.name) != format_of(file.name) and not copy.is_current() for copy in copies
    )


class IndexRun:
    """Brings files into the index, several at a time. Each document is one transaction."""

    def __init__(self, db: Index, files: list[FileVersion], ocr: Ocr | None) -> None:
        self.db, self.files, self.ocr = db, files, ocr
        self.shared = RunResources(db, files)
        self.content_locks: dict[str, threading.Lock] = {}  # Copies wait for the first.
        self.details: list[Result] = []

    def index_all(self) -> list[Result]:
        try:
            # One thread more than cores keeps the workers busy while a document is stored.
            run_on_threads(self.index_file, self.files, cores() + 1)
        finally:
            if CALL.get().served:  # The next run may be days away.
                WORKERS.end_idle()
        return self.details

    def index_file(self, file: FileVersion) -> None:
        try:
            digest = self.shared.run_job(hash_file, file)
            document = {"id": digest[:16], "sha256": digest, "size": file.size}
            with self.content_locks.setdefault(digest, threading.Lock()):
                outcome = self.index_content(file, document | {"indexed_at": timestamp()})
        except JobError as error:
            again = "on the next run" if is_transient(error) else "once it is changed or touched"
            problem = f"{file.name}: {failure_reason(error, file)} It is tried again {again}."
            outcome = {"status": "error", "chunks": 0, "is_scan": False, "error": problem}
        self.details.append({"filename": os.path.basename(file.name), **outcome})
        self.shared.progress.finish(file)

    def index_content(self, file: FileVersion, document: Result) -> Result:
        with self.shared.db_lock:
            stored = find_document(self.db, document["id"])
            others = set(files_of(self.db, document["id"])) - {file}
        if self.needs_extraction(stored) or is_renamed_to_other_format(file, others):
            self.extract(file, document, stored)
            return self.outcome(document["id"])
        with self.transaction(file, document["id"]):
            pass  # The content is there, and only this copy is new.
        if any(map(FileVersion.is_current, others)):
            return self.outcome(document["id"], "duplicate")
        was_touched = all(other.path == file.path for other in others)
        return self.outcome(document["id"], "unchanged" if was_touched else "moved")

    def needs_extraction(self, stored: Result) -> bool:
        if not stored or stored["error"] or stored["retry"]:
            return True
        if not stored["scanned_pages"] or not self.ocr:
            return False
        return bool(self.ocr.language != stored["ocr_language"])

    def ocr_for(self, stored: Result) -> Ocr | None:
        """A document that OCR has read is never read again without it."""
        if self.ocr or not stored.get("ocr_language"):
            return self.ocr
        try:
            return find_ocr(stored["ocr_language"])
        except ToolError as error:
            raise JobError(str(error), "refused") from None

    def extract(self, file: FileVersion, document: Result, stored: Result) -> None:
        with tempfile.TemporaryFile(dir=self.db.config.database.parent) as spool:
            extraction = Extraction(self.shared, file, document["id"], spool)
            try:
                facts = extraction.read(self.ocr_for(stored))
            except JobError as error:
                with self.transaction(file, document["id"]):
                    if not stored or stored["error"]:  # Text that was read once stays.
                        reason = repair_text(failure_reason(error, file))
                        store_document(self.db, document | {"error": reason}, [])
                    mark_for_retry(self.db, document["id"], is_transient(error))
                raise
            with self.transaction(file, document["id"]):
                store_document(self.db, document | facts, extraction.pages())
                self.db.execute("DELETE FROM ocr_pages WHERE document_id = ?", [document["id"]])

    @contextmanager
    def transaction(self, file: FileVersion, document_id: str) -> Iterator[None]:
        """A transaction that ends by recording the file as a copy of the document."""
        check_unchanged(file)
        with self.shared.db_lock, self.db:
            yield
            link_file(self.db, file, document_id)

    def outcome(self, document_id: str, status: str | None = None) -> Result:
        with self.shared.db_lock:
            document = find_document(self.db, document_id)
            status = status or status_of(self.db, document_id)
        return {
            "status": status,
            "chunks": document["pages"],
            "is_scan": self.db.config.detect_scans and document["scanned_pages"] > 0,
            "document_id": document_id,
        }


def check_library(config: Config, confirm_root: bool = False) -> None:
    if not config.library_paths:
        raise ToolError(NO_LIBRARY)
    for folder in config.library_paths:
        guard_root(folder, confirm_root)


def usable_ocr(config: Config) -> Ocr | None:
    try:
        return find_ocr(config.ocr_language) if config.enable_ocr else None
    except ToolError as error:
        warn(f"Scans are not read. {error}")
        return None


def unfinished_files(db: Index, ocr: Ocr | None) -> set[FileVersion]:
    """Files to read though they are unchanged: after a crash, on demand, or for OCR."""
    sql = """SELECT path, stamp FROM documents CROSS JOIN files ON id = document_id
        WHERE retry OR (scanned_pages AND ?1 NOTNULL AND ocr_language IS NOT ?1)"""
    return set(map(FileVersion._make, db.execute(sql, [ocr and ocr.language])))


def remove_absent(db: Index, absent: set[FileVersion], walk: LibraryWalk, moved: set[str]) -> int:
    """Forget the files that are proved gone or replaced. Returns how many were deleted."""
    present = {file.path for file in walk.files}
    deleted, foreign = set(), 0
    for file in absent:
        if file.path in present:  # It has changed. The old text stays until the new is read.
            if db.scalar("SELECT count(*) FROM files WHERE path = ?", file.path) > 1:
                unlink_file(db, file)
        elif is_within(file.path, *walk.out_of_reach):
            continue
        elif document_at(db, file) in moved and not file.is_current():
            unlink_file(db, file)
        elif ending_of(file.name) not in db.config.file_types and os.path.exists(file.path):
            continue  # A run with more --file-types read it.
        elif is_within(file.path, *walk.roots):
            unlink_file(db, file)
            deleted.add(file.path)
        else:
            foreign += 1
    if foreign:  # They may be another server's, or the folder's name may be mistyped.
        warn(
            f"Indexed files that lie outside the library folders, and are kept: {foreign}. "
            f"To drop them, delete {db.config.database} and index again."
        )
    return len(deleted)


def update_index(db: Index, force: bool) -> tuple[Result, list[Result]]:
    """Make the index mirror the library. Returns the counts, and what became of each file."""
    started, ocr = timestamp(), usable_ocr(db.config)
    CALL.get().progress(0, 100, "Looking for new and changed files")
    walk = walk_library(db)
    known = set(map(FileVersion._make, db.execute("SELECT path, stamp FROM files")))
    if force:  # Marked in the index, so that the next run completes an interrupted one.
        with db:
            for file in walk.files:
                mark_for_retry(db, document_at(db, file), True)
    details = []
    if files := sorted(walk.files - (known - unfinished_files(db, ocr))):
        with db:
            record_run(db, started=started, finished=None)
        details = IndexRun(db, files, ocr).index_all()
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
        if ocr and not walk.out_of_reach:  # These were of a file that is gone.
            db.execute("DELETE FROM ocr_pages WHERE document_id NOT IN (SELECT id FROM documents)")
        record_run(db, started=started, finished=timestamp(), **counts)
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
