"""Finding a table's columns, and the column of each phrase."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from mcp_personal.documents.pdf.phrases import Phrase, PhraseLine

CURRENCY_SIGN = re.compile(r"[A-Z]{0,2}[$€£¥] ?\(?")
AMOUNT_WITH_UNIT = re.compile(r"[-(.0-9]\S*(?: \S+)?")
NUMBER_ENDING = re.compile(r"[)%]+|\) %")

TableRow = dict[int, list[Phrase]]  # The phrases in each column's cell.


class TableColumn(NamedTuple):
    left: float
    right: float
    lines: set[int]  # In which a phrase stands in this column alone.


def is_number_ending(before: Phrase, phrase: Phrase) -> bool:
    is_close = phrase.left - before.right < 1.5 * before.size
    is_note_mark = phrase.size < 0.85 * before.size and phrase.baseline < before.baseline
    is_sign = before.is_number and NUMBER_ENDING.fullmatch(phrase.text)
    return is_close and bool(is_sign or is_note_mark)


def attach_signs(line: PhraseLine) -> PhraseLine:
    """Accounts set `$`, `)` and `%` in columns of their own. Give each back to its number."""
    joined = line[:1]
    for phrase in line[1:]:
        before = joined[-1]
        is_amount = phrase.is_number or AMOUNT_WITH_UNIT.fullmatch(phrase.text)
        if is_amount and CURRENCY_SIGN.fullmatch(before.text):
            signs = [word._replace(left=phrase.left) for word in before.words]
            joined[-1] = Phrase(signs + phrase.words, phrase.baseline, phrase.size, phrase.order)
        elif is_number_ending(before, phrase):
            words = before.words + [word._replace(right=before.right) for word in phrase.words]
            joined[-1] = Phrase(words, before.baseline, before.size, before.order)
        else:
            joined.append(phrase)
    return joined


def columns_under(left: float, right: float, columns: Sequence[TableColumn]) -> range:
    first = bisect_left(columns, left + 0.01, key=lambda column: column.right)
    return range(first, bisect_left(columns, right - 0.01, key=lambda column: column.left))


def merge_columns(columns: Sequence[TableColumn]) -> TableColumn:
    lines = set[int]().union(*(column.lines for column in columns))
    return TableColumn(min(c.left for c in columns), max(c.right for c in columns), lines)


def share_no_line(columns: Sequence[TableColumn]) -> bool:
    return sum(len(column.lines) for column in columns) == len(merge_columns(columns).lines)


def is_head_of(upper: TableColumn, lower: TableColumn) -> bool:
    """A centred head need not overlap the numbers that are set flush right below it."""
    is_above = max(upper.lines) < min(lower.lines)
    return (is_above or len(upper.lines) == 1) and share_no_line([upper, lower])


def add_to_columns(columns: list[TableColumn], phrase: Phrase, line: int) -> None:
    """Found a column or widen one, unless the phrase spans several."""
    left, right = phrase.left, phrase.right
    for column in (columns[index] for index in columns_under(left, right, columns)):
        if line in column.lines and column.left < left:  # Its neighbour's column juts out.
            left = column.right
        elif line in column.lines:
            right = min(right, column.left)
    under = columns_under(left, right, columns)
    joined = [*columns[under.start : under.stop], TableColumn(left, right, {line})]
    if left < right and share_no_line(joined):
        columns[under.start : under.stop] = [merge_columns(joined)]


def find_columns(lines: Sequence[PhraseLine]) -> list[TableColumn]:
    """Narrow phrases go first, so that the columns are there when a wide one spans them."""
    columns: list[TableColumn] = []
    cells = [(cell, number) for number, line in enumerate(lines) if len(line) > 1 for cell in line]
    for phrase, number in sorted(cells, key=lambda entry: entry[0].right - entry[0].left):
        add_to_columns(columns, phrase, number)
    while gaps := [
        (after.left - before.right, index)
        for index, (before, after) in enumerate(pairwise(columns))
        if is_head_of(before, after) or is_head_of(after, before)
    ]:
        index = min(gaps)[1]
        columns[index : index + 2] = [merge_columns(columns[index : index + 2])]
    return columns or [TableColumn(0, 0, set())]


def column_of(phrase: Phrase, columns: Sequence[TableColumn], taken: TableRow) -> int:
    """The first free column that a phrase really stands in, or else the nearest."""

    def overlap(index: int) -> float:
        return min(phrase.right, columns[index].right) - max(phrase.left, columns[index].left)

    under = columns_under(phrase.left, phrase.right, columns)
    for index in under:
        starts_in_next = index + 1 in under and columns[index + 1].left - phrase.left < phrase.size
        if index not in taken and not starts_in_next:
            return index
    return max(range(len(columns)), key=overlap)


def head_groups(line: PhraseLine, columns: Sequence[TableColumn]) -> dict[Phrase, range]:
    """The columns under each head, if a line's heads share out the columns of values evenly."""
    heads = [phrase for phrase in line if phrase.left > columns[0].right]
    size, left_over = divmod(len(columns) - 1, len(heads) or 1)
    if len(heads) < 2 or size < 2 or left_over:
        return {}
    groups = {head: range(1 + n * size, 1 + (n + 1) * size) for n, head in enumerate(heads)}
    for head, group in groups.items():
        middle = (head.left + head.right) / 2
        if (
            not columns[group[0]].right - 2 * head.size
            < middle
            < columns[group[-1]].left + 2 * head.size
        ):
            return {}
    return groups
