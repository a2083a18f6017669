"""Identifiers as numbers, and the terms by which they are found."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import count, islice, pairwise, takewhile
from typing import TYPE_CHECKING, Any, TypeAlias

from mcp_personal.core.calls import CALL
from mcp_personal.words.splitting import IDENTIFIER, split_words
from mcp_personal.words.stems import stem_words

if TYPE_CHECKING:
    from numpy.typing import NDArray

Numbers: TypeAlias = "NDArray[Any]"  # Loading numpy would slow every start of the server.

LINE_END_TOKEN = 0
MAX_IDENTIFIER_CHARS = 80  # What is longer is data, such as base64.
IDENTIFIERS_AT_ONCE = 20_000
# Turns all that cannot be part of an identifier into spaces. A NUL will stand for a line end.
IDENTIFIER_BYTES = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in b"_\n" else ord(" ") for byte in range(256)
)
UNSPACED_SCRIPT = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")


def identifier_words(identifier: str) -> list[str]:
    """`maxAge` is max and age. Chinese and the like has no spaces, so is cut into pairs."""
    if identifier.isascii():
        return split_words(identifier)
    words: list[str] = []
    for piece in UNSPACED_SCRIPT.split(identifier):
        if UNSPACED_SCRIPT.match(piece):
            words += map("".join, pairwise(piece)) if len(piece) > 1 else piece
        else:
            words += split_words(piece)
    return words


def words_and_whole(identifier: str) -> list[str]:
    """Its words and, if there are several, also those joined: max, age and maxage."""
    words = identifier_words(identifier)
    return [*words, "".join(words)] if len(words) > 1 else words


@lru_cache(maxsize=50_000)
def terms_of(text: str) -> tuple[str, ...]:
    """The terms of a name, a path or a short text."""
    words = [word for name in IDENTIFIER.findall(text) for word in words_and_whole(name)]
    return tuple(dict.fromkeys(stem_words(words)))


class CodeVocabulary:
    """Each distinct identifier is split and stemmed once, however often it occurs."""

    def __init__(self) -> None:
        self.numbers: dict[bytes, int] = defaultdict(count(1).__next__, {b"\0": LINE_END_TOKEN})
        self.identifiers_by_term: dict[str, list[int]] = {}
        self.sorted_terms: list[str] = []
        self.split_count = 1

    def __contains__(self, term: str) -> bool:
        return term in self.identifiers_by_term

    def tokens(self, text: bytes) -> Numbers:
        """The number of each identifier and line end. Call `split_new_identifiers` afterwards."""
        import numpy

        names = text.translate(IDENTIFIER_BYTES).replace(b"\n", b" \0 ").split()
        names.append(b"\0")
        return numpy.fromiter(map(self.numbers.__getitem__, names), numpy.int32, len(names))

    def split_new_identifiers(self) -> None:
        new = islice(self.numbers, self.split_count, None)
        while self.split_count < len(self.numbers):
            CALL.get().check()
            self.split(list(islice(new, IDENTIFIERS_AT_ONCE)))
        if len(self.sorted_terms) < len(self.identifiers_by_term):
            self.sorted_terms += islice(self.identifiers_by_term, len(self.sorted_terms), None)
            self.sorted_terms.sort()

    def split(self, identifiers: Sequence[bytes]) -> None:
        numbers_by_word = defaultdict(list)
        for number, identifier in enumerate(identifiers, self.split_count):
            if len(identifier) <= MAX_IDENTIFIER_CHARS or not identifier.isascii():
                for word in words_and_whole(identifier.decode(errors="replace")):
                    numbers_by_word[word].append(number)
        terms = stem_words(numbers_by_word)
        for term, numbers in zip(terms, numbers_by_word.values(), strict=True):
            self.identifiers_by_term.setdefault(term, []).extend(numbers)
        self.split_count += len(identifiers)

    def terms_longer_than(self, start: str, limit: int) -> list[str]:
        """The first few terms that begin with `start`."""
        first = bisect_right(self.sorted_terms, start)
        following = self.sorted_terms[first : first + limit]
        return list(takewhile(lambda term: term.startswith(start), following))
