"""Which definition belongs to which, and which of them are no symbols at all."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mcp_personal.code.parsing.captures import Capture
from mcp_personal.code.symbols import FUNCTION_KINDS, TYPE_KINDS, VALUE_KINDS, Symbol

KINDS_WITH_LOCALS = {*FUNCTION_KINDS, "test"}
KINDS_WITH_MEMBERS = {*TYPE_KINDS, "extension"}


class Placed(NamedTuple):
    """A symbol, and the syntax that it was read from."""

    capture: Capture
    symbol: Symbol


def holder_of(capture: Capture, around: Sequence[Placed]) -> Symbol | None:
    """What a definition belongs to, of those `around` it, which are listed outermost first."""
    if capture.is_member:
        for outer in reversed(around):
            if outer.symbol.kind == "class":
                return outer.symbol
    for outer in reversed(around):
        if can_hold(outer, capture):
            return outer.symbol
    return None


def can_hold(outer: Placed, inner: Capture) -> bool:
    """A value holds the fields of its unnamed struct, and the methods of its object.

    But `struct a {...} b;` and `a = b = 1` each define two names side by side.
    """
    if outer.symbol.kind not in VALUE_KINDS and outer.capture.node.type != "type_definition":
        return True
    if inner.node == outer.capture.node or inner.kind == "variable":
        return False
    return inner.kind == "property" or inner.node.start_byte >= outer.capture.name.end_byte


def refined_kind(capture: Capture, name: str, holder: Symbol | None, parent: str | None) -> str:
    """What only a definition's place or spelling tells of its kind."""
    is_member = capture.owners or (holder and holder.kind in KINDS_WITH_MEMBERS)
    if capture.kind == "function" and is_member:
        is_cpp_constructor = capture.node.type == "function_definition" and name == parent
        return "constructor" if is_cpp_constructor else "method"
    if capture.kind == "variable" and name.isupper():
        return "constant"
    if capture.kind == "variable" and is_member:
        return "property"
    return capture.kind


def without_repeated_fields(placed: list[Placed]) -> list[Placed]:
    """`self.size = 1` defines a field once: in `__init__` if it can, unless the class does."""

    def is_assignment(item: Placed) -> bool:
        return item.capture.is_member and item.symbol.kind == "property"

    assignments = list(filter(is_assignment, placed))
    if not assignments:
        return placed
    declared = {
        (item.symbol.owners, item.symbol.name) for item in placed if not is_assignment(item)
    }
    initializers = {
        item.symbol.owners: item.symbol for item in placed if item.symbol.name == "__init__"
    }

    def is_in_initializer(symbol: Symbol) -> bool:
        initializer = initializers.get(symbol.owners)
        return bool(initializer and initializer.line <= symbol.line <= initializer.end_line)

    kept = set()
    for _, symbol in sorted(assignments, key=lambda item: not is_in_initializer(item.symbol)):
        if (symbol.owners, symbol.name) not in declared:
            declared.add((symbol.owners, symbol.name))
            kept.add(id(symbol))
    return [item for item in placed if not is_assignment(item) or id(item.symbol) in kept]


def with_overloads_joined(placed: list[Placed]) -> Iterator[Symbol]:
    """TypeScript writes a function's signatures above its one body. Together they are a symbol."""
    signatures: list[Symbol] = []
    for capture, symbol in placed:
        if signatures and (signatures[0].owners, signatures[0].name) != (
            symbol.owners,
            symbol.name,
        ):
            yield from signatures
            signatures = []
        if capture.node.type in ("function_signature", "method_signature"):
            signatures.append(symbol)
        elif signatures and symbol.kind in FUNCTION_KINDS:
            first = signatures[0]
            yield symbol._replace(doc_line=first.doc_line, start_line=first.start_line)
            signatures = []
        else:
            yield symbol
    yield from signatures
