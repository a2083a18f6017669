"""Reads CSV and TSV files."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from itertools import dropwhile, islice

from mcp_personal.core.errors import ToolError
from mcp_personal.sqlite.table_files.layout import table_from_rows
from mcp_personal.sqlite.table_files.table import FileTable, table_text

# Of two that fit equally well the first wins, since commas are also common inside values.
DELIMITERS = "\t;,|"
SAMPLE_LINES = 200
DITTO_CELL = re.compile(r'(?:^|\t)"(?:\t|\r?$)')


def delimiter_score(lines: list[str], delimiter: str) -> float:
    """The share of rows that it splits into equally many cells, or 0 if it is only in values."""
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    lengths = [len(row) for row in rows if "".join(row).strip()]
    below_title = list(dropwhile(lambda length: length == 1, lengths))
    counts = Counter(length for length in below_title if length > 1)
    agreeing = max(counts.values(), default=0)
    is_enough = agreeing >= 2 or (agreeing == 1 and lengths[0] > 1)
    if not is_enough or 2 * below_title.count(1) > len(below_title):
        return 0
    return agreeing / len(lengths)


def find_delimiter(lines: list[str]) -> str:
    """csv.Sniffer is misled by a title, and by decimal commas."""
    scores = {delimiter: delimiter_score(lines, delimiter) for delimiter in DELIMITERS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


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
    else:
        text.seek(0)
        if delimiter == "\t" and b'"' in data and any(map(DITTO_CELL.search, text)):
            table.note('a lone " opened a quoted value. If it is a ditto mark, rows were joined.')
    table.notes += notes
    return [table]
