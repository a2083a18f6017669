"""Makes the signature of a text, and the hashes that look a string up in it.

A signature has one bit set for the hash of each run of three, and of five, bytes in the folded
text. A file can hold a string only if all of the string's bits are set.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from mcp_personal.search.warm.folding import NON_ASCII_MARK, fold_bytes
from mcp_personal.search.warm.literals import SHORTEST_TELLING_STRING

GRAM_SIZES = (5, SHORTEST_TELLING_STRING)
GRAM_MULTIPLIER = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio, as in Fibonacci hashing.
# Multiplying by one of these hashes the first `size` bytes of eight, and pushes out the rest.
GRAM_MULTIPLIERS = {size: (GRAM_MULTIPLIER << (64 - 8 * size)) % 2**64 for size in GRAM_SIZES}
MIN_WIDTH_BITS, MAX_WIDTH_BITS = 9, 22
MAX_FILL = 0.4  # A fuller signature is smaller, and lets more files through.
GRAMS_AT_ONCE = 16_384  # So that the hashes stay in the processor's cache.


def gram_hashes(strings: Sequence[bytes]) -> list[int]:
    return [
        int.from_bytes(string[start : start + size], "little") * multiplier % 2**64
        for size, multiplier in GRAM_MULTIPLIERS.items()
        for string in strings
        for start in range(len(string) - size + 1)
    ]


def text_signature(pieces: Iterable[bytes], size: int) -> Any:
    """An array of booleans, whose length is a power of two that suits a text of about `size`."""
    import numpy

    width_bits = min(max(MIN_WIDTH_BITS, (3 * size // 2).bit_length()), MAX_WIDTH_BITS)
    bits, overlap = numpy.zeros(1 << width_bits, bool), b""
    for piece in pieces:
        folded = overlap + fold_bytes(piece)
        set_gram_bits(bits, folded)
        overlap = folded[1 - max(GRAM_SIZES) :]
        if not piece.isascii():
            set_gram_bits(bits, NON_ASCII_MARK)
    while len(bits) > 1 << MIN_WIDTH_BITS and numpy.count_nonzero(bits) < MAX_FILL * len(bits) / 2:
        bits = bits.view(numpy.uint16) != 0  # Joins neighbours, as a hash one bit shorter would.
    return bits


def set_gram_bits(bits: Any, folded: bytes) -> None:
    import numpy

    shift = 65 - len(bits).bit_length()
    words = numpy.ndarray(len(folded), "<u8", folded + bytes(8), strides=[1])  # They overlap.
    for start in range(0, len(folded), GRAMS_AT_ONCE):
        aligned = words[start : start + GRAMS_AT_ONCE].copy()
        for multiplier in GRAM_MULTIPLIERS.values():
            hashes = aligned * multiplier
            hashes >>= shift
            bits[hashes.view(numpy.int64)] = True
