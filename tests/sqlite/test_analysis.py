"""describe_database, find_value, and describe_table's counts, profiles and pages."""

import pytest

from mcp_personal.core.calls import Call, running
from mcp_personal.sqlite.describing.row_counts import RowCounter

from helpers import all_pages, call_function, size_of
from sqlite.support import ENDLESS, build, connect, numbers

# Reading the virtual table never ends, and never gives a row.
BOTTOMLESS = f"""CREATE VIEW endless AS {ENDLESS} SELECT i AS rowid, i AS a FROM n WHERE i < 0;
    CREATE VIRTUAL TABLE bottomless USING fts5(a, content=endless)"""


def found(result):
    return [tuple(match.values()) for match in result["matches"]]


def test_describe_database(call, shop):
    result = call("describe_database", db_path=shop)
    assert [table["name"] for table in result["tables"]] == ["boxes", "notes", "orders", "users"]
    assert result["tables"][2:] == [
        {
            "name": "orders",
            "rows": 3,
            "columns": ["id INTEGER PK", "user_id", "total"],
            "references": ["user_id -> users(id)"],
            "referenced_by": [],
            "sample": [[1, 1, 10], [2, 1, 5], [3, 2, 7]],
        },
        {
            "name": "users",
            "rows": 3,
            "columns": ["id INTEGER PK", "name TEXT NOT NULL UNIQUE", "email TEXT"],
            "references": [],
            "referenced_by": ["orders"],
            "sample": [[1, "ada", "none"], [2, "bob", "none"], [3, "cy", "none"]],
        },
    ]
    assert result["views"] == [{"name": "spending", "columns": ["name TEXT", "spent"]}]
    assert "warnings" not in result


@pytest.mark.mcp
@pytest.mark.parametrize(("tables", "sample_rows", "pages"), [(20, 3, 1), (55, 1, 1), (400, 0, 2)])
def test_samples_shrink_and_go_before_tables_are_paged(mcp, tmp_path, tables, sample_rows, pages):
    cells = ", ".join(f"hex(zeroblob(99)) AS column{n}" for n in range(6))
    script = [f"CREATE TABLE t{n:03} AS {numbers(4)} SELECT {cells} FROM n;" for n in range(tables)]
    path = build(tmp_path / "many.db", f"BEGIN; {''.join(script)} COMMIT")
    first = mcp("describe_database", db_path=path)
    assert {len(table.get("sample", [])) for table in first["tables"]} == {sample_rows}
    assert size_of(first) <= 40_000 and len(first.get("warnings", [])) == (sample_rows < 3)
    lists = all_pages(mcp, "describe_database", "tables", db_path=path)
    assert len(lists) == pages
    assert [t["name"] for page in lists for t in page] == [f"t{n:03}" for n in range(tables)]


@pytest.mark.mcp
def test_a_table_that_cannot_be_read_costs_only_itself(mcp, shop):
    script = """CREATE VIEW stale AS SELECT * FROM gone; PRAGMA writable_schema = ON;
        INSERT INTO sqlite_schema VALUES ('table', 'v', 'v', 0,
            'CREATE VIRTUAL TABLE v USING vec0')"""
    overview = mcp("describe_database", db_path=build(shop, script))
    assert [table["rows"] for table in overview["tables"]] == [2, 2, 3, 3, None]
    assert [warning.split()[0] for warning in overview["warnings"]] == ["v", "stale"]
    search = mcp("find_value", value="ada", db_path=shop)
    assert len(search["matches"]) == 1 and "no such module: vec0" in search["warnings"][0]


@pytest.mark.simple
def test_an_endless_count_is_given_up(shop, monkeypatch):
    monkeypatch.setenv("MCP_SQLITE_TIMEOUT", "10")
    result = call_function("describe_database", db_path=build(shop, BOTTOMLESS))
    assert result["tables"][0]["rows"] is None and "bottomless are slow" in result["warnings"][0]
    assert result["tables"][-1]["rows"] == 3


@pytest.mark.simple
@pytest.mark.parametrize(
    ("count", "rest", "expected"),
    [
        (9000, "", {"rows": 9000}),
        (30_000, "", {"rows": 30_000, "rows_estimated": True}),
        (30_000, "INSERT INTO t VALUES (1e15, 0)", {"rows": None}),
        (
            30_000,
            "INSERT INTO t VALUES (1e15, 0); ANALYZE",
            {"rows": 30_001, "rows_estimated": True},
        ),
    ],
)
def test_with_no_time_left_a_large_table_is_estimated(count, rest, expected):
    with connect(":memory:", check_same_thread=False) as connection, running(Call()):
        connection.executescript(
            f"""CREATE TABLE t (id INTEGER PRIMARY KEY, a);
                {numbers(count)} INSERT INTO t SELECT i * 7, i FROM n; {rest}"""
        )
        assert RowCounter(connection, spent=999).rows_of("t") == expected


def test_a_profile(call, tmp_path):
    script = """CREATE TABLE t (value, n TEXT COLLATE NOCASE, "no ne");
        INSERT INTO t (value, n)
            VALUES (3, 'a'), (3, 'A'), (1.5, x'00'), (NULL, 'a'), (NULL, 'a')"""
    path = build(tmp_path / "t.db", script)
    columns = call("describe_table", table_name="t", db_path=path, profile=True)["columns"]
    assert [[c[key] for key in ("nulls", "distinct", "min", "max", "common")] for c in columns] == [
        [2, 2, 1.5, 3, [{"value": 3, "count": 2}]],
        [0, 3, "A", "<1 bytes>", [{"value": "a", "count": 3}]],
        [5, 0, None, None, []],
    ]


