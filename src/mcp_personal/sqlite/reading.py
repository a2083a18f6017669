"""Connections that cannot write."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from sqlite3 import Connection

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.sqlite.advice import ONLY_READS, error_name, nearest_names, nearest_tables
from mcp_personal.sqlite.connections import MEMORY, DatabaseFile, open_connection, refuse
from mcp_personal.sqlite.schema import columns_of, first_column
from mcp_personal.sqlite.statements import Statement, unquote_sql

# A PRAGMA with no argument reads, and one with an argument writes, except for these.
ACTING_PRAGMAS = {"incremental_vacuum", "optimize", "shrink_memory", "wal_checkpoint"}
TABLE_PRAGMAS = {"foreign_key_list", "index_list", "table_info", "table_list", "table_xinfo"}
LOOKUP_PRAGMAS = TABLE_PRAGMAS | {"index_info", "index_xinfo"}
CHECK_PRAGMAS = {"foreign_key_check", "integrity_check", "quick_check"}


@cache
def known_pragmas() -> list[str]:
    with closing(sqlite3.connect(MEMORY)) as connection:
        return first_column(connection, "PRAGMA pragma_list")


def pragma_reads(name: str, argument: str | None) -> bool:
    if argument is None:
        return name not in ACTING_PRAGMAS
    return name in LOOKUP_PRAGMAS or name in CHECK_PRAGMAS


def authorize_any(action: int, first: str | None, second: str | None) -> int:
    if action == sqlite3.SQLITE_FUNCTION and second == "fts3_tokenizer":
        return refuse("fts3_tokenizer takes raw pointers and is turned off. Use FTS5.")
    if action == sqlite3.SQLITE_PRAGMA and (name := str(first).lower()) not in known_pragmas():
        return refuse(f"no such pragma: {name}. Nearest: {nearest_names(name, known_pragmas())}.")
    return sqlite3.SQLITE_OK


def authorize_read(action: int, first: str | None, second: str | None, *_: object) -> int:
    """Deny what mode=ro lets through. It cannot allow SELECT alone: FTS and R-tree ask for more."""
    verdict = authorize_any(action, first, second)
    if action == sqlite3.SQLITE_ATTACH:
        return refuse(f"ATTACH and VACUUM can write, and {ONLY_READS}")
    if action == sqlite3.SQLITE_PRAGMA and not pragma_reads(str(first).lower(), second):
        return refuse(f"This PRAGMA {first} makes a change, and {ONLY_READS}")
    return verdict


@contextmanager
def read_connection(database: DatabaseFile) -> Iterator[Connection]:
    """A connection that cannot write. No one of its four guards is enough alone."""
    with database.read_only_uri() as uri, open_connection(database, uri) as connection:
        connection.execute("PRAGMA query_only = ON")
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.set_authorizer(authorize_read)
        try:
            yield connection
        except sqlite3.OperationalError as error:
            if error_name(error) == "SQLITE_READONLY":
                raise ToolError(ONLY_READS) from None
            raise


def warn_of_unknown_table(connection: Connection, statement: Statement) -> None:
    """PRAGMA table_info and its kin answer a misspelt name with no rows and no error."""
    for word, argument in zip(statement.tokens, statement.tokens[2:], strict=False):
        is_name = statement.pragma or argument.startswith("'")
        if is_name and word.lower().removeprefix("pragma_") in TABLE_PRAGMAS:
            name = unquote_sql(argument)
            if not columns_of(connection, name):
                warn(f"no such table: {name}. {nearest_tables(connection, name)}")
