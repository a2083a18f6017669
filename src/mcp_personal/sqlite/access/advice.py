"""SQLite's errors, with what to do about each."""

import difflib
import heapq
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from sqlite3 import Connection

from mcp_personal.containers.input_files import CONTAINER_FAMILIES
from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import endings_in, file_kind
from mcp_personal.sqlite.schema import first_column, names_of
from mcp_personal.sqlite.statements import (
    SQL_TOKEN,
    Statement,
    quote_if_needed,
    quote_sql,
    unquote_sql,
)
from mcp_personal.sqlite.values import PARAMS_HELP

MAX_VALUE_BYTES = 100_000_000
LOCK_SECONDS = 3
NEAREST_NAMES = 5

ONLY_READS = "query only reads. Send a change to execute, which needs --allow-writes."
NO_TABLES = "The database has no tables. Is db_path right? :memory:, the default, starts empty."
DATE_ADVICE = "Dates take strftime('%Y-%m', d), date('now', '-7 days') and julianday(d)."
NOT_A_DATABASE = (
    "{} is not SQLite, or is encrypted. Check db_path. A table file is known by its ending: "
    f".{', .'.join(endings_in('delimited', 'workbook', 'data'))}, .txt."
)

# By SQLite's name for the error, extended or primary.
ERROR_CODE_ADVICE = {
    "SQLITE_BUSY": f"Another connection has held {{}} for over {LOCK_SECONDS} s. Try again later.",
    "SQLITE_CANTOPEN": "Check the permissions of {}, its folder and any -wal and -shm files.",
    "SQLITE_CONSTRAINT": "Change the values; describe_table shows the table's rules.",
    "SQLITE_CORRUPT": "{} is damaged. Restore it, or try .recover in the sqlite3 shell.",
    "SQLITE_ERROR_MISSING_COLLSEQ": (
        "Only the program that made {} has it. Put COLLATE BINARY after the column wherever you "
        "compare, sort or group by it, and NOT INDEXED after the table if that is not enough."
    ),
    "SQLITE_FULL": "Free some space for {} and for temporary files, or write less.",
    "SQLITE_IOERR": (
        "The system could not read or write {} or a temporary file. Check the disk, its free "
        "space, and any quota or limit on a file's size (ulimit -f)."
    ),
    "SQLITE_NOTADB": NOT_A_DATABASE,
    "SQLITE_READONLY": "Check that {} and its folder are writable. Attached files never are.",
    "SQLITE_READONLY_DBMOVED": "{} was moved or replaced meanwhile. Try again.",
    "SQLITE_READONLY_ROLLBACK": (
        "A write to {} was cut off, and undoing it needs write access. "
        "Read it once with --allow-writes, or in the sqlite3 shell."
    ),
    "SQLITE_TOOBIG": f"A value may be {MAX_VALUE_BYTES // 10**6} MB at most. Leave that one out.",
}
# By a pattern in the message, for errors whose name says nothing.
SQL_ADVICE = {
    "bindings? ": PARAMS_HELP,
    "already exists$": "Pick another name, or see that one with describe_table.",
    "^ambiguous column": "Put its table's name or alias before it.",
    r"^no such function: (now|year|month|day|to_char|\w*date\w*)$": DATE_ADVICE,
    "^no such function": "SELECT DISTINCT name FROM pragma_function_list lists them.",
    r'^near "(show|describe|\\)"': "For the schema, call describe_database.",
    r'^near "(-|\d+)"': 'If that is part of a name, put the name in double quotes: "sales-2024".',
    "may not be used as a window function": "Use GROUP BY, or a subquery.",
    "^too many attached": "Attach ten files at most.",
    "^too many SQL variables": "For many rows, pass many to execute; for a list, use json_each(?).",
    "^too many|too large|stack overflow|^at most": "That is a limit of SQLite. Do it in parts.",
    "already in use$": "Pick another name for the attached file.",
    "same text encoding": "Query each file by itself.",
    "^user-defined": "Some text is not UTF-8. Pass CAST(x AS BLOB) to REGEXP.",
}
# What does the job of each of the sqlite3 shell's commands here.
DOT_COMMAND_ADVICE = {
    "import": (
        'Query a CSV file by naming it as db_path. To import it, give execute attach {"s": '
        '"sales.csv"} and CREATE TABLE t AS SELECT * FROM s.sales.'
    ),
    "tables databases": "Call describe_database.",
    "schema fullschema indexes indices": "Call describe_database, or describe_table.",
    "mode headers header output once excel separator": "Pass format to query, such as csv.",
    "backup save clone dump": "To copy a database, send VACUUM INTO 'file' to execute.",
    "read restore": "Send the SQL itself to execute.",
    "open": "Pass the file as db_path.",
    "param parameter": PARAMS_HELP,
}
# What other databases write, by a pattern in a statement that has a syntax error.
DIALECT_ADVICE = {
    r"select (distinct )?top [\d(]|fetch (first|next) ": "SQLite has LIMIT n, at the end.",
    r" ilike ": "SQLite has LIKE, which ignores the case of ASCII letters.",
    r" extract \( \w+ from | interval ['\d]": DATE_ADVICE,
}
SYNTAX_ERROR = re.compile(r'near "(.*)": syntax error', re.DOTALL)
UNKNOWN_NAME = re.compile(r"(?:no such|has no) (table|view|column)(?::| named) (.*)", re.DOTALL)


