"""Which file to parse first, and which of several definitions was meant."""

from typing import NamedTuple

from mcp_personal.code.finding.mentions import Candidate
from mcp_personal.code.names import SymbolName
from mcp_personal.code.source_files import file_rank
from mcp_personal.code.symbols import FUNCTION_KINDS, TEST_MODULES, Symbol
from mcp_personal.search.files.traits import is_test_file

# After types, functions, constants and macros come these, in this order.
LESSER_KINDS = (
    "variable",
    "method",
    "property",
    "constructor",
    "namespace",
    "extension",
    "heading",
    "key",
    "test",
)


class Definition(NamedTuple):
    path: str
    symbol: Symbol
    is_generated: bool = False


def candidate_rank(candidate: Candidate, name: str) -> tuple[object, ...]:
    *folders, file_name = candidate.path.split("/")
    is_namesake = file_name.partition(".")[0].lower() == name.lower()
    is_in_main_folder = "src" in folders or folders[:1] == ["include"]
    return (
        file_rank(candidate.path),
        not is_namesake,
        not is_in_main_folder,
        candidate.distance,
        len(folders),
        candidate.path,
    )


def symbol_rank(symbol: Symbol) -> tuple[bool, int, bool]:
    """Of symbols with one name, which is meant: a class before a method, a body before a stub."""
    is_member_value = symbol.owners and symbol.kind in ("constant", "variable")
    kind = "property" if is_member_value else symbol.kind
    is_out_of_reach = symbol.is_nested or (kind == "method" and not symbol.owners)
    return is_out_of_reach, LESSER_KINDS.index(kind) if kind in LESSER_KINDS else -1, symbol.is_stub


def definition_rank(definition: Definition, wanted: SymbolName) -> tuple[object, ...]:
    path, symbol, is_generated = definition
    owner_matches = not wanted.owners or wanted.owners[-1] == symbol.parent
    is_macro = symbol.kind == "macro"
    is_private = (
        symbol.signature.startswith(("static ", "private "))
        or symbol.name != wanted.name  # It is `#name`.
        or (is_macro and path.endswith((".c", ".cc", ".cpp")))
    )
    return (
        symbol.kind == "extension",
        is_generated,
        not owner_matches,
        is_test_file(path) or not TEST_MODULES.isdisjoint(symbol.owners),
        file_rank(path),
        symbol_rank(symbol),
        is_private,
        is_macro,
    )


def overload_key(definition: Definition) -> object:
    """What the overloads of one function share, and nothing else does."""
    symbol = definition.symbol
    if symbol.kind in FUNCTION_KINDS and not symbol.is_nested:
        return definition.path, symbol.owners, symbol.name
    return definition


def ranked_definitions(definitions: list[Definition], wanted: SymbolName) -> list[Definition]:
    """The overloads of a function follow the best of them."""
    groups: dict[object, list[Definition]] = {}
    for definition in sorted(definitions, key=lambda item: definition_rank(item, wanted)):
        groups.setdefault(overload_key(definition), []).append(definition)
    return [definition for group in groups.values() for definition in group]
