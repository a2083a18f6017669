"""`find_definition`: one rg pass for a name, then its definitions or help with a miss."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from mcp_personal.code.finding.bodies import definition_match
from mcp_personal.code.finding.definitions import code_definitions, parse_candidates
from mcp_personal.code.finding.inheritance import inherited_definitions
from mcp_personal.code.finding.mentions import Mentions
from mcp_personal.code.finding.misses import (
    definition_beside,
    explain_by_files,
    hints_for_miss,
    warn_of_labels,
    warn_of_miss,
    warn_of_unparsed_definition,
    word_matches,
)
from mcp_personal.code.finding.ranking import Definition, overload_key
from mcp_personal.code.names import (
    MAX_NAME_CHARS,
    SymbolName,
    parse_symbol_name,
    symbol_name_or_none,
)
from mcp_personal.code.symbols import LABEL_KINDS
from mcp_personal.core.calls import warn
from mcp_personal.core.text import Result
from mcp_personal.search.hints import match_page
from mcp_personal.search.programs.rg import SearchScope


def places_to_look(scope: SearchScope, mentions: Mentions) -> Iterator[Iterable[Definition]]:
    """Ways to find definitions. Each is tried only if those before it found none."""
    yield code_definitions(mentions)
    yield inherited_definitions(scope, mentions)
    yield parse_candidates(mentions, mentions.labelled, with_labels=True)
    if mentions.wanted.owners:
        yield namesakes(mentions)
    tried = {item.path for item in [*mentions.likely, *mentions.possible, *mentions.labelled]}
    untried = [file for file in mentions.files if file.grammar.is_code and file.path not in tried]
    yield parse_candidates(mentions, untried, with_labels=True)


def namesakes(mentions: Mentions) -> Iterator[Definition]:
    """The definitions of the name, whoever owns them."""
    owner, name = mentions.wanted.owners[-1], mentions.wanted.name
    for definition in code_definitions(replace(mentions, wanted=SymbolName((), name))):
        warn(f"{owner} defines no {name} itself. These are the others.")
        yield definition


def first_and_rest(
    ways: Iterable[Iterable[Definition]],
) -> tuple[Definition | None, Iterator[Definition]]:
    """The definitions of the first way that gives any."""
    for way in ways:
        definitions = iter(way)
        if first := next(definitions, None):
            return first, definitions
    return None, iter([])


def definition_matches(
    scope: SearchScope, first: Definition, rest: Iterator[Definition]
) -> Iterator[Result]:
    """The first definition and its overloads have their bodies."""
    for definition in chain([first], rest):
        with_body = overload_key(definition) == overload_key(first)
        yield definition_match(scope.absolute(definition.path), definition, with_body)


def title_matches(scope: SearchScope, typed: str, may_be_name: bool) -> Iterator[Result] | None:
    """What is no name may still be a heading, a key, a test's title or an operator."""
    title = " ".join(typed.split())
    if not title or len(title) > MAX_NAME_CHARS or not title.isprintable():
        return None
    mentions = Mentions.in_scope(scope, SymbolName((), title))
    files = mentions.labelled if may_be_name else mentions.files
    first, rest = first_and_rest([parse_candidates(mentions, files, with_labels=True)])
    return definition_matches(scope, first, rest) if first else None


def mentions_of_name(scope: SearchScope, typed: str) -> Mentions:
    mentions = Mentions.in_scope(scope, parse_symbol_name(typed), typed.strip())
    defined = mentions.wanted.as_defined(file.path for file in mentions.files)
    return mentions if defined == mentions.wanted else Mentions.in_scope(scope, defined, typed)


def definitions_page(scope: SearchScope, typed: str, offset: int, limit: int) -> Result:
    may_be_name = symbol_name_or_none(typed) is not None
    may_be_title = not may_be_name or len(typed.split()) > 1  # Such as `static files`.
    if may_be_title and (titles := title_matches(scope, typed, may_be_name)):
        return match_page(scope.root, islice(titles, offset, None), offset, limit)
    mentions = mentions_of_name(scope, typed)
    first, rest = first_and_rest(places_to_look(scope, mentions))
    matches = definition_matches(scope, first, rest) if first else iter([])
    hints: Result = {}
    if first and first.symbol.kind not in LABEL_KINDS:
        warn_of_unparsed_definition(scope, mentions)
        warn_of_labels(scope, mentions)
    else:
        matches = chain(matches, word_matches(scope, mentions))
        if not first:
            explain_by_files(scope, mentions)
            hints = definition_beside(scope, mentions.wanted)
        if not hints or mentions.unparsed:
            warn_of_miss(scope, mentions, first)
        hints = hints or hints_for_miss(scope, mentions.wanted, with_text=not first)
    return match_page(scope.root, islice(matches, offset, None), offset, limit, **hints)
