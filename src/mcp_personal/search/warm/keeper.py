"""Decides which trees are kept, tends each from a thread, and keeps them within the budget."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from mcp_personal.core.calls import CALL, SHUTTING_DOWN, running
from mcp_personal.core.errors import ToolError
from mcp_personal.core.settings import Setting
from mcp_personal.core.threads import helping_threads
from mcp_personal.search.warm.compared_tree import ComparedTree
from mcp_personal.search.warm.file_lists import CandidateFiles, FileList, WalkCommand
from mcp_personal.search.warm.kept_tree import (
    KeptTree,
    LayoutNotes,
    TextIndex,
    UnindexableError,
)
from mcp_personal.search.warm.literals import can_rule_out_files, required_strings
from mcp_personal.search.warm.watched_tree import WatchedTree
from mcp_personal.system.notices import NoticesLostError, WatchLimitError

INDEX_BUDGET = Setting("MCP_INDEX_MB", 300, may_be_zero=True)
INDEX_NOTICES = Setting("MCP_INDEX_NOTICES", 1, may_be_zero=True)
MAX_WARM_TREES = 8
MAX_LOADING_SECONDS = 3
TREE_IDLE_SECONDS = 1_800
TREE_RETRY_SECONDS = 600
UPKEEP_SECONDS = 0.1  # Often enough that the kernel's queue seldom fills.

Answer = TypeVar("Answer")


class TreeKeeper:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.trees: dict[Path, KeptTree] = {}
        self.first_calls: dict[Path, float] = {}  # A call may search a folder more than once.
        self.retry_at: dict[Path, float] = {}
        self.past_watch_limit: set[Path] = set()
        # Set by a server that searches text. The others then need not carry the signer or numpy.
        self.new_text_index: Callable[[KeptTree], TextIndex] | None = None

    def ask(
        self, walk: WalkCommand, question: Callable[[KeptTree], Answer], may_wait: bool = False
    ) -> Answer | None:
        """Call a function on the tree that covers a walk, after bringing it up to date.

        If no tree covers the walk, start one in the background. It runs the same function once, to
        be ready for the next call. With `may_wait`, this call waits for a stored index to load.
        """
        if not CALL.get().served or not INDEX_BUDGET.read():
            return None
        for tree in self.trees_for(walk):
            if may_wait and tree.was_stored:
                tree.ready.wait(MAX_LOADING_SECONDS)
            if not tree.ready.is_set():
                tree.rehearsals.append(question)
                return None
            if tree.upkeep.stopped:
                continue
            try:
                tree.refresh()
                if tree.covers(walk.folder):
                    tree.used_at = time.monotonic()
                    return question(tree)
            except ToolError:
                CALL.get().check()
                return None  # The cold search will meet the same failure, and word it.
            except Exception as error:
                self.give_up(tree, error)
        return None

    def trees_for(self, walk: WalkCommand) -> Iterator[KeptTree]:
        """The trees around a walk, those that are ready and wide first. Then a new one, if due."""
        with self.lock:
            trees = [tree for root, tree in self.trees.items() if walk.folder.is_relative_to(root)]
        yield from sorted(trees, key=lambda tree: (not tree.ready.is_set(), len(tree.root.parts)))
        if tree := self.start_if_due(walk):
            yield tree

    def start_if_due(self, walk: WalkCommand) -> KeptTree | None:
        """A tree starts at its second search, or at the first if its index is stored."""
        root, began = walk.folder, CALL.get().began
        with self.lock:
            is_first = self.first_calls.setdefault(root, began) == began
            if root in self.trees or time.monotonic() < self.retry_at.get(root, 0):
                return None
            if not (tree := self.new_tree(root)):
                return None
            if self.new_text_index:
                tree.contents = self.new_text_index(tree)
                tree.was_stored = tree.contents.is_stored()
            if is_first and not tree.was_stored:
                return None
            self.trees[root] = tree
        threading.Thread(target=self.tend, args=[tree, walk], daemon=True).start()
        return tree

    def new_tree(self, root: Path) -> KeptTree | None:
        wants_notices = bool(INDEX_NOTICES.read())
        if wants_notices and sys.platform == "linux" and root not in self.past_watch_limit:
            return WatchedTree(root)
        # Without notices every call lists the files, so only a search of text can gain.
        return ComparedTree(root, must_be_quicker=wants_notices) if self.new_text_index else None

    def prepare(self, tree: KeptTree, first_walk: WalkCommand) -> None:
        tree.open(first_walk)
        tree.refresh()
        if tree.contents:
            with helping_threads(1) as helper:
                if tree.was_stored:
                    helper.submit(tree.file_list, first_walk)
                tree.contents.load_stored()
        tree.ready.set()
        while tree.rehearsals:
            with suppress(ToolError, OSError):  # Its folder may have gone.
                tree.rehearsals.popleft()(tree)

    def tend(self, tree: KeptTree, first_walk: WalkCommand) -> None:
        """Build a tree and keep it up to date until it is stopped. This runs on its own thread."""

        def keep_up() -> None:
            tree.upkeep.check()
            tree.take_notices()
            self.keep_budget()

        try:
            with running(tree.upkeep):
                self.prepare(tree, first_walk)
                while time.monotonic() - tree.used_at < TREE_IDLE_SECONDS:
                    keep_up()
                    tree.catch_up(keep_up)
                    time.sleep(UPKEEP_SECONDS)
        except Exception as error:
            if not SHUTTING_DOWN.is_set():
                self.give_up(tree, error)
        finally:
            self.remove(tree)
            tree.close()

    def keep_budget(self) -> None:
        """End trees until the rest fit, the longest unused first."""
        with self.lock:
            trees = sorted(self.trees.values(), key=lambda tree: -tree.used_at)
        room = budget = INDEX_BUDGET.read() * 1e6
        for rank, tree in enumerate(trees):
            size = tree.size()
            if size > budget:
                self.give_up(tree, UnindexableError(f"It needs over {INDEX_BUDGET.variable}."))
            elif size > room or rank >= MAX_WARM_TREES:
                self.remove(tree)
            else:
                room -= size

    def give_up(self, tree: KeptTree, error: Exception) -> None:
        """End a tree. Unless it only lost track, its folder is searched cold for a while."""
        if isinstance(error, WatchLimitError):
            self.past_watch_limit.add(tree.root)
        if self.remove(tree) and not isinstance(error, NoticesLostError | WatchLimitError):
            self.retry_at[tree.root] = time.monotonic() + TREE_RETRY_SECONDS
            print(f"No index for {tree.root}: {error}", file=sys.stderr)

    def remove(self, tree: KeptTree) -> bool:
        """Stop a tree, whose thread then frees it. False if that was done before."""
        tree.upkeep.stop()
        with self.lock:
            if self.trees.get(tree.root) is not tree:
                return False
            del self.trees[tree.root]
            return True


TREE_KEEPER = TreeKeeper()


def kept_files(walk: WalkCommand) -> FileList | None:
    """What the walk would list now. It gives the walk's warnings again."""
    files = TREE_KEEPER.ask(walk, lambda tree: tree.file_list(walk))
    if files:
        CALL.get().warnings |= files.warnings
    return files


