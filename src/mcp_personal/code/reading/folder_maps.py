"""`list_symbols` for a folder: the files that others use most, each with its main names.

A file uses another when it holds one of the other's top-level names, and also imports that file,
shares its package, or the name is so unusual that it can mean nothing else.
"""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mcp_personal.code.source_files import file_rank, grammar_of, symbols_of_files
from mcp_personal.code.symbols import TYPE_KINDS, Symbol
from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import paged
from mcp_personal.core.text import Result
from mcp_personal.search.files.traits import is_generated_file
from mcp_personal.search.programs.rg import new_scope

MAP_PAGE_FILES = 40
MAP_NAMES_PER_FILE = 8
MAX_MAPPED_FILES = 500  # So many are parsed.
MAX_USER_FILES = 2_000  # So many are read, to see what they use.
MAX_USER_CHARS = 100_000  # Of each.
MAPPED_KINDS = {*TYPE_KINDS, "function", "constant", "variable", "macro"}
# In these languages, the files of one folder see each other's names with no import.
PACKAGE_ENDINGS = (".go", ".java", ".kt", ".cs", ".swift", ".php")
FOLDER_MODULES = ("__init__", "index", "lib", "mod")  # They are imported by their folder's name.
IMPORT_LINE = re.compile(
    r"(?m)^(?:[ \t]*+(?:import|from|(?:pub )?(?:use|mod)|using|# *include|require\w*|source) .*"
    r"""|\t(?:\w+ )?"[\w./-]+"$)|(?:from |require\(|import\()['"].*"""
)
COMMENT_LINE = re.compile(r"(?m)^[ \t]*+(?://|/?\*[* ]|# ).*")
UNUSUAL_NAME = re.compile(r".*[a-z][A-Z]|.*[^_]_[^_]")  # Of several words.


@dataclass
class MappedFile:
    path: str  # Relative to the folder.
    symbols: dict[str, Symbol]  # Its top-level definitions, by name.
    users: set[str] = field(default_factory=set)
    uses_by_name: Counter[str] = field(default_factory=Counter)

    def main_names(self) -> list[str]:
        """The names that are used most. Unused ones follow, if they are public."""

        def rank(name: str) -> tuple[object, ...]:
            kind = self.symbols[name].kind
            return -self.uses_by_name[name], kind not in TYPE_KINDS, kind != "function"

        names = [n for n in self.symbols if self.uses_by_name[n] or not is_private(self.symbols[n])]
        return sorted(names or self.symbols, key=rank)[:MAP_NAMES_PER_FILE]


def is_private(symbol: Symbol) -> bool:
    is_static = re.match(r"static (?!inline)|private ", symbol.signature)
    return symbol.name.startswith("_") or bool(is_static)


def module_name(path: str) -> str:
    """The word by which other files import this one."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    is_named_by_folder = stem in FOLDER_MODULES or name.endswith(".go")
    return posixpath.basename(folder) if is_named_by_folder else stem


def start_of_file(file: Path) -> str:
    CALL.get().check()
    try:
        with open(file, encoding="utf-8", errors="replace") as text:
            return text.read(MAX_USER_CHARS)
    except OSError:
        return ""  # Parsing it will say what is wrong.


def imported_words(text: str) -> set[str]:
    return set(re.findall(r"[\w-]+", " ".join(IMPORT_LINE.findall(text))))


def most_imported(paths: Sequence[str], imports: Iterable[set[str]]) -> list[str]:
    """The files that are worth parsing, judged by the words in import lines alone."""
    counts = Counter(word for words in imports for word in words)

    def rank(path: str) -> tuple[object, ...]:
        name = module_name(path)
        # `linux/types.h` is imported no more often than the rarer of its two words.
        folder = posixpath.basename(posixpath.dirname(path))
        score = min(counts[name], counts[folder]) if namesakes[name] > 1 else counts[name]
        return file_rank(path), path.endswith((".c", ".cc", ".cpp")), -score, path.count("/"), path

    namesakes = Counter(map(module_name, paths))
    return sorted(paths, key=rank)[:MAX_MAPPED_FILES]


def top_level_symbols(symbols: Sequence[Symbol]) -> dict[str, Symbol]:
    """Those that stand in no class or function. A namespace around them does not count."""
    namespaces = {s.name for s in symbols if s.kind in ("namespace", "module")} - {"tests"}
    found: dict[str, Symbol] = {}
    for symbol in symbols:
        if symbol.kind in MAPPED_KINDS and namespaces.issuperset(symbol.owners):
            found.setdefault(symbol.name, symbol)
    return found


def parsed_files(folder: Path, paths: Iterable[str]) -> Iterator[MappedFile]:
    by_file = {os.path.join(folder, path): path for path in paths}
    written_by_hand = [file for file in by_file if not is_generated_file(file)]
    for file, symbols in symbols_of_files(written_by_hand):
        if top_level := top_level_symbols(symbols):
            yield MappedFile(by_file[file], top_level)


def used_definers(
    user: str, imports: set[str], name: str, definers: list[MappedFile]
) -> list[MappedFile]:
    """Which of the files that define `name` the file `user` takes it from."""
    if any(file.path == user for file in definers):
        return []
    folder = posixpath.dirname(user)
    neighbours = [file for file in definers if posixpath.dirname(file.path) == folder]
    if neighbours and user.endswith(PACKAGE_ENDINGS):
        return neighbours
    if imported := [file for file in definers if module_name(file.path) in imports]:
        return [file for file in imported if file in neighbours] or imported
    is_unmistakable = len(definers) == 1 and UNUSUAL_NAME.match(name)
    return definers if is_unmistakable and not is_private(definers[0].symbols[name]) else []


def count_uses(folder: Path, files: list[MappedFile], imports: dict[str, set[str]]) -> None:
    definers = defaultdict(list)
    for file in files:
        for name in file.symbols:
            definers[name].append(file)
    for user, imported in imports.items():
        words = set(re.findall(r"[\w$]+", COMMENT_LINE.sub("", start_of_file(folder / user))))
        for name in words & definers.keys():
            for file in used_definers(user, imported, name, definers[name]):
                file.users.add(user)
                file.uses_by_name[name] += 1


def folder_map_page(folder: Path, offset: int) -> Result:
    if folder == folder.parent:
        raise ToolError(f"{folder} is the whole disk. Give a project's folder, or one file.")
    paths = sorted(
        path
        for path in new_scope(folder).files()
        if (grammar := grammar_of(path, folder)) and grammar.is_code
    )
    if not paths:
        raise ToolError(
            f"{folder} holds no source file that a parser covers. tree lists its files."
        )
    users = paths[:: len(paths) // (MAX_USER_FILES + 1) + 1]
    imports = {path: imported_words(start_of_file(folder / path)) for path in users}
    files = list(parsed_files(folder, most_imported(paths, imports.values())))
    count_uses(folder, files, imports)
    if len(paths) > MAX_MAPPED_FILES:
        warn(
            f"Of {len(paths):,} source files, the {MAX_MAPPED_FILES} most imported are mapped, and "
            f"uses are counted in {len(users):,}. Give a subfolder to map all of it."
        )
    files.sort(key=lambda file: (file_rank(file.path), -len(file.users), file.path))
    entries = (
        {"file": str(folder / file.path), "used_by": len(file.users), "names": file.main_names()}
        for file in files[offset:]
    )
    return paged("files", entries, offset, MAP_PAGE_FILES)
