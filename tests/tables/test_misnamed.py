"""A table that was exported under another format's name reads alike as a document and in SQL."""

import io
import quopri

import pytest
import xlsxwriter

from helpers import call_function, write_tree
from sqlite.support import table

pytestmark = pytest.mark.simple
ROWS = [["item", "qty"], ["Größe", 40], ["nut", 15]]
TABS = "".join(f"{item}\t{qty}\r\n" for item, qty in ROWS)
PAGE = (
    '<html><meta charset="utf-8"><table class="stock">'
    + "".join(f"<tr><td>{item}</td><td>{qty}</td></tr>" for item, qty in ROWS)
    + "</table></html>"
)
WEB_ARCHIVE = (
    b'MIME-Version: 1.0\nContent-Type: multipart/related;\n boundary="b"\n\n--b\n'
    b"Content-Type: text/html; charset=UTF-8\nContent-Transfer-Encoding: quoted-printable\n\n"
    + quopri.encodestring(PAGE.encode())
    + b"\n--b--\n"
)


def cell(value, kind="String", settings=""):
    return f'<Cell {settings}><Data ss:Type="{kind}">{value}</Data></Cell>'


def xml_workbook(*rows):
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    return (
        f'<?xml version="1.0"?>\n<Workbook xmlns="{space}" xmlns:ss="{space}"><Styles>'
        '<Style ss:ID="p"><NumberFormat ss:Format="Percent"/></Style></Styles>'
        f'<Worksheet ss:Name="t"><Table>{"".join(f"<Row>{row}</Row>" for row in rows)}</Table>'
        "</Worksheet></Workbook>"
    )


def workbook():
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet = book.add_worksheet("t")
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
    return saved.getvalue()


XML = xml_workbook(*(cell(a) + cell(b, "String" if b == "qty" else "Number") for a, b in ROWS))
FILES = {
    "commas as xls": ("xls", TABS.replace("\t", ",")),
    "commas as xlsx": ("xlsx", TABS.replace("\t", ",")),
    "UTF-16 tabs as xls": ("xls", TABS.encode("utf-16")),
    "UTF-16 page as xls": ("xls", PAGE.encode("utf-16")),
    "page as doc": ("doc", PAGE),
    "web archive": ("mht", WEB_ARCHIVE),
    "web archive as doc": ("doc", WEB_ARCHIVE),
    "web archive as xls": ("xls", WEB_ARCHIVE),
    "XML as xls": ("xls", XML),
    "UTF-16 XML as xls": ("xls", XML.encode("utf-16")),
    "workbook as csv": ("csv", workbook()),
    "workbook as txt": ("txt", workbook()),
}


def save(folder, ending, content):
    return write_tree(folder, {f"t.{ending}": content}) / f"t.{ending}"


@pytest.mark.parametrize(("ending", "content"), FILES.values(), ids=FILES)
def test_a_file_is_read_as_what_it_is(tmp_path, ending, content):
    path = save(tmp_path, ending, content)
    assert table(call_function, path) == (ROWS, "")
    assert "| Größe | 40 |" in call_function("read_document", file=path)["content"]


def test_an_xml_workbook_has_its_places_merges_and_types(tmp_path):
    path = save(
        tmp_path,
        "xls",
        xml_workbook(
            cell("shop") + cell("day") + cell("share"),
            cell("Quay", settings='ss:MergeDown="1"')
            + cell("2025-03-04T00:00:00.000", "DateTime")
            + cell(0.125, "Number", 'ss:StyleID="p"'),
            cell(0.5, "Number", 'ss:Index="3"'),
        ),
    )
    assert table(call_function, path)[0][1:] == [["Quay", "2025-03-04", 0.125], ["Quay", None, 0.5]]
    assert "| 2025-03-04 | 12.50% |" in call_function("read_document", file=path)["content"]


def test_a_text_file_is_a_table_if_it_has_columns(tmp_path):
    write_tree(tmp_path, {"a/t.txt": TABS, "a/u.csv": "x\n1\n", "notes.txt": "Buy\nmilk\n"})
    assert table(call_function, tmp_path / "a/t.txt") == (ROWS, "")
    for pattern, name in [("*.txt", "t.txt"), ("*", "u.csv")]:
        rows, _ = table(call_function, tmp_path / "a" / pattern, "SELECT DISTINCT _file FROM a")
        assert rows[1:] == [[name]]
    assert "no columns" in call_function("list_tables", db_path=tmp_path / "notes.txt")["error"]


def test_a_picture_under_the_name_of_text_is_not_read_as_text(tmp_path):
    path = save(tmp_path, "csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40))
    assert "is no CSV file" in call_function("read_document", file=path)["error"]
    assert "another kind of file" in call_function("list_tables", db_path=path)["error"]
