"""export: what other programs read back, and what a failure leaves behind."""

import csv
import io
import json
import os

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcp_sqlite_server
from mcp_personal.core.calls import Call, running
from mcp_personal.sqlite.querying.csv_output import csv_batches, csv_line

from helpers import call_function, run_cli, serve
from sqlite.support import ENDLESS, files, numbers, rows

AWKWARD = """SELECT '02134' AS zip, 12 AS n, -1.5 AS x, '=1+1' AS note, NULL AS none,
    'a "b", c' || char(13, 10) || '東京' AS text, 9007199254740993 AS big, x'fbff' AS bytes,
    '<r>x</r>' AS tag"""
HEADS = ["zip", "n", "x", "note", "none", "text", "big", "bytes", "tag"]
TEXT = 'a "b", c\r\n東京'


def test_csv_guards_formulas_and_says_so(write, tmp_path):
    result = write("export", query=AWKWARD, to=tmp_path / "a.csv")
    assert (result["file"], result["row_count"]) == (str(tmp_path / "a.csv"), 1)
    assert "leading '" in result["warnings"][0]
    with open(result["file"], encoding="utf-8", newline="") as file:
        heads, row = csv.reader(file)
    assert heads == HEADS
    assert row == ["02134", "12", "-1.5", "'=1+1", "", TEXT, str(2**53 + 1), "'+/8=", "<r>x</r>"]


def test_a_workbook_keeps_numbers_and_text_apart(write, tmp_path):
    result = write("export", query=AWKWARD, to=tmp_path / "a.XLSX")
    heads, row = openpyxl.load_workbook(result["file"]).active.iter_rows()
    assert [cell.value for cell in heads] == HEADS
    text = TEXT.replace("\r", "_x000D_")  # Excel's escape, which openpyxl leaves as it is.
    expected = ["02134", 12, -1.5, "=1+1", None, text, str(2**53 + 1), "+/8=", "<r>x</r>"]
    assert [cell.value for cell in row] == expected
    assert row[3].data_type == "s" and "over 15 digits" in result["warnings"][0]


def test_json_lines_keep_every_type(write, tmp_path):
    result = write("export", query=AWKWARD, to=tmp_path / "a.jsonl")
    blob = {"base64": "+/8=", "bytes": 2}
    values = ["02134", 12, -1.5, "=1+1", None, TEXT, 2**53 + 1, blob, "<r>x</r>"]
    assert json.loads((tmp_path / "a.jsonl").read_bytes()) == dict(zip(HEADS, values, strict=True))
    assert "warnings" not in result


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl"])
def test_every_row_is_written_and_can_be_queried_again(write, tmp_path, ending):
    to = tmp_path / f"out.{ending}"
    sql = f"{numbers(2_500)} SELECT i * ? AS i FROM n"
    assert write("export", query=sql, to=to, params=[2])["row_count"] == 2_500
    table = "Sheet1" if ending == "xlsx" else "out"
    total = write("query", query=f"SELECT sum(i) AS s FROM {table}", db_path=to)
    assert total["results"] == [{"s": 2_500 * 2_501}]


def test_no_rows_give_the_header_alone(write, shop):
    to = shop.with_name("none.csv")
    assert write("export", query="SELECT id FROM users WHERE 0", to=to, db_path=shop)["file"]
    assert to.read_text() == "id\n"


@pytest.mark.parametrize(
    ("sql", "to", "problem"),
    [
        ("SELECT 1", "old.csv", "already exists"),
        ("SELECT 1", "new.txt", "End `to` with .csv"),
        ("SELECT 1", "no/such/new.csv", "does not exist"),
        ("DELETE FROM orders RETURNING *", "new.csv", "only reads"),
        (f"{numbers(3_000)} SELECT json(iif(i < 2999, 1, '{{')) FROM n", "new.csv", "JSON"),
        ("SELECT printf('%.*c', 40000, 'x') AS long", "new.xlsx", "Row 1 of long has 40,000"),
    ],
)
def test_a_failure_changes_nothing(write, shop, sql, to, problem):
    shop.with_name("old.csv").write_text("kept")
    before = files(shop.parent)
    assert problem in write("export", query=sql, to=shop.parent / to, db_path=shop)["error"]
    assert files(shop.parent) == before


def test_it_is_off_by_default(call, tmp_path):
    assert "--allow-export" in call("export", query="SELECT 1", to=tmp_path / "a.csv")["error"]
    assert os.listdir(tmp_path) == []


@pytest.mark.mcp
def test_allow_export_allows_nothing_else_and_stays_in_the_folder(shop, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    shop.with_name("link.csv").symlink_to(outside / "a.csv")
    with serve(mcp_sqlite_server, "--allow-export", "--folder", shop.parent) as call:
        assert call("export", query="SELECT * FROM users", to="a.csv", db_path=shop)["file"]
        assert "Writing is off" in call("execute", query="DELETE FROM users", db_path=shop)["error"]
        for to in (outside / "a.csv", "link.csv"):
            assert "outside the allowed" in call("export", query="SELECT 1", to=to)["error"]
    assert os.listdir(outside) == [] and rows(shop, "SELECT count(*) FROM users") == [(3,)]


@pytest.mark.simple
def test_an_endless_query_ends_at_the_deadline(tmp_path, monkeypatch):
    monkeypatch.setenv("MCP_SQLITE_ALLOW_WRITES", "true")
    monkeypatch.setenv("MCP_SQLITE_EXPORT_TIMEOUT", "0.1")
    result = call_function("export", query=f"{ENDLESS} SELECT i FROM n", to=tmp_path / "a.csv")
    assert "MCP_SQLITE_EXPORT_TIMEOUT" in result["error"] and os.listdir(tmp_path) == []


@pytest.mark.cli
@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_write_that_fails_names_the_file_and_leaves_none(tmp_path, ending):
    words = ["export", f"{numbers(5_000)} SELECT i FROM n", tmp_path / f"a.{ending}"]
    done = run_cli(mcp_sqlite_server, *words, "--allow-export", prefix=["prlimit", "--fsize=1000"])
    assert json.loads(done.stdout)["error"].startswith(f"File too large: {tmp_path}/a.{ending}.")
    assert done.returncode == 1 and os.listdir(tmp_path) == []


@pytest.mark.slow
@pytest.mark.mcp
def test_more_rows_than_a_sheet_holds_are_refused(writer, tmp_path):
    sql = f"{numbers(1_048_576)} SELECT NULL FROM n"
    assert "holds 1,048,575 rows" in writer("export", query=sql, to=tmp_path / "a.xlsx")["error"]
    assert os.listdir(tmp_path) == []


CELLS = [st.text('a,"\r\n\0=-1', max_size=3), st.integers(), st.floats(allow_nan=False), st.none()]
COLUMN = st.one_of(st.lists(cells, min_size=4, max_size=4) for cells in [*CELLS, st.one_of(CELLS)])


@pytest.mark.simple
@given(st.lists(COLUMN, min_size=1, max_size=3))
def test_writing_whole_columns_gives_what_writing_each_cell_gives(columns):
    table = list(zip(*columns, strict=True))
    with running(Call()):
        assert "".join(csv_batches(table, raw=True)) == "".join(map(csv_line, table))
        guarded = "".join(csv_batches(table, raw=False))
    cells = [cell for row in csv.reader(io.StringIO(guarded, newline="")) for cell in row]
    assert not any(cell.startswith(("=", "\r")) for cell in cells)
