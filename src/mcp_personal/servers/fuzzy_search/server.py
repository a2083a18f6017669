"""The server that this package's modules declare their tools on."""

from functools import partial
from typing import Annotated

from mcp_personal.core.replies.layouts import ByFile
from mcp_personal.core.settings import SEARCH_DEADLINE
from mcp_personal.search.display import show_matches
from mcp_personal.search.totals import TotalsRule, set_totals_rule
from mcp_personal.system.common_options import new_server

server = new_server(
    "mcp-fuzzy-search",
    "Searches and reads text, code and documents.\n"
    "Code that does something, asked in words: find_code. Where a name is defined: "
    "find_definition. Who uses it: find_references. A regex or exact text: search_content. Words "
    "you only half know: fuzzy_search_content. A file's name: fuzzy_search_files.\n"
    "A file's outline, or a map of a folder: list_symbols. Lines or functions: read_file. When and "
    "why code changed: history, then show_changes.\n"
    "PDF, Word, Excel, PowerPoint, mail, archives: fuzzy_search_documents, then read_document with "
    "the match's page_label, slide, sheet or heading. A path may go into an archive or mail: "
    "a.zip/b.docx. A chart, scan or picture: render_page.\n"
    "Fuzzy filters are fzf queries, never regexes. Pass an absolute path. Read `warnings` before "
    "trusting an empty result.",
)
searcher = partial(
    server.tool, show=show_matches, deadline=SEARCH_DEADLINE, layout={"matches": ByFile()}
)


@server.options
def configure_search(
    totals: Annotated[
        TotalsRule | None, "at-least lets search_content stop counting once its page is full."
    ] = None,
) -> None:
    set_totals_rule(totals)
