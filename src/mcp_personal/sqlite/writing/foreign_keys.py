"""Checks foreign keys where a commit would not, and tells which key a write has broken."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from sqlite3 import Connection

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.sqlite.access.advice import error_name, start_statement
from mcp_personal.sqlite.access.connections import giving_up_after
from mcp_personal.sqlite.schema import first_column, foreign_keys_of, key_text, names_of
from mcp_personal.sqlite.statements import Statement

BrokenKeys = Counter[tuple[str, str]]
KEY_SEARCH_SECONDS = 2


def broken_keys(connection: Connection) -> BrokenKeys:
    """How many rows lack their parent, by child and parent table."""
    rows = connection.execute("PRAGMA main.foreign_key_check")
    return Counter((child, parent) for child, _, parent, _ in rows)


def suspends_keys(connection: Connection, script: list[Statement]) -> bool:
    """Whether the script turns foreign key checks off, or puts them off.

    PRAGMA foreign_keys runs here because SQLite ignores it in a transaction, which would let the
    DROP TABLE of a table rebuild cascade to the table's children.
    """
    for statement in script:
        if statement.pragma == "foreign_keys":
            start_statement(connection, statement).close()
            if first_column(connection, "PRAGMA foreign_keys") == [0]:
                warn("Foreign keys were off for this call only, and were checked at its end.")
                return True
    return any(statement.pragma == "defer_foreign_keys" for statement in script)


def defers_keys(connection: Connection, script: list[Statement]) -> bool:
    in_schema = first_column(
        connection, "SELECT 1 FROM sqlite_schema WHERE sql LIKE '%initially%deferred%'"
    )
    return bool(in_schema) or any(statement.has("DEFERRED") for statement in script)


def key_error(connection: Connection, pairs: Iterable[tuple[str, str]]) -> ToolError:
    """The error that names the keys from each child table to its parent."""
    causes = []
    for child, parent in sorted(set(pairs)):
        keys = [key for key in foreign_keys_of(connection, child) if key["table"] == parent]
        links = ", ".join(key_text(key) for key in keys)
        causes.append(f"rows of {child} need rows in {parent} ({links})")
    return ToolError(
        f"FOREIGN KEY constraint failed: {', or '.join(causes) or 'a row lacks its parent'}. "
        "Add a parent before its children, and remove it after them."
    )


def is_key_failure(error: sqlite3.Error) -> bool:
    # ON DELETE RESTRICT fails as a trigger does.
    return error_name(error).startswith("SQLITE_CONSTRAINT") and "FOREIGN KEY" in str(error)


def find_broken_key(connection: Connection, statement: Statement | None) -> ToolError:
    """SQLite does not say which key failed, in a statement or, with None, at the commit.

    The transaction is lost anyway, so the statement runs again unchecked, to see what it breaks.
    Where that takes too long, every key of the tables that it names is a suspect.
    """
    names = statement.names() if statement else None
    suspects = [
        (child, key["table"])
        for child in names_of(connection, "table")
        for key in foreign_keys_of(connection, child)
        if names is None or child.lower() in names or key["table"].lower() in names
    ]
    found = BrokenKeys()
    if connection.in_transaction and len(suspects) != 1:
        with suppress(sqlite3.Error), giving_up_after(connection, KEY_SEARCH_SECONDS):
            before = BrokenKeys()
            if statement:
                before = broken_keys(connection)
                connection.execute("PRAGMA defer_foreign_keys = ON")
                connection.execute(statement.sql, statement.params).close()
            found = broken_keys(connection) - before
    return key_error(connection, found or suspects)
