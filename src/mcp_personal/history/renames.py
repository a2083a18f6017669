"""A file under its other names: as it was before a rename, and what became of one that is gone."""

from contextlib import suppress
from pathlib import Path

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.history.commits import SHORT_HASH_CHARS, logged_commits
from mcp_personal.history.git import NotFetchedError
from mcp_personal.history.repository import Repository
from mcp_personal.history.uncommitted import committed_path
from mcp_personal.system.paths import is_allowed


def name_at_commit(repository: Repository, commit: str, path: Path) -> Path:
    """The name that a file had at an earlier commit, if it was renamed within allowed folders."""
    follow = ("--follow", "--name-status", f"^{commit}", repository.head)
    name = committed_path(repository, path)
    with suppress(NotFetchedError):
        for later in logged_commits(repository, *follow, *repository.pathspec(name)):
            for change in later.changes:
                old = repository.root / change.old_path
                if change.status == "added" or not is_allowed(old):
                    return path
                name = old
    return name


def file_at_revision(path: Path, revision: str) -> bytes:
    """The bytes of a file at a caller's revision. `path` comes from `resolve_path`."""
    repository = Repository.around(path)
    commit = repository.commit(revision.strip())
    content = repository.file_at(commit, path)
    if content is None and not path.is_dir():
        old_name = name_at_commit(repository, commit, path)
        if (content := repository.file_at(commit, old_name)) is not None:
            warn(f"At that revision the file was called {old_name}.")
    if content is None:
        raise ToolError(
            f"{path} is no file at {brief(revision, 80)}. history of that path shows when it was "
            "added or deleted, and its earlier names."
        )
    return content


def warn_of_gone_file(repository: Repository, path: Path) -> None:
    """Limited to one path, git takes a rename for a deletion, so the whole commit is asked for."""
    last = ("--max-count=1", "--name-status", "--find-renames", "--full-diff", repository.head)
    with suppress(NotFetchedError):
        for commit in logged_commits(repository, *last, *repository.pathspec(path)):
            short_hash = commit.hash[:SHORT_HASH_CHARS]
            for change in commit.changes:
                if change.old_path != repository.relative(path):
                    continue
                new = repository.root / change.path
                if change.status == "renamed" and is_allowed(new):
                    warn(f"{short_hash} renamed this file to {new}, which has its later commits.")
                elif change.status in ("renamed", "deleted"):
                    warn(f"{short_hash} removed this file. read_file has it at {short_hash}~1.")
