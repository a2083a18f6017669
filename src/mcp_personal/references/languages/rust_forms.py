"""Rust's expressions, types and patterns, translated."""

import re
from collections.abc import Callable

from mcp_personal.references.expressions import (
    NO_FUNCTIONS,
    ONLY_FUNCTIONS,
    ONLY_TYPES,
    Applied,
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
    descendants,
    first_child,
    last_child,
    nearest,
    node_role,
    node_text,
    node_type,
    position_of,
)

RUST_FUNCTIONS = word_set("function_item function_signature_item closure_expression")
RUST_POINTER_MAKERS = re.compile(r"(?:\w+::)*(?:Box|Rc|Arc)::(?:new|pin|clone)")
RUST_CELL_MAKERS = re.compile(r"(?:\w+::)*(?:(Mutex|RwLock|RefCell)::new|Some|Ok)")
RUST_MACRO_CALL = re.compile(rb"(?<=\w)!(?=\()|\bvec!(?=\[)")


def with_macros_as_calls(text: bytes, parse: Callable[[bytes], Node]) -> bytes:
    """The parser reads `assert!(a.b())` as bare tokens, but `assert (a.b())` as code."""

    def as_calls(source: bytes) -> bytes:
        return RUST_MACRO_CALL.sub(lambda found: b" " * len(found[0]), source)

    rewritten = as_calls(text)
    if rewritten == text or not parse(rewritten).has_error:
        return rewritten
    mixed = bytearray(text)  # Some macro has a syntax of its own, so each is tried alone.
    for macro in descendants(parse(text), ("macro_invocation",), ()):
        call = as_calls(text[macro.start_byte : macro.end_byte])
        is_item = above(macro).type == "declaration_list"  # No call can stand there.
        if not is_item and not parse(b"fn f() { %b; }" % call).has_error:
            mixed[macro.start_byte : macro.end_byte] = call
    return bytes(mixed)


def rust_self(node: Node) -> Expression:
    holder = nearest(node, ("impl_item", "trait_item", "struct_item", "enum_item"))
    return holder and self_of(child(holder, "type") or DefinedAt(holder))


def rust_enclosing_module(node: Node, levels_up: int) -> Expression:
    inline = [each for each in ancestors(node) if each.type == "mod_item"]
    if levels_up < len(inline):
        return DefinedAt(inline[levels_up])
    return ModuleAt("/".join([".."] * (levels_up - len(inline))) or ".")


def rust_name(node: Node) -> Expression:
    name, role = node_text(node), node_role(node)
    if name == "Self":
        return rust_self(node)
    is_type = node.type == "type_identifier" or role.endswith(".path")
    return name_at(node, ONLY_TYPES if is_type else ())


def rust_self_word(node: Node) -> Expression:
    return rust_enclosing_module(node, 0) if node_role(node).endswith(".path") else rust_self(node)


def rust_path(node: Node) -> Expression:
    path, name = child(node, "path"), node_text(child(node, "name"))
    if name == "super":
        return rust_enclosing_module(node, node_text(node).count("super"))
    kinds = ONLY_TYPES if node_role(node).endswith(".path") else ("type", "function", "variable")
    return MemberOf(path or ModuleAt(""), name, kinds)


def rust_use_path(node: Node) -> Expression:
    """What one name of a `use` means, with the path before it and before the braces around it."""
    whole = above(node) if node_role(node) == "scoped_identifier.name" else node
    words = [node_text(whole)]
    for outer in ancestors(whole):
        if outer.type == "use_list" and (path := child(outer.parent, "path")):
            words.insert(0, node_text(path))
    first, *rest = [word.strip() for word in "::".join(words).lstrip(":").split("::")]
    supers = [first, *rest].count("super")
    # Before Rust 2018, a path in `use` started at the crate's root.
    found: Expression = FirstOf([Named(first, node, ONLY_TYPES), MemberOf(ModuleAt("/"), first)])
    if first in ("self", "super"):
        found = rust_enclosing_module(node, supers)
    elif first == "crate":
        found = ModuleAt("/")
    for word in rest:
        if word not in ("self", "super"):
            found = MemberOf(found, word)
    return found


def rust_field(node: Node) -> Expression:
    owner, name = child(node, "value"), node_text(child(node, "field"))
    if name.isdecimal():
        return PartOf(owner, int(name))
    is_called = node_role(node) in ("call_expression.function", "generic_function.function")
    return MemberOf(owner, name, ONLY_FUNCTIONS if is_called else NO_FUNCTIONS)


def rust_call(node: Node) -> Expression:
    function, arguments = child(node, "function"), children(child(node, "arguments"))
    name = node_text(function) if node_type(function) != "field_expression" else ""
    if arguments and RUST_POINTER_MAKERS.fullmatch(name):
        return arguments[0]
    if cell := RUST_CELL_MAKERS.fullmatch(name):
        return BuiltIn(cell[1] or "Option", arguments)
    if made := re.fullmatch(r"(Vec|String|HashMap|HashSet|PathBuf|Path)::\w+", name):
        return BuiltIn(made[1], [None] if made[1] in ("Vec", "HashMap", "HashSet") else [])
    return BuiltIn("String") if name == "format" else ResultOf(function, arguments)


