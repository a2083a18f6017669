"""Tells local disks from network and FUSE mounts, where a change can go unseen for a while."""

import os
import re
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

# On these, every change passes through this kernel. On network and FUSE mounts, some do not.
LOCAL_FILE_SYSTEMS = "bcachefs btrfs ext2 ext3 ext4 f2fs overlay tmpfs xfs zfs"


def mount_table() -> bytes:
    """What is mounted where, on Linux."""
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


def are_local(mounts: dict[str, str]) -> bool:
    return bool(mounts) and set(mounts.values()) <= set(LOCAL_FILE_SYSTEMS.split())


def is_on_local_disk(root: Path) -> bool:
    if sys.platform == "win32":
        return not root.drive.startswith("\\\\")  # A mapped drive resolves to such a path.
    if sys.platform == "linux":
        return are_local(mounts_holding(root, mount_table()))
    return root.stat().st_dev == Path.home().stat().st_dev
