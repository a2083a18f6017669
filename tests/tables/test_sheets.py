"""Documents and SQL read a workbook alike, and as a person sees it."""

import io
import re
from struct import pack

import pytest

from mcp_personal.core.calls import Call, running
from mcp_personal.tables.sheets import SheetReading
from mcp_personal.tables.workbooks.opening import read_workbook

from helpers import call_function
from sqlite.support import table
from tables.workbooks import (
    convert,
    links_xml,
    members_of,
    ods_row,
    write_members,
    write_ods,
    write_xlsb,
    write_xlsx,
)

SHOWN = """\
## t

| row | region | shop | Plan H1 | Plan H2 | price | fee | note |
| --- | --- | --- | --- | --- | --- | --- | --- |
| 3 | North | Quay | 10 | 0.5 | $1,200.00 | 7 | 10^3 |
| 4 | North | Mill | 20 | 0.15 | 1,200.00 € |  | ✓ |
| 5 | South | Reef | 30 | 72 | -$5.00 | 2 | ~~100~~120 |

> [link, row 3] Quay: https://example.org/quay

> [comment, row 4] Bob: Too low (on "20")"""


def fill_sales(book, sheet):
    def style(**properties):
        return book.add_format(properties)

    for cells, text in [("A1:A2", "region"), ("B1:B2", "shop"), ("C1:D1", "Plan")]:
        sheet.merge_range(cells, text)
    for column, head in zip("EFG", ["price", "fee", "note"], strict=True):
        sheet.merge_range(f"{column}1:{column}2", head)
    sheet.write_row("C2", ["H1", "H2"])
    sheet.merge_range("A3:A4", "North")
    sheet.merge_range("F3:F4", 7)
    sheet.write_url("B3", "https://example.org/quay", string="Quay")
    sheet.write_row("A5", ["South", "Reef", 30, 72, -5, 2])
    sheet.write_row("B4", ["Mill", 20])
    sheet.write("C3", 10)
    sheet.write("D3", 0.5, style(num_format="0"))
    sheet.write("D4", 0.15, style(num_format="General_)"))
    sheet.write("E3", 1200, style(num_format='"$"#,##0.00'))
    sheet.write("E4", 1200, style(num_format="#,##0.00\\ [$€-1]"))
    sheet.write("E5", -5, style(num_format='"$"#,##0.00;("$"#,##0.00)'))
    sheet.write_rich_string("G3", "10", style(font_script=1), "3")
    sheet.write("G4", "ü", style(font_name="Wingdings"))
    sheet.write_rich_string("G5", style(font_strikeout=True), "100", "120")
    sheet.write_comment("C4", "Too low", {"author": "Bob"})


def check_sales(call, path, shown=SHOWN):
    assert call("read_document", file=path)["content"] == shown
    sql = 'SELECT region, sum("Plan H1"), sum(fee), max(price), min(note) FROM t GROUP BY 1'
    rows, warnings = table(call, path, sql)
    assert rows[1:] == [["North", 30, 7, 1200, "10^3"], ["South", 30, 2, -5, "~~100~~120"]]
    assert "price: its numbers are shown in different units ($, €)" in warnings
    assert "region: a label merged" in warnings and "fee: a number" in warnings


def test_merges_formats_fonts_links_and_comments(call, tmp_path):
    path = write_xlsx(tmp_path / "t.xlsx", [], fill_sales)
    check_sales(call, path)
    (match,) = call("fuzzy_search_documents", fuzzy_filter="'example.org", path=path)["matches"]
    assert (match["row"], match["kind"]) == (3, "link")


@pytest.mark.slow
@pytest.mark.mcp
@pytest.mark.needs("soffice")
@pytest.mark.parametrize("ending", ["xls", "ods"])
def test_other_formats_read_the_same(mcp, tmp_path, tmp_path_factory, ending):
    def add_stray(book, sheet):
        sheet.write("IV65536", "oops")

    sources = [
        write_xlsx(tmp_path / "t.xlsx", [], fill_sales),
        write_xlsx(tmp_path / "far.xlsx", [["a", "b"], [1, 2]], add_stray),
    ]
    sales, far = convert(sources, ending, tmp_path_factory.getbasetemp() / "libreoffice")
    content = mcp("read_document", file=sales)["content"]
    # LibreOffice does not carry the comment's author over.
    check_sales(mcp, sales, SHOWN.replace("Bob: ", re.search(r"row 4] (.*)Too", content)[1]))
    rows, warnings = table(mcp, far, "SELECT * FROM t")
    assert rows == [["a", "b"], [1, 2]] and "IV65536 ('oops')" in warnings


