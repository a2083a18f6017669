"""list_tables, describe_table and create_table."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import call_function, size_of
from sqlite.support import build, dump, rows


def describe(call, tmp_path, script, name="t"):
    return call("describe_table", table_name=name, db_path=build(tmp_path / "t.db", script))


def fields(description, *keys):
    return [tuple(column.get(key) for key in keys) for column in description["columns"]]


def test_list_tables_leaves_out_internal_storage(call, shop):
    build(shop, "CREATE TABLE Notes_own (id INTEGER PRIMARY KEY AUTOINCREMENT); ANALYZE")
    assert call("list_tables", db_path=shop) == {
        "tables": ["boxes", "notes", "Notes_own", "orders", "users"],
        "count": 5,
        "views": ["spending"],
    }


@pytest.mark.mcp
def test_a_long_list_is_paged_through_tables_then_views(mcp, tmp_path):
    tables, views = ([f"{kind}{i:03}{'x' * 300}" for i in range(150)] for kind in "tv")
    script = [f"CREATE TABLE {name} (a);" for name in tables]
    script += [f"CREATE VIEW {name} AS SELECT 1;" for name in views]
    path = build(tmp_path / "wide.db", "".join(script))
    pages = [mcp("list_tables", db_path=path)]
    while "next_offset" in pages[-1]:
        pages.append(mcp("list_tables", db_path=path, offset=pages[-1]["next_offset"]))
    assert len(pages) == 3 and all(size_of(page) <= 40_000 for page in pages)
    assert [name for page in pages for name in page["tables"]] == tables
    assert [name for page in pages for name in page["views"]] == views


def test_describe_table(call, shop):
    plain = {"type": "", "nullable": True, "default": None, "primary_key": False}
    assert call("describe_table", table_name="ORDERS", db_path=shop) == {
        "table_name": "orders",
        "rows": 3,
        "referenced_by": [],
        "columns": [
            plain | {"name": "id", "type": "INTEGER", "nullable": False, "primary_key": True},
            plain | {"name": "user_id"},
            plain | {"name": "total"},
        ],
        "indexes": [
            {
                "name": "by_user",
                "sql": "CREATE INDEX by_user ON orders (user_id)",
                "unique": False,
                "columns": ["user_id"],
            }
        ],
        "foreign_keys": [
            {
                "columns": ["user_id"],
                "table": "users",
                "references": ["id"],
                "on_update": "NO ACTION",
                "on_delete": "CASCADE",
            }
        ],
        "create_sql": rows(shop, "SELECT sql FROM sqlite_schema WHERE name = 'orders'")[0][0],
    }


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("definition", "nullable"),
    [
        ("(a INTEGER PRIMARY KEY)", False),
        ("(a TEXT PRIMARY KEY)", True),
        ("(a INTEGER PRIMARY KEY DESC)", True),
        ("(a TEXT PRIMARY KEY) WITHOUT ROWID", False),
        ("(a TEXT PRIMARY KEY) STRICT", False),
    ],
)
def test_nullable_is_whether_a_null_can_be_stored(mcp, tmp_path, definition, nullable):
    description = describe(mcp, tmp_path, f"CREATE TABLE t {definition}")
    assert fields(description, "nullable", "primary_key") == [(nullable, True)]


@pytest.mark.mcp
def test_defaults_and_generated_columns(mcp, tmp_path):
    script = "CREATE TABLE t (a DEFAULT 'x', b AS (a || a), c AS (upper(a)) STORED)"
    assert fields(describe(mcp, tmp_path, script), "name", "default", "generated") == [
        ("a", "'x'", None),
        ("b", None, "virtual"),
        ("c", None, "stored"),
    ]


@pytest.mark.mcp
def test_keys_and_indexes_over_several_columns(mcp, tmp_path):
    script = """CREATE TABLE p (x, y, PRIMARY KEY (y, x));
        CREATE TABLE t (a, b, UNIQUE (b, a), FOREIGN KEY (a, b) REFERENCES p,
                        FOREIGN KEY (b) REFERENCES t (a));
        CREATE INDEX mixed ON t (lower(a), b)"""
    description = describe(mcp, tmp_path, script)
    assert [(k["columns"], k["table"], k["references"]) for k in description["foreign_keys"]] == [
        (["a", "b"], "p", ["y", "x"]),
        (["b"], "t", ["a"]),
    ]
    assert [(i["columns"], i["unique"], bool(i["sql"])) for i in description["indexes"]] == [
        (["<expression>", "b"], False, True),
        (["b", "a"], True, False),
    ]


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("spending", ["name", "spent"]),
        ("notes", ["body"]),
        ("boxes", ["id", "low", "high"]),
        ("sqlite_master", ["type", "name", "tbl_name", "rootpage", "sql"]),
    ],
)
def test_views_and_virtual_tables(mcp, shop, name, columns):
    description = mcp("describe_table", table_name=name, db_path=shop)
    assert [column["name"] for column in description["columns"]] == columns


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("CREATE VIEW t AS SELECT * FROM gone", "no such table: main.gone"),
        (
            """PRAGMA writable_schema = ON; INSERT INTO sqlite_schema
               VALUES ('table', 't', 't', 0, 'CREATE VIRTUAL TABLE t USING vec0(a)')""",
            "no such module: vec0",
        ),
    ],
)
def test_what_cannot_be_opened_is_still_listed_and_shown(mcp, tmp_path, script, cause):
    description = describe(mcp, tmp_path, script)
    assert description["create_sql"].startswith("CREATE V") and cause in description["warnings"][0]
    listing = mcp("list_tables", db_path=tmp_path / "t.db")
    assert listing["tables"] + listing["views"] == ["t"]


def test_create_table(write, shop):
    columns = [
        {"name": "order", "type": "DECIMAL(10, 2)", "constraints": 'CHECK ("order" IN (1, 2))'},
        {"name": 'a"b', "type": "TEXT", "constraints": "DEFAULT 'x, y); --'"},
        {"name": "any", "type": ""},
    ]
    result = write("create_table", table_name='my "table"', columns=columns, db_path=shop)
    description = write("describe_table", table_name='my "table"', db_path=shop)
    assert result == {"success": True, "table_name": 'my "table"', "sql": description["create_sql"]}
    assert fields(description, "name", "type", "default") == [
        ("order", "DECIMAL(10, 2)", None),
        ('a"b', "TEXT", "'x, y); --'"),
        ("any", "", None),
    ]


@pytest.mark.mcp
@pytest.mark.parametrize("key", ["type", "constraints"])
@pytest.mark.parametrize(
    "text",
    [
        "TEXT, extra TEXT",
        "TEXT); DROP TABLE users; --",
        "TEXT) --",
        "TEXT --",
        "TEXT /*",
        "DEFAULT '",
        "CHECK (1",
        "CHECK (1)), b CHECK ((1)",
    ],
)
def test_a_column_cannot_reach_beyond_itself(writer, shop, key, text):
    before = dump(shop)
    columns = [{"name": "a", "type": ""} | {key: text}, {"name": "z", "type": ""}]
    result = writer("create_table", table_name="t", columns=columns, db_path=shop)
    assert "is not one column" in result["error"]
    assert dump(shop) == before


@pytest.mark.simple
def test_a_created_table_has_exactly_the_columns_asked_for(tmp_path, monkeypatch):
    monkeypatch.setenv("MCP_SQLITE_ALLOW_WRITES", "true")
    pieces = [*"(),;'\"`[]\n", "--", "/*", "*/", " x ", " DEFAULT ", " CHECK (1) ", "','", ", y"]
    fragments = st.lists(st.sampled_from(pieces), max_size=4).map("".join)

    @settings(max_examples=150)
    @given(fragments, fragments)
    def check(first, second):
        path = tmp_path / "t.db"
        columns = [{"name": "a", "type": first}, {"name": "b", "type": second}]
        result = call_function("create_table", table_name="t", columns=columns, db_path=path)
        if "error" in result:
            assert first or second, result
        else:
            assert rows(path, "SELECT name FROM pragma_table_xinfo('t')") == [("a",), ("b",)]
            path.unlink()
        assert not path.exists()

    check()


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("name", "columns", "advice"),
    [
        ("users", [{"name": "a", "type": ""}], "already exists. Pick another name"),
        ("t", [], "at least one column"),
        ("", [{"name": "a", "type": ""}], "a name"),
        ("t", [{"name": "a", "kind": "TEXT"}], "name, type, constraints"),
    ],
)
def test_create_table_errors(writer, shop, name, columns, advice):
    assert advice in writer("create_table", table_name=name, columns=columns, db_path=shop)["error"]


def test_a_content_table_with_a_shadow_s_name_is_listed(call, tmp_path):
    script = "CREATE TABLE t_content (a); CREATE VIRTUAL TABLE t USING fts5(a, content=t_content)"
    listed = call("list_tables", db_path=build(tmp_path / "t.db", script))
    assert listed["tables"] == ["t", "t_content"]
