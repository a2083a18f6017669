"""Loads a table file into an in-memory database, which is kept while the file is unchanged."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.settings import Setting
from mcp_personal.core.text import NOT_UTF8
from mcp_personal.sqlite.access.files import FileStamp, turn_with
from mcp_personal.sqlite.statements import quote_sql
from mcp_personal.sqlite.table_files.delimited import delimited_tables
from mcp_personal.sqlite.table_files.json_tables import json_file_tables, json_lines_tables
from mcp_personal.sqlite.table_files.table import FileTable, TableNote
from mcp_personal.sqlite.table_files.workbooks import workbook_tables

TABLE_FILE_MB = Setting("MCP_SQLITE_TABLE_FILE_MB", 200)
KEPT_TABLE_FILES = 12  # A call can name eleven.
VALUES_PER_INSERT = 2_000
TABLE_READERS: dict[str, Callable[[str, bytes], list[FileTable]]] = {
    **dict.fromkeys([".csv", ".tsv"], delimited_tables),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], workbook_tables),
    ".json": json_file_tables,
    **dict.fromkeys([".jsonl", ".ndjson"], json_lines_tables),
}


@dataclass(frozen=True)
class LoadedFile:
    """The database at `uri` lasts as long as this object, or any connection to it."""

    uri: str
    stamp: FileStamp
    notes: dict[str, list[TableNote]]

    def warn_about(self, names: Collection[str] | None) -> None:
        """Give the notes on the tables and columns in `names`, where * is every column."""
        for table, notes in self.notes.items():
            for note in notes:
                is_named = names is None or (
                    table.lower() in names
                    and (not note.column or note.column.lower() in names or "*" in names)
                )
                if is_named:
                    warn(note.text)


LOADED_FILES: dict[Path, LoadedFile] = {}  # The last used comes last.
LOADED_FILES_LOCK = threading.Lock()


def has_table_ending(path: Path) -> bool:
    return path.suffix.lower() in TABLE_READERS


def store_table(connection: Connection, table: FileTable) -> None:
    name, width = quote_sql(table.name), len(table.columns)
    columns = ", ".join(f"{quote_sql(column.name)} {column.type}" for column in table.columns)
    connection.execute(f"CREATE TABLE {name} ({columns})")
    # Many rows to a statement load twice as fast as executemany.
    row, step = f"({','.join('?' * width)})", VALUES_PER_INSERT // width * width
    for batch in zip(*(column.batches for column in table.columns), strict=True):
        CALL.get().check()
        values: list[object] = [None] * (len(batch[0]) * width)
        for place, cells in enumerate(batch):
            values[place::width] = cells
        for start in range(0, len(values), step):
            part = values[start : start + step]
            rows = ",".join([row] * (len(part) // width))
            connection.execute(f"INSERT INTO {name} VALUES {rows}", part)


def read_tables(path: Path, stamp: FileStamp) -> list[FileTable]:
    megabytes = TABLE_FILE_MB.read()
    if stamp.size > megabytes * 10**6:
        raise ToolError(
            f"It is over {megabytes:g} MB. Raise {TABLE_FILE_MB.variable}, or load it into a "
            "database with .import in the sqlite3 shell."
        )
    data = path.read_bytes()
    if FileStamp.of(path) != stamp:
        raise ToolError("Another program is writing it. Try again when that is done.")
    reader = TABLE_READERS[path.suffix.lower()]
    tables = reader(NOT_UTF8.sub("\ufffd", path.stem), data) if data else []
    if not any(table.columns for table in tables):
        raise ToolError("It is empty. Check the export that made it.")
    return [table for table in tables if table.columns]


def load_afresh(path: Path, stamp: FileStamp) -> LoadedFile:
    try:
        tables = read_tables(path, stamp)
        uri = f"file:/table-file-{os.urandom(8).hex()}?vfs=memdb"
        keeper = sqlite3.connect(uri, uri=True, check_same_thread=False)
        loaded = LoadedFile(uri, stamp, {table.name: table.notes for table in tables})
        weakref.finalize(loaded, keeper.close)
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            for table in tables:
                store_table(connection, table)
            connection.commit()
    except UnicodeError as error:
        raise ToolError(f"Cannot read {path} as text: {error}. Save it as UTF-8.") from None
    except sqlite3.Error as error:
        advice = "memory holds 1 GiB a file, and no name may begin with sqlite_"
        raise ToolError(f"Cannot load {path}: {error} ({advice}). Split or rename it.") from None
    except ToolError as error:
        raise ToolError(f"Cannot read {path} as a table. {error}") from None
    return loaded


def keep_loaded(path: Path, loaded: LoadedFile) -> None:
    """Keep it, and drop the files least recently used while all together are too much."""
    most_bytes = 2 * TABLE_FILE_MB.read() * 10**6
    with LOADED_FILES_LOCK:
        LOADED_FILES[path] = loaded
        while (
            len(LOADED_FILES) > KEPT_TABLE_FILES
            or sum(kept.stamp.size for kept in LOADED_FILES.values()) > most_bytes
        ):
            del LOADED_FILES[next(iter(LOADED_FILES))]


def load_table_file(path: Path) -> LoadedFile:
    with turn_with(path):
        stamp = FileStamp.of(path)
        is_settled = stamp.is_settled()
        with LOADED_FILES_LOCK:
            loaded = LOADED_FILES.pop(path, None)
        if not loaded or loaded.stamp != stamp:
            loaded = load_afresh(path, stamp)
        if is_settled:
            keep_loaded(path, loaded)
        return loaded
