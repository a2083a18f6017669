"""Reads PPTX files."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

from mcp_personal.documents.contents import (
    DEFAULT_READ_OPTIONS,
    Contents,
    Passage,
    ReadOptions,
    Section,
    as_aside,
    as_comment,
    as_heading,
    join_pieces,
)
from mcp_personal.documents.readers.drawing_text import DRAWING_XML, text_body_passages
from mcp_personal.documents.readers.drawings import drawing_passages
from mcp_personal.documents.readers.office_parts import (
    LINK_ID,
    OfficePackage,
    OfficePart,
    chosen_alternative,
)
from mcp_personal.documents.readers.package import XmlElement, count_in, signed_number, tag_of
from mcp_personal.documents.tables import TableCell, document_table

SLIDE_XML = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
SLIDE_TITLE_LEVEL = 2
TITLE_ROLES = ("title", "ctrTitle")
PLACEHOLDER_ASIDES = {"hdr": "header", "ftr": "footer", "dt": "footer"}
SHAPE_GROUP = f"{SLIDE_XML}grpSp"
SLIDE_TEXT = f"{SLIDE_XML}txBody"
SHAPE_PARTS = (
    *(f"{SLIDE_XML}cNvPr", f"{SLIDE_XML}ph", f"{DRAWING_XML}off"),
    *(SLIDE_TEXT, f"{DRAWING_XML}blip"),
)
NO_SHAPES = ("nvGrpSpPr", "grpSpPr", "extLst")


def read_pptx(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    package = OfficePackage(data)
    deck = PptxDeck(package.main_part("ppt/presentation.xml"))
    if tag_of(deck.main.root) != "presentation":
        raise ValueError("it has no presentation in it")
    sections = []
    for number, entry in enumerate(deck.main.root.iterfind("{*}sldIdLst/{*}sldId"), 1):
        slide = deck.main.part(entry.get(LINK_ID))
        sections.append(Section({"slide": number}, deck.slide(slide) if slide else []))
    if master_texts := deck.master_texts():
        sections.append(Section({}, master_texts))
    return package.contents(sections)


def first_element(element: XmlElement, tag: str) -> XmlElement:
    return next(element.iter(tag), None)


class SlideShape(NamedTuple):
    element: XmlElement
    names: XmlElement  # Its name, description and link.
    placeholder: XmlElement  # Which of its layout's places it fills, or None.
    offset: XmlElement  # Its own position, or None.
    body: XmlElement  # Its text, or None.
    has_picture: bool

    @classmethod
    def of(cls, element: XmlElement) -> "SlideShape":
        is_group = element.tag == SHAPE_GROUP
        found: dict[str, XmlElement] = {}
        for part in element[:2] if is_group else [element]:  # A group's members follow these.
            found |= {inner.tag: inner for inner in part.iter(*SHAPE_PARTS)}
        names, placeholder, offset, body, picture = map(found.get, SHAPE_PARTS)
        return cls(element, names, placeholder, offset, body, picture is not None)

    @property
    def role(self) -> str:
        return "" if self.placeholder is None else str(self.placeholder.get("type", "body"))

    @property
    def has_link(self) -> bool:
        return self.names is not None and any(tag_of(x) == "hlinkClick" for x in self.names)

    @property
    def reading_order(self) -> tuple[int, float, float]:
        """The title, then what the layout places, then the rest from the top."""
        if self.role in TITLE_ROLES:
            return 0, 0, 0
        if self.offset is None:
            return 1, 0, 0
        return 2, signed_number(self.offset.get("y")), signed_number(self.offset.get("x"))


def shapes_in(group: XmlElement) -> list[SlideShape]:
    shapes = []
    for child in group:
        if (name := tag_of(child)) == "AlternateContent":
            shapes += shapes_in(chosen_alternative(child))
        elif name not in NO_SHAPES:
            shapes.append(SlideShape.of(child))
    return sorted(shapes, key=lambda shape: shape.reading_order)


def role_of(body: XmlElement) -> str:
    """The role of the placeholder that a text is in, if it is in one."""
    placeholder = first_element(body.getparent(), f"{SLIDE_XML}ph")
    return "" if placeholder is None else str(placeholder.get("type", "body"))


@dataclass
class PptxDeck:
    main: OfficePart
    templates: dict[str, OfficePart | None] = field(default_factory=dict)  # Layouts and masters.
    list_styles: dict[tuple[str, str, str], list[XmlElement]] = field(default_factory=dict)

    @cached_property
    def authors(self) -> dict[str, str]:
        lists = self.main.parts("commentAuthors") + self.main.parts("authors")
        return {author.get("id"): author.get("name", "") for part in lists for author in part.root}

    def templates_of(self, part: OfficePart) -> list[OfficePart]:
        """A slide's layout and master."""
        found = []
        for kind in ("slideLayout", "slideMaster"):
            for name in part.targets(kind)[:1]:
                if name not in self.templates:
                    self.templates[name] = part.package.part(name)
                if template := self.templates[name]:
                    found.append(part := template)
        return found

    def slide(self, slide: OfficePart) -> list[Passage]:
        self.templates_of(slide)
        tree = first_element(slide.root, f"{SLIDE_XML}spTree")
        passages = self.group(slide, [] if tree is None else tree)
        passages.sort(key=lambda passage: passage.aside in ("header", "footer"))
        for notes in slide.parts("notesSlide"):
            bodies = [body for body in notes.root.iter(SLIDE_TEXT) if role_of(body) in ("", "body")]
            texts = [passage for body in bodies for passage in text_body_passages(notes, body)]
            passages += as_aside("speaker notes", texts)
        for comments in slide.parts("comments"):
            passages += [
                p for thread in comments.root for p in self.thread(slide, comments, thread)
            ]
        return passages

    def group(self, part: OfficePart, group: XmlElement) -> list[Passage]:
        return [passage for shape in shapes_in(group) for passage in self.shape(part, shape)]

    def shape(self, part: OfficePart, shape: SlideShape) -> list[Passage]:
        if shape.element.tag == SHAPE_GROUP:
            return self.group(part, shape.element)
        is_described = shape.names is not None and bool(shape.names.get("descr"))
        is_plain = tag_of(shape.element) in ("sp", "cxnSp") and not shape.has_picture
        passages = [] if shape.body is None else self.shape_text(part, shape)
        if is_described or shape.has_link or not is_plain:
            others = [child for child in shape.element if child.tag != SLIDE_TEXT]
            passages += drawing_passages(part, others, partial(slide_table, part))
        return passages

    def shape_text(self, part: OfficePart, shape: SlideShape) -> list[Passage]:
        if (role := shape.role) == "sldNum":
            return []
        if role in TITLE_ROLES:
            return as_heading(SLIDE_TITLE_LEVEL, text_body_passages(part, shape.body))
        if role in PLACEHOLDER_ASIDES:
            return as_aside(PLACEHOLDER_ASIDES[role], text_body_passages(part, shape.body))
        return text_body_passages(part, shape.body, partial(self.inherited_styles, part, shape))

    def inherited_styles(self, slide: OfficePart, shape: SlideShape) -> list[XmlElement]:
        """The list styles that a placeholder gets from its layout and its master."""
        if shape.placeholder is None:
            return []
        role, index = shape.role, shape.placeholder.get("idx", "")
        key = "".join(slide.targets("slideLayout")), role, index
        if key not in self.list_styles:
            styles = self.list_styles[key] = []
            for template in self.templates_of(slide):
                is_master = tag_of(template.root) == "sldMaster"
                for place in template.root.iter(f"{SLIDE_XML}ph"):
                    if place.get("type") == "body" if is_master else place.get("idx") == index:
                        model = next(place.iterancestors(f"{SLIDE_XML}sp"), place)
                        styles += model.iter(f"{DRAWING_XML}lstStyle")
                if role != "subTitle":
                    styles += template.root.iter(f"{SLIDE_XML}bodyStyle")
        return self.list_styles[key]

    def thread(self, slide: OfficePart, part: OfficePart, thread: XmlElement) -> list[Passage]:
        """A comment and its replies."""
        passages = []
        for comment in (thread, *thread.iter("{*}reply")):
            texts = join_pieces([comment.findtext("{*}text", "")])
            texts += [
                p for x in comment.iterchildren("{*}txBody") for p in text_body_passages(part, x)
            ]
            author = self.authors.get(comment.get("authorId"), "")
            passages += as_comment(texts, author, commented_text(slide, comment))
        return passages

    def master_texts(self) -> list[Passage]:
        """The words that the layouts and masters put on the slides, each once."""
        bodies = [
            (template, body)
            for template in filter(None, self.templates.values())
            for body in template.root.iter(SLIDE_TEXT)
            if not role_of(body)
        ]
        texts = {str(p.lines): p for part, body in bodies for p in text_body_passages(part, body)}
        return as_aside("slide master", list(texts.values()))


