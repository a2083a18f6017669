"""Reads the tables of a PDF, a Word file or an HTML page."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mcp_personal.containers.input_files import InputFile
from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.documents.contents import DEFAULT_READ_OPTIONS, Contents, Reader
from mcp_personal.documents.pdf.tables.growing import PdfTable
from mcp_personal.documents.pdf.tables.joining import pdf_tables
from mcp_personal.sqlite.table_files.column_types import NumberStyle
from mcp_personal.sqlite.table_files.text_cells import TextCells
from mcp_personal.sqlite.table_files.text_tables import TextTable, gather_table, text_tables
from mcp_personal.tables.grids import MergedGrid
from mcp_personal.tables.heads import TableTop
from mcp_personal.tables.layout import TOP_ROWS, FoundTable
from mcp_personal.tables.sheet_rows import lay_out_sheet
from mcp_personal.tables.sheets import Sheet

PRINTED_STYLE = NumberStyle(is_printed=True)
MAX_TITLE_WORDS = 5
# Numbers that only one of the two ways to write them explains, such as 12,5 and 1,234.5.
DECIMAL_COMMA_CELL = r"[^\w\0]*+(?:[0-9]{1,3}(?:\.[0-9]{3}){2,}|[0-9.]++,[0-9]{1,2})[^\w\0]*"
DECIMAL_POINT_CELL = r"[^\w\0]*+(?:[0-9]{1,3}(?:,[0-9]{3}){2,}|[0-9,]++\.[0-9]{1,2})[^\w\0]*"


def titled_name(place: str, title: str) -> str:
    """A name that SQL needs no quotes for, such as table_2_price_list."""
    words = re.findall(r"[^\W_]+", title.lower())[:MAX_TITLE_WORDS]
    return "_".join([place, *(word[:30] for word in words)])


def with_document_style(tables: list[TextTable]) -> list[TextTable]:
    """A document writes all its numbers one way, so any column settles what 1,234 means."""

    def count_columns(pattern: str) -> int:
        columns = (cells for table in tables for cells in table.columns.values())
        return sum(bool(cells.first_matching(pattern)) for cells in columns)

    has_points = count_columns(DECIMAL_POINT_CELL) >= count_columns(DECIMAL_COMMA_CELL)
    return [replace(table, style=NumberStyle(has_points, is_printed=True)) for table in tables]


def pdf_text_table(name: str, source: PdfTable) -> TextTable:
    """The table, with each row's physical page in `_page`."""
    rows = list(enumerate(source.rows, 1))
    head_rows = [(0, source.columns)] if any(source.columns) else []
    heads = [" ".join(head.split()) for head in source.columns] if head_rows else []
    top = TableTop([], head_rows, heads, None, rows[:TOP_ROWS])
    gathered = gather_table(name, FoundTable(top, iter(rows)), PRINTED_STYLE)
    if source.problem:
        gathered.table.note(f"it {source.problem}.")
    pages = TextCells()
    for numbers in gathered.row_numbers:
        pages.add([str(source.pages[number - 1]) for number in numbers])
    gathered.columns.setdefault("_page", pages)
    return gathered


def pdf_file_tables(stem: str, file: InputFile) -> list[TextTable]:
    found = pdf_tables(file)
    names = [titled_name(f"page_{table.pages[0]}", table.title) for table in found]
    if len(found) == 1:
        names = [stem]
    return with_document_style(list(map(pdf_text_table, names, found)))


def titled_grids(contents: Contents) -> Iterator[tuple[str, MergedGrid]]:
    """Each table, with the heading that it stands under."""
    for section in contents.sections:
        for passage in section.passages:
            if passage.grid and passage.columns:
                yield section.title, passage.grid


def document_file_tables(read: Reader, stem: str, data: bytes) -> list[TextTable]:
    try:
        contents = read(data, DEFAULT_READ_OPTIONS)
    except ToolError as error:
        raise ToolError(f"It {error}") from None
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # Each library has errors of its own for a bad file.
        cause = brief(str(error), 200)
        raise ToolError(f"It is damaged or has a password ({cause}). Save it again.") from None
    for problem in contents.problems:
        warn(f"{stem}: {problem}")
    grids = list(titled_grids(contents))
    tables = []
    for number, (title, grid) in enumerate(grids, 1):
        name = titled_name(f"table_{number}", title) if len(grids) > 1 else stem
        rows = lay_out_sheet(Sheet.of_grid(name, grid))
        tables += text_tables(name, rows, PRINTED_STYLE, is_one_table=True)
    return with_document_style(tables)
