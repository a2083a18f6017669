"""Java's expressions, types and variables, translated."""

from mcp_personal.references.expressions import (
    NO_FUNCTIONS,
    NULL_VALUE,
    ONLY_FUNCTIONS,
    ONLY_TYPES,
    Applied,
    BasesOf,
    BuiltIn,
    DefinedAt,
    ElementOf,
    Expression,
    FirstOf,
    MemberOf,
    ModuleAt,
    Named,
    OneOf,
    ParameterOf,
    ResultOf,
    name_at,
)
from mcp_personal.references.languages.language import (
    Translations,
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
    node_text,
    position_of,
)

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
    if not (scope := child(node, "scope")):
        return MemberOf(ModuleAt(""), node_text(node))
    return MemberOf(java_scoped(scope), node_text(child(node, "name")))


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


JAVA_FORMS: Translations = {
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
JAVA_BINDERS: Translations = {
    **dict.fromkeys(
        word_set(
            "variable_declarator.name formal_parameter.name enhanced_for_statement.name "
            "resource.name instanceof_expression.name"
        ),
        java_declared_type,
    ),
    **dict.fromkeys(("lambda_expression.parameters", "inferred_parameters"), java_lambda_parameter),
    "catch_formal_parameter.name": lambda node: first_child(node.parent, "catch_type"),
    "enum_constant.name": lambda node: java_this(above(node)),
}
