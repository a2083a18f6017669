"""Java's rules."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import ClassVar

from mcp_personal.references.expressions import (
    ELEMENT_CALLBACK,
    ELEMENT_TYPE,
    KEY_TYPE,
    NO_FUNCTIONS,
    NULL_VALUE,
    ONLY_FUNCTIONS,
    ONLY_TYPES,
    SELF_TYPE,
    Applied,
    BasesOf,
    BuiltIn,
    Declaration,
    DeclarationKind,
    DefinedAt,
    ElementOf,
    Expression,
    FirstOf,
    FunctionType,
    MemberOf,
    ModuleAt,
    Named,
    OneOf,
    ParameterOf,
    ResultOf,
    methods_like,
    name_at,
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
    ancestors,
    child,
    children,
    first_child,
    has_child,
    last_child,
    lies_in,
    nearest,
    node_role,
    node_text,
    position_of,
)
from mcp_personal.references.project import ProjectFiles, SourceModule

JAVA_TYPES = word_set(
    "class_declaration interface_declaration enum_declaration record_declaration "
    "annotation_type_declaration"
)
JAVA_ANONYMOUS_TYPES = word_set("object_creation_expression enum_constant")
JAVA_FUNCTIONS = word_set(
    "method_declaration constructor_declaration compact_constructor_declaration lambda_expression"
)
JAVA_LITERALS = {
    "string_literal": "String",
    "character_literal": "char",
    "hex_integer_literal": "int",
    "true": "boolean",
    "false": "boolean",
    "class_literal": "Class",
    "array_creation_expression": "array",
    "instanceof_expression": "boolean",
}


def java_classes_around(node: Node) -> list[Node]:
    outer = (each for each in ancestors(node) if each.type in JAVA_TYPES | JAVA_ANONYMOUS_TYPES)
    return [
        each
        for each in outer
        if lies_in(node, child(each, "body") or first_child(each, "class_body"))
    ]


def java_this(node: Node) -> Expression:
    return next(map(DefinedAt, java_classes_around(node)), None)


def java_method(call: Node) -> Expression:
    name, arguments = node_text(child(call, "name")), children(child(call, "arguments"))
    if owner := child(call, "object"):
        return MemberOf(owner, name, ONLY_FUNCTIONS, arguments)
    return Named(name, call, ONLY_FUNCTIONS, arguments)


def java_member(node: Node) -> Expression:
    name = node_text(last_child(node))
    return first_child(node) if name == "this" else MemberOf(first_child(node), name, NO_FUNCTIONS)


def java_scoped(node: Node) -> Expression:
    """`a.b.C` in an import, where the last name may also be a static method."""
    if node.type == "identifier":
        return MemberOf(ModuleAt(""), node_text(node))
    return MemberOf(java_scoped(child(node, "scope") or node), node_text(child(node, "name")))


def java_number(node: Node) -> Expression:
    plain = "int" if node.type == "decimal_integer_literal" else "double"
    return BuiltIn({"l": "long", "f": "float"}.get(node_text(node)[-1:].lower(), plain))


def java_declared_type(name: Node) -> Expression:
    declarator = above(name)
    statement = above(declarator) if declarator.type == "variable_declarator" else declarator
    declared = child(statement, "type", "right")
    if statement.type == "spread_parameter":
        return BuiltIn("array", children(statement)[-2:-1])
    if node_text(declared) == "var":
        value = child(declarator, "value")
        return ElementOf(value) if statement.type == "enhanced_for_statement" else value
    return BuiltIn("array", [declared]) if child(declarator, "dimensions") else declared


def java_lambda_parameter(name: Node) -> Expression:
    function = nearest(name, ("lambda_expression",)) or name
    position = position_of(name) if above(name).type == "inferred_parameters" else 0
    call = above(function, 2)
    if call.type != "method_invocation":
        return ParameterOf(child(call, "type"), position)
    return ParameterOf(ParameterOf(java_method(call), position_of(function)), position)


def java_method_reference(node: Node) -> Expression:
    if position_of(node) == 0:
        return name_at(node, NO_FUNCTIONS)
    return MemberOf(first_child(node.parent), node_text(node), ONLY_FUNCTIONS)


def java_case_label(node: Node) -> Expression:
    """`case RED:` names a constant in scope, or one of the enum that is switched on."""
    subject = child(nearest(node, ("switch_expression",)), "condition")
    return FirstOf([MemberOf(subject, node_text(node)), name_at(node)])


def java_parameters(function: Node) -> list[Node]:
    return children(child(function, "parameters"), "formal_parameter", "spread_parameter")


class JavaLanguage(Language):
    forms: ClassVar[Translations] = {
        "identifier": lambda node: name_at(node, NO_FUNCTIONS),
        "type_identifier": lambda node: name_at(node, ONLY_TYPES),
        "scoped_identifier": java_scoped,
        "method_invocation": lambda n: ResultOf(java_method(n), children(child(n, "arguments"))),
        "object_creation_expression": lambda n: (
            DefinedAt(n) if has_child(n, "class_body") else child(n, "type")
        ),
        "cast_expression": lambda node: child(node, "type"),
        "generic_type": lambda node: Applied(first_child(node), children(last_child(node))),
        "array_type": lambda node: BuiltIn("array", [child(node, "element")]),
        "array_access": lambda node: ElementOf(child(node, "array")),
        "ternary_expression": lambda node: OneOf(children(node)[1:]),
        "binary_expression": lambda n: (
            BuiltIn("String") if has_child(n, "+") and has_child(n, "string_literal") else None
        ),
        "catch_type": lambda node: OneOf(children(node)),
        "this": java_this,
        "super": lambda node: BasesOf(java_this(node)),
        "null_literal": lambda _: NULL_VALUE,
        **dict.fromkeys(("field_access", "scoped_type_identifier"), java_member),
        **dict.fromkeys(("parenthesized_expression", "assignment_expression"), first_child),
        **dict.fromkeys(("wildcard", "annotated_type"), last_child),
        **dict.fromkeys(("decimal_integer_literal", "decimal_floating_point_literal"), java_number),
        **dict.fromkeys(JAVA_LITERALS, lambda node: BuiltIn(JAVA_LITERALS[node.type])),
        **dict.fromkeys(
            ("integral_type", "floating_point_type", "boolean_type", "void_type"),
            lambda node: BuiltIn(node_text(node)),
        ),
    }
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
    binders: ClassVar[Translations] = {
        **dict.fromkeys(
            word_set(
                "variable_declarator.name formal_parameter.name enhanced_for_statement.name "
                "resource.name instanceof_expression.name"
            ),
            java_declared_type,
        ),
        **dict.fromkeys(
            ("lambda_expression.parameters", "inferred_parameters"), java_lambda_parameter
        ),
        "catch_formal_parameter.name": lambda node: first_child(node.parent, "catch_type"),
        "enum_constant.name": lambda node: java_this(above(node)),
    }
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
    container_methods: ClassVar[dict[str, FunctionType]] = {
        **methods_like(
            "get getValue getOrDefault getFirst getLast next peek poll pop remove orElse "
            "orElseThrow computeIfAbsent",
            FunctionType(ELEMENT_TYPE),
        ),
        **methods_like(
            "iterator stream subList filter findFirst findAny sorted toList",
            FunctionType(SELF_TYPE, [ELEMENT_CALLBACK]),
        ),
        **methods_like(
            "forEach map flatMap anyMatch allMatch ifPresent removeIf",
            FunctionType(None, [ELEMENT_CALLBACK]),
        ),
        "getKey": FunctionType(KEY_TYPE),
        "keySet": FunctionType(BuiltIn("Set", [KEY_TYPE])),
        "values": FunctionType(BuiltIn("List", [ELEMENT_TYPE])),
        "entrySet": FunctionType(BuiltIn("Set", [BuiltIn("Entry", [KEY_TYPE, ELEMENT_TYPE])])),
    }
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

    def is_member_only(self, node: Node) -> bool:
        return False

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
        return [path, child(path, "scope")]

    def module_word(self, path: str) -> str:
        return re.escape(posixpath.basename(path).removesuffix(".java"))
