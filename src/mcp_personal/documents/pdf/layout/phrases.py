"""A page as phrases: runs of whole words, each with its place. Later steps never split a word.

Distances are in points, or else in ems: multiples of the font's size.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mcp_personal.documents.pdf.file import load_pymupdf
from mcp_personal.documents.pdf.layout.geometry import (
    MIN_ALIGNMENT,
    Rules,
    Turn,
    alignment,
    baseline_of,
    page_rules,
    turned_box,
    upright_turn,
)
from mcp_personal.documents.pdf.layout.words import Word, line_words, without_leaders
from mcp_personal.documents.pdf.text.layers import text_flags
from mcp_personal.documents.pdf.text.spans import lines_with_chars

PHRASE_GAP = 0.8  # Ems. A wider space ends a phrase,
NUMBER_GAP = 0.45  # or this one between two numbers. A space within 1 250 000 is narrower.
MIN_PROSE_WORDS = 6
MIN_PROSE_WIDTH = 11  # Ems. Even a newspaper's columns are wider.
MAX_STRUCTURED_PHRASES = 10_000  # A page with more, such as a map, would take too long.

TABLE_NUMBER = re.compile(
    r"[-–—−+(\[$€£¥ ]*(?:[0-9][0-9., ]*(?<![., ])|\.[0-9]+|[-–—$€£¥])[)\]%*€ ]*"
    r"(?:\^\S+)?"  # A power, or a footnote's mark.
)


class Phrase:
    """Words that stand close together on one line: a line of prose, or a line of a cell."""

    def __init__(self, words: list[Word], baseline: float, size: float, order: int = 0) -> None:
        self.words = words
        self.baseline = baseline
        self.size = size
        self.order = order  # 0 for the phrase that the PDF draws first, and so on.
        self.is_slanted = False  # As a watermark is.
        self.text = " ".join([word.text for word in words])
        self.word_count = self.text.count(" ") + 1
        self.is_prose = self.word_count >= MIN_PROSE_WORDS
        self.is_number = bool(TABLE_NUMBER.fullmatch(self.text))
        first, last = words[0], words[-1]  # Hebrew and Arabic begin on the right.
        self.left = min(first.left, last.left)
        self.right = max(first.right, last.right)

    @property
    def is_code(self) -> bool:
        return all(word.emphasis == "`" for word in self.words)

    @property
    def is_bold(self) -> bool:
        return all(word.emphasis == "**" for word in self.words)

    @property
    def is_short(self) -> bool:
        return self.right - self.left < MIN_PROSE_WIDTH * self.size

    def is_level_with(self, other: "Phrase") -> bool:
        """Whether the eye takes the two for one line. One of them may be a little raised."""
        return abs(self.baseline - other.baseline) < 0.5 * max(self.size, other.size)

    def shares_baseline(self, other: "Phrase") -> bool:
        return abs(self.baseline - other.baseline) < 0.2 * max(self.size, other.size)


PhraseLine = list[Phrase]


def is_running_text(phrases: Sequence[Phrase]) -> bool:
    """Whether these are the lines of sentences: most are long, and some begin in mid-sentence."""
    first_letters = [phrase.text[0] for phrase in phrases if not phrase.is_short]
    has_wrap = any(letter.isalpha() and not letter.isupper() for letter in first_letters)
    return has_wrap and 3 * len(first_letters) >= len(phrases)


def is_phrase_break(before: Word, word: Word, size: float, walls: Sequence[float]) -> bool:
    """`walls` are the places of the upright rules that cross the line."""
    gap = max(word.left - before.right, before.left - word.right) / size
    if word.emphasis == before.emphasis == "`":
        gap /= 2  # A typewriter's space is twice as wide.
    if gap > PHRASE_GAP or any(before.right - 1 < wall < word.left + 1 for wall in walls):
        return True
    return gap > NUMBER_GAP and all(TABLE_NUMBER.fullmatch(each.text) for each in (before, word))


def line_phrases(line: Any, turn: Turn, rules: Rules) -> Iterator[Phrase]:
    if not (words := list(without_leaders(line_words(line, turn)))):
        return
    span = max(line["spans"], key=lambda span: len(span["chars"]))
    size = max(1, span["size"])
    baseline = baseline_of(span, turn)
    along = alignment(line, turn)
    if along < MIN_ALIGNMENT:
        sideways = Phrase(words, turned_box(line["bbox"], turn)[3], size)
        sideways.is_slanted = abs(along) > 0.05
        yield sideways
        return
    walls = [rule.position for rule in rules.down if rule.start < baseline - size / 3 < rule.end]
    start = 0
    for end in range(1, len(words) + 1):
        if end == len(words) or is_phrase_break(words[end - 1], words[end], size, walls):
            yield Phrase(words[start:end], baseline, size)
            start = end


def styled_lines(page: Any) -> list[Any]:
    """A page's lines with their styles, and with what form fields show beside their questions."""
    flags = text_flags() | load_pymupdf().TEXT_COLLECT_STYLES
    return lines_with_chars(page.get_textpage(flags=flags))


def page_phrases(page: Any, lines: Sequence[Any]) -> tuple[list[Phrase], Rules]:
    """A page's phrases in drawing order, and its rules. The page is turned to read upright."""
    turn = upright_turn(lines)
    rules = page_rules(page, turn)
    phrases = [phrase for line in lines for phrase in line_phrases(line, turn, rules)]
    for order, phrase in enumerate(phrases):
        phrase.order = order
    return phrases, rules


def level_lines(phrases: Iterable[Phrase]) -> list[PhraseLine]:
    """Phrases as the eye meets them: line by line, and from left to right."""
    lines: list[PhraseLine] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.baseline):
        if lines and phrase.is_level_with(lines[-1][0]):
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    return [sorted(line, key=lambda phrase: phrase.left) for line in lines]
