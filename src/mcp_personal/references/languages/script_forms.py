"""The expressions and types of TypeScript and JavaScript, translated."""

import re

from mcp_personal.references.expressions import (
    NULL_VALUE,
    Applied,
    BasesOf,
    BuiltIn,
    DefinedAt,
    ElementOf,
    Expression,
    MemberOf,
    ModuleAt,
    Named,
    OneOf,
    ParameterOf,
    PartOf,
    ResultOf,
    name_at,
    self_of,
)
from mcp_personal.references.languages.language import (
    PatternSteps,
    Translations,
    same_value,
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
    nearest,
    node_role,
    node_text,
    node_type,
    position_of,
)

SCRIPT_CLASSES = word_set("class class_declaration abstract_class_declaration")
SCRIPT_LAMBDAS = word_set("arrow_function function_expression generator_function")
SCRIPT_FUNCTIONS = SCRIPT_LAMBDAS | word_set(
    "function_declaration generator_function_declaration method_definition"
)
SCRIPT_SIGNATURES = SCRIPT_FUNCTIONS | word_set(
    "function_signature method_signature abstract_method_signature function_type call_signature "
    "constructor_type construct_signature"
)
COMMONJS_EXPORT = "module.exports"  # As a member of a module: all that `require` gives.


def script_string(node: Node | None) -> str:
    return node_text(node)[1:-1]


def script_call(node: Node) -> Expression:
    function, arguments = child(node, "function"), children(child(node, "arguments"))
    name = node_text(function) if function and function.end_byte - function.start_byte < 20 else ""
    first = arguments[0] if arguments else None
    if name in ("require", "import") and node_type(first) == "string":
        module = ModuleAt(script_string(first))
        return MemberOf(module, COMMONJS_EXPORT) if name == "require" else module
    if name == "Object.assign":
        return OneOf(arguments)
    if name in ("Object.freeze", "Object.create", "Promise.resolve", "structuredClone"):
        return first
    if name in ("Object.values", "Array.from"):
        return BuiltIn("Array", [ElementOf(first, in_loop=name == "Array.from")])
    if node_text(child(function, "property")) == "bind":
        return child(function, "object")
    return ResultOf(script_applied(function, node), arguments)


def script_applied(generic: Node | None, node: Node) -> Expression:
    arguments = children(child(node, "type_arguments"))
    return Applied(generic, arguments) if arguments else generic


def script_member(node: Node) -> Expression:
    owner, name = first_child(node), node_text(last_child(node))
    if name == "prototype":
        return owner
    if node_text(owner) == "exports" or node_text(owner) == COMMONJS_EXPORT:
        return MemberOf(MemberOf(ModuleAt(""), COMMONJS_EXPORT), name)
    return MemberOf(owner, name)


def script_subscript(node: Node) -> Expression:
    whole, index = first_child(node), node_text(last_child(node))
    if index.isdecimal() and len(index) < 4:
        return PartOf(whole, int(index))
    return MemberOf(whole, index[1:-1]) if index.startswith(("'", '"')) else ElementOf(whole)


def script_this_type(node: Node) -> Expression:
    for outer in ancestors(node):
        if outer.type in (*SCRIPT_CLASSES, "interface_declaration"):
            return DefinedAt(outer)
        if outer.type not in SCRIPT_FUNCTIONS or outer.type == "arrow_function":
            continue
        first = first_child(child(outer, "parameters"))
        if node_type(child(first, "pattern")) == "this":
            return child(first, "type")
        holder = above(outer, 2) if above(outer).type == "pair" else above(outer)
        if holder.type == "object":
            return DefinedAt(holder)
        if holder.type == "assignment_expression":  # As in `Model.prototype.save = function`.
            return child(child(holder, "left"), "object")
        if holder.type != "class_body":  # Before classes, a constructor was a function.
            return DefinedAt(outer) if node_text(child(outer, "name"))[:1].isupper() else None
    return None


def script_result_of(function_type: Expression) -> Expression:
    return ResultOf(OneOf([function_type]))  # A type that was called by name would be constructed.


def script_type_name(node: Node) -> Expression:
    return name_at(node, ("type", "type parameter"))


def script_generic(node: Node) -> Expression:
    arguments = children(child(node, "type_arguments"))
    if node_text(child(node, "name")) == "ReturnType" and arguments:
        return script_result_of(arguments[0])
    return Applied(child(node, "name"), arguments)


def script_cast(node: Node) -> Expression:
    return first_child(node) if has_child(node, "const") else last_child(node)


def script_binary(node: Node) -> Expression:
    return OneOf(children(node)) if has_child(node, "||", "??", "&&") else BuiltIn("primitive")


def script_doc_type(node: Node, tag: str) -> Expression:
    """The type that a JSDoc comment before a statement gives under a tag, such as `@returns`."""
    for statement in (node, *ancestors(node)):
        comment = statement.prev_sibling
        if node_type(comment) == "comment":
            found = re.search(
                tag.replace("TYPE", r"\{[?!]?(\w+)(\[\])?(?:\|null)?\}"), node_text(comment)
            )
            if found and found[1][0].isupper() and found[1] != "Object":
                named = Named(found[1], node)
                return BuiltIn("Array", [named]) if found[2] else named
        if (
            comment
            and comment.is_named
            and statement.type.endswith(("statement", "definition", "declaration"))
        ):
            break
        if statement.type == "statement_block":
            break
    return None


