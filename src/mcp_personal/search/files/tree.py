"""A folder's layout, drawn to fit the reply."""

import math
import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, filterfalse, islice
from pathlib import Path
from typing import NamedTuple

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.text import Result, encode
from mcp_personal.search.programs.fd import FdListing
from mcp_personal.search.programs.patterns import absolute_path
from mcp_personal.system.processes import split_records

FOLD_WARNING_CHARS = 150
MAX_DRAWN_ENTRIES = 5_000  # More do not fit a reply, so nothing below them is worth listing.
MAX_COUNTED_ENTRIES = 20_000  # A larger tree is listed at most one level below its drawing.


class EntryCounts(NamedTuple):
    folders: int = 0
    files: int = 0
    is_whole: bool = True  # False if there may be more, below what was listed.


class FolderTree:
    """Folders by relative path, each with its names. Folders' paths and names end with a slash."""

    def __init__(self, paths: Iterable[str], listed_depth: float) -> None:
        self.listed_depth = listed_depth
        self.names: dict[str, list[str]] = defaultdict(list, {"": []})
        for path in paths:
            cut = path.rfind("/", 0, -1) + 1
            self.names[path[:cut]].append(path[cut:])
        self.counts: dict[str, EntryCounts] = {}
        for folder in sorted(self.names, key=len, reverse=True):
            inner = [self.counts_in(path) for path in self.subfolders(folder)]
            self.counts[folder] = EntryCounts(
                folders=len(inner) + sum(counts.folders for counts in inner),
                files=len(self.names[folder]) - len(inner) + sum(counts.files for counts in inner),
                is_whole=all(counts.is_whole for counts in inner),
            )

    def counts_in(self, folder: str) -> EntryCounts:
        if folder in self.counts:
            return self.counts[folder]
        return EntryCounts(is_whole=folder.count("/") < self.listed_depth)

    def subfolders(self, folder: str) -> list[str]:
        return [folder + name for name in self.names.get(folder, ()) if name[-1] == "/"]

    def end_of_chain(self, path: str) -> str:
        """Folders that hold only one folder are drawn as one: `java/com/google/`."""
        while len(self.names.get(path, ())) == 1 and self.subfolders(path):
            path = self.subfolders(path)[0]
        return path

    def drawn_subfolders(self, folder: str) -> list[str]:
        return [self.end_of_chain(path) for path in self.subfolders(folder)]

    def levels(self, depth: float) -> list[list[str]]:
        """The folders that are open in a drawing of this depth, level by level."""
        levels = [[""]]
        while levels[-1] and len(levels) < depth:
            inner = (path for folder in levels[-1] for path in self.drawn_subfolders(folder))
            levels.append([path for path in inner if path in self.names])
        return levels

    def summary(self, folder: str) -> str:
        counts = self.counts_in(folder)
        mark = "" if counts.is_whole else "+"
        parts = []
        for count, noun in ((counts.folders, "folder"), (counts.files, "file")):
            if count:
                plural = "s" if count > 1 or mark else ""
                parts.append(f"{count}{mark} {noun}{plural}")
        if parts:
            return f" ({', '.join(parts)})"
        return "" if counts.is_whole else " (not listed)"

    def cost(self, folder: str, level: int) -> int:
        """At most how many characters of the reply it takes to open a folder."""
        names = [name for name in self.names[folder] if name[-1] != "/"]
        names += [p.removeprefix(folder) + self.summary(p) for p in self.drawn_subfolders(folder)]
        return len(encode("".join(names).replace("\n", r"\n"))) + len(names) * (4 * level + 6)

    def folders_that_fit(self, levels: list[list[str]], room: float) -> set[str]:
        """The folders that fit into `room`: the shallowest, and among those the smallest."""
        shown = {""}
        room -= self.cost("", 0)
        for level, folders in enumerate(levels[1:], 1):
            for folder in sorted(folders, key=lambda folder: (len(self.names[folder]), folder)):
                room += len(self.summary(folder)) - self.cost(folder, level)
                if room < 0:
                    return shown
                shown.add(folder)
        return shown

    def lines(self, shown: set[str], folder: str = "", indent: str = "") -> Iterator[str]:
        names = sorted(self.names[folder], key=lambda name: (name[-1] != "/", name.lower(), name))
        for name in names:
            is_last = name is names[-1]
            path = self.end_of_chain(folder + name)
            label = path.removeprefix(folder).replace("\n", r"\n")
            if path not in shown and name[-1] == "/":
                label += self.summary(path)
            yield indent + ("└── " if is_last else "├── ") + label
            if path in shown:
                yield from self.lines(shown, path, indent + ("    " if is_last else "│   "))

    def totals(self, open_folders: list[str]) -> Result:
        """How many folders and files a drawing has, if it is not folded to fit the reply."""
        folders = files = 0
        for folder in open_folders:
            inner = self.drawn_subfolders(folder)
            folders += sum(path.count("/") - folder.count("/") for path in inner)
            files += len(self.names[folder]) - len(inner)
        return {"directories": folders, "files": files}


