"""Decides which trees are watched, tends each from a thread, and keeps them within the budget."""

import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from mcp_personal.core.calls import CALL, SHUTTING_DOWN, Call, running
from mcp_personal.core.errors import ToolError
from mcp_personal.core.settings import Setting
from mcp_personal.search.warm.file_lists import CandidateFiles, FileList, WalkCommand
from mcp_personal.search.warm.literals import required_strings
from mcp_personal.search.warm.watched_tree import TextIndex, UnwatchableError, WatchedTree
from mcp_personal.system.notices import NoticesLostError

INDEX_BUDGET = Setting("MCP_INDEX_MB", 300, may_be_zero=True)
MAX_WATCHED_TREES = 8
TREE_IDLE_SECONDS = 1_800
TREE_RETRY_SECONDS = 600
UPKEEP_SECONDS = 0.1  # Often enough that the kernel's queue seldom fills.

Answer = TypeVar("Answer")


class TreeKeeper:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.trees: dict[Path, WatchedTree] = {}
        self.first_calls: dict[Path, Call] = {}  # A call may search a folder more than once.
        self.retry_at: dict[Path, float] = {}
        # Set by a server that searches text. The others then need not carry the signer or numpy.
        self.new_text_index: Callable[[WatchedTree], TextIndex] | None = None

    def ask(self, walk: WalkCommand, question: Callable[[WatchedTree], Answer]) -> Answer | None:
        """Call a function on the watched tree that covers a walk, after bringing it up to date.

        If no tree covers the walk, start one in the background. It runs the same function once, to
        be ready for the next call.
        """
        call = CALL.get()
        if not call.served or not INDEX_BUDGET.read():
            return None
        for tree in self.trees_around(walk.folder):
            if not tree.ready:
                return None
            try:
                tree.refresh()
                if tree.watches(walk.folder):
                    tree.used_at = time.monotonic()
                    return question(tree)
            except ToolError:
                call.check()
                return None  # The cold search will meet the same failure, and word it.
            except Exception as error:
                self.give_up(tree, error)
        self.start_if_due(walk.folder, question)
        return None

    def trees_around(self, folder: Path) -> list[WatchedTree]:
        """The trees that a folder lies in: those that are ready first, and then the widest."""
        with self.lock:
            trees = [tree for root, tree in self.trees.items() if folder.is_relative_to(root)]
        return sorted(trees, key=lambda tree: (not tree.ready, len(tree.root.parts)))

    def start_if_due(self, root: Path, rehearsal: Callable[[WatchedTree], object]) -> None:
        call = CALL.get()
        with self.lock:
            is_first = self.first_calls.setdefault(root, call) is call
            if is_first or root in self.trees or time.monotonic() < self.retry_at.get(root, 0):
                return
            tree = self.trees[root] = WatchedTree(root)
        threading.Thread(target=self.tend, args=[tree, rehearsal], daemon=True).start()

    def tend(self, tree: WatchedTree, rehearsal: Callable[[WatchedTree], object]) -> None:
        """Build a tree and keep it up to date until it is stopped. This runs on its own thread."""

        def keep_up() -> None:
            tree.take_notices()
            self.keep_budget()

        try:
            with running(tree.upkeep):
                tree.open()
                tree.refresh()
                rehearsal(tree)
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
                self.give_up(tree, UnwatchableError(f"It needs over {INDEX_BUDGET.variable}."))
            elif size > room or rank >= MAX_WATCHED_TREES:
                self.remove(tree)
            else:
                room -= size

    def give_up(self, tree: WatchedTree, error: Exception) -> None:
        """End a tree. Unless it only lost track, its folder is searched cold for a while."""
        if self.remove(tree) and not isinstance(error, NoticesLostError):
            self.retry_at[tree.root] = time.monotonic() + TREE_RETRY_SECONDS
            print(f"No index for {tree.root}: {error}", file=sys.stderr)

    def remove(self, tree: WatchedTree) -> bool:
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


def candidate_files(
    walk: WalkCommand, regexes: Sequence[str], past_nul: bool = False
) -> CandidateFiles | None:
    """The files of a walk in which any of the regexes could match, or None to search them all.

    With `past_nul`, rg will read binary files to their end, which their signatures do not reach.
    """
    if not (new_text_index := TREE_KEEPER.new_text_index):
        return None

    def choose(tree: WatchedTree) -> CandidateFiles | None:
        needs = required_strings("\n".join(regexes).split("\n"))  # rg reads a regex a line.
        files = tree.file_list(walk)
        with tree.lock:
            tree.contents = tree.contents or new_text_index(tree)
            found = tree.contents.choose(walk, files, needs, past_nul)
        if found:
            CALL.get().warnings |= files.warnings
        return found

    return TREE_KEEPER.ask(walk, choose)
