"""The results of `list_tables` and `describe_table`."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from sqlite3 import Connection

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import paged
from mcp_personal.core.text import Result, brief
from mcp_personal.sqlite.access.advice import NO_TABLES, error_name, nearest_tables
from mcp_personal.sqlite.describing.profiles import profile_of
from mcp_personal.sqlite.describing.row_counts import RowCounter
from mcp_personal.sqlite.schema import (
    columns_of,
    foreign_keys_of,
    indexes_of,
    keys_by_parent,
    names_of,
)
from mcp_personal.sqlite.values import require_unicode


def paged_lists(
    sizes: Mapping[str, int], rest: Iterable[object], offset: int, **fields: object
) -> Result:
    """One page of several lists with these sizes, paged as one. `rest` starts at `offset`."""
    page = paged("items", rest, offset, 0, **{key: [] for key in sizes}, **fields)
    keys = islice((key for key, size in sizes.items() for _ in range(size)), offset, None)
    for key, item in zip(keys, page.pop("items"), strict=False):
        page[key].append(item)
    return page


@contextmanager
def warning_if_unreadable(table: str) -> Iterator[None]:
    """Turn an error into a warning, so that one broken view does not hide the other tables."""
    try:
        yield
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        is_of_table = not isinstance(error, sqlite3.Error) or error_name(error).startswith(
            ("SQLITE_ERROR", "SQLITE_CORRUPT", "SQLITE_TOOBIG")
        )
        if CALL.get().stopped or not is_of_table:
            raise
        warn(f"{table} cannot be read: {error}. See its create_sql in describe_table.")


def table_listing(connection: Connection, offset: int) -> Result:
    tables, views = names_of(connection, "table", "virtual"), names_of(connection, "view")
    if not tables and not views:
        warn(NO_TABLES)
    sizes = {"tables": len(tables), "views": len(views)}
    return paged_lists(sizes, (tables + views)[offset:], offset, count=len(tables))


def with_profiles(
    connection: Connection, table: str, columns: Sequence[Result], offset: int
) -> Iterator[Result]:
    """Add profiles to the columns from `offset` on. At the deadline, keep those that are done."""
    for place, column in enumerate(columns[offset:], offset):
        try:
            CALL.get().check()
            yield column | profile_of(connection, table, column["name"])
        except (sqlite3.Error, ToolError):
            if not CALL.get().stopped or place == offset:
                raise
            warn(f"Time ran out before {column['name']}. For more profiles, pass offset {place}.")
            yield from columns[place:]
            return


def fit_definition(sql: str | None) -> str | None:
    """Every page repeats the definition, so it must leave room for the lists."""
    room = CALL.get().budget / 2
    if not sql or len(sql) <= room:
        return sql
    warn("create_sql was cut. Read it in parts, with substr(sql, ...) from sqlite_schema.")
    return brief(sql, int(room))


def table_description(connection: Connection, asked: str, profile: bool, offset: int) -> Result:
    sql = "SELECT name, sql FROM sqlite_schema WHERE name = ? COLLATE NOCASE AND type != 'trigger'"
    found = connection.execute(sql, [require_unicode(asked)]).fetchone()
    table, create_sql = found or (asked, None)
    columns: list[Result] = []
    counts: Result = {"rows": None}
    with warning_if_unreadable(table):
        if not (columns := columns_of(connection, table)):
            raise ToolError(f"no such table: {table}. {nearest_tables(connection, table)}")
        counts = RowCounter(connection).rows_of(table)
    lists: dict[str, Sequence[object]] = {
        "columns": columns,
        "indexes": indexes_of(connection, table),
        "foreign_keys": foreign_keys_of(connection, table),
        "referenced_by": keys_by_parent(connection).get(table.lower(), []),
    }
    rest: Iterable[object] = islice(chain(*lists.values()), offset, None)
    if profile:
        after_columns = islice(chain(*lists.values()), max(offset, len(columns)), None)
        rest = chain(with_profiles(connection, table, columns, offset), after_columns)
    sizes = {key: len(items) for key, items in lists.items()}
    head = {"table_name": table, **counts}
    return head | paged_lists(sizes, rest, offset, **head, create_sql=fit_definition(create_sql))