def script_expected(node: Node) -> Expression:
    """The type that its place gives to a function or an object literal."""
    parent, role = above(node), node_role(node)
    if role == "arguments":
        call = above(parent)
        callee: Expression = script_applied(child(call, "function"), call)
        if call.type == "new_expression":
            callee = MemberOf(child(call, "constructor"), "constructor")
        return ParameterOf(callee, position_of(node), len(children(parent)))
    if role == "pair.value":
        return MemberOf(script_expected(above(parent)), node_text(child(parent, "key")))
    if role == "object":
        return MemberOf(script_expected(parent), node_text(child(node, "name")))
    if role == "assignment_expression.right":
        return child(parent, "left")
    if role in ("return_statement", "arrow_function.body"):
        function = nearest(node, SCRIPT_FUNCTIONS)
        return function and (
            child(function, "return_type") or script_result_of(script_expected(function))
        )
    if role == "array":
        return ElementOf(script_expected(parent))
    if parent.type in ("parenthesized_expression", "ternary_expression", "binary_expression"):
        return script_expected(parent)
    is_cast = parent.type in ("as_expression", "satisfies_expression")
    return last_child(parent) if is_cast else child(parent, "type")


def script_parameter(pattern: Node) -> Expression:
    is_bare = node_role(pattern) == "arrow_function.parameter"  # As in `a => a.b`.
    parameter = pattern if is_bare else above(pattern)
    function = above(parameter, 1 if is_bare else 2)
    if declared := child(parameter, "type"):
        return declared
    if documented := script_doc_type(
        function, rf"@param TYPE \[?{re.escape(node_text(pattern))}\b"
    ):
        return documented
    position = 0 if is_bare else position_of(parameter)
    return ParameterOf(script_expected(function), position)


def script_initial_value(name: Node) -> Expression:
    parent = above(name)
    return child(parent, "type") or script_doc_type(parent, "@type TYPE") or child(parent, "value")


def script_loop_value(pattern: Node) -> Expression:
    loop = above(pattern)
    return ElementOf(child(loop, "right"), True) if has_child(loop, "of") else BuiltIn("string")


def script_array_part(whole: Expression, part: Node) -> Expression:
    siblings = above(part).children
    return PartOf(whole, sum(each.type == "," for each in siblings[: siblings.index(part)]))


def script_object_part(whole: Expression, part: Node) -> Expression:
    if part.type == "rest_pattern":
        return whole
    return MemberOf(whole, node_text(child(part, "key", "left") or part))


SCRIPT_PATTERNS: PatternSteps = {
    "object_pattern": script_object_part,
    "array_pattern": script_array_part,
    **dict.fromkeys(
        word_set(
            "pair_pattern.value object_assignment_pattern.left assignment_pattern.left rest_pattern"
        ),
        same_value,
    ),
}
SCRIPT_FORMS: Translations = {
    **dict.fromkeys(("identifier", "shorthand_property_identifier"), name_at),
    **dict.fromkeys(
        ("member_expression", "nested_type_identifier", "nested_identifier"), script_member
    ),
    **dict.fromkeys(("subscript_expression", "lookup_type"), script_subscript),
    **dict.fromkeys(("this", "this_type"), lambda node: self_of(script_this_type(node))),
    **dict.fromkeys(("null", "undefined"), lambda _: NULL_VALUE),
    **dict.fromkeys(("union_type", "intersection_type"), lambda node: OneOf(children(node))),
    **dict.fromkeys(("ternary_expression", "conditional_type"), lambda n: OneOf(children(n)[-2:])),
    **dict.fromkeys((*SCRIPT_CLASSES, *SCRIPT_SIGNATURES, "object", "object_type"), DefinedAt),
    **dict.fromkeys(
        word_set("string template_string number true false regex template_literal_type"),
        lambda _: BuiltIn("primitive"),
    ),
    **dict.fromkeys(
        word_set(
            "parenthesized_expression parenthesized_type await_expression non_null_expression "
            "satisfies_expression type_annotation type_query readonly_type constraint "
            "default_type literal_type type_assertion type_arguments instantiation_expression"
        ),
        first_child,
    ),
    **dict.fromkeys(("assignment_expression", "sequence_expression"), last_child),
    "augmented_assignment_expression": lambda node: OneOf(children(node)),
    "type_identifier": script_type_name,
    "predefined_type": lambda node: BuiltIn(node_text(node)),
    "call_expression": script_call,
    "new_expression": lambda node: script_applied(child(node, "constructor"), node),
    "super": lambda node: BasesOf(script_this_type(node)),
    "as_expression": script_cast,
    "binary_expression": script_binary,
    "generic_type": script_generic,
    "array": lambda node: BuiltIn("Array", [OneOf(children(node)[:8] or [None])]),
    "spread_element": lambda node: ElementOf(first_child(node), in_loop=True),
    "array_type": lambda node: BuiltIn("Array", children(node)),
    "tuple_type": lambda node: BuiltIn("tuple", children(node)),
    "rest_type": lambda node: ElementOf(first_child(node)),
    **dict.fromkeys(("required_parameter", "optional_parameter"), lambda node: child(node, "type")),
}
