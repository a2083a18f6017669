"""Reads what only ripgrep-all can: SQLite databases, FictionBook and Zstandard files."""

import os
import re
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path
from tempfile import TemporaryDirectory

from mcp_personal.containers.input_files import InputFile
from mcp_personal.containers.opening import save_input
from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import FileKind, ending_of, endings_in
from mcp_personal.core.text import NOT_UTF8, Result
from mcp_personal.documents.contents import MAX_DOCUMENT_CHARS, Contents, Passage, Section
from mcp_personal.system.installer import setup_command
from mcp_personal.system.processes import program_output, split_records
from mcp_personal.system.programs import find_program
from mcp_personal.system.workers import WORKERS

RGA_KINDS = ("db", "fb2", "zst")  # By `FileKind.name`.
RGA_PROGRAMS = ("rga", "pdftotext", "pandoc")
RGA_ARGUMENTS = (
    *("--rga-cache-max-blob-len=0", "--rga-max-archive-recursion=10"),
    *("--no-config", "--text", "--regexp="),
)
RGA_MARKER = re.compile(r"\[rga: ([^]]*)\]$")


def needs_rga(kind: FileKind | None) -> bool:
    return kind is not None and kind.name in RGA_KINDS


def missing_rga_advice(kind: FileKind) -> str:
    """What to install before a file of this kind can be read, if anything."""
    if find_program("rga") and (kind.name != "fb2" or find_program("pandoc")):
        return ""
    return f"Only ripgrep-all reads it. Run `{setup_command(documents=True)}`."


def read_with_rga(file: InputFile) -> Contents:
    """Call it in the server, which can stop ripgrep-all."""
    if not file.is_packed:
        return rga_contents(file.path)
    # The endings tell ripgrep-all how to read the copy.
    endings = f"{ending_of(uncompressed_name(file.name))}.{ending_of(file.name)}"
    with TemporaryDirectory(prefix="mcp-personal-") as folder:
        copy = Path(folder, "member." + re.sub(r"[^a-z0-9.]", "", endings))
        WORKERS.run(save_input, file, copy)
        return rga_contents(copy)


def rga_contents(path: Path) -> Contents:
    """A section for each member, table or page. What came before a failure is kept."""
    contents, skipped, size = Contents([]), [], 0
    try:
        for line in rga_lines(path):
            place, text = split_prefixes(path.name, line)
            if marker := RGA_MARKER.search(text):
                if marker[1] != "binary data":
                    skipped.append(f"{place.get('member', path.name)} ({marker[1]})")
                continue
            if not contents.sections or contents.sections[-1].place != place:
                contents.sections.append(Section(place, [Passage([], "source")]))
            contents.sections[-1].passages[0].lines.append(text)
            if (size := size + len(text) + 1) > MAX_DOCUMENT_CHARS:
                break
    except ToolError as error:
        CALL.get().check()
        contents.problems.append(f"Some or all of it is unreadable: {rga_cause(str(error))}")
    if skipped:
        contents.problems.append(f"Unpack it to search: {', '.join(skipped)}.")
    return contents


def rga_lines(path: Path) -> Iterator[str]:
    with TemporaryDirectory() as folder:
        # Keep rga from the user's settings and cache. Its --rga-no-cache fails in 0.10.10.
        config = Path(folder, "config.json")
        config.write_text("{}")
        private = [f"--rga-config-file={config}", f"--rga-cache-path={folder}"]
        # rga refuses a name that is not UTF-8, and takes `a.Zip` for text.
        if NOT_UTF8.search(str(path)) or path.suffix != path.suffix.lower():
            link = Path(folder, NOT_UTF8.sub("_", path.name.lower()))
            link.symlink_to(path)
            path = link
        arguments = [*private, *RGA_ARGUMENTS, str(path)]
        yield from split_records(program_output("rga", arguments), "\n")


def rga_cause(report: str) -> str:
    """The line of rga's long report that says what went wrong."""
    lines = report.partition("Stack backtrace")[0].splitlines()
    noise = re.compile(r"adapt|preprocess|subprocess|ExitStatus|^-*$|^Caused by")
    return re.sub(r"^\s*\d+: ", "", [report, *filterfalse(noise.search, lines)][-1])


def split_prefixes(name: str, line: str) -> tuple[Result, str]:
    """The place and the text of a line such as `inner.zip: a.pdf: Page 1: text`."""
    members = []
    while holds_members(name) and ": " in line:
        if ending_of(name) in endings_in("database") and not re.match(r"[^:]+: [^=]+=", line):
            break  # The later lines of a cell do not name their table.
        name, line = line.split(": ", 1)
        members.append(name)
    place: Result = {"member": "/".join(members)} if members else {}
    if ending_of(uncompressed_name(name)) == "pdf" and (page := re.match(r"Page (\d+): ", line)):
        return place | page_place(int(page[1]) - 1, page[1]), line[page.end() :]
    return place, line


def page_place(index: int, label: str) -> Result:
    return {"page": index + 1, "page_index_0based": index, "page_label": label}


def holds_members(name: str) -> bool:
    return ending_of(uncompressed_name(name)) in endings_in("archive", "database")


def uncompressed_name(name: str) -> str:
    return os.path.splitext(name)[0] if ending_of(name) in endings_in("compressed") else name
