"""An MCP server that queries SQLite databases.

With no arguments it serves MCP on stdio. Each tool is also a subcommand: see --help.
"""

import sqlite3
import sys
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from typing import Annotated

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.cli import run_server
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import Limit, Offset, paged
from mcp_personal.core.settings import Setting
from mcp_personal.core.text import Result
from mcp_personal.sqlite.advice import NO_TABLES, ONLY_READS, misquoted, start_statement
from mcp_personal.sqlite.connections import MEMORY, SQLITE_OPTIONS, WRITES_VARIABLE, DatabaseFile
from mcp_personal.sqlite.display import (
    counted,
    show_description,
    show_execute,
    show_query,
    show_tables,
)
from mcp_personal.sqlite.reading import read_connection, warn_of_unknown_table
from mcp_personal.sqlite.schema import names_of
from mcp_personal.sqlite.statements import Column, Params, column_sql, parse_script, quote_sql
from mcp_personal.sqlite.structure import structure_of
from mcp_personal.sqlite.values import column_names, json_cell, require_unicode, row_objects
from mcp_personal.sqlite.writing import run_script
from mcp_personal.system.common_options import new_server

DEFAULT_ROWS = 1_000


SQLITE_DEADLINE = Setting("MCP_SQLITE_TIMEOUT", 30)


DbPath = Annotated[str | None, "SQLite file, or :memory:. Omit it for the server's default."]
TableName = Annotated[str, "The name as it is, without SQL quotes."]
Bindings = Annotated[
    Params | None,
    'A JSON list for ? placeholders, or an object for :name ones. A BLOB is {"base64": "..."}.',
]


server = new_server(
    "mcp-sqlite-server",
    "Query SQLite databases. Explore with list_tables and describe_table, then read with query.",
)


@server.options
def configure(
    db_path: Annotated[str, "The database to use when none is named; else :memory:."] = "",
    allow_writes: Annotated[bool, f"Turn writing on, as {WRITES_VARIABLE}=true does."] = False,
) -> None:
    if sqlite3.sqlite_version_info < (3, 37):
        raise ToolError("This Python's SQLite is older than 3.37. Set UV_MANAGED_PYTHON=1.")
    SQLITE_OPTIONS.db_path, SQLITE_OPTIONS.allow_writes = db_path, allow_writes
    mode = "on" if SQLITE_OPTIONS.writable else "off"
    server.instructions += f" The default database is {db_path or MEMORY}. Writing is {mode}."


@server.tool(
    "query",
    "query",
    "db_path",
    example="'SELECT * FROM users WHERE id = ?' app.db --params '[7]'",
    show=show_query,
    deadline=SQLITE_DEADLINE,
)
def query(
    query: Annotated[str, "One SQL statement that only reads."],
    db_path: DbPath = None,
    params: Bindings = None,
    limit: Limit = DEFAULT_ROWS,
    offset: Offset = 0,
) -> Result:
    """Read from a SQLite database with one statement: SELECT, WITH, VALUES, EXPLAIN or a reading
    PRAGMA. FTS5, R-tree and JSON functions work. It can never write; for that use execute. If you
    do not know the schema, call list_tables and describe_table first.

    Rows come as {column: value}. A BLOB is {base64, bytes}; an integer beyond 2^53 is a string.
    Select only the columns you need, and use ORDER BY when you page.
    """
    statement, *others = parse_script(query, params)
    if others:
        raise ToolError(f"query takes one statement, not {len(others) + 1}. Send each by itself.")
    with read_connection(DatabaseFile.at(db_path)) as connection:
        if problem := misquoted(connection, statement):
            warn(f"{problem} SQLite took this name for text.")
        with closing(start_statement(connection, statement)) as cursor:
            if not cursor.description:
                raise ToolError(ONLY_READS)
            columns = column_names(cursor)
            rows = row_objects(columns, islice(cursor, offset, None))
            page = paged("results", rows, offset, limit, row_count=0, columns=columns)
        page["row_count"] = len(page["results"])
        if not page["results"] and offset:
            warn(f"No rows are left at offset {offset}. Start again from 0.")
        elif not page["results"]:
            warn_of_unknown_table(connection, statement)
        elif page["row_count"] == 1 and CALL.get().room(page) < 0:
            warn("The row is too long for one reply. Select fewer columns, or parts with substr().")
    return page


