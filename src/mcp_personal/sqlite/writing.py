"""Running a script as one transaction."""

import itertools
import sqlite3
import threading
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import paged
from mcp_personal.core.text import Result
from mcp_personal.sqlite.advice import explain_error, misquoted, start_statement
from mcp_personal.sqlite.connections import (
    SQLITE_OPTIONS,
    WRITES_VARIABLE,
    DatabaseFile,
    open_connection,
    refuse,
)
from mcp_personal.sqlite.reading import authorize_any, known_pragmas, pragma_reads
from mcp_personal.sqlite.schema import first_column
from mcp_personal.sqlite.statements import Statement, unquote_sql
from mcp_personal.sqlite.values import column_names, row_objects
from mcp_personal.system.paths import existing_path

# Other settings would end with the call, outlive a rollback or damage the file.
WRITING_PRAGMAS = {
    "application_id",
    "case_sensitive_like",
    "defer_foreign_keys",
    "foreign_keys",
    "legacy_alter_table",
    "optimize",
    "recursive_triggers",
    "user_version",
}
LONE_PRAGMAS = {"incremental_vacuum", "journal_mode", "wal_checkpoint"}
ROW_VERBS = {"DELETE", "INSERT", "REPLACE", "UPDATE", "WITH"}
WRITERS: dict[DatabaseFile, threading.Lock] = {}


def authorize_write(action: int, first: str | None, second: str | None, *_: object) -> int:
    """Keep a script inside the call's one transaction."""
    name = str(first).lower()
    if action == sqlite3.SQLITE_TRANSACTION:
        if name == "rollback":
            return refuse("ROLLBACK undid the whole call. To try a change out, pass dry_run.")
        warn("BEGIN and COMMIT were ignored: each call is one transaction.")
        return sqlite3.SQLITE_IGNORE
    if action == sqlite3.SQLITE_DETACH:  # It would fail before the commit. Closing detaches.
        return sqlite3.SQLITE_IGNORE
    is_setting = action == sqlite3.SQLITE_PRAGMA and not pragma_reads(name, second)
    if not is_setting or name in WRITING_PRAGMAS or name not in known_pragmas():
        return authorize_any(action, first, second)
    advice = "send it alone" if name in LONE_PRAGMAS else "set it in the sqlite3 shell"
    warn(f"PRAGMA {name} was ignored: {advice}.")
    return sqlite3.SQLITE_IGNORE


@contextmanager
def turn_to_write(database: DatabaseFile) -> Iterator[None]:
    """Queue this server's writers, where SQLite would have them poll and give up."""
    lock = WRITERS.setdefault(database, threading.Lock())
    while not lock.acquire(timeout=0.05):
        CALL.get().check()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def new_file(database: DatabaseFile) -> Iterator[str]:
    """The URI of a new, empty file, which stays only if it is filled without an error."""
    if not database.path or database.path.exists():
        raise ToolError(f"{database} already exists. Name a new file.")
    database.path.touch(0o644, exist_ok=False)
    try:
        yield database.uri("rw")
    except BaseException:
        database.path.unlink()
        raise


@contextmanager
def draft_of(database: DatabaseFile, path: Path, dry_run: bool) -> Iterator[Connection]:
    """Build a new database in SQLite's unnamed temporary file, which not even a kill leaves."""
    existing_path(str(path.parent))
    missing = f"{path} does not exist. Check db_path, or start a new database with CREATE."
    with open_connection(database, "") as draft:
        try:
            yield draft
        except ToolError as error:
            raise ToolError(f"{error} {missing}") from None
        if not first_column(draft, "SELECT 1 FROM sqlite_schema"):
            raise ToolError(missing)
        if not dry_run:
            with new_file(database) as uri, open_connection(database, uri) as target:
                draft.backup(target, pages=1_000, progress=lambda *_: CALL.get().check())
    warn(f"{path} did not exist, and {'would be' if dry_run else 'was'} created.")


def write_connection(database: DatabaseFile, dry_run: bool) -> AbstractContextManager[Connection]:
    if database.path and not database.path.exists():
        return draft_of(database, database.path, dry_run)
    return open_connection(database, database.uri("rw"))


