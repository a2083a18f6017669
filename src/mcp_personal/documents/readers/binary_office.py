"""What DOC and PPT files share: the OLE container, and the records of their drawings.

The layouts are those of Microsoft's [MS-ODRAW], whose names the comments give.
"""

import io
import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from mcp_personal.documents.contents import InnerFiles, Passage, join_pieces, picture_aside

RECORD_HEADER = struct.Struct("<HHI")
SHAPE_GROUP_RECORD = 0xF003
SHAPE_RECORD = 0xF004
PICTURE_ENTRY_RECORD = 0xF007  # OfficeArtFBSE.
SHAPE_ID_RECORD = 0xF00A
SHAPE_SETTINGS_RECORDS = (0xF00B, 0xF122)
METAFILE_RECORDS = (0xF01A, 0xF01B, 0xF01C)
PICTURE_ENDINGS_BY_TYPE = {2: "emf", 3: "wmf", 4: "pict", 6: "png", 7: "dib", 17: "tiff"}
MAX_INFLATED_BYTES = 200_000_000
WORD_ART_SETTING = 0xC0
PICTURE_SETTING = 0x104
DESCRIPTION_SETTING = 0x381


class OleStreams:
    def __init__(self, data: bytes) -> None:
        import olefile

        self.file = olefile.OleFileIO(io.BytesIO(data))
        self.streams: dict[str, bytes] = {}

    def read(self, name: str) -> bytes:
        """A stream's bytes, which are empty if there is no such stream."""
        if name not in self.streams:
            exists = self.file.exists(name)
            self.streams[name] = self.file.openstream(name).read() if exists else b""
        return self.streams[name]


def unsigned_at(data: bytes, offset: int, size: int = 4) -> int:
    return int.from_bytes(data[offset : offset + size], "little")


def signed_at(data: bytes, offset: int, size: int = 4) -> int:
    return int.from_bytes(data[offset : offset + size], "little", signed=True)


def wide_text(data: bytes) -> str:
    return data.decode("utf-16-le", "replace").partition("\0")[0]


def text_by_halves(data: bytes) -> str:
    """UTF-16 with one character for each two bytes, which is how these formats count."""
    text = data.decode("utf-16-le", "surrogatepass")
    if len(text) == len(data) // 2:
        return text
    return "".join(map(chr, struct.unpack(f"<{len(data) // 2}H", data)))


def joined_surrogates(text: str) -> str:
    """Puts together a character, such as an emoji, that is given as two halves."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


class OfficeRecord(NamedTuple):
    kind: int
    instance: int
    is_container: bool
    data: bytes

    def children(self, kind: int | None = None) -> list["OfficeRecord"]:
        if not self.data:
            return []
        found = office_records(self.data)
        return list(found) if kind is None else [child for child in found if child.kind == kind]

    def descendants(self, kind: int) -> Iterator["OfficeRecord"]:
        for child in office_records(self.data):
            if child.kind == kind:
                yield child
            elif child.is_container:
                yield from child.descendants(kind)

    def first(self, kind: int) -> "OfficeRecord":
        return next(self.descendants(kind), NO_RECORD)


NO_RECORD = OfficeRecord(0, 0, False, b"")


def office_records(data: bytes, offset: int = 0) -> Iterator[OfficeRecord]:
    while offset + RECORD_HEADER.size <= len(data):
        flags, kind, size = RECORD_HEADER.unpack_from(data, offset)
        offset += RECORD_HEADER.size + size
        yield OfficeRecord(kind, flags >> 4, flags & 15 == 15, data[offset - size : offset])


def record_at(data: bytes, offset: int) -> OfficeRecord:
    return next(office_records(data, offset), NO_RECORD)


def drawn_shape_settings(records: list[OfficeRecord]) -> dict[int, bytes]:
    """The values that a shape's records set, by id. A long value follows the table of them."""
    settings = {}
    for record in records:
        if record.kind not in SHAPE_SETTINGS_RECORDS:
            continue
        end = 6 * min(record.instance, len(record.data) // 6)
        for key, value in struct.iter_unpack("<H4s", record.data[:end]):
            if key & 0x8000:
                start, end = end, end + unsigned_at(value, 0)
                value = record.data[start:end]
            settings[key & 0x3FFF] = value
    return settings


def inflated(data: bytes) -> bytes:
    return zlib.decompressobj().decompress(data, MAX_INFLATED_BYTES)


def picture_bytes(picture: OfficeRecord) -> bytes:
    """An OfficeArtBlip's file. It follows one checksum or two, and then a header."""
    start = 32 if picture.instance & 1 else 16
    if picture.kind not in METAFILE_RECORDS:
        return picture.data[start + 1 :]
    data, is_packed = picture.data[start + 34 :], picture.data[start + 32 : start + 33] == b"\0"
    return inflated(data) if is_packed else data


@dataclass
class PictureStore:
    """A file's pictures. An entry holds its picture, or says where it is in another stream."""

    entries: list[OfficeRecord]
    read_stream: Callable[[], bytes]
    pictures: InnerFiles = field(default_factory=InnerFiles)
    names: dict[OfficeRecord, str] = field(default_factory=dict)

    def shape_passages(self, settings: dict[int, bytes]) -> list[Passage]:
        """A shape's picture and description, and its text if it is WordArt."""
        if settings.keys().isdisjoint((PICTURE_SETTING, DESCRIPTION_SETTING, WORD_ART_SETTING)):
            return []
        number = unsigned_at(settings.get(PICTURE_SETTING, b""), 0)
        entry = self.entries[number - 1] if 0 < number <= len(self.entries) else NO_RECORD
        word_art = wide_text(settings.get(WORD_ART_SETTING, b""))
        return join_pieces([word_art]) + self.picture(entry, settings)

    def picture(self, entry: OfficeRecord, settings: dict[int, bytes]) -> list[Passage]:
        if entry.kind == PICTURE_ENTRY_RECORD and entry.instance > 1 and entry not in self.names:
            ending = PICTURE_ENDINGS_BY_TYPE.get(entry.instance, "jpg")
            name = f"image{len(self.pictures) + 1}.{ending}"
            self.names[entry] = self.pictures.add(name, partial(self.load, entry))
        description = wide_text(settings.get(DESCRIPTION_SETTING, b""))
        return picture_aside(self.names.get(entry, ""), description)

    def load(self, entry: OfficeRecord) -> bytes:
        inner = record_at(entry.data, 36 + unsigned_at(entry.data, 33, 1))
        if inner is NO_RECORD:
            inner = record_at(self.read_stream(), unsigned_at(entry.data, 28))
        return picture_bytes(inner)
