"""What a cell's text looks like: a number, a year, a word, or a mark for a missing value."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from mcp_personal.tables.grids import TextRow

# A number with a sign, a currency or a unit, however it is written.
NUMBER_LIKE = re.compile(
    r"(?:[^\w\s]{0,2} ?\(?|-?[A-Z]{3} ?(?=\d+[.,]\d))"
    r"\d[\d.,'’\s]*+(?:[eE][-+]?\d+)?(?:[^\w\s]{1,2}|(?<=\s)\D{1,4})?"
)
YEAR_CELL = re.compile(r"(?:19|20)\d\d")
# What people, statistics programs, databases and spreadsheets write for a missing value.
MISSING_MARK = (
    r"(?i:nan|nat|n/?a|n\.a\.|<na>|null|\(null\)|none|nil|\\n|-{1,3}|[\u2013\u2014\u2026?]|\.{1,3}"
    r"|#(?:n/a|div/0!|value!|ref!|num!|name\?|null!))"
)
MISSING_CELL = re.compile(MISSING_MARK)


def filled_cells(row: TextRow) -> list[str]:
    return list(filter(None, map(str.strip, row)))


def filled_columns(row: TextRow) -> set[int]:
    return {column for column, cell in enumerate(row) if cell.strip()}


def cell_at(row: TextRow, column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def has_value(cell: str) -> bool:
    text = cell.strip()
    return bool(text) and not MISSING_CELL.fullmatch(text)


def is_number_cell(cell: str) -> bool:
    return bool(NUMBER_LIKE.fullmatch(cell.strip()))


def is_year_cell(cell: str) -> bool:
    return bool(YEAR_CELL.fullmatch(cell.strip()))


def has_amount(row: TextRow) -> bool:
    """Whether a row has a number other than a year. A year may well head a column."""
    return any(is_number_cell(cell) and not is_year_cell(cell) for cell in row)


def number_columns(rows: Sequence[TextRow]) -> set[int]:
    """The columns that have values, all of them numbers."""
    found = set()
    for column, cells in enumerate(zip_longest(*rows, fillvalue="")):
        is_number = (is_number_cell(cell) for cell in cells if has_value(cell))
        if next(is_number, False) and all(is_number):
            found.add(column)
    return found
