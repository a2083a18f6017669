"""The resolver's second half: the type of an expression, as far as syntax tells it."""

from collections.abc import Iterator, Sequence

from mcp_personal.references.expressions import (
    ELEMENT_TYPE,
    SELF_TYPE,
    Applied,
    BasesOf,
    BuiltIn,
    DefinedAt,
    ElementOf,
    Expression,
    FirstOf,
    FunctionType,
    MemberOf,
    ModuleAt,
    Named,
    OneOf,
    ParameterOf,
    PartOf,
    ResultOf,
    TypeVariable,
)
from mcp_personal.references.languages.language import LibraryValue
from mcp_personal.references.nodes import Node, node_text
from mcp_personal.references.resolving.names import NameResolver, container_frame
from mcp_personal.references.resolving.overloads import best_overloads
from mcp_personal.references.resolving.values import (
    Declared,
    Deferred,
    Entity,
    Frame,
    Invocable,
    Referent,
    Value,
    type_arguments,
)

MAX_RESOLVING_DEPTH = 70
MAX_RESOLVING_STEPS = 5_000  # For one occurrence.
MAX_ALTERNATIVES = 16


def distinct_values(values: list[Value]) -> list[Value]:
    if len(values) < 2:
        return values
    by_key: dict[object, Value] = {}
    for value in values:
        if isinstance(value, Entity):
            by_key.setdefault(value.key, value)
        elif isinstance(value, LibraryValue) and not value.arguments:
            by_key.setdefault(value.name, value)
        else:
            by_key[id(value)] = value
    found = list(by_key.values())
    return found if len(found) <= MAX_ALTERNATIVES else [*found[:MAX_ALTERNATIVES], None]


def likeliest_ways(ways: list[Invocable], argument_count: int | None) -> list[Invocable]:
    """Of a function's overloads, those with as many parameters as the call has arguments."""
    fitting = [way for way in ways if len(way.function.parameters) == argument_count]
    return (fitting or ways)[:MAX_ALTERNATIVES]


