"""A folder's layout, drawn to fit the reply."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from mcp_personal.core.text import encode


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
        parts = [f"{count} {noun}{'s' * (count > 1)}" for count, noun in counts if count]
        return f" ({', '.join(parts)})" if parts else ""

    def cost(self, folder: str) -> int:
        """At most how many characters of the reply it takes to unfold a folder."""
        names = self.names[folder]
        text = len(encode("".join(names).replace("\n", r"\n")))
        summaries = sum(len(self.summary(path)) for path in self.subfolders(folder))
        return text + summaries + len(names) * (4 * folder.count("/") + 6)

    def unfolded(self, room: float) -> set[str]:
        """The folders that fit into `room`: the shallowest, and among those the smallest."""
        shown = set()
        for folder in sorted(self.names, key=lambda f: (f.count("/"), len(self.names[f]), f)):
            room -= self.cost(folder) - len(self.summary(folder)) * bool(folder)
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
