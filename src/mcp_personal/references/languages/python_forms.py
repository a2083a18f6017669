"""Python's expressions, types and variables, translated."""

import re

from mcp_personal.references.expressions import (
    NULL_VALUE,
    Applied,
    BasesOf,
    BuiltIn,
    DefinedAt,
    ElementOf,
    Expression,
    FunctionType,
    MemberOf,
    ModuleAt,
    Named,
    OneOf,
    PartOf,
    ResultOf,
    TypeVariable,
    name_at,
    self_of,
)
from mcp_personal.references.languages.language import (
    Translations,
    unknown_value,
    word_set,
)
from mcp_personal.references.languages.python_modules import (
    FIXTURE_MODULE,
)
from mcp_personal.references.nodes import (
    Node,
    above,
    child,
    children,
    first_child,
    has_child,
    last_child,
    lies_in,
    nearest,
    node_role,
    node_text,
    node_type,
    position_of,
)

PYTHON_FUNCTIONS = word_set("function_definition lambda")
PYTHON_IMPORTS = word_set("import_statement import_from_statement")
# Built-in functions that give the elements of their first argument again.
PYTHON_COLLECTORS = word_set("list set frozenset sorted reversed iter")


def python_decorators(function: Node) -> str:
    return " ".join(map(node_text, children(function.parent, "decorator")))


def python_class_of(function: Node | None) -> Node | None:
    outer = function and nearest(function, ("class_definition", *PYTHON_FUNCTIONS))
    return outer if node_type(outer) == "class_definition" else None


def python_annotation(node: Node | None) -> Expression:
    """A type. Unlike a value, it may be quoted, and `a[b]` and `a | b` build types."""
    if node is None:
        return None
    if node.type == "type":
        return python_annotation(first_child(node))
    if node.type == "string":
        return python_quoted_type(node_text(first_child(node, "string_content")), node)
    if node.type in ("binary_operator", "union_type"):
        return OneOf([python_annotation(each) for each in children(node)])
    if node.type not in ("subscript", "generic_type") or not children(node):
        return node
    generic, *arguments = children(node)
    if node.type == "generic_type":
        arguments = children(last_child(node))
    types = [python_annotation(each) for each in arguments if node_text(each) != "..."]
    if node_text(generic).endswith("Callable"):
        return FunctionType(types[-1] if types else None)
    is_open_tuple = len(types) < len(arguments)
    return BuiltIn("list", types) if is_open_tuple else Applied(generic, types)


def python_quoted_type(text: str, at: Node) -> Expression:
    text = text.strip()
    if generic := re.fullmatch(r"([\w.]+)\[([^][]*|[\w.]+\[[^][]*\])\]", text):
        arguments = [python_quoted_type(each, at) for each in generic[2].split(",")]
        return Applied(python_quoted_type(generic[1], at), arguments)
    if "|" in text and "[" not in text:
        return OneOf([python_quoted_type(each, at) for each in text.split("|")])
    if not re.fullmatch(r"[\w.]+", text):
        return None
    return NULL_VALUE if text == "None" else python_dotted(text, at)


def python_dotted(text: str, at: Node) -> Expression:
    first, *rest = text.split(".")
    found: Expression = Named(first, at)
    for name in rest:
        found = MemberOf(found, name)
    return found


def python_call(node: Node) -> Expression:
    function, arguments = child(node, "function"), children(child(node, "arguments"))
    name = node_text(function).removeprefix("typing.").removeprefix("t.")
    first = arguments[0] if arguments else None
    if name == "super":
        holder = nearest(node, ("class_definition",))
        return holder and BasesOf(DefinedAt(holder))
    if name == "TypeVar":
        bounds = [child(each, "value") for each in arguments if node_text(each).startswith("bound")]
        bound = python_annotation(bounds[0]) if bounds else None
        return TypeVariable(node_text(first).strip("\"'"), bound)
    item = ElementOf(first, in_loop=True)
    special: dict[str, Expression] = {
        **dict.fromkeys(PYTHON_COLLECTORS, BuiltIn("list", [item])),
        **dict.fromkeys(("type", "copy", "copy.copy", "deepcopy", "copy.deepcopy"), first),
        "cast": python_annotation(first) if name == "cast" else None,
        "next": item,
        "enumerate": BuiltIn("list", [BuiltIn("tuple", [BuiltIn("int"), item])]),
        "zip": BuiltIn("list", [BuiltIn("tuple", [ElementOf(each, True) for each in arguments])]),
        "getattr": None,
    }
    return special.get(name, ResultOf(function, arguments))


def python_attribute(node: Node) -> Expression:
    name = node_text(child(node, "attribute"))
    return child(node, "object") if name == "__class__" else MemberOf(child(node, "object"), name)


