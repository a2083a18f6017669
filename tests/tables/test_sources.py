"""What a db_path may name besides a plain table file: members, documents, globs and ranges."""

import gzip
import json
import zipfile
from email.message import EmailMessage

import docx
import pymupdf
import pytest

import mcp_sqlite_server

from helpers import call_function, serve, write_tree
from sqlite.support import build, table
from tables.workbooks import write_members, write_xlsx

SALES = "city,amount\nYork,5\nHull,7\n"
PAGE = """<h2>Prices</h2><table><tr><th rowspan=2>region<th rowspan=2>shop<th colspan=2>Sales
<tr><th>2023<th>2024<tr><td rowspan=2>North<td>Quay<td>$1,200<td>5%<tr><td>Mill<td>$ (200)<td>—
<tr><td>Total<td><td>$1,000<td>5%</table><h2>Staff</h2><table><tr><th>who<th>age<tr><td>Al<td>4</table>
"""


def values(call, path, sql):
    return table(call, path, sql)[0][1:]


def error_of(path, call=call_function):
    return call("list_tables", db_path=path)["error"]


def test_a_csv_file_in_a_zip_file_in_a_mail_can_be_summed(call, tmp_path):
    archive = write_members(tmp_path / "a.zip", {"q1/sales.csv": SALES})
    mail = EmailMessage()
    mail.set_content("See the attachment.")
    mail.add_attachment(archive.read_bytes(), "application", "zip", filename="a.zip")
    (tmp_path / "offer.eml").write_bytes(bytes(mail))
    member = tmp_path / "offer.eml/a.zip/q1/sales.csv"
    assert values(call, member, "SELECT sum(amount) FROM sales") == [[12]]
    result = call("query", query="SELECT count(*) n FROM s.sales", attach={"s": str(member)})
    assert result["results"] == [{"n": 2}]
    assert "It holds: q1/sales.csv" in error_of(archive / "sale.csv", call)


@pytest.mark.simple
def test_other_packed_files(tmp_path, monkeypatch):
    database = build(tmp_path / "a.db", "PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT 3 a")
    book = write_xlsx(tmp_path / "b.xlsx", [["a", "b"], [1, 2], [3, 4]])
    members = {"a.db": database.read_bytes(), "b.xlsx": book.read_bytes(), "c.png": b"x"}
    archive = write_members(tmp_path / "a.zip", members | {"1.csv": SALES, "2.csv": SALES})
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(SALES.encode()))
    assert values(call_function, tmp_path / "t.csv.gz", "SELECT sum(amount) FROM t") == [[12]]
    assert values(call_function, archive / "a.db", "SELECT a FROM t") == [[3]]
    assert values(call_function, archive / "b.xlsx/t!B1:B2", "SELECT * FROM t") == [[2]]
    sql = "SELECT _file, sum(amount) FROM a GROUP BY 1"
    assert values(call_function, archive / "*.csv", sql) == [["1.csv", 12], ["2.csv", 12]]
    assert "render_page" in error_of(archive / "c.png")
    monkeypatch.setenv("MCP_SQLITE_ALLOW_WRITES", "true")
    result = call_function("execute", query="DELETE FROM t", db_path=archive / "a.db")
    assert "never changed" in result["error"]


def test_the_tables_of_a_web_page(call, tmp_path):
    path = write_tree(tmp_path, {"a.html": PAGE, "b.html": "<p>Words", "c.xls": PAGE}) / "a.html"
    for file in (path, tmp_path / "c.xls"):
        assert call("list_tables", db_path=file)["tables"] == ["table_1_prices", "table_2_staff"]
    rows, warnings = table(call, path, "SELECT * FROM table_1_prices")
    assert rows == [
        ["region", "shop", "Sales 2023", "Sales 2024"],
        ["North", "Quay", 1200, 5],
        ["North", "Mill", -200, None],
    ]
    assert "$1,200 to 1200" in warnings and "taken for a total" in warnings
    assert "No table was found" in error_of(tmp_path / "b.html", call)


@pytest.mark.simple
def test_the_table_of_a_word_file_with_decimal_commas(tmp_path):
    document = docx.Document()
    rows = [["Ort", "Menge", "Preis"], ["Nord", "1.200", "2,50 €"], ["", "30", "1.000,5 €"]]
    grid = document.add_table(3, 3)
    grid.cell(1, 0).merge(grid.cell(2, 0))
    for number, row in enumerate(rows):
        for column, text in enumerate(row):
            grid.cell(number, column).paragraphs[0].add_run(text)
    document.save(tmp_path / "t.docx")
    found = table(call_function, tmp_path / "t.docx")[0]
    assert found == [rows[0], ["Nord", 1200, 2.5], ["Nord", 30, 1000.5]]


def test_a_table_over_several_pages_of_a_pdf_is_one(call, tmp_path):
    document = pymupdf.open()
    for _ in range(2):
        page = document.new_page()
        rows = [[f"Firm {n}", ["York", "Hull"][n % 2], f"1,{n:03}"] for n in range(40)]
        for number, row in enumerate([["Company", "City", "Workers"], *rows]):
            for x, text in zip([72, 250, 420], row, strict=True):
                page.insert_text((x, 72 + 17 * number), text)
    document.save(tmp_path / "t.pdf")
    archive = write_members(tmp_path / "a.zip", {"t.pdf": (tmp_path / "t.pdf").read_bytes()})
    sql = "SELECT City, sum(Workers), max(_page) FROM t GROUP BY 1"
    for path in (tmp_path / "t.pdf", archive / "t.pdf"):
        assert values(call, path, sql) == [["Hull", 40_800, 2], ["York", 40_760, 2]]


