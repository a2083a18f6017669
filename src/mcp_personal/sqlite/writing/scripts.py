"""Runs the script of `execute` or `create_table` on a database, which it may have to create."""

import sqlite3
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from sqlite3 import Connection

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.sqlite.access.advice import explain_error, misquoted_name
from mcp_personal.sqlite.access.connections import (
    attach_read_only,
    explaining_errors,
    open_connection,
)
from mcp_personal.sqlite.access.databases import SQLITE_OPTIONS, WRITES_VARIABLE, Database
from mcp_personal.sqlite.access.files import turn_with
from mcp_personal.sqlite.statements import Statement, unquote_sql
from mcp_personal.sqlite.writing.creation import draft_database, new_database_file
from mcp_personal.sqlite.writing.dumps import (
    dumped_virtual_table,
    needless_in_dump,
    restore_virtual_table,
)
from mcp_personal.sqlite.writing.foreign_keys import find_broken_key, is_key_failure
from mcp_personal.sqlite.writing.transactions import (
    LONE_PRAGMAS,
    authorize_write,
    script_transaction,
)
from mcp_personal.sqlite.writing.write_reports import WriteReport
from mcp_personal.system.output_files import NameTakenError

FILE_STATEMENT_HELP = "Write ATTACH 'file' AS name, or VACUUM INTO 'file'."


def file_name_in(connection: Connection, statement: Statement, token: str) -> str:
    """The value of the text or placeholder with which ATTACH or VACUUM INTO names its file."""
    (name,) = connection.execute(f"SELECT {token}", statement.params).fetchone()
    if not name or not isinstance(name, str) or "\0" in name:
        raise ToolError(f"{name!r} is not a file name. For scratch data, use CREATE TEMP TABLE.")
    return name


def vacuum_into(connection: Connection, statement: Statement) -> None:
    *words, token = statement.tokens
    if words[-1].upper() != "INTO":
        raise ToolError(FILE_STATEMENT_HELP)
    copy = Database.at(file_name_in(connection, statement, token))
    if not copy.path:
        raise ToolError(f"{copy} already exists. Name a new file.")
    with new_database_file(copy.path) as uri, explaining_errors(copy):
        connection.execute(f"{' '.join(words)} ?", [uri])


def warn_of_unchanged_journal_mode(statement: Statement, report: WriteReport) -> None:
    asked = unquote_sql([token for token in statement.tokens if token != ")"][-1]).lower()
    if asked != "journal_mode" and report.rows and report.rows[0]["journal_mode"] != asked:
        warn(f"The journal mode did not become {asked}. Try WAL or DELETE, on a file.")


