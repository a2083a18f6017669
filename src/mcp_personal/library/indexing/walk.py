"""Finding the library's files."""

import os
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path

from mcp_personal.containers.input_files import CONTAINER_FAMILIES, InputFile
from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.file_kinds import KIND_BY_ENDING, FileKind, ending_of, endings_in
from mcp_personal.core.text import brief
from mcp_personal.documents.formats import has_reader
from mcp_personal.library.config import Config, indexable_endings
from mcp_personal.library.store.rows import FileVersion, stamp_of
from mcp_personal.library.store.schema import Index
from mcp_personal.system.paths import is_allowed
from mcp_personal.system.placeholders import is_skipped_placeholder

HIDDEN_PREFIXES = (b".", b"~$")  # Office locks an open file with the second.


@dataclass
class LibraryWalk:
    """The documents of a library, found with one `stat` each."""

    config: Config
    known_folders: dict[bytes, str]
    reads_pictures: bool
    files: set[FileVersion] = field(default_factory=set)
    containers: set[FileVersion] = field(default_factory=set)  # A mail is in `files` too.
    placeholders: set[FileVersion] = field(default_factory=set)
    passed_over: set[bytes] = field(
        default_factory=set
    )  # Files that are there, but not to be read.
    left_out: Counter[str] = field(default_factory=Counter)  # Those not chosen, by ending.
    folders: dict[bytes, str] = field(default_factory=dict)
    out_of_reach: list[bytes] = field(default_factory=list)
    visited: set[str] = field(default_factory=set)
    pending: deque[bytes] = field(default_factory=deque)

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
        if entry.is_dir(follow_symlinks=False):
            self.pending.appendleft(entry.path)
        elif entry.is_symlink() and not is_allowed(entry.path):
            self.out_of_reach.append(entry.path)
            warn(f"Skipped the link {os.fsdecode(entry.path)}: it leaves the allowed folders.")
        elif entry.is_file():
            if kind := self.choose(entry.path):
                self.add_file(entry, kind)
        elif entry.is_dir():  # Links go last, so that a folder is known by its own name.
            here, target = map(os.path.realpath, (os.path.dirname(entry.path), entry.path))
            if not is_within(here, target):  # A link upwards would take in the whole disk.
                self.pending.append(entry.path)
        elif entry.path in self.known_folders and entry.is_symlink():
            self.skip(entry.path, "the folder that it links to is missing")

    def choose(self, path: bytes) -> FileKind | None:
        """The kind of a file that is to be indexed. Any other file is counted as left out."""
        name = os.fsdecode(path.rpartition(os.sep.encode())[2])
        ending = ending_of(name)
        kind = KIND_BY_ENDING.get(ending)
        if not kind or kind.family == "compressed":  # Such as report.txt.gz, which is a text.
            kind = InputFile(Path(name)).kind
            ending = kind.name if kind else ending
        is_readable = kind and (kind.family != "picture" or self.reads_pictures)
        if is_readable and ending in self.config.file_types:
            return kind
        self.passed_over.add(path)
        self.left_out[ending] += 1
        return None

    def add_file(self, entry: os.DirEntry[bytes], kind: FileKind) -> None:
        file = FileVersion(entry.path, stamp_of(entry.stat()))
        if is_skipped_placeholder(entry.stat()):
            self.placeholders.add(file)
            self.passed_over.add(file.path)
            return
        if kind.family in CONTAINER_FAMILIES:
            self.containers.add(file)
        if has_reader(kind):
            self.files.add(file)

    def warn_of_left_out(self) -> None:
        """Only one who asks for every type is told of files that cannot be indexed at all."""
        chosen, pictures = self.config.file_types, endings_in("picture")
        groups: defaultdict[str, list[str]] = defaultdict(list)
        for ending, count in self.left_out.most_common():
            counted = f"{count:,} {ending or 'with no ending'}"
            if ending in chosen and ending in pictures:
                groups["Pictures are not indexed: {}. --ocr adds them."].append(counted)
            elif ending in indexable_endings() and ending not in pictures:
                groups["Files of other types are not indexed: {}. --file-types adds them."].append(
                    counted
                )
            elif chosen == indexable_endings():
                groups["Files of types that the library cannot read: {}."].append(counted)
        for message, counts in groups.items():
            warn(message.format(brief(", ".join(counts), 200)))


def walk_library(db: Index, reads_pictures: bool) -> LibraryWalk:
    known_folders = dict(db.execute("SELECT path, identity FROM folders"))
    walk = LibraryWalk(db.config, known_folders, reads_pictures)
    walk.run()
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
