"""Reads workbooks of every kind. The `tables` package gives their cells and what is attached."""

from collections.abc import Iterator

from mcp_personal.core.file_kinds import OLE_START
from mcp_personal.documents.contents import (
    DEFAULT_READ_OPTIONS,
    Contents,
    Passage,
    ReadOptions,
    Section,
    as_comment,
    join_pieces,
    link_aside,
    picture_aside,
    text_aside,
)
from mcp_personal.documents.tables import sheet_tables
from mcp_personal.tables.grids import cell_name
from mcp_personal.tables.sheet_rows import cells_in, lay_out_sheet
from mcp_personal.tables.sheets import Sheet, SheetNote, SheetReading
from mcp_personal.tables.workbooks.opening import read_workbook

# The records of an Excel 97 file that begin a chart, and that hold a text box or a comment.
XLS_DRAWING_MARKS = (b"\x09\x08\x10\x00\x00\x06\x20\x00", b"\xb6\x01\x12\x00")


def read_excel(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    contents = Contents([])
    for sheet in read_workbook(data, SheetReading(as_shown=True)):
        add_sheet(contents, sheet)
    if data.startswith(OLE_START) and any(mark in data for mark in XLS_DRAWING_MARKS):
        add_old_drawings(contents, data)
    return contents


def add_sheet(contents: Contents, sheet: Sheet) -> None:
    laid_out = lay_out_sheet(sheet)
    passages = sheet_tables(laid_out.rows, laid_out.merges)
    for stray in laid_out.strays:
        line = f"{cell_name(stray.row, stray.column)}: {' '.join(stray.text.split())}"
        passages.append(Passage([line], rows=[stray.row]))
    if laid_out.strays:
        strays = laid_out.describe_strays()
        contents.problems.append(f"Sheet {sheet.name} has stray cells far from the rest: {strays}.")
    passages += cell_asides(sheet)
    for picture in sheet.pictures:
        name = contents.pictures.add(picture.name, picture.load)
        passages += picture_aside(name, picture.description)
    if sheet.problem:
        contents.problems.append(sheet.problem)
    contents.sections.append(Section({"sheet": sheet.name}, passages))


def cell_asides(sheet: Sheet) -> Iterator[Passage]:
    """A sheet's links and notes. Those that belong to a cell quote it, and have its row."""
    places = {*sheet.links, *(note.cell for note in sheet.notes if note.cell)}
    numbers = {number for number, _ in places}
    texts = {
        (row.number, column): text
        for row in sheet.rows
        if row.number in numbers
        for column, text in cells_in(row)
    }
    for cell, address in sorted(sheet.links.items()):
        yield from in_row(cell[0], link_aside(texts.get(cell, ""), address))
    for note in sheet.notes:
        if note.cell:
            yield from in_row(note.cell[0], comment_on(note, texts.get(note.cell, "")))
        else:
            yield from text_aside(note.kind, note.text)


def comment_on(note: SheetNote, cell_text: str) -> list[Passage]:
    text = " ".join(note.text.split())
    author = "" if text.startswith(note.author) else note.author  # Excel begins the text with it.
    return as_comment(join_pieces([text]), author, cell_text)


def in_row(number: int, passages: list[Passage]) -> list[Passage]:
    for passage in passages:
        passage.rows = [number] * len(passage.lines)
    return passages


def words_in_model(element: object) -> Iterator[str]:
    """Each paragraph in a part of office-oxide's model."""
    if isinstance(element, list):
        for child in element:
            yield from words_in_model(child)
    elif isinstance(element, dict) and element["type"] == "paragraph":
        yield "".join(span.get("text", "") for span in element["content"])
    elif isinstance(element, dict) and element["type"] == "text_box":
        yield from words_in_model(element["content"])


def add_old_drawings(contents: Contents, data: bytes) -> None:
    """The charts and text boxes of an Excel 97 file, which xlrd does not read."""
    from office_oxide import Document, OfficeOxideError

    try:
        parts = Document.from_bytes(data, "xls").to_ir()["sections"]
    except OfficeOxideError as error:
        contents.problems.append(f"Its charts and text boxes could not be read ({error}).")
        return
    sheets = {section.part: section for section in contents.sections}
    for part in parts:
        text = "\n".join(words_in_model(part["elements"]))
        if not part.get("sheet_kind"):  # The charts of all the sheets.
            contents.sections.append(Section({}, text_aside("chart", text)))
        elif part["title"] in sheets:
            sheets[part["title"]].passages += text_aside("text box", text)
