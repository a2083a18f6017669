"""CSV and TSV files as people save them: the clean file's table, or a warning that says why not."""

import csv
import io
import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_personal.core.calls import Call, running
from mcp_personal.sqlite.access.databases import Database
from mcp_personal.sqlite.access.files import FileStamp
from mcp_personal.sqlite.table_files import loading

from helpers import call_function, wait_until, write_tree
from sqlite.support import build, table

CLEAN = 'id,name,amount,zip\n1,Zoë,1234.5,02134\n2,"Müller, José",-20.25,10001\n3,Cy,7,94105\n'
SEMICOLONS = "id;name;amount;zip\n1;Zoë;1234,5;02134\n2;Müller, José;-20,25;10001\n3;Cy;7;94105\n"
TABLE = [
    ["id", "name", "amount", "zip"],
    [1, "Zoë", 1234.5, "02134"],
    [2, "Müller, José", -20.25, "10001"],
    [3, "Cy", 7.0, "94105"],
]
ADDRESSES = [["address"], ["1 Main St, Leeds"], ["2 High St, York"]]
VARIANTS = {
    "clean": (CLEAN, ""),
    "byte-order mark": (CLEAN.encode("utf-8-sig"), ""),
    "UTF-16": (CLEAN.encode("utf-16"), ""),
    "Windows-1252": (CLEAN.encode("cp1252"), "The file was read as "),
    "CRLF": (CLEAN.replace("\n", "\r\n"), ""),
    "CR": (CLEAN.replace("\n", "\r"), ""),
    "no last line end": (CLEAN.strip(), ""),
    "decimal commas": (SEMICOLONS, ""),
    "thousands points": (SEMICOLONS.replace("1234", "1.234"), ""),
    "thousands spaces": (SEMICOLONS.replace("1234", "1\u202f234"), ""),
    "thousands commas": (CLEAN.replace("1234.5", '"1,234.5"'), ""),
    "tabs": (SEMICOLONS.replace(";", "\t"), ""),
    "bars": (SEMICOLONS.replace(";", "|"), ""),
    "spaces after delimiters": (SEMICOLONS.replace(";", "; "), ""),
    "spaces around a value": (CLEAN.replace("Cy", "Cy  "), "name: spaces around values"),
    "separate accents": (CLEAN.replace("ë", "e\u0308"), "name: letters and their separate accents"),
    "empty rows": ("\n" + CLEAN.replace("\n2", "\n\n  \n,,,\n2") + ",,,\n\n", ""),
    "empty columns": ("," + CLEAN.replace("\n", ",\n,"), ""),
    "title": ("Sales, 2025\n\n" + CLEAN, "above the header: 'Sales, 2025'"),
    "padded title": ("Sales;;;\n;;;\n" + SEMICOLONS, "above the header: 'Sales'"),
    "details": ("Made:,today,noon\n# By us\n" + CLEAN, "'Made:, today, noon / # By us'"),
    "total": (CLEAN + "Total,,1221.25,\n", "taken for a total: 'Total, 1221.25'"),
    "code fence": (f"```csv\n{CLEAN}```\n", ""),
    "rule under the heads": (CLEAN.replace("zip\n", "zip\n---,----,------,---\n"), ""),
    "text as formulas": (re.sub(r"(\d{5})", r'="\1"', CLEAN), 'zip: the =" and "'),
    "footnote": (CLEAN + "\nSource: us\n", "below the table: 'Source: us'"),
}


@pytest.fixture
def read(tmp_path):
    def read(content, sql=None, call=call_function):
        return table(call, write_tree(tmp_path, {"t.csv": content}) / "t.csv", sql)

    return read


def warns(warnings, expected):
    return expected in warnings if expected else not warnings


@pytest.mark.mcp
@pytest.mark.parametrize(("content", "warning"), VARIANTS.values(), ids=VARIANTS)
def test_a_variant_gives_the_clean_table(read, mcp, content, warning):
    rows, warnings = read(content, call=mcp)
    assert repr(rows) == repr(TABLE) and warns(warnings, warning), warnings


