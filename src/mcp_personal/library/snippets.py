"""The part of a page to show."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from mcp_personal.core.text import MAX_FIELD_CHARS
from mcp_personal.core.text_repair import one_line
from mcp_personal.library.keywords import KeywordQuery
from mcp_personal.library.ranking import PageRange
from mcp_personal.library.tokens import strip_token_marks

SNIPPET_CHARS = 240
MAX_WORD_CHARS = 60


OPEN, CLOSE = "\x01", "\x02"  # Around matched words. `repair_text` keeps both out of the text.


def highlighted(scope: PageRange, query: KeywordQuery, page_ids: Iterable[int]) -> dict[int, str]:
    """Pages' texts with their matches marked, by the tokenizer that found them."""
    columns = ", ".join(f"highlight(page_text, {n}, '{OPEN}', '{CLOSE}')" for n in (0, 1))
    # The + asks for one pass over the matches, which beats a new look-up for each page.
    chosen = f"AND +rowid IN ({', '.join(map(str, page_ids))})"
    rows = scope.select(f"rowid, {columns}", query.some, chosen)
    return {
        page_id: as_asked(strip_token_marks(text), strip_token_marks(other))
        for page_id, text, other in rows
    }


def as_asked(text: str, readings: str) -> str:
    """Where another reading matched, mark it in the text, with the hyphens that were asked for."""

    def bare(words: str) -> list[str]:
        return re.sub(f"[-{OPEN}{CLOSE}]", "", words).split()

    matches = re.findall(rf"(?<![\w-])(?:[\w-]*{OPEN}[^{OPEN}{CLOSE}]*{CLOSE})+\w*", readings)
    for match in dict.fromkeys(matches):
        letters = rf"(?:\d{{0,3}}[^\w{OPEN}{CLOSE}])*?".join(re.findall(r"\w", match))
        if place := re.search(rf"(?<![\w{OPEN}]){letters}(?![a-z{CLOSE}])", text):
            shown = match if bare(place[0]) == bare(match) else f"{OPEN}{place[0]}{CLOSE}"
            text = text[: place.start()] + shown + text[place.end() :]
    return text


def densest_stretch(text: str) -> tuple[int, int]:
    """Where the most different matches of a highlighted page lie close together."""
    matches = list(re.finditer(f"{OPEN}[^{OPEN}{CLOSE}]*{CLOSE}", text))
    starts = [match.start() for match in matches]
    stems = [match[0][1:-1][:5].lower() for match in matches]
    best, stretch = (0, 0), (0, 0)
    for first, start in enumerate(starts):
        stop = bisect_right(starts, start + SNIPPET_CHARS * 3 // 4)
        if (worth := (len(set(stems[first:stop])), stop - first)) > best:
            best, stretch = worth, (start, matches[stop - 1].end())
    return stretch


def snippet_of(text: str) -> str:
    """The best stretch of a highlighted page, with some context, in whole words."""
    start, end = densest_stretch(text)
    start = max(0, start - max(0, SNIPPET_CHARS - (end - start)) // 3)
    end = min(max(end, start + SNIPPET_CHARS), start + MAX_FIELD_CHARS - 3 * MAX_WORD_CHARS)
    start -= rest_of_word(text[max(0, start - MAX_WORD_CHARS) : start][::-1])
    end += rest_of_word(text[end : end + MAX_WORD_CHARS])
    body = one_line(text[start:end].replace(OPEN, "").replace(CLOSE, ""))
    return "..." * (start > 0) + body + "..." * (end < len(text))


def rest_of_word(text: str) -> int:
    """How far it is to a space. Unspaced text has none near, and may be cut anywhere."""
    size = len(f".{text}".split(maxsplit=1)[0]) - 1
    return size if size < MAX_WORD_CHARS else 0
