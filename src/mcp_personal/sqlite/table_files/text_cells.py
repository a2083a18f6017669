"""A column of text cells, held compactly and tested a batch at a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache


@cache
def every_cell(pattern: str) -> re.Pattern[str]:
    """Matches a chunk in which each cell is empty or matches `pattern`."""
    return re.compile(rf"(?:(?:{pattern})?\0)*+")


@dataclass
class TextCells:
    """A column's cells, as one string a batch with a NUL after each cell.

    That takes a tenth of the memory of separate strings, and one pattern checks a whole batch.
    """

    chunks: list[str] = field(default_factory=list)
    trimmed: bool = False

    def add(self, cells: Sequence[str]) -> None:
        given = "\0".join(cells)
        chunk = "\0".join(map(str.strip, cells))
        if chunk.count("\0") >= len(cells):  # Padding, as fixed-width exports leave.
            chunk = "\0".join(cell.replace("\0", "").strip() for cell in cells)
        self.trimmed |= len(chunk) < len(given)
        self.chunks.append(chunk + "\0")

    def values(self) -> Iterator[str]:
        """The cells that are not empty."""
        for chunk in self.chunks:
            yield from filter(None, chunk.split("\0"))

    def is_empty(self) -> bool:
        return not any(chunk.strip("\0") for chunk in self.chunks)

    def has(self, pattern: str) -> bool:
        return any(re.search(pattern, chunk) for chunk in self.chunks)

    def all_match(self, pattern: str) -> bool:
        return all(map(every_cell(pattern).fullmatch, self.chunks))

    def first_other_than(self, pattern: str) -> str:
        for chunk in self.chunks:
            if (start := every_cell(pattern).match(chunk)) and start.end() < len(chunk):
                return chunk[start.end() :].partition("\0")[0]
        return ""

    def first_matching(self, pattern: str) -> str:
        found = (re.search(rf"\0({pattern})\0", "\0" + chunk) for chunk in self.chunks)
        return next((match[1] for match in found if match), "")

    def without(self, pattern: str) -> "TextCells":
        """The cells, with those emptied that match `pattern`."""
        whole_cell = re.compile(rf"\0(?:{pattern})(?=\0)")
        return TextCells([whole_cell.sub("\0", "\0" + chunk)[1:] for chunk in self.chunks])

    def mapped(self, convert: Callable[[str], str]) -> "TextCells":
        batches = (chunk.split("\0") for chunk in self.chunks)
        return TextCells(["\0".join(cell and convert(cell) for cell in cells) for cells in batches])

    def long_values(self) -> Iterator[str]:
        """The numbers that SQLite may be unable to hold: long ones, and far exponents."""
        for chunk in self.chunks:
            yield from re.findall(r"\0([^\0]{16,}|[^\0eE]*+[eE][-+]?[0-9]{3})", "\0" + chunk)

    def with_decimal_points(self, groups: str, decimal: str) -> "TextCells":
        table = str.maketrans(decimal, ".", groups)
        return TextCells([chunk.translate(table) for chunk in self.chunks])

    def batches(self, convert: Callable[[str], object] | None = None) -> Iterator[Sequence[object]]:
        """The values to store. An empty cell is NULL."""
        for chunk in self.chunks:
            cells = chunk[:-1].split("\0")
            if "\0\0" in chunk or not cells[0]:
                yield [(convert or str)(cell) if cell else None for cell in cells]
            else:
                yield list(map(convert, cells)) if convert else cells
