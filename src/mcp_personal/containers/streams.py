"""Streams of bytes: decompressed, copied within a limit, or read without holding a file open."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from mcp_personal.containers.input_files import UNPACKED_COMPRESSIONS, InputFile
from mcp_personal.containers.members import MemberError
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import KIND_BY_ENDING
from mcp_personal.core.text import brief

COPY_BLOCK_BYTES = 1 << 18


class DamagedFileError(ToolError):
    """A library could make no sense of a file's bytes."""


class ReopenedFile(io.RawIOBase):
    """Opens its file anew for each read. So a worker can keep an archive's table of members from
    call to call, while on Windows the user can still move or delete the archive."""

    def __init__(self, path: Path) -> None:
        self.path, self.position = path, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_CUR:
            offset += self.position
        elif whence == io.SEEK_END:
            offset += os.path.getsize(self.path)
        if offset < 0:
            raise OSError("The file is too short")
        self.position = offset
        return offset

    def readinto(self, buffer: Any) -> int:
        with open(self.path, "rb", buffering=0) as file:
            file.seek(self.position)
            count = file.readinto(buffer)
        self.position += count
        return count


def compression_of(stream: IO[bytes]) -> str:
    """As a stream's first bytes tell it. A browser may unpack a .tar.gz, and leave its name."""
    start = stream.read(8)
    stream.seek(0)
    kinds = (KIND_BY_ENDING[ending] for ending in UNPACKED_COMPRESSIONS)
    return next((kind.name for kind in kinds if start.startswith(kind.start)), "")


def decompressed(stream: IO[bytes]) -> IO[bytes]:
    compression = compression_of(stream)
    if compression == "gz":
        import gzip

        return cast(IO[bytes], gzip.open(stream))
    if compression == "bz2":
        import bz2

        return bz2.open(stream)
    if compression == "xz":
        import lzma

        return lzma.open(stream)
    return stream


def copy_within(source: IO[bytes], target: IO[bytes], limit: float) -> bool:
    """Copy a stream, and say whether it ended within `limit` bytes."""
    while block := source.read(COPY_BLOCK_BYTES):
        if target.tell() + len(block) > limit:
            return False
        target.write(block)
    return True


@contextmanager
def damage_named(file: InputFile) -> Iterator[None]:
    """Turn whatever a library raises at a bad file into a message that names the file."""
    try:
        yield
    except MemberError as error:
        raise ToolError(f"{file} {error}") from None
    except (ToolError, ImportError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:  # From the system, not from the bytes.
            raise
        cause = brief(str(error), 200) or "it ends early"
        raise DamagedFileError(f"{file} is damaged ({cause}). Get a new copy.") from None
