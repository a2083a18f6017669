"""One table's whole description."""

import sqlite3
from sqlite3 import Connection

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result
from mcp_personal.sqlite.advice import error_name, nearest_tables
from mcp_personal.sqlite.schema import columns_of, foreign_keys_of, indexes_of


def structure_of(connection: Connection, table: str) -> Result:
    try:
        columns = columns_of(connection, table)
    except sqlite3.OperationalError as error:
        if error_name(error) != "SQLITE_ERROR":
            raise
        # A broken view, or a virtual table whose module is not loaded.
        warn(f"The columns of {table} cannot be read: {error}. See its create_sql.")
        return {"columns": [], "indexes": [], "foreign_keys": []}
    if not columns:
        raise ToolError(f"no such table: {table}. {nearest_tables(connection, table)}")
    keys = foreign_keys_of(connection, table)
    return {"columns": columns, "indexes": indexes_of(connection, table), "foreign_keys": keys}
