"""Reads Excel's binary workbooks, .xlsb. Records are named as in Microsoft's [MS-XLSB]."""

from collections.abc import Iterator
from dataclasses import dataclass
from struct import iter_unpack, pack, unpack, unpack_from

from mcp_personal.tables.cell_styles import PLAIN_CELL_STYLE, CellFont, CellStyle, text_with_runs
from mcp_personal.tables.grids import CellRange
from mcp_personal.tables.sheets import CellFlag, Sheet, SheetNote, SheetReading
from mcp_personal.tables.workbooks.archive import MemberLink, WorkbookArchive
from mcp_personal.tables.workbooks.attachments import add_attachments
from mcp_personal.tables.workbooks.damage import reading_attachments, reading_cells

BRT_ROW_HEADER = 0
BRT_SHARED_STRING = 19
BRT_FONT = 43
BRT_FORMAT = 44
BRT_STYLE = 47
BRT_END_SHEET = 130
BRT_WORKBOOK_PROPERTIES = 153
BRT_SHEET = 156
BRT_MERGE = 176
BRT_HEADER_FOOTER = 479
BRT_LINK = 494
BRT_BEGIN_CELL_STYLES = 617
BRT_COMMENT_AUTHOR = 632
BRT_BEGIN_COMMENT = 635
BRT_COMMENT_TEXT = 637
# What each kind of cell record holds. Those from 8 to 11 are the results of formulas.
BRT_CELLS = {
    **dict.fromkeys([1, 12], "blank"),
    **dict.fromkeys([2, 13], "short number"),
    **dict.fromkeys([3, 11, 14], "error"),
    **dict.fromkeys([4, 10, 15], "boolean"),
    **dict.fromkeys([5, 9, 16], "number"),
    **dict.fromkeys([6, 8, 17], "text"),
    **dict.fromkeys([7, 18], "shared text"),
    62: "rich text",
}
BRT_CELLS_WITHOUT_COLUMN = range(12, 19)  # Each of these follows the cell before it.
NULL_STRING_LENGTH = 0xFFFFFFFF
CELL_ERROR_TEXTS = {
    0: "#NULL!",
    7: "#DIV/0!",
    15: "#VALUE!",
    23: "#REF!",
    29: "#NAME?",
    36: "#NUM!",
    42: "#N/A",
}

FontsByNumber = dict[int, CellFont | None]


def xlsb_varint(data: bytes, place: int) -> tuple[int, int]:
    """A number stored seven bits to a byte, and the place after it."""
    number = 0
    for shift in (0, 7, 14, 21):
        byte = data[place]
        place += 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number, place


def xlsb_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    place = 0
    while place < len(data):
        kind, size = data[place], data[place + 1]
        if kind < 0x80 and size < 0x80:
            place += 2
        else:
            kind, place = xlsb_varint(data, place)
            size, place = xlsb_varint(data, place)
        yield kind, data[place : place + size]
        place += size


def xlsb_string(record: bytes, place: int) -> tuple[str, int]:
    """A string, and the place after it."""
    (length,) = unpack_from("<I", record, place)
    end = place + 4 + (0 if length == NULL_STRING_LENGTH else 2 * length)
    return record[place + 4 : end].decode("utf-16-le", "replace"), end


def xlsb_strings(record: bytes, place: int, count: int) -> list[str]:
    strings = []
    for _ in range(count):
        text, place = xlsb_string(record, place)
        strings.append(text)
    return strings


def xlsb_rich_string(record: bytes, fonts: FontsByNumber) -> str:
    text, place = xlsb_string(record, 1)
    if not record[0] & 1:
        return text
    (count,) = unpack_from("<I", record, place)
    runs = iter_unpack("<HH", record[place + 4 : place + 4 + 4 * count])
    return text_with_runs(text, [(start, fonts.get(font)) for start, font in runs])


def xlsb_short_number(record: bytes) -> float:
    """An RkNumber: 30 bits of an integer or of a float's start, perhaps in hundredths."""
    (bits,) = unpack_from("<i", record)
    number = float(bits >> 2 if bits & 2 else unpack("<d", pack("<ii", 0, bits & ~3))[0])
    return number / 100 if bits & 1 else number


def xlsb_range(record: bytes, place: int = 0) -> CellRange:
    top, bottom, left, right = unpack_from("<4I", record, place)
    return CellRange(top + 1, left, bottom + 1, right)


def xlsb_styles(data: bytes) -> tuple[dict[int, CellStyle], FontsByNumber]:
    codes: dict[int, str] = {}
    fonts: FontsByNumber = {}
    styles: dict[int, CellStyle] = {}
    for kind, record in xlsb_records(data):
        if kind == BRT_FORMAT:
            codes[unpack_from("<H", record)[0]] = xlsb_string(record, 2)[0]
        elif kind == BRT_FONT:
            _, flags, _, script = unpack_from("<4H", record)
            name, _ = xlsb_string(record, 21)
            fonts[len(fonts)] = CellFont.of(name, script, is_struck=bool(flags & 8))
        elif kind == BRT_BEGIN_CELL_STYLES:  # Those before it were named styles.
            styles.clear()
        elif kind == BRT_STYLE:
            _, format_id, font = unpack_from("<3H", record)
            styles[len(styles)] = CellStyle.of(format_id, codes, fonts.get(font))
    return styles, fonts


