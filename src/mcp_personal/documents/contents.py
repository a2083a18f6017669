"""What every reader takes and returns.

A `Reader` turns a file's bytes and the caller's `ReadOptions` into `Contents`: the document as
sections, each section as passages of plain lines, and the pictures and documents inside it.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

from mcp_personal.core.text import Result
from mcp_personal.documents.ocr import Ocr

MAX_DOCUMENT_CHARS = 200_000_000  # No more of one document is searched.
MAX_PLACE_CHARS = 120  # Of a heading as a place, which every match under it repeats.
WORDS_OF_LINE = re.compile(r"\S(?:.*\S)?")
MARKDOWN_HEADING_MARKS = re.compile(r"^ *#+\s+| #+\s*$")


@dataclass(slots=True)
class Passage:
    """A paragraph, a heading, a list item, a listing or a table, in which a row is one line."""

    lines: list[str]
    style: Literal["text", "heading", "table", "code", "source"] = "text"
    aside: str = ""  # What it is, if it is not the body: "footnote", "comment" and so on.
    level: int = 0  # Of a heading, from 1.
    prefix: str = ""  # The Markdown before a list item or a quotation.
    cells: Sequence[list[str]] = ()  # Of each line of a table.
    columns: list[str] = field(default_factory=list)  # A table's heads, which are its first row.
    rows: Sequence[int] = ()  # Each line's row in a sheet.
    picture: str = ""  # Its name in `Contents.pictures`. The lines, if any, describe the picture.


@dataclass(slots=True)
class Section:
    """A slide, a sheet, or what stands under one heading."""

    place: Result  # As a search match gives it: {"slide": 3}, {"sheet": "Sales"}, or empty.
    passages: list[Passage]

    @property
    def part(self) -> str:
        """What read_document takes for this section."""
        return str(next(iter(self.place.values()), ""))

    @property
    def title(self) -> str:
        if "slide" not in self.place:
            return self.part
        return next((p.lines[0] for p in self.passages if p.style == "heading"), "")

    @property
    def level(self) -> int:
        return self.passages[0].level if "heading" in self.place else 0


@dataclass(frozen=True, slots=True)
class InnerFile:
    """A picture or an attachment. Its bytes are unpacked or decoded only when `load` is called."""

    load: Callable[[], bytes]
    size: int | None = None  # In bytes, if that is known without loading it.


class InnerFiles(dict[str, InnerFile]):
    """The files inside a document, by names that can follow its path: `deck.pptx/image1.png`."""

    def add(self, name: str, load: Callable[[], bytes], size: int | None = None) -> str:
        """Add a file and return the name that it gets. A second `a.png` is `a (2).png`."""
        name = name.replace("\\", "/").rpartition("/")[2].strip() or "unnamed"
        stem, ending = posixpath.splitext(name)
        number = 1
        while name in self:
            number += 1
            name = f"{stem} ({number}){ending}"
        self[name] = InnerFile(load, size)
        return name


@dataclass(slots=True)
class Contents:
    """A document as read. It holds functions, so it stays in the worker that made it."""

    sections: list[Section]
    problems: list[str] = field(default_factory=list)  # A sentence on each part left unread.
    pictures: InnerFiles = field(default_factory=InnerFiles)
    children: InnerFiles = field(default_factory=InnerFiles)  # Such as a mail's attachments.


@dataclass(frozen=True, slots=True)
class ReadOptions:
    password: str = ""
    ocr: Ocr | None = None  # If set, a picture file is read for its text.


DEFAULT_READ_OPTIONS = ReadOptions()

Reader = Callable[[bytes, ReadOptions], Contents]


class Struck(str):
    """Text that is crossed out."""


@dataclass
class PartNames:
    """Names headings so that all differ: the second `Terms` is `Terms (2)`."""

    taken: set[str] = field(default_factory=set)
    repeats: Counter[str] = field(default_factory=Counter)

    def next(self, title: str) -> str:
        name = title
        while name in self.taken:
            self.repeats[title] += 1
            name = f"{title} ({self.repeats[title] + 1})"
        self.taken.add(name)
        return name


def split_at_headings(passages: Iterable[Passage]) -> list[Section]:
    sections, names = [Section({}, [])], PartNames()
    for passage in passages:
        if passage.level and not passage.aside:
            line = passage.lines[0]
            if passage.style == "source":
                line = MARKDOWN_HEADING_MARKS.sub("", line)
            sections.append(Section({"heading": names.next(line[:MAX_PLACE_CHARS].strip())}, []))
        sections[-1].passages.append(passage)
    return [section for section in sections if section.passages]


def join_text(pieces: Iterable[str]) -> str:
    """Struck text is marked as in Markdown, lest an old price and a new read as one number."""
    runs = []
    for kind, run in groupby(pieces, type):
        text = "".join(run)
        runs.append(WORDS_OF_LINE.sub(r"~~\g<0>~~", text) if kind is Struck else text)
    return "".join(runs)


def struck_out(pieces: Iterable[str | Passage]) -> list[str | Passage]:
    return [Struck(piece) if isinstance(piece, str) else piece for piece in pieces]


def join_pieces(pieces: Iterable[str | Passage]) -> list[Passage]:
    """Make paragraphs of the text between passages. An aside waits for its paragraph's end."""
    passages: list[Passage] = []
    text: list[str] = []
    asides: list[Passage] = []

    def end_paragraph() -> None:
        lines = [" ".join(line.split()) for line in join_text(text).split("\n")]
        if any(lines):
            passages.append(Passage(list(filter(None, lines))))
        passages.extend(asides)
        text.clear()
        asides.clear()

    for piece in pieces:
        if isinstance(piece, str):
            text.append(piece)
        elif piece.aside:
            asides.append(piece)
        else:
            if text or asides:
                end_paragraph()
            if piece.lines:
                passages.append(piece)
    end_paragraph()
    return passages


