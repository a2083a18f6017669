"""The few forms into which every language's expressions and types are translated.

`client.get(url)` is `ResultOf(MemberOf(Named("client"), "get"))` in all of them. A part may still
be a syntax node, which is translated when the resolver reaches it, or None, which is unknown.
A type and its instances are not told apart, since they have the same members.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from mcp_personal.references.nodes import Node, node_text

DeclarationKind = Literal[
    "type",
    "type parameter",
    "function",
    "constructor",  # One that has its class's name, and so is never looked up.
    "accessor",  # A field that is also a method, as in a Java record.
    "variable",
    "prototype",  # C's announcement of what is defined elsewhere.
    "import",
]
ONLY_TYPES = ("type", "type parameter")
ONLY_FUNCTIONS = ("function", "accessor")
NO_FUNCTIONS = ("type", "variable", "accessor")


class Named(NamedTuple):
    """A bare name, as seen from the place `at`."""

    name: str
    at: Node
    kinds: tuple[str, ...] = ()  # What it may be, where a field and a method can share a name.
    arguments: Sequence[Node] | None = None  # Those of its call, to choose among overloads.


class MemberOf(NamedTuple):
    owner: "Expression"
    name: str
    kinds: tuple[str, ...] = ()
    arguments: Sequence[Node] | None = None


class ResultOf(NamedTuple):
    function: "Expression"
    arguments: Sequence[Node] = ()


class ParameterOf(NamedTuple):
    """The type that a function expects of one argument, which a lambda there takes on."""

    function: "Expression"
    position: int
    argument_count: int | None = None  # Of the whole call.


class ElementOf(NamedTuple):
    """What a container holds. A loop over a map may give its keys instead."""

    container: "Expression"
    in_loop: bool = False


class PartOf(NamedTuple):
    """One position of a tuple."""

    whole: "Expression"
    position: int


class OneOf(NamedTuple):
    options: Sequence["Expression"]


class FirstOf(NamedTuple):
    """The first option that leads to a declaration."""

    options: Sequence["Expression"]


class BasesOf(NamedTuple):
    subclass: "Expression"


class Applied(NamedTuple):
    """A generic type with its arguments, such as `Cache<User>`."""

    generic: "Expression"
    arguments: Sequence["Expression"]


class TypeVariable(NamedTuple):
    name: str
    bound: "Expression" = None  # What is known of it where no argument was given.


class DefinedAt(NamedTuple):
    """The class, function or object that a node spells out."""

    node: Node


class BuiltIn(NamedTuple):
    """A type of the language itself, such as a list of something."""

    name: str
    arguments: Sequence["Expression"] = ()


class ModuleAt(NamedTuple):
    """A module, as an import spells it."""

    spelling: str


class FunctionType(NamedTuple):
    result: "Expression"
    parameters: Sequence["Expression"] = ()


Expression: TypeAlias = (
    Node
    | Named
    | MemberOf
    | ResultOf
    | ParameterOf
    | ElementOf
    | PartOf
    | OneOf
    | FirstOf
    | BasesOf
    | Applied
    | TypeVariable
    | DefinedAt
    | BuiltIn
    | ModuleAt
    | FunctionType
    | None
)

NULL_VALUE = OneOf(())  # It has no members, so it adds nothing to what a variable may hold.
# In the methods of a library's containers, these stand for the container and what it holds.
SELF_TYPE = TypeVariable("Self")
ELEMENT_TYPE = TypeVariable("Element")
KEY_TYPE = TypeVariable("Key")
ELEMENT_CALLBACK = FunctionType(None, [ELEMENT_TYPE])


class Declaration(NamedTuple):
    """A place that gives a name its meaning."""

    name: str
    kind: DeclarationKind
    name_node: Node
    value: Expression  # What the name stands for: a variable's type, an import's source.
    scope: Node | None = None  # Where the bare name can be used.
    owner: Expression = None  # The type, object or namespace whose member it is.
    visible_from: int = 0  # In bytes.
    is_private: bool = False  # To its file.
    is_guess: bool = False  # The value is one that was assigned, not a declared type.
    also_uses: Expression = None  # `const {save} = model` declares one `save`, and uses another.

    @property
    def is_top_level(self) -> bool:
        holder = self.owner.node if isinstance(self.owner, DefinedAt) else self.scope
        return holder is not None and holder.parent is None

    @property
    def is_member(self) -> bool:
        return self.scope is None and self.owner is not None and not self.is_top_level

    @property
    def is_local(self) -> bool:
        return self.owner is None and not self.is_top_level


def name_at(node: Node, kinds: tuple[str, ...] = ()) -> Named:
    return Named(node_text(node), node, kinds)


def self_of(holder: Expression) -> TypeVariable:
    """`self` or `this`: the object that the method was reached through, or else its class."""
    return TypeVariable(SELF_TYPE.name, holder)


def methods_like(names: str, function: FunctionType) -> dict[str, FunctionType]:
    return dict.fromkeys(names.split(), function)
