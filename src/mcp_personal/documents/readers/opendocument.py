"""Reads OpenDocument texts, presentations and spreadsheets.

Their XML is walked here because the converters drop comments, headers, charts and slide numbers.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text_runs import Struck, raised
from mcp_personal.documents.contents import (
    DEFAULT_READ_OPTIONS,
    Contents,
    Passage,
    ReadOptions,
    Section,
    as_aside,
    as_heading,
    as_list_item,
    as_runs,
    asides_in,
    body_line,
    join_pieces,
    split_at_headings,
    text_aside,
)
from mcp_personal.documents.readers.package import (
    Package,
    XmlElement,
    attribute_of,
    count_in,
    member_name,
    pieces_in,
    tag_of,
)
from mcp_personal.documents.tables import TableCell, document_table, sheet_tables

MAX_SHEET_CELLS = 20_000_000  # A few bytes can repeat a cell over a whole sheet.
ODF_UNSHOWN = (
    *("tracked-changes", "note-citation", "creator", "date-string", "creator-initials"),
    *("sender-initials", "binary-data", "forms", "ruby-text", "index-title-template"),
    *("page-number", "page-count", "sheet-name"),  # Fields, whose saved value is arbitrary.
)
ODF_STAND_INS = {"s": " ", "tab": " ", "line-break": "\n"} | dict.fromkeys(ODF_UNSHOWN, "")


def read_opendocument(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    package = Package(data)
    manifest = "META-INF/manifest.xml"
    if manifest in package.names and b":encryption-data" in package.read(manifest):
        raise ToolError("is encrypted. Save a copy without a password.")
    document = OpenDocument(package, package.xml("content.xml"))
    body = document.content.find("{*}body")[0]
    if tag_of(body) == "spreadsheet":
        return Contents([document.sheet(table) for table in body.iterchildren("{*}table")])
    if tag_of(body) == "presentation":
        pages = enumerate(body.iterchildren("{*}page"), 1)
        return Contents([Section({"slide": n}, document.slide(page)) for n, page in pages])
    return Contents(split_at_headings(document.margins() + document.blocks(body)))


@dataclass
class OpenDocument:
    package: Package
    content: XmlElement

    @cached_property
    def style_trees(self) -> list[XmlElement]:
        shared = [self.package.xml("styles.xml")] if "styles.xml" in self.package.names else []
        return [*shared, *self.content.iterchildren("{*}automatic-styles")]

    @cached_property
    def styles(self) -> dict[str, XmlElement]:
        found = (s for tree in self.style_trees for s in tree.iter("{*}style", "{*}list-style"))
        return {attribute_of(style, "name"): style for style in found}

    @cached_property
    def superscripts(self) -> set[str]:
        return self.styles_with("text-position", ("super", *"123456789"))

    @cached_property
    def struck_styles(self) -> set[str]:
        return self.styles_with("text-line-through-style", ("solid", "dot", "dash", "long", "wave"))

    def styles_with(self, text_property: str, values: tuple[str, ...]) -> set[str]:
        return {
            name
            for name, style in self.styles.items()
            for properties in style.iterchildren("{*}text-properties")
            if attribute_of(properties, text_property).startswith(values)
        }

    def blocks(self, element: XmlElement) -> list[Passage]:
        return join_pieces(pieces_in(element, self.pieces))

    def pieces(self, element: XmlElement) -> Iterable[str | Passage]:
        tag = tag_of(element)
        if tag in ODF_STAND_INS:
            return [ODF_STAND_INS[tag]]
        if element.tag == "{http://purl.org/dc/elements/1.1/}date":  # When a comment was made.
            return []
        if tag == "span" and attribute_of(element, "style-name") in self.superscripts:
            passages = self.blocks(element)
            return [raised(body_line(passages)), *asides_in(passages)]
        if tag == "span" and attribute_of(element, "style-name") in self.struck_styles:
            return as_runs(Struck, pieces_in(element, self.pieces))
        if tag in ("span", "a"):
            return pieces_in(element, self.pieces)
        if kind := aside_kind(tag, element):
            return as_aside(kind, self.blocks(element), element.findtext("{*}creator", ""))
        return self.structure(tag, element)

    def structure(self, tag: str, element: XmlElement) -> Iterable[str | Passage]:
        match tag:
            case "p":
                return self.blocks(element)
            case "h":
                level = count_in(attribute_of(element, "outline-level"))
                return as_heading(level, self.blocks(element))
            case "frame" if attribute_of(element, "class") == "title":
                return as_heading(2, self.blocks(element))
            case "list":
                return self.list_items(element)
            case "table":
                return document_table([self.cells(row) for row in table_rows(element)])
            case "object":
                return self.embedded_object(element)
        return pieces_in(element, self.pieces)

    def list_items(self, element: XmlElement) -> Iterator[Passage]:
        nesting = [element, *element.iterancestors("{*}list")]
        style = self.styles.get(attribute_of(nesting[-1], "style-name"), [])
        levels = (s for s in style if attribute_of(s, "level") == str(len(nesting)))
        is_numbered = any(tag_of(level) == "list-level-style-number" for level in levels)
        number = 0
        for item in element:
            number = count_in(attribute_of(item, "start-value"), number + 1)
            yield from as_list_item(f"{number}." if is_numbered else "-", self.blocks(item))

    def cells(self, row: XmlElement) -> list[TableCell]:
        """A row's cells. Those under a merged one are in the file, and so need no spans."""
        return [TableCell(self.blocks(cell)) for cell in row for _ in range(repeats_of(cell))]

    def embedded_object(self, element: XmlElement) -> list[Passage]:
        name = member_name("", f"{attribute_of(element, 'href')}/content.xml")
        if name not in self.package.names:
            return []
        root = self.package.xml(name)
        if tag_of(root) == "math":
            return join_pieces([root.findtext(".//{*}annotation") or " ".join(root.itertext())])
        for source_range in list(root.iter("{*}desc")):
            source_range.text = ""
        kind = "object" if root.find(".//{*}chart") is None else "chart"
        return as_aside(kind, self.blocks(root.find("{*}body")))

    def margins(self, master: str = "") -> list[Passage]:
        """The headers and footers of one master page, or of all."""
        pages = (page for tree in self.style_trees for page in tree.iter("{*}master-page"))
        found: dict[tuple[str, str], None] = {}
        for page in pages:
            for margin in page if master in ("", attribute_of(page, "name")) else []:
                kind = tag_of(margin).partition("-")[0]
                if kind in ("header", "footer") and attribute_of(margin, "display") != "false":
                    found[kind, body_line(self.blocks(margin))] = None
        return [passage for kind, text in found for passage in text_aside(kind, text)]

    def slide(self, page: XmlElement) -> list[Passage]:
        passages = self.blocks(page)
        for kind in ("header", "footer"):
            if name := attribute_of(page, f"use-{kind}-name"):
                declarations = page.getparent().iterchildren(f"{{*}}{kind}-decl")
                texts = (d.text or "" for d in declarations if attribute_of(d, "name") == name)
                passages += text_aside(kind, next(texts, ""))
        return sorted(passages, key=lambda passage: (bool(passage.aside), not passage.level))

    def sheet(self, table: XmlElement) -> Section:
        rows: list[tuple[int, list[str]]] = []
        asides = [p for shapes in table.iterchildren("{*}shapes") for p in self.blocks(shapes)]
        number, size = 1, 0
        for row in table_rows(table):
            cells, notes = self.sheet_row(row)
            for note in notes:
                note.rows = [number] * len(note.lines)
            asides += notes
            repeats = count_in(attribute_of(row, "number-rows-repeated"))
            if (size := size + len(cells) * repeats) > MAX_SHEET_CELLS:
                raise ToolError(f"has a sheet of over {MAX_SHEET_CELLS:,} cells. Split it.")
            if cells:
                rows += [(number + repeat, cells) for repeat in range(repeats)]
            number += repeats
        style = self.styles.get(attribute_of(table, "style-name"))
        master = "" if style is None else attribute_of(style, "master-page-name")
        passages = sheet_tables(rows) + asides + self.margins(master)
        return Section({"sheet": attribute_of(table, "name")}, passages)

    def sheet_row(self, row: XmlElement) -> tuple[list[str], list[Passage]]:
        """A row's cells up to the last that is filled, and its comments and charts."""
        cells: list[str] = []
        asides: list[Passage] = []
        column = 0
        for cell in row:
            passages = self.blocks(cell) if len(cell) else []
            asides += asides_in(passages)
            # A date is shown in the writer's order of day and month, so take the stored one.
            date = attribute_of(cell, "date-value").removesuffix("T00:00:00").replace("T", " ")
            if text := date or body_line(passages) or attribute_of(cell, "value"):
                cells += [""] * (column - len(cells)) + [text] * repeats_of(cell)
            column += repeats_of(cell)
        return cells, asides


def aside_kind(tag: str, element: XmlElement) -> str:
    match tag:
        case "note":
            return attribute_of(element, "note-class", "footnote")
        case "annotation":
            return "comment"
        case "notes":
            return "speaker notes"
        case "title" | "desc" if "svg" in element.tag:
            return "image"
        case "frame" if (kind := attribute_of(element, "class")) in ("header", "footer"):
            return kind
    return ""


def repeats_of(cell: XmlElement) -> int:
    return min(count_in(attribute_of(cell, "number-columns-repeated")), 16_384)


def table_rows(table: XmlElement) -> Iterator[XmlElement]:
    for child in table:
        if tag_of(child) == "table-row":
            yield child
        elif tag_of(child) in ("table-rows", "table-header-rows", "table-row-group"):
            yield from table_rows(child)
