"""A search's own copy of the documents' text, in a file with no name, which nobody can remove."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import IO

from mcp_personal.document_search.extracts import Extract
from mcp_personal.document_search.pieces import Piece
from mcp_personal.search.fuzzy.prefilters import prefilter_regexes
from mcp_personal.search.fuzzy.query import Closeness, TermGroup
from mcp_personal.system.processes import program_output, split_records

CORPUS_RG = ("--no-config", "--text", "--encoding=none", "--line-number", "--no-filename")


@dataclass(eq=False)
class StoredPiece:
    piece: Piece
    extract: Extract  # Without its text, which is in the corpus.
    size: int
    start: int = 0  # Its first byte there,
    corpus_line: int = 1  # and its first line.
    document_line: int = 1  # The same line, counted within its document.


@dataclass
class Corpus:
    """Add every piece first, and then search."""

    file: IO[bytes]  # Unbuffered, since rg reads it too, and so moves its position.
    stored: list[StoredPiece] = field(default_factory=list)  # In the file's order.

    def add(self, piece: Piece, extract: Extract) -> None:
        text, extract.text = extract.text, b""
        self.append(StoredPiece(piece, extract, len(text)), text)

    def append(self, stored: StoredPiece, text: bytes) -> None:
        stored.start = self.file.seek(0, os.SEEK_END)
        last = self.stored[-1] if self.stored else None
        stored.corpus_line = last.corpus_line + last.extract.line_count if last else 1
        self.stored.append(stored)
        rest = memoryview(text)
        while rest:
            rest = rest[self.file.write(rest) :]

    def put_in_order(self) -> None:
        """Pieces were added as their readers ended. Copy them to the file's end, sorted."""
        ordered = sorted(self.stored, key=attrgetter("piece"))
        if ordered != self.stored:
            self.stored = []
            for stored in ordered:
                self.append(stored, self.read(stored, 0, stored.size))

    @cached_property
    def documents(self) -> dict[str, list[StoredPiece]]:
        """Each document's pieces, in order and with their lines numbered."""
        documents: dict[str, list[StoredPiece]] = defaultdict(list)
        for stored in sorted(self.stored, key=attrgetter("piece")):
            if before := documents[stored.piece.path]:
                stored.document_line = before[-1].document_line + before[-1].extract.line_count
            before.append(stored)
        return documents

    def read(self, stored: StoredPiece, start: int, end: int) -> bytes:
        self.file.seek(stored.start + start)
        return self.file.read(end - start)

    def likely_lines(
        self, lead: TermGroup, closeness: Closeness
    ) -> Iterator[tuple[StoredPiece, int, str]]:
        """The lines that could hold a term of `lead`: the piece, the line in it, and the text."""
        patterns = prefilter_regexes(lead, closeness)
        arguments = [*CORPUS_RG, *(f"--regexp={pattern}" for pattern in patterns), "-"]
        starts = [stored.corpus_line for stored in self.stored]
        self.file.seek(self.stored[0].start if self.stored else 0)
        for record in split_records(program_output("rg", arguments, feed=self.file), "\n"):
            number, _, text = record.partition(":")
            stored = self.stored[bisect_right(starts, int(number)) - 1]
            yield stored, int(number) - stored.corpus_line, text
