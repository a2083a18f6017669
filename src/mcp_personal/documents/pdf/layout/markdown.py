"""A page as Markdown that is checked against the page's own words.

PyMuPDF's `to_markdown` is not used: it fills table cells letter by letter, and so cuts numbers.
"""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from mcp_personal.core.text_repair import dehyphenate, repair_text
from mcp_personal.documents.pdf.layout.geometry import Rules
from mcp_personal.documents.pdf.layout.paragraphs import (
    PageBlock,
    gather_paragraphs,
    is_bold_line,
    is_code_line,
    line_size,
    reading_order,
)
from mcp_personal.documents.pdf.layout.phrases import (
    MAX_STRUCTURED_PHRASES,
    Phrase,
    PhraseLine,
    page_phrases,
    styled_lines,
)
from mcp_personal.documents.pdf.layout.spacing import fenced, layout_text
from mcp_personal.documents.pdf.layout.torn_rows import torn_rows
from mcp_personal.documents.pdf.layout.words import DOT_LEADER, LEADER_MARK
from mcp_personal.documents.pdf.tables.areas import split_off_tables
from mcp_personal.documents.pdf.tables.rows import PageTable
from mcp_personal.documents.pdf.tables.steps import BULLETS

MAX_HEADING_CHARS = 150
LINE_WRAP = "\r"  # Stands for a line's end in a paragraph or cell, until the words are checked.
LEADING_BULLET = re.compile(rf"^(?:[`*]+[{BULLETS}][`*]+ |([`*]*)[{BULLETS}]) ?")
WORD_OR_NUMBER = re.compile(r"[^\W_]+(?:(?<=[0-9])[.,][0-9][^\W_]*)*")


class PageMarkdown(NamedTuple):
    text: str
    fell_back: bool = False  # The page, or a table on it, is in the layout form.


def inline_markdown(lines: Iterable[PhraseLine], with_emphasis: bool = True) -> str:
    """Words in one style share one pair of marks: **a b**, and not **a** **b**."""
    text, space, open_mark = "", "", ""
    for line in lines:
        for word in chain.from_iterable(phrase.words for phrase in line):
            for piece, emphasis in word.pieces or [(word.text, "")]:
                mark = emphasis if with_emphasis else ""
                if mark == "*" and not open_mark and len(piece) == 1:  # A formula is full of these.
                    mark = ""
                text += space if mark == open_mark else open_mark + space + mark
                text += piece
                space, open_mark = "", mark
            space = " "
        space = LINE_WRAP
    return text + open_mark


def heading_level(paragraph: Sequence[PhraseLine], body_size: float) -> int:
    """0 for a paragraph that is no heading."""
    text = " ".join(phrase.text for line in paragraph for phrase in line)
    if len(text) > MAX_HEADING_CHARS or LEADER_MARK in text or not re.search(r"[^\W\d]{2}", text):
        return 0
    scale = line_size(paragraph[0]) / body_size
    is_bold = all(map(is_bold_line, paragraph))
    if scale > 1.5:
        return 1
    if scale > 1.15 and (is_bold or text[-1] not in ".:,"):
        return 2
    return 3 if is_bold and scale > 0.95 else 0


def paragraph_markdown(paragraph: Sequence[PhraseLine], body_size: float) -> str:
    if all(map(is_code_line, paragraph)):
        return fenced(layout_text(list(chain.from_iterable(paragraph))))
    if level := heading_level(paragraph, body_size):
        return f"{'#' * level} {inline_markdown(paragraph, with_emphasis=False)}"
    text = LEADING_BULLET.sub(r"- \1", inline_markdown(paragraph))
    return f"\\{text}" if text.startswith(("#", ">", "|")) else text


