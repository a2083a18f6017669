"""Fetching lines from a file by number, in memory that no line's length can raise."""

from bisect import bisect_left
from codecs import BOM_UTF8, iterdecode
from collections.abc import Iterator
from functools import lru_cache
from io import BytesIO
from itertools import accumulate
from tempfile import TemporaryFile
from typing import IO

from mcp_personal.core.calls import CALL
from mcp_personal.core.text import MAX_FIELD_CHARS
from mcp_personal.core.text_files import UTF16_MARKS, open_text, window
from mcp_personal.search.files.traits import file_head

INDEX_BLOCK_BYTES = 4_096
PIECE_BYTES = 1 << 20
FIELD_BYTES = 4 * MAX_FIELD_CHARS
MAX_OPEN_FILES = 16


def trim_line(text: str) -> str:
    """Strip a line for a JSON reply. A text reply keeps its indentation."""
    return text.rstrip() if CALL.get().as_text else text.strip()


def open_as_utf8(path: str) -> IO[bytes]:
    if not file_head(path).startswith(UTF16_MARKS):
        return open(path, "rb")
    copy = TemporaryFile()  # noqa: SIM115
    with open_text(path) as file:
        while text := file.read(PIECE_BYTES):
            copy.write(text.encode())
    copy.seek(0)
    return copy


class FileLines:
    """A file as rg sees it: lines count from 1, and offsets are in UTF-8 after any byte-order mark.

    The file is read once, as far as it is asked for, to count the line ends in each block.
    """

    def __init__(self, source: str | bytes) -> None:
        """`source` is a file's path, or a text in UTF-8."""
        self.file = BytesIO(source) if isinstance(source, bytes) else open_as_utf8(source)
        self.mark = len(BOM_UTF8) if self.file.read(3) == BOM_UTF8 else 0
        self.size = self.file.seek(0, 2) - self.mark
        self.ends_before = [0]  # For each block.
        self.line_starts = lru_cache(maxsize=2)(self.find_line_starts)

    def close(self) -> None:
        self.file.close()

    def read(self, start: int, end: int) -> bytes:
        self.file.seek(self.mark + start)
        return self.file.read(max(0, end - start))

    def index_more(self) -> bool:
        """Count the line ends of more blocks, if there are any: ever more at a time."""
        CALL.get().check()
        start = (len(self.ends_before) - 1) * INDEX_BLOCK_BYTES
        if start >= self.size:
            return False
        size = min(start + INDEX_BLOCK_BYTES, PIECE_BYTES, self.size - start)
        text, ends = self.read(start, start + size), self.ends_before[-1]
        for at in range(0, size, INDEX_BLOCK_BYTES):
            if text.find(b"\n", at, at + INDEX_BLOCK_BYTES) >= 0:  # Far quicker than counting none.
                ends += text.count(b"\n", at, at + INDEX_BLOCK_BYTES)
            self.ends_before.append(ends)
        return True

    def start_of(self, line: int) -> int:
        """Where a line starts. For one past the last, that is the end of the file."""
        if line <= 1:
            return 0
        while self.ends_before[-1] < line - 1:
            if not self.index_more():
                return self.size
        block = bisect_left(self.ends_before, line - 1) - 1
        return self.line_starts(block)[line - 2 - self.ends_before[block]]

    def find_line_starts(self, block: int) -> list[int]:
        """The offset after each line end of a block."""
        start = block * INDEX_BLOCK_BYTES
        lines = self.read(start, start + INDEX_BLOCK_BYTES).split(b"\n")
        return [start + n + size for n, size in enumerate(accumulate(map(len, lines)), 1)]

    def line_at(self, offset: int) -> int:
        block = min(offset, self.size) // INDEX_BLOCK_BYTES
        while len(self.ends_before) <= block:
            self.index_more()
        ends = self.read(block * INDEX_BLOCK_BYTES, offset).count(b"\n")
        return self.ends_before[block] + ends + 1

    def pieces(self, line: int) -> Iterator[str]:
        """All of a line, a piece at a time."""
        start, end = self.start_of(line), self.start_of(line + 1)
        starts = range(start, end, PIECE_BYTES)
        chunks = (self.read(at, min(at + PIECE_BYTES, end)) for at in starts)
        return iterdecode(chunks, "utf-8", "replace")

    def shown(self, first: int, last: int, column: int = 0) -> str:
        """Join lines into one field of a reply. If too long, show the part around `column`."""
        start, end = self.start_of(first), self.start_of(last + 1)
        focus = min(start + column, end)
        left, right = max(start, focus - FIELD_BYTES), min(end, focus + FIELD_BYTES)
        before = ("..." if left > start else "") + self.read(left, focus).decode(errors="replace")
        after = self.read(focus, right).decode(errors="replace") + ("..." if right < end else "")
        text = trim_line(before + after).replace("\r\n", "\n")
        at = len(trim_line(before + "|")) - 1
        # Most of the window goes to the match and what follows it.
        return window(text, at, at + MAX_FIELD_CHARS // 2)

    def each(self, first: int, last: int) -> list[str]:
        """The lines `first` to `last`, each cut to a field's length. Stops at the file's end."""
        numbers = range(max(1, first), last + 1)
        return [self.shown(line, line) for line in numbers if self.start_of(line) < self.size]


class OpenFiles:
    """Keeps recently read files open, since ranked matches often return to the same file."""

    def __init__(self) -> None:
        self.by_path: dict[str, FileLines] = {}

    def lines_of(self, path: str) -> FileLines:
        lines = self.by_path.pop(path, None) or FileLines(path)
        if len(self.by_path) == MAX_OPEN_FILES:
            self.by_path.pop(next(iter(self.by_path))).close()
        self.by_path[path] = lines
        return lines

    def close(self) -> None:
        for lines in self.by_path.values():
            lines.close()
