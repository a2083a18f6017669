"""The table of formats, and `read_contents`, which reads a file of any of them."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mcp_personal.containers.members import MAX_DOCUMENT_BYTES
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import OLE_START, ZIP_START, ending_of
from mcp_personal.core.settings import SEARCH_DEADLINE, Setting
from mcp_personal.documents.contents import Contents
from mcp_personal.documents.readers.excel import read_excel
from mcp_personal.documents.readers.office import read_old_excel, read_slides, read_word
from mcp_personal.documents.readers.opendocument import read_opendocument
from mcp_personal.documents.readers.rtf import read_rtf
from mcp_personal.documents.readers.text import read_csv, read_markdown, read_plain_text
from mcp_personal.documents.readers.web import read_epub, read_html

UNREAD_ENDINGS = ("pages", "djvu", "7z", "rar")  # Documents all the same, and so named as skipped.
NO_READER_ADVICE = "Save it as PDF, or unpack it."
HTML_START = re.compile(rb"(?i)<(!doctype html|html|table)\b")


@dataclass(frozen=True)
class DocumentFormat:
    name: str
    read: Callable[[bytes], Contents] | None  # None for PDF, which is read a page at a time.
    start: bytes = b""  # What every such file begins with.


FORMATS = {
    ending: DocumentFormat(endings.split()[0].upper(), read, start)
    for endings, read, start in [
        ("pdf", None, b""),
        ("docx docm dotx", partial(read_word, "docx"), ZIP_START),
        ("doc", partial(read_word, "doc"), OLE_START),
        ("pptx pptm ppsx potx", partial(read_slides, "pptx"), ZIP_START),
        ("ppt pps", partial(read_slides, "ppt"), OLE_START),
        ("xlsx xlsm xltx xlsb", read_excel, ZIP_START),
        ("xls", read_old_excel, OLE_START),
        ("odt ott", read_opendocument, ZIP_START),
        ("odp", read_opendocument, ZIP_START),
        ("ods", read_opendocument, ZIP_START),
        ("rtf", read_rtf, b"{\\rtf"),
        ("epub", read_epub, ZIP_START),
        ("html htm xhtml", read_html, b""),
        ("csv tsv", read_csv, b""),
        ("md markdown", read_markdown, b""),
        ("txt rst tex", read_plain_text, b""),
    ]
    for ending in endings.split()
}


def document_deadline() -> Setting:
    """The time for one file or one PDF page. The call must outlast it, to go on with the rest."""
    return Setting("MCP_DOCUMENT_TIMEOUT", max(5, 0.4 * SEARCH_DEADLINE.read()))


def format_of(path: str | Path) -> DocumentFormat | None:
    return FORMATS.get(ending_of(path))


def read_contents(path: Path, password: str = "") -> Contents:
    """Read a document other than a PDF, or say what is wrong with it. Call it in a worker."""
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise ToolError(f"{path} is over {MAX_DOCUMENT_BYTES // 10**6} MB. Split it.")
    data = path.read_bytes()
    try:
        return parse_document(data, FORMATS[ending_of(path)], password)
    except ToolError as error:  # A reader does not know the path, and leaves the subject out.
        raise ToolError(f"{path} {error}") from None
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # Each library has errors of its own for a bad file.
        raise ToolError(f"{path} is damaged ({error}). Get a new copy.") from None


def parse_document(data: bytes, named: DocumentFormat, password: str) -> Contents:
    if not data:
        raise ToolError("is empty (0 bytes).")
    try:
        return parse_unlocked(data, named)
    except Exception:
        if not is_encrypted_office(data):
            raise
    return parse_unlocked(decrypt_office(data, password), named)


def parse_unlocked(data: bytes, named: DocumentFormat) -> Contents:
    actual = named if data.startswith(named.start) else format_by_content(data, named)
    if not actual or not actual.read:
        held = f"holds {actual.name}" if actual else "is damaged, or holds something else"
        raise ToolError(f"is no {named.name} file: it {held}. Check where it came from.")
    return actual.read(data)


def format_by_content(data: bytes, named: DocumentFormat) -> DocumentFormat | None:
    """What a misnamed file is. Many programs export RTF or HTML as .doc, and tables as .xls."""
    import anydoc

    match anydoc.format_from_bytes(data):
        case "xlsx" if data.startswith(OLE_START):
            return FORMATS["xls"]
        case str(ending):
            return FORMATS[ending]
    if named.start == OLE_START and HTML_START.search(data[:2048]):
        return FORMATS["html"]
    if named.name == "XLS" and re.match(rb"[^\0\n]*\t[^\0\n]*\n", data):
        return FORMATS["csv"]
    return None


def is_encrypted_office(data: bytes) -> bool:
    from msoffcrypto import OfficeFile

    return data.startswith(OLE_START) and bool(OfficeFile(io.BytesIO(data)).is_encrypted())


def decrypt_office(data: bytes, password: str) -> bytes:
    from msoffcrypto import OfficeFile
    from msoffcrypto.exceptions import DecryptionError, InvalidKeyError

    file, decrypted = OfficeFile(io.BytesIO(data)), io.BytesIO()
    try:
        file.load_key(password=password or "VelvetSweatshop")  # Excel's own, for a locked layout.
        file.decrypt(decrypted)
    except (DecryptionError, InvalidKeyError):
        problem = "that password is wrong" if password else "needs a password"
        raise ToolError(f"is encrypted, and {problem}.") from None
    return decrypted.getvalue()
