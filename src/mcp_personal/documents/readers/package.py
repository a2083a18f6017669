"""Opens the zip files of XML that Office files, OpenDocument files and EPUB books are."""

import io
import posixpath
import re
from functools import cache, cached_property, lru_cache, partial
from typing import Any
from urllib.parse import unquote

from mcp_personal.documents.contents import InnerFiles, Passage, picture_aside

MAX_MEMBER_BYTES = 500_000_000
LEADING_NUMBER = re.compile(r"[-+]?\d*\.?\d+")

XmlElement = Any  # lxml's, which has no annotations.


class Package:
    """A zip file, and the pictures that a reader has met in it so far."""

    def __init__(self, data: bytes) -> None:
        import zipfile

        self.archive = zipfile.ZipFile(io.BytesIO(data))
        # Some Windows programs write backslashes in the names.
        self.members = {m.filename.replace("\\", "/"): m for m in self.archive.infolist()}
        self.names = self.members.keys()
        self.pictures = InnerFiles()
        self.picture_names: dict[str, str] = {}

    @cached_property
    def names_by_lower_case(self) -> dict[str, str]:
        return {unquote(name).lower(): name for name in self.names}

    def find(self, name: str) -> str | None:
        """A member's exact name. Office ignores the case of a name."""
        return name if name in self.names else self.names_by_lower_case.get(name.lower())

    def read(self, name: str) -> bytes:
        if not (found := self.find(name)):
            raise ValueError(f"it lacks {name}")
        if self.members[found].file_size > MAX_MEMBER_BYTES:
            raise ValueError(f"{name} unpacks to over {MAX_MEMBER_BYTES // 10**6} MB")
        return self.archive.read(self.members[found])

    def add_to(self, files: InnerFiles, name: str) -> str:
        """Offer a member as a picture or a child document, and return its name there."""
        return files.add(name, partial(self.read, name), self.members[name].file_size)

    def picture(self, name: str, description: str) -> list[Passage]:
        """Marks where the member `name` is shown. A missing one has only its description."""
        found = self.find(name)
        if found and found not in self.picture_names:
            self.picture_names[found] = self.add_to(self.pictures, found)
        return picture_aside(self.picture_names[found] if found else "", description)

    def xml(self, name: str) -> XmlElement:
        return parse_xml(self.read(name))


@lru_cache(maxsize=1024)  # Each slide refers to the same few members.
def member_name(origin: str, reference: str) -> str:
    """The member that `reference` names, when the member `origin` holds it."""
    path = posixpath.join(posixpath.dirname(origin), unquote(reference))
    return posixpath.normpath(path).lstrip("/")


@cache
def xml_parser(recover: bool) -> Any:
    from lxml import etree

    return etree.XMLParser(
        resolve_entities=False,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
        recover=recover,
    )


def parse_xml(data: bytes, recover: bool = False) -> XmlElement:
    from lxml import etree

    return etree.fromstring(data, xml_parser(recover))


def tag_of(element: XmlElement) -> str:
    """An element's name, without its namespace."""
    return str(element.tag).rpartition("}")[2]


def attribute_of(element: XmlElement, name: str, default: str = "") -> str:
    """An attribute in any namespace."""
    for key, value in element.items():
        if key.endswith(name) and key.rpartition("}")[2] == name:
            return str(value)
    return default


def count_in(text: str | None, default: int = 1) -> int:
    return int(text) if text and text.isdecimal() else default


def signed_number(text: str | None) -> float:
    """The number that `text` begins with, as in `-25%` or `3pt`, or 0."""
    number = LEADING_NUMBER.match(text or "")
    return float(number[0]) if number else 0


def text_in(element: XmlElement) -> str:
    return "".join(element.itertext())
