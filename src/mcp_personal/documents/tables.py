"""Turns the tables of texts, slides, sheets and CSV files into passages."""

from collections.abc import Iterable, Sequence
from itertools import chain, compress, zip_longest
from typing import NamedTuple

from mcp_personal.documents.contents import Passage, asides_in, body_line
from mcp_personal.tables.cell_kinds import filled_cells
from mcp_personal.tables.grids import CellRange, MergedGrid, NumberedRow, TextRow
from mcp_personal.tables.heads import TableTop, count_titles
from mcp_personal.tables.layout import TOP_ROWS, find_tables

CELL_SEPARATOR = " | "
MIN_DATA_ROWS = 3
MAX_INNER_TABLE_CHARS = 200  # A table this small is only the text of the cell that it is in.
MAX_COLUMN_SPAN = 1_000  # As in HTML.


class TableCell(NamedTuple):
    passages: list[Passage]
    column_span: int = 1
    row_span: int = 1


def lay_out_cells(rows: Iterable[Sequence[TableCell]]) -> MergedGrid:
    """Each cell's text in its own column, with blanks where a merged cell reaches."""
    grid = MergedGrid([], [])
    last_covered: dict[int, int] = {}  # For a column, the last row that a merged cell covers.
    for number, cells in enumerate(rows, 1):
        row: TextRow = []
        for cell in cells:
            while last_covered.get(len(row), 0) >= number:
                row.append("")
            width = min(max(cell.column_span, 1), MAX_COLUMN_SPAN)
            if cell.row_span > 1 or width > 1:
                bottom = number + max(cell.row_span, 1) - 1
                grid.merges.append(CellRange(number, len(row), bottom, len(row) + width - 1))
                last_covered |= dict.fromkeys(range(len(row), len(row) + width), bottom)
            row += [body_line(cell.passages), *[""] * (width - 1)]
        grid.rows.append(row)
    return grid


def is_page_structure(passage: Passage, row_count: int) -> bool:
    """Whether a passage is more than a cell of data would hold, in a table of so many rows."""
    if passage.style == "table":
        return row_count < MIN_DATA_ROWS or sum(map(len, passage.lines)) > MAX_INNER_TABLE_CHARS
    return passage.level in (1, 2)


def document_table(rows: Sequence[Sequence[TableCell]]) -> list[Passage]:
    """A table in a text or on a slide. One that only arranges the page gives its contents."""
    inside = [passage for row in rows for cell in row for passage in cell.passages]
    is_one_column = all(len(row) < 2 for row in rows)
    if is_one_column or any(is_page_structure(passage, len(rows)) for passage in inside):
        return inside
    grid = lay_out_cells(rows)
    filled = [row for row in grid.rows if filled_cells(row)]
    if not filled:
        return asides_in(inside)
    start = count_titles(filled[:TOP_ROWS])
    if start == 1 and list(map(bool, without_empty_columns(filled[:2])[0])) == [False, True]:
        start = 0  # One head, beside an empty corner.
    table = table_passage(filled[start:], has_heads=len(filled) > start + 1)
    table.grid = grid
    titles = [Passage(list(map(title_line, filled[:start])))] if start else []
    return [*titles, table, *asides_in(inside)]


def one_line_cells(row: TextRow) -> TextRow:
    return [" ".join(cell.split()) for cell in row]


def title_line(row: TextRow) -> str:
    return CELL_SEPARATOR.join(filter(None, one_line_cells(row)))


def table_passage(
    cells: list[TextRow], has_heads: bool, numbers: Sequence[int] = (), is_whole: bool = True
) -> Passage:
    """Empty columns are dropped only from a whole table, so that its parts look alike."""
    if is_whole:
        cells = without_empty_columns(cells)
    lines = [CELL_SEPARATOR.join(row).strip() for row in cells]
    return Passage(lines, "table", cells=cells, columns=cells[0] if has_heads else [], rows=numbers)


def found_passages(top: TableTop, body: Iterable[NumberedRow], is_whole: bool) -> list[Passage]:
    """A table of a sheet, after its titles. Several rows of heads become one."""
    numbers = [number for number, _ in top.head_rows[:1]]
    cells = [list(top.heads)] if top.head_rows else []
    for number, row in chain([top.units] if top.units else [], body):
        numbers.append(number)
        cells.append(one_line_cells(row))
    has_heads = bool(top.head_rows and (top.data or top.units))
    passages = [table_passage(cells, has_heads, numbers, is_whole)] if cells else []
    if top.titles:
        lines = [title_line(row) for _, row in top.titles]
        passages.insert(0, Passage(lines, rows=[number for number, _ in top.titles]))
    return passages


def sheet_tables(rows: Iterable[NumberedRow], merges: Iterable[CellRange] = ()) -> list[Passage]:
    """The tables in a sheet's rows."""
    tables = (found_passages(top, body, is_whole=True) for top, body in find_tables(rows, merges))
    return list(chain.from_iterable(tables))


def without_empty_columns(grid: list[list[str]]) -> list[list[str]]:
    """Rows of one length, with no column that is empty in all of them."""
    used = [any(column) for column in zip_longest(*grid)]
    if all(used) and all(len(row) == len(used) for row in grid):
        return grid
    return [list(compress(row + [""] * (len(used) - len(row)), used)) for row in grid]
