"""The resolver's first half: from a name to its declarations, through scopes, types and modules."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from mcp_personal.references.expressions import (
    ELEMENT_TYPE,
    KEY_TYPE,
    SELF_TYPE,
    Expression,
    MemberOf,
    Named,
)
from mcp_personal.references.languages.language import LibraryValue
from mcp_personal.references.languages.registry import resolved_language
from mcp_personal.references.nodes import above, ancestors, is_too_deep_or_wide
from mcp_personal.references.project import ProjectFiles, SourceModule
from mcp_personal.references.resolving.parsed_files import ParsedFile, of_kinds
from mcp_personal.references.resolving.values import (
    Declared,
    Entity,
    Frame,
    Invocable,
    Referent,
    Value,
    type_arguments,
)

MAX_HELD_BYTES = 5_000_000  # Of source. Its syntax trees take some thirty times as much.
MAX_SUPERTYPES = 60


def container_frame(container: LibraryValue, frame: Frame) -> Frame:
    """A frame in which `Element`, `Key` and `Self` are those of a library's container."""
    arguments = type_arguments(container) or [[None]]
    element = arguments[0]
    if container.short_name in frame.file.language.map_types:
        element = arguments[-1]
    elif container.short_name.lower() == "tuple":
        element = [value for argument in arguments for value in argument]
    names: dict[str, list[Value]] = {
        ELEMENT_TYPE.name: element,
        KEY_TYPE.name: arguments[0],
        SELF_TYPE.name: [container],
    }
    return Frame(frame.file, names)


def library_member(owner: LibraryValue, name: str, frame: Frame) -> Referent:
    methods = frame.file.language.container_methods
    if owner.arguments and name in methods:
        return Invocable(methods[name], container_frame(owner, frame))
    if owner.arguments and not frame.file.language.is_container(owner.short_name):
        return None  # A wrapper such as `Lazy<User>` may hand on the members of what it holds.
    if owner.role != "module":
        return LibraryValue(f"{owner.name}.{name}", "member")
    return LibraryValue(f"{owner.name}.{name}", "type" if name[:1].isupper() else "module")


def is_wanted_form(found: Declared, wanted: MemberOf) -> bool:
    """Whether it is of the kind that is looked for, and takes as many arguments."""
    if not of_kinds([found.declaration], wanted.kinds):
        return False
    function = above(found.declaration.name_node)
    return wanted.arguments is None or found.frame.file.language.takes(
        function, len(wanted.arguments)
    )


