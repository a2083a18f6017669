"""Tells a file that is not what its ending says. Search, reading and SQL all go by this."""

import re

from mcp_personal.containers.mime import parse_part
from mcp_personal.core.encodings import decoded_text
from mcp_personal.core.file_kinds import FILE_KINDS, KIND_BY_ENDING, OLE_START, FileKind
from mcp_personal.tables.workbooks.xml2003 import is_xml_workbook

FILE_HEAD_BYTES = 8_000
HTML_START = re.compile(r"(?i)<(?:!doctype html|html|table)\b")
DELIMITED_START = re.compile(r"(?:[^\0\n<]*\n){0,10}?[^\0\n<]*[\t;,][^\0\n]*\n")
TEXTUAL_STARTS = (KIND_BY_ENDING["pdf"].start, KIND_BY_ENDING["rtf"].start)


def is_web_archive(data: bytes) -> bool:
    """Whether it is MHTML: a page and its pictures, packed as a mail is."""
    head = parse_part(data[:FILE_HEAD_BYTES])
    return head.media_type.startswith("multipart/") or head.media_type == "text/html"


def looks_as_named(data: bytes, named: FileKind) -> bool:
    if named.family not in ("text", "delimited"):
        return data.startswith(named.start)
    # A word can begin as such a file does, but then no NUL follows.
    starts = tuple(kind.start for kind in FILE_KINDS if kind.start)
    return not data.startswith(starts if b"\0" in data[:FILE_HEAD_BYTES] else TEXTUAL_STARTS)


def exported_text_kind(data: bytes, named: FileKind) -> FileKind | None:
    """Banks, shops and wikis export web pages and text tables as .xls or .doc."""
    is_workbook = named.family == "workbook"
    if not is_workbook and named.start != OLE_START:
        return None
    if is_workbook and is_xml_workbook(data):
        return KIND_BY_ENDING["xls"]
    head = decoded_text(data[:FILE_HEAD_BYTES])
    if is_web_archive(data) or HTML_START.search(head):
        return KIND_BY_ENDING["html"]
    return KIND_BY_ENDING["csv"] if is_workbook and DELIMITED_START.match(head) else None