@pytest.mark.simple
@pytest.mark.parametrize(
    ("cells", "values", "warning"),
    [
        ("1|-2|", [1, -2, None], ""),
        ("1|2.5|1e3|.5", [1.0, 2.5, 1000.0, 0.5], ""),
        ("0.30000000000000004|1.000000000000000056e-01", [0.30000000000000004, 0.1], ""),
        ("1.234|2.345", [1.234, 2.345], ""),
        ("1,234|0,5", [1.234, 0.5], ""),
        ("9223372036854775807", ["9223372036854775807"], ""),
        ("02134|10001", None, ""),
        ("+4930123|+4930124", None, "'+4930123' is not a plain number"),
        ("12345678901234567890|1", None, "would lose digits of 12345678901234567890"),
        ("0.12345678901234567890123", None, "would lose digits"),
        ("9007199254740993|0.5", None, "would lose digits"),
        ("1e999|1", None, "would lose digits of 1e999"),
        ("1,234|5", None, "the mark in 1,234"),
        ("1|2|n/a|n/a", [1, 2, None, None], "such as 'n/a', are NULL"),
        ("9|NaN|100|NA|N/A|null|--", [9, None, 100, None, None, None, None], "are NULL"),
        ("\u2014|1,5|#DIV/0!", [None, 1.5, None], "are NULL"),
        ("5|(2.5)|\u22123|4-|NA", [5.0, -2.5, -3.0, -4.0, None], "as (2.5) to -2.5"),
        ("\uff11\uff12|3", [12, 3], "read as numbers"),
        ("(1)|(2)", None, "kept as text"),
        ("DE|NA|FR", None, ""),
        ("NA|NA", None, ""),
        ("02134|NA|10001", None, "'NA' is not a plain number"),
        ("2025-03-04|NA", ["2025-03-04", None], "are NULL"),
        ("Jan 1 2000|Sep 2009|n/a", ["2000-01-01", "2009-09", None], "made ISO"),
        ("Tue, 4th March 2025|Sept. 5, 2025", ["2025-03-04", "2025-09-05"], "made ISO"),
        ("Jan-25|Feb-25", None, "do not sort by time"),
        ("Q4 2024|Q1 2025", None, "do not sort by time"),
        ("30 Feb 2025|1 Mar 2025", None, "do not sort by time"),
        ("Room 2025|May", None, ""),
        ("5|10|n/a|unknown|-", None, "'n/a' is not a plain number, nor is 'unknown'"),
        ("1,234,567|1,234|5", [1234567, 1234, 5], ""),
        ("192.168.100.200|10.100.100.100", None, "kept as text"),
        ("1E5|2", None, "1E5 may be a code"),
        ("1.0E5|1E+05", [100000.0, 100000.0], ""),
        ("Mar 4, 2025 10:00 CET", None, "are text, and not ISO"),
        ("3/14/2025 1:05 PM|1/2/2025", ["2025-03-14 13:05:00", "2025-01-02"], "made ISO"),
        ("14.3.2025, 12:05:09 a.m.", ["2025-03-14 00:05:09"], "made ISO"),
        ("3/4/2025 9:00|4/4/2025 9:00", None, "may have its day or its month first"),
        ("2025-10-12|2025-1-5|2025.02.03", ["2025-10-12", "2025-01-05", "2025-02-03"], "made ISO"),
        ("2025.1.5|2025.2.1", None, "kept as text"),
        ("10:30|9:05", None, "times such as 9:05"),
        ("10:30|09:05", None, ""),
        ("$1,200.00|($20.50)|$ -|0", [1200.0, -20.5, None, 0.0], "as $1,200.00 to 1200.00"),
        ("$1,200|-$35", [1200, -35], "as $1,200 to 1200"),
        ("1.200,50 €|7 €", [1200.5, 7.0], "read as numbers"),
        ("1.200 €|7 €", None, "'1.200 €' is not a plain number"),
        ("$5|£6", None, "mixes $ and £"),
        ("12%|7.5%", [12.0, 7.5], "as 12% to 12"),
        ("12%|0.5", None, "'12%' is not a plain number"),
        ("1,234%|5%", None, "'1,234%' is not a plain number"),
        ("+5|-3", [5, -3], "as +5 to 5"),
        ("+49|+1", None, "'+49' is not a plain number"),
        ("1,5|2.5", None, "'1,5' is not a plain number"),
        ("1_000|2", None, "'1_000' is not a plain number"),
        ("3.1|3.10", None, "both 3.1 and 3.10"),
        ("3.9|3.10", [3.9, 3.1], "so 3.10 is 3.1"),
        ("2025-03-04|2025-03-05 10:00", None, ""),
        ("03/04/2025|04/04/2025", None, "03/04/2025 may have its day or its month first"),
        ("03/04/2025|31/12/2025", ["2025-04-03", "2025-12-31"], "03/04/2025 to 2025-04-03"),
        ("3/4/2025|12/31/2025", ["2025-03-04", "2025-12-31"], "made ISO"),
        ("4 Mar 2025", ["2025-03-04"], "made ISO"),
        ("3/4/25 9:00|3/5/25 9:00", None, "are text, and not ISO"),
    ],
)
def test_a_column_is_a_number_only_if_nothing_is_lost(read, cells, values, warning):
    cells = cells.split("|")
    lines = "".join(f'{number},"{cell}"\n' for number, cell in enumerate(cells))
    rows, warnings = read(f"id,x\n{lines}")
    assert repr([row[1] for row in rows[1:]]) == repr(values or cells)
    assert warns(warnings, warning), warnings


