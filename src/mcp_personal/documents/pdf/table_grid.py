"""Sorting a table's phrases into rows and columns."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise

from mcp_personal.documents.pdf.phrases import Phrase, Rule, Rules, level_lines
from mcp_personal.documents.pdf.table_areas import TableArea

CURRENCY_SIGN = re.compile(r"[A-Z]{0,2}[$€£¥] ?\(?")
NUMBER_ENDING = re.compile(r"[)%]+|\) %")
CALENDAR_YEAR = re.compile(r"(?:19|20)[0-9]{2}")
MAX_HEAD_LINES = 8
MAX_WRAP_GAP = 1.6  # Ems between the baselines in one cell.

TableRow = dict[int, list[Phrase]]  # The phrases in each column's cell.


@dataclass
class TableColumn:
    left: float
    right: float
    lines: set[int] = field(default_factory=set)  # In which a phrase stands in this column alone.


def attach_signs(line: Sequence[Phrase]) -> list[Phrase]:
    """Accounts set `$`, `)` and `%` in columns of their own. Give each back to its number."""
    joined: list[Phrase] = []
    for phrase in line:
        before = joined[-1] if joined else None
        if before and CURRENCY_SIGN.fullmatch(before.text) and re.match(r"[-–—(.0-9]", phrase.text):
            signs = [word._replace(left=phrase.left) for word in before.words]
            joined[-1] = Phrase(signs + phrase.words, phrase.baseline, phrase.size, phrase.order)
        elif before and is_number_ending(before, phrase):
            words = before.words + [word._replace(right=before.right) for word in phrase.words]
            joined[-1] = Phrase(words, before.baseline, before.size, before.order)
        else:
            joined.append(phrase)
    return joined


def is_number_ending(before: Phrase, phrase: Phrase) -> bool:
    is_close = phrase.left - before.right < 1.5 * before.size
    is_note_mark = phrase.size < 0.85 * before.size and phrase.baseline < before.baseline
    is_sign = before.is_number and NUMBER_ENDING.fullmatch(phrase.text)
    return is_close and bool(is_sign or is_note_mark)


def columns_under(phrase: Phrase, columns: Sequence[TableColumn]) -> range:
    first = bisect_left(columns, phrase.left, key=lambda column: column.right)
    return range(first, bisect_left(columns, phrase.right, key=lambda column: column.left))


def find_columns(lines: Sequence[Sequence[Phrase]]) -> list[TableColumn]:
    """Narrow phrases found the columns, so that a wide one which spans several joins none."""
    columns: list[TableColumn] = []
    entries = [(phrase, number) for number, line in enumerate(lines) for phrase in line]
    for phrase, number in sorted(entries, key=lambda entry: entry[0].right - entry[0].left):
        under = columns_under(phrase, columns)
        if not under:
            columns.insert(under.start, TableColumn(phrase.left, phrase.right, {number}))
        elif are_one_column(spanned := columns[under.start : under.stop]):
            own = TableColumn(phrase.left, phrase.right, {number})
            columns[under.start : under.stop] = [merge_columns([*spanned, own])]
    # A centred head need not overlap the numbers that are set flush right below it.
    while gaps := [
        (columns[index + 1].left - columns[index].right, index)
        for index in range(len(columns) - 1)
        if is_head_of(columns[index], columns[index + 1])
        or is_head_of(columns[index + 1], columns[index])
    ]:
        index = min(gaps)[1]
        columns[index : index + 2] = [merge_columns(columns[index : index + 2])]
    return columns


def are_one_column(columns: Sequence[TableColumn]) -> bool:
    """Whether no line has phrases in two of them."""
    return sum(len(column.lines) for column in columns) == len(merge_columns(columns).lines)


def is_head_of(upper: TableColumn, lower: TableColumn) -> bool:
    return upper.lines.isdisjoint(lower.lines) and (
        max(upper.lines) < min(lower.lines) or len(upper.lines) == 1
    )


def merge_columns(columns: Sequence[TableColumn]) -> TableColumn:
    lines = set[int]().union(*(column.lines for column in columns))
    return TableColumn(min(c.left for c in columns), max(c.right for c in columns), lines)


def row_phrases(row: TableRow) -> Iterable[Phrase]:
    return chain.from_iterable(row.values())


def has_values(row: TableRow) -> bool:
    """Whether a row holds data. A year is more likely a column's head."""
    cells = (phrase for column in row if column for phrase in row[column])
    return any(phrase.is_number and not CALENDAR_YEAR.fullmatch(phrase.text) for phrase in cells)


