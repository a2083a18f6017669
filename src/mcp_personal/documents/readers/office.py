"""Reads Word and PowerPoint files, old and new, with office-oxide."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from mcp_personal.core.text import Result
from mcp_personal.core.text_runs import Struck, join_text, raised
from mcp_personal.documents.contents import (
    DEFAULT_READ_OPTIONS,
    Contents,
    Passage,
    ReadOptions,
    Section,
    as_aside,
    as_heading,
    as_list_item,
    split_at_headings,
    text_aside,
)
from mcp_personal.documents.readers.equations import with_spelled_equations
from mcp_personal.documents.tables import TableCell, document_table

MARGINS = {
    f"{pages}{kind}": kind
    for kind in ("header", "footer")
    for pages in ("", "first_page_", "even_page_")
}
PLACEHOLDER_ASIDES = {"hdr": "header", "ftr": "footer", "dt": "footer", "sldNum": "footer"}
NOTE_TYPES = ("footnote", "endnote")
CONTENT_TYPES = "[Content_Types].xml"
MASTER_SECTION = "Slide Master"
# office-oxide writes a chart as paragraphs: a title, categories, and a line for each series.
CHART_START = re.compile(r"(Title|Categories|Series): .")
CHART_SERIES = re.compile(r"Series: .+|.+: -?[\d.][-+\deE., ]*")
# It also puts its own notices among the text.
LIBRARY_NOTICE = re.compile(r'\[(unreadable slide ".*|\d+ of \d+ rows not shown \u2014 .*)\]')
PICTURE_FILE = re.compile(r"(?i).*\.(png|jpe?g|gif|bmp|tiff?|[ew]mf|svg)")


def load_office_model(data: bytes, kind: Any) -> "OfficeModel":
    from office_oxide import Document

    model = Document.from_bytes(with_content_types(data), kind).to_ir()
    metadata = model["metadata"]
    losses = metadata.get("warnings", []) if metadata.get("text_truncated") else None
    return OfficeModel(model["sections"], losses, has_charts=b"/charts/" in data)


def with_content_types(data: bytes) -> bytes:
    """office-oxide insists on a member that holds no text, and that some scripts leave out."""
    if not data.startswith(b"PK") or CONTENT_TYPES.encode() in data:
        return data
    import zipfile

    file = io.BytesIO(data)
    zipfile.ZipFile(file).close()  # Mode "a" would take a damaged file for a preamble.
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(CONTENT_TYPES, "<Types/>")
    return file.getvalue()


def read_word(kind: str, data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    model = load_office_model(with_spelled_equations(data) if kind == "docx" else data, kind)
    elements = [element for section in model.sections for element in section["elements"]]
    model.notes = {note_key(e): e for e in elements if e["type"] in NOTE_TYPES}
    body = model.blocks([element for element in elements if element["type"] not in NOTE_TYPES])
    unplaced = [passage for note in list(model.notes.values()) for passage in model.note(note)]
    sections = split_at_headings(model.margins(model.sections) + body)
    if unplaced:  # A DOC's notes come without the places that refer to them.
        sections.append(Section({}, unplaced))
    return Contents(sections, model.problems)


def read_slides(kind: str, data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    model = load_office_model(data, kind)
    sections = []
    for number, slide in enumerate(model.sections, 1):
        passages = model.blocks(slide["elements"]) + model.margins([slide])
        passages += as_aside("speaker notes", model.blocks(slide.get("speaker_notes") or []))
        section = Section({"slide": number}, passages)
        if slide.get("title") == MASTER_SECTION and not section.title:
            section = Section({}, as_aside("slide master", passages))
        sections.append(section)
    return Contents(sections, model.problems)


def note_key(note: Result) -> tuple[str, int]:
    """What a note is, and its number among its kind. A comment comes as a labelled endnote."""
    is_comment = note.get("author") or (note.get("marker") or "").lower().startswith("comment")
    return "comment" if is_comment else note["type"], note["id"]


@dataclass
class OfficeModel:
    """Walks office-oxide's model of one document."""

    sections: list[Result]
    losses: list[str] | None  # Why some text is missing, if any is.
    has_charts: bool
    notes: dict[tuple[str, int], Result] = field(default_factory=dict)  # Those not yet placed.

    @property
    def problems(self) -> list[str]:
        if self.losses is None:
            return []
        return [f"Part of it could not be read: {'; '.join(self.losses[:3]) or 'it is cut short'}."]

    def blocks(self, elements: list[Result]) -> list[Passage]:
        passages = [passage for element in elements for passage in self.block(element)]
        if self.has_charts:
            mark_charts(passages)
        return passages

    def block(self, element: Result) -> Iterable[Passage]:
        match element["type"]:
            case "paragraph":
                return self.paragraph(element)
            case "heading":
                return as_heading(element["level"], self.paragraph(element))
            case "list":
                return self.list_items(element)
            case "table":
                return document_table(self.table_cells(element))
            case "text_box":
                return self.blocks(element["content"])
            case "code_block":
                return [Passage(element["content"].split("\n"), "code")]
            case "footnote" | "endnote":
                return self.note(element)
            case "image" if not PICTURE_FILE.fullmatch(alt := element.get("alt_text") or ""):
                return text_aside("image", alt)
        return []

    def paragraph(self, element: Result) -> list[Passage]:
        """A paragraph, and then the notes and comments that it refers to."""
        pieces: list[str] = []
        notes: list[Passage] = []
        for span in element["content"]:
            match span["type"]:
                case "text" if span.get("vertical_align") == "superscript":
                    pieces.append(raised(span["text"]))
                case "text":
                    pieces.append(
                        Struck(span["text"]) if span.get("strikethrough") else span["text"]
                    )
                case "line_break":
                    pieces.append("\n")
                case "footnote_ref" | "endnote_ref" | "comment_ref":
                    number = span.get("note_id", span.get("comment_id"))
                    if note := self.notes.pop((span["type"].removesuffix("_ref"), number), None):
                        notes += self.note(note)
        if LIBRARY_NOTICE.fullmatch(text := join_text(pieces)):
            self.losses = [*(self.losses or []), text[1:-1]]
            return []
        lines = [line.rstrip() for line in text.split("\n") if line.strip()]
        aside = PLACEHOLDER_ASIDES.get(element.get("placeholder_role", ""), "")
        return [Passage(lines, aside=aside), *notes] if lines else notes

    def note(self, note: Result) -> list[Passage]:
        kind, _ = note_key(note)
        return as_aside(kind, self.blocks(note["content"]), note.get("author") or "")

    def list_items(self, element: Result) -> Iterator[Passage]:
        # Of a DOC, every list is said to be ordered, and none has a style.
        is_numbered = element.get("ordered") and element.get("style")
        for number, item in enumerate(element["items"], element.get("start_number") or 1):
            passages = self.blocks(item["content"])
            if item.get("nested"):
                passages += self.list_items(item["nested"])
            yield from as_list_item(f"{number}." if is_numbered else "-", passages)

    def table_cells(self, table: Result) -> list[list[TableCell]]:
        return [
            [TableCell(self.blocks(c["content"]), c["col_span"], c["row_span"]) for c in cells]
            for cells in (row["cells"] for row in table["rows"])
        ]

    def margins(self, sections: list[Result]) -> list[Passage]:
        """The sections' headers and footers, each once."""
        found = {
            (kind, " ".join(line for p in self.blocks(margin["content"]) for line in p.lines)): None
            for section in sections
            for key, kind in MARGINS.items()
            if (margin := section.get(key))
        }
        return [passage for kind, text in found for passage in text_aside(kind, text)]


def mark_charts(passages: list[Passage]) -> None:
    chart: list[Passage] = []
    for passage in passages:
        line = passage.lines[0]
        if CHART_START.match(line) or (chart and CHART_SERIES.fullmatch(line)):
            chart.append(passage)
        else:
            chart = []
        if chart and CHART_SERIES.fullmatch(line) and not line.startswith("Title: "):
            for part in chart:
                part.aside = "chart"
