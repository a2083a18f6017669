"""A ranked passage as a match: a whole definition, the part of a long one, or one line."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mcp_personal.code.display import show_definition
from mcp_personal.code.source_files import source_text
from mcp_personal.code_search.ranking.order import RankedPassage
from mcp_personal.core.calls import warn
from mcp_personal.core.text import Result
from mcp_personal.core.text_files import window

# The most lines of code of the first matches. The others have one line each.
SHOWN_LINES_BY_RANK = (100, 40, 40)
MAX_SHOWN_LINE_CHARS = 300
MAX_ONE_LINE_CHARS = 140


def trimmed_lines(lines: Sequence[str], first: int, last: int) -> list[str]:
    return [window(line.rstrip(), size=MAX_SHOWN_LINE_CHARS) for line in lines[first - 1 : last]]


def code_around(lines: Sequence[str], first: int, last: int, best: int, size: int) -> str:
    """Lines `first` to `last`. If they are over `size`, the first and those around `best`."""
    if last - first < size:
        return "\n".join(trimmed_lines(lines, first, last))
    size = min(size, SHOWN_LINES_BY_RANK[-1])
    start = max(first, min(best - size // 2, last - size + 1))
    end = start + size - 1
    shown = trimmed_lines(lines, start, end)
    if start > first + 2:
        shown[:0] = [*trimmed_lines(lines, first, first), f"... (lines {first + 1}-{start - 1})"]
    else:
        shown[:0] = trimmed_lines(lines, first, start - 1)
    if end < last:
        shown.append(f"... (read_file has the rest: lines {end + 1}-{last})")
    return "\n".join(shown)


def passage_match(file: Path, ranked: RankedPassage, rank: int) -> Result:
    first, last, symbol = ranked.passage
    has_code = rank < len(SHOWN_LINES_BY_RANK)
    lines = source_text(file.read_bytes()).split("\n") if has_code or not symbol else []
    if symbol:
        first, last = symbol.start_line, symbol.end_line
    else:
        filled = [n for n, text in enumerate(lines[first - 1 : last], first) if text.strip()]
        first, last = (filled[0], filled[-1]) if filled else (first, last)
    if has_code:
        content = code_around(lines, first, last, ranked.best_line, SHOWN_LINES_BY_RANK[rank])
    elif symbol:
        content = window(symbol.signature, size=MAX_ONE_LINE_CHARS)
    else:
        first = max(first, ranked.best_line)
        content = window("".join(lines[first - 1 : first]).strip(), size=MAX_ONE_LINE_CHARS)
    return {
        "file": str(file),
        "line": symbol.line if symbol else first,
        "end_line": last,
        "name": symbol.name if symbol else None,
        "parent": symbol.parent if symbol else None,
        "content": content,
    }


def passage_matches(root: Path, passages: Iterable[RankedPassage], offset: int) -> Iterator[Result]:
    for rank, ranked in enumerate(passages, offset):
        try:
            yield passage_match(root / ranked.path, ranked, rank)
        except OSError as error:
            warn(f"Skipped {root / ranked.path}: {error.strerror}")


def show_found_code(result: Result) -> str:
    return "\n".join(map(show_definition, result["matches"])) or "No matches."
