"""Names that the resolver cannot see: in other languages, in very large files, in C's macros."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mcp_personal.code.grammars import Grammar
from mcp_personal.code.parsers import parser_input, run_parser, syntax_tree
from mcp_personal.code.parsing.preprocessor import C_COMMENT, C_STRING
from mcp_personal.code.source_files import (
    MAX_SOURCE_BYTES,
    SourceFile,
    grammar_of,
    symbols_around,
)
from mcp_personal.code.symbols import LABEL_KINDS, Symbol
from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import file_kind
from mcp_personal.references.nodes import above
from mcp_personal.references.resolving.parsed_files import word_offsets
from mcp_personal.search.files.traits import GENERATED_NAME, PROSE_ENDINGS


class PlainDefinition(NamedTuple):
    """A definition that only the outline of its file tells of."""

    path: str
    symbol: Symbol


def may_hold_code(path: str) -> bool:
    """Prose and data mention names, but do not use them."""
    if grammar := grammar_of(path):
        return grammar.is_code
    is_text = path.lower().endswith(PROSE_ENDINGS) or file_kind(path) or "." not in path[-12:]
    return not is_text and not re.search(GENERATED_NAME, path)


def plain_definitions(path: str, name: str, lines: Mapping[int, str]) -> list[PlainDefinition]:
    grammar = grammar_of(path)
    symbols = symbols_around(path, grammar, sorted(lines)) if grammar else []
    named = (each for each in symbols if each.name == name)
    return [PlainDefinition(path, s) for s in named if s.kind not in (*LABEL_KINDS, "extension")]


def hidden_code_offsets(text: bytes, parsed: bytes, name: str) -> Iterator[int]:
    """Where a name stands that was overwritten for the parser, but in no comment or string."""
    word = name.encode()
    hidden = [at for at in word_offsets(text, name) if not parsed.startswith(word, at)]
    if not hidden:
        return
    comments = [rb"<!--.*?-->"]  # In a Vue template, quotes hold code.
    if not text.lstrip().startswith(b"<"):
        comments = [C_COMMENT, C_STRING, rb"#\s*include[^\n]*"]
    pattern = b"|".join(comments)
    spans = (found.span() for found in re.finditer(pattern, text, re.DOTALL))
    start = end = 0
    for offset in hidden:
        while end <= offset:
            start, end = next(spans, (len(text), len(text)))
        if offset < start:
            yield offset


def lines_using(text: bytes, grammar: Grammar, name: str) -> list[int]:
    """The lines on which a name stands in code. This may run in a worker."""
    parsed = parser_input(text, grammar)
    root = syntax_tree(parsed, grammar)
    offsets = list(hidden_code_offsets(text, parsed, name))
    for offset in word_offsets(parsed, name):
        CALL.get().check()
        leaf = root.named_descendant_for_byte_range(offset, offset + 1) or root
        is_code = leaf.type in ("identifier", "simple_identifier", "name")
        holders = [leaf] if is_code else [leaf, above(leaf)]
        if not any(re.search("comment|string|heredoc|^text", each.type) for each in holders):
            offsets.append(offset)
    lines, line, position = [], 1, 0
    for offset in sorted(offsets):
        line += text.count(b"\n", position, offset)
        position = offset
        lines.append(line)
    return lines


def parsed_lines_using(path: str, name: str) -> Counter[int] | None:
    """How often each line uses the name. None if the file cannot be parsed."""
    try:
        if grammar := grammar_of(path):
            source = SourceFile.read(path, grammar)
            if len(source.text) <= MAX_SOURCE_BYTES:
                return Counter(run_parser(lines_using, source.text, source.grammar, name))
    except (OSError, ToolError):
        CALL.get().check()
    return None
