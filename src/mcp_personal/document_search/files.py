"""Chooses the files that a search of documents covers."""

from collections.abc import Iterable

from mcp_personal.containers.input_files import InputFile
from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import KIND_BY_ENDING
from mcp_personal.documents.formats import is_picture

OFFICE_LOCK_PREFIX = "~$"  # Of a small file that Office keeps beside an open document.


def chosen_endings(file_types: str) -> tuple[str, ...]:
    known = sorted(ending for ending, kind in KIND_BY_ENDING.items() if kind.family != "data")
    names = [name.lstrip("*.") for name in file_types.lower().replace(",", " ").split()]
    if unknown := [name for name in names if name.rpartition(".")[2] not in known]:
        raise ToolError(f"Unknown file type {unknown[0]!r}. Known: {', '.join(known)}.")
    return tuple(f".{name}" for name in names or known)


def is_document(path: str, endings: tuple[str, ...]) -> bool:
    name = path.rpartition("/")[2].lower()
    if name == "mbox":  # As Apple Mail exports it.
        return ".mbox" in endings
    return name.endswith(endings) and not name.startswith(OFFICE_LOCK_PREFIX)


def readable_documents(files: Iterable[InputFile], ocr: bool) -> list[InputFile]:
    """The files to read. Those with no reader are warned of, and pictures need `ocr`."""
    readable = []
    for file in files:
        if file.kind and file.kind.family == "unsupported":
            warn(f"Skipped {file}: there is no reader for it. It is {file.kind.advice}.")
        elif ocr or not is_picture(file.kind):
            readable.append(file)
    return readable
