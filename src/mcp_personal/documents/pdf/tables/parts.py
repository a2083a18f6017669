"""The tables on one page, as text. Each may be only a part of a table that runs over many pages."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from mcp_personal.documents.pdf.file import Pdf
from mcp_personal.documents.pdf.layout.paragraphs import gather_paragraphs
from mcp_personal.documents.pdf.layout.phrases import (
    LEADER_MARK,
    MAX_STRUCTURED_PHRASES,
    Phrase,
    PhraseLine,
    Rules,
    level_lines,
    page_phrases,
    styled_lines,
)
from mcp_personal.documents.pdf.layout.torn_rows import torn_rows
from mcp_personal.documents.pdf.tables.areas import is_value, split_off_tables
from mcp_personal.documents.pdf.tables.columns import columns_under
from mcp_personal.documents.pdf.tables.rows import PageTable, cell_text, row_phrases
from mcp_personal.documents.pdf.text.hyphens import broken_compounds
from mcp_personal.documents.pdf.text.layers import PageKind, text_layer
from mcp_personal.system.workers_child import keep_alive

NOTE_MARK_AFTER_NUMBER = re.compile(r"(?<=[0-9)%]) ?(?:\^?\((?:[0-9]{1,2}|[a-z])\))+$")


@dataclass(eq=False)
class TablePart:
    table: PageTable
    page: int  # Physical, counted from 1.
    compounds: Container[str]

    @property
    def top(self) -> float:
        return self.table.area.lines[0][0].baseline

    @property
    def bottom(self) -> float:
        return self.table.area.lines[-1][0].baseline

    @property
    def size(self) -> float:
        return self.table.area.lines[-1][0].size

    def text_of(self, cell: Sequence[Phrase]) -> str:
        """A cell without what only guides the eye: dots up to the next cell, or a note's mark."""
        text = cell_text(cell, self.compounds).removesuffix(LEADER_MARK).strip()
        number = NOTE_MARK_AFTER_NUMBER.sub("", text)
        if not re.search(r"[^\W\d]", number):
            return number.replace(" )", ")")
        return text

    @cached_property
    def rows(self) -> list[list[str]]:
        """All of them, with the heads."""
        return [list(map(self.text_of, row)) for row in self.table.cells()]

    @cached_property
    def heads(self) -> list[str]:
        return [cell_text(head, self.compounds) for head in self.table.heads()]

    @property
    def head_count(self) -> int:
        """How many rows `heads` is made of. A label below the heads, such as `Assets`, is a row."""
        if not self.heads:
            return 0
        count = max(1, self.table.head_rows)
        while count > 1 and set(self.table.rows[count - 1]) == {0}:
            count -= 1
        return count

    @cached_property
    def value_columns(self) -> set[int]:
        """The columns that hold mostly numbers."""
        found = set()
        for column in range(len(self.table.columns)):
            cells = [row[column] for row in self.table.rows[self.head_count :] if column in row]
            if 2 * sum(is_value(cell[0]) for cell in cells) > len(cells):
                found.add(column)
        return found

    def has_sure_heads(self) -> bool:
        """Whether its first row cannot be data: it has words above numbers, or it alone is bold."""
        if not self.heads:
            return False
        heads, body = self.table.rows[: self.head_count], self.table.rows[self.head_count :]
        if any(column in row for row in heads for column in self.value_columns):
            return True
        bold = [all(phrase.is_bold for phrase in row_phrases(row)) for row in [heads[0], *body]]
        return bold[0] and not any(bold[1:2])

    def has_unsure_cells(self) -> bool:
        """Whether a number shares its cell with another, or with the text of the next column."""
        if self.table.has_fused_columns():
            return True
        for row in self.table.rows[self.head_count :]:
            for phrase in row_phrases(row) if len(row) > 1 else ():
                under = columns_under(phrase.left, phrase.right, self.table.columns)
                has_blank = any(n in self.value_columns and n not in row for n in under)
                if has_blank and len(under) > 1 and phrase.words[-1].text[-1].isdigit():
                    return True
        return False


@dataclass
class TablePage:
    index: int
    kind: PageKind
    parts: list[TablePart] = field(default_factory=list)  # From top to bottom.
    other_lines: list[PhraseLine] = field(default_factory=list)  # Those outside its tables.
    rules: Rules = field(default_factory=Rules)
    has_torn_rows: bool = False


def read_table_page(pdf: Pdf, index: int) -> TablePage:
    keep_alive()
    layer = text_layer(pdf, index)
    if layer.kind != "text":
        return TablePage(index, layer.kind)
    page = pdf.document[index]
    phrases, rules = page_phrases(page, styled_lines(page))
    if len(phrases) > MAX_STRUCTURED_PHRASES:
        return TablePage(index, layer.kind, has_torn_rows=True)
    areas, rest = split_off_tables([phrase for phrase in phrases if not phrase.is_slanted])
    compounds = broken_compounds(pdf, layer.text)
    parts = [TablePart(PageTable(area, rules), index + 1, compounds) for area in areas]
    parts.sort(key=lambda part: part.top)
    paragraphs = [list(chain.from_iterable(lines)) for lines in gather_paragraphs(rest)]
    is_torn = any(torn_rows([*(area.phrases for area in areas), *paragraphs]))
    return TablePage(index, layer.kind, parts, level_lines(rest), rules, is_torn)
