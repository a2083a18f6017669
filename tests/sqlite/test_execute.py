"""What `execute` does and reports. Each call is all or nothing."""

import sqlite3
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_personal.core.calls import Call, running
from mcp_personal.sqlite.statements import parse_script
from mcp_personal.system.programs import find_program

from helpers import size_of
from sqlite.support import SHOP, build, column, dump, files, numbers, rows

ADD_EVE = "INSERT INTO users (name) VALUES ('eve')"
REBUILD_USERS = """PRAGMA foreign_keys = OFF; BEGIN;
    CREATE TABLE new (id INTEGER PRIMARY KEY, name); INSERT INTO new SELECT id, name FROM users {};
    DROP VIEW spending; DROP TABLE users; ALTER TABLE new RENAME TO users;
    COMMIT; PRAGMA foreign_keys = ON"""


@pytest.fixture
def run(writer, shop):
    return lambda sql, **arguments: writer("execute", query=sql, db_path=shop, **arguments)


def test_writing_is_off_by_default(call, shop, tmp_path):
    before = files(tmp_path)
    assert "--allow-writes" in call("execute", query=ADD_EVE, db_path=shop)["error"]
    new = {"table_name": "t", "columns": [{"name": "a", "type": ""}], "db_path": tmp_path / "n.db"}
    assert "--allow-writes" in call("create_table", **new)["error"]
    assert files(tmp_path) == before


def test_insert(write, shop):
    result = write(
        "execute", query="INSERT INTO users (name) VALUES (?)", params=["eve"], db_path=shop
    )
    assert result == {"success": True, "affected_rows": 1, "last_insert_id": 4}
    assert rows(shop, "SELECT name FROM users WHERE id = 4") == [("eve",)]


def test_dry_run_reports_the_effect_and_changes_nothing(write, shop, tmp_path):
    before = files(tmp_path)
    sql = "DELETE FROM users WHERE id = 1 RETURNING name"
    assert write("execute", query=sql, db_path=shop, dry_run=True) == {
        "success": True,
        "affected_rows": 1,
        "last_insert_id": None,
        "dry_run": True,
        "results": [{"name": "ada"}],
        "warnings": ["Triggers, foreign key actions or virtual tables changed 2 more rows."],
    }
    assert files(tmp_path) == before


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("sql", "affected", "last_id"),
    [
        ("WITH a AS (SELECT 1) UPDATE orders SET total = 0", 3, None),
        (f"{ADD_EVE}; DELETE FROM orders; CREATE TABLE t (a); WITH a AS (SELECT 1) SELECT 1", 4, 4),
        ("UPDATE users SET email = 1 WHERE 0", 0, None),
        ("CREATE VIRTUAL TABLE f USING fts5(a); UPDATE orders SET total = 0", 3, None),
        ("INSERT INTO notes VALUES ('a')", 1, 3),
        ("INSERT INTO orders (id) VALUES (9007199254740993)", 1, "9007199254740993"),
    ],
)
def test_counts(run, sql, affected, last_id):
    result = run(sql)
    assert (result["affected_rows"], result["last_insert_id"]) == (affected, last_id)


@pytest.mark.mcp
@pytest.mark.parametrize(
    "middle",
    [
        "SELECT 1",
        "COMMIT",
        "/* */ end transaction; BEGIN IMMEDIATE",
        "SAVEPOINT s; DELETE FROM orders; RELEASE s",
        "DROP TABLE orders; PRAGMA user_version = 9",
        "PRAGMA journal_mode = OFF",
        "PRAGMA foreign_keys = OFF",
        "PRAGMA wal_checkpoint",
        "INSERT OR FAIL INTO users (name) VALUES ('new'), ('ada')",
        "ROLLBACK",
        "VACUUM",
        "VACUUM INTO '{folder}/copy.db'",
        "ATTACH '{folder}/new.db' AS new",
    ],
)
def test_a_failing_script_changes_nothing(run, tmp_path, middle):
    before = files(tmp_path)
    middle = middle.format(folder=tmp_path)
    for script in ([ADD_EVE, middle], [middle, ADD_EVE]):
        result = run(";".join([*script, "INSERT INTO users (name) VALUES ('bob')"]))
        assert result["error"].startswith("Statement ")
        assert result["error"].endswith("Nothing was changed.")
        assert files(tmp_path) == before


@pytest.mark.mcp
def test_an_error_says_which_statement_failed(run):
    error = run(f"{ADD_EVE}; {ADD_EVE}; SELECT 1")["error"]
    assert error.startswith("Statement 2 of 3: UNIQUE constraint failed: users.name.")


