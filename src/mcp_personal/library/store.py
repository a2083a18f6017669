"""The index file: its schema, connections and rows."""

import json
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result, brief, encode
from mcp_personal.core.text_repair import repair_text
from mcp_personal.library.config import CONFIG
from mcp_personal.library.tokens import PLUSES, SHARP

BUSY_SECONDS = 60


# docs/index-format.md describes it. Whatever a release has written, every later one must read.

APPLICATION_ID = 0x5044464C  # "PDFL"
SCHEMA_VERSION = 1
TOKENIZER = (
    f"porter unicode61 remove_diacritics 2 categories 'L* N* M*' tokenchars '{PLUSES}{SHARP}'"
)
SCHEMA = f"""
CREATE TABLE documents (
    id TEXT PRIMARY KEY,
    sha256 TEXT NOT NULL,
    size INTEGER NOT NULL,
    indexed_at TEXT NOT NULL,
    title TEXT,
    author TEXT,
    subject TEXT,
    keywords TEXT,
    created TEXT,
    modified TEXT,
    pages INTEGER NOT NULL DEFAULT 0,
    scanned_pages INTEGER NOT NULL DEFAULT 0,
    damaged_pages INTEGER NOT NULL DEFAULT 0,
    ocr_language TEXT,
    error TEXT,
    retry INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE files (
    path BLOB NOT NULL,
    stamp TEXT NOT NULL,
    document_id TEXT NOT NULL,
    PRIMARY KEY (path, stamp)
) WITHOUT ROWID;
CREATE INDEX files_by_document ON files (document_id);
CREATE TABLE folders (path BLOB PRIMARY KEY, identity TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    document_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    label TEXT NOT NULL,
    kind TEXT NOT NULL,
    UNIQUE (document_id, number)
);
CREATE INDEX pages_by_label ON pages (document_id, label);
CREATE VIRTUAL TABLE page_text USING fts5 (
    text,
    readings,
    tokenize = "{TOKENIZER}"
);
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
"""
NOT_INDEXED = "Nothing is indexed yet. Call index_documents (CLI: index) first."

IndexConnection = sqlite3.Connection
Status = Literal["indexed", "ocr_required", "error"]


class FileVersion(NamedTuple):
    """A file as it was at one time. While its stamp holds, so does its content."""

    path: bytes
    stamp: str

    @property
    def name(self) -> str:
        return os.fsdecode(self.path)

    @property
    def size(self) -> int:
        return int(self.stamp.partition(":")[0])

    def is_current(self) -> bool:
        try:
            return stamp_of(os.stat(self.path)) == self.stamp
        except OSError:
            return False


class StoredPage(NamedTuple):
    number: int
    label: str
    kind: str  # text, scan, ocr or damaged
    text: str
    readings: str


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def scalar(db: IndexConnection, sql: str, *parameters: object) -> Any:
    """The first value that a query yields, or None."""
    row = db.execute(sql, parameters).fetchone()
    return row[0] if row else None


@contextmanager
def connect_index(file: Path, timeout: float = BUSY_SECONDS) -> Iterator[IndexConnection]:
    """A connection that stops with the call, and whose failures say what to do."""
    call = CALL.get()
    try:
        with closing(sqlite3.connect(file, timeout=timeout, check_same_thread=False)) as db:
            db.row_factory = sqlite3.Row
            db.set_progress_handler(lambda: bool(call.stopped), 20_000)
            yield db
    except sqlite3.DatabaseError as error:
        call.check()
        if has_error_code(error, "BUSY"):
            advice = "Another program is writing to it: try again shortly."
        elif has_error_code(error, "CANTOPEN", "READONLY", "FULL", "IOERR"):
            advice = "Check its permissions and the free space, or choose another --index."
        else:
            advice = "It is damaged or no index: delete it, then call index_documents."
        raise ToolError(f"Cannot use {file}: {error}. {advice}") from None


def has_error_code(error: sqlite3.Error, *kinds: str) -> bool:
    return getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").startswith(kinds)


def has_schema(db: IndexConnection) -> bool:
    """Whether the file is an index or still blank. Anything else is refused."""
    application, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != APPLICATION_ID and (application or version or tables):
        raise ToolError(f"{CONFIG.database} is another program's database. Choose another --index.")
    if version > SCHEMA_VERSION:
        raise ToolError(
            f"{CONFIG.database} has the newer format {version}, and this release reads up to "
            f"{SCHEMA_VERSION}. Upgrade mcp-pdf-library, or choose another --index."
        )
    return bool(tables)


@contextmanager
def read_index() -> Iterator[IndexConnection]:
    """One consistent view of the index, whatever a run commits meanwhile."""
    file = CONFIG.database
    if not file.exists():
        raise ToolError(NOT_INDEXED)
    with connect_index(file) as db:
        db.execute("BEGIN")
        if not has_schema(db):
            raise ToolError(NOT_INDEXED)
        if not last_run(db).get("finished"):
            warn("Indexing is under way or was interrupted. index_documents completes it.")
        yield db


@contextmanager
def write_index() -> Iterator[IndexConnection]:
    """The index, created if need be, for one run at a time."""
    file = CONFIG.database
    try:
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ToolError(f"Cannot make the index folder: {error}. Choose another --index.") from None
    with connect_index(file.with_suffix(".lock"), timeout=0.1) as lock:
        take_turn(lock)
        with connect_index(file) as db:
            if not has_schema(db):
                db.execute("PRAGMA page_size = 8192")
                db.execute("PRAGMA journal_mode = WAL")
                db.executescript(f"BEGIN IMMEDIATE; {SCHEMA} COMMIT;")
            db.execute("PRAGMA synchronous = NORMAL")
            db.isolation_level = "IMMEDIATE"
            yield db


