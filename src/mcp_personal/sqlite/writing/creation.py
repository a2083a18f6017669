"""Makes a new database file appear whole or not at all, and never over another."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.sqlite.access.connections import open_connection
from mcp_personal.sqlite.access.databases import Database
from mcp_personal.sqlite.access.files import sqlite_file_uri
from mcp_personal.sqlite.schema import first_column
from mcp_personal.sqlite.table_files.loading import has_table_ending
from mcp_personal.system.paths import existing_path

PARTIAL_PREFIX = ".mcp-sqlite-partial-"
ABANDONED_SECONDS = 3_600


class NameTakenError(ToolError):
    """Another file has the name. It may have appeared while this one was being made."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} already exists. Name a new file.")


@contextmanager
def naming_turn(folder: Path) -> Iterator[None]:
    """Keep other servers from naming a file in the folder meanwhile, and then save the name."""
    if sys.platform == "win32" or not os.access(folder, os.R_OK):
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems lock no folders.
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                CALL.get().check()
                time.sleep(0.002)
        yield
        with suppress(OSError):  # Nor do all sync them.
            os.fsync(handle)
    finally:
        os.close(handle)


def give_final_name(partial: Path, path: Path) -> None:
    with partial.open("rb+") as file:
        os.fsync(file.fileno())
    with naming_turn(path.parent):
        CALL.get().check()
        if path.exists():
            raise NameTakenError(path)
        # SQLite would apply a deleted database's log to the new one.
        for suffix in ("-journal", "-wal", "-shm"):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        try:
            os.link(partial, path)  # Unlike a rename, it fails if the name is taken.
        except FileExistsError:
            raise NameTakenError(path) from None
        except OSError:  # FAT has no links.
            partial.rename(path)


def remove_abandoned_files(folder: Path) -> None:
    """Only a kill leaves a partial file behind."""
    for partial in folder.glob(f"{PARTIAL_PREFIX}*"):
        with suppress(OSError):
            if time.time() - partial.lstat().st_mtime > ABANDONED_SECONDS:
                partial.unlink()


@contextmanager
def new_database_file(path: Path) -> Iterator[str]:
    """The URI of a hidden, empty file, which becomes `path` if it is filled without an error."""
    if path.exists():
        raise NameTakenError(path)
    remove_abandoned_files(existing_path(str(path.parent)))
    partial = path.with_name(PARTIAL_PREFIX + os.urandom(8).hex())
    try:
        partial.touch(0o644, exist_ok=False)
        yield f"{sqlite_file_uri(partial)}&mode=rw"
        give_final_name(partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        for suffix in ("", "-journal"):
            with suppress(OSError):
                os.unlink(f"{partial}{suffix}")
    if has_table_ending(path):
        warn(f"{path.name} is a SQLite database, despite its name. For CSV, use query's format.")


@contextmanager
def draft_database(path: Path, dry_run: bool, cached_statements: int) -> Iterator[Connection]:
    """Build a new database in SQLite's unnamed temporary file, which not even a kill leaves."""
    database = Database(path)
    existing_path(str(path.parent))
    missing = f"{path} does not exist. Check db_path, or start a new database with CREATE."
    with open_connection(database, "", cached_statements) as draft:
        try:
            yield draft
        except ToolError as error:
            raise ToolError(f"{error} {missing}") from None
        if not first_column(draft, "SELECT 1 FROM main.sqlite_schema"):
            raise ToolError(missing)
        if not dry_run:
            with new_database_file(path) as uri, open_connection(database, uri) as target:
                target.execute("PRAGMA journal_mode = OFF")
                draft.backup(target, pages=1_000, progress=lambda *_: CALL.get().check())
    warn(f"{path} did not exist, and {'would be' if dry_run else 'was'} created.")
