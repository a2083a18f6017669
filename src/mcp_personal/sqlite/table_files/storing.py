"""Puts a source's tables into an in-memory database, in the server or in a worker."""

import gc
import sqlite3
from contextlib import closing
from dataclasses import replace
from sqlite3 import Connection
from typing import NamedTuple

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import KIND_BY_ENDING
from mcp_personal.core.memory import release_freed_memory
from mcp_personal.sqlite.statements import quote_sql
from mcp_personal.sqlite.table_files.readers import FileBudget, source_tables
from mcp_personal.sqlite.table_files.sources import TableSource
from mcp_personal.sqlite.table_files.table import FileTable, TableNote, is_in_worker

VALUES_PER_INSERT = 2_000
MAX_LOADED_BYTES = 2**30  # SQLite's limit for a database that connections share in memory.
PAGE_BYTES = 4096  # SQLite's default.
JOURNAL_MODE_BYTES = slice(18, 20)  # In a database's header.


class StoredTables(NamedTuple):
    image: bytes  # The database, as a file would hold it.
    notes: dict[str, list[TableNote]]  # By table.
    bytes_read: int


def store_table(connection: Connection, name: str, table: FileTable) -> None:
    name = quote_sql(name)
    width = len(table.columns)
    columns = ", ".join(f"{quote_sql(column.name)} {column.type}" for column in table.columns)
    connection.execute(f"CREATE TABLE {name} ({columns})")
    # Many rows to a statement load twice as fast as executemany.
    row = f"({','.join('?' * width)})"
    step = max(1, VALUES_PER_INSERT // width) * width
    for batch in zip(*(column.batches for column in table.columns), strict=True):
        CALL.get().check()
        values: list[object] = [None] * (len(batch[0]) * width)
        for place, cells in enumerate(batch):
            values[place::width] = cells
        for start in range(0, len(values), step):
            part = values[start : start + step]
            rows = ",".join([row] * (len(part) // width))
            connection.execute(f"INSERT INTO {name} VALUES {rows}", part)


def distinct_names(tables: list[FileTable]) -> list[str]:
    """A sheet Sales_2 may meet the second table of Sales, and SQLite ignores case."""
    names: dict[str, str] = {}
    for table in tables:
        name = table.name
        number = 1
        while name.lower() in names:
            number += 1
            name = f"{table.name}_{number}"
        if name != table.name:
            table.note(f"another table has the name {table.name}, so this one is {name}.")
        table.notes = [replace(note, table=name) if note.table else note for note in table.notes]
        names[name.lower()] = name
    return list(names.values())


def database_image(tables: dict[str, FileTable]) -> bytes:
    """Empties the tables as it goes, so that their text and the image are not held together."""
    try:
        # Unlike `:memory:`, this keeps the pages in one block, which saves `serialize` a copy.
        with closing(sqlite3.connect("file:tables?vfs=memdb", uri=True)) as connection:
            connection.execute(f"PRAGMA max_page_count = {MAX_LOADED_BYTES // PAGE_BYTES}")
            for name, table in tables.items():
                store_table(connection, name, table)
                table.columns.clear()
            connection.commit()
            if is_in_worker():
                release_freed_memory()
            return connection.serialize()
    except sqlite3.Error as error:
        advice = "memory holds 1 GiB a file, and no name may begin with sqlite_"
        raise ToolError(f"SQLite refused it: {error} ({advice}). Split or rename it.") from None


def store_large_source(source: TableSource) -> StoredTables:
    """A job. Rows hold no cycles, and the collector would spend a fifth of the time on them."""
    gc.disable()
    try:
        return store_source(source)
    finally:
        gc.enable()
        release_freed_memory()


def store_source(source: TableSource) -> StoredTables:
    budget = FileBudget()
    data = b"" if source.pattern else budget.read(source.files[0])
    if data.startswith(KIND_BY_ENDING["db"].start):  # A database in an archive.
        image = bytearray(data)
        image[JOURNAL_MODE_BYTES] = b"\1\1"  # A database in memory cannot be in WAL mode.
        return StoredTables(bytes(image), {}, budget.bytes_read)
    found = source_tables(source, data, budget)
    del data
    tables = dict(zip(distinct_names(found), found, strict=True))
    notes = {name: table.notes for name, table in tables.items()}
    return StoredTables(database_image(tables), notes, budget.bytes_read)
