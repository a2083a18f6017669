"""Divides the first rows of a table into titles, rows of heads, a row of units, and data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from mcp_personal.tables.cell_kinds import (
    cell_at,
    filled_cells,
    filled_columns,
    has_amount,
    has_value,
    is_number_cell,
    is_year_cell,
    number_columns,
)
from mcp_personal.tables.grids import CellRange, NumberedRow, TextRow

MAX_HEAD_ROWS = 4
UNIT_CELL = re.compile(
    r"[(\[]?(?:in )?(?:[%‰$€£¥]|° ?[CF]?|USD|EUR|GBP|CHF|JPY|pcs|ppm|min|sec|lbs?|ft|mph|bar"
    r"|[kMGcmµμn]?(?:g|m|s|l|L|t|h|Wh?|V|Hz|Pa|J|B|mol)(?:\^?[23²³])?(?:/\w{1,4})?)[)\]]?"
)

MergesByRow = dict[int, list[CellRange]]  # By the row in which each begins.


@dataclass
class TableTop:
    titles: list[NumberedRow]
    head_rows: list[NumberedRow]  # Empty if the table has no header.
    heads: list[str]  # One for each column, joined from those rows.
    units: NumberedRow | None
    data: list[NumberedRow]

    @cached_property
    def number_columns(self) -> set[int]:
        return number_columns(cells_of(self.data))

    @cached_property
    def used_columns(self) -> set[int]:
        return filled_columns(self.heads).union(*map(filled_columns, cells_of(self.data)))


def cells_of(rows: Sequence[NumberedRow]) -> list[TextRow]:
    return [cells for _, cells in rows]


def is_detail_row(row: TextRow) -> bool:
    """Whether a row is like `Account:, 1234`, or a comment."""
    first = filled_cells(row)[0]
    return first.endswith(":") or first.startswith("# ")


def count_titles(rows: Sequence[TextRow]) -> int:
    """How many of the rows at the top are too sparse to be part of the table."""
    sizes = [len(filled_cells(row)) for row in rows]
    # The fullest row but one, so that a single ragged row does not set the width.
    width = sorted(sizes)[-2] if len(sizes) > 2 else max(sizes)
    return next(
        place
        for place, size in enumerate(sizes)
        if size >= width or (2 * size > width and not is_detail_row(rows[place]))
    )


def is_data_row(row: TextRow, below: Sequence[TextRow]) -> bool:
    """Whether a row has numbers just where the rows below it do. Years are common heads."""
    cells = [cell for column in number_columns(below) if has_value(cell := cell_at(row, column))]
    return all(map(is_number_cell, cells)) and not all(map(is_year_cell, cells))


def repeated_cells(row: TextRow) -> set[str]:
    return {cell for cell, count in Counter(filled_cells(row)).items() if count > 1}


def is_group_row(upper: NumberedRow, lower: NumberedRow, merges: MergesByRow) -> bool:
    """Whether a sparse row names groups of the heads below it, as Budget does H1 and H2."""
    number, cells = upper
    labels = filled_columns(cells)
    if number + 1 != lower[0] or has_amount(cells) or is_detail_row(cells):
        return False
    edge = min(filled_columns(lower[1]))  # A title begins there, and may have a date beside it.
    if max(labels) <= edge:
        return False
    spanning = {merge.left for merge in merges.get(number, []) if merge.right > merge.left}
    if repeated_cells(lower[1]) or len(spanning) > 1:
        return True
    return len(labels) > 1 and is_merged_into(upper, lower, merges)


def is_merged_into(upper: NumberedRow, lower: NumberedRow, merges: MergesByRow) -> bool:
    """Whether the merged cells of a row of heads show that the header goes on below."""
    own = merges.get(upper[0], [])
    if any(merge.bottom >= lower[0] for merge in own):
        return True
    spans = [set(range(merge.left, merge.right + 1)) for merge in own]
    below = filled_columns(lower[1])
    single_heads = filled_columns(upper[1]).difference(*spans)
    is_divided = any(len(span & below) > 1 for span in spans)
    return is_divided and not single_heads & below and not has_amount(lower[1])


def words_over_numbers(row: TextRow, below: Sequence[TextRow]) -> dict[int, str]:
    """A row's cells in the columns of numbers, if it has no amount and they begin just below."""
    start = next((n for n, cells in enumerate(below[:MAX_HEAD_ROWS]) if has_amount(cells)), None)
    if start is None or has_amount(row):
        return {}
    cells = {column: cell_at(row, column) for column in number_columns(below[start:])}
    return {column: cell for column, cell in cells.items() if has_value(cell)}


