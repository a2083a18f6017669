"""Restores the virtual tables of a dump, which writes them straight into sqlite_schema."""

import sqlite3
from sqlite3 import Connection

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.sqlite.schema import first_column
from mcp_personal.sqlite.statements import Statement, quote_sql, split_statements, unquote_sql

# How the shell's .dump and Python's iterdump begin such a statement. Its values follow.
SCHEMA_INSERTS = {
    f"insert into {table} ( type , name , tbl_name , rootpage , sql ) values ( 'table' ,"
    for table in ("sqlite_schema", "sqlite_master")
}
SCHEMA_INSERT_TOKENS = 18


def dumped_virtual_table(statement: Statement) -> tuple[str, str] | None:
    """The name and definition of the virtual table that a statement of a dump adds, if any."""
    if " ".join(statement.tokens[:SCHEMA_INSERT_TOKENS]).lower() not in SCHEMA_INSERTS:
        return None
    match statement.tokens[SCHEMA_INSERT_TOKENS:]:
        case [name, ",", _, ",", "0", ",", quoted, ")"]:
            sql = unquote_sql(quoted)
            if sql.startswith("CREATE VIRTUAL TABLE ") and len(list(split_statements(sql))) == 1:
                return unquote_sql(name), sql
    return None


def created_table(statement: Statement) -> str:
    match statement.tokens:
        case ["CREATE", "TABLE", name, *_]:
            return unquote_sql(name)
    return ""


def needless_in_dump(script: list[Statement]) -> set[int]:
    """The places of the statements to skip, if the script is a dump of virtual tables.

    Python lists such a table's rows straight after it, and then again as the rows of its storage.
    """
    places: set[int] = set()
    for place, statement in enumerate(script):
        if not (table := dumped_virtual_table(statement)):
            continue
        places |= {n for n, other in enumerate(script) if other.pragma == "writable_schema"}
        name, end = table[0], place + 1
        insert = ["INSERT", "INTO", quote_sql(name)]
        while end < len(script) and script[end].tokens[:3] == insert:
            end += 1
        if any(created_table(later).startswith(f"{name}_") for later in script[end:]):
            places.update(range(place + 1, end))
    return places


def restore_virtual_table(connection: Connection, name: str, sql: str) -> None:
    """Add a virtual table to the schema directly, since CREATE would also make its storage.

    The dump itself creates the storage tables. The statement is our own, so it runs without the
    authorizer.
    """
    taken = "SELECT 1 FROM sqlite_schema WHERE name = ? COLLATE NOCASE"
    if first_column(connection, taken, name):
        raise ToolError(f"table {name} already exists. Load the dump into a new file.")
    (version,) = first_column(connection, "PRAGMA schema_version")
    connection.execute("PRAGMA writable_schema = ON")
    connection.execute("INSERT INTO sqlite_schema VALUES ('table', ?, ?, 0, ?)", [name, name, sql])
    connection.execute(f"PRAGMA schema_version = {version + 1}")  # Tells other connections.
    connection.execute("PRAGMA writable_schema = RESET")
    try:
        first_column(connection, taken, name)  # Reads the schema again.
    except sqlite3.DatabaseError as error:
        CALL.get().check()
        raise ToolError(f"{error}. Mend the definition of {name} in the dump.") from None
