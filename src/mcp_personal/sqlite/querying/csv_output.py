"""Rows as CSV. NULL is an empty cell and empty text is "", which the csv module cannot write."""

import base64
import re
from collections.abc import Iterable, Sequence

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.text import Result
from mcp_personal.sqlite.values import json_cell

NEEDS_CSV_QUOTES = re.compile(r'[",\r\n]')
# What a spreadsheet would run. A negative number is only a number to it.
FORMULA_START = re.compile(r"(?!-[0-9.]+\Z)[=+\-@\t\r]")


def csv_cell(value: object) -> str:
    if isinstance(value, str):
        if value and not NEEDS_CSV_QUOTES.search(value):
            return value
        return '"' + value.replace('"', '""') + '"'
    if isinstance(value, bytes):
        return base64.b64encode(value).decode() or '""'
    return "" if value is None else str(json_cell(value))


def csv_line(row: Iterable[object]) -> str:
    # Readers skip an empty line, which a lone NULL would make.
    return (",".join(map(csv_cell, row)) or '""') + "\n"


def keep_as_text(value: object) -> object:
    if isinstance(value, str) and FORMULA_START.match(value):
        warn("Text that a spreadsheet would run as a formula got a leading '. --raw leaves it off.")
        return f"'{value}"
    return value


def stream_csv(
    columns: list[str], rows: Iterable[Sequence[object]], offset: int, limit: int, raw: bool
) -> Result:
    """Print the rows as they come. Returns the way to go on, if `limit` left any."""
    call = CALL.get()
    call.stream(csv_line(columns if raw else map(keep_as_text, columns)))
    for count, row in enumerate(rows):
        if limit and count == limit:
            return {"truncated": True, "next_offset": offset + limit}
        call.stream(csv_line(row if raw else map(keep_as_text, row)))
    return {}
