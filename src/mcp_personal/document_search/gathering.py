"""Fills a corpus with the text of documents, from the cache or from their readers."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile

from mcp_personal.core.calls import CALL, Call, running, time_limit, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import ending_of
from mcp_personal.core.settings import Setting
from mcp_personal.document_search.corpus import Corpus, StoredPiece
from mcp_personal.document_search.extracts import Extract, make_extract
from mcp_personal.document_search.pieces import PIECE_PAGES, Piece, extract_piece, first_piece
from mcp_personal.documents.archives import RGA_ENDINGS, read_with_rga
from mcp_personal.documents.formats import document_deadline
from mcp_personal.documents.ocr import Ocr, find_ocr
from mcp_personal.documents.pdf.page_lists import page_list
from mcp_personal.documents.pdf.text.layers import NEEDS_OCR
from mcp_personal.documents.pdf.text.pages import unread_page_warnings
from mcp_personal.system.disk_cache import TextCache
from mcp_personal.system.processes import cores
from mcp_personal.system.workers import WORKERS
from mcp_personal.system.workers_child import JobError

FAILURE_MEMORY_SECONDS = 3_600  # So that a file which hangs does not slow every search.


@contextmanager
def gathered_text(paths: Sequence[str], ocr: bool) -> Iterator[Corpus]:
    """A corpus of these documents. Whatever could not be read is warned of."""
    with TemporaryFile(buffering=0) as file:
        corpus = Corpus(file)
        gatherer = TextGatherer(corpus, find_ocr() if ocr else None)
        try:
            gatherer.fetch(first_pieces(paths))
            gatherer.fetch(later_pieces(corpus.stored))
            gatherer.fetch(ocr_pieces(corpus.stored), only_cached=not ocr)
        finally:
            if gatherer.cache.has_grown:
                gatherer.cache.trim(keep=gatherer.used_entries)
        warn_of_unread_text(corpus.documents)
        yield corpus


def first_pieces(paths: Iterable[str]) -> Iterator[Piece]:
    for path in paths:
        try:
            yield first_piece(path)
        except OSError as error:
            warn(f"Skipped {path}: {error.strerror}.")


def later_pieces(firsts: Iterable[StoredPiece]) -> list[Piece]:
    return [
        first.piece._replace(first_page=index)
        for first in firsts
        for index in range(PIECE_PAGES, first.extract.page_count, PIECE_PAGES)
    ]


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
                f"{error} It was reading {next(iter(unfinished)).path}. What was read is kept: "
                "call again to go on."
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
        self.cache.save(name, extract.to_bytes())
        self.used_entries.add(name)
        return extract

    def read(self, pieces: Sequence[Piece]) -> Iterator[tuple[Piece, Extract | JobError]]:
        archives = [piece for piece in pieces if ending_of(piece.path) in RGA_ENDINGS]
        jobs = [(Path(p.path), p, self.ocr) for p in pieces if ending_of(p.path) not in RGA_ENDINGS]
        if jobs:
            for (_, piece, _), outcome in WORKERS.map(extract_piece, jobs, self.limit):
                yield piece, outcome
        if archives:
            from concurrent.futures import ThreadPoolExecutor, as_completed

            with ThreadPoolExecutor(cores()) as threads:
                begun = {threads.submit(copy_context().run, self.unpack, p): p for p in archives}
                for future in as_completed(begun):
                    yield begun.pop(future), future.result()

    def unpack(self, piece: Piece) -> Extract | JobError:
        """Read a file with ripgrep-all, in a call of its own so that it alone can time out."""
        search, own = CALL.get(), Call()
        try:
            with running(own), search.on_stop(own.stop), time_limit(self.limit):
                return make_extract(read_with_rga(Path(piece.path)))
        except ToolError as error:
            search.check()
            return JobError(str(error), "timeout")


def failure_text(piece: Piece, error: JobError) -> str:
    if piece.is_first:
        return f"Not searched. {error}"
    pages = f"page {piece.first_page + 1}" if piece.ocr else f"pages from {piece.first_page + 1} on"
    return f"Physical {pages} may be missing. {error}"


def warn_of_unread_text(documents: dict[str, list[StoredPiece]]) -> None:
    illustrated = []  # PDFs that are text but for a cover or a few plates. They share a warning.
    for path, pieces in documents.items():
        problems = [problem for stored in pieces for problem in stored.extract.problems]
        unread = {index: kind for stored in pieces for index, kind in stored.extract.unread_pages}
        for stored in pieces:
            if stored.piece.ocr and not stored.extract.unread_pages:
                del unread[stored.piece.first_page]
        scans = [index for index, kind in unread.items() if kind == "scan"]
        if scans and len(scans) <= pieces[0].extract.page_count / 10:
            illustrated.append(f"{path} ({page_list(scans)})")
            unread = {index: kind for index, kind in unread.items() if kind != "scan"}
        problems += unread_page_warnings(unread)
        if not problems and not any(s.size > s.extract.line_count for s in pieces):
            problems.append("It has no text.")
        for problem in problems:
            warn(problem if path in problem else f"{path}: {problem}")
    if illustrated:
        warn(
            f"These physical pages are only pictures: {'; '.join(illustrated)}. To read them, set "
            "ocr=true."
        )
