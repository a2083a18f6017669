"""From source text to its symbols, each with its lines, owners and signature."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from mcp_personal.code.grammars import Grammar
from mcp_personal.code.parsers import parser_input_and_macros, syntax_tree
from mcp_personal.code.parsing.captures import Capture, captures_in
from mcp_personal.code.parsing.nesting import (
    KINDS_WITH_LOCALS,
    KINDS_WITH_MEMBERS,
    Placed,
    holder_of,
    refined_kind,
    with_overloads_joined,
    without_repeated_fields,
)
from mcp_personal.code.parsing.preprocessor import Macro
from mcp_personal.code.symbols import FUNCTION_KINDS, Symbol
from mcp_personal.core.calls import CALL

if TYPE_CHECKING:
    import tree_sitter

MAX_SIGNATURE_CHARS = 200
MAX_INDENT = 80  # What begins further right shares its line with other code.
MAX_NESTING = 100  # Each symbol lists its owners, so deeper ones would take quadratic room.
# A word in the first column, after a blank line and any comments, that is no label.
PARAGRAPH_START = rb"\n *\r?\n(?:(?:/[/*]| \*|#).*\n)*+(?=[a-zA-Z_@])(?!\w+:\s)"
BASE_NAME = re.compile(r"(?:[\w$]*(?:\.|::|\\))*([\w$]+)")  # The `Base` of `app.Base<T>(1)`.


def read_symbols(source: bytes, grammar: Grammar, first_line: int = 1) -> list[Symbol]:
    """The symbols of a text in UTF-8, which begins at `first_line` of its file."""
    return SymbolReader(source, grammar, first_line).symbols()


def is_in_code(tree: "tree_sitter.Node", position: int) -> bool:
    node = tree.named_descendant_for_byte_range(position, position + 1)
    return not (node and re.search("comment|string|heredoc", node.type))


class SymbolReader:
    def __init__(self, source: bytes, grammar: Grammar, first_line: int) -> None:
        self.source = source if source.endswith(b"\n") else source + b"\n"
        self.grammar = grammar
        self.first_line = first_line
        self.preface_starts: dict[int, int] = {}  # Of comments and decorators, by their last line.

    def symbols(self) -> list[Symbol]:
        source, macros = parser_input_and_macros(self.source, self.grammar)
        tree = syntax_tree(source, self.grammar)
        found = self.symbols_in_tree(tree)
        if tree.has_error and self.grammar.is_code:
            both = [*found, *self.symbols_after_errors(source, tree, found)]
            found = list({(symbol.line, symbol.name): symbol for symbol in both}.values())
        return sorted([*found, *self.macro_symbols(macros)], key=lambda symbol: symbol.line)

    def symbols_after_errors(
        self, source: bytes, tree: "tree_sitter.Node", found: list[Symbol]
    ) -> Iterator[Symbol]:
        """A syntax error can hide what follows it. Parse each paragraph that gave nothing alone."""
        paragraphs = re.finditer(PARAGRAPH_START, source)
        starts = [match.end() for match in paragraphs if is_in_code(tree, match.end())]
        known = {line for symbol in found for line in (symbol.start_line, symbol.line)}
        line = self.first_line
        position = 0
        for start, end in pairwise([*starts, len(source)]):
            line += source.count(b"\n", position, start)
            position = start
            if known.isdisjoint((line, line + 1)):  # The first may be a decorator.
                reader = SymbolReader(self.source[start:end], self.grammar, line)
                for symbol in reader.symbols_in_tree(syntax_tree(source[start:end], self.grammar)):
                    yield symbol._replace(doc_line=self.doc_line(symbol.doc_line))

    def symbols_in_tree(self, tree: "tree_sitter.Node") -> list[Symbol]:
        captures = captures_in(tree, self.grammar)
        for first, last in captures.prefaces:
            self.note_preface(first, last)
        placed = list(self.placed_symbols(captures.definitions))
        for base in sorted(captures.bases, key=lambda node: node.start_byte):
            self.add_base(placed, base)
        return list(with_overloads_joined(without_repeated_fields(placed)))

    def placed_symbols(self, definitions: list[Capture]) -> Iterator[Placed]:
        call = CALL.get()
        around: list[Placed] = []
        for capture in definitions:
            call.check()
            while around and around[-1].capture.end_byte < capture.end_byte:
                around.pop()
            holder = holder_of(capture, around)
            if not self.is_symbol(capture, holder) or len(around) > MAX_NESTING:
                continue
            placed = Placed(capture, self.symbol(capture, holder))
            yield placed
            # In `struct {...} a, b;` the first name holds the fields.
            if not around or around[-1].capture.node != capture.node:
                around.append(placed)

    def is_symbol(self, capture: Capture, holder: Symbol | None) -> bool:
        name = self.name(capture.name)
        if not name:  # The parser makes up an empty name to get past an error.
            return False
        if not holder:
            return not (capture.is_member and capture.kind == "property")
        if (holder.name, holder.kind, holder.line) == (
            name,
            capture.kind,
            self.line_of(capture.name),
        ):
            return capture.kind == "key"  # In code, it is the second name in `f = function f() {}`.
        if holder.kind not in KINDS_WITH_LOCALS:
            return True
        is_loop_macro = self.grammar.preprocessed and capture.kind == "function"
        return not is_loop_macro and capture.kind not in ("variable", "property")

    def symbol(self, capture: Capture, holder: Symbol | None) -> Symbol:
        name = self.name(capture.name)
        outer = (*holder.owners, holder.name) if holder else ()
        owners = (*outer, *map(self.name, capture.owners))
        start_line = self.line_of(capture.node)
        end = self.end_of(capture)
        signature = self.signature(capture)
        has_no_body = (
            "signature" in capture.node.type
            or signature.endswith(";")
            or self.source.endswith(b"...", 0, end)
        )
        return Symbol(
            name=name,
            kind=refined_kind(capture, name, holder, owners[-1] if owners else None),
            owners=owners,
            signature=signature,
            doc_line=self.doc_line(start_line),
            start_line=start_line,
            line=self.line_of(capture.name),
            end_line=self.line_at(capture, end),
            is_nested=bool(holder and (holder.is_nested or holder.kind in KINDS_WITH_LOCALS)),
            is_stub=capture.kind in FUNCTION_KINDS and has_no_body,
            start_column=capture.node.start_point[1],
            size=end - capture.node.start_byte,
        )

    def end_of(self, capture: Capture) -> int:
        """Where a definition's text ends. A key's syntax also holds the next key's comments."""
        start = capture.name.end_byte
        end = capture.end_byte
        while True:
            while end > start and self.source[end - 1 : end].isspace():
                end -= 1
            if capture.kind != "key":
                return end
            line_start = self.source.rfind(b"\n", start, end)
            if line_start < 0 or self.line_at(capture, end) not in self.preface_starts:
                return end
            end = line_start

    def line_at(self, capture: Capture, position: int) -> int:
        """The line of a position near the end of a definition."""
        node_end = capture.node.end_byte
        after = self.source.count(b"\n", node_end, position)
        before = self.source.count(b"\n", position, node_end)
        return self.first_line + capture.node.end_point[0] + after - before

    def add_base(self, placed: list[Placed], base: "tree_sitter.Node") -> None:
        """Give a base to the type whose heading or body it stands in."""
        name = BASE_NAME.search(self.text(base.start_byte, base.end_byte))
        following = bisect_left(placed, base.start_byte, key=lambda p: p.capture.node.start_byte)
        for index in range(following - 1, max(-1, following - MAX_NESTING), -1):
            capture, symbol = placed[index]
            if capture.end_byte >= base.end_byte:
                if name and symbol.kind in KINDS_WITH_MEMBERS:
                    placed[index] = Placed(capture, symbol._replace(bases=(*symbol.bases, name[1])))
                return

    def macro_symbols(self, macros: list[Macro]) -> Iterator[Symbol]:
        line = self.first_line
        position = 0
        for name, start, end in macros:
            line += self.source.count(b"\n", position, start)
            position = start
            signature = self.text(start, self.line_end(start)).rstrip(" \\")
            end_line = line + self.source.count(b"\n", start, end)
            yield Symbol(name, "macro", (), signature, self.doc_line(line), line, line, end_line)

    def signature(self, capture: Capture) -> str:
        """The text of a definition up to its body, or else to the end of its name's line."""
        node, name = capture.node, capture.name
        start = self.signature_start(capture)
        value = node.child_by_field_name("value") or node.child_by_field_name("right") or node
        body = value.child_by_field_name("body")
        last = node.child(node.child_count - 1) if node.child_count else None
        if not body and last and last.type.endswith("_body"):  # Kotlin has no field for it.
            body = last
        if body is None or body.start_byte < name.end_byte:
            return self.text(start, self.line_end(name.start_byte)).rstrip(" {")
        end = body.start_byte
        for child in reversed(body.parent.children if body.parent else []):
            if child.start_byte < body.start_byte:
                if not child.is_extra:
                    break
                end = child.start_byte  # A comment before the body is no part of the signature.
        return self.text(start, end)

    def signature_start(self, capture: Capture) -> int:
        """After any lines of annotations, but with words such as `export const`."""
        first = capture.node
        is_annotated = self.source[first.start_byte] in b"@[#"
        if is_annotated and self.line_of(first) < self.line_of(capture.name):
            first = capture.name
        column = min(first.start_point[1], MAX_INDENT)
        before = self.source[first.start_byte - column : first.start_byte]
        return first.start_byte - len(re.split(rb"[;{},]", before)[-1])

    def note_preface(self, first: "tree_sitter.Node", last: "tree_sitter.Node") -> None:
        """Remember a comment or decorator, if it has its lines to itself."""
        start, end = first.start_byte, last.end_byte
        column = first.start_point[1]
        if column >= MAX_INDENT:
            return
        beside = self.source[start - column : start] + self.source[end : self.line_end(end - 1)]
        if not beside.strip():
            line = self.line_of(first)
            last_line = line + self.source.count(b"\n", start, end - 1)
            self.preface_starts[last_line] = self.preface_starts.get(line - 1, line)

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
        start, end = node.start_byte, node.end_byte
        is_quoted = end - start > 1 and self.source[start] == self.source[end - 1] in b"\"'`"
        if is_quoted and node.type not in ("inline", "paragraph"):  # A heading keeps its markup.
            return self.text(start + 1, end - 1)
        text = self.text(start, end)
        return re.sub(r"^:(?=\w)| #+$", "", text)  # As in Ruby's `:name`, and in `## Name ##`.

    def text(self, start: int, end: int) -> str:
        """A part of the source as one line of limited length."""
        part = self.source[start : min(end, start + 10 * MAX_SIGNATURE_CHARS)]
        text = " ".join(part.decode(errors="replace").split())
        return text if len(text) <= MAX_SIGNATURE_CHARS else f"{text[: MAX_SIGNATURE_CHARS - 3]}..."
