"""Small real PDFs, and a library to put them in."""

import sqlite3
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import combining

import psutil
import pymupdf

import mcp_pdf_library

from helpers import all_pages, call_cli, call_function, serve, wait_until


@dataclass(frozen=True)
class Scan:
    """A page that shows `text` as a picture, and has only `stamp` as text."""

    text: str
    stamp: str = ""


@dataclass(frozen=True)
class Slow:
    """A page that draws 10 ** depth nested forms. By default, it takes days."""

    depth: int = 12


def add_stream(document, content, entries=""):
    xref = document.get_new_xref()
    document.update_object(xref, f"<<{entries}>>")
    document.update_stream(xref, content.encode())
    return xref


def write_text(document, page, text):
    """Set text in a font that maps to any characters, so that they come out just as given."""
    codes = {char: 33 + index for index, char in enumerate(sorted(set(text) - {"\n", " "}))}
    codes[" "] = 32
    pairs = " ".join(f"<{code:02x}> <{c.encode('utf-16-be').hex()}>" for c, code in codes.items())
    cmap = add_stream(
        document,
        "begincmap 1 begincodespacerange <00> <ff> endcodespacerange "
        f"{len(codes)} beginbfchar {pairs} endbfchar endcmap",
    )
    widths = " ".join("0" if combining(char) else "600" for char in sorted(codes, key=codes.get))
    font = (
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/FirstChar 32/LastChar 255"
        f"/Widths[{widths}]/ToUnicode {cmap} 0 R>>"
    )
    lines = " ".join(f"<{bytes(map(codes.get, line)).hex()}> '" for line in text.split("\n"))
    document.xref_set_key(page.xref, "Resources", f"<</Font<</F {font}>>>>")
    page.set_contents(add_stream(document, f"BT /F 5 Tf 6 TL 20 820 Td {lines} ET"))


def write_scan(page, scan):
    with pymupdf.open() as original:
        sheet = original.new_page(width=300, height=100)
        sheet.insert_text((20, 50), scan.text, fontsize=14)
        page.set_mediabox(sheet.rect)
        page.insert_image(page.rect, pixmap=sheet.get_pixmap(dpi=200, colorspace="gray"))
    page.insert_text((20, 90), scan.stamp, fontsize=8)


def write_slow(document, page, slow):
    form = "/Subtype/Form/BBox[0 0 9 9]"
    inner = add_stream(document, "", form)
    for _ in range(slow.depth):
        inner = add_stream(
            document, "/X Do " * 10, f"{form}/Resources<</XObject<</X {inner} 0 R>>>>"
        )
    document.xref_set_key(page.xref, "Resources", f"<</XObject<</X {inner} 0 R>>>>")
    page.set_contents(add_stream(document, "/X Do"))


def pdf(*pages, labels=None, metadata=None, outline=None, **saving):
    """The bytes of a PDF. The same arguments give the same bytes."""
    with pymupdf.open() as document:
        for content in pages:
            page = document.new_page()
            if isinstance(content, Scan):
                write_scan(page, content)
            elif isinstance(content, Slow):
                write_slow(document, page, content)
            elif content:
                write_text(document, page, content)
        if labels:
            document.set_page_labels(labels)
        if outline:
            document.set_toc(outline)
        if metadata:
            document.set_metadata(metadata)
        return document.tobytes(no_new_id=True, **saving)


@dataclass(frozen=True)
class Library:
    """A folder of PDFs and its index. Calling it calls a tool as a function."""

    folder: Path
    index: Path

    @property
    def flags(self):
        return ["--library", self.folder, "--index", self.index]

    @property
    def database(self):
        return self.index / "librarian.db"

    def __call__(self, tool, /, ocr=False, options=None, **arguments):
        mcp_pdf_library.configure([str(self.folder)], str(self.index), ocr, **options or {})
        return call_function(tool, **arguments)

    def cli(self, tool, /, *flags, **arguments):
        return call_cli(tool, server_args=[*self.flags, *flags], **arguments)

    def serve(self, *flags, **options):
        return serve(mcp_pdf_library, *self.flags, *flags, **options)

    def found(self, query, **arguments):
        return places(self("search", query=query, **arguments))

    def sql(self, statement):
        with closing(sqlite3.connect(self.database)) as db, db:
            return db.execute(statement).fetchall()

    def stored(self):
        """How many documents a run in another process has committed so far."""
        with suppress(sqlite3.OperationalError):
            return self.sql("SELECT count(*) FROM documents")[0][0]
        return 0


@dataclass(frozen=True)
class ServedLibrary(Library):
    """The same, but calling it calls a server over stdio."""

    stack: ExitStack
    sessions: dict = field(default_factory=dict)

    def __call__(self, tool, /, ocr=False, **arguments):
        if ocr not in self.sessions:
            self.sessions[ocr] = self.stack.enter_context(self.serve(*["--ocr"] * ocr))
        return self.sessions[ocr](tool, **arguments)


@contextmanager
def library_by(way, folder, index):
    with ExitStack() as stack:
        yield ServedLibrary(folder, index, stack) if way == "mcp" else Library(folder, index)


def places(result):
    return [(Path(hit["document_path"]).name, hit["page_number"]) for hit in result["results"]]


def every_item(call, tool, key, **arguments):
    return [item for page in all_pages(call, tool, key, **arguments) for item in page]


def counts(result):
    """A run's counts, less those that are zero."""
    assert "error" not in result, result
    return {key: value for key, value in result.items() if type(value) is int and value}


def warned(result):
    return " ".join(result.get("warnings", []))


def stuck_worker(server):
    """Wait for the worker that has met the `Slow` page in slow.pdf."""

    def is_stuck(worker):
        busy = worker.status() == psutil.STATUS_RUNNING and worker.cpu_times().user > 0.8
        return busy and any(file.path.endswith("slow.pdf") for file in worker.open_files())

    def find():
        with suppress(psutil.NoSuchProcess):
            return next(filter(is_stuck, server.children()), None)

    return wait_until(find)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True
