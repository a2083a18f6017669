"""Which commits `history` covers: those after a date, an age or a commit, or those of a range."""

import re
from contextlib import suppress
from datetime import datetime

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.history.repository import Repository

TIME_UNITS = ("minutes", "hours", "days", "weeks", "months", "years")
TIME_AGO = re.compile(
    r"(?:(\d{1,4})|an?\b|last\b)[ .]*(mi|h|d|w|mo|y)(?:n|nute|our|ay|eek|nth|ear)?s?(?:[ .]ago)?"
)
START_OF_YEAR_OR_MONTH = re.compile(r"((?:19|20)\d\d)(?:-(0[1-9]|1[0-2]))?")
REVISION_RANGE = re.compile(r"(.*?)(\.\.\.?)(.*)")


def since_option(repository: Repository, since: str) -> str:
    """Git takes any text that it cannot read for "now", and would then find nothing."""
    if re.match(r"\d{4}([-/])\d\d\1\d\d", since):
        with suppress(ValueError):
            date = datetime.fromisoformat(since.replace("/", "-"))
            return f"--since={date.isoformat(timespec='seconds')}"
    if since in ("today", "yesterday"):
        return "--since=midnight" if since == "today" else "--since=yesterday 00:00:00"
    if ago := TIME_AGO.fullmatch(since):
        unit = next(unit for unit in TIME_UNITS if unit.startswith(ago[2]))
        return f"--since={ago[1] or 1} {unit} ago"
    # Four digits often begin some commit's hash, so a year is tried first.
    if start := START_OF_YEAR_OR_MONTH.fullmatch(since):
        return f"--since={start[1]}-{start[2] or '01'}-01T00:00:00"
    if commit := repository.find_commit(since):
        return f"^{commit}"
    raise ToolError(
        f"since is {brief(since, 80)!r}. Give a date such as 2024-05-31, an age such as "
        "2 weeks, a tag, branch or commit, or a range such as v1..v2."
    )


def log_revisions(repository: Repository, since: str) -> list[str]:
    """The arguments for `git log`. The last is the newest commit."""
    if not since:
        return [repository.head]
    if ends := REVISION_RANGE.fullmatch(since):
        old, new = (repository.commit(end or "HEAD") for end in (ends[1], ends[3]))
        return [f"^{old}", new]
    return [since_option(repository, since), repository.head]
