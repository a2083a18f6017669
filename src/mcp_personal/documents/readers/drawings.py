"""Reads what Word and PowerPoint draw: pictures, charts, diagrams, text boxes and objects."""

from collections.abc import Callable
from dataclasses import dataclass, field

from mcp_personal.documents.contents import (
    BULLET,
    Passage,
    as_aside,
    as_list_item,
    join_pieces,
    link_aside,
    picture_aside,
)
from mcp_personal.documents.readers.charts import chart_passages
from mcp_personal.documents.readers.drawing_text import text_body_passages
from mcp_personal.documents.readers.office_parts import LINK_ID, OfficePart, chosen_alternative
from mcp_personal.documents.readers.package import XmlElement, attribute_of, count_in, tag_of

TextBoxReader = Callable[[XmlElement], list[Passage]]


def drawing_passages(
    part: OfficePart, elements: XmlElement, read_text_box: TextBoxReader
) -> list[Passage]:
    """`read_text_box` reads a box of Word's text, or a table on a slide."""
    walker = DrawingWalker(part, read_text_box)
    walker.walk(elements)
    return walker.passages + picture_aside("", walker.description)


@dataclass
class DrawingWalker:
    part: OfficePart
    read_text_box: TextBoxReader
    passages: list[Passage] = field(default_factory=list)
    description: str = ""  # It comes before its picture, and waits here.
    addresses: set[str] = field(default_factory=set)  # Word gives a picture's link twice.

    def walk(self, elements: XmlElement) -> None:
        for element in elements:
            name = tag_of(element)
            if name == "AlternateContent":
                self.walk(chosen_alternative(element))
            elif (passages := self.content(name, element)) is not None:
                self.passages += passages
            elif name not in ("extLst", "custGeom", "style"):  # These are long, and say nothing.
                self.note_description(name, element)
                self.walk(element)

    def note_description(self, name: str, element: XmlElement) -> None:
        if name in ("docPr", "cNvPr", "shape"):
            texts = dict.fromkeys(element.get(key, "") for key in ("title", "descr", "alt"))
            self.description = self.description or " ".join(texts).strip()
        elif name in ("oleObj", "OLEObject"):
            program = element.get("progId") or element.get("ProgID", "")
            self.passages += self.part.embedded_object(element.get(LINK_ID), program)

    def content(self, name: str, element: XmlElement) -> list[Passage] | None:
        """What an element shows, or None if that is up to its children."""
        match name:
            case "blip" | "imagedata":
                description, self.description = self.description, ""
                link_id = attribute_of(element, "embed") or element.get(LINK_ID)
                return self.part.picture(link_id, description)
            case "txbxContent" | "tbl":
                return self.read_text_box(element)
            case "txBody":
                return text_body_passages(self.part, element)
            case "textpath":  # WordArt, which watermarks are too.
                return join_pieces([element.get("string", "")])
            case "hlinkClick":
                return self.link(element)
            case "chart":
                return linked_chart(self.part, element.get(LINK_ID))
            case "relIds":
                return diagram_passages(self.part, attribute_of(element, "dm"))
        return None

    def link(self, element: XmlElement) -> list[Passage]:
        address = self.part.address(element.get(LINK_ID))
        if address in self.addresses:
            return []
        self.addresses.add(address)
        return link_aside("", address)


def linked_chart(part: OfficePart, link_id: str) -> list[Passage]:
    """A chart, and the text boxes that are drawn on it."""
    if not (chart := part.part(link_id)):
        return []
    texts = [
        passage
        for shapes in chart.parts("chartUserShapes")
        for body in shapes.root.iter("{*}txBody")
        for passage in text_body_passages(shapes, body)
    ]
    return chart_passages(chart.root) + as_aside("chart", texts)


def diagram_passages(part: OfficePart, link_id: str) -> list[Passage]:
    """SmartArt, as a list in which each box is indented under the one that it hangs from."""
    if not (data := part.part(link_id)):
        return []
    points = {point.get("modelId"): point for point in data.root.iter("{*}pt")}
    children: dict[str, list[str]] = {}
    ties = [tie for tie in data.root.iter("{*}cxn") if tie.get("type", "parOf") == "parOf"]
    for tie in sorted(ties, key=lambda tie: count_in(tie.get("srcOrd"), 0)):
        children.setdefault(tie.get("srcId"), []).append(tie.get("destId"))

    def take_branch(key: str) -> list[Passage]:
        if (point := points.pop(key, None)) is None:
            return []
        own = [p for body in point.iterchildren("{*}t") for p in text_body_passages(data, body)]
        below = [passage for child in children.get(key, []) for passage in take_branch(child)]
        return as_list_item(BULLET, own + below) if own else below

    tops = sorted(points, key=lambda key: points[key].get("type") != "doc")
    return [passage for key in tops for passage in take_branch(key)]