def down_to(listing: FdListing, depth: int) -> FdListing:
    return listing._replace(filters=[f"--max-depth={depth}"]) if depth else listing


def with_folder_slashes(listing: FdListing, paths: list[str]) -> list[str]:
    """The paths with a slash after each folder, which fd before 8.4 does not print."""
    if any(path.endswith("/") for path in paths):
        return paths
    return [f"{p}/" if os.path.isdir(absolute_path(listing.root, p)) else p for p in paths]


def links_among(root: Path, paths: list[str]) -> set[str]:
    """Reading each folder once more is far quicker than a second walk, or a `stat` of each path."""
    links: set[str] = set()
    for folder in {path[: path.rfind("/") + 1] for path in paths if path[-1] != "/"}:
        with suppress(OSError), os.scandir(os.path.join(root, folder)) as entries:
            links.update(folder + entry.name for entry in filter(os.DirEntry.is_symlink, entries))
    return links.intersection(paths)


def paths_warning_of_links(listing: FdListing) -> list[str]:
    """A listing's paths, and a warning if it leaves links out."""
    if listing.walk.follow_links:
        return list(split_records(listing.run()))
    paths = list(split_records(listing._replace(types=[*listing.types, "symlink"]).run()))
    links = links_among(listing.root, paths)
    named = [absolute_path(listing.root, path) for path in sorted(links)]
    if "file" not in listing.types:
        named = list(filter(os.path.isdir, named))
    if named:
        count = f" ({len(named):,} in all)" if named[1:] else ""
        warn(f"Links such as {named[0]} are left out{count}. To show them, set follow_links=true.")
    return list(filterfalse(links.__contains__, paths))


def list_tree(listing: FdListing, depth: int) -> FolderTree:
    """List below `depth` too, for the counts at its edge, as far as the tree's size allows."""
    paths = paths_warning_of_links(down_to(listing, depth))
    listed_depth = depth or math.inf
    if depth and len(paths) < MAX_DRAWN_ENTRIES:
        paths = list(islice(split_records(listing.run()), MAX_COUNTED_ENTRIES))
        listed_depth = math.inf
        if len(paths) == MAX_COUNTED_ENTRIES:
            paths = list(split_records(down_to(listing, depth + 1).run()))
            listed_depth = depth + 1
    return FolderTree(with_folder_slashes(listing, paths), listed_depth)


def draw_tree(listing: FdListing, depth: int) -> Result:
    """The layout of a listing down to `depth`, or all of it for 0, folded to fit the reply."""
    layout = list_tree(listing, depth)
    levels = layout.levels(depth or math.inf)
    open_folders = [folder for level in levels for folder in level]
    result = {"tree": str(listing.root), **layout.totals(open_folders)}
    room = CALL.get().room(result) - FOLD_WARNING_CHARS
    shown = layout.folders_that_fit(levels, room)
    lines = list(layout.lines(shown))
    fitting = bisect_right(list(accumulate(len(encode(line)) for line in lines)), room)
    if fitting < len(lines):
        lines[fitting:] = [f"... {len(lines) - fitting} more"]
        result["truncated"] = True
        warn('The top level alone is too long. Page through it with search_files, flags="-d 1".')
    elif len(shown) < len(open_folders):
        result["truncated"] = True
        warn("Some folders are folded into counts. To see inside one, pass it as path.")
    return result | {"tree": "\n".join([str(listing.root), *lines])}
