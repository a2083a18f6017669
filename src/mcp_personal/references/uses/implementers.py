"""Uses that do not spell the name: types that fit an interface, and calls of a constructor."""

from collections.abc import Iterator

from mcp_personal.references.expressions import MemberOf
from mcp_personal.references.nodes import above, node_text
from mcp_personal.references.resolving.resolver import Resolver
from mcp_personal.references.resolving.values import Declared, Entity, Frame
from mcp_personal.references.targets.definitions import definition_title
from mcp_personal.references.targets.inheritance import has_same_parameters, required_names
from mcp_personal.references.targets.target import Certainty, Target
from mcp_personal.references.uses.use import Use, UseFilter


def declaration_of(entity: Entity) -> Declared | None:
    file = entity.frame.file
    name = file.language.defined_name(entity.node)
    declaration = name and file.language.declaration(name, node_text(name))
    return Declared(declaration, Frame(file)) if declaration else None


def constructed_types(target: Target) -> Iterator[Declared]:
    """`Model(...)` calls `Model.__init__`."""
    for each in target.declared:
        found = each.declaration
        if found.kind == "constructor" or found.name == each.frame.file.language.constructor_name:
            yield from filter(None, map(declaration_of, target.resolver.owners(each)))


def fits_interface(resolver: Resolver, candidate: Entity, interface: Entity) -> bool:
    """The methods' names and numbers of parameters are compared, but not their types."""
    resolver.steps = 0
    for name in required_names(resolver, interface):
        own = resolver.entity_member(candidate, MemberOf(None, name))
        required = resolver.entity_member(interface, MemberOf(None, name))
        methods = [each for each in (*own[:1], *required[:1]) if isinstance(each, Declared)]
        if not own or (len(methods) == 2 and not has_same_parameters(*methods)):
            return False
    return candidate.key != interface.key


def implementing_use(implementer: Declared) -> Use:
    line = implementer.line
    text = implementer.frame.file.text.split(b"\n")[line - 1].decode(errors="replace")
    # Elsewhere than in Go, a type that fits may never be meant as one.
    certainty = Certainty.SURE if implementer.path.endswith(".go") else Certainty.UNSURE
    title = definition_title(implementer)
    use = Use(implementer.path, line, "subclass", certainty, text, title)
    return use._replace(enclosing=title, leads_to=implementer)


def unnamed_implementers(target: Target, wanted: UseFilter) -> Iterator[Use]:
    """The types that have all of an interface's members. Its longest name leads to them."""
    resolver, project = target.resolver, target.resolver.project
    for definition in target.declared:
        interface = Entity(above(definition.declaration.name_node), definition.frame)
        if not (longest := max(required_names(resolver, interface), key=len, default="")):
            continue
        paths = (path for path in project.lines_with(longest) if not wanted.skips(path, project))
        for member in resolver.declared_in(paths, longest):
            for owner in resolver.owners(member):
                found = declaration_of(owner)
                is_type = found and found.declaration.kind == "type"
                if found and is_type and fits_interface(resolver, owner, interface):
                    yield implementing_use(found)
