"""Suggestions after a miss: defined names that are a typo or two away."""

import re
from collections import defaultdict
from collections.abc import Iterable

from mcp_personal.code.definitions import Mentions, NumberedLine, numbered_lines
from mcp_personal.code.names import SymbolName
from mcp_personal.search.files.suggestions import MAX_SUGGESTIONS
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.typos import one_typo_regex, typo_count

MAX_WORDS_TRIED = 12
MAX_NEAR_LINES = 300_000
MIN_CHARS_FOR_TWO_TYPOS = 8


def typo_regex(name: str, typos: int) -> str:
    """A loose regex for the words that are so many typos away, with literals to make rg fast.

    Of one piece more than there are typos, each parted from the next by a letter, one stays whole.
    """
    size = (len(name) - typos) // (typos + 1)
    if typos == 1 and size < 3:  # Such short pieces stand everywhere.
        return one_typo_regex(name)

    def about(count: int) -> str:
        return rf"\w{{{max(0, count - typos)},{count + typos}}}" if count else ""

    starts = (piece * (len(name) - size) // typos for piece in range(typos + 1))
    return "|".join(
        about(at) + name[at : at + size] + about(len(name) - at - size) for at in starts
    )


def closest_names(typed: str, names: Iterable[str]) -> list[str]:
    """Those within two typos, whatever their case, the nearest first."""
    allowed = 2 if len(typed) >= MIN_CHARS_FOR_TWO_TYPOS else 1
    letters = set(typed.lower())
    typos = {
        name: typo_count(typed.lower(), name.lower())
        for name in names
        # Counting is slow, and few names pass these tests.
        if abs(len(name) - len(typed)) <= allowed and len(letters - set(name.lower())) <= allowed
        if name != typed
    }

    def order(name: str) -> tuple[object, ...]:
        has_same_letters = sorted(name) == sorted(typed)  # A swap is the likeliest slip.
        return typos[name], not has_same_letters, typo_count(typed, name), name

    return sorted((name for name, count in typos.items() if count <= allowed), key=order)


def defined_names_like(scope: SearchScope, typed: str, regex: str) -> list[str]:
    pattern = rf"\b(?:{regex})\b"
    words_in_line = re.compile(pattern, re.IGNORECASE).findall
    found: dict[str, dict[str, list[NumberedLine]]] = defaultdict(lambda: defaultdict(list))
    count = 0
    for path, lines in numbered_lines(scope, ("(?i-u)" if typed.isascii() else "(?i)") + pattern):
        for line in lines:
            for word in words_in_line(line[1]):
                found[word][path].append(line)
        if (count := count + len(lines)) > MAX_NEAR_LINES:
            break
    defined = []
    for word in closest_names(typed, found)[:MAX_WORDS_TRIED]:
        mentions = Mentions(scope.root, SymbolName((), word))
        for path, lines in found[word].items():
            mentions.add(path, lines)
        if mentions.first_definitions():
            defined.append(word)
    return defined[:MAX_SUGGESTIONS]


def similar_names(scope: SearchScope, typed: str) -> list[str]:
    if not re.fullmatch(r"\w{3,}", typed):
        return []
    names = defined_names_like(scope, typed, typo_regex(typed, 1))
    if not names and len(typed) >= MIN_CHARS_FOR_TWO_TYPOS:
        return defined_names_like(scope, typed, typo_regex(typed, 2))
    return names
