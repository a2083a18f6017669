"""A PDF's tables as rows of text, for SQL. A table that runs over many pages is one table."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile

from mcp_personal.core.calls import warn
from mcp_personal.documents.pdf.file import PdfSource, open_pdf
from mcp_personal.documents.pdf.layout.phrases import PhraseLine
from mcp_personal.documents.pdf.page_lists import physical_pages
from mcp_personal.documents.pdf.tables.areas import TableArea, is_value
from mcp_personal.documents.pdf.tables.columns import attach_signs, columns_under
from mcp_personal.documents.pdf.tables.parts import TablePage, TablePart, read_table_page
from mcp_personal.documents.pdf.tables.rows import PageTable

MAX_TITLE_CHARS = 80
SMALL_PRINT = 0.9  # Of the size of a table's letters.
NEIGHBOUR_PAGES = 2  # So many before and after a page are searched for its header and footer.
CONTINUED = re.compile(r"(?i)\bcont(?:inued\b|['’]d\b|d?\.)")
PAGE_NUMBER = re.compile(r"(?i)\bpage [0-9]+(?: of [0-9]+)?")


@dataclass
class PdfTable:
    title: str  # The short line above it, if there is one.
    columns: list[str]  # Empty where a column has no head.
    rows: list[list[str]] = field(default_factory=list)
    pages: list[int] = field(default_factory=list)  # Each row's physical page, counted from 1.
    problem: str = ""  # If it could not be read whole: the end of a sentence about it.


def pdf_tables(file: PdfSource, password: str = "") -> list[PdfTable]:
    """A worker's job: every table in a PDF."""
    pdf = open_pdf(file, password)
    pages = (read_table_page(pdf, index) for index in range(pdf.page_count))
    joiner = TableJoiner()
    unread = defaultdict(list)
    for page, neighbours in with_neighbours(pages):
        joiner.add_page(page, body_lines(page, neighbours))
        if page.kind != "text":
            unread["is a scan, garbled or damaged, so its tables are missing"].append(page.index)
        elif page.has_torn_rows:
            unread["has rows that could not be read as a table"].append(page.index)
    for problem, indices in unread.items():
        warn(f"{file}: {physical_pages(indices)} {problem}. Look at it with render_page.")
    return [table for table in joiner.tables if table.rows]


def with_neighbours(pages: Iterator[TablePage]) -> Iterator[tuple[TablePage, list[TablePage]]]:
    """Each page with those around it. Only these few are in memory at a time."""
    before: list[TablePage] = []
    ahead = list(islice(pages, NEIGHBOUR_PAGES))
    while ahead:
        page, *ahead = [*ahead, *islice(pages, 1)]
        yield page, before + ahead
        before = [*before, page][-NEIGHBOUR_PAGES:]


def line_text(line: PhraseLine) -> str:
    return " ".join(phrase.text for phrase in line)


def body_lines(page: TablePage, neighbours: Sequence[TablePage]) -> list[PhraseLine]:
    """The lines outside a page's tables, less its header, its footer and any `continued`."""

    def words_of(line: PhraseLine) -> str:
        return re.sub("[0-9]+", "", line_text(line))

    repeated = {words_of(line) for other in neighbours for line in other.other_lines}

    def is_furniture(line: PhraseLine) -> bool:
        is_page_number = re.fullmatch(r"(?i)\W*(?:page)?\W*(?:of)?\W*", words_of(line))
        if is_page_number and len(line) == 1:
            return True
        return words_of(line) in repeated or bool(CONTINUED.search(line_text(line)))

    return [line for line in page.other_lines if not is_furniture(line)]


def head_words(heads: Sequence[str]) -> list[str]:
    """The words of a table's heads, less those of a page's header that stood close above them."""
    return re.findall(r"\w+", CONTINUED.sub("", PAGE_NUMBER.sub("", " ".join(heads))))


