"""Reads an InputFile, through whatever holds it. This parses, so call it in a worker."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from mcp_personal.containers.archives import tar_container, zip_container
from mcp_personal.containers.input_files import InputFile
from mcp_personal.containers.mail import Mail, parse_mail
from mcp_personal.containers.mailboxes import Mailbox, mailbox_container
from mcp_personal.containers.members import (
    MAX_CONTAINER_DEPTH,
    MAX_DOCUMENT_BYTES,
    UNPACKED_LIMIT,
    Member,
    MemberError,
    MemberList,
)
from mcp_personal.containers.streams import (
    DamagedFileError,
    ReopenedFile,
    compression_of,
    copy_within,
    damage_named,
    decompressed,
)
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import ending_of
from mcp_personal.core.text import brief

SPOOL_MEMORY_BYTES = 16_000_000  # More goes to a temporary file with no name.
READ_AHEAD_BYTES = 1 << 16
MAX_SUGGESTED_MEMBERS = 5


class NoContainerError(ToolError):
    """A path goes on after a file that is no container. It may name a picture in a document."""

    def __init__(self, file: InputFile, rest: str) -> None:
        super().__init__(f"There is no {rest} in {file}, which is no archive or mail.")
        self.file, self.rest = file, rest


class OpenContainer(NamedTuple):
    file: InputFile
    stamp: tuple[int, ...]
    container: MemberList
    resources: ExitStack


class MemberPlace(NamedTuple):
    file: InputFile  # By its own name: a message that was asked for as `17` is `17.eml`.
    member: Member | None  # Its entry in its container. A file on disk has none.
    depth: int  # How many containers hold it.


# The container that was used last, after those that hold it. The next job is likely to need them.
OPEN_CONTAINERS: list[OpenContainer] = []


def read_input(file: InputFile) -> bytes:
    """All of a file's bytes, up to MAX_DOCUMENT_BYTES."""
    too_large = f"is over {MAX_DOCUMENT_BYTES // 10**6} MB. Split it."
    if file.is_packed:
        buffer = io.BytesIO()
        unpack_into(file, buffer, MAX_DOCUMENT_BYTES, f"unpacks to a file that {too_large}")
        return buffer.getvalue()
    if os.path.getsize(file.path) > MAX_DOCUMENT_BYTES:
        raise ToolError(f"{file} {too_large}")
    return file.path.read_bytes()


def read_input_start(file: InputFile, size: int) -> bytes:
    with damage_named(file), unpacking(file) as stream:
        return stream.read(size)


@contextmanager
def open_input(file: InputFile) -> Iterator[IO[bytes]]:
    """A seekable stream, for a file that may be too large for memory."""
    if not file.is_packed:
        with file.path.open("rb") as stream:
            yield stream
        return
    with SpooledTemporaryFile(SPOOL_MEMORY_BYTES) as spool:
        unpack_large(file, spool)
        yield spool


def unpacked_size(file: InputFile) -> int:
    """A job."""
    own_name, member, _ = find_member(file)
    if member and not own_name.compression:
        return member.size
    with open_input(file) as stream:
        return stream.seek(0, io.SEEK_END)


def save_input(file: InputFile, path: Path) -> None:
    """A job: unpack a file to a path that the server has chosen."""
    with path.open("wb") as target:
        unpack_large(file, target)


def unpack_large(file: InputFile, target: IO[bytes]) -> None:
    limit = UNPACKED_LIMIT.read()
    refusal = f"unpacks to over {limit:g} MB. Unpack it, or raise {UNPACKED_LIMIT.variable}."
    unpack_into(file, target, limit * 1e6, refusal)
    target.seek(0)


def unpack_into(file: InputFile, target: IO[bytes], limit: float, refusal: str) -> None:
    with damage_named(file), unpacking(file, limit, refusal) as stream:
        if not copy_within(stream, target, limit):
            raise MemberError(refusal)


@contextmanager
def unpacking(
    file: InputFile, limit: float = float("inf"), refusal: str = ""
) -> Iterator[IO[bytes]]:
    """A stream to read forward. A member that says it is over `limit` is refused unread."""
    own_name, member, _ = find_member(file)
    if member and member.size > limit:
        raise MemberError(refusal)
    with member.open(file.password) if member else file.path.open("rb") as stored:
        may_be_compressed = own_name.compression or ending_of(own_name.name) == "tar"
        yield decompressed(stored) if may_be_compressed else stored


