"""Running tree-sitter: each language's parser, and its query's matches in a text."""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from mcp_personal.code.grammars import Grammar
from mcp_personal.code.languages.overwriting import without_number_tables
from mcp_personal.code.parsing.preprocessor import Macro, preprocess
from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.system.workers import WORKERS
from mcp_personal.system.workers_child import JOB_SECONDS, JobError

if TYPE_CHECKING:
    import tree_sitter

PARSER_READ_BYTES = 16_384
MAX_BYTES_PARSED_IN_SERVER = 300_000  # Parsing more takes longer than starting a worker does.
MAX_QUERY_DEPTH = 1_000  # A query's time grows with the square of the depth that it searches.

ParserValue = TypeVar("ParserValue")


class ParserFailure(ToolError):
    """A text crashed its parser, or took all of a worker's memory or time."""


def language_loaders() -> dict[str, Callable[[], object]]:
    import tree_sitter_bash
    import tree_sitter_c
    import tree_sitter_c_sharp
    import tree_sitter_cpp
    import tree_sitter_go
    import tree_sitter_java
    import tree_sitter_json
    import tree_sitter_kotlin
    import tree_sitter_markdown
    import tree_sitter_php
    import tree_sitter_python
    import tree_sitter_ruby
    import tree_sitter_rust
    import tree_sitter_swift
    import tree_sitter_toml
    import tree_sitter_typescript
    import tree_sitter_yaml

    return {
        "C": tree_sitter_c.language,
        "C#": tree_sitter_c_sharp.language,
        "C++": tree_sitter_cpp.language,
        "Go": tree_sitter_go.language,
        "Java": tree_sitter_java.language,
        "JavaScript": tree_sitter_typescript.language_tsx,  # It reads JSX, and most of Flow.
        "JSON": tree_sitter_json.language,
        "Kotlin": tree_sitter_kotlin.language,
        "Markdown": tree_sitter_markdown.language,
        "PHP": tree_sitter_php.language_php,
        "Python": tree_sitter_python.language,
        "Ruby": tree_sitter_ruby.language,
        "Rust": tree_sitter_rust.language,
        "Shell": tree_sitter_bash.language,
        "Swift": tree_sitter_swift.language,
        "TOML": tree_sitter_toml.language,
        "TypeScript": tree_sitter_typescript.language_typescript,
        "YAML": tree_sitter_yaml.language,
    }


@cache
def load_language(parser: str) -> "tree_sitter.Language":
    import tree_sitter

    return tree_sitter.Language(language_loaders()[parser]())


@cache
def load_grammar(grammar: Grammar) -> "tuple[tree_sitter.Language, tree_sitter.Query]":
    import tree_sitter

    language = load_language(grammar.parser)
    return language, tree_sitter.Query(language, grammar.query)


def run_parser(
    job: Callable[..., ParserValue], text: bytes, grammar: Grammar, *more: object
) -> ParserValue:
    """Call `job(text, grammar, *more)`: in a worker if the text could harm the server."""
    may_crash = grammar.crashes_on and re.search(grammar.crashes_on, text)
    is_in_worker = JOB_SECONDS.get(None) is not None
    if is_in_worker or (len(text) <= MAX_BYTES_PARSED_IN_SERVER and not may_crash):
        return job(text, grammar, *more)
    try:
        return WORKERS.run(job, text, grammar, *more)
    except JobError as error:
        if error.cause in ("refused", "unavailable"):
            raise
        problem = "took too long" if error.cause == "timeout" else "crashed or ran out of memory"
        raise ParserFailure(f"the {grammar.name} parser {problem}") from error


def parser_input_and_macros(text: bytes, grammar: Grammar) -> tuple[bytes, list[Macro]]:
    if grammar.preprocessed:
        return preprocess(text)
    if grammar.prepare:
        text = grammar.prepare(text)
    return without_number_tables(text), []


def parser_input(text: bytes, grammar: Grammar) -> bytes:
    """The text as its parser should see it. Every position is as it was."""
    return parser_input_and_macros(text, grammar)[0]


def syntax_tree(source: bytes, grammar: Grammar) -> "tree_sitter.Node":
    import tree_sitter

    call = CALL.get()

    # Fed in pieces, the parser lets other threads run, and sees the text end if the call stops.
    def read(start: int, _: object) -> bytes:
        return b"" if call.stopped else source[start : start + PARSER_READ_BYTES]

    parser = tree_sitter.Parser(load_language(grammar.parser))
    try:
        tree = parser.parse(read, progress_callback=lambda *_: bool(call.stopped))
    finally:
        call.check()  # Its error replaces the ValueError of a parse that was halted.
    return tree.root_node


def query_matches(
    tree: "tree_sitter.Node", grammar: Grammar
) -> "list[dict[str, list[tree_sitter.Node]]]":
    """The captures of each match, those of earlier patterns first."""
    import tree_sitter

    call = CALL.get()
    cursor = tree_sitter.QueryCursor(load_grammar(grammar)[1])
    cursor.set_max_start_depth(MAX_QUERY_DEPTH)
    matches = cursor.matches(tree, progress_callback=lambda _: bool(call.stopped))
    call.check()
    return [captures for _, captures in sorted(matches, key=lambda match: match[0])]
