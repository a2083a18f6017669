"""Shortens a document's list of parts to its share of a reply."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from mcp_personal.core.calls import CALL, warn

PARTS_SHARE = 0.1  # Of the reply's budget.


class Part(NamedTuple):
    name: str
    level: int = 0
    is_chosen: bool = True


def listed_parts(parts: Sequence[Part]) -> list[str]:
    """Every part, or if they are too many, the outermost of those that were asked for."""
    room = CALL.get().budget * PARTS_SHARE

    def fitting(names: list[str]) -> list[str]:
        return names[: bisect_right(list(accumulate(len(name) + 3 for name in names)), room)]

    names = [part.name for part in parts]
    if len(fitting(names)) == len(names):
        return names
    for level in sorted({part.level for part in parts if part.is_chosen}, reverse=True) or [0]:
        names = [part.name for part in parts if part.is_chosen and part.level <= level]
        if len(fitting(names)) == len(names):
            break
    names = fitting(names)
    warn(f"parts lists {len(names)} of {len(parts)} parts. A search match names its own.")
    return names
