"""How a page or a document is cited."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result, encode
from mcp_personal.library.keywords import KeywordQuery
from mcp_personal.library.ranking import PageRange
from mcp_personal.library.snippets import highlighted, snippet_of
from mcp_personal.library.store import FileVersion, IndexConnection, files_of, status_of
from mcp_personal.library.tokens import strip_token_marks

HITS_PER_BATCH = 100


PAGE_CAVEATS = {
    "scan": "This page is a scan that was not read. Start the server with --ocr and index again.",
    "ocr": "This text was read by OCR, and may hold mistakes.",
    "damaged": "This page is damaged, and could not be read. Get a new copy of the file.",
}


def locate_document(db: IndexConnection, document: Result) -> Result:
    """Where a document is now, and what to call it."""
    files = files_of(db, document["id"])
    file = next(filter(FileVersion.is_current, files), None)
    if not file:
        file = files[0]
        warn(f"{file.name} is gone or changed since it was indexed. Call index_documents.")
    return {"path": file.name, "title": document["title"] or os.path.basename(file.name)[:-4]}


def summary(db: IndexConnection, document: Result) -> Result:
    result = {
        "document_id": document["id"],
        **locate_document(db, document),
        "pages": document["pages"],
    }
    result["status"] = status_of(db, document["id"])
    return result | {"error": document["error"]} if document["error"] else result


def citation(db: IndexConnection, page_id: int) -> Result:
    """How to cite a page. Its label is `shadowed` when it would open an earlier page."""
    page = db.execute(
        """SELECT documents.id, title, number, label, EXISTS (
            SELECT 1 FROM pages AS p INDEXED BY pages_by_label
            WHERE (p.document_id, p.label) = (documents.id, pages.label) AND p.id < pages.id
        ) AS shadowed FROM pages JOIN documents ON documents.id = document_id WHERE pages.id = ?""",
        [page_id],
    ).fetchone()
    place = locate_document(db, page)
    if page["shadowed"]:
        warn(
            f"Page labels repeat in {place['path']}. "
            "In extract_pdf_pages, give its page_number with one_based=true."
        )
    return {
        "document_id": page["id"],
        "document_path": place["path"],
        "document_title": place["title"],
        "page_number": page["number"],
        "page_label": page["label"],
        "chunk_id": f"{page['id']}:page:{page['number']}",
    }


def hits(
    scope: PageRange, query: KeywordQuery, pages: Iterator[tuple[int, float]]
) -> Iterator[Result]:
    """Results, made in batches as they are asked for."""
    while scores := dict(islice(pages, HITS_PER_BATCH)):
        texts = highlighted(scope, query, scores)
        for page_id, score in scores.items():
            snippet = snippet_of(texts[page_id])
            yield citation(scope.db, page_id) | {"snippet": snippet, "score": score}


def stored_page(db: IndexConnection, document: Result, number: int) -> tuple[int, str, str]:
    """A page's id, kind and text."""
    sql = """SELECT id, kind, text FROM pages JOIN page_text ON page_text.rowid = id
        WHERE (document_id, number) = (?, ?)"""
    if not (page := db.execute(sql, [document["id"], number]).fetchone()):
        raise ToolError(f"There is no page {number}. Give a number from 1 to {document['pages']}.")
    return page["id"], page["kind"], strip_token_marks(page["text"])


def fitting_text(text: str, room: float) -> str:
    """As much of `text` as takes `room` characters in JSON, and never nothing."""
    size = bisect_right(range(len(text) + 1), room, key=lambda size: len(encode(text[:size])))
    return text[: max(1, size - 1)]