def find_member(file: InputFile) -> MemberPlace:
    """Follow the path inward, from the innermost container on it that is open."""
    depth = count_open_holders(file)
    if not file.member:
        return MemberPlace(file, None, depth=0)
    if depth:
        depth -= 1
        current = OPEN_CONTAINERS[depth].file
    else:
        current = InputFile(file.path, "", file.password)
    member, rest = None, file.member[len(current.member) :].removeprefix("/")
    while rest:
        if current.compression and not current.is_container and rest == current.name:
            break  # sales.csv.gz/sales.csv is sales.csv.gz.
        if not current.is_container:
            raise NoContainerError(current, rest)
        holder, path = current, rest
        member, rest = member_at_start(holder, container_at(holder, depth), path)
        current = file if member.name == path else holder.inner(member.name)
        depth += 1
    return MemberPlace(current, member, depth)


def count_open_holders(file: InputFile) -> int:
    """How many of OPEN_CONTAINERS lie on a file's path. Those of another file, or of this one
    before it changed, are closed."""
    if not OPEN_CONTAINERS:
        return 0
    outermost, *inner = OPEN_CONTAINERS
    is_same_file = (outermost.file.path, outermost.file.password) == (file.path, file.password)
    if not is_same_file or outermost.stamp != file.stamp():
        close_containers(keep=0)
        return 0
    return 1 + sum(file.member.startswith(f"{held.file.member}/") for held in inner)


def close_containers(keep: int) -> None:
    while len(OPEN_CONTAINERS) > keep:
        OPEN_CONTAINERS.pop().resources.close()


def member_at_start(holder: InputFile, container: MemberList, path: str) -> tuple[Member, str]:
    """The member that a path begins with, and the rest of the path."""
    steps = path.split("/")
    for count in range(len(steps), 0, -1):
        if member := container.find("/".join(steps[:count])):
            return member, "/".join(steps[count:])
    advice = " ".join([*container.problems, missing_member_advice(container, path)])
    raise ToolError(f"There is no {brief(path, 200)} in {holder}. {advice}")


def missing_member_advice(container: MemberList, path: str) -> str:
    if not container.members:
        return "It holds no files."
    if isinstance(container, Mailbox):
        return f"Its messages are 1.eml to {len(container.members)}.eml."
    from rapidfuzz import process

    names = [member.name for member in container.members]
    closest = process.extract(path, names, processor=str.lower, limit=MAX_SUGGESTED_MEMBERS)
    listed = ", ".join(name for name, _, _ in closest)
    if len(closest) == len(names):
        return f"It holds: {listed}"
    return f"read_document lists all that it holds. The closest: {listed}"


def open_mail(file: InputFile) -> Mail:
    return last_mail(file, file.stamp())


@lru_cache(maxsize=1)  # A mail is read for its text, and then at once for its attachments.
def last_mail(file: InputFile, stamp: tuple[int, ...]) -> Mail:
    with damage_named(file):
        return parse_mail(read_input(file))


def open_container(file: InputFile) -> MemberList:
    """The members of a file for which `is_container` holds."""
    place = find_member(file)
    return container_at(place.file, place.depth)


def container_at(file: InputFile, depth: int) -> MemberList:
    """`depth` is how many containers hold this one. They are the first of OPEN_CONTAINERS."""
    if depth >= MAX_CONTAINER_DEPTH:
        raise ToolError(f"{file} lies in {depth} archives or mails, the most that are opened.")
    if depth < len(OPEN_CONTAINERS) and OPEN_CONTAINERS[depth].file == file:
        return OPEN_CONTAINERS[depth].container
    close_containers(keep=depth)
    stamp = OPEN_CONTAINERS[0].stamp if depth else file.stamp()
    with ExitStack() as resources, damage_named(file):
        container = new_container(file, stamp, resources)
        OPEN_CONTAINERS.append(OpenContainer(file, stamp, container, resources.pop_all()))
    return container


def new_container(file: InputFile, stamp: tuple[int, ...], resources: ExitStack) -> MemberList:
    assert file.kind
    if not file.is_listed:
        return MemberList(open_mail(file).attachments)
    stream, problems = seekable_stream(file, resources)
    if file.kind.name == "zip":
        if problems:  # A ZIP's table of members is at its end.
            raise ToolError(problems[0])
        return zip_container(stream)
    if file.kind.name == "tar":
        container = tar_container(stream)
    else:
        container = mailbox_container(stream, f"{file} {stamp}")
    container.problems = container.problems or problems
    return container


def seekable_stream(file: InputFile, resources: ExitStack) -> tuple[IO[bytes], list[str]]:
    """A container's bytes, in a stream that may be kept. If they could be unpacked only in part,
    a sentence says so."""
    if not file.is_packed:
        stream = io.BufferedReader(ReopenedFile(file.path), READ_AHEAD_BYTES)
        if not compression_of(stream):
            return stream, []
    spool = resources.enter_context(SpooledTemporaryFile(SPOOL_MEMORY_BYTES))  # noqa: SIM115
    try:
        unpack_large(file, spool)
    except DamagedFileError as error:
        if not spool.tell():
            raise
        spool.seek(0)
        return spool, [str(error)]
    return spool, []
