"""Keeping each searched tree's index in step with its files."""

import os
import threading
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from mcp_personal.code.source_files import source_text
from mcp_personal.code_search.index.corpus import CodeCorpus, IndexedFile
from mcp_personal.code_search.index.past_commits import PastCommits
from mcp_personal.code_search.index.roles import file_role
from mcp_personal.code_search.index.vocabulary import CodeVocabulary
from mcp_personal.core.calls import CALL, Call, running, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import file_kind
from mcp_personal.search.files.traits import is_binary_file, is_generated_file
from mcp_personal.search.warm.keeper import INDEX_BUDGET

MAX_INDEXED_SOURCE_BYTES = 4_000_000
MAX_INDEXED_OTHER_BYTES = 1_000_000
MAX_KEPT_TREES = 8
# Measured on whole trees, with every file parsed.
INDEX_BYTES_A_TOKEN = 20
INDEX_BYTES_AN_IDENTIFIER = 400
# Some file systems keep times so coarsely. A younger file could change and keep its stamp.
COARSEST_CLOCK_NS = 2_000_000_000


class ChangeStamp(NamedTuple):
    size: int
    modified_ns: int
    changed_ns: int
    inode: int


def file_stamps(root: Path, paths: Sequence[str]) -> dict[str, ChangeStamp]:
    folder = os.path.join(root, "")
    stamps = {}
    for path in paths:
        try:
            status = os.stat(folder + path)
        except OSError:  # It has gone since it was listed.
            continue
        stamps[path] = ChangeStamp(
            status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        )
    return stamps


def is_too_big_to_index(path: str, size: int) -> bool:
    if size <= MAX_INDEXED_OTHER_BYTES:
        return False
    return size > MAX_INDEXED_SOURCE_BYTES or file_role(path) != "source"


def is_packed_kind(path: str) -> bool:
    kind = file_kind(path)
    return bool(kind and not kind.is_text)


class TreeIndex:
    """What is known of the files below one folder. Hold `lock` to use it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.lock = threading.Lock()
        self.vocabulary = CodeVocabulary()
        self.files: dict[str, IndexedFile | None] = {}  # None for one that is no text.
        self.stamps: dict[str, ChangeStamp] = {}  # Only those that can be trusted.
        self.last_corpus: CodeCorpus | None = None
        self.past_commits = PastCommits(root)
        self.size = 0
        self.parsed_ahead: CodeCorpus | None = None
        self.background_parser: threading.Thread | None = None

    def read(self, path: str, stamp: ChangeStamp) -> IndexedFile | None:
        file = str(self.root / path)
        if is_too_big_to_index(path, stamp.size) or is_packed_kind(path) or is_binary_file(file):
            return None
        data = Path(file).read_bytes()
        checksum = zlib.crc32(data)
        known = self.files.get(path)
        if known and known.version == (stamp, checksum):
            return known
        role = "generated" if is_generated_file(file) else file_role(path)
        text = data if data.isascii() else source_text(data).encode()
        return IndexedFile(path, role, (stamp, checksum), self.vocabulary.tokens(text))

    def refresh(self, stamps: Mapping[str, ChangeStamp]) -> None:
        settled_ns = time.time_ns() - COARSEST_CLOCK_NS
        for path in [path for path, stamp in stamps.items() if self.stamps.get(path) != stamp]:
            CALL.get().check()
            self.stamps.pop(path, None)
            try:
                self.files[path] = self.read(path, stamps[path])
            except OSError as error:
                warn(f"Skipped {self.root / path}: {error.strerror}")
                self.files[path] = None
                continue
            if max(stamps[path].modified_ns, stamps[path].changed_ns) < settled_ns:
                self.stamps[path] = stamps[path]
        self.vocabulary.split_new_identifiers()

    def corpus(self, stamps: Mapping[str, ChangeStamp]) -> CodeCorpus | None:
        """These files as they are now. None if no text is among them."""
        self.refresh(stamps)
        files = list(filter(None, map(self.files.get, sorted(stamps))))
        if not files:
            return None
        if not self.last_corpus or self.last_corpus.files != files:
            self.last_corpus = CodeCorpus(self.root, files, self.vocabulary)
            tokens = sum(len(file.tokens) for file in self.files.values() if file)
            identifiers = len(self.vocabulary.numbers)
            self.size = tokens * INDEX_BYTES_A_TOKEN + identifiers * INDEX_BYTES_AN_IDENTIFIER
        return self.last_corpus

    def parse_ahead(self) -> None:
        """Have a server parse the other files while it waits for the next question."""
        corpus = self.last_corpus
        is_busy = self.background_parser and self.background_parser.is_alive()
        is_kept = CALL.get().served and self.size <= INDEX_BUDGET.read() * 1e6
        if corpus and corpus is not self.parsed_ahead and is_kept and not is_busy:
            self.parsed_ahead = corpus
            self.background_parser = threading.Thread(target=parse_all, args=[corpus], daemon=True)
            self.background_parser.start()


def parse_all(corpus: CodeCorpus) -> None:
    """Long source files come first, since they are most often needed."""
    files = [file for file in corpus.files if file.role not in ("settings", "generated")]
    files.sort(key=lambda file: (file.role != "source", -len(file.tokens)))
    with running(Call(served=True)), suppress(ToolError, OSError):  # A later call will try again.
        corpus.outlines(files)


class KeptTrees:
    """The indexes of the trees that were searched last, within the memory budget."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.trees: dict[Path, TreeIndex] = {}  # The latest used comes last.

    @contextmanager
    def using(self, root: Path) -> Iterator[TreeIndex]:
        with self.lock:
            tree = self.trees.pop(root) if root in self.trees else TreeIndex(root)
            self.trees[root] = tree
        while not tree.lock.acquire(timeout=0.05):
            CALL.get().check()
        try:
            yield tree
        finally:
            tree.lock.release()
            self.keep_budget()

    def keep_budget(self) -> None:
        budget = INDEX_BUDGET.read() * 1e6
        with self.lock:
            while len(self.trees) > MAX_KEPT_TREES or self.total_size() > budget:
                del self.trees[next(iter(self.trees))]

    def total_size(self) -> int:
        return sum(tree.size for tree in self.trees.values())


KEPT_TREES = KeptTrees()
