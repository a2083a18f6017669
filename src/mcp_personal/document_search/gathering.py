"""Fills a corpus with the text of documents, from the cache or from their readers."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from tempfile import TemporaryFile

from mcp_personal.containers.input_files import InputFile
from mcp_personal.core.calls import CALL, Call, running, time_limit, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.settings import Setting
from mcp_personal.document_search.corpus import Corpus, StoredPiece
from mcp_personal.document_search.extracting import extract_piece
from mcp_personal.document_search.extracts import Extract, make_extract
from mcp_personal.document_search.pieces import Piece, first_piece, later_pieces
from mcp_personal.document_search.problems import failure_text, warn_of_unread_text
from mcp_personal.documents.formats import document_deadline
from mcp_personal.documents.ocr import Ocr, find_ocr
from mcp_personal.documents.pdf.text.layers import NEEDS_OCR
from mcp_personal.documents.ripgrep_all import missing_rga_advice, needs_rga, read_with_rga
from mcp_personal.system.disk_cache import TextCache
from mcp_personal.system.placeholders import is_skipped_placeholder, placeholder_warning
from mcp_personal.system.processes import cores
from mcp_personal.system.workers import WORKERS
from mcp_personal.system.workers_child import JobError

FAILURE_MEMORY_SECONDS = 3_600  # So that a file which hangs does not slow every search.


@contextmanager
def gathered_text(files: Iterable[InputFile], ocr: bool) -> Iterator[Corpus]:
    """A corpus of these documents. Whatever could not be read is warned of."""
    with TemporaryFile(buffering=0) as file:
        corpus = Corpus(file)
        gatherer = TextGatherer(corpus, find_ocr() if ocr else None)
        try:
            pieces = first_pieces(files)
            while pieces:
                done = len(corpus.stored)
                gatherer.fetch(pieces)
                pieces = [
                    piece
                    for stored in corpus.stored[done:]
                    for piece in later_pieces(stored.piece, stored.extract, with_pictures=ocr)
                ]
            gatherer.fetch(ocr_pieces(corpus.stored), only_cached=not ocr)
        finally:
            if gatherer.cache.has_grown:
                gatherer.cache.trim(keep=gatherer.used_entries)
        warn_of_unread_text(corpus.documents)
        yield corpus


def first_pieces(files: Iterable[InputFile]) -> list[Piece]:
    pieces, placeholder_count = [], 0
    for file in files:
        try:
            status = os.stat(file.path)
            if is_skipped_placeholder(status):
                placeholder_count += 1
            elif not os.access(file.path, os.R_OK):  # The cache may hold its text from before.
                warn(f"Skipped {file}: permission denied.")
            else:
                pieces.append(first_piece(file, status))
        except OSError as error:
            warn(f"Skipped {file}: {error.strerror}.")
    if placeholder_count:
        warn(placeholder_warning(placeholder_count))
    return pieces


def ocr_pieces(pieces: Iterable[StoredPiece]) -> list[Piece]:
    return [
        stored.piece._replace(ocr=True, first_page=index)
        for stored in pieces
        for index, kind in stored.extract.unread_pages
        if kind in NEEDS_OCR
    ]


@dataclass
class TextGatherer:
    corpus: Corpus
    ocr: Ocr | None
    limit: Setting = field(default_factory=document_deadline)
    cache: TextCache = field(default_factory=TextCache)
    used_entries: set[str] = field(default_factory=set)

    def fetch(self, pieces: Iterable[Piece], only_cached: bool = False) -> None:
        missing = []
        for piece in pieces:
            CALL.get().check()
            if extract := self.load(piece):
                self.corpus.add(piece, extract)
            elif not only_cached:
                missing.append(piece)
        unfinished = dict.fromkeys(missing)
        try:
            for piece, outcome in self.read(missing):
                self.corpus.add(piece, self.save(piece, outcome))
                del unfinished[piece]
                done = len(missing) - len(unfinished)
                CALL.get().progress(done, len(missing), f"Read {os.path.basename(piece.path)}")
        except ToolError as error:
            if not CALL.get().stopped or not unfinished:
                raise
            raise ToolError(
                f"{error} It was reading {next(iter(unfinished)).path}, with {len(unfinished):,} "
                "pieces of work left. What was read is kept: call again to go on."
            ) from None

    def failure_name(self, piece: Piece) -> str:
        """Where a hang or a crash is recorded. With a higher limit, the file is tried again."""
        return f"{piece.cache_name}-{self.limit.read():g}"

    def load(self, piece: Piece) -> Extract | None:
        name = piece.cache_name
        if not (data := self.cache.load(name)):
            name = self.failure_name(piece)
            data = self.cache.load(name)
        if not data or (extract := Extract.from_bytes(data)).expires < time.time():
            return None
        self.used_entries.add(name)
        return extract

    def save(self, piece: Piece, outcome: Extract | JobError) -> Extract:
        if isinstance(outcome, Extract):
            name, extract = piece.cache_name, outcome
        else:
            name = self.failure_name(piece)
            extract = Extract(problems=[failure_text(piece, outcome)])
            if outcome.cause not in ("timeout", "crashed"):
                return extract
            extract.expires = time.time() + FAILURE_MEMORY_SECONDS
            if piece.holds_several:  # Each is read apart next, and the culprit is named then.
                extract.problems, extract.has_crashed = [], True
        self.cache.save(name, extract.to_bytes())
        self.used_entries.add(name)
        return extract

    def read(self, pieces: Sequence[Piece]) -> Iterator[tuple[Piece, Extract | JobError]]:
        jobs, for_rga = [], []
        for piece in pieces:
            file = piece.file
            if needs_rga(file.kind):
                for_rga.append(piece)
            else:
                jobs.append((file.path, piece, self.ocr))
        if jobs:
            for (_, piece, _), outcome in WORKERS.map(extract_piece, jobs, self.limit):
                yield piece, outcome
        if for_rga:
            from concurrent.futures import ThreadPoolExecutor, as_completed

            with ThreadPoolExecutor(cores()) as threads:
                begun = {threads.submit(copy_context().run, self.run_rga, p): p for p in for_rga}
                for future in as_completed(begun):
                    yield begun.pop(future), future.result()

    def run_rga(self, piece: Piece) -> Extract | JobError:
        """Read a file with ripgrep-all, in a call of its own so that it alone can time out."""
        file = piece.file
        if file.kind and (advice := missing_rga_advice(file.kind)):
            return JobError(advice, "unavailable")
        search, own = CALL.get(), Call()
        try:
            with running(own), search.on_stop(own.stop), time_limit(self.limit):
                return make_extract(read_with_rga(file))
        except JobError as error:
            return error
        except ToolError as error:
            search.check()
            return JobError(str(error), "timeout")
