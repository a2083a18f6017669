"""Chooses the files of a watched tree that could match, and keeps their signatures current."""

import os
import pickle
import subprocess
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from mcp_personal.core.calls import CALL
from mcp_personal.search.warm.file_lists import CandidateFiles, FileList, WalkCommand
from mcp_personal.search.warm.literals import Needs
from mcp_personal.search.warm.signatures import Segment, gram_hashes, signer_command
from mcp_personal.search.warm.watched_tree import UnwatchableError, WatchedTree
from mcp_personal.system.processes import child_process, kill

MIN_FILES_TO_SIGN = 8  # Searching fewer is quicker than starting the process that signs them.
MAX_UNSURE_FILES = 500
MAX_HASHES = 32  # Of a choice. More would rule out next to nothing.
BYTES_A_SIGNED_FILE = 200
SIGNER_FILE_TIME = os.path.getmtime(__file__)


class ContentIndex:
    """Holds a signature of each file's text, which tells whether the file could match.

    A change notice drops the file's signature. A file without one is always searched.
    """

    def __init__(self, tree: WatchedTree) -> None:
        self.tree = tree
        self.segments: list[Segment] = []
        self.signed: dict[str, Segment] = {}  # Where each file's current signature is.
        self.being_signed: set[str] = set()
        self.walks: set[WalkCommand] = set()  # Those whose files' text was searched.
        self.unsigned_cache: dict[WalkCommand, tuple[FileList, list[str]]] = {}

    def size(self) -> int:
        return sum(len(s.rows) + BYTES_A_SIGNED_FILE * len(s.paths) for s in self.segments)

    def forget(self, paths: Collection[str], folders: set[str], inodes: set[int]) -> None:
        """Drop the signatures of these files, of all in these folders, and of these inodes."""
        stale = set(paths)
        if folders:
            known = (*self.signed, *self.being_signed)
            stale.update(path for path in known if path[: path.rfind("/") + 1] in folders)
        for segment in self.segments if inodes else []:
            files = zip(segment.paths, segment.inodes, strict=True)
            stale.update(path for path, inode in files if inode in inodes)
        self.being_signed -= stale
        for path in stale:
            if self.signed.pop(path, None):
                self.unsigned_cache.clear()

    def unsigned(self, walk: WalkCommand, files: FileList) -> list[str]:
        if walk not in self.unsigned_cache or self.unsigned_cache[walk][0] is not files:
            prefix = self.tree.prefix_of(walk.folder)
            paths = [path for path in files.paths if prefix + path not in self.signed]
            self.unsigned_cache[walk] = files, paths
        return self.unsigned_cache[walk][1]

    def choose(
        self, walk: WalkCommand, files: FileList, needs: Needs, past_nul: bool
    ) -> CandidateFiles | None:
        """The files that could match, or None if reading those would be no quicker than a walk."""
        self.walks.add(walk)
        choices = [gram_hashes(strings)[:MAX_HASHES] for strings in needs]
        unsigned, prefix = self.unsigned(walk, files), self.tree.prefix_of(walk.folder)
        if not all(choices) or len(unsigned) > MAX_UNSURE_FILES:
            return None
        found = CandidateFiles([], unsigned.copy())
        for segment in self.segments:
            passed = segment.paths if past_nul and not segment.is_text else segment.holding(choices)
            paths = (path for path in passed if self.signed.get(path) is segment)
            inside = (path[len(prefix) :] for path in paths if path.startswith(prefix))
            group = found.named if segment.is_text or past_nul else found.unsure
            group.extend(filter(files.members.__contains__, inside))
        if len(found.unsure) > MAX_UNSURE_FILES or len(found.named) > len(files.paths) / 2:
            return None
        return found if all(map(str.isprintable, found.unsure)) else None  # No glob fits others.

    def catch_up(self, after_each_step: Callable[[], None]) -> None:
        """Make signatures for the searched files that have none."""
        with self.tree.lock:
            self.walks &= self.tree.lists.keys()
            self.unsigned_cache = {w: v for w, v in self.unsigned_cache.items() if w in self.walks}
            self.being_signed = {
                self.tree.prefix_of(walk.folder) + path
                for walk in self.walks
                if (files := self.tree.lists[walk])
                for path in self.unsigned(walk, files)
            }
            paths = sorted(self.being_signed)
        if len(paths) < MIN_FILES_TO_SIGN:
            return
        for segment in self.run_child(paths):
            with self.tree.lock:
                current = self.being_signed.intersection(segment.paths)
                self.signed |= dict.fromkeys(current, segment)
                self.segments.append(segment)
                self.unsigned_cache.clear()
            after_each_step()
        with self.tree.lock:
            in_use = set(map(id, self.signed.values()))
            self.segments = [segment for segment in self.segments if id(segment) in in_use]
            self.being_signed = set()

    def run_child(self, paths: Sequence[str]) -> Iterator[Segment]:
        """Make signatures in a child process, which shares neither the GIL nor memory with us."""
        if os.path.getmtime(__file__) != SIGNER_FILE_TIME:  # It might hash in another way now.
            raise UnwatchableError("The server's script has changed. Start the server again.")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        with (
            child_process(signer_command(), env=env, **pipes) as child,
            CALL.get().on_stop(partial(kill, child)),
        ):
            assert child.stdin and child.stdout
            pickle.dump((self.tree.root, paths), child.stdin)
            child.stdin.close()
            left = len(paths)
            while left:
                segment = Segment(*pickle.load(child.stdout))
                left -= len(segment.paths)
                yield segment
