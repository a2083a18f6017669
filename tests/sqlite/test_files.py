"""Paths, new files, WAL, permissions and other programs' locks."""

import os
from pathlib import PurePosixPath, PureWindowsPath

import pytest

import mcp_sqlite_server
from mcp_personal.sqlite.access.files import sqlite_file_uri

from helpers import call_function, serve, unprivileged, wait_until
from sqlite.support import SHOP, build, column, connect, files, is_open, rows

COUNT = "SELECT count(*) FROM users"
CREATE = "CREATE TABLE t (a); INSERT INTO t VALUES (1)"


@pytest.fixture
def wal(tmp_path):
    return build(tmp_path / "wal.db", f"PRAGMA journal_mode = WAL; {SHOP}")


@pytest.fixture(scope="module")
def limited():
    """A server in write mode that file permissions apply to."""
    with serve(mcp_sqlite_server, "--allow-writes", prefix=unprivileged()) as session:
        yield session


def test_a_missing_path_is_an_error_and_creates_nothing(call, tmp_path):
    assert "does not exist" in call("query", query="SELECT 1", db_path=tmp_path / "x.db")["error"]
    assert files(tmp_path) == {}


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("query", {"query": "SELECT count(*) FROM sqlite_schema"}),
        ("execute", {"query": CREATE}),
        ("list_tables", {}),
        ("describe_database", {}),
        ("find_value", {"value": "ada"}),
        ("describe_table", {"table_name": "users"}),
    ],
)
def test_a_bad_path_gets_its_cause(writer, shop, tmp_path, tool, arguments):
    (tmp_path / "notes.md").write_text("not a database\n" * 20)
    (tmp_path / "byte").write_text("\n")
    (tmp_path / "cut.db").write_bytes(shop.read_bytes()[:5000])
    os.mkfifo(tmp_path / "pipe")
    for name, cause in {
        ".": "is a folder",
        "pipe": "not a regular file",
        "notes.md": "is not SQLite",
        "byte": "is not SQLite",
        "cut.db": "is damaged",
        "no/such.db": "does not exist",
    }.items():
        assert cause in writer(tool, **arguments, db_path=tmp_path / name).get("error", ""), name


@pytest.mark.mcp
@pytest.mark.parametrize("name", ["a b.db", "a?mode=rwc", "a#b", "100%41", "é", ":memory:", "a'\n"])
def test_a_path_is_a_path(writer, tmp_path, name):
    assert "was created" in writer("execute", query=CREATE, db_path=tmp_path / name)["warnings"][0]
    assert column(writer("query", query="SELECT a FROM t", db_path=tmp_path / name)) == [1]
    assert list(files(tmp_path)) == [name]


@pytest.mark.simple
@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PurePosixPath("/a b/é?.db"), "file:///a%20b/%C3%A9%3F.db?vfs=unix"),
        (PurePosixPath("/caf\udce9"), "file:///caf%E9?vfs=unix"),
        (PureWindowsPath(r"C:\a b\c#.db"), "file:///C:/a%20b/c%23.db?vfs=win32"),
        (PureWindowsPath(r"\\nas\share\a.db"), "file:////nas/share/a.db?vfs=win32"),
        (PureWindowsPath(r"\\?\UNC\nas\share\a.db"), "file:////nas/share/a.db?vfs=win32"),
        (PureWindowsPath(r"\\?\C:\a.db"), "file:///C:/a.db?vfs=win32"),
    ],
)
def test_a_uri_never_has_a_host(path, uri):
    assert sqlite_file_uri(path) == uri


def test_create_makes_a_new_file(write, tmp_path):
    write("execute", query=f"PRAGMA user_version = 3; {CREATE}", db_path=tmp_path / "new.db")
    assert rows(tmp_path / "new.db", "SELECT * FROM t, pragma_user_version") == [(1, 3)]


@pytest.mark.mcp
@pytest.mark.parametrize(
    "sql", [f"{CREATE}; oops", "INSERT INTO t VALUES (1)", "DROP TABLE IF EXISTS t", "VACUUM"]
)
def test_a_write_that_creates_nothing_leaves_no_file(writer, tmp_path, sql):
    assert "does not exist" in writer("execute", query=sql, db_path=tmp_path / "new.db")["error"]
    assert files(tmp_path) == {}


@pytest.mark.mcp
def test_a_mistyped_database_is_not_backed_up(writer, tmp_path):
    ask = {"query": "VACUUM INTO ?", "params": [tmp_path / "copy.db"]}
    assert "does not exist" in writer("execute", **ask, db_path=tmp_path / "typo.db")["error"]
    assert files(tmp_path) == {}


