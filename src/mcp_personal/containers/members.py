"""What every kind of container offers, and the limits on what is taken out of one."""

import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO

from mcp_personal.core.settings import Setting
from mcp_personal.core.text import NOT_UTF8

MAX_CONTAINER_DEPTH = 10
MAX_ARCHIVE_MEMBERS = 100_000
MAX_DOCUMENT_BYTES = 500_000_000  # Of a file that is read into memory whole.
UNPACKED_LIMIT = Setting("MCP_MAX_UNPACKED_MB", 2_000)
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f]+")


class MemberError(Exception):
    """Why a container or a member cannot be read. The message follows its path: "is encrypted."."""


@dataclass(frozen=True, slots=True)
class Member:
    name: str  # Unique in its container. It may have folders, as in "docs/a.pdf".
    size: int  # In bytes, unpacked.
    open: Callable[[str], IO[bytes]]  # Takes the password. May raise MemberError.
    is_inline: bool = False  # A picture in a mail's body, such as a logo.


@dataclass
class MemberList:
    members: Sequence[Member]
    problems: list[str] = field(default_factory=list)  # Sentences on what could not be listed.

    @cached_property
    def by_name(self) -> dict[str, Member]:
        return {member.name: member for member in self.members}

    @cached_property
    def readable_size(self) -> int:
        """The unpacked size of the members, less those that are too large to be read."""
        return sum(member.size for member in self.members if member.size <= MAX_DOCUMENT_BYTES)

    def find(self, name: str) -> Member | None:
        return self.by_name.get(unicodedata.normalize("NFC", name))


class MemberNames:
    """Makes names that a path can hold and that all differ: a second `a.pdf` is `a (2).pdf`."""

    def __init__(self) -> None:
        self.taken: set[str] = set()
        self.repeats: Counter[str] = Counter()

    def add(self, stored_name: str) -> str:
        wanted = name = "/".join(plain_steps(stored_name)) or "unnamed"
        while name in self.taken:
            self.repeats[wanted] += 1
            stem, ending = posixpath.splitext(wanted)
            name = f"{stem} ({self.repeats[wanted] + 1}){ending}"
        self.taken.add(name)
        return name


def plain_steps(name: str) -> Iterable[str]:
    """The folders and file of a stored name, less what would change the meaning of a path."""
    name = unicodedata.normalize("NFC", NOT_UTF8.sub("\ufffd", name))  # macOS splits off accents.
    steps = CONTROL_CHARACTERS.sub(" ", name).replace("\\", "/").split("/")
    return [step.strip() for step in steps if step.strip() not in ("", ".", "..")]


def size_words(size: int) -> str:
    """A size as people say it: 512 B, 17 KB, 1.4 MB."""
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("KB", 10**3)):
        if size >= scale:
            decimals = 1 if size < 10 * scale else 0
            return f"{size / scale:.{decimals}f} {unit}"
    return f"{size} B"