def last_file_count(walk: WalkCommand) -> int:
    """How many files the walk listed when it last ran, or 0 if that is not known."""

    def count(tree: KeptTree) -> int:
        files = tree.latest_list(walk)
        return len(files.paths) if files else 0

    return TREE_KEEPER.ask(walk, count) or 0


def layout_notes(walk: WalkCommand) -> LayoutNotes | None:
    """A place for what follows from any listing of the walk's folder, hidden files and all.

    It is emptied when a file comes or goes.
    """
    return TREE_KEEPER.ask(walk, lambda tree: tree.layout_notes(walk))


def candidate_files(
    walk: WalkCommand, regexes: Sequence[str], past_nul: bool = False, most: int = 0
) -> CandidateFiles | None:
    """The files of a walk in which any of the regexes could match, or None to search them all.

    With `past_nul`, rg will read binary files to their end, which their signatures do not reach.
    With `most`, only so many are named: the first in path order.
    """

    def choose(tree: KeptTree) -> CandidateFiles | None:
        needs = required_strings("\n".join(regexes).split("\n"))  # rg reads a regex a line.
        if not can_rule_out_files(needs):
            return None
        files = tree.files_to_search(walk)
        with tree.lock:
            index = tree.contents
            found = index.choose(walk, files, needs, past_nul, most) if index else None
        if found:
            CALL.get().warnings |= files.warnings
        return found

    return TREE_KEEPER.ask(walk, choose, may_wait=True) if TREE_KEEPER.new_text_index else None
