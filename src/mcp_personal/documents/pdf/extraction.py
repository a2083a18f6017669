"""Extracting the pages that a caller names, within the reply's budget and the call's time."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.settings import SEARCH_DEADLINE, Setting
from mcp_personal.core.text import Result, encode
from mcp_personal.documents.ocr import OCR_CAUTION
from mcp_personal.documents.pdf.conversion import ConvertedPage, PageFormat, convert_page
from mcp_personal.documents.pdf.file import PdfSource, pdf_labels
from mcp_personal.documents.pdf.page_lists import Numbering, page_list, physical_pages
from mcp_personal.documents.pdf.printed_pages import find_printed_page
from mcp_personal.documents.pdf.text.pages import unread_page_warnings
from mcp_personal.system.workers import PAGE_DEADLINE, WORKERS
from mcp_personal.system.workers_child import JobError

EXTRACT_KEYS_CHARS = 150  # What the keys of the result take in a reply.


def page_time_limit() -> Setting:
    return min(PAGE_DEADLINE, SEARCH_DEADLINE, key=Setting.read)


def pdf_numbering(file: PdfSource, password: str = "", base: int | None = None) -> Numbering:
    run = partial(WORKERS.run, limit=page_time_limit())
    find_printed = cache(lambda number: run(find_printed_page, file, password, number))
    return Numbering(WORKERS.run(pdf_labels, file, password), base, find_printed)


def page_warnings(pages: Sequence[ConvertedPage]) -> list[str]:
    problems: dict[str, Callable[[ConvertedPage], bool]] = {
        "has no text, and OCR found none either.": lambda page: (
            page.kind == "ocr" and page.is_blank
        ),
        "is blank.": lambda page: page.kind == "text" and page.is_blank and not page.is_figure,
        "is mostly figure. To see it, use render_page.": lambda page: page.is_figure,
        "is wholly or partly in layout form, so as to lose no word.": lambda page: page.fell_back,
    }
    warnings = unread_page_warnings({page.index: page.kind for page in pages})
    for problem, has_it in problems.items():
        if indices := [page.index for page in pages if has_it(page)]:
            warnings.append(f"{physical_pages(indices)} {problem}")
    if any(page.kind == "ocr" and not page.is_blank for page in pages):
        warnings.append(OCR_CAUTION)
    return warnings


def converted_pages(
    file: PdfSource, password: str, indices: Sequence[int], form: PageFormat
) -> Iterator[ConvertedPage]:
    """Convert page after page. If the first fails, that is the call's error. If a later one fails
    or time runs out, the pages so far are kept, with a warning."""
    for done, index in enumerate(indices):
        CALL.get().progress(done, len(indices), f"Converting page {index + 1}")
        try:
            yield WORKERS.run(convert_page, file, password, index, form, limit=page_time_limit())
        except ToolError as error:
            if isinstance(error, JobError) and error.cause in ("refused", "unavailable"):
                raise
            if not done:
                others = " Or leave that page out." if len(indices) > 1 else ""
                raise ToolError(f"Physical page {index + 1}: {error}{others}") from None
            warn(f"Stopped at physical page {index + 1}: {error}")
            return


def extract_pages(
    file: PdfSource, password: str, indices: Sequence[int], form: PageFormat, **fields: object
) -> Result:
    """As many whole pages as fit into the reply beside `fields`, and at least one."""
    pages: list[ConvertedPage] = []
    call = CALL.get()
    size = EXTRACT_KEYS_CHARS + len(page_list(indices))
    for page in converted_pages(file, password, indices, form):
        size += len(encode([page.content, page.index, page.label, page.printed_page]))
        if pages and call.served:
            warnings_size = len(encode(page_warnings([*pages, page])))
            if size + warnings_size > call.room(fields):
                break
        pages.append(page)
    for warning in page_warnings(pages):
        warn(warning)
    result: Result = {
        "content": "\n\n".join(page.content for page in pages),
        "pages_extracted": [page.index for page in pages],
        "page_labels": [page.label for page in pages],
    }
    if any(page.printed_page for page in pages):
        result["printed_pages"] = [page.printed_page for page in pages]
    if rest := indices[len(pages) :]:
        result |= {"truncated": True, "remaining_pages": page_list(rest)}
    return result | {"format": form.format} | fields
