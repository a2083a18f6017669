"""A page as phrases: runs of whole words, each with its place. Later steps never split a word.

Distances are in points, or else in ems: multiples of the font's size.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from mcp_personal.core.text_repair import repair_text
from mcp_personal.core.text_runs import Raised, join_text
from mcp_personal.documents.pdf.file import load_pymupdf
from mcp_personal.documents.pdf.text.layers import text_flags
from mcp_personal.documents.pdf.text.spans import lines_with_chars, span_kinds

PHRASE_GAP = 0.8  # Ems. A wider space ends a phrase,
NUMBER_GAP = 0.45  # or this one between two numbers. A space within 1 250 000 is narrower.
MIN_PROSE_WORDS = 6
MIN_PROSE_WIDTH = 11  # Ems. Even a newspaper's columns are wider.
MAX_STRUCTURED_PHRASES = 10_000  # A page with more, such as a map, would take too long.
MIN_ALIGNMENT = 0.98  # A line that is turned by over 11 degrees is no part of the text.
MIN_RULE_LENGTH = 4
MAX_RULE_THICKNESS = 3

TABLE_NUMBER = re.compile(
    r"[-–—−+(\[$€£¥ ]*(?:[0-9][0-9., ]*(?<![., ])|\.[0-9]+|[-–—$€£¥])[)\]%*€ ]*"
    r"(?:\^\S+)?"  # A power, or a footnote's mark.
)
DOT_LEADER = re.compile(r"_?(?: ?\.){6,}_?")
LEADER_MARK = "..."
TYPEWRITER_FONT = re.compile(r"(?i)mono(?!type)|courier|consol|menlo|typewriter|^(?:cm|sf|ec|tx)tt")


class Word(NamedTuple):
    text: str
    left: float
    right: float
    emphasis: str = ""  # Markdown's mark for its font: `, ** or *.
    pieces: tuple[tuple[str, str], ...] = ()  # Its marked-up parts, each with its emphasis.


class Phrase:
    def __init__(self, words: list[Word], baseline: float, size: float, order: int = 0) -> None:
        self.words, self.baseline, self.size = words, baseline, size
        self.order = order  # In which the PDF draws it.
        self.is_slanted = False  # As a watermark is.
        self.text = " ".join([word.text for word in words])
        self.word_count = self.text.count(" ") + 1
        self.is_prose = self.word_count >= MIN_PROSE_WORDS
        self.is_number = bool(TABLE_NUMBER.fullmatch(self.text))
        first, last = words[0], words[-1]  # Hebrew and Arabic begin on the right.
        self.left, self.right = min(first.left, last.left), max(first.right, last.right)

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


class Rule(NamedTuple):
    """A drawn line, across or down the page: where it lies, and from where to where it runs."""

    position: float
    start: float
    end: float


class Rules(NamedTuple):
    across: Sequence[Rule] = ()
    down: Sequence[Rule] = ()


def upright_turn(lines: Sequence[Any]) -> tuple[int, int]:
    """The direction in which most of a page's text runs, to the nearest quarter turn."""
    weights: Counter[tuple[int, int]] = Counter()
    for line in lines:
        x0, y0, x1, y1 = line["bbox"]
        weights[round(line["dir"][0]), round(line["dir"][1])] += x1 - x0 + y1 - y0
    return max([(1, 0), (0, 1), (-1, 0), (0, -1)], key=weights.__getitem__)


def turned_box(box: Sequence[float], turn: tuple[int, int]) -> Sequence[float]:
    if turn == (1, 0):
        return box
    cos, sin = turn
    corners = [(x * cos + y * sin, y * cos - x * sin) for x, y in (box[:2], box[2:])]
    (left, right), (top, bottom) = map(sorted, zip(*corners, strict=True))
    return left, top, right, bottom


def alignment(line: Any, turn: tuple[int, int]) -> float:
    """1 for a line that runs as most of the page's text does, and 0 for one at a right angle."""
    return float(line["dir"][0] * turn[0] + line["dir"][1] * turn[1])


def baseline_of(span: Any, turn: tuple[int, int]) -> float:
    x, y = span["origin"]
    return turned_box((x, y, x, y), turn)[1]


def page_rules(page: Any, turn: tuple[int, int]) -> Rules:
    across, down = [], []
    for path in page.get_cdrawings():
        for kind, *points in path["items"]:
            if kind not in ("l", "re"):
                continue
            x0, y0, x1, y1 = turned_box(
                [*points[0], *points[1]] if kind == "l" else points[0], turn
            )
            (x0, x1), (y0, y1) = sorted([x0, x1]), sorted([y0, y1])
            is_frame = kind == "re" and "s" in path["type"]
            if x1 - x0 > MIN_RULE_LENGTH and (is_frame or y1 - y0 < MAX_RULE_THICKNESS):
                across += [Rule(y0, x0, x1), Rule(y1, x0, x1)]
            if y1 - y0 > MIN_RULE_LENGTH and (is_frame or x1 - x0 < MAX_RULE_THICKNESS):
                down += [Rule(x0, y0, y1), Rule(x1, y0, y1)]
    return Rules(sorted(set(across)), sorted(set(down)))


