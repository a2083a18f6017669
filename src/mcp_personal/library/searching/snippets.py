"""The passage of a page that answers a query."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from mcp_personal.core.text import MAX_FIELD_CHARS
from mcp_personal.core.text_repair import one_line
from mcp_personal.library.searching.scope import PageScope, among
from mcp_personal.library.text.headings import CELL_BORDER, MAX_HEADING_LINE, TEXT_ROW
from mcp_personal.library.text.tokens import PLAIN_LETTERS, SPECIAL_LETTER, strip_token_marks

SNIPPET_CHARS = 240
MAX_WORD_CHARS = 60
MAX_MEAN_TABLE_LINE = 30  # A PDF has each cell on a line of its own.
MAX_ROW_CHARS = 600  # How far a snippet grows, on each side, to keep a row whole.
MAX_SENTENCE_REST = 120  # And how far, to keep a sentence whole.
MATCH_START, MATCH_END = "\x01", "\x02"  # `repair_text` keeps both out of the text.
MARKED_MATCH = re.compile(f"{MATCH_START}[^{MATCH_START}{MATCH_END}]*{MATCH_END}")
SENTENCE_END = re.compile(r"(?<=[^\W\d]{2}[.?!])\s+(?=[^\Wa-z])|(?<=[。？！])|(?<=[.?!:])\s*\n")

CharSpan = tuple[int, int]


class Snippet(NamedTuple):
    text: str
    match_start: int  # In the page's text.


def highlight_pages(scope: PageScope, expression: str, ids: Iterable[int]) -> dict[int, str]:
    """The texts of the pages that match, marked by the tokenizer that found them."""
    marked = [f"highlight(page_text, {n}, '{MATCH_START}', '{MATCH_END}')" for n in (0, 1)]
    rows = scope.select(", ".join(["rowid", *marked]), expression, f"AND {among(ids)}")
    return {
        page_id: mark_other_readings(strip_token_marks(text), strip_token_marks(readings))
        for page_id, text, readings in rows
    }


def without_match_marks(text: str) -> str:
    return text.replace(MATCH_START, "").replace(MATCH_END, "")


def mark_other_readings(text: str, readings: str) -> str:
    """Where another reading matched, mark it in the text, with the hyphens that were asked for."""
    if MATCH_START not in readings:
        return text

    def bare_words(words: str) -> list[str]:
        return without_match_marks(words).replace("-", "").split()

    marks = MATCH_START + MATCH_END
    matches = re.findall(rf"(?<![\w-])(?:[\w-]*{MARKED_MATCH.pattern})+\w*", readings)
    for match in dict.fromkeys(matches):
        letters = rf"(?:\d{{0,3}}[^\w{marks}])*?".join(re.findall(r"\w", match))
        if place := re.search(rf"(?<![\w{MATCH_START}]){letters}(?![a-z{MATCH_END}])", text):
            is_same = bare_words(place[0]) == bare_words(match)
            shown = match if is_same else MATCH_START + place[0] + MATCH_END
            text = text[: place.start()] + shown + text[place.end() :]
    if SPECIAL_LETTER.search(text):
        plain = {word for match in matches for word in bare_words(match)}

        def mark_if_matched(word: re.Match[str]) -> str:
            is_match = SPECIAL_LETTER.search(word[0]) and word[0].translate(PLAIN_LETTERS) in plain
            return MATCH_START + word[0] + MATCH_END if is_match else word[0]

        text = re.sub(rf"{MARKED_MATCH.pattern}|\w+", mark_if_matched, text)
    return text


def match_spans(marked: str) -> list[CharSpan]:
    """Where the matches are in the text without its marks."""
    matches = enumerate(MARKED_MATCH.finditer(marked))
    return [(match.start() - 2 * before, match.end() - 2 * before - 2) for before, match in matches]


def telling_matches(text: str, matches: list[CharSpan]) -> list[CharSpan]:
    """On a page of figures the answer is in a row, not in the title, and seldom at a mere year."""
    words = [(start, end) for start, end in matches if not text[start:end].isdigit()] or matches
    if text.count("\n") * MAX_MEAN_TABLE_LINE < len(text):
        return words
    rows = row_spans(text, 0, len(text))
    if 2 * sum(end - start for start, end in rows) < len(text):
        return words
    return [word for word in words if any(start <= word[0] < end for start, end in rows)] or words


def densest_stretch(text: str, matches: list[CharSpan]) -> CharSpan:
    """Where different matches lie closest together, the rarer on this page the better."""
    starts = [start for start, _ in matches]
    stems = [text[start:end][:5].lower() for start, end in matches]
    worths = {stem: 1 + 1 / count for stem, count in Counter(stems).items()}
    best, stretch = (0.0, 0), (0, 0)
    for first, start in enumerate(starts):
        stop = bisect_right(starts, start + SNIPPET_CHARS * 3 // 4)
        worth = (sum(map(worths.__getitem__, dict.fromkeys(stems[first:stop]))), stop - first)
        if worth > best:
            best, stretch = worth, (start, matches[stop - 1][1])
    return stretch


def rest_of_word(text: str) -> int:
    """How far it is to a space. Unspaced text has none near, and may be cut anywhere."""
    size = len(f".{text}".split(maxsplit=1)[0]) - 1
    return size if size < MAX_WORD_CHARS else 0


def row_spans(text: str, start: int, end: int) -> list[CharSpan]:
    """The spans of the table rows that a stretch of text touches."""
    line_start = text.rfind("\n", 0, max(0, start - MAX_ROW_CHARS)) + 1
    rows = []
    for row in TEXT_ROW.finditer(text, line_start):
        if row.start() >= end:
            break
        has_cells = len(row[1]) <= 2 * MAX_HEADING_LINE and any(map(str.isdigit, row[2]))
        if row.end() > start and (has_cells or CELL_BORDER in row[1]):
            rows.append(row.span())
    return rows


def widen_stretch(text: str, first: int, last: int) -> CharSpan:
    """A stretch with its context: whole sentences where they are short, and else whole words."""
    start = max(0, first - max(0, SNIPPET_CHARS - (last - first)) // 3)
    before = list(SENTENCE_END.finditer(text, max(0, first - MAX_SENTENCE_REST), first + 1))
    if start == 0 or (not before and first <= MAX_SENTENCE_REST):
        start = 0
    elif before:
        start = min(first, before[-1].end())
    else:
        start -= rest_of_word(text[max(0, start - MAX_WORD_CHARS) : start][::-1])
    end = min(max(last, start + SNIPPET_CHARS), start + MAX_FIELD_CHARS - 2 * MAX_ROW_CHARS - 200)
    if after := SENTENCE_END.search(text, end, end + MAX_SENTENCE_REST):
        return start, after.start()
    return start, min(len(text), end + rest_of_word(text[end : end + MAX_WORD_CHARS]))


def snippet_of(marked: str) -> Snippet:
    """The best passage of a highlighted page. A table row is whole, and on a line of its own."""
    text = without_match_marks(marked)
    first, last = densest_stretch(text, telling_matches(text, match_spans(marked)))
    start, end = widen_stretch(text, first, last)
    rows = row_spans(text, start, end)
    if rows and start - MAX_ROW_CHARS <= rows[0][0] < start:
        start = rows[0][0]
    if rows and end < rows[-1][1] <= end + MAX_ROW_CHARS:
        end = rows[-1][1]
    cuts = sorted({start, end, *(cut for row in rows for cut in row if start < cut < end)})
    lines = [one_line(text[a:b]) for a, b in pairwise(cuts)]
    opening = "..." if text[:start].strip() else ""
    closing = "..." if text[end:].strip() else ""
    return Snippet(opening + "\n".join(filter(None, lines)) + closing, first)
