"""Java's rules."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import ClassVar

from mcp_personal.references.expressions import (
    BuiltIn,
    Declaration,
    DeclarationKind,
    DefinedAt,
    Expression,
    FunctionType,
    MemberOf,
    ModuleAt,
    methods_like,
)
from mcp_personal.references.languages.containers import JAVA_CONTAINER_METHODS
from mcp_personal.references.languages.java_forms import (
    JAVA_ANONYMOUS_TYPES,
    JAVA_BINDERS,
    JAVA_FORMS,
    JAVA_FUNCTIONS,
    JAVA_TYPES,
    java_case_label,
    java_classes_around,
    java_method,
    java_method_reference,
    java_parameters,
    java_scoped,
    java_this,
)
from mcp_personal.references.languages.language import (
    Language,
    LibraryValue,
    Translations,
    kinds_by_role,
    word_set,
)
from mcp_personal.references.nodes import (
    Node,
    above,
    child,
    children,
    first_child,
    has_child,
    last_child,
    node_role,
    node_text,
    position_of,
)
from mcp_personal.references.project import ProjectFiles, SourceModule
from mcp_personal.search.programs.patterns import escape_regex


class JavaLanguage(Language):
    forms = JAVA_FORMS
    references: ClassVar[Translations] = {
        "method_invocation.name": lambda node: java_method(above(node)),
        "method_reference": java_method_reference,
        "field_access.field": above,
        "scoped_identifier.name": above,
        "scoped_identifier.scope": java_scoped,
        "scoped_type_identifier": lambda node: above(node) if position_of(node) else node,
        "element_value_pair.key": lambda n: MemberOf(child(above(n, 3), "name"), node_text(n)),
        "switch_label": java_case_label,
    }
    definitions: ClassVar[dict[str, DeclarationKind]] = {
        **{f"{each}.name": "type" for each in JAVA_TYPES},
        "method_declaration.name": "function",
        "annotation_type_element_declaration.name": "function",
        "type_parameter": "type parameter",
    }
    binders = JAVA_BINDERS
    scopes = JAVA_FUNCTIONS | word_set(
        "block constructor_body for_statement enhanced_for_statement catch_clause switch_block "
        "try_with_resources_statement"
    )
    holders = JAVA_TYPES | word_set("class_body")
    functions = JAVA_FUNCTIONS
    imports = word_set("import_declaration")
    name_wrappers = word_set("field_access.field scoped_type_identifier generic_type")
    use_kinds: ClassVar[dict[str, str]] = kinds_by_role(
        call="method_invocation.name object_creation_expression.type",
        subclass="superclass type_list",
        write="assignment_expression.left update_expression",
    )
    declaring_line = r"[\w>\]] +NAME\s*(?:[(=;,{<)]|extends|implements|$)|^\s*NAME\s*(?:[(,;{]|$)"

    has_overloads = True
    global_names = r"[A-Z]\w*"
    neighbours = r"kts?|scala|groovy|gradle|clj|jsp"
    map_types = word_set("Map HashMap TreeMap LinkedHashMap ConcurrentMap ConcurrentHashMap Entry")
    container_methods = JAVA_CONTAINER_METHODS
    derived_methods: ClassVar[dict[str, FunctionType]] = {
        "getClass": FunctionType(BuiltIn("Class")),
        "toString": FunctionType(BuiltIn("String")),
        **methods_like("equals hashCode", FunctionType(None)),
    }

    def is_container(self, name: str) -> bool:
        return True  # No Java type lends out the members of its type arguments.

    def declaration(self, node: Node, name: str) -> Declaration | None:
        if (
            node_role(node) == "scoped_identifier.name"
            and above(node, 2).type == "import_declaration"
        ):
            if has_child(above(node, 2), "asterisk"):
                return None
            return Declaration(name, "import", node, above(node), above(node, 3), is_private=True)
        if node_role(node).endswith("constructor_declaration.name"):
            return Declaration(name, "constructor", node, None, owner=java_this(node))
        found = super().declaration(node, name)
        if found and above(node, 3).type == "record_declaration" and found.kind == "variable":
            return found._replace(kind="accessor")
        return found

    def holder_type(self, holder: Node) -> Expression:
        return DefinedAt(above(holder) if holder.type == "class_body" else holder)

    def implicit_owners(self, node: Node) -> Iterable[Expression]:
        return map(DefinedAt, java_classes_around(node))

    def bases(self, node: Node) -> Sequence[Expression]:
        if node.type in JAVA_ANONYMOUS_TYPES:
            return [child(node, "type") or java_this(node)]
        clauses = children(node, "super_interfaces", "extends_interfaces")
        interfaces = [each for clause in clauses for each in children(first_child(clause))]
        return [*children(child(node, "superclass")), *interfaces]

    def type_bound(self, parameter: Node) -> Expression:
        return first_child(first_child(parameter, "type_bound"))

    def function_types(self, node: Node) -> Sequence[FunctionType]:
        if node.type == "interface_declaration":  # A lambda is its one abstract method.
            methods = children(child(node, "body"), "method_declaration")
            abstract = [each for each in methods if not child(each, "body")]
            return self.function_types(abstract[0]) if len(abstract) == 1 else []
        if not node.type.endswith(("method_declaration", "constructor_declaration")):
            return []
        return [
            FunctionType(
                child(node, "type"), [child(each, "type") for each in java_parameters(node)]
            )
        ]

    def takes(self, function: Node, count: int) -> bool:
        parameters = java_parameters(function)
        if parameters and parameters[-1].type == "spread_parameter":
            return count >= len(parameters) - 1
        return count == len(parameters)

    def use_kind(self, node: Node) -> str:
        whole = node
        while node_role(whole) in self.name_wrappers:
            whole = above(whole)
        if node_role(whole) == "object_creation_expression.type" and has_child(
            whole.parent, "class_body"
        ):
            return "subclass"
        return (
            "call" if has_child(node.parent, "::") and position_of(node) else super().use_kind(node)
        )

    def library_result(self, function: LibraryValue) -> LibraryValue | None:
        return LibraryValue("String") if function.short_name == "toString" else None

    def module(self, project: ProjectFiles, importer: str, spelling: str) -> SourceModule:
        """A package is its dotted name, since several source folders may each hold a part."""
        return SourceModule(spelling.replace(".", "/"), (importer,) if spelling else ())

    def wildcards(self, node: Node) -> Sequence[Expression]:
        if node.parent:
            return []
        package = node_text(last_child(first_child(node, "package_declaration")))
        starred = [
            each for each in children(node, "import_declaration") if has_child(each, "asterisk")
        ]
        paths = [java_scoped(path) for each in starred for path in children(each)[:1]]
        return [ModuleAt(package or "."), *paths, ModuleAt("")]

    def reexports(self, root: Node) -> Sequence[Expression]:
        return []

    def module_files(
        self, project: ProjectFiles, module: SourceModule, name: str
    ) -> Iterable[Sequence[str]]:
        if not name[:1].isupper():
            return
        beside = [posixpath.join(posixpath.dirname(file), f"{name}.java") for file in module.files]
        yield list(filter(project.has_file, beside))
        if module.location.strip("/"):
            yield project.ending_with(f"{module.location}/{name}.java")
        # A class that is not public may be in any file of its package.
        declaring = re.compile(rf"\n(?:\w+ )*(?:class|interface|enum|record) {re.escape(name)}\b")
        for folder in map(posixpath.dirname, module.files):
            paths = [
                f"{folder}/{each}" for each in project.names_in(folder) if each.endswith(".java")
            ]
            yield [
                path
                for path in paths
                if name in project.text(path) and declaring.search(project.text(path))
            ]

    def submodule(
        self, project: ProjectFiles, module: SourceModule, name: str
    ) -> SourceModule | LibraryValue | None:
        if module.files:  # The file's own package lends no subpackage by its bare name.
            return None
        location = posixpath.join(module.location, name)
        if any(f"/{location}/" in f"{folder}/" for folder in project.folders):
            return SourceModule(location)
        if name[:1].isupper() and project.by_name.get(f"{name}.java"):
            return None  # Its folders may not follow its package.
        return LibraryValue(location.replace("/", "."), "type" if name[:1].isupper() else "module")

    def imported_modules(self, statement: Node) -> Iterable[Expression]:
        path = first_child(statement, "scoped_identifier")
        return [path, child(path, "scope")] if statement.type in self.imports else []

    def module_word(self, path: str) -> str:
        return escape_regex(posixpath.basename(path).removesuffix(".java"))
