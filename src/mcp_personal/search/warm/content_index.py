"""Chooses the files of a kept tree that could match, and keeps their signatures current."""

import heapq
import os
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from mcp_personal.core.calls import CALL
from mcp_personal.core.memory import release_freed_memory
from mcp_personal.core.threads import helping_threads
from mcp_personal.search.warm.file_lists import CandidateFiles, FileList, WalkCommand
from mcp_personal.search.warm.kept_tree import KeptTree
from mcp_personal.search.warm.literals import Needs
from mcp_personal.search.warm.segments import Segment
from mcp_personal.search.warm.signatures import gram_hashes
from mcp_personal.search.warm.signer import segments_from_child
from mcp_personal.search.warm.stamps import has_stamp
from mcp_personal.search.warm.store import SegmentStore
from mcp_personal.system.processes import cores

MIN_FILES_TO_SIGN = 8  # Searching fewer is quicker than starting the process that signs them.
MAX_SIGNERS = 2  # Each takes memory.
FILES_A_SIGNER = 2_000
MAX_UNSURE_FILES = 500
MAX_HASHES = 32  # Of a choice. More would rule out next to nothing.
BYTES_A_SIGNED_FILE = 200
# Each round of edits leaves a few small segments, and a search looks into every one.
SMALL_SEGMENT_FILES = 32
MAX_SMALL_SEGMENTS = 100


