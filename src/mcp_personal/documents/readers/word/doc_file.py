"""The structures of a Word 97 file: its text, and where each formatting begins.

The layouts are those of Microsoft's [MS-DOC], whose names the comments give. All the text is in
one sequence, the body first, and a position counts the characters before it.
"""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

from mcp_personal.documents.readers.binary_office import (
    OleStreams,
    signed_at,
    text_by_halves,
    unsigned_at,
)

DOC_STORIES = ("body", "footnote", "margin", "macro", "comment", "endnote", "box", "margin box")
FORMAT_PAGE_BYTES = 512
OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)  # By a Sprm's top three bits. With 0, a length follows.
ROW_DEFINITION_SPRM = 0xD608


class DocTable(IntEnum):
    """Where the file's header (FibRgFcLcb97) lists each structure."""

    STYLES = 1
    FOOTNOTE_MARKS = 2
    FOOTNOTES = 3
    COMMENT_MARKS = 4
    COMMENTS = 5
    MARGINS = 11
    RUN_PAGES = 12
    PARAGRAPH_PAGES = 13
    FONTS = 15
    PIECES = 33
    AUTHORS = 36
    ANCHOR_IDS = 37
    SHAPES = 40
    MARGIN_SHAPES = 41
    ANCHOR_STARTS = 42
    ANCHOR_ENDS = 43
    ENDNOTE_MARKS = 46
    ENDNOTES = 47
    DRAWINGS = 50
    BOXES = 56
    MARGIN_BOXES = 58
    LISTS = 73
    LIST_INSTANCES = 74


class DocPiece(NamedTuple):
    """A stretch of the text that is stored in one place."""

    position: int
    offset: int
    end_offset: int
    character_bytes: int
    changes: bytes  # Formatting that a fast save has added.


def position_table(data: bytes, item_bytes: int) -> tuple[list[int], list[bytes]]:
    """A Plc: positions, and then an item for each of them but the last."""
    if len(data) < 4:
        return [], []
    count = (len(data) - 4) // (4 + item_bytes)
    positions, start = struct.unpack_from(f"<{count + 1}i", data), 4 * (count + 1)
    offsets = (start + index * item_bytes for index in range(count))
    return list(positions), [data[offset : offset + item_bytes] for offset in offsets]


def doc_settings(data: bytes) -> dict[int, bytes]:
    """A grpprl: the operand of each formatting instruction, by its code."""
    settings, offset = {}, 0
    while offset + 2 < len(data):
        code = data[offset] | data[offset + 1] << 8
        size, offset = OPERAND_BYTES[code >> 13], offset + 2
        if code == ROW_DEFINITION_SPRM:
            size, offset = max(unsigned_at(data, offset, 2) - 1, 0), offset + 2
        elif not size:
            size, offset = data[offset], offset + 1
        settings[code] = data[offset : offset + size]
        offset += size
    return settings


