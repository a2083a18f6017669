"""What render_page shows: a page of a PDF, a picture file, or a picture inside a document."""

from mcp_personal.containers.input_files import InputFile
from mcp_personal.containers.opening import NoContainerError, read_input_start
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import ending_of
from mcp_personal.core.text import Result, brief
from mcp_personal.documents.contents import ReadOptions
from mcp_personal.documents.formats import (
    file_bytes,
    has_reader,
    is_pdf,
    read_contents,
    reader_failure_named,
)
from mcp_personal.documents.pdf.extraction import pdf_numbering
from mcp_personal.documents.pdf.file import (
    PDF_HEAD_BYTES,
    check_is_file,
    empty_mupdf_store,
    kind_by_start,
    load_pymupdf,
)
from mcp_personal.documents.pdf.page_lists import Numbering
from mcp_personal.documents.pdf.rendering import draw_page, view_page
from mcp_personal.documents.pictures.files import open_picture, picture_page_count
from mcp_personal.documents.pictures.views import View, ViewRequest, view_picture
from mcp_personal.system.workers import WORKERS


def view_file(
    file: InputFile, page: str, one_based: bool, request: ViewRequest
) -> tuple[View, Result]:
    """The view, and the keys that say which page it shows. With no `page`, it is the first."""
    check_is_file(file)
    if not WORKERS.run(is_shown_as_pdf, file):
        if ending_of(page):  # A picture's name, as in deck.pptx and image1.png.
            file, page = file.inner(page.strip()), ""
        view, index = WORKERS.run(draw_picture, file, page, request)
        return view, {"page": index + 1, "page_label": str(index + 1)}
    numbering = pdf_numbering(file, file.password, 1 if one_based else None)
    index = single_page(numbering, page)
    view, printed = WORKERS.run(draw_page, file, file.password, index, request)
    place: Result = {"page": index + 1, "page_label": numbering.labels[index]}
    if printed:
        place["printed_page"] = printed
    return view, place


def single_page(numbering: Numbering, page: str) -> int:
    index, *others = numbering.indices(page) if page.strip() else [0]
    if others:
        raise ToolError(f"page names {1 + len(others)} pages. Give one page in each call.")
    return index


def is_shown_as_pdf(file: InputFile) -> bool:
    """A worker's job. What a file holds counts for more than its name."""
    try:
        held = kind_by_start(read_input_start(file, PDF_HEAD_BYTES))
    except NoContainerError:
        return False
    if held and held.family == "picture":
        return False
    return is_pdf(held) or is_pdf(file.kind)


def draw_picture(file: InputFile, page: str, request: ViewRequest) -> tuple[View, int]:
    """A worker's job: a view of a picture, and the index of its page."""
    if file.kind and file.kind.family != "picture" and not is_pdf(file.kind):
        raise ToolError(f"{file} is {file.kind.advice}.{inner_picture_advice(file)}")
    data = file_bytes(file)
    if ending_of(file.name) == "svg":
        empty_mupdf_store()
        with reader_failure_named(file):
            return view_page(load_pymupdf().open(stream=data, filetype="svg")[0], request), 0
    with reader_failure_named(file):
        picture = open_picture(data)
        labels = [str(index + 1) for index in range(picture_page_count(picture))]
    index = single_page(Numbering(labels, owner="picture"), page)
    with reader_failure_named(file):
        return view_picture(picture, index, request), index


def inner_picture_advice(file: InputFile) -> str:
    """A sentence that names the pictures in a document, which cannot be shown as a whole."""
    if not has_reader(file.kind):
        return ""
    names = list(read_contents(file, ReadOptions(file.password)).pictures)
    if not names:
        return " It holds no picture to show."
    listed = brief(", ".join(names), 300)
    return f" To see a picture in it, give file={file.inner(names[0])}. It holds: {listed}"
