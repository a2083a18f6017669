"""Several files in one call, and the folders that confine them all."""

import pytest

import mcp_sqlite_server

from helpers import serve, write_tree
from sqlite.support import build, column, files, rows


@pytest.fixture
def sales(tmp_path):
    return write_tree(tmp_path, {"sales.csv": "user,amount\n1,2.5\n1,4\n3,1\n"}) / "sales.csv"


def test_a_join_reaches_a_database_and_a_table_file(call, shop, sales, tmp_path):
    old = build(tmp_path / "old.db", "CREATE TABLE users AS SELECT 'cy' AS name")
    sql = """SELECT name, sum(amount) FROM users JOIN s.sales ON user = id
             WHERE name NOT IN "last year".users GROUP BY 1"""
    result = call("query", query=sql, db_path=shop, attach={"s": sales, "last year": old})
    assert result["results"] == [{"name": "ada", "sum(amount)": 6.5}]


def test_importing_is_one_statement(write, sales, tmp_path):
    path = tmp_path / "new.db"
    write(
        "execute",
        query="CREATE TABLE t AS SELECT * FROM s.sales",
        db_path=path,
        attach={"s": sales},
    )
    sql = "ATTACH ? AS s; INSERT INTO t SELECT * FROM s.sales"
    assert write("execute", query=sql, db_path=path, params=[sales])["affected_rows"] == 3
    assert rows(path, "SELECT sum(user), sum(amount), typeof(user) FROM t") == [(10, 15, "integer")]


@pytest.mark.mcp
@pytest.mark.parametrize("tool", ["query", "execute"])
def test_a_bad_attachment_is_named(writer, shop, sales, tmp_path, tool):
    write_tree(tmp_path, {"notes.md": "not a database\n" * 20})
    for sql, attach, error in [
        ("SELECT 1", {"a": tmp_path / "gone.db"}, f"does not exist: {tmp_path}/gone.db"),
        ("SELECT 1", {"a": tmp_path / "notes.md"}, "notes.md is not SQLite"),
        ("SELECT 1", {"main": sales}, "Pick another name"),
        ("SELECT 1", {"a": ""}, "names and paths"),
        ("SELECT 1", {f"a{n}": sales for n in range(11)}, "ten files"),
        ("SELECT * FROM s.sale", {"s": sales}, "Nearest tables: s.sales,"),
        ("SELECT amont FROM s.sales", {"s": sales}, "Nearest columns: amount,"),
    ]:
        assert error in writer(tool, query=sql, db_path=shop, attach=attach)["error"]
    assert not (tmp_path / "gone.db").exists()


@pytest.mark.mcp
def test_a_write_cannot_attach_its_own_file(writer, shop):
    sql = "INSERT INTO orders (total) SELECT total FROM a.orders"
    assert "is main" in writer("execute", query=sql, db_path=shop, attach={"a": shop})["error"]


@pytest.mark.mcp
def test_every_way_to_name_a_file_obeys_folder(tmp_path):
    inside, outside = tmp_path / "inside", tmp_path / "outside"
    for folder in (inside, outside):
        write_tree(folder, {"t.csv": "a\n1\n"})
        build(folder / "a.db", "CREATE TABLE t AS SELECT 1 a")
    (inside / "link").symlink_to(outside)
    (inside / "dangling.db").symlink_to(outside / "new.db")
    before = files(outside)

    def ways_to_name(path):
        here = {"db_path": "a.db"}
        yield "query", {"query": "SELECT 1", "db_path": path}
        yield "execute", {"query": "CREATE TABLE u (a)", "db_path": path}
        yield (
            "create_table",
            {"table_name": "u", "columns": [{"name": "a", "type": ""}], "db_path": path},
        )
        yield "list_tables", {"db_path": path}
        yield "describe_database", {"db_path": path}
        yield "describe_table", {"table_name": "t", "db_path": path}
        yield "find_value", {"value": "1", "db_path": path}
        yield "query", {"query": "SELECT 1", "attach": {"o": path}, **here}
        yield "execute", {"query": "SELECT 1", "attach": {"o": path}, **here}
        yield "execute", {"query": f"ATTACH '{path}' AS o", **here}
        yield "execute", {"query": "attach database ? as o", "params": [path], **here}
        yield "execute", {"query": f"VACUUM INTO '{path}'", **here}
        yield "execute", {"query": "VACUUM main INTO :to", "params": {"to": path}, **here}

    flags = ["--allow-writes", "--folder", inside, "--db-path", outside / "a.db"]
    with serve(mcp_sqlite_server, *flags, cwd=outside) as server:
        assert "outside the allowed folders" in server("list_tables")["error"]
        for path in [
            outside / "a.db",
            "../outside/t.csv",
            "link/a.db",
            "link/no.db",
            "dangling.db",
        ]:
            for tool, arguments in ways_to_name(path):
                error = server(tool, **arguments).get("error", "")
                assert f"is outside the allowed folders: {inside}." in error, (tool, arguments)
        for sql in [
            f"ATTACH '{outside}' || '/a.db' AS o",
            f"ATTACH 'file:{outside}/a.db' AS o",
            f"VACUUM INTO ('{outside}/new.db')",
            f"VACUUM INTO 'file:{outside}/new.db'",
        ]:
            assert "error" in server("execute", query=sql, db_path="a.db"), sql
        assert server("execute", query="VACUUM INTO 'copy.db'", db_path="a.db")["success"]
        both = {"query": "SELECT count(*) FROM t, s.t", "attach": {"s": "t.csv"}}
        assert column(server("query", db_path="copy.db", **both)) == [1]
    assert files(outside) == before and (inside / "copy.db").exists()
