"""Reads a document, or a part of it, as one reply's worth of Markdown."""

import io
from functools import lru_cache
from typing import NamedTuple

from mcp_personal.containers.input_files import InputFile, with_path
from mcp_personal.containers.opening import open_input, unpacked_size
from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result, brief
from mcp_personal.core.text_repair import as_typed
from mcp_personal.documents.contents import Contents, ReadOptions
from mcp_personal.documents.excerpts import TextExcerpt, TextWindow, run_reader
from mcp_personal.documents.formats import (
    has_reader,
    is_packed_text,
    is_pdf,
    is_picture,
    read_contents,
)
from mcp_personal.documents.listings import (
    listing_page,
    listing_result,
    member_entry,
    name_in_entry,
)
from mcp_personal.documents.markdown import sections_markdown
from mcp_personal.documents.ocr import OCR_CAUTION, Ocr
from mcp_personal.documents.part_lists import Part, listed_parts
from mcp_personal.documents.parts import LAST_NUMBER, choose_sections, part_name, row_range
from mcp_personal.documents.pdf_parts import read_pdf_part
from mcp_personal.documents.readers.delimited import LONG_CSV_BYTES, read_csv_rows
from mcp_personal.documents.ripgrep_all import needs_rga


class DocumentExcerpt(NamedTuple):
    excerpt: TextExcerpt
    parts: list[Part]
    problems: list[str]


def read_part(file: InputFile, part: str, offset: int, ocr: Ocr | None) -> Result:
    if file.is_listed and file.path.is_file():
        page = run_reader(listing_page, file, part, offset)
        if isinstance(page, InputFile):
            return read_part(page, "", offset, ocr)
        return listing_result(file, page, offset)
    check_readable(file)
    members = []
    if file.compression:  # It holds one member, and reads as that.
        part = "" if name_in_entry(file, part) == file.name else part
        if not part and not offset:
            members.append(Part(member_entry(file.name, run_reader(unpacked_size, file))))
    options = ReadOptions(file.password, ocr)
    if is_pdf(file.kind):
        return read_pdf_part(file, part, offset, options, members)
    found = run_reader(take_excerpt, file, options, part, TextWindow(offset, CALL.get().budget))
    if isinstance(found, InputFile):
        return read_part(found, "", offset, ocr)
    for problem in found.problems:
        warn(problem if problem == OCR_CAUTION else with_path(file, problem))
    result = {"file": str(file), "content": "", "parts": listed_parts(members + found.parts)}
    return found.excerpt.as_content(result)


def check_readable(file: InputFile) -> None:
    if not file.path.is_file():
        raise ToolError(f"{file} is not a file. Give the path of one document.")
    kind = file.kind
    if has_reader(kind):
        return
    if file.is_packed and (not kind or kind.is_text):
        return  # read_file cannot reach it, so it is read here if it turns out to be text.
    if not kind:
        advice = "For code or other text, use read_file."
    elif needs_rga(kind) and kind.family != "database":
        advice = f"It is {kind.label}. Search it with fuzzy_search_documents."
    elif kind.is_text:
        advice = f"It is {kind.advice}, or read_file."
    else:
        advice = f"It is {kind.advice}."
    raise ToolError(f"There is no reader for {file}. {advice}")


def take_excerpt(
    file: InputFile, options: ReadOptions, part: str, window: TextWindow
) -> DocumentExcerpt | InputFile:
    """A job. If `part` names an attachment or a picture, it gives that file to read instead."""
    contents = long_csv_rows(file, part, window) or recent_contents(file, options, file.stamp())
    name = name_in_entry(file, part)
    if name in contents.children or name in contents.pictures:
        return file.inner(name)
    try:
        chosen = choose_sections(contents.sections, part)
    except ToolError as error:
        if not contents.children:
            raise
        raise ToolError(
            f"{error} Files in it: {brief(', '.join(contents.children), 600)}"
        ) from None
    markdown, names = as_typed(sections_markdown(chosen)), {section.part for section in chosen}
    parts = [Part(part_name(s), s.level, s.part in names) for s in contents.sections if s.place]
    parts += [Part(member_entry(name, child.size)) for name, child in contents.children.items()]
    problems = contents.problems or ([] if markdown else ["It has no text."])
    return DocumentExcerpt(
        window.of(markdown), parts, problems + ocr_advice(file, contents, options)
    )


def long_csv_rows(file: InputFile, part: str, window: TextWindow) -> Contents | None:
    """Of a long CSV file, just the rows that this reply needs. None for any other file."""
    if not file.kind or file.kind.family != "delimited":
        return None
    with open_input(file) as stream:
        if stream.seek(0, io.SEEK_END) <= LONG_CSV_BYTES:
            return None
        span = row_range(part) if part.strip() else range(1, LAST_NUMBER)
        if not span:
            raise ToolError(f"No part is called {brief(part, 80)!r}. Give rows, such as 10-40.")
        stream.seek(0)
        return read_csv_rows(stream, span, window.offset + window.size)


def ocr_advice(file: InputFile, contents: Contents, options: ReadOptions) -> list[str]:
    if is_picture(file.kind):
        return [] if options.ocr else ["To see it, use render_page. For its text, set ocr=true."]
    if options.ocr and contents.pictures:
        example = file.inner(next(iter(contents.pictures)))
        return [f"OCR reads the pictures in a document one at a time. Give a path like {example}"]
    return []


@lru_cache(maxsize=1)
def recent_contents(file: InputFile, options: ReadOptions, stamp: tuple[int, ...]) -> Contents:
    """The worker keeps the last document, since its next page is often asked for."""
    return document_contents(file, options)


def document_contents(file: InputFile, options: ReadOptions) -> Contents:
    if not has_reader(file.kind) and not is_packed_text(file):
        raise ToolError(f"There is no reader for {file}: it is empty, or not text.")
    return read_contents(file, options)