@pytest.mark.simple
@pytest.mark.parametrize(
    ("content", "expected", "warning"),
    [
        ("a;b\nx;1.234\n", [["a", "b"], ["x", "1.234"]], "the mark in 1.234"),
        (
            "a,A,,a_2\n1,2,3,4\n",
            [["a", "A_2_2", "column_3", "a_2"], [1, 2, 3, 4]],
            "A_2_2, column_3",
        ),
        (",a\n0,5\n1,6\n", [["column_1", "a"], [0, 5], [1, 6]], "were named column_1"),
        ("x,5\ny,6\n", [["column_1", "column_2"], ["x", 5], ["y", 6]], "holds data, not heads"),
        ("x,git\ny,git\n", [["x", "git"], ["y", "git"]], "yet 'git' looks like data"),
        ("2025-01-02\n2025-01-03\n", [["2025-01-02"], ["2025-01-03"]], "looks like data"),
        ("a\tb\n1,5\t1.234\n", [["a", "b"], [1.5, "1.234"]], "the mark in 1.234"),
        ("land,2024\nx,5\n", [["land", "2024"], ["x", 5]], ""),
        ('" a\nb ",c\n', [["a b", "c"]], ""),
        ("name\nx;y\nAda\nCy\n", [["name"], ["x;y"], ["Ada"], ["Cy"]], ""),
        ("a,b\n1,2\n3\n", [["a", "b"], [1, 2], [3, None]], "One has 1: '3'"),
        ("a,b\n1,2\n3,4,5\n", [["a", "b", "column_3"], [1, 2, None], [3, 4, 5]], "One has 3"),
        ('a\tb\n"Al" Y\t1\n', [["a", "b"], ['"Al" Y', 1]], "quotes were read as plain text"),
        ("city,n\n京都,3\n".encode("shift_jis"), [["city", "n"], ["京都", 3]], "was read as CP932"),
        ("address\n1 Main St, Leeds\n2 High St, York\n", ADDRESSES, "read as one column"),
        ('address\n"1 Main St, Leeds"\n"2 High St, York"\n', ADDRESSES, ""),
        ("who\nDoe, Jo\nAl\nCy\n", [["who"], ["Doe, Jo"], ["Al"], ["Cy"]], ""),
        ("price\n1,5\n2,25\n", [["price"], [1.5], [2.25]], "read as one column"),
        ("Staff\nname, age\nAl, 4\n", [["name", "age"], ["Al", 4]], "above the header: 'Staff'"),
        ('a,b\r\n"x\r\ny",1\r\n', [["a", "b"], ["x\r\ny", 1]], ""),
        ("```\nn\n4\n5\n```", [["n"], [4], [5]], ""),
        ("| a | b |\n|---|---:|\n| x | 1 |\n", [["a", "b"], ["x", 1]], "trimmed"),
        ("sep=;\na;b,c\nx;y,z\n", [["a", "b,c"], ["x", "y,z"]], ""),
        ("day,n\n45720,1\n", [["day", "n"], [45720, 1]], "count spreadsheet days"),
    ],
)
def test_heads_and_ragged_rows(read, content, expected, warning):
    rows, warnings = read(content)
    assert rows == expected and warns(warnings, warning), warnings


