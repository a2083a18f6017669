"""Reads a document, or a part of it, as one reply's worth of Markdown."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import ending_of
from mcp_personal.core.settings import SEARCH_DEADLINE
from mcp_personal.core.text import Result, fitting_text
from mcp_personal.core.text_repair import as_typed
from mcp_personal.documents.archives import RGA_ENDINGS
from mcp_personal.documents.contents import Contents, PartNames, ReadOptions
from mcp_personal.documents.formats import (
    NO_READER_ADVICE,
    UNREAD_ENDINGS,
    format_of,
    read_contents,
)
from mcp_personal.documents.markdown import sections_markdown, table_heads_at
from mcp_personal.documents.parts import choose_sections, find_title, index_of_title, part_name
from mcp_personal.documents.pdf.conversion import PageFormat
from mcp_personal.documents.pdf.extraction import extract_pages, pdf_numbering
from mcp_personal.documents.pdf.outline import pdf_outline
from mcp_personal.documents.pdf.page_lists import Numbering, label_ranges
from mcp_personal.system.workers import WORKERS
from mcp_personal.system.workers_child import JobError

PARTS_SHARE = 0.1  # Of the reply's budget.
PHYSICAL_PAGES = re.compile(r"(?i)physical(?: pages?)? ?(.+)")


class Part(NamedTuple):
    name: str
    level: int
    is_chosen: bool


class Excerpt(NamedTuple):
    text: str  # From the offset on, and no more than a reply could hold.
    total_chars: int
    columns: list[str]
    parts: list[Part]
    problems: list[str]


def read_part(path: Path, part: str, offset: int, password: str) -> Result:
    check_readable(path)
    if ending_of(path) == "pdf":
        return read_pdf_part(path, part, offset, password)
    call = CALL.get()
    try:
        arguments = path, password, part, offset, call.budget
        excerpt = WORKERS.run(take_excerpt, *arguments, limit=SEARCH_DEADLINE)
    except JobError as error:
        raise ToolError(f"{path}: {error}") if error.cause == "crashed" else error from None
    if offset and offset >= excerpt.total_chars:
        raise ToolError(f"offset is past the end: there are {excerpt.total_chars} characters.")
    for problem in excerpt.problems or ([] if excerpt.total_chars else ["It has no text."]):
        warn(f"{path}: {problem}")
    result: Result = {"file": str(path), "content": "", "parts": listed_parts(excerpt.parts)}
    if excerpt.columns:
        result["columns"] = excerpt.columns
    result["content"] = fitting_lines(excerpt.text, call.room(result))
    end = offset + len(result["content"])
    return result | {"truncated": True, "next_offset": end} if end < excerpt.total_chars else result


def check_readable(path: Path) -> None:
    if not path.is_file():
        raise ToolError(f"{path} is not a file. Give the path of one document.")
    if format_of(path):
        return
    if ending_of(path) in RGA_ENDINGS:
        advice = "Unpack it first, or search it with fuzzy_search_documents."
    elif ending_of(path) in UNREAD_ENDINGS:
        advice = NO_READER_ADVICE
    else:
        advice = "For code or other text, use read_file."
    raise ToolError(f"There is no reader for {path}. {advice}")


def take_excerpt(path: Path, password: str, part: str, offset: int, size: float) -> Excerpt:
    """A job."""
    status = path.stat()
    contents = last_contents(path, password, (status.st_size, status.st_mtime_ns))
    chosen = choose_sections(contents.sections, part)
    markdown, names = as_typed(sections_markdown(chosen)), {section.part for section in chosen}
    parts = [Part(part_name(s), s.level, s.part in names) for s in contents.sections if s.place]
    text = markdown[offset:] if size == math.inf else markdown[offset : offset + int(size)]
    return Excerpt(text, len(markdown), table_heads_at(markdown, offset), parts, contents.problems)


@lru_cache(maxsize=1)
def last_contents(path: Path, password: str, version: tuple[int, int]) -> Contents:
    return read_contents(path, ReadOptions(password))


def fitting_lines(text: str, room: float) -> str:
    """The start of `text` that takes up to `room` in a reply. It ends with a line, if it can."""
    if room == math.inf:
        return text
    size = len(fitting_text(text, room))
    return text if size >= len(text) else text[: text.rfind("\n", size // 2, size) + 1 or size]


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


def read_pdf_part(path: Path, part: str, offset: int, password: str) -> Result:
    """Here `offset` counts pages."""
    numbering = pdf_numbering(path, password)
    names, entries = PartNames(), WORKERS.run(pdf_outline, path, password)
    outline = [(level, names.next(title), page) for level, title, page, _ in entries if page]
    indices = choose_pages(numbering, outline, part)
    if offset >= len(indices):
        raise ToolError(f"offset is past the end: there are {len(indices)} pages.")
    chosen = set(indices)
    ranges = label_ranges(numbering.labels).replace(" to ", "-").split(", ")
    parts = [Part(labels, 0, True) for labels in ranges]
    parts += [Part(title, level, page - 1 in chosen) for level, title, page in outline]
    fields = {"file": str(path), "parts": listed_parts(parts)}
    pages = extract_pages(path, password, indices[offset:], PageFormat(), **fields)
    result = {"file": str(path), "content": pages["content"], "parts": fields["parts"]}
    end = offset + len(pages["pages_extracted"])
    return result | {"truncated": True, "next_offset": end} if end < len(indices) else result


def choose_pages(numbering: Numbering, outline: list[tuple[int, str, int]], part: str) -> list[int]:
    """The pages that a page list names, or else those from a heading up to the next."""
    if physical := PHYSICAL_PAGES.fullmatch(part.strip()):
        return Numbering(numbering.labels, base=1).indices(physical[1])
    titles = [entry[1] for entry in outline]
    try:
        return numbering.indices(part.strip() or "all")
    except ToolError:
        is_title = find_title(titles, part) is not None or re.search(r"[^\W\d_]{4}", part)
        if not (titles and is_title):
            raise
    (level, _, first), *later = outline[index_of_title(titles, part) :]
    last = next((entry[2] for entry in later if entry[0] <= level), len(numbering.labels))
    return list(range(first - 1, max(first, last)))
