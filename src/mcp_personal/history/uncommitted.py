"""What the work tree has changed since the last commit, new files included."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from mcp_personal.code.source_files import source_text
from mcp_personal.core.calls import CALL, warn
from mcp_personal.history.git import (
    GIT_DIFF_OPTIONS,
    NotFetchedError,
    check_git_output_size,
    git_bytes,
    git_text,
)
from mcp_personal.history.patches import FileChange, parse_name_status, parse_patch
from mcp_personal.history.repository import Repository
from mcp_personal.system.paths import is_allowed

MAX_NEW_FILE_BYTES = 5_000_000
GIT_BINARY_TEST_BYTES = 8_000


def configured_filters(repository: Repository) -> set[str]:
    """The names of the filters that git would run on the work tree's files, such as `lfs`."""
    keys = git_text(repository.root, "config", "-z", "--name-only", "--get-regexp", r"^filter\.")
    return {key.removeprefix("filter.").rpartition(".")[0] for key in keys.split("\0") if key}


def warn_of_filtered_files(
    repository: Repository, changes: Sequence[FileChange], filters: set[str]
) -> None:
    paths = [change.path for change in changes if change.status == "modified"][:200]
    if not filters or not paths:
        return
    fields = git_text(repository.root, "check-attr", "-z", "filter", "--", *paths).split("\0")
    for path, name in zip(fields[::3], fields[2::3], strict=False):
        if name in filters:
            warn(
                f"The {name} filter was not run, so {repository.root / path} may only seem changed."
            )


def tracked_changes(repository: Repository, path: Path) -> list[FileChange]:
    """Unlike `git diff`, `git diff-index` never rewrites the index."""
    filters = configured_filters(repository)
    without_filters = [
        f"--config-env=filter.{name}.{key}=EMPTY_GIT_SETTING"
        for name in filters
        for key in ("clean", "smudge", "process", "required")
    ]
    base = repository.head or repository.empty_tree()
    command = ["diff-index", "--patch", "--find-renames", *GIT_DIFF_OPTIONS, base]
    patch = git_bytes(repository.root, *without_filters, *command, *repository.pathspec(path))
    changes = parse_patch(patch)
    warn_of_filtered_files(repository, changes, filters)
    return changes


def committed_path(repository: Repository, path: Path) -> Path:
    """The name that a file has in the last commit, which differs after a `git mv`."""
    root = repository.root
    if not path.is_file() or git_text(root, "ls-tree", repository.head, *repository.pathspec(path)):
        return path
    staged = ("diff-index", "--cached", "--find-renames", "--name-status", repository.head, "--")
    with suppress(NotFetchedError):
        for change in parse_name_status(git_bytes(root, *staged)):
            if root / change.path == path and is_allowed(root / change.old_path):
                return root / change.old_path
    return path


def new_file_content(file: Path) -> bytes:
    """As git would store it: of a link, that is only where it points."""
    try:
        if file.is_symlink():
            return os.fsencode(os.readlink(file))
        if file.is_dir():
            warn(f"{file} is a repository of its own. Give it as path to see its changes.")
        elif file.stat().st_size > MAX_NEW_FILE_BYTES:
            warn(f"{file} is new, and too big to show.")
        elif file.is_file():
            return file.read_bytes()
    except OSError as error:
        warn(f"Skipped the text of {file}: {error.strerror}")
    return b""


def untracked_changes(repository: Repository, path: Path) -> Iterator[FileChange]:
    listing = ("ls-files", "-z", "--others", "--exclude-standard", *repository.pathspec(path))
    size = 0
    for name in filter(None, git_text(repository.root, *listing).split("\0")):
        CALL.get().check()
        content = new_file_content(repository.root / name)
        is_binary = b"\0" in content[:GIT_BINARY_TEST_BYTES]
        diff = ""
        if content and not is_binary:
            text = source_text(content).replace("\r\n", "\n").removesuffix("\n")
            lines = text.split("\n")
            diff = "\n+".join([f"@@ -0,0 +1,{len(lines)} @@", *lines])
        size += len(diff)
        check_git_output_size(size)
        yield FileChange(name, "added", name, diff, is_binary=is_binary, is_untracked=True)


def uncommitted_changes(repository: Repository, path: Path) -> list[FileChange]:
    if not repository.head:
        warn(f"{repository.root} has no commits yet, so every file is new.")
    if path == repository.root and (path / ".gitmodules").exists():
        warn("Edits inside submodules are not listed. Give a submodule as path to see them.")
    return [*tracked_changes(repository, path), *untracked_changes(repository, path)]
