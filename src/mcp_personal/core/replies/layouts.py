"""The ways in which a tool can have one of its lists shown."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any

from mcp_personal.core.replies.values import (
    common_folder,
    indented_lines,
    inline_fields,
    inline_value,
    path_line,
    reply_rows,
)
from mcp_personal.core.text import Result


@dataclass(frozen=True)
class Paths:
    """Strings, one a line, below their common folder. A path may be followed by its file's text."""

    def lines(self, items: Sequence[str]) -> Iterator[str]:
        parts = [item.partition(":\n") for item in items]
        root = common_folder([path for path, _, _ in parts])
        if root:
            yield f"root: {inline_value(root)}"
        for path, _, text in parts:
            yield path_line(path, root)
            yield from indented_lines(text)


@dataclass(frozen=True)
class Rows:
    """Lists or flat objects, as CSV. Objects get a first row of their keys."""

    heads_key: str = ""  # A key of the result that only repeats that first row.

    def lines(self, items: Sequence[Any]) -> Iterator[str]:
        if isinstance(items[0], list):
            return reply_rows(items)
        heads = list(dict.fromkeys(head for item in items for head in item))
        return reply_rows([heads, *([item.get(head) for head in heads] for item in items)])


@dataclass(frozen=True)
class SqlList:
    """Pieces of SQL on one line. They have their own quotes, and get no more."""

    separator: str = ", "

    def lines(self, items: Sequence[str]) -> Iterator[str]:
        yield inline_value(self.separator.join(items), unsafe="^$")


@dataclass(frozen=True)
class ByFile:
    """Matches under their file's path, as `12 [facts]:text`. Bare paths are shown as `Paths`."""

    path_key: str = "file"
    text_keys: Sequence[str] = ("content",)
    file_keys: Sequence[str] = ()  # Facts about the file, which stand once beside its path.
    implied_by: Mapping[str, str] = field(default_factory=dict)  # A key is left out beside that.
    same_as: Mapping[str, str] = field(default_factory=dict)  # A key is left out if equal to that.
    keeps_order: bool = False  # A file's path is repeated, where its matches are not neighbours.

    def lines(self, items: Sequence[Any]) -> Iterator[str]:
        if isinstance(items[0], str):
            yield from Paths().lines(items)
            return
        root = common_folder([match[self.path_key] for match in items])
        if root:
            yield f"root: {inline_value(root)}"
        for path, matches in self.groups(items):
            found = [self.without_repeats(match) for match in matches]
            yield from self.file_lines(path_line(path, root), found)

    def groups(self, matches: Sequence[Result]) -> Iterable[tuple[str, Iterable[Result]]]:
        if self.keeps_order:
            return groupby(matches, itemgetter(self.path_key))
        by_file = defaultdict(list)
        for match in matches:
            by_file[match[self.path_key]].append(match)
        return by_file.items()

    def without_repeats(self, match: Result) -> Result:
        repeats = {self.path_key}
        repeats.update(key for key, other in self.implied_by.items() if other in match)
        for key, other in self.same_as.items():
            if str(match.get(key)) == str(match.get(other)):
                repeats.add(key)
        return {key: value for key, value in match.items() if key not in repeats}

    def file_lines(self, heading: str, matches: list[Result]) -> Iterator[str]:
        first = matches[0]
        if len(matches) == 1 and first.keys().isdisjoint(["line", *self.text_keys]):
            yield with_facts(heading, first)
            return
        about_file = {key: value for key, value in first.items() if key in self.file_keys}
        yield with_facts(heading, about_file)
        for match in matches:
            yield from self.match_lines({k: v for k, v in match.items() if k not in about_file})

    def match_lines(self, match: Result) -> Iterator[str]:
        """The match, between lines of context such as `11-text`."""
        facts = dict(match)
        number = facts.pop("line", 0)
        before, after = facts.pop("before", []), facts.pop("after", [])
        texts = [facts.pop(key) for key in self.text_keys if key in facts]
        first, *rest = "\n".join(texts).splitlines() or [""]
        yield from numbered_context(before, number - len(before))
        yield with_facts(str(number or ""), facts).strip() + f":{first}"
        yield from (f"\t{line}" for line in rest)
        yield from numbered_context(after, match.get("end_line", number) + 1)


def with_facts(start: str, facts: Result) -> str:
    shown = inline_fields(facts)
    return f"{start} [{shown}]" if shown else start


def numbered_context(texts: Sequence[str], first_number: int) -> Iterator[str]:
    for number, text in enumerate(texts, first_number):
        yield f"{number}-" + "\n\t".join(text.splitlines())


Layout = Mapping[str, Paths | Rows | SqlList | ByFile]  # By the key of the list in a result.
