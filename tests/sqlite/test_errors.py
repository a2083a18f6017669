"""Every failure names its cause and the next step."""

import itertools
import resource
from functools import partial

import pytest

import mcp_sqlite_server

from helpers import call_function, run_cli
from sqlite.support import build, column, connect, dump, files


@pytest.mark.mcp
@pytest.mark.parametrize("tool", ["query", "execute"])
@pytest.mark.parametrize(
    ("sql", "advice"),
    [
        ("SELECT * FROM user", "no such table: user. Nearest tables: users,"),
        ("SELECT * FROM main.ORDRES", "Nearest tables: orders,"),
        ("SELECT * FROM spend", "Nearest tables: spending,"),
        ("SELECT nmae FROM users", "no such column: nmae. Nearest columns: name,"),
        ("SELECT o.totl FROM users JOIN [orders] o", "Nearest columns: total,"),
        ("INSERT INTO users (mail) VALUES (1)", "Nearest columns: email,"),
        ("SELECT nothing_here", "Check its spelling"),
        ("PRAGMA table_infos(users)", "no such pragma: table_infos. Nearest: table_info,"),
        ("PRAGMA user_versoin = 1", "Nearest: user_version,"),
        ("SELEC 1", "syntax error. Check the SQL against SQLite 3."),
        ("SELECT x.name FROM users u", "check the table name or alias"),
        ("SELECT id FROM users, orders", "table's name or alias"),
        ("SELECT soundalike('a')", "pragma_function_list"),
        ("SELECT now()", "date('now'"),
        ("SELECT date_trunc('month', 1)", "strftime"),
        ("SELECT extract(year FROM name) FROM users", "strftime"),
        ("SELECT date() - INTERVAL '7' DAY", "'-7 days'"),
        ("SELECT TOP 3 * FROM users", "SQLite has LIMIT"),
        ("SELECT 1 FROM users WHERE name ILIKE 'a'", "SQLite has LIKE"),
        ("SELEC 'select top 3 ilike it'", "Check the SQL"),
        ("SHOW TABLES", "call describe_database"),
        (".schema", "Call describe_database"),
        (".tables", "Call describe_database"),
        (".import --csv a.csv t", "give execute attach"),
        (".mode csv", "Pass format"),
        (".backup b.db", "VACUUM INTO"),
        (".timer on", ".timer is a command of the sqlite3 shell"),
        ("SELECT * FROM sales-2024", "in double quotes"),
        ("SELECT median(id) OVER () FROM users", "Use GROUP BY"),
        pytest.param("SELECT 1" + ", 1" * 2000, "a limit of SQLite", id="too many columns"),
        ("SELECT :a, ?", "Pass params as a list"),
        ("SELECT 'open", "unrecognized token"),
        (" -- nothing\n;", "holds no statement"),
        ("SELECT ?", "Pass params as a list"),
    ],
)
def test_a_mistake_gets_advice(writer, shop, tool, sql, advice):
    assert advice in writer(tool, query=sql, db_path=shop)["error"]


def test_describe_table_offers_the_nearest_names(call, shop):
    result = call("describe_table", table_name="order", db_path=shop)
    assert "no such table: order. Nearest tables: orders," in result["error"]


def test_a_forgotten_db_path_is_pointed_out(call):
    assert "db_path" in call("query", query="SELECT * FROM users")["error"]
    assert "db_path" in call("list_tables")["warnings"][0]


def test_query_takes_one_statement(call):
    assert "one statement, not 2" in call("query", query="SELECT 1; SELECT 2")["error"]


@pytest.mark.mcp
def test_a_misspelt_name_in_double_quotes_does_not_pass_for_text(writer, shop):
    result = writer("query", query='SELECT "nmae" FROM users LIMIT 1', db_path=shop)
    assert column(result) == ["nmae"]
    assert "Nearest columns: name," in result["warnings"][0]

    before = dump(shop)
    result = writer("execute", query="""DELETE FROM users WHERE "nmae" != 'ada'""", db_path=shop)
    assert "Nearest columns: name," in result["error"]
    assert dump(shop) == before


@pytest.mark.mcp
@pytest.mark.parametrize(
    "sql",
    [
        "PRAGMA foreign_key_list({})",
        'pragma main.foreign_key_list = "{}";',
        "SELECT * FROM pragma_foreign_key_list('{}')",
    ],
)
def test_an_empty_pragma_tells_a_misspelt_table_from_a_real_one(mcp, shop, sql):
    misspelt, real = (mcp("query", query=sql.format(t), db_path=shop) for t in ("user", "users"))
    assert "Nearest tables: users," in misspelt["warnings"][0]
    assert real["results"] == [] and "warnings" not in real


@pytest.mark.mcp
def test_a_broken_view_is_blamed(mcp, shop):
    build(shop, "CREATE VIEW stale AS SELECT * FROM gone")
    error = mcp("query", query="SELECT * FROM stale", db_path=shop)["error"]
    assert "no such table: main.gone. A view" in error


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("params", "advice"),
    [
        ([[1, 2]], "json_each"),
        ([{"a": 1}], "as text"),
        ([2**63], "64 bits"),
        ([{"base64": "é!"}], "bad base64"),
        ([1, 2], "Pass params as a list"),
        ({"a": 1}, "Pass params as a list"),
    ],
)
def test_bad_params(mcp, params, advice):
    assert advice in mcp("query", query="SELECT ?", params=params)["error"]


@pytest.mark.mcp
def test_overlong_sql_is_refused(mcp):
    assert "1,000,000 characters" in mcp("query", query="SELECT 1" + " " * 10**6)["error"]


