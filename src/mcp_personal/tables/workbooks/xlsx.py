"""Reads Excel's XML workbooks: .xlsx, .xlsm and .xltx."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mcp_personal.tables.cell_styles import PLAIN_CELL_STYLE, CellFont, CellStyle, join_runs
from mcp_personal.tables.dates import iso_moment_text
from mcp_personal.tables.grids import CellRange, column_index
from mcp_personal.tables.sheets import CellFlag, Sheet, SheetReading
from mcp_personal.tables.workbooks.archive import (
    MemberLink,
    SheetXml,
    WorkbookArchive,
    local_attributes,
    local_name,
)
from mcp_personal.tables.workbooks.attachments import add_attachments
from mcp_personal.tables.workbooks.damage import reading_attachments, reading_cells

# XML cannot hold control characters, so Excel writes a carriage return as _x000D_.
ESCAPED_CHARACTER = re.compile(r"_x(?![dD][89a-fA-F])([0-9a-fA-F]{4})_")
# How the names of the elements that matter end. Testing this first passes over cells quickly.
SHEET_ELEMENTS = ("row", "mergeCell", "hyperlink", "headerFooter")


def unescape_cell(text: str) -> str:
    if "_x" not in text:
        return text
    return ESCAPED_CHARACTER.sub(lambda found: chr(int(found[1], 16)), text)


def xlsx_font(properties: SheetXml) -> CellFont | None:
    values = {local_name(child): child.get("val", "true") for child in properties}
    return CellFont.of(
        values.get("rFont") or values.get("name", ""),
        script={"superscript": 1, "subscript": 2}.get(values.get("vertAlign", ""), 0),
        is_struck=values.get("strike") in ("true", "1"),
    )


def xlsx_string(item: SheetXml) -> str:
    """A shared or inline string. A phonetic guide is left out, as its base text stays."""
    if len(item) == 1 and not len(item[0]):
        return unescape_cell(item[0].text or "")
    runs: list[tuple[str, CellFont | None]] = [(unescape_cell(item.findtext("{*}t", "")), None)]
    for run in item.iterfind("{*}r"):
        properties = run.find("{*}rPr")
        font = None if properties is None else xlsx_font(properties)
        runs.append((unescape_cell(run.findtext("{*}t", "")), font))
    return join_runs(runs) if len(runs) > 1 else runs[0][0]


def xlsx_strings(archive: WorkbookArchive, member: str) -> Iterator[str]:
    for element in archive.elements(member):
        if element.tag.endswith("si"):
            yield xlsx_string(element)
            element.clear()


def xlsx_styles(root: SheetXml) -> dict[str, CellStyle]:
    """Each cell style, by its number as a cell gives it."""
    codes = {
        int(form.get("numFmtId", 0)): form.get("formatCode", "")
        for form in root.iterfind("{*}numFmts/{*}numFmt")
    }
    fonts = {str(n): xlsx_font(font) for n, font in enumerate(root.iterfind("{*}fonts/{*}font"))}
    return {
        str(n): CellStyle.of(int(style.get("numFmtId", 0)), codes, fonts.get(style.get("fontId")))
        for n, style in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
    }


@dataclass
class XlsxSheetReader:
    sheet: Sheet
    strings: list[str]
    styles: dict[str, CellStyle]
    links: dict[str, MemberLink]
    row: int = 0

    def read(self, elements: Iterator[SheetXml]) -> None:
        for element in elements:
            if not element.tag.endswith(SHEET_ELEMENTS):
                continue
            match local_name(element):
                case "row":
                    self.read_row(element)
                case "mergeCell" if cells := CellRange.parse(element.get("ref", "")):
                    self.sheet.merges.append(cells)
                case "hyperlink" if cells := CellRange.parse(element.get("ref", "")):
                    self.read_link(cells, local_attributes(element))
                case "headerFooter":
                    for kind in ("header", "footer"):
                        texts = [e.text or "" for e in element if kind in local_name(e).lower()]
                        self.sheet.add_margins(kind, texts)
            element.clear()

    def read_link(self, cells: CellRange, attributes: dict[str, str]) -> None:
        if link := self.links.get(attributes.get("id", "")):
            self.sheet.add_link(cells, link.target, attributes.get("location", ""))

    def read_row(self, row: SheetXml) -> None:
        self.row = int(row.get("r") or self.row + 1)
        namespace = row.tag.removesuffix("row")
        value_tag = f"{namespace}v"
        cells: dict[int, str] = {}
        column = -1
        for cell in row:
            reference = cell.get("r")
            column = column_index(reference.rstrip("0123456789")) if reference else column + 1
            if not len(cell):
                continue
            kind = cell.get("t", "n")
            value = cell.findtext(value_tag)
            style = self.styles.get(cell.get("s", "0"), PLAIN_CELL_STYLE)
            if kind == "n" and value:
                cells[column] = self.number_text(column, value, style)
            elif kind == "s" and value and not style.font:
                cells[column] = self.strings[int(value)]
            else:
                cells[column] = self.other_text(cell, column, value or "", style, namespace)
        self.sheet.add_row(self.row, cells)

    def number_text(self, column: int, value: str, style: CellStyle) -> str:
        if len(value) > 15 and value.isdigit():  # An id, of which a float would lose digits.
            return value
        try:
            return self.sheet.number_text(self.row, column, float(value), style)
        except ValueError:  # Some programs write text without saying so.
            return value

    def other_text(
        self, cell: SheetXml, column: int, value: str, style: CellStyle, namespace: str
    ) -> str:
        kind = cell.get("t", "n")
        formula = cell.findtext(f"{namespace}f")
        if formula:
            self.sheet.add_formula_link(self.row, column, formula)
        if (inline := cell.find(f"{namespace}is")) is not None:
            return self.sheet.styled_text(xlsx_string(inline), style)
        if formula is not None and not value and kind != "str":
            flag = CellFlag.UNSAVED_FORMULA
            return self.sheet.flagged_text(self.row, column, formula and f"={formula}", flag)
        match kind:
            case "s" if value:
                return self.sheet.styled_text(self.strings[int(value)], style)
            case "b" if value:
                return self.sheet.boolean_text(value in ("1", "true"))
            case "e":
                return self.sheet.flagged_text(self.row, column, value, CellFlag.ERROR)
            case "d":
                return iso_moment_text(value)
        return self.sheet.styled_text(unescape_cell(value), style)


def read_xlsx(archive: WorkbookArchive, book: str, reading: SheetReading) -> Iterator[Sheet]:
    root = archive.xml(book)
    if local_name(root) != "workbook":
        raise ValueError(f"it holds a {local_name(root)}, and no workbook")
    links = archive.links(book)
    settings = root.iterfind("{*}workbookPr")
    reading.is_1904 = any(setting.get("date1904") in ("1", "true") for setting in settings)
    member = archive.linked_member(links, "sharedStrings", "xl/sharedStrings.xml")
    strings = list(xlsx_strings(archive, member)) if member else []
    member = archive.linked_member(links, "styles", "xl/styles.xml")
    styles = xlsx_styles(archive.xml(member)) if member else {}
    for entry in map(local_attributes, root.iterfind("{*}sheets/{*}sheet")):
        sheet = Sheet(unescape_cell(entry.get("name", "")), reading)
        sheet_links: dict[str, MemberLink] = {}
        if entry.get("id") and reading.wants(sheet.name):  # A sheet of macros has no member.
            with reading_cells(sheet):
                member = links[entry["id"]].target
                sheet_links = archive.links(member) if reading.as_shown else {}
                XlsxSheetReader(sheet, strings, styles, sheet_links).read(archive.elements(member))
            with reading_attachments(sheet):
                add_attachments(sheet, archive, sheet_links)
        yield sheet
