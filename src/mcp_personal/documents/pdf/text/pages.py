"""All that a PDF page says. Search, extraction and the library read pages through this module."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from mcp_personal.core.text_repair import dehyphenate, one_line, repair_text
from mcp_personal.documents.ocr import Ocr
from mcp_personal.documents.pdf.file import (
    Pdf,
    PdfSource,
    empty_mupdf_store,
    mupdf_errors,
    open_pdf,
)
from mcp_personal.documents.pdf.page_lists import physical_pages
from mcp_personal.documents.pdf.printed_pages import printed_page
from mcp_personal.documents.pdf.text.hyphens import broken_compounds
from mcp_personal.documents.pdf.text.layers import PageKind, text_layer
from mcp_personal.documents.pdf.text.notes import PageNote, page_notes
from mcp_personal.documents.pdf.text.row_text import TableLines, text_with_rows
from mcp_personal.documents.pdf.text.scans import needs_ocr, ocr_textpage
from mcp_personal.system.workers_child import keep_alive

MAX_CACHED_PDF_BYTES = 20_000_000  # Of a bigger file, MuPDF would keep 256 MB of pictures.
UNREAD_PAGE_PROBLEMS = {
    "scan": "is a scan, with no text layer. To read it, set ocr=true.",
    "garbled": "is garbled: its font has no usable encoding. To read it, set ocr=true.",
    "damaged": "is damaged, and some or all of its text is missing. Get a new copy.",
}


@dataclass(frozen=True)
class PageText:
    index: int
    label: str
    printed_page: str | None
    kind: PageKind  # A damaged or garbled page still has whatever could be read.
    raw: str  # The body, as MuPDF gives it.
    notes: tuple[PageNote, ...]
    compounds: frozenset[str]  # Which keep their hyphen at a line's end.
    tables: tuple[TableLines, ...] = ()

    @property
    def text(self) -> str:
        return dehyphenate(repair_text(self.raw), self.compounds)


def read_pdf_page(pdf: Pdf, index: int, ocr: Ocr | None = None, rows: bool = False) -> PageText:
    """Read one page. With `ocr`, its picture is read too, if its text is missing or garbled.
    With `rows`, each row of a table is one line, as `Net income | 5,363 | 4,869`."""
    page, _ = read_with_ocr_layer(pdf, index, ocr)
    if not rows or page.kind != "text":
        return page
    text, tables = text_with_rows(text_layer(pdf, index), page.compounds)
    return replace(page, raw=text, tables=tables)


def read_with_ocr_layer(pdf: Pdf, index: int, ocr: Ocr | None) -> tuple[PageText, Any]:
    """A page, and the PyMuPDF TextPage that OCR made of it, if any."""
    keep_alive()
    layer = text_layer(pdf, index)
    notes: tuple[PageNote, ...] = ()
    with suppress(*mupdf_errors()):
        notes = page_notes(layer.page, layer.textpage) if layer.page else ()
    page = PageText(
        index,
        pdf.labels[index],
        printed_page(pdf, index),
        layer.kind,
        layer.text,
        notes,
        broken_compounds(pdf, layer.text),
    )
    if not ocr or not needs_ocr(layer):
        return page, None
    textpage = ocr_textpage(layer.page, ocr)
    seen = textpage.extractText()
    if layer.kind != "garbled" and one_line(layer.text) not in one_line(seen):
        seen = f"{layer.text}\n{seen}"  # OCR misread a stamp or a caption.
    return replace(page, kind="ocr", raw=seen, compounds=broken_compounds(pdf, seen)), textpage


def read_pdf_pages(
    file: PdfSource,
    indices: Iterable[int],
    password: str = "",
    ocr: Ocr | None = None,
    rows: bool = False,
) -> list[PageText]:
    """A worker's job."""
    pdf = open_pdf(file, password)
    pages = [read_pdf_page(pdf, index, ocr, rows) for index in indices]
    if pdf.size > MAX_CACHED_PDF_BYTES:
        empty_mupdf_store()
    return pages


def unread_page_warnings(kinds: Mapping[int, str]) -> list[str]:
    """A sentence for each kind of page whose text was not read, given kinds by index."""
    warnings = []
    for kind, problem in UNREAD_PAGE_PROBLEMS.items():
        if indices := [index for index in kinds if kinds[index] == kind]:
            warnings.append(f"{physical_pages(indices)} {problem}")
    return warnings
