"""Notices of changed files, from Linux's inotify.

The kernel queues a notice before the call that made the change returns. So whoever drains the
queue has heard of every change that finished before.
"""

import os
import re
import struct
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

# From <sys/inotify.h>.
IN_WRITES = 0x2 | 0x8  # MODIFY, CLOSE_WRITE
IN_ENTRIES = 0x4 | 0x40 | 0x80 | 0x100 | 0x200  # ATTRIB, MOVED_FROM, MOVED_TO, CREATE, DELETE
IN_LOST = 0x2000 | 0x4000  # UNMOUNT, Q_OVERFLOW
IN_REAL_FOLDER = 0x1000000 | 0x2000000  # ONLYDIR, DONT_FOLLOW
IN_ISDIR = 0x40000000
INOTIFY_EVENT = "iIII"  # The watch, the mask, a cookie, and the length of the name that follows.

# On these, every change passes through this kernel. On network and FUSE mounts, some do not.
LOCAL_FILE_SYSTEMS = "bcachefs btrfs ext2 ext3 ext4 f2fs overlay tmpfs xfs zfs"


class NoticesLostError(Exception):
    """Something changed, and there is no telling what."""


class Notice(NamedTuple):
    """A change to an entry of a watched folder or, with no name, to the folder itself."""

    watch: int
    name: str
    is_folder: bool
    only_written: bool


class NoticeQueue:
    """One inotify instance. A watch covers the entries of one folder, not those below."""

    def __init__(self) -> None:
        import ctypes

        self.libc = ctypes.CDLL(None, use_errno=True)
        self.descriptor = self.checked(self.libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))

    @staticmethod
    def checked(result: int) -> int:
        from ctypes import get_errno

        if result < 0:
            raise OSError(get_errno(), f"inotify: {os.strerror(get_errno())}")
        return result

    def watch(self, folder: str) -> int:
        """The number that this folder's notices will carry. At the watch limit, ENOSPC."""
        mask = IN_WRITES | IN_ENTRIES | IN_REAL_FOLDER
        return self.checked(self.libc.inotify_add_watch(self.descriptor, os.fsencode(folder), mask))

    def unwatch(self, watch: int) -> None:
        self.libc.inotify_rm_watch(self.descriptor, watch)  # Fails only if it is gone already.

    def drain(self) -> set[Notice]:
        """The notices that are queued now. Later ones wait, so a busy writer cannot hold us."""
        import fcntl
        import termios

        (size,) = struct.unpack("i", fcntl.ioctl(self.descriptor, termios.FIONREAD, bytes(4)))
        events = os.read(self.descriptor, size) if size else b""
        notices, end = set(), 0
        while end < len(events):
            watch, mask, _, length = struct.unpack_from(INOTIFY_EVENT, events, end)
            end += struct.calcsize(INOTIFY_EVENT) + length
            if mask & IN_LOST:
                raise NoticesLostError
            name = os.fsdecode(events[end - length : end].rstrip(b"\0"))
            notices.add(Notice(watch, name, bool(mask & IN_ISDIR), bool(mask & IN_WRITES)))
        return notices

    def close(self) -> None:
        os.close(self.descriptor)


def watch_limit() -> int:
    """How many folders all of this user's programs may watch together."""
    return int(Path("/proc/sys/fs/inotify/max_user_watches").read_text())


def mount_table() -> bytes:
    """What is mounted where, or nothing on a system that has no inotify."""
    if sys.platform == "linux":
        with suppress(OSError):
            return Path("/proc/self/mounts").read_bytes()
    return b""


@lru_cache(maxsize=16)
def mounts_holding(root: Path, table: bytes) -> dict[str, str]:
    """The type of each file system that holds a part of the tree, by its mount point."""
    types = {}
    for line in table.splitlines():
        _, point, kind, *_ = line.split(b" ")
        point = re.sub(rb"\\([0-7]{3})", lambda octal: bytes([int(octal[1], 8)]), point)
        types[os.path.join(os.fsdecode(point), "")] = kind.decode()
    folder = os.path.join(root, "")
    nearest = max((point for point in types if folder.startswith(point)), key=len, default=None)
    return {p: kind for p, kind in types.items() if p == nearest or p.startswith(folder)}


def gives_notices(mounts: dict[str, str]) -> bool:
    return bool(mounts) and set(mounts.values()) <= set(LOCAL_FILE_SYSTEMS.split())