def table_markdown(table: PageTable) -> str:
    def cell_markdown(cell: Sequence[Phrase]) -> str:
        text = inline_markdown(([phrase] for phrase in cell), with_emphasis=False)
        return re.sub(r"(?<=[0-9]) \)", ")", text).replace("|", "\\|")

    rows = [list(map(cell_markdown, row)) for row in table.cells()]
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"|{'|'.join(row)}|" for row in rows)


def commonest_size(phrases: Iterable[Phrase]) -> float:
    sizes: Counter[float] = Counter()
    for phrase in phrases:
        sizes[round(phrase.size, 1)] += len(phrase.text)
    return max(sizes, key=sizes.__getitem__, default=1)


def lost_words(plain: str, markdown: str) -> Counter[str]:
    """The words and numbers that `markdown` holds less often than `plain`, or only in pieces."""

    def count(text: str) -> Counter[str]:
        return Counter(WORD_OR_NUMBER.findall(re.sub("</?sup>|[~*`]", "", text)))

    return count(repair_text(plain)) - count(markdown)


def unwrap_lines(markdown: str, compounds: Container[str]) -> str:
    lines = (line.replace(LINE_WRAP, "\n") for line in markdown.split("\n"))
    return "\n".join(dehyphenate(line, compounds).replace("\n", " ") for line in lines)


def join_blocks(blocks: Iterable[PageBlock]) -> str:
    """A blank line parts blocks, but not the entries of a list or of a table of contents."""
    text, was_entry = "", False
    for block in blocks:
        is_entry = bool(re.fullmatch(r"- .*|.* \.\.\. \S+", block.markdown))
        text += ("\n" if is_entry and was_entry else "\n\n") + block.markdown
        was_entry = is_entry
    return text.lstrip()


def layout_block(phrases: Sequence[Phrase]) -> PageBlock:
    return PageBlock(fenced(layout_text(phrases)), phrases, is_layout=True)


def table_block(table: PageTable) -> PageBlock:
    if table.has_fused_columns():
        return layout_block(table.area.phrases)
    return PageBlock(table_markdown(table), table.area.phrases)


def with_rows_whole(blocks: list[PageBlock]) -> list[PageBlock]:
    """Put blocks that tear rows apart together again, in the layout form."""
    while torn := next(torn_rows([block.phrases for block in blocks]), None):
        phrases = [phrase for index in sorted(torn) for phrase in blocks[index].phrases]
        blocks = [block for index, block in enumerate(blocks) if index not in torn]
        blocks.append(layout_block(phrases))
    return blocks


def page_blocks(phrases: Sequence[Phrase], rules: Rules) -> list[PageBlock]:
    """A page's tables and paragraphs in reading order, and then any watermark."""
    areas, rest = split_off_tables([phrase for phrase in phrases if not phrase.is_slanted])
    blocks = [table_block(PageTable(area, rules)) for area in areas]
    body_size = commonest_size(phrases)
    for paragraph in gather_paragraphs(rest):
        members = list(chain.from_iterable(paragraph))
        blocks.append(PageBlock(paragraph_markdown(paragraph, body_size), members))
    slanted = [PageBlock(phrase.text, [phrase]) for phrase in phrases if phrase.is_slanted]
    return reading_order(with_rows_whole(blocks)) + slanted


def page_markdown(page: Any, compounds: Container[str] = ()) -> PageMarkdown:
    lines = styled_lines(page)
    phrases, rules = page_phrases(page, lines)
    if len(phrases) > MAX_STRUCTURED_PHRASES:
        return PageMarkdown(fenced(layout_text(phrases)), fell_back=True)
    blocks = page_blocks(phrases, rules)
    markdown = join_blocks(blocks)
    plain = "\n".join("".join([span["text"] for span in line["spans"]]) for line in lines)
    if lost_words(plain, markdown):
        return PageMarkdown(fenced(layout_text(phrases)), fell_back=True)
    markdown = DOT_LEADER.sub(f" {LEADER_MARK}", unwrap_lines(markdown, compounds))
    return PageMarkdown(markdown, fell_back=any(block.is_layout for block in blocks))
