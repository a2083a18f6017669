"""The tools that search names and text."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Annotated

from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import Limit, Offset, paged
from mcp_personal.core.text import Result
from mcp_personal.search.file_details import Detail
from mcp_personal.search.files import file_facts
from mcp_personal.search.flags import parse_flags
from mcp_personal.search.lines import matching_texts
from mcp_personal.search.match_format import content_matches, context_size, flagged_query
from mcp_personal.search.query import plain_query
from mcp_personal.search.ranking import best_paths
from mcp_personal.search.regex import (
    count_matches,
    message_line,
    pattern_args,
    regex_page,
    rg_messages,
)
from mcp_personal.search.rg import RG_FLAGS, file_types, new_scope
from mcp_personal.search.suggestions import no_name_matches
from mcp_personal.search.walking import exclude_flags, search_root, sorted_paths
from mcp_personal.search.whole_files import file_match
from mcp_personal.servers.fuzzy_search.server import searcher
from mcp_personal.servers.search_parameters import (
    CaseSensitive,
    Exact,
    Exclude,
    Filter,
    Folder,
    Hidden,
    Multiline,
    Place,
)
from mcp_personal.system.paths import ConfirmRoot

FilePattern = Annotated[str, "Only files that fit this glob: *.py, src/**/*.{js,ts}"]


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
) -> Result:
    """Find files by a fuzzy query on their relative path, best first.

    mainpy finds main.py; "^src/ config py$ | js$ !test" combines terms. With multiline, the query
    searches the files' text too, and each match is the path followed by that text. To find lines,
    use fuzzy_search_content.
    """
    query, root = plain_query(fuzzy_filter, case_sensitive, exact), search_root(path, confirm_root)

    def best(*flags: str) -> Iterator[str]:
        return best_paths(new_scope(root, [(flag, "") for flag in flags]).run("--files"), query)

    scope = new_scope(root, [("--hidden", "")] * hidden)
    full_path = partial(os.path.join, scope.root)
    if multiline:
        files = (full_path(hit.path) for hit in islice(matching_texts(scope, query), offset, None))
        texts = (f"{file}:\n{file_match(file, query)['content']}" for file in files)
        return paged("matches", texts, offset, limit)
    found = map(full_path, islice(best_paths(scope.run("--files"), query), offset, None))
    result = paged("matches", found, offset, limit)
    if result["matches"] or offset:
        return result
    ignored = 'is ignored. Pass its folder as path, or use filter_files with fd_flags="-u".'
    wider = {
        "is hidden. To include it, set hidden=true.": partial(best, "--hidden"),
        ignored: partial(best, "--hidden", "--no-ignore"),
    }
    typed = " ".join(term.text for term in query.wanted)
    return no_name_matches(scope.root, typed, lambda: sorted_paths(scope.files()), wider)


@searcher("search-content", "fuzzy_filter", "path", example="'TODO .py$' src --rg-flags '-C 1'")
def fuzzy_search_content(
    fuzzy_filter: Filter,
    path: Place = ".",
    hidden: Hidden = False,
    limit: Limit = 20,
    rg_flags: Annotated[str, "Such as: -i -w -v -t py -T test -C 2 -l -c -o --no-ignore"] = "",
    multiline: Multiline = False,
    content_only: Annotated[bool, "Match terms against the text alone, not the path."] = False,
    case_sensitive: CaseSensitive = False,
    exact: Exact = False,
    file_pattern: FilePattern = "",
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Find lines by a fuzzy query, best first; verbatim matches lead.

    Terms stand in any order, and each may match the line or its file's path: "test.py: update"
    finds update in test.py, and "'def ' .py$ !test" finds definitions outside tests. Use it when
    you are unsure of the wording. For a regex, or every occurrence in order, use search_content.
    """
    flags = parse_flags("rg_flags", rg_flags, RG_FLAGS) + [("--hidden", "")] * hidden
    flags += [("--case-sensitive", "")] * case_sensitive + [("--fixed-strings", "")] * exact
    if "--type-list" in dict(flags):
        return {"types": file_types()}
    root = search_root(path, confirm_root)
    # One file's name would match all its lines, so it counts only if the query spells it out.
    content_only |= root.is_file() and (root.suffix or ":") not in fuzzy_filter
    query = flagged_query(fuzzy_filter, flags, content_only)
    scope = new_scope(root, flags, file_pattern)
    found = content_matches(scope, query, dict(flags), multiline, offset)
    result = paged("matches", found, offset, limit)
    if not result["matches"]:
        scope.explain_no_match()
    return result


@searcher("grep", "query", "path", example=r"'def \w+_test' src --file-pattern '*.py'")
def search_content(
    query: Annotated[str, "Regex in ripgrep's syntax. Case counts only if it has a capital."],
    path: Place = ".",
    file_pattern: FilePattern = "",
    exclude: Exclude = None,
    hidden: Hidden = False,
    no_ignore: Annotated[bool, "Include git-ignored files and node_modules."] = False,
    literal: Annotated[bool, "Take query as plain text."] = False,
    context_lines: Annotated[int, "Lines to show before and after a match."] = 2,
    detail_level: Annotated[Detail, "minimal: counts by file. full: adds size, date."] = "standard",
    limit: Limit = 50,
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Find every line that matches a regex, with context, in path and line order, like grep.

    Use it when you know the text: callers of a function, an error message. Begin with
    detail_level="minimal" to see which files match. If unsure of the wording, use
    fuzzy_search_content.
    """
    root = search_root(path, confirm_root)
    flags = [("--hidden", "")] * hidden + [("--no-ignore", "")] * no_ignore
    scope = new_scope(root, flags + exclude_flags(exclude, root), file_pattern)
    args = pattern_args(query, literal, "--smart-case")
    context = context_size("context_lines", context_lines)
    if not (counts := count_matches(scope, ["--count", *args])):
        scope.explain_no_match()
    found: Iterable[Result] = regex_page(scope, args, counts, context, offset)
    if detail_level == "minimal":
        rest = islice(counts.items(), offset, None)
        found = ({"file": os.path.join(scope.root, file), "count": n} for file, n in rest)
    elif detail_level == "full":
        found = (match | file_facts(match["file"]) for match in found)
    totals = {"lines_with_matches": sum(counts.values()), "files_with_matches": len(counts)}
    return paged("matches", found, offset, limit, **totals)


@searcher("keyword", "keyword", "file_path", example="ERROR app.log")
def search_keyword(
    file_path: Annotated[str, "The file to search."],
    keyword: Annotated[str, "Plain text to find."],
    case_sensitive: Annotated[bool, "Match case."] = False,
    offset: Offset = 0,
) -> Result:
    """Count a literal text in one file, and list the lines that hold it.

    The totals cover the whole file. For a folder or a regex, use search_content.
    """
    if (file := search_root(file_path, confirm_root=True)).is_dir():
        raise ToolError(f"{file} is a folder. Give one file, or use search_content.")
    scope = new_scope(file)
    args = pattern_args(keyword, True, "--case-sensitive" if case_sensitive else "--ignore-case")
    totals = {
        key: sum(count_matches(scope, [flag, "--text", *args]).values())
        for key, flag in [("total_matches", "--count-matches"), ("lines_with_matches", "--count")]
    }
    if not totals["total_matches"]:
        scope.explain_no_match()
    lines = (message["data"] for message in rg_messages(scope, args) if message["type"] == "match")
    found = (
        {
            "line": data["line_number"],
            "content": message_line(data),
            "count": len(data["submatches"]),
        }
        for data in islice(lines, offset, None)
    )
    return paged("matches", found, offset, 0, **totals)
