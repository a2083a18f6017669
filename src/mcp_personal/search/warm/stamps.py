"""Tells whether a file has changed from its size, times and inode, as git's index does."""

import os
import time

NO_STAMP = 0  # No file has this one.
# Some file systems count time in steps this long, so a second write may leave the times alone.
CLOCK_STEP_SECONDS = 2


def status_stamp(status: os.stat_result) -> int:
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def lasting_stamp(status: os.stat_result) -> int:
    """A stamp that any later write will change, or `NO_STAMP` for a file just written."""
    now = time.time()
    age = min(abs(now - status.st_mtime), abs(now - status.st_ctime))
    return status_stamp(status) if age > CLOCK_STEP_SECONDS else NO_STAMP


def has_stamp(file: str, stamp: int) -> bool:
    try:
        return status_stamp(os.lstat(file)) == stamp
    except OSError:
        return False
