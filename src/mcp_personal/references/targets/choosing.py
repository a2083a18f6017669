"""From what the caller typed to a `Target`: a name, `Owner.name`, or a file and a line."""

import re
from collections.abc import Sequence
from pathlib import Path

from mcp_personal.code.names import SymbolName
from mcp_personal.code.source_files import file_rank, grammar_of, symbols_around
from mcp_personal.code.symbols import LABEL_KINDS
from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.references.expressions import MemberOf
from mcp_personal.references.nodes import Node, above, node_role, node_text
from mcp_personal.references.resolving.parsed_files import ParsedFile
from mcp_personal.references.resolving.resolver import Resolver
from mcp_personal.references.resolving.values import Declared, Frame
from mcp_personal.references.targets.definitions import (
    AnyDefinition,
    Namesakes,
    definition_line,
    definition_places,
    definition_title,
    find_namesakes,
    owner_names,
)
from mcp_personal.references.targets.target import Target
from mcp_personal.references.unresolved import PlainDefinition

MAX_NAMESAKES_SHOWN = 5


def namesakes_near(resolver: Resolver, name: str, owner: str = "") -> Namesakes:
    """Those under the caller's path or, if there are none, in the repository around it."""
    project = resolver.project
    found = find_namesakes(resolver, name, project.lines_with(name), owner)
    if not project.is_all_searched and (owner or not found.public):
        return find_namesakes(resolver, name, project.lines_with(name, everywhere=True), owner)
    return found


def owned_definitions(
    definitions: Sequence[AnyDefinition], wanted: SymbolName
) -> list[AnyDefinition]:
    """`models.save` is the function of that module before it is a method of a class in it."""
    owned = [each for each in definitions if wanted.is_owned_by(definition_places(each))]
    direct = [each for each in owned if owner_names(each)[-1:] == wanted.owners[-1:]]
    top_level = [each for each in owned if not owner_names(each)]
    # The last two places of such a definition are its folder or package, and its file.
    nearby = [each for each in top_level if wanted.owners[-1] in definition_places(each)[-2:]]
    return direct or nearby or top_level or owned


def inherited_members(resolver: Resolver, wanted: SymbolName) -> list[AnyDefinition]:
    found: dict[object, AnyDefinition] = {}
    for owner in namesakes_near(resolver, wanted.owners[-1]).declared:
        member = MemberOf(owner.declaration.value, wanted.name)
        for each in resolver.referents(member, owner.frame):
            if isinstance(each, Declared):
                found[each.key] = each
    return list(found.values())


def target_named(resolver: Resolver, wanted: SymbolName) -> Target:
    wanted = wanted.as_defined(resolver.project.lines_with(wanted.name))
    name = wanted.name
    namesakes = namesakes_near(resolver, name, "".join(wanted.owners[-1:]))
    lines = (line for each in resolver.project.lines_with(name).values() for line in each.values())
    if not namesakes.public and any(f".#{name}" in line for line in lines):
        return target_named(resolver, wanted._replace(name=f"#{name}"))
    if not wanted.owners:
        functions = [each for each in namesakes.local if each.declaration.kind != "variable"]
        definitions = namesakes.public or [*(functions or namesakes.local)]
        warn_of_namesakes(resolver, definitions, namesakes.is_complete)
        return Target(resolver, name, definitions, takes_any=bool(namesakes.public))
    definitions = owned_definitions(namesakes.public, wanted)
    if not definitions and (definitions := inherited_members(resolver, wanted)):
        warn(f"{wanted.owners[-1]} has {name} from {listed_definitions(resolver, definitions)}.")
    elif not definitions and namesakes.public:
        others = listed_definitions(resolver, namesakes.public)
        warn(f"{wanted.owners[-1]} defines no {name} here. These do: {others}.")
    else:
        warn_of_namesakes(resolver, definitions, is_complete=True)
    return Target(resolver, name, definitions, owners=wanted.owners)


