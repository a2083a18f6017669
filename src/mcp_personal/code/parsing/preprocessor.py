"""C and C++ before the parser sees them: the preprocessor's lines and the macros that hide syntax.

The grammars cannot expand a macro, and lose their way at one in an odd place. So directives and
attribute-like macros are overwritten with spaces, which leaves every position as it was.
"""

import re
from typing import NamedTuple

from mcp_personal.code.languages.overwriting import erase

MAX_INITIALIZER_BYTES = 10_000

C_COMMENT = rb"/\*.*?\*/|//[^\n]*"
C_STRING = rb""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.){1,4}'"""
C_DIRECTIVE = rb"#[ \t]*(?P<word>\w*)[ \t]*(?P<name>\w*)(?:[^\n\\/\"]++|\\\r?.|%b|%b|[/\"])*+"
C_TOKEN = b"|".join([C_COMMENT, C_STRING, C_DIRECTIVE % (C_COMMENT, C_STRING)])

MACRO_ARGUMENTS = rb"(?:[ ]?\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))?+"
UPPER_MACRO = rb"_*+[A-Z][A-Z0-9]*+_[A-Z0-9_]*+(?![a-z])" + MACRO_ARGUMENTS
ANY_MACRO = rb"(?:_*+[A-Z][A-Z0-9_]{2,}+(?![a-z])|__[a-z]\w*+)" + MACRO_ARGUMENTS
# The groups of each are overwritten.
HIDING_MACROS = (
    # class EXPORT Name {
    rb"(?:class|struct|union|enum)((?:\s++%b)+)\s+(?!final\b)\w+\s*(?:[{<]|:[^:]|final\b)"
    % ANY_MACRO,
    # namespace std VISIBLE(default) {
    rb"namespace \w+((?:\s++%b)++)" % ANY_MACRO,
    # void f() const LOCKS(m) {
    rb"\)(?:\s*(?:const|noexcept))*((?:\s++%b)++)\s*(?:[{;]|:[^:]|override|noexcept)" % ANY_MACRO,
    # } __packed;
    rb"[}\]]((?:\s*__[a-z]\w*+%b)++)" % MACRO_ARGUMENTS,
    # static int count __read_mostly = 1;
    rb"\n(?:(?:static|const|unsigned|struct|enum) )*+(?!typedef)\w++[ \t*]++\w++"
    rb"((?:[ \t]++__[a-z]\w*+%b)++)\s*[=;]" % MACRO_ARGUMENTS,
    # DEFINE_CALL(name, int, a) {
    rb"\n[A-Z][A-Z0-9_]*+\(\w++(,[^(){};]*+)\)\s*+\{",
    # typedef STACK_OF(Item) Name;
    rb"typedef [A-Z][A-Z0-9_]*+(\(\w++\)) +\*?\w++;",
    # int Owner::*member(
    rb"(?<=\w )(\w++::)\*\w",
    # int (name) (int a) {
    rb"\n\w[\w *]*[ *](\()\w++(\)) ?\(",
    # ALWAYS_INLINE int f(
    rb"(?<!\w)(%b|__[a-z]\w*+\([^()]*+\))(?=\s+\w[\w:]*+(?:\s*<|[\s*&]+[\w~]))" % UPPER_MACRO,
    # Q_OBJECT public:
    rb"(?<!\w)(%b)(?=\s++(?:public|protected|private|namespace)\b)" % UPPER_MACRO,
    # END_NAMESPACE }
    rb"[;}][^\S\n]*+\n\s*+(%b)(?=\s*+\})" % UPPER_MACRO,
)


class Macro(NamedTuple):
    name: str
    start: int
    end: int


def stands_alone(branch: bytearray) -> bool:
    """Whether a branch of an `#if` is whole code, not another way to write half of something."""
    balanced = all(branch.count(left) == branch.count(right) for left, right in (b"{}", b"()"))
    return balanced and branch.rstrip()[-1:] in b";},"


def erase_half_branches(text: bytearray, directives: list[re.Match[bytes]]) -> None:
    """Keep only the first branch of an `#if` whose branches do not stand alone."""
    else_starts: list[int | None] = []  # For each open `#if`, where its later branch began.
    for directive in directives:
        word = directive["word"]
        if word.startswith(b"if"):
            else_starts.append(None)
        elif word.startswith((b"el", b"endif")):
            start = else_starts.pop() if else_starts else None
            if start is not None and not stands_alone(text[start : directive.start()]):
                erase(text, start, directive.start())
            if word != b"endif":
                else_starts.append(directive.end())


def erase_long_initializers(text: bytearray) -> None:
    """A table of data defines nothing, and its syntax tree would take 200 times its room."""
    for match in re.finditer(rb"=\s*+\{([^;]*+)", bytes(text)):
        values = match[1].rstrip().removesuffix(b"}")
        if len(values) > MAX_INITIALIZER_BYTES and values.count(b"{") == values.count(b"}"):
            erase(text, match.start(1), match.start(1) + len(values))


def preprocess(source: bytes) -> tuple[bytes, list[Macro]]:
    """The source as the parser should see it, and the macros that it defines."""
    text = bytearray(source)
    directives: list[re.Match[bytes]] = []
    comments: list[re.Match[bytes]] = []
    for token in re.finditer(C_TOKEN, source, re.DOTALL):
        start, end = token.span()
        if source[start] in b"\"'":
            erase(text, start + 1, end - 1)
        else:
            erase(text, start, end)
            (comments if token["word"] is None else directives).append(token)
    erase_half_branches(text, directives)
    erase_long_initializers(text)
    for pattern in HIDING_MACROS:
        for match in re.finditer(pattern, bytes(text)):
            for group, _ in enumerate(match.groups(), 1):
                erase(text, *match.span(group))
    for comment in comments:  # Erased only so that no pattern would read them.
        text[comment.start() : comment.end()] = comment[0]
    defines = (d for d in directives if d["word"] == b"define" and d["name"])
    return bytes(text), [Macro(d["name"].decode(), *d.span()) for d in defines]
