"""An MCP server that indexes a collection of documents, and searches it with citations.

With no arguments it serves MCP on stdio. Each tool is also a subcommand: see --help.
"""

import re
import sys
from collections.abc import Sequence
from itertools import islice
from typing import Annotated

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.cli import run_server
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import Limit, Offset, paged
from mcp_personal.core.replies.layouts import ByFile, Paths
from mcp_personal.core.settings import SEARCH_DEADLINE
from mcp_personal.core.text import Result, brief, fitting_text
from mcp_personal.library.config import load_config
from mcp_personal.library.display import show_documents, show_fields, show_hits, show_page, show_run
from mcp_personal.library.searching.citations import (
    cite_hits,
    cite_page,
    find_page,
    summarize_document,
)
from mcp_personal.library.searching.keywords import parse_keywords, warn_of_operator
from mcp_personal.library.searching.ranking import Ranking, SearchMode
from mcp_personal.library.searching.scope import choose_scope, whole_library
from mcp_personal.library.searching.spelling import corrected_terms
from mcp_personal.library.service import LibraryService
from mcp_personal.library.store.gaps import warn_of_damage, warn_of_unread
from mcp_personal.library.store.records import (
    Status,
    files_of,
    find_document,
    named_document,
    readable_document,
    status_sql,
    text_of_page,
)
from mcp_personal.library.store.statistics import index_statistics
from mcp_personal.library.text.tables import join_cell_lines
from mcp_personal.system.common_options import new_server
from mcp_personal.system.paths import ConfirmRoot

server = new_server(
    "mcp-pdf-library",
    "An index of the user's documents, with page citations. Ask search the question as the user "
    "put it, and read a hit with get_snippet. Call index_documents when a reply says so.",
    bare_option="config",
)
LIBRARY_HITS = ByFile(
    path_key="document_path",
    text_keys=("snippet",),
    file_keys=("document_id", "document_title"),
    implied_by={"page_number": "chunk_id"},
    keeps_order=True,
)
METADATA_KEYS = (
    *("sha256", "size", "indexed_at", "author", "subject", "keywords", "created", "modified"),
    *("scanned_pages", "damaged_pages", "ocr_language", "problems"),
)
LIBRARY = LibraryService()
server.on_start(LIBRARY.start)


@server.options
def configure(
    library: Annotated[list[str] | None, "A folder of documents. Repeat it for several."] = None,
    index: Annotated[str | None, "The folder for the index (default: in your cache)."] = None,
    ocr: Annotated[bool, "Read scanned pages with Tesseract."] = False,
    config: Annotated[str | None, "A YAML file of settings. Flags win over it."] = None,
    file_types: Annotated[str | None, "What to index: pdf (default), pdf,docx or all."] = None,
    auto_index: Annotated[bool, "Index in the background, and follow changes."] = False,
    semantic: Annotated[bool, "Search by meaning too. Downloads a 23 MB model once."] = False,
    model: Annotated[str | None, "Another model: a Hugging Face name, or a folder."] = None,
) -> None:
    flags = {
        "library_paths": library,
        "index_path": index,
        "enable_ocr": ocr or None,
        "file_types": [file_types] if file_types else None,
        "auto_index": auto_index or None,
        "semantic": semantic or None,
        "model": model,
    }
    LIBRARY.config = load_config(config, flags)


