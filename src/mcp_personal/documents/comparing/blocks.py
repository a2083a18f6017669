"""Turns a document into the paragraphs, headings and rows that are compared."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from mcp_personal.core.text_repair import as_typed
from mcp_personal.documents.contents import Passage, Section
from mcp_personal.documents.parts import part_name

MAX_PARAGRAPH_LINES = 30  # More lines with no blank one between them are a log or a listing.
UNSPACED_SCRIPTS = "\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"  # Thai, Japanese, Chinese
COMPARED_WORD = re.compile(rf"[{UNSPACED_SCRIPTS}]|[^\s{UNSPACED_SCRIPTS}]+")
QUOTE_MARKS = re.compile(r"^(?:> ?)+")
LEADING_LIST_MARK = re.compile(r"^\s*[-*+•] +")
LIST_ITEM_START = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)]) ")
HEADING_LINE = re.compile(r" {0,3}#{1,6} +(.*?)[ #]*")
ASIDE_LINE = re.compile(r"> \[([a-z ]+)\] (.*)")
RULE_OR_FENCE = re.compile(r"[-|:=*_ ]{3,}|\s*(?:`{3,}|~{3,})\w*")
INLINE_LINK = re.compile(r"!?\[([^]]*)\]\([^)]*\)")
INLINE_MARKS = re.compile(r"(?<![\w\\])(\*{1,3}|_{1,3})(?=\S)(.+?)(?<=\S)\1(?!\w)")
CELL_BOUNDARY = re.compile(r"(?<!\\)\|")


@dataclass(eq=False)
class TextBlock:
    text: str
    heading: str = ""  # The one that it stands under, or itself.
    label: str = ""  # What stands before it when it is shown: "row 5", "page ii" or "footnote".
    is_heading: bool = False
    is_row: bool = False
    aside: str = ""
    columns: Sequence[str] = ()
    number: str = ""  # What an office program put before it, such as "2.1".
    ignored_marks: str = ""  # At either end of a word, or standing alone.
    ignored_chars: int = 0  # At its start.

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        found = COMPARED_WORD.finditer(self.text, self.ignored_chars)
        return [word.span() for word in found if word[0].strip(self.ignored_marks)]

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(self.text[start:end].strip(self.ignored_marks) for start, end in self.spans)


def section_blocks(
    sections: Iterable[Section], is_markdown: bool, keeps_marks: bool
) -> list[TextBlock]:
    """With `keeps_marks`, Markdown's emphasis and links are part of the text."""
    blocks: list[TextBlock] = []
    for section in sections:
        own: list[TextBlock] = []
        for is_source, passages in groupby(section.passages, lambda p: p.style == "source"):
            if is_source:
                lines = [as_typed(line) for passage in passages for line in passage.lines]
                own += source_blocks(lines, is_markdown, keeps_marks)
            else:
                own += [block for passage in passages for block in passage_blocks(passage)]
        if section.place and "heading" not in section.place:
            kind = next(iter(section.place))
            for block in own:
                block.heading = f"{kind.capitalize()} {part_name(section)}"
        blocks += own
    return under_headings(blocks)


def under_headings(blocks: list[TextBlock]) -> list[TextBlock]:
    heading = ""
    for block in blocks:
        if block.is_heading:
            heading = block.text
        block.heading = block.heading or heading
    return blocks


def passage_blocks(passage: Passage) -> Iterator[TextBlock]:
    lines = list(map(as_typed, passage.lines))
    if passage.style == "table":
        for index, line in enumerate(lines):
            label = f"row {passage.rows[index]}" if passage.rows else ""
            yield TextBlock(line, label=label, is_row=True, columns=passage.columns)
    elif passage.style == "code" or len(lines) > MAX_PARAGRAPH_LINES:
        yield from (TextBlock(line, label=passage.aside) for line in lines if line.strip())
    elif lines:
        is_heading = passage.style == "heading"
        text, aside = " ".join(lines), passage.aside
        yield TextBlock(text, "", aside, is_heading, aside=aside, number=passage.number)


def source_blocks(lines: Sequence[str], is_markdown: bool, keeps_marks: bool) -> list[TextBlock]:
    """The blocks of plain text or Markdown, in which a paragraph may be wrapped."""
    blocks: list[TextBlock] = []
    wrapped: list[str] = []

    def end_paragraph() -> None:
        texts = wrapped if len(wrapped) > MAX_PARAGRAPH_LINES else [" ".join(wrapped)]
        blocks.extend(TextBlock(LEADING_LIST_MARK.sub("", text)) for text in texts if text)
        wrapped.clear()

    for line in lines:
        block = markdown_line_block(line, blocks[-1] if blocks else None) if is_markdown else None
        text = QUOTE_MARKS.sub("", line).strip()
        if block or not text or RULE_OR_FENCE.fullmatch(text):
            end_paragraph()
            blocks += [block] if block else []
            continue
        if LIST_ITEM_START.match(text):
            end_paragraph()
        wrapped.append(text)
    end_paragraph()
    if is_markdown and not keeps_marks:
        for block in blocks:
            block.text = without_inline_marks(block.text)
    return blocks


def markdown_line_block(line: str, previous: TextBlock | None) -> TextBlock | None:
    """The heading, note or table row that a line of Markdown is."""
    if heading := HEADING_LINE.fullmatch(line):
        return TextBlock(heading[1], is_heading=True)
    if aside := ASIDE_LINE.fullmatch(line):
        return TextBlock(aside[2], label=aside[1], aside=aside[1])
    if line.lstrip().startswith("|") and not RULE_OR_FENCE.fullmatch(line):
        cells = [cell.strip() for cell in CELL_BOUNDARY.split(line.strip()[1:].removesuffix("|"))]
        columns = previous.columns if previous and previous.is_row else cells
        return TextBlock(" | ".join(cells).strip(), is_row=True, columns=columns)
    return None


def without_inline_marks(text: str) -> str:
    text = INLINE_MARKS.sub(r"\2", INLINE_LINK.sub(r"\1", text))
    text = re.sub(r"</sup>|\*\*|\\(?=[^\w\s]|_)", "", text)
    return text.replace("<sup>", "^")
