"""From source text to its symbols: what the captures of a language's query mean."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from mcp_personal.code.grammars import Grammar
from mcp_personal.code.parsers import query_matches, syntax_tree
from mcp_personal.code.preprocessor import Macro, preprocess

if TYPE_CHECKING:
    import tree_sitter

MAX_SIGNATURE_CHARS = 200
MAX_INDENT = 80  # What begins further right shares its line with other code.
FUNCTION_KINDS = {"function", "method", "constructor"}
TYPE_KINDS = {"class", "struct", "union", "enum", "interface", "trait", "module", "type"}
# A word in the first column, after a blank line and any comments, that is no label.
PARAGRAPH_START = rb"\n *\r?\n(?:(?:/[/*]| \*|#).*\n)*+(?=[a-zA-Z_@])(?!\w+:\s)"
# Nodes that wrap a name in a pointer or in brackets, and have no field for it.
NAME_WRAPPERS = {
    "attributed_declarator",
    "parenthesized_declarator",
    "parenthesized_type",
    "pointer_type",
    "reference_declarator",
}


class Symbol(NamedTuple):
    name: str
    kind: str
    owners: tuple[str, ...]  # What it is defined in, outermost first.
    signature: str
    doc_line: int  # Where its doc comment and decorators begin.
    start_line: int  # Where its own text begins.
    line: int  # Where its name stands.
    end_line: int
    is_nested: bool = False  # In a function, where other code cannot name it.
    is_stub: bool = False  # A function with no body: abstract, or one of several overloads.

    @property
    def parent(self) -> str | None:
        return self.owners[-1] if self.owners else None

    @property
    def qualified_name(self) -> str:
        return f"{self.parent}.{self.name}" if self.owners and self.kind != "heading" else self.name


class Capture(NamedTuple):
    """A definition as the query found it."""

    kind: str
    node: "tree_sitter.Node"
    name: "tree_sitter.Node"
    owners: "list[tree_sitter.Node]"  # Those that it names itself, as in `Owner::name`.
    end_byte: int


def name_parts(node: "tree_sitter.Node") -> "list[tree_sitter.Node]":
    """The owners and then the name, in a declarator such as `*Owner<T>::name(int)`."""
    if node.type in NAME_WRAPPERS:
        inner = [c for c in node.named_children if "attribute" not in c.type and not c.is_error]
        return name_parts(inner[-1]) if inner else [node]
    if not node.type.startswith("operator"):
        for field_name in ("declarator", "name", "type"):
            if child := node.child_by_field_name(field_name):
                scope = node.child_by_field_name("scope")
                return (name_parts(scope) if scope else []) + name_parts(child)
    return [node]


def is_only_declared(capture: Capture) -> bool:
    """C writes a prototype, and another file's variable, much as it defines a variable."""
    if capture.node.type != "declaration":
        return False
    if capture.node.children[-1].is_missing:  # The parser made it up from a macro and a type.
        return True
    holder = capture.name.parent
    while holder and holder.type in ("qualified_identifier", "template_function"):
        holder = holder.parent
    if holder and holder.type == "function_declarator":
        return True
    keywords = (word.type for child in capture.node.children for word in child.children[:1])
    return capture.name.type == "operator_cast" or "extern" in keywords


def is_code(tree: "tree_sitter.Node", position: int) -> bool:
    node = tree.named_descendant_for_byte_range(position, position + 1)
    return not (node and re.search("comment|string|heredoc", node.type))


def with_sections(headings: list[Capture], size: int) -> Iterator[Capture]:
    """Headings that end where the next one of their level, or of a higher one, begins."""
    next_start = dict.fromkeys("123456", size)  # By level.
    for heading in reversed(headings):
        marker = next(c.type for c in heading.node.children if re.search(r"_h\d_", c.type))
        level = re.sub(r"\D", "", marker)
        yield heading._replace(end_byte=min(at for key, at in next_start.items() if key <= level))
        next_start[level] = heading.node.start_byte


def refined_kind(
    capture: Capture, name: str, holder: Symbol | None, owners: tuple[str, ...]
) -> str:
    """What only a definition's place or spelling tells of its kind."""
    is_member = capture.owners or (holder and holder.kind in {*TYPE_KINDS, "extension"})
    if capture.kind == "function" and is_member:
        is_cpp_constructor = capture.node.type == "function_definition" and name == owners[-1]
        return "constructor" if is_cpp_constructor else "method"
    if capture.kind == "variable" and name.isupper():
        return "constant"
    if capture.kind == "variable" and is_member:
        return "property"
    return capture.kind