@pytest.mark.mcp
def test_begin_and_commit_are_forgiven_and_savepoints_work(run, shop):
    result = run(f"BEGIN; {ADD_EVE}; SAVEPOINT s; DELETE FROM users; ROLLBACK TO s; COMMIT;")
    assert "each call is one transaction" in result["warnings"][0]
    assert rows(shop, "SELECT count(*) FROM users") == [(4,)]


@pytest.mark.mcp
def test_commit_does_not_defeat_dry_run(run, shop):
    assert run(f"BEGIN; {ADD_EVE}; COMMIT", dry_run=True)["affected_rows"] == 1
    assert rows(shop, "SELECT count(*) FROM users") == [(3,)]


@pytest.mark.mcp
def test_a_script_does_what_sqlite_does_with_it(writer, tmp_path):
    """SQLite's own `executescript` is the judge of where statements end."""
    text = st.text(";'\"`[]-/* \nEND", max_size=6)
    literal = text.map(lambda t: "'" + t.replace("'", "''") + "'")
    comment = text.map(lambda t: f"--{t.replace(chr(10), '')}\n") | text.map(
        lambda t: f"/* {t.replace('*/', '')} */"
    )
    trigger = """CREATE TRIGGER IF NOT EXISTS [g;] AFTER INSERT ON t BEGIN {}
        INSERT INTO "l;og" VALUES (CASE WHEN 1 THEN {} END); INSERT INTO `l;og` VALUES (0); END"""
    statement = st.builds("{} INSERT INTO t VALUES ({})".format, comment, literal) | st.builds(
        trigger.format, comment, literal
    )

    @settings(max_examples=40)
    @given(st.lists(statement | comment, max_size=5))
    def check(statements):
        script = ";".join(['CREATE TABLE t (a); CREATE TABLE "l;og" (a)', *statements])
        ours, theirs = tmp_path / "ours.db", tmp_path / "theirs.db"
        for path in (ours, theirs):
            path.unlink(missing_ok=True)
        assert "error" not in writer("execute", query=script, db_path=ours)
        assert dump(ours) == dump(build(theirs, script))

    check()


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("first", "second", "params"),
    [("?, '?'", "?, ?", [1, 2, 1]), (":a, '?'", ":b, :a", {"a": 1, "b": 2})],
)
def test_params_reach_every_statement(run, shop, first, second, params):
    sql = f"CREATE TABLE t (a, b); INSERT INTO t VALUES ({first}); INSERT INTO t VALUES ({second})"
    run(sql, params=params)
    assert rows(shop, "SELECT * FROM t") == [(1, "?"), (2, 1)]


@pytest.mark.simple
def test_a_long_trigger_is_read_a_fixed_number_of_times(monkeypatch):
    sizes, is_complete = [], sqlite3.complete_statement
    monkeypatch.setattr(
        sqlite3, "complete_statement", lambda s: sizes.append(len(s)) or is_complete(s)
    )
    body = "SELECT CASE WHEN 1 THEN 2 END;" * 20_000
    sql = f"CREATE TRIGGER g AFTER INSERT ON t BEGIN {body} /* ; */ end ; SELECT 1"
    with running(Call()):
        assert [statement.verb for statement in parse_script(sql)] == ["CREATE", "SELECT"]
    assert len(sql) < sum(sizes) < 2 * len(sql)


def test_many_runs_the_statement_for_each_item(write, shop):
    sql = "INSERT INTO users (name) VALUES (:name) RETURNING id"
    assert write("execute", query=sql, db_path=shop, many=[{"name": "di"}, {"name": "eve"}]) == {
        "success": True,
        "affected_rows": 2,
        "last_insert_id": 5,
        "results": [{"id": 4}, {"id": 5}],
    }


@pytest.mark.mcp
def test_many_repeats_a_whole_script_and_may_create_the_file(writer, tmp_path):
    sql = "CREATE TABLE IF NOT EXISTS t (a); INSERT INTO t VALUES (?); INSERT INTO t VALUES (-?)"
    ask = {"query": f"{sql} RETURNING *", "db_path": tmp_path / "new.db"}
    result = writer("execute", **ask, many=[[n, n] for n in range(1, 5001)])
    assert result["affected_rows"] == 10_000 and result["truncated"] and size_of(result) <= 40_000
    assert column(result) == list(range(-1, -len(result["results"]) - 1, -1))
    assert rows(tmp_path / "new.db", "SELECT count(*), sum(a) FROM t") == [(10_000, 0)]


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"many": [["di"], ["ada"]]}, "many[1]: UNIQUE constraint failed"),
        ({"many": [["di"], ["a", "b"]]}, "many[1]: Incorrect number of bindings"),
        ({"many": [["di"], [[1]]]}, "many[1]: A value in params"),
        ({"many": ["di"]}, "many[0] must be a JSON array or a JSON object"),
        ({"many": []}, "at least one item"),
        ({"many": [["di"]], "params": ["eve"]}, "either params, or many"),
    ],
)
def test_many_is_all_or_nothing(run, shop, arguments, error):
    before = dump(shop)
    assert error in run("INSERT INTO users (name) VALUES (?)", **arguments)["error"]
    assert dump(shop) == before


