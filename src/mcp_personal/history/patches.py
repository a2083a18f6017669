"""Reading git's patches: the files in one, their hunks, and the lines that changed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from mcp_personal.code.source_files import source_text

HUNK_START = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
PATCH_FIELD = re.compile(
    rb"(?m)^(---|\+\+\+|(?:rename|copy) (?:from|to)|index"
    rb"|new mode|new file|deleted file|Binary) (.*)"
)


class ChangedLine(NamedTuple):
    is_added: bool
    old_number: int
    new_number: int  # For a removed line, the line that now follows its place.
    text: str


@dataclass(frozen=True)
class FileChange:
    """Paths are relative to the repository's root."""

    path: str
    status: str  # added, deleted, renamed or modified.
    old_path: str
    diff: str = ""  # The hunks, without the file's header.
    old_blob: str = ""
    new_blob: str = ""
    is_binary: bool = False
    is_untracked: bool = False
    new_mode: str = ""  # Only if it changed: 100755 is executable.

    @property
    def added(self) -> int:
        return self.diff.count("\n+")

    @property
    def removed(self) -> int:
        return self.diff.count("\n-")

    def hunks(self) -> list[str]:
        return re.split(r"\n(?=@@ )", self.diff) if self.diff else []


def joined_changes(changes: Iterable[FileChange]) -> list[FileChange]:
    """One change for each file, with each of its hunks once."""
    by_path: dict[str, FileChange] = {}
    for change in changes:
        known = by_path.get(change.path, change)
        hunks = dict.fromkeys([*known.hunks(), *change.hunks()])
        by_path[change.path] = replace(known, diff="\n".join(hunks))
    return list(by_path.values())


def changed_lines(diff: str) -> Iterator[ChangedLine]:
    old = new = 0
    for line in diff.split("\n"):
        if start := HUNK_START.match(line):
            old, new = int(start[1]), int(start[2])
            continue
        if line.startswith(("+", "-")):
            yield ChangedLine(line[0] == "+", old, new, line[1:])
        old += line.startswith((" ", "-"))
        new += line.startswith((" ", "+"))


def unquote_git_path(name: bytes) -> str:
    """Git writes a name with odd characters as a C string, and puts a tab after one with spaces."""
    name = name.removesuffix(b"\t")
    if name.startswith(b'"'):
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return name.decode(errors="surrogateescape")


def patch_paths(names: bytes, fields: dict[bytes, bytes]) -> tuple[str, str]:
    """The old and the new path. `names` is the `a/old b/new` of a header's first line."""
    for verb in (b"rename", b"copy"):
        if old := fields.get(verb + b" from"):
            return unquote_git_path(old), unquote_git_path(fields[verb + b" to"])
    sides = [
        fields[key] for key in (b"---", b"+++") if fields.get(key, b"/dev/null") != b"/dev/null"
    ]
    sides = sides or [names[: len(names) // 2]]
    return unquote_git_path(sides[0])[2:], unquote_git_path(sides[-1])[2:]


def parse_file_patch(patch: bytes) -> FileChange:
    header, at_signs, hunks = patch.partition(b"\n@@ ")
    fields = dict(PATCH_FIELD.findall(header))
    old_path, path = patch_paths(header.partition(b"\n")[0], fields)
    status = "modified"
    if b"new file" in fields or b"copy from" in fields or fields.get(b"---") == b"/dev/null":
        status = "added"
    elif b"deleted file" in fields:
        status = "deleted"
    elif old_path != path:
        status = "renamed"
    old_blob, _, new_blob = fields.get(b"index", b"").decode().partition(" ")[0].partition("..")
    diff = source_text(at_signs + hunks).replace("\r\n", "\n").strip("\n")
    is_binary = b"Binary" in fields
    new_mode = fields.get(b"new mode", b"").decode()
    return FileChange(
        path, status, old_path, diff, old_blob, new_blob, is_binary, new_mode=new_mode
    )


def parse_patch(patch: bytes) -> list[FileChange]:
    return [parse_file_patch(part) for part in (b"\n" + patch).split(b"\ndiff --git ")[1:]]


def parse_name_status(listing: bytes) -> list[FileChange]:
    """The files of `--name-status`, which have no diffs."""
    statuses = {b"A": "added", b"C": "added", b"D": "deleted", b"R": "renamed"}
    changes = []
    for line in filter(None, listing.split(b"\n")):
        letters, *names = line.split(b"\t")
        status = statuses.get(letters[:1], "modified")
        changes.append(FileChange(unquote_git_path(names[-1]), status, unquote_git_path(names[0])))
    return changes
