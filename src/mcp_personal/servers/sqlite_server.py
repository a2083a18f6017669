"""An MCP server that queries SQLite databases, and CSV, Excel and JSON files.

With no arguments it serves MCP on stdio. Each tool is also a subcommand: see --help.
"""

import sqlite3
import sys
import threading
from collections.abc import Sequence
from functools import partial
from typing import Annotated

from mcp_personal.core.calls import CALL
from mcp_personal.core.cli import run_server
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import Limit, Offset
from mcp_personal.core.replies.layouts import Rows, SqlList
from mcp_personal.core.settings import SQLITE_DEADLINE
from mcp_personal.core.text import Result
from mcp_personal.sqlite.access.databases import MEMORY, SQLITE_OPTIONS, WRITES_VARIABLE
from mcp_personal.sqlite.access.reading import read_connection
from mcp_personal.sqlite.describing.overview import database_overview
from mcp_personal.sqlite.describing.structure import table_description, table_listing
from mcp_personal.sqlite.display import (
    show_description,
    show_execute,
    show_overview,
    show_query,
    show_tables,
    show_value_matches,
)
from mcp_personal.sqlite.querying.csv_output import stream_csv
from mcp_personal.sqlite.querying.exports import (
    EXPORT_DEADLINE,
    CountedRows,
    export_csv,
    export_writer,
)
from mcp_personal.sqlite.querying.queries import DEFAULT_ROWS, RowFormat, page_of_rows, query_rows
from mcp_personal.sqlite.querying.value_search import value_matches
from mcp_personal.sqlite.statements import (
    Column,
    Params,
    bind_rounds,
    column_sql,
    parse_script,
    quote_sql,
)
from mcp_personal.sqlite.writing.scripts import run_script
from mcp_personal.system.common_options import new_server
from mcp_personal.system.output_files import output_file
from mcp_personal.system.paths import resolve_path

DbPath = Annotated[str | None, "Database, table file or glob."]
WrittenPath = Annotated[str | None, "SQLite file."]
TableName = Annotated[str, "Unquoted."]
Bindings = Annotated[Params | None, 'A list for ?, or an object for :name. BLOB: {"base64": "..."}']
RawCsv = Annotated[bool, "In a CSV export, put no ' before text that looks like a formula."]
Attached = Annotated[
    dict[str, str] | None, 'More files, read-only: {"s": "sales.csv"} gives the table s.sales.'
]
BindingsAsInQuery = Annotated[Params | None, "As in query."]
AttachedAsInQuery = Annotated[dict[str, str] | None, "As in query."]

server = new_server(
    "mcp-sqlite-server",
    "Query with SQL: SQLite databases; CSV, Excel, JSON and Parquet files; and the tables in PDF, "
    "Word and HTML files. db_path may go into an archive or mail (a.zip/b.csv), or name a range "
    "(book.xlsx/Sheet!A8:H17). Start with describe_database, then read with query. find_value "
    "tells which column holds a value.",
)

EXPORT_ALLOWED = threading.Event()


@server.options
def configure(
    db_path: Annotated[str, "The database to use when none is named; else :memory:."] = "",
    allow_writes: Annotated[bool, f"Turn writing on, as {WRITES_VARIABLE}=true does."] = False,
    allow_export: Annotated[bool, "Let export write new files, and nothing else."] = False,
) -> None:
    if sqlite3.sqlite_version_info < (3, 37):
        raise ToolError("This Python's SQLite is older than 3.37. Set UV_MANAGED_PYTHON=1.")
    SQLITE_OPTIONS.db_path, SQLITE_OPTIONS.allow_writes = db_path, allow_writes
    mode = "on" if SQLITE_OPTIONS.writable else "off"
    server.instructions += f" The default database is {db_path or MEMORY}. Writing is {mode}."
    if allow_export:
        EXPORT_ALLOWED.set()
        server.instructions += " export is allowed."
    else:
        EXPORT_ALLOWED.clear()


@server.tool(
    "describe-database",
    "db_path",
    example="app.db",
    show=show_overview,
    deadline=SQLITE_DEADLINE,
    layout={"columns": SqlList(), "references": SqlList("; ")},
)
def describe_database(db_path: DbPath = None, offset: Offset = 0) -> Result:
    """Start here: every table of a database or table file, with its columns, row count, foreign
    keys and sample rows.
    """
    with read_connection(db_path) as connection:
        return database_overview(connection, offset)


@server.tool(
    "query",
    "query",
    "db_path",
    example="'SELECT * FROM users WHERE id = ?' app.db --params '[7]'",
    show=show_query,
    deadline=SQLITE_DEADLINE,
    local_only=["raw"],
    layout={"results": Rows(heads_key="columns")},
)
def query(
    query: Annotated[str, "One SQL statement."],
    db_path: DbPath = None,
    params: Bindings = None,
    limit: Limit = DEFAULT_ROWS,
    offset: Offset = 0,
    attach: Attached = None,
    format: Annotated[RowFormat, "csv is the shortest."] = "objects",
    raw: RawCsv = False,
) -> Result:
    """Read with SELECT, WITH, EXPLAIN or PRAGMA; it never writes. A CSV, JSON or Parquet file is a
    table named after its stem, and a workbook has a table for each sheet. Has FTS5, JSON functions,
    REGEXP, median, percentile(x, 0-100), stddev, variance and corr. Use ORDER BY when you page.
    """
    is_streamed = format == "csv" and CALL.get().stdout
    if is_streamed:
        CALL.get().stream("")  # From here on there is no deadline, and errors go to stderr.
    with query_rows(query, db_path, params, attach, offset) as (columns, rows):
        if is_streamed:
            return stream_csv(columns, rows, offset, 0 if limit is DEFAULT_ROWS else limit, raw)
        return page_of_rows(columns, rows, offset, limit, format)


