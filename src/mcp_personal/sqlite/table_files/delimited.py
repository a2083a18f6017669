"""Reads CSV and TSV files."""

import csv
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from mcp_personal.core.errors import ToolError
from mcp_personal.sqlite.table_files.layout import table_from_rows
from mcp_personal.sqlite.table_files.table import FileTable, table_text

# Of two that fit equally well the first wins, since commas are also common inside values.
DELIMITERS = "\t;,|"
SAMPLE_LINES = 200


def find_delimiter(lines: list[str]) -> str:
    """The delimiter that splits the most lines into equally many cells.

    csv.Sniffer is misled by a title, and by decimal commas.
    """

    def agreeing_rows(delimiter: str) -> int:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        lengths = Counter(len(row) for row in rows if row)
        agreeing = max((count for length, count in lengths.items() if length > 1), default=0)
        # One in a few values of a single column is no delimiter.
        return agreeing if agreeing >= lengths[1] or (agreeing >= 2 and delimiter == ",") else 0

    best = max(DELIMITERS, key=agreeing_rows)
    return best if agreeing_rows(best) else ","


def table_from_lines(name: str, lines: Iterable[str], delimiter: str, quoted: bool) -> FileTable:
    # Unless it is strict, the reader lets one open quote swallow the rest of the file.
    rows = csv.reader(
        lines,
        delimiter=delimiter,
        quotechar='"' if quoted else None,
        skipinitialspace=True,
        strict=True,
    )
    try:
        return table_from_rows(name, rows, point_is_decimal=delimiter != ";")
    except csv.Error as error:
        raise csv.Error(f"{error}, at line {rows.line_num}") from None


def delimited_tables(name: str, data: bytes) -> list[FileTable]:
    csv.field_size_limit(2**31 - 1)
    text, notes = table_text(data)
    delimiter = find_delimiter(list(islice(text, SAMPLE_LINES)))
    try:
        text.seek(0)
        table = table_from_lines(name, text, delimiter, quoted=True)
    except csv.Error as error:
        if delimiter != "\t":
            raise ToolError(
                f"A quote is not closed, or not doubled inside a value: {error}. Mend that quote."
            ) from None
        text.seek(0)  # Many programs write TSV with no quoting at all.
        table = table_from_lines(name, text, delimiter, quoted=False)
        table.note(f"quotes were read as plain text, since they do not pair up: {error}.")
    table.notes += notes
    return [table]
