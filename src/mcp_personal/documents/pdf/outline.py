"""A PDF's table of contents."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from mcp_personal.core.text_files import window
from mcp_personal.core.text_repair import one_line, repair_text
from mcp_personal.documents.pdf.file import Pdf, PdfSource, open_pdf


def outline_items(document: Any) -> Iterator[Any]:
    """PyMuPDF's outline objects, in the order of `get_toc`."""
    pending = [document.outline]
    while pending:
        if (item := pending.pop()) and item.this.m_internal:
            yield item
            pending += [item.next, item.down]


def link_details(item: Any, page: int | None) -> dict[str, Any]:
    kind = "goto" if page else "none"
    target = {"page": page, "uri": item.uri}
    state = {"is_external": bool(item.is_external), "is_open": bool(item.is_open)}
    return target | state | {"dest": {"kind": "uri" if item.is_external else kind} | target}


@lru_cache(maxsize=1)
def outline_entries(pdf: Pdf) -> list[list[Any]]:
    entries = []
    for level, title, page in pdf.document.get_toc():
        place = [page, pdf.labels[page - 1]] if 0 < page <= pdf.page_count else [None, None]
        entries.append([level, window(one_line(repair_text(title))), *place])
    return entries


def pdf_outline(file: PdfSource, password: str = "", simple: bool = True) -> list[list[Any]]:
    """A worker's job: each entry as [level, title, physical page, label], with its link if not
    `simple`."""
    pdf = open_pdf(file, password)
    if simple:
        return outline_entries(pdf)
    pairs = zip(outline_entries(pdf), outline_items(pdf.document), strict=False)
    return [[*entry, link_details(item, entry[2])] for entry, item in pairs]