def body_line(passages: Iterable[Passage]) -> str:
    """The passages that are no asides, in one line."""
    return " ".join([line for passage in passages if not passage.aside for line in passage.lines])


def asides_in(passages: Iterable[Passage]) -> list[Passage]:
    return [passage for passage in passages if passage.aside]


def as_heading(level: int, passages: list[Passage]) -> list[Passage]:
    title = body_line(passages)
    heading = [Passage([title], "heading", level=min(max(level, 1), 6))] if title else []
    return heading + asides_in(passages)


def as_aside(kind: str, passages: list[Passage], author: str = "") -> list[Passage]:
    lines = [line.strip() for passage in passages for line in passage.lines]
    if lines and author.strip():
        lines[0] = f"{author.strip()}: {lines[0]}"
    return [Passage(lines, aside=kind)] if lines else []


def text_aside(kind: str, text: str, author: str = "") -> list[Passage]:
    return as_aside(kind, join_pieces([text]), author)


def picture_aside(name: str, description: str = "") -> list[Passage]:
    """Marks where a picture stands. Search sees its description, but not its name."""
    lines = [" ".join(description.split())] if description.strip() else []
    return [Passage(lines, aside="image", picture=name)] if name or lines else []


def as_list_item(marker: str, passages: list[Passage]) -> list[Passage]:
    """Put `marker` before the first passage, and indent the rest under it."""
    for passage in passages:
        if passage.style == "text" and not passage.aside:
            is_nested = bool(passage.prefix)
            passage.prefix = (" " * len(marker) if is_nested else marker) + passage.prefix
            marker = " " * len(marker)
    return passages


def as_quotation(passages: list[Passage]) -> list[Passage]:
    return [replace(passage, prefix=f"> {passage.prefix}") for passage in passages]


def raised(text: str) -> str:
    """A superscript, written so that its digits do not join the number before it: 10^3."""
    return f"^{text}" if text.lstrip("-\u2212")[:1].isdigit() else text
