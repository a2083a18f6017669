"""A sheet as every workbook reader fills it. Its memory follows the cells that exist."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text_runs import Struck, join_text
from mcp_personal.tables.cell_styles import CellStyle, RichText
from mcp_personal.tables.grids import CellRange, MergedGrid

MAX_CELLS_PER_SHEET = 20_000_000
MAX_WORKBOOK_CHARS = 500_000_000
ROW_OVERHEAD_CHARS = 50  # A row takes memory beyond its text, so it counts for so much more.
# In a header: a font, a size, a colour, a field, or the start of the left, middle or right.
MARGIN_CODE = re.compile(r'&(?:"[^"]*"|\d+|K[\w+-]{6}|[A-Z&])')
MARGIN_CODE_TEXTS = {"&&": "&", "&L": " ", "&C": " ", "&R": " "}
LINK_FORMULA = re.compile(r'(?i)(?:of:=)?HYPERLINK\("([^"]+)" *[,;)]')


class SheetTooLargeError(ToolError):
    """The message completes "Sheet Sales ..."."""


class CellFlag(Enum):
    """A way in which a cell's plain value is not all that a person sees."""

    ERROR = auto()
    UNSAVED_FORMULA = auto()
    PADDED = auto()
    MERGED_LABEL = auto()
    MERGED_NUMBER = auto()


# The rows in which a column has a flag, or a unit such as "$".
CellRemarks = defaultdict[tuple[int, CellFlag | str], list[int]]


@dataclass
class SheetReading:
    """How one workbook is read."""

    as_shown: bool  # For a reader: $1,200.00 and #DIV/0!. For SQL these are 1200 and nothing.
    # A few bytes can repeat a cell or a long text all over a sheet, so what is read is counted.
    chars_left: int = MAX_WORKBOOK_CHARS
    only_sheet: str = ""  # If given, the other sheets get a name and no cells.
    is_1904: bool = False

    def wants(self, name: str) -> bool:
        return not self.only_sheet or self.only_sheet.casefold() == name.casefold()


class StoredRow(NamedTuple):
    number: int
    columns: tuple[int, ...]
    texts: str  # Joined by NULs, which takes a fraction of the memory of a list.


class SheetNote(NamedTuple):
    kind: str  # A comment, header, footer, chart or text box.
    text: str
    author: str = ""
    cell: tuple[int, int] | None = None


class SheetPicture(NamedTuple):
    name: str
    description: str
    load: Callable[[], bytes]


@dataclass
class Sheet:
    name: str
    reading: SheetReading
    rows: list[StoredRow] = field(default_factory=list)
    # Each set of columns that some row fills. Rows that fill the same ones share the tuple.
    shapes: dict[tuple[int, ...], tuple[int, ...]] = field(default_factory=dict)
    merges: list[CellRange] = field(default_factory=list)
    remarks: CellRemarks = field(default_factory=lambda: defaultdict(list))
    # Links, notes and pictures are read only for a reader.
    links: dict[tuple[int, int], str] = field(default_factory=dict)
    notes: list[SheetNote] = field(default_factory=list)
    pictures: list[SheetPicture] = field(default_factory=list)
    failure: str = ""  # Why its cells were not read: "is damaged".
    attachments_failure: str = ""  # The error at which its comments and drawings were given up.

    @property
    def problem(self) -> str:
        """A sentence on what could not be read, if anything."""
        if self.failure:
            return f"Sheet {self.name} {self.failure}, and was not read."
        if cause := self.attachments_failure:
            return f"Comments or drawings of sheet {self.name} are damaged ({cause})."
        return ""

    @classmethod
    def of_grid(cls, name: str, grid: MergedGrid) -> "Sheet":
        sheet = cls(name, SheetReading(as_shown=False), merges=grid.merges)
        for number, cells in enumerate(grid.rows, 1):
            sheet.add_row(number, dict(enumerate(cells)))
        return sheet

    def add_row(self, number: int, cells: dict[int, str], repeats: int = 1) -> None:
        """Add a row's texts, by column."""
        if not all(map(str.strip, cells.values())):
            cells = {column: text for column, text in cells.items() if text.strip()}
        CALL.get().check()
        if not cells:
            return
        texts = "\0".join(cells.values())
        if texts.count("\0") >= len(cells):
            texts = "\0".join(text.replace("\0", "") for text in cells.values())
        size = (len(texts) + ROW_OVERHEAD_CHARS) * repeats
        if (len(self.rows) + repeats) * len(cells) > MAX_CELLS_PER_SHEET and repeats > 1:
            raise SheetTooLargeError(f"has over {MAX_CELLS_PER_SHEET:,} cells")
        if size > self.reading.chars_left:
            raise SheetTooLargeError("holds too much text")
        self.reading.chars_left -= size
        columns = tuple(cells)
        columns = self.shapes.setdefault(columns, columns)
        for repeat in range(repeats):
            self.rows.append(StoredRow(number + repeat, columns, texts))

    def number_text(self, row: int, column: int, value: float, style: CellStyle) -> str:
        form = style.format
        if self.reading.as_shown:
            text = form.shown(value, self.reading.is_1904)
            return join_text([Struck(text)]) if style.font and style.font.is_struck else text
        if form.unit:
            self.remarks[column, form.unit].append(row)
        if form.pads_with_zeros:
            self.remarks[column, CellFlag.PADDED].append(row)
        return form.plain(value, self.reading.is_1904)

    def styled_text(self, text: str, style: CellStyle) -> str:
        font = style.font
        if not font or isinstance(text, RichText):
            return text
        if font.is_struck and not self.reading.as_shown:  # A query must still match it.
            font = replace(font, is_struck=False)
        return join_text([font.run(text)])

    def boolean_text(self, value: bool) -> str:
        return str(value).upper() if self.reading.as_shown else str(int(value))

    def flagged_text(self, row: int, column: int, text: str, flag: CellFlag) -> str:
        """An error, or a formula with no saved result. Neither is a value to compute with."""
        if self.reading.as_shown:
            return text
        self.remarks[column, flag].append(row)
        return ""

    def add_link(self, cells: CellRange, address: str, fragment: str = "") -> None:
        if address and self.reading.as_shown:
            self.links[cells.top, cells.left] = f"{address}#{fragment}" if fragment else address

    def add_formula_link(self, row: int, column: int, formula: str) -> None:
        if found := LINK_FORMULA.match(formula):
            self.add_link(CellRange(row, column, row, column), found[1])

    def add_margins(self, kind: str, texts: Sequence[str]) -> None:
        """Headers or footers, as Excel codes them."""
        for text in dict.fromkeys(texts):
            words = MARGIN_CODE.sub(lambda code: MARGIN_CODE_TEXTS.get(code[0], ""), text)
            self.notes.append(SheetNote(kind, words))

    def give_up(self, reason: str) -> None:
        """Drop the cells read so far, which would pass for the whole sheet."""
        self.reading.chars_left += sum(len(row.texts) + ROW_OVERHEAD_CHARS for row in self.rows)
        self.rows, self.shapes, self.merges = [], {}, []
        self.failure = reason
