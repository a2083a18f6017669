"""Reading new and changed files into the index, on all cores."""

import os
import tempfile
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result
from mcp_personal.core.text_repair import repair_text
from mcp_personal.documents.formats import READER_VERSION
from mcp_personal.documents.ocr import Ocr, find_ocr
from mcp_personal.library.indexing.batches import file_batches, map_on_threads
from mcp_personal.library.indexing.extraction import Extraction, RunResources, check_unchanged
from mcp_personal.library.indexing.page_reading import FirstReading, hash_file, read_first_pages
from mcp_personal.library.store.records import (
    document_at,
    files_at,
    files_of,
    find_document,
    status_of,
    timestamp,
)
from mcp_personal.library.store.rows import FileVersion, StoredPage
from mcp_personal.library.store.schema import Index
from mcp_personal.library.store.writing import link_file, store_document, unlink_file
from mcp_personal.system.processes import cores
from mcp_personal.system.workers_child import JobError

MAX_COMPARED_COPIES = 100  # An attachment can be in thousands of mails.


class HashedFile(NamedTuple):
    file: FileVersion
    sha256: str

    @property
    def document_id(self) -> str:
        return self.sha256[:16]


def is_transient(error: JobError) -> bool:
    """Whether a failure may not recur though the file stays as it is."""
    return error.cause not in ("refused", "timeout")


def failure_reason(error: JobError, file: FileVersion) -> str:
    """Without the path, since it is kept with the content, which may move."""
    return str(error).replace(f": {file.name}", "").replace(file.name, "The file")


def is_renamed_to_other_format(file: FileVersion, copies: set[FileVersion]) -> bool:
    """Its text is then that of the wrong reader, as when a.txt becomes a.html."""
    return bool(copies) and all(
        not copy.is_current() and copy.as_input().kind != file.as_input().kind for copy in copies
    )


def new_document(document_id: str, digest: str, file: FileVersion) -> Result:
    return {
        "id": document_id,
        "sha256": digest,
        "size": file.size,
        "indexed_at": timestamp(),
        "reader_version": READER_VERSION,
    }


def store_unopened(db: Index, file: FileVersion, reason: str) -> None:
    """Give a file that cannot even be hashed a row, so that searches count it as unread. Its id is
    made of its path. If an earlier version of it has a row, that stays instead."""
    if not files_at(db, file.path):
        document_id = sha256(file.path + file.stamp.encode()).hexdigest()[:16]
        store_document(db, new_document(document_id, "", file) | {"error": reason, "retry": 1}, [])
        link_file(db, file, document_id)


