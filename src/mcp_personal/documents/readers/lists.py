"""Counts the items of a list with several levels, to give each the label that its program shows."""

import re
from dataclasses import dataclass, field, replace

from mcp_personal.documents.contents import BULLET, Passage, as_list_item
from mcp_personal.documents.readers.numerals import numeral

LEVEL_PLACEHOLDER = re.compile(r"%([1-9])")
LIST_INDENT = "  "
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

    def restart(self, depth: int, start: int) -> None:
        """Count from `start` at the next item of this depth, and at each later restart."""
        self.restarts[depth] = start
        self.levels[depth] = replace(self.level(depth), start=start)

    def next_label(self, depth: int) -> str:
        """Count an item, and return its label, which may be empty, or `BULLET`."""
        level = self.levels.get(depth)
        if level is None:
            return BULLET
        self.count_item(depth)
        if level.style == "bullet":
            return bullet_label(level.template)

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


def binary_template(text: str) -> str:
    """In a label of DOC and RTF, the characters 0 to 8 stand for the numbers of the levels."""
    return text.translate({depth: f"%{depth + 1}" for depth in range(9)})


def bullet_label(symbol: str) -> str:
    if symbol.isspace():  # As pandoc marks an item's later paragraphs.
        return ""
    return f"{BULLET} {symbol}" if symbol in TICKED_BOXES else BULLET


def list_paragraph(text: str, label: str, depth: int) -> list[Passage]:
    """A paragraph, which is a list item if it has a label. An empty item still shows its number."""
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    if not lines and label in ("", BULLET):
        return []
    paragraph = Passage(lines or [""])
    if label == BULLET:
        paragraph.prefix = f"{LIST_INDENT * depth}{BULLET} "
        lines[0] = lines[0].lstrip()
    elif label:
        as_list_item(label, [paragraph])
        paragraph.prefix = LIST_INDENT * depth + paragraph.prefix
    return [paragraph]
