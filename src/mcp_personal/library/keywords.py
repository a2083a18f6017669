"""Turning a question into the terms to look for."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from mcp_personal.core.calls import warn
from mcp_personal.core.text_repair import one_line, repair_text
from mcp_personal.library.tokens import UNSPACED, add_token_marks

MAX_QUESTION_CHARS = 1_000
MAX_TERMS = 32


STOP_WORDS = frozenset(
    re.findall(
        r"\S+",
        """a about all am an and any are aren't as at be been being between but by can can't could
        did didn't do does doesn't don't explain for from goes had has have how i i'm if in into is
        isn't it its me my no not of on or our please say says shall should so some tell than that
        the their them then there these they this those to us was we were what when where which who
        whom whose why will with would you your""",
    )
)


@dataclass(frozen=True)
class KeywordQuery:
    """What a page must hold. Each term is a phrase to FTS5, so no text is ever syntax."""

    terms: list[str]
    pieces: list[str]  # Any one of these makes a partial match.

    @property
    def every(self) -> str:
        return " AND ".join(map(phrase, self.terms))

    @property
    def some(self) -> str:
        return " OR ".join(map(phrase, self.pieces))


def phrase(term: str) -> str:
    return '"' + add_token_marks(term).replace('"', " ") + '"'


def is_stop_word(word: str) -> bool:
    is_acronym = word.isupper() and len(word) > 1 and word not in ("AND", "OR", "NOT")
    return word.lower() in STOP_WORDS and not is_acronym


def words_of(text: str) -> Iterator[str]:
    """Split at spaces and at sentence punctuation. POL-358, 38.101 and 1,000 stay whole."""
    spaced = re.sub(f"[{UNSPACED}]+", r" \g<0> ", text.replace("’", "'"))
    for word in re.split(r"""[\s"“”;?!|()\[\]{}—…、。，；：？！]+|,(?!\d)""", spaced):
        yield re.sub(r"'s$", "", word.strip("'‘.:*-"))


def pieces_of(term: str) -> list[str]:
    """A run of unspaced text may be a whole sentence, so its pairs of characters count too."""
    if len(term) > 2 and re.fullmatch(f"[{UNSPACED}]+", term):
        return [term, *map("".join, pairwise(term))]
    return [term]


def distinct(terms: Iterable[str]) -> list[str]:
    return list({term.lower(): term for term in terms if any(map(str.isalnum, term))}.values())


def parse_keywords(text: str) -> KeywordQuery:
    quoted = re.compile(r'["“„]([^"“”„]*)["”“]')
    kept = repair_text(text[:MAX_QUESTION_CHARS])
    phrases = distinct(map(one_line, quoted.findall(kept)))
    words = distinct(words_of(quoted.sub(" ", kept)))
    telling = [word for word in words if not is_stop_word(word)]
    terms = distinct(phrases + telling) or words
    if len(terms) > MAX_TERMS or len(text) > MAX_QUESTION_CHARS:
        warn(f"Only the first {MAX_TERMS} words and {MAX_QUESTION_CHARS} characters were searched.")
    terms = terms[:MAX_TERMS]
    pieces = [piece for term in terms for piece in ([term] if term in phrases else pieces_of(term))]
    return KeywordQuery(terms, distinct(terms + pieces)[: 2 * MAX_TERMS])
