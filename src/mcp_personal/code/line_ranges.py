"""Ranges of lines as callers type them, and reading one from a file of any size."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import MAX_FIELD_CHARS, Result, brief, encode
from mcp_personal.core.text_files import window
from mcp_personal.search.file_lines import FIELD_BYTES, FileLines
from mcp_personal.search.hints import warn_of_cr_line_ends

LINES_AROUND = 20
MAX_READ_CHARS = 10_000_000  # Where there is no reply budget.
LINE_RANGE = re.compile(r"L?([0-9]{1,15})?\s*(?:(-|–|:|,|\.\.)\s*L?([0-9]{1,15})?)?")


class LineRange(NamedTuple):
    """Counted from 1, both ends included. A negative `first` counts from the file's end."""

    first: int = 1
    last: int | None = None
    needed: int = 0  # A line that the file must have.


def parse_line_range(text: str) -> LineRange:
    if not text.strip():
        return LineRange()
    match = LINE_RANGE.fullmatch(text.strip())
    if not match or not (match[1] or match[3]):
        raise ToolError(
            f"lines is {brief(text, 80)!r}. Give one range: 120-180, 120- (to the end), "
            "120 (with the lines around it) or -50 (the last fifty)."
        )
    first, last = (int(number) if number else None for number in (match[1], match[3]))
    if first is None:
        if not last:
            raise ToolError("lines asks for the last 0 lines. Give a count such as -50.")
        return LineRange(-last) if match[2] == "-" else LineRange(1, last)
    if last is not None and last < first:
        raise ToolError(f"The range {text.strip()} is reversed. Give {last}-{first}.")
    if last == 0 or (first == 0 and not match[2]):
        raise ToolError("Lines count from 1. Give a range such as 1-50.")
    if not match[2]:
        return LineRange(max(1, first - LINES_AROUND), first + LINES_AROUND, needed=first)
    return LineRange(max(1, first), last, needed=first)


def lines_between(file: FileLines, first: int, last: int) -> Iterator[tuple[int, str]]:
    """Each line with its number. Of a very long one, no more is read than could be shown."""
    start = file.start_of(first)
    for number in range(first, last + 1):
        text, end, _ = file.read(start, start + FIELD_BYTES + 1).partition(b"\n")
        start = start + len(text) + 1 if end else file.start_of(number + 1)
        yield number, text.removesuffix(b"\r").decode(errors="replace")


def read_line_range(path: str, wanted: LineRange) -> Result:
    """As many of the wanted lines as the reply holds, numbered."""
    warn_of_cr_line_ends(path)
    with closing(FileLines(path)) as file:
        total = file.line_at(file.size - 1) if file.size else 0
        if wanted.needed > max(total, 1):
            raise ToolError(
                f"{path} has {total:,} lines, so none is number {wanted.needed:,}. "
                "Give a smaller number, or -50 for the last fifty."
            )
        first = max(1, total + 1 + wanted.first) if wanted.first < 0 else wanted.first
        last = min(wanted.last or total, total)
        result: Result = {"file": path, "start_line": first, "end_line": last, "total_lines": total}
        shown = lines_that_fit(lines_between(file, first, last), result)
    result["end_line"] = first + len(shown) - 1
    if result["end_line"] < last:
        result |= {"truncated": True, "next_lines": f"{first + len(shown)}-{last}"}
    return result | {"content": "\n".join(shown)}


def lines_that_fit(lines: Iterator[tuple[int, str]], fields: Result) -> list[str]:
    advice = "Very long lines are cut, at `...`. search_content shows the part around a match."
    room = min(CALL.get().room(fields | {"content": advice}), MAX_READ_CHARS)
    shown: list[str] = []
    for number, text in lines:
        line = f"{number}\t{window(text)}"
        room -= len(encode(line))  # Its two quotes stand for the escaped line end.
        if room < 0 and shown:
            break
        shown.append(line)
        if len(text) > MAX_FIELD_CHARS:
            warn(advice)
    return shown
