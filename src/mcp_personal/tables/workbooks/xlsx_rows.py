"""Streams the XML of a sheet. Rows in Excel's usual form are taken apart by one pattern.

That is three times as fast as the XML parser, which gets all the other rows and the rest of the
sheet. Whole rows are taken out of its input, so what it reads stays well-formed.
"""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from mcp_personal.tables.workbooks.archive import SheetXml

XML_BLOCK_BYTES = 1 << 16
MAX_USUAL_ROW_BYTES = 1 << 20
ROW_END_TAG = b"</row>"
USUAL_ROW_START = re.compile(r'\s*<row r="(\d+)"[^>]*(?<!/)>')
USUAL_CELL = re.compile(
    r'<c r="([A-Z]+)\d+"(?: s="(\d+)")?(?: t="(\w+)")?(?: ?/>|></c>'
    r"|>(?:(?:<f[^<]*(?:</f>)?)?<v>|<is><t[^<>/]*>)([^<&]+)(?:</v>|</t></is>)</c>)"
)

# A cell's column letters, the number of its style, its type, and its value. Each may be empty.
XlsxCell = tuple[str, str, str, str]


class UsualRow(NamedTuple):
    number: int
    cells: list[XlsxCell]


def usual_row(xml: bytes) -> UsualRow | None:
    """The row that `xml` is, less its end tag, if the pattern accounts for every cell."""
    try:
        text = xml.decode()
    except UnicodeDecodeError:
        return None
    start = USUAL_ROW_START.match(text)
    if not start or "HYPERLINK" in text:
        return None
    cells = USUAL_CELL.findall(text)
    return UsualRow(int(start[1]), cells) if len(cells) == text.count("<c") else None


def sheet_items(stream: IO[bytes]) -> Iterator[UsualRow | SheetXml]:
    """The usual rows, and each other element as it ends, in the order of the file."""
    from xml.etree.ElementTree import XMLPullParser

    parser: SheetXml = XMLPullParser()

    def parse(xml: bytes) -> Iterator[SheetXml]:
        parser.feed(xml)
        if hasattr(parser, "flush"):  # Newer versions of expat hold small pieces back.
            parser.flush()
        return (element for _, element in parser.read_events())

    rest = b""
    while block := stream.read(XML_BLOCK_BYTES):
        *rows, rest = (rest + block).split(ROW_END_TAG)
        for xml in rows:
            if row := usual_row(xml):
                yield row
            else:
                yield from parse(xml + ROW_END_TAG)
        if len(rest) > MAX_USUAL_ROW_BYTES:
            yield from parse(rest)
            rest = b""
    yield from parse(rest)
    parser.close()
