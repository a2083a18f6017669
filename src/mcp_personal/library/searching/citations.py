"""Documents and pages as results that can be cited."""

import json
import os
from collections.abc import Iterator
from itertools import islice

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result
from mcp_personal.documents.ocr import OCR_CAUTION
from mcp_personal.library.searching.ranking import Ranking, ScoredPage
from mcp_personal.library.searching.snippets import snippet_of, snippet_size
from mcp_personal.library.store.records import files_of, page_ids, status_of
from mcp_personal.library.store.rows import FileVersion
from mcp_personal.library.store.schema import Index

HITS_PER_BATCH = 100
HEADING_REACH = 200  # At the top of a page, a heading this far past a match is still its heading.
PAGE_CAVEATS = {
    "scan": "This page is a scan that was not read. Start the server with --ocr and index again.",
    "garbled": "This page's font is garbled. Start the server with --ocr and index again.",
    "damaged": "This page is damaged, and could not be read. Get a new copy of the file.",
}


def locate_document(db: Index, document: Result) -> Result:
    """Where a document is now, and what to call it."""
    files = files_of(db, document["id"])
    file = next(filter(FileVersion.is_current, files), None)
    if not file:
        file = files[0]
        warn(f"{file.name} is gone or changed since it was indexed. Call index_documents.")
    stem = os.path.splitext(os.path.basename(file.name))[0]
    return {"path": file.name, "title": document["cited_title"] or stem}


def summarize_document(db: Index, document: Result) -> Result:
    result = {"document_id": document["id"], **locate_document(db, document)}
    result |= {"pages": document["pages"], "status": status_of(db, document["id"])}
    return result | {"error": document["error"]} if document["error"] else result


def heading_at(headings: list[tuple[int, str]], offset: int) -> str | None:
    """The heading that a place on a page stands under."""
    above = [text for start, text in headings if 0 <= start <= offset]
    just_below = [text for start, text in headings if offset < start <= HEADING_REACH]
    carried = [text for start, text in headings if start < 0]
    return next(iter(above[-1:] + just_below + carried[-1:]), None)


def cite_page(db: Index, page_id: int, offset: int) -> Result:
    """How to cite a place on a page. A label is `shadowed` when it would open an earlier page."""
    page = db.execute(
        """SELECT documents.id, cited_title, number, label, kind, headings, part, EXISTS (
            SELECT 1 FROM pages AS p INDEXED BY pages_by_label
            WHERE (p.document_id, p.label) = (documents.id, pages.label) AND p.id < pages.id
        ) AS shadowed FROM pages JOIN documents ON documents.id = document_id
        JOIN places ON page_id = pages.id WHERE pages.id = ?""",
        [page_id],
    ).fetchone()
    place = locate_document(db, page)
    if page["shadowed"] and not page["part"]:
        warn(
            f"Page labels repeat in {place['path']}. Open a page by its page_number, as "
            'part="physical 12" or with one_based=true.'
        )
    if page["kind"] == "ocr":
        warn(OCR_CAUTION)
    heading = heading_at(json.loads(page["headings"]), offset)
    return {
        "document_id": page["id"],
        "document_path": place["path"],
        "document_title": place["title"],
        "page_number": page["number"],
        "page_label": page["label"],
        **({"heading": heading} if heading else {}),
        **json.loads(page["part"] or "{}"),
        "chunk_id": f"{page['id']}:page:{page['number']}",
    }


def cite_hits(ranking: Ranking, pages: Iterator[ScoredPage], rank: int) -> Iterator[Result]:
    """Results, made in batches as they are asked for. `rank` is that of the first page."""
    while scores := dict(islice(pages, HITS_PER_BATCH)):
        matched = ranking.matched(scores)
        for page_id, score in scores.items():
            size = snippet_size(rank, ranking.query.text)
            snippet = snippet_of(matched[page_id], ranking.weights, size)
            citation = cite_page(ranking.scope.db, page_id, snippet.match_start)
            yield citation | {"snippet": snippet.text, "score": score}
            rank += 1


def find_page(db: Index, document: Result, number: int) -> int:
    """A page's id. Warns if its text cannot be trusted."""
    if not 1 <= number <= document["pages"]:
        raise ToolError(f"There is no page {number}. Give a number from 1 to {document['pages']}.")
    page_id = page_ids(db, document["id"])[number - 1]
    if caveat := PAGE_CAVEATS.get(db.scalar("SELECT kind FROM pages WHERE id = ?", page_id)):
        warn(caveat)
    return page_id
