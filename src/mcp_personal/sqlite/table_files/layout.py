"""Finds the table in rows of text: the header under any title, and the data above any total."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest

from mcp_personal.core.calls import CALL
from mcp_personal.core.text import brief
from mcp_personal.sqlite.table_files.column_types import (
    NUMBER_LIKE,
    TextCells,
    has_decimal_commas,
    typed_column,
)
from mcp_personal.sqlite.table_files.table import BATCH_ROWS, FileTable, require_width

TextRow = list[str]

TOP_ROWS = 40
MAX_FOOTER_ROWS = 5
YEAR_HEAD = re.compile(r"(19|20)\d\d")
TOTAL_WORD = r"(?:grand |sub-?)?(?:totals?|sum|summe|gesamt|totale|totaal|итого|合计|合計)"
TOTAL_LABEL = re.compile(rf"{TOTAL_WORD}:?", re.I)
TOTAL_LIKE_CELL = re.compile(rf"\0({TOTAL_WORD}\b[^\0]{{0,30}})\0", re.I)


def filled_cells(row: TextRow) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def quote_rows(rows: Iterable[TextRow]) -> str:
    return repr(brief(" / ".join(", ".join(filled_cells(row)) for row in rows), 200))


def is_number_cell(cell: str) -> bool:
    return bool(NUMBER_LIKE.fullmatch(cell.strip()))


def is_title_row(row: TextRow, width: int) -> bool:
    """Whether a row at the top of a table `width` cells wide is a title, or a line of details."""
    cells = filled_cells(row)
    if len(cells) >= width:
        return False
    return 2 * len(cells) <= width or cells[0].endswith(":") or cells[0].startswith("# ")


def is_data_row(row: TextRow, below: list[TextRow]) -> bool:
    """Whether a row has numbers just where the rows below it do. Years are common heads."""
    numbers = []
    for cell, *others in zip_longest(row, *below, fillvalue=""):
        if cell.strip() and (values := filled_cells(others)) and all(map(is_number_cell, values)):
            numbers.append(cell.strip())
    return all(map(is_number_cell, numbers)) and not all(map(YEAR_HEAD.fullmatch, numbers))


def head_like_its_values(header: TextRow, below: list[TextRow]) -> str:
    """A head that recurs in its column, or is a code or a date just as long as all those there."""
    for head, *others in zip_longest(header, *below, fillvalue=""):
        values = filled_cells(others)
        if not values or not (head := head.strip()) or YEAR_HEAD.fullmatch(head):
            continue
        are_codes = all(len(v) == len(head) > 7 and re.search(r"\d", v) for v in [head, *values])
        if are_codes or head in values:
            return head
    return ""


def split_top(top: list[TextRow], table: FileTable) -> tuple[TextRow, list[TextRow]]:
    """The header, which is empty if there is none, and the data among the first rows."""
    # The fullest row but one, so that a single ragged row does not set the width.
    counts = sorted(len(filled_cells(row)) for row in top)
    width = counts[-2] if len(counts) > 2 else counts[-1]
    start = next(place for place, row in enumerate(top) if not is_title_row(row, width))
    titles, header, data = top[:start], top[start], top[start + 1 :]
    if is_data_row(header, data):
        # A header with many blank heads passes for a title.
        header = titles.pop() if titles and len(titles[-1]) == len(header) else []
        data = top[start:]
    if titles:
        table.note(f"left out what stands above the header: {quote_rows(titles)}.")
    if not header:
        table.note("the first row holds data, not heads, so the columns are column_1 and so on.")
    elif head := head_like_its_values(header, data):
        table.note(f"the first row was taken for heads, yet {brief(head, 40)!r} looks like data.")
    return header, data


def is_total_row(row: TextRow) -> bool:
    label, *rest = filled_cells(row)
    return bool(TOTAL_LABEL.fullmatch(label) and rest) and all(map(is_number_cell, rest))


def drop_footer(rows: list[TextRow], width: int, table: FileTable) -> None:
    """Remove from the last rows any remarks after an empty row, and then any total."""

    def drop_empty_end() -> None:
        while rows and not filled_cells(rows[-1]):
            rows.pop()

    drop_empty_end()
    for size in range(1, min(len(rows), MAX_FOOTER_ROWS + 1)):
        if width < 3 or len(cells := filled_cells(rows[-size])) != 1 or is_number_cell(cells[0]):
            break
        if not filled_cells(rows[-size - 1]):
            table.note(f"left out what stands below the table: {quote_rows(rows[-size:])}.")
            del rows[-size:]
            break
    drop_empty_end()
    if len(rows) > 1 and is_total_row(rows[-1]):
        table.note(f"left out the last row, taken for a total: {quote_rows([rows.pop()])}.")


def note_kept_total(labels: TextCells, table: FileTable) -> None:
    for chunk in labels.chunks:
        if found := TOTAL_LIKE_CELL.search("\0" + chunk):
            table.note(
                f"the row {found[1]!r} was kept. If it adds up others, leave it out of sums."
            )
            return


def data_batches(rows: Iterator[TextRow], width: int, table: FileTable) -> Iterator[list[TextRow]]:
    batch = list(islice(rows, BATCH_ROWS))
    while len(following := list(islice(rows, BATCH_ROWS))) == BATCH_ROWS:
        CALL.get().check()
        yield batch
        batch = following
    batch += following
    drop_footer(batch, width, table)
    yield batch[:BATCH_ROWS]
    yield batch[BATCH_ROWS:]


@dataclass
class CellGrid:
    """The data rows, by column. Rows that are not `width` cells long are padded and counted."""

    width: int
    columns: list[TextCells]
    batch_sizes: list[int] = field(default_factory=list)
    lengths: Counter[int] = field(default_factory=Counter)
    examples: dict[int, TextRow] = field(default_factory=dict)

    def add(self, batch: list[TextRow]) -> None:
        rows = [row for row in batch if row and (row[0].strip() or "".join(row).strip())]
        if not rows:
            return
        lengths = Counter(map(len, rows))
        self.lengths += lengths
        for length in lengths.keys() - self.examples.keys():
            self.examples[length] = next(row for row in rows if len(row) == length)
        require_width(max(lengths))
        while len(self.columns) < max(lengths):
            self.columns.append(TextCells(["\0" * size for size in self.batch_sizes]))
        by_column = zip_longest(*rows, fillvalue="")
        for column in self.columns:
            column.add(next(by_column, ("",) * len(rows)))
        self.batch_sizes.append(len(rows))

    def note_ragged_rows(self, used_width: int, table: FileTable) -> None:
        """Empty cells after the last column in use do not make a row ragged."""
        ragged = [n for n in self.lengths if min(n, used_width) != min(self.width, used_width)]
        if ragged:
            count = sum(self.lengths[length] for length in ragged)
            table.note(
                f"{count:,} of the rows do not have {self.width} cells, so their values may be in "
                f"the wrong columns. One has {ragged[0]}: {quote_rows([self.examples[ragged[0]]])}."
            )


def table_from_rows(name: str, rows: Iterator[TextRow], point_is_decimal: bool = True) -> FileTable:
    """The table in `rows`. It has no columns if they are all empty."""
    table = FileTable(name)
    first = next(filter(filled_cells, rows), None)
    if not first:
        return table
    top = [first, *islice(rows, TOP_ROWS)]
    header, data = split_top(list(filter(filled_cells, top)), table)
    # The data goes on with its empty rows, which set off a footer.
    start = next((n for n, row in enumerate(top) if data and row is data[0]), len(top))
    require_width(len(header))
    grid = CellGrid(len(header or data[0]), [TextCells() for _ in header])
    for batch in data_batches(chain(top[start:], rows), grid.width, table):
        grid.add(batch)

    heads = [" ".join(unicodedata.normalize("NFC", h).replace("\0", "").split()) for h in header]
    heads += [""] * (len(grid.columns) - len(heads))
    used = [n for n, cells in enumerate(grid.columns) if heads[n] or not cells.is_empty()]
    grid.note_ragged_rows(max(used, default=0) + 1, table)
    point_is_decimal = point_is_decimal and not any(map(has_decimal_commas, grid.columns))
    for number, column in zip(used, table.name_columns([heads[n] for n in used]), strict=True):
        CALL.get().check()
        table.columns.append(typed_column(column, grid.columns[number], table, point_is_decimal))
    texts = [n for n, column in zip(used, table.columns, strict=True) if column.type == "TEXT"]
    if texts and len(used) > 1:
        note_kept_total(grid.columns[texts[0]], table)
    return table
