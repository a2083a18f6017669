"""Judging by its look alone whether a line defines a name, may define it, or only uses it."""

import re
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache, partial
from itertools import islice

from mcp_personal.code.grammars import Grammar
from mcp_personal.code.names import whole_word
from mcp_personal.core.text import NOT_UTF8

MAX_SHAPE_CHARS = 300
MAX_MENTIONS_IN_LINE = 1_000

COMMENT_SHAPE = r"\s*+(?:\*\s(?!\w+\(.*\{$)|//|/\*(?!.*\*/))"
CONSTANT_SHAPE = r"\s*+NAME\s*(?:=(?![=>])|,|/[/*]|$)"
# Where variables, properties and enum members are defined, in any language, among much else.
VALUE_SHAPE = r"\s*+(?:[\w<>\[\]?,.]+ +)*?[*$:]?NAME\??\s*(?:=(?![=>])|[,;:]|/[/*]|$)"
# A definition in a language that has no parser.
KEYWORD_SHAPE = (
    r"(?:\s*\(?[a-zA-Z]+ +){0,3}?\s*\(?(?i:def\w*|func?|function|fn|sub|proc|procedure|class|type"
    r"|module|macro|message|struct|table) +(?:\w+[.:])?NAME"
)
# In any language, a name is only being used after one of these. Each must fit all the text before.
TEXTS_BEFORE_USE = (
    r".*(?:(?<!self)(?<!this)(?<!\.)\.|->|\w\[|[<-])",  # a.NAME, a[NAME] or -NAME
    r".*(?:=>|\s&&|\|\||[=!+%^|]|\s[?/])\s*[&*]?",  # a = NAME
    r".*\b(?:return|new|await|throw|raise|yield|else|extends|implements|instanceof|goto) +[&*]?",
    r".*(?:\)|\b(?:let|const|var) \w+): |.*\b(?:as|typeof) ",  # let a: NAME
    r".*(?:\w|\b(?:if|while|switch) )\((?:(?:[^(){}]|\([^()]*\))*,\s*)?&?",  # f(a, NAME)
    r"\s*+(?:import|from|use) .*",
    r"#\s*define\s+\w+\W.*",
    r'[^"]*+(?:"(?:[^"\\]|\\.)*+"[^"]*+)*+"[^"]*+',  # Within a string.
    r"(?:.*\s)?(?://|# |/\*(?!.*\*/)).*",  # Within a comment.
)
BEFORE_USE = "|".join(TEXTS_BEFORE_USE)
AFTER_USE = r"\.(?!\.)|->|::|\s*+(?:[=!<>+*/|&-]=|&&|\|\|)"


@lru_cache(maxsize=64)
def compile_shapes(shapes: tuple[str, ...], name_regex: str) -> re.Pattern[str]:
    any_shape = "|".join(shapes).replace("NAME", name_regex) or "(?!)"
    return re.compile(rf"(?!{COMMENT_SHAPE})(?:{any_shape})")


def parts_with_name(text: str, name_regex: str) -> Iterator[str]:
    """The text around each mention. A shape could take very long on a whole minified line."""
    for word in islice(re.finditer(name_regex, text), MAX_MENTIONS_IN_LINE):
        yield text[max(0, word.start() - 100) : word.end() + 100]


def fits_shape(shapes: tuple[str, ...], name_regex: str, text: str) -> bool:
    fits = compile_shapes(shapes, name_regex).match
    if len(text) <= MAX_SHAPE_CHARS:
        return fits(text) is not None
    return any(map(fits, parts_with_name(text, name_regex)))


class LineJudge:
    """Judges the lines of one language that hold one name, each distinct line once."""

    def __init__(self, grammar: Grammar | None, name: str) -> None:
        name_regex = whole_word(name)
        shapes = grammar.shapes if grammar else (KEYWORD_SHAPE,)
        if grammar and grammar.is_code and name.lstrip("_")[:1].isupper():
            shapes += (CONSTANT_SHAPE,)
        self.grammar = grammar
        self.name_regex = name_regex
        self.looks_like_definition = cache(partial(fits_shape, shapes, name_regex))
        self.has_value = cache(partial(fits_shape, (VALUE_SHAPE,), name_regex))
        self.may_be_definition = cache(self.has_more_than_uses)

    @cached_property
    def name_without_use_after(self) -> re.Pattern[str]:
        own = self.grammar.after_use if self.grammar else ""
        after_use = f"{AFTER_USE}|{own}" if own else AFTER_USE
        return re.compile(f"NAME(?!{after_use})".replace("NAME", self.name_regex))

    def has_more_than_uses(self, text: str) -> bool:
        """Whether the name stands anywhere in the line where it could be being defined."""
        if len(text) > MAX_SHAPE_CHARS or (not text.isascii() and NOT_UTF8.search(text)):
            return True  # Only the parser can tell.
        for word in self.name_without_use_after.finditer(text):
            if not re.fullmatch(BEFORE_USE, text[: word.start()]):
                return not re.match(COMMENT_SHAPE, text)
        return False
