"""Walks OpenDocument text. An element that is not known here is read for the text in it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from mcp_personal.core.symbol_fonts import check_box
from mcp_personal.documents.contents import Passage, as_aside, as_heading, picture_aside
from mcp_personal.documents.readers.equations import mathml_equation
from mcp_personal.documents.readers.lists import ListCounter
from mcp_personal.documents.readers.odf.objects import odf_chart
from mcp_personal.documents.readers.odf.styles import OdfStyles
from mcp_personal.documents.readers.office_parts import OfficePackage
from mcp_personal.documents.readers.package import (
    XmlElement,
    attribute_of,
    count_in,
    member_name,
    tag_of,
    text_in,
)
from mcp_personal.documents.readers.slides.pptx import SLIDE_TITLE_LEVEL
from mcp_personal.documents.readers.word.running_text import PLAIN_LOOK, RunLook, RunningText
from mcp_personal.documents.tables import TableCell, document_table
from mcp_personal.tables.workbooks.archive import local_attributes

XML_SPACES = re.compile(r"[ \t\r\n]+")
ODF_UNSHOWN = {
    *("tracked-changes", "note-citation", "ruby-text", "index-title-template", "number"),
    *("binary-data", "forms", "notes", "header-decl", "footer-decl", "date-time-decl", "settings"),
    *("table-column", "soft-page-break", "bookmark-start", "bookmark-end", "enhanced-geometry"),
}
ODF_CHARACTERS = {"tab": "\t", "line-break": "\n"}
ODF_FRAME_ASIDES = {"header": "header", "footer": "footer", "date-time": "footer"}
MAX_ODF_REPEATS = 1_024


@dataclass
class OdfDocument:
    package: OfficePackage
    styles: OdfStyles
    ranged_comments: set[str] = field(default_factory=set)  # The names of those that have an end.
    lists: dict[str, ListCounter] = field(default_factory=dict)  # By id, and by style the latest.

    def story(self, element: XmlElement, is_margin: bool = False) -> list[Passage]:
        """The body, or one slide, note, header or text box."""
        walker = OdfWalker(self, RunningText(is_margin))
        walker.walk(element, PLAIN_LOOK)
        for key in list(walker.comments):
            walker.end_comment(key)
        return walker.text.finish()

    def counter_for(self, element: XmlElement) -> ListCounter:
        """The counter of an outermost list, which may continue an earlier one."""
        settings = local_attributes(element)
        style = settings.get("style-name")
        if style is None:
            names = (attribute_of(x, "style-name") for x in element.iter("{*}p", "{*}h"))
            style = self.styles.list_of_paragraph(next(names, "")) or "none"
        counter = ListCounter(self.styles.list_levels(style))
        key = settings.get("continue-list") or settings.get("list-id", "")
        earlier = self.lists.get(f"#{key}")
        if not earlier and settings.get("continue-numbering") == "true":
            earlier = self.lists.get(style)
        if earlier:
            counter.counts = earlier.counts
        self.lists[style] = counter
        if own_key := settings.get("id") or settings.get("list-id"):
            self.lists[f"#{own_key}"] = counter
        return counter

    def heading_label(self, heading: XmlElement, depth: int) -> str:
        """The number of a heading that is in no list."""
        settings = local_attributes(heading)
        own_list = self.styles.list_of_paragraph(settings.get("style-name", ""))
        counter = self.lists.setdefault("", ListCounter(self.styles.list_levels("")))
        if own_list == "" or settings.get("is-list-header") == "true":
            return ""
        if settings.get("restart-numbering") == "true":
            start = counter.level(depth).start
            counter.restarts[depth] = count_in(settings.get("start-value"), start)
        return counter.next_label(depth)


@dataclass
class OdfWalker:
    document: OdfDocument
    text: RunningText
    counter: ListCounter | None = None  # Of the list that is being read.
    depth: int = -1
    label: str | None = None  # For the next paragraph, which begins a list item.
    comments: dict[str, tuple[list[Passage], str]] = field(default_factory=dict)  # Still open.

    def walk(self, element: XmlElement, look: RunLook) -> None:
        if text := element.text:
            self.add_text(text, look)
        for child in element:
            if (name := tag_of(child)) not in ODF_UNSHOWN:
                self.inline(name, child, look)
            if text := child.tail:
                self.add_text(text, look)

    def add_text(self, text: str, look: RunLook) -> None:
        if "\n" in text or "  " in text or "\t" in text:
            text = XML_SPACES.sub(" ", text)
        if not self.text.runs:
            text = text.lstrip(" ")
        if text:
            self.text.add(text, look)

    def inline(self, name: str, element: XmlElement, look: RunLook) -> None:
        match name:
            case "span":
                style = attribute_of(element, "style-name")
                self.walk(element, self.document.styles.look("text", style, look))
            case "p" | "h":
                self.paragraph(name, element)
            case "s":
                spaces = min(count_in(attribute_of(element, "c")), MAX_ODF_REPEATS)
                self.text.add(" " * spaces, look)
            case "tab" | "line-break":
                self.text.add(ODF_CHARACTERS[name], look)
            case "a":
                self.text.begin_field(target=odf_address(element))
                self.text.begin_field_result()
                self.walk(element, look)
                self.text.end_field()
            case "page-number" | "page-count" if self.text.is_margin:
                pass  # Its saved value is arbitrary.
            case "fieldmark":
                self.text.add(odf_form_value(element), look)
            case _:
                self.structure(name, element, look)

    def structure(self, name: str, element: XmlElement, look: RunLook) -> None:
        match name:
            case "list" | "numbered-paragraph":
                self.list_items(element)
            case "table":
                before = self.text.take_passages()
                before += document_table(list(map(self.cells, odf_rows(element))))
                self.text.passages = before
            case "note":
                kind = attribute_of(element, "note-class", "footnote")
                self.text.following += as_aside(kind, self.document.story(element))
            case "annotation":
                self.begin_comment(element)
            case "annotation-end":
                self.end_comment(attribute_of(element, "name"))
            case "frame":
                self.text.following += self.frame(element, look)
            case "title" | "desc" if "svg" in element.tag:
                self.text.following += picture_aside("", text_in(element))
            case _ if "drawing" in element.tag:  # A shape, whose text is not the paragraph's.
                self.text.following += self.document.story(element, self.text.is_margin)
            case _:
                self.walk(element, look)

    def paragraph(self, name: str, element: XmlElement) -> None:
        label, self.label = self.label, None
        style = attribute_of(element, "style-name")
        self.walk(element, self.document.styles.look("paragraph", style, PLAIN_LOOK))
        level = count_in(attribute_of(element, "outline-level")) if name == "h" else 0
        if level and self.counter is None:
            label = self.document.heading_label(element, level - 1)
        self.text.end_paragraph(level, label or "", max(self.depth, 0))

    def list_items(self, element: XmlElement) -> None:
        outer = self.counter, self.depth
        counter = self.counter = self.counter or self.document.counter_for(element)
        is_one_item = tag_of(element) == "numbered-paragraph"
        self.depth += count_in(attribute_of(element, "level")) if is_one_item else 1
        for item in [element] if is_one_item else element:
            first = next(item.iterchildren("{*}p", "{*}h", "{*}list"), None)
            has_label = first is not None and tag_of(first) != "list"
            if has_label and tag_of(item) != "list-header":
                if start := attribute_of(item, "start-value"):
                    counter.restarts[self.depth] = count_in(start)
                self.label = counter.next_label(self.depth)
            self.walk(item, PLAIN_LOOK)
        self.counter, self.depth = outer

    def cells(self, row: XmlElement) -> list[TableCell]:
        cells = []
        for cell in row.iterchildren("{*}table-cell"):
            self.walk(cell, PLAIN_LOOK)
            settings = local_attributes(cell)
            spans = (count_in(settings.get(f"number-{x}-spanned")) for x in ("columns", "rows"))
            repeats = min(count_in(settings.get("number-columns-repeated")), MAX_ODF_REPEATS)
            cells += [TableCell(self.text.take_passages(), *spans)] * repeats
        return cells

    def begin_comment(self, element: XmlElement) -> None:
        author, key = element.findtext("{*}creator", ""), attribute_of(element, "name")
        for child in list(element):
            if tag_of(child) not in ("p", "list"):  # Its author, date and initials.
                element.remove(child)
        self.comments[key] = self.document.story(element), author
        if key in self.document.ranged_comments:
            self.text.begin_anchor(key)
        else:
            self.end_comment(key)

    def end_comment(self, key: str) -> None:
        self.text.end_anchor(key)
        self.text.add_comment(key, *self.comments.pop(key, ([], "")))

    def frame(self, frame: XmlElement, look: RunLook) -> list[Passage]:
        """A frame offers one thing in several forms, the best first."""
        role = attribute_of(frame, "class")
        texts = dict.fromkeys(map(text_in, frame.iterchildren("{*}title", "{*}desc")))
        description = " ".join(texts)
        forms = frame.iterchildren("{*}text-box", "{*}table", "{*}object", "{*}image")
        if (form := next(forms, None)) is None or role == "page-number":
            return picture_aside("", description)
        passages = self.frame_content(form, description, look)
        if role in ODF_FRAME_ASIDES:
            return as_aside(ODF_FRAME_ASIDES[role], passages)
        return as_heading(SLIDE_TITLE_LEVEL, passages) if role == "title" else passages

    def frame_content(self, form: XmlElement, description: str, look: RunLook) -> list[Passage]:
        document, name = self.document, member_name("", attribute_of(form, "href"))
        match tag_of(form):
            case "image":
                return document.package.picture(name, description) + document.story(form)
            case "object":
                passages = self.embedded_object(form, f"{name}/content.xml", look)
            case "table":
                walker = OdfWalker(document, RunningText())
                passages = document_table(list(map(walker.cells, odf_rows(form))))
            case _:
                passages = document.story(form, self.text.is_margin)
        return passages + picture_aside("", description)

    def embedded_object(self, form: XmlElement, name: str, look: RunLook) -> list[Passage]:
        package = self.document.package
        part = package.part(name) if package.find(name) else None
        root = part.root if part else next(iter(form), form)
        if tag_of(root) == "math":
            self.text.add(mathml_equation(root), look)
            return []
        if (chart := root.find("{*}body/{*}chart/{*}chart")) is not None:
            return odf_chart(root, chart)
        inner = OdfDocument(package, OdfStyles(list(root)))
        return as_aside("object", [p for body in root.iter("{*}body") for p in inner.story(body)])


def odf_address(link: XmlElement) -> str:
    """A path is given from inside the file, as if the file were a folder."""
    return attribute_of(link, "href").removeprefix("../")


def odf_form_value(mark: XmlElement) -> str:
    """What a check box or a list from a Word form shows."""
    pairs = [(attribute_of(child, "name"), attribute_of(child, "value")) for child in mark]
    values = dict(pairs)
    if attribute_of(mark, "type").endswith("FORMCHECKBOX"):
        return check_box(values.get("Checkbox_Checked") == "true")
    entries = [value for name, value in pairs if name == "Dropdown_ListEntry"]
    return "".join(entries[count_in(values.get("Dropdown_Selected"), 0) :][:1])


def odf_rows(table: XmlElement) -> Iterator[XmlElement]:
    for child in table:
        if tag_of(child) == "table-row":
            yield child
        elif tag_of(child) in ("table-rows", "table-header-rows", "table-row-group"):
            yield from odf_rows(child)
