"""From the symbols that a caller names to their lines, and from lines to their symbol."""

import re
from collections.abc import Sequence
from pathlib import Path

from mcp_personal.code.finding.near_names import closest_names
from mcp_personal.code.finding.ranking import symbol_rank
from mcp_personal.code.modules import module_names
from mcp_personal.code.names import symbol_name_or_none
from mcp_personal.code.reading.files import TextFile
from mcp_personal.code.reading.line_ranges import LineRange
from mcp_personal.code.source_files import MAX_SOURCE_BYTES, MEBIBYTE, SourceFile
from mcp_personal.code.symbols import ENCLOSING_KINDS, FUNCTION_KINDS, LABEL_KINDS, Symbol
from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.search.files.suggestions import MAX_SUGGESTIONS

MAX_NAMESAKES_NAMED = 10
MAX_BYTES_FOR_ENCLOSING = MEBIBYTE  # Parsing more would make a read of a few lines slow.
COMMA_BETWEEN_NAMES = r",(?![^(<]*[)>])"  # Not the one in `save(a, b)` or `Map<K, V>`.


def named_symbols(source: SourceFile, typed: str) -> list[Symbol]:
    """The definitions that a caller's one or several names stand for."""
    symbols = symbols_to_choose_from(source, typed)
    names = [typed.strip()]
    as_one = symbols_called(names[0], source.path, symbols)
    is_one_label = any(symbol.kind in LABEL_KINDS for symbol in as_one)
    if not is_one_label:  # Only a heading, a key or a test has a comma in its name.
        parts = (part.strip() for part in re.split(COMMA_BETWEEN_NAMES, typed))
        names = list(filter(None, parts)) or names
    found = {name: symbols_called(name, source.path, symbols) for name in names}
    missing = [name for name in names if not found[name]]
    if len(missing) == len(names):
        raise unknown_symbol(source.path, missing[0], symbols)
    for name in missing:
        near = similar_symbols(name, symbols)
        advice = f" Did you mean {' or '.join(near)}?" if near else ""
        warn(f"The file defines no {brief(name, 80)!r}.{advice}")
    return [symbol for named in found.values() if named for symbol in choose_symbols(named)]


def minified_excerpts(source: SourceFile, symbols: Sequence[Symbol]) -> dict[int, str]:
    """For each line that is too long to show, the text of these symbols in it."""
    parts: dict[int, list[str]] = {}
    shown_up_to = (0, 0)
    for symbol in sorted(symbols, key=lambda each: (each.start_line, each.start_column)):
        is_inside_last = (symbol.start_line, symbol.start_column) < shown_up_to
        if not is_inside_last and (text := source.minified_text(symbol)):
            parts.setdefault(symbol.start_line, []).append(text)
            shown_up_to = (symbol.start_line, symbol.start_column + symbol.size)
    return {line: f"...{'...'.join(texts)}..." for line, texts in parts.items()}


def symbols_to_choose_from(source: SourceFile, typed: str) -> list[Symbol]:
    """All of them or, in a huge C file, those of the sections that hold a typed word."""
    if len(source.text) <= MAX_SOURCE_BYTES:
        return list(source.symbols())
    words = re.compile(b"|".join(re.findall(rb"\w+", typed.encode(errors="replace"))))
    lines = enumerate(source.text.split(b"\n"), 1)
    return list(source.symbols([number for number, line in lines if words.search(line)]))


def symbols_called(typed: str, path: str, symbols: list[Symbol]) -> list[Symbol]:
    """Those that the text names, the likeliest first."""
    if symbols and symbols[0].kind == "key":
        return keys_called(typed, symbols)
    names = {typed, re.sub(r"^#+ +", "", typed)}
    named = [symbol for symbol in symbols if names & {symbol.name, symbol.qualified_name}]
    if not named and (wanted := symbol_name_or_none(typed)):
        places = module_names(Path(path))
        wanted = wanted.as_defined([path])
        named = [
            symbol
            for symbol in symbols
            if wanted.name in (symbol.name, symbol.plain_name)
            and wanted.is_owned_by((*places, *symbol.owners))
        ]
    return sorted(named, key=symbol_rank) or titles_with_words(typed, symbols)


