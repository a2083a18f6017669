"""Keeps a script inside one transaction: all of it happens, or none."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from sqlite3 import Connection

from mcp_personal.core.calls import CALL, warn
from mcp_personal.sqlite.access.reading import (
    authorize_any,
    deny_action,
    known_pragmas,
    pragma_reads,
)
from mcp_personal.sqlite.schema import first_column
from mcp_personal.sqlite.statements import Statement
from mcp_personal.sqlite.writing.foreign_keys import (
    BrokenKeys,
    broken_keys,
    defers_keys,
    find_broken_key,
    is_key_failure,
    key_error,
    suspends_keys,
)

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


def authorize_write(action: int, first: str | None, second: str | None, *_: object) -> int:
    name = str(first).lower()
    if action == sqlite3.SQLITE_TRANSACTION:
        if name == "rollback":
            return deny_action("ROLLBACK undid the whole call. To try a change out, pass dry_run.")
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
def script_transaction(
    connection: Connection, script: list[Statement], dry_run: bool
) -> Iterator[None]:
    """Foreign keys are checked here wherever the commit will not check them."""
    connection.execute("PRAGMA foreign_keys = ON")
    unchecked = suspends_keys(connection, script) or (dry_run and defers_keys(connection, script))
    connection.execute("BEGIN IMMEDIATE")
    before = BrokenKeys()
    if unchecked:
        with suppress(sqlite3.OperationalError):  # A key that the script is about to mend.
            before = broken_keys(connection)
    connection.set_authorizer(authorize_write)
    yield
    connection.set_authorizer(None)
    if unchecked and (after := broken_keys(connection)):
        # Rows cannot be compared one by one, since a rebuild renames and renumbers them.
        if after.total() > before.total():
            raise key_error(connection, after - before)
        warn(
            f"Rows of {', '.join(sorted({child for child, _ in after}))} lack their parent, as at "
            "least as many rows did before this call. PRAGMA foreign_key_check lists them."
        )
    if first_column(connection, "SELECT 1 FROM sqlite_temp_schema"):
        warn("TEMP objects last only for the call that creates them.")
    CALL.get().check()
    try:
        if not dry_run:
            connection.commit()
    except sqlite3.Error as error:
        if is_key_failure(error):
            raise find_broken_key(connection, None) from None
        raise
