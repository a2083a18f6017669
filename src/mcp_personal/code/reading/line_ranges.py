"""Ranges of lines as callers type them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from mcp_personal.core.arguments import check_argument
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result, brief

LINES_AROUND = 20
OTHER_LINE_ARGUMENTS = ("start_line", "end_line", "offset", "limit")
LINE_RANGE = re.compile(r"L?([0-9]{1,15})?\s*(?:(-|–|:|,|\.\.|to)\s*L?([0-9]{1,15})?)?")


class LineRange(NamedTuple):
    """Counted from 1, both ends included. A negative `first` counts from the file's end."""

    first: int = 1
    last: int | None = None
    needed: int = 0  # A line that the file must have.
    is_around: bool = False  # Only the `needed` line was asked for.

    def within(self, total: int) -> tuple[int, int]:
        """Its first and last line in a file of so many lines."""
        first = max(1, total + 1 + self.first) if self.first < 0 else self.first
        return first, min(self.last or total, total)


def split_line_ranges(text: str) -> list[str]:
    """`494-515,546-571` is two ranges, but `120,180` is one, as in sed."""
    text = text.strip().strip("[]()")
    if LINE_RANGE.fullmatch(text.strip()):
        return [text]
    return [part for part in re.split("[,;]", text) if part.strip()] or [text]


def parse_line_ranges(text: str) -> list[LineRange]:
    return [parse_line_range(part) for part in split_line_ranges(text)]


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
    separator = match[2]
    if first is None:
        if not last:
            raise ToolError("lines asks for the last 0 lines. Give a count such as -50.")
        return LineRange(-last) if separator == "-" else LineRange(1, last)
    if last is not None and last < first:
        raise ToolError(f"The range {text.strip()} is reversed. Give {last}-{first}.")
    if last == 0 or (first == 0 and not separator):
        raise ToolError("Lines count from 1. Give a range such as 1-50.")
    if not separator:
        return LineRange(max(1, first - LINES_AROUND), first + LINES_AROUND, first, is_around=True)
    return LineRange(max(1, first), last, needed=first)


def with_lines_argument(arguments: Result) -> Result:
    """Other tools take `start_line` and `end_line`, or `offset` and `limit`, so callers do too."""
    numbers = {
        name: check_argument(name, arguments[name], {"type": "integer"})
        for name in OTHER_LINE_ARGUMENTS
        if arguments.get(name) is not None
    }
    rest = {name: value for name, value in arguments.items() if name not in OTHER_LINE_ARGUMENTS}
    if rest.get("lines") and isinstance(rest["lines"], list):
        rest["lines"] = ",".join(map(str, rest["lines"]))
    if not numbers:
        return rest
    if rest.get("lines"):
        raise ToolError(f"Give only lines, not also {' and '.join(numbers)}.")
    first = numbers.get("start_line") or numbers.get("offset") or 1
    last = numbers.get("end_line", "")
    if not last and numbers.get("limit"):
        last = first + numbers["limit"] - 1
    return rest | {"lines": f"{first}-{last}"}


def merged_spans(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """The same lines in the file's order, each once."""
    merged: list[tuple[int, int]] = []
    for first, last in sorted(spans):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged


def format_spans(spans: Iterable[tuple[int, int]]) -> str:
    return ",".join(f"{first}-{last}" for first, last in spans)
