"""What a language's query finds in a syntax tree: definitions, base types and comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from mcp_personal.code.grammars import Grammar
from mcp_personal.code.parsers import query_matches

if TYPE_CHECKING:
    import tree_sitter

NOT_KINDS = ("name", "parent", "member")
# Nodes that wrap a name in a pointer or in brackets, and have no field for it.
NAME_WRAPPERS = {
    "attributed_declarator",
    "parenthesized_declarator",
    "parenthesized_type",
    "pointer_type",
    "reference_declarator",
}
# The parts of `const { a, b: c, d = 1, ...e } = f`, and of Python's `a, *b = c`.
PATTERN_LISTS = {
    "array_pattern",
    "list_pattern",
    "list_splat_pattern",
    "object_pattern",
    "pattern_list",
    "rest_pattern",
    "tuple_pattern",
}
PATTERN_FIELDS = {
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "pair_pattern": "value",
}


class Capture(NamedTuple):
    """A definition as the query found it."""

    kind: str
    node: "tree_sitter.Node"
    name: "tree_sitter.Node"
    owners: "list[tree_sitter.Node]"  # Those that it names itself, as in `Owner::name`.
    end_byte: int
    is_member: bool = False  # Of the nearest class, as `self.size = 1` is.


@dataclass
class Captures:
    """All that a query found in one tree."""

    # In the order of the text, each before those that it holds.
    definitions: list[Capture] = field(default_factory=list)
    bases: "list[tree_sitter.Node]" = field(default_factory=list)
    # The first and last node of each comment and decorator.
    prefaces: "list[tuple[tree_sitter.Node, tree_sitter.Node]]" = field(default_factory=list)


def captures_in(tree: "tree_sitter.Node", grammar: Grammar) -> Captures:
    found = Captures()
    by_name: dict[int, Capture] = {}
    for nodes in query_matches(tree, grammar):
        if preface := nodes.get("comment") or nodes.get("decorator"):
            found.prefaces.append((preface[0], preface[-1]))
        elif "base" in nodes:
            found.bases += nodes["base"]
        else:
            for capture in definitions_in_match(nodes):
                by_name.setdefault(capture.name.start_byte, capture)
    definitions = [capture for _, capture in sorted(by_name.items()) if is_definition(capture)]
    if definitions and definitions[0].kind == "heading":
        definitions = list(with_sections(definitions, tree.end_byte))
    found.definitions = sorted(definitions, key=lambda c: (c.node.start_byte, -c.end_byte))
    return found


def definitions_in_match(nodes: "dict[str, list[tree_sitter.Node]]") -> Iterator[Capture]:
    kind = next(key for key in nodes if key not in NOT_KINDS and not key.startswith("_"))
    node = nodes[kind][0]
    parents = [part for parent in nodes.get("parent", []) for part in name_parts(parent)]
    for declarator in bound_names(nodes["name"][0]):
        *owners, name = name_parts(declarator)
        yield Capture(kind, node, name, parents + owners, node.end_byte, "member" in nodes)


def bound_names(target: "tree_sitter.Node") -> "list[tree_sitter.Node]":
    """The names that a destructuring pattern binds. Any other node is one name itself."""
    if target.type not in PATTERN_LISTS:
        return [target]
    names, waiting = [], [target]
    while waiting:
        node = waiting.pop()
        if node.type in PATTERN_LISTS:
            waiting += node.named_children
        elif node.type in PATTERN_FIELDS:
            waiting += node.children_by_field_name(PATTERN_FIELDS[node.type])
        elif "identifier" in node.type:
            names.append(node)
    return names


def name_parts(declarator: "tree_sitter.Node") -> "list[tree_sitter.Node]":
    """The owners and then the name, in a declarator such as `*Owner<T>::name(int)`."""
    parts, waiting = [], [declarator]
    while waiting:
        node = waiting.pop()
        if inner := inner_name_nodes(node):
            waiting += reversed(inner)
        else:
            parts.append(node)
    return parts


def inner_name_nodes(node: "tree_sitter.Node") -> "list[tree_sitter.Node]":
    """The children that hold a declarator's owner and its name. A plain name has none."""
    if node.type in NAME_WRAPPERS:
        return [c for c in node.named_children if "attribute" not in c.type and not c.is_error][-1:]
    if node.type == "dotted_key":
        return node.named_children
    if node.type == "setter" or node.type.startswith("operator"):
        return []
    for field_name in ("declarator", "name", "type"):
        if child := node.child_by_field_name(field_name):
            scope = node.child_by_field_name("scope")
            return [scope, child] if scope else [child]
    return []


def is_definition(capture: Capture) -> bool:
    return capture.kind != "import" and not is_only_declared(capture)


def is_only_declared(capture: Capture) -> bool:
    """C writes a prototype, and another file's variable, much as it defines a variable."""
    if capture.node.type not in ("declaration", "field_declaration") or capture.kind == "method":
        return False
    # Not `children`, which would take quadratic time and room for `int a, b, c, ...;`.
    count = capture.node.child_count
    last = capture.node.child(count - 1)
    if last and last.is_missing:  # The parser made it up from a macro and a type.
        return True
    holder = capture.name.parent
    while holder and holder.type in ("qualified_identifier", "template_function"):
        holder = holder.parent
    if holder and holder.type == "function_declarator":
        return True
    if capture.node.type == "field_declaration":
        return False
    specifiers = filter(None, map(capture.node.child, range(min(count, 4))))
    keywords = (word.type for specifier in specifiers for word in specifier.children[:1])
    return capture.name.type == "operator_cast" or "extern" in keywords


def with_sections(headings: list[Capture], text_end: int) -> Iterator[Capture]:
    """Headings that end where the next one of their level, or of a higher one, begins."""
    next_start = dict.fromkeys("123456", text_end)  # By level.
    for heading in reversed(headings):
        marker = next(c.type for c in heading.node.children if re.search(r"_h\d_", c.type))
        level = re.sub(r"\D", "", marker)
        yield heading._replace(end_byte=min(at for key, at in next_start.items() if key <= level))
        next_start[level] = heading.node.start_byte
