"""Listing files with fd."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from mcp_personal.core.errors import ToolError
from mcp_personal.search.flags import check_length, flag_words, last_choice, parse_flags
from mcp_personal.search.query import CaseRule, FuzzyQuery, TermKind, parse_fuzzy_query
from mcp_personal.search.walking import globs_in, search_root, sorted_paths, spellings, walk_flags
from mcp_personal.system.processes import program_output, split_records

FD_FLAGS = """-H --hidden, -I --no-ignore, --no-ignore-vcs, -u --unrestricted, -s --case-sensitive,
    -i --ignore-case, -g --glob, --regex, -F --fixed-strings, -p --full-path, -L --follow,
    -d --max-depth=, --min-depth=, --exact-depth=, -t --type=, -e --extension=, -E --exclude=,
    -S --size=, --changed-within=, --changed-before=, --one-file-system"""
FZF_FLAGS = """-e --exact, -i --ignore-case, +i --no-ignore-case, --smart-case, --literal, --algo=,
    --scheme=, --tiebreak=, +s --no-sort, --tac"""
PATTERN_STYLES = ("--glob", "--regex", "--fixed-strings")
FZF_CASES: dict[str, CaseRule] = {
    "--ignore-case": "ignore",
    "--no-ignore-case": "respect",
    "--smart-case": "smart",
}


@dataclass(frozen=True)
class FdListing:
    """What to ask fd for."""

    root: Path
    pattern: str = ""
    flags: Sequence[tuple[str, str]] = ()

    def with_flags(self, *flags: tuple[str, str]) -> "FdListing":
        return replace(self, flags=[*self.flags, *flags])

    def paths(self) -> list[str]:
        """Sorted, and relative to the root. A folder's path ends with a separator."""
        return sorted_paths(split_records(self.run()))

    def run(self) -> Iterator[bytes]:
        """What fd prints. A list of globs, or an accent, takes it more than one walk."""
        style = last_choice(self.flags, {style: style for style in PATTERN_STYLES}, "")
        patterns = [self.pattern]
        if not style and is_glob(self.pattern):
            style, patterns = "--glob", globs_in(self.pattern, self.root)
        walk = self.walk_words()
        runs = [
            program_output("fd", walk + self.pattern_words(text, style), self.root)
            for pattern in patterns
            for text in spellings(pattern, literal=style == "--fixed-strings")
        ]
        if len(runs) == 1:
            return runs[0]
        return (os.fsencode(f"{path}\0") for path in set(sorted_paths(split_records(chain(*runs)))))

    def walk_words(self) -> list[str]:
        given = dict(self.flags)
        hidden = bool(given.keys() & {"--hidden", "--unrestricted"})
        no_ignore = bool(given.keys() & {"--no-ignore", "--unrestricted"})
        handled = {"--hidden", "--no-ignore", "--unrestricted", "--full-path", *PATTERN_STYLES}
        words = flag_words(flag for flag in self.flags if flag[0] not in handled)
        words += [] if "--type" in given else ["--type=file"]
        words += walk_flags(self.root, hidden, no_ignore, "--exclude=")
        return ["--print0", "--show-errors", "--strip-cwd-prefix", *dict.fromkeys(words)]

    def pattern_words(self, pattern: str, style: str) -> list[str]:
        """fd matches a name or an absolute path. A pattern with a slash is relative to the root."""
        if style == "--fixed-strings":
            pattern = re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", pattern)
        mode = ["--glob"] if style == "--glob" else []
        if "--full-path" in dict(self.flags) and (not mode or pattern.startswith(("/", "**"))):
            return [*mode, "--full-path", "--", pattern]
        if "/" not in pattern:
            return [*mode, "--", pattern]
        pattern = pattern.removeprefix(os.path.join(self.root, "")).removeprefix("./")
        depth = len(self.root.parts)
        if mode:
            return [*mode, "--full-path", "--", "/" + "*/" * (depth - 1) + pattern.lstrip("/")]
        anywhere = "" if pattern[:1] == "^" else "(?:.*/)?" if pattern[:1] == "/" else ".*"
        body = re.sub(r"^/|(^|[(|])\^", r"\1", pattern)
        return ["--full-path", "--", f"^(?-u:[^/]*/){{{depth}}}{anywhere}(?:{body})"]


def is_glob(pattern: str) -> bool:
    """Whether wildcards are meant as in a shell: `*.py` and `a.*` are, `.*py` and `a.*b$` not."""
    if re.search(r"^\*|\*\*|/\*|\{[^}]*[^\d,}][^}]*\}", pattern) and "\\" not in pattern:
        return True
    if re.search(r"[\\^$|()+]|(^|[_/-])\.\*|\.\*[^.]|\]\*", pattern):
        return False
    return bool(re.search(r"[*?]", pattern))


def new_listing(
    path: str, confirm_root: bool, pattern: str, flags: Sequence[tuple[str, str]]
) -> FdListing:
    root = search_root(path, confirm_root)
    if not root.is_dir():
        raise ToolError(f"{root} is a file. Give a folder as path, such as {root.parent}.")
    return FdListing(root, check_length("pattern", pattern), flags)


def wider_searches(
    listing: FdListing, parameter: str, search: Callable[[FdListing], Iterable[str]]
) -> dict[str, Callable[[], Iterable[str]]]:
    """The ways to see more than `listing` does, each under the advice that leads to it."""
    causes = {
        "--hidden": "is hidden",
        "--no-ignore": "is ignored",
        "--hidden --no-ignore": "is hidden and ignored",
        "--follow": "is behind a link",
        "--type directory": "is a folder",
    }
    if re.search(r"[*?+$(\[{]", listing.pattern):
        causes["--fixed-strings"] = "only if the pattern is plain text"
    if is_glob(listing.pattern) and re.search(r"\.\*|\?", listing.pattern):
        causes["--regex"] = "only if the pattern is a regex"
    return {
        f'{cause}. To include it, add {parameter}="{flags}".': partial(
            search, listing.with_flags(*parse_flags(parameter, flags, FD_FLAGS))
        )
        for flags, cause in causes.items()
    }


def fzf_query(source: str, fzf_flags: str) -> FuzzyQuery:
    flags = parse_flags("fzf_flags", fzf_flags, FZF_FLAGS)
    given = dict(flags)
    case: CaseRule = last_choice(flags, FZF_CASES, "smart")
    plain: TermKind = "exact" if "--exact" in given else "fuzzy"
    query = parse_fuzzy_query(source, plain, case, folds="--literal" not in given)
    passed = flag_words(flag for flag in flags if flag[0] not in ("--exact", *FZF_CASES))
    return replace(query, fzf_flags=passed)
