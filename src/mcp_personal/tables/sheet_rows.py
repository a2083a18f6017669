"""Lays a sheet's cells out as rows of one width, less empty columns and stray cells."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from mcp_personal.core.text import brief
from mcp_personal.tables.cell_kinds import is_number_cell, is_year_cell
from mcp_personal.tables.grids import CellRange, NumberedRow, cell_name
from mcp_personal.tables.sheets import (
    MAX_CELLS_PER_SHEET,
    CellFlag,
    CellRemarks,
    Sheet,
    StoredRow,
)

STRAY_ROW_GAP = 100  # So many empty rows, or empty columns, set a lone cell apart from a table.
STRAY_COLUMN_GAP = 20
MAX_LABEL_CHARS = 500  # A longer merged text is a remark, and is not repeated in each row.


class StrayCell(NamedTuple):
    row: int
    column: int
    text: str


@dataclass
class SheetRows:
    """The rows of a sheet or CSV file. Merges and remarks count columns as the rows do."""

    rows: Iterable[NumberedRow]
    merges: list[CellRange] = field(default_factory=list)
    remarks: CellRemarks = field(default_factory=lambda: defaultdict(list))
    columns: Sequence[int] = ()  # Each one's column in the sheet.
    strays: list[StrayCell] = field(default_factory=list)

    def describe_strays(self) -> str:
        shown = [f"{cell_name(s.row, s.column)} ({brief(s.text, 40)!r})" for s in self.strays[:5]]
        more = len(self.strays) - len(shown)
        return ", ".join(shown) + (f" and {more:,} more" if more else "")


def stray_row_count(rows: Sequence[StoredRow]) -> int:
    """How many of the last rows hold one cell each, far below the rest."""
    count = 0
    for place in range(len(rows) - 1, 1, -1):
        if len(rows[place].columns) > 1 or len(rows) - place > count + 3:
            break
        if rows[place].number - rows[place - 1].number > STRAY_ROW_GAP:
            count = len(rows) - place
    return count


def first_stray_column(sizes: Counter[int]) -> float:
    """From where on the columns hold one cell each, far to the right of the rest."""
    first = float("inf")
    for left, column in reversed(list(pairwise(sorted(sizes)))):
        if sizes[column] > 1:
            return first
        if column - left > STRAY_COLUMN_GAP:
            first = column
    return first if sizes and max(sizes.values()) > 1 else float("inf")


def cells_in(row: StoredRow) -> Iterator[tuple[int, str]]:
    return zip(row.columns, row.texts.split("\0"), strict=True)


def split_off_strays(rows: list[StoredRow]) -> tuple[list[StoredRow], list[int], list[StrayCell]]:
    """The rows and the columns that tables may use, and the cells far from them."""
    end = len(rows) - stray_row_count(rows)
    sizes: Counter[int] = Counter()
    for shape, count in Counter(row.columns for row in rows[:end]).items():
        sizes.update(dict.fromkeys(shape, count))
    limit = first_stray_column(sizes)
    strays = []
    if max(sizes, default=0) >= limit:
        for row in (row for row in rows[:end] if max(row.columns) >= limit):
            strays += [StrayCell(row.number, n, text) for n, text in cells_in(row) if n >= limit]
    strays += [StrayCell(row.number, row.columns[0], row.texts) for row in rows[end:]]
    return rows[:end], sorted(column for column in sizes if column < limit), strays


def with_separators(used: list[int]) -> list[int]:
    """The columns in use, and one empty column for each gap, since gaps set groups apart."""
    columns = used[:1]
    for left, column in pairwise(used):
        columns += [left + 1, column] if column > left + 1 else [column]
    return columns


def dense_rows(rows: Iterable[StoredRow], columns: list[int]) -> Iterator[NumberedRow]:
    places = {column: place for place, column in enumerate(columns)}
    full_shape = tuple(columns)
    for row in rows:
        if row.columns == full_shape:
            yield row.number, row.texts.split("\0")
            continue
        cells = [""] * len(columns)
        for column, text in cells_in(row):
            if column in places:
                cells[places[column]] = text
        yield row.number, cells


def is_merged_label(text: str, column: int) -> bool:
    """Whether a merged cell names its rows. A number is an amount, but for a year at the left."""
    if is_number_cell(text):
        return column == 0 and is_year_cell(text)
    return len(text) <= MAX_LABEL_CHARS


def with_merged_labels(
    rows: Iterable[NumberedRow], merges: list[CellRange], remarks: CellRemarks
) -> Iterator[NumberedRow]:
    """Repeat a label in each row that it is merged over. A merged number stays in the first."""
    waiting = sorted((merge for merge in merges if merge.bottom > merge.top), reverse=True)
    labels: dict[int, tuple[int, str]] = {}  # By column: the last row that it covers, and its text.
    for number, cells in rows:
        for column, (bottom, text) in list(labels.items()):
            if number > bottom:
                del labels[column]
            elif is_merged_label(text, column):
                cells[column] = text
                remarks[column, CellFlag.MERGED_LABEL].append(number)
            else:
                remarks[column, CellFlag.MERGED_NUMBER].append(number)
        while waiting and waiting[-1].top <= number:
            merge = waiting.pop()
            if merge.top == number and cells[merge.left]:
                labels[merge.left] = merge.bottom, cells[merge.left]
        yield number, cells


def lay_out_sheet(sheet: Sheet, within: CellRange | None = None) -> SheetRows:
    """A sheet's rows, or those of one range of it. A sheet that is too large is given up."""
    stored = sorted(sheet.rows, key=attrgetter("number"))
    strays: list[StrayCell] = []
    if within:
        stored = [row for row in stored if row.number <= within.bottom]
        filled = set().union(*sheet.shapes)
        used = sorted(column for column in filled if within.left <= column <= within.right)
    else:
        stored, used, strays = split_off_strays(stored)
    if len(stored) * len(used) > MAX_CELLS_PER_SHEET:
        sheet.give_up(f"has rows and columns that span over {MAX_CELLS_PER_SHEET:,} cells")
        return SheetRows([])
    columns = with_separators(used)
    places = {column: place for place, column in enumerate(columns)}
    merges = [
        merge._replace(left=places[merge.left], right=bisect_right(columns, merge.right) - 1)
        for merge in sheet.merges
        if merge.left in places
    ]
    remarks: CellRemarks = defaultdict(list)
    for (column, remark), numbers in sheet.remarks.items():
        if column in places:
            remarks[places[column], remark] = numbers
    rows = dense_rows(stored, columns)
    if merges:
        rows = with_merged_labels(rows, merges, remarks)
    if within:
        rows = (row for row in rows if row[0] >= within.top)
    return SheetRows(rows, merges, remarks, columns, strays)
