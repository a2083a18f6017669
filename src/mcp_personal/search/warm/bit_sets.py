"""Sets of a list's items, as the bits of one integer."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import TypeVar

Item = TypeVar("Item")


def select_by_bits(items: Sequence[Item], bits: int) -> Iterator[Item]:
    """The items whose bit is set. The first item has the lowest bit."""
    return compress(items, f"{bits:b}".encode().replace(b"0", b"\0")[::-1])
