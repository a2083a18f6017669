"""The part of a page that answers a query: some sentences, or table rows under their heads."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from mcp_personal.core.text import MAX_FIELD_CHARS
from mcp_personal.core.text_repair import one_line
from mcp_personal.library.searching.matches import MatchedPage, TermMatch
from mcp_personal.library.searching.scoring import (
    TermWeights,
    best_passage,
    label_weight,
    weight_of,
)
from mcp_personal.library.text.tables import (
    caption_lines,
    has_cells,
    head_rows,
    join_cell_lines,
    table_around,
)

# For a question, the best hits get the room to answer it, and the rest only enough to be judged.
ANSWER_SNIPPET_CHARS = (1_200, 900, 700, 500, 400)
LATER_SNIPPET_CHARS = 110
KEYWORD_SNIPPET_CHARS = 240
MIN_QUESTION_WORDS = 3
MAX_WORD_CHARS = 60
MAX_ROW_CHARS = 600
MAX_SENTENCE_REST = 120  # How far a snippet grows, on each side, to keep a sentence whole.
TABLE_PREFERENCE = 1.3  # Prose has more words than a table, so it must fit this much better.
NUMBER_WEIGHT = 0.3  # A year is all over a page, and seldom marks the answer.
SENTENCE_END = re.compile(r"(?<=[^\W\d]{2}[.?!])\s+(?=[^\Wa-z])|(?<=[。？！])|(?<=[.?!:])\s*\n")


class Snippet(NamedTuple):
    text: str
    match_start: int  # In the page's text.


def snippet_size(rank: int, query: str) -> int:
    """About how many characters to show of the hit at `rank`, which counts from 0."""
    is_question = len(query.split()) >= MIN_QUESTION_WORDS or query.rstrip().endswith(("?", "？"))
    if not is_question:
        return KEYWORD_SNIPPET_CHARS
    return ANSWER_SNIPPET_CHARS[rank] if rank < len(ANSWER_SNIPPET_CHARS) else LATER_SNIPPET_CHARS


def rest_of_word(text: str) -> int:
    """How far it is to a space. Unspaced text has none near, and may be cut anywhere."""
    size = len(f".{text}".split(maxsplit=1)[0]) - 1
    return size if size < MAX_WORD_CHARS else 0


def widen_stretch(text: str, first: int, last: int, size: int) -> tuple[int, int]:
    """A stretch with its context: whole sentences where they are short, and else whole words."""
    if len(text) <= size:
        return 0, len(text)
    reach = min(MAX_SENTENCE_REST, size // 2)
    lead = max(0, size - KEYWORD_SNIPPET_CHARS - (last - first)) // 4
    target = max(0, first - lead)  # Most of the room goes to what follows the match.
    ends = list(SENTENCE_END.finditer(text, max(0, target - reach), target + 1))
    if ends:
        start = min(target, ends[-1].end())
    elif target <= reach:
        start = 0
    else:
        start = target - reach // 2
        start -= rest_of_word(text[max(0, start - MAX_WORD_CHARS) : start][::-1])
    end = min(max(last, start + size), start + MAX_FIELD_CHARS - MAX_ROW_CHARS)
    if after := SENTENCE_END.search(text, end, end + reach):
        return start, after.start()
    return start, min(len(text), end + rest_of_word(text[end : end + MAX_WORD_CHARS]))


def flowed_lines(lines: Iterable[str]) -> Iterator[str]:
    """Each table row on a line of its own, and the prose between them as one line."""
    for is_table, run in groupby(lines, has_cells):
        shown = list(map(one_line, run))
        yield from shown if is_table else [one_line(" ".join(shown))]


def prose_snippet(text: str, passage: Sequence[TermMatch], size: int) -> Snippet:
    first, last = (passage[0].start, passage[-1].end) if passage else (0, 0)
    start, end = widen_stretch(text, first, last, size)
    # A row that is cut would put its figures under the wrong heads.
    row_start, row_end = text.rfind("\n", 0, start) + 1, f"{text}\n".index("\n", start)
    if has_cells(text[row_start:row_end]) and row_start < start <= row_end < first:
        start = row_end
    row_start, row_end = text.rfind("\n", 0, end) + 1, f"{text}\n".index("\n", end)
    if has_cells(text[row_start:row_end]) and row_end - end <= MAX_ROW_CHARS // 2:
        end = row_end
    lines = flowed_lines(join_cell_lines(text[start:end]).split("\n"))
    opening = "..." if text[:start].strip() else ""
    closing = "..." if text[end:].strip() else ""
    return Snippet(opening + "\n".join(filter(None, lines)) + closing, first)


class TableExcerpt:
    """The table on a page that fits a query best, and the rows of it to show."""

    def __init__(self, page: MatchedPage, weights: TermWeights) -> None:
        self.weights = weights
        self.lines = page.text.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.matches: defaultdict[int, list[TermMatch]] = defaultdict(list)
        for match in page.matches:
            self.matches[bisect_right(self.starts, match.start) - 1].append(match)
        tables: list[range] = []
        for number, line in enumerate(self.lines):
            if has_cells(line) and not (tables and number in tables[-1]):
                tables.append(table_around(self.lines, number))
        self.table = max(tables, key=self.table_weight)

    def top_lines(self, table: range) -> list[int]:
        return caption_lines(self.lines, table) + head_rows(self.lines, table)

    def row_weight(self, row: int) -> float:
        label = label_weight(self.starts[row], self.lines[row], self.matches[row], self.weights)
        return label + weight_of(self.matches[row], self.weights)

    def matching_rows(self, table: range) -> list[int]:
        """The best first."""
        return sorted((r for r in table if self.matches[r]), key=self.row_weight, reverse=True)

    def table_weight(self, table: range) -> float:
        lines = self.top_lines(table) + self.matching_rows(table)[:3]
        return weight_of((match for line in lines for match in self.matches[line]), self.weights)

    def rows_by_need(self) -> list[int]:
        """The rows that match, and then the others by their distance from the best one."""
        heads = head_rows(self.lines, self.table)
        matching = [row for row in self.matching_rows(self.table) if row not in heads]
        centre = matching[0] if matching else self.table.start
        return matching + sorted(self.table, key=lambda row: (abs(row - centre), -row))

    def snippet(self, size: int) -> Snippet | None:
        """None if the best row is too long to show whole."""
        best, *others = self.rows_by_need()
        if len(self.lines[best]) > MAX_ROW_CHARS:
            return None
        chosen, used = {best}, len(self.lines[best])
        top = self.top_lines(self.table) if size >= KEYWORD_SNIPPET_CHARS else []
        top_size = sum(len(self.lines[line]) for line in top)
        if top_size <= MAX_FIELD_CHARS // 2:
            chosen.update(top)
            used += top_size // 2  # The heads must not crowd out the rows.
        for row in others:
            if row not in chosen:
                used += len(self.lines[row])
                if used > size:
                    break
                chosen.add(row)
        return Snippet(self.shown(chosen), self.starts[best])

    def shown(self, chosen: set[int]) -> str:
        """Those lines, with dots for what is left out."""
        runs = groupby(
            (number for number, line in enumerate(self.lines) if line.strip()), chosen.__contains__
        )
        parts = [
            "\n".join(one_line(self.lines[number]) for number in run) if is_chosen else "..."
            for is_chosen, run in runs
        ]
        return re.sub(r"^\.\.\.\n|\n\.\.\.$", "...", "\n".join(parts))


def snippet_of(page: MatchedPage, term_weights: TermWeights, size: int) -> Snippet:
    weights = {
        term: weight * NUMBER_WEIGHT if term.term[-1].isdigit() else weight
        for term, weight in term_weights.items()
    }
    window = min(size, 2 * KEYWORD_SNIPPET_CHARS) * 3 // 4
    if has_cells(page.text):
        excerpt = TableExcerpt(page, weights)
        lines = excerpt.matches.items()
        in_prose = [m for line, found in lines if not has_cells(excerpt.lines[line]) for m in found]
        prose_weight, passage = best_passage(sorted(in_prose), weights, window)
        if TABLE_PREFERENCE * excerpt.table_weight(excerpt.table) < prose_weight:
            return prose_snippet(page.text, passage, size)
        if snippet := excerpt.snippet(size):
            return snippet
    return prose_snippet(page.text, best_passage(page.matches, weights, window)[1], size)
