"""Finding and scoring pages."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from mcp_personal.core.calls import warn
from mcp_personal.core.text import MAX_NUMBER, brief
from mcp_personal.library.keywords import KeywordQuery, phrase
from mcp_personal.library.store import IndexConnection, readable_document, scalar, warn_of_gaps

FULL_MATCH = 0.5


@dataclass(frozen=True)
class PageRange:
    """The pages to search. A document's pages have consecutive ids."""

    db: IndexConnection
    first: int = 0
    last: int = MAX_NUMBER

    def select(self, columns: str, expression: str, rest: str = "", *more: str) -> sqlite3.Cursor:
        # Even idle bounds would cost a comparison on each row.
        bounds = f"AND rowid BETWEEN {self.first} AND {self.last}" if self.first else ""
        sql = f"SELECT {columns} FROM page_text WHERE page_text MATCH ? {bounds} {rest}"
        return self.db.execute(sql, [expression, *more])

    def count(self, expression: str) -> int:
        return int(self.select("count(*)", expression).fetchone()[0])

    def has(self, expression: str) -> bool:
        return bool(self.select("1", expression, "LIMIT 1").fetchone())


def scope_of(db: IndexConnection, document_id: str) -> PageRange:
    if not document_id.strip():
        return PageRange(db)
    document = readable_document(db, document_id)
    first = scalar(db, "SELECT id FROM pages WHERE document_id = ? AND number = 1", document["id"])
    return PageRange(db, first, first + document["pages"] - 1)


def scaled(
    rows: Iterable[tuple[int, float]], low: float, high: float
) -> Iterator[tuple[int, float]]:
    """BM25 has no upper bound, so scores are relative to the best."""
    best = 0.0
    for page_id, weight in rows:
        best = best or weight
        yield page_id, round(low + (high - low) * weight / best, 3)


def rank_pages(
    scope: PageRange, query: KeywordQuery, depth: int | None
) -> Iterator[tuple[int, float]]:
    """Page ids and scores, best first: all, or at least `depth` of them."""
    columns = "rowid, bm25(page_text, 1, 0.5)"  # Another reading counts half.
    order = f"ORDER BY 2, 1 LIMIT {depth or -1}"
    yield from scaled(scope.select(columns, query.every, order), FULL_MATCH, 1)
    if len(query.pieces) > 1:
        rest = f"AND +rowid NOT IN (SELECT rowid FROM page_text WHERE page_text MATCH ?) {order}"
        yield from scaled(scope.select(columns, query.some, rest, query.every), 0.001, 0.499)


def explain_misses(scope: PageRange, query: KeywordQuery) -> None:
    if absent := [term for term in query.terms if not scope.has(phrase(term))]:
        warn(
            f"No page has: {brief(', '.join(absent), 300)}. Check the spelling, try other words, "
            "or call index_documents if files were added."
        )
    else:
        warn("No page has all the words, only some of them.")
    warn_of_gaps(scope.db)


def matching_pages(
    scope: PageRange, query: KeywordQuery, floor: float, depth: int | None
) -> tuple[int, Iterable[tuple[int, float]]]:
    """How many pages score `floor` or more, and at least `depth` of the best."""
    if not query.terms:
        warn("The query has no words. Only letters and digits are indexed.")
        return 0, []
    total = scope.count(query.some)
    if not total or (len(query.pieces) > 1 and not scope.has(query.every)):
        explain_misses(scope, query)
    if not floor:
        return total, rank_pages(scope, query, depth)
    pages = list(takewhile(lambda page: page[1] >= floor, rank_pages(scope, query, None)))
    if total and not pages:
        warn(f"All {total} matching pages score under {floor:g}. Lower min_score to see them.")
    return len(pages), pages
