"""No statement sent to `query` changes a byte or makes a file, in either mode."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_personal.sqlite.access.files import FileStamp

from helpers import wait_until, write_tree
from sqlite.support import SHOP, build, column, files, is_locked, rows, wait_for_reuse

WRITES = [
    "INSERT INTO users (name) VALUES ('eve')",
    "REPLACE INTO users (id, name) VALUES (1, 'eve') RETURNING *",
    "UPDATE users SET email = 'x'",
    "WITH gone AS (SELECT 1) DELETE FROM orders RETURNING id",
    "CREATE TABLE t (a)",
    "CREATE TEMP TABLE t AS SELECT 1",
    "CREATE TABLE IF NOT EXISTS users (a)",
    "CREATE VIRTUAL TABLE temp.t USING fts5(a)",
    "CREATE TRIGGER t AFTER INSERT ON users BEGIN DELETE FROM orders; END",
    "ALTER TABLE users ADD COLUMN age",
    "DROP TABLE orders",
    "INSERT INTO notes (notes) VALUES ('rebuild')",
    "DELETE FROM boxes",
    "ANALYZE",
    "REINDEX",
    "BEGIN EXCLUSIVE",
    "SAVEPOINT s",
    "VACUUM",
    "VACUUM INTO '{folder}/copy.db'",
    "ATTACH '{folder}/new.db' AS new",
    "ATTACH 'file:{folder}/shop.db?mode=rw' AS again",
    "PRAGMA user_version = 7",
    "PRAGMA main.application_id(7)",
    "PRAGMA journal_mode = WAL",
    'PRAGMA "Query_Only" = OFF',
    "PRAGMA writable_schema = ON",
    "PRAGMA hard_heap_limit = 1",
    "PRAGMA wal_checkpoint",
    "PRAGMA incremental_vacuum",
    "PRAGMA optimize",
    "EXPLAIN PRAGMA query_only = OFF",
    "SELECT * FROM pragma_optimize",
]
ATTACHED_WRITES = [
    "DELETE FROM o.orders",
    "CREATE TABLE o.t (a)",
    "DROP VIEW o.spending",
    "PRAGMA o.user_version = 7",
    "ANALYZE o",
    "VACUUM o",
    "DETACH o",
]

pytestmark = pytest.mark.mcp


@pytest.fixture(params=["read-only", "write mode"])
def either(request, mcp, writer):
    return mcp if request.param == "read-only" else writer


@pytest.fixture(params=["DELETE", "WAL"])
def database(request, tmp_path):
    return build(tmp_path / "shop.db", f"PRAGMA journal_mode = {request.param}; {SHOP}")


def test_every_write_is_refused_and_leaves_no_trace(either, database, tmp_path):
    before = files(tmp_path)
    for sql in WRITES:
        result = either("query", query=sql.format(folder=tmp_path), db_path=database)
        assert "query only reads" in result.get("error", ""), (sql, result)
        assert files(tmp_path) == before, sql


def test_a_reused_connection_refuses_every_write(writer, shop, tmp_path):
    before = files(tmp_path)
    for sql in WRITES:
        wait_for_reuse(writer, shop)
        result = writer("query", query=sql.format(folder=tmp_path), db_path=shop)
        assert "query only reads" in result.get("error", ""), (sql, result)
        assert files(tmp_path) == before and not is_locked(shop), sql


def test_every_write_to_an_attached_database_is_refused(writer, database, tmp_path):
    """The main database is empty, so a table's name means the attached one's."""
    ask = {"db_path": build(tmp_path / "main.db", "VACUUM"), "attach": {"o": database}}
    before = files(tmp_path)
    for sql in [*WRITES, *ATTACHED_WRITES]:
        result = writer("query", query=sql.format(folder=tmp_path), **ask)
        assert "query only reads" in result.get("error", "") or "TRIGGER" in sql, (sql, result)
        assert "error" in result and files(tmp_path) == before, sql
    for sql in ATTACHED_WRITES[:-2]:
        assert "Attached files never are" in writer("execute", query=sql, **ask)["error"], sql
        assert files(tmp_path) == before, sql


def test_a_table_file_changes_neither_on_disk_nor_in_memory(writer, shop, tmp_path):
    path = write_tree(tmp_path, {"users.csv": "id,name\n1,ada\n"}) / "users.csv"
    before = files(tmp_path)
    wait_until(FileStamp.of(path).is_settled)  # From then on, one copy in memory serves every call.
    for sql in ["DELETE FROM o.users", "DROP TABLE o.users", "PRAGMA o.user_version = 7"]:
        direct = {"query": sql.replace("o.", ""), "db_path": path}
        attached = {"query": sql, "db_path": shop, "attach": {"o": path}}
        assert "query only reads" in writer("query", **direct)["error"]
        assert "query only reads" in writer("query", **attached)["error"]
        assert "never changed" in writer("execute", **direct)["error"]
        assert "Attached files never are" in writer("execute", **attached)["error"]
    assert "already exists" in writer("execute", query="VACUUM INTO ?", params=[path])["error"]
    assert column(writer("query", query="SELECT name FROM users", db_path=path)) == ["ada"]
    assert files(tmp_path) == before


def test_generated_statements_leave_no_trace(either, database, tmp_path):
    before = files(tmp_path)
    pragmas = st.builds(
        "PRAGMA {}{}{}".format,
        st.sampled_from(["", "main.", "temp."]),
        st.sampled_from([name for (name,) in rows(":memory:", "PRAGMA pragma_list")]),
        st.sampled_from(["", " = 0", " = 1", "(2)", " = wal", "(users)", " = TRUNCATE"]),
    )
    statements = st.builds(
        lambda prefix, sql, gap, case: prefix + case(sql).replace(" ", gap),
        st.sampled_from(["", "-- SELECT\n", "/* ; */", ";", "EXPLAIN ", "WITH a AS (SELECT 1) "]),
        st.sampled_from([sql.format(folder=tmp_path) for sql in WRITES]) | pragmas,
        st.sampled_from([" ", "\n", "/**/"]),
        st.sampled_from([str, str.lower]),
    )

    @settings(max_examples=50)
    @given(statements, st.sampled_from(["", ";", " -- x", "; DELETE FROM orders"]))
    def check(sql, suffix):
        result = either("query", query=sql + suffix, db_path=database)
        assert "Internal error" not in result.get("error", "")
        assert files(tmp_path) == before

    check()
    assert column(either("query", query="SELECT count(*) FROM users", db_path=database)) == [3]


def test_the_memory_database_is_read_only_too(writer):
    writer("execute", query="CREATE TABLE guarded AS SELECT 1 AS a")
    for sql in ["DELETE FROM guarded", "DROP TABLE guarded", "PRAGMA user_version = 1"]:
        assert "query only reads" in writer("query", query=sql)["error"]
    assert column(writer("query", query="SELECT a FROM guarded")) == [1]


@pytest.mark.parametrize("tool", ["query", "execute"])
@pytest.mark.parametrize("function", ["load_extension", "FTS3_TOKENIZER"])
def test_functions_that_load_code_are_off(writer, shop, tool, function):
    error = writer(tool, query=f"SELECT {function}('simple')", db_path=shop)["error"]
    assert error.startswith(function.lower()) and "is turned off" in error
