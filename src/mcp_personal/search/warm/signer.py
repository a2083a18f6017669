"""Reads files and makes their segments, in a child that shares neither the GIL nor memory."""

import os
import pickle
import stat
import subprocess
import sys
import time
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mcp_personal.core.calls import CALL
from mcp_personal.core.text_files import UTF16_MARKS
from mcp_personal.search.warm.folding import NON_ASCII_MARK, fold_bytes
from mcp_personal.search.warm.kept_tree import UnindexableError
from mcp_personal.search.warm.segments import Segment
from mcp_personal.search.warm.signatures import text_signature
from mcp_personal.search.warm.stamps import NO_STAMP, lasting_stamp
from mcp_personal.system.processes import child_process, kill

MAX_SIGNED_BYTES = 32_000_000
BINARY_HEAD_BYTES = 8_192  # With a NUL in these, rg reads no further.
SEGMENT_BYTES = 1 << 21
SEGMENT_FILES = 4_096
SIGNER_NICENESS = 10
SIGNER_FILE_TIME = os.path.getmtime(__file__)


class SignedFile(NamedTuple):
    path: str
    stamp: int
    inode: int
    packed_bits: Any


def open_at_once(path: str, flags: int) -> int:
    """A pipe that has just taken a file's place would block."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def searched_text(path: str, status: os.stat_result) -> bytes | None:
    """What rg would search of a file, or None if a signature would not do."""
    # A write through another hard link gives no notice here.
    if not stat.S_ISREG(status.st_mode) or status.st_nlink > 1:
        return None
    with open(path, "rb", 0, opener=open_at_once) as file:
        text = file.read(BINARY_HEAD_BYTES)
        is_utf16 = text.startswith(UTF16_MARKS)
        if is_utf16 or b"\0" not in text:
            if status.st_size > MAX_SIGNED_BYTES:
                return None
            text += file.readall()
    return text.decode("utf-16", "replace").encode() if is_utf16 else text


def marked_fold(text: bytes) -> bytes:
    return fold_bytes(text) + (b"" if text.isascii() else NON_ASCII_MARK)


def new_segment(files: Sequence[SignedFile], width: int, is_text: bool) -> Segment:
    import numpy

    paths, stamps, inodes, signatures = zip(*files, strict=True)
    columns = numpy.zeros(((len(files) + 7) // 8, width), numpy.uint8)
    for number, packed in enumerate(signatures):
        columns[number // 8] |= numpy.unpackbits(packed) * numpy.uint8(1 << number % 8)
    name = f"{time.time_ns():020}-{os.urandom(4).hex()}"
    about_files = list(paths), array("q", stamps), array("Q", inodes)
    return Segment(name, *about_files, width.bit_length() - 1, is_text, columns.T.tobytes())


def signed_segments(paths: Sequence[str]) -> Iterator[Segment]:
    """A file that has no signature gets one with every bit set, so that each search reads it."""
    import numpy

    batches: dict[tuple[int, bool], list[SignedFile]] = defaultdict(list)
    for path in paths:
        text, stamp, inode = None, NO_STAMP, 0
        with suppress(OSError):
            status = os.lstat(path)
            stamp, inode = lasting_stamp(status), status.st_ino % 2**64  # ReFS has longer ones.
            text = searched_text(path, status)
        bits = numpy.ones(8, bool) if text is None else text_signature(marked_fold(text))
        key = (len(bits), text is not None and b"\0" not in text)
        batches[key].append(SignedFile(path, stamp, inode, numpy.packbits(bits)))
        if len(batches[key]) == min(SEGMENT_FILES, max(8, 8 * SEGMENT_BYTES // len(bits))):
            yield new_segment(batches.pop(key), *key)
    for key in list(batches):
        yield new_segment(batches.pop(key), *key)


def lower_priority() -> None:
    """Linux may share the processor among sessions first, and a child has a session of its own."""
    if sys.platform != "win32":
        os.nice(SIGNER_NICENESS)
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(SIGNER_NICENESS))


def run_signer() -> None:
    """The child process: paths on stdin, segments on stdout."""
    import numpy  # noqa: F401  Before the priority falls, so that a small job ends soon.

    root, paths = pickle.load(sys.stdin.buffer)
    os.chdir(root)
    lower_priority()
    for segment in signed_segments(paths):
        pickle.dump(vars(segment), sys.stdout.buffer)
        sys.stdout.flush()


def signer_command() -> list[str]:
    """Runs this very file, be it a module or a whole script, and imports nothing from the tree."""
    code = "import runpy, sys; runpy.run_path(sys.argv[1])['run_signer']()"
    return [sys.executable, "-P", "-c", code, os.path.abspath(__file__)]


def segments_from_child(root: Path, paths: Sequence[str]) -> Iterator[Segment]:
    if os.path.getmtime(__file__) != SIGNER_FILE_TIME:  # It might hash in another way now.
        raise UnindexableError("The server's script has changed. Start the server again.")
    options: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    options["env"] = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    if sys.platform == "win32":
        options["creationflags"] = subprocess.BELOW_NORMAL_PRIORITY_CLASS
    with (
        child_process(signer_command(), **options) as child,
        CALL.get().on_stop(partial(kill, child)),
    ):
        assert child.stdin and child.stdout
        pickle.dump((root, paths), child.stdin)
        child.stdin.close()
        left = len(paths)
        while left:
            segment = Segment(**pickle.load(child.stdout))
            left -= len(segment.paths)
            yield segment
