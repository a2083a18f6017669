"""Choosing among methods of one name by the types of a call's arguments."""

from collections.abc import Sequence

from mcp_personal.references.languages.language import LibraryValue
from mcp_personal.references.nodes import Node, above
from mcp_personal.references.resolving.names import NameResolver
from mcp_personal.references.resolving.values import Declared, Entity, Frame, Referent, Value

# How far an argument's type is from a parameter's. A base class counts its place in the lineage.
POSSIBLE_FIT = 200
LOOSEST_FIT = 300
NO_FIT = 1_000
# Each primitive converts to those after it.
WIDENING_TYPES = ("byte", "short", "char", "int", "long", "float", "double")
BOXED_TYPES = {"Integer": "int", "Character": "char"}
FINAL_TYPES = {*WIDENING_TYPES, "boolean", "string", "class", "array"}


def library_distance(given: str, wanted: str) -> int:
    if given == wanted:
        return 0
    plain_given = BOXED_TYPES.get(given, given.lower())
    plain_wanted = BOXED_TYPES.get(wanted, wanted.lower())
    if plain_given == plain_wanted:
        return POSSIBLE_FIT - 1
    if plain_given in WIDENING_TYPES and wanted in WIDENING_TYPES:
        steps = WIDENING_TYPES.index(wanted) - WIDENING_TYPES.index(plain_given)
        return steps if steps > 0 else NO_FIT
    return NO_FIT if plain_wanted in FINAL_TYPES else POSSIBLE_FIT


def type_distance(resolver: NameResolver, given: Value, wanted: Value) -> int:
    if wanted is None or (isinstance(wanted, LibraryValue) and wanted.short_name == "Object"):
        return LOOSEST_FIT
    lineage = resolver.lineage(given) if isinstance(given, Entity) else [given]
    distances = [NO_FIT]
    for steps, each in enumerate(lineage):
        if isinstance(each, Entity) and isinstance(wanted, Entity) and each.key == wanted.key:
            distances.append(steps)
        elif isinstance(each, LibraryValue) and isinstance(wanted, LibraryValue):
            distances.append(steps + library_distance(each.short_name, wanted.short_name))
        elif each is None:
            distances.append(POSSIBLE_FIT)
    return min(distances)


def argument_distances(resolver: NameResolver, method: Declared, given: list[Value]) -> list[int]:
    """An argument of unknown type is left out, since it favours no overload."""
    frame = Frame(method.frame.file)
    functions = frame.file.language.function_types(above(method.declaration.name_node))
    parameters = functions[0].parameters if functions else []
    distances = []
    for position, value in enumerate(given):
        parameter = parameters[position] if position < len(parameters) else None
        wanted = resolver.values(parameter, frame) or [None]
        distances.append(type_distance(resolver, value, wanted[0]) if value else -1)
    return distances


def best_overloads(
    resolver: NameResolver, found: list[Referent], arguments: Sequence[Node], frame: Frame
) -> list[Referent]:
    """Those that fit, less any that another fits better in every argument."""
    methods = [each for each in found if isinstance(each, Declared)]
    if len(methods) < 2:
        return found
    given = [next(iter(resolver.values(argument, frame)), None) for argument in arguments]
    rated = [(method, argument_distances(resolver, method, given)) for method in methods]
    rated = [pair for pair in rated if max(pair[1], default=0) < NO_FIT] or rated

    def is_better(one: list[int], other: list[int]) -> bool:
        is_certain = all(0 <= distance != POSSIBLE_FIT for distance in one)
        return is_certain and one != other and all(a <= b for a, b in zip(one, other, strict=True))

    return [method for method, own in rated if not any(is_better(other, own) for _, other in rated)]