@server.tool(
    "export",
    "query",
    "to",
    "db_path",
    example="'SELECT * FROM users' users.xlsx app.db --allow-export",
    show="Wrote {row_count:,} rows to {file}".format_map,
    deadline=EXPORT_DEADLINE,
    effect="adds",
    local_only=["raw"],
)
def export(
    query: Annotated[str, "One SELECT."],
    to: Annotated[str, "A new .csv, .xlsx or .jsonl file."],
    db_path: DbPath = None,
    params: BindingsAsInQuery = None,
    attach: AttachedAsInQuery = None,
    raw: RawCsv = False,
) -> Result:
    """Save all of a query's rows as a file; needs --allow-export. It never replaces a file."""
    if not (EXPORT_ALLOWED.is_set() or SQLITE_OPTIONS.writable):
        raise ToolError(
            "Exporting is off. Ask the user to start the server with --allow-export, or with "
            "--allow-writes."
        )
    path = resolve_path(to)
    write = export_writer(path)
    if write is export_csv:
        write = partial(export_csv, raw=raw)
    with output_file(path) as draft, query_rows(query, db_path, params, attach, 0) as found:
        columns, rows = found
        counted = CountedRows(rows)
        write(draft, columns, counted)
    return {"file": str(path), "row_count": counted.count}


@server.tool(
    "find-value",
    "value",
    "db_path",
    example="ada@example.com app.db",
    show=show_value_matches,
    deadline=SQLITE_DEADLINE,
)
def find_value(
    value: Annotated[str, "Plain text, in any case, or a number."],
    db_path: DbPath = None,
    limit: Limit = 20,
    offset: Offset = 0,
) -> Result:
    """Find which tables and columns hold a value, when you do not know where it is stored."""
    with read_connection(db_path) as connection:
        return value_matches(connection, value, limit, offset)


@server.tool(
    "execute",
    "query",
    "db_path",
    example="'DELETE FROM users WHERE id = 7' app.db --allow-writes --dry-run",
    show=show_execute,
    deadline=SQLITE_DEADLINE,
    effect="changes",
    layout={"results": Rows(heads_key="columns")},
)
def execute(
    query: Annotated[str, "One or more SQL statements."],
    db_path: WrittenPath = None,
    params: BindingsAsInQuery = None,
    dry_run: Annotated[bool, "Report the effect, then roll back."] = False,
    attach: AttachedAsInQuery = None,
    many: Annotated[list[Params] | None, "A list of params: the SQL runs once for each."] = None,
) -> Result:
    """Change a database; needs --allow-writes. A call is one transaction, with foreign keys
    enforced. CREATE makes a missing file. To import a file, attach it and CREATE TABLE t AS SELECT.
    DROP TABLE cascades: to rebuild a table, begin with PRAGMA foreign_keys=OFF.
    """
    rounds = bind_rounds(parse_script(query), params, many)
    return run_script(db_path, rounds, attach, dry_run).as_result(dry_run)


@server.tool(
    "list-tables",
    "db_path",
    example="app.db",
    show=show_tables,
    deadline=SQLITE_DEADLINE,
    covered_by="describe_database",
)
def list_tables(db_path: DbPath = None, offset: Offset = 0) -> Result:
    """List tables and views by name only. describe_database tells more."""
    with read_connection(db_path, names=()) as connection:
        return table_listing(connection, offset)


@server.tool(
    "describe-table",
    "table_name",
    "db_path",
    example="users app.db --profile",
    show=show_description,
    deadline=SQLITE_DEADLINE,
)
def describe_table(
    table_name: TableName,
    db_path: DbPath = None,
    profile: Annotated[bool, "Add each column's nulls, distinct count, range, top values."] = False,
    offset: Offset = 0,
) -> Result:
    """One table or view in full: columns, defaults, indexes, keys and CREATE statement."""
    with read_connection(db_path, names={table_name.lower(), "*"}) as connection:
        return table_description(connection, table_name, profile, offset)


@server.tool(
    "create-table",
    "table_name",
    "columns",
    "db_path",
    example="""users '[{"name": "id", "type": "INTEGER"}]' app.db --allow-writes""",
    show=lambda result: f"{result['sql']};",
    deadline=SQLITE_DEADLINE,
    effect="adds",
    covered_by="execute",
)
def create_table(
    table_name: TableName,
    columns: Annotated[list[Column], "A JSON list of {name, type, constraints}."],
    db_path: WrittenPath = None,
) -> Result:
    """Create a table from a list of columns; needs --allow-writes. For more, use execute."""
    if not table_name or not columns or not all(column["name"] for column in columns):
        raise ToolError("Give the table a name and at least one column, each with a name.")
    sql = f"CREATE TABLE {quote_sql(table_name)} ({', '.join(map(column_sql, columns))})"
    run_script(db_path, [parse_script(sql)])
    return {"success": True, "table_name": table_name, "sql": sql}


def main(argv: Sequence[str] | None = None) -> int:
    return run_server(server, argv)


if __name__ == "__main__":
    sys.exit(main())
