"""Notices of changed files, from Linux's inotify.

The kernel queues a notice before the call that made the change returns. So whoever drains the
queue has heard of every change that finished before.
"""

import errno
import os
import struct
from pathlib import Path
from typing import NamedTuple

# From <sys/inotify.h>.
IN_WRITES = 0x2 | 0x8  # MODIFY, CLOSE_WRITE
IN_ENTRIES = 0x4 | 0x40 | 0x80 | 0x100 | 0x200  # ATTRIB, MOVED_FROM, MOVED_TO, CREATE, DELETE
IN_LOST = 0x2000 | 0x4000  # UNMOUNT, Q_OVERFLOW
IN_REAL_FOLDER = 0x1000000 | 0x2000000  # ONLYDIR, DONT_FOLLOW
IN_ISDIR = 0x40000000
INOTIFY_EVENT = "iIII"  # The watch, the mask, a cookie, and the length of the name that follows.


class NoticesLostError(Exception):
    """Something changed, and there is no telling what."""


class WatchLimitError(Exception):
    """There are no more watches to be had."""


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
            code = get_errno()
            if code in (errno.ENOSPC, errno.EMFILE):
                raise WatchLimitError("The system's limit on watches is reached.")
            raise OSError(code, f"inotify: {os.strerror(code)}")
        return result

    def watch(self, folder: str) -> int:
        """The number that this folder's notices will carry."""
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