class NameResolver:
    """Lookups give an empty list where a name is not there, and None where it may be."""

    def __init__(self, project: ProjectFiles) -> None:
        self.project = project
        self.files: dict[str, ParsedFile | None] = {}
        self.parsed_bytes = 0
        self.known: dict[object, list[Referent]] = {}
        self.known_values: dict[object, list[Value]] = {}
        self.known_declarations: dict[object, list[Declared]] = {}
        self.in_progress: set[object] = set()  # Imports and variables can form cycles.

    def resolve(self, expression: Expression, frame: Frame) -> list[Referent]:
        raise NotImplementedError

    def values(self, expression: Expression, frame: Frame) -> list[Value]:
        raise NotImplementedError

    def parsed(self, path: str) -> ParsedFile | None:
        if path not in self.files:
            self.files[path] = None
            found = resolved_language(path, self.project)
            if found and (text := self.project.text(path).encode()):
                file = ParsedFile(path, text, *found)
                self.files[path] = None if is_too_deep_or_wide(file.root) else file
                self.parsed_bytes += len(text)
        return self.files[path]

    def free_memory(self) -> None:
        if sum(len(file.text) for file in self.files.values() if file) > MAX_HELD_BYTES:
            self.files.clear()
            self.known.clear()
            self.known_declarations.clear()
            self.known_values.clear()
            self.project.texts.clear()

    def declared_in(self, paths: Iterable[str], name: str) -> Iterator[Declared]:
        for path in paths:
            if name in self.project.text(path) and (file := self.parsed(path)):
                yield from (Declared(each, Frame(file)) for each in file.declarations(name))

    def followed(self, found: Iterable[Declared]) -> list[Referent]:
        """The declarations, with each import replaced by what it imports."""
        referents: list[Referent] = []
        for each in found:
            key = (each.path, each.declaration.name_node.start_byte)
            if each.declaration.kind != "import":
                referents.append(each)
            elif key not in self.in_progress:
                self.in_progress.add(key)
                referents += self.resolve(each.declaration.value, each.frame)
                self.in_progress.remove(key)
        return referents

    def bare_name(self, use: Named, frame: Frame) -> list[Referent]:
        """Locals come first, then the enclosing types, the file, and what it imports whole."""
        file = frame.file
        visible = [Declared(each, frame) for each in file.visible(use) if each.kind != "prototype"]
        is_local = bool(visible) and visible[0].declaration.is_local
        wanted = MemberOf(None, use.name, use.kinds, use.arguments)
        for owner in [] if is_local else file.language.implicit_owners(use.at):
            found = self.members(self.values(owner, Frame(file)), wanted, frame)
            if declared := [each for each in found if isinstance(each, Declared)]:
                return list(declared)
        if found := self.followed(visible):
            return found
        wildcards = [each for node in ancestors(use.at) for each in file.wildcards(node)]
        if found := self.through_wildcards(wildcards, wanted, Frame(file)):
            return found
        if use.name in file.language.any_types or not re.fullmatch(
            file.language.global_names, use.name
        ):
            return [None]
        return [LibraryValue(use.name, is_unbound=True)]

    def through_wildcards(
        self, wildcards: Sequence[Expression], wanted: MemberOf, frame: Frame
    ) -> list[Referent]:
        key = (frame.file.path, wanted.name, wanted.kinds, len(wildcards))
        if key in self.in_progress:
            return []
        self.in_progress.add(key)
        found: list[Referent] = []
        for wildcard in wildcards:
            sources = [v for v in self.values(wildcard, frame) if not isinstance(v, LibraryValue)]
            if found := [each for each in self.members(sources, wanted, frame) if each]:
                break
        self.in_progress.remove(key)
        return found

    def members(self, owners: Iterable[Value], wanted: MemberOf, frame: Frame) -> list[Referent]:
        found: list[Referent] = []
        for owner in owners:
            if isinstance(owner, Entity):
                found += self.entity_member(owner, wanted)
            elif isinstance(owner, SourceModule):
                found += self.module_member(owner, wanted, frame)
            elif isinstance(owner, LibraryValue):
                found.append(library_member(owner, wanted.name, frame))
            else:
                found.append(None)
        return found

    def first_declared_in(
        self,
        key: object,
        groups: Iterable[Sequence[str]],
        wanted: MemberOf,
        fits: Callable[[Declared], bool],
    ) -> list[Declared]:
        """The declarations that fit, from the first group of files that has any."""
        count = None if wanted.arguments is None else len(wanted.arguments)
        key = (key, wanted.name, wanted.kinds, count)
        if key not in self.known_declarations:
            found: list[Declared] = []
            for paths in groups:
                declared = self.declared_in(paths, wanted.name)
                if found := [
                    each for each in declared if is_wanted_form(each, wanted) and fits(each)
                ]:
                    break
            self.known_declarations[key] = found
        return self.known_declarations[key]

    def module_member(self, module: SourceModule, wanted: MemberOf, frame: Frame) -> list[Referent]:
        language = frame.file.language

        def is_exported(each: Declared) -> bool:
            return each.declaration.is_top_level and language.exports(each.declaration, each.path)

        groups = language.module_files(self.project, module, wanted.name)
        exported = self.first_declared_in((language, module), groups, wanted, is_exported)
        if found := self.followed(exported):
            return found
        for file in filter(None, map(self.parsed, module.files)):
            if found := self.through_wildcards(file.reexports, wanted, Frame(file)):
                return found
        inner = language.submodule(self.project, module, wanted.name)
        return [inner] if inner else []

    def entity_member(self, entity: Entity, wanted: MemberOf) -> list[Referent]:
        """The nearest declaration among a type and its bases, or one for each part of a union."""
        found = self.inherited_member(entity, wanted, set())
        language = entity.frame.file.language
        receiver: dict[str, list[Value]] = {SELF_TYPE.name: [entity]}
        if not found and wanted.name in language.derived_methods:
            return [
                Invocable(language.derived_methods[wanted.name], entity.frame.binding(receiver))
            ]
        return [
            each._replace(frame=each.frame.binding(receiver))
            if isinstance(each, Declared)
            else each
            for each in found
        ]

    def inherited_member(
        self, entity: Entity, wanted: MemberOf, seen: set[object]
    ) -> list[Referent]:
        if entity.key in seen or len(seen) > MAX_SUPERTYPES:
            return []
        seen.add(entity.key)
        own = self.own_members(entity, wanted)
        # `self.a = 1` may only assign to what a base class declares.
        if not all(isinstance(each, Declared) and each.declaration.is_guess for each in own):
            return own
        undecided: list[Referent] = []
        for base in entity.frame.file.language.bases(entity.node):
            found: list[Referent] = []
            for value in self.values(base, entity.frame):
                if isinstance(value, Entity):
                    found += self.inherited_member(value, wanted, seen)
                else:
                    found += self.members([value], wanted, entity.frame)
            if any(isinstance(each, Declared) for each in found):
                fields = [
                    e for e in found if isinstance(e, Declared) and e.declaration.kind == "variable"
                ]
                return [*own, *fields] if own else found
            undecided += found
        if not own and (any_member := entity.frame.file.language.any_member(entity.node)):
            return [*self.values(any_member, entity.frame), *undecided, None]
        return own or undecided

    def own_members(self, entity: Entity, wanted: MemberOf) -> list[Referent]:
        def is_own(member: Declared) -> bool:
            return any(owner.key == entity.key for owner in self.owners(member))

        home = entity.frame.file
        groups = home.language.member_files(self.project, home.path, wanted.name)
        found = self.first_declared_in(entity.key, groups, wanted, is_own)
        typed = [each for each in found if not each.declaration.is_guess]
        bindings = entity.frame.bindings
        return self.followed(
            each._replace(frame=each.frame.binding(bindings)) for each in typed or found
        )

    def owners(self, member: Declared) -> list[Entity]:
        if member.declaration.owner is None:
            return []
        key = ("owners", member.path, member.declaration.name_node.start_byte)
        if key not in self.known:
            self.known[key] = []  # Finding the owner can lead back here.
            self.known[key] = list(self.values(member.declaration.owner, Frame(member.frame.file)))
        return [each for each in self.known[key] if isinstance(each, Entity)]

    def bases(self, entity: Entity) -> list[Value]:
        expressions = entity.frame.file.language.bases(entity.node)
        return [value for base in expressions for value in self.values(base, entity.frame)]

    def lineage(self, entity: Entity) -> list[Value]:
        """A type and all its supertypes, nearest first."""
        found: list[Value] = [entity]
        seen = {entity.key}
        for current in found:  # The list grows as it is read.
            if isinstance(current, Entity) and len(found) < MAX_SUPERTYPES:
                for base in self.bases(current):
                    if not isinstance(base, Entity) or base.key not in seen:
                        found.append(base)
                    if isinstance(base, Entity):
                        seen.add(base.key)
        return found
