"""Finding the tables on a page: which runs of `steps` are tables, and which lines they take."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from mcp_personal.documents.pdf.layout.phrases import Phrase, PhraseLine, level_lines
from mcp_personal.documents.pdf.tables.side_columns import are_halves, side_columns
from mcp_personal.documents.pdf.tables.steps import CellStep, step_runs

# In ems.
MAX_HEAD_GAP = 2.6
MAX_WRAP_GAP = 1.5  # Between the baselines in one cell.
MAX_STRETCHED_SPACE = 1.5

COMPARED_CELLS = 60  # Of a table. Comparing each with all the others takes time.


class TableArea(NamedTuple):
    lines: Sequence[PhraseLine]
    is_drawn_by_rows: bool

    @property
    def phrases(self) -> list[Phrase]:
        return list(chain.from_iterable(self.lines))

    def with_phrases(self, more: Sequence[Phrase]) -> "TableArea":
        return self._replace(lines=level_lines([*self.phrases, *more]))


def are_aligned(one: Phrase, other: Phrase) -> bool:
    """Whether one stands above the other as the cells of a column do: flush, or centred."""
    if one.left > other.right or other.left > one.right or one.is_level_with(other):
        return False
    lefts, rights = one.left - other.left, one.right - other.right
    if abs(lefts) < 1 or one.is_number or other.is_number:
        return True
    # Justified lines end flush too.
    are_cells = all(each.word_count <= 3 and not each.text[0].islower() for each in (one, other))
    return abs(lefts + rights) < 2 or (are_cells and abs(rights) < 1)


def is_bridged(step: CellStep, lines: Sequence[PhraseLine]) -> bool:
    """Whether most of the lines around a step have text where the step has its gap."""
    at = bisect_left(lines, step.after.baseline - 1, key=lambda line: line[0].baseline)
    around = [line for line in lines[max(0, at - 2) : at + 3] if step.after not in line]
    start, end = step.before.right, step.after.left
    bridges = sum(any(each.left < start and each.right > end for each in line) for line in around)
    return 2 * bridges > len(around)


def has_heads_over_amounts(lines: Sequence[PhraseLine]) -> bool:
    """Whether the last line is amounts, each under a head. A table of one row has no other sign."""
    cells = [phrase for phrase in lines[-1] if phrase.text not in "$€£¥"]
    amounts = sum(map(is_value, cells))
    heads = (line for line in lines[:-1] if not any(map(is_value, line)))
    most = max(amounts + 1, len(cells))
    return amounts >= 2 and any(amounts <= len(line) <= most for line in heads)


def is_table(lines: Sequence[PhraseLine], run: Sequence[CellStep]) -> bool:
    """Whether the gaps line up from row to row. Those in formulas and justified text do not."""
    members = set(chain.from_iterable(lines))
    steps = [step for step in run if members.issuperset(step)][:COMPARED_CELLS]
    if all(before.is_code and after.is_code for before, after in steps):
        return False
    prose = sum(a.is_prose and b.is_prose and a.is_level_with(b) for a, b in steps)
    if prose > 0.7 * len(steps):
        return False  # Columns of prose that are drawn line by line.
    if has_heads_over_amounts(lines):
        return True
    others = list(chain.from_iterable(steps))
    cells = [step for step in steps if step.after.text != "$"]
    aligned = sum(
        any(are_aligned(step.after, other) for other in others) and not is_bridged(step, lines)
        for step in cells
    )
    if all(after.left - before.right < MAX_STRETCHED_SPACE * after.size for before, after in steps):
        return aligned > max(2, 0.8 * len(cells))
    return aligned > max(1, 0.6 * len(cells))


def is_column_wise_table(lines: Sequence[PhraseLine]) -> bool:
    """A stricter test, for lines that were not drawn row by row. They must make three rows, and
    have numbers or three columns."""
    cells = [phrase for line in lines for phrase in line[1:]]
    rows = sum(len(line) > 1 for line in lines)
    numbers = sum(cell.is_number for cell in cells)
    prose = sum(phrase.is_prose for line in lines for phrase in line)
    return rows >= 3 and (2 * numbers > len(cells) or (len(cells) >= 2 * rows and prose < rows / 2))


def line_gap(above: PhraseLine, below: PhraseLine) -> float:
    """From baseline to baseline, in ems."""
    return (below[0].baseline - above[0].baseline) / below[0].size


def second_column_start(steps: Sequence[CellStep]) -> float:
    """Where the second column begins, with some room for a head that is wider than it."""
    start = min(step.after.left - 4 * step.after.size for step in steps)
    return max(start, min(step.before.right for step in steps))


def lines_around(run: Sequence[CellStep], phrases: Sequence[Phrase]) -> list[PhraseLine]:
    """All that stands among a table's cells, with the heads above and the wrapped lines below."""
    cells = set(chain.from_iterable(run))
    left, right = min(cell.left for cell in cells), max(cell.right for cell in cells)
    indent = second_column_start(run)
    lines = level_lines(each for each in phrases if each.left < right and each.right > left)
    with_cells = [index for index, line in enumerate(lines) if not cells.isdisjoint(line)]
    start, end = with_cells[0], with_cells[-1] + 1
    while start and lines[start - 1][0].left > indent:
        if line_gap(lines[start - 1], lines[start]) > MAX_HEAD_GAP:
            break
        start -= 1
    while end < len(lines) and lines[end][0].left > indent:
        if line_gap(lines[end - 1], lines[end]) > MAX_WRAP_GAP:
            break
        end += 1
    return lines[start:end]