class IndexRun:
    """Brings files into the index. A document is committed whole, a batch of small ones at once."""

    def __init__(
        self,
        db: Index,
        files: list[FileVersion],
        ocr: Ocr | None,
        problems: dict[FileVersion, JobError],
    ) -> None:
        self.db = db
        self.files = files
        self.ocr = ocr
        self.problems = problems  # Of containers that could not be listed.
        self.shared = RunResources(db, files)
        self.claimed: set[str] = set()  # The documents that some thread has set out to read.
        self.waiting_copies: list[HashedFile] = []
        self.details: list[Result] = []

    def index_all(self) -> list[Result]:
        # One thread more than cores keeps the workers busy while a batch is stored.
        map_on_threads(self.index_batch, file_batches(self.files), cores() + 1)
        for copy in sorted(self.waiting_copies):
            self.claimed.clear()
            self.index_hashed([copy])
        return self.details

    def index_batch(self, batch: list[FileVersion]) -> None:
        readable = [file for file in batch if file not in self.problems]
        outcomes = self.shared.run_batch(hash_file, [(file.as_input(),) for file in readable])
        digests = dict(zip(readable, outcomes, strict=True))
        hashed = []
        for file in batch:
            digest = self.problems.get(file) or digests[file]
            if isinstance(digest, JobError):
                with self.shared.transaction():
                    self.fail_to_open(file, digest)
            else:
                hashed.append(HashedFile(file, digest))
        self.index_hashed(hashed)

    def index_hashed(self, batch: list[HashedFile]) -> None:
        with self.shared.transaction():
            ocrs = self.link_known_and_claim_new(batch)
        jobs = [(hashed.file.as_input(), ocr) for hashed, ocr in ocrs.items()]
        readings = dict(zip(ocrs, self.shared.run_batch(read_first_pages, jobs), strict=True))
        unfinished = {}
        with self.shared.transaction():
            for hashed, reading in readings.items():
                if isinstance(reading, JobError):
                    self.fail_to_read(hashed, reading)
                elif reading.is_complete:
                    self.store(hashed, reading.facts, reading.pages)
                else:
                    unfinished[hashed] = reading
        for hashed, reading in unfinished.items():
            self.finish_pdf(hashed, reading, ocrs[hashed])

    def link_known_and_claim_new(self, batch: list[HashedFile]) -> dict[HashedFile, Ocr | None]:
        """Returns the files to read, each with the OCR for it."""
        to_read = {}
        for hashed in batch:
            stored = find_document(self.db, hashed.document_id)
            copies = set(files_of(self.db, hashed.document_id, MAX_COMPARED_COPIES)) - {hashed.file}
            if not self.needs_reading(stored) and not is_renamed_to_other_format(
                hashed.file, copies
            ):
                self.link_copy(hashed, copies)
            elif hashed.document_id in self.claimed:
                self.waiting_copies.append(hashed)
            else:
                self.claimed.add(hashed.document_id)
                try:
                    to_read[hashed] = self.ocr_for(stored)
                except ToolError as error:
                    self.fail_to_read(hashed, JobError(str(error), "refused"))
        return to_read

    def needs_reading(self, stored: Result) -> bool:
        if not stored or stored["error"] or stored["retry"]:
            return True
        if stored["reader_version"] < READER_VERSION:
            return True
        if not stored["scanned_pages"] or not self.ocr:
            return False
        return bool(self.ocr.language != stored["ocr_language"])

    def ocr_for(self, stored: Result) -> Ocr | None:
        """A document that OCR has read is never read again without it."""
        if self.ocr or not stored.get("ocr_language"):
            return self.ocr
        return find_ocr(stored["ocr_language"])

    def finish_pdf(self, hashed: HashedFile, reading: FirstReading, ocr: Ocr | None) -> None:
        with tempfile.TemporaryFile(dir=self.db.config.database.parent) as spool:
            extraction = Extraction(self.shared, hashed.file, hashed.document_id, reading, spool)
            try:
                facts = extraction.read_rest(ocr)
            except JobError as error:
                with self.shared.transaction():
                    self.fail_to_read(hashed, error)
                return
            with self.shared.transaction():
                self.store(hashed, facts, extraction.pages())
                self.db.execute("DELETE FROM ocr_pages WHERE document_id = ?", [hashed.document_id])

    # The methods below run inside a transaction, and each one settles a file.

    def link_copy(self, hashed: HashedFile, copies: set[FileVersion]) -> None:
        """The content is in the index, and only this file is new."""
        if self.has_changed(hashed.file):
            return
        link_file(self.db, hashed.file, hashed.document_id)
        if any(map(FileVersion.is_current, copies)):
            self.report(hashed, "duplicate")
        elif all(copy.path == hashed.file.path for copy in copies):
            self.report(hashed, "unchanged")
        else:
            self.report(hashed, "moved")

    def store(self, hashed: HashedFile, facts: Result, pages: Iterable[StoredPage]) -> None:
        if self.has_changed(hashed.file):
            return
        document = new_document(hashed.document_id, hashed.sha256, hashed.file)
        store_document(self.db, document | facts, pages)
        link_file(self.db, hashed.file, hashed.document_id)
        self.report(hashed, status_of(self.db, hashed.document_id))

    def fail_to_read(self, hashed: HashedFile, error: JobError) -> None:
        if self.has_changed(hashed.file):
            return
        stored = find_document(self.db, hashed.document_id)
        if not stored or stored["error"]:  # Text that was read once stays.
            document = new_document(hashed.document_id, hashed.sha256, hashed.file)
            document["error"] = repair_text(failure_reason(error, hashed.file))
            store_document(self.db, document | {"failures": stored.get("failures", 0)}, [])
        link_file(self.db, hashed.file, hashed.document_id)
        self.count_failure(hashed.file, error)

    def fail_to_open(self, file: FileVersion, error: JobError) -> None:
        if not is_transient(error):  # What the path held before is gone for good.
            for earlier in set(files_at(self.db, file.path)) - {file}:
                unlink_file(self.db, earlier)
        store_unopened(self.db, file, repair_text(failure_reason(error, file)))
        self.count_failure(file, error)

    def count_failure(self, file: FileVersion, error: JobError) -> None:
        self.db.execute(
            """UPDATE documents SET failures = failures + 1, retry = ?,
            reader_version = max(reader_version, ?) WHERE id = ?""",
            [is_transient(error), READER_VERSION, document_at(self.db, file)],
        )
        self.report_error(file, error)

    def has_changed(self, file: FileVersion) -> bool:
        """If it has, that is reported, and nothing of the file may be stored."""
        try:
            check_unchanged(file)
        except JobError as error:
            self.report_error(file, error)
            return True
        return False

    def report(self, hashed: HashedFile, status: str) -> None:
        document = find_document(self.db, hashed.document_id)
        has_scans = document["scanned_pages"] > document["cover_pictures"]
        self.add_detail(
            hashed.file,
            status=status,
            chunks=document["pages"],
            is_scan=self.db.config.detect_scans and has_scans,
            document_id=hashed.document_id,
        )

    def report_error(self, file: FileVersion, error: JobError) -> None:
        again = "on the next run" if is_transient(error) else "once it is changed or touched"
        problem = f"{file.name}: {failure_reason(error, file)} It is tried again {again}."
        self.add_detail(file, status="error", chunks=0, is_scan=False, error=problem)

    def add_detail(self, file: FileVersion, **outcome: object) -> None:
        self.details.append({"filename": os.path.basename(file.name), **outcome})
        self.shared.progress.finish(file)
