"""Reads OpenDocument spreadsheets, .ods."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from mcp_personal.core.errors import ToolError
from mcp_personal.tables.cell_kinds import cell_at
from mcp_personal.tables.dates import iso_duration_text, iso_moment_text
from mcp_personal.tables.grids import LAST_SHEET_COLUMN, CellRange
from mcp_personal.tables.sheets import CellFlag, Sheet, SheetNote, SheetPicture, SheetReading
from mcp_personal.tables.workbooks.archive import (
    SheetXml,
    WorkbookArchive,
    local_attributes,
    local_name,
    texts_of,
)
from mcp_personal.tables.workbooks.damage import reading_attachments, reading_cells
from mcp_personal.tables.workbooks.ods_styles import ODS_NUMBER_STYLES, OdsStyles

# How the names of the elements that matter end. Testing this first passes over cells quickly.
ODS_ELEMENTS = ("}table-row", "}table-column", "}table", "}style", "}shapes", *ODS_NUMBER_STYLES)


@dataclass
class OdsReader:
    archive: WorkbookArchive
    reading: SheetReading
    sheet: Sheet  # The one being read. It gets its name when it ends.
    row: int = 1
    styles: OdsStyles = field(default_factory=OdsStyles)
    column_styles: list[str] = field(default_factory=list)  # For the cells that name none.
    pages: dict[str, SheetXml] = field(default_factory=dict)  # With the headers and footers.

    def sheets(self) -> Iterator[Sheet]:
        self.read_shared_styles()
        for element in self.archive.elements("content.xml"):
            if not element.tag.endswith(ODS_ELEMENTS):
                continue
            attributes = local_attributes(element)
            match local_name(element):
                case "table-row" if not self.sheet.failure:
                    with reading_cells(self.sheet):
                        self.read_row(element, int(attributes.get("number-rows-repeated", 1)))
                case "table-column":
                    room = LAST_SHEET_COLUMN - len(self.column_styles)
                    repeats = min(int(attributes.get("number-columns-repeated", 1)), room)
                    self.column_styles += [attributes.get("default-cell-style-name", "")] * repeats
                case "shapes":
                    self.read_drawings(list(element), None)
                case "table":
                    yield self.finish_sheet(attributes)
                case _:
                    self.styles.add(element)
            element.clear()

    def read_shared_styles(self) -> None:
        if self.archive.has("styles.xml"):
            root = self.archive.xml("styles.xml")
            for style in root.iterfind("{*}styles/*"):
                self.styles.add(style)
            for page in root.iterfind(".//{*}master-page"):
                self.pages[local_attributes(page).get("name", "")] = page

    def finish_sheet(self, attributes: dict[str, str]) -> Sheet:
        sheet = self.sheet
        sheet.name = attributes.get("name", "")
        if self.reading.as_shown:
            with reading_attachments(sheet):
                style = self.styles.properties(attributes.get("style-name", ""))
                sheet.notes += self.margins(style.get("master-page-name", ""))
        self.sheet = Sheet("", self.reading)
        self.row = 1
        self.column_styles = []
        return sheet

    def read_row(self, row: SheetXml, row_repeats: int) -> None:
        cells: dict[int, str] = {}
        column = 0
        for cell in row:
            attributes = local_attributes(cell)
            repeats = int(attributes.get("number-columns-repeated", 1))
            height = int(attributes.get("number-rows-spanned", 1))
            width = int(attributes.get("number-columns-spanned", 1))
            if height > 1 or width > 1:
                corner = self.row + height - 1, column + width - 1
                self.sheet.merges.append(CellRange(self.row, column, *corner))
            has_content = len(cell) or "value-type" in attributes or "formula" in attributes
            if has_content and not cell.tag.endswith("covered-table-cell"):
                for place in range(column, min(column + repeats, LAST_SHEET_COLUMN)):
                    cells[place] = self.cell_text(cell, attributes, place)
                self.read_extras(cell, attributes, column)
            column += repeats
        self.sheet.add_row(self.row, cells, row_repeats)
        self.row += row_repeats

    def cell_text(self, cell: SheetXml, attributes: dict[str, str], column: int) -> str:
        style_name = attributes.get("style-name") or cell_at(self.column_styles, column)
        shown = self.styles.text([child for child in cell if child.tag.endswith("}p")], style_name)
        style = self.styles.cell_style(style_name, shown)
        if attributes.get("value-type") == "error":
            return self.sheet.flagged_text(self.row, column, shown, CellFlag.ERROR)
        # A date is shown in the writer's order of day and month, so take the stored one.
        if "date-value" in attributes:
            return iso_moment_text(attributes["date-value"])
        if "time-value" in attributes:
            return iso_duration_text(attributes["time-value"])
        if "boolean-value" in attributes:
            return self.sheet.boolean_text(attributes["boolean-value"] == "true")
        if attributes.get("value") and attributes.get("value-type") != "string":
            has_unit = attributes.get("value-type") in ("percentage", "currency")
            if has_unit and shown and style.is_plain and self.reading.as_shown:
                return shown  # The file leaves its format to the program.
            return self.sheet.number_text(self.row, column, float(attributes["value"]), style)
        if "formula" in attributes and not len(cell) and "value-type" not in attributes:
            formula = attributes["formula"].removeprefix("of:")
            return self.sheet.flagged_text(self.row, column, formula, CellFlag.UNSAVED_FORMULA)
        return self.sheet.styled_text(shown or attributes.get("string-value", ""), style)

    def read_extras(self, cell: SheetXml, attributes: dict[str, str], column: int) -> None:
        """A cell's link, its comment, and the drawings that are anchored to it."""
        if not self.reading.as_shown:
            return
        self.sheet.add_formula_link(self.row, column, attributes.get("formula", ""))
        for child in cell:
            if not child.tag.endswith("}p"):
                self.read_drawings([child], (self.row, column))
            elif len(child) and (link := child.find(".//{*}a")) is not None:
                address = local_attributes(link).get("href", "")
                if not address.startswith("#"):
                    self.sheet.add_link(CellRange(self.row, column, self.row, column), address)

    def read_drawings(self, drawings: list[SheetXml], cell: tuple[int, int] | None) -> None:
        with reading_attachments(self.sheet):
            for drawing in drawings if self.reading.as_shown else []:
                words = self.styles.text(drawing.findall(".//{*}p"))
                if local_name(drawing) == "annotation":
                    author = texts_of(drawing, "creator")
                    self.sheet.notes.append(SheetNote("comment", words, author, cell))
                else:
                    self.sheet.notes.append(SheetNote("text box", words))
                    self.read_embedded(drawing)

    def read_embedded(self, drawing: SheetXml) -> None:
        """A chart's titles, or a picture. A chart's picture of itself is skipped."""
        charts = drawing.findall(".//{*}object")
        for element in charts or drawing.findall(".//{*}image"):
            name = local_attributes(element).get("href", "").removeprefix("./")
            if self.archive.has(f"{name}/content.xml"):
                root = self.archive.xml(f"{name}/content.xml")
                titles = [*root.iterfind(".//{*}title/{*}p"), *root.iterfind(".//{*}subtitle/{*}p")]
                self.sheet.notes.append(SheetNote("chart", self.styles.text(titles)))
            elif self.archive.has(name):
                description = texts_of(drawing, "desc") or texts_of(drawing, "title")
                load = partial(self.archive.read, name)
                self.sheet.pictures.append(SheetPicture(name, description, load))

    def margins(self, page_style: str) -> list[SheetNote]:
        notes = []
        for margin in self.pages.get(page_style, []):
            kind = local_name(margin).partition("-")[0]
            if kind in ("header", "footer") and local_attributes(margin).get("display") != "false":
                words = self.styles.text(margin.findall(".//{*}p"))
                notes.append(SheetNote(kind, " ".join(words.split())))
        return list(dict.fromkeys(notes))


def is_encrypted_ods(archive: WorkbookArchive) -> bool:
    manifest = "META-INF/manifest.xml"
    return archive.has(manifest) and b":encryption-data" in archive.read(manifest)


def read_ods(archive: WorkbookArchive, reading: SheetReading) -> Iterator[Sheet]:
    if is_encrypted_ods(archive):
        raise ToolError("is encrypted. Save a copy without a password.")
    return OdsReader(archive, reading, Sheet("", reading)).sheets()
