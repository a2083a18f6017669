"""What goes into the index: files and pages."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mcp_personal.containers.input_files import InputFile, split_at_file
from mcp_personal.core.text import Result
from mcp_personal.library.text.headings import Heading


class FileVersion(NamedTuple):
    """A file as it was at one time. While its stamp holds, so does its content.

    The stamp is `size:mtime`. That of a member, such as `a.zip/b.pdf`, is its own size and then
    the stamp of the file on disk.
    """

    path: bytes
    stamp: str

    @property
    def name(self) -> str:
        return os.fsdecode(self.path)

    @property
    def size(self) -> int:
        return int(self.stamp.partition(":")[0])

    @property
    def is_member(self) -> bool:
        return self.stamp.count(":") > 1

    def member(self, name: str, size: int) -> "FileVersion":
        return FileVersion(os.fsencode(f"{self.name}/{name}"), f"{size}:{self.stamp}")

    def as_input(self) -> InputFile:
        return split_at_file(Path(self.name)) if self.is_member else InputFile(Path(self.name))

    def on_disk(self) -> "FileVersion":
        """The file itself, or the one that holds it."""
        if not self.is_member:
            return self
        return FileVersion(os.fsencode(self.as_input().path), self.stamp.partition(":")[2])

    def is_current(self) -> bool:
        path, stamp = self.on_disk()
        try:
            return stamp_of(os.stat(path)) == stamp
        except OSError:
            return False


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"


class StoredPage(NamedTuple):
    """A page of a PDF, or about as much of any other document."""

    number: int
    label: str
    kind: str  # text, scan, garbled, ocr or damaged
    text: str
    readings: str
    headings: Sequence[Heading]
    part: Result | None = None  # Where it is, in a document that has no pages.

    @classmethod
    def from_json(cls, line: str | bytes) -> "StoredPage":
        page = cls(*json.loads(line))
        return page._replace(headings=list(map(Heading._make, page.headings)))
