"""BM25. A text's score is the sum, over the query's words, of rarity times frequency weight."""

import math

BM25_K1 = 1.2  # The higher, the more a repeated word goes on counting.
BM25_B = 0.75  # From 0 to 1: how far a long text is marked down for its length.


def bm25_rarity(matching: int, total: int) -> float:
    """The inverse document frequency of a word that `matching` of `total` texts have. Above 0."""
    return math.log(1 + (total - matching + 0.5) / (matching + 0.5))


def bm25_frequency(
    count: float, relative_length: float = 1, k1: float = BM25_K1, b: float = BM25_B
) -> float:
    """The weight of `count` uses of a word, in a text `relative_length` times the mean length."""
    return count * (k1 + 1) / (count + k1 * (1 - b + b * relative_length))
