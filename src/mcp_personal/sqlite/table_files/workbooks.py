"""Reads Excel and OpenDocument workbooks, a table a sheet."""

import io
import re
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.sqlite.table_files.layout import table_from_rows
from mcp_personal.sqlite.table_files.table import FileTable, TableNote

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MAX_TABLE_CELLS = 20_000_000
MAX_WORKBOOK_BYTES = 800_000_000
# The library does not tell these cells from others, so the file is searched for them.
ERROR_CELLS = "hold an error such as #DIV/0! are NULL"
UNSAVED_CELLS = "hold a formula with no saved result are NULL. To get one, save the file in Excel"
PADDED_CELLS = "only show leading zeros hold plain numbers. printf('%05d', x) pads one again"
XML_CELL_MARKS = {
    ERROR_CELLS: rb' t="e"|value-type="error"',
    UNSAVED_CELLS: rb"</f>(?:<v ?/>|<v></v>)?</c>",
    PADDED_CELLS: rb'formatCode="000+["\\\\-]|min-integer-digits="[3-9]"',
}
# XLS's BoolErr record with its error flag set, or its Formula record with an error as the result.
XLS_ERROR_MARK = rb"(?s)\x05\x02\x08\x00.{7}\x01|\x06\x00.{8}\x02\x00.\x00{3}\xff\xff"


def typed_cell_text(value: object) -> str:
    """A cell as a CSV file would have it, but with ISO dates and no number format."""
    if isinstance(value, float):
        return str(int(value) if value.is_integer() and abs(value) <= 2**53 else value)
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, datetime):
        return value.isoformat(" ", "milliseconds" if value.microsecond else "seconds")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def misleading_cells(data: bytes) -> list[str]:
    """The kinds of such cells in a workbook. One that unpacks to too much is refused."""
    import zipfile

    if not data.startswith(b"PK"):
        return [ERROR_CELLS] if re.search(XLS_ERROR_MARK, data) else []
    found: dict[str, None] = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise ToolError(f"It unpacks to over {MAX_WORKBOOK_BYTES // 10**6} MB. Save it as CSV.")
        for name in archive.namelist():
            CALL.get().check()
            if re.fullmatch(r"xl/(worksheets/[^/]*|styles)\.xml|content\.xml", name):
                xml = archive.read(name)
                found |= {k: None for k, marks in XML_CELL_MARKS.items() if re.search(marks, xml)}
    return list(found)


def table_from_sheet(sheet: "CalamineSheet") -> FileTable:
    if not sheet.end:
        return FileTable(sheet.name)
    if sheet.height * sheet.width > MAX_TABLE_CELLS:
        raise ToolError(
            f"Sheet {sheet.name} spans over {MAX_TABLE_CELLS:,} cells, down to row "
            f"{sheet.end[0] + 1:,}. Delete any stray cells, or save it as CSV."
        )
    rows = (list(map(typed_cell_text, row)) for row in sheet.iter_rows())
    table = table_from_rows(sheet.name, rows)
    if any(first[0] != last[0] for first, last in sheet.merged_cell_ranges or []):
        table.note("a cell merged over several rows has its value in the first, and NULL below.")
    return table


def workbook_tables(name: str, data: bytes) -> list[FileTable]:
    import zipfile
    import zlib

    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum

    try:
        kinds = misleading_cells(data)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            sheets = (s.name for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet)
            tables = [table_from_sheet(workbook.get_sheet_by_name(sheet)) for sheet in sheets]
    except PasswordError:
        raise ToolError("It has a password. Save a copy without one.") from None
    except BaseException as error:
        damage = (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError)
        # The library's Rust code may panic on a damaged file, with a class that cannot be imported.
        if not isinstance(error, damage) and type(error).__name__ != "PanicException":
            raise
        raise ToolError(
            f"It is damaged, has a password or far stray cells, or is another kind of file "
            f"({error}). Open it in a spreadsheet program and save it again."
        ) from None
    for table in tables:
        table.notes += [TableNote(f"Cells of the workbook that {k}.") for k in kinds]
    return tables
