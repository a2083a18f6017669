"""`find_definition`: one rg pass for a name, then its definitions or help with a miss."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from mcp_personal.code.definitions import Definition, Mentions, numbered_lines
from mcp_personal.code.names import SymbolName, whole_word
from mcp_personal.code.near_names import similar_names
from mcp_personal.code.source_files import file_rank
from mcp_personal.core.calls import warn
from mcp_personal.core.text import MAX_FIELD_CHARS, Result
from mcp_personal.core.text_files import open_text, window
from mcp_personal.search.files.traits import PROSE_ENDINGS
from mcp_personal.search.hints import looking_for_hints, match_page, skipped_match_hints
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.programs.walking import Walk

MAX_BODY_LINES = 40
WORD_BATCH_FILES = 100


def definition_body(file: str, definition: Definition) -> str:
    """Its first lines and, if there are more, how to read them."""
    symbol = definition.symbol
    last = min(symbol.end_line, symbol.start_line + MAX_BODY_LINES - 1)
    shown: list[str] = []
    room = MAX_FIELD_CHARS - 60
    with open_text(file) as lines:
        for line in islice(lines, symbol.start_line - 1, last):
            if (room := room - len(line)) < 0:
                break
            shown.append(line.rstrip())
    if not shown:  # It is minified.
        return symbol.signature
    if (following := symbol.start_line + len(shown)) <= symbol.end_line:
        shown.append(f"... (read_file has the rest: lines {following}-{symbol.end_line})")
    return "\n".join(shown)


def definition_match(scope: SearchScope, definition: Definition, with_body: bool) -> Result:
    file, symbol = scope.absolute(definition.path), definition.symbol
    return {
        "file": file,
        "line": symbol.line,
        "end_line": symbol.end_line,
        "kind": symbol.kind,
        "name": symbol.name,
        "parent": symbol.parent,
        "content": definition_body(file, definition) if with_body else symbol.signature,
    }


def word_matches(scope: SearchScope, mentions: Mentions) -> Iterator[Result]:
    """The lines that hold the name in files that no parser covers, likely definitions first."""
    name, defining = mentions.wanted.name, mentions.unparsed
    paths = sorted(defining, key=lambda path: (defining[path] is None, file_rank(path), path))
    for first in range(0, len(paths), WORD_BATCH_FILES):
        batch = paths[first : first + WORD_BATCH_FILES]
        found = dict(numbered_lines(scope.only(batch), whole_word(name)))
        lines = [(path, line, text.strip()) for path in batch for line, text in found.get(path, [])]
        for path, line, text in sorted(lines, key=lambda item: item[1] != defining[item[0]]):
            yield {
                "file": scope.absolute(path),
                "line": line,
                "end_line": line,
                "kind": "text",
                "name": name,
                "parent": None,
                "content": window(text, text.find(name), text.find(name) + len(name)),
            }


def warn_of_miss(scope: SearchScope, mentions: Mentions) -> None:
    name = mentions.wanted.name
    if mentions.unparsed:
        endings = sorted({Path(path).suffix or Path(path).name for path in mentions.unparsed})
        warn(
            f"No parser covers {', '.join(endings[:5])} files, so matches of kind `text` are only "
            f"lines that hold {name} as a whole word."
        )
    places = [(candidate.path, candidate.lines[0]) for candidate in mentions.likely]
    places += [(path, lines[0][0]) for path, _, lines in mentions.unlikely]
    if places:
        path, line = min(places, key=lambda place: (file_rank(place[0]), place))
        warn(
            f"{name} is mentioned, as at {scope.absolute(path)}:{line}, but no definition was "
            "found. It may be a local name, a field, made by a macro, or from a library outside "
            "this path. search_content lists every mention."
        )


def warn_of_unparsed_definition(scope: SearchScope, mentions: Mentions) -> None:
    places = [(path, line) for path, line in mentions.unparsed.items() if line]
    if places := [place for place in places if not place[0].endswith(PROSE_ENDINGS)]:
        path, line = min(places)
        warn(
            f"{scope.absolute(path)}:{line} may define it too, but no parser covers that language."
        )


def hints_for_miss(scope: SearchScope, name: str) -> Result:
    """Similar names or else, as a warning, an ignored or hidden file that defines this one."""

    def list_files(walk: Walk) -> Iterator[str]:
        return replace(scope, walk=walk).files()

    def defining_files(paths: Sequence[str]) -> list[str]:
        mentions = Mentions.in_scope(scope.only(paths), SymbolName((), name))
        return [definition.path for definition in mentions.first_definitions()[:1]]

    with looking_for_hints() as hints:
        if suggestions := similar_names(scope, name):
            return {"suggestions": suggestions}
        if not scope.named:
            hints += skipped_match_hints(
                scope.root,
                scope.walk,
                scope.files(),
                list_files,
                defining_files,
                lambda _: "give it as path",
            )
    return {}


def definitions_or_namesakes(mentions: Mentions) -> Iterator[Definition]:
    """A class may inherit the name, so an owner that defines none gives way to all who do."""
    wanted, definitions = mentions.wanted, mentions.definitions()
    first = next(definitions, None)
    if not first and wanted.owners:
        definitions = replace(mentions, wanted=SymbolName((), wanted.name)).definitions()
        if first := next(definitions, None):
            warn(f"{wanted.owners[-1]} defines no {wanted.name} itself. These are the others.")
    if first:
        yield first
        yield from definitions


def definitions_page(scope: SearchScope, wanted: SymbolName, offset: int, limit: int) -> Result:
    mentions = Mentions.in_scope(scope, wanted)
    definitions = definitions_or_namesakes(mentions)
    first = next(definitions, None)
    matches = chain(
        [definition_match(scope, first, with_body=True)] if first else [],
        (definition_match(scope, other, with_body=False) for other in definitions),
    )
    hints: Result = {}
    if first and first.symbol.kind != "heading":
        warn_of_unparsed_definition(scope, mentions)
    else:
        matches = chain(matches, word_matches(scope, mentions))
        warn_of_miss(scope, mentions)
        hints = hints_for_miss(scope, wanted.name)
    return match_page(scope.root, islice(matches, offset, None), offset, limit, **hints)
