"""What a server does unasked: follow the library's files, and embed new pages."""

import threading
import time
from collections.abc import Callable

from mcp_personal.core.calls import CALL, SHUTTING_DOWN, Call, running, warn
from mcp_personal.core.errors import ToolError, error_message
from mcp_personal.core.settings import Setting
from mcp_personal.library.config import Config
from mcp_personal.library.indexing.update import check_library, has_tries_left, update_index
from mcp_personal.library.indexing.walk import LibraryWalk
from mcp_personal.library.meaning.vectors import fill_vectors
from mcp_personal.library.store.opening import read_index, write_index
from mcp_personal.library.store.rows import FileVersion

RESCAN_SECONDS = Setting("MCP_LIBRARY_RESCAN_SECONDS", 10)
RESCAN_REST = 50  # After a walk, rest at least so many times as long as it took.
QUICK_WALK_SECONDS = 0.1  # If a walk takes no longer, a search waits for one.
CATCH_UP_SECONDS = 3  # And for a run, until it is so old.
VECTOR_RETRY_SECONDS = 60


class Chore:
    """Work that a thread does again and again: after a pause, or sooner when it is asked to."""

    def __init__(self, work: Callable[[], None], pause: Callable[[], float | None]) -> None:
        self.work, self.pause = work, pause
        self.changed = threading.Condition()
        self.is_due = True
        self.begun: float | None = None  # When the round that is under way began.
        self.progress = ""
        self.problems: list[str] = []
        self.failed_at: float | None = None

    def start(self) -> None:
        threading.Thread(target=self.repeat, daemon=True).start()

    def repeat(self) -> None:
        while not SHUTTING_DOWN.is_set():
            with self.changed:
                self.changed.wait_for(lambda: self.is_due, self.pause())
                self.is_due, self.begun = False, time.monotonic()
            self.run_once()
            with self.changed:
                self.begun, self.progress = None, ""
                self.changed.notify_all()

    def run_once(self) -> None:
        def note_progress(done: float, total: float | None, message: str) -> None:
            self.progress = f"{100 * done / (total or 1):.0f}% done ({message})"

        call, self.failed_at = Call(note_progress, served=True), None
        with running(call):
            try:
                self.work()
            except (ToolError, OSError, ImportError, MemoryError) as error:
                warn(error_message(error))
                self.failed_at = time.monotonic()
        self.problems = list(call.warnings)

    def ask(self) -> None:
        with self.changed:
            self.is_due = True
            self.changed.notify_all()

    def await_rest(self, seconds: float) -> None:
        """Wait until nothing is due, but for no round longer than `seconds` from its start."""
        with self.changed:
            age = time.monotonic() - self.begun if self.begun else 0
            self.changed.wait_for(lambda: not self.is_due and not self.begun, seconds - age)


class Background:
    """A server's two chores. They run apart, so that a new file never waits for vectors."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.indexing = Chore(self.follow_files, self.rescan_pause)
        self.embedding = Chore(self.embed_new_pages, lambda: None)
        self.rescan_seconds = RESCAN_SECONDS.read()
        self.walk_seconds = 0.0
        self.indexed_files: tuple[set[FileVersion], ...] = ()
        self.should_retry = False
        self.run_warnings: dict[str, None] = {}

    def start(self) -> None:
        if self.config.auto_index:
            self.indexing.start()
        if self.config.semantic:
            self.embedding.start()

    def rescan_pause(self) -> float:
        return max(self.rescan_seconds, RESCAN_REST * self.walk_seconds)

    def follow_files(self) -> None:
        """Index only if a walk differs from the last or a file deserves another try, so that an
        idle server writes nothing."""
        check_library(self.config)
        walk = LibraryWalk(self.config, {}, reads_pictures=self.config.enable_ocr)
        started = time.monotonic()
        walk.run()
        self.walk_seconds = time.monotonic() - started
        files = (walk.files | walk.containers, walk.placeholders)
        if files != self.indexed_files or self.should_retry or not self.config.database.exists():
            with write_index(self.config) as db:
                update_index(db, force=False, is_automatic=True)
                self.should_retry = has_tries_left(db, walk)
            self.indexed_files = files
            self.run_warnings = CALL.get().warnings.copy()
            self.embedding.ask()
        CALL.get().warnings.update(self.run_warnings)

    def embed_new_pages(self) -> None:
        if self.config.database.exists():
            with read_index(self.config):  # Upgrades an old format.
                pass
            fill_vectors(self.config)

    def catch_up(self) -> None:
        """Before a tool reads the index, bring it up to date if that is quick."""
        if self.config.auto_index:
            if self.walk_seconds < QUICK_WALK_SECONDS:
                self.indexing.ask()
            self.indexing.await_rest(CATCH_UP_SECONDS)
            for problem in self.indexing.problems:
                warn(problem)

    def resume_vectors(self) -> None:
        """After a search that missed some vectors: make them, and say what has hindered that."""
        failed_at = self.embedding.failed_at
        for problem in self.embedding.problems:
            warn(problem)
        if not failed_at or time.monotonic() - failed_at > VECTOR_RETRY_SECONDS:
            self.embedding.ask()
