"""The server that this package's modules declare their tools on."""

from functools import partial

from mcp_personal.core.settings import SEARCH_DEADLINE
from mcp_personal.search.display import show_matches
from mcp_personal.system.common_options import new_server

server = new_server(
    "mcp-fuzzy-search",
    "Searches text and reads PDFs. For a regex or every use of a name: search_content. For words "
    "you only half know: fuzzy_search_content. To count in one file: search_keyword. For file "
    "names: fuzzy_search_files. For PDF, DOCX and the like: fuzzy_search_documents, then pass a "
    "match's page_label to extract_pdf_pages; get_pdf_outline lists chapters. Fuzzy filters are "
    "fzf queries, never regexes. Pass an absolute path. Read `warnings` before trusting an empty "
    "result, and pass next_offset as offset for more.",
)
searcher = partial(server.tool, show=show_matches, deadline=SEARCH_DEADLINE)
