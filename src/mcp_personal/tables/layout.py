"""Finds the tables in the rows of a sheet or CSV file, where one may stand above another.

Rows are taken one by one, so a long table is never held whole.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, takewhile
from operator import itemgetter
from typing import NamedTuple

from mcp_personal.tables.cell_kinds import (
    cell_at,
    filled_cells,
    has_amount,
    has_value,
    is_number_cell,
    is_year_cell,
    number_columns,
)
from mcp_personal.tables.grids import CellRange, NumberedRow, TextRow
from mcp_personal.tables.heads import (
    MAX_HEAD_ROWS,
    MergesByRow,
    TableTop,
    cells_of,
    is_detail_row,
    read_top,
)

TOP_ROWS = 40  # How far down a table its heads are looked for.
LOOKAHEAD_ROWS = 12  # How far below an empty row another table's heads are looked for.
PLAIN_RUN_ROWS = 100
TOTAL_WORD = r"(?:grand |sub-?)?(?:totals?|sum|summe|gesamt|totale|totaal|итого|合计|合計)"
TOTAL_STEMS = ("tota", "sum", "gesamt", "итого", "合")  # Each of those words has one.
TOTAL_LABEL = re.compile(rf"{TOTAL_WORD}:?", re.I)


class FoundTable(NamedTuple):
    top: TableTop
    body: Iterator[NumberedRow]  # All the data. Read it before asking for the next table.


class RowQueue:
    """The rows that are not empty, with a look at those to come."""

    def __init__(self, rows: Iterable[NumberedRow]) -> None:
        self.source = (
            row for row in rows if row[1] and (row[1][0].strip() or "".join(row[1]).strip())
        )
        self.waiting: deque[NumberedRow] = deque()

    def peek(self, count: int) -> list[NumberedRow]:
        self.waiting.extend(islice(self.source, max(0, count - len(self.waiting))))
        return list(islice(self.waiting, count))

    def take_plain_run(self, after: int, heads: TextRow | None) -> list[NumberedRow]:
        """Many rows at once, if they follow row `after` with no gap and none repeats `heads`."""
        if self.waiting:
            return []
        run = list(islice(self.source, PLAIN_RUN_ROWS))
        if run and run[-1][0] == after + len(run) and heads not in map(itemgetter(1), run):
            return run
        self.waiting.extend(run)
        return []

    def __iter__(self) -> Iterator[NumberedRow]:
        while self.waiting:
            yield self.waiting.popleft()
        for row in self.source:
            yield row
            while self.waiting:
                yield self.waiting.popleft()


def is_total_row(row: TextRow) -> bool:
    label, *rest = filled_cells(row)
    values = list(filter(has_value, rest))
    return bool(TOTAL_LABEL.fullmatch(label) and values) and all(map(is_number_cell, values))


def is_whole_table(rows: Sequence[TextRow]) -> bool:
    """Whether rows are heads over amounts, and so more than details above a table."""
    wide = [row for row in rows if len(filled_cells(row)) > 1]
    heads = list(takewhile(lambda row: not has_amount(row), wide))
    data = wide[len(heads) :]
    if not heads or not data or is_detail_row(heads[-1]) or is_detail_row(data[0]):
        return False
    if len(filled_cells(data[0])) > 2:
        return bool(number_columns(data))
    return len(heads) == 1 and len(data) > 1 and bool(number_columns(data))


def first_block(rows: list[NumberedRow]) -> list[NumberedRow]:
    """The rows up to the first empty one that ends a table. Those below may be another's."""
    for place in range(2, len(rows)):
        if rows[place][0] > rows[place - 1][0] + 1 and is_whole_table(cells_of(rows[:place])):
            return rows[:place]
    return rows


def adjoining_rows(rows: Sequence[NumberedRow]) -> list[TextRow]:
    """The rows up to the first empty one."""
    first = rows[0][0] if rows else 0
    return [cells for place, (number, cells) in enumerate(rows) if number == first + place]


def are_year_heads(row: TextRow, top: TableTop) -> bool:
    """Whether a row's years head columns. In `rent, 2000` the year is an amount."""
    years = [int(cell) for cell in row if is_year_cell(cell)]
    is_series = len(years) > 1 and all(abs(a - b) == 1 for a, b in pairwise(years))
    return is_series or any(map(is_year_cell, top.heads))


def is_new_header(row: TextRow, below: Sequence[TextRow], top: TableTop) -> bool:
    """Whether a row with no amounts heads the rows below it, and is no row of `top`'s table."""
    words = {column for column, cell in enumerate(row) if has_value(cell)}
    if not are_year_heads(row, top):
        words = {column for column in words if not is_year_cell(row[column])}
    if numbers := number_columns(below):
        return 2 * len(numbers & words) > len(numbers)
    # A table of text alone shows by columns that are new, or that held numbers until now.
    worded = {column for column in words if has_value(cell_at(below[0], column))}
    return bool(worded - top.used_columns or worded & top.number_columns)


def starts_table(ahead: list[NumberedRow], top: TableTop) -> bool:
    """Whether the rows after an empty one are a new table: any titles, and then heads."""
    if has_amount(ahead[0][1]) and len(filled_cells(ahead[0][1])) > 1:
        return False
    if len(ahead) > 4 and all(b[0] > a[0] + 1 for a, b in pairwise(ahead)):  # Double spacing.
        return False
    wide = [row for row in ahead if len(filled_cells(row[1])) > 1]
    for place, cells in enumerate(adjoining_rows(wide)[:MAX_HEAD_ROWS]):
        below = adjoining_rows(wide[place + 1 :])
        if below and any(cells == heads for _, heads in top.head_rows):
            return True
        if not below or has_amount(cells):
            return False
        if is_new_header(cells, below, top):
            return True
    return False


def table_body(queue: RowQueue, top: TableTop) -> Iterator[NumberedRow]:
    """A table's data, up to the start of the next table, which stays in the queue."""
    return chain.from_iterable(body_runs(queue, top))


def body_runs(queue: RowQueue, top: TableTop) -> Iterator[list[NumberedRow]]:
    if not top.data:
        return
    rows = iter(queue)
    heads = top.head_rows[0][1] if top.head_rows and len(top.heads) > 1 else None
    last = next(rows)  # Held back, since it may be the title of heads that follow.
    for row in rows:
        if row[0] > last[0] + 1:
            if starts_table([row, *queue.peek(LOOKAHEAD_ROWS)], top):
                queue.waiting.appendleft(row)
                break
        elif row[1] == heads and last is not top.data[0]:
            if len(filled_cells(last[1])) == 1:
                queue.waiting.extendleft([row, last])
                return
            if is_total_row(last[1]):
                queue.waiting.appendleft(row)
                break
        yield [last]
        last = row
        while run := queue.take_plain_run(last[0], heads):
            yield [last, *run[:-1]]
            last = run[-1]
    yield [last]


def merges_by_row(merges: Iterable[CellRange]) -> MergesByRow:
    found: MergesByRow = {}
    for merge in merges:
        found.setdefault(merge.top, []).append(merge)
    return found


def find_tables(
    rows: Iterable[NumberedRow], merges: Iterable[CellRange] = (), is_one_table: bool = False
) -> Iterator[FoundTable]:
    queue = RowQueue(rows)
    row_merges = merges_by_row(merges)
    while sample := first_block(queue.peek(TOP_ROWS)):
        top = read_top(sample, row_merges)
        for _ in range(len(sample) - len(top.data)):
            queue.waiting.popleft()
        yield FoundTable(top, iter(queue) if is_one_table else table_body(queue, top))
