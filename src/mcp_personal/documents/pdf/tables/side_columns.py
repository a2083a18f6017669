"""Columns that stand beside a table and belong to it.

A PDF may draw one column apart from the rest, such as all the dates first and then the other cells
row by row. The drawing order then finds the table without that column. Its place shows that it
belongs: its cells are level with the table's rows.
"""

from collections.abc import Iterable, Sequence

from mcp_personal.documents.pdf.layout.phrases import (
    Phrase,
    PhraseLine,
    is_running_text,
    level_lines,
)
from mcp_personal.documents.pdf.layout.words import LEADER_MARK

MIN_LEVEL_SHARE = 0.7  # Of a column's lines, which must be level with a row. Others may be wrapped.
MAX_OVERHANG_LINES = 2  # A column that goes on farther above or below is not the table's.
NEAR_EMS = 5  # How far above and below the table to look for that.


def strips(phrases: Iterable[Phrase]) -> list[list[Phrase]]:
    """Group phrases into upright strips, with clear space between one strip and the next."""
    groups: list[list[Phrase]] = []
    right = 0.0
    for phrase in sorted(phrases, key=lambda phrase: phrase.left):
        if not groups or phrase.left > right:
            groups.append([])
            right = phrase.right
        groups[-1].append(phrase)
        right = max(right, phrase.right)
    return groups


def level_share(phrases: Sequence[Phrase], lines: Sequence[PhraseLine]) -> float:
    """The share of the phrases that stand on the baseline of one of the lines."""
    is_level = (any(phrase.shares_baseline(line[0]) for line in lines) for phrase in phrases)
    return sum(is_level) / len(phrases)


def is_side_column(strip: Sequence[Phrase], lines: Sequence[PhraseLine], overhang: int) -> bool:
    if overhang > MAX_OVERHANG_LINES or is_running_text(strip):
        return False
    if any(phrase.text.endswith(LEADER_MARK) for phrase in strip):
        return False  # The next column of an index.
    return level_share(strip, lines) >= MIN_LEVEL_SHARE


def side_columns(lines: Sequence[PhraseLine], others: Iterable[Phrase]) -> list[Phrase]:
    """Those of the `others` that form columns to the left or the right of a table's lines."""
    left = min(line[0].left for line in lines)
    right = max(phrase.right for line in lines for phrase in line)
    size = lines[0][0].size
    top = lines[0][0].baseline - size / 2
    bottom = lines[-1][0].baseline + size / 2
    outside = [phrase for phrase in others if phrase.right <= left or phrase.left >= right]
    beside = [phrase for phrase in outside if top < phrase.baseline < bottom]
    near = [
        phrase
        for phrase in outside
        if 0 <= top - phrase.baseline < NEAR_EMS * size
        or 0 <= phrase.baseline - bottom < NEAR_EMS * size
    ]
    found = []
    for strip in strips(beside):
        start, end = strip[0].left, max(phrase.right for phrase in strip)
        overhang = level_lines(each for each in near if each.left < end and each.right > start)
        if is_side_column(strip, lines, len(overhang)):
            found += strip
    return found


def are_halves(one: Sequence[PhraseLine], other: Sequence[PhraseLine]) -> bool:
    """Whether two tables stand side by side on the very same lines, and so are one."""
    if len(one) != len(other):
        return False
    return all(a[0].shares_baseline(b[0]) for a, b in zip(one, other, strict=True))