@pytest.mark.simple
@pytest.mark.parametrize(
    ("ending", "label"),
    [
        ("Total,4,soon\n", "Total"),
        ("Total sales,4,6\n", "Total sales"),
        ("Subtotal,4,6\nz,1,1\n", "Subtotal"),
        ("North Total,4,6\nz,1,1\n", "North Total"),
        ("Totally,4,6\n", ""),
    ],
)
def test_a_total_that_stays_among_the_rows_is_warned_of(read, ending, label):
    rows, warnings = read(f"item,a,b\nx,1,2\ny,3,4\n{ending}")
    assert rows[3][1] == 4 and warns(warnings, label and f"the row {label!r} was kept"), warnings


@pytest.mark.simple
@pytest.mark.parametrize(
    ("body", "is_total"),
    [
        ("x,0.1,2\ny,0.2,4\n,0.3,6", True),
        ('x,"1,5",\ny,10,\nz,"2,5",\n,14,', True),
        ("x,1,2\ny,3,4\n,5,7", False),
        ("x,1,2\ny,3,4\nz,4,6", False),
        ("x,1,\ny,2,\n,3,", False),
    ],
)
def test_a_last_row_of_sums_needs_no_label_to_be_a_total(read, body, is_total):
    sql = "SELECT count(*) FROM t"
    rows, warnings = read(f"item,a,b\n{body}\n", sql)
    assert rows[-1][0] == body.count("\n") + (not is_total)
    assert ("taken for a total" in warnings) == is_total


@pytest.mark.simple
def test_ditto_marks_that_pair_up_are_warned_of(read):
    assert "ditto mark" in read('a\tb\tc\n1\tx\t2\n3\t"\t4\n5\t"\t6\n')[1]


@pytest.mark.simple
def test_what_comes_late_in_a_long_file_counts(read):
    body = "".join(f"{n},{n},{n}\n" for n in range(60_000))
    sql = "SELECT count(*), typeof(a), typeof(b), max(c), max(column_4) FROM t"
    rows, warnings = read(f"a,b,c\n{body}1,1.5,é,more\nTotal,5,\n", sql)
    assert rows[1] == [60_001, "integer", "real", "é", "more"]
    assert "'é' is not a plain number" in warnings and "1 of the rows" in warnings


@pytest.mark.simple
def test_any_text_that_a_csv_writer_quotes_comes_back(read):
    cell = st.text(",;\t|\"'\n\r é", max_size=5).map("x{}x".format)

    @settings(max_examples=40)
    @given(st.lists(st.lists(cell, min_size=3, max_size=3), max_size=4), st.sampled_from(",;\t"))
    def check(rows, delimiter):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([["a", "b", "c"], *rows])
        assert read(text.getvalue()) == ([["a", "b", "c"], *rows], "")

    check()


