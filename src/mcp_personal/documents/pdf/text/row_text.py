"""A page's text with each table row on one line, for searching.

It must keep pace with plain extraction, so it takes MuPDF's lines as they are, and no rules.
"""

import re
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from mcp_personal.core.text_repair import dehyphenate, repair_text
from mcp_personal.documents.pdf.layout.phrases import (
    MAX_STRUCTURED_PHRASES,
    Phrase,
    Rules,
    Word,
    span_style,
    turned_box,
    upright_turn,
)
from mcp_personal.documents.pdf.tables.areas import split_off_tables
from mcp_personal.documents.pdf.tables.rows import PageTable, cell_text
from mcp_personal.documents.pdf.text.layers import TextLayer
from mcp_personal.documents.pdf.text.spans import shown_line, shown_lines

MIN_NUMBER_LINES = 3
SHORT_CELL = re.compile(r"[^=<{#]{1,30}(?<![.,;])")  # Neither code nor the end of a paragraph.
CONTENTS_ENTRY = re.compile(r"\. ?\. ?\. ?\.|[^0-9], [0-9]+$")
CELL_PATTERN = re.compile("s{6}|(?:s{2,5}L{1,3}){2}ss")  # Of short lines and long ones.


class TableLines(NamedTuple):
    """Where a table stands among the lines of a page's repaired text, counted from 0."""

    first_line: int
    end_line: int
    heads: list[str]  # One for each cell of a row, or none.


def may_hold_table(text: str) -> bool:
    """Cells come out of MuPDF as short lines. Most pages have few, and need no closer look."""
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    numbers = sum(not line.strip("0123456789.,()%$€£¥ -") for line in lines)
    shape = "".join("s" if SHORT_CELL.fullmatch(line) else "L" for line in lines)
    if len(lines) > MAX_STRUCTURED_PHRASES or not (
        numbers >= MIN_NUMBER_LINES or CELL_PATTERN.search(shape)
    ):
        return False
    # A page of contents or of an index has short lines too, but at most one number for each.
    entries = sum(bool(CONTENTS_ENTRY.search(line)) for line in lines)
    return entries < len(lines) / 4 or numbers > 2 * entries


def whole_line_phrases(lines: Sequence[Any], texts: Sequence[str]) -> Iterator[Phrase]:
    turn = upright_turn(lines)
    for order, (line, text) in enumerate(zip(lines, texts, strict=True)):
        if (trimmed := text.strip()) and line["dir"][0] * turn[0] + line["dir"][1] * turn[1] > 0.98:
            span = max(line["spans"], key=lambda span: len(span["text"]))
            left, _, right, _ = turned_box(line["bbox"], turn)
            word = Word(trimmed, left, right, span_style(span).emphasis)
            yield Phrase(
                [word], turned_box(span["origin"] * 2, turn)[1], max(1, span["size"]), order
            )


def text_with_rows(
    layer: TextLayer, compounds: Container[str]
) -> tuple[str, tuple[TableLines, ...]] | None:
    """The text and its tables, or None if there is no table."""
    if not may_hold_table(layer.text):
        return None
    lines = shown_lines(layer.textpage, layer.effects)
    texts = list(map(shown_line, lines))
    areas, _ = split_off_tables(list(whole_line_phrases(lines, texts)))
    starts = {min(phrase.order for phrase in area.phrases): area for area in areas}
    in_tables = {phrase.order for area in areas for phrase in area.phrases}
    text, tables = "", []
    for order, line in enumerate(texts):
        if order in starts:
            table = PageTable(starts[order], Rules())
            # A space at a line's end keeps `dehyphenate` from joining a row to its neighbour.
            text = f"{text[:-1]} \n" if text else ""
            first = dehyphenate(repair_text(text)).count("\n")
            for row in table.cells():
                text += " | ".join(cell_text(cell, compounds) for cell in row) + " \n"
            heads = [cell_text(head, compounds) for head in table.heads()]
            tables.append(TableLines(first, first + len(table.rows), heads))
        elif order not in in_tables:
            text += f"{line}\n"
    return (text, tuple(tables)) if tables else None
