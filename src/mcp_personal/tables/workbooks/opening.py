"""Reads a workbook of any kind."""

from collections.abc import Iterator

from mcp_personal.core.file_kinds import ZIP_START
from mcp_personal.tables.sheets import Sheet, SheetReading
from mcp_personal.tables.workbooks.archive import WorkbookArchive
from mcp_personal.tables.workbooks.ods import read_ods
from mcp_personal.tables.workbooks.xls import read_xls
from mcp_personal.tables.workbooks.xlsb import read_xlsb
from mcp_personal.tables.workbooks.xlsx import read_xlsx
from mcp_personal.tables.workbooks.xml2003 import is_xml_workbook, read_xml_workbook


def read_workbook(data: bytes, reading: SheetReading) -> Iterator[Sheet]:
    """Each sheet in turn. A sheet that cannot be read says so itself, and the others follow.

    A ToolError's message has no subject: "is encrypted". Any other error means damage.
    """
    if not data.startswith(ZIP_START):
        return (read_xml_workbook if is_xml_workbook(data) else read_xls)(data, reading)
    archive = WorkbookArchive(data)
    book = archive.linked_member(archive.links(""), "officeDocument", "xl/workbook.xml")
    if book.endswith(".bin"):
        return read_xlsb(archive, book, reading)
    if book:
        return read_xlsx(archive, book, reading)
    return read_ods(archive, reading)
