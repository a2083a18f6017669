"""Steps from one cell to the next, which are the first sign of a table.

Nearly every program draws a table row by row. So a phrase that is drawn right after another, and
stands beside it, begins a new cell. Columns of prose make such a step once a page, and a table
makes one in every row.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from mcp_personal.documents.pdf.layout.phrases import Phrase
from mcp_personal.documents.pdf.layout.words import LEADER_MARK

# In ems.
MAX_CELL_HEIGHT = 15  # A step farther up the page goes to the next column of prose.
MAX_ROW_GAP = 4.5

BULLETS = "•◦▪●‣⁃·∙\uf0a7\uf0b7"  # The last two are Word's.
LIST_MARKER = re.compile(
    rf"[-–—■□○o\uf000-\uf0ff{BULLETS}]|[*†‡§]+|[0-9]+(?:\.[0-9]+)+\.?"
    r"|[(\[]?(?:[0-9]{1,3}|[a-zA-Z]|[ivx]+)[.)\]]"
)


class CellStep(NamedTuple):
    """From the end of one cell to the start of the next in its row."""

    before: Phrase
    after: Phrase


def is_cell_step(before: Phrase, after: Phrase) -> bool:
    rise = (before.baseline - after.baseline) / after.size
    return after.left > before.right - 1 and -0.9 < rise < MAX_CELL_HEIGHT


def cell_steps(phrases: Sequence[Phrase]) -> dict[int, CellStep]:
    """The steps by the index of their first phrase, less those in lists and tables of contents."""
    pairs = enumerate(pairwise(phrases))
    steps = {index: CellStep(*pair) for index, pair in pairs if is_cell_step(*pair)}

    def is_within_an_entry(index: int, before: Phrase, after: Phrase) -> bool:
        is_first, is_last = index - 1 not in steps, index + 1 not in steps
        if before.text.endswith(LEADER_MARK):
            return is_last
        if is_first and f" {LEADER_MARK}" in f" {after.text}":
            return True
        is_marker = LIST_MARKER.fullmatch(before.text) or before.size < 0.8 * after.size
        return bool(is_first and is_last and is_marker and not after.is_number)

    return {index: step for index, step in steps.items() if not is_within_an_entry(index, *step)}


def ends_table(between: Sequence[Phrase], last: CellStep, following: CellStep) -> bool:
    """Whether the phrases from one step to the next leave the table: for prose, or for the top of
    the page's next column."""
    wall = min(following.after.right, max(following.after.left, last.after.left))
    lowest = last.before.baseline
    for phrase in between:
        if (lowest - phrase.baseline) / phrase.size >= MAX_CELL_HEIGHT:
            return True
        lowest = max(lowest, phrase.baseline)
        crosses = phrase.left < following.before.right and phrase.right > wall
        if crosses and phrase.is_prose and phrase is not last.after:
            return True
    return False


def has_gap(phrases: Iterable[Phrase], top: float, bottom: float) -> bool:
    """Whether the phrases leave more space anywhere from `top` to `bottom` than rows do."""
    within = (phrase for phrase in phrases if top < phrase.baseline <= bottom)
    for phrase in sorted(within, key=lambda phrase: phrase.baseline):
        if (phrase.baseline - top) / phrase.size >= MAX_ROW_GAP:
            return True
        top = phrase.baseline
    return False


def step_runs(phrases: Sequence[Phrase]) -> list[list[CellStep]]:
    """Group the steps into runs, each of which goes through one table or a stack of them."""
    runs: list[list[CellStep]] = []
    last = 0
    lowest = 0.0  # The run's lowest baseline, which may be that of an earlier, taller cell.
    steps = cell_steps(phrases)
    # A spreadsheet draws its wrapped cells after all the rows, so these may yet fill a gap.
    late_cells = phrases[max(steps, default=0) + 2 :]
    for index, next_index in pairwise([*steps, len(phrases)]):
        step, between = steps[index], phrases[last + 1 : index + 1]
        bottom = max(phrase.baseline for phrase in between or [step.before])
        # The cell after the step may start higher, if it is tall. It does not reach over prose.
        is_after_prose = any(phrase.is_prose for phrase in between[1:-1])
        next_cell = () if is_after_prose else phrases[index + 1 : next_index + 1]
        is_apart = has_gap(chain(between, next_cell, late_cells), lowest, bottom)
        if not runs or is_apart or ends_table(between, runs[-1][-1], step):
            runs.append([])
            lowest = bottom = step.before.baseline
        runs[-1].append(step)
        lowest = max(lowest, bottom)
        last = index
    return runs