@pytest.mark.mcp
def test_a_column_name_that_is_not_utf8_is_an_error_not_a_crash(mcp, tmp_path):
    path = build(tmp_path / "old.db", "CREATE TABLE t (ok, cafX); INSERT INTO t VALUES (1, 2)")
    path.write_bytes(path.read_bytes().replace(b"cafX", b"caf\xe9"))
    assert "not UTF-8" in mcp("query", query="SELECT * FROM t", db_path=path)["error"]
    assert column(mcp("query", query="SELECT ok FROM t", db_path=path)) == [1]


@pytest.mark.mcp
def test_an_unknown_collation_has_a_way_out_that_works(mcp, tmp_path):
    path = tmp_path / "android.db"
    with connect(path) as app:
        app.create_collation("LOCALIZED", lambda a, b: (a > b) - (a < b))
        app.executescript(
            """CREATE TABLE t (name TEXT COLLATE LOCALIZED, more); CREATE INDEX i ON t (name);
               INSERT INTO t (name) VALUES ('b'), ('a'), ('a')"""
        )
    ask = partial(mcp, db_path=path)
    assert "COLLATE BINARY" in ask("query", query="SELECT * FROM t ORDER BY name")["error"]
    assert column(ask("query", query="SELECT * FROM t ORDER BY name COLLATE BINARY")) == [*"aab"]
    assert ask("describe_database")["tables"][0]["rows"] == 3
    assert ask("describe_table", table_name="t", profile=True)["columns"][0]["distinct"] == 2
    assert ask("find_value", value="A")["matches"][0]["count"] == 2


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("sql", "key"),
    [
        ("INSERT INTO lines VALUES (1, 99)", "lines need rows in users (buyer -> users(id))"),
        ("INSERT INTO lines VALUES (99, 1)", "lines need rows in orders (sale -> orders(id))"),
        ("DELETE FROM users WHERE id = 3", "lines need rows in users (buyer -> users(id))"),
        ("DELETE FROM orders", "lines need rows in orders (sale -> orders(id))"),
        ("INSERT INTO late VALUES (99)", "late need rows in users (a -> users(id))"),
    ],
)
def test_a_foreign_key_failure_names_that_key_alone(writer, shop, sql, key):
    script = """CREATE TABLE lines (
            sale REFERENCES orders ON DELETE RESTRICT, buyer REFERENCES users);
        CREATE TABLE late (a REFERENCES users DEFERRABLE INITIALLY DEFERRED);
        INSERT INTO lines VALUES (1, 3)"""
    before = dump(build(shop, script))
    assert f"failed: rows of {key}. " in writer("execute", query=sql, db_path=shop)["error"]
    assert dump(shop) == before


@pytest.mark.cli
@pytest.mark.parametrize(
    ("sql", "name", "blamed"),
    [
        ("CREATE TABLE t AS SELECT zeroblob(900000)", "shop.db", "shop.db"),
        ("CREATE TABLE t AS SELECT zeroblob(900000)", "new.db", "new.db"),
        ("VACUUM INTO 'copy.db'", "shop.db", "copy.db"),
    ],
)
def test_a_write_with_no_room_names_the_file_and_leaves_nothing(shop, sql, name, blamed):
    before = files(shop.parent)
    most = 20_000 if "VACUUM" in sql else 200_000
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (most, most))
    words = ["execute", sql, name, "--allow-writes"]
    shown = run_cli(mcp_sqlite_server, *words, cwd=shop.parent, preexec_fn=limit).stdout
    assert f"{shop.parent / blamed} " in shown and "free space" in shown and "ulimit -f" in shown
    assert files(shop.parent) == before


AWKWARD = [
    *["", " ", "\0", "\n", "-x", "'", '"', "[", "/*", "{}", "%s", "é"],
    *["\udcff", "\ud800", "~no-one"],
    *["x" * 100_000, "[" * 100_000, "PRAGMA", "PRAGMA .", "ATTACH", "VACUUM INTO", "VACUUM INTO 1"],
    *["ATTACH ? AS a", "ATTACH x'00' AS a", "PRAGMA table_info('')", 'SELECT ""', "CREATE TRIGGER"],
    *[-1, 2**53, 10**30, 1.5, float("nan"), True, None, [], {}, [None], [[]], [{}], ["\ud800"]],
    *[{"\ud800": 1}, {"": None}, [{"name": "\ud800", "type": "'"}], [{"name": 1, "type": ""}]],
]


@pytest.mark.simple
@pytest.mark.parametrize("tool", mcp_sqlite_server.server.tools.values(), ids=lambda t: t.name)
def test_an_awkward_value_works_or_is_refused_for_its_own_sake(tool, shop, monkeypatch):
    monkeypatch.setenv("MCP_SQLITE_ALLOW_WRITES", "true")
    monkeypatch.chdir(shop.parent)
    fields, before = tool.schema["properties"], dump(shop)
    numbers = itertools.count()

    def ask(**changed):
        table = f"t{next(numbers)}" if tool.name == "create_table" else "users"
        good = {"query": "SELECT 1", "table_name": table, "value": "ada", "db_path": shop}
        good["to"] = f"{next(numbers)}.csv"
        good["columns"] = [{"name": "a", "type": ""}]
        return call_function(tool.name, **{k: v for k, v in good.items() if k in fields} | changed)

    for name in fields:
        for value in AWKWARD:
            # An empty db_path would write to this process's in-memory database.
            if value or name != "db_path" or tool.effect == "reads":
                error = ask(**{name: value}).get("error", "")
                assert "Internal error" not in error, (name, value)
                if value in ("\0", "\ud800"):  # No parameter takes these.
                    assert error.startswith(f"{name} "), (name, value, error)
        assert "error" not in ask(), name
    assert tool.effect != "reads" or dump(shop) == before
