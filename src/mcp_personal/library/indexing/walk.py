"""Finding the library's files."""

import os
from collections import Counter, deque
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from mcp_personal.core.calls import CALL, warn
from mcp_personal.documents.formats import FORMATS
from mcp_personal.library.config import Config
from mcp_personal.library.store.records import FileVersion, stamp_of
from mcp_personal.library.store.schema import Index
from mcp_personal.system.paths import is_allowed

HIDDEN_PREFIXES = (b".", b"~$")  # Office locks an open file with the second.


@dataclass
class LibraryWalk:
    """The documents of a library, found with one `stat` each."""

    config: Config
    known_folders: dict[bytes, str]
    files: set[FileVersion] = field(default_factory=set)
    folders: dict[bytes, str] = field(default_factory=dict)
    out_of_reach: list[bytes] = field(default_factory=list)
    visited: set[str] = field(default_factory=set)
    pending: deque[bytes] = field(default_factory=deque)

    other_types: Counter[str] = field(default_factory=Counter)  # Readable, but not chosen.

    @cached_property
    def roots(self) -> list[bytes]:
        return sorted(map(os.fsencode, self.config.library_paths))

    def run(self) -> None:
        self.pending.extend(self.roots)
        while self.pending:
            CALL.get().check()
            folder = self.pending.popleft()
            try:
                self.enter(folder)
            except OSError as error:
                self.skip(folder, error.strerror)

    def skip(self, path: bytes, reason: str | None) -> None:
        self.out_of_reach.append(path)
        warn(
            f"Cannot read {os.fsdecode(path)}: {reason}. Check the path, its drive and its "
            "permissions. Whatever was indexed there is kept."
        )

    def enter(self, folder: bytes) -> None:
        if folder in self.roots and not is_allowed(folder):  # It has since become a link.
            self.skip(folder, "it leaves the allowed folders")
            return
        status = os.stat(folder)
        identity = f"{status.st_dev}:{status.st_ino}"
        if identity in self.visited:
            return
        self.visited.add(identity)
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(HIDDEN_PREFIXES)]
        # An emptied folder is still the same folder. A bare mount point is another.
        if entries:
            self.folders[folder] = identity
        elif self.known_folders.get(folder, identity) != identity:
            self.skip(folder, "it looks like an empty mount point (if not, put any file in it)")
        for entry in sorted(entries, key=attrgetter("name")):
            try:
                self.visit(entry)
            except OSError as error:
                self.skip(entry.path, error.strerror)

    def visit(self, entry: os.DirEntry[bytes]) -> None:
        _, dot, ending = entry.name.decode("latin-1").lower().rpartition(".")
        is_chosen = dot and ending in self.config.file_types
        if entry.is_dir(follow_symlinks=False):
            self.pending.appendleft(entry.path)
        elif entry.is_symlink() and not is_allowed(entry.path):
            self.out_of_reach.append(entry.path)
            warn(f"Skipped the link {os.fsdecode(entry.path)}: it leaves the allowed folders.")
        elif is_chosen and entry.is_file():
            self.files.add(FileVersion(entry.path, stamp_of(entry.stat())))
        elif entry.is_dir():  # Links go last, so that a folder is known by its own name.
            here, target = map(os.path.realpath, (os.path.dirname(entry.path), entry.path))
            if not is_within(here, target):  # A link upwards would take in the whole disk.
                self.pending.append(entry.path)
        elif entry.path in self.known_folders and entry.is_symlink():
            self.skip(entry.path, "the folder that it links to is missing")
        elif dot and ending in FORMATS and not is_chosen:
            self.other_types[ending] += 1


def walk_library(db: Index) -> LibraryWalk:
    walk = LibraryWalk(db.config, dict(db.execute("SELECT path, identity FROM folders")))
    walk.run()
    if walk.other_types:
        kinds = ", ".join(f"{count} {ending}" for ending, count in walk.other_types.most_common())
        warn(f"Files of other types are not indexed: {kinds}. --file-types adds them.")
    with db:
        for folder in walk.known_folders.keys() - walk.folders.keys():
            if is_within(folder, *walk.roots) and not is_within(folder, *walk.out_of_reach):
                db.execute("DELETE FROM folders WHERE path = ?", [folder])
        changed = walk.folders.items() - walk.known_folders.items()
        db.executemany("REPLACE INTO folders VALUES (?, ?)", changed)
    return walk


def is_within(path: bytes, *folders: bytes) -> bool:
    prefixes = tuple(os.path.join(folder, b"") for folder in folders)
    return path in folders or path.startswith(prefixes)
