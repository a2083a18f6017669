"""Chooses the files that a search of documents covers."""

import os
from collections.abc import Iterable

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import ending_of
from mcp_personal.documents.archives import RGA_ENDINGS
from mcp_personal.documents.formats import FORMATS, NO_READER_ADVICE, UNREAD_ENDINGS
from mcp_personal.system.installer import setup_command
from mcp_personal.system.programs import find_program

OFFICE_LOCK_PREFIX = "~$"  # Of a small file that Office keeps beside an open document.


def chosen_endings(file_types: str) -> tuple[str, ...]:
    known = sorted({*FORMATS, *RGA_ENDINGS, *UNREAD_ENDINGS})
    names = [name.lstrip("*.") for name in file_types.lower().replace(",", " ").split()]
    if unknown := [name for name in names if name.rpartition(".")[2] not in known]:
        raise ToolError(f"Unknown file type {unknown[0]!r}. Known: {', '.join(known)}.")
    return tuple(f".{name}" for name in names or known)


def is_document(path: str, endings: tuple[str, ...]) -> bool:
    name = path.rpartition("/")[2]
    return name.lower().endswith(endings) and not name.startswith(OFFICE_LOCK_PREFIX)


def readable_documents(paths: Iterable[str]) -> list[str]:
    """The documents that there is a reader for. The others are warned of."""
    readable = []
    for path in paths:
        if obstacle := obstacle_to_reading(path):
            warn(f"Skipped {path}: {obstacle}")
        else:
            readable.append(path)
    return readable


def obstacle_to_reading(path: str) -> str:
    ending = ending_of(path)
    if ending in RGA_ENDINGS:
        if not find_program("rga") or (ending == "fb2" and not find_program("pandoc")):
            return f"only ripgrep-all reads it. Run `{setup_command(documents=True)}`."
    elif ending not in FORMATS:
        return f"there is no reader for it. {NO_READER_ADVICE}"
    # Asked here, since the cache may hold its text from before.
    return "permission denied." if os.path.exists(path) and not os.access(path, os.R_OK) else ""
