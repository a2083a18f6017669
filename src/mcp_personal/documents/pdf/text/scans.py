"""Reading a page by OCR, where its text layer is missing or garbled."""

from typing import Any

from mcp_personal.documents.ocr import MAX_OCR_PIXELS, OCR_DPI, Ocr, recognize_text
from mcp_personal.documents.pdf.text.layers import NEEDS_OCR, TextLayer

MAX_OCR_CHARS = 200  # A page with a picture and more text than this is not worth OCR.


def needs_ocr(layer: TextLayer) -> bool:
    if layer.kind != "text":
        return layer.kind in NEEDS_OCR
    return len(layer.text.strip()) < MAX_OCR_CHARS and bool(layer.page.get_images())


def ocr_textpage(page: Any, ocr: Ocr) -> Any:
    square_inches = max(1, abs(page.rect) / 72**2)
    dpi = min(OCR_DPI, int((MAX_OCR_PIXELS / square_inches) ** 0.5))
    return recognize_text(page.get_pixmap(dpi=dpi).pil_image(), dpi, ocr)