@pytest.mark.mcp
@pytest.mark.needs("sqlite3")
@pytest.mark.parametrize("maker", ["shell", "shell after VACUUM", "Python"])
def test_a_dump_of_virtual_tables_loads(writer, shop, tmp_path, maker):
    if "VACUUM" in maker:  # It puts virtual tables after their storage.
        build(shop, "VACUUM")
    script = subprocess.check_output([find_program("sqlite3"), shop, ".dump"], text=True)
    if maker == "Python":  # It sorts tables by name, so children may come before their parents.
        script = "\n".join(["PRAGMA foreign_keys = OFF;", *dump(shop)])
    copy = tmp_path / "copy.db"
    result = writer("execute", query=script, db_path=copy)
    assert result["success"] and "writable_schema" not in str(result)
    assert rows(copy, "SELECT * FROM notes('tea'), boxes WHERE low > 5") == [
        ("green tea", 2, 20, 30)
    ]
    assert rows(copy, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("name", "sql", "error"),
    [
        ("NOTES", "CREATE VIRTUAL TABLE NOTES USING fts5(a)", "already exists"),
        ("v", "CREATE VIRTUAL TABLE v USING", "malformed"),
        ("v", "CREATE VIRTUAL TABLE other USING fts5(a)", "malformed"),
        ("v", "CREATE TABLE v (a)", "may not be modified"),
    ],
)
def test_a_dump_cannot_damage_the_schema(run, shop, tmp_path, name, sql, error):
    before = files(tmp_path)
    insert = (
        "INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table',{0},{0},0,'{1}')"
    )
    script = f"PRAGMA writable_schema=ON; {insert.format(repr(name), sql)}"
    assert error in run(script)["error"]
    fine = insert.format("'w'", "CREATE VIRTUAL TABLE w USING fts5vocab(notes, row)")
    assert "may not be modified" in run(f"{fine}; DELETE FROM sqlite_schema")["error"]
    assert files(tmp_path) == before


@pytest.mark.mcp
def test_a_list_of_params_must_fit_the_whole_script(run):
    assert "has 2 plain ? but params has 1" in run("SELECT ?; SELECT ?", params=[1])["error"]


@pytest.mark.mcp
def test_returning_past_the_budget_writes_every_row_and_offers_no_next_page(run, shop):
    result = run(f"{numbers(9000)} INSERT INTO orders (total) SELECT i FROM n RETURNING total")
    assert result["affected_rows"] == 9000 and result["truncated"] and "next_offset" not in result
    assert column(result) == list(range(1, len(result["results"]) + 1))
    assert 39_000 < size_of(result) <= 40_000
    assert ["9000 rows" in warning for warning in result["warnings"]] == [True]
    assert rows(shop, "SELECT count(*) FROM orders") == [(9003,)]


@pytest.mark.mcp
def test_only_the_last_rows_are_returned_and_that_is_said(run):
    result = run(f"{ADD_EVE} RETURNING id; SELECT 'last'; DELETE FROM orders")
    assert column(result) == ["last"] and "last statement" in result["warnings"][0]


@pytest.mark.mcp
@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO orders (user_id) VALUES (99)",
        f"{numbers(9000)} INSERT INTO orders (user_id) SELECT i FROM n RETURNING *",
        "PRAGMA foreign_keys = OFF; INSERT INTO orders (user_id) VALUES (99)",
        "PRAGMA defer_foreign_keys=1; UPDATE orders SET user_id = 9; PRAGMA defer_foreign_keys=0",
        "INSERT INTO late VALUES (99)",
        REBUILD_USERS.format("WHERE id > 1"),
    ],
)
def test_foreign_keys_are_enforced(run, shop, sql, dry_run):
    before = dump(
        build(shop, "CREATE TABLE late (a REFERENCES users DEFERRABLE INITIALLY DEFERRED)")
    )
    assert "FOREIGN KEY constraint failed" in run(sql, dry_run=dry_run)["error"]
    assert dump(shop) == before


@pytest.mark.mcp
def test_a_table_rebuild_keeps_the_children_even_beside_an_old_orphan(run, shop):
    build(shop, "INSERT INTO orders (user_id) VALUES (99)")
    assert "this call only" in run(REBUILD_USERS.format(""))["warnings"][0]
    assert rows(shop, "SELECT count(*) FROM orders") == [(4,)]


