"""Reading a text file, and showing part of a long line."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from typing import TextIO

from mcp_personal.core.text import MAX_FIELD_CHARS

UTF16_MARKS = (BOM_UTF16_LE, BOM_UTF16_BE)


def open_text(path: str) -> TextIO:
    """Open a file as ripgrep reads it: a byte-order mark is obeyed, and only LF ends a line."""
    with open(path, "rb") as file:
        encoding = "utf-16" if file.read(2) in UTF16_MARKS else "utf-8-sig"
    return open(path, encoding=encoding, errors="replace", newline="\n")


def window(text: str, start: int = 0, end: int = 0, size: int = MAX_FIELD_CHARS) -> str:
    """At most `size` characters of `text`, around the part from `start` to `end`."""
    if len(text) <= size:
        return text
    width = size - 6
    first = max(0, min(start - max(0, width - (end - start)) // 2, len(text) - width))
    end = first + width
    return ("..." if first else "") + text[first:end] + ("..." if end < len(text) else "")
