"""The library as its tools see it: one config, and the background work that runs under it."""

from collections.abc import Iterator
from contextlib import contextmanager

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result
from mcp_personal.library.background import Background
from mcp_personal.library.config import Config
from mcp_personal.library.indexing.update import check_library, shown_details, update_index
from mcp_personal.library.meaning.vectors import fill_vectors
from mcp_personal.library.store.gaps import warn_of_partly_read, warn_of_unread
from mcp_personal.library.store.opening import NotIndexedError, read_index, write_index
from mcp_personal.library.store.records import last_run
from mcp_personal.library.store.schema import Index


class LibraryService:
    def __init__(self) -> None:
        self.config = Config()
        self.background: Background | None = None  # Only a server has any.

    def start(self) -> None:
        if self.config.library_paths or self.config.index_path:
            self.background = Background(self.config)
            self.background.start()

    def index(self, force: bool, confirm_root: bool) -> Result:
        config = self.config
        check_library(config, confirm_root)
        with write_index(config) as db:
            counts, details = update_index(db, force, is_automatic=False)
        if self.background and config.semantic:
            self.background.embedding.ask()
        elif config.semantic:
            try:
                fill_vectors(config)
            except ToolError as error:
                CALL.get().check()
                warn(f"Search goes on by keyword only. {error}")
        with read_index(config) as db:
            warn_of_partly_read(db)
            warn_of_unread(db)
        return counts | {"details": shown_details(details, counts)}

    def indexing_note(self) -> str:
        """How far automatic indexing is. Empty while it rests."""
        if self.background and (progress := self.background.indexing.progress):
            return f"Indexing is under way: {progress}. Search again later for the rest."
        return ""

    @contextmanager
    def read(self) -> Iterator[Index]:
        """The index as it is now. Warns if that is not all of the library."""
        config = self.config
        if self.background:
            self.background.catch_up()
        elif config.auto_index:
            check_library(config)
            with write_index(config) as db:
                update_index(db, force=False, is_automatic=True)
        note = self.indexing_note()
        try:
            with read_index(config) as db:
                if note:
                    warn(note)
                elif not last_run(db).get("finished"):
                    warn("Indexing is under way or was interrupted. index_documents completes it.")
                yield db
        except NotIndexedError as error:
            raise ToolError(note or str(error)) from None
