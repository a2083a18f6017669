"""Opening a PDF, and reading its labels and text."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import NOT_UTF8
from mcp_personal.system.programs import find_program

OCR_DPI = 200
MAX_STAMP_CHARS = 40  # A picture of a page with no more text than this is a scan,
MAX_ORNAMENT_SHAPES = 50  # and so is a page with no text and more shapes than this.


@cache
def load_pymupdf() -> Any:
    """Import PyMuPDF on first use: it is slow to load."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # For onnxruntime, which PyMuPDF brings.
    import pymupdf

    library: Any = pymupdf  # Its annotations are too incomplete for strict checking.
    library.set_messages(stream=sys.stderr)
    library.TOOLS.mupdf_display_errors(False)
    return library


def open_pdf(path: Path, password: str = "") -> Any:
    """Open a PDF, or say whether it is empty, no PDF, damaged or encrypted."""
    if not path.is_file():
        raise ToolError(f"{path} is not a file. Give the path of one PDF.")
    with path.open("rb") as file:
        head = file.read(1024)
    if not head:
        raise ToolError(f"{path} is empty (0 bytes). Get a new copy.")
    if b"%PDF-" not in head:
        kind = "HTML" if re.search(rb"(?i)<(!doctype )?html", head) else "something else"
        raise ToolError(f"{path} is not a PDF: it holds {kind}. Check where it came from.")
    pymupdf = load_pymupdf()
    with suppress(RuntimeError, pymupdf.mupdf.FzErrorBase):
        # MuPDF takes only UTF-8 names, so a file with any other name is passed as bytes.
        odd_name = NOT_UTF8.search(str(path))
        source = {"stream": path.read_bytes()} if odd_name else {"filename": path}
        document = pymupdf.open(**source, filetype="pdf")
        if document.needs_pass and not document.authenticate(password):
            problem = "that password is wrong" if password else "needs a password"
            raise ToolError(f"{path} is encrypted, and {problem}.")
        if document.is_pdf and document.page_count:
            return document
    raise ToolError(f"{path} is damaged: no page can be read. Get a new copy.")


def page_labels(document: Any) -> list[str]:
    """Each page's label as a viewer shows it, or else its physical number."""
    labels = [str(number + 1) for number in range(document.page_count)]
    rules = sorted(document.get_page_labels(), key=lambda rule: rule["startpage"])
    construct = load_pymupdf().utils.construct_label
    for rule, following in pairwise([*rules, {"startpage": len(labels)}]):
        style, start = rule.get("style", ""), rule["startpage"]
        # Letters count from 0. A huge start would spell a label of a million letters.
        first = max(1, rule["firstpagenum"]) - (style in ("a", "A"))
        style = style if first < 10_000 or not style else "D"
        for index in range(max(0, start), min(following["startpage"], len(labels))):
            label = construct(style, rule["prefix"], first + index - start)
            labels[index] = label.strip() or labels[index]
    return labels


def text_flags() -> int:
    """Expand ligatures. Hyphens are left to `dehyphenate`: MuPDF would make POL358 of POL-358."""
    pymupdf = load_pymupdf()
    unwanted = pymupdf.TEXT_PRESERVE_LIGATURES | pymupdf.TEXT_DEHYPHENATE
    return int(pymupdf.TEXTFLAGS_TEXT & ~unwanted)


def page_kind(page: Any, text: str) -> str:
    """Whether a page is `text`, a `scan` or `damaged`. A scanner's stamp is not its text."""
    if len(text.strip()) > MAX_STAMP_CHARS:
        return "text"
    if page.parent.is_repaired and not page.read_contents():  # As after a cut-off download.
        return "damaged"
    drawn = page.get_bboxlog()
    pictures = [box for kind, box in drawn if kind in ("fill-image", "fill-imgmask")]
    if text.strip():
        is_scan = sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in pictures) > abs(page.rect) / 2
    else:
        is_scan = bool(pictures) or len(drawn) > MAX_ORNAMENT_SHAPES
    return "scan" if is_scan else "text"


@cache
def tessdata_folder(language: str) -> str:
    """Where Tesseract keeps its languages. PyMuPDF has the engine, but not this data."""
    if not (tesseract := find_program("tesseract")):
        raise ToolError("Cannot find the `tesseract` binary. Run `make setup-documents`.")
    listing = subprocess.run(
        [tesseract, "--list-langs"], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    heading, *languages = listing.stdout.splitlines() or [""]
    folder = re.search(r'"(.+)"', heading)
    if not folder or not set(language.split("+")) <= set(languages):
        raise ToolError(
            f"Tesseract lacks the language {language!r}. Install it, or use one of: "
            f"{', '.join(languages) or 'none'}."
        )
    return folder[1]


def ocr_textpage(page: Any, language: str = "eng") -> Any:
    """Read a page's picture. Pass the result to `page.get_text` as `textpage`."""
    tessdata = tessdata_folder(language)
    return page.get_textpage_ocr(text_flags(), language, OCR_DPI, full=True, tessdata=tessdata)
