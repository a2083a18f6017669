"""Makes one table of the same table in many files, with each row's file in `_file`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.sqlite.table_files.column_types import NumberStyle
from mcp_personal.sqlite.table_files.table import FileTable, TableColumn
from mcp_personal.sqlite.table_files.text_cells import TextCells
from mcp_personal.sqlite.table_files.text_tables import TextTable

AnyTable = TextTable | FileTable


def typed_table(table: AnyTable) -> FileTable:
    return table.typed() if isinstance(table, TextTable) else table


def table_head(table: AnyTable) -> FileTable:
    """The part of a table that has its name and its notes."""
    return table.table if isinstance(table, TextTable) else table


def column_names_of(table: AnyTable) -> list[str]:
    if isinstance(table, TextTable):
        return list(table.columns)
    return [column.name for column in table.columns]


def shared_columns(tables: dict[str, AnyTable]) -> list[str]:
    """The first file's columns, which all must have, in any order and case."""
    (first_file, first), *others = tables.items()
    names = column_names_of(first)
    for file, table in others:
        own = column_names_of(table)
        if sorted(map(str.lower, own)) != sorted(map(str.lower, names)):
            raise ToolError(
                f"The files have different columns. {first_file} has {brief(', '.join(names), 400)}"
                f", and {file} has {brief(', '.join(own), 400)}. Give a narrower pattern, or "
                "attach each file by itself."
            )
    return names


def stack_text(head: FileTable, names: list[str], tables: dict[str, TextTable]) -> FileTable:
    """Text is joined before it is typed, so one file's 02134 or 31/12/2025 holds for all."""
    columns = {name: TextCells() for name in names}
    by_lower_name = {name.lower(): cells for name, cells in columns.items()}
    for table in tables.values():
        for name, cells in table.columns.items():
            by_lower_name[name.lower()].chunks += cells.chunks
            by_lower_name[name.lower()].trimmed |= cells.trimmed
    styles = [table.style for table in tables.values()]
    style = NumberStyle(all(s.point_is_decimal for s in styles), any(s.is_printed for s in styles))
    return TextTable(head, columns, style).typed()


def stack_typed(head: FileTable, names: list[str], tables: Sequence[FileTable]) -> FileTable:
    by_name = [{column.name.lower(): column for column in table.columns} for table in tables]
    for name in names:
        parts = [columns[name.lower()] for columns in by_name]
        batches = [list(part.batches) for part in parts]
        # A column with no values is TEXT, which says nothing of the other files' column.
        filled = [any(v is not None for v in chain.from_iterable(own)) for own in batches]
        types = {part.type for part, is_filled in zip(parts, filled, strict=True) if is_filled}
        kind = next(iter(types), parts[0].type)
        if types == {"INTEGER", "REAL"}:
            kind = "REAL"
        elif len(types) > 1:
            kind = "TEXT"
            head.note("kept as text, since some files have text in it and others numbers.", name)
        head.columns.append(TableColumn(name, kind, chain.from_iterable(batches)))
    return head


def batch_sizes(table: AnyTable) -> Iterator[int]:
    if isinstance(table, TextTable):
        return map(len, table.row_numbers)
    first = table.columns[0]
    table.columns[0] = TableColumn(first.name, first.type, list(first.batches))
    return map(len, table.columns[0].batches)


def stack_tables(name: str, tables: dict[str, AnyTable]) -> FileTable:
    """`tables` has each file's table, by the file's name."""
    names = shared_columns(tables)
    sizes = [(file, size) for file, table in tables.items() for size in batch_sizes(table)]
    texts = {file: table for file, table in tables.items() if isinstance(table, TextTable)}
    if len(texts) == len(tables):
        stacked = stack_text(FileTable(name), names, texts)
    else:
        stacked = stack_typed(FileTable(name), names, list(map(typed_table, tables.values())))
    for file, table in tables.items():
        notes = table_head(table).notes
        stacked.notes += [replace(note, file=file) for note in notes]
    file_column = "_file"
    while file_column in map(str.lower, names):
        file_column = f"_{file_column}"
    stacked.columns.append(TableColumn(file_column, "TEXT", ([f] * size for f, size in sizes)))
    return stacked
