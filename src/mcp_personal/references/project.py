"""The files that imports can lead to, for the length of one call."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mcp_personal.code.finding.mentions import numbered_lines, regex_in_any_encoding
from mcp_personal.code.modules import whole_project
from mcp_personal.code.source_files import file_rank, source_text
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.programs.slow_property import SlowProperty
from mcp_personal.system.paths import is_allowed

MAX_SHAPED_LINE_CHARS = 400  # A regex could take very long on a minified line.
MAX_RESOLVED_BYTES = 1_000_000  # A larger file is only searched for the name.


LinesByFile = dict[str, dict[int, str]]


class SourceModule(NamedTuple):
    """A module or package of the project."""

    location: str  # A file, a folder or a dotted name: only its language reads this.
    files: tuple[str, ...] = ()
    name: str = ""  # Where one folder can hold several packages.


def folders_above(path: str) -> Iterator[str]:
    return (folder.as_posix() for folder in Path(path).parents)


def joined_path(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts))


def closest_paths(paths: Iterable[str], importer: str) -> list[str]:
    """Those that share the most folders with `importer`."""
    folders = list(folders_above(importer))
    by_distance = defaultdict(list)
    for path in paths:
        by_distance[sum(path.startswith(f"{folder}/") for folder in folders)].append(path)
    return by_distance[max(by_distance, default=0)]


def lines_matching(scope: SearchScope, regex: str) -> LinesByFile:
    """By absolute path: a project's own source first, and its tests last."""
    found = sorted(numbered_lines(scope, regex), key=lambda pair: (file_rank(pair[0]), pair[0]))
    root = scope.root.as_posix()
    return {posixpath.join(root, path): dict(lines) for path, lines in found}


def any_line_fits(lines: Iterable[str], shape: re.Pattern[str]) -> bool:
    return any(len(line) < MAX_SHAPED_LINE_CHARS and shape.search(line) for line in lines)


class ProjectFiles:
    """Paths are absolute, with `/` on every system. Each is listed or read once at most."""

    def __init__(self, searched: SearchScope) -> None:
        self.searched = searched
        self.whole = whole_project(searched)
        self.root = self.whole.root.as_posix()
        self.texts: dict[str, str] = {}
        self.listings: dict[str, frozenset[str]] = {}
        self.matches: dict[str, list[str]] = {}
        self.mentions: dict[tuple[str, bool], LinesByFile] = {}
        self.includes: dict[str, list[str]] = {}  # The headers that each C file names.
        self.definers: dict[str, list[str]] = {}  # The C files that may define each name.

    @property
    def is_all_searched(self) -> bool:
        return self.searched.root == self.whole.root and self.searched.named is None

    def is_under_path(self, path: str) -> bool:
        return self.searched.named is None and Path(path).is_relative_to(self.searched.root)

    def lines_with(self, name: str, everywhere: bool = False) -> LinesByFile:
        """The lines that hold a name: under the caller's path, or else in the whole project."""
        everywhere = everywhere or self.is_all_searched
        if (name, everywhere) not in self.mentions:
            scope = self.whole if everywhere else self.searched
            self.mentions[name, everywhere] = lines_matching(scope, regex_in_any_encoding(name))
        return self.mentions[name, everywhere]

    def was_searched_for(self, name: str) -> bool:
        return (name, True) in self.mentions

    @SlowProperty
    def by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self.whole.files():
            paths[path.rpartition("/")[2]].append(posixpath.join(self.root, path))
        return paths

    @SlowProperty
    def folders(self) -> set[str]:
        return {path.rpartition("/")[0] for paths in self.by_name.values() for path in paths}

    def ending_with(self, tail: str) -> list[str]:
        """The files whose path ends with these folders and this name."""
        named = self.by_name.get(tail.rpartition("/")[2], [])
        return sorted(path for path in named if path.endswith(f"/{tail}"))

    def matching(self, regex: str) -> list[str]:
        if regex not in self.matches:
            found = self.whole.files_with([regex])
            self.matches[regex] = sorted(posixpath.join(self.root, path) for path in found)
        return self.matches[regex]

    def names_in(self, folder: str) -> frozenset[str]:
        if folder not in self.listings:
            self.listings[folder] = frozenset()
            with suppress(OSError, ValueError):
                if is_allowed(folder):
                    self.listings[folder] = frozenset(os.listdir(folder))
        return self.listings[folder]

    def has_file(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        return name in self.names_in(folder) and os.path.isfile(path)

    def first_file(self, paths: Iterable[str]) -> str | None:
        return next(filter(self.has_file, paths), None)

    def file_above(self, path: str, name: str) -> str | None:
        """The nearest file of that name in the folders above `path`, such as its `go.mod`."""
        return self.first_file(posixpath.join(folder, name) for folder in folders_above(path))

    def text(self, path: str) -> str:
        """Empty for a file that is too large, unreadable or outside the allowed folders."""
        if path not in self.texts:
            self.texts[path] = ""
            with suppress(OSError, ValueError):
                is_readable = is_allowed(path) and os.path.isfile(path)
                if is_readable and os.path.getsize(path) <= MAX_RESOLVED_BYTES:
                    self.texts[path] = source_text(Path(path).read_bytes())
        return self.texts[path]
