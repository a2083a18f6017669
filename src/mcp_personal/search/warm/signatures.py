"""Signatures of files' text: making them in a child process, and looking strings up in them.

A signature has one bit set for the hash of each run of three, and of five, bytes in the folded
text. A file can hold a string only if all of the string's bits are set. Signatures of one width
are stored turned on their side, so a look-up reads one short row for each of those bits.
"""

import os
import pickle
import stat
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mcp_personal.core.text_files import UTF16_MARKS
from mcp_personal.search.warm.file_lists import select_by_bits
from mcp_personal.search.warm.folding import NON_ASCII_MARK, fold_bytes

GRAM_SIZES = (5, 3)
GRAM_MULTIPLIER = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio, as in Fibonacci hashing.
MIN_WIDTH_BITS, MAX_WIDTH_BITS = 9, 22
MAX_FILL = 0.4  # A fuller signature is smaller, and lets more files through.
MAX_SIGNED_BYTES = 32_000_000
BINARY_HEAD_BYTES = 8_192  # With a NUL in these, rg reads no further.
GRAMS_AT_ONCE = 16_384  # So that the hashes stay in the processor's cache.
SEGMENT_BYTES = 1 << 21
SEGMENT_FILES = 4_096
SIGNER_NICENESS = 10


class Segment(NamedTuple):
    """Signatures of one width. Row `n` has bit `n` of each, in the order of `paths`."""

    paths: list[str]
    inodes: list[int]
    rows: bytes
    width_bits: int
    is_text: bool  # Known to have no NUL, so rg reads it alike whether named or met on a walk.

    def holding(self, choices: Sequence[Sequence[int]]) -> Iterator[str]:
        """The files that have the bits for all the hashes of any one choice."""
        row_size, found = len(self.rows) >> self.width_bits, 0
        for hashes in choices:
            files = -1
            for code in hashes:
                start = (code >> (64 - self.width_bits)) * row_size
                files &= int.from_bytes(self.rows[start : start + row_size], "little")
                if not files:
                    break
            found |= files
        return select_by_bits(self.paths, found)


def gram_multiplier(size: int) -> int:
    """Multiplying by this hashes the first `size` bytes of eight, and pushes out the rest."""
    return (GRAM_MULTIPLIER << (64 - 8 * size)) % 2**64


def gram_hashes(strings: Sequence[bytes]) -> list[int]:
    return [
        int.from_bytes(string[start : start + size], "little") * gram_multiplier(size) % 2**64
        for size in GRAM_SIZES
        for string in strings
        for start in range(len(string) - size + 1)
    ]


def text_signature(folded: bytes) -> Any:
    """An array of booleans, whose length is a power of two that suits the text."""
    import numpy

    width_bits = min(max(MIN_WIDTH_BITS, (4 * len(folded)).bit_length()), MAX_WIDTH_BITS)
    bits = numpy.zeros(1 << width_bits, bool)
    words = numpy.ndarray(len(folded), "<u8", folded + bytes(8), strides=[1])  # They overlap.
    for start in range(0, len(folded), GRAMS_AT_ONCE):
        aligned = words[start : start + GRAMS_AT_ONCE].copy()
        for size in GRAM_SIZES:
            hashes = aligned * numpy.uint64(gram_multiplier(size))
            hashes >>= numpy.uint64(64 - width_bits)
            bits[hashes.view(numpy.int64)] = True
    while len(bits) > 1 << MIN_WIDTH_BITS and numpy.count_nonzero(bits) < MAX_FILL * len(bits) / 2:
        bits = bits.view(numpy.uint16) != 0  # Joins neighbours, as a hash one bit shorter would.
    return bits


def searched_text(path: str) -> tuple[bytes | None, int]:
    """What rg would search of a file, and its inode. No text, if a signature would not do."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb", 0) as file:
            status = os.fstat(file.fileno())
            # A write through another hard link gives no notice here.
            if not stat.S_ISREG(status.st_mode) or status.st_nlink > 1:
                return None, 0
            text = file.read(BINARY_HEAD_BYTES)
            is_utf16 = text.startswith(UTF16_MARKS)
            if is_utf16 or b"\0" not in text:
                if status.st_size > MAX_SIGNED_BYTES:
                    return None, 0
                text += file.readall()
    except OSError:
        return None, 0
    return text.decode("utf-16", "replace").encode() if is_utf16 else text, status.st_ino


def marked_fold(text: bytes) -> bytes:
    return fold_bytes(text) + (b"" if text.isascii() else NON_ASCII_MARK)


def signed_segments(paths: Sequence[str]) -> Iterator[Segment]:
    import numpy

    batches: dict[tuple[int, bool], list[tuple[str, int, Any]]] = defaultdict(list)

    def segment(width: int, is_text: bool) -> Segment:
        names, inodes, signatures = zip(*batches.pop((width, is_text)), strict=True)
        columns = numpy.zeros(((len(names) + 7) // 8, width), numpy.uint8)
        for number, packed in enumerate(signatures):
            columns[number // 8] |= numpy.unpackbits(packed) * numpy.uint8(1 << number % 8)
        rows = columns.T.tobytes()
        return Segment(list(names), list(inodes), rows, width.bit_length() - 1, is_text)

    for path in paths:
        text, inode = searched_text(path)
        bits = numpy.ones(8, bool) if text is None else text_signature(marked_fold(text))
        key = (len(bits), text is not None and b"\0" not in text)
        batches[key].append((path, inode, numpy.packbits(bits)))
        if len(batches[key]) == min(SEGMENT_FILES, max(8, 8 * SEGMENT_BYTES // len(bits))):
            yield segment(*key)
    for key in list(batches):
        yield segment(*key)


def lower_priority() -> None:
    """Linux may share the processor among sessions first, and a child has a session of its own."""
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
        pickle.dump(tuple(segment), sys.stdout.buffer)
        sys.stdout.flush()


def signer_command() -> list[str]:
    """Runs this very file, be it a module or a whole script, and imports nothing from the tree."""
    code = "import runpy, sys; runpy.run_path(sys.argv[1])['run_signer']()"
    return [sys.executable, "-P", "-c", code, os.path.abspath(__file__)]