@pytest.mark.simple
def test_profiles_that_are_done_at_the_deadline_are_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("MCP_SQLITE_TIMEOUT", "1")
    script = f"CREATE VIEW t AS SELECT 1 AS quick, ({ENDLESS} SELECT max(i) FROM n) AS slow FROM u;"
    path = build(tmp_path / "t.db", f"CREATE TABLE u AS SELECT 1; {script}")
    result = call_function("describe_table", table_name="t", db_path=path, profile=True)
    assert [column.get("distinct") for column in result["columns"]] == [1, None]
    assert "before slow. For more profiles, pass offset 1." in result["warnings"][-1]


def test_describe_table_names_the_keys_that_refer_to_it(call, shop):
    assert call("describe_table", table_name="users", db_path=shop)["referenced_by"] == [
        {"table": "orders", "columns": ["user_id"], "references": ["id"]}
    ]


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("width", "profile"),
    [(500, False), (300, True), pytest.param(2000, False, marks=pytest.mark.slow)],
)
def test_a_wide_table_is_paged_through_columns_then_indexes(mcp, tmp_path, width, profile):
    names = [f"measurement_{n}" for n in range(width)]
    script = f"CREATE TABLE t ({' TEXT, '.join(names)}); CREATE INDEX last ON t (measurement_1)"
    ask = {"table_name": "t", "db_path": build(tmp_path / "t.db", script)}
    ask |= {"profile": True} if profile else {}
    pages = [mcp("describe_table", **ask)]
    while "next_offset" in pages[-1]:
        pages.append(mcp("describe_table", **ask, offset=pages[-1]["next_offset"]))
    assert [column["name"] for page in pages for column in page["columns"]] == names
    assert [index["name"] for page in pages for index in page["indexes"]] == ["last"]
    assert all(("nulls" in column) == profile for page in pages for column in page["columns"])
    assert ("create_sql was cut" in str(pages[0].get("warnings"))) == (width == 2000)
    overview = mcp("describe_database", db_path=ask["db_path"])
    assert ("describe_table shows the rest" in str(overview.get("warnings"))) == (width > 300)
    assert mcp("find_value", value="x", db_path=ask["db_path"]) == {"matches": []}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    script = """CREATE TABLE a (text TEXT, number, blob); CREATE TABLE z ("the name");
        INSERT INTO a VALUES ('Ada Lovelace', 42, x'416461'), ('room 42', 1420, NULL),
            ('100% [a_b]*', 42.0, NULL), ('ŁÓDŹ', 2.5, NULL), ('Zoe' || char(776), 0, NULL),
            (hex(zeroblob(500)) || ' needle ' || hex(zeroblob(500)), 9007199254740993, NULL);
        INSERT INTO z VALUES ('ADA'), ('Adam'), ('1000 axb')"""
    return build(tmp_path_factory.mktemp("mixed") / "mixed.db", script)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("ada", [("z", "the name", 2, "ADA"), ("a", "text", 1, "Ada Lovelace")]),
        ("42", [("a", "number", 2, 42), ("a", "text", 1, "room 42")]),
        ("2.5", [("a", "number", 1, 2.5)]),
        ("9007199254740993", [("a", "number", 1, "9007199254740993")]),
        ("łódź", [("a", "text", 1, "ŁÓDŹ")]),
        ("ZOË", [("a", "text", 1, "Zoe\u0308")]),
        ("0% [a_b]*", [("a", "text", 1, "100% [a_b]*")]),
        ("a_b", [("a", "text", 1, "100% [a_b]*")]),
        ("ł*", []),
        ("' OR 1 --", []),
    ],
)
def test_find_value(call, mixed, value, expected):
    result = call("find_value", value=value, db_path=mixed)
    assert found(result) == expected and "warnings" not in result


@pytest.mark.parametrize(("value", "cell"), [("łodz", "ŁÓDŹ"), ("Lovélace", "Ada Lovelace")])
def test_find_value_falls_back_on_other_accents(call, mixed, value, cell):
    result = call("find_value", value=value, db_path=mixed)
    assert found(result) == [("a", "text", 1, cell)] and "accents" in result["warnings"][0]


@pytest.mark.mcp
def test_find_value_shows_the_match_in_a_long_cell_and_pages(mcp, mixed, shop):
    (match,) = mcp("find_value", value="NEEDLE", db_path=mixed)["matches"]
    assert " needle " in match["example"] and len(match["example"]) <= 120
    pages = all_pages(mcp, "find_value", value="ada", db_path=mixed, limit=1)
    assert [[match["table"] for match in page] for page in pages] == [["z"], ["a"]]
    assert found(mcp("find_value", value="tea", db_path=shop)) == [
        ("notes", "body", 1, "green tea")
    ]


@pytest.mark.simple
def test_find_value_names_the_tables_that_the_deadline_left(shop, monkeypatch):
    monkeypatch.setenv("MCP_SQLITE_TIMEOUT", "1")
    result = call_function("find_value", value="ada", db_path=build(shop, BOTTOMLESS))
    assert found(result) == [("users", "name", 1, "ada")]
    assert result["warnings"][1] == "Not searched: bottomless, boxes, notes."
    error = call_function("find_value", value="tea", db_path=shop)["error"]
    assert "Timed out" in error and "Not searched: bottomless, boxes, notes." in error