def xlsb_comments(data: bytes) -> Iterator[SheetNote]:
    authors: list[str] = []
    note = SheetNote("comment", "")
    for kind, record in xlsb_records(data):
        if kind == BRT_COMMENT_AUTHOR:
            authors.append(xlsb_string(record, 0)[0])
        elif kind == BRT_BEGIN_COMMENT:
            author = authors[unpack_from("<I", record)[0]]
            cells = xlsb_range(record, 4)
            note = SheetNote("comment", "", author, (cells.top, cells.left))
        elif kind == BRT_COMMENT_TEXT:
            yield note._replace(text=xlsb_rich_string(record, {}))


@dataclass
class XlsbSheetReader:
    sheet: Sheet
    strings: list[str]
    styles: dict[int, CellStyle]
    fonts: FontsByNumber
    links: dict[str, MemberLink]
    row: int = 0

    def read(self, data: bytes) -> None:
        cells: dict[int, str] = {}
        column = -1
        for kind, record in xlsb_records(data):
            if kind in BRT_CELLS_WITHOUT_COLUMN:
                column += 1
                cells[column] = self.cell_text(BRT_CELLS[kind], column, record)
            elif kind in BRT_CELLS:
                (column,) = unpack_from("<I", record)
                cells[column] = self.cell_text(BRT_CELLS[kind], column, record[4:])
            elif kind == BRT_ROW_HEADER:
                self.sheet.add_row(self.row, cells)
                self.row = unpack_from("<I", record)[0] + 1
                cells = {}
                column = -1
            elif kind == BRT_END_SHEET:
                self.sheet.add_row(self.row, cells)
                return
            else:
                self.read_other(kind, record)
        raise ValueError("it is cut short")

    def read_other(self, kind: int, record: bytes) -> None:
        if kind == BRT_MERGE:
            self.sheet.merges.append(xlsb_range(record))
        elif kind == BRT_LINK:
            key, place = xlsb_strings(record, 16, 2)
            if link := self.links.get(key):
                self.sheet.add_link(xlsb_range(record), link.target, place)
        elif kind == BRT_HEADER_FOOTER:
            texts = xlsb_strings(record, 2, 6)
            self.sheet.add_margins("header", texts[0::2])
            self.sheet.add_margins("footer", texts[1::2])

    def cell_text(self, kind: str, column: int, record: bytes) -> str:
        """`record` is the cell's style, and then its value."""
        style = self.styles.get(int.from_bytes(record[:3], "little"), PLAIN_CELL_STYLE)
        value = record[4:]
        match kind:
            case "short number":
                return self.sheet.number_text(self.row, column, xlsb_short_number(value), style)
            case "number":
                return self.sheet.number_text(self.row, column, unpack_from("<d", value)[0], style)
            case "shared text":
                return self.sheet.styled_text(self.strings[unpack_from("<I", value)[0]], style)
            case "text":
                return self.sheet.styled_text(xlsb_string(value, 0)[0], style)
            case "rich text":
                return self.sheet.styled_text(xlsb_rich_string(value, self.fonts), style)
            case "boolean":
                return self.sheet.boolean_text(bool(value[0]))
            case "error":
                text = CELL_ERROR_TEXTS.get(value[0], "#N/A")
                return self.sheet.flagged_text(self.row, column, text, CellFlag.ERROR)
        return ""


def read_xlsb(archive: WorkbookArchive, book: str, reading: SheetReading) -> Iterator[Sheet]:
    def member_data(links: dict[str, MemberLink], kind: str, usual: str = "") -> bytes:
        member = archive.linked_member(links, kind, usual)
        return archive.read(member) if member else b""

    links = archive.links(book)
    styles, fonts = xlsb_styles(member_data(links, "styles", "xl/styles.bin"))
    shared = xlsb_records(member_data(links, "sharedStrings", "xl/sharedStrings.bin"))
    strings = [xlsb_rich_string(item, fonts) for kind, item in shared if kind == BRT_SHARED_STRING]
    for kind, record in xlsb_records(archive.read(book)):
        if kind == BRT_WORKBOOK_PROPERTIES:
            reading.is_1904 = bool(record[0] & 1)
        if kind != BRT_SHEET:
            continue
        key, name = xlsb_strings(record, 8, 2)
        sheet = Sheet(name, reading)
        sheet_links: dict[str, MemberLink] = {}
        if key and reading.wants(name):
            with reading_cells(sheet):
                member = links[key].target
                sheet_links = archive.links(member) if reading.as_shown else {}
                reader = XlsbSheetReader(sheet, strings, styles, fonts, sheet_links)
                reader.read(archive.read(member))
            with reading_attachments(sheet):
                sheet.notes += xlsb_comments(member_data(sheet_links, "comments"))
                add_attachments(sheet, archive, sheet_links)
        yield sheet
