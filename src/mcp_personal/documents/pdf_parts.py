"""Reads the pages of a PDF that a `part` names: page labels, physical pages or a heading."""

import re
from typing import NamedTuple

from mcp_personal.containers.input_files import InputFile
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result
from mcp_personal.documents.contents import PartNames, ReadOptions
from mcp_personal.documents.part_lists import Part, listed_parts
from mcp_personal.documents.parts import find_title, index_of_title
from mcp_personal.documents.pdf.conversion import PageFormat
from mcp_personal.documents.pdf.extraction import extract_pages, pdf_numbering
from mcp_personal.documents.pdf.outline import pdf_outline
from mcp_personal.documents.pdf.page_lists import Numbering, label_ranges
from mcp_personal.system.workers import WORKERS

PHYSICAL_PAGES = re.compile(r"(?i)physical(?: pages?)? ?(.+)")
PAGES_WORD = re.compile(r"(?i)^(?:pages?|pp?\.) ?(?=\d)|^pages? ")


class Bookmark(NamedTuple):
    level: int
    title: str
    page: int  # From 1.


class PdfMap(NamedTuple):
    numbering: Numbering
    outline: list[Bookmark]

    def pages_of(self, part: str) -> list[int]:
        """The indices that a page list names, or else those from a heading up to the next."""
        part, labels = part.strip(), self.numbering.labels
        if physical := PHYSICAL_PAGES.fullmatch(part):
            return Numbering(labels, base=1).indices(physical[1])
        titles = [bookmark.title for bookmark in self.outline]
        is_title = find_title(titles, part) is not None
        if not is_title and part not in labels:
            part = PAGES_WORD.sub("", part)
        try:
            return self.numbering.indices(part or "all")
        except ToolError:
            has_word = re.search(r"[^\W\d_]{4}", part)
            if not (is_title or (titles and has_word)):
                raise
        chosen, *later = self.outline[index_of_title(titles, part) :]
        last = next((entry.page for entry in later if entry.level <= chosen.level), len(labels))
        return list(range(chosen.page - 1, max(chosen.page, last)))

    def parts(self, chosen: set[int]) -> list[Part]:
        ranges = label_ranges(self.numbering.labels).replace(" to ", "-").split(", ")
        parts = [Part(labels, 0, is_chosen=True) for labels in ranges]
        return parts + [
            Part(title, level, page - 1 in chosen) for level, title, page in self.outline
        ]


def map_pdf(file: InputFile) -> PdfMap:
    numbering = pdf_numbering(file, file.password)
    entries = WORKERS.run(pdf_outline, file, file.password)
    names = PartNames()
    outline = [
        Bookmark(level, names.next(title), page) for level, title, page, _ in entries if page
    ]
    return PdfMap(numbering, outline)


def read_pdf_part(
    file: InputFile, part: str, offset: int, options: ReadOptions, members: list[Part]
) -> Result:
    """Here `offset` counts pages. `members` are listed before the PDF's own parts."""
    pdf = map_pdf(file)
    indices = pdf.pages_of(part)
    if offset >= len(indices):
        raise ToolError(f"offset is past the end: there are {len(indices)} pages.")
    result: Result = {
        "file": str(file),
        "content": "",
        "parts": listed_parts(members + pdf.parts(set(indices))),
        "page_count": len(pdf.numbering.labels),
    }
    form = PageFormat(ocr=options.ocr)
    pages = extract_pages(file, file.password, indices[offset:], form, rest_of_reply=result)
    result["content"] = pages["content"]
    end = offset + len(pages["pages_extracted"])
    return result | {"truncated": True, "next_offset": end} if end < len(indices) else result
