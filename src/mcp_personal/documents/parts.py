"""Chooses what a `part` names: slides, a sheet or its rows, a heading, a clause or lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.documents.contents import MAX_PLACE_CHARS, Passage, Section
from mcp_personal.documents.numbered_parts import (
    comparable_title,
    find_clause,
    find_numbered_heading,
)
from mcp_personal.documents.pdf.page_lists import Numbering

NUMBER_RANGE = re.compile(r"(\d{1,9})( ?[-:\u2013] ?(\d{1,9})?)?")  # 10, 10-40 or 10-.
CELL_RANGE = re.compile(r"[$A-Z]{1,5}\d+:[$A-Z]{1,5}\d+")  # A lone Q2 is likelier a title.
SLIDE_LIST = re.compile(r"(?i)(?:(?:slide|cell)s? ?)?((?:\d|last|all|[-,\s\u2013])+)(?::.*)?")
LAST_NUMBER = 10**10


def part_name(section: Section) -> str:
    """How `parts` lists a section. A slide's number is followed by its title."""
    if section.counted_as and section.title:
        return f"{section.part}: {section.title[:MAX_PLACE_CHARS]}"
    return section.part


def choose_sections(sections: list[Section], part: str) -> list[Section]:
    if not part.strip():
        return sections
    slides = [section for section in sections if section.counted_as]
    if slides and (numbers := SLIDE_LIST.fullmatch(part.strip())):
        numbering = Numbering([slide.part for slide in slides], base=1, noun=slides[0].counted_as)
        return [slides[index] for index in numbering.indices(numbers[1])]
    titles = [section.title for section in sections]
    index = find_title(titles, part)
    if index is None:
        index = find_numbered_heading(sections, part)
    if index is None:
        if chosen := choose_span(sections, titles, part) or find_clause(sections, part):
            return chosen
        index = index_of_title(titles, part)
    heading = sections[index]
    return [heading, *takewhile(lambda below: below.level > heading.level, sections[index + 1 :])]


def choose_span(sections: list[Section], titles: list[str], part: str) -> list[Section]:
    """The lines or rows that `part` names, or nothing if it is no range."""
    if span := row_range(part) if CELL_RANGE.fullmatch(part) else number_range(part):
        return cut_to_range(sections, span)
    sheet, _, rows = part.rpartition("!")
    has_sheets = any("sheet" in section.place for section in sections)
    if sheet and has_sheets and (span := row_range(rows)):
        return cut_to_range([sections[index_of_title(titles, sheet.strip("'"))]], span)
    return []


def find_title(titles: Sequence[str], wanted: str) -> int | None:
    """Where a title stands, whatever its case and spacing unless they tell two apart."""
    if wanted in titles:
        return titles.index(wanted)
    plain = comparable_title(wanted)
    return next((i for i, title in enumerate(titles) if comparable_title(title) == plain), None)


def index_of_title(titles: Sequence[str], wanted: str) -> int:
    """The title that is `wanted`, or else the only one that holds it."""
    if (index := find_title(titles, wanted)) is not None:
        return index
    plain = comparable_title(wanted)
    holding = [index for index, title in enumerate(titles) if plain in comparable_title(title)]
    if len(holding) == 1:
        warn(f"The part {wanted!r} was taken as {titles[holding[0]]!r}.")
        return holding[0]
    choices = [titles[index] for index in holding] or list(filter(None, titles))
    advice = f"Give one of: {brief('; '.join(choices), 1000)}" if choices else "Give a range: 10-40"
    raise ToolError(f"No part is called {brief(wanted, 80)!r}. {advice}. Or leave part out.")


def number_range(text: str) -> range | None:
    if not (found := NUMBER_RANGE.fullmatch(text.strip())):
        return None
    first, last = int(found[1]), int(found[3] or (LAST_NUMBER if found[2] else found[1]))
    if first > last:
        raise ToolError(f"The range {text.strip()} is reversed. Write it as {last}-{first}.")
    return range(first, last + 1)


def row_range(cells: str) -> range | None:
    """The rows of A10:D40, B7 or 10-40."""
    return number_range(re.sub(r"[$A-Z]", "", cells))


def cut_to_range(sections: list[Section], span: range) -> list[Section]:
    """The rows of a sheet or CSV file, or else the lines, that search gives these numbers."""
    has_rows = any(passage.rows for section in sections for passage in section.passages)
    kept = []
    line, last = 1, 0
    for section in sections:
        passages: list[Passage] = []
        for passage in section.passages:
            numbers = passage.rows if has_rows else range(line, line + len(passage.lines))
            passages += cut_passage(passage, [i for i, n in enumerate(numbers) if n in span])
            line, last = line + len(passage.lines), max([last, *numbers[-1:]])
        if passages:
            kept.append(Section(section.place, passages))
    if not kept:
        noun = "row" if has_rows else "line"
        raise ToolError(f"There is no text in that range. The last {noun} is {last}.")
    return kept


def cut_passage(passage: Passage, indices: list[int]) -> Iterator[Passage]:
    if indices:
        kept = slice(indices[0], indices[-1] + 1)
        lines, cells, rows = passage.lines[kept], passage.cells[kept], passage.rows[kept]
        yield replace(passage, lines=lines, cells=cells, rows=rows)
