"""Chooses the reader for each kind of file, and reads all the files of a source."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from mcp_personal.containers.input_files import InputFile
from mcp_personal.containers.opening import read_input_start
from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import KIND_BY_ENDING, OLE_START, ZIP_START, FileKind
from mcp_personal.core.settings import Setting
from mcp_personal.core.text import NOT_UTF8, brief
from mcp_personal.documents.misnamed import exported_text_kind, looks_as_named
from mcp_personal.documents.readers.web.pages import read_html
from mcp_personal.documents.readers.word.doc import read_doc
from mcp_personal.documents.readers.word.docx import read_docx
from mcp_personal.sqlite.table_files.delimited import delimited_tables
from mcp_personal.sqlite.table_files.document_tables import document_file_tables, pdf_file_tables
from mcp_personal.sqlite.table_files.json_tables import json_file_tables, json_lines_tables
from mcp_personal.sqlite.table_files.parquet import parquet_tables
from mcp_personal.sqlite.table_files.sources import (
    TableSource,
    file_stem,
    holds_tables,
    is_text_export,
)
from mcp_personal.sqlite.table_files.stacking import (
    AnyTable,
    column_names_of,
    stack_tables,
    table_head,
    typed_table,
)
from mcp_personal.sqlite.table_files.table import FileTable, require_worker_if
from mcp_personal.sqlite.table_files.workbooks import (
    DAMAGED_OR_MISNAMED,
    SheetChoice,
    workbook_tables,
)

TABLE_FILE_MB = Setting("MCP_SQLITE_TABLE_FILE_MB", 200)
# By `FileKind.name`. Each takes the file's stem and its bytes.
TABLE_READERS: dict[str, Callable[[str, bytes], Sequence[AnyTable]]] = {
    "json": json_file_tables,
    "jsonl": json_lines_tables,
    "parquet": parquet_tables,
    "docx": partial(document_file_tables, read_docx),
    "doc": partial(document_file_tables, read_doc),
    "html": partial(document_file_tables, read_html),
}


WORD_KINDS = (KIND_BY_ENDING["docx"], KIND_BY_ENDING["doc"])
# Before Excel 5, a workbook begins with a bare record.
WORKBOOK_STARTS = (ZIP_START, OLE_START, b"\x09\0", b"\x09\2", b"\x09\4", b"\x09\x08")


class FileBudget:
    """Reads files, and refuses the one with which they pass TABLE_FILE_MB together."""

    def __init__(self) -> None:
        self.bytes_read = 0

    def require_room(self, size: int) -> None:
        megabytes = TABLE_FILE_MB.read()
        if self.bytes_read + size > megabytes * 10**6:
            raise ToolError(
                f"It is over {megabytes:g} MB. Raise {TABLE_FILE_MB.variable}, or load it into a "
                "database with .import in the sqlite3 shell."
            )

    def read(self, file: InputFile) -> bytes:
        if file.is_packed:
            data = read_input_start(file, int(TABLE_FILE_MB.read() * 10**6) - self.bytes_read + 1)
        else:
            self.require_room(file.path.stat().st_size)
            data = file.path.read_bytes()
        self.require_room(len(data))
        self.bytes_read += len(data)
        return data


def held_table_kind(data: bytes, named: FileKind) -> FileKind:
    """The kind whose reader these bytes need."""
    if looks_as_named(data, named) or named.family == "data" or named.name == "pdf":
        return named
    if named.family == "document":
        if office := next((k for k in WORD_KINDS if data.startswith(k.start)), None):
            return office
    elif data.startswith(WORKBOOK_STARTS):
        return KIND_BY_ENDING["xlsx"]  # One reader tells all workbooks apart.
    require_worker_if(True)
    if not (held := exported_text_kind(data, named)):
        raise ToolError(DAMAGED_OR_MISNAMED.format(""))
    return held


def tables_in_file(file: InputFile, data: bytes, part: str) -> Sequence[AnyTable]:
    kind = file.kind
    stem = file_stem(file)
    choice = SheetChoice.parse(part)
    if not kind or not (holds_tables(kind) or is_text_export(file)):
        raise ToolError(f"It is {kind.advice}." if kind else "Its ending is that of no table file.")
    if not data:
        return []
    kind = held_table_kind(data, kind)
    if kind.family == "workbook":
        return workbook_tables(data, choice)
    if kind.family in ("delimited", "text"):
        if choice.sheet not in ("", stem):
            raise ToolError(f"It has no sheets. For a range, write {file.name}/A8:H17.")
        tables = delimited_tables(stem, data, choice.cells)
        if kind.family == "text" and all(len(table.columns) < 2 for table in tables):
            raise ToolError("It is plain text, with no columns. Read it with read_file.")
        return tables
    if part:
        raise ToolError(f"It holds {kind.label}, which has no sheets. Leave {part} out.")
    if kind.name == "pdf":
        return pdf_file_tables(stem, file)
    found = TABLE_READERS[kind.name](stem, data)
    if not found and kind != file.kind:
        raise ToolError(f"It is another kind of file: {kind.label}, with no table. Get a new copy.")
    return found


def filled_tables(file: InputFile, data: bytes, part: str) -> list[AnyTable]:
    try:
        return list(filter(column_names_of, tables_in_file(file, data, part)))
    except UnicodeError as error:
        raise ToolError(f"It cannot be read as text: {error}. Save it as UTF-8.") from None


def tables_by_file(source: TableSource, budget: FileBudget) -> dict[str, list[AnyTable]]:
    """The tables of a glob's files. Those named after their file take the glob's name."""
    found: dict[str, list[AnyTable]] = {}
    for file in source.expanded_files():
        name = NOT_UTF8.sub("\ufffd", Path(str(file)).relative_to(source.glob_folder).as_posix())
        try:
            tables = filled_tables(file, budget.read(file), source.part)
        except ToolError as error:
            CALL.get().check()
            raise ToolError(f"It stopped at {name}. {error}") from None
        if not tables:
            warn(f"{name} has no table, and was left out.")
            continue
        found[name] = tables
        stem = file_stem(file)
        for head in map(table_head, tables):
            if head.name == stem or head.name.startswith(f"{stem}_"):
                head.name = source.glob_name + head.name.removeprefix(stem)
    return found


def glob_tables(source: TableSource, budget: FileBudget) -> list[FileTable]:
    """One table. If a file has several, such as sheets, then one for each of their names."""
    by_file = tables_by_file(source, budget)
    sheet = SheetChoice.parse(source.part).sheet
    is_one_table = all(len(tables) == 1 for tables in by_file.values())
    by_name: dict[str, dict[str, AnyTable]] = defaultdict(dict)
    for file, tables in by_file.items():
        for table in tables:
            name = (sheet or source.glob_name) if is_one_table else table_head(table).name
            by_name[name][file] = table
    stacked = []
    for name, parts in by_name.items():
        stacked.append(stack_tables(name, parts))
        if lacking := [file for file in by_file if file not in parts]:
            stacked[-1].note(f"these files have no such table: {brief(', '.join(lacking), 300)}.")
    return stacked


def source_tables(source: TableSource, data: bytes, budget: FileBudget) -> list[FileTable]:
    """`data` is the source's one file, unless it is a glob."""
    file = source.files[0]
    if source.pattern:
        tables = glob_tables(source, budget)
    else:
        tables = list(map(typed_table, filled_tables(file, data, source.part)))
    if tables:
        return tables
    if source.part:
        raise ToolError("No cell there has a value. Look at the sheet with read_document.")
    if file.kind and file.kind.family == "document":
        raise ToolError("No table was found in it. Read it with read_document.")
    raise ToolError("It is empty. Check the export that made it.")
