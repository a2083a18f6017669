"""The tools that read a git repository."""

from typing import Annotated

from mcp_personal.code.reading.files import wanted_part
from mcp_personal.core.paging import Limit, Offset
from mcp_personal.core.text import Result
from mcp_personal.history.changes import changes_page
from mcp_personal.history.display import show_changed_files, show_commits
from mcp_personal.history.log import history_page
from mcp_personal.servers.fuzzy_search.server import searcher
from mcp_personal.servers.search_parameters import Place
from mcp_personal.system.paths import resolve_path


@searcher("history", "path", example="src/app.py --symbol save", show=show_commits)
def history(
    path: Place = ".",
    symbol: Annotated[str, "A function or class to follow."] = "",
    lines: Annotated[str, "Lines to follow: 120-180."] = "",
    query: Annotated[str, "Words of the message, or exact text added or removed."] = "",
    since: Annotated[str, "2024-05-31, 2 weeks, v1, v1..v2"] = "",
    limit: Limit = 10,
    offset: Offset = 0,
) -> Result:
    """List git commits, newest first, following renames. With symbol, lines or query, each has its
    message and the hunk that matters: when and why did this change?
    """
    path, lines, symbol = wanted_part(path, lines, symbol)
    return history_page(
        resolve_path(path), symbol, lines, query.strip(), since.strip(), offset, limit
    )


@searcher("changes", "revision", "path", example="main...HEAD src", show=show_changed_files)
def show_changes(
    path: Place = ".",
    revision: Annotated[str, "A commit, or a range: main...HEAD."] = "",
    offset: Offset = 0,
) -> Result:
    """Show git diffs and the functions that they change. With no revision: all that is
    uncommitted, new files included.
    """
    return changes_page(resolve_path(path), revision.strip(), offset)
