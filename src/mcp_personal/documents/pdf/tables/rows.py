"""Gathering a table's lines into rows, since a cell's text may wrap."""

from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence
from itertools import chain, groupby, pairwise
from operator import itemgetter

from mcp_personal.core.text_repair import dehyphenate, one_line, repair_text
from mcp_personal.documents.pdf.layout.geometry import Rule, Rules
from mcp_personal.documents.pdf.layout.phrases import Phrase, PhraseLine
from mcp_personal.documents.pdf.tables.areas import MAX_WRAP_GAP, TableArea, is_value
from mcp_personal.documents.pdf.tables.columns import (
    PageColumn,
    TableRow,
    attach_signs,
    column_of,
    columns_under,
    find_columns,
    head_groups,
    split_run_on_cells,
)

MAX_HEAD_LINES = 12
MIN_APART_CELLS = 3
HALF_LINE_GAP = 0.9  # Ems. Cells that are centred on their row stand at most this far apart.


def row_phrases(row: TableRow) -> Iterator[Phrase]:
    return chain.from_iterable(row.values())


def has_values(row: TableRow) -> bool:
    return any(is_value(phrase) for column in row if column for phrase in row[column])


def is_ruled_off(above: Phrase, below: Phrase, rules: Sequence[Rule]) -> bool:
    """Whether a rule runs between the two."""
    first = bisect_left(rules, (above.baseline,))
    between = rules[first : bisect_left(rules, (below.baseline - below.size / 2,))]
    return any(rule.start < below.right and rule.end > below.left for rule in between)


def cell_text(cell: Sequence[Phrase], compounds: Container[str]) -> str:
    """A cell's wrapped lines as one."""
    wrapped = repair_text("\n".join(phrase.text for phrase in cell))
    return one_line(dehyphenate(wrapped, compounds))


def has_column_drawn_apart(lines: Sequence[TableRow]) -> bool:
    """Whether one column is drawn from top to bottom at one go, and not with its rows."""
    drawn = sorted(
        (phrase.order, column) for line in lines for column in line for phrase in line[column][:1]
    )
    runs = (len(list(run)) for _, run in groupby(drawn, itemgetter(1)))
    return max(runs) >= max(MIN_APART_CELLS, 0.7 * len(lines))


def starts_late_cell(lines: Sequence[PhraseLine], number: int) -> bool:
    """Whether a line is the top of a wrapped cell in the row below. A spreadsheet sets cells at the
    bottom of their row, and draws the wrapped ones last. Only their closer lines tell."""
    if number == len(lines) - 1 or len(lines[number]) > 1:
        return False
    (phrase,), below = lines[number : number + 2]
    is_drawn_last = phrase.order > lines[-1][0].order
    if not is_drawn_last or not any(each.order == phrase.order + 1 for each in below):
        return False
    if number == 0:
        return True
    above = lines[number - 1]
    gap_above = phrase.baseline - above[0].baseline
    return len(above) > 1 and below[0].baseline - phrase.baseline < gap_above - 1


