"""What stays known about one folder tree from one search to the next."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Collection, Container
from pathlib import Path
from typing import Protocol

from mcp_personal.core.calls import Call
from mcp_personal.search.warm.file_lists import CandidateFiles, FileList, WalkCommand
from mcp_personal.search.warm.literals import Needs

MIN_INDEXED_FILES = 1_000  # rg reads fewer in about the time that it takes to start.
MAX_INDEXED_FILES = 2_000_000
MAX_KEPT_LISTS = 8
MAX_REHEARSALS = 4

LayoutNotes = dict[object, list[str]]


class UnindexableError(Exception):
    """This tree is searched cold."""


class TextIndex(Protocol):
    """What is known of the files' text. A server that only finds names has none."""

    def size(self) -> int: ...
    def is_stored(self) -> bool: ...
    def load_stored(self) -> None: ...
    def forget(self, paths: Collection[str], folders: set[str], inodes: set[int]) -> None: ...
    def forget_changed(self, folder: Path, paths: Container[str]) -> None: ...
    def catch_up(self, after_each_step: Callable[[], None]) -> None: ...
    def choose(
        self, walk: WalkCommand, files: FileList, needs: Needs, past_nul: bool, most: int
    ) -> CandidateFiles | None: ...


class KeptTree(ABC):
    """Paths are relative to `root`, and a folder's ends with a slash unless it is empty."""

    gets_notices: bool

    def __init__(self, root: Path) -> None:
        self.root = root
        self.lock = threading.RLock()  # Guards all below, and `contents`.
        self.upkeep = Call()  # The background work. Once it is stopped, the tree is not trusted.
        self.ready = threading.Event()  # Also set when it never will be.
        self.upkeep.interrupts.append(self.ready.set)
        # What was asked before it was ready, to be run once then.
        self.rehearsals: deque[Callable[[KeptTree], object]] = deque(maxlen=MAX_REHEARSALS)
        # The latest used comes last. None stands for one that went stale.
        self.lists: dict[WalkCommand, FileList | None] = {}
        self.contents: TextIndex | None = None
        self.was_stored = False  # An earlier server left signatures, so it is ready soon.
        self.used_at = time.monotonic()
        self.caught_up_at = -math.inf

    @abstractmethod
    def open(self, first_walk: WalkCommand) -> None:
        """Begin to follow the tree's changes, or raise `UnindexableError`."""

    @abstractmethod
    def covers(self, folder: Path) -> bool:
        """Whether it can answer for a folder that lies in it."""

    @abstractmethod
    def file_list(self, walk: WalkCommand) -> FileList:
        """What the walk lists, with every change from before this call. Call `refresh` first."""

    @abstractmethod
    def catch_up(self, after_each_step: Callable[[], None]) -> None:
        """Update lists and signatures after changes, so that the next search need not."""

    def files_to_search(self, walk: WalkCommand) -> FileList:
        """The same as `file_list`, and none of them has a signature that is out of date."""
        return self.file_list(walk)

    def layout_notes(self, walk: WalkCommand) -> LayoutNotes | None:
        """None, unless the tree can tell that no file has come or gone. Call `refresh` first."""
        return None

    def take_notices(self) -> None:  # noqa: B027  Without notices, there is nothing to do.
        """Apply the changes that were heard of."""

    def refresh(self) -> None:
        self.take_notices()

    def close(self) -> None:
        self.upkeep.stop()
        with self.lock:
            self.contents, self.lists = None, {}

    def size(self) -> int:
        with self.lock:
            lists = sum(files.size for files in self.lists.values() if files)
            return lists + (self.contents.size() if self.contents else 0)

    def prefix_of(self, folder: Path) -> str:
        """How this tree spells a folder that lies in it."""
        return "".join(f"{name}/" for name in folder.parts[len(self.root.parts) :])

    def latest_list(self, walk: WalkCommand) -> FileList | None:
        """The kept list. Asking for it keeps it longer than the others."""
        with self.lock:
            files = self.lists[walk] = self.lists.pop(walk, None)
            self.lists = dict(list(self.lists.items())[-MAX_KEPT_LISTS:])
            return files
