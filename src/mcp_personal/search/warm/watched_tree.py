"""A tree that hears of every change below its root, so that a search need not look for any."""

import os
import stat
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from mcp_personal.core.errors import ToolError
from mcp_personal.search.programs.walking import SKIPPED_FOLDERS
from mcp_personal.search.warm.file_lists import FileList, WalkCommand, list_files_of
from mcp_personal.search.warm.ignore_rules import (
    IGNORE_FILES,
    REPOSITORY_MARKS,
    current_rules,
    rule_files_above,
)
from mcp_personal.search.warm.kept_tree import (
    MAX_INDEXED_FILES,
    MAX_KEPT_LISTS,
    MIN_INDEXED_FILES,
    KeptTree,
    LayoutNotes,
    UnindexableError,
)
from mcp_personal.search.warm.unwatched import UnwatchedLayout, unwatched_layout
from mcp_personal.system.mounts import are_local, mount_table, mounts_holding
from mcp_personal.system.notices import (
    Notice,
    NoticeQueue,
    NoticesLostError,
    WatchLimitError,
    watch_limit,
)

SETTLE_SECONDS = 0.5  # Work done amid a burst of changes would be done again.
MAX_UNSETTLED_SECONDS = 10
BYTES_A_WATCH = 1_000  # The kernel's.


