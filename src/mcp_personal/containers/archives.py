"""Lists the members of ZIP and tar archives."""

from contextlib import suppress
from functools import partial
from typing import IO, Any

from mcp_personal.containers.members import (
    MAX_ARCHIVE_MEMBERS,
    Member,
    MemberError,
    MemberList,
    MemberNames,
)

ZIP_ENCRYPTED_FLAG = 0x1
ZIP_UTF8_FLAG = 0x800
ZIP_AES_METHOD = 99
UNIX_FILE_TYPE = 0o170000
UNIX_LINK = 0o120000
TOO_MANY_MEMBERS = f"has over {MAX_ARCHIVE_MEMBERS:,} members. Unpack the part that you need."


def zip_container(stream: IO[bytes]) -> MemberList:
    import zipfile

    archive = zipfile.ZipFile(stream)
    if len(archive.filelist) > MAX_ARCHIVE_MEMBERS:
        raise MemberError(TOO_MANY_MEMBERS)
    names, members = MemberNames(), []
    for entry in archive.filelist:
        name = zip_entry_name(entry).replace("\\", "/")
        is_link = entry.external_attr >> 16 & UNIX_FILE_TYPE == UNIX_LINK
        if not (name.endswith("/") or is_link or is_system_clutter(name)):
            opener = partial(open_zip_entry, archive, entry)
            members.append(Member(names.add(name), entry.file_size, opener))
    return MemberList(members)


def zip_entry_name(entry: Any) -> str:
    """Python takes a name as code page 437 unless it is marked as UTF-8, which macOS omits."""
    name: str = entry.filename
    if not entry.flag_bits & ZIP_UTF8_FLAG:
        with suppress(UnicodeError):
            return name.encode("cp437").decode()
    return name


def is_system_clutter(name: str) -> bool:
    """Whether macOS, Windows or Office added this file for itself."""
    *folders, file = name.split("/")
    if "__MACOSX" in folders:
        return True
    return file.startswith(("._", "~$")) or file in (".DS_Store", "Thumbs.db")


def open_zip_entry(archive: Any, entry: Any, password: str) -> IO[bytes]:
    if entry.compress_type == ZIP_AES_METHOD:
        raise MemberError("is encrypted with AES, which no tool here opens. Unpack it first.")
    if entry.flag_bits & ZIP_ENCRYPTED_FLAG and not password:
        raise MemberError("is encrypted, and needs a password.")
    try:
        stream: IO[bytes] = archive.open(entry, pwd=password.encode())
    except NotImplementedError:
        raise MemberError("is packed by a method that no tool here has. Unpack it first.") from None
    except RuntimeError:
        raise MemberError("is encrypted, and that password is wrong.") from None
    return stream


def tar_container(stream: IO[bytes]) -> MemberList:
    """The regular files. Those before a damaged place are kept."""
    import tarfile

    archive = tarfile.TarFile(fileobj=stream, encoding="utf-8")
    names, members, problems = MemberNames(), [], []
    try:
        for count, entry in enumerate(archive, 1):
            if count > MAX_ARCHIVE_MEMBERS:
                raise MemberError(TOO_MANY_MEMBERS)
            if (entry.isfile() or entry.islnk()) and not is_system_clutter(entry.name):
                opener = partial(open_tar_entry, archive, entry)
                members.append(Member(names.add(entry.name), entry.size, opener))
        # tarfile takes a damaged header for the end. At the true end there are only zeros.
        stream.seek(archive.offset)
        is_whole = not any(stream.read(tarfile.BLOCKSIZE))
    except tarfile.TarError:
        is_whole = False
    if not is_whole:
        problems.append("It is damaged or cut short, so later members may be missing.")
    return MemberList(members, problems)


def open_tar_entry(archive: Any, entry: Any, password: str) -> IO[bytes]:
    stream: IO[bytes] = archive.extractfile(entry)
    return stream
