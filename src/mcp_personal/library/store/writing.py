"""Storing and deleting documents, and linking them to the files that hold them."""

import sqlite3
from collections.abc import Iterable, Sequence

from mcp_personal.core.text import Result, encode
from mcp_personal.library.store.records import (
    document_at,
    files_of,
    find_document,
    page_ids,
    text_of_page,
)
from mcp_personal.library.store.rows import FileVersion, StoredPage
from mcp_personal.library.store.schema import Index
from mcp_personal.library.store.vocabulary import DocumentWords, add_words, remove_words
from mcp_personal.library.text.headings import TITLE_ROWS, Heading, citable_headings
from mcp_personal.library.text.name_tokens import cover_of, name_column, names_in_path
from mcp_personal.library.text.titles import choose_title, citable_title
from mcp_personal.library.text.tokens import add_token_marks, embedded_words

MAX_NAMED_COPIES = 20  # So many of a document's paths give it names.
MIN_PAGES_BEHIND_COVER = 5  # In a shorter document, a picture on page 1 is likely a scan.


def delete_document(db: Index, document_id: str) -> None:
    if ids := page_ids(db, document_id):
        words, bounds = DocumentWords(), [ids[0], ids[-1]]
        sql = """SELECT text, language FROM places CROSS JOIN page_text ON page_text.rowid = page_id
            WHERE page_id BETWEEN ? AND ?"""
        for text, language in db.execute(sql, bounds):
            words.add_page(text, language)
        remove_words(db, words)
        for table in ("pages", "page_text", "page_headings", "places", "document_names"):
            db.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", bounds)
        db.execute("DELETE FROM vectors WHERE page_id BETWEEN ? AND ?", bounds)
        db.note_change("vectors")
    db.execute("DELETE FROM documents WHERE id = ?", [document_id])


def vectors_by_text(db: Index, document_id: str) -> dict[str, list[sqlite3.Row]]:
    """A document's vectors of every model, by the text that they were made of."""
    vectors = {}
    for page_id in page_ids(db, document_id):
        sql = "SELECT model, vector, passages FROM vectors WHERE page_id = ?"
        if rows := db.execute(sql, [page_id]).fetchall():
            vectors[embedded_words(text_of_page(db, page_id))] = rows
    return vectors


def store_document(db: Index, document: Result, pages: Iterable[StoredPage]) -> None:
    """Add a document, or replace an earlier reading of it. Vectors that still fit are kept."""
    old_vectors = {}
    if find_document(db, document["id"]):
        old_vectors = vectors_by_text(db, document["id"])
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
        if old_vectors:
            kept = old_vectors.get(embedded_words(text_of_page(db, page_id)), [])
            rows = [(page_id, *vectors) for vectors in kept]
            db.executemany("INSERT INTO vectors VALUES (?, ?, ?, ?)", rows)
    store_places(db, document["id"], headings, parts)
    store_words(db, sorted(headings))
    if document.get("scanned_pages"):
        count_cover_pictures(db, document["id"])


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
        db.execute("INSERT INTO places VALUES (?, ?, ?, NULL)", (page_id, cited, part))
        if page_id == ids[0] and citable and citable[0].row < TITLE_ROWS:
            sql = "UPDATE documents SET first_heading = ? WHERE id = ?"
            db.execute(sql, [citable[0].text, document_id])


def store_words(db: Index, ids: Iterable[int]) -> None:
    """Record the language of each of a document's pages, and add its words to the vocabulary."""
    words = DocumentWords()
    for page_id in ids:
        language = words.add_page(db.scalar("SELECT text FROM page_text WHERE rowid = ?", page_id))
        db.execute("UPDATE places SET language = ? WHERE page_id = ?", [language, page_id])
    add_words(db, words)


def count_cover_pictures(db: Index, document_id: str) -> None:
    """A picture on the front of a text, and then one on its back too, is no scan that it lacks."""
    ids = page_ids(db, document_id)
    sql = "SELECT kind = 'scan' FROM pages WHERE id = ?"
    if len(ids) > MIN_PAGES_BEHIND_COVER and db.scalar(sql, ids[0]):
        covers = 1 + db.scalar(sql, ids[-1])
        db.execute("UPDATE documents SET cover_pictures = ? WHERE id = ?", [covers, document_id])


def store_names(db: Index, document_id: str) -> None:
    """Record a document's title, and what a query may call it. Its first page's id is the key."""
    if not (ids := page_ids(db, document_id)):
        return
    document, files = find_document(db, document_id), files_of(db, document_id, MAX_NAMED_COPIES)
    first_page = text_of_page(db, ids[0])
    own_title = choose_title(document["title"], document["first_heading"], "")
    columns = (
        name_column(name for file in files for name in names_in_path(file.name)),
        name_column([own_title, document["author"] or ""]),
        name_column([cover_of(first_page)] if len(ids) > 1 else []),  # Else it is the text itself.
    )
    if db.scalar("SELECT 1 FROM document_names WHERE rowid = ?", ids[0]):
        db.execute("DELETE FROM document_names WHERE rowid = ?", [ids[0]])
    sql = "INSERT INTO document_names (rowid, path, title, cover, pages) VALUES (?, ?, ?, ?, ?)"
    db.execute(sql, (ids[0], *columns, len(ids)))
    if document["title"]:
        file_name = names_in_path(files[0].name)[-1]
        title = citable_title(document["title"], document["first_heading"], first_page, file_name)
        db.execute("UPDATE documents SET cited_title = ? WHERE id = ?", [title, document_id])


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
