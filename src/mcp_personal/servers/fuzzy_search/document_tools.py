"""The tools that search and read documents of any format."""

from typing import Annotated

from mcp_personal.containers.input_files import locate
from mcp_personal.core.paging import Limit, Offset
from mcp_personal.core.replies.layouts import ByFile
from mcp_personal.core.settings import SEARCH_DEADLINE
from mcp_personal.core.text import Result
from mcp_personal.document_search.display import show_document, show_document_matches
from mcp_personal.document_search.files import chosen_endings
from mcp_personal.document_search.query import document_query
from mcp_personal.document_search.searching import DocumentSearch, MatchScope
from mcp_personal.documents.comparing.comparison import compare_documents
from mcp_personal.documents.ocr import find_ocr
from mcp_personal.documents.reading import read_part
from mcp_personal.search.programs.rg import new_scope
from mcp_personal.search.programs.walking import Walk, search_root
from mcp_personal.servers.fuzzy_search.server import server
from mcp_personal.servers.search_parameters import Filter, FollowLinks, Place
from mcp_personal.system.paths import ConfirmRoot

DOCUMENT_MATCHES = ByFile(
    text_keys=("content", "match_text"),
    implied_by={"page_index_0based": "page", "match_text": "content"},
    file_keys=("subject", "date"),
    same_as={"page_label": "page"},
)


@server.tool(
    "search-documents",
    "fuzzy_filter",
    "path",
    example="'linear models' ~/manuals",
    show=show_document_matches,
    layout={"matches": DOCUMENT_MATCHES, "nearby": DOCUMENT_MATCHES},
    deadline=SEARCH_DEADLINE,
)
def fuzzy_search_documents(
    fuzzy_filter: Filter,
    path: Place = ".",
    file_types: Annotated[str, "Only these: pdf,docx"] = "",
    preview: Annotated[bool, "Include the text."] = True,
    limit: Limit = 20,
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
    scope: Annotated[MatchScope, "page: terms anywhere on a page, slide or section."] = "line",
    ocr: Annotated[bool, "Read scans and pictures. Slow."] = False,
    follow_links: FollowLinks = False,
) -> Result:
    """Search PDF, office, EPUB, HTML, CSV, text, mail, notebooks and archives.

    Best first. Give a few key words. For more, give read_document a match's path or file, and
    its page_label, slide, sheet, cell or heading. For code, use fuzzy_search_content.
    """
    query, endings = document_query(fuzzy_filter), chosen_endings(file_types)
    place = locate(path)
    files = new_scope(search_root(str(place.path), confirm_root), Walk(follow_links=follow_links))
    search = DocumentSearch(query, endings, scope, preview, ocr)
    return search.run(files, place.member, offset, limit)


@server.tool(
    "read-document",
    "file",
    "part",
    example="sales.xlsx 'Sales!10-40'",
    show=show_document,
    deadline=SEARCH_DEADLINE,
)
def read_document(
    file: Annotated[str, "A path, also into a file: a.eml/b.zip/c.pdf"],
    part: Annotated[
        str, "Page labels, slides or cells (3,5-8), physical 12, Sheet!10-40, or a heading."
    ] = "",
    offset: Offset = 0,
    password: Annotated[str, "If encrypted."] = "",
    ocr: Annotated[bool, "Read scans and pictures. Slow."] = False,
    compare_to: Annotated[str, "Give only what differs from this file."] = "",
) -> Result:
    """Read a PDF, office, EPUB, HTML or CSV file, mail, notebook or picture as Markdown.

    `parts` lists page labels, headings, sheets, attachments or an archive's members.
    """
    document, reader = locate(file, password), find_ocr() if ocr else None
    if compare_to:
        return compare_documents(document, locate(compare_to, password), part, offset, reader)
    return read_part(document, part, offset, reader)
