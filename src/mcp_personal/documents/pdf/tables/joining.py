"""A PDF's tables as rows of text, for SQL. A table that runs over many pages is one table."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise, takewhile

from mcp_personal.core.calls import warn
from mcp_personal.documents.pdf.file import PdfSource, open_pdf
from mcp_personal.documents.pdf.layout.paragraphs import gather_paragraphs
from mcp_personal.documents.pdf.layout.phrases import PhraseLine, level_lines
from mcp_personal.documents.pdf.layout.torn_rows import torn_rows
from mcp_personal.documents.pdf.page_lists import physical_pages
from mcp_personal.documents.pdf.tables.areas import (
    MAX_WRAP_GAP,
    TableArea,
    line_gap,
    split_off_tables,
)
from mcp_personal.documents.pdf.tables.columns import stands_in_columns
from mcp_personal.documents.pdf.tables.furniture import (
    PagePhrases,
    body_phrases,
    count_same_gaps,
    line_text,
    read_page_phrases,
    recurs,
    with_neighbours,
)
from mcp_personal.documents.pdf.tables.growing import CONTINUED, PAGE_NUMBER, GrowingTable, PdfTable
from mcp_personal.documents.pdf.tables.parts import LoneRow, TablePart

MAX_TITLE_CHARS = 80
MAX_TITLE_DISTANCE = 4  # In lines above the table.
MAX_LABEL_LINES = 2  # Between two groups of one table's rows.
SMALL_PRINT = 0.9  # Of the size of a table's letters.


def pdf_tables(file: PdfSource, password: str = "") -> list[PdfTable]:
    """A worker's job: every table in a PDF."""
    pdf = open_pdf(file, password)
    pages = (read_page_phrases(pdf, index) for index in range(pdf.page_count))
    joiner = TableJoiner()
    for page, neighbours in with_neighbours(pages):
        joiner.add_page(page, neighbours)
    for problem, indices in joiner.unread_pages.items():
        warn(f"{file}: {physical_pages(indices)} {problem}. Look at it with render_page.")
    return [table for table in joiner.tables if table.rows]


@dataclass
class TableJoiner:
    """Takes the pages in order, and gathers their tables."""

    tables: list[PdfTable] = field(default_factory=list)
    unread_pages: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    last: GrowingTable | None = None
    text_since: list[str] = field(default_factory=list)  # The lines after the last table's rows.

    def add_page(self, page: PagePhrases, neighbours: Sequence[PagePhrases]) -> None:
        areas, rest = split_off_tables(body_phrases(page, neighbours))
        parts = sorted((TablePart(area, page) for area in areas), key=lambda part: part.top)
        lines = level_lines(rest)
        start = -math.inf  # The bottom of the last table on this page.
        for part in parts:
            above = [line for line in lines if start < line[0].baseline < part.top]
            part = with_rows_above(part, above)
            above = [line for line in above if line[0].baseline < part.top]
            self.add_lines(above, page, neighbours)
            is_beside_last = part.top <= start
            if is_beside_last or not self.extend_last(part):
                self.last = GrowingTable(part, table_title(above))
                self.tables.append(self.last.table)
            self.text_since = []
            start = part.bottom
        self.add_lines([line for line in lines if line[0].baseline > start], page, neighbours)
        paragraphs = [list(chain.from_iterable(each)) for each in gather_paragraphs(rest)]
        if any(torn_rows([*(area.phrases for area in areas), *paragraphs])):
            self.note_unread(page, "has rows that could not be read as a table")
        elif page.problem:
            self.note_unread(page, page.problem)

    def note_unread(self, page: PagePhrases, problem: str) -> None:
        self.unread_pages[problem].append(page.index)
        if self.last and self.last.last_page >= page.index:  # It reached the page before, or this.
            self.last.flag(f"may lack rows from physical page {page.index + 1}")

    def add_lines(
        self, lines: Sequence[PhraseLine], page: PagePhrases, neighbours: Sequence[PagePhrases]
    ) -> None:
        """Take the lines that were found in no table. A last row that is alone on its page is
        one of them, since one row is too little to be found as a table."""
        if not self.last:
            return
        for block in lone_row_blocks(lines, self.last):
            line = next(filter(self.last.is_row, block), block[0])
            is_at_page_start = not self.text_since and self.last.last_page == page.index
            if is_at_page_start and len(block) == 1 and self.last.take_wrapped_line(line):
                continue
            if len(self.text_since) <= MAX_LABEL_LINES and self.last.is_row(line):
                part = LoneRow(TableArea(block, is_drawn_by_rows=True), page)
                if self.extend_last(part):
                    self.text_since = []
                    continue
            is_footnote = line[0].size < SMALL_PRINT * self.last.first.size
            if not is_footnote and not is_page_furniture(line, neighbours):
                self.text_since += map(line_text, block)

    def extend_last(self, part: TablePart) -> bool:
        """Add a part to the last table, unless it is the start of another."""
        if not self.last or part.page_number > self.last.last_page + 2:
            return False
        if not self.text_since:
            return self.last.extend(part)
        # After a title, even the same heads begin another table.
        if self.last.repeated_rows(part) or part.has_sure_heads() or not self.last.fits(part):
            return False
        if len(self.text_since) > MAX_LABEL_LINES:
            self.last.flag(f"may go on in the next table, from physical page {part.page_number}")
            return False
        return self.last.extend(part, labels=self.text_since)