@dataclass
class OpenTable:
    """A table to which the next page may add rows."""

    table: PdfTable
    first: TablePart

    def repeated_rows(self, part: TablePart) -> int:
        """How many of a part's first rows repeat the heads of the table's first page."""
        if part.heads and head_words(part.heads) == head_words(self.first.heads):
            return part.head_count
        first_heads = self.first.rows[: max(1, self.first.head_count)]
        if part.rows[: len(first_heads)] == first_heads:
            return len(first_heads)
        # Of heads in several rows, later pages may repeat only the last.
        return 1 if part.rows[0] == first_heads[-1] else 0

    def column_places(self, part: TablePart) -> list[int] | None:
        """Which of the table's columns each column of a part continues, or None if they differ."""
        ours, theirs = self.first.table.columns, part.table.columns
        under = [columns_under(column.left, column.right, ours) for column in theirs]
        if len(ours) == len(theirs):
            is_aligned = all(index in columns for index, columns in enumerate(under))
            # Facing pages have different margins, and some programs set each page's widths anew.
            is_alike = part.value_columns == self.first.value_columns
            if is_aligned or is_alike or self.repeated_rows(part):
                return list(range(len(ours)))
        # A column that is blank on a whole page is not found there.
        places = [columns[0] for columns in under if len(columns) == 1]
        return places if len(set(places)) == len(theirs) else None

    def add_rows(self, part: TablePart, rows: Sequence[list[str]], places: Sequence[int]) -> None:
        for row in rows:
            cells = dict(zip(places, row, strict=True))
            self.table.rows.append([cells.get(n, "") for n in range(len(self.table.columns))])
            self.table.pages.append(part.page)
        if part.has_unsure_cells():
            self.flag(f"has columns that could not be told apart on physical page {part.page}")

    def extend(self, part: TablePart) -> bool:
        """Add a part's rows, unless it is the start of another table."""
        repeated = self.repeated_rows(part)
        if not repeated and part.has_sure_heads():
            return False
        places = self.column_places(part)
        if places is None:
            self.flag(f"may go on in the next table, from physical page {part.page}")
            return False
        if repeated and not any(self.table.columns):  # Only now is the first row known for heads.
            self.table.columns = self.table.rows.pop(0)
            del self.table.pages[0]
        self.add_rows(part, part.rows[repeated:], places)
        return True

    def is_row(self, line: PhraseLine) -> bool:
        """Whether a line that was found in no table has its cells in this table's columns."""
        columns, cells = self.first.table.columns, attach_signs(line)
        under = [columns_under(cell.left, cell.right, columns) for cell in cells]
        places = {each[0] for each in under if len(each) == 1}
        if self.first.value_columns and not any(map(is_value, cells)):
            return False
        return len(cells) == len(places) > max(1, len(columns) / 2)

    def flag(self, problem: str) -> None:
        self.table.problem = self.table.problem or problem


@dataclass
class TableJoiner:
    """Takes the pages in order, and gathers their tables."""

    tables: list[PdfTable] = field(default_factory=list)
    current: OpenTable | None = None  # The last table, if no other text has come after it yet.

    def add_page(self, page: TablePage, lines: Sequence[PhraseLine]) -> None:
        if page.kind != "text" or page.has_torn_rows:
            self.flag_missing_rows(page)
        start = -math.inf  # The bottom of the last table on this page.
        for part in page.parts:
            self.add_lines(page, lines_from_to(lines, start, part.top))
            is_beside_last = part.top <= start
            if is_beside_last or not self.current or not self.current.extend(part):
                self.begin(part, table_title(lines_from_to(page.other_lines, start, part.top)))
            start = part.bottom
        self.add_lines(page, lines_from_to(lines, start, math.inf))

    def flag_missing_rows(self, page: TablePage) -> None:
        if self.current:
            self.current.flag(f"may lack rows from physical page {page.index + 1}")

    def add_lines(self, page: TablePage, lines: Sequence[PhraseLine]) -> None:
        """Text after a table ends it, but the small print of footnotes does not. Nor does a last
        row that is alone on its page, and so was too little to be found as a table."""
        for line in lines:
            if not self.current:
                return
            if self.current.is_row(line):
                table = PageTable(TableArea([line], is_drawn_by_rows=True), page.rules)
                if not self.current.extend(TablePart(table, page.index + 1, compounds=())):
                    self.flag_missing_rows(page)
            elif line[0].size > SMALL_PRINT * self.current.first.size:
                self.current = None

    def begin(self, part: TablePart, title: str) -> None:
        table = PdfTable(title, part.heads or [""] * len(part.table.columns))
        self.tables.append(table)
        self.current = OpenTable(table, part)
        self.current.add_rows(part, part.rows[part.head_count :], range(len(table.columns)))


def lines_from_to(lines: Sequence[PhraseLine], top: float, bottom: float) -> list[PhraseLine]:
    return [line for line in lines if top < line[0].baseline < bottom]


def table_title(lines_above: Sequence[PhraseLine]) -> str:
    """The nearest heading among the few lines above a table, or else a short line just above."""
    short = list(takewhile(lambda line: len(line_text(line)) <= MAX_TITLE_CHARS, lines_above[::-1]))
    titles = [line for line in short[:4] if re.fullmatch(r"[^\W\da-z].*[^:.]", line_text(line))]
    bold = [line for line in titles if all(phrase.is_bold for phrase in line)]
    return line_text((bold or titles)[0]) if titles else ""
