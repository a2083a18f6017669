"""A picture file as a document: its size, the date it was taken and, by OCR, its text."""

from typing import Any

from mcp_personal.core.text_repair import dehyphenate, repair_text
from mcp_personal.documents.contents import (
    DEFAULT_READ_OPTIONS,
    Contents,
    Passage,
    ReadOptions,
    split_at_headings,
)
from mcp_personal.documents.ocr import MAX_OCR_PIXELS, OCR_CAUTION, OCR_DPI, Ocr, recognize_text
from mcp_personal.documents.pdf.text.layers import TextLayer
from mcp_personal.documents.pdf.text.row_text import text_with_rows
from mcp_personal.documents.pictures.files import (
    date_taken,
    decode_picture,
    load_pillow,
    open_picture,
    picture_page_count,
    upright_size,
)
from mcp_personal.system.workers_child import keep_alive

SMALL_PICTURE_PIXELS = 2_500_000  # Such as a screenshot, whose letters OCR reads better enlarged.


def read_picture(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    picture = open_picture(data)
    passages = [Passage(picture_facts(picture))]
    if not options.ocr:
        return Contents(split_at_headings(passages))
    page_count = picture_page_count(picture)
    for index in range(page_count):
        keep_alive()
        if page_count > 1:
            passages.append(Passage([f"Page {index + 1}"], "heading", level=1))
        if lines := picture_lines(decode_picture(picture, index), options.ocr):
            passages.append(Passage(lines, aside="ocr"))
    has_text = any(passage.aside for passage in passages)
    problem = OCR_CAUTION if has_text else "OCR found no text. To see it, use render_page."
    return Contents(split_at_headings(passages), [problem])


def picture_facts(picture: Any) -> list[str]:
    width, height = upright_size(picture)
    facts = [f"Size: {width} x {height} pixels"]
    if taken := date_taken(picture):
        facts.append(f"Taken: {taken}")
    if (page_count := picture_page_count(picture)) > 1:
        facts.append(f"Pages: {page_count}")
    return facts


def picture_lines(pixels: Any, ocr: Ocr) -> list[str]:
    """The text in a picture. A row of a table or a receipt is one line."""
    count = pixels.width * pixels.height
    scale = 2 if count < SMALL_PICTURE_PIXELS else min(1, (MAX_OCR_PIXELS / count) ** 0.5)
    size = [max(1, int(side * scale)) for side in pixels.size]
    pixels = pixels.resize(size, load_pillow().Resampling.LANCZOS)
    textpage = recognize_text(pixels, OCR_DPI, ocr)
    layer = TextLayer("ocr", textpage.extractText(), textpage=textpage)
    text, _ = text_with_rows(layer, compounds=())
    lines = map(str.strip, dehyphenate(repair_text(text)).splitlines())
    return list(filter(None, lines))