class Resolver(NameResolver):
    """`resolve` stops at the declaration that a name leads to, and `values` goes on to its type."""

    depth = 0
    steps = 0

    def referents(self, expression: Expression, frame: Frame) -> list[Referent]:
        """Resolve one occurrence, with a fresh allowance of work."""
        self.steps = 0
        return self.resolve(expression, frame) or [None]

    def resolve(self, expression: Expression, frame: Frame) -> list[Referent]:
        self.steps += 1
        if self.depth > MAX_RESOLVING_DEPTH or self.steps > MAX_RESOLVING_STEPS:
            return [None]
        self.depth += 1
        try:
            return list(self.evaluate(expression, frame))
        finally:
            self.depth -= 1

    def evaluate(self, expression: Expression, frame: Frame) -> Sequence[Referent]:  # noqa: C901
        language = frame.file.language
        match expression:
            case None:
                return [None]
            case Named(_, _, _, arguments):
                found = self.bare_name(expression, frame)
                return best_overloads(self, found, arguments, frame) if arguments else found
            case MemberOf(owner, _, _, arguments):
                found = self.members(self.receivers(owner, frame), expression, frame) or [None]
                return best_overloads(self, found, arguments, frame) if arguments else found
            case ResultOf():
                return self.results(expression, frame) or [None]
            case ParameterOf():
                return self.parameter_types(expression, frame) or [None]
            case ElementOf(container, in_loop):
                containers = self.values(container, frame)
                return [each for c in containers for each in self.elements(c, in_loop, frame)]
            case PartOf(whole, position):
                wholes = self.values(whole, frame)
                return [each for w in wholes for each in self.parts(w, position, frame)]
            case OneOf(options):
                return [each for option in options for each in self.values(option, frame)]
            case FirstOf(options):
                return self.first_declared(options, frame)
            case BasesOf(subclass):
                entities = [v for v in self.values(subclass, frame) if isinstance(v, Entity)]
                return [base for entity in entities for base in self.bases(entity)] or [None]
            case Applied(generic, arguments):
                generics = self.values(generic, frame)
                return [each for g in generics for each in self.applied(g, arguments, frame)]
            case TypeVariable(name, bound):
                return self.type_argument(name, frame) or self.values(bound, frame)
            case DefinedAt(node):
                return [Entity(node, frame)]
            case BuiltIn(name, arguments):
                return [LibraryValue(name, "type", [self.values(a, frame) for a in arguments])]
            case ModuleAt(spelling):
                return [self.module(spelling, frame)]
            case FunctionType():
                return [Invocable(expression, frame)]
            case _:
                return self.resolve(language.expression(expression), frame)

    def first_declared(self, options: Sequence[Expression], frame: Frame) -> list[Referent]:
        undecided: list[Referent] = []
        for option in options:
            found = self.resolve(option, frame)
            if any(isinstance(each, Declared) for each in found):
                return found
            undecided += filter(None, found)
        return undecided or [None]

    def module(self, spelling: str, frame: Frame) -> Referent:
        file = frame.file
        key = ("module", file.path, spelling)
        if key not in self.known:
            self.known[key] = [file.language.module(self.project, file.path, spelling)]
        return self.known[key][0]

    def values(self, expression: Expression, frame: Frame) -> list[Value]:
        # Keeping what a node gave spares each link of a chain the work of all before it.
        key = None
        if expression is not None and not isinstance(expression, tuple) and not frame.bindings:
            key = (frame.file.path, expression.byte_range, expression.kind_id)
        if key in self.known_values:
            return self.known_values[key]
        referents = self.resolve(expression, frame)
        found = distinct_values(
            [value for each in referents for value in self.values_of(each, frame)]
        )
        if key and found and None not in found:
            self.known_values[key] = found
        return found

    def values_of(self, referent: Referent, frame: Frame) -> list[Value]:
        if isinstance(referent, LibraryValue):
            language = frame.file.language
            if referent.role == "member":  # A library's object may hold one of the project's.
                return [language.library_result(referent)]
            return [None if referent.short_name in language.any_types else referent]
        if not isinstance(referent, Declared):
            return [referent]
        declaration = referent.declaration
        key = ("value", referent.path, declaration.name_node.start_byte)
        is_generic = declaration.is_member or declaration.kind == "type parameter"
        own_frame = referent.frame if is_generic else Frame(referent.frame.file)
        if not is_generic and key in self.known_values:
            return self.known_values[key]
        if key in self.in_progress:
            return [] if declaration.is_guess else [None]  # As in `self.a = self.a.copy()`.
        self.in_progress.add(key)
        found = self.values(declaration.value, own_frame)
        self.in_progress.remove(key)
        was_cut_short = None in found and self.steps > MAX_RESOLVING_STEPS
        if found and not is_generic and not was_cut_short:
            self.known_values[key] = found
        return found

    def receivers(self, owner: Expression, frame: Frame) -> list[Value]:
        found = self.values(owner, frame)
        if owner is None or isinstance(owner, tuple):
            return found
        narrowed = frame.file.language.narrowed_types(owner)
        if narrowed and (types := self.values(OneOf(narrowed), frame)):
            return distinct_values([*types, *found])
        return found

    def type_argument(self, name: str, frame: Frame) -> list[Value]:
        given = frame.bindings.get(name, [])
        found = self.values(*given) if isinstance(given, Deferred) else given
        return found if any(found) else []

    def applied(self, generic: Value, arguments: Sequence[Expression], frame: Frame) -> list[Value]:
        if isinstance(generic, Entity):
            names = generic.frame.file.language.type_parameters(generic.node)
            bindings = {
                name: Deferred(each, frame) for name, each in zip(names, arguments, strict=False)
            }
            return [Entity(generic.node, generic.frame.binding(bindings))]
        if not isinstance(generic, LibraryValue) or not arguments:
            return [generic]
        given = [self.values(argument, frame) for argument in arguments]
        if generic.short_name == "Union":
            return [value for argument in given for value in argument]
        if generic.short_name in frame.file.language.transparent_types:
            return given[0]
        return [LibraryValue(generic.name, "type", given)]

    def invocables(self, value: Value) -> Iterator[Invocable]:
        if isinstance(value, Invocable):
            yield value
        if not isinstance(value, Entity):
            return
        for each in self.lineage(value):
            if isinstance(each, Invocable):
                yield each
            elif isinstance(each, Entity):
                functions = each.frame.file.language.function_types(each.node)
                yield from (Invocable(function, each.frame) for function in functions)

    def results(self, call: ResultOf, frame: Frame) -> list[Value]:
        found: list[Value] = []
        for callee in self.resolve(call.function, frame):
            if isinstance(callee, LibraryValue):
                found.append(frame.file.language.library_result(callee))
            elif isinstance(callee, Declared) and callee.declaration.kind == "type":
                found += self.values_of(callee, frame)  # A constructor, or a conversion.
            else:
                for value in self.values_of(callee, frame):
                    found += self.call_results(value, call.arguments, frame)
        return found

    def call_results(self, callee: Value, arguments: Sequence[Node], frame: Frame) -> list[Value]:
        found: list[Value] = []
        ways = list(self.invocables(callee))
        for way in likeliest_ways(ways, len(arguments)):
            inferred = self.inferred_types(callee, way.function, arguments, frame)
            found += self.values(way.function.result, way.frame.binding(inferred))
        if ways or not isinstance(callee, Entity):
            return found if ways else [None]
        # A variable holds either an object that can be called or, like `cls`, a class.
        if not (name := callee.frame.file.language.call_method):
            return [None]
        methods = self.entity_member(callee, MemberOf(None, name))
        has_method = any(isinstance(each, Declared) for each in methods)
        return [callee, None] if has_method else [callee]

    def inferred_types(
        self, callee: Value, function: FunctionType, arguments: Sequence[Node], frame: Frame
    ) -> dict[str, Deferred]:
        """In a call of `first<T>(item: T)`, T is the argument's type."""
        if not isinstance(callee, Entity):
            return {}
        names = callee.frame.file.language.type_parameters(callee.node)
        inferred = {}
        for parameter, argument in zip(function.parameters, arguments, strict=False):
            if names and not isinstance(parameter, tuple):
                name = node_text(parameter).lstrip(":&* ")
                if name in names and name not in callee.frame.bindings:
                    inferred[name] = Deferred(argument, frame)
        return inferred

    def parameter_types(self, wanted: ParameterOf, frame: Frame) -> list[Value]:
        found: list[Value] = []
        for callee in self.values(wanted.function, frame):
            for way in likeliest_ways(list(self.invocables(callee)), wanted.argument_count):
                if wanted.position < len(way.function.parameters):
                    found += self.values(way.function.parameters[wanted.position], way.frame)
        return found

    def elements(self, container: Value, in_loop: bool, frame: Frame) -> list[Value]:
        lineage = self.lineage(container) if isinstance(container, Entity) else [container]
        for each in lineage:
            if isinstance(each, LibraryValue) and each.arguments:
                language = frame.file.language
                is_map_loop = in_loop and each.short_name in language.map_types
                item = language.map_item if is_map_loop else ELEMENT_TYPE
                return self.values(item, container_frame(each, frame))
            if isinstance(each, Entity) and (
                element := each.frame.file.language.element_type(each.node, in_loop)
            ):
                return self.values(element, each.frame.binding({SELF_TYPE.name: [container]}))
        if isinstance(container, LibraryValue):
            return [
                frame.file.language.library_result(LibraryValue(f"{container.name}.item", "member"))
            ]
        return [None]

    def parts(self, whole: Value, position: int, frame: Frame) -> list[Value]:
        lineage = self.lineage(whole) if isinstance(whole, Entity) else [whole]
        for each in lineage:
            if isinstance(each, LibraryValue) and each.short_name.lower() == "tuple":
                arguments = type_arguments(each)
                return arguments[position] if position < len(arguments) else [None]
            if isinstance(each, Entity):
                members = each.frame.file.language.positional_members(each.node)
                if position < len(members):
                    return self.values(members[position], each.frame)
        return self.elements(whole, True, frame)
