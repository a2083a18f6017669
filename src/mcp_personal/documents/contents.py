"""What every reader takes and returns.

A `Reader` turns a file's bytes and the caller's `ReadOptions` into `Contents`: the document as
sections, each section as passages of plain lines, and the pictures and documents inside it.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from mcp_personal.core.text import Result
from mcp_personal.core.text_runs import join_text
from mcp_personal.documents.ocr import Ocr
from mcp_personal.tables.grids import MergedGrid

MAX_DOCUMENT_CHARS = 200_000_000  # No more of one document is searched.
MAX_PLACE_CHARS = 120  # Of a heading as a place, which every match under it repeats.
MAX_ANCHOR_CHARS = 160  # Of the words that a comment quotes.
BULLET = "-"
PICTURE_FILE = re.compile(r"(?i).*\.(png|jpe?g|gif|bmp|tiff?|[ew]mf|svg)")
ADDRESS_TRIMMINGS = re.compile(r"(?i)^(https?://|mailto:|tel:)|/$")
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
    number: str = ""  # The label that a heading or a list item begins with: "2.2" or "(b)".
    grid: MergedGrid | None = None  # A table's cells as the file has them, for SQL.

    @property
    def title(self) -> str:
        """A heading's words."""
        line = self.lines[0]
        return MARKDOWN_HEADING_MARKS.sub("", line) if self.style == "source" else line


TextPiece = str | Passage  # A run of a paragraph's text, or a passage that stands in or beside it.


@dataclass(slots=True)
class Section:
    """A slide, a notebook's cell, a sheet, or what stands under one heading."""

    place: Result  # As a search match gives it: {"slide": 3}, {"sheet": "Sales"}, or empty.
    passages: list[Passage]

    @property
    def part(self) -> str:
        """What read_document takes for this section."""
        return str(next(iter(self.place.values()), ""))

    @property
    def counted_as(self) -> str:
        """`slide` or `cell` for a section that is known by its number, and else nothing."""
        return next((noun for noun in ("slide", "cell") if noun in self.place), "")

    @property
    def title(self) -> str:
        if not self.counted_as:
            return self.part
        return next((passage.title for passage in self.passages if passage.level), "")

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
            name = names.next(passage.title[:MAX_PLACE_CHARS].strip())
            sections.append(Section({"heading": name}, []))
        sections[-1].passages.append(passage)
    return [section for section in sections if section.passages]


def as_runs(kind: type[str], pieces: Iterable[TextPiece]) -> list[TextPiece]:
    """Make the text among `pieces` struck, raised or lowered."""
    return [kind(piece) if isinstance(piece, str) else piece for piece in pieces]


def join_pieces(pieces: Iterable[TextPiece]) -> list[Passage]:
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
            if text or piece.strip():  # Most gaps between blocks hold only spaces.
                text.append(piece)
        elif piece.aside:
            asides.append(piece)
        else:
            if text or asides:
                end_paragraph()
            if piece.lines:
                passages.append(piece)
    if text or asides:
        end_paragraph()
    return passages


def body_line(passages: Iterable[Passage]) -> str:
    """The passages that are no asides, in one line."""
    return " ".join([line for passage in passages if not passage.aside for line in passage.lines])


def asides_in(passages: Iterable[Passage]) -> list[Passage]:
    return [passage for passage in passages if passage.aside]


def as_heading(level: int, passages: list[Passage], number: str = "") -> list[Passage]:
    title = " ".join(f"{number} {body_line(passages)}".split())
    heading = Passage([title], "heading", level=min(max(level, 1), 6), number=number)
    return [heading, *asides_in(passages)] if title else asides_in(passages)


def as_aside(kind: str, passages: list[Passage], author: str = "") -> list[Passage]:
    """The passages as one footnote, comment or the like, and then the links and pictures in it."""
    inner = [passage for passage in passages if passage.picture or passage.aside == "link"]
    texts = [passage for passage in passages if not (passage.picture or passage.aside == "link")]
    lines = [line.strip() for passage in texts for line in passage.lines]
    if lines and author.strip():
        lines[0] = f"{author.strip()}: {lines[0]}"
    return [Passage(lines, aside=kind), *inner] if lines else inner


def as_comment(passages: list[Passage], author: str, anchor: str = "") -> list[Passage]:
    """A comment on the words `anchor`, as in: Ann: Too low? (on "40 euros")."""
    comment = as_aside("comment", passages, author)
    anchor = " ".join(anchor.split())
    if len(anchor) > MAX_ANCHOR_CHARS:
        start, end = anchor[: MAX_ANCHOR_CHARS // 2], anchor[-MAX_ANCHOR_CHARS // 2 :]
        anchor = f"{start.rsplit(' ', 1)[0]} … {end.split(' ', 1)[-1]}"
    if anchor and comment and comment[0].aside == "comment":
        comment[0].lines[-1] += f' (on "{anchor}")'
    return comment


def text_aside(kind: str, text: str, author: str = "") -> list[Passage]:
    return as_aside(kind, join_pieces([text]), author)


def picture_aside(name: str, description: str = "") -> list[Passage]:
    """Marks where a picture stands. Search sees its description, but not its name."""
    description = " ".join(description.split())
    # Programs fill in a missing description with the name of the file that was inserted.
    lines = [description] if description and not PICTURE_FILE.fullmatch(description) else []
    return [Passage(lines, aside="image", picture=name)] if name or lines else []


def link_aside(label: str, address: str) -> list[Passage]:
    """A link's address, unless its label shows it or it leads to a place in the same document.

    It stands apart so that the sentence, heading or cell around the label reads as it is shown.
    """
    label, address = " ".join(label.split()), "".join(address.strip().splitlines())
    if not address or address.lower().startswith(("#", "javascript:", "data:")):
        return []
    bare_address = ADDRESS_TRIMMINGS.sub("", address)
    is_full_address = bare_address != address.removesuffix("/")
    if label == address or (is_full_address and bare_address in label):
        return []
    return [Passage([f"{label}: {address}" if label else address], aside="link")]


def as_list_item(label: str, passages: list[Passage]) -> list[Passage]:
    """Put `label` before the first passage, and indent the rest under it.

    A number becomes part of the text, so that search finds a clause by it. A bullet does not.
    """
    is_bullet = label.startswith(BULLET) and not label.endswith(f" {BULLET}")  # Not "- 1 -".
    if passages and passages[0].level and not is_bullet:
        return as_heading(passages[0].level, passages[:1], label) + passages[1:]
    body = [passage for passage in passages if passage.style == "text" and not passage.aside]
    if not label or not body:
        return passages
    first = body[0]
    opens_inner_list = bool(first.prefix or first.number)
    for passage in body if opens_inner_list else body[1:]:
        passage.prefix = " " * (len(BULLET if is_bullet else label) + 1) + passage.prefix
    if opens_inner_list:
        return passages
    if is_bullet:
        first.prefix = f"{BULLET} "
        label = label.removeprefix(BULLET).strip()
    else:
        first.number = label
    first.lines[0] = f"{label} {first.lines[0].lstrip()}".strip()
    return passages


def as_quotation(passages: list[Passage]) -> list[Passage]:
    return [replace(passage, prefix=f"> {passage.prefix}") for passage in passages]
