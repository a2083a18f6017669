"""Opening a PDF in a worker, which keeps the last one open for the next job."""

import gc
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from mcp_personal.containers.input_files import InputFile
from mcp_personal.containers.opening import read_input, read_input_start
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import FILE_KINDS, KIND_BY_ENDING, FileKind
from mcp_personal.core.text import NOT_UTF8
from mcp_personal.system.workers_child import LOCKED_FILES

MAX_SPELT_LABEL = 10_000  # In letters or Roman numerals, a huge number would fill a page.
PDF_HEAD_BYTES = 1024
# On Windows nobody could rename or delete a file that a worker keeps open, so it keeps a copy.
# A worker that has a larger file open ends with the call.
OPEN_FILES_ARE_LOCKED = sys.platform == "win32"
MAX_UNLOCKED_PDF_BYTES = 300_000_000

PdfSource = InputFile | Path


@cache
def load_pymupdf() -> Any:
    """Import PyMuPDF on first use: it is slow to load."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # For onnxruntime, which PyMuPDF brings.
    import pymupdf

    library: Any = pymupdf  # Its annotations are too incomplete for strict checking.
    library.set_messages(stream=sys.stderr)
    library.TOOLS.mupdf_display_errors(False)
    gc.freeze()  # Else the garbage collector would walk its many objects again every few pages.
    return library


def mupdf_errors() -> tuple[type[Exception], ...]:
    """What PyMuPDF raises at a damaged part of a file."""
    return RuntimeError, ValueError, IndexError, load_pymupdf().mupdf.FzErrorBase


def empty_mupdf_store() -> None:
    """Drop the fonts and pictures that MuPDF keeps. This must come between two documents: it can
    take one's character map for the other's, and so give the wrong letters."""
    load_pymupdf().TOOLS.store_shrink(100)


@dataclass(frozen=True, eq=False)
class Pdf:
    """An open PDF. Later jobs get the same object, so a job must leave `document` as it is."""

    document: Any
    page_count: int
    size: int  # In bytes.

    @cached_property
    def labels(self) -> list[str]:
        """Each page's label as a viewer shows it, or else its physical number."""
        labels = [str(index + 1) for index in range(self.page_count)]
        rules = sorted(label_rules(self.document), key=lambda rule: rule["startpage"])
        spell = load_pymupdf().utils.construct_label
        for rule, following in pairwise([*rules, {"startpage": self.page_count}]):
            style, start, first = rule.get("style", ""), rule["startpage"], rule["firstpagenum"]
            first = max(1, first)
            if style and first >= MAX_SPELT_LABEL:
                style = "D"
            if style in ("a", "A"):
                first -= 1  # PyMuPDF counts letters from 0.
            for index in range(max(0, start), min(following["startpage"], self.page_count)):
                label = spell(style, rule["prefix"], first + index - start)
                labels[index] = label.strip() or labels[index]
        return labels

    @cached_property
    def has_labels(self) -> bool:
        """Whether the labels say more than the physical numbers do."""
        return any(label != str(index + 1) for index, label in enumerate(self.labels))


LAST_PDF: dict[tuple[object, ...], Pdf] = {}


def label_rules(document: Any) -> Iterator[dict[str, Any]]:
    """The rules in the label tree, at any depth. PyMuPDF's own walk stops after one level."""
    pymupdf = load_pymupdf()

    def array(node: Any, key: str) -> list[Any]:
        items = node.pdf_dict_gets(key)
        return [items.pdf_array_get(index) for index in range(items.pdf_array_len())]

    trailer = pymupdf.mupdf.pdf_specifics(document.this).pdf_trailer()
    nodes, seen = [trailer.pdf_dict_getp("Root/PageLabels")], set()
    while nodes:
        node = nodes.pop()
        entries = array(node, "Nums")
        for start, rule in zip(entries[::2], entries[1::2], strict=False):
            yield pymupdf.utils.rule_dict((start.pdf_to_int(), rule))
        for kid in reversed(array(node, "Kids")):
            identity = kid.pdf_resolve_indirect().m_internal_value()
            if identity not in seen:  # A damaged tree can loop.
                seen.add(identity)
                nodes.append(kid)


def check_is_file(file: InputFile) -> None:
    if not file.path.is_file():
        raise ToolError(f"{file} is not a file. Give the path of one PDF.")


def open_pdf(source: PdfSource, password: str = "") -> Pdf:
    """Open a PDF, or say whether it is empty, no PDF, damaged or encrypted."""
    file = InputFile(source) if isinstance(source, Path) else source
    check_is_file(file)
    key = (file, password, file.stamp())
    if key not in LAST_PDF:
        if LAST_PDF:  # Caches of its pages would keep it in memory beside the next.
            LAST_PDF.popitem()[1].document.close()
            LOCKED_FILES.clear()
        LAST_PDF[key] = open_pdf_anew(file, password)
    return LAST_PDF[key]


def kind_by_start(head: bytes) -> FileKind | None:
    """The kind of file that begins with these bytes. A PDF may have others before its mark."""
    known = (kind for kind in FILE_KINDS if kind.start and head.startswith(kind.start))
    pdf = KIND_BY_ENDING["pdf"]
    return next(known, pdf if pdf.start in head else None)


def check_holds_pdf(file: InputFile) -> None:
    head = read_input_start(file, PDF_HEAD_BYTES)
    if not head:
        raise ToolError(f"{file} is empty (0 bytes). Get a new copy.")
    held, pdf = kind_by_start(head), KIND_BY_ENDING["pdf"]
    if held == pdf:
        return
    if file.kind and file.kind != pdf:
        raise ToolError(f"{file} is {file.kind.advice}.")
    if held and held.family == "picture":
        raise ToolError(f"{file} holds {held.label}. See it with render_page.")
    content = "HTML" if re.search(rb"(?i)<(!doctype )?html", head) else "something else"
    raise ToolError(f"{file} is not a PDF: it holds {content}. Check where it came from.")


def is_read_whole(file: InputFile) -> bool:
    """Whether MuPDF is given the file's bytes, and not its name."""
    if file.is_packed or NOT_UTF8.search(str(file)):  # MuPDF takes only UTF-8 names.
        return True
    return OPEN_FILES_ARE_LOCKED and file.path.stat().st_size <= MAX_UNLOCKED_PDF_BYTES


def open_pdf_anew(file: InputFile, password: str) -> Pdf:
    check_holds_pdf(file)
    source: dict[str, object]
    if is_read_whole(file):
        data = read_input(file)
        source, size = {"stream": data}, len(data)
    else:
        source, size = {"filename": file.path}, file.path.stat().st_size
        if OPEN_FILES_ARE_LOCKED:
            LOCKED_FILES.add(file.path)
    empty_mupdf_store()
    with suppress(*mupdf_errors()):
        document = load_pymupdf().open(**source, filetype="pdf")
        if document.needs_pass and not document.authenticate(password):
            problem = "that password is wrong" if password else "needs a password"
            raise ToolError(f"{file} is encrypted, and {problem}.")
        if document.is_pdf and document.page_count:
            return Pdf(document, document.page_count, size)
    raise ToolError(f"{file} is damaged: no page can be read. Get a new copy.")


def pdf_labels(file: PdfSource, password: str = "") -> list[str]:
    """A worker's job: one label for each page."""
    return open_pdf(file, password).labels


def pdf_page_count(file: PdfSource, password: str = "") -> int:
    """A worker's job."""
    return open_pdf(file, password).page_count