@server.tool(
    "execute",
    "query",
    "db_path",
    example="'DELETE FROM users WHERE id = 7' app.db --allow-writes --dry-run",
    show=show_execute,
    deadline=SQLITE_DEADLINE,
    effect="changes",
)
def execute(
    query: Annotated[str, "One SQL statement, or several with semicolons between them."],
    db_path: DbPath = None,
    params: Bindings = None,
    dry_run: Annotated[bool, "Report the effect, then roll back."] = False,
) -> Result:
    """Change a SQLite database: INSERT, UPDATE, DELETE, CREATE, ALTER, DROP and the rest. The
    server must run with --allow-writes. To only read, use query.

    Each call is one transaction, all or nothing, so leave out BEGIN and COMMIT. Foreign keys are
    enforced. RETURNING rows come back as results. CREATE makes the file if it is missing. Send
    VACUUM or PRAGMA journal_mode alone. An ATTACHed file is read-only. Check a risky change with
    dry_run first. DROP TABLE cascades to child rows: to rebuild a table, begin with
    PRAGMA foreign_keys = OFF.
    """
    outcome = run_script(db_path, parse_script(query, params), dry_run)
    result = {
        "success": True,
        "affected_rows": outcome.affected_rows,
        "last_insert_id": json_cell(outcome.last_insert_id),
    } | ({"dry_run": True} if dry_run else {})
    if outcome.indirect_rows:
        others = counted(outcome.indirect_rows, "more row")
        warn(f"Triggers, foreign key actions or virtual tables changed {others}.")
    if outcome.rows is None:
        return result
    if len(paged("results", outcome.rows, 0, 0, **result)["results"]) < outcome.row_count:
        # No next_offset: asking again would write again.
        warn(f"results has the first of {outcome.row_count} rows. Read the rest with query.")
        result["truncated"] = True
    return result | {"results": paged("results", outcome.rows, 0, 0, **result)["results"]}


@server.tool("list-tables", "db_path", example="app.db", show=show_tables, deadline=SQLITE_DEADLINE)
def list_tables(db_path: DbPath = None, offset: Offset = 0) -> Result:
    """List the tables and views of a SQLite database by name. Start here with a database you do
    not know. SQLite's own tables and the storage behind virtual tables are left out.
    """
    with read_connection(DatabaseFile.at(db_path)) as connection:
        tables, views = names_of(connection, "table", "virtual"), names_of(connection, "view")
    if not tables and not views:
        warn(NO_TABLES)
    page = paged("tables", (tables + views)[offset:], offset, 0, count=len(tables), views=[])
    names, first_view = page["tables"], max(len(tables) - offset, 0)
    return page | {"tables": names[:first_view], "views": names[first_view:]}


@server.tool(
    "describe-table",
    "table_name",
    "db_path",
    example="users app.db",
    show=show_description,
    deadline=SQLITE_DEADLINE,
)
def describe_table(table_name: TableName, db_path: DbPath = None) -> Result:
    """Show the columns, indexes, foreign keys and CREATE statement of one table or view. Use it
    before writing SQL, to learn the column names and how tables join.
    """
    sql = "SELECT name, sql FROM sqlite_schema WHERE name = ? COLLATE NOCASE AND type != 'trigger'"
    with read_connection(DatabaseFile.at(db_path)) as connection:
        found = connection.execute(sql, [require_unicode(table_name)]).fetchone()
        name, create_sql = found or (table_name, None)
        return {"table_name": name, **structure_of(connection, name), "create_sql": create_sql}


@server.tool(
    "create-table",
    "table_name",
    "columns",
    "db_path",
    example="""users '[{"name": "id", "type": "INTEGER"}]' app.db --allow-writes""",
    show=lambda result: f"{result['sql']};",
    deadline=SQLITE_DEADLINE,
    effect="adds",
)
def create_table(
    table_name: TableName,
    columns: Annotated[list[Column], "A JSON list of {name, type, constraints}, in order."],
    db_path: DbPath = None,
) -> Result:
    """Create a table from a list of columns, and the database file if it is missing. The server
    must run with --allow-writes. For a key over several columns, STRICT, WITHOUT ROWID or a
    virtual table, send CREATE TABLE to execute instead.
    """
    if not table_name or not columns or not all(column["name"] for column in columns):
        raise ToolError("Give the table a name and at least one column, each with a name.")
    sql = f"CREATE TABLE {quote_sql(table_name)} ({', '.join(map(column_sql, columns))})"
    run_script(db_path, parse_script(sql))
    return {"success": True, "table_name": table_name, "sql": sql}


def main(argv: Sequence[str] | None = None) -> int:
    return run_server(server, argv)


if __name__ == "__main__":
    sys.exit(main())
