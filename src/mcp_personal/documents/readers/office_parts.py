"""The parts of a DOCX or PPTX file, which are XML members that link to one another by id."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mcp_personal.documents.contents import Contents, InnerFiles, Passage, Section, picture_aside
from mcp_personal.documents.readers.package import Package, XmlElement, member_name, parse_xml

LINK_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
STRICT_NAMESPACE = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
USUAL_NAMESPACE = rb"http://schemas.openxmlformats.org/\1/2006/"


class PartLink(NamedTuple):
    kind: str  # Such as "image", "chart" or "hyperlink".
    target: str  # A member's name, or an address.
    is_external: bool


class OfficePackage(Package):
    """A damaged part costs only itself, and is named in `problems`."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.problems: list[str] = []
        self.children = InnerFiles()
        self.child_names: dict[str, str] = {}

    def xml(self, name: str) -> XmlElement:
        """As much of a member as is whole. It is an error if that is nothing."""
        data = self.read(name)
        if b"//purl.oclc.org/" in data[:4096]:  # Strict Open XML differs in its namespaces.
            data = STRICT_NAMESPACE.sub(USUAL_NAMESPACE, data)
        if name == "word/styles.xml":
            data = without_idle_styles(data)
        try:
            return parse_xml(data)
        except SyntaxError:
            if (root := parse_xml(data, recover=True)) is None:
                raise
        self.problems.append(f"Part of it could not be read: {name} is damaged.")
        return root

    def main_part(self, usual_name: str) -> "OfficePart":
        names = OfficePart(self, "", None).targets("officeDocument")
        name = names[0] if names else usual_name
        return OfficePart(self, name, self.xml(name))

    def part(self, name: str) -> "OfficePart | None":
        try:
            return OfficePart(self, name, self.xml(name))
        except MemoryError:
            raise
        except Exception:  # zipfile, zlib and lxml each have errors of their own.
            state = "damaged" if self.find(name) else "missing"
            self.problems.append(f"Part of it could not be read: {name} is {state}.")
            return None

    def contents(self, sections: list[Section]) -> Contents:
        return Contents(sections, list(dict.fromkeys(self.problems)), self.pictures, self.children)


@dataclass
class OfficePart:
    package: OfficePackage
    name: str
    root: XmlElement

    @cached_property
    def links(self) -> dict[str, PartLink]:
        folder, slash, file = self.name.rpartition("/")
        name = self.package.find(f"{folder}{slash}_rels/{file}.rels")
        listing = self.package.part(name) if name else None
        links = {}
        for link in listing.root if listing else ():
            target, is_external = link.get("Target", ""), link.get("TargetMode") == "External"
            kind = link.get("Type", "").rpartition("/")[2]
            if not is_external and kind != "hyperlink":
                target = member_name(folder + slash, target)
            links[link.get("Id")] = PartLink(kind, target, is_external)
        return links

    def targets(self, kind: str) -> list[str]:
        return [link.target for link in self.links.values() if link.kind == kind]

    def parts(self, kind: str) -> list["OfficePart"]:
        return list(filter(None, map(self.package.part, self.targets(kind))))

    def part(self, link_id: str) -> "OfficePart | None":
        link = self.links.get(link_id)
        return self.package.part(link.target) if link and not link.is_external else None

    def address(self, link_id: str) -> str:
        """Where a link leads, if that is outside the file."""
        link = self.links.get(link_id)
        return link.target if link and (link.is_external or link.kind == "hyperlink") else ""

    def picture(self, link_id: str, description: str) -> list[Passage]:
        link = self.links.get(link_id)
        if not link or link.is_external:
            return picture_aside("", description)
        return self.package.picture(link.target, description)

    def embedded_object(self, link_id: str, program: str) -> list[Passage]:
        """Marks another program's object. One that is a whole file becomes a child document."""
        link, names = self.links.get(link_id), self.package.child_names
        name = self.package.find(link.target) if link else None
        if name and not name.endswith(".bin"):
            if name not in names:
                names[name] = self.package.add_to(self.package.children, name)
            return [Passage([names[name]], aside="object")]
        return [Passage([program], aside="object")] if program else []


def without_idle_styles(styles: bytes) -> bytes:
    """Table styles and latent styles say nothing of the text, and can take most of the time."""
    kept, *tables = styles.split(b'<w:style w:type="table"')
    before, _, latent = kept.partition(b"<w:latentStyles")
    _, end, after = latent.partition(b"</w:latentStyles>")
    kept = before + after if end else kept
    return kept + b"".join(table.partition(b"</w:style>")[2] for table in tables)


def chosen_alternative(element: XmlElement) -> XmlElement:
    """Office writes a new feature twice: as it is, and as older programs can show it."""
    choice, fallback = element.find("{*}Choice"), element.find("{*}Fallback")
    if choice is None:
        return [] if fallback is None else fallback
    has_content = next(choice.iter("{*}t", "{*}graphicData", "{*}blip"), None) is not None
    return choice if has_content or fallback is None else fallback