def named_file(
    connection: Connection, statement: Statement, place: int
) -> tuple[DatabaseFile, str]:
    """The file that ATTACH or VACUUM INTO names at `place`, and the SQL with a ? there."""
    tokens = statement.tokens.copy()
    if len(tokens) <= -place or tokens[place - 1].upper() not in ("ATTACH", "DATABASE", "INTO"):
        raise ToolError("Write ATTACH 'file' AS name, or VACUUM INTO 'file'.")
    (name,) = connection.execute(f"SELECT {tokens[place]}", statement.params).fetchone()
    if not name or not isinstance(name, str) or "\0" in name:
        raise ToolError(f"{name!r} is not a file name. For scratch data, use CREATE TEMP TABLE.")
    tokens[place] = "?"
    return DatabaseFile.at(name), " ".join(tokens)


def broken_keys(connection: Connection) -> Counter[tuple[str, str]]:
    """How many rows lack their parent, by child and parent table."""
    rows = connection.execute("PRAGMA main.foreign_key_check")
    return Counter((child, parent) for child, _, parent, _ in rows)


def suspends_keys(connection: Connection, script: list[Statement]) -> bool:
    """Whether the script turns foreign key checks off, or puts them off.

    PRAGMA foreign_keys runs here because SQLite ignores it in a transaction, which would let the
    DROP TABLE of a table rebuild cascade to the table's children.
    """
    for statement in script:
        if statement.pragma == "foreign_keys":
            start_statement(connection, statement).close()
            if first_column(connection, "PRAGMA foreign_keys") == [0]:
                warn("Foreign keys were off for this call only, and were checked at its end.")
                return True
    return any(statement.pragma == "defer_foreign_keys" for statement in script)


def defers_keys(connection: Connection, script: list[Statement]) -> bool:
    in_schema = first_column(
        connection, "SELECT 1 FROM sqlite_schema WHERE sql LIKE '%initially%deferred%'"
    )
    return bool(in_schema) or any(statement.has("DEFERRED") for statement in script)


@contextmanager
def transaction(connection: Connection, script: list[Statement], dry_run: bool) -> Iterator[None]:
    """All or nothing. Foreign keys are checked here wherever the commit will not check them."""
    connection.execute("PRAGMA foreign_keys = ON")
    unchecked = suspends_keys(connection, script) or (dry_run and defers_keys(connection, script))
    connection.execute("BEGIN IMMEDIATE")
    before = Counter[tuple[str, str]]()
    if unchecked:
        with suppress(sqlite3.OperationalError):  # A key that the script is about to mend.
            before = broken_keys(connection)
    connection.set_authorizer(authorize_write)
    yield
    connection.set_authorizer(None)
    if unchecked and (after := broken_keys(connection)).total() > before.total():
        child, parent = min(after - before)
        raise ToolError(f"FOREIGN KEY constraint failed: rows of {child} need rows in {parent}.")
    if first_column(connection, "SELECT 1 FROM sqlite_temp_schema"):
        warn("TEMP objects last only for the call that creates them.")
    CALL.get().check()
    if not dry_run:
        connection.commit()


@dataclass
class WriteReport:
    """What a script has done so far. `rows` is as much as a reply holds of `row_count` rows."""

    affected_rows: int = 0
    indirect_rows: int = 0
    drop_cascaded: bool = False
    last_insert_id: int | None = None
    rows: list[Result] | None = None
    row_count: int = 0


def keep_rows(cursor: sqlite3.Cursor, outcome: WriteReport) -> None:
    if outcome.rows:
        warn("results has the rows of the last statement that returns rows, and no others.")
    counter = itertools.count()
    rows = (row for row, _ in zip(cursor, counter, strict=False))
    outcome.rows = paged("rows", row_objects(column_names(cursor), rows), 0, 0)["rows"]
    deque(rows, maxlen=0)  # A statement checks its constraints when it ends.
    outcome.row_count = next(counter)


