"""A connection is kept between calls, and never shows an old state or holds a lock."""

import shutil

import pytest

from mcp_personal.core.calls import Call, running
from mcp_personal.sqlite.access import reuse
from mcp_personal.sqlite.access.files import FileStamp
from mcp_personal.sqlite.access.reading import read_connection

from helpers import wait_until
from sqlite.support import build, column, files, is_locked, is_open, wait_for_reuse


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("query", {"query": "SELECT * FROM users, orders", "limit": 1}),
        ("query", {"query": "SELECT oops FROM users"}),
        ("query", {"query": "SELECT median(name) FROM users"}),
        ("query", {"query": "SELECT * FROM notes('tea'), boxes"}),
        ("query", {"query": "BEGIN"}),
        ("describe_database", {}),
        ("describe_table", {"table_name": "users", "profile": True}),
        ("find_value", {"value": "a"}),
    ],
)
def test_a_call_leaves_no_lock_and_nothing_for_the_next(writer, shop, tool, arguments):
    wait_for_reuse(writer, shop)
    assert "Internal" not in writer(tool, db_path=shop, **arguments).get("error", "")
    assert not is_locked(shop)
    assert column(writer("query", query="SELECT count(*) FROM users", db_path=shop)) == [3]
    assert not is_locked(shop)


@pytest.mark.mcp
@pytest.mark.parametrize("change", ["written", "copied over", "replaced"])
def test_a_changed_file_is_read_afresh(writer, tmp_path, change):
    """The two files have the same size and the same change counter, which SQLite goes by."""
    path, other = (build(tmp_path / f"{n}.db", f"CREATE TABLE t AS SELECT {n} a") for n in (1, 2))
    wait_for_reuse(writer, path)
    assert column(writer("query", query="SELECT a FROM t", db_path=path)) == [1]
    if change == "written":
        build(path, "DROP TABLE t; CREATE VIEW t AS SELECT 2 a")
    else:
        (shutil.copy if change == "copied over" else shutil.move)(other, path)
    assert column(writer("query", query="SELECT a FROM t", db_path=path)) == [2]


@pytest.mark.mcp
def test_an_attachment_ends_with_its_call(writer, shop, tmp_path):
    other = build(tmp_path / "other.db", "CREATE TABLE t AS SELECT 1")
    wait_for_reuse(writer, shop)
    ask = {"query": "SELECT * FROM o.t", "db_path": shop}
    assert column(writer("query", **ask, attach={"o": other})) == [1]
    assert "no such table" in writer("query", **ask)["error"] and not is_open(writer, other)


@pytest.mark.mcp
def test_a_wal_database_is_not_kept_open(writer, shop, tmp_path):
    build(shop, "PRAGMA journal_mode = WAL")
    wait_until(FileStamp.of(shop).is_settled)
    assert writer("list_tables", db_path=shop)["count"] == 4
    assert not is_open(writer, shop) and list(files(tmp_path)) == ["shop.db"]


@pytest.mark.simple
def test_one_connection_serves_until_it_is_too_old_or_one_too_many(shop, tmp_path, monkeypatch):
    def connection_to(path):
        wait_until(FileStamp.of(path).is_settled)
        with running(Call(served=True)), read_connection(str(path)) as connection:
            return connection

    first = connection_to(shop)
    assert connection_to(shop) is first
    for path in [shutil.copy(shop, tmp_path / f"{n}.db") for n in range(8)]:
        connection_to(path)
    assert len(reuse.IDLE_CONNECTIONS) == 8 and connection_to(shop) is not first
    monkeypatch.setattr(reuse, "IDLE_CONNECTION_SECONDS", 0)
    reuse.close_old_connections()
    assert not reuse.IDLE_CONNECTIONS
