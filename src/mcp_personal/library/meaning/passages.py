"""A page's passages, each of which gets a vector, and how those vectors are stored."""

import math
import textwrap
from typing import Any

from mcp_personal.library.meaning.model import Model
from mcp_personal.library.text.tokens import embedded_words

PASSAGE_BYTES = 600  # About 100 words. Counting bytes gives as much meaning in other scripts.
MAX_PASSAGES = 8


def page_passages(text: str) -> list[str]:
    """Stretches of about the same length, so that no short last one stands for little."""
    words = embedded_words(text)
    count = math.ceil(len(words.encode()) / PASSAGE_BYTES)
    if count < 2:
        return [words] if words else []
    slack = 20  # For the word that does not fit at each end.
    width = len(words) // count + slack
    return textwrap.wrap(words[: MAX_PASSAGES * width], width)[: min(count, MAX_PASSAGES)]


def page_vectors(model: Model, text: str) -> tuple[bytes, bytes]:
    """The mean of a page's passages, at a byte a dimension, and each of them at a bit.

    Only a direction counts, so the largest number may fill its byte. One passage needs no bits.
    """
    import numpy

    vectors = numpy.array([model.embed(passage) for passage in page_passages(text)])
    if not len(vectors):
        return bytes(model.dimensions), b""
    mean = vectors.mean(axis=0)
    signs = numpy.packbits(vectors > 0, axis=1).tobytes() if len(vectors) > 1 else b""
    return (mean * 127 / abs(mean).max()).round().astype("int8").tobytes(), signs


def best_passage_similarity(signs: bytes, vector: Any) -> float:
    """The cosine of the passage that is nearest to `vector`, as far as signs alone can tell."""
    import numpy

    packed = numpy.frombuffer(signs, "uint8").reshape(-1, math.ceil(len(vector) / 8))
    bits = numpy.unpackbits(packed, axis=1, count=len(vector))
    product = 2 * (bits * vector).sum(axis=1).max() - vector.sum()
    # The signs of normally distributed numbers keep sqrt(2 / pi) of their direction.
    return float(product / math.sqrt(len(vector) * 2 / math.pi))
