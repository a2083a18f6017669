"""One parsed file: where a name stands in it, and which of its declarations a place can see.

Nothing walks the whole tree. A name's declarations are found by searching the text for the name,
and asking the language about each leaf that holds it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from mcp_personal.code.grammars import Grammar
from mcp_personal.code.parsers import parser_input, syntax_tree
from mcp_personal.core.calls import CALL
from mcp_personal.references.expressions import Declaration, Expression, Named
from mcp_personal.references.languages.language import Language
from mcp_personal.references.nodes import Node, above, ancestors, byte_count, lies_in, nearest

NAME_BYTE = re.compile(rb"[\w\x80-\xff]")
BRANCHING_NODE = re.compile(r"block|body|clause|case|^(?:if|for|while|module|program)")


def word_offsets(text: bytes, name: str, start: int = 0, end: int | None = None) -> Iterator[int]:
    word = name.encode(errors="replace")
    while word and (start := text.find(word, start, end)) >= 0:
        following = start + len(word)
        starts_word = start == 0 or not NAME_BYTE.match(text, start - 1)
        if starts_word and not NAME_BYTE.match(text, following):
            yield start
        start = following


def of_kinds(declarations: Sequence[Declaration], kinds: Sequence[str]) -> list[Declaration]:
    """An import may be of any kind."""
    return [each for each in declarations if not kinds or each.kind in (*kinds, "import")]


def always_runs_before(declaration: Declaration, use: Node) -> bool:
    blocks = (node for node in ancestors(declaration.name_node) if BRANCHING_NODE.search(node.type))
    return lies_in(use, next(blocks, None))


class ParsedFile:
    def __init__(self, path: str, text: bytes, grammar: Grammar, language: Language) -> None:
        self.path = path
        self.language = language
        self.text = language.parser_text(
            parser_input(text, grammar), lambda source: syntax_tree(source, grammar)
        )
        self.root = syntax_tree(self.text, grammar)
        self.found: dict[tuple[str, int, int], list[Declaration]] = {}
        self.imported_whole: dict[int, Sequence[Expression]] = {}

    def leaf_at(self, offset: int) -> Node:
        return self.root.descendant_for_byte_range(offset, offset + 1) or self.root

    def occurrences(self, name: str, within: Node) -> Iterator[tuple[int, Node]]:
        """Each offset of a name, with its leaf. `$` is a letter here, as in JavaScript and Java."""
        size = len(name.encode(errors="replace"))
        for offset in word_offsets(self.text, name, *within.byte_range):
            CALL.get().check()
            end = offset + size
            if b"$" not in (self.text[offset - 1 : offset], self.text[end : end + 1]):
                yield offset, self.leaf_at(offset)

    def declarations(self, name: str, within: Node | None = None) -> list[Declaration]:
        region = within or self.root
        key = (name, region.start_byte, region.end_byte)
        if key not in self.found:
            leaves = dict.fromkeys(leaf for _, leaf in self.occurrences(name, region))
            candidates = (self.language.declaration(leaf, name) for leaf in leaves)
            self.found[key] = [each for each in candidates if each and each.name == name]
        return self.found[key]

    def wildcards(self, node: Node) -> Sequence[Expression]:
        if node.id not in self.imported_whole:
            self.imported_whole[node.id] = self.language.wildcards(node)
        return self.imported_whole[node.id]

    @cached_property
    def reexports(self) -> Sequence[Expression]:
        return self.language.reexports(self.root)

    def may_export(self, declaration: Declaration) -> bool:
        mentions = (leaf for _, leaf in self.occurrences(declaration.name, self.root))
        return not declaration.is_private or self.language.may_leak(mentions, self.text)

    def visible(self, use: Named) -> list[Declaration]:
        """The declarations that a bare name sees, all from the innermost scope that has any."""
        # A short name stands all over a file, so the functions around it are searched first.
        functions = (node for node in ancestors(use.at) if node.type in self.language.functions)
        for region in (*functions, self.root):
            by_size: dict[int, list[Declaration]] = {}
            for each in of_kinds(self.declarations(use.name, region), use.kinds):
                scope = each.scope
                is_seen = lies_in(use.at, scope) and each.visible_from <= use.at.start_byte
                if scope and is_seen and (size := byte_count(scope)) <= byte_count(region):
                    by_size.setdefault(size, []).append(each)
            if by_size:
                return self.still_in_force(by_size[min(by_size)], use.at)
        return []

    def still_in_force(self, declarations: list[Declaration], use: Node) -> list[Declaration]:
        """Of several assignments to one name, those that no later one has surely replaced."""
        if len(declarations) == 1 or all(each.kind != "variable" for each in declarations):
            return declarations
        if self.language.binds_in_order:
            return declarations[-1:] if declarations[0].is_local else declarations
        functions = self.language.functions
        if nearest(use, functions) != nearest(declarations[-1].name_node, functions):
            return declarations  # The function may be called at any time.
        earlier = [each for each in declarations if not self.comes_after(each, use)]
        if typed := [each for each in earlier if each.kind == "variable" and not each.is_guess]:
            assigned = [each for each in earlier if each.is_guess]
            return [*typed, *assigned[-1:]]  # A declared type holds, whatever is assigned later.
        certain = [i for i, each in enumerate(earlier) if always_runs_before(each, use)]
        return earlier[max(certain, default=0) :] or declarations

    def comes_after(self, declaration: Declaration, use: Node) -> bool:
        """In `a = a.next`, the second `a` is still the old one."""
        statement = above(declaration.name_node)
        is_own_value = "assignment" in statement.type and lies_in(use, statement)
        return is_own_value or declaration.name_node.start_byte > use.start_byte
