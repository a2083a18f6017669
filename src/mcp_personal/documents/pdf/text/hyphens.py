"""Which hyphens at a line's end belong to their word, going by how the PDF spells elsewhere."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from mcp_personal.core.text_repair import find_broken_words, join_broken_word, repair_text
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
    for word in find_broken_words(text):
        head, tail = word.groups()
        if join_broken_word(head, tail) == head + tail:
            yield head.lower(), tail.lower()


def unbroken_tokens(text: str) -> list[str]:
    """What stands between spaces, in lower case, less the words that a line's end breaks."""
    return [token for token in set(text.lower().replace("-\n", "\0").split()) if "\0" not in token]


def whole_words(tokens: Iterable[str]) -> set[str]:
    """The words in the tokens, and the pairs of them that a hyphen joins."""
    words = set(re.findall(r"[\w-]+", " ".join(tokens)))
    for word in [word for word in words if "-" in word]:
        parts = word.split("-")
        words.update(parts, map("-".join, pairwise(parts)))
    return words


@lru_cache(maxsize=1)
def sampled_spelling(pdf: Pdf) -> Spelling:
    step = 1 + (pdf.page_count - 1) // SPELLING_PAGES
    indices = range(step // 2, pdf.page_count, step)
    text = repair_text("".join(text_layer(pdf, index).text for index in indices))
    words = frozenset(whole_words(unbroken_tokens(text)))
    breaks_a_word = any(head + tail in words for head, tail in broken_words(text))
    return Spelling(words, breaks_a_word or len(text) < MIN_UNBROKEN_CHARS)


def broken_compounds(pdf: Pdf, raw: str) -> frozenset[str]:
    """The words such as `third-party` that a page's lines break at their own hyphen."""
    text = repair_text(raw) if "-\n" in raw else ""
    broken = list(broken_words(text))
    if not broken:
        return frozenset()
    sampled = sampled_spelling(pdf)
    parts = {part for pair in broken for part in pair}
    tokens = unbroken_tokens(text)
    on_page = whole_words(token for part in parts for token in tokens if part in token)

    def is_known(word: str) -> bool:
        return word in on_page or word in sampled.words

    def is_compound(head: str, tail: str) -> bool:
        if is_known(f"{head}-{tail}"):
            return True
        if is_known(head + tail):
            return False
        are_words = all(len(part) >= MIN_PART_CHARS and is_known(part) for part in (head, tail))
        return are_words or not sampled.may_break_words

    return frozenset(f"{head}-{tail}" for head, tail in broken if is_compound(head, tail))
