"""What a column holds: its nulls, distinct values, range and commonest values."""

from sqlite3 import Connection

from mcp_personal.core.text import Result
from mcp_personal.sqlite.statements import quote_sql
from mcp_personal.sqlite.values import short_cell

COMMON_VALUES = 5


def profile_of(connection: Connection, table: str, column: str) -> Result:
    """Profile a column in one pass. Values compare as bytes, since its collation may be missing."""
    (nulls, distinct, low, high), *common = connection.execute(
        f"""WITH "value counts" (value, n) AS MATERIALIZED (
                SELECT {quote_sql(column)} COLLATE BINARY, count(*)
                FROM main.{quote_sql(table)} NOT INDEXED GROUP BY 1)
            SELECT total(n) FILTER (WHERE value IS NULL), count(value), min(value), max(value)
            FROM "value counts"
            UNION ALL SELECT * FROM (
                SELECT value, n, 0, 0 FROM "value counts" WHERE n > 1 AND value NOT NULL
                ORDER BY n DESC, value LIMIT {COMMON_VALUES})"""
    ).fetchall()
    return {
        "nulls": int(nulls),
        "distinct": distinct,
        "min": short_cell(low),
        "max": short_cell(high),
        "common": [{"value": short_cell(value), "count": count} for value, count, *_ in common],
    }
