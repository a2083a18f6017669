"""Opening a PDF in a worker, which keeps the last one open for the next job."""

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

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import NOT_UTF8

MAX_SPELT_LABEL = 10_000  # In letters or Roman numerals, a huge number would fill a page.


@cache
def load_pymupdf() -> Any:
    """Import PyMuPDF on first use: it is slow to load."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # For onnxruntime, which PyMuPDF brings.
    import pymupdf

    library: Any = pymupdf  # Its annotations are too incomplete for strict checking.
    library.set_messages(stream=sys.stderr)
    library.TOOLS.mupdf_display_errors(False)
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

    path: Path
    document: Any
    page_count: int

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


def open_pdf(path: Path, password: str = "") -> Pdf:
    """Open a PDF, or say whether it is empty, no PDF, damaged or encrypted."""
    if not path.is_file():
        raise ToolError(f"{path} is not a file. Give the path of one PDF.")
    status = path.stat()
    key = (path, password, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if key not in LAST_PDF:
        if LAST_PDF:  # Caches of its pages would keep it in memory beside the next.
            LAST_PDF.popitem()[1].document.close()
        LAST_PDF[key] = open_pdf_anew(path, password)
    return LAST_PDF[key]


def open_pdf_anew(path: Path, password: str) -> Pdf:
    with path.open("rb") as file:
        head = file.read(1024)
    if not head:
        raise ToolError(f"{path} is empty (0 bytes). Get a new copy.")
    if b"%PDF-" not in head:
        kind = "HTML" if re.search(rb"(?i)<(!doctype )?html", head) else "something else"
        raise ToolError(f"{path} is not a PDF: it holds {kind}. Check where it came from.")
    empty_mupdf_store()
    with suppress(*mupdf_errors()):
        # MuPDF takes only UTF-8 names, so a file with any other name is passed as bytes.
        has_odd_name = NOT_UTF8.search(str(path))
        source = {"stream": path.read_bytes()} if has_odd_name else {"filename": path}
        document = load_pymupdf().open(**source, filetype="pdf")
        if document.needs_pass and not document.authenticate(password):
            problem = "that password is wrong" if password else "needs a password"
            raise ToolError(f"{path} is encrypted, and {problem}.")
        if document.is_pdf and document.page_count:
            return Pdf(path, document, document.page_count)
    raise ToolError(f"{path} is damaged: no page can be read. Get a new copy.")


def pdf_labels(path: Path, password: str = "") -> list[str]:
    """A job: one label for each page."""
    return open_pdf(path, password).labels


def pdf_page_count(path: Path, password: str = "") -> int:
    """A job."""
    return open_pdf(path, password).page_count
