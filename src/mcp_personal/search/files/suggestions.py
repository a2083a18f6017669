"""Paths that a misspelt name may have meant."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse

from mcp_personal.core.text_repair import compose_accents, words_in
from mcp_personal.search.typos import one_typo_forms, one_typo_regex

MAX_SUGGESTIONS = 5
TYPO_WORD_LENGTHS = range(3, 101)
WORD_START = r"(?:(?<![^\W_])|(?![^\W_])|(?-i:(?<=[a-z])(?=[A-Z])))"
WORD_END = r"(?:(?![^\W_])|(?-i:(?<=[a-z])(?=[A-Z])))"


def similar_paths(terms: Sequence[str], listing: bytes) -> list[str]:
    """The best paths that hold every term, or else every word in them, with at most one typo.

    `listing` has a NUL after each path.
    """
    whole = sorted({term.lower() for term in terms})
    words = sorted(set(words_in(" ".join(terms))))
    if not any(len(word) in TYPO_WORD_LENGTHS for word in whole):
        return []
    for parts in [whole] if words in (whole, []) else [whole, words]:
        if found := paths_with_typo(parts, paths_near(max(parts, key=len), listing)):
            return found[:MAX_SUGGESTIONS]
    return []


def paths_near(word: str, listing: bytes) -> set[str]:
    """The paths that may hold `word` with at most one typo. This passes over most of a listing."""
    if not word.isascii():
        return set(os.fsdecode(listing).split("\0")[:-1])
    found = set() if listing.isascii() else set(filterfalse(bytes.isascii, listing.split(b"\0")))
    lowered = listing.lower()
    for regex in half_intact_regexes(word):
        for match in re.finditer(regex.encode() + rb"[^\0]*", lowered):
            found.add(listing[lowered.rfind(b"\0", 0, match.start()) + 1 : match.end()])
    return set(map(os.fsdecode, found))


def half_intact_regexes(word: str) -> list[str]:
    """Regexes for `word` with at most one typo, which spoils one half of it at most.

    Each starts with the other half, since `re` finds a leading text many times faster.
    """
    if len(word) not in TYPO_WORD_LENGTHS:
        return [re.escape(word)]
    middle = len(word) // 2
    left, right = re.escape(word[:middle]), re.escape(word[middle + 1 :])
    before = "|".join(f"(?<={form}{right})" for form in one_typo_forms(word[: middle + 1]))
    return [left + one_typo_regex(word[middle:]), f"{right}(?:{before})"]


def paths_with_typo(words: Sequence[str], paths: Iterable[str]) -> list[str]:
    """Try each word as the misspelt one."""
    spellings = {path: compose_accents(path).lower() for path in paths}
    scored: list[tuple[tuple[int, ...], str]] = []
    for word in words:
        likely = list(spellings) if len(word) in TYPO_WORD_LENGTHS else []
        for other in set(words) - {word}:
            likely = [path for path in likely if other in spellings[path]]
        if likely:
            scored += score_paths(word, likely)
    return list(dict.fromkeys(path for _, path in sorted(scored)))


def score_paths(word: str, paths: Iterable[str]) -> Iterator[tuple[tuple[int, ...], str]]:
    """Score the paths that hold `word` with one typo. A lower score is better.

    Swapped letters beat other typos, a match in the file's name beats one in its folders, and a
    name of few words beats a longer one.
    """
    find = re.compile(WORD_START + one_typo_regex(word) + WORD_END, re.IGNORECASE).search
    for path in paths:
        text = compose_accents(path)
        if not (in_path := find(text)):
            continue
        name = text.rstrip("/").rpartition("/")[2]
        in_name = find(name)
        has_other_letters = sorted((in_name or in_path)[0].lower()) != sorted(word)
        # Too many words differ from one of three letters by a letter, so only a swap counts.
        if has_other_letters and len(word) == 3:
            continue
        starts_name = in_name and in_name.start() == 0
        yield (
            (has_other_letters, not in_name, len(words_in(name)), not starts_name, len(path)),
            path,
        )
