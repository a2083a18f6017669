"""What a database holds."""

from sqlite3 import Connection
from typing import Any

from mcp_personal.core.text import Result
from mcp_personal.sqlite.statements import quote_if_needed


def first_column(connection: Connection, sql: str, *params: object) -> list[Any]:
    return [row[0] for row in connection.execute(sql, params)]


def names_of(connection: Connection, *kinds: str) -> list[str]:
    """Names by kind: table, view, virtual, or shadow for the storage behind a virtual table."""
    listed = connection.execute("PRAGMA main.table_list")
    # A table that a virtual one names, as its content, is the user's whatever it is called.
    virtual_sql = "\n".join(
        first_column(connection, "SELECT sql FROM sqlite_schema WHERE sql LIKE 'CREATE VIRT%'")
    )
    names = (
        name
        for _, name, kind, *_ in listed
        if ("table" if kind == "shadow" and name in virtual_sql else kind) in kinds
    )
    return sorted((name for name in names if not name.startswith("sqlite_")), key=str.casefold)


def columns_of(connection: Connection, table: str) -> list[Result]:
    # A primary key with no index is the rowid, which is never null.
    sql = """SELECT name, type, dflt_value, pk, hidden, "notnull" OR pk AND NOT EXISTS (
                 SELECT 1 FROM pragma_index_list(:table) WHERE origin = 'pk')
             FROM pragma_table_xinfo(:table) WHERE hidden != 1"""
    generated = {2: {"generated": "virtual"}, 3: {"generated": "stored"}}
    rows = connection.execute(sql, {"table": table})
    return [
        {"name": name, "type": kind, "nullable": not required, "default": default}
        | {"primary_key": bool(key), **generated.get(hidden, {})}
        for name, kind, default, key, hidden, required in rows
    ]


def indexes_of(connection: Connection, table: str, only_whole: bool = False) -> list[Result]:
    """With `only_whole`, not those that have a WHERE clause."""
    sql = """SELECT i.name, s.sql, i."unique" FROM pragma_index_list(?) i
             LEFT JOIN sqlite_schema s ON s.name = i.name AND s.type = 'index'
             WHERE NOT (? AND i.partial) ORDER BY i.name"""
    columns = "SELECT coalesce(name, '<expression>') FROM pragma_index_info(?) ORDER BY seqno"
    return [
        {"name": name, "sql": create_sql, "unique": bool(unique)}
        | {"columns": first_column(connection, columns, name)}
        for name, create_sql, unique in connection.execute(sql, [table, only_whole])
    ]


def foreign_keys_of(connection: Connection, table: str) -> list[Result]:
    # A key that names no parent columns means the parent's primary key.
    sql = """SELECT id, "table", on_update, on_delete, "from", coalesce("to", (
                 SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1))
             FROM pragma_foreign_key_list(?) k ORDER BY id DESC, seq"""
    keys: dict[int, Result] = {}
    for number, parent, on_update, on_delete, column, target in connection.execute(sql, [table]):
        actions = {"on_update": on_update, "on_delete": on_delete}
        key = keys.setdefault(number, {"columns": [], "table": parent, "references": []} | actions)
        key["columns"].append(column)
        key["references"].append(target)
    return list(keys.values())


def keys_by_parent(connection: Connection) -> dict[str, list[Result]]:
    """The foreign keys that refer to each table, by its name in lower case."""
    found: dict[str, list[Result]] = {}
    for child in names_of(connection, "table"):
        for key in foreign_keys_of(connection, child):
            entry = {"table": child, "columns": key["columns"], "references": key["references"]}
            found.setdefault(key["table"].lower(), []).append(entry)
    return found


def key_text(key: Result) -> str:
    """A foreign key as `user_id -> users(id)`."""
    columns, targets = (
        ", ".join(quote_if_needed(name or "?") for name in key[side])
        for side in ("columns", "references")
    )
    return f"{columns} -> {quote_if_needed(key['table'])}({targets})"
