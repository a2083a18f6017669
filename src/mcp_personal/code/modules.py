"""Where a file stands in its project: its repository, folders, package or crate, and module."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mcp_personal.code.languages.table import GRAMMAR_BY_ENDING
from mcp_personal.search.programs.rg import SearchScope, new_scope
from mcp_personal.system.paths import is_allowed

MODULE_FILE_END = r"(?:/(?:__init__|index|mod))?\.\w+"
PACKAGE_HEAD_CHARS = 20_000
GO_PACKAGE = r"(?m)^package (\w+)"
CRATE_NAME = r"""(?m)^\[package\][^[]*?^name\s*=\s*["']([\w-]+)"""


def declared_name(file: Path, regex: str) -> list[str]:
    """What the start of a file gives for the regex's group, if anything."""
    with suppress(OSError):
        if file.is_file() and is_allowed(file):
            with open(file, encoding="utf-8-sig", errors="replace") as text:
                return re.findall(regex, text.read(PACKAGE_HEAD_CHARS))[:1]
    return []


def module_names(file: Path) -> tuple[str, ...]:
    """Outermost first. A Go package or a Rust crate need not be named as its folder is."""
    names = list(file.parent.parts)
    if file.suffix == ".go":
        names += declared_name(file, GO_PACKAGE)
    elif file.suffix == ".rs" and "src" in names:
        below_crate = len(names) - 1 - names[::-1].index("src")
        manifest = Path(*names[:below_crate], "Cargo.toml")
        names[below_crate:below_crate] = declared_name(manifest, CRATE_NAME)
    return tuple(name.replace("-", "_") for name in [*names, file.name.partition(".")[0]])


def files_called(paths: Iterable[str], typed: str) -> list[str]:
    """The source files that `cart.py`, or a module's name such as `shop.cart`, may stand for."""
    module = re.escape(re.sub(r"\.|::", "/", typed))
    is_named = re.compile(rf"(?:^|/)(?:{re.escape(typed)}|{module}{MODULE_FILE_END})$").search
    return [path for path in filter(is_named, paths) if is_code_name(path)]


def is_code_name(path: str) -> bool:
    grammar = GRAMMAR_BY_ENDING.get(Path(path).suffix)
    return bool(grammar and grammar.is_code)


def repository_of(folder: Path) -> Path:
    """The repository around a folder, since what its code uses may be defined beside it."""
    for candidate in (folder, *folder.parents):
        if candidate in (Path.home(), candidate.parent) or not is_allowed(candidate):
            break
        if (candidate / ".git").exists():
            return candidate
    return folder


def whole_project(searched: SearchScope) -> SearchScope:
    if searched.named and searched.root in (Path.home(), searched.root.parent):
        return searched  # A file that lies there is not part of a project.
    return new_scope(repository_of(searched.root))
