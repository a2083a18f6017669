"""A large or hostile table file costs one call, and a few rows cost what is asked for."""

import io
import sys

import pytest

import mcp_sqlite_server
from mcp_personal.documents.markdown import sections_markdown
from mcp_personal.documents.readers.delimited import read_csv, read_csv_rows

from helpers import call_function, serve, write_tree
from sqlite.support import table
from tables.workbooks import ods_row, write_ods


def long_csv(rows):
    return "Title\n\nid,name\n" + "".join(f"{n},name {n}\n" for n in range(4, rows + 1))


@pytest.mark.simple
def test_rows_after_those_asked_for_are_not_parsed():
    data = (long_csv(5_000) + '1,"never closed\n').encode()
    contents = read_csv_rows(io.BytesIO(data), range(100, 103), 10_000)
    assert list(contents.sections[0].passages[1].rows) == [3, 100, 101, 102]
    assert not contents.problems and read_csv(data).problems


@pytest.mark.simple
def test_the_start_of_a_long_file_reads_as_in_the_whole():
    data = (long_csv(60) + "\nwho,age\n" + "Zoë,4\n" * 900).encode("cp1252")
    start = sections_markdown(read_csv_rows(io.BytesIO(data), range(1, 10**9), 2_000).sections)
    whole = sections_markdown(read_csv(data).sections)
    assert 2_000 < len(start) < len(whole) / 2 and whole.startswith(start)


@pytest.mark.simple
def test_a_timeout_while_loading_does_not_advise_a_smaller_query(tmp_path, monkeypatch):
    path = write_ods(tmp_path / "t.ods", t=ods_row("a", "b") + ods_row(1, 2, repeats=250_000))
    monkeypatch.setenv("MCP_SQLITE_TIMEOUT", "0.05")
    error = call_function("query", query="SELECT * FROM t LIMIT 1", db_path=path)["error"]
    assert "while loading" in error and "MCP_SQLITE_TIMEOUT" in error and "less" not in error


@pytest.mark.slow
@pytest.mark.mcp
def test_a_small_file_that_exhausts_memory_costs_one_call(tmp_path):
    heads = ",".join(f"c{n}" for n in range(1_999))
    files = {"wide.csv": f"{heads}\n" * 3 + "1,2\n" * 900_000, "t.csv": long_csv(250_000)}
    write_tree(tmp_path, files)
    environment = {"MCP_WORKER_MB": "100", "MCP_SQLITE_TIMEOUT": "120"}
    with serve(mcp_sqlite_server, env=environment) as server:
        error = server("list_tables", db_path=tmp_path / "wide.csv")["error"]
        assert "MCP_WORKER_MB" in error or sys.platform != "linux"
        assert server.process.memory_info().rss < 300e6
        assert table(server, tmp_path / "t.csv", "SELECT max(id) FROM t")[0][1] == [250_000]