class SymbolReader:
    """Reads the symbols of one text, which begins at `first_line` of its file."""

    def __init__(self, source: bytes, grammar: Grammar, first_line: int = 1) -> None:
        self.source = source if source.endswith(b"\n") else source + b"\n"
        self.grammar = grammar
        self.first_line = first_line
        self.preface_starts: dict[int, int] = {}  # Of comments and decorators, by their last line.

    def symbols(self) -> list[Symbol]:
        source, macros = preprocess(self.source) if self.grammar.preprocessed else (self.source, [])
        source = self.grammar.rewritten(source)
        tree = syntax_tree(source, self.grammar)
        found = list(self.parsed_symbols(tree))
        if tree.has_error:
            both = [*found, *self.lost_symbols(source, tree, found)]
            found = list({(symbol.line, symbol.name): symbol for symbol in both}.values())
        return sorted([*found, *self.macro_symbols(macros)], key=lambda symbol: symbol.line)

    def lost_symbols(
        self, source: bytes, tree: "tree_sitter.Node", found: list[Symbol]
    ) -> Iterator[Symbol]:
        """A syntax error can hide what follows it. Parse each paragraph that gave nothing alone."""
        starts = [m.end() for m in re.finditer(PARAGRAPH_START, source) if is_code(tree, m.end())]
        known = {symbol.start_line for symbol in found}
        line, position = self.first_line, 0
        for start, end in pairwise([*starts, len(source)]):
            line, position = line + source.count(b"\n", position, start), start
            if known.isdisjoint((line, line + 1)):  # The first may be a decorator.
                reader = SymbolReader(self.source[start:end], self.grammar, line)
                for symbol in reader.parsed_symbols(syntax_tree(source[start:end], self.grammar)):
                    yield symbol._replace(doc_line=self.doc_line(symbol.doc_line))

    def parsed_symbols(self, tree: "tree_sitter.Node") -> Iterator[Symbol]:
        holders: list[tuple[int, Symbol]] = []  # The symbols around this one, and where they end.
        for capture in self.captures(tree):
            # `struct a {...} b;` and `a = b = 1` define two names side by side.
            while holders and holders[-1][0] < capture.end_byte:
                holders.pop()
            holder = holders[-1][1] if holders else None
            if holder and holder.kind in FUNCTION_KINDS and self.is_local(capture):
                continue
            symbol = self.symbol(capture, holder)
            if (
                holder
                and (holder.name, holder.line) == (symbol.name, symbol.line)
                and capture.kind == holder.kind
            ):
                continue  # As in `f = function f() {}`.
            yield symbol
            if symbol.kind in FUNCTION_KINDS or not self.is_leaf(capture):
                holders.append((capture.end_byte, symbol))

    def is_local(self, capture: Capture) -> bool:
        """Whether what a function holds is no symbol. In C, a loop macro looks like a function."""
        is_loop = self.grammar.preprocessed and capture.kind == "function"
        return is_loop or capture.kind in ("variable", "property")

    def is_leaf(self, capture: Capture) -> bool:
        """Whether it is no parent to what its text holds. An object is one to its methods."""
        if capture.node.type == "variable_declarator":
            return False
        is_value = capture.kind in ("constant", "variable", "property")
        return is_value or capture.node.type == "type_definition"

    def captures(self, tree: "tree_sitter.Node") -> list[Capture]:
        """The definitions in the order of the text, each before those that it holds."""
        by_name: dict[int, Capture] = {}
        for nodes in query_matches(tree, self.grammar):
            if preface := nodes.get("comment") or nodes.get("decorator"):
                self.note_preface(preface[0], preface[-1])
                continue
            kind = next(key for key in nodes if key not in ("name", "parent") and key[0] != "_")
            named = nodes.get("parent", []) + nodes["name"]
            *owners, name = [part for node in named for part in name_parts(node)]
            capture = Capture(kind, nodes[kind][0], name, owners, nodes[kind][0].end_byte)
            by_name.setdefault(name.start_byte, capture)
        found = [
            capture
            for _, capture in sorted(by_name.items())
            if capture.kind != "import"
            and self.name(capture.name)  # The parser makes up an empty one to get past an error.
            and not is_only_declared(capture)
        ]
        if found and found[0].kind == "heading":
            found = list(with_sections(found, len(self.source)))
        return sorted(found, key=lambda capture: (capture.node.start_byte, -capture.end_byte))

    def symbol(self, capture: Capture, holder: Symbol | None) -> Symbol:
        start = capture.node.start_byte
        name = self.name(capture.name)
        outer = (*holder.owners, holder.name) if holder else ()
        owners = (*outer, *map(self.name, capture.owners))
        start_line = self.line_of(capture.node)
        text, signature = self.source[start : capture.end_byte].rstrip(), self.signature(capture)
        return Symbol(
            name=name,
            kind=refined_kind(capture, name, holder, owners),
            owners=owners,
            signature=signature,
            doc_line=self.doc_line(start_line),
            start_line=start_line,
            line=self.line_of(capture.name),
            end_line=start_line + text.count(b"\n"),
            is_nested=bool(holder and (holder.is_nested or holder.kind in FUNCTION_KINDS)),
            is_stub=capture.kind in FUNCTION_KINDS
            and (signature.endswith(";") or text.endswith(b"...")),
        )

    def macro_symbols(self, macros: list[Macro]) -> Iterator[Symbol]:
        line, position = self.first_line, 0
        for name, start, end in macros:
            line += self.source.count(b"\n", position, start)
            position = start
            signature = self.text(start, self.line_end(start)).rstrip(" \\")
            end_line = line + self.source.count(b"\n", start, end)
            yield Symbol(name, "macro", (), signature, self.doc_line(line), line, line, end_line)

    def signature(self, capture: Capture) -> str:
        """The text of a definition up to its body, or else to the end of its name's line."""
        node, name = capture.node, capture.name
        is_annotated = self.source[node.start_byte] in b"@[#"
        first = name if is_annotated and self.line_of(node) < self.line_of(name) else node
        # Words such as `export const` stand before the node.
        before = self.source[
            first.start_byte - min(first.start_point[1], MAX_INDENT) : first.start_byte
        ]
        start = first.start_byte - len(re.split(rb"[;{},]", before)[-1])
        value = node.child_by_field_name("value") or node.child_by_field_name("right") or node
        blocks = (child for child in node.children if child.type.endswith("_body"))
        body = value.child_by_field_name("body") or next(blocks, None)
        if body is None or body.start_byte < name.end_byte:
            return self.text(start, self.line_end(name.start_byte)).rstrip(" {")
        while (comment := body.prev_sibling) and comment.is_extra:
            body = comment
        return self.text(start, body.start_byte)

    def note_preface(self, first: "tree_sitter.Node", last: "tree_sitter.Node") -> None:
        """Remember a comment or decorator, if it has its lines to itself."""
        start, end, column = first.start_byte, last.end_byte, first.start_point[1]
        if column >= MAX_INDENT:
            return
        beside = self.source[start - column : start] + self.source[end : self.line_end(end - 1)]
        if not beside.strip():
            line = self.line_of(first)
            self.preface_starts[line + self.source.count(b"\n", start, end - 1)] = line

    def doc_line(self, line: int) -> int:
        while line - 1 in self.preface_starts:
            line = self.preface_starts[line - 1]
        return line

    def line_of(self, node: "tree_sitter.Node") -> int:
        return self.first_line + node.start_point[0]

    def line_end(self, position: int) -> int:
        """Where the line ends or, if it is very long, a place past all that would be shown."""
        far = position + 2 * MAX_SIGNATURE_CHARS
        end = self.source.find(b"\n", position, far)
        return far if end < 0 else end

    def name(self, node: "tree_sitter.Node") -> str:
        text = self.text(node.start_byte, node.end_byte)
        return re.sub(r"^:(?=\w)| #+$", "", text)  # As in Ruby's `:name`, and in `## Name ##`.

    def text(self, start: int, end: int) -> str:
        """A part of the source as one line of limited length."""
        part = self.source[start : min(end, start + 10 * MAX_SIGNATURE_CHARS)]
        text = " ".join(part.decode(errors="replace").split())
        return text if len(text) <= MAX_SIGNATURE_CHARS else f"{text[: MAX_SIGNATURE_CHARS - 3]}..."