@dataclass
class WriteJob:
    """One try at a call's writes. `rounds` has the script once, or once for each item of `many`."""

    database: Database
    rounds: list[list[Statement]]
    attach: Mapping[str, str]
    dry_run: bool
    report: WriteReport = field(default_factory=WriteReport)
    files: ExitStack = field(default_factory=ExitStack)

    @property
    def script(self) -> list[Statement]:
        return self.rounds[0]

    def run(self) -> WriteReport:
        first = self.script[0]
        is_alone = len(self.rounds) == len(self.script) == 1 and not self.dry_run
        with self.files:
            if is_alone and (first.verb == "VACUUM" or first.pragma in LONE_PRAGMAS):
                self.run_alone(first)
            else:
                self.run_in_transaction()
        return self.report

    def attach_files(self, connection: Connection, paths: Mapping[str, str]) -> None:
        """They are read-only, because a commit to two files is not atomic."""
        for alias, path in paths.items():
            if path and Database.at(path) == self.database:  # Its read lock would block the commit.
                raise ToolError(f"{path} is the database being written. Its name is main.")
            names = {name for statement in self.script for name in statement.names()}
            attach_read_only(connection, self.files, alias, path, names)

    def run_alone(self, statement: Statement) -> None:
        """Run a statement that must be outside a transaction. Each such is atomic by itself."""
        with open_connection(self.database, self.database.uri("rw")) as connection:
            if statement.verb == "VACUUM" and statement.has("INTO"):
                self.attach_files(connection, self.attach)
                vacuum_into(connection, statement)
            elif statement.pragma == "incremental_vacuum":
                connection.executescript(statement.sql)  # Python 3.11's execute frees one page.
            else:
                self.report.run(connection, statement)
        if statement.pragma == "journal_mode":
            warn_of_unchanged_journal_mode(statement, self.report)

    def connect(self) -> AbstractContextManager[Connection]:
        cached_statements = len(self.script) + 1 if len(self.rounds) > 1 else 0
        path = self.database.path
        if path and not path.exists():
            return draft_database(path, self.dry_run, cached_statements)
        return open_connection(self.database, self.database.uri("rw"), cached_statements)

    def run_in_transaction(self) -> None:
        skipped = needless_in_dump(self.script)
        with (
            self.connect() as connection,
            script_transaction(connection, self.script, self.dry_run),
        ):
            self.attach_files(connection, self.attach)
            for item, script in enumerate(self.rounds):
                for number, statement in enumerate(script):
                    if number in skipped:
                        continue
                    try:
                        if item == 0 and (problem := misquoted_name(connection, statement)):
                            raise ToolError(problem)
                        self.run_statement(connection, statement)
                    except (sqlite3.Error, ToolError) as error:
                        cause = self.cause_of(error, connection, statement)
                        raise ToolError(self.place_of(item, number) + cause) from None

    def run_statement(self, connection: Connection, statement: Statement) -> None:
        if statement.verb == "VACUUM":
            raise ToolError("VACUUM cannot be undone. Send it alone, without dry_run.")
        if statement.verb == "ATTACH":
            words = [token for token in statement.tokens[1:] if token.upper() != "DATABASE"]
            if len(words) != 3 or words[1].upper() != "AS":
                raise ToolError(FILE_STATEMENT_HELP)
            path = file_name_in(connection, statement, words[0])
            self.attach_files(connection, {unquote_sql(words[2]): path})
        elif virtual_table := dumped_virtual_table(statement):
            connection.set_authorizer(None)
            restore_virtual_table(connection, *virtual_table)
            connection.set_authorizer(authorize_write)
        else:
            self.report.run(connection, statement)

    def cause_of(self, error: Exception, connection: Connection, statement: Statement) -> str:
        if not isinstance(error, sqlite3.Error):
            return str(error)
        if is_key_failure(error):
            return str(find_broken_key(connection, statement))
        return explain_error(error, str(self.database))

    def place_of(self, item: int, number: int) -> str:
        in_many = f"many[{item}]: " if len(self.rounds) > 1 else ""
        in_script = (
            f"Statement {number + 1} of {len(self.script)}: " if len(self.script) > 1 else ""
        )
        return in_many + in_script


def run_script(
    db_path: str | None,
    rounds: list[list[Statement]],
    attach: Mapping[str, str] | None = None,
    dry_run: bool = False,
) -> WriteReport:
    if not SQLITE_OPTIONS.writable:
        raise ToolError(
            "Writing is off. The user can turn it on with --allow-writes or "
            f"{WRITES_VARIABLE}=true. To read, use query."
        )
    database = Database.at(db_path)
    if database.is_table_file:
        raise ToolError(
            f"{database} is a table file, which is never changed. To edit a copy, name a database "
            'as db_path, pass attach {"s": file}, and CREATE TABLE t AS SELECT * FROM s.name.'
        )
    try:
        with turn_with(database.path):
            try:
                report = WriteJob(database, rounds, attach or {}, dry_run).run()
            except NameTakenError:
                if rounds[0][0].verb == "VACUUM":
                    raise
                # Another program created the database first, so the script belongs in that file.
                report = WriteJob(database, rounds, attach or {}, dry_run).run()
    except ToolError as error:
        raise ToolError(f"{error} Nothing was changed.") from None
    if not db_path and not SQLITE_OPTIONS.db_path:
        warn("This is the in-memory database, lost on exit. Pass db_path to write to a file.")
    return report
