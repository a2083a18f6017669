"""Turns grids of cells into passages: lays out merged cells, and finds the column heads."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, pairwise, zip_longest
from typing import NamedTuple

from mcp_personal.documents.contents import Passage, asides_in, body_line

CELL_SEPARATOR = " | "
MAX_TITLE_ROWS = 20  # How far down a table its heads are looked for.
MAX_COLUMN_SPAN = 1_000  # As in HTML.
# A number, but no year, which may well head a column.
AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)[-+($€£ ]*\d[\d.,' ]*[%)€ ]*")


class TableCell(NamedTuple):
    passages: list[Passage]
    column_span: int = 1
    row_span: int = 1


def lay_out_cells(rows: Iterable[Sequence[TableCell]]) -> list[list[str]]:
    """Each cell's text in its own column, with blanks where a merged cell reaches."""
    grid = []
    covered_until: dict[int, int] = {}  # For a column, the first row that is free again.
    for number, cells in enumerate(rows):
        row: list[str] = []
        for cell in cells:
            while covered_until.get(len(row), 0) > number:
                row.append("")
            width = min(max(cell.column_span, 1), MAX_COLUMN_SPAN)
            if cell.row_span > 1:
                columns = range(len(row), len(row) + width)
                covered_until |= dict.fromkeys(columns, number + cell.row_span)
            row += [body_line(cell.passages), *[""] * (width - 1)]
        grid.append(row)
    return grid


def is_page_structure(passage: Passage) -> bool:
    """Whether a passage is more than a cell of data would hold."""
    return passage.style == "table" or passage.level in (1, 2)


def document_table(rows: Sequence[Sequence[TableCell]]) -> list[Passage]:
    """A table in a text or on a slide. One that only arranges the page gives its contents."""
    inside = [passage for row in rows for cell in row for passage in cell.passages]
    is_one_column = all(len(row) < 2 for row in rows)
    if is_one_column or any(map(is_page_structure, inside)):
        return inside
    grid = [row for row in lay_out_cells(rows) if any(row)]
    return table_passages(grid, ()) + asides_in(inside)


def sheet_tables(rows: Iterable[tuple[int, Sequence[str]]]) -> list[Passage]:
    """The tables in a sheet's numbered rows."""
    numbers, grid = [], []
    for number, cells in rows:
        if any(row := [" ".join(cell.split()) for cell in cells]):
            numbers.append(number)
            grid.append(row)
    bounds = pairwise([0, *later_table_starts(grid, numbers), len(grid)])
    return [p for start, end in bounds for p in table_passages(grid[start:end], numbers[start:end])]


def has_amount(row: Sequence[str]) -> bool:
    return any(map(AMOUNT.fullmatch, row))


def count_filled(row: Sequence[str]) -> int:
    return len(row) - row.count("")


def later_table_starts(grid: Sequence[list[str]], numbers: Sequence[int]) -> Iterator[int]:
    """Where amounts give way to a gap, and then to new heads with a title above them or none."""
    for index in range(1, len(grid) - 1):
        if numbers[index] > numbers[index - 1] + 1 and has_amount(grid[index - 1]):
            head = index + 1 if count_filled(grid[index]) == 1 else index
            heads, *below = grid[head : head + 2]
            is_full = below and count_filled(heads) >= max(2, count_filled(below[0]) - 1)
            if is_full and has_amount(below[0]) and not has_amount(heads):
                yield index


def table_passages(grid: list[list[str]], numbers: Sequence[int]) -> list[Passage]:
    """A table, after the titles that stand above its heads. A sheet's rows have `numbers`."""
    if not grid:
        return []
    sizes = [count_filled(row) for row in grid[:MAX_TITLE_ROWS]]
    first = next(index for index, size in enumerate(sizes) if 2 * size > max(sizes) or size > 2)
    if first == 1 and [bool(cell) for cell in without_empty_columns(grid[:2])[0]] == [False, True]:
        first = 0  # One head, beside an empty corner.
    titles = [CELL_SEPARATOR.join(filter(None, row)) for row in grid[:first]]
    cells = without_empty_columns(grid[first:])
    has_heads = len(cells) > 1 and not (numbers and has_amount(cells[0]))
    table = Passage(
        [CELL_SEPARATOR.join(row).strip() for row in cells],
        "table",
        cells=cells,
        columns=cells[0] if has_heads else [],
        rows=numbers[first:],
    )
    return [Passage(titles, rows=numbers[:first]), table] if titles else [table]


def without_empty_columns(grid: list[list[str]]) -> list[list[str]]:
    """Rows of one length, with no column that is empty in all of them."""
    used = [any(column) for column in zip_longest(*grid)]
    if all(used) and all(len(row) == len(used) for row in grid):
        return grid
    return [list(compress(row + [""] * (len(used) - len(row)), used)) for row in grid]
