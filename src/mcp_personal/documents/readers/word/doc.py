"""Reads the DOC files of Word 97 and later."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from mcp_personal.core.errors import ToolError
from mcp_personal.documents.contents import (
    DEFAULT_READ_OPTIONS,
    Contents,
    Passage,
    ReadOptions,
    as_aside,
    split_at_headings,
)
from mcp_personal.documents.readers.binary_office import (
    PICTURE_ENTRY_RECORD,
    SHAPE_GROUP_RECORD,
    SHAPE_ID_RECORD,
    SHAPE_RECORD,
    OfficeRecord,
    OleStreams,
    PictureStore,
    drawn_shape_settings,
    joined_surrogates,
    office_records,
    record_at,
    signed_at,
    unsigned_at,
)
from mcp_personal.documents.readers.word.cells import OpenTables
from mcp_personal.documents.readers.word.doc_file import DocFile, DocTable, counted_text
from mcp_personal.documents.readers.word.doc_formats import (
    DocFormats,
    DocParagraph,
    DocRun,
    doc_form_value,
)
from mcp_personal.documents.readers.word.running_text import RunningText, margin_asides

FIRST_WORD_97_VERSION = 0x6A
DOC_PARAGRAPH_MARK = re.compile("[\r\x07\x0c]")  # A paragraph's, a cell's and a section's.
DOC_CONTROL = re.compile("([\x00-\x08\x0b-\x1f])")
DOC_CHARACTERS = {"\x0b": "\n", "\x0c": "\n", "\x0e": "\n", "\x1e": "-"}
MARGIN_ORDER = ("header", "header", "footer", "footer", "header", "footer")  # In each section.


class DocEvent(NamedTuple):
    """Something that a table in the file attaches to a position."""

    kind: str
    key: int = 0  # Of an anchor or a shape.
    span: tuple[int, int] = (0, 0)  # Of a note's text.
    author: str = ""


def read_doc(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    streams = OleStreams(data)
    header = streams.read("WordDocument")[:12]
    if not header:
        raise ValueError("it has no Word document in it")
    if unsigned_at(header, 2, 2) < FIRST_WORD_97_VERSION:
        return read_word_95(data)
    if unsigned_at(header, 10, 2) & 0x100:
        raise ToolError("is encrypted. Save a copy without a password.")
    document = DocDocument(DocFile(streams))
    body = document.story(0, document.file.starts["footnote"])
    margins = margin_asides(document.margins())
    sections = split_at_headings(margins + body + document.unplaced_boxes())
    problems = ["It is cut short. Get a new copy."] if document.file.is_cut_short else []
    return Contents(sections, problems, document.store.pictures)


def read_word_95(data: bytes) -> Contents:
    from office_oxide import Document

    lines = Document.from_bytes(data, "doc").plain_text().splitlines()
    passages = [Passage([line.rstrip()]) for line in lines if line.strip()]
    problem = "It is from Word 95 or earlier, so symbols and list numbers are not read."
    return Contents(split_at_headings(passages), [f"{problem} Save it as DOCX."])


class DocDocument:
    def __init__(self, file: DocFile) -> None:
        self.file = file
        self.formats = DocFormats(file)
        self.paragraph_formats = file.paragraph_formats()
        self.run_formats = file.run_formats()
        self.run_starts = sorted(self.run_formats)
        self.events: dict[int, list[DocEvent]] = {}
        for position, event in (*self.anchors(), *self.notes(), *self.shape_marks()):
            self.events.setdefault(position, []).append(event)
        self.cuts = sorted({*self.run_starts, *self.events})
        self.boxes = dict(self.text_boxes())  # Those not yet placed.
        self.drawings = file.table(DocTable.DRAWINGS)
        entries = record_at(self.drawings, 0).descendants(PICTURE_ENTRY_RECORD)
        self.store = PictureStore(list(entries), lambda: file.main)

    def spans(self, story: str, table: DocTable, item_bytes: int = 0) -> list[tuple[int, int]]:
        """Where each note, header or text box of a story starts and ends."""
        start = self.file.starts[story]
        return list(pairwise(start + p for p in self.file.positions(table, item_bytes)[0]))

    def anchors(self) -> Iterator[tuple[int, DocEvent]]:
        for key, (start, end) in self.file.comment_anchors().items():
            yield start, DocEvent("anchor start", key)
            yield end, DocEvent("anchor end", key)

    def notes(self) -> Iterator[tuple[int, DocEvent]]:
        for kind, marks, texts in (
            ("footnote", DocTable.FOOTNOTE_MARKS, DocTable.FOOTNOTES),
            ("endnote", DocTable.ENDNOTE_MARKS, DocTable.ENDNOTES),
        ):
            positions = self.file.positions(marks, 2)[0][:-1]
            for position, span in zip(positions, self.spans(kind, texts), strict=False):
                yield position, DocEvent(kind, span=span)
        names, offset = self.file.table(DocTable.AUTHORS), 0
        authors: dict[int, str] = {}
        while offset < len(names):
            authors[len(authors)], offset = counted_text(names, offset)
        positions, items = self.file.positions(DocTable.COMMENT_MARKS, 30)
        spans = self.spans("comment", DocTable.COMMENTS)
        for position, item, span in zip(positions, items, spans, strict=False):
            author = authors.get(unsigned_at(item, 20, 2), "")
            yield position, DocEvent("comment", signed_at(item, 26), span, author)

    def shape_marks(self) -> Iterator[tuple[int, DocEvent]]:
        for story, table in (("body", DocTable.SHAPES), ("margin", DocTable.MARGIN_SHAPES)):
            for position, item in zip(*self.file.positions(table, 26), strict=False):
                yield self.file.starts[story] + position, DocEvent("shape", unsigned_at(item, 0))

    def text_boxes(self) -> Iterator[tuple[int, tuple[int, int]]]:
        for story, table in (("box", DocTable.BOXES), ("margin box", DocTable.MARGIN_BOXES)):
            items = self.file.positions(table, 22)[1][:-1]  # The last one is always unused.
            for item, span in zip(items, self.spans(story, table, 22), strict=False):
                if not unsigned_at(item, 8, 2):
                    yield unsigned_at(item, 14), span

    @cached_property
    def shapes(self) -> dict[int, list[OfficeRecord]]:
        """Each floating shape, or each group's shapes, by the id that the text gives."""
        shapes = {}
        offset = 8 + len(record_at(self.drawings, 0).data)
        while offset < len(self.drawings):  # A byte says if a drawing is the body's or a header's.
            drawing = record_at(self.drawings, offset + 1)
            offset += 9 + len(drawing.data)
            for shape in drawing.first(SHAPE_GROUP_RECORD).children():
                is_group = shape.kind == SHAPE_GROUP_RECORD
                members = list(shape.descendants(SHAPE_RECORD)) if is_group else [shape]
                shapes[unsigned_at(shape.first(SHAPE_ID_RECORD).data, 0)] = members
        return shapes

    def story(self, start: int, end: int, is_margin: bool = False) -> list[Passage]:
        """The body, or one note, header or text box."""
        text = RunningText(is_margin)
        walker = DocWalker(self, text, OpenTables(text))
        for mark in DOC_PARAGRAPH_MARK.finditer(self.file.text, start, end):
            if mark[0] != "\x0c" or mark.start() in self.paragraph_formats:  # Or it breaks a page.
                walker.paragraph(start, mark.start())
                start = mark.end()
        if start < min(end, len(self.file.text)):
            walker.add_runs(start, end, style=0)
        return walker.tables.finish()

    def margins(self) -> list[tuple[str, list[Passage]]]:
        spans = self.spans("margin", DocTable.MARGINS)[6:-1]  # The first are the rules over notes.
        return [
            (MARGIN_ORDER[index % 6], self.story(start, end, is_margin=True))
            for index, (start, end) in enumerate(spans)
            if start < end
        ]

    def floating_shape(self, key: int, is_margin: bool) -> list[Passage]:
        passages = []
        for shape in self.shapes.get(key, []):
            passages += self.store.shape_passages(drawn_shape_settings(shape.children()))
            if span := self.boxes.pop(unsigned_at(shape.first(SHAPE_ID_RECORD).data, 0), None):
                passages += self.story(*span, is_margin)
        return passages

    def unplaced_boxes(self) -> list[Passage]:
        spans, self.boxes = list(self.boxes.values()), {}
        return [passage for span in spans for passage in self.story(*span)]

    def stored_object(self, offset: int) -> bytes:
        """A picture's or a form field's data, without its header."""
        data = self.file.streams.read("Data")
        return data[offset + unsigned_at(data, offset + 4, 2) : offset + unsigned_at(data, offset)]

    def inline_picture(self, offset: int) -> list[Passage]:
        data = self.stored_object(offset)
        has_file_name = unsigned_at(self.file.streams.read("Data"), offset + 6, 2) == 0x66
        records = list(office_records(data, 1 + unsigned_at(data, 0, 1) if has_file_name else 0))
        if len(records) < 2 or records[0].kind != SHAPE_RECORD:
            return []
        return self.store.picture(records[1], drawn_shape_settings(records[0].children()))

    def run_at(self, position: int, style: int) -> DocRun:
        start = self.run_starts[bisect_right(self.run_starts, position) - 1]
        return self.formats.run(style, self.run_formats[start])


