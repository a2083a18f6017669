"""The tools that read one PDF, and the one that shows a page or a picture."""

from itertools import islice
from typing import Annotated

from mcp_personal.containers.input_files import locate
from mcp_personal.core.calls import CALL, Attachment, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import Limit, Offset, paged
from mcp_personal.core.settings import SEARCH_DEADLINE
from mcp_personal.core.text import Result, encode
from mcp_personal.core.text_repair import as_typed
from mcp_personal.document_search.page_hints import hinted_pages
from mcp_personal.document_search.query import document_query
from mcp_personal.documents.ocr import find_ocr
from mcp_personal.documents.pdf.conversion import PageFormat, TextFormat
from mcp_personal.documents.pdf.display import show_image, show_labels, show_outline, show_pages
from mcp_personal.documents.pdf.extraction import extract_pages, pdf_numbering
from mcp_personal.documents.pdf.file import pdf_labels, pdf_page_count
from mcp_personal.documents.pdf.outline import pdf_outline
from mcp_personal.documents.pictures.showing import view_file
from mcp_personal.documents.pictures.views import ViewRequest, image_types_for, parse_region
from mcp_personal.servers.fuzzy_search.server import server
from mcp_personal.system.output_files import output_file
from mcp_personal.system.paths import resolve_path
from mcp_personal.system.workers import WORKERS

PdfFile = Annotated[str, "Path of the PDF."]
Password = Annotated[str, "If encrypted."]
OneBased = Annotated[bool, "Physical numbers from 1, not labels."]


@server.tool(
    "extract-pdf",
    "file",
    "pages",
    example="manual.pdf 'iv,12-14'",
    show=show_pages,
    covered_by="read_document",
    deadline=SEARCH_DEADLINE,
)
def extract_pdf_pages(
    file: PdfFile,
    pages: Annotated[str, "Page labels, else numbers from 1: v-vii,1,5-8 or 4- or last or all"],
    format: Annotated[TextFormat, "markdown keeps headings and tables."] = "markdown",
    preserve_layout: Annotated[bool, "Keep columns and indentation."] = False,
    clean_html: Annotated[bool, "Strip styling from html."] = True,
    fuzzy_hint: Annotated[str, "Keep only pages that match this fzf query."] = "",
    zero_based: Annotated[bool, "Physical numbers from 0, not labels."] = False,
    one_based: OneBased = False,
    ocr: Annotated[bool, "Read scanned or garbled pages."] = False,
    password: Password = "",
) -> Result:
    """Read pages of a PDF. Find them first with fuzzy_search_documents or get_pdf_outline.

    If truncated, pass remaining_pages as pages, with one_based=true.
    """
    if zero_based and one_based:
        raise ToolError("zero_based and one_based exclude each other. Set only one.")
    call, source = CALL.get(), locate(file, password)
    base = None
    if zero_based or one_based:
        base = 1 if one_based else 0
    indices = pdf_numbering(source, password, base).indices(pages)
    form = PageFormat(format, preserve_layout, clean_html, find_ocr() if ocr else None)
    if call.timer and not call.served:
        call.timer.cancel()  # A command converts a whole book, and each page has the deadline.
    hint: Result = {}
    if fuzzy_hint.strip():
        hint = {"fuzzy_hint": fuzzy_hint, "pages_before_filter": len(indices)}
        indices = hinted_pages(source, password, indices, form.ocr, document_query(fuzzy_hint))
        hint["pages_after_filter"] = len(indices)
    return extract_pages(source, password, indices, form, **hint)


