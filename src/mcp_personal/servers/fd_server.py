"""An MCP server that finds files by name, with fd and fzf.

With no arguments it serves MCP on stdio. Each tool is also a subcommand: see --help.
"""

import os
import re
import sys
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import Annotated

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.cli import run_server
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import Limit, Offset, paged
from mcp_personal.core.settings import SEARCH_DEADLINE
from mcp_personal.core.text import Result, encode
from mcp_personal.search.display import show_matches, show_tree
from mcp_personal.search.fd import FD_FLAGS, FdListing, fzf_query, new_listing, wider_searches
from mcp_personal.search.file_details import Detail, describe_path, size_and_age_flags
from mcp_personal.search.flags import parse_flags
from mcp_personal.search.query import around_match, plain_query
from mcp_personal.search.ranking import best_paths, fzf_filter
from mcp_personal.search.suggestions import no_name_matches
from mcp_personal.search.tree import FolderTree
from mcp_personal.search.walking import exclude_flags
from mcp_personal.search.whole_files import matching_files
from mcp_personal.servers.search_parameters import (
    CaseSensitive,
    Exact,
    Exclude,
    Filter,
    Folder,
    Hidden,
    Multiline,
)
from mcp_personal.system.common_options import new_server
from mcp_personal.system.paths import ConfirmRoot

MAX_ITEMS = 500_000


server = new_server(
    "mcp-fd-server",
    "Finds files by name; it does not search their text. tree gives an overview of a folder. "
    "search_files takes a glob or regex, with size and age filters. filter_files takes a "
    "half-remembered name. fuzzy_filter ranks a list that you already have. Pass an absolute "
    "path. Hidden and git-ignored files are skipped unless asked for. Read `warnings` before "
    "trusting an empty result, and pass next_offset as offset for more.",
)

Pattern = Annotated[str, "Glob or regex for the name; with a / in it, for the relative path."]
FdFlags = Annotated[str, "fd flags, such as: --hidden --no-ignore -e py -d 2 -t d -L"]
FileDetail = Annotated[Detail, "minimal: paths. standard: with size and date. full: and a preview."]