def test_a_binary_workbook(call, tmp_path):
    rows = {
        1: ["region", "qty", "price", "note"],
        2: ["North", 40, (1200.5, "$"), ("m2", "raised")],
        3: [None, -15, "#DIV/0!", True],
        1_048_576: [*[None] * 59, "oops"],
    }
    path = write_xlsb(tmp_path / "t.xlsb", rows, merges=[(1, 2, 0, 0)])
    content = call("read_document", file=path)["content"]
    assert "| 2 | North | 40 | $1,200.50 | m^2 |\n| 3 | North | -15 | #DIV/0! | TRUE |" in content
    assert "North: https://example.org/north" in content and 'Bob: Check (on "North")' in content
    found, warnings = table(call, path)
    assert found[1:] == [["North", 40, 1200.5, "m^2"], ["North", -15, None, "1"]]
    assert "an error such as" in warnings and "BH1048576" in warnings


@pytest.mark.simple
def test_an_old_workbook_shows_numbers_for_the_word_general():
    def biff(kind, data=b""):
        return pack("<HH", kind, len(data)) + data

    def start(kind):
        return biff(0x809, pack("<4H2I", 0x600, kind, 0, 0, 0, 0))

    def head(sheet_place):
        style = biff(0xE0, pack("<3H", 0, 164, 0xFFF5) + bytes(14))
        code = biff(0x41E, pack("<HHB", 164, 9, 0) + b"General_)")
        entry = biff(0x85, pack("<I4B", sheet_place, 0, 0, 1, 0) + b"t")
        return start(5) + code + style + entry + biff(0xA)

    cells = b"".join(biff(0x203, pack("<3Hd", 0, n, 0, v)) for n, v in enumerate([0.15, 72]))
    data = head(len(head(0))) + start(0x10) + cells + biff(0xA)
    with running(Call()):
        (sheet,) = read_workbook(data, SheetReading(as_shown=True))
    assert sheet.rows[0].texts.split("\0") == ["0.15", "72"]


def with_prefixes(xml):
    xml = re.sub(rb"<(/?)(\w+[ />])", rb"<\1x:\2", xml).replace(b' xmlns="', b' xmlns:x="')
    return re.sub(rb' r="\w+"', b"", xml)


@pytest.mark.simple
@pytest.mark.parametrize(
    "change",
    [
        lambda name, xml: (name.replace("/", "\\"), xml),
        lambda name, xml: (name.replace("sharedStrings", "SharedStrings"), xml),
        lambda name, xml: (name, xml.replace(b'Target="worksheets', b'Target="/xl/worksheets')),
        lambda name, xml: (name, with_prefixes(xml) if "sheet1" in name else xml),
        lambda name, xml: (name, xml.replace(b"><", b">\n  <")),
        lambda name, xml: (name, xml.replace(b'r="A2" t="s"', b"t='s' r='A2'")),
        lambda name, xml: (name, xml.decode().replace("UTF-8", "UTF-16").encode("utf-16")),
    ],
    ids=["backslashes", "case", "absolute", "prefixes", "indented", "attributes", "UTF-16"],
)
def test_a_workbook_as_other_programs_write_it(tmp_path, change):
    rows = [["item", "qty"], ["a & b\r", 40], ["nut", 15], ["Zoë", 1]]
    members = members_of(write_xlsx(tmp_path / "clean.xlsx", rows))
    path = write_members(tmp_path / "t.xlsx", dict(change(*item) for item in members.items()))
    assert table(call_function, path)[0] == [rows[0], ["a & b", 40], *rows[2:]]