def spelling_likeness(wanted: str, other: str) -> float:
    """From 0 to 1, and a half more if `other` holds `wanted`."""
    wanted, other = wanted.casefold()[:100], other.casefold()
    return difflib.SequenceMatcher(None, wanted, other[:200]).ratio() + (wanted in other) / 2


def nearest_names(name: str, names: Iterable[str]) -> str:
    likeness = partial(spelling_likeness, name)
    return ", ".join(heapq.nlargest(NEAREST_NAMES, dict.fromkeys(names), likeness))


def all_tables(connection: Connection) -> Iterator[tuple[str, str]]:
    """The schema and name of each table and view, in attached files too."""
    for name in names_of(connection, "table", "virtual", "view"):
        yield "main", name
    for schema, name, kind, *_ in connection.execute("PRAGMA table_list").fetchall():
        if schema != "main" and kind != "shadow" and not name.startswith("sqlite_"):
            yield schema, name


def nearest_tables(connection: Connection, name: str) -> str:
    spellings = (
        ".".join(map(quote_if_needed, [table] if schema == "main" else [schema, table]))
        for schema, table in all_tables(connection)
    )
    tables = nearest_names(name, spellings)
    return f"Nearest tables: {tables}." if tables else NO_TABLES


def mentioned_columns(connection: Connection, statement: Statement) -> list[tuple[str, str]]:
    """Each column of the tables that a statement names, after its table as SQL writes it."""
    names, sql = statement.names(), "SELECT name FROM pragma_table_xinfo(?, ?)"
    columns: list[tuple[str, str]] = []
    for schema, table in all_tables(connection):
        if table.lower() in names:
            with suppress(sqlite3.OperationalError):  # A broken view has no columns.
                source = f"{quote_sql(schema)}.{quote_sql(table)}"
                columns += [(source, name) for name in first_column(connection, sql, table, schema)]
    return columns


def nearest_columns(connection: Connection, name: str, statement: Statement) -> str:
    """Suggest columns for a misspelt name, from the tables that the statement mentions."""
    columns = [column for _, column in mentioned_columns(connection, statement)]
    if name in columns:
        return "That column exists: check the table name or alias that it goes with."
    nearest = nearest_names(name, map(quote_if_needed, columns))
    return f"Nearest columns: {nearest}." if columns else "Check its spelling."


def name_advice(connection: Connection, kind: str, name: str, statement: Statement) -> str:
    name = name.strip('"').rpartition(".")[2]
    if not any(name.casefold() in unquote_sql(token).casefold() for token in statement.tokens):
        return "A view, trigger or foreign key refers to it: see the sql column of sqlite_schema."
    if kind == "column":
        return nearest_columns(connection, name, statement)
    return nearest_tables(connection, name)


def error_name(error: sqlite3.Error) -> str:
    """SQLite's name for an error. It is empty for one that Python's module raised itself."""
    return getattr(error, "sqlite_errorname", "")


