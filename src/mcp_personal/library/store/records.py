"""The index's rows: documents, their pages, and the files that hold them."""

import json
import os
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result, brief, encode
from mcp_personal.core.text_repair import repair_text
from mcp_personal.documents.pdf.page_lists import page_list
from mcp_personal.library.store.schema import Index
from mcp_personal.library.text.headings import TITLE_ROWS, Heading, choose_title, citable_headings
from mcp_personal.library.text.name_tokens import cover_of, name_column, names_in_path
from mcp_personal.library.text.tokens import add_token_marks, strip_token_marks

MAX_NAMED_COPIES = 20  # So many of a document's paths give it names.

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
    """A page of a PDF, or about as much of any other document."""

    number: int
    label: str
    kind: str  # text, scan, garbled, ocr or damaged
    text: str
    readings: str
    headings: Sequence[Heading]
    part: Result | None = None  # Where it is, in a document that has no pages.

    @classmethod
    def from_json(cls, line: str | bytes) -> "StoredPage":
        page = cls(*json.loads(line))
        return page._replace(headings=list(map(Heading._make, page.headings)))


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"


def timestamp() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def last_run(db: Index) -> Result:
    return dict(json.loads(db.state("last_run") or "{}"))


def record_run(db: Index, **facts: object) -> None:
    db.set_state("last_run", encode(facts))


def note_vector_change(db: Index) -> None:
    """Tell every process that holds vectors in memory to load them again."""
    db.set_state("vectors", os.urandom(8).hex())


def find_document(db: Index, document_id: str) -> Result:
    """A document's row, or nothing."""
    row = db.execute("SELECT * FROM documents WHERE id = ?", [document_id]).fetchone()
    return dict(row or {})


def named_document(db: Index, given: str) -> Result:
    """The document that a caller means by its id, or by the id of one of its pages."""
    if document := find_document(db, repair_text(given).strip().partition(":")[0].lower()):
        return document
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


def status_sql(db: Index) -> str:
    unread = "scanned_pages AND ocr_language IS NULL" if db.config.detect_scans else "0"
    return f"iif(error NOTNULL, 'error', iif({unread}, 'ocr_required', 'indexed'))"


def status_of(db: Index, document_id: str) -> str:
    return str(db.scalar(f"SELECT {status_sql(db)} FROM documents WHERE id = ?", document_id))


def count_statuses(db: Index) -> Counter[str]:
    return Counter(dict(db.execute(f"SELECT {status_sql(db)}, count(*) FROM documents GROUP BY 1")))


def warn_of_damage(db: Index, document_id: str) -> None:
    sql = "SELECT number - 1 FROM pages WHERE document_id = ? AND kind = 'damaged'"
    if indices := [index for (index,) in db.execute(sql, [document_id])]:
        name, pages = files_of(db, document_id)[0].name, brief(page_list(indices), 100)
        warn(f"{name} has unreadable pages: {pages}. Get a new copy of it.")
    if problems := db.scalar("SELECT problems FROM documents WHERE id = ?", document_id):
        warn(f"{files_of(db, document_id)[0].name}: {problems}")


def warn_of_gaps(db: Index) -> None:
    """Say what a search cannot see, lest finding nothing be taken for proof."""
    counts = count_statuses(db)
    if not counts and last_run(db).get("finished"):
        warn("The index holds no documents. Add some to the library, then call index_documents.")
    if counts["ocr_required"]:
        warn(
            f"Documents with scanned pages that are not searched: {counts['ocr_required']}. "
            "Start the server with --ocr and index again; list_documents(status) names them."
        )
    if counts["error"]:
        warn(f"Documents that could not be read: {counts['error']}. See list_documents(status).")
    partly_read = db.execute("SELECT id FROM documents WHERE damaged_pages OR problems NOTNULL")
    for (document_id,) in partly_read.fetchall():
        warn_of_damage(db, document_id)


