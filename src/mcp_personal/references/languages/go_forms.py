"""Go's expressions, types and variables, translated."""

from mcp_personal.references.expressions import (
    NULL_VALUE,
    ONLY_TYPES,
    Applied,
    BuiltIn,
    DefinedAt,
    ElementOf,
    Expression,
    FirstOf,
    MemberOf,
    ModuleAt,
    OneOf,
    PartOf,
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
    child,
    children,
    first_child,
    has_child,
    last_child,
    nearest,
    node_role,
    node_text,
    node_type,
    position_of,
)

GO_FUNCTIONS = word_set("function_declaration method_declaration func_literal")
GO_SIGNATURES = GO_FUNCTIONS | word_set("function_type method_elem")


def go_import(spec: Node) -> ModuleAt:
    return ModuleAt(node_text(child(spec, "path"))[1:-1])


def go_call(node: Node) -> Expression:
    function, arguments = child(node, "function"), children(child(node, "arguments"))
    if node_text(function) in ("new", "make", "append") and arguments:
        return arguments[0]
    if node_type(function) == "parenthesized_expression" and node_text(function).startswith("(*"):
        return function  # A conversion, as in `(*Conn)(c)`.
    if types := child(node, "type_arguments"):
        return ResultOf(Applied(function, children(types)), arguments)
    return ResultOf(function, arguments)


def go_index(node: Node) -> Expression:
    """`a[b]` takes an element or, where it is called, may give a function its type argument."""
    operand = child(node, "operand")
    if node_role(node) == "call_expression.function":
        return Applied(operand, [child(node, "index")])
    return ElementOf(operand)


def go_parameter_types(parameters: Node | None) -> list[Expression]:
    return [
        child(each, "type")
        for each in children(parameters)
        for _ in each.children_by_field_name("name") or [each]
    ]


def go_assigned(position: int, count: int, source: Node | None) -> Expression:
    """The value of one of `count` names to the left of `:=`."""
    values = children(source) if node_type(source) == "expression_list" else [source]
    if len(values) == count:
        return values[position]
    if values and node_type(values[0]) == "call_expression":
        return PartOf(values[0], position)
    return values[0] if values and position == 0 else BuiltIn("bool")  # As in `v, ok := m[k]`.


def go_specified(name: Node) -> Expression:
    spec = above(name)
    names = children(spec, "identifier")
    if child(spec, "type") or child(spec, "value"):
        return child(spec, "type") or go_assigned(
            position_of(name), len(names), child(spec, "value")
        )
    # A bare constant repeats the type of the one before.
    typed = [each for each in children(spec.parent)[: position_of(spec)] if child(each, "value")]
    return child(typed[-1], "type") if typed else None


def go_literal_type(literal: Node) -> Expression:
    """The type of `{...}`, which may be left to the slice or map around it."""
    if above(literal).type == "composite_literal":
        return child(literal.parent, "type")
    outer = nearest(literal, ("literal_value",))
    return outer and ElementOf(go_literal_type(outer))


def go_literal_key(node: Node) -> Expression:
    if node_role(above(node)) != "keyed_element.key":
        return name_at(node)
    field = MemberOf(go_literal_type(above(node, 3)), node_text(node), ("variable",))
    return FirstOf([field, name_at(node, ("variable",))])


GO_FORMS: Translations = {
    "identifier": name_at,
    "type_identifier": lambda node: name_at(node, ONLY_TYPES),
    "package_identifier": lambda node: name_at(node, ("import",)),
    "selector_expression": lambda n: MemberOf(child(n, "operand"), node_text(child(n, "field"))),
    "qualified_type": lambda n: MemberOf(child(n, "package"), node_text(child(n, "name"))),
    "call_expression": go_call,
    "index_expression": go_index,
    "unary_expression": lambda n: ElementOf(last_child(n)) if has_child(n, "<-") else last_child(n),
    "binary_expression": lambda node: OneOf(children(node)),
    "generic_type": lambda n: Applied(child(n, "type"), children(child(n, "type_arguments"))),
    "map_type": lambda node: BuiltIn("map", children(node)),
    "nil": lambda _: NULL_VALUE,
    **dict.fromkeys(("slice_expression", "parenthesized_expression"), first_child),
    **dict.fromkeys(("pointer_type", "parenthesized_type", "type_elem"), first_child),
    **dict.fromkeys(
        ("composite_literal", "type_assertion_expression", "type_conversion_expression"),
        lambda node: child(node, "type"),
    ),
    **dict.fromkeys(
        ("slice_type", "array_type", "implicit_length_array_type", "channel_type"),
        lambda node: BuiltIn("slice", [last_child(node)]),
    ),
    **dict.fromkeys(("struct_type", "interface_type", "function_type", "func_literal"), DefinedAt),
    **dict.fromkeys(("interpreted_string_literal", "int_literal"), lambda _: BuiltIn("literal")),
}
GO_BINDERS: Translations = {
    "var_spec.name": go_specified,
    "const_spec.name": go_specified,
    "parameter_declaration.name": lambda node: child(node.parent, "type"),
    "field_declaration.name": lambda node: child(node.parent, "type"),
    "variadic_parameter_declaration.name": lambda n: BuiltIn("slice", [child(n.parent, "type")]),
}
