"""Where the tables in a sheet begin and end, and what their heads are."""

import pytest

from mcp_personal.tables.grids import CellRange
from mcp_personal.tables.layout import find_tables

from helpers import call_function, write_tree
from sqlite.support import table

pytestmark = pytest.mark.simple


def found(text, *merges):
    """Each table's heads, and the numbers of its rows of data. A slash ends a row."""
    rows = enumerate((line.split(",") for line in text.split("/")), 1)
    tables = find_tables(rows, map(CellRange.parse, merges))
    return [(",".join(top.heads), [number for number, _ in body]) for top, body in tables]


@pytest.mark.parametrize(
    ("text", "merges", "heads"),
    [
        (
            "shop,Plan,,Real,/,H1,H2,H1,H2",
            "A1:A2 B1:C1 D1:E1",
            "shop,Plan H1,Plan H2,Real H1,Real H2",
        ),
        ("shop,Plan,,Real,/,H1,H2,H1,H2", "", "shop,Plan H1,Plan H2,Real H1,Real H2"),
        (",Plan,,Real,/shop,H1,H2,H1,H2", "", "shop,Plan H1,Plan H2,Real H1,Real H2"),
        (",Plan,Plan,Real,Real/shop,H1,H2,H1,H2", "", "shop,Plan H1,Plan H2,Real H1,Real H2"),
        ("shop,In,,Out,/,2023,2024,2023,2024", "", "shop,In 2023,In 2024,Out 2023,Out 2024"),
        (",2023,,2024,/shop,a,b,a,b", "", "shop,2023 a,2023 b,2024 a,2024 b"),
        (
            ",Size,,Price,/shop,w,h,net,gross",
            "B1:C1 D1:E1",
            "shop,Size w,Size h,Price net,Price gross",
        ),
        ("shop,Week,,,/,1,2,3,4", "A1:A2 B1:E1", "shop,Week 1,Week 2,Week 3,Week 4"),
        ("shop,EU,,,US/,A,,B,A/,x,y,x,x", "A1:A3 B1:D1 B2:C2", "shop,EU A x,EU A y,EU B x,US A x"),
        ("Sales,,,,/shop,a,b,c,d", "A1:E1", "shop,a,b,c,d"),
        ("Sales,,,,Draft/shop,a,b,c,d", "A1:C1", "shop,a,b,c,d"),
        (",,,,In euros/shop,a,b,c,d", "", "shop,a,b,c,d"),
        ("shop,a,b,c,d/,kg,metres,%,each", "", "shop,a,b,c,d"),
        ("shop,a,b,c,d/name,kg,m,°C,[s]", "", "shop,a,b,c,d"),
    ],
)
def test_a_header_of_several_rows(text, merges, heads):
    start = text.count("/") + 2
    body = "/Quay,90,100,95,120/Mill,8,20,9,30"
    assert found(text + body, *merges.split()) == [(heads, [start, start + 1])]


@pytest.mark.parametrize(
    ("text", "tables"),
    [
        ("a,n/x,1/y,2//a,n/z,3", [("a,n", [2, 3]), ("a,n", [6])]),
        ("a,n/x,1/y,2//Staff/who,age,pay/Al,4,5", [("a,n", [2, 3]), ("who,age,pay", [7])]),
        ("2023/a,n/x,1/y,2/2022/a,n/z,3", [("a,n", [3, 4]), ("a,n", [7])]),
        ("a,n/x,1/Total,1/a,n/z,3", [("a,n", [2, 3]), ("a,n", [5])]),
        ("a,n/x,1/y,2//who,town/Al,York/Bo,Hull", [("a,n", [2, 3]), ("who,town", [6, 7])]),
        ("a,n/x,1/y,2//b,2023,2024/z,3,4", [("a,n", [2, 3]), ("b,2023,2024", [6])]),
    ],
)
def test_tables_one_above_the_other_are_separate(text, tables):
    assert found(text) == tables


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a,n/x,1//y,2/z,3", [2, 4, 5]),
        ("a,n/x,1/y,2//Drinks/z,3/w,4", [2, 3, 5, 6, 7]),
        ("a,n/x,1/y,2//rent,2000/z,3", [2, 3, 5, 6]),
        ("a,n/x,1/y,2//z,NaN/w,3", [2, 3, 5, 6]),
        ("a,n/Al,absent/y,2/z,3", [2, 3, 4]),
        ("a,n/x,York/y,Hull//z,Bath/w,Ely", [2, 3, 5, 6]),
        ("Name:,Al/Number:,7/Sum:,9//a,n,c,d/x,1,2,3", [6]),
    ],
)
def test_empty_rows_and_words_do_not_split_a_table(text, rows):
    ((heads, numbers),) = found(text)
    assert heads.startswith("a,n") and numbers == rows


def test_sql_names_each_table_and_says_what_it_left_out(tmp_path):
    text = (
        "day;USD\n;dollar\n20240102;3,9432\nday;USD\n20240103;10,9909\n\n"
        "Last year\nday;USD\n20230102;4,5\nTotal;4,5\nSource: the bank\n"
    )
    path = write_tree(tmp_path, {"t.csv": text}) / "t.csv"
    rows, warnings = table(call_function, path, "SELECT max(USD), count(*) FROM t")
    assert rows[1] == [10.9909, 2]
    for said in [
        "units (USD: dollar)",
        "1 of the rows, which repeat",
        "t_2 from row 7 ('Last year')",
    ]:
        assert said in warnings
    rows, warnings = table(call_function, path, "SELECT * FROM t_2")
    assert rows[1:] == [[20230102, 4.5]] and "'Source: the bank'" in warnings
