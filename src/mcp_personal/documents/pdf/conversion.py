"""Turning one page into Markdown, plain text or HTML. It happens in a worker."""

import re
from dataclasses import dataclass
from html import escape
from typing import Any, Literal, NamedTuple

from mcp_personal.core.text_repair import repair_text
from mcp_personal.documents.ocr import Ocr
from mcp_personal.documents.pdf.file import PdfSource, load_pymupdf, open_pdf
from mcp_personal.documents.pdf.layout.markdown import page_markdown
from mcp_personal.documents.pdf.layout.phrases import page_phrases, styled_lines
from mcp_personal.documents.pdf.layout.spacing import fenced, layout_text
from mcp_personal.documents.pdf.layout.words import DOT_LEADER
from mcp_personal.documents.pdf.text.layers import PageKind, text_flags
from mcp_personal.documents.pdf.text.pages import PageText, read_with_ocr_layer
from mcp_personal.documents.pdf.text.spans import lines_with_chars

MAX_FIGURE_PAGE_CHARS = 1_500
MIN_FIGURE_SHARE = 0.25  # Of the page's area.
MIN_SHAPE_WIDTH, MIN_SHAPE_HEIGHT = 4, 25  # Points. A rule or a shaded row is smaller.
MAX_SHAPES = 500

TextFormat = Literal["markdown", "plain", "html"]


class PageFormat(NamedTuple):
    format: TextFormat = "markdown"
    preserve_layout: bool = False
    clean_html: bool = True
    ocr: Ocr | None = None


@dataclass(frozen=True)
class ConvertedPage:
    index: int
    label: str
    printed_page: str | None
    kind: PageKind
    content: str  # Its heading, body and notes.
    is_blank: bool
    is_figure: bool
    fell_back: bool  # To the layout form, where Markdown was asked for.


def tidy(text: str) -> str:
    """Drop what costs tokens and says nothing: dot leaders and spare space."""
    lines = map(str.rstrip, DOT_LEADER.sub(" ...", text).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def is_mostly_figure(page: Any, text: str) -> bool:
    """Whether pictures and shapes fill much of a page. Rules and the boxes behind text do not."""
    if len(text) > MAX_FIGURE_PAGE_CHARS:
        return False
    rect = load_pymupdf().Rect
    drawn = page.get_bboxlog()
    pictures = [rect(box) for kind, box in drawn if kind in ("fill-image", "fill-imgmask")]
    shapes = [
        rect(x0, y0, x1, y1)
        for kind, (x0, y0, x1, y1) in drawn
        if kind.endswith("path") and x1 - x0 > MIN_SHAPE_WIDTH and y1 - y0 > MIN_SHAPE_HEIGHT
    ]
    words = [word[:4] for word in page.get_text("words")] if shapes else []
    drawing = rect()
    for shape in shapes[:MAX_SHAPES]:
        left, top, right, bottom = shape
        inside = (box for box in words if left <= box[0] <= right and top <= box[1] <= bottom)
        text_area = sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in inside)
        if 20 * text_area < abs(shape) < 0.8 * abs(page.rect):
            drawing |= shape
    return bool(sum(map(abs, [*pictures, drawing])) > MIN_FIGURE_SHARE * abs(page.rect))


def page_html(textpage: Any, clean: bool) -> str:
    def unescape_letter(entity: re.Match[str]) -> str:
        code = int(entity[1], 16)
        return chr(code) if 127 < code < 0x110000 else entity[0]

    html = textpage.extractXHTML() if clean else textpage.extractHTML()
    return repair_text(re.sub("&#x([0-9a-f]+);", unescape_letter, html)).strip()


def page_layout(page: Any, ocr_layer: Any, text_format: TextFormat) -> str:
    lines = lines_with_chars(ocr_layer) if ocr_layer else styled_lines(page)
    phrases, _ = page_phrases(page, lines)
    layout = layout_text(phrases)
    if text_format == "html":
        return f"<pre>{escape(layout)}</pre>"
    return fenced(layout) if text_format == "markdown" else layout


def page_body(page: Any, text: PageText, ocr_layer: Any, form: PageFormat) -> tuple[str, bool]:
    """A page's body, and whether Markdown had to fall back to the layout form."""
    if form.preserve_layout:
        return page_layout(page, ocr_layer, form.format), False
    if form.format == "html":
        return page_html(ocr_layer or page.get_textpage(flags=text_flags()), form.clean_html), False
    if form.format == "plain" or text.kind != "text":
        return tidy(text.text), False
    return page_markdown(page, text.compounds)


def page_content(text: PageText, body: str, text_format: TextFormat) -> str:
    """The body, between a heading that names the page and the page's notes."""
    printed = f", printed page {text.printed_page}" if text.printed_page else ""
    source = ", read by OCR" if text.kind == "ocr" else ""
    heading = f"[Page {text.label}, physical page {text.index + 1}{printed}{source}]"
    notes = [f"[{note.kind}] {note.text}" for note in text.notes]
    if text_format == "html":
        heading, *notes = (f"<p>{escape(line)}</p>" for line in [heading, *notes])
    else:
        notes = [f"> {note}" for note in notes]
    return "\n\n".join(filter(None, [heading, body, "\n".join(notes)]))


def convert_page(file: PdfSource, password: str, index: int, form: PageFormat) -> ConvertedPage:
    """A worker's job."""
    pdf = open_pdf(file, password)
    text, ocr_layer = read_with_ocr_layer(pdf, index, form.ocr)
    body, fell_back = "", False
    if text.raw.strip():
        body, fell_back = page_body(pdf.document[index], text, ocr_layer, form)
    is_figure = text.kind == "scan" or (
        text.kind == "text" and is_mostly_figure(pdf.document[index], text.raw)
    )
    return ConvertedPage(
        index,
        text.label,
        text.printed_page,
        text.kind,
        content=page_content(text, body, form.format),
        is_blank=not body and not text.notes,
        is_figure=is_figure,
        fell_back=fell_back,
    )
