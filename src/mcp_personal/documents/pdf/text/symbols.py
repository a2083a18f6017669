"""Letters that are set in a symbol font, as what they show: Wingdings' `þ` is a ticked box."""

import re
from functools import cache
from typing import Any

from mcp_personal.core.symbol_fonts import PRIVATE_SYMBOL, SYMBOL_AREA, is_symbol_font, symbol_text
from mcp_personal.documents.pdf.file import load_pymupdf

SYMBOL_FONT_NAME = re.compile(r"(?i)(?:wing|web)dings ?[23]?|(?:zapf)?dingbats|^symbol(?=mt|ps|\b)")
# Where the font's name was lost, these codes are all but sure to be the usual bullets, boxes,
# ticks, arrows and signs.
LIKELY_FONTS = {
    **dict.fromkeys("\uf0a7\uf0a8\uf0d8\uf0e0\uf0e8\uf0fb\uf0fc\uf0fd\uf0fe", "wingdings"),
    **dict.fromkeys("\uf0b0\uf0b1\uf0b3\uf0b4\uf0b7", "symbol"),
}
WIDTH_TOLERANCE = 0.004  # Ems.


@cache
def symbol_font_of(pdf_font: str) -> str:
    """The symbol font that a name such as `Wingdings-Regular` stands for. Empty for any other."""
    found = SYMBOL_FONT_NAME.search(pdf_font.rpartition("+")[2])
    name = found[0].lower() if found else ""
    if name == "dingbats":
        return "zapfdingbats"
    return name if is_symbol_font(name) else ""


def guess_font(char: Any, span: Any) -> str:
    """The font of a private code whose span does not name one.

    LibreOffice draws both Symbol and Wingdings with its own OpenSymbol, and keeps their codes.
    Its Greek letters are exactly as wide as Symbol's, which tells them apart.
    """
    if char["c"] in LIKELY_FONTS:
        return LIKELY_FONTS[char["c"]]
    if "OpenSymbol" not in span["font"]:
        return ""
    width = (char["bbox"][2] - char["bbox"][0]) / max(span["size"], 1)
    _, symbol_width = load_pymupdf().symbol_glyphs[ord(char["c"]) - SYMBOL_AREA]
    return "symbol" if abs(width - symbol_width) < WIDTH_TOLERANCE else ""


def translate_symbols(span: Any) -> None:
    """Change each character of a span of PyMuPDF's `rawdict` into the symbol that it shows."""
    font = symbol_font_of(span["font"])
    for char in span["chars"]:
        letter = char["c"]
        if PRIVATE_SYMBOL.match(letter):
            char["c"] = symbol_text(letter, font or guess_font(char, span))
        elif font == "symbol":
            # Symbol has no Latin letters. Its signs, such as ± and µ, have come out right already.
            if letter.isascii() and letter.isalpha():
                char["c"] = symbol_text(letter, font)
        elif font:
            char["c"] = symbol_text(letter, font)
