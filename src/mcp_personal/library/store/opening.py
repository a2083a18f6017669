"""Opening the index: to read one consistent view of it, or to write it one run at a time."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.library.config import Config
from mcp_personal.library.store.migration import format_version, is_migrated, migrate
from mcp_personal.library.store.schema import Index
from mcp_personal.system.paths import allowed_folders, is_allowed

INDEX_BUSY_SECONDS = 60


class NotIndexedError(ToolError):
    def __init__(self) -> None:
        super().__init__("Nothing is indexed yet. Call index_documents (CLI: index) first.")


@contextmanager
def connect_index(
    config: Config, suffix: str = ".db", timeout: float = INDEX_BUSY_SECONDS
) -> Iterator[Index]:
    """A connection that stops with the call, and whose failures say what to do."""
    call, file = CALL.get(), config.database.with_suffix(suffix)
    try:
        connection = sqlite3.connect(file, timeout=timeout, check_same_thread=False, factory=Index)
        with closing(connection) as db:
            db.config, db.row_factory, db.isolation_level = config, sqlite3.Row, "IMMEDIATE"
            db.set_progress_handler(lambda: bool(call.stopped), 20_000)
            yield db
    except sqlite3.DatabaseError as error:
        call.check()
        if has_error_code(error, "BUSY"):
            advice = "Another program is writing to it: try again shortly."
        elif has_error_code(error, "CANTOPEN", "READONLY", "FULL", "IOERR"):
            advice = "Check its permissions and the free space, or choose another --index."
        else:
            advice = "It is damaged or no index: delete it, then call index_documents."
        raise ToolError(f"Cannot use {file}: {error}. {advice}") from None


def has_error_code(error: sqlite3.Error, *kinds: str) -> bool:
    return getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").startswith(kinds)


@contextmanager
def holding_lock(config: Config, suffix: str) -> Iterator[None]:
    """Wait for others who hold it. SQLite's lock is portable, and dies with its process."""
    with connect_index(config, suffix, timeout=0.1) as lock:
        while not try_lock(lock):
            CALL.get().check()
            CALL.get().progress(0, 100, "Waiting for another run on this index")
        yield


def try_lock(lock: Index) -> bool:
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if has_error_code(error, "BUSY"):
            return False
        raise
    return True


@contextmanager
def write_index(config: Config) -> Iterator[Index]:
    """The index, created or upgraded if need be, for one run at a time."""
    try:
        config.database.parent.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ToolError(f"Cannot make the index folder: {error}. Choose another --index.") from None
    with holding_lock(config, ".lock"), connect_index(config) as db:
        db.execute("PRAGMA synchronous = NORMAL")
        migrate(db)
        yield db


@contextmanager
def read_index(config: Config) -> Iterator[Index]:
    """One consistent view of the index, whatever a run commits meanwhile."""
    if not config.database.exists():
        raise NotIndexedError
    with connect_index(config) as db:
        if not format_version(db):
            raise NotIndexedError
        if not is_migrated(db):
            await_migration(db)
        db.execute("BEGIN")
        if folders := allowed_folders():
            hide_outside_files(db, tuple(folders))
        yield db


def await_migration(db: Index) -> None:
    """Upgrade the index, unless a run that holds the lock does so first."""
    with connect_index(db.config, ".lock", timeout=0.1) as lock:
        while not is_migrated(db) and not CALL.get().stopped:
            if try_lock(lock):
                try:
                    migrate(db)
                except (ToolError, sqlite3.OperationalError):
                    if not CALL.get().stopped:
                        raise
    if CALL.get().stopped:
        raise ToolError("The index is being upgraded to a new format. Call again to go on.")


@cache
def was_allowed(path: bytes, folders: tuple[Path, ...]) -> bool:
    """Whether an indexed path lay in these folders when this process first met it."""
    return is_allowed(path)


def hide_outside_files(db: Index, folders: tuple[Path, ...]) -> None:
    """An index may hold more than --folder allows. Views of the tables' own names leave it out."""
    db.create_function("is_allowed", 1, lambda path: was_allowed(path, folders))
    if db.scalar("SELECT 1 FROM files WHERE NOT is_allowed(path)"):
        db.execute("CREATE TEMP VIEW files AS SELECT * FROM main.files WHERE is_allowed(path)")
        has_file = "EXISTS (SELECT 1 FROM files WHERE document_id = id)"
        db.hides_files = True
        db.execute(f"CREATE TEMP VIEW documents AS SELECT * FROM main.documents WHERE {has_file}")
