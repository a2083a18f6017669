"""Saving a query's rows as a new CSV, Excel or JSON Lines file."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import ending_of
from mcp_personal.core.settings import Setting
from mcp_personal.core.text import encode
from mcp_personal.sqlite.querying.csv_output import csv_batches, csv_cell
from mcp_personal.sqlite.values import json_cell

EXPORT_DEADLINE = Setting("MCP_SQLITE_EXPORT_TIMEOUT", 600)
EXPORT_PROGRESS_ROWS = 1_024
EXCEL_MAX_ROWS = 1_048_576
EXCEL_MAX_CELL_CHARS = 32_767
EXCEL_MAX_INTEGER = 10**15  # Excel shows 15 digits, and zeros for any more.

ExportedRows = Iterable[Sequence[object]]
ExportWriter = Callable[[Path, list[str], ExportedRows], None]


class CountedRows:
    """Passes rows on, counts them, and reports the count as the call's progress."""

    def __init__(self, rows: ExportedRows) -> None:
        self.rows = rows
        self.count = 0

    def __iter__(self) -> Iterator[Sequence[object]]:
        call = CALL.get()
        count = 0
        for count, row in enumerate(self.rows, 1):
            if count % EXPORT_PROGRESS_ROWS == 0:
                call.check()
                call.progress(count, None, "Writing rows")
            yield row
        self.count = count


def export_csv(path: Path, columns: list[str], rows: ExportedRows, raw: bool = False) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(csv_batches(chain([columns], rows), raw))


def export_json_lines(path: Path, columns: list[str], rows: ExportedRows) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for row in rows:
            # Unlike a reply, a file keeps large integers as numbers.
            values = [value if isinstance(value, int) else json_cell(value) for value in row]
            file.write(encode(dict(zip(columns, values, strict=True))) + "\n")


def export_excel(path: Path, columns: list[str], rows: ExportedRows) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        book = Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = book.add_worksheet()
        sheet.set_row(0, None, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for place, name in enumerate(columns):  # Too narrow a column shows a number as ####.
            sheet.set_column(place, place, min(max(len(name) + 2, 14), 60))
        for number, row in enumerate(chain([columns], rows)):
            if number == EXCEL_MAX_ROWS:
                raise ToolError(
                    f"A sheet holds {EXCEL_MAX_ROWS - 1:,} rows below its header, and the query "
                    "has more. Export to .csv or .jsonl."
                )
            for place, value in enumerate(row):
                write_excel_cell(sheet, number, place, value, columns[place])
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError that it wraps.


def write_excel_cell(sheet: Any, row: int, place: int, value: object, column: str) -> None:
    if value is None:
        return
    if isinstance(value, int) and abs(value) >= EXCEL_MAX_INTEGER:
        warn(f"In {column}, integers of over 15 digits are text, since Excel would round them.")
    elif isinstance(value, int | float) and math.isfinite(value):
        sheet.write_number(row, place, value)
        return
    text = value if isinstance(value, str) else csv_cell(value)
    if len(text) > EXCEL_MAX_CELL_CHARS:
        raise ToolError(
            f"Row {row} of {column} has {len(text):,} characters, and a cell holds "
            f"{EXCEL_MAX_CELL_CHARS:,}. Export to .csv or .jsonl, or shorten it with substr()."
        )
    sheet.write_string(row, place, text)


EXPORT_WRITERS: dict[str, ExportWriter] = {
    "csv": export_csv,
    "xlsx": export_excel,
    "jsonl": export_json_lines,
    "ndjson": export_json_lines,
}


def export_writer(path: Path) -> ExportWriter:
    if ending_of(path) not in EXPORT_WRITERS:
        raise ToolError(f"{path.name} names no format. End `to` with .csv, .xlsx or .jsonl.")
    return EXPORT_WRITERS[ending_of(path)]