def slide_table(part: OfficePart, table: XmlElement) -> list[Passage]:
    def cell(element: XmlElement) -> TableCell:
        bodies = element.iterchildren(f"{DRAWING_XML}txBody")
        passages = [passage for body in bodies for passage in text_body_passages(part, body)]
        return TableCell(
            passages, count_in(element.get("gridSpan")), count_in(element.get("rowSpan"))
        )

    def is_covered(element: XmlElement) -> bool:
        return any(element.get(name) in ("1", "true") for name in ("hMerge", "vMerge"))

    rows = [row.iterchildren(f"{DRAWING_XML}tc") for row in table.iterchildren(f"{DRAWING_XML}tr")]
    return document_table([[cell(x) for x in row if not is_covered(x)] for row in rows])


def commented_text(slide: OfficePart, comment: XmlElement) -> str:
    """The words that a comment marks. Before 2021 a comment marked only a point on the slide."""
    if (mark := comment.find("*/{*}spMk")) is None:
        return ""
    shapes = (
        x.getparent().getparent()
        for x in slide.root.iter("{*}cNvPr")
        if x.get("id") == mark.get("id")
    )
    paragraphs = (p for shape in shapes for p in shape.iter(f"{DRAWING_XML}p"))
    text = "\n".join("".join(t.text or "" for t in p.iter("{*}t")) for p in paragraphs)
    if (span := comment.find("*/{*}txMk")) is None:
        return text
    start = count_in(span.get("cp"), 0)
    return text[start : start + count_in(span.get("len"), len(text))]
