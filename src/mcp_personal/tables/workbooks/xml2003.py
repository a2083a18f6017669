"""Reads Excel 2003's XML spreadsheets, which many programs still export under the name .xls."""

import io
import re
from collections.abc import Iterator

from mcp_personal.tables.cell_styles import PLAIN_CELL_STYLE, CellStyle
from mcp_personal.tables.dates import iso_moment_text
from mcp_personal.tables.grids import CellRange
from mcp_personal.tables.number_formats import number_format
from mcp_personal.tables.sheets import CellFlag, Sheet, SheetNote, SheetReading
from mcp_personal.tables.workbooks.archive import SheetXml, local_attributes, local_name
from mcp_personal.tables.workbooks.damage import reading_cells

XML_WORKBOOK_START = re.compile(rb"<(?:\w+:)?Workbook\s[^>]*office:spreadsheet")
NAMED_NUMBER_FORMATS = {
    "General Number": "",
    "Fixed": "0.00",
    "Standard": "#,##0.00",
    "Currency": "#,##0.00",  # Which currency is up to the computer's settings.
    "Euro Currency": '#,##0.00 "€"',
    "Percent": "0.00%",
    **dict.fromkeys(("Scientific", "Yes/No", "True/False", "On/Off"), ""),
}
DAY_OF_A_TIME = "1899-12-31T"


def is_xml_workbook(data: bytes) -> bool:
    return bool(XML_WORKBOOK_START.search(data[:4096].replace(b"\0", b"")))  # UTF-16 too.


def xml_cell_text(sheet: Sheet, row: int, column: int, value: SheetXml, style: CellStyle) -> str:
    text = "".join(value.itertext())
    match local_attributes(value).get("Type") if text.strip() else "":
        case "Number":
            try:
                return sheet.number_text(row, column, float(text), style)
            except ValueError:
                return text
        case "DateTime" if text.startswith(DAY_OF_A_TIME):
            return text.removeprefix(DAY_OF_A_TIME).removesuffix(".000")
        case "DateTime":
            return iso_moment_text(text)
        case "Boolean":
            return sheet.boolean_text(text == "1")
        case "Error":
            return sheet.flagged_text(row, column, text, CellFlag.ERROR)
    return text


def add_xml_row(sheet: Sheet, number: int, row: SheetXml, styles: dict[str, CellStyle]) -> None:
    cells: dict[int, str] = {}
    column = 0
    for cell in row.iterfind("{*}Cell"):
        settings = local_attributes(cell)
        column = int(settings.get("Index", column + 1)) - 1
        down, across = (int(settings.get(key, 0)) for key in ("MergeDown", "MergeAcross"))
        area = CellRange(number, column, number + down, column + across)
        if down or across:
            sheet.merges.append(area)
        if (value := cell.find("{*}Data")) is not None:
            style = styles.get(settings.get("StyleID", ""), PLAIN_CELL_STYLE)
            cells[column] = xml_cell_text(sheet, number, column, value, style)
        elif formula := settings.get("Formula"):
            cells[column] = sheet.flagged_text(number, column, formula, CellFlag.UNSAVED_FORMULA)
        sheet.add_link(area, settings.get("HRef", ""))
        for note in cell.iterfind("{*}Comment"):
            text, author = "".join(note.itertext()), local_attributes(note).get("Author", "")
            sheet.notes.append(SheetNote("comment", text, author, (number, column)))
        column += across + 1
    sheet.add_row(number, cells)


def read_xml_workbook(data: bytes, reading: SheetReading) -> Iterator[Sheet]:
    from xml.etree.ElementTree import iterparse

    styles: dict[str, CellStyle] = {}
    sheet = Sheet("", reading)  # It gets its name when it ends.
    number = 0
    for _, element in iterparse(io.BytesIO(data.lstrip())):
        match local_name(element):
            case "Style":
                for form in element.iterfind("{*}NumberFormat"):
                    code = local_attributes(form).get("Format", "")
                    style = CellStyle(number_format(NAMED_NUMBER_FORMATS.get(code, code)))
                    styles[local_attributes(element).get("ID", "")] = style
            case "Row" if not sheet.failure:
                with reading_cells(sheet):
                    settings = local_attributes(element)
                    number = int(settings.get("Index", number + 1))
                    add_xml_row(sheet, number, element, styles)
                    number += int(settings.get("Span", 0))
                element.clear()
            case "Worksheet":
                sheet.name = local_attributes(element).get("Name", "")
                yield sheet
                sheet, number = Sheet("", reading), 0
