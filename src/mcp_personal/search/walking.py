"""What fd and rg are asked to walk and to skip."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile
from pathlib import Path
from unicodedata import normalize

from mcp_personal.core.errors import ToolError
from mcp_personal.search.flags import check_length
from mcp_personal.system.paths import existing_path, guard_root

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


def search_root(path: str, confirm_root: bool) -> Path:
    root = existing_path(path)
    guard_root(root, confirm_root)
    if not root.is_dir() and not root.is_file():
        raise ToolError(f"{root} is a pipe, socket or device. Give a folder or a regular file.")
    if not os.access(root, os.R_OK):
        raise ToolError(f"Permission denied: {root}. Give a path that this user can read.")
    return root


def walk_flags(root: Path, hidden: bool, no_ignore: bool, exclude: str) -> list[str]:
    """What fd and rg skip alike. `exclude` is the start of their flag that skips a glob."""
    outside_repository = takewhile(lambda f: not os.path.exists(f / ".git"), [root, *root.parents])
    inside = any(folder.name in SKIPPED_FOLDERS for folder in outside_repository)
    # A virtual environment ignores itself, with a .gitignore of its own.
    flags = ["--no-ignore"] if no_ignore else ["--no-ignore-vcs"] if inside else []
    globs = [".git", *(f"{folder}/" for folder in SKIPPED_FOLDERS if not flags)]
    # Hidden files are left out by a glob, which no `!.name` rule in an ignore file can undo.
    return [*flags, "--hidden", *(exclude + glob for glob in globs + [".*"] * (not hidden))]


def globs_in(text: str, root: Path) -> list[str]:
    """Globs as fd and rg read them, from a list as people write it: `./a/*.(c|h), *.py$`."""
    text = re.sub(
        r"\(([^()]*\|[^()]*)\)", lambda either: f"{{{either[1].replace('|', ',')}}}", text
    )
    parts = re.split(r"[,|](?![^{\[]*[}\]])", check_length("A glob", text))
    if not all("*" in part or "." in part for part in parts):  # As in `Smith, J*`.
        parts = [text]
    from_root = re.compile(rf"^(!?)(?:\.|{re.escape(str(root))})/")
    return [from_root.sub(r"\1/", glob) for part in parts if (glob := part.strip().rstrip("$"))]


def exclude_flags(exclude: Sequence[str] | None, root: Path) -> list[tuple[str, str]]:
    globs = (glob for text in exclude or [] for glob in globs_in(text, root))
    return [("--exclude", glob.removeprefix("!")) for glob in globs]


def sorted_paths(paths: Iterable[str]) -> list[str]:
    found = list(islice(paths, MAX_PATHS + 1))
    if len(found) > MAX_PATHS:
        raise ToolError(f"There are over {MAX_PATHS:,} files here. Give a narrower path.")
    return sorted(found)


def spellings(pattern: str, literal: bool = True) -> list[str]:
    """A pattern with its accents composed and, as macOS writes them, decomposed."""
    # In a class or before a repeat, one character cannot become two.
    if not literal and re.search(r"\[[^]]*[^\0-~]|[^\0-~][?*+{]", pattern):
        return [pattern]
    return list(dict.fromkeys([pattern, normalize("NFC", pattern), normalize("NFD", pattern)]))
