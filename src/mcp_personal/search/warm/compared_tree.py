"""A tree that gives no notices, so that each call lists its files and compares their stamps."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mcp_personal.core.calls import CALL, RUNNING, Call, running
from mcp_personal.core.errors import ToolError
from mcp_personal.core.threads import helping_threads
from mcp_personal.search.warm.file_lists import FileList, WalkCommand, list_files_of
from mcp_personal.search.warm.kept_tree import (
    MAX_INDEXED_FILES,
    MIN_INDEXED_FILES,
    KeptTree,
    UnindexableError,
)
from mcp_personal.search.warm.stamps import CLOCK_STEP_SECONDS, NO_STAMP, has_stamp
from mcp_personal.system.mounts import is_on_local_disk
from mcp_personal.system.processes import program_output

MIN_SPEED_UP = 1.25  # The candidates must still be searched.


class ComparedTree(KeptTree):
    gets_notices = False

    def __init__(self, root: Path, must_be_quicker: bool) -> None:
        super().__init__(root)
        self.must_be_quicker = must_be_quicker
        self.listed_at: dict[WalkCommand, float] = {}
        self.compared: tuple[FileList, float] | None = None  # The latest comparison, and when.

    def open(self, first_walk: WalkCommand) -> None:
        if not is_on_local_disk(self.root):
            raise UnindexableError("It is not on a local disk, so its files' times may lag.")
        if self.was_stored:
            return
        if not MIN_INDEXED_FILES <= len(self.file_list(first_walk).paths) <= MAX_INDEXED_FILES:
            raise UnindexableError("It has too few files to gain, or too many.")
        if self.must_be_quicker and not self.is_quicker_than_reading(first_walk):
            raise UnindexableError("Reading its files is about as quick as checking them.")

    def is_quicker_than_reading(self, walk: WalkCommand) -> bool:
        while any(call.served for call in RUNNING.copy()):  # They would skew the times.
            self.upkeep.check()
            time.sleep(0.05)
        started, folder = time.perf_counter(), os.path.join(walk.folder, "")
        for path in list_files_of(walk, self.latest_list(walk)).paths:
            has_stamp(folder + path, NO_STAMP)
        return reading_takes_over(walk, MIN_SPEED_UP * (time.perf_counter() - started))

    def covers(self, folder: Path) -> bool:
        return True

    def file_list(self, walk: WalkCommand) -> FileList:
        with self.lock:
            files = self.lists[walk] = self.listed_in_this_call(walk, self.latest_list(walk))
            return files

    def listed_in_this_call(self, walk: WalkCommand, earlier: FileList | None) -> FileList:
        if earlier and self.listed_at[walk] > CALL.get().began:
            return earlier
        started = time.perf_counter()
        files = list_files_of(walk, earlier)
        self.listed_at[walk] = started
        return files

    def files_to_search(self, walk: WalkCommand) -> FileList:
        """The files that were there before are compared while rg lists those that are now."""
        with self.lock, helping_threads(1) as helper:
            earlier, started = self.latest_list(walk), time.perf_counter()
            if (
                self.compared
                and self.compared[0] is earlier
                and self.compared[1] > CALL.get().began
            ):
                return self.compared[0]
            assert self.contents
            listing = helper.submit(self.listed_in_this_call, walk, earlier)
            known = earlier.members if earlier else frozenset[str]()
            self.contents.forget_changed(walk.folder, known)
            files = self.lists[walk] = listing.result()
            if files is not earlier:
                self.contents.forget_changed(walk.folder, files.members - known)
            self.compared = files, started
            return files

    def catch_up(self, after_each_step: Callable[[], None]) -> None:
        """Only a search finds changes. The files that it found just written must age first."""
        due_at = self.caught_up_at + CLOCK_STEP_SECONDS
        was_used = self.used_at > self.caught_up_at - CLOCK_STEP_SECONDS
        if was_used and time.monotonic() > due_at and (contents := self.contents):
            contents.catch_up(after_each_step)
            self.caught_up_at = time.monotonic()


def reading_takes_over(walk: WalkCommand, seconds: float) -> bool:
    """Whether rg needs longer than this to search the walk's files. It is stopped then."""
    args = ["--quiet", f"--regexp={os.urandom(8).hex()}", *(a for a in walk.args if a != "--files")]
    search = Call()
    timer = threading.Timer(seconds, search.stop)
    with CALL.get().on_stop(search.stop), running(search):
        timer.start()
        with suppress(ToolError):
            list(program_output(walk.program, args, walk.folder))
        timer.cancel()
        return bool(search.stopped)
