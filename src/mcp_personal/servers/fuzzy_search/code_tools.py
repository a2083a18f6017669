"""The tools that read source code."""

from typing import Annotated

from mcp_personal.code.display import show_content, show_definitions, show_symbols
from mcp_personal.code.line_ranges import parse_line_range, read_line_range
from mcp_personal.code.lookup import definitions_page
from mcp_personal.code.names import parse_symbol_name
from mcp_personal.code.reading import (
    existing_text_file,
    file_symbols,
    split_place,
    symbol_entry,
    symbol_lines,
)
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import Limit, Offset, paged
from mcp_personal.core.text import Result
from mcp_personal.search.programs.rg import new_scope
from mcp_personal.search.programs.walking import search_root
from mcp_personal.servers.fuzzy_search.server import searcher
from mcp_personal.servers.search_parameters import Place
from mcp_personal.system.paths import ConfirmRoot


@searcher("read", "file", "lines", example="src/app.py 120-180", show=show_content)
def read_file(
    file: Annotated[str, "Text file; may end in :120."],
    lines: Annotated[str, "120-180, 120-, 120 (and around) or -50 (the last)."] = "",
    symbol: Annotated[str, "A definition to read: save, Model.save, a heading."] = "",
) -> Result:
    """Read a text file, a range or one definition, as numbered lines. To go on, pass next_lines
    as lines. For PDF and office files, use read_document.
    """
    if lines.strip() and symbol.strip():
        raise ToolError("Give lines or symbol, not both.")
    file, place = split_place(file)
    wanted = parse_line_range(lines.strip() or place)
    path = existing_text_file(file)
    return read_line_range(path, symbol_lines(path, symbol) if symbol.strip() else wanted)


@searcher("symbols", "file", example="src/app.py", show=show_symbols)
def list_symbols(file: Annotated[str, "Source or Markdown file."], offset: Offset = 0) -> Result:
    """Outline a file: its classes, functions and constants, with lines and signatures. Cheaper
    than reading a long file.
    """
    symbols = file_symbols(existing_text_file(split_place(file)[0]))
    return paged("symbols", map(symbol_entry, symbols[offset:]), offset, 0)


@searcher("definition", "name", "path", example="Model.save src", show=show_definitions)
def find_definition(
    name: Annotated[str, "Exact name: save or Model.save."],
    path: Place = ".",
    file_pattern: Annotated[str, "Glob, such as *.py."] = "",
    limit: Limit = 10,
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Find where a function, class, type, constant or macro is defined, best first. The first
    match has its body. For its uses, use search_content.
    """
    wanted = parse_symbol_name(name)
    scope = new_scope(search_root(path, confirm_root), file_pattern=file_pattern)
    return definitions_page(scope, wanted, offset, limit)
