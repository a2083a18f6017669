"""What fd's and rg's walks share: where they start, what they skip, and where they may not go."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, islice, takewhile
from pathlib import Path
from typing import NamedTuple

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.search.programs.patterns import globs_in
from mcp_personal.system.paths import (
    allowed_folders,
    existing_path,
    guard_root,
    is_allowed,
    resolve_path,
)
from mcp_personal.system.processes import record_blocks

MAX_PATHS = 2_000_000
SKIPPED_FOLDERS = (
    "node_modules",
    "__pycache__",
    ".pytest_cache",
    ".venv",
    "venv",
    ".next",
    ".nuxt",
)


class Walk(NamedTuple):
    """Which of the files that are skipped by default a walk should include."""

    hidden: bool = False
    no_ignore: bool = False
    follow_links: bool = False

    def words(self, root: Path, exclude: str) -> list[str]:
        """Arguments for fd or rg. `exclude` is the start of their flag that skips a glob."""
        words = ["--hidden", "--follow"] if self.follow_links else ["--hidden"]
        globs = [".git"]
        if self.no_ignore:
            words.append("--no-ignore")
        elif is_in_skipped_folder(root):
            words.append("--no-ignore-vcs")  # A virtual environment's .gitignore hides all of it.
        else:
            globs += [f"{folder}/" for folder in SKIPPED_FOLDERS]
        if not self.hidden:
            globs.append(".*")  # Unlike their own rule, no `!.name` in an ignore file undoes this.
        return words + [exclude + glob for glob in globs]

    def is_watchable(self, root: Path) -> bool:
        """Whether it enters only such folders as a watched tree has watches on."""
        return self == DEFAULT_WALK and not is_in_skipped_folder(root)

    def may_leave_folders(self) -> bool:
        return self.follow_links and bool(allowed_folders())


DEFAULT_WALK = Walk()


def is_in_skipped_folder(root: Path) -> bool:
    folders = takewhile(lambda folder: not os.path.exists(folder / ".git"), [root, *root.parents])
    return any(folder.name in SKIPPED_FOLDERS for folder in folders)


def search_root(path: str, confirm_root: bool) -> Path:
    if "*" in path and not os.path.exists(glob := resolve_path(path)):
        folder = Path(*takewhile(lambda part: "*" not in part, glob.parts))
        raise ToolError(f"path takes no glob. Give {folder} as path, and the rest as a pattern.")
    root = existing_path(path)
    guard_root(root, confirm_root)
    if not root.is_dir() and not root.is_file():
        raise ToolError(f"{root} is a pipe, socket or device. Give a folder or a regular file.")
    if not os.access(root, os.R_OK):
        raise ToolError(f"Permission denied: {root}. Give a path that this user can read.")
    return root


def excluded_globs(exclude: Sequence[str] | None, root: Path) -> list[str]:
    globs = (glob for text in exclude or [] for glob in globs_in(text, root))
    return [glob.removeprefix("!") for glob in globs]


def sorted_paths(paths: Iterable[str]) -> list[str]:
    found = list(islice(paths, MAX_PATHS + 1))
    if len(found) > MAX_PATHS:
        raise ToolError(f"There are over {MAX_PATHS:,} files here. Give a narrower path.")
    return sorted(found)


def keep_paths(listing: Iterable[bytes], test: Callable[[str], bool]) -> Iterator[bytes]:
    """A program's NUL-ended listing, less the paths that fail `test`."""
    for block in record_blocks(listing):
        if kept := "".join(f"{path}\0" for path in block.split("\0") if test(path)):
            yield kept.encode(errors="surrogateescape")


def inside_test(root: Path) -> Callable[[str], bool]:
    """Tests whether a path below `root` stays in the allowed folders at every step."""

    @cache
    def folder_is_inside(folder: str) -> bool:
        return not folder or is_inside(folder)

    def is_inside(path: str) -> bool:
        path = path.rstrip("/")
        full = os.path.join(root, path)
        leads_outside = os.path.islink(full) and not is_allowed(full)
        return not leads_outside and folder_is_inside(path.rpartition("/")[0])

    return is_inside


def hide_outside_problems(output: Iterator[bytes], root: Path) -> Iterator[bytes]:
    """Pass on a walk's output, but drop its warnings about paths outside the allowed folders."""
    warn("Any link that leads outside the allowed folders was left out.")
    warnings = CALL.get().warnings
    earlier = len(warnings)
    for chunk in output:
        yield chunk
        earlier = len(warnings)
    is_inside, start = inside_test(root), f"Skipped {os.path.join(root, '')}"
    for warning in list(warnings)[earlier:]:
        # The path ends at one of the colons.
        paths = accumulate(warning.removeprefix(start).split(": "), "{}: {}".format)
        if not warning.startswith(start) or not all(map(is_inside, paths)):
            del warnings[warning]
