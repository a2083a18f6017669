"""An MCP server that searches and reads text, code and documents.

With no arguments it serves MCP on stdio. Each tool is also a subcommand: see --help.
"""

import sys
from collections.abc import Sequence

from mcp_personal.core.cli import run_server
from mcp_personal.servers.fuzzy_search.server import server

# Importing a module declares its tools, and clients list them in this order.
# isort: off
from mcp_personal.servers.fuzzy_search.text_tools import (
    fuzzy_search_content,
    fuzzy_search_files,
    search_content,
    search_keyword,
)
from mcp_personal.servers.fuzzy_search.code_search_tools import find_code
from mcp_personal.servers.fuzzy_search.code_tools import find_definition, list_symbols, read_file
from mcp_personal.servers.fuzzy_search.reference_tools import find_references
from mcp_personal.servers.fuzzy_search.history_tools import history, show_changes
from mcp_personal.servers.fuzzy_search.document_tools import fuzzy_search_documents, read_document
from mcp_personal.servers.fuzzy_search.pdf_tools import (
    extract_pdf_pages,
    get_pdf_outline,
    get_pdf_page_count,
    get_pdf_page_labels,
    render_page,
)
# isort: on

__all__ = [
    "extract_pdf_pages",
    "find_code",
    "find_definition",
    "find_references",
    "fuzzy_search_content",
    "fuzzy_search_documents",
    "fuzzy_search_files",
    "get_pdf_outline",
    "get_pdf_page_count",
    "get_pdf_page_labels",
    "history",
    "list_symbols",
    "main",
    "read_document",
    "read_file",
    "render_page",
    "search_content",
    "search_keyword",
    "server",
    "show_changes",
]


def main(argv: Sequence[str] | None = None) -> int:
    return run_server(server, argv)


if __name__ == "__main__":
    sys.exit(main())
