"""What a Word 97 file's styles, lists and formatting instructions make of a paragraph or a run."""

import struct
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from mcp_personal.core.symbol_fonts import check_box, inserted_symbol, symbol_text
from mcp_personal.core.text_runs import Lowered, Raised
from mcp_personal.documents.readers.binary_office import signed_at, unsigned_at, wide_text
from mcp_personal.documents.readers.lists import ListCounter, ListLevel, binary_template
from mcp_personal.documents.readers.numerals import numbering_by_code
from mcp_personal.documents.readers.word.cells import CellEdges
from mcp_personal.documents.readers.word.doc_file import (
    ROW_DEFINITION_SPRM,
    DocFile,
    DocTable,
    counted_text,
    doc_settings,
)
from mcp_personal.documents.readers.word.fields import UNSET_FORM_RESULT
from mcp_personal.documents.readers.word.running_text import PLAIN_LOOK, RunLook, script_of_shift

SCRIPTS_BY_CODE: dict[bytes, type[str]] = {b"\1": Raised, b"\2": Lowered}


class Sprm(IntEnum):
    """The codes of the formatting instructions that matter here."""

    DELETED = 0x0800
    FIELD_DATA = 0x0806
    STRIKE = 0x0837
    HIDDEN = 0x083C
    IN_TABLE = 0x2416
    ENDS_ROW = 0x2417
    ENDS_INNER_CELL = 0x244B
    ENDS_INNER_ROW = 0x244C
    LIST_DEPTH = 0x260A
    OUTLINE_LEVEL = 0x2640
    SCRIPT = 0x2A48
    DOUBLE_STRIKE = 0x2A53
    LIST = 0x460B
    SHIFT = 0x4845
    RUN_STYLE = 0x4A30
    FONT = 0x4A4F
    LONG_FORMAT = 0x6646
    TABLE_DEPTH = 0x6649
    DATA_OFFSET = 0x6A03
    SYMBOL = 0x6A09


class DocStyle(NamedTuple):
    parent: int
    level: int  # Of a built-in heading.
    paragraph: bytes
    run: bytes


class DocParagraph(NamedTuple):
    style: int
    level: int
    list_number: int
    depth: int
    table_depth: int
    ends_inner_cell: bool
    row: list[CellEdges] | None  # If this is the mark that ends a table's row.


class DocRun(NamedTuple):
    look: RunLook
    symbol: str  # What each of its characters shows instead.
    data_offset: int | None  # Of its picture or form field.
    is_form_field: bool


