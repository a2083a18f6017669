"""Reads Excel 97 workbooks, .xls, with xlrd."""

import io
from collections.abc import Iterator
from typing import Any

from mcp_personal.tables.cell_styles import PLAIN_CELL_STYLE, CellFont, CellStyle, text_with_runs
from mcp_personal.tables.grids import CellRange
from mcp_personal.tables.sheets import CellFlag, Sheet, SheetNote, SheetReading
from mcp_personal.tables.workbooks.damage import reading_cells

XlrdObject = Any  # xlrd has no annotations.


class XlsReader:
    def __init__(self, book: XlrdObject) -> None:
        self.fonts = {
            number: CellFont.of(font.name, font.escapement, bool(font.struck_out))
            for number, font in enumerate(book.font_list)
        }
        codes = {key: form.format_str for key, form in book.format_map.items()}
        self.styles = {
            number: CellStyle.of(style.format_key, codes, self.fonts.get(style.font_index))
            for number, style in enumerate(book.xf_list)
        }

    def read(self, source: XlrdObject, sheet: Sheet) -> None:
        for index in range(source.nrows):
            filled = (n for n, value in enumerate(source.row_values(index)) if value != "")
            sheet.add_row(index + 1, {n: self.cell_text(source, sheet, index, n) for n in filled})
        for top, below, left, beyond in source.merged_cells:
            sheet.merges.append(CellRange(top + 1, left, below, beyond - 1))
        for link in source.hyperlink_list:
            address = link.url_or_path or ""
            if isinstance(address, bytes):  # The short name of a local file.
                address = address.decode("cp1252", "replace")
            cells = CellRange(link.frowx + 1, link.fcolx, link.lrowx + 1, link.lcolx)
            sheet.add_link(cells, address, link.textmark or "")
        for (index, column), note in source.cell_note_map.items():
            sheet.notes.append(SheetNote("comment", note.text, note.author, (index + 1, column)))

    def cell_text(self, source: XlrdObject, sheet: Sheet, index: int, column: int) -> str:
        import xlrd

        kind = source.cell_type(index, column)
        value = source.cell_value(index, column)
        style = self.styles.get(source.cell_xf_index(index, column), PLAIN_CELL_STYLE)
        if kind == xlrd.XL_CELL_TEXT:
            runs = source.rich_text_runlist_map.get((index, column), [])
            starts = [(start, self.fonts.get(font)) for start, font in runs]
            return sheet.styled_text(text_with_runs(value, starts, style.font), style)
        if kind == xlrd.XL_CELL_BOOLEAN:
            return sheet.boolean_text(bool(value))
        if kind == xlrd.XL_CELL_ERROR:
            text = xlrd.error_text_from_code.get(value, "#N/A")
            return sheet.flagged_text(index + 1, column, text, CellFlag.ERROR)
        return sheet.number_text(index + 1, column, float(value), style)


def read_xls(data: bytes, reading: SheetReading) -> Iterator[Sheet]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data,
        logfile=io.StringIO(),
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,  # Excel opens these files, and many programs write them.
    )
    reading.is_1904 = bool(book.datemode)
    reader = XlsReader(book)
    for number, name in enumerate(book.sheet_names()):
        sheet = Sheet(name, reading)
        if reading.wants(name):
            with reading_cells(sheet):
                reader.read(book.sheet_by_index(number), sheet)
                book.unload_sheet(number)
        yield sheet
