"""The statistics functions and REGEXP."""

import json
import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import call_function
from sqlite.support import column


def test_statistics_by_group(call, shop):
    sql = """SELECT median(total), percentile(total, 25), variance(total), round(stddev(total), 3)
             FROM users LEFT JOIN orders ON user_id = users.id GROUP BY name"""
    assert call("query", query=sql, db_path=shop, format="rows")["results"] == [
        [7.5, 6.25, 12.5, 3.536],
        [7, 7, None, None],
        [None, None, None, None],
    ]


@pytest.mark.simple
@settings(max_examples=30)
@given(st.lists(st.integers(-999, 999), min_size=2, max_size=20), st.integers(1, 99))
def test_statistics_agree_with_python_s_even_far_from_zero(steps, percent):
    numbers = [10**9 + step / 4 for step in steps]
    sql = """SELECT median(value), percentile(value, :p), percentile(value, 0),
             percentile(value, 100), variance(value), stddev(value) FROM json_each(:numbers)"""
    params = {"p": percent, "numbers": json.dumps([None, *numbers])}
    (row,) = call_function("query", query=sql, params=params, format="rows")["results"]
    cuts = statistics.quantiles(numbers, n=100, method="inclusive")
    places = [statistics.median(numbers), cuts[percent - 1], min(numbers), max(numbers)]
    assert row[:4] == pytest.approx(places, abs=1e-5, rel=0)
    assert row[4:] == pytest.approx([statistics.variance(numbers), statistics.stdev(numbers)], 1e-5)


def test_corr_uses_the_rows_that_have_both_values(call):
    pairs = [[10**9 + 1, 2], [10**9 + 2, 1], [10**9 + 4, 7.5], [None, 3], [5, None]]
    sql = """SELECT corr(x, y), corr(x, -x), corr(x, 1), corr(NULL, y) FROM (SELECT
        json_extract(value, '$[0]') AS x, json_extract(value, '$[1]') AS y FROM json_each(?))"""
    (row,) = call("query", query=sql, params=[json.dumps(pairs)], format="rows")["results"]
    assert row[:2] == pytest.approx([statistics.correlation([1, 2, 4], [2, 1, 7.5]), -1])
    assert row[2:] == [None, None]


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (r"'Order 42' REGEXP '\d{2}$'", 1),
        ("'Order' REGEXP '^order'", 0),
        ("'ÉCOLE' REGEXP '(?i)^école(?!s)'", 1),
        ("1234 REGEXP '^12'", 1),
        ("x'61ff' REGEXP '^a'", 1),
        ("NULL REGEXP 'a'", None),
        (r"'1.2.3.4' REGEXP '^(\d{1,3}\.){3}\d{1,3}$'", 1),
        ("(SELECT median(1) WHERE 0)", None),
    ],
)
def test_values(mcp, expression, expected):
    assert column(mcp("query", query=f"SELECT {expression}")) == [expected]


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("expression", "error"),
    [
        ("median(name)", "finite numbers, not 'ada'"),
        ("stddev(1e999)", "finite numbers, not inf"),
        ("percentile(id, 101)", "from 0 to 100"),
        ("percentile(id, NULL)", "from 0 to 100"),
        ("percentile(id, id)", "one p"),
        ("name REGEXP '('", "Bad REGEXP pattern '('"),
        ("name REGEXP '((a{999}){999}){999}'", "repeats over"),
        ("CAST(x'ff' AS TEXT) REGEXP 'a'", "AS BLOB"),
        pytest.param(
            "printf('%.80c!', 'a') REGEXP '(a|aa)+$'",
            "Simplify the pattern",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_function_s_failure_gives_its_reason(mcp, shop, expression, error):
    assert error in mcp("query", query=f"SELECT {expression} FROM users", db_path=shop)["error"]


@pytest.mark.slow
@pytest.mark.simple
def test_the_deadline_bounds_a_pattern_that_never_ends(monkeypatch):
    monkeypatch.setenv("MCP_SQLITE_TIMEOUT", "0.2")
    sql = "SELECT printf('%.80c!', 'a') REGEXP '(a|aa)+$'"
    assert "Timed out after 0.2 s" in call_function("query", query=sql)["error"]


@pytest.mark.mcp
def test_a_write_can_use_them_and_is_undone_when_one_fails(writer, shop):
    clear = "UPDATE users SET email = NULL WHERE name REGEXP '^(a|b)'"
    failing = f"{clear}; SELECT median(name) FROM users"
    assert "Nothing was changed" in writer("execute", query=failing, db_path=shop)["error"]
    assert column(writer("query", query="SELECT count(email) FROM users", db_path=shop)) == [3]
    assert writer("execute", query=clear, db_path=shop)["affected_rows"] == 2
