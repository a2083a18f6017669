"""Finding a table's columns, and the column of each phrase."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, starmap
from typing import NamedTuple

from mcp_personal.documents.pdf.layout.geometry import Rule
from mcp_personal.documents.pdf.layout.phrases import TABLE_NUMBER, Phrase, PhraseLine
from mcp_personal.documents.pdf.layout.words import Word

MAX_RULE_GAP = 0.5  # Points, between the pieces of one rule.
FLUSH_TOLERANCE = 0.6  # Points.
MIN_FLUSH_CELLS = 3
DECIMAL_AMOUNT = re.compile(r"[0-9][.,][0-9]")
CURRENCY_SIGN = re.compile(r"[A-Z]{0,2}[$€£¥] ?\(?")
AMOUNT_WITH_UNIT = re.compile(r"[-(.*0-9]\S*(?: \S+)?")
NUMBER_ENDING = re.compile(r"[)%]+|\) %")

TableRow = dict[int, list[Phrase]]  # The phrases in each column's cell.


class PageColumn(NamedTuple):
    left: float
    right: float
    lines: set[int]  # The lines that have a phrase in this column and in no other.


class ColumnEdges(NamedTuple):
    lefts: list[float]
    rights: list[float]  # Of numbers.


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
            words = before.words + phrase.words
            joined[-1] = Phrase(words, phrase.baseline, phrase.size, phrase.order)
        elif is_number_ending(before, phrase):
            words = before.words + [word._replace(right=before.right) for word in phrase.words]
            joined[-1] = Phrase(words, before.baseline, before.size, before.order)
        else:
            joined.append(phrase)
    return joined


def columns_under(left: float, right: float, columns: Sequence[PageColumn]) -> range:
    """The indices of the columns that overlap the stretch from `left` to `right`."""
    first = bisect_left(columns, left + 0.01, key=lambda column: column.right)
    return range(first, bisect_left(columns, right - 0.01, key=lambda column: column.left))


def merge_columns(columns: Sequence[PageColumn]) -> PageColumn:
    lines = set[int]().union(*(column.lines for column in columns))
    return PageColumn(min(c.left for c in columns), max(c.right for c in columns), lines)


def share_no_line(columns: Sequence[PageColumn]) -> bool:
    return sum(len(column.lines) for column in columns) == len(merge_columns(columns).lines)


def is_head_of(upper: PageColumn, lower: PageColumn) -> bool:
    """Whether `upper` is only the head of `lower`. A centred head need not overlap the numbers that
    are set flush right below it."""
    is_above = max(upper.lines) < min(lower.lines)
    return (is_above or len(upper.lines) == 1) and share_no_line([upper, lower])


def add_to_columns(columns: list[PageColumn], phrase: Phrase, line: int) -> None:
    """Start a column for a phrase, or widen the one that it stands in. A phrase that spans several
    columns changes nothing."""
    left, right = phrase.left, phrase.right
    for column in (columns[index] for index in columns_under(left, right, columns)):
        if line in column.lines and column.left < left:  # Its neighbour's column juts out.
            left = column.right
        elif line in column.lines:
            right = min(right, column.left)
    under = columns_under(left, right, columns)
    joined = [*columns[under.start : under.stop], PageColumn(left, right, {line})]
    if left < right and share_no_line(joined):
        columns[under.start : under.stop] = [merge_columns(joined)]


def inked_width(phrase: Phrase) -> float:
    """The width of the words alone. A `$` may stand far to the left of its number."""
    return sum(word.right - word.left for word in phrase.words)


def find_columns(lines: Sequence[PhraseLine]) -> list[PageColumn]:
    """Narrow phrases go first, so that the columns are there when a wide one spans them."""
    columns: list[PageColumn] = []
    cells = [(cell, number) for number, line in enumerate(lines) if len(line) > 1 for cell in line]
    for phrase, number in sorted(cells, key=lambda entry: inked_width(entry[0])):
        add_to_columns(columns, phrase, number)
    amounts = [cell for cell, _ in cells if DECIMAL_AMOUNT.search(cell.text) and cell.is_number]

    def has_amounts(column: PageColumn) -> bool:
        return any(column.left <= cell.left and cell.right <= column.right for cell in amounts)

    def are_one_column(before: PageColumn, after: PageColumn) -> bool:
        if not is_head_of(before, after) and not is_head_of(after, before):
            return False
        return not (has_amounts(before) and has_amounts(after))  # Those are debits and credits.

    while gaps := [
        (after.left - before.right, index)
        for index, (before, after) in enumerate(pairwise(columns))
        if are_one_column(before, after)
    ]:
        index = min(gaps)[1]
        columns[index : index + 2] = [merge_columns(columns[index : index + 2])]
    return columns or [PageColumn(0, 0, set())]


def flush_edges(lines: Sequence[PhraseLine], columns: Sequence[PageColumn]) -> ColumnEdges:
    """The left and the right edges against which most lines set a cell."""
    phrases = [phrase for line in lines for phrase in line]
    needed = max(MIN_FLUSH_CELLS, len(lines) / 2)

    def common_places(places: list[float]) -> list[float]:
        """At most one for each column."""
        counts = Counter(map(round, places)).most_common(len(columns))
        return [place for place, count in counts if count >= needed]

    lefts = common_places([phrase.left for phrase in phrases])
    rights = common_places([phrase.right for phrase in phrases if phrase.is_number])
    return ColumnEdges(lefts, rights)


def starts_cell(before: Word, word: Word, edges: ColumnEdges) -> bool:
    """Whether a word stands exactly where the cells of a column do."""
    if CURRENCY_SIGN.fullmatch(before.text) or before.text.endswith(":"):
        return False
    if any(abs(word.left - edge) < FLUSH_TOLERANCE for edge in edges.lefts):
        return True
    is_flush_right = any(abs(word.right - edge) < FLUSH_TOLERANCE for edge in edges.rights)
    return is_flush_right and bool(TABLE_NUMBER.fullmatch(word.text))


def split_run_on_cells(lines: list[PhraseLine], columns: Sequence[PageColumn]) -> list[PhraseLine]:
    """A cell that is filled to its edge runs into the next, and the two pass for one phrase."""
    run_on = {
        phrase
        for line in lines
        if len(line) > 1  # A title's or a note's words may stand anywhere by chance.
        for phrase in line
        if len(phrase.words) > 1 and len(columns_under(phrase.left, phrase.right, columns)) > 1
    }
    if not run_on:
        return lines
    edges = flush_edges(lines, columns)

    def split(phrase: Phrase) -> list[Phrase]:
        if phrase not in run_on:
            return [phrase]
        words = phrase.words
        cuts = [index for index, pair in enumerate(pairwise(words), 1) if starts_cell(*pair, edges)]
        return [
            Phrase(words[start:end], phrase.baseline, phrase.size, phrase.order)
            for start, end in pairwise([0, *cuts, len(words)])
        ]

    return [[cell for phrase in line for cell in split(phrase)] for line in lines]


def column_of(phrase: Phrase, columns: Sequence[PageColumn], taken: TableRow) -> int:
    """The first free column that a phrase really stands in, or else the nearest."""

    def overlap(index: int) -> float:
        return min(phrase.right, columns[index].right) - max(phrase.left, columns[index].left)

    under = columns_under(phrase.left, phrase.right, columns)
    for index in under:
        starts_in_next = index + 1 in under and columns[index + 1].left - phrase.left < phrase.size
        if index not in taken and not starts_in_next:
            return index
    return max(range(len(columns)), key=overlap)


def underline_of(head: Phrase, rules: Sequence[Rule]) -> tuple[float, float] | None:
    """From where to where the rule under a head runs. It may be drawn cell by cell."""
    below = slice(*(bisect_left(rules, (head.baseline + ems * head.size,)) for ems in (0, 0.9)))
    runs: list[tuple[float, float]] = []
    for start, end in sorted(rule[1:] for rule in rules[below]):
        if runs and start < runs[-1][1] + MAX_RULE_GAP:
            runs[-1] = runs[-1][0], max(end, runs[-1][1])
        else:
            runs.append((start, end))
    return next((run for run in runs if run[0] < (head.left + head.right) / 2 < run[1]), None)


def underlined_groups(
    line: PhraseLine, columns: Sequence[PageColumn], rules: Sequence[Rule]
) -> dict[Phrase, range]:
    """The columns under each head that has a rule to itself, across several of them."""
    middles = [(column.left + column.right) / 2 for column in columns]
    groups = {}
    for head in line:
        start, end = underline_of(head, rules) or (0, 0)
        group = range(bisect_left(middles, start), bisect_left(middles, end))
        is_alone = sum(each.left < end and each.right > start for each in line) == 1
        if len(group) > 1 and group[0] and is_alone:
            groups[head] = group
    return groups


def even_groups(line: PhraseLine, columns: Sequence[PageColumn]) -> dict[Phrase, range]:
    """The columns under each head, if a line's heads share out the columns of values evenly."""
    heads = [phrase for phrase in line if phrase.left > columns[0].right]
    size, left_over = divmod(len(columns) - 1, len(heads) or 1)
    if len(heads) < 2 or size < 2 or left_over:
        return {}
    groups = {head: range(1 + n * size, 1 + (n + 1) * size) for n, head in enumerate(heads)}

    def is_centred(head: Phrase, group: range) -> bool:
        first, last, middle = columns[group[0]], columns[group[-1]], (head.left + head.right) / 2
        is_inside = first.right - 2 * head.size < middle < last.left + 2 * head.size
        off_centre = abs(middle - (first.left + last.right) / 2)
        return is_inside and off_centre < 0.3 * (last.right - first.left)

    return groups if all(starmap(is_centred, groups.items())) else {}


def head_groups(
    lines: Sequence[PhraseLine], columns: Sequence[PageColumn], rules: Sequence[Rule]
) -> dict[Phrase, range]:
    """The heads that stand over several columns, among a table's lines of heads."""
    groups: dict[Phrase, range] = {}
    # Groups repeat their heads. Without that, a centred line may be the top of one tall head.
    has_repeats = any(len({head.text for head in line}) < len(line) for line in lines[1:])
    for line in lines:
        even = even_groups(line, columns) if has_repeats else {}
        groups |= underlined_groups(line, columns, rules) or even
    return groups


def stands_in_columns(line: PhraseLine, columns: Sequence[PageColumn]) -> bool:
    """Whether each of a line's phrases stands in a column of its own."""
    under = [columns_under(cell.left, cell.right, columns) for cell in attach_signs(line)]
    return len({found[0] for found in under if len(found) == 1}) == len(under)