@dataclass
class DocWalker:
    document: DocDocument
    text: RunningText
    tables: OpenTables

    def paragraph(self, start: int, mark: int) -> None:
        document = self.document
        found = document.formats.paragraph(document.paragraph_formats.get(mark, b""))
        if found.row is not None:
            self.tables.move_to(max(found.table_depth, 1))
            self.tables.end_row(found.row)
            return
        self.add_runs(start, mark, found.style)
        for event in document.events.get(mark, []):
            self.handle(event)
        if document.file.text[mark] == "\x07" or found.ends_inner_cell:
            self.end_paragraph(found, max(found.table_depth, 1))
            self.tables.end_cell()
        elif not document.run_at(mark, found.style).look.is_deleted:
            self.end_paragraph(found, found.table_depth)

    def end_paragraph(self, found: DocParagraph, table_depth: int) -> None:
        counter = (
            self.document.formats.counters.get(found.list_number) if found.list_number else None
        )
        self.tables.move_to(table_depth)
        label = counter.next_label(found.depth) if counter else ""
        self.text.end_paragraph(found.level, label, found.depth)

    def add_runs(self, start: int, end: int, style: int) -> None:
        document = self.document
        cuts = document.cuts[bisect_right(document.cuts, start) : bisect_left(document.cuts, end)]
        for first, last in pairwise([start, *cuts, end] if start < end else []):
            run, text = document.run_at(first, style), document.file.text[first:last]
            for event in document.events.get(first, []):
                if not run.look.is_deleted or event.kind == "anchor end":
                    self.handle(event)
            if run.symbol:
                self.text.add(run.symbol * len(text), run.look)
            elif text.isprintable():
                self.text.add(text, run.look)
            else:
                self.add_with_controls(text, run)

    def add_with_controls(self, text: str, run: DocRun) -> None:
        for piece in filter(None, DOC_CONTROL.split(text)):
            match piece:
                case "\x13":
                    self.text.begin_field()
                case "\x14":
                    self.text.begin_field_result()
                case "\x15":
                    self.text.end_field()
                case "\x01" if run.data_offset is not None and not run.look.is_deleted:
                    self.add_object(run.data_offset, run.is_form_field)
                case _ if piece in DOC_CHARACTERS or not DOC_CONTROL.match(piece):
                    self.text.add(DOC_CHARACTERS.get(piece) or joined_surrogates(piece), run.look)

    def add_object(self, offset: int, is_form_field: bool) -> None:
        if not is_form_field:
            self.text.following += self.document.inline_picture(offset)
        elif self.text.fields and self.text.fields[-1].name.startswith("FORM"):
            self.text.fields[-1].form_value = doc_form_value(self.document.stored_object(offset))

    def handle(self, event: DocEvent) -> None:
        match event.kind:
            case "anchor start":
                self.text.begin_anchor(str(event.key))
            case "anchor end":
                self.text.end_anchor(str(event.key))
            case "comment":
                self.text.add_comment(
                    str(event.key), self.document.story(*event.span), event.author
                )
            case "shape":
                self.text.following += self.document.floating_shape(event.key, self.text.is_margin)
            case _:
                self.text.following += as_aside(event.kind, self.document.story(*event.span))
