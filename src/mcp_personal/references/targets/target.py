"""The symbol that was asked about, and whether what a name resolved to is that symbol."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property

from mcp_personal.code.source_files import grammar_of
from mcp_personal.core.file_kinds import ending_of
from mcp_personal.references.expressions import Expression, MemberOf, Named
from mcp_personal.references.languages.language import LibraryValue
from mcp_personal.references.languages.registry import can_use_each_other, resolved_language
from mcp_personal.references.nodes import Node, above
from mcp_personal.references.resolving.parsed_files import ParsedFile, of_kinds
from mcp_personal.references.resolving.resolver import Resolver
from mcp_personal.references.resolving.values import Declared, Referent
from mcp_personal.references.targets.definitions import (
    AnyDefinition,
    Namesakes,
    find_namesakes,
    owner_names,
)
from mcp_personal.references.targets.inheritance import may_dispatch_to
from mcp_personal.references.unresolved import PlainDefinition
from mcp_personal.search.programs.slow_property import SlowProperty

COMPOUND_NAME = re.compile(r"[a-z0-9][A-Z]|[a-zA-Z0-9]_[a-zA-Z0-9]|^[_#][a-zA-Z]")


class Certainty(IntEnum):
    UNRELATED = 0
    UNSURE = 1
    BY_NAME = 2  # Nothing else in the project has the name. It is sure unless a library does.
    SURE = 3


def could_mean(candidate: Declared, expression: Expression, file: ParsedFile, node: Node) -> bool:
    """Whether the syntax of an unresolved name allows it to mean this definition."""
    found, language = candidate.declaration, file.language
    if isinstance(expression, MemberOf | Named):
        arguments = expression.arguments
        if not of_kinds([found], expression.kinds):
            return False
        if arguments is not None and not language.takes(above(found.name_node), len(arguments)):
            return False
    if found.is_local:
        return False
    if not found.is_member:
        return not language.is_member_only(node) and candidate.frame.file.may_export(found)
    # In broken code, the parser may take the `b` of `a.b` for a bare name.
    is_bare = isinstance(expression, Named) and not above(node, 2).has_error
    return not is_bare or found.kind == "type" or any(language.implicit_owners(node))


class Target:
    """One or more definitions of a name. With none, it is whatever a library has by that name."""

    def __init__(
        self,
        resolver: Resolver,
        name: str,
        definitions: Sequence[AnyDefinition],
        *,
        owners: Sequence[str] = (),
        takes_any: bool = False,
    ) -> None:
        self.resolver = resolver
        self.name = name
        self.definitions = definitions
        self.owners = owners
        self.takes_any = takes_any  # Every definition of the name, even one not yet found.
        self.declared = [each for each in definitions if isinstance(each, Declared)]
        self.plain = [each for each in definitions if isinstance(each, PlainDefinition)]
        self.keys = {each.key for each in self.declared}
        self.path_by_ending = {ending_of(each.path): each.path for each in definitions}
        self.seen_in_library = False

    @SlowProperty
    def namesakes(self) -> Namesakes:
        mentions = self.resolver.project.lines_with(self.name, everywhere=True)
        return find_namesakes(self.resolver, self.name, mentions)

    @SlowProperty
    def is_unique(self) -> bool:
        return (
            len(self.definitions) == len(self.namesakes.public) == 1 and self.namesakes.is_complete
        )

    @cached_property
    def is_file_bound(self) -> bool:
        """Whether it is local to the files that define it."""
        return bool(self.declared and not self.plain) and all(
            each.declaration.is_local for each in self.declared
        )

    def may_be_used_in(self, path: str) -> bool:
        if self.is_file_bound:
            return any(each.path == path for each in self.declared)
        homes = self.path_by_ending.values()
        return not homes or any(can_use_each_other(path, home) for home in homes)

    def includes(self, referent: Referent) -> bool:
        if isinstance(referent, Declared):
            found = referent.declaration
            is_any = self.takes_any and found.name == self.name and not found.is_local
            return is_any or referent.key in self.keys
        if self.definitions or not isinstance(referent, LibraryValue):
            return False
        *owners, name = re.split(r"[./:]", referent.name)
        return name == self.name and set(self.owners) <= set(owners)

    def certainty(
        self, referents: Sequence[Referent], expression: Expression, file: ParsedFile, node: Node
    ) -> Certainty:
        others = [each for each in referents if not self.includes(each)]
        if len(others) < len(referents):
            # A variable may hold either of two types, but a call takes one overload or one
            # definition, of which those in its own file are branches of an `#if`.
            elsewhere = [e for e in others if isinstance(e, Declared) and e.path != file.path]
            is_open = (others and file.language.has_overloads) or (
                elsewhere and file.language.has_one_definition
            )
            return Certainty.UNSURE if is_open else Certainty.SURE
        if any(isinstance(each, LibraryValue) and "." in each.name for each in referents):
            self.seen_in_library = True
        if any(self.may_stand_for(each) for each in referents):
            return Certainty.UNSURE
        if None in referents:
            return self.undecided(expression, file, node)
        return Certainty.UNRELATED

    def may_stand_for(self, referent: Referent) -> bool:
        """Whether a name that resolved to something else could still reach the target."""
        if not self.definitions:
            return referent is not None and not isinstance(referent, Declared | LibraryValue)
        if isinstance(referent, LibraryValue) and referent.is_unbound:
            return any(each.declaration.is_top_level for each in self.declared)
        if isinstance(referent, Declared) and any(
            each.path == referent.path for each in self.plain
        ):
            return True  # A function, and a macro in another branch of an `#if`.
        return any(may_dispatch_to(self.resolver, referent, each) for each in self.declared)

    def undecided(self, expression: Expression, file: ParsedFile, node: Node) -> Certainty:
        """For a name that could not be resolved, its place may still rule the target in or out."""
        if file.language.has_one_definition and not file.language.is_member_only(node):
            return self.by_global_name(file.path)
        candidates = [each for each in self.declared if could_mean(each, expression, file, node)]
        is_all_known = not self.plain and (not self.takes_any or self.namesakes.is_complete)
        if self.declared and not candidates and is_all_known:
            return Certainty.UNRELATED
        is_member = isinstance(expression, MemberOf) and file.language.use_kind(node) != "import"
        has_same_form = any(each.declaration.is_member == is_member for each in candidates)
        if has_same_form and COMPOUND_NAME.search(self.name) and self.is_unique:
            return Certainty.BY_NAME
        return Certainty.UNSURE

    def by_global_name(self, path: str) -> Certainty:
        """For a name in C that only the preprocessor or the linker would resolve."""
        reachable = [each.path for each in self.plain]
        for each in self.declared:
            found = each.declaration
            if found.is_top_level and (
                each.path == path or each.frame.file.language.exports(found, each.path)
            ):
                reachable.append(each.path)
        if reachable and (self.takes_any or path in reachable or self.is_unique):
            return Certainty.SURE
        return Certainty.UNSURE if reachable or not self.definitions else Certainty.UNRELATED

    def by_name_alone(self, path: str) -> Certainty:
        """For a name in a language that is parsed, but not resolved."""
        if not self.is_unique:
            return Certainty.UNSURE
        is_past_a_limit = resolved_language(path, self.resolver.project)
        if is_past_a_limit and owner_names(self.definitions[0]):
            return Certainty.UNSURE  # Nothing is known of a member's receiver.
        own, other = grammar_of(self.definitions[0].path), grammar_of(path)
        is_same_family = (
            own and other and (own is other or (own.preprocessed and other.preprocessed))
        )
        return Certainty.SURE if is_same_family else Certainty.UNSURE
