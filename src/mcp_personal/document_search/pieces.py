"""The pieces in which documents are read and cached, and which pieces follow from each."""

import os
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

from mcp_personal.containers.input_files import InputFile
from mcp_personal.containers.members import UNPACKED_LIMIT
from mcp_personal.containers.walking import is_single_mail
from mcp_personal.document_search.extracts import Extract
from mcp_personal.documents.formats import READER_VERSION, is_picture
from mcp_personal.documents.ripgrep_all import RGA_PROGRAMS, needs_rga
from mcp_personal.system.programs import find_program

EXTRACT_LAYOUT = 4  # Raise it when an extract's form changes.
PIECE_PAGES = 100

PieceTask = Literal[
    "text",  # The file's own text.
    "batches",  # How to share out the members of an archive or a mailbox.
    "members",  # The text of a batch of members, or of a mail and its attachments.
    "names",  # Only the names of those, after a reader has crashed on one of them.
]


class Piece(NamedTuple):
    """A document, some pages of a PDF, or some members of a container. Pieces sort in the order
    of reading."""

    path: str  # It may go into a file.
    stamp: str  # It changes when the file does.
    ocr: bool = False  # If set, the piece is a picture, or one page's picture.
    first_page: int = 0
    member: str = ""  # The end of `path` that lies inside a file.
    task: PieceTask = "text"
    batch: tuple[int, int] | tuple[()] = ()  # From which member up to which. Empty for all.

    @property
    def file(self) -> InputFile:
        on_disk = self.path.removesuffix(f"/{self.member}") if self.member else self.path
        return InputFile(Path(on_disk), self.member)

    @property
    def cache_name(self) -> str:
        return sha256(ascii([EXTRACT_LAYOUT, READER_VERSION, *self]).encode()).hexdigest()[:32]

    @property
    def holds_several(self) -> bool:
        return self.task == "members"


def first_piece(file: InputFile, status: os.stat_result) -> Piece:
    stamp: list[object] = [status.st_size, status.st_mtime_ns]
    if needs_rga(file.kind) and os.path.exists(journal := f"{file.path}-wal"):
        stamp += InputFile(Path(journal)).stamp()  # SQLite keeps its latest changes there.
    if file.is_container or file.is_packed:
        stamp.append(UNPACKED_LIMIT.read())
    piece = piece_of(file, str(stamp))
    return piece._replace(task="members") if is_single_mail(file) else piece


def piece_of(file: InputFile, stamp: str) -> Piece:
    """The first piece of a file. That of a mail leaves its attachments out."""
    if needs_rga(file.kind):  # It reads more once its helpers are installed.
        stamp += str(list(filter(find_program, RGA_PROGRAMS)))
    task: PieceTask = "batches" if file.is_listed else "text"
    return Piece(str(file), stamp, ocr=is_picture(file.kind), member=file.member, task=task)


def later_pieces(piece: Piece, extract: Extract, with_pictures: bool) -> Iterator[Piece]:
    """What is left to read once `piece` has been read, other than a PDF's scanned pages."""
    if not piece.first_page:
        for index in range(PIECE_PAGES, extract.page_count, PIECE_PAGES):
            yield piece._replace(first_page=index)
    for start, end in extract.batches:
        yield piece._replace(task="members", batch=(start, end))
    if extract.has_crashed:
        yield piece._replace(task="names")
    for name in extract.members_apart + (extract.pictures if with_pictures else []):
        yield piece_of(piece.file.inner(name) if name else piece.file, piece.stamp)