def keys_called(typed: str, keys: list[Symbol]) -> list[Symbol]:
    """The keys whose dotted path ends so, the shallowest first.

    In TOML, `tool.ruff` also names `[tool.ruff.lint]`, though that table stands outside it.
    """
    path = f".{typed.strip('[]').removeprefix('.')}."
    paths = {key: f".{'.'.join([*key.owners, key.name])}." for key in keys}
    named = [key for key in keys if key.name == typed or paths[key].endswith(path)]
    named += [key for key in keys if paths[key].startswith(path) and paths[key] != path]
    return sorted(named, key=lambda key: (not paths[key].startswith(path), len(key.owners)))


def titles_with_words(typed: str, symbols: list[Symbol]) -> list[Symbol]:
    """Headings and tests by their visible words, in any case: all of them, or a part."""
    words = re.findall(r"[^\W_]+", typed.casefold())
    titles = {
        symbol: re.findall(r"[^\W_]+", symbol.plain_name.casefold())
        for symbol in symbols
        if symbol.kind in ("heading", "test") and words
    }
    phrase = " " + " ".join(words)
    found = [symbol for symbol, title in titles.items() if title == words]
    if not found:  # The last word may be cut short, as in `Install` for `Installation`.
        found = [symbol for symbol, title in titles.items() if phrase in " " + " ".join(title)]
    if not found and "," not in typed:
        found = [symbol for symbol, title in titles.items() if set(words) <= set(title)]
    return sorted(found, key=lambda symbol: len(titles[symbol]))


def choose_symbols(named: list[Symbol]) -> list[Symbol]:
    """The likeliest symbol and what belongs with it. A warning names the others."""
    best = named[0]
    chosen = [symbol for symbol in named if belongs_with(best, symbol)]
    # What the best one holds, such as a class's constructor, is read with it.
    outside = [symbol for symbol in named if not best.line <= symbol.line <= best.end_line]
    if others := [symbol for symbol in outside if not belongs_with(best, symbol)]:
        places = [f"{s.qualified_name} ({s.doc_line}-{s.end_line})" for s in others]
        listed = ", ".join(places[:MAX_NAMESAKES_NAMED])
        warn(f"This is {best.qualified_name}. Others of that name, with their lines: {listed}.")
    return chosen


def belongs_with(best: Symbol, other: Symbol) -> bool:
    """Whether `other` is an overload of `best` or, among keys, shares a path with it."""
    if best.kind == "key":
        return other.owners[:1] == best.owners[:1] or not best.owners
    if best.kind in FUNCTION_KINDS and other.kind in FUNCTION_KINDS:
        return (other.owners, other.name) == (best.owners, best.name)
    return other == best


def similar_symbols(typed: str, symbols: list[Symbol]) -> list[str]:
    last_part = re.split(r"\.|::", typed)[-1]
    near = [last_part, *closest_names(last_part, {symbol.plain_name for symbol in symbols})]
    similar = [symbol for name in near for symbol in symbols if symbol.plain_name == name]
    owned = [symbol for symbol in similar if typed.startswith(f"{symbol.parent}.")]
    names = dict.fromkeys(symbol.qualified_name for symbol in owned or similar)
    return list(names)[:MAX_SUGGESTIONS]


def unknown_symbol(path: str, typed: str, symbols: list[Symbol]) -> ToolError:
    similar = similar_symbols(typed, symbols)
    return ToolError(
        f"{path} defines no {brief(typed, 80)!r}. list_symbols shows what it does define, "
        "and find_definition looks in other files.",
        **({"suggestions": similar} if similar else {}),
    )


def enclosing_names(file: TextFile, ranges: Sequence[LineRange], total: int) -> list[str]:
    """For each range, the innermost function, class or section that holds most of its lines."""
    if not file.grammar or file.size > MAX_BYTES_FOR_ENCLOSING:
        return []
    spans = [(r.needed, r.needed) if r.is_around else r.within(total) for r in ranges]
    try:
        symbols = list(file.source().symbols(sorted((first + last) // 2 for first, last in spans)))
    except ToolError:  # The lines can be read all the same.
        CALL.get().check()
        return []
    names = []
    for first, last in spans:
        holders = [symbol for symbol in symbols if holds_most_of(symbol, first, last)]
        names += [symbol.qualified_name for symbol in holders[-1:]]
    return list(dict.fromkeys(names))


def holds_most_of(symbol: Symbol, first: int, last: int) -> bool:
    shared = min(last, symbol.end_line) - max(first, symbol.doc_line) + 1
    return symbol.kind in ENCLOSING_KINDS and 3 * shared > 2 * (last - first + 1)
