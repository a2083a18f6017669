"""Naming the text files that rg gives up on, because they have a NUL byte further in.

A log gets such bytes from a crash. rg takes the file for binary, and drops its matches silently.
"""

import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from mcp_personal.core.calls import warn
from mcp_personal.search.files.traits import is_binary_file, is_document_file
from mcp_personal.search.programs.rg import SearchScope


def binary_match_warning(file: str) -> str:
    return (
        f"{file} matches, but is binary: it has a NUL byte. "
        "To search it, pass it as path to search_content."
    )


def checks_for_nuls(scope: SearchScope) -> bool:
    if scope.named is not None or scope.binary:  # rg reads these files to their end.
        return False
    return not scope.is_large  # The check would more than double the time of the search.


def counts_by_file(scope: SearchScope, regexes: Sequence[str], *flags: str) -> dict[str, str]:
    """rg's count for each file. It gives none for a file with a NUL, even with --include-zero."""
    text = os.fsdecode(b"".join(scope.search(regexes, *flags)))
    return dict(re.findall(r"\./([^\0]*)\0(\d+)\r?\n", text))


def warn_of_late_nuls(
    scope: SearchScope,
    regexes: Sequence[str],
    counted: Collection[str],
    matching: Callable[[SearchScope], Iterable[str]],
) -> None:
    """Name each file that begins as text and has a match, but is not among `counted`."""
    candidates = scope.candidates(regexes)
    searched = candidates.unsure if candidates else scope.files_if_few or []
    cut_short = []
    for path in searched:
        if path not in counted and scope.covers(path):
            file = scope.absolute(path)
            if os.access(file, os.R_OK) and not (is_binary_file(file) or is_document_file(file)):
                cut_short.append(path)
    for path in sorted(set(matching(replace(scope.only(cut_short), binary=True)))):
        warn(binary_match_warning(scope.absolute(path)))
