"""A view: a picture or a page, or a region of it, as an image that a model can take in."""

import io
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.documents.pictures.files import (
    JPEG_FORMATS,
    decode_picture,
    load_pillow,
)

MAX_IMAGE_PIXELS = 1_500  # A side. Models shrink what is larger.
MAX_IMAGE_BYTES = 740_000  # Under 1 MB in base64 too.
JPEG_QUALITY = 85
IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg"}


class PageRegion(NamedTuple):
    """In fractions of the page or picture as it is shown."""

    left: float = 0
    top: float = 0
    right: float = 1
    bottom: float = 1


class ViewRequest(NamedTuple):
    region: PageRegion
    dpi: int  # 0 for as large as fits. A picture has only the pixels that it has.
    types: Sequence[str]  # The view has the first of these in which it is small enough.


class View(NamedTuple):
    type: str
    data: bytes
    width: int
    height: int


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


def first_that_fits(draw: Callable[[float, str], View], types: Sequence[str]) -> View:
    """Draw in each type in turn, and at ever smaller scales, until the bytes are few enough."""
    scale = 1.0
    while True:
        for image_type in types:
            view = draw(scale, image_type)
            if len(view.data) <= MAX_IMAGE_BYTES:
                return view
        scale *= 0.8


def view_picture(picture: Any, page_index: int, request: ViewRequest) -> View:
    """`picture` is from `open_picture`. It is shrunk to fit, but never enlarged."""
    is_photo = picture.format in (*JPEG_FORMATS, "HEIF")
    types = ["jpeg"] if is_photo and "jpeg" in request.types else request.types
    pixels = decode_picture(picture, page_index)
    left, top, right, bottom = request.region
    x0, y0 = int(left * pixels.width), int(top * pixels.height)
    x1, y1 = round(right * pixels.width), round(bottom * pixels.height)
    pixels = pixels.crop((x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)))
    fitted = min(1, MAX_IMAGE_PIXELS / max(pixels.size))

    def draw(scale: float, image_type: str) -> View:
        width, height = (max(1, round(side * fitted * scale)) for side in pixels.size)
        resized = pixels.resize((width, height), load_pillow().Resampling.LANCZOS, reducing_gap=2)
        resized.save(encoded := io.BytesIO(), image_type, quality=JPEG_QUALITY)
        return View(image_type, encoded.getvalue(), width, height)

    return first_that_fits(draw, types)
