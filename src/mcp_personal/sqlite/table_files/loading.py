"""Keeps a source's tables in an in-memory database, for as long as its files are unchanged."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import dataclass

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.settings import SQLITE_DEADLINE
from mcp_personal.sqlite.access.files import FileStamp, turn_with
from mcp_personal.sqlite.table_files.readers import TABLE_FILE_MB, FileBudget
from mcp_personal.sqlite.table_files.sources import TableSource
from mcp_personal.sqlite.table_files.storing import StoredTables, store_large_source, store_source
from mcp_personal.sqlite.table_files.table import NeedsWorkerError, TableNote, note_warnings
from mcp_personal.system.workers import WORKERS

KEPT_TABLE_FILES = 12  # A call can name eleven.
MAX_SERVER_BYTES = 4_000_000
# Our own Python reads these, and it heeds the deadline. Other parsers run only in workers.
SERVER_KINDS = ("csv", "json", "jsonl", "xlsx", "xlsb", "ods")

SourceStamp = tuple[TableSource, list[FileStamp]]


@dataclass(frozen=True)
class LoadedFile:
    """The database at `uri` lasts as long as this object, or any connection to it."""

    uri: str
    stamp: SourceStamp
    size: int  # Of the files that it was read from.
    notes: dict[str, list[TableNote]]
    warnings: list[str]  # On what is missing from it, which every call should know.

    def warn_about(self, names: Collection[str] | None) -> None:
        """Give the notes on the tables and columns in `names`, where * is every column."""
        notes = [
            note
            for table, own in self.notes.items()
            if names is None or table.lower() in names
            for note in own
            if names is None or not note.column or note.column.lower() in names or "*" in names
        ]
        for warning in [*self.warnings, *note_warnings(notes)]:
            warn(warning)


LOADED_FILES: dict[str, LoadedFile] = {}  # By the source's path. The last used comes last.
LOADED_FILES_LOCK = threading.Lock()


def source_stamp(source: TableSource) -> SourceStamp:
    return source, [FileStamp.of(file.path) for file in source.files]


def stored_tables(source: TableSource) -> StoredTables:
    """A parser that hangs or runs out of memory in a worker costs this call, and no other."""
    size = sum(file.path.stat().st_size for file in source.files if not file.is_packed)
    FileBudget().require_room(size)
    is_plain = all(not f.is_packed and f.kind and f.kind.name in SERVER_KINDS for f in source.files)
    if is_plain and size <= MAX_SERVER_BYTES:
        with suppress(NeedsWorkerError):
            return store_source(source)
    return WORKERS.run(store_large_source, source, file=source.files[0].path, limit=SQLITE_DEADLINE)


def load_afresh(source: TableSource, stamp: SourceStamp) -> LoadedFile:
    call = CALL.get()
    earlier_warnings, call.warnings = call.warnings, {}
    try:
        stored = stored_tables(source)
    finally:
        warnings = list(call.warnings)
        call.warnings = earlier_warnings | call.warnings
    if source_stamp(source) != stamp:
        raise ToolError("Another program is writing it. Try again when that is done.")
    uri = f"file:/table-file-{os.urandom(8).hex()}?vfs=memdb"
    keeper = sqlite3.connect(uri, uri=True, check_same_thread=False)
    loaded = LoadedFile(uri, stamp, stored.bytes_read, stored.notes, warnings)
    weakref.finalize(loaded, keeper.close)
    try:
        # A deserialized database belongs to one connection, so it is copied to a shared one.
        with closing(sqlite3.connect(":memory:")) as private:
            private.deserialize(stored.image)
            del stored
            private.backup(keeper)
    except sqlite3.Error as error:
        raise ToolError(f"SQLite refused it: {error}. Get a new copy.") from None
    return loaded


def keep_loaded(key: str, loaded: LoadedFile) -> None:
    """Keep it, and drop the files least recently used while all together are too much."""
    most_bytes = 2 * TABLE_FILE_MB.read() * 10**6
    with LOADED_FILES_LOCK:
        LOADED_FILES[key] = loaded
        while (
            len(LOADED_FILES) > KEPT_TABLE_FILES
            or sum(kept.size for kept in LOADED_FILES.values()) > most_bytes
        ):
            del LOADED_FILES[next(iter(LOADED_FILES))]


def kept_or_loaded(source: TableSource) -> LoadedFile:
    with turn_with(source.path):
        stamp = source_stamp(source)
        is_settled = all(map(FileStamp.is_settled, stamp[1]))
        with LOADED_FILES_LOCK:
            loaded = LOADED_FILES.pop(str(source), None)
        if not loaded or loaded.stamp != stamp:
            loaded = load_afresh(source, stamp)
        if is_settled:
            keep_loaded(str(source), loaded)
        return loaded


def load_table_file(source: TableSource) -> LoadedFile:
    try:
        return kept_or_loaded(source)
    except ToolError as error:
        stopped = CALL.get().stopped
        if stopped.startswith("Timed out") or getattr(error, "cause", "") == "timeout":
            raise ToolError(
                f"Timed out after {SQLITE_DEADLINE.read():g} s while loading {source}, before the "
                f"query began. Raise {SQLITE_DEADLINE.variable}, or split the file."
            ) from None
        if stopped or str(source) in str(error):
            raise
        raise ToolError(f"Cannot read {source} as a table. {error}") from None
