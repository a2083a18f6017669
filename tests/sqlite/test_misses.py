"""A near miss says what was near: a value in another spelling, or a name that needs quotes."""

import pytest

import mcp_sqlite_server

from helpers import call_function, run_cli, write_tree
from sqlite.support import column

pytestmark = pytest.mark.simple
SHOPS = "city,Group,Opening Day,n\n" + "".join(
    f"{city},{'open' if n % 2 else 'shut'},x,{n}\n"
    for n, city in enumerate(["Oslo", "Zürich", "New York", "Lima", "Quito", "Perth", "Cairo"])
)


@pytest.fixture
def ask(tmp_path):
    path = write_tree(tmp_path, {"shops.csv": SHOPS}) / "shops.csv"
    return lambda sql, **more: call_function("query", query=sql, db_path=path, **more)


@pytest.mark.parametrize(
    ("condition", "params", "warning"),
    [
        ("city = 'oslo'", None, "No city is 'oslo'. Nearest values: 'Oslo'."),
        ("n > ? AND s.city = ?", [0, "Zurich"], "No city is 'Zurich'. Nearest values: 'Zürich'."),
        ("city = :c", {"c": "York"}, "No city is 'York'. Nearest values: 'New York'."),
        ("city IN ('Xi', 'Pert')", None, "No city is 'Pert'. Nearest values: 'Perth'."),
        ("[Group] = 'closed'", None, "No Group is 'closed'. Nearest values: 'open', 'shut'."),
        ("city = 'Oslo' AND n = 5", None, None),
        ("city = 'Os' || 'lo' AND n = 5", None, None),
        ("city = 'Tbilisi'", None, None),
    ],
)
@pytest.mark.parametrize("selected", ["city", "count(*), sum(n)"])
def test_an_empty_result_names_the_values_that_were_near(ask, selected, condition, params, warning):
    result = ask(f"SELECT {selected} FROM shops s WHERE {condition}", params=params)
    assert not any(column(result)) and result.get("warnings") == (warning and [warning])


def test_a_result_that_begins_with_zero_is_whole(ask):
    result = ask("SELECT n FROM shops WHERE city = 'oslo' OR n < 3")
    assert column(result) == [0, 1, 2] and "warnings" not in result


@pytest.mark.parametrize("name", ["Group", "Opening Day"])
def test_a_syntax_error_at_a_column_says_to_quote_it(ask, name):
    assert f'double quotes: "{name}"' in ask(f"SELECT 1 FROM shops WHERE {name} = 1")["error"]


def test_a_folder_or_an_archive_is_answered_with_a_path_into_it(tmp_path):
    write_tree(tmp_path, {"a.zip": b"PK\5\6" + bytes(18)})
    for path in (tmp_path, tmp_path / "a.zip"):
        assert "*.csv" in call_function("describe_database", db_path=path)["error"]


def test_columns_with_the_same_note_share_a_warning_after_those_on_the_table(tmp_path):
    content = "a,b\n1,2\nNA,NA\n3,4\nTotal,6\n"
    path = write_tree(tmp_path, {"t.csv": content}) / "t.csv"
    assert call_function("describe_database", db_path=path)["warnings"] == [
        "t: left out the last row, taken for a total: 'Total, 6'.",
        "t.a, b: marks for a missing value, such as 'NA', are NULL.",
    ]


def test_a_text_reply_has_column_names_as_sql_takes_them(tmp_path):
    path = write_tree(tmp_path, {"t.csv": "Opening Day,n\nx,1\n"}) / "t.csv"
    text = run_cli(mcp_sqlite_server, "describe-database", path, "--replies=text").stdout
    assert 'columns: "Opening Day" TEXT, n INTEGER\n' in text


def test_an_amount_is_found_as_it_is_shown(tmp_path):
    path = write_tree(tmp_path, {"t.csv": 'item,price\nx,"$1,200.50"\n'}) / "t.csv"
    (match,) = call_function("find_value", value="$1,200.50", db_path=path)["matches"]
    assert match["example"] == 1200.5


def test_a_renamed_table_has_its_notes_under_its_new_name(tmp_path):
    content = '{"a": [{"n": 1}], "A": [{"n": 1}, {"n": "NaN"}]}'
    path = write_tree(tmp_path, {"t.json": content}) / "t.json"
    assert call_function("describe_database", db_path=path)["warnings"][-1].startswith("A_2.n: ")
