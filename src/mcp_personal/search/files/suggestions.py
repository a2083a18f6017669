"""Paths that a misspelt name may have meant."""

import re
from collections.abc import Iterable, Iterator, Sequence

from mcp_personal.core.text_repair import compose_accents, words_in
from mcp_personal.search.typos import one_typo_regex

MAX_SUGGESTIONS = 5
TYPO_WORD_LENGTHS = range(3, 101)
WORD_START = r"(?:(?<![^\W_])|(?![^\W_])|(?-i:(?<=[a-z])(?=[A-Z])))"
WORD_END = r"(?:(?![^\W_])|(?-i:(?<=[a-z])(?=[A-Z])))"


def similar_paths(terms: Sequence[str], paths: Sequence[str]) -> list[str]:
    """The best paths that hold every term, or else every word in them, with at most one typo."""
    whole = sorted({term.lower() for term in terms})
    words = sorted(set(words_in(" ".join(terms))))
    if not any(len(word) in TYPO_WORD_LENGTHS for word in whole):
        return []
    by_spelling = {compose_accents(path).lower(): path for path in paths}
    found = paths_with_typo(whole, by_spelling)
    if not found and words != whole:
        found = paths_with_typo(words, by_spelling)
    return found[:MAX_SUGGESTIONS]


def paths_with_typo(words: Sequence[str], by_spelling: dict[str, str]) -> list[str]:
    """Try each word as the misspelt one."""
    scored: list[tuple[tuple[int, ...], str]] = []
    for word in words:
        if len(word) not in TYPO_WORD_LENGTHS:
            continue
        # One typo spoils one half of the word at most, so first keep the paths with either half.
        left, right = word[: len(word) // 2], word[len(word) // 2 + 1 :]
        likely = [text for text in by_spelling if left in text or right in text]
        for other in set(words) - {word}:
            likely = [text for text in likely if other in text]
        if likely:
            scored += score_paths(word, map(by_spelling.__getitem__, likely))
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
