"""What every reader of a table file produces, and the limits that all of them keep."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from mcp_personal.core.encodings import encoding_of
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.system.workers_child import JOB_SECONDS

MAX_TABLE_COLUMNS = 2_000  # SQLite's own limit.
BATCH_ROWS = 400  # Few enough to stay in the processor's cache while they are turned into columns.
MAX_SUBJECT_CHARS = 150  # Of the columns or files that a warning lists.
MAX_SERVER_CELLS = 4_000_000  # A small file of ragged rows can make very many empty cells.
MAX_SERVER_CHARS = 16_000_000  # Of a workbook once unpacked, and of the text in cells.


class NeedsWorkerError(Exception):
    """A file that looked small has turned out too large for the server's own process."""


@dataclass(frozen=True)
class TableNote:
    """A warning for the calls that read a table, or only for those that read one column of it."""

    text: str
    column: str = ""
    table: str = ""  # Empty if it is about the whole file.
    file: str = ""  # Which of a glob's files.


def note_warnings(notes: Iterable[TableNote]) -> Iterator[str]:
    """One for all the columns or files that have the same note. Those on whole tables come first,
    since a reply has room for only so many."""
    groups: dict[tuple[str, str, bool], list[TableNote]] = {}
    for note in sorted(notes, key=lambda note: bool(note.column)):
        groups.setdefault((note.table, note.text, bool(note.column)), []).append(note)
    for (table, text, _), group in groups.items():
        columns = ", ".join(dict.fromkeys(note.column for note in group))
        files = ", ".join(dict.fromkeys(note.file for note in group if note.file))
        subject = brief(f"{table}.{columns}", MAX_SUBJECT_CHARS) if columns else table
        place = f"In {brief(files, MAX_SUBJECT_CHARS)}, " if files else ""
        yield f"{place}{subject}: {text}" if subject else place + text


@dataclass(frozen=True)
class TableColumn:
    """`batches` holds the values of some rows at a time, and may be read only once."""

    name: str
    type: Literal["INTEGER", "REAL", "TEXT"]
    batches: Iterable[Sequence[object]]


@dataclass
class FileTable:
    name: str
    columns: list[TableColumn] = field(default_factory=list)
    notes: list[TableNote] = field(default_factory=list)

    def note(self, text: str, column: str = "") -> None:
        self.notes.append(TableNote(text, column, self.name))

    def name_columns(self, heads: Sequence[str]) -> list[str]:
        """A name for each head. SQLite needs them to be there, and to differ in more than case."""
        given = {head.lower() for head in heads}
        names: dict[str, str] = {}
        for number, head in enumerate(heads, 1):
            name = head
            while not name or name.lower() in names or (name != head and name.lower() in given):
                name = f"{name or 'column'}_{number}"
            names[name.lower()] = name
        pairs = zip(heads, names.values(), strict=True)
        if any(heads) and (renamed := [name for head, name in pairs if name != head]):
            self.note(f"blank or repeated heads were named {', '.join(renamed)}.")
        return list(names.values())


def require_width(columns: int) -> None:
    if columns > MAX_TABLE_COLUMNS:
        raise ToolError(f"It has over {MAX_TABLE_COLUMNS:,} columns, SQLite's limit. Split it.")


def is_in_worker() -> bool:
    return JOB_SECONDS.get(None) is not None


def require_worker_if(is_large: bool) -> None:
    if is_large and not is_in_worker():
        raise NeedsWorkerError


def table_encoding(data: bytes) -> tuple[str, list[TableNote]]:
    """The encoding of `data`, with a note if it is a guess."""
    encoding = encoding_of(data)
    if not encoding:
        raise ToolError("It holds NUL bytes or other binary data. Save it again as UTF-8 text.")
    if data.isascii() or encoding.lower().startswith("utf"):
        return encoding, []
    note = f"The file was read as {encoding}. If letters look wrong, save it as UTF-8."
    return encoding, [TableNote(note)]
