"""The files that a walk found, kept in memory, and a quick way to pass over most of them."""

import os
import re
from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import compress
from operator import and_, or_
from pathlib import Path
from typing import NamedTuple

from mcp_personal.core.calls import CALL, Call, running
from mcp_personal.search.warm.bit_sets import select_by_bits
from mcp_personal.search.warm.literals import Needs
from mcp_personal.system.processes import program_output

BYTES_A_PATH = 200  # Beside three copies of its text: their strings, and its places in the tables.


class WalkCommand(NamedTuple):
    """A run of rg or fd that lists regular files, and chooses them by their paths alone.

    It must not follow links, or enter a folder that is hidden or always skipped.
    """

    program: str
    args: tuple[str, ...]
    folder: Path


class CandidateFiles(NamedTuple):
    """The files that could match, relative to the walk's folder."""

    named: list[str]
    unsure: list[str]  # These may be binary, which rg treats otherwise when a file is named.

    def walk_to_unsure(self) -> list[str]:
        """Arguments with which rg meets the unsure files, and no others, on a walk."""
        globs = [re.sub(r"[][{}*?!\\ ]", r"\\\g<0>", path) for path in self.unsure]
        folders = {f"./{os.path.dirname(path)}" for path in self.unsure}
        return ["--no-ignore", "--max-depth=1", *(f"--glob=/{glob}" for glob in globs), *folders]


class FileList:
    """Paths in sorted order, relative to the walk's folder, and the warnings that it gave."""

    def __init__(self, paths: list[str], warnings: dict[str, None]) -> None:
        self.paths = sorted(paths)
        self.members = frozenset(paths)
        self.warnings = warnings
        self.size = 3 * sum(map(len, paths)) + BYTES_A_PATH * len(paths)
        self.bits_by_letter: dict[str, int] = {}

    @cached_property
    def lowered(self) -> list[str]:
        """Each path in lower case. One that is not ASCII is left empty, and is never ruled out."""
        return [path.lower() if path.isascii() else "" for path in self.paths]

    @cached_property
    def text(self) -> bytes:
        """Each path, ended by NUL."""
        return os.fsencode("\0".join([*self.paths, ""]))

    def letter_bits(self, letter: str) -> int:
        """A bit for each path, set if it may hold the letter."""
        if letter not in self.bits_by_letter:
            digits = ["1" if letter in path or not path else "0" for path in reversed(self.lowered)]
            self.bits_by_letter[letter] = int("".join(["0", *digits]), 2)
        return self.bits_by_letter[letter]

    def prepare(self) -> None:
        """Compute every letter's bits now, so that the first name search need not."""
        for letter in "abcdefghijklmnopqrstuvwxyz0123456789":
            self.letter_bits(letter)

    def with_letters_of(self, groups: Sequence[Sequence[str]]) -> list[str]:
        """The paths that hold, in order, the letters and digits of one text of each group."""

        def in_order(word: str) -> str:
            return "".join(f"[^{letter}]*+{letter}" for letter in word)

        words = [[ascii_letters(text) for text in group] for group in groups]
        return self.select(words, ["|".join(map(in_order, group)) for group in words])

    def holding(self, needs: Needs, ending: str, in_name: bool) -> list[str]:
        """The paths that may end with `ending`, and meet `needs`: with `in_name`, in their name."""

        def in_order(words: list[str]) -> str:
            return "".join(f"(?>.*?{'[^a-z0-9]*+'.join(word)})" for word in words)

        choices = [[ascii_letters(string.decode()) for string in strings] for strings in needs]
        folders = "(?:.*/)?+" if in_name else ""
        regexes = [f".*{re.escape(ending.lower())}$"] if ending.isascii() else []
        regexes.append(f"{folders}(?:{'|'.join(map(in_order, choices))})")
        return self.select([["".join(words) for words in choices]], regexes)

    def select(self, groups: list[list[str]], regexes: list[str]) -> list[str]:
        """The paths that have the letters of one word of each group, and match all regexes."""
        chosen = every = (1 << len(self.paths)) - 1
        for words in groups:
            chosen &= reduce(or_, (reduce(and_, map(self.letter_bits, w), every) for w in words))
        numbers = list(select_by_bits(range(len(self.paths)), chosen))
        for regex in regexes:
            fits = re.compile(f"{regex}|$", re.DOTALL).match  # `$` keeps those left empty.
            numbers = list(compress(numbers, map(fits, map(self.lowered.__getitem__, numbers))))
        return [self.paths[number] for number in numbers]


def list_files_of(walk: WalkCommand, earlier: FileList | None = None) -> FileList:
    """Run a walk. If it finds what it found before, the earlier list serves on."""
    listing = Call()
    with CALL.get().on_stop(listing.stop), running(listing):
        output = b"".join(program_output(walk.program, walk.args, walk.folder))
    text = f"\0{output.decode('utf-8', 'surrogateescape')}".replace("\0./", "\0")
    paths = text.split("\0")[1:-1]
    is_alike = earlier and (len(earlier.paths), earlier.warnings) == (len(paths), listing.warnings)
    if earlier and is_alike and earlier.members.issuperset(paths):
        return earlier
    return FileList(paths, listing.warnings)


def ascii_letters(text: str) -> str:
    return re.sub("[^a-zA-Z0-9]", "", text).lower()
