"""The part of a commit's diff that answers a question."""

from collections.abc import Sequence

from mcp_personal.core.text_files import window
from mcp_personal.history.patches import FileChange
from mcp_personal.search.files.traits import is_test_file

MAX_EXCERPT_LINES = 40
MAX_EXCERPT_LINE_CHARS = 300
EXCERPT_CONTEXT_LINES = 3


def diff_side(diff: str, sign: str) -> str:
    """The text of some hunks before the change, with the sign `-`, or after it, with `+`."""
    return "\n".join(line[1:] for line in diff.split("\n") if line.startswith((sign, " ")))


def count_changed(diff: str, text: str) -> bool:
    """Whether a diff adds or removes `text`, as `git log -S` sees it."""
    return text.split("\n")[0] in diff and (
        diff_side(diff, "+").count(text) != diff_side(diff, "-").count(text)
    )


def hunk_relevance(path: str, hunk: str, query: str) -> tuple[bool, bool, int]:
    changed = "\n".join(line for line in hunk.lower().split("\n") if line.startswith(("+", "-")))
    words = sum(word in changed for word in query.lower().split())
    return count_changed(hunk, query), not is_test_file(path), words


def lines_near_changes(lines: list[str], query: str) -> list[str]:
    """The changed lines, or those with the query if too many changed, and a few around them."""
    wanted = [number for number, line in enumerate(lines) if line.startswith(("+", "-"))]
    if query and len(wanted) > MAX_EXCERPT_LINES:
        wanted = [number for number in wanted if query.split("\n")[0] in lines[number]] or wanted
    reach = range(-EXCERPT_CONTEXT_LINES, EXCERPT_CONTEXT_LINES + 1)
    kept = {number + distance for number in wanted for distance in reach}
    shown = []
    for number, line in enumerate(lines):
        if number in kept or line.startswith("@@"):
            found = max(0, line.find(query))
            shown.append(window(line, found, found + len(query), MAX_EXCERPT_LINE_CHARS))
        elif shown[-1] != "...":
            shown.append("...")
    return shown


def diff_excerpt(changes: Sequence[FileChange], query: str) -> str:
    """The hunk that best fits the query or, with no query, all that changed in followed lines."""
    hunks = [(change.path, hunk) for change in changes for hunk in change.hunks()]
    if not hunks:
        return ""
    if query:
        hunks = [max(hunks, key=lambda pair: hunk_relevance(pair[0], pair[1], query))]
    lines = lines_near_changes("\n".join(hunk for _, hunk in hunks).split("\n"), query)
    if len(lines) > MAX_EXCERPT_LINES:
        rest = len(lines) - MAX_EXCERPT_LINES
        lines[MAX_EXCERPT_LINES:] = [f"... (show_changes has {rest:,} more lines)"]
    if len(changes) > 1:
        lines.insert(0, f"+++ {hunks[0][0]}")
    return "\n".join(lines)
