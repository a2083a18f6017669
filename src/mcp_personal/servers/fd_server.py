"""An MCP server that finds files by name, with fd and fzf.

With no arguments it serves MCP on stdio. Each tool is also a subcommand: see --help.
"""

import sys
from collections.abc import Sequence
from itertools import islice
from typing import Annotated

from mcp_personal.core.calls import CALL
from mcp_personal.core.cli import run_server
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import Limit, Offset, paged
from mcp_personal.core.replies.layouts import ByFile, Paths
from mcp_personal.core.settings import SEARCH_DEADLINE
from mcp_personal.core.text import Result
from mcp_personal.search.display import show_matches, show_tree
from mcp_personal.search.files.details import Detail, describe_path, size_and_age_filters
from mcp_personal.search.files.names import (
    ListedPaths,
    listing_query_help,
    listing_text_matches,
    pattern_help,
)
from mcp_personal.search.files.tree import draw_tree
from mcp_personal.search.fuzzy.query import around_match, case_rule, plain_query
from mcp_personal.search.fuzzy.ranking import fzf_filter
from mcp_personal.search.hints import match_page
from mcp_personal.search.programs.fd import FdListing, folder_root, fzf_query, new_listing
from mcp_personal.search.programs.patterns import absolute_path, path_query
from mcp_personal.search.programs.walking import Walk, excluded_globs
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
)
from mcp_personal.system.common_options import new_server
from mcp_personal.system.paths import ConfirmRoot

MAX_ITEMS = 500_000


server = new_server(
    "mcp-fd-server",
    "Finds files by name; it does not search their text. tree gives an overview of a folder. "
    "search_files takes a glob or regex, with size and age filters. Pass an absolute path. Hidden "
    "and git-ignored files are skipped unless asked for. Read `warnings` before trusting an empty "
    "result, and pass next_offset as offset for more.",
)

Pattern = Annotated[str, "Glob or regex for the name; with a /, for the path."]
FdFlags = Annotated[str, "fd flags, such as: -H -I -L -e py -d 2 -t d"]
FileDetail = Annotated[Detail, "standard adds size and date; full, a preview."]
FILE_LIST = {"matches": ByFile(text_keys=("content", "preview"))}


@server.tool(
    "search",
    "pattern",
    "path",
    example="'*.py' src",
    show=show_matches,
    deadline=SEARCH_DEADLINE,
    layout=FILE_LIST,
)
def search_files(
    pattern: Pattern,
    path: Folder = ".",
    limit: Limit = 0,
    flags: FdFlags = "",
    modified_within: Annotated[str, "Such as 24h, 7 days."] = "",
    min_size: Annotated[str, "Such as 10MB."] = "",
    exclude: Exclude = None,
    include_hidden: Hidden = False,
    detail_level: FileDetail = "minimal",
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    r"""List files whose name fits a glob or regex (*.py, src/**/*.js, \.ya?ml$; "" for all), or
    by size or age. If none fits, it suggests near names.
    """
    root = folder_root(path, confirm_root)
    listing = new_listing(root, pattern, "flags", flags)
    filters = [*listing.filters, *size_and_age_filters(min_size, modified_within)]
    filters += [f"--exclude={glob}" for glob in excluded_globs(exclude, root)]
    walk = listing.walk._replace(hidden=listing.walk.hidden or include_hidden)
    listing = listing._replace(walk=walk, filters=filters)
    paths = listing.paths()
    fields = {} if paths else pattern_help(listing)
    found = (describe_path(absolute_path(root, p), detail_level) for p in paths[offset:])
    return match_page(root, found, offset, limit, **fields)


@server.tool(
    "filter",
    "filter",
    "pattern",
    "path",
    example="mainpy '' src",
    show=show_matches,
    deadline=SEARCH_DEADLINE,
    text_defaults={"limit": 50},
    layout=FILE_LIST,
    synonyms={"query": "filter"},
    covered_by="fuzzy_search_files",
)
def filter_files(
    filter: Filter,
    pattern: Pattern = "",
    path: Folder = ".",
    first: Annotated[bool, "Only the best match."] = False,
    limit: Limit = 0,
    fd_flags: FdFlags = "",
    fzf_flags: Annotated[str, "fzf flags, such as: --exact -i"] = "",
    multiline: Multiline = False,
    detail_level: FileDetail = "minimal",
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Find files by a fuzzy query on their relative path, best first: mainpy finds main.py. For
    an exact glob or regex, use search_files.
    """
    root = folder_root(path, confirm_root)
    query = fzf_query(filter if multiline else path_query(filter, root), fzf_flags)
    listing = new_listing(root, pattern, "fd_flags", fd_flags)
    limit = 1 if first else limit
    if multiline:
        files = islice(listing_text_matches(listing, query), offset, None)
        found = (describe_path(absolute_path(root, p), detail_level, query) for p in files)
        return match_page(root, found, offset, limit)
    paths = ListedPaths(listing.kept_list() or listing.run())
    best = paths.best(query)
    fields = {} if offset else listing_query_help(listing, paths, query, best)
    if CALL.get().as_text and best:
        fields["total"] = len(best)
    found = (describe_path(absolute_path(root, p), detail_level) for p in best[offset:])
    return match_page(root, found, offset, limit, **fields)


@server.tool("tree", "path", example="--depth 2", show=show_tree, deadline=SEARCH_DEADLINE)
def tree(
    path: Annotated[str, "Folder to draw."] = ".",
    depth: Annotated[int, "Levels to show; 0 for all."] = 3,
    include_hidden: Hidden = False,
    dirs_only: Annotated[bool, "Leave files out."] = False,
    confirm_root: ConfirmRoot = False,
    follow_links: FollowLinks = False,
) -> Result:
    """Draw a folder's layout. Use it first in an unfamiliar project."""
    listing = FdListing(
        folder_root(path, confirm_root),
        walk=Walk(hidden=include_hidden, follow_links=follow_links),
        types=["directory"] if dirs_only else ["directory", "file"],
    )
    return draw_tree(listing, depth)


@server.tool(
    "filter-list",
    "query",
    example="feat < branches.txt",
    show=show_matches,
    deadline=SEARCH_DEADLINE,
    stdin="items",
    layout={"matches": Paths()},
    covered_by="fuzzy_search_files",
)
def fuzzy_filter(
    items: Annotated[list[str], "The strings to choose from."],
    query: Filter,
    limit: Limit = 50,
    case_sensitive: CaseSensitive = False,
    exact: Exact = False,
    offset: Offset = 0,
    ignore_case: IgnoreCase = False,
) -> Result:
    """Rank a list that you already have by a fuzzy query. For files, use filter_files."""
    if len(items) > MAX_ITEMS:
        raise ToolError(f"items has over {MAX_ITEMS:,} entries. Filter it in parts.")
    parsed = plain_query(query, case_rule(case_sensitive, ignore_case), exact)
    found = islice(fzf_filter(items, parsed), offset, None)
    return paged("matches", (around_match(item, parsed) for item in found), offset, limit)


def main(argv: Sequence[str] | None = None) -> int:
    return run_server(server, argv)


if __name__ == "__main__":
    sys.exit(main())
