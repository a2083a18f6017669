"""The tools that search names and text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Annotated

from mcp_personal.code.finding.search_hits import defining_lines
from mcp_personal.code.source_files import enclosing_name
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import Limit, Offset
from mcp_personal.core.text import Result
from mcp_personal.search.files.details import Detail, describe_path, file_facts
from mcp_personal.search.files.names import ListedPaths, scope_query_help
from mcp_personal.search.fuzzy.content import content_hits
from mcp_personal.search.fuzzy.match_format import content_matches
from mcp_personal.search.fuzzy.query import case_rule, parse_fuzzy_query, plain_query
from mcp_personal.search.hints import (
    check_line_ends,
    explain_missing_text,
    flag_advice,
    match_page,
    parameter_advice,
)
from mcp_personal.search.programs.patterns import path_query
from mcp_personal.search.programs.rg import file_types, new_scope
from mcp_personal.search.programs.rg_flags import context_size, parse_rg_flags
from mcp_personal.search.programs.walking import Walk, search_root
from mcp_personal.search.readings import warn_of_other_reading
from mcp_personal.search.regex import (
    count_for_page,
    count_matches,
    keyword_matches,
    parse_regex,
    regex_matches,
    regex_readings,
)
from mcp_personal.search.totals import totals_of, totals_rule
from mcp_personal.search.warm.content_index import ContentIndex
from mcp_personal.search.warm.keeper import TREE_KEEPER
from mcp_personal.servers.fuzzy_search.server import searcher, server
from mcp_personal.servers.search_parameters import (
    CaseSensitive,
    Exact,
    Exclude,
    Filter,
    Folder,
    FollowLinks,
    Hidden,
    IgnoreCase,
    Multiline,
    Place,
)
from mcp_personal.system.paths import ConfirmRoot

FilePattern = Annotated[str, "Glob: *.py, src/**"]


@server.on_start
def index_text_when_served() -> None:
    TREE_KEEPER.new_text_index = ContentIndex


def file_search_advice(switches: Sequence[str]) -> str:
    if list(switches) == ["hidden"]:
        return parameter_advice(switches)
    return "pass its folder as path"


def content_search_advice(switches: Sequence[str]) -> str:
    if list(switches) == ["hidden"]:
        return parameter_advice(switches)
    return flag_advice("rg_flags", switches)


@searcher("search-files", "fuzzy_filter", "path", example="'config !test' src")
def fuzzy_search_files(
    fuzzy_filter: Filter,
    path: Folder = ".",
    hidden: Hidden = False,
    limit: Limit = 20,
    multiline: Multiline = False,
    case_sensitive: CaseSensitive = False,
    exact: Exact = False,
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
    ignore_case: IgnoreCase = False,
) -> Result:
    """Find files by a fuzzy query on their path, best first: mainpy finds main.py."""
    root = search_root(path, confirm_root)
    source = fuzzy_filter if multiline else path_query(fuzzy_filter, root)
    query = plain_query(source, case_rule(case_sensitive, ignore_case), exact)
    scope = new_scope(root, Walk(hidden=hidden))
    if multiline:
        hits = islice(content_hits(scope, query, True, file_search_advice), offset, None)
        texts = (describe_path(scope.absolute(hit.path), "minimal", query) for hit, _ in hits)
        return match_page(root, texts, offset, limit)
    paths = ListedPaths(scope.kept_list() or scope.listing())
    best = paths.best(query)
    fields = {} if offset else scope_query_help(scope, paths, query, best, file_search_advice)
    return match_page(root, map(scope.absolute, best[offset:]), offset, limit, **fields)


@searcher("search-content", "fuzzy_filter", "path", example="'TODO .py$' src --rg-flags '-C 1'")
def fuzzy_search_content(
    fuzzy_filter: Filter,
    path: Place = ".",
    hidden: Hidden = False,
    limit: Limit = 20,
    rg_flags: Annotated[str, "Such as: -w -t py -C 2 -l -u -L"] = "",
    multiline: Multiline = False,
    content_only: Annotated[bool, "Ignore the path."] = False,
    case_sensitive: CaseSensitive = False,
    exact: Exact = False,
    file_pattern: FilePattern = "",
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
    ignore_case: IgnoreCase = False,
) -> Result:
    """Find lines when unsure of the wording; a name's definition leads. A term may match the
    path: "test.py: update". For a regex, use search_content.
    """
    flags = parse_rg_flags(rg_flags, hidden)
    if flags.type_list:
        return {"types": file_types()}
    root = search_root(path, confirm_root)
    kind = flags.kind or ("exact" if exact else "fuzzy")
    # One file's name would match all its lines, so it counts only if the query spells it out.
    if kind == "equal" or (root.is_file() and (root.suffix or ":") not in fuzzy_filter):
        content_only = True
    query = parse_fuzzy_query(
        fuzzy_filter, kind, case_rule(case_sensitive, ignore_case, flags.case)
    )
    query = replace(query, content_only=content_only, inverted=flags.inverted)
    scope = new_scope(root, flags.walk, file_pattern, filters=flags.filters)
    find_definitions = partial(defining_lines, scope.root)
    start = offset if limit and not flags.format.per_file else None
    hits = content_hits(scope, query, multiline, content_search_advice, find_definitions, start)
    found = content_matches(scope, query, hits, flags.format, offset)
    return match_page(root, check_line_ends(scope, found), offset, limit)


@searcher("grep", "query", "path", example=r"'def \w+_test' src --file-pattern '*.py'")
def search_content(
    query: Annotated[str, "ripgrep regex; smart case."],
    path: Place = ".",
    file_pattern: FilePattern = "",
    exclude: Exclude = None,
    hidden: Hidden = False,
    no_ignore: Annotated[bool, "Ignored files too."] = False,
    literal: Annotated[bool, "query is plain text."] = False,
    context_lines: Annotated[int, "Before and after."] = 2,
    detail_level: Annotated[Detail, "minimal: counts by file. full: size, date."] = "standard",
    limit: Limit = 50,
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
    multiline: Annotated[bool, "A match may span lines."] = False,
    enclosing: Annotated[bool, "Name each match's function."] = False,
    follow_links: FollowLinks = False,
    ignore_case: IgnoreCase = False,
) -> Result:
    """grep: every line that fits a regex, in path order. For text that you know."""
    root = search_root(path, confirm_root)
    scope = new_scope(root, Walk(hidden, no_ignore, follow_links), file_pattern, exclude)
    case = case_rule(False, ignore_case)
    regex = parse_regex(query, literal, case, multiline)
    context = context_size("context_lines", context_lines)
    page_end = offset + limit if limit and totals_rule() == "at-least" else 0
    counts, stopped_early = count_for_page(scope, regex, page_end, detail_level == "minimal")
    if not counts:
        explain_missing_text(scope, regex.files_with_match, parameter_advice)
        warn_of_other_reading(scope, regex_readings(query, literal, case, multiline), query)
    found: Iterable[Result] = regex_matches(scope, regex, counts, context, offset)
    if enclosing:
        found = (m | {"enclosing": enclosing_name(m["file"], m["line"]) or None} for m in found)
    if detail_level == "minimal":
        rest = islice(counts.items(), offset, None)
        found = ({"file": scope.absolute(file), "count": count} for file, count in rest)
    elif detail_level == "full":
        found = (match | file_facts(match["file"]) for match in found)
    totals = totals_of(counts, multiline, stopped_early)
    # Totals of any length get the same room, so that a page holds the same under either rule.
    widest = dict.fromkeys(totals, "at least 1000000000")
    return match_page(root, check_line_ends(scope, found), offset, limit, **widest) | totals


@searcher(
    "keyword",
    "keyword",
    "file_path",
    example="ERROR app.log",
    layout={},
    covered_by="search_content",
)
def search_keyword(
    file_path: Annotated[str, "The file."],
    keyword: Annotated[str, "Plain text."],
    case_sensitive: Annotated[bool, "Match case."] = False,
    offset: Offset = 0,
) -> Result:
    """Count a text in one file, line by line. For a folder: search_content."""
    if (file := search_root(file_path, confirm_root=True)).is_dir():
        raise ToolError(f"{file} is a folder. Give one file, or use search_content.")
    scope = new_scope(file)
    regex = parse_regex(keyword, True, "respect" if case_sensitive else "ignore", multiline=False)
    if not (counts := count_matches(scope, regex)):
        explain_missing_text(scope, regex.files_with_match, parameter_advice)
    totals = {
        "total_matches": sum(count_matches(scope, regex, every=True).values()),
        "lines_with_matches": sum(counts.values()),
    }
    found = keyword_matches(scope, regex, counts, offset)
    return match_page(file, check_line_ends(scope, found), offset, 0, **totals)