def lone_row_blocks(lines: Sequence[PhraseLine], table: GrowingTable) -> Iterator[list[PhraseLine]]:
    """Each line by itself, except that a row of the table comes with its cells' wrapped lines."""
    blocks: list[list[PhraseLine]] = []
    for line in lines:
        if blocks and line_gap(blocks[-1][-1], line) <= MAX_WRAP_GAP:
            blocks[-1].append(line)
        else:
            blocks.append([line])
    for block in blocks:
        others = [line for line in block if not table.is_row(line)]
        if len(others) == len(block) - 1 and all(map(table.is_in_later_columns, others)):
            yield block
        else:
            yield from ([line] for line in block)


def with_rows_above(part: TablePart, above: Sequence[PhraseLine]) -> TablePart:
    """Add the heads and first rows that wide spacing kept out of a table. They have a cell in
    each of its columns but a few, and stand as far above it as its rows do from each other."""
    lines = list(part.area.lines)
    gaps = [line_gap(*pair) for pair in pairwise(lines)]
    columns = part.table.columns
    for line in reversed(above):
        is_full = len(line) > max(1, len(columns) / 2) and stands_in_columns(line, columns)
        if not is_full or not count_same_gaps(line_gap(line, lines[0]), gaps):
            break
        lines.insert(0, line)
    if len(lines) == len(part.area.lines):
        return part
    return TablePart(part.area._replace(lines=lines), part.page)


def is_page_furniture(line: PhraseLine, neighbours: Sequence[PagePhrases]) -> bool:
    text = line_text(line)
    is_page_number = not re.search(r"[^\W\d]", PAGE_NUMBER.sub("", text)) and len(line) == 1
    return is_page_number or bool(CONTINUED.search(text)) or recurs(line, neighbours)


def table_title(lines_above: Sequence[PhraseLine]) -> str:
    """The nearest bold line among the short lines above a table, or else the nearest."""
    nearest = lines_above[::-1][:MAX_TITLE_DISTANCE]
    short = takewhile(lambda line: len(line_text(line)) <= MAX_TITLE_CHARS, nearest)
    # A title begins with a capital letter, and does not end as a sentence does.
    titles = [line for line in short if re.fullmatch(r"[^\W\da-z].*[^:.]", line_text(line))]
    bold = [line for line in titles if all(phrase.is_bold for phrase in line)]
    return line_text((bold or titles)[0]) if titles else ""
