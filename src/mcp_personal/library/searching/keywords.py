"""A query as the words and phrases that a page should hold."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from mcp_personal.core.calls import warn
from mcp_personal.core.text import brief
from mcp_personal.core.text_repair import one_line, repair_text
from mcp_personal.library.text.name_tokens import YEAR
from mcp_personal.library.text.tokens import PLAIN_LETTERS, UNSPACED, phrase
from mcp_personal.words.stop_words import is_stop_word

MAX_QUESTION_CHARS = 1_000
MAX_TERMS = 64
# What other search engines take for an operator, and here would do the opposite or nothing.
FOREIGN_OPERATOR = re.compile(r"(?<=\w )(?:NOT |-)[^\W\d]{3,}|\b[^\W\d]{3,}\*(?!\S)")
QUOTED_TEXT = re.compile(r'["“„]([^"“”„]*)["”“]')


class KeywordQuery(NamedTuple):
    text: str
    typed: str  # The text before its spelling was corrected.
    phrases: list[str]  # The terms that are in quotes.
    terms: list[str]  # A full match has them all.
    pieces: list[str]  # Any one of these makes a partial match.
    neighbours: list[tuple[str, str]]  # Terms that follow each other in the query.
    is_quoted: bool  # It has nothing but phrases.


def term_forms(term: str) -> list[str]:
    """What a page may have for a term: Lodz for Łódź, and 2022 for FY2022."""
    year = re.fullmatch(rf"[A-Za-z]{{1,2}}({YEAR})", term)
    return distinct([term, term.translate(PLAIN_LETTERS), *(year.groups() if year else ())])


def any_phrase(phrases: Iterable[str]) -> str:
    """An FTS5 expression."""
    return " OR ".join(map(phrase, distinct(phrases)))


def any_term(terms: Iterable[str]) -> str:
    return any_phrase(form for term in terms for form in term_forms(term))


def is_telling(word: str, before: str) -> bool:
    """A capital after a noun is a name, as in vitamin A or Part I."""
    return not is_stop_word(word) or (word in ("A", "I") and not is_stop_word(before))


def words_of(text: str) -> Iterator[str]:
    """Split at spaces and at sentence punctuation. POL-358, 38.101 and 1,000 stay whole."""
    spaced = re.sub(f"[{UNSPACED}]+", r" \g<0> ", text.replace("’", "'"))
    for word in re.split(r"""[\s"“”;?!|()\[\]{}—…、。，；：？！¿¡«»،؛؟।]+|,(?!\d)""", spaced):
        if any(map(str.isalnum, word)):
            yield re.sub(r"'s$", "", word.strip("'‘.:*-"))


def pieces_of(term: str) -> list[str]:
    """A run of unspaced text may be a whole sentence, so its pairs of characters count too."""
    if len(term) > 2 and re.fullmatch(f"[{UNSPACED}]+", term):
        return [term, *map("".join, pairwise(term))]
    return [term]


def distinct(terms: Iterable[str]) -> list[str]:
    return list({term.lower(): term for term in terms if any(map(str.isalnum, term))}.values())


def warn_of_operator(query: KeywordQuery) -> None:
    if operator := FOREIGN_OPERATOR.search(QUOTED_TEXT.sub(" ", query.text)):
        warn(f"There are no operators: {brief(operator[0], 40)} was searched as plain text.")


def parse_keywords(text: str) -> KeywordQuery:
    kept = repair_text(text[:MAX_QUESTION_CHARS])
    phrases = distinct(map(one_line, QUOTED_TEXT.findall(kept)))
    words = list(words_of(QUOTED_TEXT.sub(" ", kept)))
    telling = [word for before, word in pairwise(["a", *words]) if is_telling(word, before)]
    terms = distinct(phrases + telling) or distinct(words)
    if len(terms) > MAX_TERMS or len(text) > MAX_QUESTION_CHARS:
        warn(f"Only the first {MAX_TERMS} words and {MAX_QUESTION_CHARS} characters were searched.")
    terms = terms[:MAX_TERMS]
    pieces = [piece for term in terms for piece in ([term] if term in phrases else pieces_of(term))]
    pairs = dict.fromkeys(pairwise(word.lower() for word in telling[:MAX_TERMS]))
    neighbours = [(first, second) for first, second in pairs if first != second]
    pieces = distinct(terms + pieces)[: 2 * MAX_TERMS]
    is_quoted = not telling and bool(phrases)
    return KeywordQuery(kept, kept, phrases, terms, pieces, neighbours, is_quoted)
