"""Regex and keyword search."""

import json
import os
import re
from base64 import b64decode
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result
from mcp_personal.core.text_files import window
from mcp_personal.search.flags import check_length
from mcp_personal.search.rg import SearchScope
from mcp_personal.search.walking import spellings
from mcp_personal.system.processes import split_records


def pattern_args(pattern: str, literal: bool, case: str) -> list[str]:
    if not pattern or "\n" in pattern:
        raise ToolError(
            "Give one line of text to look for. For terms on different lines, use "
            "fuzzy_search_content with multiline=true."
        )
    texts = spellings(check_length("The query", pattern), literal)
    return [case, "--crlf", *["--fixed-strings"] * literal, *(f"--regexp={t}" for t in texts)]


def count_matches(scope: SearchScope, args: Sequence[str]) -> dict[str, int]:
    """A count for each file that matches, in path order."""
    try:
        text = os.fsdecode(b"".join(scope.run(*args)))
    except ToolError as error:
        cause = str(error).partition("\n\nConsider")[0]  # rg names flags that are not offered.
        advice = "\nFix the regex, or set literal=true. A match must lie within one line."
        raise ToolError(cause + advice * ("regex" in cause)) from None
    counts = re.findall(r"\./([^\0]*)\0(\d+)\r?\n", text)
    return {path: int(count) for path, count in sorted(counts) if scope.covers(path)}


def rg_messages(scope: SearchScope, args: Sequence[str]) -> Iterator[Result]:
    """rg's JSON messages for named files, which one thread takes in the order given."""
    return map(json.loads, split_records(scope.run("--json", "--threads=1", "--text", *args), "\n"))


def message_bytes(value: dict[str, str]) -> bytes:
    return value["text"].encode() if "text" in value else b64decode(value["bytes"])


def message_line(data: Result) -> str:
    line = message_bytes(data["lines"])
    first = next(iter(data["submatches"]), {"start": 0, "end": 0})
    start, end = (
        len(line[: first[key]].decode(errors="replace").lstrip()) for key in ("start", "end")
    )
    return window(line.decode(errors="replace").strip(), start, end)


def regex_matches(scope: SearchScope, args: Sequence[str], context: int) -> Iterator[Result]:
    """Matches with their context. A line near two matches goes to the earlier one."""
    match: Result = {}
    before: list[str] = []
    for message in rg_messages(scope, [f"--context={context}", *args]):
        kind, data = message["type"], message["data"]
        if kind == "context":
            follows = match and data["line_number"] <= match["line"] + context
            (match["after"] if follows else before).append(message_line(data))
        elif match:
            yield match
            match = {}
        if kind == "match":
            path = os.path.join(scope.root, os.fsdecode(message_bytes(data["path"]))[2:])
            match = {"file": path, "line": data["line_number"], "content": message_line(data)}
            match, before = match | {"before": before, "after": []}, []


def regex_page(
    scope: SearchScope, args: Sequence[str], counts: dict[str, int], context: int, offset: int
) -> Iterator[Result]:
    """The matches from `offset` on. The counts tell which files need not be read again."""
    starts = [0, *accumulate(counts.values())]
    first = bisect_right(starts, offset) - 1
    matches = regex_matches(scope.only(list(counts)[first:]), args, context)
    return islice(matches, offset - starts[first], None)
