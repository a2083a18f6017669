"""The files that a walk found, kept in memory, and a quick way to pass over most of them."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from itertools import compress
from operator import and_, or_
from pathlib import Path
from typing import NamedTuple, TypeVar

from mcp_personal.core.calls import CALL, Call, running
from mcp_personal.system.processes import program_output

BYTES_A_PATH = 200  # Beside two copies of its text: their strings, and its places in the tables.

Item = TypeVar("Item")


class WalkCommand(NamedTuple):
    """A run of rg or fd that lists regular files, and chooses them by their paths alone.

    It must not follow links, or enter a folder that is hidden or always skipped.
    """

    program: str
    args: tuple[str, ...]
    folder: Path


class FileList:
    """Paths in sorted order, relative to the walk's folder, and the warnings that it gave."""

    def __init__(self, walk: WalkCommand) -> None:
        listing = Call()
        with CALL.get().on_stop(listing.stop), running(listing):
            output = b"".join(program_output(walk.program, walk.args, walk.folder))
        text = f"\0{output.decode('utf-8', 'surrogateescape')}".replace("\0./", "\0")
        self.paths = sorted(text.split("\0")[1:-1])
        self.members = frozenset(self.paths)
        self.warnings = listing.warnings
        self.size = 2 * len(output) + BYTES_A_PATH * len(self.paths)
        self.bits_by_letter: dict[str, int] = {}

    @cached_property
    def lowered(self) -> list[str]:
        """Each path in lower case. One that is not ASCII is left empty, and is never ruled out."""
        return [path.lower() if path.isascii() else "" for path in self.paths]

    def letter_bits(self, letter: str) -> int:
        """A bit for each path, set if it may hold the letter."""
        if letter not in self.bits_by_letter:
            digits = ["1" if letter in path or not path else "0" for path in reversed(self.lowered)]
            self.bits_by_letter[letter] = int("".join(["0", *digits]), 2)
        return self.bits_by_letter[letter]

    def with_letters_of(self, groups: Sequence[Sequence[str]]) -> list[str]:
        """The paths that hold, in order, the letters and digits of one text of each group."""
        chosen, tests = (1 << len(self.paths)) - 1, []
        for group in groups:
            words = [re.sub("[^a-zA-Z0-9]", "", text).lower() for text in group]
            if all(words):
                chosen &= reduce(or_, (reduce(and_, map(self.letter_bits, w)) for w in words))
                in_order = ("".join(f"[^{c}]*+{c}" for c in word) for word in words)
                tests.append(re.compile("|".join([*in_order, "$"])).match)
        numbers = list(select_by_bits(range(len(self.paths)), chosen))
        for test in tests:
            numbers = list(compress(numbers, map(test, map(self.lowered.__getitem__, numbers))))
        return [self.paths[number] for number in numbers]


def select_by_bits(items: Sequence[Item], bits: int) -> Iterator[Item]:
    """The items whose bit is set. The first item has the lowest bit."""
    return compress(items, f"{bits:b}".encode().replace(b"0", b"\0")[::-1])