@pytest.mark.mcp
def test_a_new_orphan_does_not_hide_behind_a_mended_one(run, shop):
    build(shop, "INSERT INTO orders (user_id) VALUES (99)")
    swap = "DELETE FROM orders WHERE user_id = 99; DELETE FROM users WHERE id = 2"
    warnings = run(f"PRAGMA foreign_keys = OFF; {swap}")["warnings"]
    assert "Rows of orders lack their parent" in warnings[1]


@pytest.mark.mcp
def test_a_key_that_points_at_no_key_can_be_mended(run, shop):
    build(shop, "CREATE TABLE odd (a REFERENCES users (email))")
    assert run("PRAGMA foreign_keys = OFF; DROP TABLE odd").get("success")


@pytest.mark.mcp
def test_pragmas_take_effect_or_say_why_not(run, shop):
    assert "warnings" not in run("PRAGMA user_version = 5")
    assert "send it alone" in run("PRAGMA journal_mode = WAL; SELECT 1")["warnings"][0]
    assert "was ignored" in run("PRAGMA writable_schema = ON")["warnings"][0]
    run("PRAGMA journal_mode = WAL", dry_run=True)
    assert rows(shop, "SELECT * FROM pragma_user_version, pragma_journal_mode") == [(5, "delete")]
    assert column(run("PRAGMA main.journal_mode = WAL")) == ["wal"]
    assert column(run("PRAGMA wal_checkpoint(TRUNCATE)")) == [0]


@pytest.mark.mcp
def test_temp_tables_are_said_to_end_with_the_call(run):
    assert "only for the call" in run("CREATE TEMP TABLE t (a)")["warnings"][0]


@pytest.mark.mcp
def test_vacuum_runs_alone(run, shop):
    size = build(shop, "CREATE TABLE t AS SELECT zeroblob(500000); DROP TABLE t").stat().st_size
    assert "Send it alone" in run("VACUUM", dry_run=True)["error"]
    assert run("-- tidy\nvacuum;")["success"]
    assert shop.stat().st_size < size / 2


@pytest.mark.mcp
def test_incremental_vacuum_frees_every_page(run, shop):
    build(shop, "PRAGMA auto_vacuum = INCREMENTAL; VACUUM; DROP TABLE notes; DROP TABLE boxes")
    assert rows(shop, "PRAGMA freelist_count") > [(1,)]
    run("PRAGMA incremental_vacuum")
    assert rows(shop, "PRAGMA freelist_count") == [(0,)]


@pytest.mark.mcp
def test_vacuum_into_makes_a_copy_and_overwrites_nothing(run, shop, tmp_path):
    copy = tmp_path / "copy?.db"
    assert "unknown database" in run("VACUUM nope INTO ?", params=[copy])["error"]
    assert not copy.exists()
    assert run("VACUUM INTO ?", params=[copy])["success"]
    assert "already exists" in run(f"VACUUM INTO '{copy}'")["error"]
    assert dump(copy) == dump(shop)


@pytest.mark.mcp
def test_an_attached_file_can_be_read_but_not_written(run, shop, tmp_path_factory):
    other = build(tmp_path_factory.mktemp("other") / "o.db", f"PRAGMA journal_mode = WAL; {SHOP}")
    before = files(other.parent)
    run(f"ATTACH DATABASE '{other}' AS o; CREATE TABLE t AS SELECT * FROM o.users; DETACH o")
    assert rows(shop, "SELECT count(*) FROM t") == [(3,)]
    assert "Attached files" in run("ATTACH ? AS o; DELETE FROM o.orders", params=[other])["error"]
    assert "Write ATTACH 'file'" in run("ATTACH 'a' || 'b' AS o")["error"]
    assert files(other.parent) == before


@pytest.mark.mcp
def test_a_drop_that_cascades_is_told_and_never_part_of_a_rebuild(run, shop):
    before = dump(shop)
    assert run("DROP TABLE users; CREATE TABLE users (id)", dry_run=True)["warnings"] == [
        "DROP TABLE users cascaded to orders, and deleted or changed 3 more rows."
    ]
    assert "warnings" not in run("DROP TABLE orders; DROP TABLE notes", dry_run=True)
    careless = REBUILD_USERS.format("").removeprefix("PRAGMA foreign_keys = OFF;")
    rename_first = """DROP VIEW spending; ALTER TABLE users RENAME TO "Old";
        CREATE TABLE users AS SELECT * FROM old; DROP TABLE IF EXISTS main.old"""
    for rebuild in (careless, rename_first):
        assert "PRAGMA foreign_keys = OFF" in run(rebuild)["error"] and dump(shop) == before


@pytest.mark.mcp
def test_a_misspelt_journal_mode_is_warned_of(run):
    assert "did not become wall" in run("PRAGMA journal_mode = wall")["warnings"][0]
    for sql in ["PRAGMA journal_mode('WAL')", "PRAGMA main.journal_mode", "PRAGMA wal_checkpoint"]:
        assert "warnings" not in run(sql)
