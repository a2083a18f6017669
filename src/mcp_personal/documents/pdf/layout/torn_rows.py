"""Checking that no word has left its row.

Where a table was missed, or found without one of its columns, each column becomes a block of its
own. Every word is still there, but nothing says any more which name goes with which date.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise

from mcp_personal.documents.pdf.layout.phrases import Phrase, is_running_text, level_lines
from mcp_personal.documents.pdf.layout.words import LEADER_MARK

MIN_TORN_ROWS = 3  # One after another. Two columns of text have a line or two level by chance.
INDEX_ENTRY = re.compile(rf"{re.escape(LEADER_MARK)}|[^0-9], [0-9]+$")


def torn_rows(blocks: Sequence[Sequence[Phrase]]) -> Iterator[set[int]]:
    """For each run of rows that is spread over several blocks, the indices of those blocks."""
    block_of = {phrase: index for index, block in enumerate(blocks) for phrase in block}
    is_prose = [is_running_text(block) for block in blocks]

    def is_torn(one: Phrase, other: Phrase) -> bool:
        if block_of[one] == block_of[other] or not one.shares_baseline(other):
            return False
        if is_prose[block_of[one]] or is_prose[block_of[other]]:
            return False
        return one.is_short or other.is_short

    def torn_blocks(line: Sequence[Phrase]) -> set[int]:
        if any(INDEX_ENTRY.search(phrase.text) for phrase in line):
            return set()
        return {block_of[phrase] for pair in pairwise(line) if is_torn(*pair) for phrase in pair}

    for has_tear, run in groupby(map(torn_blocks, level_lines(block_of)), bool):
        if has_tear and len(rows := list(run)) >= MIN_TORN_ROWS:
            yield set(chain.from_iterable(rows))
