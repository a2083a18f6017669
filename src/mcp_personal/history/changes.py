"""`show_changes`: the files that a commit, a range or the work tree changed, with paged diffs."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result, encode
from mcp_personal.core.text_files import window
from mcp_personal.history.changed_symbols import ChangedSymbols
from mcp_personal.history.commits import logged_commits
from mcp_personal.history.git import GIT_DIFF_OPTIONS, git_bytes, git_text
from mcp_personal.history.patches import FileChange, parse_patch
from mcp_personal.history.repository import UNSHALLOW_ADVICE, Repository
from mcp_personal.history.since import REVISION_RANGE
from mcp_personal.history.uncommitted import uncommitted_changes
from mcp_personal.search.files.traits import GENERATED_NAME
from mcp_personal.system.paths import is_allowed, resolve_path

UNCOMMITTED_WORDS = ("staged", "--staged", "cached", "--cached", "unstaged", "uncommitted")
MAX_FILE_LIST_SHARE = 0.8  # Of a reply. A longer list would leave the diffs no room.


@dataclass
class ChangeSet:
    """An offset counts the lines of all the diffs in order. A file with no diff counts as one."""

    repository: Repository
    changes: list[FileChange]
    in_work_tree: bool = False
    heading: Result = field(default_factory=dict)

    def entry(self, change: FileChange) -> Result:
        root = self.repository.root
        entry: Result = {"file": str(root / change.path), "status": change.status}
        if change.status == "renamed":
            entry["old_file"] = str(root / change.old_path)
        entry |= {"added": change.added, "removed": change.removed}
        if change.is_binary:
            entry["binary"] = True
        if change.new_mode:
            entry["new_mode"] = change.new_mode
        if change.is_untracked:
            entry["untracked"] = True
        return entry

    def diffs_from(self, offset: int) -> Iterator[tuple[int, int, list[str]]]:
        """Each file's index, the offset of its first line that is due, and the lines from there."""
        start = 0
        for index, change in enumerate(self.changes):
            end = start + change.diff.count("\n") + 1
            if end > offset:
                first = max(start, offset)
                yield index, first, change.diff.split("\n")[first - start :]
            start = end

    def page(self, offset: int) -> Result:
        entries = [self.entry(change) for change in self.changes]
        room = CALL.get().room(self.heading | {"files": []})
        lists_all = len(encode(entries)) <= room * MAX_FILE_LIST_SHARE
        if lists_all:
            room -= len(encode(entries))
        else:
            warn(f"{len(entries):,} files changed, so each page lists only those that it shows.")
            room = CALL.get().room(self.heading | {"files": []})
        touched = ChangedSymbols(self.repository, self.changes, self.in_work_tree)
        shown: list[Result] = []
        more: Result = {}
        for index, start, lines in self.diffs_from(offset):
            symbols = touched.names(index)
            room -= len(encode({"symbols": symbols, "diff": ""}))
            room -= 0 if lists_all else len(encode(entries[index]))
            fitting = diff_lines_that_fit(lines, room)
            is_cut = len(fitting) < len(lines) or room < 0
            if is_cut and shown:
                more = {"truncated": True, "next_offset": start}
                break
            entries[index] |= {"symbols": symbols, "diff": "\n".join(fitting)}
            shown.append(entries[index])
            room -= len(encode(entries[index]["diff"]))
            if len(fitting) < len(lines):
                more = {"truncated": True, "next_offset": start + len(fitting)}
                break
        return self.heading | {"files": entries if lists_all else shown} | more


def diff_lines_that_fit(lines: Sequence[str], room: float) -> list[str]:
    """At least one."""
    lines = list(map(window, lines))
    if len(encode(lines)) <= room:
        return lines
    fitting: list[str] = []
    for line in lines:
        room -= len(encode(line))  # Its two quotes stand for the escaped line end.
        if room < 0 and fitting:
            break
        fitting.append(line)
    return fitting


def changes_between(repository: Repository, old: str, new: str, path: Path) -> list[FileChange]:
    command = ("diff-tree", "--patch", "--find-renames", *GIT_DIFF_OPTIONS, old, new)
    return parse_patch(git_bytes(repository.root, *command, *repository.pathspec(path)))


def range_changes(repository: Repository, ends: re.Match[str], path: Path) -> ChangeSet:
    """As in `git diff`, three dots compare with the commit at which the two sides parted."""
    old = repository.commit(ends[1] or "HEAD")
    new = repository.commit(ends[3] or "HEAD")
    if ends[2] == "...":
        old = git_text(repository.root, "merge-base", old, new)
    if not old:
        shallow = f" This is a shallow clone: {UNSHALLOW_ADVICE}" if repository.is_shallow else ""
        raise ToolError(f"Those two have no common ancestor. Compare them with two dots.{shallow}")
    return ChangeSet(repository, changes_between(repository, old, new, path))


def commit_changes(repository: Repository, revision: str, path: Path) -> ChangeSet:
    (commit,) = logged_commits(repository, "--max-count=1", repository.commit(revision), "--")
    if len(commit.parents) > 1:
        warn("This is a merge. It is compared with its first parent.")
    if repository.is_shallow and not commit.parents:
        warn(f"This shallow clone starts here, so every file seems new. {UNSHALLOW_ADVICE}")
    parent = commit.parents[0] if commit.parents else repository.empty_tree()
    changes = changes_between(repository, parent, commit.hash, path)
    # The message of a commit that is only about other folders is as private as they are.
    is_about_path = changes or path == repository.root
    heading = commit.heading() | commit.shown_body() if is_about_path else {}
    return ChangeSet(repository, changes, heading=heading)


def is_path_not_revision(repository: Repository, folder: Path, word: str) -> bool:
    """As in `git diff src`: on the command line, the revision is the first word."""
    may_be_path = word and ".." not in word and is_allowed(folder / word)
    return bool(may_be_path and os.path.exists(folder / word) and not repository.find_commit(word))


def changes_page(path: Path, revision: str, offset: int) -> Result:
    repository = Repository.around(path)
    if revision in UNCOMMITTED_WORDS and not repository.find_commit(revision):
        raise ToolError("Give no revision for what is uncommitted, staged or not.")
    if is_path_not_revision(repository, path, revision):
        return changes_page(resolve_path(str(path / revision)), "", offset)
    if not revision:
        found = ChangeSet(repository, uncommitted_changes(repository, path), in_work_tree=True)
    elif ends := REVISION_RANGE.fullmatch(revision):
        found = range_changes(repository, ends, path)
    else:
        found = commit_changes(repository, revision, path)
    if not found.changes:
        if not path.exists():
            raise ToolError(f"Path does not exist: {path}. Check its spelling.")
        last_commit = "" if revision else ' For the last commit, give revision="HEAD".'
        warn(f"Nothing changed in {path}.{last_commit}")
    # Lock files and other generated ones come last.
    found.changes.sort(
        key=lambda change: (bool(re.search(GENERATED_NAME, change.path)), change.path)
    )
    return found.page(offset)