@server.tool(
    "search", "pattern", "path", example="'*.py' src", show=show_matches, deadline=SEARCH_DEADLINE
)
def search_files(
    pattern: Pattern,
    path: Folder = ".",
    limit: Limit = 0,
    flags: FdFlags = "",
    modified_within: Annotated[str, "Only files changed this recently: 24h, 7 days."] = "",
    min_size: Annotated[str, "Only files at least this big: 10MB, 1.5 GiB."] = "",
    exclude: Exclude = None,
    include_hidden: Hidden = False,
    detail_level: FileDetail = "minimal",
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    r"""List the files whose name fits a glob or regex, sorted by path.

    Use it when you know the name's shape (*.py, test_*, \.ya?ml$, src/**/*.js) or want files by
    size or age; "" lists all. A glob must fit the whole name, a regex any part. Case counts only
    if the pattern has a capital. For a name you only half know, use filter_files.
    """
    options = [
        *parse_flags("flags", flags, FD_FLAGS),
        *size_and_age_flags(min_size, modified_within),
        *[("--hidden", "")] * include_hidden,
    ]
    listing = new_listing(path, confirm_root, pattern, options)
    listing = listing.with_flags(*exclude_flags(exclude, listing.root))
    if not (paths := listing.paths()):
        typed, everything = re.sub(r"\\.|\[.*?\]", " ", pattern), replace(listing, pattern="")
        wider = wider_searches(listing, "flags", FdListing.paths)
        return no_name_matches(listing.root, typed, everything.paths, wider)
    found = (describe_path(os.path.join(listing.root, p), detail_level) for p in paths[offset:])
    return paged("matches", found, offset, limit)


@server.tool(
    "filter",
    "filter",
    "pattern",
    "path",
    example="mainpy '' src",
    show=show_matches,
    deadline=SEARCH_DEADLINE,
)
def filter_files(
    filter: Filter,
    pattern: Pattern = "",
    path: Folder = ".",
    first: Annotated[bool, "Return only the best match."] = False,
    limit: Limit = 0,
    fd_flags: FdFlags = "",
    fzf_flags: Annotated[str, "fzf flags, such as: --exact -i +i --scheme=path --no-sort"] = "",
    multiline: Multiline = False,
    detail_level: FileDetail = "minimal",
    offset: Offset = 0,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Find files by a fuzzy query on their relative path, best first.

    Use it when you know only part of a name: mainpy finds main.py, and "^src/ config !test"
    combines terms. pattern first narrows the files as in search_files, which is the tool for an
    exact glob or regex, and for a name that may be misspelt. With multiline, the query searches
    the files' text too, and each match is the path followed by that text.
    """
    query = fzf_query(filter, fzf_flags)
    listing = new_listing(path, confirm_root, pattern, parse_flags("fd_flags", fd_flags, FD_FLAGS))
    if multiline:
        paths = listing.paths()
        best: Iterable[str] = (h.path for h in matching_files(listing.root, lambda _: paths, query))
    else:
        best = best_paths(listing.run(), query)
    shown, rest = query if multiline else None, islice(best, offset, None)
    found = (describe_path(os.path.join(listing.root, p), detail_level, shown) for p in rest)
    result = paged("matches", found, offset, 1 if first else limit)
    if result["matches"] or offset or multiline:
        return result
    wider = wider_searches(listing, "fd_flags", lambda wide: best_paths(wide.run(), query))
    typed = " ".join(term.text for term in query.wanted)
    return no_name_matches(listing.root, typed, listing.paths, wider)


@server.tool("tree", "path", example="--depth 2", show=show_tree, deadline=SEARCH_DEADLINE)
def tree(
    path: Annotated[str, "Folder to draw."] = ".",
    depth: Annotated[int, "Levels to show; 0 for all."] = 3,
    include_hidden: Hidden = False,
    dirs_only: Annotated[bool, "Leave files out."] = False,
    confirm_root: ConfirmRoot = False,
) -> Result:
    """Draw a folder's layout, with counts of its folders and files down to depth.

    Use it first in an unfamiliar project. In a big tree, the deepest and largest folders are
    folded into counts: call again with one of them as path. To find a file, use search_files.
    """
    kinds = ["directory"] if dirs_only else ["directory", "file"]
    flags = [("--type", kind) for kind in kinds] + [("--path-separator", "/")]
    flags += [("--max-depth", str(depth))] * bool(depth) + [("--hidden", "")] * include_hidden
    listing = new_listing(path, confirm_root, "", flags)
    layout = FolderTree.of(listing.paths())
    folders, files = layout.counts[""]
    result = {"tree": str(listing.root), "directories": folders, "files": files}
    room = CALL.get().room(result) - 150  # For the warning below.
    shown = layout.unfolded(room)
    lines = list(layout.lines(shown))
    fitting = bisect_right(list(accumulate(len(encode(line)) for line in lines)), room)
    if fitting < len(lines):
        lines[fitting:] = [f"... {len(lines) - fitting} more"]
        result["truncated"] = True
        warn('The top level alone is too long. Page through it with search_files, flags="-d 1".')
    elif len(shown) < len(layout.names):
        result["truncated"] = True
        warn("Some folders are folded into counts. To see inside one, pass it as path.")
    return result | {"tree": "\n".join([str(listing.root), *lines])}


@server.tool(
    "filter-list",
    "query",
    example="feat < branches.txt",
    show=show_matches,
    deadline=SEARCH_DEADLINE,
    stdin="items",
)
def fuzzy_filter(
    items: Annotated[list[str], "The strings to choose from."],
    query: Filter,
    limit: Limit = 50,
    case_sensitive: CaseSensitive = False,
    exact: Exact = False,
    offset: Offset = 0,
) -> Result:
    """Filter and rank any list of strings by a fuzzy query, best first.

    Use it on a list that you already have, such as branches, commands or table names. It reads
    no files; for those, use filter_files.
    """
    if len(items) > MAX_ITEMS:
        raise ToolError(f"items has over {MAX_ITEMS:,} entries. Filter it in parts.")
    parsed = plain_query(query, case_sensitive, exact)
    found = islice(fzf_filter(items, parsed), offset, None)
    return paged("matches", (around_match(item, parsed) for item in found), offset, limit)


def main(argv: Sequence[str] | None = None) -> int:
    return run_server(server, argv)


if __name__ == "__main__":
    sys.exit(main())
