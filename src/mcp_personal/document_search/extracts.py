"""A piece of a document as search needs it: plain lines, and an outline of where each stands."""

import json
import math
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from mcp_personal.containers.input_files import with_path
from mcp_personal.core.text import Result
from mcp_personal.core.text_repair import as_typed
from mcp_personal.documents.contents import MAX_DOCUMENT_CHARS, Contents, Passage, Section

INNER_KEY = "inner"  # In a place, the member that it lies in, named from the piece's file on.


class OutlineEntry(NamedTuple):
    """A section. Its lines and bytes are counted within the piece, from 0."""

    line: int
    start: int
    end: int
    place: Result
    runs: list[tuple[int, Result]]  # From which line on a kind, column heads or rows hold.
    member_line: int  # Where its member begins, in a piece that holds several.


@dataclass
class Extract:
    text: bytes = b""
    outline_json: bytes = b"[]"  # Most outlines are never parsed, since most pieces have no match.
    line_count: int = 0
    problems: list[str] = field(default_factory=list)
    page_count: int = 0  # Of the whole PDF.
    unread_pages: list[tuple[int, str]] = field(default_factory=list)  # Index and kind.
    expires: float = math.inf  # A failure that may not recur is remembered only so long.
    # What a container leaves to further pieces. Members are named from this piece's file on.
    batches: list[tuple[int, int]] = field(default_factory=list)
    members_apart: list[str] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)
    has_crashed: bool = False  # Or it hung.

    def to_bytes(self) -> bytes:
        facts = [self.line_count, self.problems, self.page_count, self.unread_pages, self.expires]
        facts += [self.batches, self.members_apart, self.pictures, self.has_crashed]
        return b"\n".join([json.dumps(facts).encode(), self.outline_json, self.text])

    @classmethod
    def from_bytes(cls, data: bytes) -> "Extract":
        facts, outline_json, text = data.split(b"\n", 2)
        return cls(text, outline_json, *json.loads(facts))

    @cached_property
    def outline(self) -> list[OutlineEntry]:
        return [OutlineEntry(*entry) for entry in json.loads(self.outline_json)]

    def section_at(self, line: int) -> OutlineEntry:
        return self.outline[bisect_right(self.outline, line, key=itemgetter(0)) - 1]

    def place_at(self, line: int) -> Result:
        """Where a line stands and what it is, in the keys of a match."""
        section = self.section_at(line)
        first, details = section.runs[bisect_right(section.runs, line, key=itemgetter(0)) - 1]
        place = dict(section.place)
        if INNER_KEY in place:
            place["line"] = line - section.member_line + 1
        if breaks := details.get("rows"):
            offset, row = breaks[bisect_right(breaks, line - first, key=itemgetter(0)) - 1]
            place["row"] = row + line - first - offset
        return place | {key: details[key] for key in ("kind", "columns") if key in details}


def make_extract(contents: Contents) -> Extract:
    writer = ExtractWriter()
    writer.add(contents)
    return writer.finish()


@dataclass
class ExtractWriter:
    """Joins the text of one document, or of several members of a container, into an extract."""

    extract: Extract = field(default_factory=Extract)
    texts: list[bytes] = field(default_factory=list)
    outline: list[OutlineEntry] = field(default_factory=list)
    size: int = 0

    def add(self, contents: Contents, facts: Result | None = None, path: str = "") -> None:
        """`facts` go into the place of each match, and `path` into each problem."""
        problems = list(contents.problems)
        first_line, limit = self.extract.line_count, self.size + MAX_DOCUMENT_CHARS
        for section in contents.sections:
            if not (lines := [line for passage in section.passages for line in passage.lines]):
                continue
            text = (as_typed("\n".join(lines)) + "\n").encode(errors="replace")
            is_too_long = self.size + len(text) > limit
            if is_too_long:
                text = text[: limit - self.size] + b"\n"
            self.add_section(section, text, facts or {}, first_line)
            if is_too_long:
                problems.append(f"Only {MAX_DOCUMENT_CHARS // 10**6} MB of its text was searched.")
                break
        self.extract.problems += [with_path(path, problem) for problem in problems]

    def add_section(self, section: Section, text: bytes, facts: Result, first_line: int) -> None:
        line, end = self.extract.line_count, self.size + len(text)
        place, runs = facts | section.place, runs_of(section, line)
        self.outline.append(OutlineEntry(line, self.size, end, place, runs, first_line))
        self.texts.append(text)
        self.extract.line_count += text.count(b"\n")
        self.size = end

    def finish(self) -> Extract:
        self.extract.text = b"".join(self.texts)
        self.extract.outline_json = json.dumps(self.outline).encode()
        return self.extract


def runs_of(section: Section, line: int) -> list[tuple[int, Result]]:
    runs: list[tuple[int, Result]] = []
    for passage in section.passages:
        details = details_of(passage)
        if not runs or "rows" in details or details != runs[-1][1]:
            runs.append((line, details))
        line += len(passage.lines)
    return runs


def details_of(passage: Passage) -> Result:
    details: Result = {}
    if passage.aside:
        details["kind"] = passage.aside
    if passage.columns:
        details["columns"] = passage.columns
    if rows := passage.rows:  # Only the lines whose row does not follow from the line before.
        details["rows"] = [(i, r) for i, r in enumerate(rows) if not i or r != rows[i - 1] + 1]
    return details
