"""What a cell's style does to its meaning: a number format, or a font that changes its text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from mcp_personal.core.symbol_fonts import is_symbol_font, symbol_text
from mcp_personal.core.text_runs import Lowered, Raised, Struck, join_text
from mcp_personal.tables.number_formats import BUILT_IN_FORMATS, NumberFormat, number_format

RUN_KINDS: dict[int, type[str]] = {1: Raised, 2: Lowered}


@dataclass(frozen=True)
class CellFont:
    symbols: str = ""  # The font's name, if it draws symbols in place of letters.
    script: int = 0  # As Excel numbers them: 1 is raised and 2 lowered.
    is_struck: bool = False

    @classmethod
    def of(cls, name: str, script: int, is_struck: bool) -> "CellFont | None":
        """The font, or None if it leaves text as it is."""
        symbols = name if is_symbol_font(name) else ""
        return cls(symbols, script, is_struck) if symbols or script or is_struck else None

    def run(self, text: str) -> str:
        """The text as a run for `join_text`."""
        if self.symbols:
            text = symbol_text(text, self.symbols)
        if self.is_struck:
            return Struck(text)
        return RUN_KINDS.get(self.script, str)(text)


@dataclass(frozen=True)
class CellStyle:
    format: NumberFormat
    font: CellFont | None = None

    @cached_property
    def is_plain(self) -> bool:
        return self.format.kind == "general" and not self.font

    @classmethod
    def of(cls, format_id: int, codes: dict[int, str], font: CellFont | None) -> "CellStyle":
        """`codes` are the number formats that the workbook spells out."""
        return cls(number_format(codes.get(format_id) or BUILT_IN_FORMATS.get(format_id, "")), font)


PLAIN_CELL_STYLE = CellStyle(NumberFormat())


class RichText(str):
    """Text whose runs had fonts of their own, so the cell's font does not apply to it again."""


def join_runs(runs: Iterable[tuple[str, CellFont | None]]) -> RichText:
    return RichText(join_text(font.run(text) if font else text for text, font in runs))


def text_with_runs(
    text: str, starts: Sequence[tuple[int, CellFont | None]], first_font: CellFont | None = None
) -> str:
    """Binary workbooks give a whole text, and the UTF-16 place at which each font starts."""
    if not starts:
        return text
    units = text.encode("utf-16-le", "surrogatepass")
    bounds = pairwise([(0, first_font), *starts, (len(units), None)])
    return join_runs(
        (units[2 * start : 2 * end].decode("utf-16-le", "replace"), font)
        for (start, font), (end, _) in bounds
    )
