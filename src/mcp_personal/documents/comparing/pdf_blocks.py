"""A PDF's paragraphs and rows, without what only a page break puts between them."""

import re
from collections import Counter
from collections.abc import Sequence

from mcp_personal.containers.input_files import InputFile, with_path
from mcp_personal.core.text_repair import as_typed
from mcp_personal.documents.comparing.blocks import TextBlock, source_blocks, under_headings
from mcp_personal.documents.ocr import OCR_CAUTION, Ocr
from mcp_personal.documents.pdf.conversion import ConvertedPage, PageFormat, convert_page
from mcp_personal.documents.pdf.text.pages import unread_page_warnings

MARGIN_BLOCKS = 2  # At the top of a page, and as many at its foot.
MIN_RUNNING_SHARE = 0.4  # Of the pages. A book has one head on left pages and another on right.
BARE_PAGE_NUMBER = re.compile(r"[^\w#]*(?:\w{1,8}\.? )?#(?: ?(?:/|\w{1,4}) ?(?:#|\d+))?[^\w#]*")


def pdf_blocks(
    file: InputFile, indices: Sequence[int], ocr: Ocr | None
) -> tuple[list[TextBlock], list[str]]:
    """The blocks of these pages, and a sentence on what could not be read."""
    pages = [convert_page(file, file.password, index, PageFormat(ocr=ocr)) for index in indices]
    by_page = [(page, blocks_of_page(page)) for page in pages]
    margins = [margin_texts(page, blocks) for page, blocks in by_page]
    counts = Counter(text for texts in margins for text in set(texts.values()))
    min_count = max(2, MIN_RUNNING_SHARE * len(pages))
    body: list[TextBlock] = []
    running: dict[str, TextBlock] = {}  # Each is compared once.
    for (_, blocks), texts in zip(by_page, margins, strict=True):
        kept = []
        for block in blocks:
            text = texts.get(block, "")
            if counts[text] >= min_count and not BARE_PAGE_NUMBER.fullmatch(text):
                running.setdefault(text, TextBlock(text, label="header", aside="header"))
            elif not BARE_PAGE_NUMBER.fullmatch(text):
                kept.append(block)
        append_page(body, kept)
    problems = unread_page_warnings({page.index: page.kind for page in pages})
    problems = [with_path(file, problem) for problem in problems]
    if any(page.kind == "ocr" for page in pages):
        problems.append(OCR_CAUTION)
    return [*running.values(), *under_headings(body)], problems


def blocks_of_page(page: ConvertedPage) -> list[TextBlock]:
    _, *lines = as_typed(page.content).split("\n")  # The first line names the page.
    blocks = source_blocks(lines, is_markdown=True, keeps_marks=False)
    for block in blocks:
        block.label = ", ".join(filter(None, [f"page {page.label}", block.label]))
    return blocks


def margin_texts(page: ConvertedPage, blocks: list[TextBlock]) -> dict[TextBlock, str]:
    """The blocks that could be a running head or foot, with `#` for the page's number."""
    numbers = {page.label, str(page.index + 1), page.printed_page or page.label}
    own_number = "|".join(map(re.escape, numbers))
    pattern = re.compile(rf"(?<![\w.,])(?:{own_number})(?![\w,]|\.\d)(?: ?(?:/|of) ?\d+)?")
    body = [block for block in blocks if not block.aside]
    edges = body[:MARGIN_BLOCKS] + body[-MARGIN_BLOCKS:]
    return {
        block: " ".join(pattern.sub("#", block.text).split())
        for block in edges
        if not block.is_row and not (block.is_heading and pattern.search(block.text))
    }


def append_page(body: list[TextBlock], page: list[TextBlock]) -> None:
    """Add a page's blocks, and join a table or a paragraph that runs on from the page before."""
    if body and page:
        last, first = body[-1], page[0]
        if last.is_row and first.is_row:
            page = rows_continued(last.columns, page)
        elif is_prose(last) and is_prose(first) and first.text[:1].islower():
            last.text += f" {first.text}"
            page = page[1:]
    body += page


def is_prose(block: TextBlock) -> bool:
    return not (block.is_row or block.is_heading or block.aside)


def rows_continued(heads: Sequence[str], page: list[TextBlock]) -> list[TextBlock]:
    """A page that begins inside a table with these heads, less the heads if it repeats them."""
    own_heads = page[0].columns
    if len(heads) == len(own_heads):
        for row in page:
            if row.columns is own_heads:
                row.columns = heads
    return page[1:] if own_heads == heads else page
