"""JSON and JSON Lines files."""

import json

import pytest

from helpers import write_tree
from sqlite.support import table

pytestmark = pytest.mark.mcp

RECORDS = [
    {"id": 1, "name": "Zoë", "paid": True, "tags": ["é"]},
    {"name": "", "id": 2, "amount": 2.5, "tags": None},
]
TABLE = [
    ["id", "name", "paid", "tags", "amount"],
    [1, "Zoë", 1, '["é"]', None],
    [2, "", None, None, 2.5],
]
LINES = "\r\n\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS)


def save(tmp_path, content, name="t.json"):
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    return write_tree(tmp_path, {name: text}) / name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", RECORDS),
        ("t.json", json.dumps(RECORDS, indent=2).encode("utf-8-sig")),
        ("t.json", json.dumps(RECORDS).encode("utf-16")),
        ("t.json", {"data": RECORDS}),
        ("t.json", f"```json\n{json.dumps(RECORDS)}\n```\n"),
        ("t.json", LINES),
        ("t.jsonl", LINES),
        ("t.ndjson", "\n".join(json.dumps(record, indent=1) for record in RECORDS)),
    ],
    ids=[
        "list",
        "byte-order mark",
        "UTF-16",
        "wrapped",
        "fenced",
        "lines",
        "jsonl",
        "indented lines",
    ],
)
def test_a_variant_gives_the_clean_table(mcp, tmp_path, name, content):
    assert repr(table(mcp, save(tmp_path, content, name))) == repr((TABLE, ""))


@pytest.mark.parametrize(
    ("content", "expected", "warning"),
    [
        ([1, 2], [["value"], [1], [2]], ""),
        ([["a", "b"], [1, "x"]], [["a", "b"], [1, "x"]], ""),
        ({"a": 1, "b": {"c": 2}}, [["a", "b"], [1, '{"c": 2}']], ""),
        ({"x": {"a": 1}, "y": {"a": 2}}, [["_key", "a"], ["x", 1], ["y", 2]], "name in _key"),
        ({"x": {"_key": 1}, "y": {"_key": 2}}, [["__key", "_key"], ["x", 1], ["y", 2]], "in __key"),
        ({"page": 1, "items": [{"a": 1}]}, [["a"], [1]], "the one row of t_other"),
        ([{"a": 1, "A": 2, "": 3}], [["a", "A_2", "column_3"], [1, 2, 3]], "A_2, column_3"),
        ([{"a": 10**20}, {"a": 1}], [["a"], [str(10**20)], ["1"]], "would lose digits"),
        ([{"a": 1}, {"a": "soon"}], [["a"], ["1"], ["soon"]], "'soon' is not a JSON number"),
        ([{"a": 9}, {"a": "NaN"}, {"a": ""}], [["a"], [9], [None], [None]], "'NaN', are NULL"),
        ([{"a": "9"}, {"a": "NA"}], [["a"], ["9"], ["NA"]], "has these numbers as text"),
        ([{"a": "DE"}, {"a": "NA"}], [["a"], ["DE"], ["NA"]], ""),
        ([{"a": "Jan 1 2000"}, {"a": "Sep 2009"}], [["a"], ["2000-01-01"], ["2009-09"]], "ISO"),
        ([{"a": "2000-01-01"}, {"a": "N/A"}], [["a"], ["2000-01-01"], [None]], "are NULL"),
        ([{"a": "1.10"}], [["a"], ["1.10"]], "has these numbers as text"),
        ([{"a": "03/04/2025"}], [["a"], ["03/04/2025"]], "not ISO"),
        ([{"a": " x"}], [["a"], [" x"]], "use trim()"),
        ('[{"a": NaN}]', [["a"], [None]], "NaN became NULL"),
        (r'[{"a": "\ud800"}]', [["a"], ["\ufffd"]], ""),
    ],
)
def test_other_shapes_and_values(mcp, tmp_path, content, expected, warning):
    rows, warnings = table(mcp, save(tmp_path, content))
    assert rows == expected and warning in warnings and bool(warning) == bool(warnings)


def test_each_list_of_records_in_an_object_is_a_table(mcp, tmp_path):
    path = save(tmp_path, {"users": RECORDS, "orders": [{"user": 2}], "version": 3})
    sql = "SELECT amount, version FROM users JOIN orders ON user = id, t_other"
    assert table(mcp, path, sql)[0][1:] == [[2.5, 3]]


def test_one_line_of_json_lines_is_one_row(mcp, tmp_path):
    path = save(tmp_path, {"id": 1, "parts": [{"a": 2}]}, "t.jsonl")
    assert table(mcp, path, "SELECT id, json_extract(parts, '$[0].a') FROM t")[0][1:] == [[1, 2]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[]", "It is empty"),
        ('[{"a": 1},\n]', "not valid JSON at line"),
        ('{"a": 1}\n{"a": 2}\n{"a"', "not valid JSON at line 3"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_bad_json_is_refused_with_the_place(mcp, tmp_path, content, cause):
    assert cause in mcp("list_tables", db_path=save(tmp_path, content))["error"]


def test_a_list_deep_in_a_response_is_a_table_too(mcp, tmp_path):
    path = save(tmp_path, {"ok": True, "data": {"items": RECORDS, "next": None}})
    assert table(mcp, path, "SELECT * FROM data_items") == (TABLE, "")
    rows, warnings = table(mcp, path, "SELECT ok FROM t")
    assert rows == [["ok"], [1]] and "tables too: data_items" in warnings