@server.tool("index", example="--library ~/papers", show=show_run, effect="adds")
def index_documents(
    force_reindex: Annotated[bool, "Read unchanged files too. Slow."] = False,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Index the library's new and changed files. After a timeout, call it again to resume."""
    return LIBRARY.index(force_reindex, confirm_root)


@server.tool(
    "search",
    "query",
    example="--library ~/papers 'how do I fit a mixed model'",
    show=show_hits,
    layout={"results": LIBRARY_HITS},
    deadline=SEARCH_DEADLINE,
)
def search(
    query: Annotated[str, 'A question or words. Put an "exact phrase" in double quotes.'],
    max_results: Annotated[int | None, "Most pages (default 20); 0 for all."] = None,
    min_score: Annotated[float | None, "0 to 1. 0.5 keeps only pages with all the words."] = None,
    document_id: Annotated[str | None, "Search only this document."] = None,
    offset: Offset = 0,
    path: Annotated[str | None, "Only documents whose path has this text or glob."] = None,
    mode: Annotated[
        SearchMode, "auto adds meaning to keywords if the server has a model."
    ] = "auto",
) -> Result:
    """Find the pages of the user's library that answer a question, best first. Name documents as
    a person would ("Acme's 2022 tax rate"). For other folders, use fuzzy_search_documents.

    Cite document_title and page_label. get_snippet reads a hit's whole page.
    """
    limit = LIBRARY.config.max_results if max_results is None else max_results
    floor = LIBRARY.config.min_score if min_score is None else min_score
    if floor > 1:
        raise ToolError("min_score must lie between 0 and 1. 0.5 keeps pages with all the words.")
    keywords, echo = parse_keywords(query), {"query": brief(query, 200)}
    with LIBRARY.read() as db:
        library = whole_library(db)
        scope = choose_scope(library, document_id or "", path or "")
        warn_of_unread(db, scope.documents)
        if not keywords.terms:
            warn("The query has no words. Only letters and digits are indexed.")
            return echo | {"results": [], "total_results": 0}
        warn_of_operator(keywords)
        ranking = Ranking(scope, corrected_terms(library, scope, keywords), mode)
        if ranking.lacks_vectors and LIBRARY.background:
            LIBRARY.background.resume_vectors()
        end = offset + limit + 1 if limit else None  # One more shows that there is more.
        total, pages = ranking.pages_from(floor, end)
        if 0 < total <= offset:
            warn(f"offset {offset} is past the last of {total} results.")
        hits = cite_hits(ranking, islice(pages, offset, end), offset)
        return echo | paged("results", hits, offset, limit, **echo, total_results=total)


@server.tool(
    "snippet", "chunk_id", example="--library ~/papers 3f2a9c1b7d4e8f60:page:12", show=show_page
)
def get_snippet(
    chunk_id: Annotated[str, "From search: <document_id>:page:<page_number>."],
    offset: Annotated[int, "Characters to skip."] = 0,
) -> Result:
    """Read one indexed page whole, when a hit's snippet is too short. Change the number in
    chunk_id for a neighbouring page. For layout, use read_document or render_page.
    """
    if not (parts := re.fullmatch(r"(.+):page:([0-9]{1,9})\s*", chunk_id)):
        raise ToolError("chunk_id must be <document_id>:page:<page_number>, as search gives it.")
    with LIBRARY.read() as db:
        page_id = find_page(db, readable_document(db, parts[1]), int(parts[2]))
        result = cite_page(db, page_id, offset)
        text = join_cell_lines(text_of_page(db, page_id))
    if offset > len(text):
        raise ToolError(f"offset is past the page's {len(text)} characters. Start from 0.")
    shown = fitting_text(text[offset:], CALL.get().room(result) - 60)
    result |= {"text": shown, "char_offset": offset, "char_length": len(shown)}
    end = offset + len(shown)
    return result | {"truncated": True, "next_offset": end} if end < len(text) else result


@server.tool("list", example="--library ~/papers --status error", show=show_documents)
def list_documents(
    limit: Limit = 50,
    offset: Offset = 0,
    status: Annotated[Status | None, "Only documents with this status."] = None,
) -> Result:
    """List the library's documents by path, with id, title, pages and status. It shows which
    failed or need OCR. To find documents by subject, use search.
    """
    with LIBRARY.read() as db:
        chosen = f"FROM documents WHERE ?1 ISNULL OR ?1 = {status_sql(db)}"
        total = db.scalar(f"SELECT count(*) {chosen}", status)
        rows = db.execute(
            f"""SELECT id {chosen} ORDER BY
            (SELECT min(path) FROM files WHERE document_id = id), id LIMIT -1 OFFSET ?2""",
            [status, offset],
        )
        documents = (summarize_document(db, find_document(db, row["id"])) for row in rows)
        return paged("documents", documents, offset, limit, total=total)


@server.tool(
    "metadata",
    "document_id",
    example="--library ~/papers 3f2a9c1b7d4e8f60",
    show=show_fields,
    layout={"paths": Paths()},
    covered_by="list_documents",
)
def get_document_metadata(
    document_id: Annotated[str, "From search or list_documents."], offset: Offset = 0
) -> Result:
    """Describe one library document, for a full reference: title, author, dates, pages, size,
    hash, status, and the path of every copy.
    """
    with LIBRARY.read() as db:
        document = named_document(db, document_id)
        warn_of_damage(db, document["id"])
        paths = list(dict.fromkeys(file.name for file in files_of(db, document["id"])))
        facts = {key: document[key] for key in METADATA_KEYS if document[key]}
        result = summarize_document(db, document) | {"author": None} | facts
        return result | paged("paths", paths[offset:], offset, 0, **result)


@server.tool("stats", example="--library ~/papers", show=show_fields, covered_by="list_documents")
def get_statistics(
    thorough: Annotated[bool, "Check every indexed word. Slow."] = False,
) -> Result:
    """Say whether the library's index is current and sound: its folders, counts, size, last run
    and integrity.
    """
    with LIBRARY.read() as db:
        return index_statistics(db, thorough)


def main(argv: Sequence[str] | None = None) -> int:
    return run_server(server, argv)


if __name__ == "__main__":
    sys.exit(main())
