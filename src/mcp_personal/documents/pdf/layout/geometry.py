"""Places on a page that is turned to read upright, and the rules (drawn lines) on it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

MIN_ALIGNMENT = 0.98  # A line that is turned by over 11 degrees is no part of the text.
MIN_RULE_LENGTH = 4
MAX_RULE_THICKNESS = 3

Turn = tuple[int, int]  # The direction in which text runs: (1, 0) is from left to right.


class Rule(NamedTuple):
    """A drawn line, across or down the page: where it lies, and from where to where it runs."""

    position: float
    start: float
    end: float


class Rules(NamedTuple):
    across: Sequence[Rule] = ()
    down: Sequence[Rule] = ()


def upright_turn(lines: Sequence[Any]) -> Turn:
    """The direction in which most of a page's text runs, to the nearest quarter turn."""
    weights: Counter[Turn] = Counter()
    for line in lines:
        x0, y0, x1, y1 = line["bbox"]
        weights[round(line["dir"][0]), round(line["dir"][1])] += x1 - x0 + y1 - y0
    return max([(1, 0), (0, 1), (-1, 0), (0, -1)], key=weights.__getitem__)


def turned_box(box: Sequence[float], turn: Turn) -> Sequence[float]:
    if turn == (1, 0):
        return box
    cos, sin = turn
    corners = [(x * cos + y * sin, y * cos - x * sin) for x, y in (box[:2], box[2:])]
    (left, right), (top, bottom) = map(sorted, zip(*corners, strict=True))
    return left, top, right, bottom


def alignment(line: Any, turn: Turn) -> float:
    """1 for a line that runs as most of the page's text does, and 0 for one at a right angle."""
    return float(line["dir"][0] * turn[0] + line["dir"][1] * turn[1])


def baseline_of(span: Any, turn: Turn) -> float:
    x, y = span["origin"]
    return turned_box((x, y, x, y), turn)[1]


def page_rules(page: Any, turn: Turn) -> Rules:
    across, down = [], []
    for path in page.get_cdrawings():
        for kind, *points in path["items"]:
            if kind not in ("l", "re"):
                continue
            x0, y0, x1, y1 = turned_box(
                [*points[0], *points[1]] if kind == "l" else points[0], turn
            )
            (x0, x1), (y0, y1) = sorted([x0, x1]), sorted([y0, y1])
            is_frame = kind == "re" and "s" in path["type"]
            if x1 - x0 > MIN_RULE_LENGTH and (is_frame or y1 - y0 < MAX_RULE_THICKNESS):
                across += [Rule(y0, x0, x1), Rule(y1, x0, x1)]
            if y1 - y0 > MIN_RULE_LENGTH and (is_frame or x1 - x0 < MAX_RULE_THICKNESS):
                down += [Rule(x0, y0, y1), Rule(x1, y0, y1)]
    return Rules(sorted(set(across)), sorted(set(down)))
