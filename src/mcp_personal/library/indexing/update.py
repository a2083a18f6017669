"""One run from start to end: which files to read, which to forget, and what to report."""

import math
from collections import Counter

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import paged
from mcp_personal.core.text import Result
from mcp_personal.documents.formats import READER_VERSION
from mcp_personal.documents.ocr import Ocr, find_ocr
from mcp_personal.library.config import NO_LIBRARY, Config
from mcp_personal.library.indexing.members import ContainerListings
from mcp_personal.library.indexing.run import IndexRun, store_unopened
from mcp_personal.library.indexing.walk import LibraryWalk, is_within, walk_library
from mcp_personal.library.store.gaps import CLOUD_ONLY_ERROR
from mcp_personal.library.store.records import document_at, files_at, record_run, timestamp
from mcp_personal.library.store.rows import FileVersion
from mcp_personal.library.store.schema import Index
from mcp_personal.library.store.writing import unlink_file
from mcp_personal.system.paths import guard_root
from mcp_personal.system.placeholders import placeholder_warning
from mcp_personal.system.workers import WORKERS

MAX_DETAILS = 25  # Files that an MCP reply of index_documents describes.
MAX_AUTOMATIC_TRIES = 3  # At a file that keeps failing. A run that is asked for always tries.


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


def unfinished_files(db: Index, ocr: Ocr | None, is_automatic: bool) -> set[FileVersion]:
    """Files to read though they are unchanged: after a failure, on demand, for OCR, or because
    the readers have improved."""
    sql = """SELECT path, stamp FROM documents CROSS JOIN files ON id = document_id
        WHERE failures < ?1 AND (retry OR scanned_pages AND ?2 NOTNULL AND ocr_language IS NOT ?2)
        OR reader_version < ?3"""
    tries = MAX_AUTOMATIC_TRIES if is_automatic else math.inf
    rows = db.execute(sql, [tries, ocr and ocr.language, READER_VERSION])
    return set(map(FileVersion._make, rows))


def has_tries_left(db: Index, walk: LibraryWalk) -> bool:
    """Whether a file of the walk has failed in a way that another automatic run may mend."""
    sql = """SELECT path, stamp FROM documents CROSS JOIN files ON id = document_id
        WHERE retry AND failures < ?"""
    failed = map(FileVersion._make, db.execute(sql, [MAX_AUTOMATIC_TRIES]))
    return any(file.on_disk() in walk.files or file.on_disk() in walk.containers for file in failed)


def remove_absent(db: Index, absent: set[FileVersion], walk: LibraryWalk, moved: set[str]) -> int:
    """Forget the files that are proved gone or replaced. Returns how many were deleted."""
    present = {file.path for file in walk.files}
    deleted = set()
    foreign = 0
    for file in absent:
        if file.path in present:  # It has changed. The old text stays until the new is read.
            if len(files_at(db, file.path)) > 1:
                unlink_file(db, file)
        elif is_within(file.path, *walk.out_of_reach):
            continue
        elif document_at(db, file) in moved and not file.is_current():
            unlink_file(db, file)
        elif walk.passed_over & {file.path, file.on_disk().path}:
            continue  # It is still there. A run with other settings read it, or it is in the cloud.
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


def record_placeholders(db: Index, walk: LibraryWalk) -> None:
    """Count the files that are only in the cloud, and whose present text the index lacks."""
    sql = "SELECT 1 FROM documents WHERE id = ? AND error ISNULL"
    listed = "SELECT 1 FROM containers WHERE (path, stamp) = (?, ?)"
    unread = [
        file
        for file in walk.placeholders
        if not db.scalar(sql, document_at(db, file)) and not db.scalar(listed, *file)
    ]
    with db:
        for file in unread:
            store_unopened(db, file, CLOUD_ONLY_ERROR)
    if unread:
        warn(placeholder_warning(len(unread)))


def update_index(db: Index, force: bool, is_automatic: bool) -> tuple[Result, list[Result]]:
    """Make the index mirror the library. Returns the counts, and what became of each file."""
    try:
        return mirror_library(db, force, is_automatic)
    finally:
        if CALL.get().served:  # The next run may be days away.
            WORKERS.end_idle()


def mirror_library(db: Index, force: bool, is_automatic: bool) -> tuple[Result, list[Result]]:
    started, ocr = timestamp(), usable_ocr(db.config)
    CALL.get().progress(0, 100, "Looking for new and changed files")
    walk = walk_library(db, reads_pictures=bool(ocr))
    listings = ContainerListings(db, walk)
    listings.add_members(force)
    walk.warn_of_left_out()
    record_placeholders(db, walk)
    known = set(map(FileVersion._make, db.execute("SELECT path, stamp FROM files")))
    if force:  # Marked in the index, so that the next run completes an interrupted one.
        with db:
            ids = [(document_at(db, file),) for file in walk.files]
            db.executemany("UPDATE documents SET retry = 1, failures = 0 WHERE id = ?", ids)
    details = []
    if files := sorted(walk.files - (known - unfinished_files(db, ocr, is_automatic))):
        with db:
            record_run(db, started=started, finished=None)
        details = IndexRun(db, files, ocr, listings.problems).index_all()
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
