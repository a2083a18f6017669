"""Finds the messages of an mbox file without parsing them. They are 1.eml, 2.eml and so on."""

import io
import re
from array import array
from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from typing import IO, overload

from mcp_personal.containers.members import Member, MemberError, MemberList
from mcp_personal.system.disk_cache import TextCache
from mcp_personal.system.workers_child import keep_alive

# "From ", a sender and a time, and then a header. Not every program escapes a "From " in a body.
MESSAGE_START = re.compile(rb"\nFrom (?:[^\n]{0,400}\d:\d\d[^\n]{0,60}|\S*[ \r]*)\n>?[!-9;-~]+[: ]")
MESSAGE_START_BYTES = 1_000  # Enough for a match of it.
MESSAGE_NAME = re.compile(r"([1-9]\d{0,9})(?:\.eml)?")
ESCAPED_FROM = re.compile(rb"\n>(>*From )")
MAILBOX_BLOCK_BYTES = 4_000_000
MAILBOX_SAVE_BYTES = 64_000_000  # Progress is saved this often, so a scan that times out goes on.


class Messages(Sequence[Member]):
    """Makes each Member when it is asked for, so a message costs only the 8 bytes of its offset."""

    def __init__(self, stream: IO[bytes], offsets: Sequence[int]) -> None:
        self.stream = stream
        self.offsets = offsets  # Where each message starts, and then where the last one ends.

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> Member: ...
    @overload
    def __getitem__(self, index: slice) -> list[Member]: ...
    def __getitem__(self, index: int | slice) -> Member | list[Member]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        position = range(len(self))[index]
        size = self.offsets[position + 1] - self.offsets[position]
        return Member(f"{position + 1}.eml", size, partial(self.open_message, position))

    def read_start(self, position: int, size: int) -> bytes:
        """Up to `size` bytes of a message, without its "From " line."""
        start, end = self.offsets[position : position + 2]
        self.stream.seek(start)
        return self.stream.read(min(size, end - start)).partition(b"\n")[2]

    def open_message(self, position: int, password: str) -> IO[bytes]:
        data = self.read_start(position, self.offsets[-1])
        return io.BytesIO(ESCAPED_FROM.sub(rb"\n\1", data) if b">From " in data else data)


class Mailbox(MemberList):
    members: Messages

    def find(self, name: str) -> Member | None:
        number = MESSAGE_NAME.fullmatch(name)
        if number and int(number[1]) <= len(self.members):
            return self.members[int(number[1]) - 1]
        return None


def mailbox_container(stream: IO[bytes], identity: str) -> Mailbox:
    """`identity` changes when the file does."""
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    head = stream.read(MESSAGE_START_BYTES)
    first = head.find(b"From ")
    if size and (first < 0 or head[:first].strip(b"\xef\xbb\xbf\r\n")):
        raise MemberError("is no mailbox: it does not begin with 'From '. Try it as a .eml file.")
    offsets = message_offsets(stream, first, size, identity) if size else [0]
    return Mailbox(Messages(stream, offsets))


def message_offsets(stream: IO[bytes], first: int, size: int, identity: str) -> Sequence[int]:
    """Where each message starts, and then `size`. Those of a large file are kept on disk."""
    cache, name = TextCache(), "mailbox-" + sha256(ascii(identity).encode()).hexdigest()[:32]
    is_large = size > MAILBOX_SAVE_BYTES
    saved = cache.load(name) if is_large else None
    offsets = array("Q", saved) if saved else array("Q", [first, first])
    position = saved_position = offsets.pop()  # The last number is how far the scan has come.
    while position < size:
        keep_alive()
        stream.seek(position)
        block = stream.read(MAILBOX_BLOCK_BYTES + MESSAGE_START_BYTES)
        starts = (match.start() for match in MESSAGE_START.finditer(block))
        offsets.extend(position + start + 1 for start in starts if start < MAILBOX_BLOCK_BYTES)
        position = min(size, position + MAILBOX_BLOCK_BYTES)
        if is_large and (position == size or position - saved_position >= MAILBOX_SAVE_BYTES):
            cache.save(name, (offsets + array("Q", [position])).tobytes())
            saved_position = position
    offsets.append(size)
    return offsets
