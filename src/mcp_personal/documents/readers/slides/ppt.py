"""Reads the PPT files of PowerPoint 97 and later."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import NamedTuple

from mcp_personal.core.errors import ToolError
from mcp_personal.documents.contents import (
    DEFAULT_READ_OPTIONS,
    Contents,
    InnerFiles,
    Passage,
    ReadOptions,
    Section,
    as_aside,
    as_heading,
    link_aside,
    text_aside,
)
from mcp_personal.documents.readers.binary_office import (
    NO_RECORD,
    PICTURE_ENTRY_RECORD,
    SHAPE_GROUP_RECORD,
    SHAPE_RECORD,
    OfficeRecord,
    OleStreams,
    PictureStore,
    drawn_shape_settings,
    inflated,
    office_records,
    record_at,
    signed_at,
    unsigned_at,
    wide_text,
)
from mcp_personal.documents.readers.slides.ppt_text import (
    PptRecord,
    PptText,
    ppt_master_bullets,
    ppt_texts,
)
from mcp_personal.documents.readers.slides.pptx import SLIDE_TITLE_LEVEL
from mcp_personal.documents.readers.word.cells import EdgedCell, edged_table

PPT_SLIDES, PPT_MASTERS, PPT_NOTES = range(3)  # The document's three lists of pages.
PPT_TITLE_ROLES = (0, 6)
PPT_BODY_ROLES = (1, 7, 8)  # The whole body, a half and a quarter.
PPT_PLACEHOLDER_ASIDES = {7: "footer", 8: "footer", 9: "footer", 10: "header"}
PPT_OBJECT_ENDINGS = {"Excel.Sheet.8": "xls", "Excel.Chart.8": "xls", "Word.Document.8": "doc"}
PPT_TABLE_SETTING = 0x39F
PPT_EDGE_TOLERANCE = 8  # In 576ths of an inch.


@dataclass
class PptPage:
    """A slide, a master or a page of notes."""

    key: int
    record: OfficeRecord
    outline: list[PptText]  # The texts of its placeholders, which the document keeps for it.
    bullets: dict[int, list[bool | None]] = field(default_factory=dict)  # By the role of a text.


class PptShape(NamedTuple):
    passages: list[Passage]
    top: int = 0
    left: int = 0
    right: int = 0
    is_placeholder: bool = False

    @property
    def reading_order(self) -> tuple[int, int, int]:
        """As in a PPTX: the title, what the layout places, then the rest from the top."""
        if any(passage.level for passage in self.passages):
            return 0, 0, 0
        return (1, 0, 0) if self.is_placeholder else (2, self.top, self.left)


def read_ppt(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    deck = PptDeck(OleStreams(data))
    slides = list(deck.pages(PPT_SLIDES))
    sections = [Section({"slide": n}, deck.slide(slide)) for n, slide in enumerate(slides, 1)]
    if master_texts := deck.master_texts():
        sections.append(Section({}, master_texts))
    lost = [str(n) for n, slide in enumerate(slides, 1) if slide.record is NO_RECORD]
    problems = [f"Part of it could not be read: slide {', '.join(lost)}."] if lost else []
    return Contents(sections, problems, deck.store.pictures, deck.children)


def ppt_directory(stream: bytes, offset: int) -> tuple[dict[int, int], int]:
    """Where the latest version of each page is, and the document's id. Each save adds an edit."""
    last_edit = record_at(stream, offset)
    if last_edit.kind != PptRecord.EDIT:
        raise ToolError("is damaged, or from PowerPoint 95 or earlier. Save it as PPTX.")
    if len(last_edit.data) > 28:  # It then says where the key is.
        raise ToolError("is encrypted. Save a copy without a password.")
    offsets: dict[int, int] = {}
    for table in ppt_directories(stream, offset):
        numbers = iter(struct.unpack_from(f"<{len(table) // 4}I", table))
        for head in numbers:
            count, first = divmod(head, 0x100000)
            for key in range(first, first + count):
                offsets.setdefault(key, next(numbers, 0))
    return offsets, unsigned_at(last_edit.data, 16)


def ppt_directories(stream: bytes, offset: int) -> Iterator[bytes]:
    """The directory of each edit, from the one at `offset` back to the first."""
    while (edit := record_at(stream, offset)).kind == PptRecord.EDIT:
        yield record_at(stream, unsigned_at(edit.data, 12)).data
        later, offset = offset, unsigned_at(edit.data, 8)
        if offset >= later:  # The chain is broken, so look through the file.
            found = [x.data for x in office_records(stream) if x.kind == PptRecord.DIRECTORY]
            yield from reversed(found)
            return


def ppt_object_bytes(record: OfficeRecord) -> bytes:
    return inflated(record.data[4:]) if record.instance else record.data


