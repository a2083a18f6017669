"""Makes passages of the runs, fields, notes and paragraph marks that a reader meets in turn."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from mcp_personal.core.symbol_fonts import is_symbol_font, symbol_text
from mcp_personal.core.text_runs import Lowered, Raised, Struck, join_text
from mcp_personal.documents.contents import (
    BULLET,
    Passage,
    as_aside,
    as_comment,
    as_heading,
    link_aside,
    text_aside,
)
from mcp_personal.documents.readers.lists import list_paragraph
from mcp_personal.documents.readers.word.fields import PAGE_NUMBER_FIELDS, WordField

HEADING_STYLE_NAME = re.compile(r"(?i)heading ?([1-9])(?:,|$)")  # Other names may follow a comma.
MIN_SCRIPT_SHIFT = 4  # In half points. A smaller shift only evens out a line.


class RunLook(NamedTuple):
    """The formatting that changes what a run says."""

    font: str = ""
    script: type[str] = str  # Or Raised, or Lowered.
    is_struck: bool = False
    is_hidden: bool = False
    is_deleted: bool = False  # By a tracked change.

    def in_font(self, font: str) -> "RunLook":
        """Only a symbol font matters, so all the others are one."""
        font = font if is_symbol_font(font) else ""
        return self if font == self.font else self._replace(font=font)


PLAIN_LOOK = RunLook()


def script_of_shift(half_points: float) -> type[str]:
    """What text is that is moved up or down from the line."""
    if abs(half_points) < MIN_SCRIPT_SHIFT:
        return str
    return Raised if half_points > 0 else Lowered


def heading_level_of_style(name: str) -> int:
    found = HEADING_STYLE_NAME.match(name)
    return int(found[1]) if found else 0


@dataclass
class RunningText:
    """The body, or one note, comment, header or text box."""

    is_margin: bool = False  # A header or footer, whose saved page number is arbitrary.
    passages: list[Passage] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)  # Of the paragraph that is being read.
    hidden_runs: list[str] = field(default_factory=list)
    following: list[Passage] = field(default_factory=list)  # Its notes, links and pictures.
    fields: list[WordField] = field(default_factory=list)  # The open ones, outermost first.
    anchors: dict[str, list[str]] = field(default_factory=dict)  # The words of each comment.
    open_anchors: set[str] = field(default_factory=set)

    def add(self, text: str, look: RunLook = PLAIN_LOOK) -> None:
        if look.is_deleted:
            return
        if self.fields and not self.pass_to_fields(text, look):
            return
        text = shown_run(text, look)
        if look.is_hidden:
            self.hidden_runs.append(text)
            return
        self.runs.append(text)
        for key in self.open_anchors:
            self.anchors[key].append(text)

    def pass_to_fields(self, text: str, look: RunLook) -> bool:
        """Give a run to the open fields, and tell whether it is shown."""
        for outer in reversed(self.fields):
            if not outer.is_in_result:
                outer.instruction.append(text)
                return False
        for outer in self.fields:
            outer.result.append(shown_run(text, look))
        return all(outer.is_result_shown for outer in self.fields)

    def begin_field(self, instruction: str = "", form_value: str = "", target: str = "") -> None:
        self.fields.append(WordField([instruction], form_value=form_value, target=target))

    def begin_field_result(self) -> None:
        if self.fields:
            current = self.fields[-1]
            current.is_in_result = True
            current.is_result_shown = not (self.is_margin and current.name in PAGE_NUMBER_FIELDS)

    def end_field(self) -> None:
        if not self.fields:
            return
        ended = self.fields.pop()
        if not (result := join_text(ended.result).strip()):
            for text in ended.text_without_result():
                self.add(text)
        if ended.name == "EMBED":  # Another program's object, such as an old equation.
            self.following += text_aside("object", "".join(ended.words[1:2]))
        self.following += link_aside(result, ended.address())

    def begin_anchor(self, key: str) -> None:
        self.anchors[key] = []
        self.open_anchors.add(key)

    def end_anchor(self, key: str) -> None:
        self.open_anchors.discard(key)

    def add_comment(self, key: str, passages: list[Passage], author: str) -> None:
        self.following += as_comment(passages, author, join_text(self.anchors.get(key, [])))

    def end_paragraph(self, level: int = 0, label: str = "", depth: int = 0) -> None:
        """`level` is a heading's. `label` is from a `ListCounter`, for an item at `depth`."""
        text = join_text(self.runs)
        if level:
            self.passages += as_heading(level, [Passage([text])], "" if label == BULLET else label)
        else:
            self.passages += list_paragraph(text, label, depth)
        if self.hidden_runs:
            self.following += text_aside("hidden text", join_text(self.hidden_runs))
        self.passages += self.following
        self.runs, self.hidden_runs, self.following = [], [], []
        for key in self.open_anchors:
            self.anchors[key].append(" ")

    def take_passages(self) -> list[Passage]:
        """The passages since the last call, as of one table cell."""
        if self.runs or self.following or self.hidden_runs:
            self.end_paragraph()
        passages, self.passages = self.passages, []
        return passages

    def finish(self) -> list[Passage]:
        while self.fields:  # A field that never ends has taken the text for its instruction.
            unended = self.fields.pop()
            if not unended.is_in_result:
                self.add("".join(unended.instruction))
        return self.take_passages()


def shown_run(text: str, look: RunLook) -> str:
    if type(text) is str:  # A formula is as it should be.
        text = symbol_text(text, look.font)
    if look.is_struck:
        return Struck(text)
    return text if look.script is str else look.script(text)


def margin_asides(margins: Iterable[tuple[str, list[Passage]]]) -> list[Passage]:
    """Each header or footer as one line, and only once however many sections repeat it."""
    found: dict[tuple[str, str, str], Passage] = {}
    for kind, passages in sorted(margins, key=lambda margin: margin[0] != "header"):
        for passage in as_aside(kind, passages):
            passage.lines = [" ".join(" ".join(passage.lines).split())] if passage.lines else []
            found.setdefault((passage.aside, "".join(passage.lines), passage.picture), passage)
    return list(found.values())
