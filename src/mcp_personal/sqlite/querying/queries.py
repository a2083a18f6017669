"""Runs the one statement of `query`, and gives a page of its rows or streams them all."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from sqlite3 import Connection
from typing import Literal

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import paged
from mcp_personal.core.text import Result
from mcp_personal.sqlite.access.advice import (
    ONLY_READS,
    misquoted_name,
    nearest_tables,
    start_statement,
)
from mcp_personal.sqlite.access.reading import TABLE_PRAGMAS, read_connection
from mcp_personal.sqlite.querying.csv_output import csv_line
from mcp_personal.sqlite.querying.near_values import warn_of_near_values
from mcp_personal.sqlite.schema import columns_of
from mcp_personal.sqlite.statements import Params, Statement, bind_script, parse_script, unquote_sql
from mcp_personal.sqlite.values import column_names, json_cell, row_objects

RowFormat = Literal["objects", "rows", "csv"]


class DefaultRowLimit(int):
    """A limit that the caller did not choose, which an export can therefore ignore."""


DEFAULT_ROWS = DefaultRowLimit(1_000)


def warn_of_unknown_table(connection: Connection, statement: Statement) -> None:
    """PRAGMA table_info and its kin answer a misspelt name with no rows and no error."""
    for word, argument in zip(statement.tokens, statement.tokens[2:], strict=False):
        is_name = statement.pragma or argument.startswith("'")
        if is_name and word.lower().removeprefix("pragma_") in TABLE_PRAGMAS:
            name = unquote_sql(argument)
            if not columns_of(connection, name):
                warn(f"no such table: {name}. {nearest_tables(connection, name)}")


@contextmanager
def query_rows(
    sql: str,
    db_path: str | None,
    params: Params | None,
    attach: Mapping[str, str] | None,
    offset: int,
) -> Iterator[tuple[list[str], Iterator[Sequence[object]]]]:
    """The names of the columns, and the rows from `offset` on, read as they are asked for."""
    statement, *others = bind_script(parse_script(sql), params)
    if others:
        raise ToolError(f"query takes one statement, not {len(others) + 1}. Send each by itself.")
    with read_connection(db_path, statement.names(), attach) as connection:
        if problem := misquoted_name(connection, statement):
            warn(f"{problem} SQLite took this name for text.")
        started = time.monotonic()
        with closing(start_statement(connection, statement)) as cursor:
            if not cursor.description:
                raise ToolError(ONLY_READS)
            first = list(islice(cursor, offset, offset + 1))
            if first and not any(first[0]):  # As count(*) and sum() give for no rows.
                first += islice(cursor, 1)
            if not offset and len(first) < 2 and not any(map(any, first)):
                warn_of_near_values(connection, statement, time.monotonic() - started)
            if not first and offset:
                warn(f"No rows are left at offset {offset}. Start again from 0.")
            elif not first:
                warn_of_unknown_table(connection, statement)
            yield column_names(cursor), chain(first, cursor)


def page_of_rows(
    columns: list[str], rows: Iterable[Sequence[object]], offset: int, limit: int, form: RowFormat
) -> Result:
    page: Result
    if form == "csv":
        header = csv_line(columns)
        page = paged("lines", map(csv_line, rows), offset, limit, csv=header, row_count=0)
        lines = page.pop("lines")
        page |= {"csv": header + "".join(lines), "row_count": len(lines)}
    else:
        lists = (list(map(json_cell, row)) for row in rows)
        results = row_objects(columns, rows) if form == "objects" else lists
        page = paged("results", results, offset, limit, row_count=0, columns=columns)
        page["row_count"] = len(page["results"])
    if page["row_count"] == 1 and CALL.get().room(page) < 0:
        warn("The row is too long for one reply. Select fewer columns, or parts with substr().")
    return page
