"""The server's options, its tool list and what a terminal shows."""

import json

import pytest

import mcp_sqlite_server

from helpers import on_terminal, run_cli, serve
from sqlite.support import column, rows


def shown(*args):
    return on_terminal(mcp_sqlite_server, *args).removeprefix("\r\x1b[K").splitlines()


@pytest.mark.mcp
def test_db_path_sets_the_default_and_may_be_relative(shop, tmp_path):
    with serve(
        mcp_sqlite_server, "--db-path", "~/shop.db", env={"HOME": tmp_path}, cwd=tmp_path
    ) as server:
        assert "database is ~/shop.db. Writing is off." in server.client.instructions
        for where in [{}, {"db_path": ""}, {"db_path": "shop.db"}]:
            assert column(server("query", query="SELECT count(*) FROM users", **where)) == [3]
        assert server("list_tables", db_path=":memory:")["tables"] == []


@pytest.mark.cli
@pytest.mark.parametrize(
    ("before", "after", "variable", "left"),
    [
        (["--allow-writes"], [], "", 0),
        ([], ["--allow-writes"], "", 0),
        ([], [], "TRUE", 0),
        ([], [], "false", 3),
    ],
)
def test_ways_to_turn_writing_on(shop, before, after, variable, left):
    words = [*before, "execute", "DELETE FROM orders", shop, *after]
    run_cli(mcp_sqlite_server, *words, env={"MCP_SQLITE_ALLOW_WRITES": variable})
    assert rows(shop, "SELECT count(*) FROM orders") == [(left,)]


@pytest.mark.cli
def test_a_named_database_beats_the_default(shop):
    done = run_cli(mcp_sqlite_server, "--db-path", "missing.db", "list-tables", shop)
    assert json.loads(done.stdout)["count"] == 4


@pytest.mark.mcp
def test_the_tool_list_is_small_and_honest(writer):
    tools = writer.tools()
    assert sum(len(tool.model_dump_json(exclude_none=True)) for tool in tools) < 14_000
    assert all(len(tool.description) < 1_200 for tool in tools)
    changing = [tool for tool in tools if not tool.annotations.read_only_hint]
    destructive = {tool.name: tool.annotations.destructive_hint for tool in changing}
    assert destructive == {"execute": True, "create_table": False, "export": False}


@pytest.mark.cli
def test_a_terminal_gets_an_aligned_table():
    sql = "SELECT '日本語' a, NULL b UNION ALL SELECT 'x' || char(10), x'00ff'"
    assert shown("query", sql) == [
        "a       b",
        "------  ---------",
        "日本語  NULL",
        r"x\n     <2 bytes>",
        "(2 rows)",
    ]


@pytest.mark.cli
def test_every_command_has_a_readable_form(shop):
    assert shown("list-tables", shop)[-2:] == ["users", "spending (view)"]
    described = shown("describe-table", "orders", shop)
    assert described[2].split() == ["id", "INTEGER", "False", "NULL", "True"]
    assert described[-1] == "CREATE INDEX by_user ON orders (user_id);"
    insert = "INSERT INTO users (name) VALUES ('eve') RETURNING name"
    assert shown("execute", insert, shop, "--allow-writes", "--dry-run") == [
        "name",
        "----",
        "eve",
        "1 row would change, last insert id 4",
    ]
    columns = '[{"name": "a", "type": "TEXT"}]'
    created = shown("create-table", "t", columns, shop, "--allow-writes")
    assert created == ['CREATE TABLE "t" ("a" TEXT);']
