"""Reading a page's picture. PyMuPDF has Tesseract's engine, but not its languages."""

import re
import subprocess
from functools import cache
from typing import Any, NamedTuple

from mcp_personal.core.errors import ToolError
from mcp_personal.documents.pdf.file import empty_mupdf_store
from mcp_personal.documents.pdf.text.layers import NEEDS_OCR, TextLayer, text_flags
from mcp_personal.system.installer import require_program

OCR_DPI = 200
MAX_OCR_PIXELS = 30_000_000  # A poster is read at fewer dots an inch.
MAX_OCR_CHARS = 200  # A page with a picture and more text than this is not worth OCR.


class Ocr(NamedTuple):
    language: str
    tessdata: str  # The folder of Tesseract's languages.


@cache
def find_ocr(language: str = "eng") -> Ocr:
    """What a job needs for OCR. The server calls this, so that a lack is the call's error."""

    def tesseract(*args: str) -> str:
        argv = [require_program("tesseract"), *args]
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        return done.stdout + done.stderr

    listing = tesseract("--list-langs")
    languages = re.findall(r"^\S+$", listing, re.MULTILINE)
    # Tesseract 4 names its folder only when it misses a language there.
    folder = re.search(r'languages in "(.+)"', listing) or re.search(
        r"data file (.+)none\.traineddata", tesseract("--print-parameters", "-l", "none")
    )
    if not folder or not set(language.split("+")) <= set(languages):
        raise ToolError(
            f"Tesseract lacks the language {language!r}. Install it, or use one of: "
            f"{', '.join(languages) or 'none'}."
        )
    return Ocr(language, folder[1])


def needs_ocr(page: Any, layer: TextLayer) -> bool:
    if layer.kind in NEEDS_OCR:
        return True
    return len(layer.text.strip()) < MAX_OCR_CHARS and bool(page.get_images())


def ocr_textpage(page: Any, ocr: Ocr) -> Any:
    square_inches = max(1, abs(page.rect) / 72**2)
    dpi = min(OCR_DPI, int((MAX_OCR_PIXELS / square_inches) ** 0.5))
    empty_mupdf_store()  # OCR makes a PDF of its own.
    seen = page.get_textpage_ocr(text_flags(), ocr.language, dpi, full=True, tessdata=ocr.tessdata)
    empty_mupdf_store()
    return seen
