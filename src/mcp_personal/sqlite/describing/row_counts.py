"""How many rows a table has: counted if that is quick, and otherwise estimated."""

import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass
from sqlite3 import Connection

from mcp_personal.core.calls import warn
from mcp_personal.core.settings import SQLITE_DEADLINE
from mcp_personal.core.text import Result
from mcp_personal.sqlite.access.connections import giving_up_after
from mcp_personal.sqlite.schema import first_column
from mcp_personal.sqlite.statements import quote_sql

ESTIMATE_ROWS = 10_000
SMALLEST_ROW_BYTES = 6


def estimate_rows(connection: Connection, table: str) -> int | None:
    """Estimate a table's rows from ANALYZE, or else from the spacing of its first rowids."""
    with suppress(sqlite3.OperationalError):  # No ANALYZE was run.
        sql = "SELECT max(CAST(stat AS INTEGER)) FROM sqlite_stat1 WHERE tbl = ?"
        if (rows := first_column(connection, sql, table)[0] or 0) > ESTIMATE_ROWS:
            return int(rows)
    with suppress(sqlite3.OperationalError):  # It has no rowids.
        rowids = f"SELECT _rowid_ FROM {quote_sql(table)} ORDER BY 1"
        first, later, last, file_bytes = connection.execute(
            f"""SELECT ({rowids}), ({rowids} LIMIT 1 OFFSET {ESTIMATE_ROWS}), ({rowids} DESC),
                page_count * page_size FROM pragma_page_count, pragma_page_size"""
        ).fetchone()
        if later is not None:
            rows = (last - first) * ESTIMATE_ROWS // (later - first) + 1
            return int(rows) if rows * SMALLEST_ROW_BYTES < file_bytes else None
    return None


def count_rows(connection: Connection, table: str, seconds: float, most: int = -1) -> int | None:
    """The number of rows, up to `most` if that is given. None if counting takes too long."""
    source = f"{quote_sql(table)} NOT INDEXED"  # An index may need a collation that is missing.
    if most >= 0:
        source = f"(SELECT 1 FROM {source} LIMIT {most})"
    with giving_up_after(connection, seconds):
        return int(first_column(connection, f"SELECT count(*) FROM {source}")[0])
    return None


@dataclass
class RowCounter:
    """Gives one table a thirtieth of the call's time at most, and stops counting after a tenth."""

    connection: Connection
    spent: float = 0

    def rows_of(self, table: str) -> Result:
        deadline, started = SQLITE_DEADLINE.read(), time.monotonic()
        is_late = self.spent > deadline / 10
        rows = count_rows(self.connection, table, deadline / 30, ESTIMATE_ROWS if is_late else -1)
        self.spent += time.monotonic() - started
        if rows is not None and not (is_late and rows == ESTIMATE_ROWS):
            return {"rows": rows}
        with giving_up_after(self.connection, deadline / 100):
            if rows := estimate_rows(self.connection, table):
                return {"rows": rows, "rows_estimated": True}
        warn(f"The rows of {table} are slow to count. Ask query for count(*).")
        return {"rows": None}
