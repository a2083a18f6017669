"""Listing files with fd: its flags as a typed value, and the one place where it is run."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePath
from typing import NamedTuple

from mcp_personal.core.errors import ToolError
from mcp_personal.search.flags import check_length, parse_flags
from mcp_personal.search.patterns import (
    PatternStyle,
    bracket_readings,
    escape_regex,
    full_path_regex,
    globs_in,
    is_glob,
    native_regex,
    spellings,
)
from mcp_personal.search.query import CaseRule, FuzzyQuery, TermKind, parse_fuzzy_query
from mcp_personal.search.walking import (
    DEFAULT_WALK,
    Walk,
    hide_outside_problems,
    inside_test,
    keep_paths,
    search_root,
    sorted_paths,
)
from mcp_personal.system.paths import allowed_folders
from mcp_personal.system.processes import program_output, split_records

FD_FLAGS = """-H --hidden, -I --no-ignore, --no-ignore-vcs, -u --unrestricted, -s --case-sensitive,
    -i --ignore-case, -g --glob, --regex, -F --fixed-strings, -p --full-path, -L --follow,
    -d --max-depth=, --min-depth=, --exact-depth=, -t --type=, -e --extension=, -E --exclude=,
    -S --size=, --changed-within=, --changed-before=, --one-file-system"""
FZF_FLAGS = """-e --exact, -i --ignore-case, +i --no-ignore-case, --smart-case, --literal, --algo=,
    --scheme=, --tiebreak=, +s --no-sort, --tac"""
FD = ("--print0", "--show-errors", "--strip-cwd-prefix", "--path-separator=/")
PASSED_TO_FD = """--no-ignore-vcs --case-sensitive --ignore-case --max-depth --min-depth
    --exact-depth --extension --exclude --size --changed-within --changed-before
    --one-file-system"""
PATTERN_STYLES: dict[str, PatternStyle | None] = {
    "--glob": "glob",
    "--regex": "regex",
    "--fixed-strings": "text",
}
FZF_CASES: dict[str, CaseRule] = {
    "--ignore-case": "ignore",
    "--no-ignore-case": "respect",
    "--smart-case": "smart",
}


class FdListing(NamedTuple):
    """What to ask fd for. Paths are relative to `root`, with `/` on every system."""

    root: Path
    pattern: str = ""
    walk: Walk = DEFAULT_WALK
    style: PatternStyle | None = None  # None: whichever the pattern looks like.
    full_path: bool = False
    types: Sequence[str] = ("file",)
    filters: Sequence[str] = ()  # Other arguments for fd.

    def paths(self) -> list[str]:
        """Sorted. From fd 8.4 on, a folder's path ends with a slash."""
        return sorted_paths(split_records(self.run()))

    def run(self) -> Iterator[bytes]:
        """Each path once, ended by NUL. A list of globs, or an accent, takes more than one walk."""
        options = [*FD, *self.filters, *(f"--type={kind}" for kind in self.types)]
        options += self.walk.words(self.root, "--exclude=")
        runs = [
            program_output("fd", [*dict.fromkeys(options), *words], self.root)
            for words in self.pattern_arguments()
        ]
        meets_links = self.walk.follow_links or {"l", "symlink"} & set(self.types)
        if meets_links and allowed_folders():
            is_inside = inside_test(self.root)
            runs = [keep_paths(hide_outside_problems(r, self.root), is_inside) for r in runs]
        if len(runs) == 1:
            return runs[0]
        paths = set(sorted_paths(split_records(chain(*runs))))
        return (os.fsencode(f"{path}\0") for path in paths)

    def pattern_arguments(self) -> list[list[str]]:
        if self.style is None and is_glob(self.pattern):
            style: PatternStyle = "glob"
            patterns = globs_in(self.pattern, self.root)
        else:
            style = self.style or "regex"
            patterns = bracket_readings(self.pattern, style)
        return [
            fd_pattern(text, style, self.root, self.full_path)
            for pattern in patterns
            for text in spellings(pattern, literal=style == "text")
        ]


def fd_pattern(pattern: str, style: PatternStyle, root: PurePath, full_path: bool) -> list[str]:
    """fd matches a name or an absolute path. A pattern with a slash is relative to the root."""
    regex = escape_regex(pattern) if style == "text" else pattern
    if full_path and style != "glob":
        return ["--full-path", "--", native_regex(regex, root)]
    if full_path and pattern.startswith(("/", "**")):
        return ["--full-path", "--glob", "--", pattern]
    if "/" in pattern:
        return ["--full-path", "--", full_path_regex(pattern, style, root)]
    return ["--glob", "--", pattern] if style == "glob" else ["--", regex]


def folder_root(path: str, confirm_root: bool) -> Path:
    root = search_root(path, confirm_root)
    if not root.is_dir():
        raise ToolError(f"{root} is a file. Give a folder as path, such as {root.parent}.")
    return root


def new_listing(root: Path, pattern: str, parameter: str, flags: str) -> FdListing:
    """A listing with the caller's `flags`, which came as `parameter`."""
    given = parse_flags(parameter, flags, FD_FLAGS)
    return FdListing(
        root,
        check_length("pattern", pattern),
        walk=Walk(
            hidden=given.has("--hidden", "--unrestricted"),
            no_ignore=given.has("--no-ignore", "--unrestricted"),
            follow_links=given.has("--follow"),
        ),
        style=given.last_of(PATTERN_STYLES, None),
        full_path=given.has("--full-path"),
        types=given.values("--type") or ("file",),
        filters=given.words(*PASSED_TO_FD.split()),
    )


def fzf_query(source: str, fzf_flags: str) -> FuzzyQuery:
    given = parse_flags("fzf_flags", fzf_flags, FZF_FLAGS)
    plain: TermKind = "exact" if given.has("--exact") else "fuzzy"
    case: CaseRule = given.last_of(FZF_CASES, "smart")
    query = parse_fuzzy_query(source, plain, case, folds=not given.has("--literal"))
    passed = given.words("--literal", "--algo", "--scheme", "--tiebreak", "--no-sort")
    return replace(query, fzf_flags=passed, last_first=given.has("--tac"))
