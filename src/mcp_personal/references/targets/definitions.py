"""The definitions that a name has in a project, and what to call each of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mcp_personal.code.modules import module_names
from mcp_personal.code.names import whole_word
from mcp_personal.references.expressions import DefinedAt
from mcp_personal.references.languages.registry import language_by_ending
from mcp_personal.references.nodes import Node, ancestors, node_text
from mcp_personal.references.project import LinesByFile, any_line_fits
from mcp_personal.references.resolving.parsed_files import ParsedFile
from mcp_personal.references.resolving.resolver import Resolver
from mcp_personal.references.resolving.values import Declared, Frame
from mcp_personal.references.unresolved import PlainDefinition, may_hold_code, plain_definitions

MAX_DEFINING_FILES = 80
NO_DEFINITION_KINDS = ("import", "prototype", "constructor")

AnyDefinition = Declared | PlainDefinition


def owner_names(definition: AnyDefinition) -> tuple[str, ...]:
    """What it is defined in, outermost first."""
    if isinstance(definition, PlainDefinition):
        return definition.symbol.owners
    language, owner = definition.frame.file.language, definition.declaration.owner
    if owner is None or definition.declaration.is_top_level:
        return ()
    if not isinstance(owner, DefinedAt):  # Such as the `*Cache[K]` of a Go method.
        written = "" if isinstance(owner, tuple) else re.split(r"[<\[]", node_text(owner))[0]
        return tuple(re.findall(r"[\w$]+", written)[-1:])
    holders = [
        owner.node,
        *(each for each in ancestors(owner.node) if each.type in language.holders),
    ]
    names = (node_text(language.defined_name(holder)) for holder in reversed(holders))
    return tuple(filter(None, names))


def definition_title(definition: AnyDefinition) -> str:
    """Such as `Model.save`."""
    if isinstance(definition, PlainDefinition):
        return definition.symbol.qualified_name
    return ".".join([*owner_names(definition)[-1:], definition.declaration.name])


def definition_line(definition: AnyDefinition) -> int:
    return definition.line if isinstance(definition, Declared) else definition.symbol.line


def definition_places(definition: AnyDefinition) -> tuple[str, ...]:
    """All that may stand before its name: folders, its module, and its owners."""
    return (*module_names(Path(definition.path)), *owner_names(definition))


def enclosing_definition(file: ParsedFile, node: Node) -> Declared | None:
    """The innermost named function or type around a place."""
    language = file.language
    for outer in ancestors(node):
        if outer.type in language.functions or outer.type in language.holders:
            holder = language.holder_type(outer) if outer.type in language.holders else None
            name = language.defined_name(holder.node if isinstance(holder, DefinedAt) else outer)
            declaration = name and language.declaration(name, node_text(name))
            if (
                declaration
                and name != node
                and (outer.type != "object" or declaration.is_top_level)
            ):
                return Declared(declaration, Frame(file))
    return None


@dataclass
class Namesakes:
    """Everything that is defined under one name."""

    declared: list[Declared] = field(default_factory=list)
    plain: list[PlainDefinition] = field(default_factory=list)
    local: list[Declared] = field(default_factory=list)
    is_complete: bool = True

    @property
    def public(self) -> list[AnyDefinition]:
        return [*self.declared, *self.plain]


def defining_files(mentions: LinesByFile, name: str) -> Iterator[str]:
    for path, lines in mentions.items():
        language = language_by_ending(path)
        if language:
            shape = re.compile(language.declaring_line.replace("NAME", whole_word(name)))
            if any_line_fits(lines.values(), shape):
                yield path
        elif may_hold_code(path):
            yield path


def find_namesakes(
    resolver: Resolver, name: str, mentions: LinesByFile, owner: str = ""
) -> Namesakes:
    """Where there are too many files to parse, those that mention `owner` go first."""
    paths = list(defining_files(mentions, name))
    if owner and len(paths) > MAX_DEFINING_FILES:
        with_owner = resolver.project.lines_with(owner, everywhere=True)
        paths.sort(key=lambda path: path not in with_owner and owner not in path)
    found = Namesakes(is_complete=len(paths) <= MAX_DEFINING_FILES)
    by_key: dict[object, Declared] = {}
    for path in paths[:MAX_DEFINING_FILES]:
        file = resolver.parsed(path)
        if not file:
            found.plain += plain_definitions(path, name, mentions[path])
            continue
        if file.language.has_one_definition and "define" in "".join(mentions[path].values()):
            macros = plain_definitions(path, name, mentions[path])
            found.plain += [each for each in macros if each.symbol.kind == "macro"]
        for each in resolver.declared_in([path], name):
            if each.declaration.kind not in NO_DEFINITION_KINDS:
                by_key.setdefault(each.key, each)
    found.local = [each for each in by_key.values() if each.declaration.is_local]
    found.declared = [each for each in by_key.values() if not each.declaration.is_local]
    return found
