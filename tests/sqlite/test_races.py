"""Real servers that race to create a file, or are stopped in the middle of a write."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

import mcp_sqlite_server

from helpers import command, environment, serve, wait_until
from sqlite.support import ENDLESS, SHOP, build, connect, files, is_open, numbers, rows

pytestmark = pytest.mark.mcp

# Larger than the page cache, so that part of it reaches the file before any commit.
ENDLESS_WRITE = f"""DELETE FROM orders; CREATE TABLE big AS SELECT zeroblob(9000000);
    {ENDLESS} SELECT max(i) FROM n"""
LARGE_TABLE = f"CREATE TABLE big AS {numbers(8000)} SELECT zeroblob(4000) FROM n"


def rounds(quick, slow):
    return pytest.mark.parametrize("count", [quick, pytest.param(slow, marks=pytest.mark.slow)])


@pytest.fixture(scope="module")
def rival():
    with serve(mcp_sqlite_server, "--allow-writes") as session:
        yield session


@contextmanager
def writing(how, sql, path):
    """A process that runs `sql`, and is stopped when the block ends.

    `how` is "stdin" to close a server's input, a signal's name for a command, or that name and
    "served" for a server.
    """
    words = [] if how == "stdin" or how.endswith("served") else ["execute", sql, path]
    with subprocess.Popen(
        command(mcp_sqlite_server, "--allow-writes", *words),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment(),
    ) as process:
        try:
            if not words:
                request_execute(process, {"query": sql, "db_path": str(path)})
            yield process
            if how == "stdin":
                process.stdin.close()
            else:
                process.send_signal(getattr(signal, how.split()[0]))
            process.wait(timeout=60)
        finally:
            process.kill()


def request_execute(process, arguments):
    def send(**message):
        process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        process.stdin.flush()

    client = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    send(id=1, method="initialize", params={"protocolVersion": "2025-06-18", **client})
    process.stdout.readline()
    send(method="notifications/initialized")
    send(id=2, method="tools/call", params={"name": "execute", "arguments": arguments})


@rounds(40, 400)
def test_two_servers_that_create_one_database_keep_both_writes(writer, rival, tmp_path, count):
    sql = "CREATE TABLE IF NOT EXISTS t (a); INSERT INTO t VALUES (?)"
    for number in range(count):
        path = tmp_path / f"{number}.db"
        first = writer.start("execute", query=sql, params=[1], db_path=path)
        time.sleep(number % 4 / 1000)
        results = [rival("execute", query=sql, params=[2], db_path=path), first.result(60)]
        assert all(result.get("success") for result in results), results
        assert str(results).count("was created") == 1
        assert rows(path, "SELECT a FROM t ORDER BY a") == [(1,), (2,)]
    assert len(os.listdir(tmp_path)) == count


@rounds(10, 100)
def test_of_two_copies_to_one_name_one_is_refused(writer, rival, tmp_path, count):
    sources = [build(tmp_path / f"from{n}.db", f"CREATE TABLE t AS SELECT {n}") for n in (0, 1)]
    for number in range(count):
        ask = {"query": "VACUUM INTO ?", "params": [tmp_path / f"{number}.db"]}
        first = writer.start("execute", **ask, db_path=sources[0])
        second = rival("execute", **ask, db_path=sources[1])
        errors = [result.get("error") for result in (first.result(60), second)]
        winner = errors.index(None)
        assert "already exists" in errors[1 - winner]
        assert rows(tmp_path / f"{number}.db", "SELECT * FROM t") == [(winner,)]


def test_a_database_that_another_program_creates_meanwhile_gets_the_write(writer, shop, tmp_path):
    """The call waits on a locked attachment, after it has seen that its own file is missing."""
    path = tmp_path / "new.db"
    sql = "CREATE TABLE ours (a); ATTACH ? AS s; INSERT INTO ours SELECT id FROM s.users"
    with connect(shop) as blocker:
        blocker.execute("BEGIN EXCLUSIVE")
        call = writer.start("execute", query=sql, params=[shop], db_path=path)
        wait_until(lambda: call.done() or is_open(writer, shop))
        build(path, "CREATE TABLE theirs AS SELECT 1")
    assert call.result(60)["affected_rows"] == 3
    assert rows(path, "SELECT count(*) FROM ours, theirs") == [(3,)]


def test_the_log_of_a_deleted_database_does_not_reach_a_new_one(writer, tmp_path):
    old = build(tmp_path / "old.db", "PRAGMA journal_mode = WAL")
    with connect(old) as connection:
        connection.executescript(SHOP)
        shutil.copy(f"{old}-wal", tmp_path / "new.db-wal")
    writer("execute", query="CREATE TABLE t (a)", db_path=tmp_path / "new.db")
    assert rows(tmp_path / "new.db", "SELECT name FROM sqlite_schema") == [("t",)]


def test_what_a_kill_left_long_ago_is_cleared_away(writer, tmp_path):
    old, recent = (tmp_path / f".mcp-sqlite-partial-{n}" for n in (1, 2))
    for path in (old, recent):
        path.touch()
    os.utime(old, (0, 0))
    writer("execute", query="CREATE TABLE t (a)", db_path=tmp_path / "new.db")
    assert sorted(os.listdir(tmp_path)) == [recent.name, "new.db"]


@pytest.mark.parametrize(
    ("how", "count"),
    [
        ("stdin", 1),
        ("SIGTERM", 1),
        *(pytest.param(how, 5, marks=pytest.mark.slow) for how in ("stdin", "SIGTERM served")),
        *(pytest.param(how, 15, marks=pytest.mark.slow) for how in ("SIGTERM", "SIGHUP")),
    ],
)
def test_a_stop_during_a_large_write_leaves_no_journal(shop, tmp_path, how, count):
    before = files(tmp_path)
    for _ in range(count):
        with writing(how, ENDLESS_WRITE, shop):
            wait_until(lambda: shop.stat().st_size > len(before["shop.db"]))
        assert os.listdir(tmp_path) == ["shop.db"]
        assert rows(shop, "SELECT count(*) FROM orders") == [(3,)]
        assert shop.stat().st_size == len(before["shop.db"])


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return build(tmp_path_factory.mktemp("large") / "large.db", LARGE_TABLE)


@pytest.mark.parametrize("making", ["copy", "creation"])
@pytest.mark.parametrize(
    ("how", "count"),
    [
        ("SIGKILL", 1),
        *(pytest.param(how, 8, marks=pytest.mark.slow) for how in ("SIGKILL", "SIGTERM")),
        pytest.param("stdin", 2, marks=pytest.mark.slow),
    ],
)
def test_a_stop_leaves_the_whole_new_file_or_none(large, tmp_path, making, how, count):
    for number in range(count):
        folder = tmp_path / str(number)
        folder.mkdir()
        path = folder / "new.db"
        work = (f"VACUUM INTO '{path}'", large) if making == "copy" else (LARGE_TABLE, path)
        with writing(how, *work) as process:
            while not os.listdir(folder):  # Sleeping could miss the whole write.
                assert process.poll() is None or path.exists()
            time.sleep(number * 0.01)
        if path.exists():
            assert rows(path, "SELECT count(*) FROM big, pragma_integrity_check") == [(8000,)]
        if how != "SIGKILL":
            assert os.listdir(folder) in ([], ["new.db"])
        shutil.rmtree(folder)
