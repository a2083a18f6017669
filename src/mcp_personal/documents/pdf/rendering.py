"""Drawing a page of a PDF."""

from functools import lru_cache
from typing import Any

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.documents.pdf.file import PdfSource, load_pymupdf, open_pdf
from mcp_personal.documents.pdf.printed_pages import printed_page
from mcp_personal.documents.pdf.text.layers import text_layer
from mcp_personal.documents.pdf.text.pages import unread_page_warnings
from mcp_personal.documents.pictures.views import (
    JPEG_QUALITY,
    MAX_IMAGE_PIXELS,
    View,
    ViewRequest,
    first_that_fits,
)

MAX_FITTED_DPI = 600


def zoom_for(clip: Any, dpi: int) -> float:
    most: float = (MAX_IMAGE_PIXELS - 1) / max(clip.width, clip.height, 0.01)  # Edges round out.
    if dpi / 72 > most:
        warn(f"dpi was lowered to {int(72 * most)}. For more detail, give a smaller region.")
    return min(most, (dpi or MAX_FITTED_DPI) / 72)


def view_page(page: Any, request: ViewRequest) -> View:
    pymupdf = load_pymupdf()
    clip = pymupdf.Rect(request.region) * pymupdf.Matrix(page.rect.width, page.rect.height)
    zoom = zoom_for(clip, request.dpi)
    if min(clip.width, clip.height) * zoom < 1:
        raise ToolError("The image would be under one pixel. Raise dpi, or widen the region.")

    @lru_cache(maxsize=1)
    def pixmap_at(scale: float) -> Any:
        return page.get_pixmap(matrix=pymupdf.Matrix(zoom * scale, zoom * scale), clip=clip)

    def draw(scale: float, image_type: str) -> View:
        pixmap = pixmap_at(scale)
        data = pixmap.tobytes(image_type, jpg_quality=JPEG_QUALITY)
        return View(image_type, data, pixmap.width, pixmap.height)

    return first_that_fits(draw, request.types)


def draw_page(
    file: PdfSource, password: str, index: int, request: ViewRequest
) -> tuple[View, str | None]:
    """A worker's job: a view of a page, and the page's printed number."""
    pdf = open_pdf(file, password)
    if text_layer(pdf, index).kind == "damaged":
        warn(*unread_page_warnings({index: "damaged"}))
    return view_page(pdf.document[index], request), printed_page(pdf, index)
