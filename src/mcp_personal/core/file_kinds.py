"""The one table of file kinds: what a file's ending means, and which tool opens such a file."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ZIP_START = b"PK"
OLE_START = b"\xd0\xcf\x11\xe0"  # Office 97's container, which also wraps an encrypted newer file.

Family = Literal[
    "document",
    "workbook",
    "delimited",
    "text",
    "mail",
    "picture",
    "archive",
    "compressed",
    "data",
    "database",
    "unsupported",  # A document or an archive all the same, so a search names it as skipped.
]
ADVICE_BY_FAMILY: dict[Family, str] = {
    "document": "Read it with read_document",
    "workbook": "Read it with read_document, or use the SQLite server's query",
    "delimited": "Read it with read_document, or use the SQLite server's query",
    "text": "Read it with read_file",
    "mail": "Read it with read_document",
    "picture": "See it with render_page, or read its text with read_document and ocr=true",
    "archive": "List its members with read_document, or search it with fuzzy_search_documents",
    "compressed": "Read it with read_document, or search it with fuzzy_search_documents",
    "data": "Use the SQLite server's describe_database or query",
    "database": "Use the SQLite server's describe_database or query",
    "unsupported": "No tool here opens it. Save it as PDF, or unpack it",
}


@dataclass(frozen=True)
class FileKind:
    label: str  # Completes the sentence "It is ...".
    family: Family
    endings: tuple[str, ...]
    start: bytes = b""  # What every such file begins with.
    is_text: bool = False  # Whether rg and read_file can make sense of its bytes.

    @property
    def name(self) -> str:
        """The usual ending. Packages choose their reader for a kind by this name."""
        return self.endings[0]

    @property
    def advice(self) -> str:
        """Completes an error such as "photo.jpg is ...", for a caller who chose the wrong tool."""
        return f"{self.label}. {ADVICE_BY_FAMILY[self.family]}"


FILE_KINDS = (
    FileKind("a PDF", "document", ("pdf",), b"%PDF-"),
    FileKind("a Word file", "document", ("docx", "docm", "dotx"), ZIP_START),
    FileKind("a Word 97 file", "document", ("doc",), OLE_START),
    FileKind("a PowerPoint file", "document", ("pptx", "pptm", "ppsx", "potx"), ZIP_START),
    FileKind("a PowerPoint 97 file", "document", ("ppt", "pps"), OLE_START),
    FileKind("an OpenDocument text", "document", ("odt", "ott"), ZIP_START),
    FileKind("an OpenDocument presentation", "document", ("odp",), ZIP_START),
    FileKind("an RTF file", "document", ("rtf",), b"{\\rtf"),
    FileKind("an EPUB book", "document", ("epub",), ZIP_START),
    FileKind("a FictionBook", "document", ("fb2",), is_text=True),
    FileKind("an HTML page", "document", ("html", "htm", "xhtml", "mht", "mhtml"), is_text=True),
    FileKind("a Jupyter notebook", "document", ("ipynb",), is_text=True),
    FileKind("an Excel workbook", "workbook", ("xlsx", "xlsm", "xltx"), ZIP_START),
    FileKind("a binary Excel workbook", "workbook", ("xlsb",), ZIP_START),
    FileKind("an Excel 97 workbook", "workbook", ("xls",), OLE_START),
    FileKind("an OpenDocument spreadsheet", "workbook", ("ods",), ZIP_START),
    FileKind("a CSV file", "delimited", ("csv", "tsv"), is_text=True),
    FileKind("a Markdown file", "text", ("md", "markdown"), is_text=True),
    FileKind("a text file", "text", ("txt", "rst", "tex"), is_text=True),
    FileKind("a mail", "mail", ("eml",), is_text=True),
    FileKind("an Outlook mail", "mail", ("msg",), OLE_START),
    FileKind("a mailbox", "mail", ("mbox",), is_text=True),
    FileKind("a PNG picture", "picture", ("png",), b"\x89PNG"),
    FileKind("a JPEG picture", "picture", ("jpg", "jpeg"), b"\xff\xd8\xff"),
    FileKind("a GIF picture", "picture", ("gif",), b"GIF8"),
    FileKind("a WebP picture", "picture", ("webp",), b"RIFF"),
    FileKind("a TIFF picture", "picture", ("tiff", "tif")),
    FileKind("a HEIC picture", "picture", ("heic", "heif")),
    FileKind("a ZIP archive", "archive", ("zip",), ZIP_START),
    FileKind("a tar archive", "archive", ("tar", "tgz", "tbz", "tbz2", "txz")),
    FileKind("a gzip file", "compressed", ("gz",), b"\x1f\x8b"),
    FileKind("a bzip2 file", "compressed", ("bz2",), b"BZh"),
    FileKind("an xz file", "compressed", ("xz",), b"\xfd7zXZ"),
    FileKind("a Zstandard file", "compressed", ("zst",), b"\x28\xb5\x2f\xfd"),
    FileKind("a JSON file", "data", ("json",), is_text=True),
    FileKind("a JSON Lines file", "data", ("jsonl", "ndjson"), is_text=True),
    FileKind("a Parquet file", "data", ("parquet",), b"PAR1"),
    FileKind("an SQLite database", "database", ("db", "db3", "sqlite", "sqlite3"), b"SQLite f"),
    FileKind("a Pages document", "unsupported", ("pages",)),
    FileKind("a Numbers spreadsheet", "unsupported", ("numbers",)),
    FileKind("an XPS document", "unsupported", ("xps", "oxps")),
    FileKind("a Kindle book", "unsupported", ("mobi", "azw3")),
    FileKind("an Outlook data file", "unsupported", ("pst", "ost")),
    FileKind("a pack of Outlook attachments", "unsupported", ("tnef",)),
    FileKind("a DjVu document", "unsupported", ("djvu",)),
    FileKind("a 7-Zip archive", "unsupported", ("7z",)),
    FileKind("a RAR archive", "unsupported", ("rar",)),
)
KIND_BY_ENDING = {ending: kind for kind in FILE_KINDS for ending in kind.endings}


def ending_of(name: str | Path) -> str:
    return os.path.splitext(name)[1][1:].lower()


def file_kind(name: str | Path) -> FileKind | None:
    """The kind that a file's name claims. Source code and other plain files have none."""
    return KIND_BY_ENDING.get(ending_of(name))


def endings_in(*families: Family) -> tuple[str, ...]:
    return tuple(ending for ending, kind in KIND_BY_ENDING.items() if kind.family in families)
