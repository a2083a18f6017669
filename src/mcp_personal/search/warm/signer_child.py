"""What runs in a signer's process: it reads files, and makes segments of their signatures."""

import os
import pickle
import stat
import sys
import time
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from mcp_personal.core.text_files import UTF16_MARKS
from mcp_personal.search.warm.segments import Segment
from mcp_personal.search.warm.signatures import text_signature
from mcp_personal.search.warm.stamps import NO_STAMP, lasting_stamp

MAX_SIGNED_BYTES = 32_000_000
BINARY_HEAD_BYTES = 8_192  # With a NUL in these, rg reads no further.
SIGNED_PIECE_BYTES = 1 << 18
NON_ASCII_BYTES = bytes(range(128, 256))
SEGMENT_BYTES = 1_400_000  # Larger ones take a signer more memory, and more of them slow a search.
SEGMENT_FILES = 4_096
SIGNER_NICENESS = 10


class SearchedText:
    """What rg would search of an open file, in pieces. `has_nul` is known after the last."""

    def __init__(self, descriptor: int) -> None:
        self.read = partial(os.read, descriptor, SIGNED_PIECE_BYTES)
        self.head = self.read()
        self.is_utf16 = self.head.startswith(UTF16_MARKS)
        self.is_binary = not self.is_utf16 and self.head.find(b"\0", 0, BINARY_HEAD_BYTES) >= 0
        self.has_nul = self.is_binary

    def __iter__(self) -> Iterator[bytes]:
        piece = self.head
        if self.is_binary:
            yield piece[:BINARY_HEAD_BYTES]
            return
        if self.is_utf16:
            piece = b"".join([piece, *iter(self.read, b"")]).decode("utf-16", "replace").encode()
        while piece:
            following = self.read()
            end = len(piece.rstrip(NON_ASCII_BYTES) if following else piece)  # Cuts no character.
            self.has_nul |= b"\0" in piece
            yield piece[:end]
            piece = piece[end:] + following


def file_signature(path: str, status: os.stat_result) -> tuple[Any, bool] | None:
    """A file's signature and whether it is free of NULs, or None if a signature would not do."""
    # A write through another hard link gives no notice here.
    if not stat.S_ISREG(status.st_mode) or status.st_nlink > 1:
        return None
    # Without O_NONBLOCK, a pipe that has just taken the file's place would block.
    flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    descriptor = os.open(path, flags)
    try:
        text = SearchedText(descriptor)
        size = BINARY_HEAD_BYTES if text.is_binary else status.st_size
        return None if size > MAX_SIGNED_BYTES else (text_signature(text, size), not text.has_nul)
    finally:
        os.close(descriptor)


class SegmentDraft:
    """The signatures of one width that wait to become a segment."""

    def __init__(self) -> None:
        self.paths: list[str] = []
        self.stamps, self.inodes = array("q"), array("Q")
        self.columns: list[Any] = []  # Each holds eight signatures, one in each bit of its bytes.

    def add(self, path: str, stamp: int, inode: int, signature: Any) -> None:
        if place := len(self.paths) % 8:
            self.columns[-1] |= signature.view("u1") * (1 << place)
        else:
            self.columns.append(signature.view("u1"))
        self.paths.append(path)
        self.stamps.append(stamp)
        self.inodes.append(inode % 2**64)  # ReFS has longer ones.

    def is_full(self) -> bool:
        most_files = min(SEGMENT_FILES, 8 * (SEGMENT_BYTES // len(self.columns[0])))
        return len(self.paths) >= most_files and not len(self.paths) % 8

    def segment(self, is_text: bool) -> Segment:
        import numpy

        name = f"{time.time_ns():020}-{os.urandom(4).hex()}"
        width_bits, rows = len(self.columns[0]).bit_length() - 1, numpy.array(self.columns).T
        return Segment(
            name, self.paths, self.stamps, self.inodes, width_bits, is_text, rows.tobytes()
        )


def signed_segments(paths: Sequence[str], root: str = "") -> Iterator[Segment]:
    """A file that has no signature gets one with every bit set, so that each search reads it."""
    import numpy

    drafts: dict[tuple[int, bool], SegmentDraft] = defaultdict(SegmentDraft)
    for path in paths:
        signed, stamp, inode = None, NO_STAMP, 0
        with suppress(OSError):
            status = os.lstat(root + path)
            stamp, inode = lasting_stamp(status), status.st_ino
            signed = file_signature(root + path, status)
        signature, is_text = signed or (numpy.ones(8, bool), False)
        key = len(signature), is_text
        drafts[key].add(path, stamp, inode, signature)
        if drafts[key].is_full():
            yield drafts.pop(key).segment(is_text)
    for width, is_text in list(drafts):
        yield drafts.pop((width, is_text)).segment(is_text)


def lower_priority() -> None:
    """Linux may share the processor among sessions first, and a child has a session of its own."""
    if sys.platform != "win32":
        os.nice(SIGNER_NICENESS)
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(SIGNER_NICENESS))


def run_signer() -> None:
    """Paths on stdin, segments on stdout."""
    import numpy  # noqa: F401  Before the priority falls, so that a small job ends soon.

    root, paths = pickle.load(sys.stdin.buffer)
    lower_priority()
    for segment in signed_segments(paths, os.path.join(root, "")):
        pickle.dump(segment, sys.stdout.buffer)
        sys.stdout.flush()
