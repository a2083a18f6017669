"""Reads CSV files: a whole one, or only the rows of a long one that are asked for."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO

from mcp_personal.core.encodings import encoding_of
from mcp_personal.documents.contents import (
    DEFAULT_READ_OPTIONS,
    Contents,
    Passage,
    ReadOptions,
    Section,
)
from mcp_personal.documents.tables import found_passages, sheet_tables
from mcp_personal.tables.delimited import DelimitedText
from mcp_personal.tables.grids import NumberedRow
from mcp_personal.tables.layout import find_tables

LONG_CSV_BYTES = 2_000_000  # A longer file is read in parts by read_document.
ENCODING_SAMPLE_BYTES = 1_000_000
UNPAIRED_QUOTES = "Its quotes do not pair up, so each line was read as one row."


def csv_contents(
    text: DelimitedText, passages_of: Callable[[Iterator[NumberedRow]], list[Passage]]
) -> Contents:
    try:
        return Contents([Section({}, passages_of(text.rows()))])
    except csv.Error:
        return Contents([Section({}, passages_of(text.rows_by_line()))], [UNPAIRED_QUOTES])


def read_csv(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    text = DelimitedText(io.BytesIO(data), encoding_of(data) or "utf-8", errors="replace")
    return csv_contents(text, sheet_tables)


@dataclass
class RowWindow:
    """Takes the rows in `span` until they make `chars_left` characters."""

    span: range
    chars_left: float
    is_past: bool = False

    def rows_of(self, body: Iterable[NumberedRow]) -> Iterator[NumberedRow]:
        row = None
        for row in body:
            if row[0] >= self.span.stop or self.chars_left < 0:
                self.is_past = True
                return
            if row[0] >= self.span.start:
                self.chars_left -= sum(len(" ".join(cell.split())) + 3 for cell in row[1])
                yield row
        if row and row[0] < self.span.start:  # So that an error can say which row is the last.
            yield row

    def passages(self, rows: Iterator[NumberedRow]) -> list[Passage]:
        passages = []
        for top, body in find_tables(rows):
            passages += found_passages(top, self.rows_of(body), is_whole=False)
            if self.is_past:
                break
        return passages


def sample_encoding(file: IO[bytes]) -> str:
    """The encoding of a long file, judged by its first block that is not plain ASCII."""
    while block := file.read(ENCODING_SAMPLE_BYTES):
        if not block.isascii() or b"\0" in block:
            return encoding_of(block + file.readline(1_000)) or "utf-8"
    return "utf-8"


def read_csv_rows(file: IO[bytes], span: range, max_chars: float) -> Contents:
    """The rows in `span` under their heads, until they are longer than `max_chars` as Markdown.

    The rows before them are passed over, and those after them are not parsed.
    """
    text = DelimitedText(file, sample_encoding(file), errors="replace")
    return csv_contents(text, lambda rows: RowWindow(span, max_chars).passages(rows))