def is_ruled_off(above: Phrase, below: Phrase, rules: Sequence[Rule]) -> bool:
    first = bisect_left(rules, (above.baseline,))
    between = rules[first : bisect_left(rules, (below.baseline - below.size / 2,))]
    return any(rule.start < below.right and rule.end > below.left for rule in between)


@dataclass
class Table:
    """Rows of cells. The first row holds the heads."""

    area: TableArea
    rules: Rules
    rows: list[TableRow] = field(init=False, default_factory=list)
    columns: list[TableColumn] = field(init=False)

    def __post_init__(self) -> None:
        lines = list(map(attach_signs, level_lines(self.area.phrases)))
        self.columns = find_columns(lines)
        cells = list(map(self.place_in_columns, lines))
        head_lines = next((n for n, line in enumerate(cells) if has_values(line)), 0)
        is_grid = self.is_grid(lines)
        for number, line in enumerate(cells):
            is_head = number < head_lines <= MAX_HEAD_LINES
            if self.rows and self.continues_row(line, is_head, is_grid):
                for column, phrases in line.items():
                    self.rows[-1].setdefault(column, []).extend(phrases)
            else:
                self.rows.append(line)

    def place_in_columns(self, line: Sequence[Phrase]) -> TableRow:
        row: TableRow = {}
        for phrase in line:
            under = columns_under(phrase, self.columns) or range(len(self.columns))[-1:]
            column = next((column for column in under if column not in row), under[-1])
            row.setdefault(column, []).append(phrase)
        return row

    def is_grid(self, lines: Sequence[Sequence[Phrase]]) -> bool:
        """Whether rules stand between the columns, and not only above and below the body."""
        left, right = self.columns[0].right, self.columns[-1].left
        middle = lines[len(lines) // 2][0].baseline
        walls = (rule for rule in self.rules.down if left < rule.position < right)
        pairs = pairwise(lines)
        floors = sum(is_ruled_off(above[0], below[0], self.rules.across) for above, below in pairs)
        return floors >= 2 and any(rule.start < middle < rule.end for rule in walls)

    def continues_row(self, line: TableRow, is_head: bool, is_grid: bool) -> bool:
        """Whether a line holds the wrapped text of the last row's cells."""
        row = self.rows[-1]
        lowest = max(row_phrases(row), key=lambda phrase: phrase.baseline)
        first = next(iter(row_phrases(line)))
        stacked = [(row[column][-1], line[column][0]) for column in line if column in row]
        if any(above.is_number and below.is_number for above, below in stacked):
            return False
        if any(is_ruled_off(lowest, below, self.rules.across) for below in row_phrases(line)):
            return False
        if is_grid:
            return True
        gap = (first.baseline - lowest.baseline) / first.size
        if self.area.is_drawn_by_rows and first.order < max(p.order for p in row_phrases(row)):
            return True  # It was drawn before the row was done.
        if gap > MAX_WRAP_GAP:
            return False
        if is_head:
            spans = (len(columns_under(phrase, self.columns)) for phrase in row_phrases(row))
            return max(spans) == 1 and (len(line) > 1 or 0 not in line) and set(row) != {0}
        if 0 not in line:
            return not has_values(line) or gap < 0.9
        is_label_alone = set(row) == {0} or set(line) == {0}
        return is_label_alone and (first.text[0].islower() or gap < 0.9)

    def cells(self) -> list[list[list[Phrase]]]:
        used = sorted({column for row in self.rows for column in row})
        return [[row.get(column, []) for column in used] for row in self.rows]

    def has_fused_columns(self) -> bool:
        """Whether two numbers stand side by side in one cell, so that neither has a sure head."""
        cells = (cell for row in self.rows for cell in row.values())
        return any(
            one.is_number and other.is_number and one.is_level_with(other)
            for cell in cells
            for one, other in pairwise(cell)
        )
