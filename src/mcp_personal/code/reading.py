"""One file for `read_file` and `list_symbols`: finding it, and the part that is asked for."""

import os
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from mcp_personal.code.definitions import symbol_rank
from mcp_personal.code.languages.table import GRAMMARS
from mcp_personal.code.line_ranges import LineRange
from mcp_personal.code.names import parse_symbol_name
from mcp_personal.code.near_names import closest_names
from mcp_personal.code.source_files import SourceFile, grammar_of
from mcp_personal.code.symbols import Symbol
from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result, brief
from mcp_personal.core.text_files import open_text
from mcp_personal.search.files.suggestions import MAX_SUGGESTIONS
from mcp_personal.search.hints import looking_for_hints
from mcp_personal.search.programs.rg import new_scope
from mcp_personal.system.paths import is_allowed, resolve_path

HEAD_CHARS = 8_192
PLACE_SUFFIX = re.compile(r"(.+?)(?::|#L)([0-9]+(?:-L?[0-9]+)?)(?::[0-9]+)?:?", re.DOTALL)
OFFICE_ENDING = re.compile(r"\.(?:(?:doc|ppt|xls)[xmb]?|od[tps]|epub|rtf)$", re.IGNORECASE)


def split_place(file: str) -> tuple[str, str]:
    """The path and the lines of `app.py:120`, unless a file has that whole name."""
    place = PLACE_SUFFIX.fullmatch(file)
    return (place[1], place[2]) if place and not resolve_path(file).exists() else (file, "")


def similar_files(missing: Path) -> list[str]:
    """Files of that name, or nearly, under the nearest folder that exists or the default one."""
    nearest, default = next(filter(Path.is_dir, missing.parents)), resolve_path(".")
    folders = [nearest, default] if default in nearest.parents else [nearest]
    with looking_for_hints():
        for folder in folders:
            if folder == folder.parent or not is_allowed(folder):
                continue
            paths = list(new_scope(folder).files())
            names = set(map(os.path.basename, paths))
            same_stem = [name for name in names if name.rpartition(".")[0] == missing.stem]
            near = [missing.name, *sorted(same_stem), *closest_names(missing.name, names)]
            if found := [folder / path for path in paths if os.path.basename(path) in near]:
                found.sort(
                    key=lambda p: (near.index(p.name), len(set(p.parts) ^ set(missing.parts)), p)
                )
                return list(map(str, found[:MAX_SUGGESTIONS]))
    return []


def tool_for_binary(path: Path) -> str | None:
    """What a file that is no text is, and what reads it."""
    with open_text(str(path)) as file:
        head = file.read(HEAD_CHARS)
    if head.lstrip().startswith("%PDF-"):
        return "a PDF. Read it with extract_pdf_pages or read_document"
    if head.startswith("SQLite format 3\0"):
        return "an SQLite database. Use the SQLite server's describe_database or query"
    if OFFICE_ENDING.search(path.name) and ("\0" in head or head.startswith("{\\rtf")):
        return "an office file or e-book. Read it with read_document"
    if "\0" in head:
        return "binary. Search it with search_keyword or, if an archive, fuzzy_search_documents"
    return None


def existing_text_file(file: str) -> str:
    path = resolve_path(file)
    if not path.exists():
        suggestions = similar_files(path)
        advice = (
            "Try one of the suggestions." if suggestions else "Find it with fuzzy_search_files."
        )
        details = {"suggestions": suggestions} if suggestions else {}
        raise ToolError(f"Path does not exist: {path}. {advice}", **details)
    if path.is_dir():
        raise ToolError(f"{path} is a folder. Give one file; fuzzy_search_files lists them.")
    if not path.is_file():
        raise ToolError(f"{path} is a pipe, socket or device. Give a regular file.")
    if advice_for_binary := tool_for_binary(path):
        raise ToolError(f"{path} is {advice_for_binary}.")
    return str(path)


def file_symbols(path: str) -> list[Symbol]:
    if not (grammar := grammar_of(path)):
        raise ToolError(
            f"No parser covers {path}. Use read_file with lines, or search_content. There are "
            f"parsers for {', '.join(grammar.name for grammar in GRAMMARS)}."
        )
    return list(SourceFile.read(path, grammar).symbols())


def symbol_entry(symbol: Symbol) -> Result:
    return {
        "name": symbol.name,
        "kind": symbol.kind,
        "line": symbol.line,
        "end_line": symbol.end_line,
        "parent": symbol.parent,
        "signature": symbol.signature,
    }


def symbols_called(typed: str, symbols: list[Symbol]) -> list[Symbol]:
    """Those with that name, the likeliest first. A heading's name may be any text."""
    names = {typed, re.sub(r"^#+ +", "", typed)}
    named = [s for s in symbols if names & {s.name, s.qualified_name}]
    with suppress(ToolError):
        wanted = parse_symbol_name(typed)
        named = named or [
            s for s in symbols if s.name == wanted.name and wanted.is_owned_by(s.owners)
        ]
    return sorted(named, key=symbol_rank)


def symbol_lines(path: str, typed: str) -> LineRange:
    """The lines of a definition, with its doc comment and decorators."""
    symbols = file_symbols(path)
    if not (named := symbols_called(typed.strip(), symbols)):
        last_part = re.split(r"\.|::", typed.strip())[-1]
        near = [last_part, *closest_names(last_part, {symbol.name for symbol in symbols})]
        similar = dict.fromkeys(
            s.qualified_name for name in near for s in symbols if s.name == name
        )
        details = {"suggestions": list(islice(similar, MAX_SUGGESTIONS))} if similar else {}
        raise ToolError(
            f"{path} defines no {brief(typed, 80)!r}. list_symbols shows what it does define, "
            "and find_definition looks in other files.",
            **details,
        )
    best, *others = named
    if others := [s for s in others if s.kind != "constructor" or best.kind == "constructor"]:
        places = ", ".join(f"{s.qualified_name} ({s.doc_line}-{s.end_line})" for s in others[:10])
        warn(f"This is {best.qualified_name}. Others of that name, with their lines: {places}.")
    return LineRange(best.doc_line, best.end_line)
