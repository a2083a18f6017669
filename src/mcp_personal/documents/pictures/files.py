"""Opening a picture, and decoding it as a person would see it.

As with every reader, an error here completes a sentence whose subject is the file.
"""

import io
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any

from mcp_personal.core.errors import ToolError

# Only these. Pillow has more, among them EPS, for which it would start Ghostscript.
PICTURE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "HEIF", "AVIF", "BMP")
MAX_PICTURE_PIXELS = 120_000_000
MAX_JPEG_PIXELS = 250_000_000  # A JPEG can be decoded at half its width and height.
JPEG_FORMATS = ("JPEG", "MPO")  # Many cameras write MPO: a JPEG with more pictures after it.
SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)


@cache
def load_pillow() -> Any:
    """Pillow's Image module, imported on first use."""
    import pi_heif
    from PIL import Image

    pi_heif.register_heif_opener(thumbnails=False)
    Image.MAX_IMAGE_PIXELS = MAX_JPEG_PIXELS // 2  # Pillow refuses at twice this.
    return Image


def open_picture(data: bytes) -> Any:
    """A Pillow image, of which only the header has been read."""
    pillow = load_pillow()
    try:
        picture = pillow.open(io.BytesIO(data), formats=PICTURE_FORMATS)
    except pillow.DecompressionBombError:
        raise too_many_pixels() from None
    except pillow.UnidentifiedImageError:
        raise ToolError(
            "is damaged, or is no PNG, JPEG, GIF, WebP, TIFF, HEIC or BMP picture. "
            "Save it as one of these."
        ) from None
    check_pixel_count(picture)
    return picture


def too_many_pixels() -> ToolError:
    return ToolError(f"has over {MAX_PICTURE_PIXELS // 10**6} million pixels. Save it smaller.")


def check_pixel_count(picture: Any) -> None:
    limit = MAX_JPEG_PIXELS if picture.format in JPEG_FORMATS else MAX_PICTURE_PIXELS
    if picture.width * picture.height > limit:
        raise too_many_pixels()


def picture_page_count(picture: Any) -> int:
    """Scanners and faxes put many pages in one TIFF. An animation counts as one page."""
    return int(picture.n_frames) if picture.format == "TIFF" else 1


def exif_of(picture: Any) -> Any:
    # A PNG's own method would decode all its pixels, to look for tags behind them.
    return load_pillow().Image.getexif(picture)


def upright_size(picture: Any) -> tuple[int, int]:
    from PIL import ExifTags

    width, height = picture.size
    is_sideways = exif_of(picture).get(ExifTags.Base.Orientation) in SIDEWAYS_ORIENTATIONS
    if is_sideways and picture.format != "TIFF":  # Pillow has turned a TIFF's size already.
        return height, width
    return width, height


def date_taken(picture: Any) -> str:
    """As `2024-03-09 14:05:00`, with the time zone if the camera noted it. Empty if unknown."""
    from PIL import ExifTags

    tags = exif_of(picture).get_ifd(ExifTags.IFD.Exif)
    taken = str(tags.get(ExifTags.Base.DateTimeOriginal, "")).strip("\0 ")
    zone = str(tags.get(ExifTags.Base.OffsetTimeOriginal, "")).strip("\0 :")
    with suppress(ValueError):  # A camera whose clock was never set writes zeros or spaces.
        return f"{datetime.fromisoformat(taken.replace(':', '-', 2))} {zone}".strip()
    return ""


def decode_picture(picture: Any, page_index: int = 0) -> Any:
    """One page of a picture as RGB: upright, and on white where it is transparent."""
    from PIL import ImageOps

    pillow = load_pillow()
    if page_index:
        picture.seek(page_index)
        check_pixel_count(picture)
    if picture.width * picture.height > MAX_PICTURE_PIXELS:
        picture.draft("RGB", (picture.width // 2, picture.height // 2))
    pixels: Any = ImageOps.exif_transpose(picture)
    if pixels.mode.startswith(("I", "F")):  # Converting would turn all above 255 to white.
        pixels = pixels.convert("F")
        brightest = max(1e-9, pixels.getextrema()[1])
        pixels = pixels.point(lambda value: value * (255 / brightest))
    if pixels.has_transparency_data:
        paper = pillow.new("RGBA", pixels.size, "white")
        pixels = pillow.alpha_composite(paper, pixels.convert("RGBA"))
    pixels = pixels.convert("RGB")
    pixels.info = {}  # A colour profile would no longer fit.
    return pixels