class PageTable:
    """A table's phrases in rows and columns."""

    def __init__(self, area: TableArea, rules: Rules, columns: Sequence[PageColumn] = ()) -> None:
        self.area = area
        self.rules = rules
        lines = list(map(attach_signs, area.lines))
        self.columns = columns or find_columns(lines)
        lines = split_run_on_cells(lines, self.columns)
        self.is_grid = self.has_grid(lines)
        self.spans: dict[Phrase, range] = {}  # The heads that stand over several columns.
        head_lines = self.count_head_lines(lines)
        self.spans = head_groups(lines[:head_lines], self.columns, rules.across)
        self.by_order = {phrase.order: phrase for phrase in area.phrases}
        self.rows: list[TableRow] = []
        self.head_rows = 0  # How many rows stand above the first values.
        placed = list(map(self.place_in_columns, lines))
        self.is_drawn_by_rows = area.is_drawn_by_rows and not has_column_drawn_apart(placed)
        is_open = False  # Whether the last row has only the top of a tall cell so far.
        for number, cells in enumerate(placed):
            is_head = number < head_lines
            is_top = not is_head and starts_late_cell(lines, number)
            if self.rows and not is_top and (is_open or self.continues_row(cells, is_head)):
                for column, phrases in cells.items():
                    self.rows[-1].setdefault(column, []).extend(phrases)
            else:
                self.rows.append(cells)
            is_open = is_top or (is_open and len(cells) == 1)
            if is_head:
                self.head_rows = len(self.rows)

    def count_head_lines(self, lines: Sequence[PhraseLine]) -> int:
        """The heads are the lines above the first values, but for rows whose values are blank."""
        with_values = (n for n, line in enumerate(lines) if any(map(is_value, line[1:])))
        count = next(with_values, 0)
        if count > MAX_HEAD_LINES:
            return 0
        first_line = lines[count]
        first_row = self.place_in_columns(first_line)
        text_columns = {column for column, cell in first_row.items() if not is_value(cell[0])}
        while count and self.is_wrapped_cell(lines[count - 1], lines[count], first_line):
            count -= 1
        while count > 1 and len(text_columns) > 1:
            above = lines[count - 1]
            if above[0].is_bold or set(self.place_in_columns(above)) != text_columns:
                break
            count -= 1
        return count

    def is_wrapped_cell(self, line: PhraseLine, below: PhraseLine, row: PhraseLine) -> bool:
        """Whether a line is only the text of a tall cell in `row`. `below` is the next line."""
        column = column_of(line[0], self.columns, {})
        if len(line) > 1 or column == 0:
            return False
        if row[0].order < line[0].order < row[-1].order:
            return True
        rest = self.place_in_columns(below).get(column, [])
        return bool(rest) and rest[0].order == line[0].order + 1 and not is_value(rest[0])

    def place_in_columns(self, line: PhraseLine) -> TableRow:
        row: TableRow = {}
        for phrase in line:
            span = self.spans.get(phrase)
            column = span[0] if span else column_of(phrase, self.columns, row)
            row.setdefault(column, []).append(phrase)
        return row

    def has_grid(self, lines: Sequence[PhraseLine]) -> bool:
        """Whether rules stand between the columns and the rows, and not only around the body."""

        def ruled_gaps(lines: Sequence[PhraseLine]) -> int:
            pairs = pairwise(lines)
            return sum(is_ruled_off(up[0], down[0], self.rules.across) for up, down in pairs)

        left, right = self.columns[0].right, self.columns[-1].left
        middle = lines[len(lines) // 2][0].baseline
        walls = (rule for rule in self.rules.down if left < rule.position < right)
        if not any(rule.start < middle < rule.end for rule in walls):
            return False
        with_values = [line for line in lines if any(map(is_value, line[1:]))]
        return ruled_gaps(lines) >= 2 and ruled_gaps(with_values) >= 0.8 * (len(with_values) - 1)

    def is_spanning(self, phrase: Phrase) -> bool:
        under = columns_under(phrase.left, phrase.right, self.columns)
        return phrase in self.spans or len(under) != 1

    def continues_row(self, line: TableRow, is_head: bool) -> bool:
        """Whether a line holds the wrapped text of the last row's cells."""
        row, first = self.rows[-1], next(row_phrases(line))
        lowest = max(row_phrases(row), key=lambda phrase: phrase.baseline)
        stacked = [(row[column][-1], line[column][0]) for column in line if column in row]
        if any(above.is_number and below.is_number for above, below in stacked):
            return False
        if any(is_ruled_off(lowest, below, self.rules.across) for below in row_phrases(line)):
            return False
        gap = (first.baseline - lowest.baseline) / first.size
        runs_down = all(above.order < below.order for above, below in stacked)
        last_drawn = max(phrase.order for phrase in row_phrases(row))
        if self.is_drawn_by_rows and runs_down and first.order < last_drawn:
            return True  # It was drawn before the row was done.
        may_start_row = self.is_drawn_by_rows and not is_head and gap >= HALF_LINE_GAP
        if may_start_row and self.is_top_of_tall_cell(first):
            return False
        if self.is_grid and not (len(stacked) == len(self.columns) and has_values(line)):
            return True
        if gap > MAX_WRAP_GAP + 0.1:
            return False
        if is_head:
            is_label = set(row) == {0} or set(line) == {0}
            return not is_label and not any(map(self.is_spanning, row_phrases(row)))
        if gap < HALF_LINE_GAP:
            return True
        if 0 not in line:
            may_wrap = len(line) == 1 or not self.is_drawn_by_rows
            return may_wrap and len(stacked) == len(line) and not has_values(line)
        return first.text[0].islower() and {0} in (set(row), set(line))

    def is_top_of_tall_cell(self, phrase: Phrase) -> bool:
        """Where cells are set at the bottom or the middle of their row, a tall one starts above the
        cell on its left, which was drawn just before it."""
        before = self.by_order.get(phrase.order - 1)
        if not before or before.right > phrase.left:
            return False
        in_last_row = before.order < max(each.order for each in row_phrases(self.rows[-1]))
        return before.baseline > phrase.baseline + phrase.size / 2 and not in_last_row

    def cells(self) -> list[list[list[Phrase]]]:
        return [[row.get(column, []) for column in range(len(self.columns))] for row in self.rows]

    def heads(self) -> list[list[Phrase]]:
        """What stands above each column. Empty if the first row may as well be data."""
        rows = [row for row in self.rows[: self.head_rows] if set(row) != {0}]
        if not rows and not has_values(first := self.rows[0]):
            is_bold = all(phrase.is_bold for phrase in row_phrases(first))
            rows = [first] if is_bold or len(first) > 2 else []
        heads: list[list[Phrase]] = [[] for _ in self.columns] if rows else []
        for row in rows:
            for column, phrases in row.items():
                for phrase in phrases:
                    # A head that spans columns counts only where it is known which ones.
                    is_vague = row is not rows[-1] and self.is_spanning(phrase)
                    own_columns = [] if is_vague else [column]
                    for below in self.spans.get(phrase, own_columns):
                        heads[below].append(phrase)
        return heads

    def has_fused_columns(self) -> bool:
        """Whether two numbers stand side by side in one cell, so that neither has a sure head."""
        cells = (cell for row in self.rows for cell in row.values())
        return any(
            is_value(one) and is_value(other) and one.is_level_with(other)
            for cell in cells
            for one, other in pairwise(cell)
        )
