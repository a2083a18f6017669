"""The tools that read source code."""

from functools import partial
from typing import Annotated

from mcp_personal.code.display import show_content, show_definitions, show_symbols
from mcp_personal.code.finding.lookup import definitions_page
from mcp_personal.code.reading.files import TextFile, answer_for_file, wanted_part
from mcp_personal.code.reading.folder_maps import folder_map_page
from mcp_personal.code.reading.line_ranges import with_lines_argument
from mcp_personal.code.reading.numbered_lines import read_text
from mcp_personal.code.reading.outlines import outline_page
from mcp_personal.core.paging import Limit, Offset
from mcp_personal.core.replies.layouts import ByFile
from mcp_personal.core.text import Result
from mcp_personal.history.renames import file_at_revision
from mcp_personal.search.programs.rg import new_scope
from mcp_personal.search.programs.walking import search_root
from mcp_personal.servers.fuzzy_search.server import searcher
from mcp_personal.servers.search_parameters import Place
from mcp_personal.system.paths import ConfirmRoot, resolve_path


@searcher(
    "read",
    "file",
    "lines",
    example="src/app.py 120-180",
    show=show_content,
    translate=with_lines_argument,
)
def read_file(
    file: Annotated[str, "Text file; may end in :120."],
    lines: Annotated[str, "120-180, 120-, 120 (and around), -50 (the last) or 5-9,40-60."] = "",
    symbol: Annotated[str, "save, Model.save, a heading, a JSON/YAML/TOML key; or a,b."] = "",
    revision: Annotated[str, "A git commit, branch or tag."] = "",
) -> Result:
    """Read a text file, ranges or definitions, as numbered lines. To go on, pass next_lines as
    lines. For PDF and office files, use read_document.
    """
    file, lines, symbol = wanted_part(file, lines, symbol)
    read = partial(read_text, lines=lines, symbol=symbol)
    if revision.strip():
        path = resolve_path(file)
        return read(TextFile.from_bytes(str(path), file_at_revision(path, revision.strip())))
    return answer_for_file(file, read)


@searcher("symbols", "file", example="src/app.py", show=show_symbols, layout={"files": ByFile()})
def list_symbols(
    file: Annotated[str, "Source, Markdown or config file, or a folder."],
    offset: Offset = 0,
    signatures: Annotated[bool, "False is shorter."] = True,
) -> Result:
    """Outline a file: its classes, functions and constants, with lines and signatures. Or map a
    folder: its most used files, with their main names.
    """
    file, _, _ = wanted_part(file)
    path = resolve_path(file)
    if path.is_dir():
        return folder_map_page(path, offset)
    return answer_for_file(file, partial(outline_page, offset=offset, signatures=signatures))


@searcher("definition", "name", "path", example="Model.save src", show=show_definitions)
def find_definition(
    name: Annotated[str, "Exact name: save or Model.save."],
    path: Place = ".",
    file_pattern: Annotated[str, "Glob, such as *.py."] = "",
    limit: Limit = 10,
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Find where a function, class, type, field, constant or macro is defined, best first. The
    first match and its overloads have their bodies. For its uses, use find_references.
    """
    scope = new_scope(search_root(path, confirm_root), file_pattern=file_pattern)
    return definitions_page(scope, name, offset, limit)
