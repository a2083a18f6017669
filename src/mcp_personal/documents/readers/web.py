"""Reads HTML pages and EPUB books."""

import re
import sys
from collections.abc import Iterable

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text_runs import Struck, raised
from mcp_personal.documents.contents import (
    DEFAULT_READ_OPTIONS,
    Contents,
    Passage,
    ReadOptions,
    as_aside,
    as_heading,
    as_list_item,
    as_quotation,
    as_runs,
    join_pieces,
    split_at_headings,
    text_aside,
)
from mcp_personal.documents.readers.package import (
    Package,
    XmlElement,
    count_in,
    member_name,
    pieces_in,
    text_in,
)
from mcp_personal.documents.readers.text import decode_document
from mcp_personal.documents.tables import TableCell, document_table

HTML_BLOCKS = {
    *("address", "article", "aside", "body", "button", "caption", "center", "dd", "details"),
    *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr"),
    *("legend", "li", "main", "nav", "option", "p", "section", "summary", "td", "th", "tr"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "pre", "blockquote", "ul", "ol", "table"),
}
NOTE_ROLE = re.compile(r"\b(footnote|endnote|noteref|backlink)s?\b")
# `<script src="a.js"/>` is whole in XHTML, but as HTML it would take in the rest of the page.
SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)\b[^<>]*/>")
CHAPTER_ROOT = re.compile(r"(?i)<(\w+:)?(html|body|svg)\b")
HTML_RECURSION_LIMIT = 20_000  # The parser nests up to 2,048 elements, each a few calls deep.


def read_html(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    return Contents(split_at_headings(html_passages(decode_document(data))))


def html_passages(source: str, with_title: bool = True) -> list[Passage]:
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    root = etree.fromstring(SELF_CLOSED.sub("", source).encode(), parser)
    if fatal := parser.error_log.filter_from_fatals():
        raise ValueError(fatal[0].message.strip())
    if root is None:
        return []
    sys.setrecursionlimit(max(sys.getrecursionlimit(), HTML_RECURSION_LIMIT))
    title = text_aside("title", root.findtext("head/title", "")) if with_title else []
    # What follows </html> in a file is put beside the root.
    return title + [p for part in [root, *root.itersiblings("*")] for p in html_blocks(part)]


def html_blocks(element: XmlElement) -> list[Passage]:
    return join_pieces(pieces_in(element, html_pieces))


def html_pieces(element: XmlElement) -> Iterable[str | Passage]:
    if note := NOTE_ROLE.search(f"{element.get('epub:type')} {element.get('role')}"):
        is_link = note[1] in ("noteref", "backlink")
        return [] if is_link else as_aside(note[1], html_blocks(element))
    match element.tag:
        case "script" | "style" | "template" | "title" | "rt" | "rp" | "annotation":
            return []
        case "br":
            return ["\n"]
        case "img":
            return text_aside("image", element.get("alt", ""))
        case "sup":
            first, *rest = [*pieces_in(element, html_pieces), ""]
            return [raised(first) if isinstance(first, str) else first, *rest]
        case "del" | "s" | "strike":
            return as_runs(Struck, pieces_in(element, html_pieces))
        case tag if tag in HTML_BLOCKS:
            return [Passage([]), *html_block(element), Passage([])]  # These end a paragraph.
    return list(pieces_in(element, html_pieces))


def html_block(element: XmlElement) -> list[Passage]:
    match element.tag:
        case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
            return as_heading(int(element.tag[1]), html_blocks(element))
        case "pre":
            for line_break in element.iter("br"):
                line_break.text = "\n"
            return [Passage(text_in(element).strip("\n").split("\n"), "code")]
        case "blockquote":
            return as_quotation(html_blocks(element))
        case "ul" | "ol":
            return html_list(element)
        case "table":
            return html_table(element)
    return html_blocks(element)


def html_list(element: XmlElement) -> list[Passage]:
    items, step = element.findall("li"), 1 if element.get("reversed") is None else -1
    number = count_in(element.get("start"), 1 if step == 1 else len(items))
    numbers = {}
    for item in items:
        numbers[item] = count_in(item.get("value"), number)
        number = numbers[item] + step

    def item_pieces(child: XmlElement) -> Iterable[str | Passage]:
        if child not in numbers:
            return html_pieces(child)
        marker = f"{numbers[child]}." if element.tag == "ol" else "-"
        return as_list_item(marker, join_pieces(html_pieces(child)))

    return join_pieces(pieces_in(element, item_pieces))


def html_table(table: XmlElement) -> list[Passage]:
    rows: list[list[TableCell]] = []

    def take_cells(element: XmlElement) -> Iterable[str | Passage]:
        """Move cells into `rows`, and return what stands outside them, such as a caption."""
        if element.tag == "tr" or not rows:
            rows.append([])
        if element.tag in ("td", "th"):
            spans = (count_in(element.get(name)) for name in ("colspan", "rowspan"))
            rows[-1].append(TableCell(html_blocks(element), *spans))
            return []
        if element.tag in ("thead", "tbody", "tfoot", "tr", "form"):
            return list(pieces_in(element, take_cells))
        return html_pieces(element)

    outside = join_pieces(pieces_in(table, take_cells))
    return outside + document_table(rows)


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
    problems = []
    for number, chapter in enumerate(chapters, 1):
        try:
            passages += chapter_passages(book.read(chapter))
        except Exception:  # zipfile, zlib and lxml each have errors of their own.
            problems.append(f"Chapter {number} ({chapter}) is damaged, and was not read.")
    return Contents(split_at_headings(passages), problems)


def chapter_passages(data: bytes) -> list[Passage]:
    source = decode_document(data)
    if not CHAPTER_ROOT.search(source):  # The HTML parser would take any bytes for text.
        raise ValueError("no markup")
    return html_passages(source, with_title=False)


def encrypted_members(book: Package) -> set[str]:
    if "META-INF/encryption.xml" not in book.names:
        return set()
    references = book.xml("META-INF/encryption.xml").iter("{*}CipherReference")
    return {member_name("", reference.get("URI", "")) for reference in references}