@pytest.mark.mcp
def test_a_dry_run_leaves_no_file(writer, tmp_path):
    result = writer("execute", query=CREATE, db_path=tmp_path / "new.db", dry_run=True)
    assert "would be created" in result["warnings"][0]
    assert files(tmp_path) == {}


@pytest.mark.mcp
def test_a_replaced_file_is_read_afresh(mcp, shop, tmp_path):
    assert mcp("list_tables", db_path=shop)["count"] == 4
    build(tmp_path / "other.db", CREATE).replace(shop)
    assert mcp("list_tables", db_path=shop)["tables"] == ["t"]


@pytest.mark.mcp
@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_only_another_programs_committed_rows_show(writer, shop, mode):
    with connect(shop) as other:
        other.executescript(f"PRAGMA journal_mode = {mode}; DELETE FROM users WHERE id = 3")
        other.executescript("BEGIN; DELETE FROM users")
        assert column(writer("query", query=COUNT, db_path=shop)) == [2]
        other.execute("COMMIT")
        assert column(writer("query", query=COUNT, db_path=shop)) == [0]


@pytest.mark.mcp
def test_a_wal_left_by_a_crash_is_read_and_not_merged(mcp, wal, tmp_path_factory):
    crashed = tmp_path_factory.mktemp("crashed")
    with connect(wal) as other:
        other.execute("DELETE FROM users WHERE id = 3")
        before = files(wal.parent)
    for name, content in before.items():
        (crashed / name).write_bytes(content)
    assert column(mcp("query", query=COUNT, db_path=crashed / "wal.db")) == [2]
    assert all(files(crashed)[name] == before[name] for name in ("wal.db", "wal.db-wal"))


@pytest.mark.mcp
@pytest.mark.slow
def test_a_lock_is_waited_for_then_named(writer, shop):
    with connect(shop) as other:
        other.execute("BEGIN EXCLUSIVE")
        calls = [writer.start(tool, query=COUNT, db_path=shop) for tool in ("query", "execute")]
        assert all("database is locked" in call.result(60)["error"] for call in calls)
        waiting = writer.start("query", query=COUNT, db_path=shop)
        assert column(writer("query", query="SELECT 1")) == [1]
    assert column(waiting.result(60)) == [3]


@pytest.mark.mcp
@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
@pytest.mark.parametrize("sealed", ["file", "folder"])
def test_what_cannot_be_written_can_be_read(limited, shop, tmp_path, journal, sealed):
    build(shop, f"PRAGMA journal_mode = {journal}")
    before = files(tmp_path)
    (shop if sealed == "file" else tmp_path).chmod(0o555)
    assert column(limited("query", query=COUNT, db_path=shop)) == [3]
    assert files(tmp_path) == before
    assert "writable" in limited("execute", query="DELETE FROM orders", db_path=shop)["error"]


@pytest.mark.mcp
def test_a_live_wal_in_a_read_only_folder_shows_its_newest_rows(limited, wal, tmp_path):
    with connect(wal) as other:
        other.execute("DELETE FROM users WHERE id = 3")
        tmp_path.chmod(0o555)
        assert column(limited("query", query=COUNT, db_path=wal)) == [2]


@pytest.mark.mcp
def test_a_read_with_no_locks_owns_up_to_a_write_meanwhile(limited, wal, shop, tmp_path):
    """The call waits on a locked attachment, with the sealed file open."""
    wal.chmod(0o444)
    with connect(shop) as blocker:
        blocker.execute("BEGIN EXCLUSIVE")
        call = limited.start("query", query=COUNT, db_path=wal, attach={"s": shop})
        wait_until(lambda: call.done() or is_open(limited, shop))
        wal.chmod(0o644)
        build(wal, "DELETE FROM users")
    assert "changed while it was being read" in call.result(60)["error"]


@pytest.mark.simple
def test_a_file_is_created_where_there_are_no_hard_links(tmp_path, monkeypatch):
    def link_as_on_fat(*_):
        raise PermissionError

    monkeypatch.setenv("MCP_SQLITE_ALLOW_WRITES", "true")
    monkeypatch.setattr(os, "link", link_as_on_fat)
    assert call_function("execute", query=CREATE, db_path=tmp_path / "new.db")["success"]
    assert os.listdir(tmp_path) == ["new.db"]
    assert rows(tmp_path / "new.db", "SELECT a FROM t") == [(1,)]


@pytest.mark.mcp
def test_an_unreadable_file_is_named(limited, shop):
    shop.chmod(0)
    assert f"permissions of {shop}" in limited("list_tables", db_path=shop)["error"]
