"""What an expression can mean. The resolver answers with a list of these alternatives.

None among them says that something could not be worked out. That is what makes a use unsure.
"""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias, cast

from mcp_personal.references.expressions import Declaration, DefinedAt, Expression, FunctionType
from mcp_personal.references.languages.language import LibraryValue
from mcp_personal.references.nodes import Node
from mcp_personal.references.project import SourceModule
from mcp_personal.references.resolving.parsed_files import ParsedFile


class Frame(NamedTuple):
    """Where an expression is read: its file, and what the type variables stand for there."""

    file: ParsedFile
    bindings: Mapping[str, "list[Value] | Deferred"] = {}

    def binding(self, more: Mapping[str, "list[Value] | Deferred"]) -> "Frame":
        return Frame(self.file, {**self.bindings, **more})


class Deferred(NamedTuple):
    """A type argument. Most are never looked at, so it is worked out only when it is."""

    expression: Expression
    frame: Frame


class Entity(NamedTuple):
    """A type, function or object that the project spells out."""

    node: Node
    frame: Frame

    @property
    def key(self) -> tuple[str, int, int]:
        return self.frame.file.path, self.node.start_byte, self.node.end_byte


class Invocable(NamedTuple):
    """One way to call something."""

    function: FunctionType
    frame: Frame


class Declared(NamedTuple):
    """A declaration that a name has led to."""

    declaration: Declaration
    frame: Frame

    @property
    def path(self) -> str:
        return self.frame.file.path

    @property
    def line(self) -> int:
        return self.declaration.name_node.start_point[0] + 1

    @property
    def key(self) -> tuple[str, str, int, int]:
        """It is the same for all that declare one symbol, as a getter and its setter do."""
        found = self.declaration
        holder = found.owner.node if isinstance(found.owner, DefinedAt) else found.scope
        language = self.frame.file.language
        is_own_symbol = language.has_overloads or (language.binds_in_order and found.is_local)
        if holder is None or is_own_symbol or (language.binds_in_order and found.is_member):
            holder = found.name_node
        return self.path, found.name, holder.start_byte, holder.end_byte


Value: TypeAlias = Entity | Invocable | SourceModule | LibraryValue | None
Referent: TypeAlias = Declared | Value


def type_arguments(library: LibraryValue) -> list[list[Value]]:
    return cast(list[list[Value]], list(library.arguments))
