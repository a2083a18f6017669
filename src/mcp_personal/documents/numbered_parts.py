"""Finds a heading or a clause by its number, and a numbered heading by its words alone."""

import re
from itertools import takewhile

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.core.text_repair import as_typed
from mcp_personal.documents.contents import PartNames, Passage, Section

TYPED_NUMBER = re.compile(r"(?:\d+|[A-Z](?=\.\d))(?:\.\d+)*[.)]?(?=\s)")  # 2.2, 3. or A.1.
NUMBER_TRIMMINGS = re.compile(r"^(?:[^\W\d]{3,}\.? |§ ?)|[().:\s]+$|^\(")  # As in "Section 2.".
REPEAT_COUNT = re.compile(r" \(\d+\)$")


def comparable_title(title: str) -> str:
    return " ".join(as_typed(title).lstrip("# ").casefold().split())


def comparable_number(number: str) -> str:
    return NUMBER_TRIMMINGS.sub("", comparable_title(number))


def heading_number(section: Section) -> str:
    """The number that a heading begins with, whether it was counted or typed."""
    typed = TYPED_NUMBER.match(section.title)
    return section.passages[0].number or (typed[0] if typed else "")


def find_numbered_heading(sections: list[Section], part: str) -> int | None:
    """Where `2.2 Limits` stands, given `2.2` or `Limits`."""
    headings = {i: section for i, section in enumerate(sections) if "heading" in section.place}
    numbers = {index: heading_number(section) for index, section in headings.items()}
    wanted, names = comparable_title(part), PartNames()
    for index, section in headings.items():
        words = REPEAT_COUNT.sub("", section.title.removeprefix(numbers[index]))
        if names.next(comparable_title(words)) == wanted:
            return index
    wanted = comparable_number(part)
    found = [i for i, number in numbers.items() if number and comparable_number(number) == wanted]
    if part.strip().isdecimal():  # This could also be a line, as it is if the numbers are typed.
        found = [index for index in found if sections[index].passages[0].number]
        if len(found) == 1:
            title = sections[found[0]].title
            warn(f"The part was taken as {title!r}. For line {wanted}, give {wanted}-{wanted}.")
    if len(found) > 1:
        choices = brief("; ".join(sections[index].title for index in found), 1000)
        raise ToolError(f"Several headings have the number {part!r}. Give one of: {choices}.")
    return found[0] if found else None


def find_clause(sections: list[Section], part: str) -> list[Section]:
    """Each numbered paragraph that is called `part`, with what stands under it."""
    wanted = comparable_number(part)
    return [
        Section(section.place, clause_from(section.passages[index:]))
        for section in sections
        for index, passage in enumerate(section.passages)
        if passage.number and comparable_number(passage.number) == wanted
    ]


def clause_from(passages: list[Passage]) -> list[Passage]:
    """The first passage, and the others up to the next clause that is not indented under it."""
    first, *rest = passages

    def belongs(passage: Passage) -> bool:
        return not passage.number or len(passage.prefix) > len(first.prefix)

    return [first, *takewhile(belongs, rest)]