class SpanStyle(NamedTuple):
    emphasis: str
    template: str  # For what changes the meaning: 10<sup>6</sup> is not 106.
    kind: type[str] = str  # As from `span_kinds`.


def span_style(span: Any, kind: type[str] = str) -> SpanStyle:
    pymupdf, flags = load_pymupdf(), span["flags"]
    emphasis = "*" if flags & pymupdf.TEXT_FONT_ITALIC else ""
    if flags & pymupdf.TEXT_FONT_BOLD:
        emphasis = "**"
    is_typewritten = flags & pymupdf.TEXT_FONT_MONOSPACED or TYPEWRITER_FONT.search(span["font"])
    if is_typewritten and span["alpha"]:  # The unseen text over a scan is no code.
        emphasis = "`"
    # An underscore that is drawn as a rule passes for a strike through the next letter.
    is_stray = len(chars := span.get("chars", ())) == 1 and not chars[0]["c"].isdigit()
    if span["char_flags"] & pymupdf.mupdf.FZ_STEXT_STRIKEOUT and not is_stray:
        return SpanStyle(emphasis, "~~{}~~")
    if kind is Raised:
        return SpanStyle("", "<sup>{}</sup>", kind)
    return SpanStyle(emphasis, "{}", kind)


class Letter(NamedTuple):
    text: str
    box: Sequence[float]
    style: SpanStyle


def make_word(letters: Sequence[Letter], turn: tuple[int, int]) -> Word | None:
    text = repair_text("".join([letter.text for letter in letters])).strip()
    if not text:
        return None
    first, last = turned_box(letters[0].box, turn), turned_box(letters[-1].box, turn)
    runs = [(style, list(run)) for style, run in groupby(letters, attrgetter("style"))]
    parts = [(text, runs[0][0])]
    if len(runs) > 1:
        parts = [(repair_text("".join([each.text for each in run])), style) for style, run in runs]
    _, main_style = max(parts, key=lambda part: len(part[0]))
    if "".join([part for part, _ in parts]).strip() != text:  # An accent has a font of its own.
        parts = [(text, SpanStyle(main_style.emphasis, "{}"))]
    if any(style.kind is Raised for _, style in parts):
        text = join_text(style.kind(part) for part, style in parts).strip()
    pieces = tuple([(style.template.format(part), style.emphasis) for part, style in parts if part])
    return Word(text, min(first[0], last[0]), max(first[2], last[2]), main_style.emphasis, pieces)


def line_words(line: Any, turn: tuple[int, int]) -> Iterator[Word]:
    """The words in a line from `lines_with_chars`. A word may run over several spans."""
    spans = line["spans"]
    if not any(span["text"].strip() for span in spans):
        return  # Tables that were printed from HTML are padded with such lines.
    styles = map(span_style, spans, span_kinds(line))
    letters = [
        Letter(char["c"], char["bbox"], style)
        for span, style in zip(spans, styles, strict=True)
        for char in span["chars"]
    ]
    if letters[-1].text == "\xad":  # A soft hyphen shows only at a line's end.
        letters[-1] = letters[-1]._replace(text="-")
    for is_space, run in groupby(letters, lambda letter: letter.text.isspace()):
        if not is_space and (word := make_word(list(run), turn)):
            yield word


def without_leaders(words: Iterable[Word]) -> Iterator[Word]:
    """Make one short word of each row of dots."""
    for is_dots, run in groupby(words, lambda word: not word.text.strip(".")):
        members = list(run)
        if is_dots and DOT_LEADER.match("".join(word.text for word in members)):
            yield Word(LEADER_MARK, members[0].left, members[0].left)
        else:
            yield from members


def is_phrase_break(before: Word, word: Word, size: float, walls: Sequence[float]) -> bool:
    gap = max(word.left - before.right, before.left - word.right) / size
    if word.emphasis == before.emphasis == "`":
        gap /= 2  # A typewriter's space is twice as wide.
    if gap > PHRASE_GAP or any(before.right - 1 < wall < word.left + 1 for wall in walls):
        return True
    return gap > NUMBER_GAP and all(TABLE_NUMBER.fullmatch(each.text) for each in (before, word))


def line_phrases(line: Any, turn: tuple[int, int], rules: Rules) -> Iterator[Phrase]:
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
