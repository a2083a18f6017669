"""Small steps through a syntax tree. Most accept None, since broken code lacks some parts."""

from collections.abc import Container, Iterator
from typing import TYPE_CHECKING, Any

from mcp_personal.core.calls import CALL

if TYPE_CHECKING:
    import tree_sitter

    Node = tree_sitter.Node
else:
    Node = Any  # Loading tree-sitter would slow every start.

MAX_TREE_DEPTH = 500
MAX_NODE_CHILDREN = 30_000


def node_text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def byte_count(node: Node) -> int:
    return node.end_byte - node.start_byte


def node_type(node: Node | None) -> str:
    return node.type if node else ""


def child(node: Node | None, *fields: str) -> Node | None:
    """The child in the first of these fields that the node has."""
    for name in fields:
        if found := node and node.child_by_field_name(name):
            return found
    return None


def children(node: Node | None, *types: str) -> list[Node]:
    """The named children, without comments. Given `types`, only those."""
    named = node.named_children if node else []
    return [each for each in named if (each.type in types if types else not each.is_extra)]


def first_child(node: Node | None, *types: str) -> Node | None:
    return next(iter(children(node, *types)), None)


def last_child(node: Node | None) -> Node | None:
    return next(reversed(children(node)), None)


def has_child(node: Node | None, *types: str) -> bool:
    """Keywords count too, as in `has_child(method, "static")`."""
    return node is not None and any(each.type in types for each in node.children)


def above(node: Node, levels: int = 1) -> Node:
    """The parent, or a higher ancestor. The root is its own parent."""
    for _ in range(levels):
        node = node.parent or node
    return node


def ancestors(node: Node) -> Iterator[Node]:
    call = CALL.get()
    while parent := node.parent:
        call.check()
        yield parent
        node = parent


def nearest(node: Node, types: Container[str]) -> Node | None:
    return next((each for each in ancestors(node) if each.type in types), None)


def node_role(node: Node) -> str:
    """A node's place in its parent: `call.function`, or just `call` where that has no field."""
    if not (parent := node.parent):
        return ""
    field_name = parent.field_name_for_child(parent.children.index(node))
    return f"{parent.type}.{field_name}" if field_name else parent.type


def position_of(node: Node) -> int:
    """How many named siblings come before a node."""
    return sum(each.start_byte < node.start_byte for each in children(node.parent))


def lies_in(node: Node, outer: Node | None) -> bool:
    return outer is not None and outer.start_byte <= node.start_byte < outer.end_byte


def is_too_deep_or_wide(root: Node) -> bool:
    """Tree-sitter finds a parent by searching from the root, which such a tree makes very slow."""
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_TREE_DEPTH or node.child_count > MAX_NODE_CHILDREN:
            return True
        if depth + node.descendant_count > MAX_TREE_DEPTH:
            pending += [(each, depth + 1) for each in node.named_children]
    return False


def descendants(node: Node | None, types: Container[str], stop: Container[str]) -> Iterator[Node]:
    """The nodes of these types below `node`, without looking inside those of the types `stop`."""
    pending = children(node)
    while pending:
        current = pending.pop()
        if current.type in types:
            yield current
        elif current.type not in stop:
            pending += current.named_children
