"""Choosing a PDF's pages by a fuzzy hint."""

from collections.abc import Iterator, Sequence

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.text_repair import as_typed
from mcp_personal.document_search.wrapping import is_phrase, phrase_pattern
from mcp_personal.documents.ocr import Ocr
from mcp_personal.documents.pdf.extraction import page_time_limit
from mcp_personal.documents.pdf.file import PdfSource
from mcp_personal.documents.pdf.text.pages import PageText, read_pdf_pages, unread_page_warnings
from mcp_personal.search.fuzzy.query import Closeness, FuzzyQuery, Term
from mcp_personal.system.workers import WORKERS
from mcp_personal.system.workers_child import JobError

HINTED_PAGES_PER_JOB = 100


def page_matches(page: PageText, query: FuzzyQuery, closeness: Closeness) -> bool:
    """A term must match within a line, since a whole page holds almost any letters in order.
    Only a phrase may wrap."""
    text = as_typed("\n".join([page.text, *(note.text for note in page.notes)]))

    def holds(term: Term) -> bool:
        if is_phrase(term):
            return bool(phrase_pattern(term, closeness).search(text)) != term.negated
        return any(map(term.finder(closeness), text.splitlines())) != term.negated

    return all(any(map(holds, group)) for group in query.groups)


def pages_in_any_order(
    file: PdfSource, password: str, indices: Sequence[int], ocr: Ocr | None
) -> Iterator[PageText]:
    size = 1 if ocr else HINTED_PAGES_PER_JOB
    jobs = ((file, indices[at : at + size], password, ocr) for at in range(0, len(indices), size))
    for _, pages in WORKERS.map(read_pdf_pages, jobs, page_time_limit()):
        if isinstance(pages, JobError):
            raise pages
        yield from pages


def hinted_pages(
    file: PdfSource, password: str, indices: Sequence[int], ocr: Ocr | None, query: FuzzyQuery
) -> list[int]:
    """The pages that match. Verbatim hits displace fuzzy ones."""
    verbatim, fuzzy, kinds = set(), set(), {}
    for page in pages_in_any_order(file, password, indices, ocr):
        kinds[page.index] = page.kind
        CALL.get().progress(len(kinds), len(indices), "Matching pages")
        if page_matches(page, query, "verbatim"):
            verbatim.add(page.index)
        elif not verbatim and page_matches(page, query, "fuzzy"):
            fuzzy.add(page.index)
    for warning in unread_page_warnings(kinds):
        warn(warning)
    return [index for index in indices if index in (verbatim or fuzzy)]
