"""The name of a file to read, which may lie inside an archive or a mail."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import KIND_BY_ENDING, FileKind, file_kind
from mcp_personal.system.paths import existing_path, resolve_path

SHORT_TAR_ENDINGS = {"tgz": "gz", "tbz": "bz2", "tbz2": "bz2", "txz": "xz"}
UNPACKED_COMPRESSIONS = ("gz", "bz2", "xz")
CONTAINER_FAMILIES = ("archive", "mail")
# Apple Mail exports a folder, such as Inbox.mbox, that holds a file called mbox.
KINDS_BY_FILE_NAME = {"mbox": KIND_BY_ENDING["mbox"], "winmail.dat": KIND_BY_ENDING["tnef"]}


@dataclass(frozen=True)
class InputFile:
    """A file on disk, or a member of one. `str` gives the path to show, which `locate` takes.

    Compression is seen through: `sales.csv.gz` has the name, kind and bytes of `sales.csv`.
    """

    path: Path  # The file on disk.
    member: str = ""  # The rest of the caller's path, such as "a.zip/sales.csv".
    password: str = field(default="", repr=False)  # For encrypted members of a ZIP archive.
    # These follow from the last part of the path.
    name: str = field(init=False, compare=False)  # Once it is decompressed.
    kind: FileKind | None = field(init=False, compare=False)
    compression: str = field(init=False, compare=False)  # One of UNPACKED_COMPRESSIONS, or empty.

    def __post_init__(self) -> None:
        name, compression = without_compression(self.member.rpartition("/")[2] or self.path.name)
        kind = KINDS_BY_FILE_NAME.get(name) or file_kind(name)
        vars(self).update(name=name, kind=kind, compression=compression)

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def is_packed(self) -> bool:
        """Whether its bytes differ from those at `path`, so that no library can open it by name."""
        return bool(self.member or self.compression)

    @property
    def is_container(self) -> bool:
        return self.kind is not None and self.kind.family in CONTAINER_FAMILIES

    @property
    def is_listed(self) -> bool:
        """Whether it is an archive or a mailbox. Unlike a mail, those have no text of their own."""
        return self.is_container and self.kind is not None and self.kind.name not in ("eml", "msg")

    def stamp(self) -> tuple[int, ...]:
        """Changes when the file does. With the InputFile itself, it is a key to cache by."""
        status = os.stat(self.path)
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def inner(self, name: str) -> "InputFile":
        member = f"{self.member}/{name}" if self.member else name
        return InputFile(self.path, member, self.password)


def without_compression(name: str) -> tuple[str, str]:
    """The name that a file has once it is decompressed, and its compression."""
    stem, _, ending = name.rpartition(".")
    if stem and ending.lower() in UNPACKED_COMPRESSIONS:
        return stem, ending.lower()
    if stem and ending.lower() in SHORT_TAR_ENDINGS:
        return f"{stem}.tar", SHORT_TAR_ENDINGS[ending.lower()]
    return name, ""


def with_path(file: InputFile | str, problem: str) -> str:
    """A sentence about a file, after the file's path unless it names it."""
    return problem if str(file) in problem else f"{file}: {problem}"


def locate(text: str, password: str = "") -> InputFile:
    """What a caller's path names, within the allowed folders. Only a worker can tell whether a
    member exists."""
    file = split_at_file(resolve_path(text), password)
    outermost = InputFile(file.path)
    if file.member and not (outermost.kind or outermost.compression):
        raise ToolError(
            f"Path does not exist: {file}. {file.path.name} is a plain file, and holds no others."
        )
    return file if file.member else InputFile(existing_path(text), "", password)


def split_at_file(path: Path, password: str = "") -> InputFile:
    """Split an absolute path, such as one that was stored, where it goes into a file."""
    if not os.path.exists(path):
        for parent in path.parents:
            if os.path.isfile(parent):
                return InputFile(parent, path.relative_to(parent).as_posix(), password)
    return InputFile(path, "", password)
