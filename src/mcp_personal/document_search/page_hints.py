"""Choosing a PDF's pages by a fuzzy hint."""

from collections.abc import Sequence

from mcp_personal.core.calls import CALL
from mcp_personal.documents.pdf.conversion import Converter, warn_of_blank_pages
from mcp_personal.documents.pdf.thread import on_pdf_thread
from mcp_personal.search.query import Closeness, FuzzyQuery, Term


def hinted_pages(converter: Converter, indices: Sequence[int], query: FuzzyQuery) -> list[int]:
    """The pages on which each term matches within a line. Verbatim hits displace fuzzy ones."""
    kept: dict[Closeness, list[int]] = {"verbatim": [], "fuzzy": []}
    blank = []

    def holds(term: Term, fit: Closeness) -> bool:
        return any(map(term.finder(fit), lines)) != term.negated

    for done, index in enumerate(indices):
        CALL.get().progress(done, len(indices), "Matching pages")
        lines = on_pdf_thread(converter.lines, index)
        blank += [index] * on_pdf_thread(converter.lacks_text, index, "".join(lines))
        for fit, pages in kept.items():
            if all(any(holds(term, fit) for term in group) for group in query.groups):
                pages.append(index)
    warn_of_blank_pages(blank, converter.ocr)
    return kept["verbatim"] or kept["fuzzy"]
