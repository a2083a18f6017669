"""Where a caller's path leads, and whether the server may go there."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Annotated

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief

ConfirmRoot = Annotated[bool, "Allow searching /."]
FOLDER_FLAGS: list[str] = []
MAX_COMPARED_NAMES = 5_000
MIN_NAME_LIKENESS = 0.8


def with_drive(text: str) -> str:
    """`C:/a` for `/c/a`, `/cygdrive/c/a`, `/mnt/c/a` and `/c:/a`, as Git Bash, Cygwin, WSL and
    URLs write it."""
    start = r"^/(?:cygdrive/|mnt/)?([A-Za-z]):?(?:[/\\]|$)"
    return re.sub(start, lambda drive: f"{drive[1].upper()}:/", text)


def expand_path(text: str) -> str:
    """A path as people type it, as the system takes it."""
    if sys.platform == "win32" and os.path.isdir(with_drive(text)[:3]):
        text = with_drive(text)
    return os.path.expanduser(text)


def set_folders(folders: Sequence[str]) -> None:
    FOLDER_FLAGS[:] = folders
    for folder in allowed_folders():
        if not folder.is_dir():
            raise ToolError(f"{folder} is no folder. Check --folder and MCP_FOLDERS.")


@cache
def resolve_folders(*folders: str) -> list[Path]:
    """Resolved once, so that a folder which is later swapped for a link leads nowhere new."""
    return [Path(os.path.realpath(expand_path(folder))) for folder in folders if folder]


def allowed_folders() -> list[Path]:
    """The folders that confine the server. With none, it may go anywhere."""
    return resolve_folders(*FOLDER_FLAGS or os.environ.get("MCP_FOLDERS", "").split(os.pathsep))


def is_allowed(path: str | bytes | Path) -> bool:
    """Whether a path lies in an allowed folder once links are resolved. Only this decides."""
    if not (folders := allowed_folders()):
        return True
    real = Path(os.fsdecode(os.path.realpath(path)))
    # At a loop of links realpath stops resolving, and so may leave a later link in the path.
    is_resolved = os.path.realpath(real) == str(real)
    return is_resolved and any(real.is_relative_to(folder) for folder in folders)


def base_folder() -> str:
    """Where relative paths start. Empty for the working folder."""
    if folders := allowed_folders():
        return str(folders[0])
    project, call = os.environ.get("CLAUDE_PROJECT_DIR"), CALL.get(None)
    if project and call and call.served:
        here = Path.cwd()
        if here in (here.parent, Path.home().resolve()):
            return project
    return ""


def resolve_path(text: str) -> Path:
    """A caller's path, made absolute and free of links. It need not exist."""
    path = Path(os.path.realpath(os.path.join(base_folder(), expand_path(text))))
    if not is_allowed(path):
        folders = ", ".join(map(str, allowed_folders()))
        raise ToolError(
            f"{brief(text, 300)} is outside the allowed folders: {folders}. "
            "Give a path inside them, or ask the user to add a --folder."
        )
    return path


def existing_path(text: str) -> Path:
    path = resolve_path(text)
    if path.exists():
        return path
    meant = respelt_path(path)
    advice = f"Did you mean {meant}?" if meant else "Check its spelling, or make it absolute."
    raise ToolError(f"Path does not exist: {path}. {advice}")


def respelt_path(path: Path) -> Path | None:
    """An existing path in which each name is the given one, or is spelt much like it."""
    from difflib import get_close_matches

    found = Path(path.anchor)
    for name in path.parts[1:]:
        if not os.path.exists(found / name):
            names: dict[str, str] = {}
            if is_allowed(found):
                with suppress(OSError), os.scandir(found) as entries:
                    names = {e.name.casefold(): e.name for e in islice(entries, MAX_COMPARED_NAMES)}
            if not (
                close := get_close_matches(name.casefold(), sorted(names), 1, MIN_NAME_LIKENESS)
            ):
                return None
            name = names[close[0]]
        found /= name
    return found if is_allowed(found) and os.path.exists(found) else None


def guard_root(path: Path, confirm_root: bool) -> None:
    if path == path.parent and not confirm_root:
        raise ToolError(
            "Searching from root directory (/) is likely incorrect and could be very slow. "
            "Give a narrower path, or set confirm_root=true (--confirm-root)."
        )


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "mcp-personal"
