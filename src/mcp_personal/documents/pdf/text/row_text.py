"""A page's text with each table row on one line, for searching.

This must keep pace with plain extraction, so it does not look at single letters or drawn rules.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from mcp_personal.core.text_repair import dehyphenate, repair_text
from mcp_personal.documents.pdf.layout.geometry import (
    MIN_ALIGNMENT,
    Rules,
    alignment,
    baseline_of,
    turned_box,
    upright_turn,
)
from mcp_personal.documents.pdf.layout.phrases import MAX_STRUCTURED_PHRASES, Phrase
from mcp_personal.documents.pdf.layout.words import Word, span_style
from mcp_personal.documents.pdf.tables.areas import split_off_tables
from mcp_personal.documents.pdf.tables.rows import PageTable, cell_text
from mcp_personal.documents.pdf.text.layers import TextLayer
from mcp_personal.documents.pdf.text.spans import page_lines, shown_line

MIN_NUMBER_LINES = 3
MAX_SHORT_CELL = 30
CODE_SIGN = re.compile("[=<{#]")
CONTENTS_ENTRY = re.compile(r"\. ?\. ?\. ?\.|[^0-9], [0-9]+$")
SPACED_CELL = re.compile(r"\S+(?:\s{1,2}\S+)*")
CELL_PATTERN = re.compile("s{6}|(?:s{2,5}L{1,3}){2}ss")  # s is a short line, L a long one.


class TableLines(NamedTuple):
    """Where a table stands among the lines of a page's repaired text, counted from 0."""

    first_line: int
    end_line: int
    heads: list[str]  # One for each cell of a row, or none.


def is_short_cell(line: str) -> bool:
    """Neither code nor the end of a paragraph is one."""
    return len(line) <= MAX_SHORT_CELL and line[-1] not in ".,;" and not CODE_SIGN.search(line)


def may_hold_table(text: str) -> bool:
    """Cells come out of MuPDF as short lines. Most pages have few, and need no closer look."""
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    numbers = sum(not line.strip("0123456789.,()%$€£¥ -") for line in lines)
    shape = "".join("s" if is_short_cell(line) else "L" for line in lines)
    if len(lines) > MAX_STRUCTURED_PHRASES or not (
        numbers >= MIN_NUMBER_LINES or CELL_PATTERN.search(shape)
    ):
        return False
    # A page of contents or of an index has short lines too, but at most one number for each.
    entries = sum(bool(CONTENTS_ENTRY.search(line)) for line in lines)
    return entries < len(lines) / 4 or numbers > 2 * entries


def spaced_cells(text: str, left: float, right: float, emphasis: str) -> Iterator[Word]:
    """The parts of a line that runs of spaces set apart. Their places are only estimates."""
    if "   " not in text:
        yield Word(text.strip(), left, right, emphasis)
        return

    def width_of(part: str) -> float:
        """In letters. A space is half as wide, except on a typewriter."""
        return len(part) if emphasis == "`" else len(part) - part.count(" ") / 2

    scale = (right - left) / width_of(text)
    for cell in SPACED_CELL.finditer(text):
        start = left + scale * width_of(text[: cell.start()])
        yield Word(cell[0], start, start + scale * width_of(cell[0]), emphasis)


def quick_phrases(lines: Sequence[Any], texts: Sequence[str]) -> Iterator[Phrase]:
    """Phrases without a look at each letter's place. A phrase's `order` is its line's index."""
    turn = upright_turn(lines)
    for order, (line, text) in enumerate(zip(lines, texts, strict=True)):
        if text.strip() and alignment(line, turn) > MIN_ALIGNMENT:
            span = max(line["spans"], key=lambda span: len(span["text"]))
            left, _, right, _ = turned_box(line["bbox"], turn)
            baseline = baseline_of(span, turn)
            for word in spaced_cells(text, left, right, span_style(span).emphasis):
                yield Phrase([word], baseline, max(1, span["size"]), order)


def text_with_rows(
    layer: TextLayer, compounds: Container[str]
) -> tuple[str, tuple[TableLines, ...]]:
    """The text, and where its tables stand in it."""
    if not may_hold_table(layer.text):
        return layer.text, ()
    lines = layer.lines or page_lines(layer.textpage)
    texts = list(map(shown_line, lines))
    areas, rest = split_off_tables(list(quick_phrases(lines, texts)))
    if not areas:
        return layer.text, ()
    starts = defaultdict(list)
    for area in areas:
        starts[min(phrase.order for phrase in area.phrases)].append(area)
    # What is left of each line that has a phrase in a table.
    remainders: dict[int, list[str]] = {each.order: [] for area in areas for each in area.phrases}
    for phrase in rest:
        remainders.get(phrase.order, []).append(phrase.text)
    text, tables = "", []
    for order, line in enumerate(texts):
        for area in starts[order]:
            table = PageTable(area, Rules())
            # A space at a line's end keeps `dehyphenate` from joining a row to its neighbour.
            text = f"{text[:-1]} \n" if text else ""
            first = dehyphenate(repair_text(text)).count("\n")
            for row in table.cells():
                text += " | ".join(cell_text(cell, compounds) for cell in row) + " \n"
            heads = [cell_text(head, compounds) for head in table.heads()]
            tables.append(TableLines(first, first + len(table.rows), heads))
        if order not in remainders:
            text += f"{line}\n"
        elif remainders[order]:
            text += " ".join(remainders[order]) + "\n"
    return text, tuple(tables)