def listed_definitions(resolver: Resolver, definitions: Sequence[AnyDefinition]) -> str:
    """Each with a place that can be given as `name`."""
    root = f"{resolver.project.searched.root.as_posix()}/"

    def order(each: AnyDefinition) -> tuple[object, ...]:
        is_value = isinstance(each, Declared) and each.declaration.kind == "variable"
        return file_rank(each.path.removeprefix(root)), is_value

    shown = [
        f"{definition_title(each)} ({each.path.removeprefix(root)}:{definition_line(each)})"
        for each in sorted(definitions, key=order)[:MAX_NAMESAKES_SHOWN]
    ]
    rest = len(definitions) - len(shown)
    return ", ".join(shown) + (f" and {rest} more" if rest else "")


def warn_of_namesakes(
    resolver: Resolver, definitions: Sequence[AnyDefinition], is_complete: bool
) -> None:
    if len(definitions) > 1:
        count = f"{len(definitions)}" if is_complete else f"At least {len(definitions)}"
        warn(
            f"{count} things have this name, and the uses of all are listed. For one, give name "
            f"as Owner.name or file:line. They are {listed_definitions(resolver, definitions)}."
        )


def names_on_line(file: ParsedFile, line: int) -> list[Node]:
    lines = file.text.split(b"\n")
    start = sum(len(each) + 1 for each in lines[: line - 1])
    text = b"".join(lines[line - 1 : line])[:2_000]
    leaves = (file.leaf_at(start + word.start()) for word in re.finditer(rb"[\w$\x80-\xff]+", text))
    return [leaf for leaf in leaves if file.language.is_name(leaf)]


def is_parameter(declared: Declared) -> bool:
    name = declared.declaration.name_node
    return any("parameter" in node_role(node) for node in (name, above(name)))


def warn_of_other_names(chosen: Declared, others: Sequence[Declared]) -> None:
    names = dict.fromkeys(definition_title(each) for each in others)
    names.pop(definition_title(chosen), None)
    if names:
        warn(
            f"These are the uses of {definition_title(chosen)}. Its line also defines "
            f"{', '.join(list(names)[:MAX_NAMESAKES_SHOWN])}: for those, give the name."
        )


def declared_on_line(resolver: Resolver, file: ParsedFile, line: int) -> list[Declared]:
    """What a line defines. If it defines nothing, what it calls or else mentions."""
    names, frame = names_on_line(file, line), Frame(file)
    declarations = [file.language.declaration(each, node_text(each)) for each in names]
    declared = [Declared(each, frame) for each in declarations if each]
    own = [
        each
        for each in declared
        if each.declaration.kind not in ("import", "prototype", "type parameter")
    ]
    if own:
        # A Go method's receiver comes before its name.
        chosen, *others = sorted(own, key=is_parameter)
        warn_of_other_names(chosen, [each for each in others if not is_parameter(each)])
        return [chosen]
    for name in sorted(names, key=lambda each: file.language.use_kind(each) != "call"):
        referents = resolver.referents(file.language.reference(name), frame)
        found = [each for each in referents if isinstance(each, Declared)]
        if found and not found[0].declaration.is_local:
            warn(f"Line {line} defines nothing. It uses {listed_definitions(resolver, found)}.")
            return found
    return []


def target_at(resolver: Resolver, path: str, line: int) -> Target:
    file = resolver.parsed(path)
    if file and (declared := declared_on_line(resolver, file, line)):
        return Target(resolver, declared[0].declaration.name, declared)
    grammar = grammar_of(path)
    symbols = symbols_around(path, grammar, [line]) if grammar else []
    around = [s for s in symbols if s.doc_line <= line <= s.end_line and s.kind not in LABEL_KINDS]
    if not around:
        raise ToolError(
            f"No symbol is defined at {Path(path)}:{line}. Give the line of a definition, which "
            "list_symbols shows, or give its name."
        )
    symbol = next((each for each in around if each.line == line), around[-1])
    if symbol.line != line:
        warn(f"Line {line} is part of {symbol.qualified_name}, whose uses these are.")
    declared = (
        declared_on_line(resolver, file, symbol.line) if file and symbol.kind != "macro" else []
    )
    return Target(resolver, symbol.name, declared or [PlainDefinition(path, symbol)])
