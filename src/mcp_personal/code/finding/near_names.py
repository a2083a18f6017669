"""Suggestions after a miss: defined names that are a typo or two away."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from mcp_personal.code.finding.definitions import quick_definitions
from mcp_personal.code.finding.mentions import Mentions, NumberedLine, numbered_lines
from mcp_personal.code.finding.ranking import Definition
from mcp_personal.code.names import SymbolName
from mcp_personal.search.files.suggestions import MAX_SUGGESTIONS
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.typos import one_typo_regex, typo_count

MAX_WORDS_TRIED = 12
MAX_NEAR_LINES = 300_000
MIN_CHARS_FOR_TWO_TYPOS = 8

LinesByPath = dict[str, list[NumberedLine]]


def typo_regex(name: str, typos: int) -> str:
    """A loose regex for the words that are so many typos away, with literals to make rg fast.

    Cut the name into typos + 1 pieces, skipping a letter between them. A typo spoils one piece at
    most, so one survives, and rg searches for that.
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


def lines_by_word(scope: SearchScope, typed: str, regex: str) -> dict[str, LinesByPath]:
    """Each word that fits the regex in any case, and the lines that hold it."""
    pattern = rf"\b(?:{regex})\b"
    words_in_line = re.compile(pattern, re.IGNORECASE).findall
    found: dict[str, LinesByPath] = defaultdict(lambda: defaultdict(list))
    count = 0
    for path, lines in numbered_lines(scope, ("(?i-u)" if typed.isascii() else "(?i)") + pattern):
        for number, text in lines:
            for word in words_in_line(text):
                found[word][path].append((number, text))
        count += len(lines)
        if count > MAX_NEAR_LINES:
            break
    return found


def definitions_like(scope: SearchScope, wanted: SymbolName, typos: int) -> dict[str, Definition]:
    found = lines_by_word(scope, wanted.name, typo_regex(wanted.name, typos))
    owned, others = {}, {}
    for word in closest_names(wanted.name, found)[:MAX_WORDS_TRIED]:
        mentions = Mentions(scope.root, SymbolName((), word))
        for path, lines in found[word].items():
            mentions.add(path, lines)
        with_owner = replace(mentions, wanted=SymbolName(wanted.owners, word))
        if wanted.owners and (definitions := quick_definitions(with_owner)):
            owned[word] = definitions[0]
        elif definitions := quick_definitions(mentions):
            others[word] = definitions[0]
    return dict(islice((owned or others).items(), MAX_SUGGESTIONS))


def similar_definitions(scope: SearchScope, wanted: SymbolName) -> dict[str, Definition]:
    """The defined names that the caller may have meant, each with its best definition."""
    if not re.fullmatch(r"\w{3,}", wanted.name):
        return {}
    similar = definitions_like(scope, wanted, typos=1)
    if not similar and len(wanted.name) >= MIN_CHARS_FOR_TWO_TYPOS:
        return definitions_like(scope, wanted, typos=2)
    return similar
