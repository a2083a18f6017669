"""Tables in a page's text, where a row is a line such as `Net income | 5,363 | 4,869`."""

import re
from collections.abc import Sequence

from mcp_personal.library.text.headings import CELL_BORDER, MAX_HEADING_LINE, TEXT_ROW

MAX_QUOTED_HEADS = 4
MAX_CAPTION_LINES = 3
MAX_CAPTION_CHARS = 160
# A cell that holds one amount. A year is more likely to head a column.
FIGURE_CELL = re.compile(r"(?!(19|20)\d\d$)[^\w]*\d[\d\W]*")
LONE_SIGN = re.compile(r"(?<=[$€£¥(])\s*\n|\n(?=[%)]+\s*(?:\n|$))")


def has_cells(line: str) -> bool:
    return CELL_BORDER in line


def join_cell_lines(text: str) -> str:
    """Make rows of a table that has each figure on a line of its own, as older indexes do."""

    def as_row(row: re.Match[str]) -> str:
        label, rest = row.groups()
        if not rest or len(label) > 2 * MAX_HEADING_LINE or has_cells(row[0]):
            return row[0]
        cells = [cell.strip() for cell in LONE_SIGN.sub("", rest).split("\n") if cell.strip()]
        if sum(any(map(str.isdigit, cell)) for cell in cells) < 2:
            return row[0]
        return CELL_BORDER.join([label.strip(), *cells])

    return TEXT_ROW.sub(as_row, text)


def table_around(lines: Sequence[str], row: int) -> range:
    """The lines of the table that has this row."""
    first, end = row, row + 1
    while first > 0 and has_cells(lines[first - 1]):
        first -= 1
    while end < len(lines) and has_cells(lines[end]):
        end += 1
    return range(first, end)


def head_rows(lines: Sequence[str], table: range) -> list[int]:
    """The rows above the first figure, or in a table of words the first row."""
    heads = [table.start]
    for row in table[1 : MAX_QUOTED_HEADS + 1]:
        _, *cells = (cell.strip() for cell in lines[row].split("|"))
        if any(map(FIGURE_CELL.fullmatch, cells)):
            return heads
        if any(cells):  # Else it is a subheading in the first column.
            heads.append(row)
    return heads if not lines[table.start].partition("|")[0].strip() else heads[:1]


def caption_lines(lines: Sequence[str], table: range) -> list[int]:
    """The lines just above a table, which give its title and unit: `(in millions)`."""
    caption: list[int] = []
    size = 0
    for number in reversed(range(table.start)):
        if not (line := lines[number].strip()):
            continue
        size += len(line)
        is_full = len(caption) == MAX_CAPTION_LINES or (caption and size > MAX_CAPTION_CHARS)
        if is_full or has_cells(lines[number]) or len(line) > 2 * MAX_CAPTION_CHARS:
            break
        caption.insert(0, number)
    return caption