def rust_generic(node: Node) -> Expression:
    listed = [each for each in children(child(node, "type_arguments")) if each.type != "lifetime"]
    return Applied(
        child(node, "type", "function"),
        [child(a, "type") if a.type == "type_binding" else a for a in listed],
    )


def rust_block(node: Node) -> Expression:
    last = last_child(node)
    if node_type(last) == "expression_statement" and not node_text(last).endswith(";"):
        return first_child(last)
    return OneOf(()) if node_text(last).endswith(";") else last


def rust_field_key(node: Node) -> Expression:
    literal = nearest(node, ("struct_expression", "struct_pattern"))
    return MemberOf(child(literal, "name", "type"), node_text(node), ("variable",))


def rust_macro_token(node: Node) -> Expression:
    """In a macro that could not be read as code, only the token before tells a name's place."""
    before = node.prev_sibling
    if before is None or before.type not in (".", "::"):
        return rust_self(node) if node_text(node) in ("self", "Self") else name_at(node)
    owner = before.prev_sibling
    is_name = owner is not None and owner.type in ("identifier", "self")
    return MemberOf(rust_macro_token(owner) if owner and is_name else None, node_text(node))


def rust_closure_parameter(pattern: Node) -> Expression:
    closure = above(pattern, 2)
    callee = child(above(closure, 2), "function")
    return ParameterOf(ParameterOf(callee, position_of(closure)), position_of(pattern))


def rust_variant_part(whole: Expression, part: Node) -> Expression:
    variant = child(part.parent, "type")
    if node_text(variant) in ("Some", "Ok"):
        return ElementOf(whole)
    return None if node_text(variant) == "Err" else PartOf(variant, position_of(part) - 1)


RUST_FORMS: Translations = {
    **dict.fromkeys(("identifier", "type_identifier"), rust_name),
    **dict.fromkeys(("scoped_identifier", "scoped_type_identifier"), rust_path),
    **dict.fromkeys(
        ("generic_type", "generic_type_with_turbofish", "generic_function"), rust_generic
    ),
    **dict.fromkeys(("closure_expression", "function_type"), DefinedAt),
    **dict.fromkeys(("tuple_type", "tuple_expression"), lambda n: BuiltIn("tuple", children(n))),
    **dict.fromkeys(
        ("array_type", "array_expression"), lambda n: BuiltIn("slice", [first_child(n)])
    ),
    **dict.fromkeys(
        ("return_expression", "break_expression", "continue_expression"), lambda _: OneOf(())
    ),
    **dict.fromkeys(
        word_set(
            "reference_type pointer_type reference_expression unary_expression dynamic_type "
            "abstract_type type_cast_expression else_clause unsafe_block"
        ),
        last_child,
    ),
    **dict.fromkeys(
        word_set("parenthesized_expression await_expression bracketed_type qualified_type"),
        first_child,
    ),
    **dict.fromkeys(
        word_set("string_literal raw_string_literal integer_literal primitive_type"),
        lambda node: BuiltIn(node_text(node) if node.type == "primitive_type" else "literal"),
    ),
    "self": rust_self_word,
    "super": lambda node: rust_enclosing_module(node, 1),
    "crate": lambda _: ModuleAt("/"),
    "field_expression": rust_field,
    "call_expression": rust_call,
    "struct_expression": lambda node: child(node, "name"),
    "try_expression": lambda node: ElementOf(first_child(node)),
    "index_expression": lambda n: (
        first_child(n)
        if node_type(last_child(n)) == "range_expression"
        else ElementOf(first_child(n))
    ),
    "bounded_type": lambda node: OneOf(
        [each for each in children(node) if each.type != "lifetime"]
    ),
    "block": rust_block,
    "if_expression": lambda node: OneOf(children(node)[1:]),
    "match_expression": lambda n: OneOf(
        [child(arm, "value") for arm in children(child(n, "body"))[:6]]
    ),
}
RUST_BINDERS: Translations = {
    **dict.fromkeys(
        word_set(
            "let_declaration.pattern let_condition.pattern parameter.pattern const_item.name "
            "static_item.name field_declaration.name"
        ),
        lambda node: child(node.parent, "type", "value"),
    ),
    "for_expression.pattern": lambda node: ElementOf(child(node.parent, "value"), in_loop=True),
    "match_pattern": lambda node: child(above(node, 4), "value"),
    "closure_parameters": rust_closure_parameter,
}
RUST_PATTERNS: PatternSteps = {
    **dict.fromkeys(
        word_set(
            "ref_pattern mut_pattern reference_pattern or_pattern captured_pattern "
            "field_pattern.pattern"
        ),
        same_value,
    ),
    "field_pattern.name": same_value,
    "struct_pattern": lambda _, part: rust_field_key(child(part, "name") or part),
    "tuple_struct_pattern": rust_variant_part,
    "tuple_pattern": lambda whole, part: PartOf(whole, position_of(part)),
    "slice_pattern": lambda whole, _: ElementOf(whole),
}
