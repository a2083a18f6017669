"""Opens the zip files of XML that Excel workbooks, OpenDocument files and EPUB books are."""

import io
import posixpath
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from mcp_personal.documents.contents import Passage

MAX_MEMBER_BYTES = 500_000_000

XmlElement = Any  # lxml's, which has no annotations.


class Package:
    def __init__(self, data: bytes) -> None:
        import zipfile

        self.archive = zipfile.ZipFile(io.BytesIO(data))
        self.names = set(self.archive.namelist())

    def read(self, name: str) -> bytes:
        if self.archive.getinfo(name).file_size > MAX_MEMBER_BYTES:
            raise ValueError(f"{name} unpacks to over {MAX_MEMBER_BYTES // 10**6} MB")
        return self.archive.read(name)

    def xml(self, name: str) -> XmlElement:
        return parse_xml(self.read(name))

    def related(self, name: str) -> dict[str, tuple[str, str]]:
        """The members that an Office member refers to: by id, the kind and name of each."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        links = self.xml(listing) if listing in self.names else []
        return {
            link.get("Id"): (link.get("Type").rpartition("/")[2], member_name(name, target))
            for link in links
            if (target := link.get("Target")) and link.get("TargetMode") != "External"
        }


def member_name(origin: str, reference: str) -> str:
    """The member that `reference` names, when the member `origin` holds it."""
    path = posixpath.join(posixpath.dirname(origin), unquote(reference))
    return posixpath.normpath(path).lstrip("/")


def parse_xml(data: bytes) -> XmlElement:
    from lxml import etree

    parser = etree.XMLParser(
        resolve_entities=False, huge_tree=True, remove_comments=True, remove_pis=True
    )
    return etree.fromstring(data, parser)


def tag_of(element: XmlElement) -> str:
    """An element's name, without its namespace."""
    return str(element.tag).rpartition("}")[2]


def attribute_of(element: XmlElement, name: str, default: str = "") -> str:
    """An attribute in any namespace."""
    return next((str(v) for k, v in element.items() if k.rpartition("}")[2] == name), default)


def count_in(text: str | None, default: int = 1) -> int:
    return int(text) if text and text.isdecimal() else default


def text_in(element: XmlElement) -> str:
    return "".join(element.itertext())


def pieces_in(
    element: XmlElement, convert: Callable[[XmlElement], Iterable[str | Passage]]
) -> Iterator[str | Passage]:
    """An element's text, in which a newline is only a space, and its children converted."""
    if text := element.text:
        yield text.replace("\n", " ")
    for child in element:
        yield from convert(child)
        if text := child.tail:
            yield text.replace("\n", " ")
