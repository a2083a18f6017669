"""The jobs that read a file for the index. They run in workers, since a parser can crash."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from hashlib import sha256
from itertools import count
from typing import NamedTuple

from mcp_personal.containers.input_files import InputFile
from mcp_personal.containers.mail import parse_mail
from mcp_personal.containers.opening import open_input
from mcp_personal.containers.walking import is_single_mail
from mcp_personal.core.calls import warn
from mcp_personal.core.text import Result, brief
from mcp_personal.core.text_repair import dehyphenate, one_line, repair_text
from mcp_personal.documents.contents import ReadOptions, Section
from mcp_personal.documents.formats import file_bytes, is_pdf, is_picture, parse_contents
from mcp_personal.documents.ocr import Ocr
from mcp_personal.documents.pdf.file import empty_mupdf_store, load_pymupdf, mupdf_errors, open_pdf
from mcp_personal.documents.pdf.outline import outline_entries
from mcp_personal.documents.pdf.text.pages import MAX_CACHED_PDF_BYTES, read_pdf_page
from mcp_personal.library.store.rows import StoredPage
from mcp_personal.library.text.headings import TITLE_ROWS, Heading, find_headings
from mcp_personal.library.text.tokens import (
    add_token_marks,
    other_readings,
    plain_readings,
    strip_token_marks,
)
from mcp_personal.system.workers_child import keep_alive

CHUNK_CHARS = 3_000  # Of a document without pages: about what a page holds.
MAX_FACT_CHARS = 300
PAGES_PER_JOB = 50
BLANK_LINES = re.compile(r"\n(?:[ \xa0]*\n)+")

SectionLine = tuple[int, str, str]  # Its row or line number, its text, and its table's heads.


class FirstReading(NamedTuple):
    """What one job reads of a file: all of it, or the first pages of a PDF."""

    facts: Result  # Columns of `documents`.
    pages: list[StoredPage]
    titles: dict[int, list[str]]  # Those that a PDF's outline has for each page.
    is_complete: bool


def read_first_pages(file: InputFile, ocr: Ocr | None) -> FirstReading:
    if not is_pdf(file.kind):
        facts, pages = read_library_chunks(file, ocr)
        return FirstReading(facts, pages, {}, is_complete=True)
    # Text needs no colour profiles, and loading them takes longer than reading a small PDF.
    load_pymupdf().TOOLS.set_icc(False)
    facts, titles = describe_pdf(file)
    numbers = range(1, min(facts["pages"], PAGES_PER_JOB) + 1)
    pages = read_library_pages(file, {number: titles.get(number, []) for number in numbers}, None)
    is_complete = len(pages) == facts["pages"] and all(page.kind == "text" for page in pages)
    return FirstReading(facts, pages, titles, is_complete)


def hash_file(file: InputFile) -> str:
    digest = sha256()
    with open_input(file) as stream:
        while block := stream.read(1 << 20):
            keep_alive()
            digest.update(block)
    return digest.hexdigest()


def iso_date(text: str) -> str | None:
    """A PDF date, such as D:20230120164927+01'00', in ISO 8601."""
    digits = re.sub("^D:|'", "", text.strip()).replace("Z0000", "Z")
    with suppress(ValueError):
        if digits[8:]:
            return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}").isoformat()
        return date.fromisoformat(digits).isoformat()
    return None


def describe_pdf(file: InputFile) -> tuple[Result, dict[int, list[str]]]:
    """A PDF's facts, and the titles that its outline has for each page."""
    pdf = open_pdf(file)
    info = {key: one_line(repair_text(text or "")) for key, text in pdf.document.metadata.items()}
    facts: Result = {
        key: brief(info[key], MAX_FACT_CHARS) or None
        for key in ("title", "author", "subject", "keywords")
    }
    facts |= {"created": iso_date(info["creationDate"]), "modified": iso_date(info["modDate"])}
    titles = defaultdict(list)
    with suppress(*mupdf_errors()):
        for _, title, page, _ in outline_entries(pdf):
            if page and title:
                titles[page].append(brief(title, MAX_FACT_CHARS))
    return facts | {"pages": pdf.page_count}, titles


def describe_mail(data: bytes) -> Result:
    headers = parse_mail(data).headers
    return {
        column: brief(one_line(repair_text(headers.get(header, ""))), MAX_FACT_CHARS) or None
        for column, header in [("title", "Subject"), ("author", "From")]
    }


