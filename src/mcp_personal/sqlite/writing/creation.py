"""Makes a new database file appear whole or not at all, and never over another."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.sqlite.access.connections import open_connection
from mcp_personal.sqlite.access.databases import Database
from mcp_personal.sqlite.access.files import sqlite_file_uri
from mcp_personal.sqlite.schema import first_column
from mcp_personal.sqlite.table_files.sources import has_table_ending
from mcp_personal.system.output_files import output_file
from mcp_personal.system.paths import existing_path


@contextmanager
def new_database_file(path: Path) -> Iterator[str]:
    """The URI of a hidden, empty file, which becomes `path` if it is filled without an error."""
    # SQLite would apply a deleted database's log to the new one.
    with output_file(path, side_files=("-journal", "-wal", "-shm")) as partial:
        yield f"{sqlite_file_uri(partial)}&mode=rw"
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
