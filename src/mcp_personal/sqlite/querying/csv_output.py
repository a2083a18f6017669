"""Rows as CSV. NULL is an empty cell and empty text is "", which the csv module cannot write."""

import base64
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.text import Result
from mcp_personal.sqlite.values import json_cell

CSV_BATCH_ROWS = 1_000
CSV_BATCH_CHARS = 1_000_000  # About. Long rows come in smaller batches, to keep memory flat.
NEEDS_CSV_QUOTES = re.compile(r'[",\r\n]')
# What a spreadsheet would run. A negative number is only a number to it.
FORMULA_START = re.compile(r"(?!-[0-9.]+\Z)[=+\-@\t\r]")
# In cells that each stand between two NULs: one that is empty, or that may start a formula.
EMPTY_OR_FORMULA = re.compile(r"\x00[\x00=+\-@\t]")


def csv_cell(value: object) -> str:
    if isinstance(value, str):
        if value and not NEEDS_CSV_QUOTES.search(value):
            return value
        return '"' + value.replace('"', '""') + '"'
    if isinstance(value, bytes):
        return base64.b64encode(value).decode() or '""'
    return "" if value is None else str(json_cell(value))


def guarded_csv_cell(value: object) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    text = base64.b64encode(value).decode() if isinstance(value, bytes) else value
    if isinstance(text, str) and FORMULA_START.match(text):
        advice = "An .xlsx export needs none." if CALL.get().served else "--raw leaves it off."
        warn(f"Text that a spreadsheet would run as a formula got a leading '. {advice}")
        return csv_cell(f"'{text}")
    return csv_cell(text)


def csv_line(row: Iterable[object]) -> str:
    # Readers skip an empty line, which a lone NULL would make.
    return (",".join(map(csv_cell, row)) or '""') + "\n"


def csv_column(values: Sequence[Any], raw: bool) -> Iterable[str]:
    """The cells of one column. Most columns can be checked whole, which is much faster."""
    types = set(map(type, values))
    if types == {int}:
        return map(str, values)
    if types == {float} and sum(values) * 0 == 0:  # An infinity would make that NaN.
        return map(repr, values)
    if types == {str}:
        joined = "\0".join(["", *values, ""])
        if not any(mark in joined for mark in '",\r\n') and not EMPTY_OR_FORMULA.search(joined):
            return values
    return map(csv_cell if raw else guarded_csv_cell, values)


def csv_batches(rows: Iterable[Sequence[object]], raw: bool) -> Iterator[str]:
    """The rows as a file's text, many lines at a time. With `raw`, formulas are not guarded."""
    rest = iter(rows)
    size = 1
    while batch := list(islice(rest, size)):
        columns = [csv_column(values, raw) for values in zip(*batch, strict=True)]
        lines = map(",".join, zip(*columns, strict=True))
        text = "\n".join([line or '""' for line in lines]) + "\n"
        yield text
        size = max(1, min(2 * size, CSV_BATCH_ROWS, size * CSV_BATCH_CHARS // len(text)))


def stream_csv(
    columns: list[str], rows: Iterator[Sequence[object]], offset: int, limit: int, raw: bool
) -> Result:
    """Print the rows as they come. Returns the way to go on, if `limit` left any."""
    call = CALL.get()
    for part in ([columns], islice(rows, limit or None)):
        for text in csv_batches(part, raw):
            call.stream(text)
    if next(rows, None):
        return {"truncated": True, "next_offset": offset + limit}
    return {}
