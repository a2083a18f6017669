"""Looking up documents, pages and files in the index."""

import json
import os
import time
from collections import Counter
from typing import Literal

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result, brief, encode
from mcp_personal.core.text_repair import repair_text
from mcp_personal.library.store.rows import FileVersion
from mcp_personal.library.store.schema import Index
from mcp_personal.library.text.tokens import strip_token_marks

Status = Literal["indexed", "ocr_required", "error"]
HAS_SCANS = "scanned_pages > cover_pictures"


def timestamp() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def last_run(db: Index) -> Result:
    return dict(json.loads(db.state("last_run") or "{}"))


def record_run(db: Index, **facts: object) -> None:
    db.set_state("last_run", encode(facts))


def find_document(db: Index, document_id: str) -> Result:
    """A document's row, or nothing."""
    row = db.execute("SELECT * FROM documents WHERE id = ?", [document_id]).fetchone()
    return dict(row or {})


def comparable_path(path: str) -> str:
    return repair_text(path).replace(os.sep, "/").casefold()


def documents_at_path_end(db: Index, end: str) -> set[str]:
    """The documents whose file has this name, or these last parts of its path."""
    wanted = "/" + comparable_path(end).removeprefix("/")
    return {
        document_id
        for path, document_id in db.execute("SELECT path, document_id FROM files")
        if f"/{comparable_path(os.fsdecode(path))}".endswith(wanted)
    }


def named_document(db: Index, given: str) -> Result:
    """The document that a caller means by its id, the id of one of its pages, or its file."""
    if document := find_document(db, repair_text(given).strip().partition(":")[0].lower()):
        return document
    if len(ids := documents_at_path_end(db, given.strip())) == 1:
        return find_document(db, ids.pop())
    if ids:
        raise ToolError(
            f"{len(ids)} documents are called {brief(given, 80)!r}. Give more of the path, or an "
            "id from search or list_documents."
        )
    raise ToolError(
        f"No document has the id {brief(given, 80)!r}. Take an id from search or list_documents."
    )


def readable_document(db: Index, given: str) -> Result:
    document = named_document(db, given)
    if document["error"]:
        raise ToolError(f"That document could not be read. {document['error']}")
    return document


def page_ids(db: Index, document_id: str) -> range:
    """A document's pages have consecutive ids."""
    last = db.execute(
        "SELECT id, number FROM pages WHERE document_id = ? ORDER BY number DESC LIMIT 1",
        [document_id],
    ).fetchone()
    return range(last["id"] - last["number"] + 1, last["id"] + 1) if last else range(0)


def text_of_page(db: Index, page_id: int) -> str:
    return strip_token_marks(db.scalar("SELECT text FROM page_text WHERE rowid = ?", page_id))


def document_at(db: Index, file: FileVersion) -> str:
    return db.scalar("SELECT document_id FROM files WHERE (path, stamp) = (?, ?)", *file) or ""


def files_of(db: Index, document_id: str, limit: int = -1) -> list[FileVersion]:
    sql = "SELECT path, stamp FROM files WHERE document_id = ? ORDER BY path, stamp LIMIT ?"
    return list(map(FileVersion._make, db.execute(sql, [document_id, limit])))


def files_at(db: Index, path: bytes) -> list[FileVersion]:
    """The indexed versions of a path. A changed file has two, until its run completes."""
    sql = "SELECT path, stamp FROM files WHERE path = ?"
    return list(map(FileVersion._make, db.execute(sql, [path])))


def status_sql(db: Index) -> str:
    unread = f"{HAS_SCANS} AND ocr_language IS NULL" if db.config.detect_scans else "0"
    return f"iif(error NOTNULL, 'error', iif({unread}, 'ocr_required', 'indexed'))"


def status_of(db: Index, document_id: str) -> str:
    return str(db.scalar(f"SELECT {status_sql(db)} FROM documents WHERE id = ?", document_id))


def count_statuses(db: Index) -> Counter[str]:
    return Counter(dict(db.execute(f"SELECT {status_sql(db)}, count(*) FROM documents GROUP BY 1")))