class WatchedTree(KeptTree):
    """The watches cover ignored folders too.

    So they need no copy of rg's and fd's ignore rules, and hold for any walk below the root.
    """

    gets_notices = True

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.queue: NoticeQueue | None = None
        self.folders: dict[int, str] = {}  # By watch.
        self.rule_files = set(rule_files_above(root))
        self.rules: dict[str, str] = {}
        self.place: tuple[int, dict[str, str]] | None = None
        self.layout_changes = 0
        self.unwatched: set[str] = set()  # Links, and folders without a watch, by their full path.
        self.unwatched_layout: UnwatchedLayout | None = None
        self.notes: dict[WalkCommand, LayoutNotes] = {}
        self.changed_at = time.monotonic()

    def open(self, first_walk: WalkCommand) -> None:
        self.place = _, mounts = place_of(self.root)
        if not are_local(mounts):
            raise UnindexableError("Its file system gives no notice of some changes.")
        self.queue = NoticeQueue()
        if self.watch_below("") < MIN_INDEXED_FILES:
            raise UnindexableError("It is too small to gain.")

    def close(self) -> None:
        super().close()
        with self.lock:
            if self.queue:
                self.queue.close()
            self.queue = None

    def size(self) -> int:
        return super().size() + BYTES_A_WATCH * len(self.folders)

    def covers(self, folder: Path) -> bool:
        with self.lock:
            return self.prefix_of(folder) in self.folders.values()

    def watch_below(self, top: str) -> int:
        """Watch a folder and those in it, and count their files.

        Each is watched before it is read, so a new entry is either seen or noticed.
        """
        assert self.queue
        pending, files = [top], 0
        most_folders = watch_limit() // 2  # The user's editor needs watches too.
        while pending:
            self.upkeep.check()
            folder = pending.pop()
            path = os.path.join(self.root, folder).rstrip("/") or "/"
            try:
                self.folders[self.queue.watch(path)] = folder
                entries = list(os.scandir(path))
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue  # No walk can read it either, and its parent tells when that changes.
            for entry in entries:
                if is_hidden := entry.name[0] == ".":
                    self.note_rule_file(entry.path)
                if entry.is_file(follow_symlinks=False):
                    files += not is_hidden
                elif is_hidden or entry.name in SKIPPED_FOLDERS or entry.is_symlink():
                    self.unwatched.add(entry.path)
                elif entry.is_dir():
                    pending.append(f"{folder}{entry.name}/")
            if len(self.folders) > most_folders:
                raise WatchLimitError("It has too many folders to watch.")
            if files > MAX_INDEXED_FILES:
                raise UnindexableError("It has too many files.")
        return files

    def note_rule_file(self, path: str) -> None:
        """Remember an ignore file that can change with no notice, so that each search reads it."""
        name = os.path.basename(path)
        if name in REPOSITORY_MARKS or (name in IGNORE_FILES and os.path.islink(path)):
            self.rule_files.add(path)

    def refresh(self) -> None:
        """Apply every change that has finished, and check the files that give no notices."""
        with self.lock:
            self.take_notices()
            if place_of(self.root) != self.place:
                raise NoticesLostError
            if (rules := current_rules(self.rule_files)) != self.rules:
                self.rules = rules
                self.drop_lists()

    def take_notices(self) -> None:
        with self.lock:
            if self.upkeep.stopped or not self.queue:
                raise NoticesLostError
            try:
                self.apply_notices(self.queue.drain())
            except BaseException:
                self.upkeep.stop()  # Before another search can take the lock.
                raise

    def apply_notices(self, notices: set[Notice]) -> None:
        files: set[str] = set()
        moved: set[str] = set()  # Files that may have come or gone.
        folders: set[str] = set()
        for watch, name, is_folder, only_written in notices:
            folder = self.folders.get(watch)
            if folder == name == "":  # The root was removed, or its permissions changed.
                raise NoticesLostError
            if folder is None or not name:
                continue
            if not only_written:
                self.note_entry(os.path.join(self.root, folder + name), is_folder)
            if name in IGNORE_FILES + REPOSITORY_MARKS:
                self.note_rule_file(os.path.join(self.root, folder + name))
                self.drop_lists()
            elif is_left_out(name, is_folder):
                continue
            elif is_folder:
                folders.add(f"{folder}{name}/")
            else:
                files.add(folder + name)
                if not only_written:
                    moved.add(folder + name)
        if files or folders:
            self.apply_changes(files, moved, folders)

    def apply_changes(self, files: set[str], moved: set[str], folders: set[str]) -> None:
        self.changed_at = time.monotonic()
        regular = regular_files(self.root, files)
        self.check_lists(moved, regular)
        changed_folders = self.watch_again(folders) if folders else set()
        if self.contents:
            linked = {status.st_ino for status in regular.values() if status.st_nlink > 1}
            self.contents.forget(files, changed_folders, linked)

    def note_entry(self, path: str, is_folder: bool) -> None:
        """Something came or went, be it hidden or not."""
        self.notes = {}
        is_skipped = is_folder and is_left_out(os.path.basename(path), is_folder)
        if os.path.islink(path) or (is_skipped and os.path.isdir(path)):
            self.unwatched.add(path)
        elif not os.path.lexists(path):
            self.unwatched.discard(path)

    def layout_notes(self, walk: WalkCommand) -> LayoutNotes | None:
        with self.lock:
            layout = unwatched_layout(self.root, self.unwatched)
            if layout != self.unwatched_layout or len(self.notes) > MAX_KEPT_LISTS:
                self.notes, self.unwatched_layout = {}, layout
            return None if layout is None else self.notes.setdefault(walk, {})

    def watch_again(self, tops: set[str]) -> set[str]:
        """Start afresh below folders that came, went or moved. Returns those that were or are.

        A file in a new folder may have been signed, and then written, before its watch began.
        """
        assert self.queue
        self.drop_lists()
        prefixes = tuple(tops)
        old = {w: folder for w, folder in self.folders.items() if folder.startswith(prefixes)}
        for watch in old:
            self.queue.unwatch(watch)
            del self.folders[watch]
        for top in tops:
            self.watch_below(top)
        return {
            *old.values(),
            *(path for path in self.folders.values() if path.startswith(prefixes)),
        }

    def drop_lists(self) -> None:
        self.layout_changes += 1
        self.changed_at = time.monotonic()
        self.lists, self.notes = dict.fromkeys(self.lists), {}

    def check_lists(self, moved: set[str], regular: Collection[str]) -> None:
        """Drop the lists that are wrong now. A save through a temporary file leaves them right."""
        self.layout_changes += len(moved)
        for walk, files in self.lists.items():
            prefix = self.prefix_of(walk.folder)
            inside = (path for path in moved if path.startswith(prefix))
            if files and any((p[len(prefix) :] in files.members) != (p in regular) for p in inside):
                self.lists[walk] = None

    def file_list(self, walk: WalkCommand) -> FileList:
        with self.lock:
            files = self.latest_list(walk)
            changes = self.layout_changes
        if files is None:
            files = list_files_of(walk)
            with self.lock:
                if changes == self.layout_changes:  # Else it may lack what was noticed meanwhile.
                    self.lists[walk] = files
        return files

    def catch_up(self, after_each_step: Callable[[], None]) -> None:
        now = time.monotonic()
        is_settled = now > self.changed_at + SETTLE_SECONDS
        if not is_settled and now < self.caught_up_at + MAX_UNSETTLED_SECONDS:
            return
        with self.lock:
            latest = list(self.lists.items())[-2:]
        for walk, files in latest:
            if not files and self.covers(walk.folder):
                self.refresh()
                with suppress(ToolError, OSError):  # Its folder has just gone.
                    self.file_list(walk)
        if contents := self.contents:
            contents.catch_up(after_each_step)
        for files in filter(None, dict(latest).values()):  # Last, when the signers' memory is free.
            files.prepare()
        self.caught_up_at = time.monotonic()


def is_left_out(name: str, is_folder: bool) -> bool:
    """Whether the walks whose lists are kept pass over an entry."""
    return name[0] == "." or (is_folder and name in SKIPPED_FOLDERS)


def place_of(root: Path) -> tuple[int, dict[str, str]]:
    """What identifies the folder behind a path. It changes if, say, a parent is renamed."""
    return os.stat(root).st_ino, mounts_holding(root, mount_table())


def regular_files(root: Path, paths: set[str]) -> dict[str, os.stat_result]:
    statuses = {}
    for path in paths:
        with suppress(OSError):
            statuses[path] = os.lstat(os.path.join(root, path))
    return {path: status for path, status in statuses.items() if stat.S_ISREG(status.st_mode)}
