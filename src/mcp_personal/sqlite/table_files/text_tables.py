"""Gathers the tables that `find_tables` finds into named columns of text, ready to be typed."""

import re
import unicodedata
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, zip_longest

from mcp_personal.core.calls import CALL
from mcp_personal.core.text import brief
from mcp_personal.sqlite.table_files.column_types import (
    NumberStyle,
    has_decimal_commas,
    typed_column,
)
from mcp_personal.sqlite.table_files.footers import drop_footer, note_kept_total, quote_rows
from mcp_personal.sqlite.table_files.table import (
    BATCH_ROWS,
    MAX_SERVER_CELLS,
    MAX_SERVER_CHARS,
    FileTable,
    require_width,
    require_worker_if,
)
from mcp_personal.sqlite.table_files.text_cells import TextCells
from mcp_personal.tables.cell_kinds import cell_at, filled_cells, is_year_cell
from mcp_personal.tables.grids import LAST_SHEET_ROW, NumberedRow, TextRow
from mcp_personal.tables.heads import TableTop, cells_of
from mcp_personal.tables.layout import FoundTable, find_tables
from mcp_personal.tables.sheet_rows import SheetRows
from mcp_personal.tables.sheets import CellFlag, CellRemarks

FIRST_BATCH_ROWS = 4_000  # A table within it is seen whole, so a total shows by its sums.
LABEL_COLUMNS = 3  # The first columns of text, in which a total's label may stand.
CELL_FLAG_NOTES = {
    CellFlag.ERROR: "cells that hold an error such as #DIV/0! are NULL.",
    CellFlag.UNSAVED_FORMULA: (
        "cells that hold a formula with no saved result are NULL. To get one, save the file in "
        "Excel."
    ),
    CellFlag.PADDED: (
        "cells that only show leading zeros hold plain numbers. printf('%05d', x) pads one again."
    ),
    CellFlag.MERGED_LABEL: "a label merged over several rows is repeated in each.",
    CellFlag.MERGED_NUMBER: (
        "a number or a long text merged over several rows is in the first, with NULL below."
    ),
}


@dataclass
class TextTable:
    """A table whose columns have no types yet, so that several files' can still be joined."""

    table: FileTable  # Its name and notes.
    columns: dict[str, TextCells] = field(default_factory=dict)
    style: NumberStyle = field(default_factory=NumberStyle)
    places: dict[int, str] = field(default_factory=dict)  # Each column's name, by its place.
    first_row: int = 0
    titles: list[NumberedRow] = field(default_factory=list)
    row_numbers: list["array[int]"] = field(default_factory=list)  # Of the data, by batch.

    @property
    def place(self) -> str:
        title = f" ({quote_rows(self.titles[-1:])})" if self.titles else ""
        return f"{self.table.name} from row {self.first_row}{title}"

    def typed(self) -> FileTable:
        style = self.style
        if any(map(has_decimal_commas, self.columns.values())):
            style = replace(style, point_is_decimal=False)
        for name, cells in self.columns.items():
            CALL.get().check()
            self.table.columns.append(typed_column(name, cells, self.table, style))
        labels = [column.name for column in self.table.columns if column.type == "TEXT"]
        # A later column is looked at only if there are numbers to add up.
        count = LABEL_COLUMNS if len(labels) < len(self.columns) else int(len(labels) > 1)
        for name in labels[:count]:
            note_kept_total(self.columns[name], self.table)
        return self.table


@dataclass
class CellGrid:
    """The data rows, by column. Rows that are not `width` cells long are padded and counted."""

    width: int
    columns: list[TextCells]
    batch_sizes: list[int] = field(default_factory=list)
    lengths: Counter[int] = field(default_factory=Counter)
    examples: dict[int, TextRow] = field(default_factory=dict)
    chars: int = 0

    def add(self, rows: Sequence[TextRow]) -> None:
        lengths = Counter(map(len, rows))
        self.lengths += lengths
        for length in lengths.keys() - self.examples.keys():
            self.examples[length] = next(row for row in rows if len(row) == length)
        width = max(*lengths, len(self.columns))
        require_width(width)
        require_worker_if(width * self.lengths.total() > MAX_SERVER_CELLS)
        while len(self.columns) < width:
            self.columns.append(TextCells(["\0" * size for size in self.batch_sizes]))
        by_column = zip_longest(*rows, fillvalue="")
        for column in self.columns:
            column.add(next(by_column, ("",) * len(rows)))
            self.chars += len(column.chunks[-1])
        self.batch_sizes.append(len(rows))
        require_worker_if(self.chars > MAX_SERVER_CHARS)  # Merged labels can multiply.

    def note_ragged_rows(self, used_width: int, table: FileTable) -> None:
        """Empty cells after the last column in use do not make a row ragged."""
        ragged = [n for n in self.lengths if min(n, used_width) != min(self.width, used_width)]
        if ragged:
            count = sum(self.lengths[length] for length in ragged)
            example = quote_rows([(0, self.examples[ragged[0]])])
            table.note(
                f"{count:,} of the rows do not have {self.width} cells, so their values may be in "
                f"the wrong columns. One has {ragged[0]}: {example}."
            )


