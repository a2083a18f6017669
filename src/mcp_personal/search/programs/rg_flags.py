"""The `rg_flags` of a fuzzy search, as one typed value. They act on the query, not on rg."""

import re
from typing import Literal, NamedTuple

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.search.fuzzy.query import CaseRule, TermKind
from mcp_personal.search.programs.flags import GivenFlags, parse_flags
from mcp_personal.search.programs.rg import RG_FLAGS, FileFilters
from mcp_personal.search.programs.walking import Walk

MAX_CONTEXT_LINES = 100
RG_CASES: dict[str, CaseRule] = {
    "--ignore-case": "ignore",
    "--case-sensitive": "respect",
    "--smart-case": "smart",
}
RG_KINDS: dict[str, TermKind] = {  # The strictest first.
    "--line-regexp": "equal",
    "--word-regexp": "word",
    "--fixed-strings": "exact",
}


class MatchFormat(NamedTuple):
    """What a match holds."""

    per_file: Literal["count", "name"] | None
    context: tuple[int, int] | None  # Lines before and after.
    column: bool
    only_matching: bool


class RgFlags(NamedTuple):
    walk: Walk
    filters: FileFilters
    case: CaseRule
    kind: TermKind | None
    inverted: bool
    format: MatchFormat
    type_list: bool


def parse_rg_flags(text: str, hidden: bool) -> RgFlags:
    given = parse_flags("rg_flags", text, RG_FLAGS)
    if given.has("--multiline"):
        warn("-U does nothing here. For terms on different lines, set multiline=true.")
    if given.has("--pcre2"):
        warn("-P does nothing here: a filter is no regex. For a regex, use search_content.")
    unrestricted = len(given.values("--unrestricted"))
    return RgFlags(
        walk=Walk(
            hidden=hidden or given.has("--hidden") or unrestricted >= 2,
            no_ignore=given.has("--no-ignore", "--unrestricted"),
            follow_links=given.has("--follow"),
        ),
        filters=FileFilters(
            globs=given.words("--glob", "--iglob"),
            # The last type that fits a file decides, so `-T test -t py` would keep the tests.
            types=given.words("--type") + given.words("--type-not"),
            limits=given.words("--max-depth", "--max-filesize"),
            binary=unrestricted >= 3,
        ),
        case=given.last_of(RG_CASES, "smart"),
        kind=next((kind for flag, kind in RG_KINDS.items() if given.has(flag)), None),
        inverted=given.has("--invert-match"),
        format=match_format(given),
        type_list=given.has("--type-list"),
    )


def match_format(given: GivenFlags) -> MatchFormat:
    per_file: Literal["count", "name"] | None = None
    if given.has("--count"):
        per_file = "count"
    elif given.has("--files-with-matches"):
        per_file = "name"
    sizes = {name: context_size(name, text) for name, text in given.pairs if "context" in name}
    both = sizes.get("--context", 0)
    context = (sizes.get("--before-context", both), sizes.get("--after-context", both))
    column = given.has("--column", "--only-matching")
    return MatchFormat(per_file, context if sizes else None, column, given.has("--only-matching"))


def context_size(name: str, value: int | str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", str(value)) or int(value) > MAX_CONTEXT_LINES:
        raise ToolError(f"{name} must be a number from 0 to {MAX_CONTEXT_LINES}, not {value!r}.")
    return int(value)
