"""Headings, told from a page's plain text, so that an old index's stored text is enough."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from mcp_personal.core.text_repair import one_line
from mcp_personal.library.text.tokens import LETTERS

TITLE_ROWS = 4  # A heading in one of a page's first rows is likely the title of all of it.
MAX_HEADING_LINE = 80
MAX_PLAIN_HEADING = 50  # Characters, of one that is neither numbered nor in title case.
MAX_HEADING_WORDS = 10
MIN_PROSE_LINE = 60
MAX_OUTLINE_TITLES = 100  # Of one page.
RUNNING_SHARE = 0.1  # A line at the top of so many of a document's pages is a running head.
CELL_BORDER = " | "

# A PDF has each cell on a line of its own. So a row is a line and the wordless lines after it.
TEXT_ROW = re.compile(r"([^\n]+)((?:\n(?:[\W\d_](?<!\n)|[^\W\d_](?![^\W\d_]))*+(?=\n|\Z))*)")
SECTION_NUMBER = re.compile(r"\d+(\.\d+)+ ")
DATE_OR_ADDRESS = re.compile(r",.*\d$")


class Heading(NamedTuple):
    start: int  # In the page's text. -1 if it is in force from the top, but not printed there.
    text: str
    row: int = 0
    # Any heading counts in ranking. A declared one, of an outline or a style, is no guess.
    certainty: Literal["possible", "likely", "declared"] = "declared"


def could_head(line: str, following: str) -> bool:
    """Whether a short line is set like a heading: in title case, numbered, or alone above prose."""
    if line[-1] in ".,;" or not line[0].isalnum() or line[0].islower() or CELL_BORDER in line:
        return False
    words = LETTERS.findall(line)
    if not 0 < len(words) <= MAX_HEADING_WORDS or not words[0][0].isupper():
        return False
    if SECTION_NUMBER.match(line) or all(word[0].isupper() for word in words if len(word) > 3):
        return True
    is_above_prose = len(following) > MIN_PROSE_LINE and following[0].isupper()
    return is_above_prose and len(line) < MAX_PLAIN_HEADING


def guess_headings(text: str) -> Iterator[Heading]:
    rows = list(TEXT_ROW.finditer(text))
    lines = [row[1].strip() for row in rows] + ["", ""]
    for number, row in enumerate(rows):
        line = lines[number]
        if not 0 < len(line) <= MAX_HEADING_LINE or not could_head(line, lines[number + 1]):
            continue
        if len(row[2].split()) > 1:  # A table's row. A running head has one number at most.
            continue
        has_prose = max(len(lines[number + 1]), len(lines[number + 2])) > MIN_PROSE_LINE
        is_likely = (number < TITLE_ROWS or has_prose) and not DATE_OR_ADDRESS.search(line)
        yield Heading(row.start(), one_line(line), number, "likely" if is_likely else "possible")


def place_heading(text: str, title: str) -> Heading:
    """Where on its page an outline's title stands. If nowhere, it heads the whole page."""
    heading, wanted = Heading(-1, title, TITLE_ROWS), without_number(title)
    for number, row in enumerate(TEXT_ROW.finditer(text)):
        if len(row[1]) < len(title) + 20 and without_number(row[1]) == wanted:
            heading = Heading(row.start(), title, number)  # An earlier one may be a running head.
    return heading


def without_number(line: str) -> str:
    return one_line(line).lstrip("0123456789. ").casefold()


def find_headings(text: str, declared: Sequence[str] = ()) -> list[Heading]:
    """A page's headings: those that its text suggests, and those that its outline has."""
    placed = [place_heading(text, title) for title in declared[:MAX_OUTLINE_TITLES]]
    taken = {heading.start for heading in placed}
    guessed = [heading for heading in guess_headings(text) if heading.start not in taken]
    return sorted(placed + guessed, key=lambda heading: heading.start)


def citable_headings(pages: Sequence[Sequence[Heading]]) -> Iterator[list[Heading]]:
    """For each page of a document, the headings that a passage of it may be said to stand under."""
    has_declared = sum(heading.certainty == "declared" for page in pages for heading in page) > 1
    tops = Counter(heading.text for page in pages for heading in page if heading.row < TITLE_ROWS)
    running = {text for text, count in tops.items() if count > 2 + RUNNING_SHARE * len(pages)}
    carried: list[Heading] = []
    for page in pages:
        if has_declared:
            own = [heading for heading in page if heading.certainty == "declared"]
        else:
            own = [h for h in page if h.certainty != "possible" and h.text not in running]
        yield carried + own
        carried = [Heading(-1, own[-1].text)] if own else carried