def explain_error(error: sqlite3.Error, database: str) -> str:
    if reason := CALL.get().stopped:  # The deadline, or an authorizer's or a function's refusal.
        return reason
    name, cause = error_name(error), str(error).rstrip(".")
    if name == "SQLITE_INTERRUPT":  # The sqlite3 module swallows a Python caller's Ctrl-C.
        raise KeyboardInterrupt
    kind = file_kind(database)
    if name == "SQLITE_NOTADB" and kind and kind.family in CONTAINER_FAMILIES:
        return (
            f"{database} is {kind.label}. Add the name of a table file in it, as in "
            f"{database}/sales.csv or {database}/*.csv. read_document lists what it holds."
        )
    if name == "SQLITE_NOTADB" and kind and kind.family not in ("database", "text"):
        return f"{database} is no database or table file. It is {kind.advice}."
    primary_name = "_".join(name.split("_")[:2])
    if advice := ERROR_CODE_ADVICE.get(name) or ERROR_CODE_ADVICE.get(primary_name):
        return f"{cause}. {advice.format(database)}"
    fitting = (text for pattern, text in SQL_ADVICE.items() if re.search(pattern, cause, re.I))
    return f"{cause}. {next(fitting, f'Check the SQL against SQLite {sqlite3.sqlite_version}.')}"


def dot_command_advice(command: str) -> str:
    fitting = (text for names, text in DOT_COMMAND_ADVICE.items() if command in names.split())
    advice = next(fitting, "Send SQL; for the schema, call describe_database.")
    return f".{command} is a command of the sqlite3 shell, not SQL. {advice}"


def dialect_advice(statement: Statement) -> str | None:
    words = " ".join(token[0] if token[0] in "'\"" else token for token in statement.tokens)
    fitting = (text for pattern, text in DIALECT_ADVICE.items() if re.search(pattern, words, re.I))
    return next(fitting, None)


def is_reserved_word(connection: Connection, word: str) -> bool:
    try:
        connection.execute(f"SELECT 1 AS {word}").close()
    except sqlite3.OperationalError:
        return True
    return False


def quoting_advice(connection: Connection, statement: Statement, word: str) -> str | None:
    """For a syntax error at a word of a column's name, such as Group or Order Date."""
    for _, column in mentioned_columns(connection, statement):
        is_bare = re.search(rf"""(?i)(?<![\w"'`[]){re.escape(column)}(?!\w)""", statement.sql)
        is_cause = is_bare and word.casefold() in column.casefold()
        if is_cause and (not column.isidentifier() or is_reserved_word(connection, column)):
            return f"If you mean that column, write it in double quotes: {quote_sql(column)}."
    return None


def misquoted_name(connection: Connection, statement: Statement) -> str | None:
    """Find a misspelt "name" in double quotes, which SQLite silently takes for text.

    Compiled with backticks instead, the same name gives an error.
    """
    quoted = {
        token: quote_sql(unquote_sql(token), "`") for token in statement.tokens if token[0] == '"'
    }
    if not quoted or statement.verb == "PRAGMA":
        return None
    strict = SQL_TOKEN.sub(lambda match: quoted.get(match[0], match[0]), statement.sql)
    try:
        connection.execute(f"EXPLAIN {strict}", statement.params).close()
    except sqlite3.Error as error:
        name = str(error).removeprefix("no such column: ")
        if quote_sql(name) in quoted:
            columns = nearest_columns(connection, name, statement)
            return f"no such column: {quote_sql(name)}. {columns} Text takes single quotes."
    return None


def start_statement(connection: Connection, statement: Statement) -> sqlite3.Cursor:
    """Start the caller's statement. An unknown name fails with the nearest known ones."""
    CALL.get().check()
    if statement.verb == "." and len(statement.tokens) > 1:
        raise ToolError(dot_command_advice(statement.tokens[1].lower()))
    try:
        return connection.execute(statement.sql, statement.params)
    except sqlite3.OperationalError as error:
        near = SYNTAX_ERROR.fullmatch(str(error))
        if near and (
            advice := dialect_advice(statement) or quoting_advice(connection, statement, near[1])
        ):
            raise ToolError(f"{error}. {advice}") from None
        if unknown := UNKNOWN_NAME.search(str(error)):
            advice = name_advice(connection, unknown[1], unknown[2], statement)
            raise ToolError(f"{error}. {advice}") from None
        raise