def head_like_its_values(top: TableTop) -> str:
    """A head that recurs in its column, or is a code or a date just as long as all those there."""
    head_rows = cells_of(top.head_rows)
    below = [row for row in cells_of(top.data) if row not in head_rows or len(row) == 1]
    for head, *others in zip_longest(top.heads, *below, fillvalue=""):
        values = filled_cells(others)
        if not values or not head or is_year_cell(head):
            continue
        are_codes = all(len(v) == len(head) > 7 and re.search(r"\d", v) for v in [head, *values])
        if are_codes or head in values:
            return head
    return ""


def note_top(top: TableTop, table: FileTable) -> None:
    if top.titles:
        table.note(f"left out what stands above the header: {quote_rows(top.titles)}.")
    if not top.head_rows:
        table.note("the first row holds data, not heads, so the columns are column_1 and so on.")
    elif len(top.head_rows) > 1:
        table.note(f"the header has {len(top.head_rows)} rows, which were joined in the names.")
    elif head := head_like_its_values(top):
        table.note(f"the first row was taken for heads, yet {brief(head, 40)!r} looks like data.")
    if top.units:
        units = ((head, cell_at(top.units[1], n)) for n, head in enumerate(top.heads))
        listed = ", ".join(f"{head}: {unit}" for head, unit in units if unit)
        table.note(f"left out the row under the header, taken for units ({brief(listed, 300)}).")


def data_batches(found: FoundTable, width: int, table: FileTable) -> Iterator[list[NumberedRow]]:
    """The data, less its footer and the heads that a long report repeats."""
    head_rows = [row for row in cells_of(found.top.head_rows) if len(filled_cells(row)) > 1]
    repeats = 0
    batch = list(islice(found.body, FIRST_BATCH_ROWS))
    while batch:
        CALL.get().check()
        following = list(islice(found.body, BATCH_ROWS))
        if len(following) < BATCH_ROWS:
            batch += following
            following = []
            drop_footer(batch, width, table)
        rows = [row for row in batch if row[1] not in head_rows]
        repeats += len(batch) - len(rows)
        yield rows
        batch = following
    if repeats:
        table.note(f"left out {repeats:,} of the rows, which repeat the header.")


def gather_table(name: str, found: FoundTable, style: NumberStyle) -> TextTable:
    table = FileTable(name)
    top = found.top
    note_top(top, table)
    require_width(len(top.heads))
    grid = CellGrid(len(top.heads or top.data[0][1]), [TextCells() for _ in top.heads])
    row_numbers = []
    for batch in filter(None, data_batches(found, grid.width, table)):
        numbers, rows = zip(*batch, strict=True)
        row_numbers.append(array("L", numbers))
        grid.add(rows)
    heads = [unicodedata.normalize("NFC", head).replace("\0", "") for head in top.heads]
    heads += [""] * (len(grid.columns) - len(heads))
    used = [n for n, cells in enumerate(grid.columns) if heads[n] or not cells.is_empty()]
    grid.note_ragged_rows(max(used, default=0) + 1, table)
    places = dict(zip(used, table.name_columns([heads[n] for n in used]), strict=True))
    columns = {column: grid.columns[place] for place, column in places.items()}
    first_row = [*top.titles, *top.head_rows, *top.data][0][0]
    return TextTable(table, columns, style, places, first_row, top.titles, row_numbers)


def note_remarks(gathered: TextTable, remarks: CellRemarks, rows: range) -> None:
    """Say what the values in a table's `rows` leave out: errors, merges, and units that differ."""
    units: dict[str, list[str]] = {}
    for (place, remark), numbers in remarks.items():
        first = bisect_left(numbers, rows.start)
        if place not in gathered.places or first == len(numbers) or numbers[first] not in rows:
            continue
        if isinstance(remark, CellFlag):
            gathered.table.note(CELL_FLAG_NOTES[remark], gathered.places[place])
        else:
            units.setdefault(gathered.places[place], []).append(remark)
    for column, found in units.items():
        if len(found) > 1:
            gathered.table.note(
                f"its numbers are shown in different units ({brief(', '.join(found), 100)}), so do "
                "not add or compare them. read_document shows each with its own.",
                column,
            )


def text_tables(
    name: str, rows: SheetRows, style: NumberStyle | None = None, is_one_table: bool = False
) -> list[TextTable]:
    """The tables in a sheet. The first has its name, and those below it `name_2` and so on."""
    tables: list[TextTable] = []
    data_starts = []
    for found in find_tables(rows.rows, rows.merges, is_one_table):
        own_name = f"{name}_{len(tables) + 1}" if tables else name
        tables.append(gather_table(own_name, found, style or NumberStyle()))
        data_starts.append(found.top.head_rows[-1][0] + 1 if found.top.head_rows else 0)
    if not tables:
        return []
    ends = [*(table.first_row for table in tables[1:]), LAST_SHEET_ROW]
    for table, start, end in zip(tables, data_starts, ends, strict=True):
        note_remarks(table, rows.remarks, range(start or table.first_row, end))
    if rows.strays:
        tables[0].table.note(f"left out stray cells far from the rest: {rows.describe_strays()}.")
    if len(tables) > 1:
        below = brief(", ".join(table.place for table in tables[1:]), 350)
        tables[0].table.note(f"the rows below it, under new heads, are other tables: {below}.")
    return tables
