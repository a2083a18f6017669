"""Writing a file for the user, so that it appears whole or not at all."""

import errno
import os
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.system.paths import existing_path

PARTIAL_PREFIX = ".mcp-partial-"
ABANDONED_SECONDS = 3_600


class NameTakenError(ToolError):
    """Another file has the name. It may have appeared while this one was being made."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} already exists. Name a new file.")


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """Keep other servers from naming a file in the folder meanwhile, and then save the name."""
    if sys.platform == "win32" or not os.access(folder, os.R_OK):
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems lock no folders.
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                CALL.get().check()
                time.sleep(0.002)
        yield
        with suppress(OSError):  # Nor do all sync them.
            os.fsync(handle)
    finally:
        os.close(handle)


def take_free_name(partial: Path, path: Path, side_files: Sequence[str]) -> None:
    if path.exists():
        raise NameTakenError(path)
    for suffix in side_files:
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    try:
        os.link(partial, path)  # Unlike a rename, it fails if the name is taken.
    except FileExistsError:
        raise NameTakenError(path) from None
    except OSError:  # FAT has no links.
        partial.rename(path)


def replace_file(partial: Path, path: Path) -> None:
    if not os.access(path, os.W_OK):  # A rename would not ask.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    shutil.copymode(path, partial)
    partial.replace(path)


def remove_abandoned_files(folder: Path) -> None:
    """Only a kill leaves a partial file behind."""
    for partial in folder.glob(".mcp-*partial-*"):
        with suppress(OSError):
            if time.time() - partial.lstat().st_mtime > ABANDONED_SECONDS:
                partial.unlink()


@contextmanager
def output_file(
    path: Path, *, may_replace: bool = False, side_files: Sequence[str] = ()
) -> Iterator[Path]:
    """A hidden, empty file, which becomes `path` if the block ends without an error.

    `side_files` are the suffixes of files that belong to one of this kind, such as SQLite's `-wal`.
    Those that an earlier file of the same name left are removed.
    """
    if path.exists() and not may_replace:
        raise NameTakenError(path)
    remove_abandoned_files(existing_path(str(path.parent)))
    partial = path.with_name(PARTIAL_PREFIX + os.urandom(8).hex())
    try:
        partial.touch(0o644, exist_ok=False)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        with folder_lock(path.parent):
            CALL.get().check()
            if may_replace and path.exists():
                replace_file(partial, path)
            else:
                take_free_name(partial, path, side_files)
    except OSError as error:
        if error.filename and os.fsdecode(error.filename) != str(partial):
            raise  # It is about another file, such as one that the block reads.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        for suffix in ("", *side_files):
            with suppress(OSError):
                os.unlink(f"{partial}{suffix}")
