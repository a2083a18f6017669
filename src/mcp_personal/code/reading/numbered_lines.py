"""`read_file`: as many of the wanted lines as a reply holds, from a file of any size."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing

from mcp_personal.code.reading.files import TextFile, add_guess
from mcp_personal.code.reading.line_ranges import (
    LineRange,
    format_spans,
    merged_spans,
    parse_line_ranges,
)
from mcp_personal.code.reading.symbol_ranges import (
    enclosing_names,
    minified_excerpts,
    named_symbols,
)
from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.encodings import encoding_of
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import MAX_FIELD_CHARS, Result, encode
from mcp_personal.core.text_files import window
from mcp_personal.search.file_lines import FIELD_BYTES, FileLines
from mcp_personal.search.hints import warn_of_cr_line_ends

MAX_READ_CHARS = 10_000_000  # Where there is no reply budget.
ENCODING_CONTEXT_BYTES = 100_000  # On each side of the first line that is not UTF-8.
LONG_LINE_ADVICE = (
    "Very long lines are cut, at `...`. search_content shows the part around a match."
)


def read_text(file: TextFile, lines: str, symbol: str) -> Result:
    """The lines or the symbols that a caller typed, or else the file from its start."""
    if not symbol:
        ranges = parse_line_ranges(lines)
        return read_line_ranges(file, ranges, with_enclosing=bool(lines))
    try:
        return read_definitions(file, symbol)
    except ToolError as error:
        add_guess(error, lambda near: read_definitions(file, near))
        raise


def read_definitions(file: TextFile, typed: str) -> Result:
    """Each named definition, with its doc comment and decorators."""
    source = file.source()
    symbols = named_symbols(source, typed)
    ranges = [LineRange(symbol.doc_line, symbol.end_line) for symbol in symbols]
    return read_line_ranges(file, ranges, excerpts=minified_excerpts(source, symbols))


def read_line_ranges(
    file: TextFile,
    ranges: Sequence[LineRange],
    with_enclosing: bool = False,
    excerpts: Mapping[int, str] | None = None,
) -> Result:
    """`excerpts` are shown in place of the lines with their numbers."""
    if file.data is None:
        warn_of_cr_line_ends(file.path)
    with closing(file.open_lines()) as lines:
        total = lines.line_at(lines.size - 1) if lines.size else 0
        needed = max(wanted.needed for wanted in ranges)
        if needed > max(total, 1):
            raise ToolError(
                f"{file.path} has {total:,} lines, so none is number {needed:,}. "
                "Give a smaller number, or -50 for the last fifty."
            )
        spans = merged_spans(wanted.within(total) for wanted in ranges)
        result: Result = {
            "file": file.path,
            "start_line": spans[0][0],
            "end_line": spans[-1][1],
            "total_lines": total,
        }
        if with_enclosing and (names := enclosing_names(file, ranges, total)):
            result["enclosing"] = ", ".join(names)
        fields = result | {"next_lines": format_spans(spans)}
        shown = lines_that_fit(decoded_lines(lines, spans), fields, excerpts or {})
    end_line = max(shown, default=0)
    result["end_line"] = end_line
    if rest := [(max(first, end_line + 1), last) for first, last in spans if last > end_line]:
        result |= {"truncated": True, "next_lines": format_spans(rest)}
    return result | {"content": "\n".join(shown.values())}


def decoded_lines(file: FileLines, spans: Iterable[tuple[int, int]]) -> Iterator[tuple[int, str]]:
    """Each line with its number. Of a very long one, no more is read than could be shown."""
    encoding = ""  # Of the lines that are not UTF-8.
    for first, last in spans:
        start = file.start_of(first)
        for number in range(first, last + 1):
            data, line_end, _ = file.read(start, start + FIELD_BYTES + 1).partition(b"\n")
            text = data.decode(errors="replace")
            # A cut may split the last letter, which says nothing about the encoding.
            if "\ufffd" in text[: None if line_end else -1] and "\ufffd".encode() not in data:
                encoding = encoding or encoding_around(file, start)
                text = data.decode(encoding, "replace")
            yield number, text.removesuffix("\r")
            start = start + len(data) + 1 if line_end else file.start_of(number + 1)


def encoding_around(file: FileLines, position: int) -> str:
    start = max(0, position - ENCODING_CONTEXT_BYTES)
    encoding = encoding_of(file.read(start, position + ENCODING_CONTEXT_BYTES)) or "utf-8"
    warn(f"Some lines are not valid UTF-8. They were read as {encoding}.")
    return encoding


def lines_that_fit(
    lines: Iterator[tuple[int, str]], fields: Result, excerpts: Mapping[int, str]
) -> dict[int, str]:
    """The lines as they are shown, by their numbers."""
    room = min(CALL.get().room(fields | {"content": 2 * LONG_LINE_ADVICE}), MAX_READ_CHARS)
    shown: dict[int, str] = {}
    excerpt_chars = int(room / 2)  # Escaping may double its size.
    for number, whole_line in lines:
        text = excerpts.get(number, whole_line)
        size = excerpt_chars if number in excerpts else MAX_FIELD_CHARS
        line = f"{number}\t{window(text, size=size)}"
        room -= len(encode(line))  # Its two quotes stand for the escaped line end.
        if room < 0 and shown:
            break
        shown[number] = line
        if len(text) > size:
            warn(LONG_LINE_ADVICE)
    return shown
