"""The running number in a page's header or footer, for a PDF that has no labels."""

import re

from mcp_personal.documents.pdf.file import Pdf, PdfSource, open_pdf
from mcp_personal.documents.pdf.text.layers import text_layer

MIN_RUN_PAGES = 3  # Fewer neighbouring pages with consecutive numbers may be chance.
SAMPLED_PAGES = 30

# The likeliest first: `Page 7 of 9` or `- 7 -` alone, then at either end of a line.
PAGE_NUMBER_FORMS = (
    re.compile(
        r"(?i)(?:\bpage |^[-–—\[( ]*(?=[0-9]+(?: of \d+| ?/ ?\d+)?[-–—\]) ]*$))([0-9]{1,6})\b"
    ),
    re.compile(r"^([0-9]{1,6})\s"),
    re.compile(r"\s([0-9]{1,6})$"),
)


def number_offsets(pdf: Pdf, index: int) -> list[int]:
    """Each number in a page's margins, less the page's index. For a running number, that offset is
    the same on every page."""
    lines = text_layer(pdf, index).margin_lines
    found = (form.search(line) for form in PAGE_NUMBER_FORMS for line in lines)
    return [int(number[1]) - index for number in found if number]


def printed_number(pdf: Pdf, index: int) -> int | None:
    if pdf.has_labels or pdf.page_count == 1:
        return None
    if 1 in (offsets := number_offsets(pdf, index)):
        return index + 1
    around = [index + step for step in (-1, -2, 1, 2) if 0 <= index + step < pdf.page_count]
    for offset in dict.fromkeys(offsets):
        run = 1
        for other in around:
            if offset in number_offsets(pdf, other):
                run += 1
            if run >= min(MIN_RUN_PAGES, pdf.page_count):
                return index + offset
    return None


def printed_page(pdf: Pdf, index: int) -> str | None:
    """A page's printed number, where that is not its physical one."""
    number = printed_number(pdf, index)
    return None if number in (None, index + 1) else str(number)


def find_printed_page(file: PdfSource, password: str, number: int) -> int | None:
    """A worker's job: the index of the page with a printed number.

    A sample of pages shows how far the printed numbers are from the physical ones.
    """
    pdf = open_pdf(file, password)
    for sample in range(0, pdf.page_count, 1 + pdf.page_count // SAMPLED_PAGES):
        if (printed := printed_number(pdf, sample)) is None:
            continue
        index = sample + number - printed
        # An article's first page, or a plate, often goes without its number.
        if 0 <= index < pdf.page_count and printed_number(pdf, index) in (number, None):
            return index
    return None