def run_statement(connection: Connection, statement: Statement, outcome: WriteReport) -> None:
    if problem := misquoted(connection, statement):
        raise ToolError(problem)
    counters = "SELECT total_changes(), last_insert_rowid(), changes()"
    total_before, rowid_before, _ = connection.execute(counters).fetchone()
    cursor = start_statement(connection, statement)
    if cursor.description:
        keep_rows(cursor, outcome)
    total, rowid, direct = connection.execute(counters).fetchone()
    changed = total - total_before
    if statement.verb in ROW_VERBS and changed:
        outcome.affected_rows += direct
        outcome.indirect_rows += changed - direct
        outcome.last_insert_id = rowid if rowid != rowid_before else outcome.last_insert_id
    elif statement.verb == "DROP" and changed:  # It deletes its rows first.
        outcome.indirect_rows += changed - direct
        outcome.drop_cascaded |= changed > direct
    elif statement.verb == "ALTER" and statement.has("RENAME") and outcome.drop_cascaded:
        raise ToolError(
            "This rebuilds a table, but its DROP TABLE cascades to rows of other tables. "
            "To keep them, begin the call with PRAGMA foreign_keys = OFF."
        )


def runs_alone(statement: Statement) -> bool:
    """Whether the statement needs to be outside a transaction. Each such is atomic itself."""
    return statement.verb == "VACUUM" or statement.pragma in LONE_PRAGMAS


def run_alone(database: DatabaseFile, statement: Statement) -> WriteReport:
    outcome = WriteReport()
    with open_connection(database, database.uri("rw")) as connection:
        if statement.has("INTO"):
            copy, sql = named_file(connection, statement, -1)
            with new_file(copy) as uri:
                connection.execute(sql, [uri])
        elif statement.pragma == "incremental_vacuum":
            connection.executescript(statement.sql)  # Python 3.11's execute frees only one page.
        else:
            run_statement(connection, statement, outcome)
    asked = unquote_sql(statement.tokens[-1 - (statement.tokens[-1] == ")")]).lower()
    if outcome.rows and outcome.rows[0].get("journal_mode", asked) != asked != "journal_mode":
        warn(f"The journal mode did not become {asked}. Try WAL or DELETE, on a file.")
    return outcome


def run_together(database: DatabaseFile, script: list[Statement], dry_run: bool) -> WriteReport:
    outcome = WriteReport()
    with (
        ExitStack() as attached,
        write_connection(database, dry_run) as connection,
        transaction(connection, script, dry_run),
    ):
        for number, statement in enumerate(script, 1):
            try:
                if statement.verb == "VACUUM":
                    raise ToolError("VACUUM cannot be undone. Send it alone, without dry_run.")
                if statement.verb == "ATTACH":  # Read-only: a commit to two files is not atomic.
                    other, sql = named_file(connection, statement, -3)
                    connection.execute(sql, [attached.enter_context(other.read_only_uri())])
                else:
                    run_statement(connection, statement, outcome)
            except (sqlite3.Error, ToolError) as error:
                cause = (
                    explain_error(error, database) if isinstance(error, sqlite3.Error) else error
                )
                place = f"Statement {number} of {len(script)}: " if len(script) > 1 else ""
                raise ToolError(f"{place}{cause}") from None
    return outcome


def run_script(db_path: str | None, script: list[Statement], dry_run: bool = False) -> WriteReport:
    if not SQLITE_OPTIONS.writable:
        raise ToolError(
            "Writing is off. The user can turn it on with --allow-writes or "
            f"{WRITES_VARIABLE}=true. To read, use query."
        )
    database = DatabaseFile.at(db_path)
    try:
        with turn_to_write(database):
            if len(script) == 1 and runs_alone(script[0]) and not dry_run:
                outcome = run_alone(database, script[0])
            else:
                outcome = run_together(database, script, dry_run)
    except ToolError as error:
        raise ToolError(f"{error} Nothing was changed.") from None
    if not db_path and not SQLITE_OPTIONS.db_path:
        warn("This is the in-memory database, lost on exit. Pass db_path to write to a file.")
    return outcome
