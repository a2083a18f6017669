"""Goes through everything that a container holds, at any depth. Call it in a worker."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mcp_personal.containers.input_files import InputFile, with_path
from mcp_personal.containers.members import (
    MAX_ARCHIVE_MEMBERS,
    UNPACKED_LIMIT,
    MemberList,
    size_words,
)
from mcp_personal.containers.opening import open_container, open_mail
from mcp_personal.core.errors import ToolError
from mcp_personal.system.workers_child import keep_alive

EVERY_MEMBER = slice(None)
BATCH_MEMBERS = 250
BATCH_BYTES = 8_000_000
RENEWAL_SECONDS = 0.1


class FoundMember(NamedTuple):
    file: InputFile
    size: int = 0
    is_inline: bool = False  # A picture in a mail's body, such as a logo.
    problem: str = ""  # If set, a sentence that names a container and says what it withholds.


def walk_members(
    file: InputFile, chosen: slice = EVERY_MEMBER, enters_mailboxes: bool = True
) -> Iterator[FoundMember]:
    """The files to read in a container, in order. A mail comes before its attachments, and an
    archive or a mailbox is replaced by what it holds. `file` itself is not among them.

    `chosen` picks from `open_container(file).members`, so that jobs can share a large container.
    Without `enters_mailboxes`, a mailbox inside it is given whole, to be shared out in its turn.
    """
    return MemberWalk(enters_mailboxes).members_of(file, chosen)


def is_mailbox(file: InputFile) -> bool:
    return file.kind is not None and file.kind.name == "mbox"


def is_single_mail(file: InputFile) -> bool:
    """A mail has text of its own, unlike the other containers."""
    return file.is_container and not file.is_listed


def has_attachments(mail: InputFile) -> bool:
    try:
        return bool(open_mail(mail).attachments)
    except ToolError:
        return False  # Whoever reads the mail itself learns what is wrong with it.


def member_batches(file: InputFile) -> list[tuple[int, int]]:
    """Where to cut a container's members, so that each job has a second or two of work."""
    container = open_container(file)
    MemberWalk().admit(file, container)
    starts, size = [0], 0
    for position, member in enumerate(container.members):
        if size > BATCH_BYTES or position - starts[-1] == BATCH_MEMBERS:
            starts.append(position)
            size = 0
        size += member.size
    return list(zip(starts, [*starts[1:], len(container.members)], strict=True))


@dataclass
class MemberWalk:
    """Counts what its archives hold, since a small file can unpack to millions of large ones."""

    enters_mailboxes: bool = True
    count: int = 0
    size: int = 0
    next_renewal: float = 0

    def members_of(self, file: InputFile, chosen: slice) -> Iterator[FoundMember]:
        try:
            container = open_container(file)
            self.admit(file, container)
        except ToolError as error:
            yield FoundMember(file, problem=str(error))
            return
        if not chosen.start:
            for problem in container.problems:
                yield FoundMember(file, problem=with_path(file, problem))
        for position in range(len(container.members))[chosen]:
            self.renew_deadline()
            member = container.members[position]
            inner = file.inner(member.name)
            is_replaced = inner.is_listed and (self.enters_mailboxes or not is_mailbox(inner))
            if not is_replaced:
                yield FoundMember(inner, member.size, member.is_inline)
            if is_replaced or (is_single_mail(inner) and has_attachments(inner)):
                yield from self.members_of(inner, EVERY_MEMBER)
            if self.count > MAX_ARCHIVE_MEMBERS:
                return

    def renew_deadline(self) -> None:
        """Give each member a job's time. That starts a thread, which costs more than a small mail
        does, so members that follow each other quickly share one renewal."""
        if (now := time.monotonic()) >= self.next_renewal:
            keep_alive()
            self.next_renewal = now + RENEWAL_SECONDS

    def admit(self, file: InputFile, container: MemberList) -> None:
        """Refuse an archive that passes a limit, before any of it is unpacked."""
        if not file.kind or file.kind.family != "archive":
            return
        self.count += len(container.members)
        if self.count > MAX_ARCHIVE_MEMBERS:
            raise ToolError(
                f"{file.path} holds over {MAX_ARCHIVE_MEMBERS:,} members, so those from {file} on "
                "are left out. Unpack the part that you need."
            )
        # Photos and films do not grow when they are unpacked, and so do not count.
        allowed = os.path.getsize(file.path) + UNPACKED_LIMIT.read() * 1e6
        if self.size + container.readable_size > allowed:
            raise ToolError(
                f"{file} is left out: with it, {file.path.name} unpacks to "
                f"{size_words(self.size + container.readable_size)}. Give the path of one member, "
                f"or raise {UNPACKED_LIMIT.variable}."
            )
        self.size += container.readable_size
