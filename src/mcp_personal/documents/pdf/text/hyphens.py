"""Which hyphens at a line's end belong to their word, going by how the PDF spells elsewhere."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from mcp_personal.core.text_repair import BROKEN_WORD, join_broken_word, repair_text
from mcp_personal.documents.pdf.file import Pdf
from mcp_personal.documents.pdf.text.layers import text_layer

SPELLING_PAGES = 10  # Spread over the file. Reading all of it would hold up every first call.
MIN_UNBROKEN_CHARS = 15_000  # So much text without a broken word means that none is ever broken.
MIN_PART_CHARS = 3  # `in-to` and `be-come` are no compounds.


class Spelling(NamedTuple):
    words: frozenset[str]
    may_break_words: bool


def broken_words(text: str) -> Iterator[tuple[str, str]]:
    """The two parts of each word that `dehyphenate` would join."""
    for head, tail in BROKEN_WORD.findall(text) if "-\n" in text else []:
        if join_broken_word(head, tail) == head + tail:
            yield head.lower(), tail.lower()


def whole_words(text: str) -> set[str]:
    """The words that no line's end breaks, and the pairs of them that a hyphen joins."""
    tokens = set(text.lower().replace("-\n", "\0").split())
    words = set(re.findall(r"[\w-]+", " ".join([token for token in tokens if "\0" not in token])))
    for word in [word for word in words if "-" in word]:
        parts = word.split("-")
        words.update(parts, map("-".join, pairwise(parts)))
    return words


@lru_cache(maxsize=1)
def sampled_spelling(pdf: Pdf) -> Spelling:
    step = 1 + (pdf.page_count - 1) // SPELLING_PAGES
    indices = range(step // 2, pdf.page_count, step)
    text = repair_text("".join(text_layer(pdf, index).text for index in indices))
    words = frozenset(whole_words(text))
    breaks_a_word = any(head + tail in words for head, tail in broken_words(text))
    return Spelling(words, breaks_a_word or len(text) < MIN_UNBROKEN_CHARS)


def broken_compounds(pdf: Pdf, raw: str) -> frozenset[str]:
    """The words such as `third-party` that a page's lines break at their own hyphen."""
    if "-\n" not in raw or not (broken := list(broken_words(text := repair_text(raw)))):
        return frozenset()
    sampled = sampled_spelling(pdf)
    words = sampled.words | whole_words(text)

    def is_compound(head: str, tail: str) -> bool:
        if f"{head}-{tail}" in words:
            return True
        if head + tail in words:
            return False
        are_words = all(len(part) >= MIN_PART_CHARS and part in words for part in (head, tail))
        return are_words or not sampled.may_break_words

    return frozenset(f"{head}-{tail}" for head, tail in broken if is_compound(head, tail))