@pytest.mark.simple
def test_a_warning_comes_with_each_call_that_reads_its_column(read):
    content = "id,price\n1,5\n2,soon\n"
    for selected, is_warned in [("*", True), ("sum(PRICE)", True), ("count(*), id", False)]:
        assert bool(read(content, f"SELECT {selected} FROM t")[1]) == is_warned


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "It is empty"),
        ("\n,,\n", "It is empty"),
        ('a,b\n1,"x\n2,y\n', "A quote is not closed"),
        ('a,b\n1,2\n3,"x"y\n', "at line 3"),
        (bytes(range(256)) * 9, "binary data"),
        ("a," * 2001, "over 2,000 columns"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_is_no_table_is_refused_with_the_cause(mcp, tmp_path, content, cause):
    path = write_tree(tmp_path, {"t.csv": content}) / "t.csv"
    error = mcp("describe_database", db_path=path)["error"]
    assert cause in error and str(path) in error


@pytest.mark.mcp
def test_a_file_over_the_limit_is_refused_unread(mcp, tmp_path):
    path = write_tree(tmp_path, {"t.csv": CLEAN}) / "t.csv"
    os.truncate(path, 10**11)
    assert (
        "over 200 MB. Raise MCP_SQLITE_TABLE_FILE_MB" in mcp("list_tables", db_path=path)["error"]
    )


@pytest.mark.mcp
def test_every_reading_tool_takes_a_table_file(mcp, tmp_path):
    path = write_tree(tmp_path, {"Q1 sales.CSV": CLEAN}) / "Q1 sales.CSV"
    assert mcp("list_tables", db_path=path)["tables"] == ["Q1 sales"]
    (overview,) = mcp("describe_database", db_path=path)["tables"]
    assert overview["columns"] == ["id INTEGER", "name TEXT", "amount REAL", "zip TEXT"]
    assert mcp("describe_table", table_name="q1 sales", db_path=path)["rows"] == 3
    assert mcp("find_value", value="müller", db_path=path)["matches"][0]["column"] == "name"
    assert 'tables: "Q1 sales".' in mcp("query", query="SELECT * FROM data", db_path=path)["error"]
    assert os.listdir(tmp_path) == [path.name]


@pytest.mark.mcp
def test_a_database_is_one_whatever_its_ending(writer, tmp_path):
    path = build(tmp_path / "t.csv", "CREATE TABLE t (a)")
    assert writer("execute", query="INSERT INTO t VALUES (1)", db_path=path)["success"]
    assert table(writer, path) == ([["a"], [1]], "")
    copied = writer("execute", query="VACUUM INTO ?", params=[tmp_path / "u.csv"], db_path=path)
    assert "despite its name" in copied["warnings"][0]


@pytest.mark.simple
def test_a_file_is_kept_until_it_changes_or_others_push_it_out(read, tmp_path):
    def load(path):
        wait_until(FileStamp.of(path).is_settled)
        with running(Call()):
            return loading.load_table_file(Database.at(str(path)).tables)

    for number in range(9):  # Each has the size of the last, and may have its time too.
        assert read(f"a\n{number}\n")[0] == [["a"], [number]]
    write_tree(tmp_path, {f"{n}.csv": "a\n1\n" for n in range(loading.KEPT_TABLE_FILES)})
    first = load(tmp_path / "t.csv")
    assert load(tmp_path / "t.csv") is first
    for number in range(loading.KEPT_TABLE_FILES):
        load(tmp_path / f"{number}.csv")
    assert load(tmp_path / "t.csv") is not first


@pytest.mark.simple
def test_a_total_is_warned_of_though_its_label_is_not_in_the_first_column(read):
    _, warnings = read("day,item,n\nMon,a,1\nTue,b,2\n,Total sales,3\n")
    assert "the row 'Total sales' was kept" in warnings
