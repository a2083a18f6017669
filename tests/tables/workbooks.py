"""Workbooks for the tests: by XlsxWriter, by LibreOffice, and record by record."""

import subprocess
import zipfile
from struct import pack

import xlsxwriter

from mcp_personal.system.programs import find_program

LINK_TYPES = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
ODS_NAMESPACES = 'xmlns:o="o" xmlns:t="t" xmlns:x="x"'


def write_xlsx(path, rows, change=lambda book, sheet: None, name="t"):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet(name)
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        change(book, sheet)
    return path


def write_members(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def convert(sources, ending, profile):
    """Have LibreOffice save each file beside itself. `ending` may be followed by a filter."""
    options = [f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", ending]
    command = [find_program("soffice"), *options, "--outdir", sources[0].parent, *sources]
    subprocess.run(command, check=True, capture_output=True)
    return [source.with_suffix(f".{ending.partition(':')[0]}") for source in sources]


def links_xml(*links):
    """Each link is an id, a kind and a target."""
    entries = (
        f'<Relationship Id="{key}" Type="{LINK_TYPES}/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if kind == "hyperlink" else "/>")
        for key, kind, target in links
    )
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{"".join(entries)}</Relationships>'


def record(kind, data=b""):
    def varint(number):
        return (
            bytes([number & 0x7F | 0x80]) + varint(number >> 7) if number > 127 else bytes([number])
        )

    return varint(kind) + varint(len(data)) + data


def wide(text):
    return pack("<I", len(text)) + text.encode("utf-16-le")


def xlsb_cell(column, value):
    """A pair is a number in dollars, or a text whose last character is raised."""
    start = pack("<II", column, 0)
    match value:
        case (str(text), "raised"):
            return record(62, start + b"\1" + wide(text) + pack("<IHH", 1, len(text) - 1, 1))
        case (number, "$"):
            return record(5, pack("<IId", column, 1, number))
        case "#DIV/0!":
            return record(3, start + b"\7")
        case str():
            return record(6, start + wide(value))
        case bool():
            return record(4, start + bytes([value]))
        case int():
            return record(2, start + pack("<i", value << 2 | 2))
        case float():
            return record(5, start + pack("<d", value))
    return record(1, start)


def write_xlsb(path, rows, merges=()):
    """`rows` are by number. A2 has a link and a comment, and a chart sheet follows the sheet."""

    def font(script):
        return record(43, pack("<4H", 220, 0, 400, script) + bytes(13) + wide("Arial"))

    def entry(key, name):
        return record(156, bytes(8) + wide(key) + wide(name))

    cells = b"".join(
        record(0, pack("<I", number - 1) + bytes(13))
        + b"".join(xlsb_cell(column, value) for column, value in enumerate(row))
        for number, row in rows.items()
    )
    a2 = pack("<4I", 1, 1, 0, 0)
    extras = b"".join(record(176, pack("<4I", *merge)) for merge in merges)
    extras += record(494, a2 + wide("web") + wide("") * 3)
    styles = [record(44, pack("<H", 164) + wide('"$"#,##0.00')), font(0), font(1), record(617)]
    styles += [record(47, pack("<3H", 0, code, 0) + bytes(10)) for code in (0, 164)]
    comments = [record(632, wide("Bob")), record(635, bytes(4) + a2 + bytes(16))]
    members = {
        "_rels/.rels": links_xml(("a", "officeDocument", "xl/workbook.bin")),
        "xl/workbook.bin": record(131) + entry("a", "t") + entry("b", "Chart") + record(132),
        "xl/_rels/workbook.bin.rels": links_xml(
            ("a", "worksheet", "sheet.bin"), ("b", "chartsheet", "chart.bin")
        ),
        "xl/styles.bin": b"".join(styles),
        "xl/sheet.bin": record(129) + record(145) + cells + record(146) + extras + record(130),
        "xl/_rels/sheet.bin.rels": links_xml(
            ("web", "hyperlink", "https://example.org/north"), ("c", "comments", "comments.bin")
        ),
        "xl/comments.bin": b"".join(comments) + record(637, b"\0" + wide("Check")),
        "xl/chart.bin": record(129) + record(130),
    }
    return write_members(path, members)


def ods_row(*texts, repeats=1, gap=0):
    cells = f'<t:table-cell t:number-columns-repeated="{gap}"/>' if gap else ""
    cells += "".join(f"<t:table-cell><x:p>{text}</x:p></t:table-cell>" for text in texts)
    return f'<t:table-row t:number-rows-repeated="{repeats}">{cells}</t:table-row>'


def write_ods(path, **sheets):
    tables = "".join(f'<t:table t:name="{name}">{rows}</t:table>' for name, rows in sheets.items())
    body = f"<o:body><o:spreadsheet>{tables}</o:spreadsheet></o:body>"
    content = f"<o:document-content {ODS_NAMESPACES}>{body}</o:document-content>"
    return write_members(path, {"content.xml": content})
