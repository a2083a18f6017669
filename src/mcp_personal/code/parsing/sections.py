"""Cutting a C file into sections that can each be parsed alone."""

import re

LONG_SECTION_BYTES = 20_000
# A `}` that begins a line and ends a definition. A typedef's name may follow on the next line.
SECTION_END = re.compile(
    rb"\n\}(?:[^\n{}\\]*;)?[ \t]*(?:/\*[^\n]*\*/|//[^\n]*)?\r?\n(?![\w *,]+;)|;\n\n(?=static )"
)
# Some files are megabytes of macros or one-line definitions. They are cut at such a line end.
SPARE_SECTION_ENDS = (b"\n#define", b"}\n", b";\n", b"}\r\n", b";\r\n")


def section_end(text: bytes, start: int) -> int:
    """Where the section that begins at `start` ends."""
    far = start + LONG_SECTION_BYTES
    if end := SECTION_END.search(text, start, far):
        return end.end()
    if far >= len(text):
        return len(text)
    for mark in SPARE_SECTION_ENDS:
        if (found := text.rfind(mark, start, far)) >= 0:
            cut = found + mark.index(b"\n") + 1
            if is_between_definitions(text[start:cut]):
                return cut
    end = SECTION_END.search(text, start)
    return end.end() if end else len(text)


def is_between_definitions(before: bytes) -> bool:
    is_in_comment = before.rfind(b"/*") > before.rfind(b"*/")
    return before.count(b"{") == before.count(b"}") and not is_in_comment
