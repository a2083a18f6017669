"""A folder's layout, drawn to fit the reply."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.text import Result, encode
from mcp_personal.search.programs.fd import FdListing
from mcp_personal.search.programs.patterns import absolute_path

FOLD_WARNING_CHARS = 150


@dataclass
class FolderTree:
    """Folders by relative path, each with its names. Folders' paths and names end with a slash."""

    names: dict[str, list[str]]
    counts: dict[str, tuple[int, int]] = field(default_factory=dict)

    @classmethod
    def of(cls, paths: Iterable[str]) -> "FolderTree":
        tree = cls(defaultdict(list, {"": []}))
        for path in paths:
            cut = path.rfind("/", 0, -1) + 1
            tree.names[path[:cut]].append(path[cut:])
        for folder in sorted(tree.names, key=len, reverse=True):
            inner = [tree.counts.get(path, (0, 0)) for path in tree.subfolders(folder)]
            files = len(tree.names[folder]) - len(inner) + sum(count for _, count in inner)
            tree.counts[folder] = (len(inner) + sum(count for count, _ in inner), files)
        return tree

    def subfolders(self, folder: str) -> list[str]:
        return [folder + name for name in self.names[folder] if name[-1] == "/"]

    def summary(self, folder: str) -> str:
        counts = zip(self.counts.get(folder, (0, 0)), ("folder", "file"), strict=True)
        parts = [f"{count} {noun}{'s' if count > 1 else ''}" for count, noun in counts if count]
        return f" ({', '.join(parts)})" if parts else ""

    def cost(self, folder: str) -> int:
        """At most how many characters of the reply it takes to unfold a folder."""
        names = self.names[folder]
        text = len(encode("".join(names).replace("\n", r"\n")))
        summaries = sum(len(self.summary(path)) for path in self.subfolders(folder))
        return text + summaries + len(names) * (4 * folder.count("/") + 6)

    def folders_that_fit(self, room: float) -> set[str]:
        """The folders that fit into `room`: the shallowest, and among those the smallest."""
        shown = set()
        for folder in sorted(self.names, key=lambda f: (f.count("/"), len(self.names[f]), f)):
            room -= self.cost(folder)
            if folder:
                room += len(self.summary(folder))
            if room < 0 and folder:
                break
            shown.add(folder)
        return shown

    def lines(self, shown: set[str], folder: str = "", indent: str = "") -> Iterator[str]:
        names = sorted(self.names[folder], key=lambda name: (name[-1] != "/", name.lower(), name))
        for name in names:
            path, last = folder + name, name is names[-1]
            summary = "" if path in shown else self.summary(path)
            yield indent + ("└── " if last else "├── ") + name.replace("\n", r"\n") + summary
            if path in shown:
                yield from self.lines(shown, path, indent + ("    " if last else "│   "))


def tree_paths(listing: FdListing) -> list[str]:
    """A listing in which each folder ends with a slash, which fd before 8.4 does not print."""
    paths = listing.paths()
    if any(path.endswith("/") for path in paths):
        return paths
    return [f"{p}/" if os.path.isdir(absolute_path(listing.root, p)) else p for p in paths]


def warn_of_links(listing: FdListing) -> None:
    links = [absolute_path(listing.root, p) for p in listing._replace(types=["symlink"]).paths()]
    if "file" not in listing.types:
        links = list(filter(os.path.isdir, links))
    if links:
        count = f" ({len(links):,} in all)" if links[1:] else ""
        warn(f"Links such as {links[0]} are left out{count}. To show them, set follow_links=true.")


def draw_tree(listing: FdListing) -> Result:
    """The layout of a listing, folded to fit the reply."""
    layout = FolderTree.of(tree_paths(listing))
    if not listing.walk.follow_links:
        warn_of_links(listing)
    folders, files = layout.counts[""]
    result = {"tree": str(listing.root), "directories": folders, "files": files}
    room = CALL.get().room(result) - FOLD_WARNING_CHARS
    shown = layout.folders_that_fit(room)
    lines = list(layout.lines(shown))
    fitting = bisect_right(list(accumulate(len(encode(line)) for line in lines)), room)
    if fitting < len(lines):
        lines[fitting:] = [f"... {len(lines) - fitting} more"]
        result["truncated"] = True
        warn('The top level alone is too long. Page through it with search_files, flags="-d 1".')
    elif len(shown) < len(layout.names):
        result["truncated"] = True
        warn("Some folders are folded into counts. To see inside one, pass it as path.")
    return result | {"tree": "\n".join([str(listing.root), *lines])}
