"""Keeps the segments of each tree's index in the user's cache, for later servers.

A segment is one file, which never changes: a checksum, a line of JSON, and the rows. Any server
may add or remove one at any time. A missing one only means that its files are signed again.
"""

import hashlib
import json
import os
import shutil
import time
import unicodedata
import zlib
from array import array
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mcp_personal.core.settings import Setting
from mcp_personal.search.warm.segments import Segment, StoredRows
from mcp_personal.search.warm.stamps import status_stamp
from mcp_personal.system.paths import cache_folder

INDEX_DISK_BUDGET = Setting("MCP_INDEX_DISK_MB", 1_000, may_be_zero=True)
STORE_FORMAT = 1  # Raise it with any change to folding, signatures, stamps or these files.
STORE_IDLE_SECONDS = 30 * 24 * 3_600
SEGMENT_ENDING = ".segment"
CHECKSUM_BYTES = 4


def segment_checksum(head: bytes, rows: bytes) -> bytes:
    return zlib.crc32(rows, zlib.crc32(head)).to_bytes(CHECKSUM_BYTES)


def stored_bytes(folder: Path) -> int:
    size = 0
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                size += entry.stat().st_size
    return size


class SegmentStore:
    """One tree's folder in the cache. With a budget of zero it reads and writes nothing."""

    def __init__(self, root: Path) -> None:
        key = ascii((STORE_FORMAT, unicodedata.unidata_version, str(root)))
        self.folder = cache_folder() / "trees" / hashlib.sha256(key.encode()).hexdigest()[:32]
        self.budget = INDEX_DISK_BUDGET.read() * 1e6

    def names(self) -> list[str]:
        """Its segments, the latest first."""
        files = self.folder.glob(f"*{SEGMENT_ENDING}") if self.budget else ()
        with suppress(OSError):
            return sorted((file.stem for file in files), reverse=True)
        return []

    def file_of(self, name: str) -> Path:
        return self.folder / f"{name}{SEGMENT_ENDING}"

    def load(self, name: str) -> Segment | None:
        """A segment whose rows stay on disk. One that is damaged is removed."""
        try:
            with open(self.file_of(name), "rb") as file:
                stamp = status_stamp(os.fstat(file.fileno()))
                checksum, head = file.read(CHECKSUM_BYTES), file.readline()
                is_whole = head and checksum == segment_checksum(head, file.read())
        except OSError:
            return None
        if not is_whole:
            self.remove(name)
            return None
        paths, stamps, inodes, width_bits, is_text = json.loads(head)
        rows = StoredRows(str(self.file_of(name)), CHECKSUM_BYTES + len(head), stamp)
        return Segment(
            name, paths, array("q", stamps), array("Q", inodes), width_bits, is_text, rows
        )

    def save(self, segment: Segment) -> Segment:
        """The same segment, with its rows on disk if there is room for them."""
        assert isinstance(segment.rows, bytes)
        files = [segment.paths, list(segment.stamps), list(segment.inodes)]
        head = f"{json.dumps([*files, segment.width_bits, segment.is_text])}\n".encode()
        parts = [segment_checksum(head, segment.rows), head, segment.rows]
        draft = self.folder / segment.name
        if not self.budget or not self.make_room(sum(map(len, parts))):
            return segment
        try:
            for folder in (self.folder.parent, self.folder):
                folder.mkdir(0o700, parents=True, exist_ok=True)
            with open(draft, "wb") as written:
                written.writelines(parts)
            with open(draft.replace(self.file_of(segment.name)), "rb") as file:
                stamp = status_stamp(os.fstat(file.fileno()))
        except OSError:
            with suppress(OSError):
                draft.unlink()
            return segment
        return replace(segment, rows=StoredRows(file.name, CHECKSUM_BYTES + len(head), stamp))

    def remove(self, name: str) -> None:
        with suppress(OSError):
            self.file_of(name).unlink()

    def mark_used(self) -> None:
        if self.budget:
            with suppress(OSError):
                os.utime(self.folder)
            self.make_room(0)

    def make_room(self, wanted: int) -> bool:
        """Remove other trees' stores that are old or in the way, the longest unused first."""
        room = self.budget - wanted - stored_bytes(self.folder)
        if room < 0:
            return False
        used_at = {}
        for folder in self.folder.parent.glob("*"):
            with suppress(OSError):
                used_at[folder] = folder.stat().st_mtime
        used_at.pop(self.folder, None)
        for folder in sorted(used_at, key=used_at.__getitem__, reverse=True):
            room -= stored_bytes(folder)
            if room < 0 or used_at[folder] < time.time() - STORE_IDLE_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
        return True