def is_value(phrase: Phrase) -> bool:
    """Whether it is a number other than a year, which is more likely a column's head."""
    return phrase.is_number and not re.fullmatch("(?:19|20)[0-9]{2}", phrase.text)


def is_head_line(line: PhraseLine, values_left: float) -> bool:
    heads = [phrase for phrase in line if phrase.left > values_left - 4 * phrase.size]
    if not heads or any(map(is_value, heads)):
        return False
    return heads == line or all(head.is_bold or head.text[-4:].isdigit() for head in heads)


def split_stacked_tables(lines: Sequence[PhraseLine]) -> Iterator[Sequence[PhraseLine]]:
    """Split tables that stand one above the other. A new one starts after a gap, with new heads or
    below the page's header."""
    values = [phrase.left for line in lines for phrase in line[1:] if is_value(phrase)]
    start, has_values = 0, False
    for number, (above, line) in enumerate(pairwise(lines), 1):
        has_values = has_values or any(map(is_value, above[1:]))
        gap = line_gap(above, line)
        has_new_heads = has_values and gap > MAX_WRAP_GAP and is_head_line(line, min(values))
        is_header = number == 1 and gap > MAX_HEAD_GAP and not are_aligned(above[-1], line[-1])
        if has_new_heads or is_header:
            yield lines[start:number]
            start, has_values = number, False
    yield lines[start:]


def without_captions(lines: Sequence[PhraseLine]) -> Sequence[PhraseLine]:
    """Drop the single phrases above and below the rows, unless they are heads or wrapped text."""
    rows = [number for number, line in enumerate(lines) if len(line) > 1]
    if not rows:
        return []
    start, end = rows[0], rows[-1] + 1
    indent = second_column_start([CellStep(*lines[row][:2]) for row in rows])
    size = max(phrase.size for phrase in lines[start] + lines[end - 1])
    while start and lines[start - 1][0].left > indent and lines[start - 1][0].size < 1.1 * size:
        start -= 1
    if start and line_gap(lines[start - 1], lines[start]) < 0.9:  # It is level with half a row.
        start -= 1
    while end < len(lines) and line_gap(lines[end - 1], lines[end]) <= MAX_WRAP_GAP:
        end += 1
    return lines[start:end]


def tables_in_run(run: Sequence[CellStep], free: Sequence[Phrase]) -> list[Sequence[PhraseLine]]:
    """The lines of each table that a run of steps passes through. `free` are in no table yet."""
    stacked = split_stacked_tables(lines_around(run, free))
    return [lines for lines in map(without_captions, stacked) if is_table(lines, run)]


def join_halves(tables: Sequence[TableArea]) -> list[TableArea]:
    joined: list[TableArea] = []
    for table in tables:
        half = next((each for each in joined if are_halves(each.lines, table.lines)), None)
        if half:
            joined[joined.index(half)] = half.with_phrases(table.phrases)
        else:
            joined.append(table)
    return joined


def split_off_tables(phrases: Sequence[Phrase]) -> tuple[list[TableArea], list[Phrase]]:
    """A page's tables, and the phrases that are in none."""
    tables: list[TableArea] = []
    free = dict.fromkeys(phrases)

    def claim(taken: Sequence[Phrase]) -> None:
        for phrase in taken:
            del free[phrase]

    # First go by the drawing order, and then by place, for tables that are drawn column by column.
    for by_rows in (True, False):
        ordered = phrases if by_rows else list(chain.from_iterable(level_lines(free)))
        for run in step_runs(ordered):
            steps = [step for step in run if step.before in free and step.after in free]
            if len(steps) < 2:
                continue
            for lines in tables_in_run(steps, list(free)):
                if by_rows or is_column_wise_table(lines):
                    tables.append(TableArea(lines, is_drawn_by_rows=by_rows))
                    claim(tables[-1].phrases)
    tables = join_halves(tables)
    for index, table in enumerate(tables):
        if beside := side_columns(table.lines, free):
            tables[index] = table.with_phrases(beside)
            claim(beside)
    return tables, list(free)
