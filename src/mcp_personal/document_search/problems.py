"""Warns of the text that a search could not read."""

from collections import defaultdict

from mcp_personal.containers.input_files import with_path
from mcp_personal.core.calls import warn
from mcp_personal.document_search.corpus import StoredPiece
from mcp_personal.document_search.pieces import Piece
from mcp_personal.documents.formats import is_pdf
from mcp_personal.documents.ocr import OCR_CAUTION
from mcp_personal.documents.pdf.page_lists import page_list
from mcp_personal.documents.pdf.text.pages import unread_page_warnings
from mcp_personal.system.workers_child import JobError

MAX_PROBLEMS_PER_FILE = 5  # So that one encrypted archive does not crowd out all other warnings.
LARGE_TABLE_ADVICE = "For a large table, use the SQLite server's find_value or query."


def failure_text(piece: Piece, error: JobError) -> str:
    kind = piece.file.kind
    if is_pdf(kind) and piece.ocr:
        return f"Physical page {piece.first_page + 1} may be missing. {error}"
    if piece.first_page:
        return f"Physical pages from {piece.first_page + 1} on may be missing. {error}"
    if piece.batch:
        return f"Members {piece.batch[0] + 1} to {piece.batch[1]} were not searched. {error}"
    if kind and kind.family in ("delimited", "workbook") and error.cause in ("timeout", "crashed"):
        return f"Not searched. {error} {LARGE_TABLE_ADVICE}"
    return f"Not searched. {error}"


def warn_of_unread_text(documents: dict[str, list[StoredPiece]]) -> None:
    illustrated = []  # PDFs that are text but for a cover or a few plates. They share a warning.
    by_file: dict[str, dict[str, None]] = defaultdict(dict)
    for path, pieces in documents.items():
        problems = [problem for stored in pieces for problem in stored.extract.problems]
        unread = unread_pages(pieces)
        scans = [index for index, kind in unread.items() if kind == "scan"]
        if scans and len(scans) <= pieces[0].extract.page_count / 10:
            illustrated.append(f"{path} ({page_list(sorted(scans))})")
            unread = {index: kind for index, kind in unread.items() if kind != "scan"}
        problems += unread_page_warnings(unread)
        if not problems and has_no_text(pieces):
            problems.append("It has no text.")
        if pieces[0].piece.ocr:  # A picture. Most have no text, and a match brings the caution.
            problems = [problem for problem in problems if not is_about_ocr(problem)]
        for problem in problems:
            by_file[str(pieces[0].piece.file.path)][with_path(path, problem)] = None
    for path, problems_of_file in by_file.items():
        warn_of_first_problems(path, list(problems_of_file))
    if illustrated:
        warn(
            f"These physical pages are only pictures: {'; '.join(illustrated)}. To read them, set "
            "ocr=true."
        )


def unread_pages(pieces: list[StoredPiece]) -> dict[int, str]:
    """The kind of each page that has no usable text layer and that OCR has not read, by index."""
    unread = {index: kind for stored in pieces for index, kind in stored.extract.unread_pages}
    for stored in pieces:
        if stored.piece.ocr and not stored.extract.unread_pages:
            unread.pop(stored.piece.first_page, None)
    return unread


def has_no_text(pieces: list[StoredPiece]) -> bool:
    """Whether a file that is named as a document is blank. An archive of photos is not."""
    first = pieces[0].piece
    if first.task != "text" or any(stored.size > stored.extract.line_count for stored in pieces):
        return False
    return first.file.kind is not None or not first.member


def is_about_ocr(problem: str) -> bool:
    return OCR_CAUTION in problem or "OCR found no text" in problem


def warn_of_first_problems(path: str, problems: list[str]) -> None:
    for problem in problems[:MAX_PROBLEMS_PER_FILE]:
        warn(problem)
    if rest := problems[MAX_PROBLEMS_PER_FILE:]:
        warn(f"{path}: {len(rest):,} more of its parts or members could not be read.")
