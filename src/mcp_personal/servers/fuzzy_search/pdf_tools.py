"""The tools that read one PDF."""

from itertools import islice
from typing import Annotated

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import Limit, Offset, paged
from mcp_personal.core.text import Result, encode
from mcp_personal.core.text_repair import as_typed
from mcp_personal.document_search.page_hints import hinted_pages
from mcp_personal.document_search.query import document_query
from mcp_personal.documents.pdf.conversion import Converter, Format, convert_pages
from mcp_personal.documents.pdf.display import show_labels, show_outline, show_pages
from mcp_personal.documents.pdf.outline import outline_entries
from mcp_personal.documents.pdf.page_lists import Numbering
from mcp_personal.documents.pdf.pages import open_pdf, page_labels
from mcp_personal.documents.pdf.thread import on_pdf_thread, open_on_pdf_thread
from mcp_personal.servers.fuzzy_search.server import server
from mcp_personal.system.paths import existing_path

PdfFile = Annotated[str, "Path of the PDF."]
Password = Annotated[str, "For an encrypted PDF."]


@server.tool("extract-pdf", "file", "pages", example="manual.pdf 'iv,12-14'", show=show_pages)
def extract_pdf_pages(
    file: PdfFile,
    pages: Annotated[str, "Printed page labels and ranges, or else 1-based numbers: v-vii,1,5-8"],
    format: Annotated[Format, "markdown keeps headings and tables; plain is fast."] = "markdown",
    preserve_layout: Annotated[bool, "Keep columns and indentation as on the page."] = False,
    clean_html: Annotated[bool, "Strip styling from html."] = True,
    fuzzy_hint: Annotated[str, "Keep only the pages that match this fzf query."] = "",
    zero_based: Annotated[bool, "pages are physical numbers from 0, not labels."] = False,
    one_based: Annotated[bool, "pages are physical numbers from 1, not labels."] = False,
    ocr: Annotated[bool, "Read scanned pages with Tesseract."] = False,
    password: Password = "",
) -> Result:
    """Read pages of a PDF, chosen by the labels printed on them.

    Find the pages first with fuzzy_search_documents or get_pdf_outline. If the result is
    truncated, call again with remaining_pages as pages, and one_based=true.
    """
    if zero_based and one_based:
        raise ToolError("zero_based and one_based exclude each other. Set only one.")
    with open_on_pdf_thread(open_pdf, existing_path(file), password) as document:
        labels = on_pdf_thread(page_labels, document)
        indices = Numbering(labels, 0 if zero_based else 1 if one_based else None).indices(pages)
        converter = Converter(document, format, preserve_layout, clean_html, ocr)
        hint: Result = {}
        if fuzzy_hint.strip():
            hint = {"fuzzy_hint": fuzzy_hint, "pages_before_filter": len(indices)}
            indices = hinted_pages(converter, indices, document_query(fuzzy_hint))
            hint["pages_after_filter"] = len(indices)
        return convert_pages(converter, indices, labels, CALL.get().room(hint)) | hint


@server.tool("page-labels", "file", example="manual.pdf --limit 20", show=show_labels)
def get_pdf_page_labels(
    file: PdfFile,
    start: Annotated[int, "0-based index of the first page to list."] = 0,
    limit: Limit = 0,
    password: Password = "",
) -> Result:
    """Map a PDF's 0-based page indices to the labels printed on the pages, such as iv or A-1.

    extract_pdf_pages takes labels as they are, so use this only to see how a PDF is numbered.
    """
    with open_on_pdf_thread(open_pdf, existing_path(file), password) as document:
        labels = on_pdf_thread(page_labels, document)
    if start >= len(labels):
        raise ToolError(f"start is past the end: the PDF has {len(labels)} pages, counted from 0.")
    end = min(start + (limit or len(labels)), len(labels))
    shown = {str(index): labels[index] for index in range(start, end)}
    while len(shown) > 1 and len(encode(shown)) > CALL.get().room({"page_labels": {}}):
        shown = dict(islice(shown.items(), len(shown) * 9 // 10))
    end = start + len(shown)
    more = {"truncated": True, "next_start": end} if end < len(labels) else {}
    return {"page_labels": shown, "page_count": len(labels), **more}


@server.tool("page-count", "file", example="manual.pdf", show="{page_count}".format_map)
def get_pdf_page_count(file: PdfFile, password: Password = "") -> Result:
    """Count a PDF's physical pages. For its chapters, use get_pdf_outline."""
    with open_on_pdf_thread(open_pdf, existing_path(file), password) as document:
        return {"page_count": on_pdf_thread(len, document)}


@server.tool("pdf-outline", "file", example="manual.pdf --max-depth 2", show=show_outline)
def get_pdf_outline(
    file: PdfFile,
    simple: Annotated[bool, "Set to false to add each entry's link details."] = True,
    max_depth: Annotated[int, "Deepest level to list; 0 for all."] = 0,
    fuzzy_filter: Annotated[str, "Keep only the titles that match this fzf query."] = "",
    offset: Offset = 0,
    password: Password = "",
) -> Result:
    """List a PDF's table of contents as [level, title, physical page, page_label].

    Use it to find a chapter, then pass its page_label to extract_pdf_pages.
    """
    query = document_query(fuzzy_filter)
    with open_on_pdf_thread(open_pdf, existing_path(file), password) as document:
        entries = on_pdf_thread(outline_entries, document, simple)
    if not entries:
        warn("This PDF has no outline. Search its text with fuzzy_search_documents.")
    depth = max((entry[0] for entry in entries), default=0)
    totals = {"total_entries": len(entries), "max_depth_found": depth}
    entries = [entry for entry in entries if entry[0] <= (max_depth or depth)]
    if query.groups:
        judge = query.judge("", "fuzzy")
        entries = [entry for entry in entries if judge(as_typed(entry[1])) is not None]
        totals["filtered_count"] = len(entries)
    return paged("outline", entries[offset:], offset, 0, **totals)
