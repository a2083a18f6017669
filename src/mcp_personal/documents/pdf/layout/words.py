"""The words in a line, each with its place and its style."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from mcp_personal.core.text_repair import repair_text
from mcp_personal.core.text_runs import Raised, join_text
from mcp_personal.documents.pdf.file import load_pymupdf
from mcp_personal.documents.pdf.layout.geometry import Turn, turned_box
from mcp_personal.documents.pdf.text.spans import span_kinds

DOT_LEADER = re.compile(r"_?(?: ?\.){6,}_?")  # As between a chapter and its page number.
LEADER_MARK = "..."
TYPEWRITER_FONT = re.compile(r"(?i)mono(?!type)|courier|consol|menlo|typewriter|^(?:cm|sf|ec|tx)tt")


class Word(NamedTuple):
    text: str
    left: float
    right: float
    emphasis: str = ""  # Markdown's mark for its font: `, ** or *.
    pieces: tuple[tuple[str, str], ...] = ()  # Its marked-up parts, each with its emphasis.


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


def make_word(letters: Sequence[Letter], turn: Turn) -> Word | None:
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


def line_words(line: Any, turn: Turn) -> Iterator[Word]:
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
