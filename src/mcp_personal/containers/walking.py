"""Goes through everything that a container holds, at any depth. Call it in a worker."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mcp_personal.containers.input_files import InputFile
from mcp_personal.containers.members import (
    MAX_ARCHIVE_MEMBERS,
    MAX_DOCUMENT_BYTES,
    UNPACKED_LIMIT,
    Member,
)
from mcp_personal.containers.opening import open_container
from mcp_personal.core.errors import ToolError
from mcp_personal.system.workers_child import keep_alive

EVERY_MEMBER = slice(None)


class FoundMember(NamedTuple):
    file: InputFile
    size: int = 0
    is_inline: bool = False  # A picture in a mail's body, such as a logo.
    problem: str = ""  # If set, a sentence that names a container and says what it withholds.


def walk_members(file: InputFile, chosen: slice = EVERY_MEMBER) -> Iterator[FoundMember]:
    """The files to read in a container, in order. A mail comes before its attachments, and an
    archive or a mailbox is replaced by what it holds. `file` itself is not among them.

    `chosen` picks from `open_container(file).members`, so that jobs can share a large container.
    """
    return MemberWalk().members_of(file, chosen, is_nested=False)


def list_members(file: InputFile) -> list[FoundMember]:
    """A job."""
    return list(walk_members(file))


def is_single_mail(file: InputFile) -> bool:
    """A mail has text of its own, unlike the other containers."""
    return file.kind is not None and file.kind.name in ("eml", "msg")


@dataclass
class MemberWalk:
    """Counts what archives within archives hold, since a small file can hide billions of them."""

    nested_count: int = 0
    nested_bytes: int = 0

    def members_of(self, file: InputFile, chosen: slice, is_nested: bool) -> Iterator[FoundMember]:
        try:
            container = open_container(file)
        except ToolError as error:
            yield FoundMember(file, problem=str(error))
            return
        if not chosen.start:
            for problem in container.problems:
                named = problem if str(file) in problem else f"{file}: {problem}"
                yield FoundMember(file, problem=named)
        is_counted = is_nested and file.kind is not None and file.kind.family == "archive"
        for position in range(len(container.members))[chosen]:
            member = container.members[position]
            if is_counted and (excess := self.count(member)):
                yield FoundMember(file, problem=excess.format(path=file.path))
                return
            keep_alive()
            inner = file.inner(member.name)
            if not inner.is_container or is_single_mail(inner):
                yield FoundMember(inner, member.size, member.is_inline)
            if inner.is_container:
                yield from self.members_of(inner, EVERY_MEMBER, is_nested=True)

    def count(self, member: Member) -> str:
        """Add a member, and say which limit is passed, if any."""
        self.nested_count += 1
        self.nested_bytes += member.size if member.size <= MAX_DOCUMENT_BYTES else 0
        if self.nested_count > MAX_ARCHIVE_MEMBERS:
            held = f"{MAX_ARCHIVE_MEMBERS:,} members"
        elif self.nested_bytes > UNPACKED_LIMIT.read() * 1e6:
            held = f"{UNPACKED_LIMIT.read():g} MB ({UNPACKED_LIMIT.variable})"
        else:
            return ""
        return f"The archives inside {{path}} hold over {held}. The rest is left out."
