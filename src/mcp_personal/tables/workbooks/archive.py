"""Opens the zip file that a workbook is, and the XML inside it."""

import io
import posixpath
from collections.abc import Iterator
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

from mcp_personal.core.errors import ToolError

MAX_WORKBOOK_BYTES = 800_000_000

SheetXml = Any  # An ElementTree element. The module is imported only when a workbook is read.


class MemberLink(NamedTuple):
    kind: str  # Such as worksheet, comments or hyperlink.
    target: str  # A member's name, or an address outside the file.


def comparable_member(name: str) -> str:
    """Some programs write backslashes, or another case than the one that they refer to."""
    return name.replace("\\", "/").lstrip("/").lower()


class WorkbookArchive:
    def __init__(self, data: bytes) -> None:
        import zipfile

        self.zip = zipfile.ZipFile(io.BytesIO(data))
        self.members = {comparable_member(info.filename): info for info in self.zip.infolist()}
        self.unpacked_size = sum(info.file_size for info in self.members.values())
        if self.unpacked_size > MAX_WORKBOOK_BYTES:
            raise ToolError(f"unpacks to over {MAX_WORKBOOK_BYTES // 10**6} MB. Save it as CSV.")

    def has(self, name: str) -> bool:
        return comparable_member(name) in self.members

    def open(self, name: str) -> IO[bytes]:
        if not self.has(name):
            raise ValueError(f"{name} is missing")
        return self.zip.open(self.members[comparable_member(name)])

    def read(self, name: str) -> bytes:
        with self.open(name) as member:
            return member.read()

    def xml(self, name: str) -> SheetXml:
        from xml.etree.ElementTree import fromstring

        return fromstring(self.read(name).lstrip())

    def elements(self, name: str) -> Iterator[SheetXml]:
        """Each element as it ends. Clear those that are done with, and memory stays flat."""
        from xml.etree.ElementTree import iterparse

        return (element for _, element in iterparse(self.open(name)))

    def links(self, name: str) -> dict[str, MemberLink]:
        """What a member of an Excel file refers to, by id."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        found = {}
        for link in self.xml(listing) if self.has(listing) else []:
            target = link.get("Target", "")
            if link.get("TargetMode") != "External":
                path = posixpath.join(folder, unquote(target).replace("\\", "/"))
                target = posixpath.normpath(path).lstrip("/")
            found[link.get("Id", "")] = MemberLink(link.get("Type", "").rpartition("/")[2], target)
        return found

    def linked_member(self, links: dict[str, MemberLink], kind: str, usual: str = "") -> str:
        """The member of a kind, or else the one with the usual name. Empty if there is neither."""
        names = [link.target for link in links.values() if link.kind == kind]
        return next(filter(self.has, [*names, usual]), "")


def local_name(element: SheetXml) -> str:
    """An element's name, without its namespace."""
    return str(element.tag).rpartition("}")[2]


def local_attributes(element: SheetXml) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def texts_of(element: SheetXml, name: str) -> str:
    """The text of all the elements called `name` within `element`."""
    return "".join(found.text or "" for found in element.iterfind(f".//{{*}}{name}"))
