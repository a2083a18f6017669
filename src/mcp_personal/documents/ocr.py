"""Reading the text in a picture: a photo, a screenshot or a scanned page of a PDF.

PyMuPDF has Tesseract's engine built in, but takes the languages from an installed Tesseract.
"""

import re
import subprocess
from functools import cache
from typing import Any, NamedTuple

from mcp_personal.core.errors import ToolError
from mcp_personal.documents.pdf.file import empty_mupdf_store, load_pymupdf
from mcp_personal.documents.pdf.text.layers import text_flags
from mcp_personal.documents.pictures.rules import without_rules
from mcp_personal.system.installer import require_program

OCR_DPI = 200
MAX_OCR_PIXELS = 30_000_000  # A larger picture is shrunk to this.
OCR_CAUTION = (
    "Text from OCR can have wrong digits, or lack a decimal point. Check any number that matters "
    "with render_page."
)


class Ocr(NamedTuple):
    language: str
    tessdata: str  # The folder of Tesseract's languages.


@cache
def find_ocr(language: str = "eng") -> Ocr:
    """What a worker needs for OCR. The server calls this, so that a lack is the call's error."""

    def tesseract(*args: str) -> str:
        argv = [require_program("tesseract"), *args]
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True)
        return (done.stdout + done.stderr).decode(errors="surrogateescape").replace("\r", "")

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


def recognize_text(pixels: Any, dpi: int, ocr: Ocr) -> Any:
    """The words in an RGB image of Pillow's with their places, as a TextPage of PyMuPDF's."""
    pymupdf = load_pymupdf()
    pixmap = pymupdf.Pixmap(pymupdf.csRGB, *pixels.size, without_rules(pixels).tobytes(), False)
    pixmap.set_dpi(dpi, dpi)
    empty_mupdf_store()  # The result is a PDF of its own.
    data = pixmap.pdfocr_tobytes(compress=False, language=ocr.language, tessdata=ocr.tessdata)
    textpage = pymupdf.open(stream=data)[0].get_textpage(flags=text_flags())
    empty_mupdf_store()
    return textpage
