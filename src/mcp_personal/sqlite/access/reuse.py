"""Keeps reading connections between calls, since opening one parses the whole schema."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from sqlite3 import Connection
from typing import NamedTuple

from mcp_personal.core.calls import CALL
from mcp_personal.sqlite.access.connections import connect_to
from mcp_personal.sqlite.access.databases import Database
from mcp_personal.sqlite.access.files import FileStamp

MAX_IDLE_CONNECTIONS = 8
IDLE_CONNECTION_SECONDS = 60


class IdleConnection(NamedTuple):
    connection: Connection
    stamp: FileStamp
    since: float


IDLE_CONNECTIONS: dict[str, IdleConnection] = {}  # By URI. The last used comes last.
IDLE_CONNECTIONS_LOCK = threading.Lock()


def close_old_connections() -> None:
    with IDLE_CONNECTIONS_LOCK:
        for uri, idle in list(IDLE_CONNECTIONS.items()):
            is_old = time.monotonic() - idle.since > IDLE_CONNECTION_SECONDS
            if is_old or len(IDLE_CONNECTIONS) > MAX_IDLE_CONNECTIONS:
                IDLE_CONNECTIONS.pop(uri).connection.close()


@cache
def start_closing_old_connections() -> None:
    """Close idle connections in time, since an open file keeps a drive from being ejected."""

    def close_forever() -> None:
        while True:
            time.sleep(IDLE_CONNECTION_SECONDS / 4)
            close_old_connections()

    threading.Thread(target=close_forever, daemon=True).start()


def take_idle_connection(uri: str, stamp: FileStamp | None) -> Connection | None:
    with IDLE_CONNECTIONS_LOCK:
        idle = IDLE_CONNECTIONS.pop(uri, None)
    if idle and idle.stamp != stamp:
        idle.connection.close()
        return None
    return idle.connection if idle else None


def keep_idle_connection(uri: str, stamp: FileStamp, connection: Connection) -> None:
    idle = IdleConnection(connection, stamp, time.monotonic())
    with IDLE_CONNECTIONS_LOCK:
        if IDLE_CONNECTIONS.setdefault(uri, idle) is not idle:
            connection.close()
    close_old_connections()
    start_closing_old_connections()


def reusable_stamp(database: Database) -> FileStamp | None:
    """The file's stamp, or None if no connection to it should be kept.

    On Windows none is, since an open file cannot be deleted there.
    """
    if not database.path or database.is_table_file or not CALL.get().served or os.name == "nt":
        return None
    stamp = FileStamp.of(database.path)
    return stamp if stamp.is_settled() else None


@contextmanager
def reused_connection(database: Database, uri: str) -> Iterator[Connection]:
    """The last call's connection, if the file is unchanged. It is kept only if it holds no lock."""
    stamp = reusable_stamp(database)
    connection = take_idle_connection(uri, stamp) or connect_to(uri)
    try:
        yield connection
    except BaseException:
        connection.close()
        raise
    # In WAL mode even an idle connection holds a lock.
    holds_lock = connection.in_transaction or database.size_beside("-wal") is not None
    if stamp and not holds_lock and not CALL.get().stopped:
        keep_idle_connection(uri, stamp, connection)
    else:
        connection.close()
