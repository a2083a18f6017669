"""Rust's rules."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

from mcp_personal.references.expressions import (
    SELF_TYPE,
    Declaration,
    DeclarationKind,
    DefinedAt,
    Expression,
    FunctionType,
    MemberOf,
    ModuleAt,
    OneOf,
    methods_like,
)
from mcp_personal.references.languages.containers import RUST_CONTAINER_METHODS
from mcp_personal.references.languages.language import (
    Language,
    LibraryValue,
    Translations,
    kinds_by_role,
    word_set,
)
from mcp_personal.references.languages.rust_forms import (
    RUST_BINDERS,
    RUST_FORMS,
    RUST_FUNCTIONS,
    RUST_PATTERNS,
    rust_field_key,
    rust_macro_token,
    rust_use_path,
    with_macros_as_calls,
)
from mcp_personal.references.languages.rust_modules import rust_module, rust_submodule
from mcp_personal.references.nodes import (
    Node,
    above,
    ancestors,
    child,
    children,
    descendants,
    first_child,
    has_child,
    nearest,
    node_role,
    node_text,
)
from mcp_personal.references.project import ProjectFiles, SourceModule
from mcp_personal.search.programs.patterns import escape_regex

RUST_TYPES = word_set("struct_item enum_item union_item trait_item enum_variant")


def rust_impls_of(item: Node) -> list[Node]:
    """The `impl` blocks beside a type. Those in other files are found by their methods."""
    name = node_text(child(item, "name"))
    impls = children(item.parent, "impl_item")
    return [each for each in impls if node_text(child(each, "type")).partition("<")[0] == name]


class RustLanguage(Language):
    forms = RUST_FORMS
    binders = RUST_BINDERS
    patterns = RUST_PATTERNS
    references: ClassVar[Translations] = {
        **dict.fromkeys(
            word_set("field_expression.field scoped_identifier.name scoped_type_identifier.name"),
            above,
        ),
        **dict.fromkeys(("field_initializer.field", "field_pattern.name"), rust_field_key),
        **dict.fromkeys(("token_tree", "token_repetition"), rust_macro_token),
    }
    definitions: ClassVar[dict[str, DeclarationKind]] = {
        **{
            f"{each}.name": "type"
            for each in (*RUST_TYPES, "type_item", "associated_type", "mod_item")
        },
        "function_item.name": "function",
        "function_signature_item.name": "function",
        "macro_definition.name": "function",
        "type_parameter.name": "type parameter",
    }
    scopes = RUST_FUNCTIONS | word_set(
        "block if_expression while_expression for_expression match_arm mod_item type_item"
    )
    holders = RUST_TYPES | word_set("impl_item")
    functions = RUST_FUNCTIONS
    imports = word_set("use_declaration")
    name_wrappers = word_set(
        "field_expression.field scoped_identifier.name scoped_type_identifier.name "
        "generic_type.type generic_function.function"
    )
    use_kinds: ClassVar[dict[str, str]] = kinds_by_role(
        call="call_expression.function struct_expression.name macro_invocation.macro",
        subclass="impl_item.trait",
        write="assignment_expression.left compound_assignment_expr.left field_initializer.field",
    )
    declaring_line = (
        r"(?:fn|struct|enum|union|trait|type|const|static|mut|mod|macro_rules!) +NAME"
        r"|^\s*(?:pub\S* +)?NAME *(?:[:,({=]|$)"
    )

    global_names = (
        r"Vec|String|Box|Option|Result|Some|Ok|Err|None|Default|Clone|From|Into"
        r"|Iterator|IntoIterator|AsRef|Drop|Send|Sync|Sized|Copy|PartialEq|Eq|Ord|PartialOrd"
    )
    transparent_types = word_set(
        "Box Rc Arc Cow Pin Ref RefMut MutexGuard AsRef Into Lazy LazyLock"
    )
    map_types = word_set("HashMap BTreeMap IndexMap")
    container_types = map_types | word_set(
        "Vec VecDeque HashSet BTreeSet Option Result Mutex RwLock RefCell Cell slice tuple Iterator"
    )
    container_methods = RUST_CONTAINER_METHODS
    derived_methods: ClassVar[dict[str, FunctionType]] = methods_like(
        "clone default to_owned as_ref as_mut borrow", FunctionType(SELF_TYPE)
    )

    def parser_text(self, text: bytes, parse: Callable[[bytes], Node]) -> bytes:
        return with_macros_as_calls(text, parse)

    def reference(self, node: Node) -> Expression:
        if nearest(node, self.imports):
            return rust_use_path(node)
        return super().reference(node)

    def declaration(self, node: Node, name: str) -> Declaration | None:
        parent = above(node)
        if not self.is_name(node):
            return None
        if parent.type == "extern_crate_declaration":
            crate = MemberOf(ModuleAt(""), node_text(child(parent, "name")))
            is_own_name = node == child(parent, "alias", "name")
            return (
                self.placed(Declaration(name, "import", node, crate), node) if is_own_name else None
            )
        if nearest(node, self.imports):
            return self.use_declaration(node, name)
        found = super().declaration(node, name)
        if not found or (
            found.is_local
            and found.kind == "variable"
            and name[0].isupper()
            and not parent.type.endswith("_item")
        ):
            return None  # In a pattern, that is a constant or a variant.
        if parent.type == "mod_item" and not child(parent, "body"):
            inline = [each for each in ancestors(parent) if each.type == "mod_item"]
            path = [node_text(child(each, "name")) for each in reversed([parent, *inline])]
            found = found._replace(value=ModuleAt("/".join(path)))
        if node.type == "shorthand_field_identifier":
            found = found._replace(also_uses=found.value)
        if parent.type.endswith("_item"):
            found = found._replace(visible_from=0)
        return self.in_module(found)

    def in_module(self, found: Declaration) -> Declaration:
        if found.scope and found.scope.type == "mod_item":
            return found._replace(owner=DefinedAt(found.scope))
        return found

    def use_declaration(self, node: Node, name: str) -> Declaration | None:
        whole = above(node) if node_role(node) == "scoped_identifier.name" else node
        role = node_role(whole)
        value = rust_use_path(node)
        if role == "use_as_clause.alias":
            path = child(node.parent, "path")
            value = rust_use_path(child(path, "name") or path or node)
        elif role == "scoped_use_list.path":
            if not has_child(child(whole.parent, "list"), "self"):
                return None
        elif role not in ("use_list", "use_declaration.argument"):
            return None
        return self.in_module(self.placed(Declaration(name, "import", node, value), node))

    def holder_type(self, holder: Node) -> Expression:
        return child(holder, "type") if holder.type == "impl_item" else DefinedAt(holder)

    def bases(self, node: Node) -> Sequence[Expression]:
        if node.type == "mod_item":
            return self.wildcards(child(node, "body") or node)
        if node.type == "type_item":
            return [child(node, "type")]
        if node.type == "enum_variant":
            return [DefinedAt(above(node, 2))]
        if node.type == "trait_item":
            return children(
                child(node, "bounds"), "type_identifier", "scoped_type_identifier", "generic_type"
            )
        found: list[Expression] = []
        for impl in rust_impls_of(node):
            trait = child(impl, "trait")
            if node_text(trait).endswith("Deref"):
                found.append(child(first_child(child(impl, "body"), "type_item"), "type"))
            elif trait:
                found.append(trait)
        return found

    def claimed_base(self, member: Node) -> Expression:
        return child(nearest(member, self.holders), "trait")

    def type_parameters(self, node: Node) -> list[str]:
        listed = children(child(node, "type_parameters"), "type_parameter")
        return [node_text(child(each, "name")) for each in listed]

    def type_bound(self, parameter: Node) -> Expression:
        name = node_text(child(parameter, "name"))
        predicates = children(first_child(above(parameter, 2), "where_clause"))
        holders = [
            parameter,
            *(each for each in predicates if node_text(child(each, "left")) == name),
        ]
        bounds = [bound for each in holders for bound in children(child(each, "bounds"))]
        return OneOf([each for each in bounds if each.type != "lifetime"] or [None])

    def function_types(self, node: Node) -> Sequence[FunctionType]:
        if node.type not in (*RUST_FUNCTIONS, "function_type"):
            return []
        listed = children(child(node, "parameters"))
        parameters = [
            child(each, "type") or each for each in listed if each.type != "self_parameter"
        ]
        body = child(node, "body") if node.type == "closure_expression" else None
        return [FunctionType(child(node, "return_type") or body, parameters)]

    def positional_members(self, node: Node) -> Sequence[Expression]:
        body = child(node, "body")
        return body.children_by_field_name("type") if body else []

    def use_kind(self, node: Node) -> str:
        if node_role(node) == "trait_bounds" and above(node, 2).type == "trait_item":
            return "subclass"
        if above(node).type == "token_tree" and node_text(node.next_sibling).startswith(("(", "!")):
            return "call"
        return super().use_kind(node)

    def library_result(self, function: LibraryValue) -> LibraryValue | None:
        owner, _, name = function.name.rpartition(".")
        is_constructor = function.role == "member" and name in ("new", "with_capacity")
        # `Lazy::new(..)` has the members of what it holds, which is unknown here.
        is_wrapper = owner.rpartition(".")[2] in self.transparent_types | self.container_types
        return LibraryValue(owner) if is_constructor and not is_wrapper else None

    def module(
        self, project: ProjectFiles, importer: str, spelling: str
    ) -> SourceModule | LibraryValue | None:
        return rust_module(project, importer, spelling)

    def submodule(
        self, project: ProjectFiles, module: SourceModule, name: str
    ) -> SourceModule | LibraryValue | None:
        return rust_submodule(project, module, name)

    def reexports(self, root: Node) -> Sequence[Expression]:
        statements = children(root, "use_declaration")
        stars = (star for each in statements for star in descendants(each, ("use_wildcard",), ()))
        paths = (first_child(star) for star in stars)
        return [rust_use_path(child(path, "name") or path) for path in paths if path]

    def wildcards(self, node: Node) -> Sequence[Expression]:
        if node.type == "source_file":
            return [*self.reexports(node), ModuleAt("")]
        return self.reexports(node) if node.type in ("block", "declaration_list") else []

    def module_files(
        self, project: ProjectFiles, module: SourceModule, name: str
    ) -> Iterable[Sequence[str]]:
        yield module.files
        if not module.files and name.islower():  # A macro needs no import.
            definers = project.matching("macro_rules!")
            yield [path for path in definers if f"macro_rules! {name} " in project.text(path)]

    def member_files(self, project: ProjectFiles, home: str, name: str) -> Iterable[Sequence[str]]:
        yield [home]
        if name not in self.derived_methods:
            paths = project.matching(rf"\b(?:fn|const) {re.escape(name)}\b")
            crate = posixpath.dirname(project.file_above(home, "Cargo.toml") or home)
            yield [path for path in paths if path.startswith(crate) and path.endswith(".rs")]

    def imported_modules(self, statement: Node) -> Iterable[Expression]:
        if statement.type == "mod_item" and not child(statement, "body"):
            return [ModuleAt(node_text(child(statement, "name")))]
        if statement.type != "use_declaration":
            return []
        return map(rust_use_path, descendants(statement, ("identifier",), ()))

    def module_word(self, path: str) -> str:
        module = re.sub(r"(?:/src/lib|/mod)?\.rs$", "", path)
        return escape_regex(posixpath.basename(module).replace("-", "_"))
