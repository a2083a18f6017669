"""Finding the tables on a page.

Nearly every program draws a table row by row. So a phrase that is drawn right after another, and
stands beside it, begins a new cell. Columns of prose do that once a page, and tables in every row.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from mcp_personal.documents.pdf.phrases import LEADER_MARK, Phrase, level_lines

MAX_CELL_HEIGHT = 15  # Ems. A step farther up the page goes to the next column of prose.
MAX_ROW_GAP = 3.5
MAX_HEAD_GAP = 1.9
MIN_PROSE_WORDS = 6

BULLETS = "•◦▪▫■□●○‣⁃·∙–—*\uf000-\uf0ff-"
LIST_MARKER = re.compile(
    rf"[{BULLETS}]|[*†‡§]+|[(\[]?(?:[0-9]{{1,3}}|[a-zA-Z]|[ivx]+)[.)\]]|[0-9]+(?:\.[0-9]+)+\.?"
)


class CellStep(NamedTuple):
    """From the end of one cell to the start of the next in its row."""

    before: Phrase
    after: Phrase


class TableArea(NamedTuple):
    phrases: list[Phrase]
    is_drawn_by_rows: bool


def is_cell_step(before: Phrase, after: Phrase) -> bool:
    rise = (before.baseline - after.baseline) / after.size
    return after.left > before.right - 1 and -0.9 < rise < MAX_CELL_HEIGHT


def cell_steps(phrases: Sequence[Phrase]) -> dict[int, CellStep]:
    """The steps by the index of their first phrase, less those in lists and tables of contents."""
    pairs = enumerate(pairwise(phrases))
    steps = {index: CellStep(*pair) for index, pair in pairs if is_cell_step(*pair)}

    def is_within_an_entry(index: int, before: Phrase, after: Phrase) -> bool:
        if before.text.endswith(LEADER_MARK):
            return index + 1 not in steps
        if after.text.startswith(LEADER_MARK):
            return True
        is_pair = index - 1 not in steps and (index + 1 not in steps or LEADER_MARK in after.text)
        is_marker = LIST_MARKER.fullmatch(before.text) or before.size < 0.8 * after.size
        return bool(is_pair and is_marker and not after.is_number)

    return {index: step for index, step in steps.items() if not is_within_an_entry(index, *step)}


def ends_table(between: Sequence[Phrase], last: CellStep, following: CellStep) -> bool:
    """Whether the phrases from one step to the next leave the table: for prose, or by a gap."""
    if last.after is following.before:
        return False
    wall = max(following.after.left, last.after.left)
    left = min(following.before.left, last.before.left, *(phrase.left for phrase in between))
    lowest = last.before.baseline
    for phrase in between:
        drop = (phrase.baseline - lowest) / phrase.size
        lowest = max(lowest, phrase.baseline)
        crosses = (
            phrase.left < (left + following.after.left) / 2 and phrase.right > following.after.right
        )
        runs_through = phrase.left < following.after.left - phrase.size and phrase.right > wall
        if not -MAX_CELL_HEIGHT < drop < MAX_ROW_GAP:
            return True
        is_prose = phrase is not last.after and len(phrase.words) >= MIN_PROSE_WORDS
        if is_prose and phrase.left < following.before.right and (crosses or runs_through):
            return True
    return False


def step_runs(phrases: Sequence[Phrase]) -> Iterator[list[CellStep]]:
    steps = cell_steps(phrases)
    run: list[CellStep] = []
    last = 0
    for index, step in steps.items():
        if run and ends_table(phrases[last + 1 : index + 1], run[-1], step):
            yield run
            run = []
        run.append(step)
        last = index
    if run:
        yield run


def are_aligned(one: Phrase, other: Phrase) -> bool:
    if one.is_level_with(other):
        return False
    if one.is_number or other.is_number:
        return one.left < other.right and other.left < one.right
    lefts, rights = one.left - other.left, one.right - other.right
    return min(abs(lefts), abs(rights), abs(lefts + rights) / 2) < 1


def is_table(run: Sequence[CellStep]) -> bool:
    """Cells line up. The gaps in a formula or in justified text do not."""
    if all(step.before.is_code and step.after.is_code for step in run):
        return False
    prose = [step for step in run if min(len(each.words) for each in step) >= MIN_PROSE_WORDS]
    if len(prose) > 0.7 * len(run) and all(step.before.is_level_with(step.after) for step in prose):
        return False  # Columns of prose that are drawn line by line.
    cells = [step.after for step in run[:60]]
    aligned = [cell for cell in cells if any(are_aligned(cell, other) for other in cells)]
    return len(aligned) > 0.6 * len(cells)


def phrases_in_table(run: Sequence[CellStep], phrases: Sequence[Phrase]) -> list[Phrase]:
    """All that stands among a table's cells, with the heads above and the wrapped lines below."""
    cells = list(chain.from_iterable(run))
    top, bottom = min(cell.baseline for cell in cells), max(cell.baseline for cell in cells)
    left, right = min(cell.left for cell in cells), max(cell.right for cell in cells)
    second_column = min(step.after.left for step in run)
    first_column_end = min(step.before.right for step in run)
    lines = level_lines(each for each in phrases if each.left < right and each.right > left)
    levels = [index for index, line in enumerate(lines) if not set(line).isdisjoint(cells)]
    first, last = levels[0], levels[-1]

    def is_part(line: list[Phrase], distance: float, reach: float) -> bool:
        is_inside = line[0].left > max(first_column_end, second_column - 4 * line[0].size)
        return is_inside and distance < reach * line[0].size

    while first and is_part(lines[first - 1], top - lines[first - 1][0].baseline, MAX_HEAD_GAP):
        first -= 1
        top = lines[first][0].baseline
    for line in lines[last + 1 :]:
        if not is_part(line, line[0].baseline - bottom, 1.4):
            break
        last, bottom = last + 1, line[0].baseline
    return list(chain.from_iterable(lines[first : last + 1]))


def is_column_wise_table(run: Sequence[CellStep]) -> bool:
    """With no drawing order to go by, ask for more: three rows, and numbers or three columns."""
    rows = level_lines(step.after for step in run)
    numbers = sum(step.after.is_number for step in run)
    return len(rows) >= 3 and (2 * numbers > len(run) or len(run) >= 2 * len(rows))


def split_off_tables(phrases: Sequence[Phrase]) -> tuple[list[TableArea], list[Phrase]]:
    """A page's tables, and the phrases that are in none."""
    tables, rest = [], list(phrases)
    for is_drawn_by_rows in (True, False):
        candidates = rest
        if not is_drawn_by_rows:
            candidates = list(chain.from_iterable(level_lines(rest)))
        for run in list(step_runs(candidates)):
            free = set(rest)
            run = [step for step in run if free.issuperset(step)]
            if run and is_table(run) and (is_drawn_by_rows or is_column_wise_table(run)):
                tables.append(TableArea(phrases_in_table(run, rest), is_drawn_by_rows))
                free -= set(tables[-1].phrases)
                rest = [phrase for phrase in rest if phrase in free]
    return tables, rest
