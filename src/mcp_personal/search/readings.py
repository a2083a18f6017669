"""After a miss: another way to read the query, or to spell it, with which it does match."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from mcp_personal.core.errors import ToolError
from mcp_personal.search.hints import looking_for_hints
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.typos import one_typo_regex

# A shorter word is one typo away from too many others.
CORRECTABLE_WORD = r"[A-Za-z_][A-Za-z0-9_]{4,59}"
IGNORING_CASE = "only if case is ignored. Set ignore_case=true."


class Reading(NamedTuple):
    matching: Callable[[SearchScope], Iterable[str]]  # Lists the files that match it.
    advice: str  # Ends the sentence "This file matches, but ...".


def reading_hints(scope: SearchScope, readings: Iterable[Reading]) -> Iterator[str]:
    for matching, advice in readings:
        with suppress(ToolError):  # It may be no valid regex.
            if path := min(matching(scope), default=None):
                yield f"{scope.absolute(path)} matches, but {advice}"


def spelling_hints(scope: SearchScope, word: str) -> Iterator[str]:
    """The word one typo away that most files have first. A large tree is spared this pass."""
    if not re.fullmatch(CORRECTABLE_WORD, word) or scope.is_large:
        return
    regex = rf"(?-u:\b{one_typo_regex(word)}\b)"
    halves = [word[: len(word) // 2], word[len(word) // 2 + 1 :]]  # A typo spoils only one.
    flags = ["--only-matching", "--ignore-case", "--max-count=1"]
    output = b"".join(scope.search([regex], *flags, implied=halves))
    found = re.findall(r"\./([^\0\n]*)\0(\w+)\r?\n", os.fsdecode(output))
    counts = Counter(
        near for path, near in found if near.lower() != word.lower() and scope.accepts(path)
    )
    if counts:
        yield f"Did you mean {min(counts, key=lambda near: (-counts[near], near))}?"


def warn_of_other_reading(scope: SearchScope, readings: Iterable[Reading], word: str) -> None:
    """Name the first of the readings that matches, or else another spelling of `word`."""
    with looking_for_hints() as hints, suppress(ToolError):
        if hint := next(reading_hints(scope, readings), "") or next(
            spelling_hints(scope, word), ""
        ):
            hints.append(hint)
