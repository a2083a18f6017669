"""What the resolver asks of a language, and the answers that most languages share.

Most tables are keyed by a node's role (see `node_role`), such as `assignment.left`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar, Literal, NamedTuple

from mcp_personal.references.expressions import (
    ELEMENT_TYPE,
    KEY_TYPE,
    BuiltIn,
    Declaration,
    DeclarationKind,
    DefinedAt,
    Expression,
    FunctionType,
    TypeVariable,
    name_at,
)
from mcp_personal.references.nodes import (
    Node,
    above,
    ancestors,
    child,
    children,
    first_child,
    nearest,
    node_role,
    node_text,
)
from mcp_personal.references.project import ProjectFiles, SourceModule

Translations = Mapping[str, Callable[[Node], Expression]]
PatternSteps = Mapping[str, Callable[[Expression, Node], Expression]]


class LibraryValue(NamedTuple):
    """Something from outside the project, of which only the name is known."""

    name: str  # Dotted, as in `os.path.join`.
    role: Literal["module", "type", "member"] = "type"
    arguments: Sequence[object] = ()  # For each type argument, the list of values that it may be.
    is_unbound: bool = False  # No import or declaration was found for the name.

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]


def same_value(whole: Expression, _: Node) -> Expression:
    return whole


def unknown_value(*_: object) -> Expression:
    return None


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def kinds_by_role(**roles: str) -> dict[str, str]:
    return {role: kind for kind, listed in roles.items() for role in listed.split()}


class Language:
    """The rules of one language. It looks at syntax and at paths, and resolves nothing itself."""

    # --- Syntax ---
    forms: ClassVar[Translations] = {}  # What a node of each type means.
    references: ClassVar[Translations] = {}  # What a name in each role means, if not a bare name.
    contexts: ClassVar[Translations] = {}  # The type that is expected of a value in each role.
    definitions: ClassVar[Mapping[str, DeclarationKind]] = {}  # Roles that name their parent.
    binders: ClassVar[Translations] = {}  # Roles that declare a variable, each with its value.
    patterns: ClassVar[PatternSteps] = {}  # Roles that take a part of that value.
    scopes: frozenset[str] = frozenset()  # Types of the nodes that hold local names.
    holders: frozenset[str] = frozenset()  # Types of the nodes that have members.
    functions: frozenset[str] = frozenset()
    imports: frozenset[str] = frozenset()
    use_kinds: ClassVar[Mapping[str, str]] = {}  # Roles that make a use a call, write or subclass.
    name_wrappers: frozenset[str] = frozenset()  # Roles to look past, as from `b` to `a.b<T>`.
    # A regex for the lines that may declare NAME. It only chooses which files are parsed first.
    declaring_line = "NAME"

    # --- Meaning ---
    binds_in_order = True  # A local name is visible only after its declaration.
    has_overloads = False
    has_one_definition = False  # All files share one namespace, as in C.
    constructor_name = ""
    call_method = ""  # The member that makes an object callable.
    global_names = "(?!)"  # A regex for the names that need no import.
    neighbours = "(?!)"  # A regex for the endings of other languages that can use this one.

    # --- The standard library ---
    any_types: frozenset[str] = frozenset()
    transparent_types: frozenset[str] = frozenset()  # `Optional[T]` has the members of T.
    map_types: frozenset[str] = frozenset()
    container_types: frozenset[str] = frozenset()  # They lend out no members of their elements.
    map_item: Expression = BuiltIn("tuple", [KEY_TYPE, ELEMENT_TYPE])  # What a loop over one gives.
    container_methods: ClassVar[Mapping[str, FunctionType]] = {}
    derived_methods: ClassVar[Mapping[str, FunctionType]] = {}  # Types have these unwritten.

    def parser_text(self, text: bytes, parse: Callable[[bytes], Node]) -> bytes:
        """The text as the parser should see it, with every position unchanged."""
        return text

    def is_name(self, node: Node) -> bool:
        """Whether a leaf is a name in code, as against a keyword, a comment or a string."""
        return "identifier" in node.type

    def expression(self, node: Node) -> Expression:
        translate = self.forms.get(node.type)
        return translate(node) if translate else None

    def reference(self, node: Node) -> Expression:
        """What a name that is no declaration refers to."""
        if translate := self.references.get(node_role(node)):
            return translate(node)
        return self.expression(node) or name_at(node)

    def expected(self, node: Node) -> Expression:
        """The type that the code around a lambda or a literal gives it."""
        translate = self.contexts.get(node_role(node))
        return translate(node) if translate else None

    def declaration(self, node: Node, name: str) -> Declaration | None:
        """What the leaf that holds `name` declares, if anything."""
        if not self.is_name(node):
            return None
        role = node_role(node)
        if role in self.definitions:
            return self.definition(node, name, self.definitions[role])
        if role in self.binders or role in self.patterns:
            return self.variable(node, name)
        return None

    def definition(self, node: Node, name: str, kind: DeclarationKind) -> Declaration:
        defined = above(node)
        value: Expression = DefinedAt(defined)
        if kind == "type parameter":
            value = TypeVariable(name, self.type_bound(defined))
        return self.placed(Declaration(name, kind, node, value), defined)

    def variable(self, node: Node, name: str) -> Declaration | None:
        """Climb out of any pattern to what binds it, then take the pattern's steps back down."""
        pattern, steps = node, []
        while (role := node_role(pattern)) in self.patterns:
            steps.append((self.patterns[role], pattern))
            pattern = above(pattern)
        if role not in self.binders:
            return None
        value = self.binders[role](pattern)
        for step, part in reversed(steps):
            value = step(value, part)
        binder = above(pattern)
        found = Declaration(name, "variable", node, value, is_guess=not child(binder, "type"))
        found = self.placed(found, pattern)
        if found.is_local and (self.binds_in_order or "parameter" in role):
            last = child(binder, "value", "right", "type") or node
            return found._replace(visible_from=max(last.end_byte, node.end_byte))
        return found

    def placed(self, declaration: Declaration, node: Node) -> Declaration:
        """The declaration as a member or a local of whatever is nearest around `node`."""
        for outer in ancestors(node):
            if outer.type in self.holders and declaration.kind != "type parameter":
                return declaration._replace(owner=self.holder_type(outer))
            if outer.type in self.scopes or outer.type in self.holders or not outer.parent:
                return declaration._replace(scope=outer)
        return declaration

    def holder_type(self, holder: Node) -> Expression:
        return DefinedAt(holder)

    def defined_name(self, node: Node) -> Node | None:
        """The name of a function or a type."""
        return child(node, "name")

    def test_title(self, node: Node) -> str:
        """The title of the test around a place, where tests are not named functions."""
        return ""

    def bases(self, node: Node) -> Sequence[Expression]:
        """The types whose members a type has too. For an alias, that is what it stands for."""
        return []

    def claimed_base(self, member: Node) -> Expression:
        """The interface that a method says it implements, where its type does not say so."""
        return None

    def positional_members(self, node: Node) -> Sequence[Expression]:
        return []

    def type_parameters(self, node: Node) -> list[str]:
        listed = children(child(node, "type_parameters"))
        return [node_text(child(each, "name") or first_child(each)) for each in listed]

    def type_bound(self, parameter: Node) -> Expression:
        return None

    def function_types(self, node: Node) -> Sequence[FunctionType]:
        """The ways in which what a node defines can be called."""
        return []

    def element_type(self, node: Node, in_loop: bool) -> Expression:
        """What a type says that it holds, if it is a container of the project's own."""
        return None

    def any_member(self, node: Node) -> Expression:
        """The type of the members that a type has without naming them."""
        return None

    def required_members(self, node: Node) -> list[str]:
        """For an interface that a type can satisfy without naming it, the members that it needs."""
        return []

    def implicit_owners(self, node: Node) -> Iterable[Expression]:
        """The types whose members need no `this.` at a place, innermost first."""
        return []

    def narrowed_types(self, node: Node) -> list[Expression]:
        """The types that a test such as `isinstance` may have given a value before this place."""
        return []

    def takes(self, function: Node, count: int) -> bool:
        """Whether an overload can be called with so many arguments."""
        return True

    def is_member_only(self, node: Node) -> bool:
        """Whether a name stands where nothing that a module declares can be meant."""
        return node.type == "field_identifier"

    def use_kind(self, node: Node) -> str:
        if nearest(node, self.imports):
            return "import"
        while (role := node_role(node)) in self.name_wrappers:
            node = above(node)
        return self.use_kinds.get(role, "other")

    def is_container(self, name: str) -> bool:
        return name in self.container_types

    def library_result(self, function: LibraryValue) -> LibraryValue | None:
        """What a library's function returns, if that cannot be one of the project's types."""
        return function if function.role == "type" else None

    # --- Modules ---

    def module(
        self, project: ProjectFiles, importer: str, spelling: str
    ) -> SourceModule | LibraryValue | None:
        return None

    def wildcards(self, node: Node) -> Sequence[Expression]:
        """What a file or a block imports whole, as with `from a import *`."""
        return []

    def reexports(self, root: Node) -> Sequence[Expression]:
        """What a file hands on whole to those who import it."""
        return self.wildcards(root)

    def exports(self, declaration: Declaration, path: str) -> bool:
        return not declaration.is_private

    def may_leak(self, mentions: Iterable[Node], text: bytes) -> bool:
        """Whether other files may reach a private name all the same, given where it stands."""
        return False

    def module_files(
        self, project: ProjectFiles, module: SourceModule, name: str
    ) -> Iterable[Sequence[str]]:
        """The files in which a module may declare a name, in groups to try one after another."""
        return [module.files]

    def member_files(self, project: ProjectFiles, home: str, name: str) -> Iterable[Sequence[str]]:
        """The same for a member of a type that is defined in the file `home`."""
        return [[home]]

    def submodule(
        self, project: ProjectFiles, module: SourceModule, name: str
    ) -> SourceModule | LibraryValue | None:
        """What a name means that a module does not declare."""
        return None

    def imported_modules(self, statement: Node) -> Iterable[Expression]:
        """All that an import statement names which may be a module."""
        return []

    def module_word(self, path: str) -> str:
        """A regex for a word that any import of this file holds."""
        raise NotImplementedError

    def default_import_line(self, path: str) -> str:
        """A regex whose groups are the names that importers choose for a file's one export."""
        return ""
