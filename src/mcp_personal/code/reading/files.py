"""Finding the text file that a caller names, and helping when it is missing or is no text."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mcp_personal.code.finding.near_names import closest_names
from mcp_personal.code.grammars import Grammar
from mcp_personal.code.languages.table import GRAMMARS
from mcp_personal.code.names import NAME_IN_FILE
from mcp_personal.code.source_files import (
    MEBIBYTE,
    SourceFile,
    grammar_named_in,
    grammar_of,
    source_text,
)
from mcp_personal.containers.input_files import locate, split_at_file
from mcp_personal.containers.opening import read_input_start
from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import FILE_KINDS, OLE_START, ZIP_START, FileKind, file_kind
from mcp_personal.core.text import Result
from mcp_personal.core.text_files import UTF16_MARKS
from mcp_personal.search.file_lines import FileLines
from mcp_personal.search.files.suggestions import MAX_SUGGESTIONS
from mcp_personal.search.files.traits import HEAD_BYTES
from mcp_personal.search.hints import looking_for_hints
from mcp_personal.search.programs.rg import new_scope
from mcp_personal.system.paths import is_allowed, resolve_path
from mcp_personal.system.workers import WORKERS

MAX_PACKED_TEXT_BYTES = 30 * MEBIBYTE
MAX_GUESS_CHARS = 12_000  # Of a reply that the caller did not quite ask for.
PLACE_SUFFIX = re.compile(
    r"(.+?)(?::|#L)([0-9]+(?:-L?[0-9]+(?:,[0-9]+-[0-9]+)*)?)(?::[0-9]+)?:?", re.DOTALL
)


@dataclass(frozen=True)
class TextFile:
    path: str
    data: bytes | None = None  # Of a text that is not on disk: an old revision, or in an archive.

    @classmethod
    def from_bytes(cls, path: str, data: bytes) -> "TextFile":
        refuse_binary(path, data[:HEAD_BYTES])
        return cls(path, source_text(data).encode())

    @property
    def size(self) -> int:
        return os.path.getsize(self.path) if self.data is None else len(self.data)

    @property
    def grammar(self) -> Grammar | None:
        if self.data is None or "." in os.path.basename(self.path):
            return grammar_of(self.path)
        first_line = self.data[:200].decode(errors="replace")
        return grammar_named_in(first_line) or grammar_of(self.path)

    def open_lines(self) -> FileLines:
        return FileLines(self.path if self.data is None else self.data)

    def source(self) -> SourceFile:
        if not (grammar := self.grammar):
            raise ToolError(
                f"No parser covers {self.path}. Use read_file with lines, or search_content. "
                f"There are parsers for {', '.join(grammar.name for grammar in GRAMMARS)}."
            )
        if self.data is None:
            return SourceFile.read(self.path, grammar)
        return SourceFile.from_bytes(self.path, self.data, grammar)


def wanted_part(file: str, lines: str = "", symbol: str = "") -> tuple[str, str, str]:
    """The path, lines and symbol, which may also come as `app.py:120` or `app.py::Model::save`."""
    lines, symbol = lines.strip(), symbol.strip()
    if lines and symbol:
        raise ToolError("Give lines or symbol, not both.")
    place, named = PLACE_SUFFIX.fullmatch(file), NAME_IN_FILE.fullmatch(file)
    found = place or named
    if not found or resolve_path(file).exists():
        return file, lines, symbol
    if lines or symbol:
        return found[1], lines, symbol
    return (found[1], found[2], "") if place else (found[1], "", found[2])


def kind_of_binary(path: str, head: bytes, has_nul: bool) -> FileKind | None:
    """What a file is if it is no text, going by its name and then by how it begins."""
    claimed = file_kind(path)
    if claimed and not claimed.is_text:
        starts_as_claimed = claimed.start and head.startswith(claimed.start)
        if has_nul or starts_as_claimed:
            return claimed
    for kind in FILE_KINDS:
        is_telling = kind.start not in (b"", ZIP_START, OLE_START)  # Many kinds begin with those.
        may_be_it = has_nul or kind.name == "pdf"  # A PDF need not hold a NUL byte.
        if is_telling and may_be_it and head.lstrip().startswith(kind.start):
            return kind
    return None


def refuse_binary(path: str, head: bytes) -> None:
    """Raise an error that names the right tool, if a file that begins so is no text."""
    has_nul = b"\0" in head and not head.startswith(UTF16_MARKS)
    if kind := kind_of_binary(path, head, has_nul):
        raise ToolError(f"{path} is {kind.advice}.")
    if has_nul:
        raise ToolError(f"{path} is binary. To search it, give it as path to search_content.")


def similar_files(missing: Path) -> list[str]:
    """Files of that name, or nearly, under the nearest folder that exists or the default one."""
    nearest = next(filter(Path.is_dir, missing.parents))
    default = resolve_path(".")
    folders = [nearest, default] if default in nearest.parents else [nearest]
    with looking_for_hints():
        for folder in folders:
            if folder == folder.parent or not is_allowed(folder):
                continue
            if found := similar_files_under(folder, missing):
                return found
    return []


def similar_files_under(folder: Path, missing: Path) -> list[str]:
    paths = list(new_scope(folder).files())
    names = set(map(os.path.basename, paths))
    same_stem = sorted(name for name in names if name.rpartition(".")[0] == missing.stem)
    near = [missing.name, *same_stem, *closest_names(missing.name, names)]

    def distance(file: Path) -> tuple[object, ...]:
        return near.index(file.name), len(set(file.parts) ^ set(missing.parts)), file

    found = [folder / path for path in paths if os.path.basename(path) in near]
    return [str(file) for file in sorted(found, key=distance)[:MAX_SUGGESTIONS]]


def existing_text_file(file: str) -> TextFile:
    path = resolve_path(file)
    if not path.exists():
        if suggestions := similar_files(path):
            message = f"Path does not exist: {path}. Try one of the suggestions."
            raise ToolError(message, suggestions=suggestions)
        raise ToolError(f"Path does not exist: {path}. Find it with fuzzy_search_files.")
    if path.is_dir():
        raise ToolError(f"{path} is a folder. Give one file; list_symbols maps a folder.")
    if not path.is_file():
        raise ToolError(f"{path} is a pipe, socket or device. Give a regular file.")
    with open(path, "rb") as stream:
        refuse_binary(str(path), stream.read(HEAD_BYTES))
    return TextFile(str(path))


def packed_text_file(file: str) -> TextFile | None:
    """The text that a path such as `a.zip/src/x.py` or `app.log.gz` names, if it is such a path."""
    packed = split_at_file(resolve_path(file))
    is_compressed_text = packed.compression and not packed.is_container and packed.path.is_file()
    if not packed.member and not is_compressed_text:
        return None
    data = WORKERS.run(read_input_start, locate(file), MAX_PACKED_TEXT_BYTES + 1, file=packed.path)
    if len(data) > MAX_PACKED_TEXT_BYTES:
        limit = MAX_PACKED_TEXT_BYTES // MEBIBYTE
        raise ToolError(f"{packed} unpacks to over {limit} MB. Unpack it, and read that file.")
    return TextFile.from_bytes(str(packed), data)


def add_guess(error: ToolError, answer: Callable[[str], Result]) -> None:
    """If an error has just one suggestion, add the answer for that one as `did_you_mean`."""
    suggestions = error.details.get("suggestions")
    if not isinstance(suggestions, list) or len(suggestions) != 1:
        return
    call = CALL.get()
    budget = call.budget
    call.budget = min(MAX_GUESS_CHARS, budget / 2)
    try:
        with suppress(ToolError, OSError):
            error.details["did_you_mean"] = answer(suggestions[0])
    finally:
        call.budget = budget


def answer_for_file(file: str, answer: Callable[[TextFile], Result]) -> Result:
    """`answer` for the named file. If it is missing, the error may carry a near file's answer."""
    if packed := packed_text_file(file):
        return answer(packed)
    try:
        text_file = existing_text_file(file)
    except ToolError as error:
        add_guess(error, lambda near: {"file": near} | answer(existing_text_file(near)))
        raise
    return answer(text_file)
