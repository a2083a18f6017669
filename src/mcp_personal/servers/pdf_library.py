"""An MCP server that indexes a collection of documents, and searches it with citations.

With no arguments it serves MCP on stdio. Each tool is also a subcommand: see --help.
"""

import os
import re
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.cli import run_server
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import Limit, Offset, paged
from mcp_personal.core.settings import SEARCH_DEADLINE
from mcp_personal.core.text import Result, brief
from mcp_personal.library.citations import (
    PAGE_CAVEATS,
    citation,
    fitting_text,
    hits,
    stored_page,
    summary,
)
from mcp_personal.library.config import CONFIG, NO_LIBRARY, Config, folders_in, read_config
from mcp_personal.library.display import show_documents, show_fields, show_hits, show_page, show_run
from mcp_personal.library.indexing import shown_details, update_index
from mcp_personal.library.keywords import parse_keywords
from mcp_personal.library.ranking import matching_pages, scope_of
from mcp_personal.library.store import (
    Status,
    count_statuses,
    files_of,
    find_document,
    is_sound,
    last_run,
    named_document,
    read_index,
    readable_document,
    scalar,
    status_sql,
    warn_of_gaps,
    write_index,
)
from mcp_personal.library.worker_jobs import WORKER_FLAG, serve_jobs
from mcp_personal.system.common_options import new_server
from mcp_personal.system.paths import ConfirmRoot, guard_root

server = new_server(
    "mcp-pdf-library",
    "A full-text index of the user's PDF library, with page citations. Call index_documents once "
    "and after files change, search to find pages, and get_snippet to read one.",
)
DocumentId = Annotated[str, "A document_id from search or list_documents."]


@server.options
def configure(
    library: Annotated[list[str] | None, "A folder of PDFs. Repeat it for several."] = None,
    index: Annotated[str | None, "The folder for the index (default: in your cache)."] = None,
    ocr: Annotated[bool, "Read scanned pages with Tesseract."] = False,
    config: Annotated[str | None, "A YAML file of settings. Flags win over it."] = None,
) -> None:
    settings = read_config(Path(os.path.abspath(os.path.expanduser(config)))) if config else {}
    flags = {"library_paths": library, "index_path": index, "enable_ocr": ocr or None}
    settings |= folders_in({k: v for k, v in flags.items() if v is not None}, Path())
    if config and not settings.get("library_paths"):
        raise ToolError(f"{config} has no library_paths. Add that key, or pass --library FOLDER.")
    vars(CONFIG).update(vars(Config(**settings)))