def test_zip_times_that_disagree_and_a_chart_sheet(call, tmp_path):
    def add_chart(book, sheet):
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=t!$B$2:$B$3"})
        chart.set_title({"name": "Turnover"})
        book.add_chartsheet("Picture").set_chart(chart)

    path = write_xlsx(tmp_path / "t.xlsx", [["item", "qty"], ["a", 40], ["b", 15]], add_chart)
    path.write_bytes(re.sub(rb"(?s)(PK\x03\x04.{6})..", rb"\1ab", path.read_bytes()))
    assert call("read_document", file=path)["content"].endswith("## Picture\n\n> [chart] Turnover")
    assert table(call, path, "SELECT sum(qty) FROM t") == ([["sum(qty)"], [55]], "")


@pytest.mark.simple
def test_threads_formula_links_and_pictures(tmp_path):
    def change(book, sheet):
        from PIL import Image

        Image.new("RGB", (4, 4)).save(picture := io.BytesIO(), "png")
        sheet.insert_image("D1", "a.png", {"image_data": picture, "description": "A logo"})
        sheet.write_formula("A2", '=HYPERLINK("https://example.org/a","Docs")', None, "Docs")
        sheet.write_comment("B2", "[Threaded comment] Your version...", {"author": "tc={1}"})

    members = members_of(write_xlsx(tmp_path / "t.xlsx", [["a", "b"], ["", 5]], change))
    listing = "xl/worksheets/_rels/sheet1.xml.rels"
    link = links_xml(("t", "threadedComment", "../thread.xml")).partition(">")[2]
    members[listing] = members[listing].replace(b"</Relationships>", link.encode())
    members["xl/persons/person.xml"] = '<list><person id="7" displayName="Ann"/></list>'
    members["xl/thread.xml"] = (
        '<all><threadedComment ref="B2" personId="7"><text>Why?</text></threadedComment></all>'
    )
    content = call_function("read_document", file=write_members(tmp_path / "t.xlsx", members))
    assert content["content"].split("\n\n")[2:] == [
        "> [link, row 2] Docs: https://example.org/a",
        '> [comment, row 2] Ann: Why? (on "5")',
        "> [image] A logo (image1.png)",
    ]


@pytest.mark.parametrize("ending", ["xlsx", "ods"])
def test_a_stray_cell_costs_only_a_warning(call, tmp_path, ending):
    path = tmp_path / f"t.{ending}"
    if ending == "xlsx":
        write_xlsx(path, [["a", "b"], ["x", 2]], lambda _, sheet: sheet.write("XFD1048576", "oops"))
    else:
        rows = ods_row("a", "b") + ods_row("x", 2) + ods_row(repeats=1_048_573)
        write_ods(path, t=rows + ods_row("oops", gap=16_383))
    rows, warnings = table(call, path)
    assert rows == [["a", "b"], ["x", 2]] and "XFD1048576 ('oops')" in warnings
    result = call("read_document", file=path)
    assert result["content"].endswith("| 2 | x | 2 |\n\nXFD1048576: oops")
    assert "stray" in result["warnings"][0]


@pytest.mark.simple
def test_a_stray_cell_beside_the_rows_is_no_column(tmp_path):
    rows = [["a", "b"], ["x", 2, *[None] * 500, 9], ["y", 3]]
    found, warnings = table(call_function, write_xlsx(tmp_path / "t.xlsx", rows))
    assert found == [["a", "b"], ["x", 2], ["y", 3]] and "SI2 ('9')" in warnings


@pytest.mark.mcp
def test_a_sheet_that_is_too_large_does_not_block_the_others(mcp, tmp_path):
    endless = ods_row(*"x" * 100, repeats=1_000_000)
    path = write_ods(tmp_path / "t.ods", big=endless, t=ods_row("a") + ods_row(1))
    for _ in range(2):  # The second call finds the file loaded, and must warn too.
        rows, warnings = table(mcp, path)
        assert rows == [["a"], [1]] and "Sheet big has over 20,000,000 cells" in warnings
    result = mcp("read_document", file=path)
    assert "| 2 | 1 |" in result["content"] and "Sheet big" in result["warnings"][0]
