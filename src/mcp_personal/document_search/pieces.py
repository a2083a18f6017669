"""The pieces in which documents are read and cached, and the job that reads one."""

import os
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import ending_of
from mcp_personal.document_search.extracts import Extract, make_extract
from mcp_personal.documents.archives import RGA_ENDINGS, RGA_PROGRAMS, page_place
from mcp_personal.documents.contents import Contents, Passage, Section
from mcp_personal.documents.formats import read_contents
from mcp_personal.documents.ocr import Ocr
from mcp_personal.documents.pdf.file import open_pdf
from mcp_personal.documents.pdf.text.pages import PageText, read_pdf_pages
from mcp_personal.system.programs import find_program

EXTRACT_LAYOUT = 3  # Raise it when a reader's text or an extract's form changes.
PIECE_PAGES = 100


class Piece(NamedTuple):
    """A document, or some pages of a PDF. Pieces sort in the order of reading."""

    path: str
    stamp: str  # It changes when the file does.
    ocr: bool = False  # If set, the piece is one page's picture.
    first_page: int = 0

    @property
    def cache_name(self) -> str:
        return sha256(ascii([EXTRACT_LAYOUT, *self]).encode()).hexdigest()[:32]

    @property
    def is_first(self) -> bool:
        return not self.ocr and not self.first_page


def first_piece(path: str) -> Piece:
    files, programs = [path], []
    if ending_of(path) in RGA_ENDINGS:
        # A SQLite database keeps its latest changes in a second file.
        files += filter(os.path.exists, [f"{path}-wal"])
        programs = list(filter(find_program, RGA_PROGRAMS))
    stamps = [(status.st_size, status.st_mtime_ns) for status in map(os.stat, files)]
    return Piece(path, str([stamps, programs]))


def extract_piece(path: Path, piece: Piece, ocr: Ocr | None) -> Extract:
    """A job. What is wrong with the file is part of its extract, and so is cached too."""
    try:
        if ending_of(path) != "pdf":
            return make_extract(read_contents(path))
        page_count = open_pdf(path).page_count
    except ToolError as error:
        return Extract(problems=[str(error)])
    end = min(page_count, piece.first_page + (1 if piece.ocr else PIECE_PAGES))
    indices = range(piece.first_page, end)
    pages = read_pdf_pages(path, indices, ocr=ocr if piece.ocr else None, rows=True)
    extract = make_extract(Contents(list(map(page_section, pages))))
    extract.page_count = page_count
    extract.unread_pages = [(p.index, p.kind) for p in pages if p.kind not in ("text", "ocr")]
    return extract


def page_section(page: PageText) -> Section:
    place = page_place(page.index, page.label)
    if page.printed_page:
        place["printed_page"] = page.printed_page
    lines, start = page.text.removesuffix("\n").split("\n"), 0
    passages = []
    for first, end, heads in page.tables:
        passages += [Passage(lines[start:first]), Passage(lines[first:end], columns=list(heads))]
        start = end
    passages.append(Passage(lines[start:]))
    passages += [Passage(note.text.splitlines(), aside=note.kind) for note in page.notes]
    return Section(place, [passage for passage in passages if passage.lines])
