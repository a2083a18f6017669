"""Leaves out what stands below a table's data: remarks, footnotes and a total."""

import math
import re
from collections.abc import Iterable

from mcp_personal.core.text import brief
from mcp_personal.sqlite.table_files.table import FileTable
from mcp_personal.sqlite.table_files.text_cells import TextCells
from mcp_personal.tables.cell_kinds import cell_at, filled_cells, is_number_cell
from mcp_personal.tables.grids import NumberedRow
from mcp_personal.tables.layout import TOTAL_STEMS, TOTAL_WORD, is_total_row
from mcp_personal.tables.sheet_rows import STRAY_ROW_GAP

MAX_FOOTER_ROWS = 20
MIN_ADDED_CELLS = 3  # Fewer may add up by chance.
FOOTNOTE_START = re.compile(r"(?i)\(\w\) |\*+ ?\w|(?:sources?|notes?):")


def quote_rows(rows: Iterable[NumberedRow]) -> str:
    text = " / ".join(", ".join(filled_cells(cells)) for _, cells in rows)
    return repr(brief(" ".join(text.split()), 200))


def footer_start(rows: list[NumberedRow], width: int) -> int:
    """Where the remarks begin: lone cells that an empty row or a footnote's mark sets apart."""
    start = len(rows)
    for place in range(len(rows) - 1, max(0, len(rows) - 1 - MAX_FOOTER_ROWS), -1):
        text, *others = filled_cells(rows[place][1])
        gap = rows[place][0] - rows[place - 1][0] - 1
        if others or width < 2:
            break
        if gap >= STRAY_ROW_GAP or FOOTNOTE_START.match(text):
            start = place
        elif is_number_cell(text):
            break
        elif gap and (width > 2 or all(map(is_number_cell, filled_cells(rows[place - 1][1])))):
            start = place  # In a table of a name and a value, a lone name is a row of data.
    return start


def amount_in(cell: str) -> float:
    """The number in a cell such as $1,200.50 or 1.200,50, or 0."""
    if re.search(r",\d\d?\D*$", cell):
        cell = cell.replace(".", "").replace(",", ".")
    try:
        return float(re.sub(r"[\s,$€£¥]", "", cell))
    except ValueError:
        return 0


def is_unlabelled_total(rows: list[NumberedRow]) -> bool:
    """Whether the last row lacks the label that others have, and most of its numbers are sums."""
    *above, last = (cells for _, cells in rows)
    numbers = filled_cells(last)
    if not all(map(is_number_cell, numbers)):
        return False
    labels = (cell for n, cell in enumerate(above[-1]) if not cell_at(last, n).strip())
    if all(map(is_number_cell, filled_cells(list(labels)))):
        return False
    added_counts = []
    for column, total in enumerate(map(amount_in, last)):
        added = [amount_in(cell_at(row, column)) for row in above] if total else []
        if total and math.isclose(sum(added), total):
            added_counts.append(sum(map(bool, added)))
    return 2 * len(added_counts) >= len(numbers) and sum(added_counts) >= MIN_ADDED_CELLS


def drop_footer(rows: list[NumberedRow], width: int, table: FileTable) -> None:
    start = footer_start(rows, width)
    if start < len(rows):
        table.note(f"left out what stands below the table: {quote_rows(rows[start:])}.")
        del rows[start:]
    if len(rows) > 1 and (is_total_row(rows[-1][1]) or is_unlabelled_total(rows)):
        table.note(f"left out the last row, taken for a total: {quote_rows([rows.pop()])}.")


def has_total_stem(text: str) -> bool:
    """Far quicker than a pattern, over a long column."""
    return any(stem in text for stem in TOTAL_STEMS)


def note_kept_total(labels: TextCells, table: FileTable) -> None:
    """Excel's own subtotals are labelled as `North Total`."""
    likely = TextCells([chunk for chunk in labels.chunks if has_total_stem(chunk.lower())])
    if label := likely.first_matching(
        rf"(?i:{TOTAL_WORD}\b[^\0]{{0,30}}|[^\0]{{1,40}} (?:sub)?total:?)"
    ):
        table.note(f"the row {label!r} was kept. If it adds up others, leave it out of sums.")
