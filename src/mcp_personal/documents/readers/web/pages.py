"""Reads HTML pages. An element that is not known here is read for the text in it."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import unquote_to_bytes

from mcp_personal.containers.mail import parse_mail
from mcp_personal.core.symbol_fonts import check_box, symbol_text
from mcp_personal.core.text_runs import join_text, raised
from mcp_personal.documents.contents import (
    BULLET,
    DEFAULT_READ_OPTIONS,
    Contents,
    InnerFiles,
    Passage,
    ReadOptions,
    TextPiece,
    as_aside,
    as_heading,
    as_list_item,
    as_quotation,
    as_runs,
    body_line,
    join_pieces,
    link_aside,
    picture_aside,
    split_at_headings,
    text_aside,
)
from mcp_personal.documents.misnamed import is_web_archive
from mcp_personal.documents.readers.equations import mathml_equation
from mcp_personal.documents.readers.numerals import numeral
from mcp_personal.documents.readers.package import XmlElement, count_in, text_in
from mcp_personal.documents.readers.text import decode_document
from mcp_personal.documents.readers.web.css import (
    RUN_KINDS_BY_TAG,
    StyleSheet,
    html_list_style,
    html_run_kind,
)
from mcp_personal.documents.tables import TableCell, document_table

HTML_BLOCKS = {
    *("address", "article", "aside", "body", "button", "caption", "center", "dd", "details"),
    *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr"),
    *("legend", "li", "main", "nav", "option", "p", "section", "summary", "td", "th", "tr"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "pre", "blockquote", "ul", "ol", "table", "text"),
}
HTML_UNSHOWN = {"script", "style", "template", "title", "rt", "rp", "annotation"}
NOTE_ROLE = re.compile(r"\b(footnote|endnote|noteref|backlink)s?\b")
# `<script src="a.js"/>` is whole in XHTML, but as HTML it would take in the rest of the page.
SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)\b[^<>]*/>")
# Only in an element's own style: a style sheet's rule often holds just for print or for phones.
UNDISPLAYED = re.compile(r"(?i)display *: *none")
ADDRESS_SCHEME = re.compile(r"\w+:")
PICTURE_DATA = re.compile(r"data:image/(\w+)[^,]*,")
HTML_RECURSION_LIMIT = 20_000  # The parser nests up to 2,048 elements, each a few calls deep.
BLOCK_EDGE = Passage([])  # An empty passage ends a paragraph.

PieceReader = Callable[[XmlElement], list[TextPiece]]


def read_html(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    page = HtmlPage(InnerFiles())
    if is_web_archive(data):
        sources = [body.text for body in parse_mail(data).body if body.is_html]
    else:
        sources = [decode_document(data)]
    passages = [passage for source in sources for passage in page.read(source, with_title=True)]
    return Contents(split_at_headings(passages), pictures=page.pictures or InnerFiles())


def html_passages(source: str, with_title: bool = True) -> list[Passage]:
    """The passages of HTML inside another file, such as a mail. Its pictures get no names."""
    return HtmlPage(pictures=None).read(source, with_title)


def data_address_bytes(address: str) -> bytes:
    from base64 import b64decode

    head, _, data = address.partition(",")
    return b64decode(unquote_to_bytes(data)) if head.endswith("base64") else unquote_to_bytes(data)


@dataclass
class HtmlPage:
    pictures: InnerFiles | None
    styles: StyleSheet = field(default_factory=StyleSheet)
    font: str = ""  # Of the element that is being read.
    menu_links: set[XmlElement] = field(default_factory=set)

    def read(self, source: str, with_title: bool) -> list[Passage]:
        from lxml import etree

        parser = etree.HTMLParser(
            encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True
        )
        root = etree.fromstring(SELF_CLOSED.sub("", source).encode(), parser)
        if fatal := parser.error_log.filter_from_fatals():
            raise ValueError(fatal[0].message.strip())
        if root is None:
            return []
        sys.setrecursionlimit(max(sys.getrecursionlimit(), HTML_RECURSION_LIMIT))
        for sheet in root.iter("style", "link"):
            self.add_style_sheet(sheet)
        menus: XmlElement = root.xpath("//nav | //@role[. = 'navigation']/..")
        self.menu_links = {link for menu in menus for link in menu.iter("a")}
        title = text_aside("title", root.findtext("head/title", "")) if with_title else []
        # What follows </html> in a file is put beside the root.
        return title + [p for part in [root, *root.itersiblings("*")] for p in self.blocks(part)]

    def add_style_sheet(self, element: XmlElement) -> None:
        self.styles.add(element.text or "")

    def picture(self, address: str, description: str) -> list[Passage]:
        """Only a picture that is in the page itself has a name."""
        name = ""
        if self.pictures is not None and (found := PICTURE_DATA.match(address)):
            name = f"image{len(self.pictures) + 1}.{found[1]}"
            name = self.pictures.add(name, partial(data_address_bytes, address))
        return picture_aside(name, description)

    def shows_address(self, link: XmlElement, address: str) -> bool:
        """A site's menus link to its other pages, and would double the length of this one."""
        return link not in self.menu_links or bool(ADDRESS_SCHEME.match(address))

    def link(self, link: XmlElement, label: str) -> list[Passage]:
        address = link.get("href", "").strip()
        return link_aside(label, address) if self.shows_address(link, address) else []

    def blocks(self, element: XmlElement) -> list[Passage]:
        return join_pieces(self.inside(element, self.pieces))

    def inside(self, element: XmlElement, read_child: PieceReader) -> list[TextPiece]:
        """An element's text, in which a newline is only a space, and its children's pieces."""
        pieces: list[TextPiece] = []
        font = self.font
        if text := element.text:
            text = text.replace("\n", " ")
            pieces.append(text if text.isascii() and not font else symbol_text(text, font))
        for child in element:
            pieces += read_child(child)
            if text := child.tail:
                text = text.replace("\n", " ")
                pieces.append(text if text.isascii() and not font else symbol_text(text, font))
        return pieces

    def pieces(self, element: XmlElement) -> list[TextPiece]:
        tag = element.tag
        if tag in HTML_UNSHOWN:
            return []
        attributes = element.keys()
        if "role" in attributes or "epub:type" in attributes:
            note = NOTE_ROLE.search(f"{element.get('epub:type')} {element.get('role')}")
            if note:
                is_mark = note[1] in ("noteref", "backlink")
                return [] if is_mark else [*as_aside(note[1], self.blocks(element))]
        is_styled = "class" in attributes or "style" in attributes or tag in self.styles.rules
        settings = self.styles.settings_of(element) if is_styled else {}
        outer_font = self.font
        if settings or tag == "font":
            font = settings.get("font-family", settings.get("font"))
            self.font = font or element.get("face", outer_font)
        if tag in HTML_BLOCKS:
            pieces: list[TextPiece] = [BLOCK_EDGE, *self.block(element), BLOCK_EDGE]
        else:
            pieces = self.inline(element)
            if settings or tag in RUN_KINDS_BY_TAG:
                kind = html_run_kind(tag, settings)
                pieces = pieces if kind is str else as_runs(kind, pieces)
            if "hidden" in attributes or (
                is_styled and UNDISPLAYED.search(element.get("style", ""))
            ):
                pieces = as_hidden(pieces)
        self.font = outer_font
        return pieces

    def inline(self, element: XmlElement) -> list[TextPiece]:
        match element.tag:
            case "br":
                return ["\n"]
            case "img" | "image":
                address = element.get("src") or element.get("xlink:href") or element.get("href", "")
                return [*self.picture(address, element.get("alt", ""))]
            case "math" | "m:math" | "mml:math":
                gap = " " if element.get("display") == "block" else ""
                return [gap, mathml_equation(element), gap]
            case "span" if element.get("class") == "katex-html":  # The MathML beside it, drawn.
                return []
            case "input":
                return [input_text(element)]
            case "select":
                options = list(element.iter("option"))
                chosen = [option for option in options if option.get("selected") is not None]
                return [f" {', '.join(map(text_in, chosen or options[:1]))} "]
            case "a" if not element.get("href", "#").startswith("#"):
                pieces = self.inside(element, self.pieces)
                texts = (x if isinstance(x, str) else f" {body_line([x])} " for x in pieces)
                return [*pieces, *self.link(element, join_text(texts))]
        return self.inside(element, self.pieces)

    def block(self, element: XmlElement) -> list[Passage]:
        match element.tag:
            case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
                return as_heading(int(element.tag[1]), self.blocks(element))
            case "pre":
                return self.listing(element)
            case "blockquote":
                return as_quotation(self.blocks(element))
            case "ul" | "ol":
                return self.list_items(element)
            case "table":
                return self.table(element)
        return self.blocks(element)

    def listing(self, element: XmlElement) -> list[Passage]:
        """Text whose spaces and line ends count."""
        for line_break in element.iter("br"):
            line_break.text = "\n"
        for script in element.iter("sup"):
            script.text = raised(script.text or "")
        links = [p for a in element.iter("a") for p in self.link(a, text_in(a))]
        return [Passage(text_in(element).strip("\n").split("\n"), "code"), *links]

    def list_items(self, element: XmlElement) -> list[Passage]:
        default = "decimal" if element.tag == "ol" else "bullet"
        list_style = html_list_style(element, self.styles.settings_of(element), default)
        items, step = element.findall("li"), 1 if element.get("reversed") is None else -1
        number = count_in(element.get("start"), 1 if step == 1 else len(items))
        labels = {}
        for item in items:
            number = count_in(item.get("value"), number)
            style = html_list_style(item, self.styles.settings_of(item), list_style)
            labels[item] = BULLET if style == "bullet" else f"{numeral(number, style)}."
            number += step

        def item_pieces(child: XmlElement) -> list[TextPiece]:
            pieces = self.pieces(child)
            return (
                [*as_list_item(labels[child], join_pieces(pieces))] if child in labels else pieces
            )

        return join_pieces(self.inside(element, item_pieces))

    def table(self, table: XmlElement) -> list[Passage]:
        rows: list[list[TableCell]] = []

        def take_cells(element: XmlElement) -> list[TextPiece]:
            """Move cells into `rows`, and return what stands outside them, such as a caption."""
            if element.tag == "tr" or not rows:
                rows.append([])
            if element.tag in ("td", "th"):
                spans = (count_in(element.get(name)) for name in ("colspan", "rowspan"))
                rows[-1].append(TableCell(self.blocks(element), *spans))
                return []
            if element.tag in ("thead", "tbody", "tfoot", "tr", "form"):
                return self.inside(element, take_cells)
            return self.pieces(element)

        outside = join_pieces(self.inside(table, take_cells))
        return outside + document_table(rows)


def as_hidden(pieces: list[TextPiece]) -> list[TextPiece]:
    """Set unshown words apart, such as a sort key before a number. Whole blocks stay as they are,
    since a page's tabs and folded sections are hidden only until a click."""
    if any(isinstance(piece, Passage) and not piece.aside for piece in pieces):
        return pieces
    return [*as_aside("hidden text", join_pieces(pieces))]


def input_text(element: XmlElement) -> str:
    """What a form's field shows."""
    kind = element.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return check_box(element.get("checked") is not None)
    value = "" if kind in ("hidden", "password") else element.get("value")
    return f" {value} " if value else ""
