"""`history`: the commits that touched a folder, a file or some lines, or that fit a query."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import paged
from mcp_personal.core.text import Result
from mcp_personal.history.commits import Commit, logged_commits
from mcp_personal.history.excerpts import count_changed, diff_excerpt
from mcp_personal.history.followed_lines import file_defining, line_log_options
from mcp_personal.history.git import NotFetchedError, git_output
from mcp_personal.history.patches import joined_changes
from mcp_personal.history.renames import warn_of_gone_file
from mcp_personal.history.repository import UNSHALLOW_ADVICE, Repository
from mcp_personal.history.since import log_revisions
from mcp_personal.history.uncommitted import committed_path
from mcp_personal.system.paths import is_allowed
from mcp_personal.system.processes import split_records

MAX_COMMIT_FILES = 20


@dataclass(frozen=True)
class LogRequest:
    repository: Repository
    path: Path
    revisions: Sequence[str]
    count: int  # The most commits that can be needed, or -1 for all.
    query: str = ""
    line_options: Sequence[str] = ()
    finds_renames: bool = True

    @property
    def shows_diffs(self) -> bool:
        return bool(self.query or self.line_options)

    def commits(self) -> Iterator[Commit]:
        if self.path.is_dir():
            return self.folder_search() if self.query else self.log(f"--max-count={self.count}")
        # The query is applied here: git loses a file if it skips the commit that renamed it.
        options = [] if self.query else [f"--max-count={self.count}"]
        if self.finds_renames and not self.line_options:
            options.append("--follow")
        logs = [self.log(*options, line_option=each) for each in self.line_options or [""]]
        allowed = [self.while_allowed(log) for log in logs]
        commits = allowed[0] if len(allowed) == 1 else self.joined_line_logs(allowed)
        return filter(self.fits_query, commits) if self.query else commits

    def log(self, *options: str, line_option: str = "") -> Iterator[Commit]:
        output = "--patch" if self.shows_diffs else "--name-status"
        renames = "--find-renames" if self.finds_renames else "--no-renames"
        target = [line_option] if line_option else self.repository.pathspec(self.path)
        return logged_commits(self.repository, output, renames, *options, *self.revisions, *target)

    def joined_line_logs(self, logs: Iterable[Iterator[Commit]]) -> Iterator[Commit]:
        """Each range has its own run, since many versions of git can abort when given several."""
        found: dict[str, Commit] = {}
        for commit in chain.from_iterable(logs):
            known = found.setdefault(commit.hash, commit)
            found[commit.hash] = replace(
                known, changes=joined_changes([*known.changes, *commit.changes])
            )
        return self.in_log_order(found)

    def fits_query(self, commit: Commit) -> bool:
        message = f"{commit.subject}\n{commit.body}".lower()
        if all(word in message for word in self.query.lower().split()):
            return True
        return any(count_changed(change.diff, self.query) for change in commit.changes)

    def folder_search(self) -> Iterator[Commit]:
        """Git cannot look for either a message or a text in one run, so two runs are merged."""
        limit = f"--max-count={self.count}"
        words = [f"--grep={word}" for word in self.query.split()]
        by_message = self.log(
            limit, "--fixed-strings", "--regexp-ignore-case", "--all-match", *words
        )
        found = {commit.hash: commit for commit in by_message}
        found |= {commit.hash: commit for commit in self.log(limit, f"-S{self.query}")}
        return self.in_log_order(found)

    def in_log_order(self, found: Mapping[str, Commit]) -> Iterator[Commit]:
        order = git_output(self.repository.root, ["rev-list", *self.revisions, "--"])
        in_order = (found[name] for name in split_records(order, "\n") if name in found)
        return islice(in_order, len(found))

    def while_allowed(self, commits: Iterable[Commit]) -> Iterator[Commit]:
        """A file's commits, back to the one that moved it into the allowed folders."""
        root = self.repository.root
        for commit in commits:
            if all(is_allowed(root / change.old_path) for change in commit.changes):
                yield commit
                continue
            warn("The file came from outside the allowed folders, so its history stops there.")
            inside = [change for change in commit.changes if is_allowed(root / change.path)]
            if inside:
                yield replace(commit, changes=[replace(change, diff="") for change in inside])
            return

    def entry(self, commit: Commit) -> Result:
        root = self.repository.root
        files = [str(root / change.path) for change in commit.changes[:MAX_COMMIT_FILES]]
        entry = commit.heading() | {"files": files}
        if len(commit.changes) > len(files):
            entry["more_files"] = len(commit.changes) - len(files)
        if self.shows_diffs:
            entry |= commit.shown_body()
            if diff := diff_excerpt(commit.changes, self.query):
                entry["diff"] = diff
        return entry

    def page(self, offset: int, limit: int) -> Result:
        return paged(
            "commits", map(self.entry, islice(self.commits(), offset, None)), offset, limit
        )


def explain_no_commits(request: LogRequest, since: str) -> None:
    path = request.path
    if request.query or since:
        unfiltered = replace(request, query="", revisions=[request.repository.head], count=1)
        if last := next(unfiltered.commits(), None):
            if since:
                warn(f"Without since, the newest commit here is of {last.date}.")
            if request.query:
                warn(
                    "No commit has all those words in its message, or added or removed that "
                    "exact text, case included. Try fewer words."
                )
            return
    if not path.exists():
        raise ToolError(f"Path does not exist, and no commit has it: {path}. Check its spelling.")
    warn(f"No commit has {path}: it is new or ignored. show_changes lists what is new.")


def history_page(
    path: Path, symbol: str, lines: str, query: str, since: str, offset: int, limit: int
) -> Result:
    if symbol and path.is_dir():
        path = file_defining(path, symbol)
    repository = Repository.around(path)
    repository.require_commits()
    if repository.is_shallow:
        warn(f"This is a shallow clone, so its history is cut short. {UNSHALLOW_ADVICE}")
    committed_as = committed_path(repository, path)
    revisions = log_revisions(repository, since)
    line_options = []
    if symbol or lines:
        if revisions[-1] != repository.head:
            raise ToolError(
                "Lines are followed back from HEAD, so give since only a range's start."
            )
        line_options = line_log_options(repository, path, committed_as, symbol, lines)
    request = LogRequest(
        repository,
        committed_as,
        revisions,
        count=min(offset + limit + 1, 2**31 - 1) if limit else -1,
        query=query,
        line_options=line_options,
    )
    try:
        page = request.page(offset, limit)
    except NotFetchedError:
        if request.shows_diffs:
            raise
        warn("This partial clone lacks the old files that show renames, so none was followed.")
        page = replace(request, finds_renames=False).page(offset, limit)
    if not page["commits"] and not offset:
        explain_no_commits(request, since)
    elif not path.exists():
        warn_of_gone_file(repository, path)
    return page
