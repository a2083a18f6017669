"""The reader for each type of document."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import filterfalse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import NOT_UTF8, Result, brief
from mcp_personal.core.text_files import open_text
from mcp_personal.core.text_repair import compose_accents
from mcp_personal.documents.pdf.file import load_pymupdf, pdf_labels
from mcp_personal.documents.pdf.page_lists import page_list
from mcp_personal.documents.pdf.text import read_pdf_pages
from mcp_personal.documents.pdf.thread import on_pdf_thread, open_on_pdf_thread, page_text
from mcp_personal.documents.workers import WORKERS
from mcp_personal.system.processes import program_output, split_records

TEXT_TYPES = ("txt", "md", "rst", "csv", "tex")
EMBEDDED_TYPES = ("pdf", "epub", "docx", "pptx", "html", "htm")
PANDOC_TYPES = ("epub", "docx", "odt", "fb2", "html", "htm")
ARCHIVE_TYPES = ("zip", "tar", "tgz", "tbz", "tbz2")
COMPRESSED_TYPES = ("gz", "bz2", "xz", "zst")
SQLITE_TYPES = ("db", "db3", "sqlite", "sqlite3")
RGA_TYPES = ("pdf", *PANDOC_TYPES, *ARCHIVE_TYPES, *COMPRESSED_TYPES, *SQLITE_TYPES)
UNREAD_TYPES = ("doc", "xls", "xlsx", "ppt", "rtf", "ods", "odp", "pages", "djvu", "7z", "rar")
DOCUMENT_TYPES = sorted({*TEXT_TYPES, *EMBEDDED_TYPES, *RGA_TYPES, *UNREAD_TYPES})

RGA = (
    *("--rga-cache-max-blob-len=0", "--rga-max-archive-recursion=10"),
    *("--no-config", "--text", "--regexp="),
)

PlacedText = tuple[Result, str]  # Where some text stands in a document, and that text.
Reader = Callable[[Path], Iterator[PlacedText]]


def type_of(name: str) -> str:
    return os.path.splitext(name)[1][1:].lower()


def chosen_endings(file_types: str) -> tuple[str, ...]:
    names = [name.lstrip("*.") for name in file_types.lower().replace(",", " ").split()]
    if unknown := [name for name in names if name.rpartition(".")[2] not in DOCUMENT_TYPES]:
        raise ToolError(f"Unknown file type {unknown[0]!r}. Known: {', '.join(DOCUMENT_TYPES)}.")
    return tuple(f".{name}" for name in names or DOCUMENT_TYPES)


def pdf_place(index: int, labels: Sequence[str]) -> Result:
    label = labels[index] if index < len(labels) else str(index + 1)
    return {"page": index + 1, "page_index_0based": index, "page_label": label}


def read_text(path: Path) -> Iterator[PlacedText]:
    with open_text(str(path)) as file:
        yield from (({}, line) for line in file)


def open_flowing(path: Path) -> Any:
    document = load_pymupdf().open(stream=path.read_bytes(), filetype=type_of(path.name))
    document.layout(width=100_000, height=10_000, fontsize=10)  # A paragraph is then one line.
    return document


def read_flowing(path: Path) -> Iterator[PlacedText]:
    with open_on_pdf_thread(open_flowing, path) as document:
        for index in range(on_pdf_thread(len, document)):
            yield {}, on_pdf_thread(page_text, document, index)


def holds_members(name: str) -> bool:
    kinds = (*ARCHIVE_TYPES, *SQLITE_TYPES)
    return type_of(name) in kinds or type_of(uncompressed(name)) in kinds


def uncompressed(name: str) -> str:
    return os.path.splitext(name)[0] if type_of(name) in COMPRESSED_TYPES else name


def split_prefixes(name: str, line: str, labels: Sequence[str]) -> PlacedText:
    """Take apart a line of rga, such as `inner.zip: a.pdf: Page 1: text`."""
    members = []
    while holds_members(name) and ": " in line:
        if type_of(name) in SQLITE_TYPES and not re.match(r"[^:]+: [^=]+=", line):
            break  # The later lines of a cell do not name their table.
        name, line = line.split(": ", 1)
        members.append(name)
    place = {"member": "/".join(members)} if members else {}
    if type_of(uncompressed(name)) == "pdf" and (page := re.match(r"Page (\d+): ", line)):
        return place | pdf_place(int(page[1]) - 1, labels), line[page.end() :]
    return place, line


def rga_lines(path: Path) -> Iterator[str]:
    with TemporaryDirectory() as folder:
        # Keep rga from the user's settings and cache. Its --rga-no-cache fails in 0.10.10.
        (config := Path(folder, "config.json")).write_text("{}")
        private = [f"--rga-config-file={config}", f"--rga-cache-path={folder}"]
        if NOT_UTF8.search(str(file := path)):  # rga refuses such a name.
            (file := Path(folder, compose_accents(path.name))).symlink_to(path)
        try:
            yield from split_records(program_output("rga", [*private, *RGA, str(file)]), "\n")
        except ToolError as error:
            raise ToolError(f"Some or all of it is unreadable: {rga_cause(str(error))}") from None


def read_with_rga(path: Path, labels: Sequence[str] = ()) -> Iterator[PlacedText]:
    skipped = []
    for line in rga_lines(path):
        place, text = split_prefixes(path.name, line, labels)
        if not (marker := re.search(r"\[rga: ([^]]*)\]$", text)):
            yield place, text
        elif marker[1] != "binary data":
            skipped.append(f"{place.get('member', path.name)} ({marker[1]})")
    if skipped:
        raise ToolError(f"Unpack it to search: {', '.join(skipped)}.")


def rga_cause(report: str) -> str:
    """The line of rga's long report that says what went wrong."""
    lines = report.partition("Stack backtrace")[0].splitlines()
    noise = re.compile(r"adapt|preprocess|subprocess|ExitStatus|^-*$|^Caused by")
    return re.sub(r"^\s*\d+: ", "", [report, *filterfalse(noise.search, lines)][-1])


def read_pdf(path: Path, with_rga: bool) -> Iterator[PlacedText]:
    """Read a PDF, then say if more than a cover or a few plates of it had no text to read."""
    labels = WORKERS.run(pdf_labels, path)
    pages = WORKERS.run(read_pdf_pages, path, range(len(labels)))
    yield from ((pdf_place(page.index, labels), page.text) for page in pages)
    unread = [page.index for page in pages if page.kind != "text"]
    if len(unread) > len(labels) / 10:
        raise ToolError(
            f"Physical page {brief(page_list(unread), 100)} is a scan or damaged, and was not "
            "searched. For a scan, use extract_pdf_pages with ocr=true."
        )


def reader_for(kind: str, installed: Collection[str]) -> Reader | None:
    converter = "pdftotext" if kind == "pdf" else "pandoc" if kind in PANDOC_TYPES else "rga"
    has_rga = kind in RGA_TYPES and "rga" in installed and converter in installed
    if kind == "pdf":
        return partial(read_pdf, with_rga=has_rga)
    if has_rga or kind in EMBEDDED_TYPES:
        return read_with_rga if has_rga else read_flowing
    return read_text if kind in TEXT_TYPES else None