def ppt_strings(record: OfficeRecord) -> dict[int, str]:
    return {child.instance: wide_text(child.data) for child in record.children(PptRecord.STRING)}


def ppt_additions(record: OfficeRecord, kind: int) -> list[OfficeRecord]:
    """The records of one kind that later versions have added to a document, slide or shape."""
    lists = record.children(PptRecord.ADDITION_LIST)
    blobs = (blob for found in lists for blob in found.descendants(PptRecord.ADDITIONS))
    return [child for blob in blobs for child in blob.children(kind)]


class PptDeck:
    def __init__(self, streams: OleStreams) -> None:
        # A file that PowerPoint 95 can open too has the later version in a folder.
        folder = "PP97_DUALSTORAGE/" if streams.file.exists("PP97_DUALSTORAGE") else ""
        self.stream = streams.read(f"{folder}PowerPoint Document")
        last_edit = unsigned_at(streams.read(f"{folder}Current User"), 16)
        self.offsets, key = ppt_directory(self.stream, last_edit)
        self.document = self.stored(key)
        if self.document is NO_RECORD:
            raise ValueError("its list of slides is missing")
        fonts = self.document.descendants(PptRecord.FONT)
        self.fonts = {font.instance: wide_text(font.data[:64]) for font in fonts}
        self.addresses = {
            unsigned_at(link.first(PptRecord.LINK_ID).data, 0): ppt_strings(link).get(1, "")
            for link in self.document.descendants(PptRecord.LINK)
        }
        entries = list(self.document.descendants(PICTURE_ENTRY_RECORD))
        self.store = PictureStore(entries, partial(streams.read, f"{folder}Pictures"))
        self.children = InnerFiles()
        self.objects = {
            unsigned_at(record.first(PptRecord.OBJECT_FACTS).data, 8): record
            for record in self.document.descendants(PptRecord.OBJECT)
        }
        self.numberings = dict(self.outline_numberings())
        self.masters = {master.key: master for master in self.pages(PPT_MASTERS)}
        self.used_masters: dict[int, PptPage] = {}
        self.notes = {notes.key: notes for notes in self.pages(PPT_NOTES)}

    def stored(self, key: int) -> OfficeRecord:
        return record_at(self.stream, self.offsets.get(key, len(self.stream)))

    def outline_numberings(self) -> Iterator[tuple[tuple[int, int], bytes]]:
        """By a slide's id and the number of a text in it."""
        for listing in ppt_additions(self.document, PptRecord.OUTLINE_NUMBERINGS):
            records = listing.children()
            for head, numberings in zip(records[::2], records[1::2], strict=False):
                yield (unsigned_at(head.data, 0), head.instance), numberings.data

    def pages(self, kind: int) -> Iterator[PptPage]:
        groups: list[list[OfficeRecord]] = []
        for listing in self.document.children(PptRecord.SLIDE_LIST):
            for record in listing.children() if listing.instance == kind else []:
                if record.kind == PptRecord.SLIDE_ENTRY:
                    groups.append([record])
                elif groups:
                    groups[-1].append(record)
        for entry, *records in groups:
            key, record = unsigned_at(entry.data, 12), self.stored(unsigned_at(entry.data, 0))
            page = PptPage(key, record, ppt_texts(records))
            for index, text in enumerate(page.outline):
                text.numbering_data = self.numberings.get((key, index), b"")
            for formats in record.children(PptRecord.MASTER_FORMATS):
                page.bullets[formats.instance] = ppt_master_bullets(formats)
            yield page

    def slide(self, slide: PptPage) -> list[Passage]:
        facts = slide.record.first(PptRecord.SLIDE_FACTS).data
        if master := self.masters.get(unsigned_at(facts, 12)):
            self.used_masters[master.key] = master
            slide.bullets = master.bullets
        passages = [passage for shape in self.page_shapes(slide) for passage in shape.passages]
        if not any(passage.aside == "footer" for passage in passages):
            passages += self.footer(slide)
        passages.sort(key=lambda passage: passage.aside in ("header", "footer"))
        if notes := self.notes.get(unsigned_at(facts, 16)):
            texts = [p for shape in self.page_shapes(notes) for p in shape.passages]
            texts = [p for p in texts if p.aside not in ("header", "footer")]
            passages += as_aside("speaker notes", texts)
        for comment in map(ppt_strings, ppt_additions(slide.record, PptRecord.COMMENT)):
            passages += text_aside(
                "comment", comment.get(1, "").replace("\r", "\n"), comment.get(0, "")
            )
        return passages

    def footer(self, slide: PptPage) -> list[Passage]:
        """The slide's own footer, or else the one for all slides."""
        records = slide.record.children(PptRecord.MARGINS) + self.document.children(
            PptRecord.MARGINS
        )
        for record in records:
            if record.instance != 4:  # That one is for the pages of notes.
                is_shown = unsigned_at(record.first(PptRecord.MARGIN_SWITCHES).data, 2, 2) & 0x20
                return text_aside("footer", ppt_strings(record).get(2, "") if is_shown else "")
        return []

    def master_texts(self) -> list[Passage]:
        shapes = [shape for page in self.used_masters.values() for shape in self.page_shapes(page)]
        passages = [p for shape in shapes if not shape.is_placeholder for p in shape.passages]
        texts = {str(passage.lines): passage for passage in passages if not passage.aside}
        return as_aside("slide master", list(texts.values()))

    def page_shapes(self, page: PptPage) -> list[PptShape]:
        drawings = page.record.children(PptRecord.DRAWING)
        members = [x for drawing in drawings for x in drawing.first(SHAPE_GROUP_RECORD).children()]
        return self.shapes(page, members)

    def shapes(self, page: PptPage, members: list[OfficeRecord]) -> list[PptShape]:
        shapes = [
            self.shape(page, member) if member.kind == SHAPE_RECORD else self.group(page, member)
            for member in members
        ]
        return sorted(shapes, key=lambda shape: shape.reading_order)

    def group(self, page: PptPage, group: OfficeRecord) -> PptShape:
        """A group's first shape stands for the whole. A table is a group of cells and lines."""
        head, *members = group.children() or [NO_RECORD]
        shapes = self.shapes(page, members)
        passages = [passage for shape in shapes for passage in shape.passages]
        if unsigned_at(drawn_shape_settings(head.children()).get(PPT_TABLE_SETTING, b""), 0) & 1:
            filled = [shape for shape in shapes if shape.passages]
            rows = [
                [EdgedCell(cell.passages, cell.left, cell.right) for cell in row]
                for _, row in groupby(filled, key=lambda cell: cell.top)
            ]
            passages = edged_table(rows, PPT_EDGE_TOLERANCE)
        return self.shape(page, head)._replace(passages=passages)

    def shape(self, page: PptPage, shape: OfficeRecord) -> PptShape:
        records = shape.children()
        parts = {record.kind: record for record in records}
        data = parts.get(PptRecord.SHAPE_DATA, NO_RECORD)
        placeholder = b"".join(record.data for record in data.children(PptRecord.PLACEHOLDER))
        passages = self.shape_text(page, parts.get(PptRecord.SHAPE_TEXT, NO_RECORD), data)
        if kind := PPT_PLACEHOLDER_ASIDES.get(unsigned_at(placeholder, 4, 1)):
            passages = as_aside(kind, passages)
        if page.key not in self.masters:
            passages += self.store.shape_passages(drawn_shape_settings(records))
        for reference in data.children(PptRecord.OBJECT_ID):
            passages += self.embedded_object(unsigned_at(reference.data, 0))
        for action in data.children(PptRecord.ACTION):
            key = unsigned_at(action.first(PptRecord.ACTION_FACTS).data, 4)
            passages += link_aside("", self.addresses.get(key, ""))
        if bounds := parts.get(PptRecord.CHILD_BOUNDS):
            left, top, right = (signed_at(bounds.data, offset) for offset in (0, 4, 8))
        else:
            box = parts.get(PptRecord.BOUNDS, NO_RECORD).data
            top, left, right = (signed_at(box, n * len(box) // 4, len(box) // 4) for n in range(3))
        return PptShape(passages, top, left, right, is_placeholder=bool(placeholder))

    def embedded_object(self, key: int) -> list[Passage]:
        """Marks another program's object. A workbook or a text becomes a child document."""
        record = self.objects.get(key, NO_RECORD)
        program = ppt_strings(record).get(2, "")
        if ending := PPT_OBJECT_ENDINGS.get(program):
            place = unsigned_at(record.first(PptRecord.OBJECT_FACTS).data, 16)
            name = f"object{len(self.children) + 1}.{ending}"
            program = self.children.add(name, lambda: ppt_object_bytes(self.stored(place)))
        return text_aside("object", program)

    def shape_text(self, page: PptPage, box: OfficeRecord, data: OfficeRecord) -> list[Passage]:
        if not (records := box.children()):
            return []
        texts = ppt_texts(records)
        for text, numberings in zip(texts, ppt_additions(data, PptRecord.NUMBERINGS), strict=False):
            text.numbering_data = numberings.data
        for record in records:
            if record.kind == PptRecord.OUTLINE_TEXT_NUMBER:
                texts += page.outline[unsigned_at(record.data, 0) :][:1]
        passages = []
        for text in texts:
            bullets = page.bullets.get(1 if text.role in PPT_BODY_ROLES else text.role, [])
            found = text.passages(self.fonts, self.addresses, bullets)
            is_title = text.role in PPT_TITLE_ROLES
            passages += as_heading(SLIDE_TITLE_LEVEL, found) if is_title else found
        return passages