def is_subhead_row(upper: TextRow, lower: TextRow, below: Sequence[TextRow]) -> bool:
    """Whether `lower` tells apart columns of numbers that `upper` leaves blank or names alike."""
    words = words_over_numbers(lower, below)
    unclear_heads = {"", *repeated_cells(upper)}
    return len(words) > 1 and any(cell_at(upper, column) in unclear_heads for column in words)


def is_units_row(row: TextRow, below: Sequence[TextRow]) -> bool:
    """Whether the row under the heads gives units. A row such as `Ann, absent` is data."""
    words = words_over_numbers(row, below)
    if not words or not has_amount(below[0]) or any(map(is_year_cell, row)):
        return False
    if all(map(UNIT_CELL.fullmatch, words.values())):
        return True
    others = [cell for column, cell in enumerate(row) if column not in words and has_value(cell)]
    has_label = any(not re.fullmatch(r"(?i)[(\[].*|units?:?", cell.strip()) for cell in others)
    return not has_label and len(filled_cells(below[0])) > 1


def spread_labels(row: NumberedRow, lower: TextRow, merges: MergesByRow) -> TextRow:
    """A row of group labels, with each label repeated over all the columns of its group."""
    number, cells = row
    labels = [cell_at(cells, column) for column in range(max(len(cells), len(lower)))]
    spans = [merge for merge in merges.get(number, []) if merge.right > merge.left]
    for span in spans:
        for column in range(span.left + 1, min(span.right + 1, len(labels))):
            labels[column] = labels[span.left]
    repeated = repeated_cells(lower)
    if spans or not repeated:
        return labels
    # With no merges to go by, a label stands at the left end of its group, or else at the right.
    for column in range(1, len(labels)):
        if not labels[column] and cell_at(lower, column) and cell_at(lower, column - 1):
            labels[column] = labels[column - 1]
    for column in reversed(range(len(labels) - 1)):
        if not labels[column] and cell_at(lower, column) in repeated:
            labels[column] = labels[column + 1]
    return labels


def join_heads(rows: Sequence[NumberedRow], merges: MergesByRow) -> list[str]:
    """One head for each column: Actual above H1 gives `Actual H1`."""
    levels = cells_of(rows[-1:])
    for row in reversed(rows[:-1]):
        levels.insert(0, spread_labels(row, levels[0], merges))
    heads = []
    for cells in zip_longest(*levels, fillvalue=""):
        parts = dict.fromkeys(" ".join(cell.split()) for cell in cells)
        heads.append(" ".join(filter(None, parts)))
    return heads


def header_bounds(rows: Sequence[NumberedRow], merges: MergesByRow) -> tuple[int, int]:
    """Where the rows of heads start and end. The two are equal if there are none."""
    cells = cells_of(rows)
    start = count_titles(cells)
    end = start + 1
    if is_data_row(cells[start], cells[end:]):
        # A header with many blank heads passes for a title.
        if not start or len(cells[start - 1]) != len(cells[start]):
            return start, start
        start, end = start - 1, start
    while end < min(len(rows) - 1, start + MAX_HEAD_ROWS) and (
        is_merged_into(rows[end - 1], rows[end], merges)
        or is_subhead_row(cells[end - 1], cells[end], cells[end + 1 :])
    ):
        end += 1
    while start and is_group_row(rows[start - 1], rows[start], merges):
        start -= 1
    return start, end


def read_top(rows: list[NumberedRow], merges: MergesByRow) -> TableTop:
    """`rows` are the first of one table, and none of them is empty."""
    start, end = header_bounds(rows, merges)
    head_rows, data = rows[start:end], rows[end:]
    units = None
    below = [cells for cells in cells_of(data[1:]) if cells not in cells_of(head_rows)]
    if head_rows and data and is_units_row(data[0][1], below):
        units = data.pop(0)
    return TableTop(rows[:start], head_rows, join_heads(head_rows, merges), units, data)
