"""Reads the ignore rules that hold for a tree but lie where its watches do not reach."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

IGNORE_FILES = (".gitignore", ".ignore", ".rgignore", ".fdignore")
REPOSITORY_MARKS = (".git", ".jj")  # A .gitignore counts only below one of these.


def rule_text(path: str) -> str | None:
    """A file's text. None if nothing is there, and "" if it is no file that can be read."""
    if not os.access(path, os.F_OK):
        return None
    with suppress(OSError):
        if os.path.isfile(path):  # A pipe would block.
            with open(path, "rb") as file:
                return os.fsdecode(file.read())
    return ""


def rule_files_above(root: Path) -> list[str]:
    names = IGNORE_FILES + REPOSITORY_MARKS
    return [os.path.join(folder, name) for folder in root.parents for name in names]


def user_rule_files() -> Iterator[str]:
    """The user's own ignore files, and the git settings that say where one is."""
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    yield from (f"{config}/git/ignore", f"{config}/fd/ignore")
    named = filter(None, map(os.environ.get, ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")))
    for path in (
        os.path.expanduser("~/.gitconfig"),
        f"{config}/git/config",
        "/etc/gitconfig",
        *named,
    ):
        settings = re.findall(r'(?im)^\s*excludesfile\s*=\s*"?(.*?)"?\s*$', rule_text(path) or "")
        yield from map(os.path.expanduser, settings)


def git_exclude_file(mark: str) -> str:
    """Where the repository at a `.git` keeps its private rules. A worktree's lie elsewhere."""
    pointer = (rule_text(mark) or "").removeprefix("gitdir:").strip()
    own = os.path.join(os.path.dirname(mark), pointer) if pointer else mark
    return os.path.join(own, (rule_text(f"{own}/commondir") or "").strip(), "info/exclude")


def current_rules(rule_files: Iterable[str]) -> dict[str, str]:
    """The text of those files that exist, of their repositories' rules, and of the user's."""
    paths = [*rule_files, *user_rule_files()]
    paths += [git_exclude_file(p) for p in paths if p.endswith("/.git") and os.access(p, os.F_OK)]
    return {path: text for path in paths if (text := rule_text(path)) is not None}
