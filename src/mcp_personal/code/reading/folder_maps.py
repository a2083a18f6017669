"""`list_symbols` for a folder: the files that others use most, each with its main names."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import ceil
from pathlib import Path

from mcp_personal.code.reading.file_uses import (
    MappedFile,
    count_uses,
    imported_words,
    module_name,
    private_names,
    start_of_file,
)
from mcp_personal.code.source_files import file_rank, grammar_of, symbols_of_files
from mcp_personal.code.symbols import TEST_MODULES, TYPE_KINDS, Symbol
from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import paged
from mcp_personal.core.text import Result
from mcp_personal.search.files.traits import is_generated_file
from mcp_personal.search.programs.rg import new_scope

MAP_PAGE_FILES = 40
MAP_NAMES_PER_FILE = 8
MAX_MAPPED_FILES = 500  # So many are parsed.
MAX_USER_FILES = 2_000  # So many are read, to see what they use.
MAPPED_KINDS = {*TYPE_KINDS, "function", "constant", "variable", "macro"}


def most_imported(paths: Sequence[str], imports: Iterable[set[str]]) -> list[str]:
    """The files that are worth parsing, judged by the words in import lines alone."""
    counts = Counter(word for words in imports for word in words)
    namesakes = Counter(map(module_name, paths))

    def rank(path: str) -> tuple[object, ...]:
        name = module_name(path)
        score = counts[name]
        if namesakes[name] > 1:  # `net/types.h` is imported no more often than the word `net`.
            score = min(score, counts[posixpath.basename(posixpath.dirname(path))])
        is_never_included = path.endswith((".c", ".cc", ".cpp"))
        return file_rank(path), is_never_included, -score, path.count("/"), path

    return sorted(paths, key=rank)[:MAX_MAPPED_FILES]


def top_level_symbols(symbols: Sequence[Symbol]) -> dict[str, Symbol]:
    """Those that stand in no class or function. A namespace around them does not count."""
    namespaces = {s.name for s in symbols if s.kind in ("namespace", "module")} - TEST_MODULES
    found: dict[str, Symbol] = {}
    for symbol in symbols:
        if symbol.kind in MAPPED_KINDS and namespaces.issuperset(symbol.owners):
            found.setdefault(symbol.name, symbol)
    found.pop("_", None)  # It stands for no name.
    return found


def mapped_files(folder: Path, paths: Iterable[str]) -> Iterator[MappedFile]:
    path_of_file = {str(folder / path): path for path in paths}
    written_by_hand = [file for file in path_of_file if not is_generated_file(file)]
    for file, symbols in symbols_of_files(written_by_hand):
        if top_level := top_level_symbols(symbols):
            private = private_names(file, start_of_file(Path(file)), top_level)
            yield MappedFile(path_of_file[file], top_level, private)


def main_names(file: MappedFile) -> list[str]:
    """The names that are used most. Unused ones follow if they are public, types first."""

    def rank(name: str) -> tuple[object, ...]:
        kind = file.symbols[name].kind
        return -file.uses_by_name[name], kind not in TYPE_KINDS, kind != "function"

    names = [n for n in file.symbols if file.uses_by_name[n] or n not in file.private_names]
    return sorted(names or file.symbols, key=rank)[:MAP_NAMES_PER_FILE]


def source_paths(folder: Path) -> list[str]:
    if folder == folder.parent:
        raise ToolError(f"{folder} is the whole disk. Give a project's folder, or one file.")
    grammars = {path: grammar_of(path, folder) for path in new_scope(folder).files()}
    paths = sorted(path for path, grammar in grammars.items() if grammar and grammar.is_code)
    if not paths:
        raise ToolError(
            f"{folder} holds no source file that a parser covers. tree lists its files."
        )
    return paths


def folder_map_page(folder: Path, offset: int) -> Result:
    paths = source_paths(folder)
    users = paths[:: ceil(len(paths) / MAX_USER_FILES)]
    imports = {path: imported_words(start_of_file(folder / path)) for path in users}
    files = list(mapped_files(folder, most_imported(paths, imports.values())))
    count_uses(folder, files, imports)
    if len(paths) > MAX_MAPPED_FILES:
        warn(
            f"Of {len(paths):,} source files, the {MAX_MAPPED_FILES} most imported are mapped, and "
            f"uses are counted in {len(users):,}. Give a subfolder to map all of it."
        )
    files.sort(key=lambda file: (file_rank(file.path), -len(file.users), file.path))
    entries = (
        {"file": str(folder / file.path), "used_by": len(file.users), "names": main_names(file)}
        for file in files[offset:]
    )
    return paged("files", entries, offset, MAP_PAGE_FILES)