class DocFile:
    def __init__(self, streams: OleStreams) -> None:
        self.streams = streams
        self.main = streams.read("WordDocument")
        self.tables = streams.read("1Table" if unsigned_at(self.main, 10, 2) & 0x200 else "0Table")
        lengths = struct.unpack_from("<8I", self.main, 0x4C)
        self.starts = dict(zip(DOC_STORIES, accumulate(lengths, initial=0), strict=False))
        self.pieces = list(self.read_pieces())
        if not self.pieces:
            raise ValueError("its table of text is missing")
        self.text = "".join(map(self.piece_text, self.pieces))
        self.is_cut_short = any(piece.end_offset > len(self.main) for piece in self.pieces)

    def table_offset(self, table: DocTable) -> int:
        return unsigned_at(self.main, 0x9A + 8 * table)

    def table(self, table: DocTable) -> bytes:
        start = self.table_offset(table)
        return self.tables[start : start + unsigned_at(self.main, 0x9E + 8 * table)]

    def positions(self, table: DocTable, item_bytes: int = 0) -> tuple[list[int], list[bytes]]:
        return position_table(self.table(table), item_bytes)

    def read_pieces(self) -> Iterator[DocPiece]:
        data, offset = self.table(DocTable.PIECES), 0
        changes = []
        while data[offset : offset + 1] == b"\1":
            size = unsigned_at(data, offset + 1, 2)
            changes.append(data[offset + 3 : offset + 3 + size])
            offset += 3 + size
        positions, items = position_table(data[offset + 5 :], 8)
        for start, end, item in zip(positions, positions[1:], items, strict=False):
            place, change = unsigned_at(item, 2), unsigned_at(item, 6, 2)
            width = 1 if place & 0x40000000 else 2
            place = (place & 0x3FFFFFFF) // 2 if width == 1 else place
            added = b"".join(changes[change >> 1 :][:1]) if change & 1 else b""
            yield DocPiece(start, place, place + width * (end - start), width, added)

    def piece_text(self, piece: DocPiece) -> str:
        data = self.main[piece.offset : piece.end_offset]
        if piece.character_bytes == 1:
            return data.decode("cp1252", "replace")
        return text_by_halves(data[: len(data) // 2 * 2])

    def stored_formats(self, table: DocTable) -> tuple[list[int], list[bytes]]:
        """The offset in the file at which each run or paragraph ends, and its formatting."""
        ends: list[int] = []
        formats: list[bytes] = []
        is_paragraphs = table is DocTable.PARAGRAPH_PAGES
        for item in self.positions(table, 4)[1]:
            start = FORMAT_PAGE_BYTES * (unsigned_at(item, 0) & 0x3FFFFF)
            page = self.main[start : start + FORMAT_PAGE_BYTES]
            if len(page) < FORMAT_PAGE_BYTES:
                continue
            count, step = page[-1], 13 if is_paragraphs else 1
            ends += struct.unpack_from(f"<{count}I", page, 4)
            for half_offset in page[4 * (count + 1) :: step][:count]:
                formats.append(format_in_page(page, 2 * half_offset, is_paragraphs))
        return ends, formats

    def run_formats(self) -> dict[int, bytes]:
        """The formatting that begins at each position."""
        ends, formats = self.stored_formats(DocTable.RUN_PAGES)
        found = {}
        for piece in self.pieces:
            start = piece.offset
            for index in range(bisect_right(ends, start), bisect_left(ends, piece.end_offset) + 1):
                position = piece.position + (start - piece.offset) // piece.character_bytes
                found[position] = (formats[index] if index < len(ends) else b"") + piece.changes
                start = ends[index] if index < len(ends) else start
        return found

    def paragraph_formats(self) -> dict[int, bytes]:
        """Each paragraph's style number and formatting, by the position of its mark."""
        ends, formats = self.stored_formats(DocTable.PARAGRAPH_PAGES)
        found = {}
        for piece in self.pieces:
            first, last = bisect_right(ends, piece.offset), bisect_right(ends, piece.end_offset)
            for end, stored in zip(ends[first:last], formats[first:last], strict=True):
                position = piece.position + (end - piece.offset) // piece.character_bytes - 1
                found[position] = stored.ljust(2, b"\0") + piece.changes
        return found

    def comment_anchors(self) -> dict[int, tuple[int, int]]:
        """The start and end of the words that comments mark, by the id that a comment gives."""
        ids, ends = self.table(DocTable.ANCHOR_IDS), self.positions(DocTable.ANCHOR_ENDS)[0]
        starts, items = self.positions(DocTable.ANCHOR_STARTS, 4)
        return {
            signed_at(ids, 10 + 12 * index): (starts[index], ends[unsigned_at(item, 0, 2)])
            for index, item in enumerate(items)
            if unsigned_at(item, 0, 2) < len(ends)
        }


def format_in_page(page: bytes, offset: int, is_paragraph: bool) -> bytes:
    if not offset:
        return b""
    size = page[offset]
    if is_paragraph and not size:
        return page[offset + 2 : offset + 2 + 2 * page[offset + 1]]
    return page[offset + 1 : offset + 1 + (2 * size - 1 if is_paragraph else size)]


def counted_text(data: bytes, offset: int) -> tuple[str, int]:
    """An Xst, which is text after its length, and the offset of its end."""
    end = offset + 2 + 2 * unsigned_at(data, offset, 2)
    return data[offset + 2 : end].decode("utf-16-le", "replace"), end
