"""Running headers and footers, which stand between the pages of a table and are no part of it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise

from mcp_personal.documents.pdf.file import Pdf
from mcp_personal.documents.pdf.layout.geometry import Rules
from mcp_personal.documents.pdf.layout.phrases import (
    MAX_STRUCTURED_PHRASES,
    Phrase,
    PhraseLine,
    level_lines,
    page_phrases,
    styled_lines,
)
from mcp_personal.documents.pdf.tables.areas import line_gap
from mcp_personal.documents.pdf.text.hyphens import broken_compounds
from mcp_personal.documents.pdf.text.layers import text_layer
from mcp_personal.system.workers_child import keep_alive

NEIGHBOUR_PAGES = 2  # So many before and after a page are searched for its header and footer.
MAX_FURNITURE_LINES = 4  # At the top of a page, and at its bottom.
MIN_FURNITURE_GAP = 2.2  # Ems between it and the body.
MIN_ROW_GAPS = 3  # A gap that is this common is the one between rows.
GAP_TOLERANCE = 0.02  # In ems.


@dataclass
class PagePhrases:
    index: int
    problem: str = ""  # If it could not be read: the end of a sentence about it.
    phrases: Sequence[Phrase] = ()
    rules: Rules = field(default_factory=Rules)
    compounds: frozenset[str] = frozenset()

    @cached_property
    def lines(self) -> list[PhraseLine]:
        return level_lines(self.phrases)

    @cached_property
    def edge_lines(self) -> list[PhraseLine]:
        return self.lines[:MAX_FURNITURE_LINES] + self.lines[-MAX_FURNITURE_LINES:]

    @cached_property
    def inner_gaps(self) -> list[float]:
        inner_lines = self.lines[MAX_FURNITURE_LINES:-MAX_FURNITURE_LINES]
        return [line_gap(*pair) for pair in pairwise(inner_lines)]


def read_page_phrases(pdf: Pdf, index: int) -> PagePhrases:
    keep_alive()
    layer = text_layer(pdf, index)
    if layer.kind != "text":
        return PagePhrases(index, "is a scan, garbled or damaged, so its tables are missing")
    phrases, rules = page_phrases(layer.page, styled_lines(layer.page))
    if len(phrases) > MAX_STRUCTURED_PHRASES:
        return PagePhrases(index, "has too many pieces of text to be searched for tables")
    upright = [phrase for phrase in phrases if not phrase.is_slanted]
    return PagePhrases(index, "", upright, rules, broken_compounds(pdf, layer.text))


def with_neighbours(
    pages: Iterator[PagePhrases],
) -> Iterator[tuple[PagePhrases, list[PagePhrases]]]:
    """Each page with those around it. Only these few are in memory at a time."""
    before: list[PagePhrases] = []
    ahead = list(islice(pages, NEIGHBOUR_PAGES))
    while ahead:
        page, *ahead = [*ahead, *islice(pages, 1)]
        yield page, before + ahead
        before = [*before, page][-NEIGHBOUR_PAGES:]


def line_text(line: PhraseLine) -> str:
    return " ".join(phrase.text for phrase in line)


def recurs(line: PhraseLine, neighbours: Sequence[PagePhrases]) -> bool:
    """Whether another page has this line at its top or bottom, but perhaps for a page number."""

    def words_of(line: PhraseLine) -> str:
        return re.sub(r"(?<!\S)[0-9]+(?!\S)", "", line_text(line))

    others = (other for page in neighbours for other in page.edge_lines)
    return any(words_of(other) == words_of(line) for other in others)


def count_same_gaps(gap: float, gaps: Iterable[float]) -> int:
    return sum(abs(gap - other) < GAP_TOLERANCE for other in gaps)


def count_furniture(lines: Sequence[PhraseLine], neighbours: Sequence[PagePhrases]) -> int:
    """How many of the lines, counted from the page's edge, recur and stand apart from the rest.

    The heads of a table recur too, but stand no farther from its rows than those from each other.
    So may the end of a cell that the page break cut.
    """
    body_gaps = [gap for page in neighbours for gap in page.inner_gaps]
    count = 0
    for index, line in enumerate(lines[: min(MAX_FURNITURE_LINES, len(lines) - 1)]):
        if not recurs(line, neighbours):
            break
        inner = lines[index : index + 4]
        gap, *later = (abs(line_gap(*pair)) for pair in pairwise(inner))
        stands_apart = gap > max(MIN_FURNITURE_GAP, 1.3 * min(later, default=0))
        if stands_apart and count_same_gaps(gap, body_gaps) < MIN_ROW_GAPS:
            count = index + 1
    return count


def body_phrases(page: PagePhrases, neighbours: Sequence[PagePhrases]) -> list[Phrase]:
    """A page's phrases in drawing order, less its running header and footer."""
    header = page.lines[: count_furniture(page.lines, neighbours)]
    upward = page.lines[::-1]
    footer = upward[: count_furniture(upward, neighbours)]
    furniture = {phrase for line in header + footer for phrase in line}
    return [phrase for phrase in page.phrases if phrase not in furniture]
