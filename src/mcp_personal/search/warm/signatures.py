"""Makes the signature of a text, and the hashes that look a string up in it.

A signature has one bit set for the hash of each run of three, and of five, bytes in the folded
text. A file can hold a string only if all of the string's bits are set.
"""

from collections.abc import Sequence
from typing import Any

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


def text_signature(folded: bytes) -> Any:
    """An array of booleans, whose length is a power of two that suits the text."""
    import numpy

    width_bits = min(max(MIN_WIDTH_BITS, (4 * len(folded)).bit_length()), MAX_WIDTH_BITS)
    bits = numpy.zeros(1 << width_bits, bool)
    words = numpy.ndarray(len(folded), "<u8", folded + bytes(8), strides=[1])  # They overlap.
    for start in range(0, len(folded), GRAMS_AT_ONCE):
        aligned = words[start : start + GRAMS_AT_ONCE].copy()
        for multiplier in GRAM_MULTIPLIERS.values():
            hashes = aligned * numpy.uint64(multiplier)
            hashes >>= numpy.uint64(64 - width_bits)
            bits[hashes.view(numpy.int64)] = True
    while len(bits) > 1 << MIN_WIDTH_BITS and numpy.count_nonzero(bits) < MAX_FILL * len(bits) / 2:
        bits = bits.view(numpy.uint16) != 0  # Joins neighbours, as a hash one bit shorter would.
    return bits
