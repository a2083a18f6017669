"""Warnings of what a search cannot see, so that finding nothing is not taken for proof."""

from collections import Counter
from collections.abc import Container

from mcp_personal.core.calls import warn
from mcp_personal.core.text import brief
from mcp_personal.documents.pdf.page_lists import page_list
from mcp_personal.library.store.records import files_of, last_run, status_sql
from mcp_personal.library.store.schema import HAS_GAPS, Index

CLOUD_ONLY_ERROR = "The file is only in the cloud. Download it."
GAP_LABELS = {
    "ocr_required": "with scanned pages, which need --ocr",
    "error": "could not be read",
    "cloud": "only in the cloud",
    "partial": "read only in part",
}


def documents_with_gaps(db: Index, scope: Container[str] | None) -> dict[str, str]:
    """The key in GAP_LABELS of each document that was not read whole. None is every document."""
    sql = f"""SELECT id, {status_sql(db)}, error, damaged_pages OR problems NOTNULL
        FROM documents WHERE {HAS_GAPS}"""
    gaps = {}
    for document_id, status, error, is_partial in db.execute(sql):
        if scope is not None and document_id not in scope:
            continue
        if error == CLOUD_ONLY_ERROR:
            gaps[document_id] = "cloud"
        elif status != "indexed":
            gaps[document_id] = status
        elif is_partial:
            gaps[document_id] = "partial"
    return gaps


def warn_of_unread(db: Index, scope: Container[str] | None = None) -> None:
    """Count the documents that were not read whole, in one line."""
    if counts := Counter(documents_with_gaps(db, scope).values()):
        kinds = [f"{label}: {counts[gap]:,}" for gap, label in GAP_LABELS.items() if counts[gap]]
        warn(f"Unread documents: {counts.total():,} ({'; '.join(kinds)}). See list_documents.")
    elif not db.scalar("SELECT 1 FROM documents") and last_run(db).get("finished"):
        warn("The index holds no documents. Add some to the library, then call index_documents.")


def warn_of_partly_read(db: Index, scope: Container[str] | None = None) -> None:
    """Name each document that lacks some pages or parts."""
    for document_id, gap in documents_with_gaps(db, scope).items():
        if gap in ("partial", "ocr_required"):
            warn_of_damage(db, document_id)


def warn_of_damage(db: Index, document_id: str) -> None:
    sql = "SELECT number - 1 FROM pages WHERE document_id = ? AND kind = 'damaged'"
    if indices := [index for (index,) in db.execute(sql, [document_id])]:
        name, pages = files_of(db, document_id)[0].name, brief(page_list(indices), 100)
        warn(f"{name} has unreadable pages: {pages}. Get a new copy of it.")
    if problems := db.scalar("SELECT problems FROM documents WHERE id = ?", document_id):
        warn(f"{files_of(db, document_id)[0].name}: {problems}")
