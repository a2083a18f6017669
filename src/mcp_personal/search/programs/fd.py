"""Listing files with fd: its flags as a typed value, and the one place where it is run."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePath, PureWindowsPath
from typing import NamedTuple

from mcp_personal.core.errors import ToolError
from mcp_personal.search.fuzzy.query import CaseRule, FuzzyQuery, TermKind, parse_fuzzy_query
from mcp_personal.search.programs.flags import check_length, parse_flags
from mcp_personal.search.programs.patterns import (
    PatternStyle,
    bracket_readings,
    escape_regex,
    full_path_regex,
    glob_as_regex,
    globs_in,
    is_glob,
    native_regex,
    separator_readings,
    spellings,
)
from mcp_personal.search.programs.walking import (
    DEFAULT_WALK,
    Walk,
    hide_outside_problems,
    inside_test,
    keep_paths,
    search_root,
    sorted_paths,
)
from mcp_personal.search.warm.file_lists import FileList, WalkCommand
from mcp_personal.search.warm.keeper import kept_files
from mcp_personal.search.warm.literals import required_strings
from mcp_personal.system.paths import allowed_folders
from mcp_personal.system.processes import program_output, split_records

FD_FLAGS = """-H --hidden, -I --no-ignore, --no-ignore-vcs, -u --unrestricted, -s --case-sensitive,
    -i --ignore-case, -g --glob, --regex, -F --fixed-strings, -p --full-path, -L --follow,
    -d --max-depth=, --min-depth=, --exact-depth=, -t --type=, -e --extension=, -E --exclude=,
    -S --size=, --changed-within=, --changed-before=, --one-file-system"""
FZF_FLAGS = """-e --exact, -i --ignore-case, +i --no-ignore-case, --smart-case, --literal, --algo=,
    --scheme=, --tiebreak=, +s --no-sort, --tac"""
FD = ("--print0", "--show-errors", "--path-separator=/")
PASSED_TO_FD = """--no-ignore-vcs --case-sensitive --ignore-case --max-depth --min-depth
    --exact-depth --extension --exclude --size --changed-within --changed-before
    --one-file-system"""
FD_CASE_FLAGS = ("--case-sensitive", "--ignore-case")
MAX_SEARCHED_FOLDERS = 500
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
        kept = self.kept_list()
        return kept.paths.copy() if kept else sorted_paths(split_records(self.run()))

    def walk_arguments(self) -> list[str]:
        arguments = [*FD, "--strip-cwd-prefix", *self.filters]
        arguments += [f"--type={kind}" for kind in self.types]
        return list(dict.fromkeys(arguments + self.walk.words(self.root, "--exclude=")))

    def kept_list(self) -> FileList | None:
        """The paths, if the server has them in memory."""
        command = self.walk_command()
        return kept_files(command) if command else None

    def walk_command(self) -> WalkCommand | None:
        """The command that lists the paths, if a server can keep them. It cannot for a pattern."""
        by_path_alone = not any(word.startswith(("--size", "--changed")) for word in self.filters)
        only_files = set(self.types) <= {"f", "file"}
        if self.pattern or not (by_path_alone and only_files and self.walk.is_watchable(self.root)):
            return None
        return WalkCommand("fd", tuple(self.walk_arguments()), self.root)

    def run(self) -> Iterator[bytes]:
        """Each path once, ended by NUL. A list of globs, or an accent, takes more than one walk."""
        runs = [self.run_with(words) for words in self.pattern_arguments()]
        meets_links = self.walk.follow_links or {"l", "symlink"} & set(self.types)
        if meets_links and allowed_folders():
            is_inside = inside_test(self.root)
            runs = [keep_paths(hide_outside_problems(r, self.root), is_inside) for r in runs]
        if len(runs) == 1:
            return runs[0]
        paths = set(sorted_paths(split_records(chain(*runs))))
        return (os.fsencode(f"{path}\0") for path in paths)

    def run_with(self, pattern: list[str]) -> Iterator[bytes]:
        """With a kept list, fd need only look into the folders in which a file could match."""
        needs_walk = self.full_path or pattern[0].startswith("--exclude=")
        kept = None if needs_walk else self._replace(pattern="").kept_list()
        if not kept or not (folders := folders_to_search(kept, pattern)):
            return program_output("fd", [*self.walk_arguments(), *pattern], self.root)
        options = [*FD, "--hidden", "--no-ignore", "--max-depth=1"]
        options += dict.fromkeys(word for word in self.filters if word in FD_CASE_FLAGS)
        output = split_records(program_output("fd", [*options, *pattern, *folders], self.root))
        paths = (path.removeprefix("./") for path in output)
        return (os.fsencode(f"{path}\0") for path in paths if path in kept.members)

    def pattern_arguments(self) -> list[list[str]]:
        readings = separator_readings(self.pattern, self.style, self.root, self.walk.hidden)
        return [words for reading in readings for words in self.arguments_for(*reading)]

    def arguments_for(self, typed: str, style: PatternStyle | None) -> list[list[str]]:
        left_out = []
        if style is None and is_glob(typed):
            style = "glob"
            globs = globs_in(typed, self.root)
            patterns = [glob for glob in globs if glob[0] != "!"] or globs  # A name may start so.
            left_out = [f"--exclude={glob[1:]}" for glob in globs if glob not in patterns]
        else:
            style = style or "regex"
            patterns = bracket_readings(typed, style)
        return [
            left_out + fd_pattern(text, style, self.root, self.full_path)
            for pattern in patterns
            for text in spellings(pattern, literal=style == "text")
        ]


def folders_to_search(kept: FileList, pattern: Sequence[str]) -> list[str] | None:
    """The folders that may hold a file which fits the pattern, unless there are too many."""
    text, ending = pattern[-1], ""
    if "--glob" in pattern[:-1]:
        text, ending = glob_as_regex(text), re.split(r"[]*?}\\]", text)[-1]
    paths = kept.holding(required_strings([text]), ending, in_name=pattern[0] != "--full-path")
    folders = {f"./{path.rpartition('/')[0]}" for path in paths} or {"./"}
    return sorted(folders) if len(folders) <= MAX_SEARCHED_FOLDERS else None


def fd_pattern(pattern: str, style: PatternStyle, root: PurePath, full_path: bool) -> list[str]:
    """fd matches a name or an absolute path. A pattern with a slash is relative to the root."""
    regex = escape_regex(pattern) if style == "text" else pattern
    if full_path and style != "glob":
        return ["--full-path", "--", native_regex(regex, root)]
    # fd's own globs part folders only at `/`, which a full path on Windows does not have.
    if full_path and isinstance(root, PureWindowsPath):
        if pattern.startswith("**"):
            return ["--full-path", "--", native_regex(glob_as_regex(pattern), root)]
    elif full_path and pattern.startswith(("/", "**")):
        return ["--full-path", "--glob", "--", pattern]
    if "/" in pattern:
        return ["--full-path", "--", full_path_regex(pattern, style, root)]
    if isinstance(root, PureWindowsPath) and "\\" in regex:
        regex = f"(?:{regex})"  # fd refuses `src\data` if there is such a folder.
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
