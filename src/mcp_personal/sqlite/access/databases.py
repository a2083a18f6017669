"""What a `db_path` names: a SQLite file, table files, or the server's in-memory database."""

import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from sqlite3 import Connection
from typing import Literal

from mcp_personal.containers.input_files import InputFile
from mcp_personal.core.errors import ToolError
from mcp_personal.sqlite.access.advice import NOT_A_DATABASE, error_name
from mcp_personal.sqlite.access.files import FileStamp, sqlite_file_uri
from mcp_personal.sqlite.table_files.loading import load_table_file
from mcp_personal.sqlite.table_files.sources import (
    TableSource,
    has_table_ending,
    source_beyond_disk,
)
from mcp_personal.system.paths import existing_path, resolve_path

WRITES_VARIABLE = "MCP_SQLITE_ALLOW_WRITES"
MEMORY = ":memory:"
# Unlike a plain :memory: database, this one is shared and locked between connections as a file is.
MEMORY_URI = "file:/mcp-sqlite-server?vfs=memdb"


@dataclass
class SqliteOptions:
    db_path: str = ""
    allow_writes: bool = False

    @property
    def writable(self) -> bool:
        return self.allow_writes or os.environ.get(WRITES_VARIABLE, "").lower() in ("true", "1")


SQLITE_OPTIONS = SqliteOptions()


@cache
def keep_memory() -> Connection:
    """The in-memory database lives as long as one connection to it does."""
    return sqlite3.connect(MEMORY_URI, uri=True)


def probe_database(uri: str) -> str:
    """Open a database, read its header and close it. Returns the name of the error, if any.

    Only SQLite may open the file: closing any other handle would drop this process's locks.
    """
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=0)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error_name(error)
    return ""


def is_table_file(path: Path) -> bool:
    """A SQLite file stays one, whatever it is called."""
    if not has_table_ending(path) and not InputFile(path).compression:
        return False
    uri = f"{sqlite_file_uri(path)}&immutable=1"
    return path.stat().st_size <= 1 or probe_database(uri) == "SQLITE_NOTADB"


@dataclass(frozen=True)
class Database:
    """A file, which need not exist yet, or with no path the server's in-memory database."""

    path: Path | None
    tables: TableSource | None = None  # Set if it is read into memory, and so cannot be changed.

    @property
    def is_table_file(self) -> bool:
        return self.tables is not None

    @classmethod
    def at(cls, db_path: str | None) -> "Database":
        text = db_path or SQLITE_OPTIONS.db_path or MEMORY
        if text == MEMORY:
            keep_memory()
            return cls(None)
        path = resolve_path(text)
        if not os.path.exists(path):
            return cls(path, source_beyond_disk(path))
        if path.is_dir():
            raise ToolError(
                f"{path} is a folder. Pass a database or table file, or a glob: {path / '*.csv'}"
            )
        if not path.is_file():
            raise ToolError(f"{path} is not a regular file. Pass the path of a database file.")
        if is_table_file(path):
            return cls(path, TableSource(path, (InputFile(path),)))
        if path.stat().st_size == 1:  # SQLite would take it for empty.
            raise ToolError(NOT_A_DATABASE.format(path))
        return cls(path)

    def __str__(self) -> str:
        return str(self.path or MEMORY)

    def uri(self, mode: Literal["ro", "rw"]) -> str:
        base = sqlite_file_uri(existing_path(str(self))) if self.path else MEMORY_URI
        return f"{base}&mode={mode}"

    def size_beside(self, suffix: str) -> int | None:
        """The size of a file that SQLite keeps beside the database, if it is there."""
        with suppress(OSError):
            return os.path.getsize(f"{self.path}{suffix}") if self.path else None
        return None

    def is_sealed_wal(self) -> bool:
        """Whether this is a WAL database that nobody has open and that we cannot write."""
        if not self.path or all(os.access(p, os.W_OK) for p in (self.path, self.path.parent)):
            return False
        needs_locks = probe_database(self.uri("ro") + "&nolock=1") == "SQLITE_CANTOPEN"
        return needs_locks and self.size_beside("-wal") is None

    @contextmanager
    def read_only_uri(self, names: Collection[str] | None) -> Iterator[str]:
        """A URI that cannot write. What needs write access is left to a probe with no SQL.

        A table file warns of how it was read: the tables and columns in `names`, or with None all.
        """
        if self.tables:
            loaded = load_table_file(self.tables)
            loaded.warn_about(names)
            yield f"{loaded.uri}&mode=ro"
        elif self.path and self.is_sealed_wal():
            stamp = FileStamp.of(self.path)
            yield f"{self.uri('ro')}&immutable=1"
            if FileStamp.of(self.path) != stamp:  # No lock kept the writer out.
                raise ToolError(f"{self} changed while it was being read. Try again.")
        else:
            if SQLITE_OPTIONS.writable and self.size_beside("-journal"):
                probe_database(self.uri("rw"))  # Undoes a write that was killed.
            try:
                yield self.uri("ro")
            finally:
                if self.size_beside("-wal") == 0:
                    probe_database(self.uri("rw"))  # Removes the -wal and -shm that reading made.
