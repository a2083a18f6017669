"""A symbol: one definition in a file, with its kind, its owners and its lines."""

import re
from collections.abc import Iterable
from typing import NamedTuple

FUNCTION_KINDS = {"function", "method", "constructor"}
TYPE_KINDS = {"class", "struct", "union", "enum", "interface", "trait", "module", "type"}
VALUE_KINDS = {"constant", "variable", "property"}
LABEL_KINDS = {"heading", "key", "test"}  # Their names are free text, which no code refers to.
TEST_MODULES = {"tests", "test"}  # Rust keeps its tests in the file that they test.
ENCLOSING_KINDS = {*FUNCTION_KINDS, *TYPE_KINDS, "extension", "macro", *LABEL_KINDS}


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
    bases: tuple[str, ...] = ()  # What a type extends, implements or embeds, as bare names.
    start_column: int = 0  # In bytes. With `size`, it places a symbol within a minified line.
    size: int = 0

    @property
    def parent(self) -> str | None:
        return self.owners[-1] if self.owners else None

    @property
    def qualified_name(self) -> str:
        """`Model.save`, or `Cart > adds an item` where a test's title is part of it."""
        if not self.parent or self.kind == "heading":
            return self.name
        has_title = self.kind == "test" or (self.is_nested and " " in self.parent)
        separator = " > " if has_title else "."
        return f"{self.parent}{separator}{self.name}"

    @property
    def plain_name(self) -> str:
        """The name as a reader would type it: without a private member's `#`, or markup."""
        return visible_text(self.name) if self.kind == "heading" else self.name.removeprefix("#")


def visible_text(markdown: str) -> str:
    """A heading as it is shown: without link targets, tags, anchors or emphasis."""
    text = re.sub(r"!?\[([^\]]*)\](?:\([^)]*\)|\[[^\]]*\])", r"\1", markdown)
    text = re.sub(r"</?[a-z][^>]*>|\{[#:][^}]*\}|[*`\\]|~~", "", text)
    return " ".join(text.split())


def innermost_symbol(symbols: Iterable[Symbol], first: int, last: int) -> Symbol | None:
    """The smallest function, class, test, section or key that holds all these lines."""
    around = [
        symbol
        for symbol in symbols
        if symbol.kind in ENCLOSING_KINDS and symbol.start_line <= first and last <= symbol.end_line
    ]
    return around[-1] if around else None
