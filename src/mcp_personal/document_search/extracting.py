"""The job that reads one piece. What is wrong with a file is part of its extract, and is cached."""

import posixpath
from itertools import chain
from pathlib import Path

from mcp_personal.containers.input_files import InputFile
from mcp_personal.containers.members import MAX_CONTAINER_DEPTH, size_words
from mcp_personal.containers.opening import open_mail, unpacked_size
from mcp_personal.containers.walking import (
    EVERY_MEMBER,
    FoundMember,
    is_single_mail,
    member_batches,
    walk_members,
)
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result, brief
from mcp_personal.document_search.extracts import INNER_KEY, Extract, ExtractWriter, make_extract
from mcp_personal.document_search.pieces import PIECE_PAGES, Piece
from mcp_personal.document_search.problems import LARGE_TABLE_ADVICE
from mcp_personal.documents.contents import (
    MAX_PLACE_CHARS,
    Contents,
    Passage,
    ReadOptions,
    Section,
)
from mcp_personal.documents.formats import (
    file_bytes,
    has_reader,
    is_packed_text,
    is_pdf,
    is_picture,
    parse_contents,
    reader_failure_named,
)
from mcp_personal.documents.listings import day_of
from mcp_personal.documents.ocr import Ocr
from mcp_personal.documents.pdf.file import open_pdf
from mcp_personal.documents.pdf.text.pages import PageText, read_pdf_pages
from mcp_personal.documents.readers.mail import mail_contents
from mcp_personal.documents.ripgrep_all import needs_rga, page_place

MAX_SEARCHED_CSV = 30_000_000  # In bytes. Each takes 25 in memory.
MAX_LOGO_BYTES = 10_000  # A picture in a mail's body that is no larger is not worth OCR.


def extract_piece(path: Path, piece: Piece, ocr: Ocr | None) -> Extract:
    """A job. `path` only tells the pool which worker has the file open."""
    file, writer = piece.file, ExtractWriter()
    try:
        if piece.task == "batches":
            return Extract(batches=member_batches(file))
        if piece.task != "text":
            return extract_members(piece)
        if is_pdf(file.kind):
            return extract_pdf_piece(piece, ocr)
        add_document(writer, file, ReadOptions(ocr=ocr))
    except ToolError as error:
        return Extract(problems=[str(error)])
    return writer.finish()


def extract_members(piece: Piece) -> Extract:
    holder, writer = piece.file, ExtractWriter()
    extract = writer.extract
    chosen = slice(*piece.batch) if piece.batch else EVERY_MEMBER
    found = walk_members(holder, chosen, enters_mailboxes=False)
    if is_single_mail(holder):
        found = chain([FoundMember(holder)], found)
    for file, size, is_inline, problem in found:
        name = file.member[len(holder.member) :].removeprefix("/")
        if problem:
            extract.problems.append(problem)
        elif is_picture(file.kind):
            if not is_inline or size > MAX_LOGO_BYTES:
                extract.pictures.append(name)
        elif file.kind and file.kind.family == "unsupported":
            extract.problems.append(f"{file} is {file.kind.advice}.")
        elif piece.task == "names" or needs_own_piece(file):
            extract.members_apart.append(name)
        else:
            try:
                add_document(writer, file, ReadOptions(), name)
            except ToolError as error:
                extract.problems.append(str(error))
    return writer.finish()


def needs_own_piece(file: InputFile) -> bool:
    """A PDF and a mailbox are cut into further pieces, and ripgrep-all runs in the server."""
    return is_pdf(file.kind) or file.is_listed or needs_rga(file.kind)


def add_document(
    writer: ExtractWriter, file: InputFile, options: ReadOptions, inner_name: str = ""
) -> None:
    """Add a file's text. A film, a program or the like has none, and is passed over."""
    if is_single_mail(file):  # The walk that follows needs it parsed too.
        mail = open_mail(file)
        with reader_failure_named(file):
            contents = mail_contents(mail)
        writer.add(contents, inner_facts(inner_name) | mail_facts(mail.headers), str(file))
        return
    if not has_reader(file.kind) and not is_packed_text(file):
        return
    if file.kind and file.kind.family == "delimited" and unpacked_size(file) > MAX_SEARCHED_CSV:
        limit = size_words(MAX_SEARCHED_CSV)
        raise ToolError(f"{file} is over {limit}, and was not searched. {LARGE_TABLE_ADVICE}")
    data = file_bytes(file)
    if not data and inner_name:
        return  # An empty member hides nothing.
    add_contents(writer, file, parse_contents(file, data, options), inner_name)


def add_contents(
    writer: ExtractWriter, file: InputFile, contents: Contents, inner_name: str, depth: int = 0
) -> None:
    """Add a document, and then those that are embedded in it, such as a workbook on a slide."""
    writer.add(contents, inner_facts(inner_name), str(file))
    for name, embedded in contents.children.items():
        child = file.inner(name)
        if is_picture(child.kind):
            continue
        if not has_reader(child.kind) or is_pdf(child.kind) or depth == MAX_CONTAINER_DEPTH:
            writer.extract.problems.append(f"{child} is embedded, and was not searched.")
            continue
        try:
            with reader_failure_named(child):
                data = embedded.load()
            inner = parse_contents(child, data, ReadOptions())
        except ToolError as error:
            writer.extract.problems.append(str(error))
        else:
            add_contents(writer, child, inner, posixpath.join(inner_name, name), depth + 1)


def inner_facts(inner_name: str) -> Result:
    return {INNER_KEY: inner_name} if inner_name else {}


def mail_facts(headers: dict[str, str]) -> Result:
    """What tells one mail from another, since its name may be no more than a number."""
    facts = {"subject": headers.get("Subject", ""), "date": day_of(headers.get("Date", ""))}
    return {key: brief(value, MAX_PLACE_CHARS) for key, value in facts.items() if value}


def extract_pdf_piece(piece: Piece, ocr: Ocr | None) -> Extract:
    page_count = open_pdf(piece.file).page_count
    end = min(page_count, piece.first_page + (1 if piece.ocr else PIECE_PAGES))
    indices = range(piece.first_page, end)
    pages = read_pdf_pages(piece.file, indices, ocr=ocr if piece.ocr else None, rows=True)
    extract = make_extract(Contents(list(map(page_section, pages))))
    extract.page_count = 0 if piece.ocr else page_count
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
    if page.kind == "ocr":
        for passage in passages:
            passage.aside = "ocr"
    passages += [Passage(note.text.splitlines(), aside=note.kind) for note in page.notes]
    return Section(place, [passage for passage in passages if passage.lines])
