"""Reads DOCX files. An element that is not known here is read for the text in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from mcp_personal.core.file_kinds import file_kind
from mcp_personal.core.symbol_fonts import check_box, inserted_symbol
from mcp_personal.documents.contents import (
    DEFAULT_READ_OPTIONS,
    Contents,
    Passage,
    ReadOptions,
    Section,
    as_aside,
    split_at_headings,
)
from mcp_personal.documents.readers.drawings import drawing_passages
from mcp_personal.documents.readers.equations import office_equation
from mcp_personal.documents.readers.office_parts import (
    LINK_ID,
    OfficePackage,
    OfficePart,
    chosen_alternative,
)
from mcp_personal.documents.readers.package import XmlElement, count_in, tag_of
from mcp_personal.documents.readers.web.pages import read_html
from mcp_personal.documents.readers.word.cells import EdgedCell, edged_table
from mcp_personal.documents.readers.word.docx_styles import (
    WORD_XML,
    DocxFormat,
    DocxStyles,
    is_switched_on,
    word_setting,
)
from mcp_personal.documents.readers.word.rtf import read_rtf
from mcp_personal.documents.readers.word.running_text import (
    PLAIN_LOOK,
    RunLook,
    RunningText,
    margin_asides,
)

WORD_ID = f"{WORD_XML}id"
WORD_RUN = f"{WORD_XML}r"
WORD_TEXT = f"{WORD_XML}t"
WORD_PARAGRAPH = f"{WORD_XML}p"
RUN_PROPERTIES = f"{WORD_XML}rPr"
PARAGRAPH_PROPERTIES = f"{WORD_XML}pPr"
DOCX_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
DOCX_UNSHOWN = {"del", "moveFrom", "rt", "tblGrid", "tblPrEx", "fldData", "proofErr"}
BODY_TEXT = DocxFormat()


def read_docx(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    package = OfficePackage(data)
    main = package.main_part("word/document.xml")
    if main.root.find(f"{WORD_XML}body") is None:
        raise ValueError("it has no Word document in it")
    document = DocxDocument(main, DocxStyles(main))
    body = document.story(main, main.root)
    margins = [
        (kind, document.story(part, part.root, is_margin=True))
        for kind in ("header", "footer")
        for part in main.parts(kind)
    ]
    sections = split_at_headings(margin_asides(margins) + body)
    if unplaced := document.unplaced_notes():
        sections.append(Section({}, unplaced))
    return package.contents(sections)


@dataclass
class DocxDocument:
    main: OfficePart
    styles: DocxStyles

    @cached_property
    def notes(self) -> dict[tuple[str, str], tuple[OfficePart, XmlElement]]:
        """The footnotes, endnotes and comments that are not yet placed, by kind and id."""
        return {
            (kind, note.get(WORD_ID)): (part, note)
            for kind in ("footnote", "endnote", "comment")
            for part in self.main.parts(f"{kind}s")
            for note in part.root
            if note.get(f"{WORD_XML}type", "normal") == "normal"  # The others are rules.
        }

    def story(
        self, part: OfficePart, element: XmlElement, is_margin: bool = False
    ) -> list[Passage]:
        """The body, or one note, header or text box."""
        walker = DocxWalker(self, part, RunningText(is_margin))
        walker.walk(element, PLAIN_LOOK)
        return walker.text.finish()

    def take_note(self, kind: str, key: str) -> tuple[list[Passage], str]:
        """A note's passages and its author."""
        if (kind, key) not in self.notes:
            return [], ""
        part, note = self.notes.pop((kind, key))
        return self.story(part, note), note.get(f"{WORD_XML}author", "")

    def unplaced_notes(self) -> list[Passage]:
        keys = list(self.notes)
        return [p for kind, key in keys for p in as_aside(kind, *self.take_note(kind, key))]


