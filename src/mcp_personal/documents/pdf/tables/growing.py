"""A table to which later pages add rows: whether a part belongs to it, and where its cells go."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from mcp_personal.documents.pdf.layout.phrases import PhraseLine
from mcp_personal.documents.pdf.tables.areas import is_value
from mcp_personal.documents.pdf.tables.columns import stands_in_columns
from mcp_personal.documents.pdf.tables.parts import TablePart

CONTINUED = re.compile(r"(?i)\bcont(?:inued\b|['’]d\b|d?\.)")
PAGE_NUMBER = re.compile(r"(?i)\bpage [0-9]+(?: of [0-9]+)?")
MIN_FITTING_SHARE = 0.95  # Of a part's cells, which must stand in the columns of the first page.


@dataclass
class PdfTable:
    title: str  # The short line above it, if there is one.
    columns: list[str]  # Empty where a column has no head.
    rows: list[list[str]] = field(default_factory=list)
    pages: list[int] = field(default_factory=list)  # Each row's physical page, counted from 1.
    problem: str = ""  # If it could not be read whole: the end of a sentence about it.


def head_words(heads: Sequence[str]) -> list[str]:
    """The words of a table's heads, less those of a page's header that stood close above them."""
    return re.findall(r"\w+", CONTINUED.sub("", PAGE_NUMBER.sub("", " ".join(heads))))


class GrowingTable:
    def __init__(self, first: TablePart, title: str) -> None:
        self.first = first
        self.columns = first.table.columns
        self.last_page = first.page_number
        self.table = PdfTable(title, first.heads or [""] * len(self.columns))
        self.add_rows(first, first.rows[first.head_count :])

    def flag(self, problem: str) -> None:
        self.table.problem = self.table.problem or problem

    def repeated_rows(self, part: TablePart) -> int:
        """How many of a part's first rows repeat the heads of the table's first page."""
        if part.heads and head_words(part.heads) == head_words(self.first.heads):
            return part.head_count
        first_heads = self.first.rows[: max(1, self.first.head_count)]
        if part.rows[: len(first_heads)] == first_heads:
            return len(first_heads)
        # Of heads in several rows, later pages may repeat only the last.
        return 1 if part.rows[0] == first_heads[-1] else 0

    def fits(self, part: TablePart) -> bool:
        lines = [line for line in part.area.lines if len(line) > 1]
        fitting = sum(stands_in_columns(line, self.columns) for line in lines)
        return fitting >= MIN_FITTING_SHARE * len(lines)

    def is_row(self, line: PhraseLine) -> bool:
        """Whether a line that was found in no table looks like a row of this one."""
        if self.first.value_columns and not any(map(is_value, line)):
            return False
        return len(line) > max(1, len(self.columns) / 2) and stands_in_columns(line, self.columns)

    def is_in_later_columns(self, line: PhraseLine) -> bool:
        """Whether a line could be wrapped text of cells. A label or a note starts at the left."""
        return line[0].left > self.columns[0].right and stands_in_columns(line, self.columns)

    def extend(self, part: TablePart, labels: Sequence[str] = ()) -> bool:
        """Add a part's rows, with any labels above them, unless it starts another table."""
        if not self.repeated_rows(part) and part.has_sure_heads():
            return False
        if self.fits(part):
            # A page without heads cannot tell a blank column, or debits from credits, by itself.
            part = part.in_columns(self.columns)
        elif not self.is_shifted(part):
            self.flag(f"may go on in the next table, from physical page {part.page_number}")
            return False
        repeated = self.repeated_rows(part)
        if repeated and not any(self.table.columns):  # Only now is the first row known for heads.
            self.table.columns = self.table.rows.pop(0)
            del self.table.pages[0]
        rows = part.rows[repeated:]
        if rows and self.is_rest_of_last_row(rows[0]):
            self.finish_last_row(rows.pop(0))
        blanks = [""] * (len(self.columns) - 1)
        self.add_rows(part, [[label, *blanks] for label in labels] + rows)
        return True

    def is_shifted(self, part: TablePart) -> bool:
        """Whether a part has the same columns in other places. Facing pages have different
        margins, and some programs set each page's widths anew."""
        if len(part.table.columns) != len(self.columns):
            return False
        return part.value_columns == self.first.value_columns or bool(self.repeated_rows(part))

    def is_rest_of_last_row(self, row: Sequence[str]) -> bool:
        """Whether a part's first row is only the end of cells that the page break cut."""
        if row[0] or not self.table.rows or not self.table.rows[-1][0]:
            return False
        filled = {column for column, cell in enumerate(row) if cell}
        is_wrapped = all(self.table.rows[-1][column] for column in filled)
        is_sparse = 2 * len(filled) <= len(row)
        return is_wrapped and is_sparse and filled.isdisjoint(self.first.value_columns)

    def finish_last_row(self, ends: Sequence[str]) -> None:
        pairs = zip(self.table.rows[-1], ends, strict=True)
        self.table.rows[-1] = [f"{start} {end}".strip() for start, end in pairs]

    def take_wrapped_line(self, line: PhraseLine) -> bool:
        """Add a line to the last row, if it starts just where the text of that row's cells does."""
        row = [
            " ".join(cell.text for cell in line if abs(cell.left - column.left) < 1)
            for column in self.columns
        ]
        if sum(map(bool, row)) < len(line) or not self.is_rest_of_last_row(row):
            return False
        self.finish_last_row(row)
        return True

    def add_rows(self, part: TablePart, rows: Sequence[list[str]]) -> None:
        self.table.rows += rows
        self.table.pages += [part.page_number] * len(rows)
        self.last_page = part.page_number
        if part.has_unsure_cells():
            self.flag(f"has columns that could not be told apart on physical page {self.last_page}")
