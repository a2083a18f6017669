"""The lines that `history` follows, given as a symbol or as numbers in the file as it is now."""

from difflib import SequenceMatcher
from pathlib import Path

from mcp_personal.code.finding.lookup import definitions_page
from mcp_personal.code.reading.files import TextFile, existing_text_file
from mcp_personal.code.reading.line_ranges import (
    format_spans,
    merged_spans,
    parse_line_range,
    split_line_ranges,
)
from mcp_personal.code.reading.symbol_ranges import named_symbols
from mcp_personal.code.symbols import Symbol
from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.history.repository import Repository
from mcp_personal.search.programs.rg import new_scope

REMOVED_ADVICE = "To find the commit that removed it, give it as query."
MAX_FOLLOWED_RANGES = 30  # Each takes a run of git.


def file_defining(folder: Path, symbol: str) -> Path:
    page = definitions_page(new_scope(folder), symbol, 0, 5)
    files = list(dict.fromkeys(m["file"] for m in page["matches"] if m["kind"] != "text"))
    if not files:
        details = {"suggestions": page["suggestions"]} if "suggestions" in page else {}
        raise ToolError(
            f"Nothing under {folder} defines {brief(symbol, 80)!r} now. {REMOVED_ADVICE}", **details
        )
    if files[1:]:
        warn(f"This is {symbol} in {files[0]}. For another, give its path: {', '.join(files[1:])}.")
    return Path(files[0])


def bare_lines(content: bytes) -> list[bytes]:
    """Without their ends, which git may have converted on checkout."""
    return content.replace(b"\r\n", b"\n").removesuffix(b"\n").split(b"\n")


def typed_span(lines: str, total: int) -> tuple[int, int]:
    """Unlike in `read_file`, one number means that line alone."""
    wanted = parse_line_range(lines)
    if wanted.needed > total:
        raise ToolError(f"The file has {total:,} lines, so none is number {wanted.needed:,}.")
    return (wanted.needed, wanted.needed) if wanted.is_around else wanted.within(total)


def span_before_edits(old: list[bytes], new: list[bytes], first: int, last: int) -> list[int]:
    """The numbers in `old` of the lines that became lines `first` to `last` of `new`."""
    if old == new:
        return [first, last]
    numbers: list[int] = []
    for tag, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes():
        overlap = range(max(start + 1, first), min(end, last) + 1)
        if overlap and tag == "equal":
            numbers += (number + old_start - start for number in overlap)
        elif overlap:
            numbers += range(old_start + 1, old_end + 1)
    return numbers


def symbols_to_follow(file: TextFile, symbol: str) -> list[Symbol]:
    source = file.source()
    try:
        return named_symbols(source, symbol)
    except ToolError as error:
        CALL.get().check()
        raise ToolError(f"{error} {REMOVED_ADVICE}", **error.details) from error


def line_log_options(
    repository: Repository, file: Path, committed_as: Path, symbol: str, lines: str
) -> list[str]:
    """A `-L` option of `git log` for each range or overload, in the lines as last committed."""
    if file.is_dir():
        raise ToolError(f"{file} is a folder. To follow lines, give their file as path.")
    text_file = existing_text_file(str(file))
    current = bare_lines(Path(text_file.path).read_bytes())
    if symbol:
        found = symbols_to_follow(text_file, symbol)
        spans = merged_spans((each.doc_line, each.end_line) for each in found)
    else:
        spans = merged_spans(typed_span(part, len(current)) for part in split_line_ranges(lines))
    if len(spans) > MAX_FOLLOWED_RANGES:
        raise ToolError(f"That is over {MAX_FOLLOWED_RANGES} ranges. Give fewer lines, or none.")
    committed = repository.file_at(repository.head, committed_as)
    options = []
    for first, last in spans:
        if committed and (old := span_before_edits(bare_lines(committed), current, first, last)):
            options.append(f"-L{old[0]},{old[-1]}:{repository.relative(committed_as)}")
    if not options:
        raise ToolError(
            f"Lines {format_spans(spans)} of {file} are not committed yet. show_changes shows them."
        )
    return options
