"""What the tables of TypeScript and JavaScript cannot say of a declaration."""

import re

from mcp_personal.references.expressions import (
    NULL_VALUE,
    Declaration,
    DefinedAt,
    Expression,
    MemberOf,
    OneOf,
    ResultOf,
)
from mcp_personal.references.languages.language import word_set
from mcp_personal.references.languages.script_forms import (
    SCRIPT_CLASSES,
    SCRIPT_FUNCTIONS,
    SCRIPT_LAMBDAS,
    SCRIPT_SIGNATURES,
    script_expected,
)
from mcp_personal.references.nodes import (
    Node,
    above,
    byte_count,
    child,
    descendants,
    has_child,
    nearest,
    node_text,
    node_type,
)

SCRIPT_NAMESPACES = word_set("internal_module module")
SCRIPT_SCOPES = SCRIPT_SIGNATURES | word_set(
    "statement_block for_statement for_in_statement catch_clause switch_body type_alias_declaration"
)
REQUIRING_VALUE = re.compile(r"\(?(?:await +)?(?:require|import)\([^()]*\)\)?(?:\.\w+)*")
MAX_REQUIRING_BYTES = 300
MAX_SEARCHED_SCOPE_NODES = 20_000


def is_requiring(declarator: Node | None) -> bool:
    """Whether it is an import in all but name, such as `const {a} = require("m")`."""
    value = child(declarator, "value")
    if not value or byte_count(value) > MAX_REQUIRING_BYTES:
        return False
    return REQUIRING_VALUE.fullmatch(node_text(value)) is not None


def script_later_values(variable: Declaration) -> Expression:
    """What is assigned to `let a;` further on, as tests do in their set-up."""
    if not variable.scope or variable.scope.descendant_count > MAX_SEARCHED_SCOPE_NODES:
        return None
    assignments = descendants(variable.scope, ("assignment_expression",), ())
    own = [each for each in assignments if node_text(child(each, "left")) == variable.name]
    return OneOf([child(each, "right") for each in own] or [None])


def script_refined(found: Declaration) -> Declaration:
    node, parent = found.name_node, above(found.name_node)
    if found.kind == "function" and has_child(parent, "get", "set"):
        is_getter = has_child(parent, "get")
        return found._replace(value=ResultOf(found.value) if is_getter else NULL_VALUE)
    if parent.type in (*SCRIPT_LAMBDAS, "class") and found.kind != "variable":
        return found._replace(scope=parent, owner=None)  # Its name is seen only inside it.
    if above(parent).type == "object":  # A literal's key sets a member of the type expected there.
        expected = script_expected(above(parent))
        member = expected and MemberOf(expected, found.name, ("variable",))
        return found._replace(also_uses=member)
    declarator = nearest(node, ("variable_declarator", *SCRIPT_SCOPES))
    if node_type(declarator) == "variable_declarator" and found.kind == "variable":
        if is_requiring(declarator):
            return found._replace(kind="import")
        if node_type(child(declarator, "type", "value")) in ("", "null", "undefined"):
            return found._replace(value=script_later_values(found))
    if node.type == "shorthand_property_identifier_pattern":
        return found._replace(also_uses=found.value)
    if has_child(parent, "accessibility_modifier", "readonly") and "parameter" in parent.type:
        holder = nearest(node, SCRIPT_CLASSES)  # `constructor(private a)` declares a field too.
        return found._replace(owner=holder and DefinedAt(holder))
    return found


def script_visibility(found: Declaration) -> Declaration:
    """`var` ignores blocks, a namespace has members, and what a file does not export is private."""
    statement = nearest(found.name_node, ("variable_declaration", *SCRIPT_SCOPES))
    if statement and statement.type == "variable_declaration" and found.scope:
        function = nearest(statement, (*SCRIPT_FUNCTIONS, *SCRIPT_NAMESPACES, "program"))
        found = found._replace(scope=function)
    for holder in (found.scope, above(found.scope)) if found.scope else ():
        if holder.type in SCRIPT_NAMESPACES:
            return found._replace(owner=DefinedAt(holder))
    if not found.is_top_level:
        return found
    export = nearest(found.name_node, ("export_statement",))
    return found._replace(is_private=not export or has_child(export, "default"))
