"""The result of `describe_database`: every table in a few short lines."""

from collections.abc import Iterator
from sqlite3 import Connection

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.text import Result, encode
from mcp_personal.sqlite.access.advice import NO_TABLES
from mcp_personal.sqlite.describing.row_counts import RowCounter
from mcp_personal.sqlite.describing.structure import paged_lists, warning_if_unreadable
from mcp_personal.sqlite.schema import (
    columns_of,
    foreign_keys_of,
    indexes_of,
    key_text,
    keys_by_parent,
    names_of,
)
from mcp_personal.sqlite.statements import quote_if_needed, quote_sql
from mcp_personal.sqlite.values import short_cell

SAMPLE_ROWS = 3
MAX_OVERVIEW_COLUMNS = 300
FEWER_SAMPLES = "Samples were cut down or left out to fit the reply. Read rows with query."


def column_summaries(connection: Connection, table: str) -> list[str]:
    """Each column as one string, such as `id INTEGER PK` or `name TEXT NOT NULL UNIQUE`."""
    indexes = indexes_of(connection, table, only_whole=True)
    unique = [index["columns"] for index in indexes if index["unique"]]
    summaries = []
    for column in columns_of(connection, table):
        words = [quote_if_needed(column["name"]), column["type"]]
        if column["primary_key"]:
            words.append("PK")
        else:
            words.append("" if column["nullable"] else "NOT NULL")
            words.append("UNIQUE" if [column["name"]] in unique else "")
        summaries.append(" ".join(filter(None, words)))
    if len(summaries) > MAX_OVERVIEW_COLUMNS:
        warn(f"{table} has {len(summaries):,} columns. describe_table shows the rest.")
    return summaries[:MAX_OVERVIEW_COLUMNS]


def overview_entries(
    connection: Connection, tables: list[str], views: list[str], offset: int
) -> Iterator[Result]:
    counter, children = RowCounter(connection), keys_by_parent(connection)
    for place, name in enumerate((tables + views)[offset:], offset):
        CALL.get().check()
        is_table = place < len(tables)
        entry: Result = {"name": name, "rows": None} if is_table else {"name": name}
        entry["columns"] = []
        with warning_if_unreadable(name):
            entry["columns"] = column_summaries(connection, name)
            if is_table:
                entry |= counter.rows_of(name)
        if is_table:
            entry["references"] = list(map(key_text, foreign_keys_of(connection, name)))
            referring = (key["table"] for key in children.get(name.lower(), []))
            entry["referenced_by"] = list(dict.fromkeys(referring))
        yield entry


def sample_of(connection: Connection, table: Result) -> list[list[object]]:
    if table["rows"]:  # Not if it is unreadable, or too slow to count.
        with warning_if_unreadable(table["name"]):
            sql = f"SELECT * FROM {quote_sql(table['name'])} NOT INDEXED LIMIT {SAMPLE_ROWS}"
            rows = connection.execute(sql)
            return [list(map(short_cell, row[:MAX_OVERVIEW_COLUMNS])) for row in rows]
    return []


def add_samples(connection: Connection, page: Result) -> None:
    """Give every table of the page equally many rows, as many as fit."""
    samples = [sample_of(connection, table) for table in page["tables"]]
    room = CALL.get().room(page)
    for size in range(SAMPLE_ROWS, 0, -1):
        if len(encode([{"sample": sample[:size]} for sample in samples])) <= room:
            for table, sample in zip(page["tables"], samples, strict=True):
                table["sample"] = sample[:size]
            return
        warn(FEWER_SAMPLES)
        room = CALL.get().room(page)


def database_overview(connection: Connection, offset: int) -> Result:
    tables, views = names_of(connection, "table", "virtual"), names_of(connection, "view")
    if not tables and not views:
        warn(NO_TABLES)
    entries = overview_entries(connection, tables, views, offset)
    sizes = {"tables": len(tables), "views": len(views)}
    # The stand-in keeps room for the warning that samples did not fit.
    page = paged_lists(sizes, entries, offset, stand_in=FEWER_SAMPLES)
    del page["stand_in"]
    add_samples(connection, page)
    return page
