"""Parses RTF into a tree of groups, control words and text that is not yet decoded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

RTF_TOKEN = re.compile(
    r"(?s)\\(?:\*\s*\\)?[a-zA-Z]++(?:-?\d{1,10})? ?|[{}]"
    r"|(?:[^\\{}]++|\\'[0-9a-fA-F]{2}|\\[\\{}])++|\\."
)
RTF_WORD = re.compile(r"(?s)\\(\*\s*\\)?([a-zA-Z]+|[^'\\{}])(-?\d+)? ?")
RTF_ESCAPE = re.compile(r"\\'(..)|\\(.)")
RTF_BINARY = re.compile(r"(?<!\\)\\bin(\d{1,10}) ?")


class RtfWord(NamedTuple):
    name: str
    number: int | None
    is_optional: bool  # It follows `\*`, so a reader that does not know it skips its group.


@dataclass(slots=True)
class RtfGroup:
    """Each character of a text item stands for one byte."""

    items: list["RtfGroup | RtfWord | str"] = field(default_factory=list)

    @property
    def name(self) -> str:
        first = self.items[0] if self.items else None
        return first.name if isinstance(first, RtfWord) else ""

    def groups(self, name: str | None = None) -> list["RtfGroup"]:
        inner = [item for item in self.items if isinstance(item, RtfGroup)]
        return [group for group in inner if name in (None, group.name)]

    def descendants(self, *names: str) -> Iterator["RtfGroup"]:
        """The outermost groups within that have one of these names."""
        for group in self.groups():
            if group.name in names:
                yield group
            else:
                yield from group.descendants(*names)

    def settings(self) -> dict[str, int]:
        """The group's own words. One without a number counts as 1."""
        words = (item for item in self.items if isinstance(item, RtfWord))
        return {word.name: 1 if word.number is None else word.number for word in words}

    def raw_text(self) -> str:
        return "".join(item for item in self.items if isinstance(item, str))


def parse_rtf(data: bytes) -> tuple[RtfGroup, bool]:
    """The document's group, and whether the file ends before that group does."""
    root = RtfGroup()
    outer: list[RtfGroup] = []
    current = root
    words: dict[str, RtfWord] = {}
    for token in RTF_TOKEN.findall(with_hex_for_binary(data.decode("latin-1"))):
        if word := words.get(token):
            current.items.append(word)
        elif token == "{":
            outer.append(current)
            current.items.append(current := RtfGroup())
        elif token == "}":
            current = outer.pop() if outer else root
        elif found := RTF_WORD.fullmatch(token):
            number = int(found[3]) if found[3] else None
            words[token] = RtfWord(found[2], number, is_optional=bool(found[1]))
            current.items.append(words[token])
        elif text := token.replace("\n", "").replace("\r", "").replace("\0", ""):
            current.items.append(RTF_ESCAPE.sub(escaped_byte, text) if "\\" in text else text)
    document, *rest = root.items
    if not isinstance(document, RtfGroup):
        raise ValueError("it does not begin with a group")
    if any(not isinstance(item, str) for item in rest):  # A stray brace closed it too early.
        document.items += rest
    return document, bool(outer)


def escaped_byte(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else escape[2]


def with_hex_for_binary(source: str) -> str:
    """A picture may be given as raw bytes, in which braces mean nothing."""
    pieces, position = [], 0
    while (start := source.find("\\bin", position)) >= 0:
        if found := RTF_BINARY.match(source, start):
            end = found.end() + int(found[1])
            pieces += [
                source[position:start],
                " ",
                source[found.end() : end].encode("latin-1").hex(),
            ]
        else:
            end = start + 1
            pieces.append(source[position:end])
        position = end
    return "".join([*pieces, source[position:]])