@server.tool("index", example="--library ~/papers", show=show_run, effect="adds")
def index_documents(
    force_reindex: Annotated[bool, "Read every file again, changed or not. Slow."] = False,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Bring the index up to date with the library's folders. Call it before the first search, and
    after PDFs were added, changed, moved or deleted.

    Only new and changed files are read, so a repeat is quick, and an interrupted run resumes.
    The PDFs are never written. The counts are of files in this run; `details` lists those that
    were read, problems first.
    """
    if not CONFIG.library_paths:
        raise ToolError(NO_LIBRARY)
    for folder in CONFIG.library_paths:
        guard_root(folder, confirm_root)
    with write_index() as db:
        counts, details = update_index(db, force_reindex)
        warn_of_gaps(db)
    return counts | {"details": shown_details(details, counts)}


@server.tool(
    "search",
    "query",
    example="--library ~/papers 'how do I fit a mixed model'",
    show=show_hits,
    deadline=SEARCH_DEADLINE,
)
def search(
    query: Annotated[str, 'Words or a plain question. Put an "exact phrase" in double quotes.'],
    max_results: Annotated[int | None, "Most pages to return (default 20); 0 for no limit."] = None,
    min_score: Annotated[float | None, "0 to 1. 0.5 keeps only pages with all the words."] = None,
    document_id: Annotated[str | None, "Search only this document."] = None,
    offset: Offset = 0,
) -> Result:
    """Find the pages of the indexed PDF library that are about something, best first. Pick it for
    "what does my library say about X"; for a folder outside the library, or for fuzzy matching,
    use fuzzy_search_documents.

    Case, accents and English word endings are ignored, and so are words like "the" and "how".
    Spelling must be right, and there are no operators or wildcards. Pages with all the words
    score 0.5 to 1 and come first; pages with some follow.

    Cite a hit by document_title and page_label, the number printed on the page. get_snippet
    reads the whole page; page_label also works as `pages` in extract_pdf_pages.
    """
    limit = CONFIG.max_results if max_results is None else max_results
    floor = CONFIG.min_score if min_score is None else min_score
    if floor > 1:
        raise ToolError("min_score must lie between 0 and 1. 0.5 keeps pages with all the words.")
    parsed, echo = parse_keywords(query), {"query": brief(query, 200)}
    with read_index() as db:
        scope = scope_of(db, document_id or "")
        end = offset + limit + 1 if limit else None  # One more shows that there is more.
        total, pages = matching_pages(scope, parsed, floor, end)
        if 0 < total <= offset:
            warn(f"offset {offset} is past the last of {total} results.")
        found = hits(scope, parsed, islice(pages, offset, end))
        return echo | paged("results", found, offset, limit, **echo, total_results=total)


@server.tool(
    "snippet", "chunk_id", example="--library ~/papers 3f2a9c1b7d4e8f60:page:12", show=show_page
)
def get_snippet(
    chunk_id: Annotated[str, "From a search result: <document_id>:page:<page_number>."],
    offset: Annotated[int, "Characters to skip; pass the last reply's next_offset."] = 0,
) -> Result:
    """Read the whole text of one page from the index, with its citation. Pick it when a search
    result's snippet is too short. Change the number in chunk_id to read a neighbouring page.
    For tables and layout, use extract_pdf_pages.
    """
    if not (parts := re.fullmatch(r"\s*(\w+):page:([0-9]{1,9})\s*", chunk_id)):
        raise ToolError("chunk_id must be <document_id>:page:<page_number>, as search gives it.")
    with read_index() as db:
        page_id, kind, text = stored_page(db, readable_document(db, parts[1]), int(parts[2]))
        result = citation(db, page_id)
    if kind in PAGE_CAVEATS:
        warn(PAGE_CAVEATS[kind])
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
    """List the indexed documents in order of path, with id, title, page count and status. Pick it
    to see what the library holds, to get a document_id, or to learn which files failed or need
    OCR. To find documents by subject, use search.
    """
    chosen = f"FROM documents WHERE ?1 ISNULL OR ?1 = {status_sql()}"
    with read_index() as db:
        total = scalar(db, f"SELECT count(*) {chosen}", status)
        rows = db.execute(
            f"""SELECT id {chosen} ORDER BY
            (SELECT min(path) FROM files WHERE document_id = id), id LIMIT -1 OFFSET ?2""",
            [status, offset],
        )
        documents = (summary(db, find_document(db, document_id)) for (document_id,) in rows)
        return paged("documents", documents, offset, limit, total=total)


@server.tool(
    "metadata", "document_id", example="--library ~/papers 3f2a9c1b7d4e8f60", show=show_fields
)
def get_document_metadata(document_id: DocumentId) -> Result:
    """Describe one document: title, author, dates, pages, size in bytes, hash, status, and the
    path of every copy. Pick it to write a full reference, or to find duplicates.
    """
    with read_index() as db:
        document = named_document(db, document_id)
        paths = list(dict.fromkeys(file.name for file in files_of(db, document["id"])))
        facts = {k: v for k, v in document.items() if v and k not in ("id", "retry")}
        return summary(db, document) | {"author": None} | facts | {"paths": paths}


@server.tool("stats", example="--library ~/papers", show=show_fields)
def get_statistics(
    thorough: Annotated[bool, "Also check every indexed word against its page. Slow."] = False,
) -> Result:
    """Report on the index as a whole: its folders, counts of documents, pages, duplicates, scans
    and failures, its size in bytes, the last run, and an integrity check. Pick it to learn
    whether the index is current and sound.
    """
    damaged = f"damaged: delete {CONFIG.database}, then call index_documents"
    with read_index() as db:
        statuses = count_statuses(db)
        documents, scans = statuses.total(), "SELECT count(*) FROM documents WHERE scanned_pages"
        return {
            "library_paths": list(map(str, CONFIG.library_paths)),
            "index_path": str(CONFIG.database.parent),
            "documents": documents,
            "pages": scalar(db, "SELECT count(*) FROM pages"),
            "duplicates": scalar(db, "SELECT count(*) FROM files") - documents,
            "scans": scalar(db, scans) if CONFIG.detect_scans else 0,
            "ocr_required": statuses["ocr_required"],
            "failures": statuses["error"],
            "index_size": scalar(db, "PRAGMA page_count") * scalar(db, "PRAGMA page_size"),
            "last_run": last_run(db),
            "integrity": "ok" if is_sound(db, thorough) else damaged,
        }


def main(argv: Sequence[str] | None = None) -> int:
    return run_server(server, argv)


if __name__ == "__main__":
    sys.exit(serve_jobs() if sys.argv[1:] == [WORKER_FLAG] else main())
