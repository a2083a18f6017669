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


def fits_interface(
    resolver: Resolver, candidate: Entity, interface: Entity, names: list[str]
) -> bool:
    """The methods' names and numbers of parameters are compared, but not their types."""
    for name in names:
        own, wanted = (
            resolver.entity_member(each, MemberOf(None, name)) for each in (candidate, interface)
        )
        pairs = [
            (a, b)
            for a in own
            for b in wanted
            if isinstance(a, Declared) and isinstance(b, Declared)
        ]
        if not own or not all(has_same_parameters(*pair) for pair in pairs):
            return False
    return True


def unnamed_implementers(target: Target, wanted: UseFilter) -> Iterator[Use]:
    """A Go type implements an interface by having its methods, and so does a Python protocol's."""
    resolver = target.resolver
    for definition in target.declared:
        interface = Entity(above(definition.declaration.name_node), definition.frame)
        names = required_names(resolver, interface) if definition.declaration.kind == "type" else []
        if not names:
            continue
        rarest = max(names, key=len)
        paths = (
            p for p in resolver.project.lines_with(rarest) if not wanted.skips(p, resolver.project)
        )
        for method in resolver.declared_in(paths, rarest):
            for owner in resolver.owners(method):
                resolver.steps = 0
                found = declaration_of(owner)
                is_other_type = (
                    found and found.declaration.kind == "type" and owner.key != interface.key
                )
                if found and is_other_type and fits_interface(resolver, owner, interface, names):
                    text = found.frame.file.text.split(b"\n")[found.line - 1].decode(
                        errors="replace"
                    )
                    # Elsewhere than in Go, a type that fits may never be meant as one.
                    certainty = Certainty.SURE if found.path.endswith(".go") else Certainty.UNSURE
                    title = definition_title(found)
                    yield Use(
                        found.path,
                        found.line,
                        "subclass",
                        certainty,
                        text,
                        title,
                        title,
                        leads_to=found,
                    )
