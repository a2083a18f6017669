"""A page's text layer, and whether it can be trusted."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from string import ascii_lowercase
from typing import Any, Literal

from mcp_personal.core.symbol_fonts import UNKNOWN_SYMBOL
from mcp_personal.documents.pdf.file import Pdf, load_pymupdf, mupdf_errors
from mcp_personal.documents.pdf.text.spans import shown_line, special_lines

MAX_STAMP_CHARS = 40  # A picture of a page with no more text than this is a scan,
MAX_ORNAMENT_SHAPES = 50  # and so is a page with no text and more shapes than this.
MIN_GARBLED_SHARE = 0.1  # Formulas and bullets have fewer glyphs without a meaning.
MIN_GARBLED_GLYPHS = 6  # Different ones. A row of ornaments repeats one.
MARGIN_SHARE = 0.15  # Of a page's height, for its header and for its footer.

# MuPDF reads on past a broken stream, and only its warnings tell.
BROKEN_STREAM = re.compile("read error|premature end|unknown filter|is not a stream")
PRIVATE_GLYPH = re.compile("[\ue000-\uf8ff]")

PageKind = Literal["text", "scan", "damaged", "garbled", "ocr"]
NEEDS_OCR = ("scan", "garbled")


@dataclass(frozen=True)
class TextLayer:
    kind: PageKind
    text: str = ""
    margin_lines: tuple[str, ...] = ()  # Its header and footer, in a PDF without labels.
    page: Any = None  # PyMuPDF's Page, unless it could not be loaded,
    textpage: Any = None  # and the TextPage from which the text came.
    lines: Sequence[Any] = ()  # From `special_lines`, if the text needed them.


def text_flags(guess_glyphs: bool = True) -> int:
    """Expand ligatures. Hyphens are left to `dehyphenate`: MuPDF would make POL358 of POL-358.

    A glyph that its font does not explain is guessed from its code, or else becomes U+FFFD.
    """
    pymupdf = load_pymupdf()
    guessing = pymupdf.TEXT_USE_CID_FOR_UNKNOWN_UNICODE if guess_glyphs else 0
    return int(pymupdf.TEXT_PRESERVE_WHITESPACE | pymupdf.TEXT_MEDIABOX_CLIP | guessing)


def body_textpage(page: Any, guess_glyphs: bool = True) -> Any:
    """A page's text without what its annotations and form fields draw."""
    flags = text_flags(guess_glyphs)
    if not page.first_annot and not page.first_widget:
        return page.get_textpage(flags=flags)
    rotation = page.rotation
    page.set_rotation(0)  # As `get_textpage` does.
    try:
        drawing = page.get_displaylist(annots=False)
    finally:
        page.set_rotation(rotation)
    return load_pymupdf().TextPage(drawing.get_textpage(flags))


def plain_text(textpage: Any) -> str:
    """What PyMuPDF's `extractText` gives, from MuPDF's own writer, which is seven times as fast."""
    mupdf = load_pymupdf().mupdf
    buffer = mupdf.fz_new_buffer(4096)
    output = mupdf.FzOutput(buffer)
    mupdf.fz_print_stext_page_as_text(output, textpage.this)
    output.fz_close_output()
    data: bytes = buffer.fz_buffer_extract()
    # It writes a NUL as two bytes, and a blank line after each block.
    return data.replace(b"\xc0\x80", b"\0").replace(b"\n\n", b"\n").decode(errors="replace")


def is_garbled(known: str, guessed: str) -> bool:
    """Judge a page by two readings: with only the glyphs that are known, and with guesses."""
    unknown = Counter(guessed) - Counter(known) + Counter(PRIVATE_GLYPH.findall(known))
    if len(unknown) < MIN_GARBLED_GLYPHS or unknown.total() < MIN_GARBLED_SHARE * len(known):
        return False
    # The bitmap fonts of old TeX explain no glyph, but their codes are ASCII.
    letters = sum(unknown[letter] for letter in ascii_lowercase)
    vowels = sum(unknown[vowel] for vowel in "aeiou")
    return letters < 0.6 * unknown.total() or vowels < 0.3 * letters


def is_scan(page: Any, text: str) -> bool:
    """Whether a page is a picture of text. A scanner's stamp is not its text."""
    if len(text.strip()) > MAX_STAMP_CHARS:
        return False
    drawn = page.get_bboxlog()
    pictures = [box for kind, box in drawn if kind in ("fill-image", "fill-imgmask")]
    if not text.strip():
        return bool(pictures) or len(drawn) > MAX_ORNAMENT_SHAPES
    return bool(sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in pictures) > abs(page.rect) / 2)


def is_damaged(page: Any, text: str, warnings: str) -> bool:
    if BROKEN_STREAM.search(warnings):
        return True
    if len(text.strip()) > MAX_STAMP_CHARS:
        return False
    is_cut_off = page.parent.is_repaired and not page.read_contents()  # As a download can be.
    return bool(is_cut_off) or "encountered syntax errors" in warnings


def margin_lines(page: Any, textpage: Any) -> tuple[str, ...]:
    """The lines at a page's top and bottom, and its last one if the text ends early."""
    height, turn = page.rect.height, page.rotation_matrix
    blocks = []
    for x0, y0, x1, y1, text, *_ in textpage.extractBLOCKS():
        top, bottom = sorted(turn.b * x + turn.d * y + turn.f for x, y in [(x0, y0), (x1, y1)])
        if text.strip():
            blocks.append((top, bottom, text.strip()))
    margin = MARGIN_SHARE * height
    texts = [text for top, bottom, text in blocks if bottom < margin or top > height - margin]
    if len(blocks) > 1 and (lowest := max(blocks)[2]).isdigit():
        texts.append(lowest)
    blocks_of_lines = [[line.strip() for line in text.splitlines()] for text in texts]
    no_table_rows = (lines for lines in blocks_of_lines if sum(map(str.isdigit, lines)) < 2)
    return tuple(chain.from_iterable(no_table_rows))


def read_layer(page: Any, with_margins: bool) -> TextLayer:
    take_warnings = load_pymupdf().TOOLS.mupdf_warnings
    textpage = body_textpage(page, guess_glyphs=False)
    known = text = plain_text(textpage)
    warnings = take_warnings()
    # Read again, with guesses. MuPDF warns of a font only once, so new warnings are about the page.
    if "\ufffd" in known or warnings:
        textpage = body_textpage(page)
        text = plain_text(textpage)
        warnings = take_warnings()
    lines = special_lines(textpage)
    shown = "".join(f"{shown_line(line)}\n" for line in lines) or text
    has_unknown_glyphs = text != known or UNKNOWN_SYMBOL in shown or PRIVATE_GLYPH.search(shown)
    kind: PageKind = "text"
    if is_damaged(page, text, warnings):
        kind = "damaged"
    elif has_unknown_glyphs and is_garbled(known, text):
        kind, shown = "garbled", text
    elif is_scan(page, text):
        kind = "scan"
    margins = margin_lines(page, textpage) if with_margins else ()
    return TextLayer(kind, shown, margins, page, textpage, lines)


@lru_cache(maxsize=16)  # Page numbers and hyphens are checked against other pages.
def text_layer(pdf: Pdf, index: int) -> TextLayer:
    load_pymupdf().TOOLS.mupdf_warnings()  # Drop those of earlier pages.
    try:
        return read_layer(pdf.document[index], with_margins=not pdf.has_labels)
    except mupdf_errors():
        return TextLayer("damaged")
