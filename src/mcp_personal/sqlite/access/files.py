"""Files as SQLite's callers need them: as a URI, as changed or not, and one call at a time."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath, PureWindowsPath
from typing import NamedTuple
from urllib.parse import quote

from mcp_personal.core.calls import CALL

CLOCK_TICK_NANOSECONDS = 20_000_000
FILE_TURNS: dict[Path | None, threading.Lock] = {}


def sqlite_file_uri(path: PurePath) -> str:
    """The URI of an absolute path. `as_uri` would make a UNC server the host, which SQLite refuses.

    The VFS is named because an attached file would otherwise inherit an in-memory database's.
    """
    text, vfs = path.as_posix(), "unix"
    if isinstance(path, PureWindowsPath):
        text, vfs = re.sub(r"^//\?/", "", re.sub(r"^//\?/UNC/", "//", text)), "win32"
    rooted = text if text.startswith("/") else f"/{text}"
    return f"file://{quote(rooted, safe='/:', errors='surrogateescape')}?vfs={vfs}"


class FileStamp(NamedTuple):
    """A file's identity, size and times. They change when it is written to or replaced."""

    device: int
    inode: int
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, path: Path) -> "FileStamp":
        stat = path.stat()
        return cls(stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)

    def is_settled(self) -> bool:
        """Whether the file is old enough for its next write to get a different time."""
        tick = CLOCK_TICK_NANOSECONDS if self.changed % 10**9 else 2 * 10**9  # As on FAT.
        return abs(time.time_ns() - self.changed) > tick


@contextmanager
def turn_with(path: Path | None) -> Iterator[None]:
    """Let one call at a time write or load a file. Left to SQLite, the others would time out."""
    lock = FILE_TURNS.setdefault(path, threading.Lock())
    while not lock.acquire(timeout=0.05):
        CALL.get().check()
    try:
        yield
    finally:
        lock.release()
