"""Where on a page each of a query's terms stands. SQLite's own tokenizer decides what matches."""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import accumulate
from typing import NamedTuple

from mcp_personal.library.searching.scope import PageScope, among
from mcp_personal.library.searching.terms import SearchTerms, WeightedTerm
from mcp_personal.library.store.records import text_of_page
from mcp_personal.library.store.schema import TOKENIZER
from mcp_personal.library.text.tokens import PLAIN_LETTERS, SPECIAL_LETTER, strip_token_marks

MATCH_START, MATCH_END = "\x01", "\x02"  # `repair_text` keeps both out of the text.
MARKED_MATCH = re.compile(f"{MATCH_START}[^{MATCH_START}{MATCH_END}]*{MATCH_END}")

TermSet = frozenset[WeightedTerm]


class TermMatch(NamedTuple):
    start: int
    end: int
    terms: TermSet


class MatchedPage(NamedTuple):
    text: str
    matches: list[TermMatch]


def split_at_matches(marked: str) -> list[str]:
    """The text in parts, of which every second one is a match."""
    return marked.replace(MATCH_END, MATCH_START).split(MATCH_START)


def terms_by_match(matched: set[str], terms: Sequence[WeightedTerm]) -> dict[str, TermSet]:
    """Which terms each matched word stands for. FTS5 marks a match but does not say whose it is,
    so the words are put in a small index of their own, and each term is searched there."""
    if len(terms) == 1:
        return dict.fromkeys(map(strip_token_marks, matched), frozenset(terms))
    found: dict[str, TermSet] = {}
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f'CREATE VIRTUAL TABLE words USING fts5 (word, tokenize = "{TOKENIZER}")')
        db.executemany("INSERT INTO words VALUES (?)", zip(matched))
        for term in terms:
            for (marked,) in db.execute("SELECT word FROM words(?)", [term.expression]):
                word = strip_token_marks(marked)
                found[word] = found.get(word, frozenset()) | {term}
    return found


def mark_other_readings(text: str, readings: str) -> str:
    """Where another reading matched, mark it in the text, with the hyphens that were asked for."""

    def bare_words(words: str) -> list[str]:
        return "".join(split_at_matches(words)).replace("-", "").split()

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


def matched_page(text: str, readings: str, terms_of: dict[str, TermSet]) -> MatchedPage:
    """`text` and `readings` are a page's two columns, with their matches marked."""

    def terms_in(marked: str) -> TermSet:
        words = set(split_at_matches(marked)[1::2])
        return frozenset().union(*(terms_of.get(word, ()) for word in words))

    only_in_readings: TermSet = frozenset()
    if MATCH_START in readings and (only_in_readings := terms_in(readings) - terms_in(text)):
        text = mark_other_readings(text, readings)
    parts = split_at_matches(text)
    ends = list(accumulate(map(len, parts)))
    matches = [
        TermMatch(ends[index - 1], ends[index], terms_of.get(parts[index], only_in_readings))
        for index in range(1, len(parts), 2)
    ]
    return MatchedPage("".join(parts), matches)


def match_pages(scope: PageScope, terms: SearchTerms, ids: Iterable[int]) -> dict[int, MatchedPage]:
    if not (wanted := set(ids)):
        return {}
    columns = [f"highlight(page_text, {n}, '{MATCH_START}', '{MATCH_END}')" for n in (0, 1)]
    found = scope.select(", ".join(["rowid", *columns]), terms.any_of_them, f"AND {among(wanted)}")
    rows = found.fetchall()
    matched = {word for _, *texts in rows for word in split_at_matches("".join(texts))[1::2]}
    terms_of = terms_by_match(matched, terms.weighted)
    pages = {
        page_id: matched_page(strip_token_marks(text), strip_token_marks(readings), terms_of)
        for page_id, text, readings in rows
    }
    for page_id in wanted - pages.keys():
        pages[page_id] = MatchedPage(text_of_page(scope.db, page_id), [])
    return pages
