"""A definition as a match: its whole text or, for a large class, an outline of its members."""

from collections.abc import Iterable

from mcp_personal.code.finding.ranking import Definition
from mcp_personal.code.source_files import SourceFile, grammar_of
from mcp_personal.code.symbols import LABEL_KINDS, TYPE_KINDS, VALUE_KINDS, Symbol
from mcp_personal.core.calls import CALL
from mcp_personal.core.text import MAX_FIELD_CHARS, Result
from mcp_personal.core.text_files import window

MAX_DEFINITION_LINES = 150
MAX_DEFINITION_CHARS = 15_000
OUTLINED_KINDS = {*TYPE_KINDS, *LABEL_KINDS, "extension", "namespace"}


def definition_match(file: str, definition: Definition, with_body: bool) -> Result:
    symbol = definition.symbol
    return {
        "file": file,
        "line": symbol.line,
        "end_line": symbol.end_line,
        "kind": symbol.kind,
        "name": symbol.name,
        "parent": symbol.parent,
        "content": definition_text(file, symbol) if with_body else symbol.signature,
    }


def definition_text(file: str, symbol: Symbol) -> str:
    grammar = grammar_of(file)
    if not grammar:  # Its first line has just been edited.
        return symbol.signature
    source = SourceFile.read(file, grammar)
    is_long = symbol.end_line - symbol.start_line >= MAX_DEFINITION_LINES
    if is_long and symbol.kind in OUTLINED_KINDS and (members := members_of(source, symbol)):
        return outline_of_members(symbol, members)
    return first_lines_of(source, symbol)


def lines_within_body_limit(lines: Iterable[str]) -> list[str]:
    room = min(MAX_DEFINITION_CHARS, CALL.get().budget / 2)
    shown: list[str] = []
    for line in lines:
        room -= len(line) + 1
        if room < 0 or len(line) > MAX_FIELD_CHARS or len(shown) == MAX_DEFINITION_LINES:
            break
        shown.append(line)
    return shown


def first_lines_of(source: SourceFile, symbol: Symbol) -> str:
    if text := source.minified_text(symbol):
        return window(text)
    lines = source.text.split(b"\n", symbol.end_line)[symbol.start_line - 1 : symbol.end_line]
    shown = lines_within_body_limit(line.decode().rstrip() for line in lines)
    if not shown:  # It is minified.
        return symbol.signature
    following = symbol.start_line + len(shown)
    if following <= symbol.end_line:
        shown.append(f"... (read_file has the rest: lines {following}-{symbol.end_line})")
    return "\n".join(shown)


def members_of(source: SourceFile, symbol: Symbol) -> list[Symbol]:
    return [
        member
        for member in source.symbols([symbol.line])
        if member.owners == (*symbol.owners, symbol.name)
        and symbol.start_line <= member.line <= symbol.end_line
    ]


def outline_of_members(symbol: Symbol, members: list[Symbol]) -> str:
    """Where there is no room for all the members, fields and constants give way."""
    shown = outline_lines(members)
    if len(shown) < len(members):
        shown = outline_lines([m for m in members if m.kind not in VALUE_KINDS] or members)
    if left_out := len(members) - len(shown):
        shown.append(f"  and {left_out:,} more, which list_symbols shows")
    note = "... (an outline, with each member's lines; read_file has the text)"
    return "\n".join([symbol.signature, *shown, note])


def outline_lines(members: list[Symbol]) -> list[str]:
    return lines_within_body_limit(f"  {line_span(m)} {m.signature}" for m in members)


def line_span(symbol: Symbol) -> str:
    return (
        str(symbol.line) if symbol.line == symbol.end_line else f"{symbol.line}-{symbol.end_line}"
    )
