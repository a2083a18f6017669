"""Writes the blocks that differ, with their changed words marked as git marks them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from mcp_personal.core.text import brief
from mcp_personal.documents.comparing.alignment import Stretch, WordRun, shared_words
from mcp_personal.documents.comparing.blocks import TextBlock

MAX_UNCHANGED_CHARS = 600  # Between two changes in one paragraph.
HYPHEN_IN_WORD = re.compile(r"(?<=[^\W\d])- ?(?=[^\W\d])")


class ChangedBlock(NamedTuple):
    block: TextBlock
    marked: str


class WordEdit(NamedTuple):
    start: int  # The added words, counted within their block.
    end: int
    removed: str


def as_removed(text: str) -> str:
    return f"[-{text}-]" if text else ""


def as_added(text: str) -> str:
    return f"{{+{text}+}}" if text else ""


@dataclass
class StretchMarker:
    """Marks the new document's blocks. A block of the old one appears only if it is wholly gone."""

    old: WordRun
    new: WordRun
    ignores_hyphens: bool  # A PDF breaks words at the ends of lines and pages.

    def changes(self) -> Iterator[ChangedBlock]:
        pairs = shared_words(self.old, self.new)
        gone: dict[int, list[TextBlock]] = defaultdict(list)  # By the new block that follows them.
        edits: dict[int, list[WordEdit]] = defaultdict(list)
        bounds = [(-1, -1), *pairs, (len(self.old.words), len(self.new.words))]
        for (a, c), (b, d) in pairwise(bounds):
            removed, added = range(a + 1, b), range(c + 1, d)
            if (removed or added) and not self.is_same_word(removed, added):
                self.record(removed, added, gone, edits)
        for index in range(len(self.new.blocks) + 1):
            yield from (ChangedBlock(block, as_removed(block.text)) for block in gone[index])
            if edits[index]:
                block = self.new.blocks[index]
                yield ChangedBlock(block, marked_text(block, edits[index]))

    def is_same_word(self, removed: range, added: range) -> bool:
        old = " ".join(self.old.words[removed.start : removed.stop])
        new = " ".join(self.new.words[added.start : added.stop])
        return self.ignores_hyphens and HYPHEN_IN_WORD.sub("", old) == HYPHEN_IN_WORD.sub("", new)

    def record(
        self,
        removed: range,
        added: range,
        gone: dict[int, list[TextBlock]],
        edits: dict[int, list[WordEdit]],
    ) -> None:
        """Note one place where words were removed, added or both."""
        new_pieces = dict(pieces_by_block(self.new, added))
        texts: dict[int, list[str]] = defaultdict(list)
        for owner, words in pieces_by_block(self.old, removed):
            block = self.old.blocks[owner]
            if len(words) == len(block.words):
                following = bisect_left(self.new.starts, added.start)
                gone[min(following, len(self.new.blocks))].append(block)
                continue
            # The words go beside those of their own block that stayed, before or after them.
            neighbour = added.start - 1 if words.start else added.stop
            target = self.new.owners[neighbour]
            position = neighbour - self.new.starts[target] + bool(words.start)
            new_pieces.setdefault(target, range(position, position))
            texts[target].append(text_of_words(block, words))
        for owner, words in new_pieces.items():
            edits[owner].append(WordEdit(words.start, words.stop, " ".join(texts[owner])))


def pieces_by_block(run: WordRun, words: range) -> Iterator[tuple[int, range]]:
    """Each block that these words reach, and those of them in it, counted within the block."""
    for owner, group in groupby(words, run.owners.__getitem__):
        indices = [index - run.starts[owner] for index in group]
        yield owner, range(indices[0], indices[-1] + 1)


def text_of_words(block: TextBlock, words: range) -> str:
    return block.text[block.spans[words[0]][0] : block.spans[words[-1]][1]]


def marked_text(block: TextBlock, edits: list[WordEdit]) -> str:
    pieces, done = [], 0
    for edit in edits:
        mark = as_removed(edit.removed)
        if edit.end > edit.start:
            start, end = block.spans[edit.start][0], block.spans[edit.end - 1][1]
            mark += as_added(block.text[start:end])
        elif edit.start < len(block.spans):
            start = end = block.spans[edit.start][0]
            mark += " "
        else:
            start = end = block.spans[-1][1]
            mark = f" {mark}"
        pieces += [brief(block.text[done:start], MAX_UNCHANGED_CHARS), mark]
        done = end
    return "".join([*pieces, brief(block.text[done:], MAX_UNCHANGED_CHARS)])


def changed_blocks(stretches: Iterable[Stretch], ignores_hyphens: bool) -> Iterator[ChangedBlock]:
    for old, new in stretches:
        yield from StretchMarker(WordRun(old), WordRun(new), ignores_hyphens).changes()


def changes_markdown(changes: Iterable[ChangedBlock]) -> str:
    """Each change under its heading, and each run of rows under its column heads."""
    paragraphs: list[str] = []
    for heading, under_heading in groupby(changes, lambda change: change.block.heading):
        group = list(under_heading)
        if group[0].block.is_heading and group[0].block.text == heading:
            paragraphs.append(f"## {labelled(group.pop(0))}")
        elif heading:
            paragraphs.append(f"## {heading}")
        for columns, rows in groupby(group, lambda change: tuple(change.block.columns)):
            lines = list(map(labelled, rows))
            if columns:
                paragraphs.append("\n".join([f"[columns] {' | '.join(columns)}", *lines]))
            else:
                paragraphs += lines
    return "\n\n".join(paragraphs)


def labelled(change: ChangedBlock) -> str:
    return f"[{change.block.label}] {change.marked}" if change.block.label else change.marked
