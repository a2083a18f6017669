"""What every reader of a table file produces, and the text that readers start from."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from mcp_personal.core.errors import ToolError

MAX_TABLE_COLUMNS = 2_000  # SQLite's own limit.
BATCH_ROWS = 2_000


@dataclass(frozen=True)
class TableNote:
    """A warning for the calls that read a table, or only for those that read one column of it."""

    text: str
    column: str = ""


@dataclass(frozen=True)
class TableColumn:
    """`batches` holds the values of BATCH_ROWS rows at a time, and may be read only once."""

    name: str
    type: Literal["INTEGER", "REAL", "TEXT"]
    batches: Iterable[Sequence[object]]


@dataclass
class FileTable:
    name: str
    columns: list[TableColumn] = field(default_factory=list)
    notes: list[TableNote] = field(default_factory=list)

    def note(self, text: str, column: str = "") -> None:
        subject = f"{self.name}.{column}" if column else self.name
        self.notes.append(TableNote(f"{subject}: {text}", column))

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


def table_text(data: bytes) -> tuple[io.TextIOWrapper, list[TableNote]]:
    """The text in `data`, with a note if its encoding is a guess."""
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"]
    if not encoding:
        raise ToolError("It holds NUL bytes or other binary data. Save it again as UTF-8 text.")
    text = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    if data.isascii() or encoding.lower().startswith("utf"):
        return text, []
    return text, [
        TableNote(f"The file was read as {encoding}. If letters look wrong, save it as UTF-8.")
    ]
