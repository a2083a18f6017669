"""Counts the items of a list with several levels, to give each the label that its program shows."""

import re
from dataclasses import dataclass, field

from mcp_personal.documents.contents import BULLET
from mcp_personal.documents.readers.numerals import numeral

LEVEL_PLACEHOLDER = re.compile(r"%(10|[1-9])")
TICKED_BOXES = ("☑", "☒")  # Other bullets are decoration, but these say something.


@dataclass(frozen=True)
class ListLevel:
    style: str = "decimal"  # A format of `numerals`, or "bullet".
    template: str = ""  # As in "%1.%2", where %1 is the number of the outermost level.
    start: int = 1
    restart_depth: int | None = None  # Only items less deep restart it. By default, its own depth.
    is_legal: bool = False  # Whether it shows every level's number in digits.


@dataclass
class ListCounter:
    """Depths count from 0. Lists that continue one another share one `counts`."""

    levels: dict[int, ListLevel]
    counts: dict[int, int] = field(default_factory=dict)
    restarts: dict[int, int] = field(default_factory=dict)  # The next number at some depths.

    def level(self, depth: int) -> ListLevel:
        return self.levels.get(depth) or ListLevel()

    def next_label(self, depth: int) -> str:
        """Count an item, and return its label, which may be empty, or `BULLET`."""
        level = self.levels.get(depth)
        if level is None:
            return BULLET
        self.count_item(depth)
        if level.style == "bullet":
            return f"{BULLET} {level.template}" if level.template in TICKED_BOXES else BULLET

        def number_at(placeholder: re.Match[str]) -> str:
            shown = int(placeholder[1]) - 1
            style = self.level(shown).style
            if level.is_legal and style != "decimalZero":
                style = "decimal"
            return numeral(self.counts.get(shown, self.level(shown).start), style)

        return " ".join(LEVEL_PLACEHOLDER.sub(number_at, level.template).split())

    def count_item(self, depth: int) -> None:
        for outer in range(depth):  # A list that opens with 1.1 has used up its 1.
            if outer not in self.counts:
                self.counts[outer] = self.restarts.pop(outer, self.level(outer).start)
        following = self.counts.get(depth, self.level(depth).start - 1) + 1
        self.counts[depth] = self.restarts.pop(depth, following)
        for inner in [inner for inner in self.counts if inner > depth]:
            restart_depth = self.level(inner).restart_depth
            if restart_depth is None or depth < restart_depth:
                del self.counts[inner]
