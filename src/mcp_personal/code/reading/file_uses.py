"""Which files use which, judged by names and import lines alone.

One file uses another when it holds one of the other's top-level names, and also imports it, shares
its package, or the name is so unusual that it can mean nothing else.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mcp_personal.code.symbols import Symbol
from mcp_personal.core.calls import CALL

MAX_USER_CHARS = 100_000  # So much of a file is read, to see what it uses.
# In these languages, the files of one folder see each other's names with no import.
PACKAGE_ENDINGS = (".go", ".java", ".kt", ".cs", ".swift", ".php")
FOLDER_MODULES = ("__init__", "index", "lib", "mod")  # They are imported by their folder's name.
IMPORT_LINE = (
    r"(?m)^(?:[ \t]*+(?:pub )?use [^;\n]*\{[^;]*"  # Rust's may take several lines.
    r"|[ \t]*+(?:import|from|(?:pub )?(?:use|mod)|using|# *include|require\w*|source) .*"
    r"""|\t(?:\w+ )?"[\w./-]+"$)|(?:from |require\(|import\()['"].*"""
)
COMMENT_LINE = r"(?m)^[ \t]*+(?://|/?\*[* ]|# |#include).*"
UNUSUAL_NAME = r".*[a-z][A-Z]|.*[^_]_[^_]"  # Of several words.


@dataclass(eq=False)
class MappedFile:
    path: str  # Relative to the folder.
    symbols: dict[str, Symbol]  # Its top-level definitions, by name.
    private_names: set[str]
    users: set[str] = field(default_factory=set)
    uses_by_name: Counter[str] = field(default_factory=Counter)

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)


def module_name(path: str) -> str:
    """The word by which other files import this one."""
    *folders, name = path.split("/")
    stem = name.partition(".")[0]
    if stem in FOLDER_MODULES or name.endswith(".go"):
        return next((folder for folder in reversed(folders) if folder != "src"), "")
    return stem


def start_of_file(file: Path) -> str:
    CALL.get().check()
    try:
        with open(file, encoding="utf-8", errors="replace") as text:
            return text.read(MAX_USER_CHARS)
    except OSError:
        return ""  # Parsing it will say what is wrong.


def imported_words(text: str) -> set[str]:
    """The words of the import lines. Rust's `grep_regex` may be the folder `regex`."""
    imports = " ".join(re.findall(IMPORT_LINE, text))
    crate_ends = re.findall(r"use \w+_(\w+)::", imports)
    return {*re.findall(r"[\w-]+", imports), *crate_ends}


def used_names(text: str, imports: set[str]) -> set[str]:
    """The words of the code. One that follows a dot counts only if an import stands before it."""
    code = re.sub(COMMENT_LINE, "", text)
    names = set()
    for dotted in set(re.findall(r"[\w$.]+", code)):
        first, *rest = dotted.split(".")
        names.update([first, *rest] if first in imports else [first])
    return names


def private_names(path: str, text: str, symbols: Mapping[str, Symbol]) -> set[str]:
    """The top-level names that the file keeps to itself, or to its package."""
    if path.endswith(".go"):
        return {name for name in symbols if not name[0].isupper()}
    if path.endswith(".rs"):
        return {
            n for n, symbol in symbols.items() if not symbol.signature.startswith(("pub", "macro"))
        }
    if re.search(r"(?m)^export ", text) and not path.endswith("sh"):
        exports = re.findall(r"(?m)^export (?:default .*|(?:type )?\{[^}]*)", text)
        listed = set(re.findall(r"[\w$]+", " ".join(exports)))
        return {n for n, symbol in symbols.items() if "export " not in symbol.signature} - listed
    hidden = re.compile(r"static (?!inline)|private ")
    return {n for n, symbol in symbols.items() if n[0] == "_" or hidden.match(symbol.signature)}


def used_definers(
    user: str, imports: set[str], name: str, definers: list[MappedFile]
) -> list[MappedFile]:
    """Of the files that define `name`, those from which the file `user` may take it."""
    if any(file.path == user for file in definers):
        return []
    neighbours = [file for file in definers if file.folder == posixpath.dirname(user)]
    if neighbours and user.endswith(PACKAGE_ENDINGS):
        return neighbours
    public = [file for file in definers if name not in file.private_names]
    if imported := [file for file in public if module_name(file.path) in imports]:
        # `../context` is above the user. A file elsewhere would have its folder named too.
        named = [file for file in imported if posixpath.basename(file.folder) in imports]
        above = [file for file in imported if user.startswith(file.folder)]
        return named or sorted(above, key=lambda file: file.folder)[-1:] or imported
    if len(public) != 1:
        return []
    # A package often offers its modules' types as its own: `httpx.Client`.
    is_type_of_package = name[0].isupper() and not imports.isdisjoint(public[0].folder.split("/"))
    return public if is_type_of_package or re.match(UNUSUAL_NAME, name) else []


def count_uses(folder: Path, files: list[MappedFile], imports: Mapping[str, set[str]]) -> None:
    """Fill in the users of `files`. `imports` has the imported words of each possible user."""
    definers = defaultdict(list)
    for file in files:
        for name in file.symbols:
            definers[name].append(file)
    for user, imported in imports.items():
        for name in definers.keys() & used_names(start_of_file(folder / user), imported):
            for file in used_definers(user, imported, name, definers[name]):
                file.users.add(user)
                file.uses_by_name[name] += 1
