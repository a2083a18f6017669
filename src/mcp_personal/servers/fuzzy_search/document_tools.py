"""The tools that search and read documents of any format."""

from typing import Annotated

from mcp_personal.core.calls import warn
from mcp_personal.core.paging import Limit, Offset, paged
from mcp_personal.core.text import Result
from mcp_personal.document_search.matches import document_matches
from mcp_personal.document_search.query import document_query
from mcp_personal.documents.readers import chosen_endings
from mcp_personal.search.rg import new_scope
from mcp_personal.search.walking import search_root, sorted_paths
from mcp_personal.servers.fuzzy_search.server import searcher
from mcp_personal.servers.search_parameters import Filter, Place
from mcp_personal.system.paths import ConfirmRoot


@searcher("search-documents", "fuzzy_filter", "path", example="'linear models' ~/manuals")
def fuzzy_search_documents(
    fuzzy_filter: Filter,
    path: Place = ".",
    file_types: Annotated[str, "Only these types, such as: pdf,docx"] = "",
    preview: Annotated[bool, "Include each matching line."] = True,
    limit: Limit = 20,
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Find lines in PDF, DOCX, EPUB, PPTX and text documents by a fuzzy query, best first.

    With ripgrep-all installed, it reads ODT, archives and SQLite files too. All terms must stand
    in one line, so give few. To read on, pass a match's page_label to extract_pdf_pages. For
    source code, use fuzzy_search_content.
    """
    endings = chosen_endings(file_types)
    query = document_query(fuzzy_filter)
    scope = new_scope(search_root(path, confirm_root))
    names = sorted_paths(name for name in scope.files() if name.lower().endswith(endings))
    if not names:
        warn(f"No document was found there. The types looked for: {' '.join(endings)}")
    found = document_matches([scope.root / name for name in names], query, offset)
    shown = ({k: v for k, v in match.items() if preview or k != "content"} for match in found)
    return paged("matches", shown, offset, limit)
