"""A table on one page, as text. It may be only a part of a table that runs over many pages."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

from mcp_personal.documents.pdf.layout.phrases import Phrase
from mcp_personal.documents.pdf.layout.words import LEADER_MARK
from mcp_personal.documents.pdf.tables.areas import TableArea, is_value
from mcp_personal.documents.pdf.tables.columns import PageColumn, columns_under
from mcp_personal.documents.pdf.tables.furniture import PagePhrases
from mcp_personal.documents.pdf.tables.rows import PageTable, cell_text, has_values, row_phrases

NOTE_MARK_AFTER_NUMBER = re.compile(r"(?<=[0-9)%]) ?(?:\^?\((?:[0-9]{1,2}|[a-z])\))+$")


class TablePart:
    def __init__(self, area: TableArea, page: PagePhrases, columns: Sequence[PageColumn] = ()):
        self.area = area
        self.page = page
        self.page_number = page.index + 1
        self.table = PageTable(area, page.rules, columns)
        self.top = area.lines[0][0].baseline
        self.bottom = area.lines[-1][0].baseline
        self.size = area.lines[-1][0].size

    def in_columns(self, columns: Sequence[PageColumn]) -> "TablePart":
        """The same cells, set in the columns of an earlier page."""
        return type(self)(self.area, self.page, columns)

    def text_of(self, cell: Sequence[Phrase]) -> str:
        """A cell without what only guides the eye: dots up to the next cell, or a note's mark."""
        text = cell_text(cell, self.page.compounds).removesuffix(LEADER_MARK).strip()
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
        return [cell_text(head, self.page.compounds) for head in self.table.heads()]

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
        if any(map(has_values, self.table.rows[: self.head_count])):
            return True  # A row ran into the heads.
        for row in self.table.rows[self.head_count :]:
            for phrase in row_phrases(row) if len(row) > 1 else ():
                under = columns_under(phrase.left, phrase.right, self.table.columns)
                has_blank = any(n in self.value_columns and n not in row for n in under)
                if has_blank and len(under) > 1 and phrase.words[-1].text[-1].isdigit():
                    return True
        return False


class LoneRow(TablePart):
    """Lines that are known to be one row, in whatever order they were drawn."""

    @cached_property
    def rows(self) -> list[list[str]]:
        columns = zip(*self.table.cells(), strict=True)
        return [[self.text_of(list(chain.from_iterable(cells))) for cells in columns]]
