"""Deadlines, cancellation, kills, concurrent calls and the in-memory database."""

import signal
import subprocess

import psutil
import pytest

import mcp_sqlite_server

from helpers import call_cli, command, serve, wait_until
from sqlite.support import ENDLESS, column, dump, files, is_locked, rows

SPIN = f"{ENDLESS} SELECT count(*) FROM n CROSS JOIN users"
# Larger than the page cache, so that part of it reaches the file before any commit.
BIG_WRITE = f"DELETE FROM orders; CREATE TABLE big AS SELECT zeroblob(9000000); {SPIN}"


@pytest.mark.mcp
def test_the_deadline_interrupts_and_rolls_back(shop, tmp_path):
    before = files(tmp_path)
    with serve(mcp_sqlite_server, "--allow-writes", env={"MCP_SQLITE_TIMEOUT": 0.4}) as server:
        for tool, sql, extra in [
            ("query", SPIN, {}),
            ("query", f"{ENDLESS} SELECT i FROM n", {"offset": 2**53}),
            ("execute", BIG_WRITE, {}),
        ]:
            error = server(tool, query=sql, db_path=shop, **extra)["error"]
            assert "Timed out after 0.4 s" in error and "MCP_SQLITE_TIMEOUT" in error
    assert files(tmp_path) == before


@pytest.mark.mcp
@pytest.mark.parametrize(("tool", "sql"), [("query", SPIN), ("execute", BIG_WRITE)])
def test_cancelling_frees_the_database_and_others_are_answered_meanwhile(writer, shop, tool, sql):
    before = dump(shop)
    endless = writer.start(tool, query=sql, db_path=shop)
    wait_until(lambda: is_locked(shop))
    assert column(writer("query", query="SELECT 1")) == [1]
    assert not endless.done()
    endless.cancel()
    wait_until(lambda: not is_locked(shop), seconds=20)  # Sooner than the deadline would.
    assert dump(shop) == before


@pytest.mark.mcp
def test_a_killed_server_leaves_the_data_as_it_was(mcp, writer, shop, tmp_path):
    before, size = dump(shop), shop.stat().st_size
    with serve(mcp_sqlite_server, "--allow-writes") as doomed:
        begun = []
        new = f"CREATE TABLE users AS SELECT zeroblob(9000000); {SPIN}"
        doomed.start("execute", lambda *_: begun.append(1), query=new, db_path=tmp_path / "new.db")
        doomed.start("execute", query=BIG_WRITE, db_path=shop)
        wait_until(lambda: begun and shop.stat().st_size > size)
        doomed.process.kill()
    left = files(tmp_path)
    assert sorted(left) == ["shop.db", "shop.db-journal"]

    assert "was cut off" in mcp("list_tables", db_path=shop)["error"]
    assert files(tmp_path) == left
    assert column(writer("query", query="PRAGMA integrity_check", db_path=shop)) == ["ok"]
    assert dump(shop) == before


@pytest.mark.cli
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_running_statement(shop, number):
    argv = command(mcp_sqlite_server, "query", SPIN, shop)
    with subprocess.Popen(argv, stderr=subprocess.PIPE) as process:
        wait_until(lambda: is_locked(shop))
        cpu_times = psutil.Process(process.pid).cpu_times
        locked_at = cpu_times().user
        wait_until(lambda: cpu_times().user > locked_at + 0.05)  # Well inside the statement.
        process.send_signal(number)
        assert process.communicate(timeout=20)[1] == b""
    assert process.returncode == 128 + number


@pytest.mark.mcp
@pytest.mark.parametrize("name", [":memory:", "new.db"])
def test_concurrent_calls_lose_no_write_and_see_no_half(writer, tmp_path, name):
    where = {"db_path": name if name == ":memory:" else tmp_path / name}
    pair = "CREATE TABLE IF NOT EXISTS pairs (a); INSERT INTO pairs VALUES (1), (-1)"
    first = [writer.start("execute", query=pair, **where) for _ in range(10)]
    assert all(call.result(60).get("success") for call in first)

    halves = "INSERT INTO pairs VALUES (1); INSERT INTO pairs VALUES (-1)"
    asks = [("execute", halves), ("query", "SELECT sum(a) FROM pairs")] * 25
    calls = [writer.start(tool, query=sql, **where) for tool, sql in asks]
    assert all(column(call.result(60)) == [0] for call in calls[1::2])
    assert all(call.result(60).get("success") for call in calls[::2])
    assert column(writer("query", query="SELECT count(*) FROM pairs", **where)) == [70]


@pytest.mark.mcp
def test_memory_lasts_while_the_server_does_and_trades_with_files(writer, shop, tmp_path):
    load = "ATTACH ? AS shop; CREATE TABLE kept AS SELECT name FROM shop.users"
    assert "lost on exit" in writer("execute", query=load, params=[shop])["warnings"][0]
    assert "error" in writer("execute", query="DELETE FROM kept; oops")
    assert column(writer("query", query="SELECT count(*) FROM kept")) == [3]
    assert "no such table" in call_cli("query", query="SELECT * FROM kept")["error"]
    writer("execute", query="VACUUM INTO ?", params=[tmp_path / "saved.db"])
    assert rows(tmp_path / "saved.db", "SELECT count(*) FROM kept") == [(3,)]
