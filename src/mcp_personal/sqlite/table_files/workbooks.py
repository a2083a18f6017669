"""Reads Excel and OpenDocument workbooks: every sheet, one sheet, or one range of cells."""

from collections.abc import Iterator
from typing import NamedTuple

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import OLE_START, ZIP_START
from mcp_personal.core.text import brief
from mcp_personal.sqlite.table_files.table import (
    MAX_SERVER_CHARS,
    NeedsWorkerError,
    is_in_worker,
    require_worker_if,
)
from mcp_personal.sqlite.table_files.text_tables import TextTable, text_tables
from mcp_personal.tables.grids import CellRange
from mcp_personal.tables.sheet_rows import lay_out_sheet
from mcp_personal.tables.sheets import Sheet, SheetReading
from mcp_personal.tables.workbooks.archive import WorkbookArchive
from mcp_personal.tables.workbooks.opening import read_workbook

ENCRYPTED_MEMBER = "EncryptedPackage".encode("utf-16-le")
DAMAGED_OR_MISNAMED = (
    "It is damaged, or is another kind of file{}. Open it in its program and save it again."
)


class SheetChoice(NamedTuple):
    """What follows a workbook's name in a path: Sales, Sales!A8:H17, or only A8:H17."""

    sheet: str = ""
    cells: CellRange | None = None

    @classmethod
    def parse(cls, text: str) -> "SheetChoice":
        sheet, mark, reference = text.rpartition("!")
        cells = CellRange.parse(reference) if ":" in reference else None
        if not cells and mark and reference:
            raise ToolError(f"{brief(reference, 80)} is no range of cells. Write it as A8:H17.")
        name = sheet if cells else text
        if len(name) > 2 and name[0] == name[-1] == "'":  # As Excel's formulas quote it.
            name = name[1:-1].replace("''", "'")
        return cls(name, cells)


def workbook_sheets(data: bytes, reading: SheetReading) -> Iterator[Sheet]:
    try:
        if not is_in_worker():
            # xlrd cannot be interrupted, and a damaged file can make it loop.
            require_worker_if(not data.startswith(ZIP_START))
            require_worker_if(WorkbookArchive(data).unpacked_size > MAX_SERVER_CHARS)
            reading.chars_left = MAX_SERVER_CHARS
        yield from read_workbook(data, reading)
    except (NeedsWorkerError, ImportError, MemoryError):
        raise
    except ToolError as error:
        CALL.get().check()
        raise ToolError(f"It {error}") from None
    except Exception as error:  # zipfile, zlib, expat, struct and xlrd each have their own.
        if (data.startswith(OLE_START) and ENCRYPTED_MEMBER in data) or "encrypted" in str(error):
            raise ToolError("It has a password. Save a copy without one.") from None
        raise ToolError(DAMAGED_OR_MISNAMED.format(f" ({brief(str(error), 200)})")) from None


def sheet_text_tables(sheet: Sheet, cells: CellRange | None) -> list[TextTable]:
    """Raises ToolError if the sheet cannot be read."""
    rows = lay_out_sheet(sheet, cells)
    require_worker_if(bool(sheet.failure))  # It may only have passed the server's smaller limit.
    if sheet.failure:
        raise ToolError(f"{sheet.problem} Save it again, or as CSV.")
    try:
        return text_tables(sheet.name, rows, is_one_table=bool(cells))
    except ToolError as error:
        raise ToolError(f"Sheet {sheet.name} was not read. {error}") from None


def workbook_tables(data: bytes, choice: SheetChoice) -> list[TextTable]:
    """One sheet that cannot be read costs only itself, with a warning."""
    reading = SheetReading(as_shown=False, only_sheet=choice.sheet)
    names: list[str] = []
    tables: list[TextTable] = []
    problems: list[str] = []
    for sheet in workbook_sheets(data, reading):
        names.append(sheet.name)
        try:
            tables += sheet_text_tables(sheet, choice.cells) if reading.wants(sheet.name) else []
        except ToolError as error:
            CALL.get().check()
            problems.append(str(error))
    listed = brief("; ".join(names), 1000)
    if choice.sheet and not any(map(reading.wants, names)):
        raise ToolError(f"It has no sheet {brief(choice.sheet, 80)!r}. Its sheets: {listed}.")
    if choice.cells and not choice.sheet and len(tables) > 1:
        raise ToolError(f"Name the range's sheet, as in {names[0]}!A8:H17. Its sheets: {listed}.")
    if problems and not tables:
        raise ToolError(problems[0])
    for problem in problems:
        warn(problem)
    return tables
