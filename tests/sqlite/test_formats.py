"""Rows as lists and as CSV, and the command line's export."""

import csv
import io
import json
import subprocess

import pytest

import mcp_sqlite_server

from helpers import command, run_cli, size_of
from sqlite.support import ENDLESS, numbers

AWKWARD_ROW = """SELECT 'a,"b"' || char(10) AS "x,y", NULL n, '' e, 1.5 r, x'00ff' b, 'é' n"""


def export(sql, *flags, **options):
    return run_cli(mcp_sqlite_server, "query", sql, "--format", "csv", *flags, **options)


def test_rows_are_lists(call, shop):
    assert call("query", query="SELECT * FROM spending", db_path=shop, format="rows") == {
        "results": [["ada", 15], ["bob", 7]],
        "row_count": 2,
        "columns": ["name", "spent"],
    }


def test_csv_tells_null_from_empty_text(call):
    assert call("query", query=AWKWARD_ROW, format="csv") == {
        "csv": '"x,y",n,e,r,b,n:1\n"a,""b""\n",,"",1.5,AP8=,é\n',
        "row_count": 1,
    }


@pytest.mark.mcp
def test_csv_pages_fit_the_budget_and_cover_every_row(mcp):
    ask = {"query": f"{numbers(5000)} SELECT i, 'a\"b\n' FROM n", "format": "csv", "limit": 0}
    pages = [mcp("query", **ask)]
    while "next_offset" in pages[-1]:
        pages.append(mcp("query", **ask, offset=pages[-1]["next_offset"]))
    assert len(pages) > 1 and all(size_of(p) <= 40_000 and "warnings" not in p for p in pages)
    found = [row for page in pages for row in list(csv.reader(io.StringIO(page["csv"])))[1:]]
    assert found == [[str(i), 'a"b\n'] for i in range(1, 5001)]


@pytest.mark.cli
def test_an_export_has_every_row_unless_a_limit_is_given():
    sql = f"{numbers(1500)} SELECT i FROM n"
    whole, part = export(sql), export(sql, "--limit", "1000", "--offset", "1")
    assert (whole.stdout.split(), whole.stderr) == (["i", *map(str, range(1, 1501))], "")
    assert part.stdout.split()[1:] == list(map(str, range(2, 1002)))
    assert "--offset 1001" in part.stderr
    assert json.loads(export(sql, "--json").stdout)["row_count"] == 1000


@pytest.mark.cli
def test_an_export_streams_and_ends_quietly_when_the_reader_does():
    argv = command(mcp_sqlite_server, "query", f"{ENDLESS} SELECT i FROM n", "--format", "csv")
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(6) == b"i\n1\n2\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait(30)) == (b"", 0)


@pytest.mark.cli
def test_an_export_keeps_formulas_as_text_unless_raw():
    sql = """SELECT '=1+1' AS "@a", '+49 30' b, '-x' c, '-5' d, -5 e"""
    safe, raw = export(sql), export(sql, "--raw")
    assert safe.stdout == "'@a,b,c,d,e\n'=1+1,'+49 30,'-x,-5,-5\n" and "--raw" in safe.stderr
    assert (raw.stdout, raw.stderr) == ("@a,b,c,d,e\n=1+1,+49 30,-x,-5,-5\n", "")


@pytest.mark.cli
@pytest.mark.parametrize(
    "sql", ["SELECT oops", f"{numbers(9)} SELECT json(iif(i < 9, i, '[')) FROM n"]
)
def test_a_failed_export_says_so_outside_the_csv(sql):
    done = export(sql)
    assert done.returncode == 1 and "error" in done.stderr and "error" not in done.stdout