@dataclass
class DocFormats:
    file: DocFile
    paragraphs: dict[bytes, DocParagraph] = field(default_factory=dict)
    runs: dict[tuple[int, bytes], DocRun] = field(default_factory=dict)
    style_settings: dict[int, tuple[dict[int, bytes], dict[int, bytes]]] = field(
        default_factory=dict
    )

    @cached_property
    def fonts(self) -> dict[int, str]:
        data, offset = self.file.table(DocTable.FONTS), 4
        names: list[str] = []
        while offset < len(data):
            names.append(wide_text(data[offset + 40 : offset + 1 + data[offset]]))
            offset += 1 + data[offset]
        return dict(enumerate(names))

    @cached_property
    def styles(self) -> dict[int, bytes]:
        data = self.file.table(DocTable.STYLES)
        offset = 2 + unsigned_at(data, 0, 2)
        styles = {}
        for index in range(unsigned_at(data, 2, 2)):
            size = unsigned_at(data, offset, 2)
            styles[index] = data[offset + 2 : offset + 2 + size]
            offset += 2 + size
        return styles

    def style(self, index: int) -> DocStyle:
        """An STD: numbers, a name, and then a paragraph's formatting, a run's, or both."""
        data = self.styles.get(index, b"")
        identity, kind_and_parent = unsigned_at(data, 0, 2) & 0xFFF, unsigned_at(data, 2, 2)
        offset = counted_text(data, unsigned_at(self.file.table(DocTable.STYLES), 4, 2))[1] + 2
        paragraph = b""
        if kind_and_parent & 15 == 1:
            size = unsigned_at(data, offset, 2)
            paragraph = data[offset + 4 : offset + 2 + size]
            offset += 2 + size + size % 2
        run = data[offset + 2 : offset + 2 + unsigned_at(data, offset, 2)]
        return DocStyle(kind_and_parent >> 4, identity if identity <= 9 else 0, paragraph, run)

    def inherited(self, index: int) -> tuple[dict[int, bytes], dict[int, bytes]]:
        """A style's settings for a paragraph and for a run, with those of its ancestors."""
        if index not in self.style_settings:
            self.style_settings[index] = {}, {}  # In case the styles are based on each other.
            if self.styles.get(index):
                style = self.style(index)
                paragraph, run = self.inherited(style.parent)
                if style.level:
                    paragraph = paragraph | {Sprm.OUTLINE_LEVEL: bytes([style.level - 1])}
                paragraph = paragraph | doc_settings(style.paragraph)
                self.style_settings[index] = paragraph, with_run_settings(run, style.run)
        return self.style_settings[index]

    def paragraph(self, stored: bytes) -> DocParagraph:
        if found := self.paragraphs.get(stored):
            return found
        style = unsigned_at(stored, 0, 2)
        settings = self.inherited(style)[0] | doc_settings(stored[2:])
        if place := settings.get(Sprm.LONG_FORMAT):
            data, start = self.file.streams.read("Data"), unsigned_at(place, 0) + 2
            settings |= doc_settings(data[start : start + unsigned_at(data, start - 2, 2)])

        def number(code: Sprm, default: int = 0) -> int:
            return signed_at(settings[code], 0) if code in settings else default

        ends_row = number(Sprm.ENDS_ROW) or number(Sprm.ENDS_INNER_ROW)
        self.paragraphs[stored] = DocParagraph(
            style,
            level=(number(Sprm.OUTLINE_LEVEL, 9) + 1) % 10,
            list_number=abs(number(Sprm.LIST)),
            depth=min(max(number(Sprm.LIST_DEPTH), 0), 8),
            table_depth=max(number(Sprm.TABLE_DEPTH), number(Sprm.IN_TABLE), 0),
            ends_inner_cell=bool(number(Sprm.ENDS_INNER_CELL)),
            row=doc_row_edges(settings.get(ROW_DEFINITION_SPRM, b"\0")) if ends_row else None,
        )
        return self.paragraphs[stored]

    def run(self, paragraph_style: int, stored: bytes) -> DocRun:
        if found := self.runs.get((paragraph_style, stored)):
            return found
        settings = self.inherited(paragraph_style)[1]
        if style := doc_settings(stored).get(Sprm.RUN_STYLE):
            settings = settings | self.inherited(unsigned_at(style, 0))[1]
        settings = with_run_settings(settings, stored)
        shifted = script_of_shift(signed_at(settings.get(Sprm.SHIFT, b""), 0))
        look = PLAIN_LOOK._replace(
            script=SCRIPTS_BY_CODE.get(settings.get(Sprm.SCRIPT, b""), shifted),
            is_struck=b"\1" in (settings.get(Sprm.STRIKE), settings.get(Sprm.DOUBLE_STRIKE)),
            is_hidden=settings.get(Sprm.HIDDEN) == b"\1",
            is_deleted=settings.get(Sprm.DELETED) == b"\1",
        )
        symbol = ""
        if choice := settings.get(Sprm.SYMBOL):
            font = self.fonts.get(unsigned_at(choice, 0, 2), "")
            symbol = inserted_symbol(unsigned_at(choice, 2, 2), font)
        else:
            look = look.in_font(self.font_in(settings))
        offset = (
            unsigned_at(settings[Sprm.DATA_OFFSET], 0) if Sprm.DATA_OFFSET in settings else None
        )
        found = DocRun(look, symbol, offset, settings.get(Sprm.FIELD_DATA) == b"\1")
        self.runs[paragraph_style, stored] = found
        return found

    def font_in(self, settings: dict[int, bytes]) -> str:
        return self.fonts.get(unsigned_at(settings.get(Sprm.FONT, b""), 0), "")

    @cached_property
    def counters(self) -> dict[int, ListCounter]:
        """Each list (LFO) by its number. It changes a definition (LSTF) that others may share."""
        data = self.file.table(DocTable.LIST_INSTANCES)
        count = min(unsigned_at(data, 0), len(data) // 16)
        definitions, counters, offset = self.list_definitions(), {}, 4 + 16 * count
        for index in range(count):
            definition = definitions.get(unsigned_at(data, 4 + 16 * index), ListCounter({}))
            counter = counters[index + 1] = ListCounter(dict(definition.levels), definition.counts)
            offset += 4
            for _ in range(unsigned_at(data, 16 + 16 * index, 1)):
                start, flags = signed_at(data, offset), unsigned_at(data, offset + 4)
                depth, offset = flags & 15, offset + 8
                if flags & 0x20:
                    counter.levels[depth], offset = self.list_level(data, offset)
                    start = counter.levels[depth].start
                if flags & 0x10:
                    counter.restart(depth, start)
        return counters

    def list_definitions(self) -> dict[int, ListCounter]:
        data = self.file.table(DocTable.LISTS)
        count = unsigned_at(data, 0, 2)
        offset = self.file.table_offset(DocTable.LISTS) + 2 + 28 * count  # The levels follow.
        definitions = {}
        for start in range(2, 2 + 28 * count, 28):
            counter = definitions[unsigned_at(data, start)] = ListCounter({})
            has_one_level = unsigned_at(data, start + 26, 1) & 1
            for depth in range(1 if has_one_level else 9):
                counter.levels[depth], offset = self.list_level(self.file.tables, offset)
        return definitions

    def list_level(self, data: bytes, offset: int) -> tuple[ListLevel, int]:
        """An LVL, and the offset of its end."""
        head = data[offset : offset + 28].ljust(28, b"\0")
        start, code, flags, run_size, paragraph_size, restart = struct.unpack("<iBB18xBBBx", head)
        offset += 28 + paragraph_size + run_size
        text, end = counted_text(data, offset)
        style, template = numbering_by_code(code), binary_template(text)
        if style == "bullet":
            font = self.font_in(doc_settings(data[offset - run_size : offset]))
            template = symbol_text(template, font)
        return ListLevel(style, template, start, restart if flags & 8 else None, flags & 4 > 0), end


def with_run_settings(inherited: dict[int, bytes], stored: bytes) -> dict[int, bytes]:
    """A switch may also say "as in the style" (0x80) or "the opposite" (0x81)."""
    settings = inherited | doc_settings(stored)
    for code in (Sprm.DELETED, Sprm.STRIKE, Sprm.HIDDEN):
        if settings.get(code) in (b"\x80", b"\x81"):
            is_on = (inherited.get(code) == b"\1") != (settings[code] == b"\x81")
            settings[code] = bytes([is_on])
    return settings


def doc_row_edges(definition: bytes) -> list[CellEdges]:
    """A TDefTableOperand: the number of cells, their edges, and 20 bytes on each."""
    count = unsigned_at(definition, 0, 1)
    cells = []
    for index in range(count):
        left, right = (signed_at(definition, 1 + 2 * edge, 2) for edge in (index, index + 1))
        flags = unsigned_at(definition, 3 + 2 * count + 20 * index, 2)
        cells.append(CellEdges(left, right, flags >> 5 & 3 == 1, flags & 3 == 2))
    return cells


def doc_form_value(data: bytes) -> str:
    """What a check box or a list shows, given its FFData."""
    flags = unsigned_at(data, 4, 2)
    kind, result = flags & 3, flags >> 2 & 31
    offset = counted_text(data, 10)[1] + 2  # After its name.
    if result == UNSET_FORM_RESULT:
        result = unsigned_at(data, offset, 2)
    if kind != 2:
        return check_box(bool(result)) if kind == 1 else ""
    offset += 2
    for _ in range(5):  # Its format, two help texts and two macros.
        offset = counted_text(data, offset)[1] + 2
    entry, offset = "", offset + 6
    for _ in range(result + 1):
        entry, offset = counted_text(data, offset)
    return entry
