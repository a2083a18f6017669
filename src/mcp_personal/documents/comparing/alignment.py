"""Finds which words of two lists of blocks are the same.

Blocks that occur once in each document anchor the two together, as in git's patience diff. What
lies between two anchors is compared word by word, with no regard to where its blocks end.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from mcp_personal.documents.comparing.blocks import TextBlock

OPENING_WORDS = 5
MAX_DIFFLIB_WORK = 4_000_000  # The product of two lengths. Beyond it, difflib takes seconds.
MIN_SHARED_SHARE = 0.4  # Of a block's words. With fewer it is new, and shares them by chance.

Blocks = Sequence[TextBlock]


class Stretch(NamedTuple):
    """The blocks of each document between the same two anchors."""

    old: Blocks
    new: Blocks


class WordRun:
    """The words of some blocks, in one row."""

    def __init__(self, blocks: Blocks) -> None:
        self.blocks = blocks
        self.words = [word for block in blocks for word in block.words]
        self.owners = [index for index, block in enumerate(blocks) for _ in block.words]
        self.starts = [0, *accumulate(len(block.words) for block in blocks)]

    def weak_blocks(self, shared: Sequence[int]) -> set[int]:
        counts = Counter(self.owners[index] for index in shared)
        return {
            b for b, count in counts.items() if count < MIN_SHARED_SHARE * len(self.blocks[b].words)
        }


def differing_stretches(old: Blocks, new: Blocks) -> Iterator[Stretch]:
    pending = [Stretch(old, new)]
    while pending:
        stretch = without_equal_ends(pending.pop())
        if not stretch.old and not stretch.new:
            continue
        smaller = between_equal_blocks(stretch) or cut_at_equal_openings(stretch)
        if smaller:
            pending += reversed(smaller)
        else:
            yield stretch


def without_equal_ends(stretch: Stretch) -> Stretch:
    old, new = stretch
    start, end, shorter = 0, 0, min(len(old), len(new))
    while start < shorter and old[start].words == new[start].words:
        start += 1
    while start + end < shorter and old[-1 - end].words == new[-1 - end].words:
        end += 1
    return Stretch(old[start : len(old) - end], new[start : len(new) - end])


def between_equal_blocks(stretch: Stretch) -> list[Stretch]:
    old, new = stretch
    anchors = unique_pairs(stretch, lambda block: block.words)
    bounds = pairwise([(-1, -1), *anchors, (len(old), len(new))]) if anchors else []
    return [Stretch(old[a + 1 : b], new[c + 1 : d]) for (a, c), (b, d) in bounds]


def cut_at_equal_openings(stretch: Stretch) -> list[Stretch]:
    """Cut before paragraphs that begin alike, and around rows that have the same first cell."""
    old, new = stretch
    cuts = {(0, 0), (len(old), len(new))}
    for a, b in unique_pairs(stretch, opening_of):
        cuts.add((a, b))
        if old[a].is_row and new[b].is_row:
            cuts.add((a + 1, b + 1))
    bounds = pairwise(sorted(cuts)) if len(cuts) > 2 else []
    return [Stretch(old[a:b], new[c:d]) for (a, c), (b, d) in bounds]


def opening_of(block: TextBlock) -> Hashable:
    return block.text.partition("|")[0].strip() if block.is_row else block.words[:OPENING_WORDS]


def unique_pairs(stretch: Stretch, key: Callable[[TextBlock], Hashable]) -> list[tuple[int, int]]:
    """The indices of the blocks whose key occurs once on each side, as many as stay in order."""
    old_keys, new_keys = (list(map(key, blocks)) for blocks in stretch)
    old_counts, new_counts = Counter(old_keys), Counter(new_keys)
    in_new = {found: index for index, found in enumerate(new_keys) if new_counts[found] == 1}
    pairs = [(i, in_new[k]) for i, k in enumerate(old_keys) if old_counts[k] == 1 and k in in_new]
    return longest_rising(pairs)


def longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs whose second numbers rise too."""
    ends: list[int] = []  # For each length, the pair that ends the best run so far.
    before: list[int] = []  # For each pair, the one before it in its run, or -1.
    for index, (_, number) in enumerate(pairs):
        length = bisect_left(ends, number, key=lambda end: pairs[end][1])
        before.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [index]
    run, index = [], ends[-1] if ends else -1
    while index >= 0:
        run.append(pairs[index])
        index = before[index]
    return run[::-1]


def shared_words(old: WordRun, new: WordRun) -> list[tuple[int, int]]:
    """The index in each run of every word that stayed."""
    pairs = [
        (a + step, b + step)
        for a, b, size in equal_runs(old.words, new.words)
        for step in range(size)
    ]
    weak_old = old.weak_blocks([a for a, _ in pairs])
    weak_new = new.weak_blocks([b for _, b in pairs])
    # A short paragraph that grew long is weak on one side only, and is still the same paragraph.
    return [
        (a, b) for a, b in pairs if not (old.owners[a] in weak_old and new.owners[b] in weak_new)
    ]


def equal_runs(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    if len(old) * len(new) <= MAX_DIFFLIB_WORK:  # It keeps phrases together, as a reader would.
        from difflib import SequenceMatcher

        return list(SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks())
    from rapidfuzz.distance import Levenshtein

    operations = Levenshtein.editops(old, new, score_hint=100)
    return [(run.a, run.b, run.size) for run in operations.as_matching_blocks()]
