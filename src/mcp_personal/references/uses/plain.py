"""Uses that are judged without the resolver, by their name and the look of their line."""

import re
from collections.abc import Iterator, Mapping

from mcp_personal.code.names import whole_word
from mcp_personal.code.source_files import grammar_of, symbols_around
from mcp_personal.code.symbols import LABEL_KINDS, innermost_symbol
from mcp_personal.references.project import MAX_SHAPED_LINE_CHARS
from mcp_personal.references.targets.target import Certainty, Target
from mcp_personal.references.unresolved import (
    PlainDefinition,
    parsed_lines_using,
    plain_definitions,
)
from mcp_personal.references.uses.use import Use

COMMENTED_LINE = r"\s*(?://|/\*|\* |#(?:[ #!]|$)|-- |;|<!--)"
IMPORTING_LINE = r"\s*(?:#\s*include|import|from|using|use|require\w*|include\w*|source|load)\b"
# Each kind of use, as the text before and after the name shows it.
USE_SHAPES = {
    "import": IMPORTING_LINE,
    "subclass": r".*\b(?:class|struct|interface|object|extension|protocol)\b"
    r"[^(){]*(?:\([^()]*\))?\s*(?:[:<]|\bextends\b|\bimplements\b)[^{=]*NAME",
    "call": r".*NAME\s*(?:<[\w, ]*>)?\(",
    "write": r".*NAME\s*[-+*/|&]?=[^=>~]",
}


def kind_by_shape(line: str, name: str) -> str:
    for kind, shape in USE_SHAPES.items():
        if re.match(shape.replace("NAME", whole_word(name)), line[:MAX_SHAPED_LINE_CHARS]):
            return kind
    return "other"


def plain_use(path: str, name: str, line: int, text: str, certainty: Certainty) -> Use:
    """The file's outline tells what encloses it."""
    grammar = grammar_of(path)
    symbols = symbols_around(path, grammar, [line]) if grammar else []
    use = Use(path, line, kind_by_shape(text, name), certainty, text, name)
    if not (symbol := innermost_symbol(symbols, line, line)):
        return use
    lead = None if symbol.kind in LABEL_KINDS else PlainDefinition(path, symbol)
    return use._replace(enclosing=symbol.qualified_name, leads_to=lead)


def uses_in_text(path: str, name: str, lines: Mapping[int, str]) -> Iterator[Use]:
    """For a file that is not parsed at all."""
    for line, text in lines.items():
        if not re.match(COMMENTED_LINE, text):
            yield Use(path, line, kind_by_shape(text, name), Certainty.UNSURE, text, name)


def uses_by_name(target: Target, path: str, name: str, lines: Mapping[int, str]) -> Iterator[Use]:
    """For a file that is not resolved. Its parser, if any, rules out comments and strings."""
    using = parsed_lines_using(path, name)
    if using is None:
        yield from uses_in_text(path, name, lines)
        return
    for definition in plain_definitions(path, name, lines):
        using[definition.symbol.line] -= 1  # A definition of one line may use the name again.
    for line in sorted(+using):
        yield plain_use(path, name, line, lines.get(line, ""), target.by_name_alone(path))
