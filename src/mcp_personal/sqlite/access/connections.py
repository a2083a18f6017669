"""Connections that a call can stop, and whose errors say what to do."""

import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from sqlite3 import Connection

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.sqlite.access.advice import (
    LOCK_SECONDS,
    MAX_VALUE_BYTES,
    error_name,
    explain_error,
)
from mcp_personal.sqlite.access.databases import Database
from mcp_personal.sqlite.querying.functions import add_sql_functions
from mcp_personal.sqlite.values import require_unicode

POLL_INSTRUCTIONS = 500_000


def connect_to(uri: str, cached_statements: int = 0) -> Connection:
    connection = sqlite3.connect(
        uri,
        timeout=LOCK_SECONDS,
        isolation_level=None,
        check_same_thread=False,
        cached_statements=cached_statements,
        uri=True,
    )
    connection.text_factory = lambda data: data.decode(errors="replace")
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
    add_sql_functions(connection)
    return connection


@contextmanager
def explaining_errors(database: Database) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise ToolError(explain_error(error, str(database))) from None
    except UnicodeDecodeError:
        raise ToolError(f"A name in {database} is not UTF-8. Select the other columns.") from None


def poll_for_stop(connection: Connection, also: threading.Event | None = None) -> None:
    """Catch a stop that came between statements, and let signal handlers run."""
    call = CALL.get()
    connection.set_progress_handler(
        lambda: bool(call.stopped or (also and also.is_set())), POLL_INSTRUCTIONS
    )


@contextmanager
def stoppable(connection: Connection) -> Iterator[None]:
    """Let the current call's stop interrupt the connection."""

    def interrupt() -> None:
        with suppress(sqlite3.ProgrammingError):  # It has just been closed.
            connection.interrupt()

    with CALL.get().on_stop(interrupt):
        poll_for_stop(connection)
        connection.execute("PRAGMA schema_version")  # Even SELECT 1 should fail on a bad file.
        yield


@contextmanager
def open_connection(
    database: Database, uri: str, cached_statements: int = 0
) -> Iterator[Connection]:
    """A connection for one call, so that no state or lock outlives it. Closing rolls back."""
    with (
        explaining_errors(database),
        closing(connect_to(uri, cached_statements)) as connection,
        stoppable(connection),
    ):
        yield connection


@contextmanager
def giving_up_after(connection: Connection, seconds: float) -> Iterator[None]:
    """Leave the block quietly if its statements take longer than this. The call goes on."""
    is_late = threading.Event()

    def give_up() -> None:
        is_late.set()
        connection.interrupt()  # count(*) is one instruction, so polling would miss it.

    timer = threading.Timer(seconds, give_up)
    poll_for_stop(connection, is_late)
    timer.start()
    try:
        yield
    except sqlite3.Error as error:
        if CALL.get().stopped or not is_late.is_set() or error_name(error) == "SQLITE_BUSY":
            raise
    finally:
        timer.cancel()
        timer.join()
        poll_for_stop(connection)


def attach_read_only(
    connection: Connection, files: ExitStack, alias: str, path: str, names: Collection[str] | None
) -> None:
    """Attach a file. `files` must outlast the connection, and `names` is as for `read_only_uri`."""
    if not alias or not path or "\0" in alias:
        raise ToolError('attach takes names and paths, such as {"old": "backup.db"}.')
    other = Database.at(path)
    uri = files.enter_context(other.read_only_uri(names))
    with explaining_errors(other):
        connection.execute("ATTACH ? AS ?", [uri, require_unicode(alias)])
