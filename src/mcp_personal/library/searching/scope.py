"""The pages that a search looks at: all, one document's, or those under a path."""

import os
import sqlite3
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import chain

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.library.store.records import comparable_path, page_ids, readable_document
from mcp_personal.library.store.schema import Index
from mcp_personal.system.paths import expand_path, resolve_path


class PageScope:
    """Runs full-text queries on some pages. `documents` and `ids` are None for all of them."""

    def __init__(self, db: Index, documents: set[str] | None = None) -> None:
        self.db = db
        self.documents = documents
        self.bounds = ""
        self.ids: set[int] | None = None
        if documents is not None:
            self.ids = set(chain.from_iterable(page_ids(db, document) for document in documents))
            function = f"in_scope_{id(self)}"  # A search has two scopes on one connection.
            db.create_function(function, 1, self.ids.__contains__)
            first, last = min(self.ids, default=0), max(self.ids, default=0)
            self.bounds = f"AND rowid BETWEEN {first} AND {last} AND {function}(rowid)"

    def __contains__(self, page_id: int) -> bool:
        return self.ids is None or page_id in self.ids

    def select(self, columns: str, expression: str, rest: str = "", *more: str) -> sqlite3.Cursor:
        sql = f"SELECT {columns} FROM page_text WHERE page_text MATCH ? {self.bounds} {rest}"
        return self.db.execute(sql, [expression, *more])

    def count(self, expression: str) -> int:
        return int(self.select("count(*)", expression).fetchone()[0])

    def has(self, expression: str) -> bool:
        return bool(self.select("1", expression, "LIMIT 1").fetchone())


def among(ids: Iterable[int]) -> str:
    """SQL for those pages. The + asks for one pass over the matches, which beats many look-ups."""
    return f"+rowid IN ({', '.join(map(str, ids))})"


def path_matches(path: str, pattern: str) -> bool:
    """Whether a path holds the pattern as text, or its end or one of its folders fits the glob."""
    globs = {pattern, pattern.replace("**/", "")}
    anchored = [glob if os.path.isabs(glob) else f"*/{glob}" for glob in globs]
    fits = (fnmatchcase(path, glob) or fnmatchcase(path, f"{glob}/*") for glob in anchored)
    return (pattern in path and not os.path.isabs(pattern)) or any(fits)


def documents_under(db: Index, pattern: str) -> set[str]:
    written = os.path.normpath(expand_path(pattern))
    forms = {written, str(resolve_path(written))} if os.path.isabs(written) else {written}
    patterns = [comparable_path(form).rstrip("/") or "/*" for form in forms]
    found = {
        document_id
        for path, document_id in db.execute("SELECT path, document_id FROM files")
        if any(path_matches(comparable_path(os.fsdecode(path)), form) for form in patterns)
    }
    if not found:
        raise ToolError(
            f"No indexed document's path matches {brief(pattern, 200)!r}. Give part of a name, "
            "or a glob such as reports/*2024*. list_documents shows the paths."
        )
    return found


def whole_library(db: Index) -> PageScope:
    """Every page that the allowed folders let a caller see."""
    if db.hides_files:
        return PageScope(db, {row["id"] for row in db.execute("SELECT id FROM documents")})
    return PageScope(db)


def choose_scope(library: PageScope, document_id: str, path: str) -> PageScope:
    db = library.db
    documents = documents_under(db, path.strip()) if path.strip() else None
    if document_id.strip():
        chosen = readable_document(db, document_id)["id"]
        if documents and chosen not in documents:
            raise ToolError("That document is not under that path. Give only one of the two.")
        documents = {chosen}
    return library if documents is None else PageScope(db, documents)
