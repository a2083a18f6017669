"""Runs one statement of a script, and keeps count of what the script has done."""

import itertools
import sqlite3
from collections import deque
from dataclasses import dataclass, field
from sqlite3 import Connection

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import paged
from mcp_personal.core.text import Result
from mcp_personal.sqlite.access.advice import start_statement
from mcp_personal.sqlite.display import count_of
from mcp_personal.sqlite.schema import keys_by_parent
from mcp_personal.sqlite.statements import Statement, unquote_sql
from mcp_personal.sqlite.values import column_names, json_cell, row_objects

ROW_VERBS = {"DELETE", "INSERT", "REPLACE", "UPDATE", "WITH"}
CASCADING_REBUILD = (
    "This rebuilds a table, but its DROP TABLE cascades to rows of other tables. To keep them, "
    "begin the call with PRAGMA foreign_keys = OFF. Then create and fill the new table under "
    "another name, drop the old one, and rename the new one."
)


@dataclass
class WriteReport:
    """`rows` is as much as a reply holds of the `row_count` rows that `rows_sql` returned."""

    affected_rows: int = 0
    indirect_rows: int = 0
    drop_cascaded: bool = False
    new_names: set[str] = field(default_factory=set)
    last_insert_id: int | None = None
    rows: list[Result] | None = None
    row_count: int = 0
    rows_sql: str = ""

    def keep_rows(self, cursor: sqlite3.Cursor, sql: str) -> None:
        """The rows of a statement that is repeated, as with `many`, add up."""
        if self.rows is None or sql != self.rows_sql:
            if self.rows:
                warn("results has the rows of the last statement that returns rows, and no others.")
            self.rows, self.row_count, self.rows_sql = [], 0, sql
        counter = itertools.count()
        rows = (row for row, _ in zip(cursor, counter, strict=False))
        if len(self.rows) == self.row_count < CALL.get().budget:
            self.rows += paged("rows", row_objects(column_names(cursor), rows), 0, 0)["rows"]
        deque(rows, maxlen=0)  # A statement checks its constraints when it ends.
        self.row_count += next(counter)

    def run(self, connection: Connection, statement: Statement) -> None:
        counters = "SELECT total_changes(), last_insert_rowid(), changes()"
        total_before, rowid_before, _ = connection.execute(counters).fetchone()
        cursor = start_statement(connection, statement)
        if cursor.description:
            self.keep_rows(cursor, statement.sql)
        total, rowid, direct = connection.execute(counters).fetchone()
        changed = total - total_before
        if statement.verb in ROW_VERBS and changed:
            self.affected_rows += direct
            self.indirect_rows += changed - direct
            if rowid != rowid_before:
                self.last_insert_id = rowid
        elif statement.verb == "DROP" and changed > direct:  # It deletes its own rows first.
            self.note_cascade(connection, unquote_sql(statement.tokens[-1]), changed - direct)
        elif statement.verb == "ALTER" and statement.has("RENAME"):
            if self.drop_cascaded:
                raise ToolError(CASCADING_REBUILD)
            self.new_names.add(unquote_sql(statement.tokens[-1]).lower())

    def note_cascade(self, connection: Connection, dropped: str, rows: int) -> None:
        """Notice a table rebuild that would delete its children's rows.

        When a parent table is renamed, its children's keys follow it. Dropping it as the old copy
        then cascades to them.
        """
        if dropped.lower() in self.new_names:
            raise ToolError(CASCADING_REBUILD)
        self.drop_cascaded = True
        keys = keys_by_parent(connection).get(dropped.lower(), [])
        children = sorted({key["table"] for key in keys}) or ["other tables"]
        warn(
            f"DROP TABLE {dropped} cascaded to {', '.join(children)}, and deleted or changed "
            f"{count_of(rows, 'more row')}."
        )

    def as_result(self, dry_run: bool) -> Result:
        result: Result = {
            "success": True,
            "affected_rows": self.affected_rows,
            "last_insert_id": json_cell(self.last_insert_id),
        }
        if dry_run:
            result["dry_run"] = True
        if self.indirect_rows:
            others = count_of(self.indirect_rows, "more row")
            warn(f"Triggers, foreign key actions or virtual tables changed {others}.")
        if self.rows is None:
            return result
        if len(paged("results", self.rows, 0, 0, **result)["results"]) < self.row_count:
            # No next_offset: asking again would write again.
            warn(f"results has the first of {self.row_count} rows. Read the rest with query.")
            result["truncated"] = True
        return result | {"results": paged("results", self.rows, 0, 0, **result)["results"]}