def python_subscript(node: Node) -> Expression:
    container = child(node, "value")
    if re.search(r"(?:^|\.)[A-Z][a-z]\w*$", node_text(container)):  # As in `Alias = Optional[A]`.
        return python_annotation(node)
    return container if has_child(node, "slice") else ElementOf(container)


def python_parameter(node: Node) -> Expression:
    parameter = node if node_role(node) == "parameters" else above(node)
    function = above(parameter, 2)
    holder = python_class_of(function)
    if holder and position_of(parameter) == 0 and "staticmethod" not in python_decorators(function):
        return self_of(DefinedAt(holder))
    if annotation := child(parameter, "type"):
        return python_annotation(annotation)
    fixture = python_fixture(node, function)
    return fixture and ResultOf(fixture)


def python_fixture(parameter: Node, function: Node) -> Expression:
    """pytest passes a test the fixture that has its parameter's name."""
    name, decorators = node_text(parameter), python_decorators(function)
    is_test = node_text(child(function, "name")).startswith("test")
    if (is_test or "fixture" in decorators) and name not in decorators and name != "self":
        return MemberOf(ModuleAt(FIXTURE_MODULE), name, ("function",))
    return None


def python_assigned(target: Node) -> Expression:
    annotation, value = child(target.parent, "type"), child(target.parent, "right")
    if annotation and not node_text(annotation).endswith(("TypeAlias", "Final")):
        return python_annotation(annotation)
    return python_annotation(value) if node_text(annotation).endswith("TypeAlias") else value


def python_aliased(target: Node) -> Expression:
    """What `with a as b` and `except A as b` give to `b`."""
    source = first_child(above(target, 2))
    if above(target, 3).type != "with_item":
        return OneOf(children(source)) if node_type(source) == "tuple" else source
    is_async = has_child(nearest(target, ("with_statement",)), "async")
    return ResultOf(MemberOf(source, "__aenter__" if is_async else "__enter__"))


def python_imported(node: Node) -> Expression:
    """What a name in a dotted name refers to. Outside imports, that is in a `case` pattern."""
    path = above(node)
    dotted = ".".join(node_text(each) for each in children(path)[: position_of(node) + 1])
    statement = nearest(node, PYTHON_IMPORTS)
    source = child(statement, "module_name")
    if statement is None:
        return python_dotted(dotted, node)
    if source and not lies_in(node, source):
        return MemberOf(ModuleAt(node_text(source)), dotted)
    return ModuleAt(node_text(first_child(source, "import_prefix")) + dotted)


def python_keyword(node: Node) -> Expression:
    """`User(name=...)` sets a field if `User` is a dataclass. Other keywords use nothing."""
    function = child(above(node, 3), "function")
    if not re.search(r"(?:^|\.)_?[A-Z]\w*$|^cls$", node_text(function)):
        return BuiltIn("keyword")
    return MemberOf(function, node_text(node), ("variable",))


def python_part(whole: Expression, part: Node) -> Expression:
    return (
        None if has_child(part.parent, "list_splat_pattern") else PartOf(whole, position_of(part))
    )


def python_list(node: Node) -> Expression:
    return BuiltIn("list", [OneOf(children(node)[:8] or [None])])


PYTHON_FORMS: Translations = {
    "identifier": name_at,
    "attribute": python_attribute,
    "call": python_call,
    "subscript": python_subscript,
    "none": lambda _: NULL_VALUE,
    "lambda": DefinedAt,
    "assignment": lambda node: child(node, "right"),
    "named_expression": lambda node: child(node, "value"),
    "boolean_operator": lambda node: OneOf(children(node)),
    "conditional_expression": lambda node: OneOf(children(node)[::2]),
    "list": python_list,
    "set": python_list,
    "list_comprehension": lambda node: BuiltIn("list", [child(node, "body")]),
    **dict.fromkeys(("parenthesized_expression", "await"), first_child),
    **dict.fromkeys(("tuple", "expression_list"), lambda n: BuiltIn("tuple", children(n))),
    **dict.fromkeys(("dictionary", "dictionary_comprehension"), lambda _: BuiltIn("dict")),
    **dict.fromkeys(("string", "concatenated_string"), lambda _: BuiltIn("str")),
    **dict.fromkeys(("integer", "float", "true", "false"), lambda _: BuiltIn("int")),
}
PYTHON_BINDERS: Translations = {
    "assignment.left": python_assigned,
    "as_pattern_target": python_aliased,
    "named_expression.name": above,
    "lambda_parameters": unknown_value,
    **dict.fromkeys(
        ("for_statement.left", "for_in_clause.left"),
        lambda node: ElementOf(child(node.parent, "right"), in_loop=True),
    ),
    **dict.fromkeys(
        word_set("parameters typed_parameter default_parameter.name typed_default_parameter.name"),
        python_parameter,
    ),
}
