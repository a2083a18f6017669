"""`list_symbols` for one file."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from mcp_personal.code.reading.files import TextFile
from mcp_personal.code.symbols import Symbol
from mcp_personal.core.calls import warn
from mcp_personal.core.paging import paged
from mcp_personal.core.text import Result

MAX_OUTLINE_KEYS = 100


def outline_page(file: TextFile, offset: int, signatures: bool) -> Result:
    source = file.source()
    symbols: Iterable[Symbol] = source.symbols()
    if not source.grammar.is_code:
        symbols = without_deep_keys(list(symbols))
    entries = (outline_entry(symbol, signatures) for symbol in islice(symbols, offset, None))
    return paged("symbols", entries, offset, 0)


def outline_entry(symbol: Symbol, with_signature: bool) -> Result:
    entry = {
        "name": symbol.name,
        "kind": symbol.kind,
        "line": symbol.line,
        "end_line": symbol.end_line,
        "parent": symbol.parent,
    }
    return entry | {"signature": symbol.signature} if with_signature else entry


def without_deep_keys(symbols: list[Symbol]) -> list[Symbol]:
    """A list of every key would be longer than the file. Keep the outer levels that make few."""
    counts = Counter(len(symbol.owners) for symbol in symbols if symbol.kind == "key")
    deepest = min(counts, default=0)
    for depth in sorted(counts):
        if sum(count for level, count in counts.items() if level <= depth) <= MAX_OUTLINE_KEYS:
            deepest = depth
    kept = [symbol for symbol in symbols if symbol.kind != "key" or len(symbol.owners) <= deepest]
    if left_out := len(symbols) - len(kept):
        warn(f"{left_out:,} deeper keys are not listed. read_file takes any key as symbol: a.b.c")
    return kept
