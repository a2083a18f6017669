"""Places in a grid of cells. Rows count from 1, as a spreadsheet shows them, and columns from 0."""

import re
from functools import lru_cache
from typing import NamedTuple

LAST_SHEET_ROW = 2**31  # A CSV file has no limit of its own.
LAST_SHEET_COLUMN = 18_277  # ZZZ.
CELL_RANGE_TEXT = re.compile(r"([A-Z]{0,3})(\d{0,10})(?::([A-Z]{0,3})(\d{0,10}))?")

TextRow = list[str]
NumberedRow = tuple[int, TextRow]


class CellRange(NamedTuple):
    """A rectangle of cells, with both its ends."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def parse(cls, text: str) -> "CellRange | None":
        """The range that A8:H17, B7, A:C, A8:H or 8:17 names."""
        found = CELL_RANGE_TEXT.fullmatch(text.upper().replace("$", ""))
        if not found or not (found[1] or found[2]):
            return None
        left, top, right, bottom = found.groups()
        if right is None:
            right, bottom = left, top
        rows = sorted([int(top or 1), int(bottom or LAST_SHEET_ROW)])
        last_column = column_index(right) if right else LAST_SHEET_COLUMN
        columns = sorted([column_index(left or "A"), last_column])
        return cls(rows[0], columns[0], rows[1], columns[1])


class MergedGrid(NamedTuple):
    """A document's table. A merged cell's text is in its first place, and the others are empty."""

    rows: list[TextRow]
    merges: list[CellRange]


@lru_cache(maxsize=LAST_SHEET_COLUMN)
def column_index(letters: str) -> int:
    """0 for A, 26 for AA."""
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def column_letters(column: int) -> str:
    letters = ""
    while column >= 0:
        letters = chr(ord("A") + column % 26) + letters
        column = column // 26 - 1
    return letters


def cell_name(row: int, column: int) -> str:
    """B7 for row 7 and column 1."""
    return f"{column_letters(column)}{row}"
