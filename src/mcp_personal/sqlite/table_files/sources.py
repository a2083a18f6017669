"""Which files a `db_path` names: one file, a member of an archive, or all that a glob matches."""

import glob
import re
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from mcp_personal.containers.input_files import InputFile, split_at_file
from mcp_personal.containers.opening import open_container
from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import FileKind, ending_of, file_kind
from mcp_personal.core.text import NOT_UTF8
from mcp_personal.system.paths import is_allowed

MAX_GLOB_FILES = 10_000
GLOB_MARK = re.compile(r"[*?[]")
TABLE_FAMILIES = ("workbook", "delimited", "data")
TABLE_DOCUMENTS = ("pdf", "docx", "doc", "html")  # By `FileKind.name`.


def holds_tables(kind: FileKind | None) -> bool:
    return kind is not None and (kind.family in TABLE_FAMILIES or kind.name in TABLE_DOCUMENTS)


def is_text_export(file: InputFile) -> bool:
    """Spreadsheets save a table with tabs as .txt. A glob takes such files only by that ending."""
    return ending_of(file.name) == "txt"


def has_table_ending(path: Path) -> bool:
    return holds_tables(InputFile(path).kind) or is_text_export(InputFile(path))


def file_stem(file: InputFile) -> str:
    return NOT_UTF8.sub("\ufffd", Path(file.name).stem)


@dataclass(frozen=True)
class TableSource:
    path: Path  # As the caller gave it, made absolute.
    files: tuple[InputFile, ...]
    part: str = ""  # What follows the name of a workbook: a sheet, a range, or both.
    pattern: Path | None = None  # The path less that part, if it is a glob.

    def __str__(self) -> str:
        return str(self.path)

    @property
    def glob_folder(self) -> Path:
        """The folder or archive below which the files differ."""
        assert self.pattern
        return next(folder for folder in self.pattern.parents if folder.exists())

    @property
    def glob_name(self) -> str:
        """`sales` for sales-*.csv, and the folder's name for *.csv."""
        assert self.pattern
        start = GLOB_MARK.split(self.pattern.name.partition(".")[0])[0].strip("-_ ")
        folder = next(f for f in self.pattern.parents if f.exists() or not GLOB_MARK.search(str(f)))
        return NOT_UTF8.sub("\ufffd", start or folder.stem or "files")

    def expanded_files(self) -> list[InputFile]:
        """The files, with a glob inside an archive expanded. That takes a worker."""
        file = self.files[0]
        if not self.pattern or not file.member:
            return list(self.files)
        steps = file.member.split("/")
        inner = [n + 1 for n, step in enumerate(steps) if InputFile(Path(step)).is_container]
        depth = max(inner, default=0)
        holder = InputFile(file.path, "/".join(steps[:depth]))
        wanted = "/".join(steps[depth:])
        container = open_container(holder)
        for problem in container.problems:
            warn(f"{holder}: {problem}")
        names = matching_members(sorted(member.name for member in container.members), wanted)
        members = list(map(holder.inner, names))
        return require_matches(self.pattern, [m for m in members if is_glob_match(m, self.pattern)])


def matching_members(names: list[str], pattern: str) -> list[str]:
    """As on disk, only ** goes into folders. If that leaves nothing, * does too, since many
    archives hold everything in one folder."""
    deep = [name for name in names if fnmatch(name, pattern.replace("**/", "*"))]
    level = [name for name in deep if name.count("/") == pattern.count("/")]
    return deep if "**" in pattern else level or deep


def is_glob_match(file: InputFile, pattern: Path) -> bool:
    """Office's lock files and macOS's attribute files have the endings of real ones."""
    is_table = holds_tables(file.kind) or is_text_export(InputFile(pattern))
    return is_table and not file.name.startswith(("~$", "."))


def require_matches(pattern: Path, files: list[InputFile]) -> list[InputFile]:
    if not files:
        raise ToolError(f"No table file matches {pattern}. Check its folder and its ending.")
    if len(files) > MAX_GLOB_FILES:
        raise ToolError(f"Over {MAX_GLOB_FILES:,} files match {pattern}. Give a narrower pattern.")
    return files


def matching_files(pattern: Path) -> list[InputFile]:
    folder = next(parent for parent in pattern.parents if parent.exists())
    files: list[InputFile] = []
    for name in glob.iglob(str(pattern.relative_to(folder)), root_dir=folder, recursive=True):
        CALL.get().check()
        file = InputFile(folder / name)
        if not is_allowed(file.path):
            warn(f"Links that lead out of the allowed folders were left out of {pattern}.")
        elif is_glob_match(file, pattern) and file.path.is_file():
            files.append(file)
        if len(files) > MAX_GLOB_FILES:
            break
    # Through a link, one file may match twice, and its rows would then count twice.
    unique = {file.path.resolve(): file for file in sorted(files, key=str, reverse=True)}
    return require_matches(pattern, sorted(unique.values(), key=str))


def split_off_part(path: Path) -> tuple[Path, str]:
    """book.xlsx/Sales!A8:H17 as the workbook's path and the rest."""
    for parent in path.parents:
        kind = file_kind(parent.name)
        if kind and kind.family in ("workbook", "delimited") and not parent.is_dir():
            return parent, path.relative_to(parent).as_posix()
    return path, ""


def source_beyond_disk(path: Path) -> TableSource | None:
    """What a path names that is no file on disk. None if it can only be a missing database."""
    file_path, part = split_off_part(path)
    file = split_at_file(file_path)
    outer = InputFile(file.path)
    if file.member and not (outer.is_container or outer.compression):
        return None
    # With neither member nor part, this is a database that another program has just created.
    if (file.member or part) and file.path.is_file():
        is_glob = "*" in file.member or "?" in file.member
        return TableSource(path, (file,), part, file_path if is_glob else None)
    is_glob = bool(GLOB_MARK.search(str(file_path))) and has_table_ending(file_path)
    if is_glob or file_path.name.endswith("*"):
        return TableSource(path, tuple(matching_files(file_path)), part, file_path)
    return None
