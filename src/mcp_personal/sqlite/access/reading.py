"""Connections that SQLite itself keeps from writing, whatever the SQL says."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from sqlite3 import Connection

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.sqlite.access.advice import ONLY_READS, error_name, nearest_names
from mcp_personal.sqlite.access.connections import (
    attach_read_only,
    connect_to,
    explaining_errors,
    stoppable,
)
from mcp_personal.sqlite.access.databases import MEMORY, Database
from mcp_personal.sqlite.access.reuse import reused_connection
from mcp_personal.sqlite.schema import first_column

# A PRAGMA with no argument reads, and one with an argument writes, except for these.
ACTING_PRAGMAS = {"incremental_vacuum", "optimize", "shrink_memory", "wal_checkpoint"}
TABLE_PRAGMAS = {"foreign_key_list", "index_list", "table_info", "table_list", "table_xinfo"}
LOOKUP_PRAGMAS = TABLE_PRAGMAS | {"index_info", "index_xinfo"}
CHECK_PRAGMAS = {"foreign_key_check", "integrity_check", "quick_check"}
FORBIDDEN_FUNCTIONS = {
    "fts3_tokenizer": "fts3_tokenizer takes raw pointers and is turned off. Use FTS5.",
    "load_extension": "load_extension runs code and is turned off. Use the sqlite3 shell.",
}


@cache
def known_pragmas() -> list[str]:
    with closing(sqlite3.connect(MEMORY)) as connection:
        return first_column(connection, "PRAGMA pragma_list")


def pragma_reads(name: str, argument: str | None) -> bool:
    if argument is None:
        return name not in ACTING_PRAGMAS
    return name in LOOKUP_PRAGMAS or name in CHECK_PRAGMAS


def deny_action(reason: str) -> int:
    """An authorizer cannot raise, so it stops the call, which carries the reason."""
    CALL.get().stop(reason)
    return sqlite3.SQLITE_DENY


def authorize_any(action: int, first: str | None, second: str | None) -> int:
    if action == sqlite3.SQLITE_FUNCTION and second in FORBIDDEN_FUNCTIONS:
        return deny_action(FORBIDDEN_FUNCTIONS[second])
    if action == sqlite3.SQLITE_PRAGMA and (name := str(first).lower()) not in known_pragmas():
        nearest = nearest_names(name, known_pragmas())
        return deny_action(f"no such pragma: {name}. Nearest: {nearest}.")
    return sqlite3.SQLITE_OK


def authorize_read(action: int, first: str | None, second: str | None, *_: object) -> int:
    """Deny what mode=ro lets through. It cannot allow SELECT alone: FTS and R-tree ask for more."""
    verdict = authorize_any(action, first, second)
    if action == sqlite3.SQLITE_ATTACH:
        advice = "To read another file, pass attach."
        return deny_action(f"ATTACH and VACUUM can write, and {ONLY_READS} {advice}")
    if action == sqlite3.SQLITE_PRAGMA and not pragma_reads(str(first).lower(), second):
        return deny_action(f"This PRAGMA {first} makes a change, and {ONLY_READS}")
    return verdict


@contextmanager
def read_connection(
    db_path: str | None,
    names: Collection[str] | None = None,
    attach: Mapping[str, str] | None = None,
) -> Iterator[Connection]:
    """A connection that cannot write. No one of its four guards is enough alone.

    `names` are the tables and columns that the call is about, for a table file's warnings.
    """
    database = Database.at(db_path)
    with (
        ExitStack() as files,
        database.read_only_uri(names) as uri,
        explaining_errors(database),
        closing(connect_to(uri)) if attach else reused_connection(database, uri) as connection,
        stoppable(connection),
    ):
        connection.set_authorizer(None)  # A reused connection's would deny the next line.
        connection.execute("PRAGMA query_only = ON")
        for alias, path in (attach or {}).items():
            attach_read_only(connection, files, alias, path, names)
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.set_authorizer(authorize_read)
        try:
            yield connection
        except sqlite3.OperationalError as error:
            if error_name(error) == "SQLITE_READONLY":
                raise ToolError(ONLY_READS) from None
            raise
