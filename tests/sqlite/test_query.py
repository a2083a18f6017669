"""What `query` reads, how values come back, and paging."""

import base64

import pytest

from helpers import all_pages, call_function, size_of
from sqlite.support import ENDLESS, build, column, numbers


def test_result_shape(call, shop):
    assert call("query", query="SELECT * FROM spending", db_path=shop) == {
        "results": [{"name": "ada", "spent": 15}, {"name": "bob", "spent": 7}],
        "row_count": 2,
        "columns": ["name", "spent"],
    }


def test_no_rows_is_success_and_names_the_columns(call, shop):
    result = call("query", query="SELECT id FROM users WHERE 0", db_path=shop)
    assert result == {"results": [], "row_count": 0, "columns": ["id"]}


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("WITH a AS (SELECT 4) SELECT * FROM a", [4]),
        ("VALUES (1), (2)", [1, 2]),
        ("-- delete; it\n/* drop; */ select 1; -- done", [1]),
        ("\ufeff;; SELECT 1;;", [1]),
        ("SELECT 'DROP TABLE users; --'", ["DROP TABLE users; --"]),
        ('SELECT 1 AS "a;b", 2 AS [c;d], 3 AS `e;f`', [1]),
        ("PRAGMA table_info(orders)", [0, 1, 2]),
        ("pragma main.INTEGRITY_CHECK(5)", ["ok"]),
        ("PRAGMA journal_mode", ["delete"]),
        ("PRAGMA user_version", [0]),
        ("SELECT name FROM pragma_index_list('orders')", ["by_user"]),
        ("SELECT body FROM notes WHERE notes MATCH 'tea' ORDER BY rank", ["green tea"]),
        ("SELECT id FROM boxes WHERE low > 15", [2]),
        ("SELECT value FROM json_each('[3, 4]')", [3, 4]),
        ('SELECT "name" FROM "users" WHERE "users"."id" = 2', ["bob"]),
    ],
)
def test_ordinary_reads_are_not_refused(mcp, shop, sql, expected):
    result = mcp("query", query=sql, db_path=shop)
    assert column(result) == expected
    assert "warnings" not in result


@pytest.mark.mcp
def test_a_write_can_be_explained(mcp, shop):
    sql = "EXPLAIN QUERY PLAN DELETE FROM orders WHERE user_id = 1"
    assert "by_user" in mcp("query", query=sql, db_path=shop)["results"][0]["detail"]


@pytest.mark.parametrize(
    ("sql", "params"),
    [("SELECT ? - ?", [5, 2]), ("SELECT :a - @b", {"a": 5, "@b": 2})],
)
def test_params(call, sql, params):
    assert column(call("query", query=sql, params=params)) == [3]


@pytest.mark.mcp
@pytest.mark.parametrize(
    "value", [None, -7, 1.5, "", "a\0b", "'; --", '["json"]', {"base64": "AP8=", "bytes": 2}]
)
def test_a_value_comes_out_as_it_went_in(mcp, value):
    assert column(mcp("query", query="SELECT ?", params=[value])) == [value]


def test_values_that_json_cannot_carry(call):
    expected = {
        "x'00ff'": {"base64": "AP8=", "bytes": 2},
        "x''": {"base64": "", "bytes": 0},
        "9007199254740992": 2**53,
        "9007199254740993": "9007199254740993",
        "-9223372036854775808": "-9223372036854775808",
        "1e999": "Infinity",
        "-1e999": "-Infinity",
        "1e999 - 1e999": None,
        "CAST(x'61ff62' AS TEXT)": "a\ufffdb",
        "char(55296)": "\ufffd" * 3,
    }
    assert call("query", query=f"SELECT {', '.join(expected)}")["results"] == [expected]


def test_repeated_column_names_keep_every_value(call):
    result = call("query", query='SELECT 1 a, 2 a, 3 "a:2", 4 a')
    assert result["results"] == [{"a": 1, "a:1": 2, "a:2": 3, "a:3": 4}]
    assert result["columns"] == ["a", "a:1", "a:2", "a:3"]


def test_a_long_cell_is_whole(call):
    result = call("query", query="SELECT hex(zeroblob(15000)) AS long")
    assert result == {"results": [{"long": "0" * 30_000}], "row_count": 1, "columns": ["long"]}


@pytest.mark.mcp
def test_only_a_row_over_the_budget_is_cut(mcp):
    sql = "SELECT 'small' AS v UNION ALL SELECT hex(zeroblob(50000)) UNION ALL SELECT 'last'"
    first, second, third = (mcp("query", query=sql, offset=offset) for offset in range(3))
    assert (column(first), first["next_offset"], "warnings" in first) == (["small"], 1, False)
    assert "..." in column(second)[0] and second["next_offset"] == 2
    assert "substr()" in " ".join(second["warnings"])
    assert 30_000 < size_of(second) <= 40_000
    assert column(third) == ["last"]


@pytest.mark.simple
def test_a_blob_has_no_budget_outside_mcp():
    (blob,) = column(call_function("query", query="SELECT zeroblob(100000)"))
    assert base64.b64decode(blob["base64"]) == bytes(100_000)


def test_a_value_over_100_mb_is_refused(call):
    assert "100 MB" in call("query", query="SELECT zeroblob(100000001)")["error"]


def test_pages_cover_every_row_once(call):
    pages = all_pages(call, "query", "results", query=f"{numbers(6)} SELECT i FROM n", limit=3)
    assert [[row["i"] for row in page] for page in pages] == [[1, 2, 3], [4, 5, 6]]


def test_the_default_limit_ends_an_endless_query(call):
    result = call("query", query=f"{ENDLESS} SELECT i FROM n")
    assert (result["row_count"], result["truncated"], result["next_offset"]) == (1000, True, 1000)


def test_limit_zero_is_no_limit(call):
    result = call("query", query=f"{numbers(1500)} SELECT i FROM n", limit=0)
    assert result["row_count"] == 1500 and "truncated" not in result


@pytest.mark.mcp
def test_the_budget_ends_an_endless_query_between_rows(mcp):
    result = mcp("query", query=f"{ENDLESS} SELECT i FROM n", limit=0, offset=10)
    assert 39_000 < size_of(result) <= 40_000 and "warnings" not in result
    assert column(result) == list(range(11, result["next_offset"] + 1))
    assert result["row_count"] == len(result["results"])


@pytest.mark.mcp
def test_a_page_does_not_read_the_rows_after_it(mcp, tmp_path):
    script = f"CREATE TABLE t AS {numbers(20)} SELECT iif(i < 20, i, 'not json') AS v FROM n"
    ask = {"query": "SELECT json(v) FROM t", "db_path": build(tmp_path / "t.db", script)}
    assert mcp("query", **ask, limit=10)["row_count"] == 10
    assert "malformed JSON" in mcp("query", **ask)["error"]


def test_an_offset_past_the_end_says_so(call):
    assert "offset 5" in call("query", query="SELECT 1", offset=5)["warnings"][0]
