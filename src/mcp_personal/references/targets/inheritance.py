"""Which types and methods can stand in for each other."""

from mcp_personal.references.expressions import SELF_TYPE, MemberOf
from mcp_personal.references.languages.language import LibraryValue
from mcp_personal.references.resolving.resolver import Resolver
from mcp_personal.references.resolving.values import Declared, Entity, Frame, Referent, Value
from mcp_personal.references.targets.definitions import owner_names


def required_names(resolver: Resolver, interface: Entity) -> list[str]:
    """The members that make a type fit an interface that it need not name."""
    if not interface.frame.file.language.required_members(interface.node):
        return []
    lineage = (each for each in resolver.lineage(interface) if isinstance(each, Entity))
    return [name for e in lineage for name in e.frame.file.language.required_members(e.node)]


def has_members(resolver: Resolver, entity: Entity, names: list[str]) -> bool:
    return all(resolver.entity_member(entity, MemberOf(None, name)) for name in names)


def inherits_from(resolver: Resolver, subtype: Entity, base: Entity) -> bool:
    return any(isinstance(e, Entity) and e.key == base.key for e in resolver.lineage(subtype))


def is_subtype(resolver: Resolver, subtype: Entity, base: Entity) -> bool:
    key = ("subtype", subtype.key, base.key)
    if key not in resolver.known:
        resolver.steps = 0
        required = required_names(resolver, base)
        fits = inherits_from(resolver, subtype, base) or (
            required and has_members(resolver, subtype, required)
        )
        resolver.known[key] = [base] if fits else []
    return bool(resolver.known[key])


def claimed_bases(resolver: Resolver, method: Declared) -> list[Value]:
    file = method.frame.file
    claimed = file.language.claimed_base(method.declaration.name_node)
    return resolver.values(claimed, Frame(file)) if claimed else []


def overrides(resolver: Resolver, method: Declared, base_method: Declared) -> bool:
    if not (method.declaration.is_member and base_method.declaration.is_member):
        return False
    if not has_same_parameters(method, base_method):
        return False
    claimed = {each.key for each in claimed_bases(resolver, method) if isinstance(each, Entity)}
    for base in resolver.owners(base_method):
        others = (own for own in resolver.owners(method) if own.key != base.key)
        if base.key in claimed or any(is_subtype(resolver, own, base) for own in others):
            return True
    return False


def has_same_parameters(one: Declared, other: Declared) -> bool:
    """Only the count is compared, and only where an override must keep it."""
    language = one.frame.file.language
    if not language.binds_in_order or language is not other.frame.file.language:
        return True
    if (one.declaration.kind == "variable") != (other.declaration.kind == "variable"):
        return False
    nodes = (each.declaration.name_node.parent for each in (one, other))
    counts = {
        len(way.parameters) for node in nodes if node for way in language.function_types(node)
    }
    return len(counts) < 2


def may_extend_library(resolver: Resolver, member: LibraryValue, target: Declared) -> bool:
    """Whether a member of a library's type may be the target, as an `Error` may be our own."""
    *path, _ = member.name.split(".")
    owners = resolver.owners(target)
    if not path:
        return False
    if not owners or any(owner.node.type == "trait_item" for owner in owners):
        return True  # Rust can add a trait's methods to any type.
    bases = [base for owner in owners for base in resolver.lineage(owner)]
    bases += claimed_bases(resolver, target)
    names = [each.short_name for each in bases if isinstance(each, LibraryValue)]
    # A type of the same name may be one that the project adds to, or has made global.
    return path[-1] in (*names, *owner_names(target))


def may_dispatch_to(resolver: Resolver, referent: Referent, target: Declared) -> bool:
    """Whether a use of one method is tied to another: it overrides it, or is overridden by it."""
    if target.declaration.is_local or target.declaration.is_top_level:
        return False
    resolver.steps = 0
    if isinstance(referent, LibraryValue):
        return may_extend_library(resolver, referent, target)
    if not isinstance(referent, Declared) or not target.declaration.is_member:
        return False
    if overrides(resolver, referent, target):
        return True
    receivers = [e for e in resolver.values(SELF_TYPE, referent.frame) if isinstance(e, Entity)]
    if overrides(resolver, target, referent) and (claimed_bases(resolver, target) or not receivers):
        return True
    # The receiver may be an instance of the target's class, but not if it is of a sibling's.
    return has_same_parameters(referent, target) and any(
        own.key != receiver.key and is_subtype(resolver, own, receiver)
        for own in resolver.owners(target)
        for receiver in receivers
    )
