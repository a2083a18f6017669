"""Reads EPUB books."""

import re

from mcp_personal.core.errors import ToolError
from mcp_personal.documents.contents import (
    DEFAULT_READ_OPTIONS,
    Contents,
    Passage,
    ReadOptions,
    split_at_headings,
    text_aside,
)
from mcp_personal.documents.readers.package import Package, XmlElement, member_name
from mcp_personal.documents.readers.text import decode_document
from mcp_personal.documents.readers.web.css import StyleSheet
from mcp_personal.documents.readers.web.pages import ADDRESS_SCHEME, HtmlPage

CHAPTER_ROOT = re.compile(r"(?i)<(\w+:)?(html|body|svg)\b")


def read_epub(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    book = Package(data)
    index = book.xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
    listing = book.xml(index)
    files = {item.get("id"): item.get("href") for item in listing.iter("{*}item")}
    spine = [entry.get("idref") for entry in listing.iter("{*}itemref")]
    chapters = [member_name(index, files.get(entry, entry)) for entry in spine]
    if encrypted_members(book) & set(chapters):
        raise ToolError("is encrypted with DRM. Get a copy without it.")
    passages = text_aside("title", listing.findtext(".//{*}title", ""))
    problems: list[str] = []
    sheets: dict[str, StyleSheet] = {}
    for number, chapter in enumerate(chapters, 1):
        try:
            passages += BookChapter(book, chapter, sheets).passages()
        except Exception:  # zipfile, zlib and lxml each have errors of their own.
            problems.append(f"Chapter {number} ({chapter}) is damaged, and was not read.")
    return Contents(split_at_headings(passages), problems, book.pictures)


class BookChapter(HtmlPage):
    """A page whose pictures and style sheets are other members of the book."""

    def __init__(self, book: Package, name: str, sheets: dict[str, StyleSheet]) -> None:
        super().__init__(book.pictures)
        self.book = book
        self.name = name
        self.sheets = sheets  # Those that earlier chapters have read.

    def passages(self) -> list[Passage]:
        source = decode_document(self.book.read(self.name))
        if not CHAPTER_ROOT.search(source):  # The HTML parser would take any bytes for text.
            raise ValueError("no markup")
        return self.read(source, with_title=False)

    def add_style_sheet(self, element: XmlElement) -> None:
        super().add_style_sheet(element)
        name = member_name(self.name, element.get("href", ""))
        if element.get("rel", "").lower() == "stylesheet" and self.book.find(name):
            if name not in self.sheets:
                self.sheets[name] = StyleSheet()
                self.sheets[name].add(self.book.read(name).decode(errors="replace"))
            for selector, settings in self.sheets[name].rules.items():
                self.styles.rules[selector] = self.styles.rules.get(selector, {}) | settings

    def picture(self, address: str, description: str) -> list[Passage]:
        if ADDRESS_SCHEME.match(address):
            return super().picture(address, description)
        return self.book.picture(member_name(self.name, address), description)

    def shows_address(self, link: XmlElement, address: str) -> bool:
        """An address without a scheme leads to another chapter."""
        return bool(ADDRESS_SCHEME.match(address))


def encrypted_members(book: Package) -> set[str]:
    if "META-INF/encryption.xml" not in book.names:
        return set()
    references = book.xml("META-INF/encryption.xml").iter("{*}CipherReference")
    return {member_name("", reference.get("URI", "")) for reference in references}
