"""The files that a walk found, kept in memory, and quick ways to pass over most of them."""

from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from mcp_personal.core.calls import CALL, Call, running
from mcp_personal.system.processes import program_output

BYTES_A_PATH = 200  # Beside three copies of its text: a string, and its places in the tables.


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
        self.size = 3 * len(output) + BYTES_A_PATH * len(self.paths)


def select_by_bits(items: Sequence[str], bits: int) -> Iterator[str]:
    """The items whose bit is set. The first item has the lowest bit."""
    return compress(items, f"{bits:b}".encode().replace(b"0", b"\0")[::-1])
