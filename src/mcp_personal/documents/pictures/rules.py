"""Erasing the ruled lines of a table or a form, which OCR would read as part of the letters."""

from typing import Any

INK_LEVEL = 160  # A darker grey is ink.
# In pixels at OCR's resolution, and measured from the middle.
RULE_REACH = 40  # A straight stroke that reaches so far both ways is longer than any letter's.
SOLID_REACH = 4  # One that is also so thick is a dark area, which may have light text on it.
BLUR_REACH = 1  # A rule's grey edge.


def shrink_mask(mask: Any, across: int, down: int) -> Any:
    """A mask whose white areas have lost so many pixels on each side."""
    from PIL import ImageFilter

    return mask.filter(ImageFilter.BoxBlur((across, down))).point(lambda grey: 255 * (grey == 255))


def grow_mask(mask: Any, across: int, down: int) -> Any:
    from PIL import ImageFilter

    return mask.filter(ImageFilter.BoxBlur((across, down))).point(lambda grey: 255 * (grey > 0))


def without_rules(pixels: Any) -> Any:
    """A Pillow image with its long, thin, straight lines made white."""
    from PIL import ImageChops

    ink = pixels.convert("L").point(lambda grey: 255 * (grey < INK_LEVEL))
    if ink.histogram()[255] > ink.width * ink.height / 2:
        return pixels  # Light text on a dark ground.
    across = grow_mask(shrink_mask(ink, RULE_REACH, 0), RULE_REACH, BLUR_REACH)
    down = grow_mask(shrink_mask(ink, 0, RULE_REACH), BLUR_REACH, RULE_REACH)
    solid = grow_mask(shrink_mask(ink, SOLID_REACH, SOLID_REACH), 3 * SOLID_REACH, 3 * SOLID_REACH)
    cleaned = pixels.copy()
    cleaned.paste("white", mask=ImageChops.subtract(ImageChops.lighter(across, down), solid))
    return cleaned