def test_a_glob_is_one_table_and_its_files_are_typed_together(call, tmp_path):
    files = {
        "jan.csv": "zip,day,amount\n02134,03/01/2025,5\nTotal,,5\n",
        "feb.csv": "Amount;ZIP;Day\n7;10001;28/02/2025\n",
        "none.csv": "",
    }
    folder = write_tree(tmp_path / "my [2025]" / "statements", files)
    rows, warnings = table(call, folder / "*.csv", "SELECT * FROM statements")
    assert rows == [
        ["Amount", "ZIP", "Day", "_file"],
        [7, "10001", "2025-02-28", "feb.csv"],
        [5, "02134", "2025-01-03", "jan.csv"],
    ]
    assert "In jan.csv, " in warnings and "none.csv has no table" in warnings
    write_tree(folder, {"old/mar.csv": files["feb.csv"]})
    sql = "SELECT max(_file), count(*) FROM statements"
    assert values(call, folder / "**/*.csv", sql) == [["old/mar.csv", 3]]
    write_tree(folder, {"other.csv": SALES})
    assert "and other.csv has city, amount" in error_of(folder / "*.csv", call)
    assert "No table file matches" in error_of(folder / "*.xlsx", call)


@pytest.mark.simple
def test_globs_of_json_files_and_of_workbooks(tmp_path):
    records = {"log-1": [{"a": 1, "b": None}], "log-2": [{"b": 4, "a": 2.5}]}
    write_tree(tmp_path, {f"{name}.json": json.dumps(rows) for name, rows in records.items()})
    rows = values(call_function, tmp_path / "log-*.json", "SELECT a, b FROM log")
    assert repr(rows) == "[[1.0, None], [2.5, 4]]"
    for number in (1, 2):
        write_xlsx(tmp_path / f"q{number}.xlsx", [["a", "b"], [number, 9]], name=f"Q{number}")
    (tmp_path / "~$q1.xlsx").write_text("a lock")
    assert values(call_function, tmp_path / "q*.xlsx", "SELECT sum(a) FROM q") == [[3]]
    write_xlsx(
        tmp_path / "q3.xlsx", [["a"], [1]], lambda book, _: book.add_worksheet().write(0, 0, "z")
    )
    warnings = table(call_function, tmp_path / "q*.xlsx", "SELECT * FROM t")[1]
    assert "these files have no such table: q1.xlsx, q2.xlsx" in warnings
    (tmp_path / "q3.xlsx").write_bytes(b"PK damaged")
    assert "It stopped at q3.xlsx. It is damaged" in error_of(tmp_path / "*.xlsx")


@pytest.mark.mcp
def test_globs_and_members_stay_inside_the_folder(tmp_path):
    inside = write_tree(tmp_path / "inside", {"a.csv": SALES})
    outside = write_tree(tmp_path / "outside", {"b.csv": SALES})
    write_members(outside / "a.zip", {"t.csv": SALES})
    (inside / "link").symlink_to(outside)
    (inside / "b.csv").symlink_to(outside / "b.csv")
    (inside / "same.csv").symlink_to(inside / "a.csv")
    with serve(mcp_sqlite_server, "--folder", inside) as server:
        rows, warnings = table(server, inside / "**/*.csv", "SELECT DISTINCT _file FROM inside")
        assert rows[1:] == [["a.csv"]] and "lead out of the allowed folders" in warnings
        for path in ["link/*.csv", "../*/b.csv", "link/a.zip/t.csv", "b.csv/A1:B2"]:
            assert "outside the allowed folders" in error_of(path, server), path


def test_a_range_or_one_sheet_of_a_workbook(call, tmp_path):
    def add_sheet(book, sheet):
        book.add_worksheet("Other").write_column(0, 0, ["z", 1])

    rows = [
        ["Report"],
        ["a", "b", None, "who", "age"],
        [1, 2, None, "Al", 4],
        [3, 4, None, "Bo", 5],
    ]
    book = write_xlsx(tmp_path / "b.xlsx", rows, add_sheet, name="My data")
    for part in ["My data!D2:E3", "'my data'!$d$2:$e$3"]:
        assert table(call, book / part, 'SELECT * FROM "My data"') == (
            [["who", "age"], ["Al", 4]],
            "",
        )
    assert call("list_tables", db_path=book / "Other")["tables"] == ["Other"]
    causes = {
        "Sales!A1:B2": "Its sheets: My data; Other",
        "A1:B9": "Name the range's sheet",
        "Other!first": "is no range of cells",
        "Other!X1:Z9": "No cell there has a value",
    }
    for part, cause in causes.items():
        assert cause in error_of(book / part, call), part
    csv = write_tree(tmp_path, {"t.csv": SALES}) / "t.csv"
    assert values(call, csv / "B1:B2", "SELECT * FROM t") == [[5]]


@pytest.mark.simple
@pytest.mark.parametrize(
    ("pattern", "name", "total"),
    [("d/*.csv", "d", 3), ("d/a?.csv", "a", 3), ("d/**/*.csv", "d", 7), ("*.csv", "g", 7)],
)
def test_a_glob_in_an_archive_keeps_to_its_folder(tmp_path, pattern, name, total):
    with zipfile.ZipFile(tmp_path / "g.zip", "w") as archive:
        for member, number in [("d/a1.csv", 1), ("d/a2.csv", 2), ("d/old/a1.csv", 4)]:
            archive.writestr(member, f"n\n{number}\n")
    rows, _ = table(call_function, tmp_path / "g.zip" / pattern, f"SELECT sum(n) FROM {name}")
    assert rows[1] == [total]
