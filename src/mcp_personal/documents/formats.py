"""Chooses the reader for each kind of file. `read_contents` reads any of them, in a worker."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mcp_personal.containers.input_files import InputFile
from mcp_personal.containers.members import MemberError
from mcp_personal.containers.opening import (
    NoContainerError,
    find_member,
    read_input,
    read_input_start,
)
from mcp_personal.core.errors import ToolError
from mcp_personal.core.file_kinds import FILE_KINDS, KIND_BY_ENDING, OLE_START, FileKind, ending_of
from mcp_personal.core.settings import SEARCH_DEADLINE, Setting
from mcp_personal.core.text import brief
from mcp_personal.core.text_files import UTF16_MARKS
from mcp_personal.documents.contents import DEFAULT_READ_OPTIONS, Contents, Reader, ReadOptions
from mcp_personal.documents.misnamed import exported_text_kind, looks_as_named
from mcp_personal.documents.pictures.reading import read_picture
from mcp_personal.documents.readers.delimited import read_csv
from mcp_personal.documents.readers.excel import read_excel
from mcp_personal.documents.readers.mail import read_mail
from mcp_personal.documents.readers.notebooks import read_notebook
from mcp_personal.documents.readers.odf.reading import read_opendocument
from mcp_personal.documents.readers.slides.ppt import read_ppt
from mcp_personal.documents.readers.slides.pptx import read_pptx
from mcp_personal.documents.readers.text import read_markdown, read_plain_text
from mcp_personal.documents.readers.web.books import read_epub
from mcp_personal.documents.readers.web.pages import read_html
from mcp_personal.documents.readers.word.doc import read_doc
from mcp_personal.documents.readers.word.docx import read_docx
from mcp_personal.documents.readers.word.rtf import read_rtf

# Raise it when any reader's text changes, a PDF's too. Caches and the library then read anew.
READER_VERSION = 6
TEXT_SAMPLE_BYTES = 8_000  # As in git.


# By `FileKind.name`. A PDF is not here, since the `pdf` package reads it a page at a time.
READERS: dict[str, Reader] = {
    "docx": read_docx,
    "doc": read_doc,
    "pptx": read_pptx,
    "ppt": read_ppt,
    "xlsx": read_excel,
    "xlsb": read_excel,
    "xls": read_excel,
    "odt": read_opendocument,
    "odp": read_opendocument,
    "ods": read_excel,
    "rtf": read_rtf,
    "epub": read_epub,
    "html": read_html,
    "csv": read_csv,
    "md": read_markdown,
    "txt": read_plain_text,
    "ipynb": read_notebook,
    "eml": read_mail,
    "msg": read_mail,
    **{kind.name: read_picture for kind in FILE_KINDS if kind.family == "picture"},
}


def document_deadline() -> Setting:
    """The time for one file or one PDF page. The call must outlast it, to go on with the rest."""
    return Setting("MCP_DOCUMENT_TIMEOUT", max(5, 0.4 * SEARCH_DEADLINE.read()))


def is_pdf(kind: FileKind | None) -> bool:
    return kind is not None and kind.name == "pdf"


def is_picture(kind: FileKind | None) -> bool:
    return kind is not None and kind.family == "picture"


def has_reader(kind: FileKind | None) -> bool:
    """Whether a file of this kind has text of its own that can be read. An archive has none."""
    return kind is not None and (kind.name in READERS or is_pdf(kind))


def is_packed_text(file: InputFile) -> bool:
    """Whether a member with no reader of its own, such as a log or source code, is text."""
    if file.kind:
        return file.kind.is_text
    try:
        start = read_input_start(file, TEXT_SAMPLE_BYTES)
    except NoContainerError:
        start = file_bytes(file)[:TEXT_SAMPLE_BYTES]
    return bool(start) and (b"\0" not in start or start.startswith(UTF16_MARKS))


def read_contents(file: InputFile, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    """Read a document other than a PDF, or say what is wrong with it."""
    return parse_contents(file, file_bytes(file), options)


def file_bytes(file: InputFile) -> bytes:
    """The bytes of a file, of a member, or of a picture in a document: `deck.pptx/image1.png`."""
    try:
        return read_input(file)
    except NoContainerError as error:
        document, name = error.file, error.rest
        if not document.kind or document.kind.name not in READERS:
            raise
    contents = read_contents(document, ReadOptions(file.password))
    inner_files = contents.pictures | contents.children
    if name not in inner_files:
        held = (
            f"It holds: {brief(', '.join(inner_files), 600)}" if inner_files else "It holds none."
        )
        if not ending_of(name).isalpha():
            held = "Give a sheet, a slide or a heading as part, and not in the path."
        raise ToolError(f"There is no picture or file {brief(name, 200)} in {document}. {held}")
    with reader_failure_named(file):
        return inner_files[name].load()


def check_member_exists(file: InputFile) -> None:
    """A job."""
    try:
        find_member(file)
    except NoContainerError:
        file_bytes(file)


def parse_contents(file: InputFile, data: bytes, options: ReadOptions) -> Contents:
    """Read bytes that are at hand. A file of a kind with no reader is read as plain text."""
    named = file.kind if file.kind and file.kind.name in READERS else KIND_BY_ENDING["txt"]
    with reader_failure_named(file):
        if not data:
            raise ToolError("is empty (0 bytes).")
        try:
            return parse_unlocked(data, named, options)
        except Exception:
            if not is_encrypted_office(data):
                raise
        return parse_unlocked(decrypt_office(data, options.password), named, options)


@contextmanager
def reader_failure_named(file: InputFile) -> Iterator[None]:
    try:
        yield
    except (ToolError, MemberError) as error:  # A reader does not know the path, and omits it.
        raise ToolError(f"{file} {error}") from None
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # Each library has errors of its own for a bad file.
        raise ToolError(f"{file} is damaged ({error}). Get a new copy.") from None


def parse_unlocked(data: bytes, named: FileKind, options: ReadOptions) -> Contents:
    actual = named if looks_as_named(data, named) else kind_by_content(data, named)
    if not actual or actual.name not in READERS:
        problem = "it is damaged, or holds something else. Check where it came from"
        if actual:
            problem = f"it holds {actual.name.upper()}. Give it the ending .{actual.name}"
        raise ToolError(f"is no {named.name.upper()} file: {problem}.")
    return READERS[actual.name](data, options)


def kind_by_content(data: bytes, named: FileKind) -> FileKind | None:
    """What a misnamed file is. Many programs export RTF or HTML as .doc, and tables as .xls."""
    import anydoc

    if named.family in ("picture", "mail"):  # One reader tells all those of a family apart.
        return named
    match anydoc.format_from_bytes(data):
        case "xlsx" if data.startswith(OLE_START):
            return KIND_BY_ENDING["xls"]
        case str(ending):
            return KIND_BY_ENDING.get(ending)
    return exported_text_kind(data, named)


def is_encrypted_office(data: bytes) -> bool:
    from msoffcrypto import OfficeFile

    with suppress(Exception):  # The reader's own error says more than one from here would.
        return data.startswith(OLE_START) and bool(OfficeFile(io.BytesIO(data)).is_encrypted())
    return False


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