def indexed_texts(raw: str) -> tuple[str, str]:
    """A page's text and its other readings, as the index stores them."""
    text = add_token_marks(dehyphenate(raw))
    readings = [*map(add_token_marks, other_readings(raw)), *plain_readings(text)]
    return text, "\n".join(readings)


def read_library_pages(
    file: InputFile, titles: Mapping[int, Sequence[str]], ocr: Ocr | None
) -> list[StoredPage]:
    """The pages of a PDF whose numbers are the keys of `titles`."""
    pdf = open_pdf(file)
    pages = []
    for number in titles:
        page = read_pdf_page(pdf, number - 1, ocr, rows=True)
        body = BLANK_LINES.sub("\n", repair_text(page.raw)).strip()
        notes = [f"[{note.kind}] {note.text}" for note in page.notes]
        text, readings = indexed_texts("\n".join([body, *notes]).strip())
        headings = find_headings(strip_token_marks(text), titles[number])
        label = one_line(repair_text(page.label))
        pages.append(StoredPage(number, label, page.kind, text, readings, headings))
    if pdf.size > MAX_CACHED_PDF_BYTES:
        empty_mupdf_store()
    return pages


def section_lines(section: Section, line_numbers: Iterator[int]) -> Iterator[SectionLine]:
    for passage in section.passages:
        mark = f"[{passage.aside}] " if passage.aside else ""
        heads = passage.lines[0] if passage.columns and passage.lines else ""
        for index, line in enumerate(passage.lines):
            line_number = next(line_numbers)
            number = passage.rows[index] if passage.rows else line_number
            # A line may be a whole book.
            for piece in re.findall(rf"(?s).{{1,{CHUNK_CHARS}}}(?:\s|$)|.{{{CHUNK_CHARS}}}", line):
                yield number, mark + piece.rstrip(), heads if index else ""


def split_section(section: Section, line_numbers: Iterator[int]) -> list[list[SectionLine]]:
    chunks: list[list[SectionLine]] = []
    size = 0
    for line in section_lines(section, line_numbers):
        if not chunks or (size + len(line[1]) > CHUNK_CHARS and size > CHUNK_CHARS // 10):
            chunks.append([])
            size = 0
        chunks[-1].append(line)
        size += len(line[1]) + 1
    return chunks


def chunk_part(section: Section, lines: list[SectionLine], is_whole: bool) -> str:
    """What read_document takes to show a chunk."""
    numbers = [number for number, _, _ in lines]
    span = f"{min(numbers)}-{max(numbers)}"
    if "sheet" in section.place and not is_whole:
        return f"{section.part}!{span}"
    return section.part or span


def read_library_chunks(file: InputFile, ocr: Ocr | None) -> tuple[Result, list[StoredPage]]:
    """The facts of any document but a PDF, and its text in page-sized chunks."""
    data = file_bytes(file)
    contents = parse_contents(file, data, ReadOptions(ocr=ocr))
    for problem in contents.problems:
        warn(f"{file}: {problem}")
    kind = "ocr" if is_picture(file.kind) else "text"
    line_numbers = count(1)
    pages: list[StoredPage] = []
    for section in contents.sections:
        chunks = split_section(section, line_numbers)
        title = brief(one_line(repair_text(section.title)), MAX_FACT_CHARS)
        for lines in chunks:
            keep_alive()
            heads = [lines[0][2][:CHUNK_CHARS]] if lines[0][2] else []  # A table that goes on.
            raw = repair_text("\n".join(heads + [text for _, text, _ in lines]))
            row = 0 if lines is chunks[0] else TITLE_ROWS
            headings = [Heading(0, title, row)] if title else find_headings(raw)
            part = chunk_part(section, lines, is_whole=len(chunks) == 1)
            place = {key: value for key, value in section.place.items() if key != "heading"}
            texts = indexed_texts(raw)
            pages.append(
                StoredPage(len(pages) + 1, part, kind, *texts, headings, place | {"part": part})
            )
    facts = {"pages": len(pages), "problems": repair_text(" ".join(contents.problems)) or None}
    if is_picture(file.kind) and ocr:
        facts |= {"scanned_pages": len(pages), "ocr_language": ocr.language}
    if is_single_mail(file):
        facts |= describe_mail(data)
    return facts, pages
