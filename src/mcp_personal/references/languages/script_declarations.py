"""The declarations of TypeScript and JavaScript that no table describes: imports and exports."""

from mcp_personal.references.expressions import (
    BuiltIn,
    Declaration,
    DefinedAt,
    Expression,
    MemberOf,
    ModuleAt,
    Named,
    ParameterOf,
    name_at,
)
from mcp_personal.references.languages.language import (
    word_set,
)
from mcp_personal.references.languages.script_forms import (
    COMMONJS_EXPORT,
    SCRIPT_CLASSES,
    SCRIPT_FUNCTIONS,
    SCRIPT_LAMBDAS,
    script_applied,
    script_doc_type,
    script_string,
    script_this_type,
)
from mcp_personal.references.nodes import (
    Node,
    above,
    child,
    children,
    first_child,
    last_child,
    nearest,
    node_role,
    node_text,
    node_type,
)


def script_source(name: Node) -> Expression:
    """What `a` refers to in `import {a as b} from "m"`, or in `export {a}`."""
    statement = nearest(name, ("import_statement", "export_statement"))
    source = child(statement, "source")
    return MemberOf(ModuleAt(script_string(source)), node_text(name)) if source else name_at(name)


def script_specified(node: Node) -> Expression:
    """What a specifier gives to its last name. The `a` of `a as b` declares nothing."""
    specifier = above(node)
    return script_source(child(specifier, "name") or node)


def script_import(node: Node, name: str) -> Declaration | None:
    parent = above(node)
    if not parent.type.startswith("import_") and parent.type != "namespace_import":
        return None
    statement = nearest(node, ("import_statement",))
    module = ModuleAt(script_string(child(statement, "source") or child(parent, "source")))
    values: dict[str, Expression] = {
        "import_clause": MemberOf(module, "default"),
        "namespace_import": module,
        "import_require_clause": MemberOf(module, COMMONJS_EXPORT),
    }
    if parent.type == "import_specifier" and node == child(parent, "alias", "name"):
        values[parent.type] = script_specified(node)
    if not statement or node.type != "identifier" or parent.type not in values:
        return None
    return Declaration(name, "import", node, values[parent.type], above(statement), is_private=True)


def script_export(node: Node, name: str) -> Declaration | None:
    """An export is a member of its file, under a name that the file itself cannot use."""
    parent = above(node)
    value: Expression
    if parent.type == "export_specifier" and node == child(parent, "alias", "name"):
        value = script_specified(node)
    elif parent.type == "namespace_export" and node.is_named:
        value = ModuleAt(script_string(child(parent.parent, "source")))
    elif parent.type == "export_statement" and node.type == "default":
        exported = child(parent, "declaration", "value")
        own_name = child(exported, "name")
        value = Named(node_text(own_name), own_name) if own_name else exported
    elif node_text(node) == "module" and node_text(parent) == COMMONJS_EXPORT:
        if node_role(parent) != "assignment_expression.left" or name != COMMONJS_EXPORT:
            return None
        value = child(parent.parent, "right")
        if node_type(child(parent.parent, "right")) == "object":
            return None  # Its members join the file's own exports.
    else:
        return None
    root = nearest(node, ("program",))
    return Declaration(name, "import", node, value, owner=root and DefinedAt(root))


def script_assigned_member(node: Node, name: str) -> Declaration | None:
    """JavaScript declares members by assigning them: to `this`, a prototype or `exports`."""
    member = above(node)
    if node_role(member) != "assignment_expression.left":
        return None
    target, value = child(member, "object"), child(member.parent, "right")
    is_function = node_type(value) in (*SCRIPT_LAMBDAS, *SCRIPT_CLASSES)
    owner: Expression = target
    if node_text(target) in ("exports", COMMONJS_EXPORT) and name != "exports":
        root = nearest(node, ("program",))
        is_alias = node_type(value) == "identifier"
        owner = root and DefinedAt(root)
        return Declaration(name, "import" if is_alias else "variable", node, value, owner=owner)
    if node_type(target) == "this":
        owner = script_this_type(node)
    elif node_text(last_child(target)) == "prototype":
        owner = first_child(target)
    elif not is_function or above(member, 3).type != "program":
        return None
    if owner is None:
        return None
    typed = script_doc_type(member, "@type TYPE") or value
    return Declaration(name, "variable", node, typed, owner=owner, is_guess=True)


def script_literal_key(node: Node, name: str) -> Declaration:
    """`{save}` has a member `save`, and uses the variable. In `module.exports` it exports that."""
    literal, used = above(node), name_at(node)
    if node_text(child(literal.parent, "left")) == COMMONJS_EXPORT:
        return Declaration(name, "import", node, used, owner=DefinedAt(literal))
    return Declaration(name, "variable", node, used, owner=DefinedAt(literal), also_uses=used)


SCRIPT_TYPE_BODIES = word_set("interface_declaration object_type")


def script_type_members(node: Node, *types: str) -> list[Node]:
    return children(child(node, "body") or node, *types) if node.type in SCRIPT_TYPE_BODIES else []


def script_attribute(node: Node) -> Expression:
    """`<Card title=...>` sets a member of the component's first parameter."""
    component = child(above(node, 2), "name")
    if node_text(component).islower():
        return BuiltIn("attribute")
    return MemberOf(ParameterOf(component, 0), node_text(node), ("variable",))


def is_type_of_literal(name: Node) -> bool:
    """`const log: Saver = { save() {} }` implements `Saver`, as a nameless class would."""
    whole = above(name) if node_role(name) == "generic_type.name" else name
    if above(whole).type == "type_annotation":
        literal = child(above(whole, 2), "value")
    elif above(whole).type in ("as_expression", "satisfies_expression"):
        literal = first_child(whole.parent)
    else:
        return False
    members = children(literal) if node_type(literal) == "object" else []
    return any((child(each, "value") or each).type in SCRIPT_FUNCTIONS for each in members)


def script_class_bases(node: Node) -> list[Expression]:
    heritage = first_child(node, "class_heritage")
    extended = children(heritage, "extends_clause")
    implemented = children(first_child(heritage, "implements_clause"))
    return [*(script_applied(child(each, "value"), each) for each in extended), *implemented]
