"""An MCP server that searches and reads text, code and documents.

With no arguments it serves MCP on stdio. Each tool is also a subcommand: see --help.
"""

import sys
from collections.abc import Sequence

from mcp_personal.core.cli import run_server
from mcp_personal.servers.fuzzy_search.server import server

# Importing a module declares its tools, and clients list them in this order.
# isort: off
from mcp_personal.servers.fuzzy_search.text_tools import fuzzy_search_files
from mcp_personal.servers.fuzzy_search.code_tools import find_definition
from mcp_personal.servers.fuzzy_search.document_tools import fuzzy_search_documents
from mcp_personal.servers.fuzzy_search.pdf_tools import extract_pdf_pages
# isort: on

__all__ = [
    "extract_pdf_pages",
    "find_definition",
    "fuzzy_search_documents",
    "fuzzy_search_files",
    "main",
    "server",
]


def main(argv: Sequence[str] | None = None) -> int:
    return run_server(server, argv)


if __name__ == "__main__":
    sys.exit(main())
