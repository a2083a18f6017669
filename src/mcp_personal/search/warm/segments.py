"""Groups of files' signatures, in memory or on disk, and looking strings up in them."""

import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from mcp_personal.search.warm.bit_sets import select_by_bits
from mcp_personal.search.warm.stamps import status_stamp


class StoredRows(NamedTuple):
    file: str
    start: int
    stamp: int  # The file's, when its content was checked.


@dataclass(frozen=True, eq=False)
class Segment:
    """Signatures of one width, turned on their side so that a look-up reads a short row a bit.

    Row `n` has bit `n` of each signature, in the order of `paths`, which are sorted.
    """

    name: str  # A later segment's sorts later.
    paths: list[str]
    stamps: Sequence[int]  # Each file's, from before it was read.
    inodes: Sequence[int]
    width_bits: int
    is_text: bool  # Known to have no NUL, so rg reads it alike whether named or met on a walk.
    rows: bytes | StoredRows

    def holding(self, choices: Sequence[Sequence[int]]) -> Iterator[str]:
        """The files that have the bits for all the hashes of any one choice.

        Raises OSError if the rows were on disk and are no longer as they were.
        """
        if isinstance(self.rows, bytes):
            return select_by_bits(self.paths, self.look_up(choices, io.BytesIO(self.rows), 0))
        # Not mapped or kept open: any process may remove or cut the file, also on Windows.
        with open(self.rows.file, "rb", buffering=0) as file:
            found = self.look_up(choices, file, self.rows.start)
            if status_stamp(os.fstat(file.fileno())) != self.rows.stamp:
                raise OSError(f"{self.rows.file} has changed.")
        return select_by_bits(self.paths, found)

    def look_up(self, choices: Sequence[Sequence[int]], rows: BinaryIO, start: int) -> int:
        row_size, found = (len(self.paths) + 7) // 8, 0
        for hashes in choices:
            files = -1
            for code in hashes:
                rows.seek(start + (code >> (64 - self.width_bits)) * row_size)
                files &= int.from_bytes(rows.read(row_size), "little")
                if not files:
                    break
            found |= files
        return found
