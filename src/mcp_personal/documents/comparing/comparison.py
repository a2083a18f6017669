"""One comparison, from the caller's two files to a page of their differences."""

from functools import lru_cache
from typing import NamedTuple

from mcp_personal.containers.input_files import InputFile, with_path
from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result
from mcp_personal.documents.comparing.alignment import differing_stretches
from mcp_personal.documents.comparing.blocks import TextBlock, section_blocks
from mcp_personal.documents.comparing.marking import (
    as_added,
    as_removed,
    changed_blocks,
    changes_markdown,
)
from mcp_personal.documents.comparing.pdf_blocks import pdf_blocks
from mcp_personal.documents.contents import ReadOptions
from mcp_personal.documents.excerpts import TextExcerpt, TextWindow, run_reader
from mcp_personal.documents.formats import is_pdf, is_picture
from mcp_personal.documents.ocr import Ocr
from mcp_personal.documents.parts import choose_sections
from mcp_personal.documents.pdf_parts import map_pdf
from mcp_personal.documents.reading import check_readable, document_contents

# One format has these and another cannot, so they are compared only between files of one kind.
FORMAT_ASIDES = ("header", "footer", "title", "link", "image", "slide master")
LAYOUT_MARKS = "|•◦▪`"


class ComparedDocument(NamedTuple):
    file: InputFile
    stamp: tuple[int, ...]
    part: str
    pages: tuple[int, ...]  # Of a PDF, the indices that `part` names.
    ocr: Ocr | None


class Differences(NamedTuple):
    markdown: str
    block_count: int
    problems: list[str]


def compare_documents(
    old: InputFile, new: InputFile, part: str, offset: int, ocr: Ocr | None
) -> Result:
    documents = [compared_document(file, part, ocr) for file in (old, new)]
    window = TextWindow(offset, CALL.get().budget)
    excerpt, count, problems = run_reader(take_differences, old, *documents, window)
    for problem in problems:
        warn(problem)
    result = {
        "file": str(old),
        "compare_to": str(new),
        "content": "",
        "parts": [],
        "changes": count,
    }
    return excerpt.as_content(result)


def compared_document(file: InputFile, part: str, ocr: Ocr | None) -> ComparedDocument:
    if file.is_listed:
        raise ToolError(f"{file} holds other files. Compare one of them: add its name to the path.")
    check_readable(file)
    if is_picture(file.kind) and not ocr:
        raise ToolError(f"{file} is a picture. To compare its text, set ocr=true.")
    pages = tuple(map_pdf(file).pages_of(part)) if is_pdf(file.kind) else ()
    return ComparedDocument(file, file.stamp(), part, pages, ocr)


def take_differences(
    first: InputFile, old: ComparedDocument, new: ComparedDocument, window: TextWindow
) -> tuple[TextExcerpt, int, list[str]]:
    """A job."""
    differences = find_differences(old, new)
    return window.of(differences.markdown), differences.block_count, differences.problems


@lru_cache(maxsize=1)  # For the next page.
def find_differences(old: ComparedDocument, new: ComparedDocument) -> Differences:
    is_one_kind = old.file.kind == new.file.kind
    has_pdf = bool(old.pages or new.pages)
    old_blocks, old_problems = document_blocks(old, keeps_marks=is_one_kind)
    new_blocks, new_problems = document_blocks(new, keeps_marks=is_one_kind)
    # A PDF's columns are a guess, which may come out otherwise on another page.
    compares_cells = not has_pdf and (
        is_one_kind or (is_spreadsheet(old.file) and is_spreadsheet(new.file))
    )
    for block in [*old_blocks, *new_blocks]:
        block.ignored_marks = "" if compares_cells else LAYOUT_MARKS
        if is_one_kind:  # One new clause renumbers all that follow.
            block.ignored_chars = len(block.number)
    if not is_one_kind:
        old_blocks, new_blocks = without_format_asides(old_blocks, new_blocks)
    with_words = ([block for block in blocks if block.words] for blocks in (old_blocks, new_blocks))
    changes = list(changed_blocks(differing_stretches(*with_words), ignores_hyphens=has_pdf))
    problems = old_problems + new_problems
    if not changes:
        scope = "text that could be read" if problems else "text"
        return Differences(f"No differences in the {scope}.", 0, problems)
    names = [old.file.name, new.file.name]
    if names[0] == names[1]:
        names = [str(old.file), str(new.file)]
    legend = f"{as_removed(f'only in {names[0]}')} {as_added(f'only in {names[1]}')}"
    return Differences(f"{legend}\n\n{changes_markdown(changes)}", len(changes), problems)


def is_spreadsheet(file: InputFile) -> bool:
    return file.kind is not None and file.kind.family in ("workbook", "delimited")


def document_blocks(
    document: ComparedDocument, keeps_marks: bool
) -> tuple[list[TextBlock], list[str]]:
    file = document.file
    if is_pdf(file.kind):
        return pdf_blocks(file, document.pages, document.ocr)
    contents = document_contents(file, ReadOptions(file.password, document.ocr))
    try:
        sections = choose_sections(contents.sections, document.part)
    except ToolError as error:
        raise ToolError(f"{file}: {error}") from None
    is_markdown = file.kind is not None and file.kind.name in ("md", "ipynb")
    problems = [with_path(file, problem) for problem in contents.problems]
    return section_blocks(sections, is_markdown, keeps_marks), problems


def without_format_asides(
    old: list[TextBlock], new: list[TextBlock]
) -> tuple[list[TextBlock], list[TextBlock]]:
    """Drop the asides that depend on the format, and those that only stand elsewhere: Word has a
    footnote after its paragraph, and a PDF at the foot of the page, after its number."""

    def wordings(block: TextBlock) -> set[tuple[str, ...]]:
        return {block.words, block.words[1:]} - {()}

    def kept(blocks: list[TextBlock], others: list[TextBlock]) -> list[TextBlock]:
        anywhere = {words for other in others for words in wordings(other)}
        in_body = {other.words for other in others if not other.aside}
        only_aside = {other.words for other in others if other.aside} - in_body

        def is_dropped(block: TextBlock) -> bool:
            if block.aside:
                return block.aside in FORMAT_ASIDES or block.words in anywhere
            return not only_aside.isdisjoint(wordings(block))

        return [block for block in blocks if not is_dropped(block)]

    return kept(old, new), kept(new, old)
