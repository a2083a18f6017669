"""A page, or a region of it, as an image that a model can take in."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.documents.pdf.file import load_pymupdf, open_pdf
from mcp_personal.documents.pdf.text.pages import read_pdf_page, unread_page_warnings

MAX_IMAGE_PIXELS = 1_500  # A side. Models shrink what is larger.
MAX_IMAGE_BYTES = 740_000  # Under 1 MB in base64 too.
MAX_FITTED_DPI = 600
JPEG_QUALITY = 85
IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg"}


class PageRegion(NamedTuple):
    """In fractions of the page as it is shown."""

    left: float = 0
    top: float = 0
    right: float = 1
    bottom: float = 1


class PageImage(NamedTuple):
    type: str
    data: bytes
    width: int
    height: int
    printed_page: str | None


def parse_region(region: Sequence[object] | str) -> PageRegion:
    if not region:
        return PageRegion()
    try:
        left, top, right, bottom = map(float, re.findall(r"[^\s,()\[\]'\"]+", str(region)))
        if 0 <= left < right <= 1 and 0 <= top < bottom <= 1:
            return PageRegion(left, top, right, bottom)
    except ValueError:
        pass
    raise ToolError(
        f"region is {brief(str(region), 80)}. Give left, top, right and bottom as fractions from "
        "0 to 1. The top half is 0,0,1,0.5."
    )


def image_types_for(output: Path | None) -> list[str]:
    """PNG keeps lines sharp, and JPEG keeps a photograph small."""
    if not output:
        return ["png", "jpeg"]
    if output.suffix.lower() not in IMAGE_TYPES:
        raise ToolError(f"{output} is no image's name. End it with {', '.join(IMAGE_TYPES)}.")
    return [IMAGE_TYPES[output.suffix.lower()]]


def zoom_for(clip: Any, dpi: int) -> float:
    most: float = (MAX_IMAGE_PIXELS - 1) / max(clip.width, clip.height, 0.01)  # Edges round out.
    if dpi / 72 > most:
        warn(f"dpi was lowered to {int(72 * most)}. For more detail, give a smaller region.")
    return min(most, (dpi or MAX_FITTED_DPI) / 72)


def draw_page(
    path: Path, password: str, index: int, region: PageRegion, dpi: int, types: Sequence[str]
) -> PageImage:
    """A job. The image has the first of `types` in which it is small enough."""
    pymupdf, pdf = load_pymupdf(), open_pdf(path, password)
    text, page = read_pdf_page(pdf, index), pdf.document[index]
    if text.kind == "damaged":
        warn(*unread_page_warnings({index: text.kind}))
    clip = pymupdf.Rect(region) * pymupdf.Matrix(page.rect.width, page.rect.height)
    zoom = zoom_for(clip, dpi)
    if min(clip.width, clip.height) * zoom < 1:
        raise ToolError("The image would be under one pixel. Raise dpi, or widen the region.")
    while True:
        pixmap = page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom), clip=clip)
        for kind in types:
            if len(data := pixmap.tobytes(kind, jpg_quality=JPEG_QUALITY)) <= MAX_IMAGE_BYTES:
                return PageImage(kind, data, pixmap.width, pixmap.height, text.printed_page)
        zoom *= 0.8
