"""Lays out a word processor's table, whose cells know their edges and not their columns."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

from mcp_personal.documents.contents import Passage
from mcp_personal.documents.readers.word.running_text import RunningText
from mcp_personal.documents.tables import TableCell, document_table

EDGE_TOLERANCE_TWIPS = 120  # Rows that people have dragged into line differ by about 2 mm.
DEFAULT_CELL_TWIPS = 1_440
MAX_TABLE_DEPTH = 64


class EdgedCell(NamedTuple):
    passages: list[Passage]
    left: int
    right: int
    continues_above: bool = False  # Whether it is merged with the cell above it.


def edged_table(rows: list[list[EdgedCell]], tolerance: int = 0) -> list[Passage]:
    columns: list[int] = []  # The left edge of each.
    for edge in sorted({cell.left for row in rows for cell in row}):
        if not columns or edge > columns[-1] + tolerance:
            columns.append(edge)
    table: list[list[TableCell]] = []
    above: dict[int, tuple[list[TableCell], int]] = {}  # By column, a cell's row and index there.
    for row in rows:
        cells: list[TableCell] = []
        origins = {}
        column = 0
        for cell in row:
            first = max(column, bisect_right(columns, cell.left) - 1)
            cells += [TableCell([])] * (first - column)
            column = max(first + 1, bisect_right(columns, cell.right - tolerance - 1))
            if cell.continues_above and first in above and not cell.passages:
                owner, index = origins[first] = above[first]
                owner[index] = owner[index]._replace(row_span=owner[index].row_span + 1)
            else:
                origins[first] = cells, len(cells)
                cells.append(TableCell(cell.passages, column - first))
        table.append(cells)
        above = origins
    return document_table(table)


class CellEdges(NamedTuple):
    left: int
    right: int
    continues_above: bool = False
    continues_left: bool = False


@dataclass
class UnfinishedTable:
    before: list[Passage]  # What stands before it in its text or cell.
    rows: list[list[EdgedCell]] = field(default_factory=list)
    cells: list[list[Passage]] = field(default_factory=list)  # Of the row that is being read.


@dataclass
class OpenTables:
    """DOC and RTF do not enclose a table. Each paragraph says how many tables it stands in."""

    text: RunningText
    tables: list[UnfinishedTable] = field(default_factory=list)

    def move_to(self, depth: int) -> None:
        """Call this before a paragraph ends."""
        while len(self.tables) < min(depth, MAX_TABLE_DEPTH):
            self.tables.append(UnfinishedTable(self.text.passages))
            self.text.passages = []
        while len(self.tables) > depth:
            self.end_row([])
            table = self.tables.pop()
            table.before += edged_table(table.rows, EDGE_TOLERANCE_TWIPS) + self.text.passages
            self.text.passages = table.before

    def end_cell(self) -> None:
        self.tables[-1].cells.append(self.text.take_passages())

    def end_row(self, all_edges: list[CellEdges]) -> None:
        table = self.tables[-1]
        row: list[EdgedCell] = []
        for index, passages in enumerate(table.cells):
            left = row[-1].right if row else 0
            unknown_edges = CellEdges(left, left + DEFAULT_CELL_TWIPS)
            edges = all_edges[index] if index < len(all_edges) else unknown_edges
            if edges.continues_left and row:
                row[-1] = row[-1]._replace(passages=row[-1].passages + passages, right=edges.right)
            else:
                row.append(EdgedCell(passages, edges.left, edges.right, edges.continues_above))
        table.rows += [row] if row else []
        table.cells = []

    def finish(self) -> list[Passage]:
        self.move_to(0)
        return self.text.finish()