@dataclass
class DocxWalker:
    document: DocxDocument
    part: OfficePart
    text: RunningText

    def walk(self, element: XmlElement, look: RunLook) -> None:
        for child in element:
            tag = child.tag
            if tag == WORD_TEXT:  # The commonest elements come first, for speed.
                self.text.add((child.text or "").replace("\n", " "), look)
            elif tag == RUN_PROPERTIES:
                look = self.document.styles.run_look(child, look)
            elif tag == WORD_RUN:
                self.walk(child, look)
            elif tag == WORD_PARAGRAPH:
                self.paragraph(child)
            elif not tag.endswith("Pr") and (name := tag_of(child)) not in DOCX_UNSHOWN:
                self.run_content(name, child, look)

    def paragraph(self, element: XmlElement) -> None:
        found, is_joined_to_next = BODY_TEXT, False
        if len(element) and (settings := element[0]).tag == PARAGRAPH_PROPERTIES:
            found = self.document.styles.paragraph_format(settings, found)
            is_joined_to_next = has_deleted_mark(settings)
        self.walk(element, found.look)
        if is_joined_to_next:
            return
        label, depth = self.document.styles.next_label(found) if found.list_id else ("", 0)
        self.text.end_paragraph(found.level, label, depth)

    def run_content(self, name: str, element: XmlElement, look: RunLook) -> None:
        if name in DOCX_CHARACTERS:
            self.text.add(DOCX_CHARACTERS[name], look)
            return
        match name:
            case "sym":
                code = int(element.get(f"{WORD_XML}char") or "0", 16)
                symbol = inserted_symbol(code, element.get(f"{WORD_XML}font", look.font))
                self.text.add(symbol, look.in_font(""))
            case "oMath" | "oMathPara":
                self.text.add(office_equation(element), look)
            case "fldChar":
                self.field_mark(element)
            case "fldSimple" | "hyperlink":
                self.whole_field(element, look)
            case "drawing" | "pict" | "object":
                self.text.following += drawing_passages(self.part, element, self.text_box)
            case "AlternateContent":
                self.walk(chosen_alternative(element), look)
            case _:
                self.structure(name, element, look)

    def structure(self, name: str, element: XmlElement, look: RunLook) -> None:
        match name:
            case "tbl":
                before = self.text.take_passages()
                before += edged_table(list(map(self.cells, table_parts(element, "tr"))))
                self.text.passages = before
            case "footnoteReference" | "endnoteReference":
                kind = name.removesuffix("Reference")
                note = self.document.take_note(kind, element.get(WORD_ID))
                self.text.following += as_aside(kind, *note)
            case "commentRangeStart":
                self.text.begin_anchor(element.get(WORD_ID))
            case "commentRangeEnd":
                self.text.end_anchor(element.get(WORD_ID))
            case "commentReference":
                key = element.get(WORD_ID)
                self.text.add_comment(key, *self.document.take_note("comment", key))
            case "altChunk":
                self.text.passages += inserted_file(self.part, element.get(LINK_ID))
            case _:
                if element.text and (name == "instrText" or not element.text.isspace()):
                    self.text.add(element.text, look)
                self.walk(element, look)

    def text_box(self, element: XmlElement) -> list[Passage]:
        return self.document.story(self.part, element, self.text.is_margin)

    def field_mark(self, mark: XmlElement) -> None:
        match mark.get(f"{WORD_XML}fldCharType"):
            case "begin":
                self.text.begin_field(form_value=docx_form_value(mark) if len(mark) else "")
            case "separate":
                self.text.begin_field_result()
            case "end":
                self.text.end_field()

    def whole_field(self, element: XmlElement, look: RunLook) -> None:
        address = self.part.address(element.get(LINK_ID, ""))
        if address and (place := element.get(f"{WORD_XML}anchor")):
            address += f"#{place}"
        self.text.begin_field(element.get(f"{WORD_XML}instr", ""), target=address)
        self.text.begin_field_result()
        self.walk(element, look)
        self.text.end_field()

    def cells(self, row: XmlElement) -> list[EdgedCell]:
        cells: list[EdgedCell] = []
        left = count_in(word_setting(row.find(f"{WORD_XML}trPr"), "gridBefore"), 0)
        for cell in table_parts(row, "tc"):
            self.walk(cell, PLAIN_LOOK)
            span, continues_above = cell_extent(cell)
            cells.append(EdgedCell(self.text.take_passages(), left, left + span, continues_above))
            left += span
        return cells


def has_deleted_mark(settings: XmlElement) -> bool:
    """Whether a tracked change removes the end of a paragraph, and with it its number."""
    return next(settings.iter(f"{WORD_XML}del", f"{WORD_XML}moveFrom"), None) is not None


def table_parts(element: XmlElement, name: str) -> Iterator[XmlElement]:
    """A table's rows or a row's cells, also those in content controls, but no deleted row."""
    for child in element:
        if child.tag != WORD_XML + name:
            if tag_of(child) in ("sdt", "sdtContent", "customXml", "ins", "moveTo"):
                yield from table_parts(child, name)
        elif name == "tc" or child.find(f"{WORD_XML}trPr/{WORD_XML}del") is None:
            yield child


def cell_extent(cell: XmlElement) -> tuple[int, bool]:
    """How many columns a cell covers, and whether it is merged with the one above."""
    span, continues_above = 1, False
    for setting in cell[0] if len(cell) else []:
        if setting.tag == f"{WORD_XML}gridSpan":
            span = count_in(setting.get(f"{WORD_XML}val"))
        elif setting.tag == f"{WORD_XML}vMerge":
            continues_above = setting.get(f"{WORD_XML}val") != "restart"
    return span, continues_above


def docx_form_value(mark: XmlElement) -> str:
    for box in mark.iter(f"{WORD_XML}checkBox"):
        return check_box(is_switched_on(word_setting(box, "checked", word_setting(box, "default"))))
    for menu in mark.iter(f"{WORD_XML}ddList"):
        entries = [entry.get(f"{WORD_XML}val", "") for entry in menu.iter(f"{WORD_XML}listEntry")]
        chosen = count_in(word_setting(menu, "result", word_setting(menu, "default")), 0)
        return "".join(entries[chosen : chosen + 1])
    return ""


def inserted_file(part: OfficePart, link_id: str) -> list[Passage]:
    """Report generators leave HTML, RTF or another DOCX for Word to convert when it opens."""
    link = part.links.get(link_id)
    name = link.target if link else "an inserted file"
    readers = {"html": read_html, "rtf": read_rtf, "docx": read_docx}
    kind = file_kind(name)
    if not kind or kind.name not in readers or not part.package.find(name):
        part.package.problems.append(f"Part of it could not be read: {name}. Save it in Word.")
        return []
    contents = readers[kind.name](part.package.read(name))
    part.package.problems += contents.problems
    passages = [passage for section in contents.sections for passage in section.passages]
    for passage in passages:
        if picture := contents.pictures.get(passage.picture):
            passage.picture = part.package.pictures.add(passage.picture, picture.load, picture.size)
    return passages
