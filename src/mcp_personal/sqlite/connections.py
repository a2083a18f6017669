"""Naming and opening databases."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from sqlite3 import Connection
from typing import Literal

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.sqlite.advice import (
    ADVICE,
    LOCK_SECONDS,
    MAX_VALUE_BYTES,
    error_name,
    explain_error,
)
from mcp_personal.system.paths import existing_path, resolve_path

POLL_INSTRUCTIONS = 500_000
WRITES_VARIABLE = "MCP_SQLITE_ALLOW_WRITES"
MEMORY = ":memory:"


# Unlike a plain :memory: database, this one is shared and locked between connections as a file is.
MEMORY_URI = "file:/mcp-sqlite-server?vfs=memdb"
FILE_VFS = "win32" if os.name == "nt" else "unix"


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


def probe(uri: str) -> str:
    """Open a database, read its header and close it. Returns the name of the error, if any.

    Only SQLite may open the file: closing any other handle would drop this process's locks.
    """
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=0)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error_name(error)
    return ""


@dataclass(frozen=True)
class DatabaseFile:
    """A file, which need not exist yet, or with no path the server's in-memory database."""

    path: Path | None

    @classmethod
    def at(cls, db_path: str | None) -> "DatabaseFile":
        text = db_path or SQLITE_OPTIONS.db_path or MEMORY
        if text == MEMORY:
            keep_memory()
            return cls(None)
        path = resolve_path(text)
        if path.exists() and not path.is_file():
            kind = "a folder" if path.is_dir() else "not a regular file"
            raise ToolError(f"{path} is {kind}. Pass the path of a database file.")
        if path.exists() and path.stat().st_size == 1:  # SQLite would take it for empty.
            raise ToolError(ADVICE["SQLITE_NOTADB"].format(path))
        return cls(path)

    def __str__(self) -> str:
        return str(self.path or MEMORY)

    def uri(self, mode: Literal["ro", "rw"]) -> str:
        base = f"{existing_path(str(self)).as_uri()}?vfs={FILE_VFS}" if self.path else MEMORY_URI
        return f"{base}&mode={mode}"

    def beside(self, suffix: str) -> int | None:
        """The size of a file that SQLite keeps beside the database, if it is there."""
        with suppress(OSError):
            return os.path.getsize(f"{self.path}{suffix}") if self.path else None
        return None

    def is_sealed_wal(self) -> bool:
        """Whether this is a WAL database that nobody has open and that we cannot write."""
        if not self.path or all(os.access(p, os.W_OK) for p in (self.path, self.path.parent)):
            return False
        needs_locks = probe(self.uri("ro") + "&nolock=1") == "SQLITE_CANTOPEN"
        return needs_locks and self.beside("-wal") is None

    @contextmanager
    def read_only_uri(self) -> Iterator[str]:
        """A URI that cannot write. What needs write access is left to a probe with no SQL."""
        if SQLITE_OPTIONS.writable and self.beside("-journal"):
            probe(self.uri("rw"))  # Undoes a write that was killed.
        try:
            yield self.uri("ro") + ("&immutable=1" if self.is_sealed_wal() else "")
        finally:
            if self.beside("-wal") == 0:
                probe(self.uri("rw"))  # Removes the -wal and -shm files that reading made.


@contextmanager
def open_connection(database: DatabaseFile, uri: str) -> Iterator[Connection]:
    """A connection for one call, so that no state or lock outlives it. Closing rolls back."""
    call = CALL.get()

    def interrupt() -> None:
        with suppress(sqlite3.ProgrammingError):  # It has just been closed.
            connection.interrupt()

    try:
        connection = sqlite3.connect(
            uri, timeout=LOCK_SECONDS, isolation_level=None, cached_statements=0, uri=True
        )
        with closing(connection), call.on_stop(interrupt):
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
            # Catches a stop that came between statements, and lets signal handlers run.
            connection.set_progress_handler(lambda: bool(call.stopped), POLL_INSTRUCTIONS)
            connection.execute("PRAGMA schema_version")  # Even SELECT 1 fails on a bad file.
            yield connection
    except sqlite3.Error as error:
        raise ToolError(explain_error(error, database)) from None
    except UnicodeDecodeError:
        raise ToolError(f"A name in {database} is not UTF-8. Select the other columns.") from None


def refuse(reason: str) -> int:
    """An authorizer cannot raise, so it stops the call, which carries the reason."""
    CALL.get().stop(reason)
    return sqlite3.SQLITE_DENY