@server.tool(
    "render-page",
    "file",
    "page",
    example="manual.pdf iv --output page.png",
    show=show_image,
    deadline=SEARCH_DEADLINE,
    local_only=["output"],
)
def render_page(
    file: Annotated[str, "A PDF, a picture, or one in a document: deck.pptx/image1.png"],
    page: Annotated[str, "One page's label. Default: the first."] = "",
    region: Annotated[list[float] | str, "Zoom in: left,top,right,bottom as fractions."] = "",
    dpi: Annotated[int, "0 fits 1500 pixels."] = 0,
    password: Password = "",
    one_based: OneBased = False,
    output: Annotated[str, "The .png or .jpg file to write."] = "",
) -> Result:
    """See a picture, or a PDF page with a chart, formula or scan. For text, use read_document."""
    call, source = CALL.get(), locate(file, password)
    target = resolve_path(output) if output else None
    request = ViewRequest(parse_region(region), dpi, image_types_for(target))
    if target == source.path:
        raise ToolError(f"{target} is the file to show. Give another name as output.")
    view, place = view_file(source, page, one_based, request)
    if target:
        with output_file(target, may_replace=True) as partial:
            partial.write_bytes(view.data)
    elif call.served:
        call.attachments.append(Attachment(f"image/{view.type}", view.data))
    else:
        warn("The image was not saved. Name a file with --output.")
    return place | {"width": view.width, "height": view.height}


@server.tool(
    "page-labels",
    "file",
    example="manual.pdf --limit 20",
    show=show_labels,
    covered_by="read_document",
    deadline=SEARCH_DEADLINE,
)
def get_pdf_page_labels(
    file: PdfFile,
    start: Annotated[int, "First index to list."] = 0,
    limit: Limit = 0,
    password: Password = "",
) -> Result:
    """See how a PDF is numbered: each 0-based page index with its label, such as iv or A-1."""
    labels = WORKERS.run(pdf_labels, locate(file, password), password)
    if start >= len(labels):
        raise ToolError(f"start is past the end: the PDF has {len(labels)} pages, counted from 0.")
    end = min(start + (limit or len(labels)), len(labels))
    shown = {str(index): labels[index] for index in range(start, end)}
    while len(shown) > 1 and len(encode(shown)) > CALL.get().room({"page_labels": {}}):
        shown = dict(islice(shown.items(), len(shown) * 9 // 10))
    end = start + len(shown)
    more = {"truncated": True, "next_start": end} if end < len(labels) else {}
    return {"page_labels": shown, "page_count": len(labels), **more}


@server.tool(
    "page-count",
    "file",
    example="manual.pdf",
    show="{page_count}".format_map,
    covered_by="read_document",
    deadline=SEARCH_DEADLINE,
)
def get_pdf_page_count(file: PdfFile, password: Password = "") -> Result:
    """Count a PDF's physical pages. For its chapters, use get_pdf_outline."""
    return {"page_count": WORKERS.run(pdf_page_count, locate(file, password), password)}


@server.tool(
    "pdf-outline",
    "file",
    example="manual.pdf --max-depth 2",
    show=show_outline,
    covered_by="read_document",
    deadline=SEARCH_DEADLINE,
)
def get_pdf_outline(
    file: PdfFile,
    simple: Annotated[bool, "false adds link details."] = True,
    max_depth: Annotated[int, "Deepest level; 0 for all."] = 0,
    fuzzy_filter: Annotated[str, "Keep only titles that match this fzf query."] = "",
    offset: Offset = 0,
    password: Password = "",
) -> Result:
    """List a PDF's table of contents as [level, title, physical page, page_label].

    To read a chapter, pass its page_label to extract_pdf_pages.
    """
    query = document_query(fuzzy_filter)
    entries = WORKERS.run(pdf_outline, locate(file, password), password, simple)
    if not entries:
        warn("This PDF has no outline. Search its text with fuzzy_search_documents.")
    depth = max((entry[0] for entry in entries), default=0)
    totals = {"total_entries": len(entries), "max_depth_found": depth}
    entries = [entry for entry in entries if entry[0] <= (max_depth or depth)]
    if query.groups:
        matches = query.text_test("", "fuzzy")
        entries = [entry for entry in entries if matches(as_typed(entry[1])) is not None]
        totals["filtered_count"] = len(entries)
    return paged("outline", entries[offset:], offset, 0, **totals)
