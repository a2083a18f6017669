"""Reads CSV and TSV files."""

import csv
import io
import re
from collections.abc import Iterator

from mcp_personal.core.errors import ToolError
from mcp_personal.sqlite.table_files.column_types import NumberStyle
from mcp_personal.sqlite.table_files.table import table_encoding
from mcp_personal.sqlite.table_files.text_tables import TextTable, text_tables
from mcp_personal.tables.delimited import DelimitedText
from mcp_personal.tables.grids import CellRange, NumberedRow
from mcp_personal.tables.sheet_rows import SheetRows

DITTO_CELL = re.compile(r'(?:^|\t)"(?:\t|\r?$)')


def rows_within(rows: Iterator[NumberedRow], cells: CellRange) -> Iterator[NumberedRow]:
    for number, row in rows:
        if number > cells.bottom:
            return
        if number >= cells.top:
            yield number, row[cells.left : cells.right + 1]


def delimited_tables(name: str, data: bytes, within: CellRange | None = None) -> list[TextTable]:
    encoding, encoding_notes = table_encoding(data)
    text = DelimitedText(io.BytesIO(data), encoding)
    style = NumberStyle(point_is_decimal=text.delimiter != ";")

    def read(has_quotes: bool) -> list[TextTable]:
        rows = text.rows(has_quotes)
        chosen = SheetRows(rows_within(rows, within) if within else rows)
        return text_tables(name, chosen, style, is_one_table=bool(within))

    note = ""
    try:
        tables = read(has_quotes=True)
    except csv.Error as error:
        if text.delimiter != "\t":
            raise ToolError(
                f"A quote is not closed, or not doubled inside a value: {error}. Mend that quote."
            ) from None
        tables = read(has_quotes=False)  # Many programs write TSV with no quoting at all.
        note = f"quotes were read as plain text, since they do not pair up: {error}."
    else:
        if text.delimiter == "\t" and b'"' in data and any(map(DITTO_CELL.search, text.lines())):
            note = 'a lone " opened a quoted value. If it is a ditto mark, rows were joined.'
        elif text.has_commas_as_text:
            note = "read as one column, since its head has no comma."
    for gathered in tables:
        if note:
            gathered.table.note(note)
        gathered.table.notes += encoding_notes
    return tables