class ContentIndex:
    """Holds a signature of each file's text, which tells whether the file could match.

    A notice, or a changed stamp, drops the file's signature. A file without one is always searched.
    """

    def __init__(self, tree: KeptTree) -> None:
        self.tree = tree
        self.store = SegmentStore(tree.root)
        self.segments: dict[str, Segment] = {}  # By name.
        self.signed: dict[str, Segment] = {}  # Where each file's current signature is.
        self.being_signed: set[str] = set()
        self.walks: set[WalkCommand] = set()  # Those whose files' text was searched.
        self.unsigned_cache: dict[WalkCommand, tuple[FileList, list[str]]] = {}

    def size(self) -> int:
        """Rows on disk do not count: the system keeps them in memory while it has room."""
        segments = self.segments.values()
        rows = sum(len(segment.rows) for segment in segments if isinstance(segment.rows, bytes))
        return rows + BYTES_A_SIGNED_FILE * sum(len(segment.paths) for segment in segments)

    def forget(self, paths: Collection[str], folders: set[str], inodes: set[int]) -> None:
        """Drop the signatures of these files, of all in these folders, and of these inodes."""
        stale = set(paths)
        if folders:
            known = (*self.signed, *self.being_signed)
            stale.update(path for path in known if path[: path.rfind("/") + 1] in folders)
        for segment in self.segments.values() if inodes else []:
            files = zip(segment.paths, segment.inodes, strict=True)
            stale.update(path for path, inode in files if inode in inodes)
        self.being_signed -= stale
        self.drop_signatures(stale)

    def drop_signatures(self, paths: Iterable[str]) -> None:
        for path in paths:
            if self.signed.pop(path, None):
                self.unsigned_cache.clear()

    def forget_changed(self, folder: Path, paths: Container[str]) -> None:
        """Drop the signatures of those of a folder's files whose stamp has changed."""
        root, prefix = os.path.join(self.tree.root, ""), self.tree.prefix_of(folder)
        for segment in self.segments.values():
            CALL.get().check()
            self.drop_signatures(
                path
                for path, stamp in stamps_below(segment, prefix)
                if path.removeprefix(prefix) in paths
                and not has_stamp(root + path, stamp)
                and self.signed.get(path) is segment
            )

    def unsigned(self, walk: WalkCommand, files: FileList) -> list[str]:
        if walk not in self.unsigned_cache or self.unsigned_cache[walk][0] is not files:
            prefix = self.tree.prefix_of(walk.folder)
            paths = [path for path in files.paths if prefix + path not in self.signed]
            self.unsigned_cache[walk] = files, paths
        return self.unsigned_cache[walk][1]

    def choose(
        self, walk: WalkCommand, files: FileList, needs: Needs, past_nul: bool, most: int
    ) -> CandidateFiles | None:
        """The files that could match, or None if reading those would be no quicker than a walk."""
        self.walks.add(walk)
        choices = [gram_hashes(strings)[:MAX_HASHES] for strings in needs]
        if len(self.unsigned(walk, files)) > MAX_UNSURE_FILES:
            return None
        found, prefix = CandidateFiles([], []), self.tree.prefix_of(walk.folder)

        def current(segment: Segment) -> Iterator[str]:
            passed = (
                segment.paths if past_nul and not segment.is_text else self.look(segment, choices)
            )
            inside = (path for path in passed if self.signed.get(path) is segment)
            if prefix:
                inside = (path[len(prefix) :] for path in inside if path.startswith(prefix))
            return filter(files.members.__contains__, inside)

        named = []
        for segment in list(self.segments.values()):
            if segment.is_text or past_nul:
                named.append(current(segment))
            else:
                found.unsure.extend(current(segment))
        found.named.extend(islice(heapq.merge(*named), most) if most else chain(*named))
        found.unsure.extend(self.unsigned(walk, files))
        if len(found.unsure) > MAX_UNSURE_FILES or len(found.named) > len(files.paths) / 2:
            return None
        return found if all(map(str.isprintable, found.unsure)) else None  # No glob fits others.

    def look(self, segment: Segment, choices: Sequence[Sequence[int]]) -> Iterable[str]:
        """A segment's files that could match. If it has left the disk, they become unsigned."""
        try:
            return segment.holding(choices)
        except OSError:
            self.drop_signatures([p for p in segment.paths if self.signed.get(p) is segment])
            del self.segments[segment.name]
            return ()

    def add(self, segment: Segment, current: Iterable[str]) -> None:
        self.segments[segment.name] = segment
        self.signed |= dict.fromkeys(current, segment)
        self.unsigned_cache.clear()

    def unchanged(self, segment: Segment) -> Iterator[str]:
        """A segment's files that are as it saw them, and have no later signature.

        That the later wins lets two servers agree on which segments to remove.
        """
        root = os.path.join(self.tree.root, "")
        for path, stamp in zip(segment.paths, segment.stamps, strict=True):
            if self.signed.get(path, segment).name <= segment.name and has_stamp(
                root + path, stamp
            ):
                yield path

    def is_stored(self) -> bool:
        return bool(self.store.names())

    def load_stored(self) -> None:
        """Take up the segments that other servers have made."""
        for name in self.store.names():
            CALL.get().check()
            if name not in self.segments and (segment := self.store.load(name)):
                with self.tree.lock:  # So that the notice of a later write is applied after this.
                    self.add(segment, self.unchanged(segment))
        self.store.mark_used()
        self.remove_unused()

    def remove_unused(self) -> None:
        with self.tree.lock:
            for name in self.segments.keys() - {s.name for s in set(self.signed.values())}:
                del self.segments[name]
                self.store.remove(name)

    def files_to_sign(self) -> set[str]:
        with self.tree.lock:
            self.walks &= self.tree.lists.keys()
            self.unsigned_cache = {w: v for w, v in self.unsigned_cache.items() if w in self.walks}
            return {
                self.tree.prefix_of(walk.folder) + path
                for walk in self.walks
                if (files := self.tree.lists[walk])
                for path in self.unsigned(walk, files)
            }

    def files_to_regroup(self) -> set[str]:
        """The files of segments that are mostly out of date, or small and too many."""
        counts = Counter(self.signed.values())
        worn = {segment for segment, count in counts.items() if count < len(segment.paths) / 2}
        small = {segment for segment in counts if len(segment.paths) < SMALL_SEGMENT_FILES}
        if len(small) > MAX_SMALL_SEGMENTS:
            worn |= small
        return {path for s in worn for path in s.paths if self.signed.get(path) is s}

    def catch_up(self, after_each_step: Callable[[], None]) -> None:
        """Get signatures for the searched files that have none."""
        if len(self.files_to_sign()) < MIN_FILES_TO_SIGN:
            return
        self.load_stored()
        with self.tree.lock:
            self.being_signed = self.files_to_sign() | self.files_to_regroup()
            paths = sorted(self.being_signed)
        release_freed_memory()
        count = min(MAX_SIGNERS, cores(), -(-len(paths) // FILES_A_SIGNER))
        with helping_threads(MAX_SIGNERS) as pool:
            list(pool.map(lambda n: self.sign(paths[n::count], after_each_step), range(count)))
        with self.tree.lock:
            self.being_signed = set()
        self.remove_unused()
        release_freed_memory()

    def sign(self, paths: Sequence[str], after_each_step: Callable[[], None]) -> None:
        for made in segments_from_child(self.tree.root, paths):
            segment = self.store.save(made)
            with self.tree.lock:
                if self.tree.gets_notices:
                    self.add(segment, self.being_signed.intersection(segment.paths))
                else:
                    self.add(segment, self.unchanged(segment))
            after_each_step()


def stamps_below(segment: Segment, folder: str) -> Iterable[tuple[str, int]]:
    start = bisect_left(segment.paths, folder)
    end = bisect_right(segment.paths, folder, key=lambda path: path[: len(folder)])
    return zip(segment.paths[start:end], segment.stamps[start:end], strict=True)
