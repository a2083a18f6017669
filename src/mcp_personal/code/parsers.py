"""Running tree-sitter: each language's parser, and its query's matches in a text."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from mcp_personal.code.grammars import Grammar
from mcp_personal.core.calls import CALL

if TYPE_CHECKING:
    import tree_sitter

PARSER_READ_BYTES = 16_384


def language_loaders() -> dict[str, Callable[[], object]]:
    import tree_sitter_bash
    import tree_sitter_c
    import tree_sitter_c_sharp
    import tree_sitter_cpp
    import tree_sitter_go
    import tree_sitter_java
    import tree_sitter_kotlin
    import tree_sitter_markdown
    import tree_sitter_php
    import tree_sitter_python
    import tree_sitter_ruby
    import tree_sitter_rust
    import tree_sitter_swift
    import tree_sitter_typescript

    return {
        "C": tree_sitter_c.language,
        "C#": tree_sitter_c_sharp.language,
        "C++": tree_sitter_cpp.language,
        "Go": tree_sitter_go.language,
        "Java": tree_sitter_java.language,
        "JavaScript": tree_sitter_typescript.language_tsx,  # It reads JSX, and most of Flow.
        "Kotlin": tree_sitter_kotlin.language,
        "Markdown": tree_sitter_markdown.language,
        "PHP": tree_sitter_php.language_php,
        "Python": tree_sitter_python.language,
        "Ruby": tree_sitter_ruby.language,
        "Rust": tree_sitter_rust.language,
        "Shell": tree_sitter_bash.language,
        "Swift": tree_sitter_swift.language,
        "TypeScript": tree_sitter_typescript.language_typescript,
    }


@cache
def load_grammar(grammar: Grammar) -> "tuple[tree_sitter.Language, tree_sitter.Query]":
    import tree_sitter

    language = tree_sitter.Language(language_loaders()[grammar.name]())
    return language, tree_sitter.Query(language, grammar.query)


def syntax_tree(source: bytes, grammar: Grammar) -> "tree_sitter.Node":
    import tree_sitter

    call = CALL.get()

    # Fed in pieces, the parser lets other threads run, and sees the text end if the call stops.
    def read(start: int, _: object) -> bytes:
        return b"" if call.stopped else source[start : start + PARSER_READ_BYTES]

    tree = tree_sitter.Parser(load_grammar(grammar)[0]).parse(read)
    call.check()
    return tree.root_node


def query_matches(
    tree: "tree_sitter.Node", grammar: Grammar
) -> "list[dict[str, list[tree_sitter.Node]]]":
    """The captures of each match, those of earlier patterns first."""
    import tree_sitter

    matches = tree_sitter.QueryCursor(load_grammar(grammar)[1]).matches(tree)
    CALL.get().check()
    return [captures for _, captures in sorted(matches, key=lambda match: match[0])]
