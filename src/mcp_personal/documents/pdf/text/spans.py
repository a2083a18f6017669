"""What only a page's fonts can tell: that a number is raised, or that a letter is a symbol.

PyMuPDF gives a page as lines, and a line as spans, each of which has one font and size. Reading
them takes four times as long as reading plain text, so a quick test first asks if it is needed.
"""

import re
from collections.abc import Sequence
from typing import Any

from mcp_personal.core.text_runs import Lowered, Raised, join_text
from mcp_personal.documents.pdf.text.symbols import symbol_font_of, translate_symbols

MAX_SCRIPT_SIZE = 0.92  # Of the size of the text beside it.
MIN_SCRIPT_RISE = 0.15  # Ems.

# In the HTML that MuPDF makes of a page. It marks raised text, except at the start of a line.
RAISED_IN_HTML = re.compile(r"<sup>(?:<[^>]+>)+ *[^<\s]")
LEADING_NUMBER_IN_HTML = re.compile(r"<p [^>]+>(?:<[^>]+>)+[0-9]{1,3}</span>(?:</?\w>)*+<span")
FONT_IN_HTML = re.compile(r"font-family:([^,;]+)")
MARK_BEFORE_WORD = re.compile(r"^\^[0-9]+(?=[^\W\d]{3})")


def has_symbols(html: str) -> bool:
    return "&#xf0" in html or any(map(symbol_font_of, set(FONT_IN_HTML.findall(html))))


def page_lines(textpage: Any) -> list[Any]:
    """The lines of PyMuPDF's `dict`, in which a span has its `text`."""
    return [line for block in textpage.extractDICT()["blocks"] for line in block.get("lines", ())]


def lines_with_chars(textpage: Any) -> list[Any]:
    """As `page_lines`, but a span also has its `chars` with their places, and shows its symbols."""
    needs_translation = has_symbols(textpage.extractHTML())
    blocks = textpage.extractRAWDICT()["blocks"]
    lines = [line for block in blocks for line in block.get("lines", ())]
    for line in lines:
        for span in line["spans"]:
            if needs_translation:
                translate_symbols(span)
            span["text"] = "".join([char["c"] for char in span["chars"]])
    return lines


def special_lines(textpage: Any) -> list[Any]:
    """All the lines of a page that has symbols or raised text. Any other page gives none."""
    html = textpage.extractHTML()
    if has_symbols(html):
        return lines_with_chars(textpage)
    if RAISED_IN_HTML.search(html) or LEADING_NUMBER_IN_HTML.search(html):
        return page_lines(textpage)
    return []


def script_rise(span: Any, base: Any, direction: Sequence[float]) -> float | None:
    """How far a span stands above the larger one beside it, in ems. None if it is not smaller."""
    if span["size"] >= MAX_SCRIPT_SIZE * base["size"]:
        return None
    (x, y), (base_x, base_y) = span["origin"], base["origin"]
    return float(((x - base_x) * direction[1] - (y - base_y) * direction[0]) / base["size"])


def span_kinds(line: Any) -> list[type[str]]:
    """For each span of a line: `Raised`, `Lowered` for the lower number of a fraction, or `str`."""
    spans = line["spans"]
    kinds: list[type[str]] = [str] * len(spans)
    # The sizes of the unseen text over a scan are guesses.
    inked = [index for index, span in enumerate(spans) if span["alpha"] and span["text"].strip()]
    if len(inked) < 2:
        return kinds
    base = max(spans[inked[0]], spans[inked[1]], key=lambda span: span["size"])
    for index in inked:
        span = spans[index]
        rise = script_rise(span, base, line["dir"])
        if rise is None:
            base = span
        elif rise > MIN_SCRIPT_RISE and not is_within_word(spans, index):
            kinds[index] = Raised
        elif index > 1 and kinds[index - 2] is Raised and spans[index - 1]["text"] in "/\u2044":
            kinds[index] = Lowered
    return kinds


def is_within_word(spans: Sequence[Any], index: int) -> bool:
    """Whether a span is letters with more letters right behind them, as the A of LaTeX is."""
    following = spans[index + 1]["text"] if index + 1 < len(spans) else ""
    return bool(spans[index]["text"].isalpha() and following[:1].isalpha())


def shown_line(line: Any) -> str:
    """A line's text, in which a raised number cannot join the one before it: 10^6."""
    spans = line["spans"]
    if len({span["size"] for span in spans}) == 1:
        return "".join([span["text"] for span in spans])
    text = join_text(kind(span["text"]) for kind, span in zip(span_kinds(line), spans, strict=True))
    return MARK_BEFORE_WORD.sub(r"\g<0> ", text)  # A footnote's first word stays a word.