def delete_document(db: Index, document_id: str) -> None:
    if ids := page_ids(db, document_id):
        for table in ("pages", "page_text", "page_headings", "places", "document_names"):
            db.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", [ids[0], ids[-1]])
        db.execute("DELETE FROM vectors WHERE page_id BETWEEN ? AND ?", [ids[0], ids[-1]])
        note_vector_change(db)
    db.execute("DELETE FROM documents WHERE id = ?", [document_id])


def store_document(db: Index, document: Result, pages: Iterable[StoredPage]) -> None:
    delete_document(db, document["id"])
    marks = ", ".join("?" * len(document))
    sql = f"INSERT INTO documents ({', '.join(document)}) VALUES ({marks})"
    db.execute(sql, list(document.values()))
    base = db.scalar("SELECT max(id) FROM pages") or 0
    headings, parts = {}, {}
    for page in pages:
        page_id = base + page.number
        row = (page_id, document["id"], page.number, page.label, page.kind)
        db.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?)", row)
        db.execute(
            "INSERT INTO page_text (rowid, text, readings) VALUES (?, ?, ?)",
            (page_id, page.text, page.readings),
        )
        headings[page_id] = page.headings
        if page.part:
            parts[page_id] = page.part
    store_places(db, document["id"], headings, parts)


def store_places(
    db: Index, document_id: str, headings: dict[int, Sequence[Heading]], parts: dict[int, Result]
) -> None:
    """Store each page's headings twice: all of them to rank by, and the surer ones to cite."""
    ids = sorted(headings)
    for page_id, citable in zip(ids, citable_headings([headings[i] for i in ids]), strict=True):
        top = dict.fromkeys(h.text for h in headings[page_id] if h.row < TITLE_ROWS)
        every = dict.fromkeys(heading.text for heading in headings[page_id])
        if every:  # Empty rows would make every heading look long to BM25.
            db.execute(
                "INSERT INTO page_headings (rowid, top, every) VALUES (?, ?, ?)",
                (page_id, add_token_marks("\n".join(top)), add_token_marks("\n".join(every))),
            )
        part = encode(parts[page_id]) if page_id in parts else None
        cited = encode([(heading.start, heading.text) for heading in citable])
        db.execute("INSERT INTO places VALUES (?, ?, ?)", (page_id, cited, part))
        if page_id == ids[0] and citable and citable[0].row < TITLE_ROWS:
            sql = "UPDATE documents SET first_heading = ? WHERE id = ?"
            db.execute(sql, [citable[0].text, document_id])


def store_names(db: Index, document_id: str) -> None:
    """Record what a query may call a document. Its first page's id is the key."""
    if not (ids := page_ids(db, document_id)):
        return
    document, files = find_document(db, document_id), files_of(db, document_id, MAX_NAMED_COPIES)
    title = choose_title(document["title"], document["first_heading"], "")
    columns = (
        name_column(name for file in files for name in names_in_path(file.name)),
        name_column([title, document["author"] or ""]),
        name_column([cover_of(text_of_page(db, ids[0]))]),
    )
    sql = "REPLACE INTO document_names (rowid, path, title, cover, pages) VALUES (?, ?, ?, ?, ?)"
    db.execute(sql, (ids[0], *columns, len(ids)))


def mark_for_retry(db: Index, document_id: str, retry: bool) -> None:
    db.execute("UPDATE documents SET retry = ? WHERE id = ?", [retry, document_id])


def unlink_file(db: Index, file: FileVersion) -> None:
    """Forget a file, and its document with the last copy."""
    if document_id := document_at(db, file):
        db.execute("DELETE FROM files WHERE (path, stamp) = (?, ?)", file)
        if files_of(db, document_id, limit=1):
            store_names(db, document_id)
        else:
            delete_document(db, document_id)


def link_file(db: Index, file: FileVersion, document_id: str) -> None:
    if document_at(db, file) != document_id:
        unlink_file(db, file)
        db.execute("INSERT INTO files VALUES (?, ?, ?)", (*file, document_id))
    store_names(db, document_id)
