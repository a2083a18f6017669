"""Reads Excel's XML workbooks: .xlsx, .xlsm and .xltx."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

from mcp_personal.tables.cell_styles import PLAIN_CELL_STYLE, CellFont, CellStyle, join_runs
from mcp_personal.tables.dates import iso_moment_text
from mcp_personal.tables.grids import CellRange, column_index, column_letters
from mcp_personal.tables.number_formats import SHOWN_DIGITS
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
from mcp_personal.tables.workbooks.xlsx_rows import UsualRow, XlsxCell, sheet_items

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

    def read(self, stream: IO[bytes]) -> None:
        for item in sheet_items(stream):
            if isinstance(item, UsualRow):
                self.row = item.number
                self.add_cells(item.cells)
            elif item.tag.endswith(SHEET_ELEMENTS):
                self.read_element(item)
                item.clear()

    def read_element(self, element: SheetXml) -> None:
        match local_name(element):
            case "row":
                self.row = int(element.get("r") or self.row + 1)
                self.add_cells(self.cells_of_row(element))
            case "mergeCell" if cells := CellRange.parse(element.get("ref", "")):
                self.sheet.merges.append(cells)
            case "hyperlink" if cells := CellRange.parse(element.get("ref", "")):
                attributes = local_attributes(element)
                if link := self.links.get(attributes.get("id", "")):
                    self.sheet.add_link(cells, link.target, attributes.get("location", ""))
            case "headerFooter":
                for kind in ("header", "footer"):
                    texts = [
                        part.text or "" for part in element if kind in local_name(part).lower()
                    ]
                    self.sheet.add_margins(kind, texts)

    def cells_of_row(self, row: SheetXml) -> Iterator[XlsxCell]:
        namespace = row.tag.removesuffix("row")
        letters = ""
        for cell in row:
            given = cell.get("r", "").rstrip("0123456789")
            letters = given or column_letters(column_index(letters) + 1)
            kind = cell.get("t", "")
            value = cell.findtext(f"{namespace}v", "")
            formula = cell.findtext(f"{namespace}f")
            if formula:
                self.sheet.add_formula_link(self.row, column_index(letters), formula)
            if (inline := cell.find(f"{namespace}is")) is not None:
                kind, value = "text", xlsx_string(inline)
            elif formula is not None and not value and kind != "str":
                kind, value = "unsaved", f"={formula or '…'}"  # A shared formula has no text.
            yield letters, cell.get("s", ""), kind, value

    def add_cells(self, cells: Iterable[XlsxCell]) -> None:
        texts: dict[int, str] = {}
        for letters, style_number, kind, value in cells:
            if not value:
                continue
            column = column_index(letters)
            style = self.styles.get(style_number or "0", PLAIN_CELL_STYLE)
            if kind == "s" and not style.font:
                texts[column] = self.strings[int(value)]
            elif not kind or kind == "n":
                texts[column] = self.number_text(column, value, style)
            else:
                texts[column] = self.other_text(column, kind, value, style)
        self.sheet.add_row(self.row, texts)

    def number_text(self, column: int, value: str, style: CellStyle) -> str:
        # Digits are kept as they are, also those of a long id, which a float would round.
        is_plain = style.is_plain or len(value) > SHOWN_DIGITS
        if is_plain and value.isdigit() and value[0] != "0":
            return value
        try:
            return self.sheet.number_text(self.row, column, float(value), style)
        except ValueError:  # Some programs write text without saying so.
            return value

    def other_text(self, column: int, kind: str, value: str, style: CellStyle) -> str:
        match kind:
            case "s":
                return self.sheet.styled_text(self.strings[int(value)], style)
            case "text":
                return self.sheet.styled_text(value, style)
            case "b":
                return self.sheet.boolean_text(value in ("1", "true"))
            case "e":
                return self.sheet.flagged_text(self.row, column, value, CellFlag.ERROR)
            case "unsaved":
                return self.sheet.flagged_text(self.row, column, value, CellFlag.UNSAVED_FORMULA)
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
                with archive.open(member) as stream:
                    XlsxSheetReader(sheet, strings, styles, sheet_links).read(stream)
            with reading_attachments(sheet):
                add_attachments(sheet, archive, sheet_links)
        yield sheet