def take_turn(lock: IndexConnection) -> None:
    """Wait for other runs. SQLite's lock is portable, and dies with its process."""
    while True:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE")
            return
        except sqlite3.OperationalError as error:
            if not has_error_code(error, "BUSY"):
                raise
        CALL.get().check()
        CALL.get().progress(0, 100, "Waiting for another run on this index")


def last_run(db: IndexConnection) -> Result:
    return dict(json.loads(scalar(db, "SELECT value FROM state WHERE key = 'last_run'") or "{}"))


def record_run(db: IndexConnection, **facts: object) -> None:
    db.execute("REPLACE INTO state VALUES ('last_run', ?)", [encode(facts)])


def find_document(db: IndexConnection, document_id: str) -> Result:
    """A document's row, or nothing."""
    row = db.execute("SELECT * FROM documents WHERE id = ?", [document_id]).fetchone()
    return dict(row or {})


def named_document(db: IndexConnection, given: str) -> Result:
    """The document that a caller means by its id, or by the id of one of its pages."""
    if document := find_document(db, repair_text(given).strip().partition(":")[0].lower()):
        return document
    raise ToolError(
        f"No document has the id {brief(given, 80)!r}. Take an id from search or list_documents."
    )


def readable_document(db: IndexConnection, given: str) -> Result:
    document = named_document(db, given)
    if document["error"]:
        raise ToolError(f"That document could not be read. {document['error']}")
    return document


def document_at(db: IndexConnection, file: FileVersion) -> Any:
    return scalar(db, "SELECT document_id FROM files WHERE (path, stamp) = (?, ?)", *file)


def files_of(db: IndexConnection, document_id: str) -> list[FileVersion]:
    rows = db.execute("SELECT path, stamp FROM files WHERE document_id = ?", [document_id])
    return sorted(map(FileVersion._make, rows))


def status_sql() -> str:
    unread = "scanned_pages AND ocr_language IS NULL" if CONFIG.detect_scans else "0"
    return f"iif(error NOTNULL, 'error', iif({unread}, 'ocr_required', 'indexed'))"


def status_of(db: IndexConnection, document_id: str) -> str:
    return str(scalar(db, f"SELECT {status_sql()} FROM documents WHERE id = ?", document_id))


def count_statuses(db: IndexConnection) -> Counter[str]:
    return Counter(dict(db.execute(f"SELECT {status_sql()}, count(*) FROM documents GROUP BY 1")))


def warn_of_gaps(db: IndexConnection) -> None:
    """Say what a search cannot see, lest finding nothing be taken for proof."""
    counts = count_statuses(db)
    if not counts:
        warn("The index holds no PDFs. Add some to the library, then call index_documents.")
    if counts["ocr_required"]:
        warn(
            f"Documents with scanned pages that are not searched: {counts['ocr_required']}. "
            "Start the server with --ocr and index again; list_documents(status) names them."
        )
    if counts["error"]:
        warn(f"Documents that could not be read: {counts['error']}. See list_documents(status).")


def delete_document(db: IndexConnection, document_id: str) -> None:
    for sql in (
        "DELETE FROM page_text WHERE rowid IN (SELECT id FROM pages WHERE document_id = ?)",
        "DELETE FROM pages WHERE document_id = ?",
        "DELETE FROM documents WHERE id = ?",
    ):
        db.execute(sql, [document_id])


def store_document(db: IndexConnection, document: Result, pages: Iterable[StoredPage]) -> None:
    delete_document(db, document["id"])
    marks = ", ".join("?" * len(document))
    sql = f"INSERT INTO documents ({', '.join(document)}) VALUES ({marks})"
    db.execute(sql, list(document.values()))
    base = scalar(db, "SELECT max(id) FROM pages") or 0
    for page in pages:
        row = (base + page.number, document["id"], page.number, page.label, page.kind)
        db.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?)", row)
        db.execute(
            "INSERT INTO page_text (rowid, text, readings) VALUES (?, ?, ?)",
            (row[0], page.text, page.readings),
        )


def mark_for_retry(db: IndexConnection, document_id: str, retry: bool) -> None:
    db.execute("UPDATE documents SET retry = ? WHERE id = ?", [retry, document_id])


def unlink_file(db: IndexConnection, file: FileVersion) -> None:
    """Forget a file, and its document with the last copy."""
    document_id = document_at(db, file)
    db.execute("DELETE FROM files WHERE (path, stamp) = (?, ?)", file)
    if document_id and not files_of(db, document_id):
        delete_document(db, document_id)


def link_file(db: IndexConnection, file: FileVersion, document_id: str) -> None:
    if document_at(db, file) != document_id:
        unlink_file(db, file)
        db.execute("INSERT INTO files VALUES (?, ?, ?)", (*file, document_id))


def is_sound(db: IndexConnection, thorough: bool) -> bool:
    counts_agree = """SELECT (SELECT total(pages) FROM documents) = (SELECT count(*) FROM pages)
        AND (SELECT count(*) FROM pages) = (SELECT count(*) FROM page_text_docsize)
        AND (SELECT count(*) FROM documents) = (SELECT count(DISTINCT document_id) FROM files)"""
    try:
        if scalar(db, "PRAGMA quick_check(1)") != "ok" or not scalar(db, counts_agree):
            return False
        if thorough:
            db.rollback()  # FTS5 spells its check as a write, which needs the newest view.
            db.execute("INSERT INTO page_text (page_text) VALUES ('integrity-check')")
    except sqlite3.DatabaseError as error:
        if has_error_code(error, "CORRUPT"):
            return False
        raise
    return True
