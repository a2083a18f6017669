"""Excel and OpenDocument workbooks."""

import subprocess
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from mcp_personal.system.programs import find_program

from sqlite.support import table

pytestmark = pytest.mark.mcp

SHEET = [
    ["id", "name", "amount", "zip", "day", "paid"],
    [1, "Zoë", 1234.5, "02134", date(2025, 3, 4), True],
    [2, None, -20.25, "10001", date(2025, 12, 31), False],
]
TABLE = [
    SHEET[0],
    [1, "Zoë", 1234.5, "02134", "2025-03-04", 1],
    [2, None, -20.25, "10001", "2025-12-31", 0],
]


def workbook(path, change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        (SHEET, ""),
        ([[], *([None, *row] for row in SHEET)], ""),
        ([*SHEET[:2], [], SHEET[2]], ""),
        ([*SHEET[:2], ["2", None, "-20.25", *SHEET[2][3:]]], ""),
        ([["Sales"], [], *SHEET], "t: left out what stands above the header: 'Sales'."),
        ([*SHEET, ["Total", None, 1214.25]], "t: left out the last row, taken for a total"),
    ],
)
def test_a_variant_gives_the_clean_table(mcp, tmp_path, rows, warning):
    found, warnings = table(mcp, workbook(tmp_path / "t.xlsx", t=rows))
    assert repr(found) == repr(TABLE) and warnings.startswith(warning)
    assert bool(warnings) == bool(warning)


@pytest.mark.slow
@pytest.mark.needs("soffice")
@pytest.mark.parametrize("ending", ["xls", "ods"])
def test_other_formats_give_the_same_table_and_own_up_to_errors(mcp, tmp_path, ending):
    sources = [
        workbook(tmp_path / "t.xlsx", t=SHEET),
        workbook(tmp_path / "u.xlsx", u=[["a", "b"], ["=1+1", "=1/0"]]),
    ]
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    argv = [find_program("soffice"), profile, "--headless", "--convert-to", ending, *sources]
    subprocess.run(argv, cwd=tmp_path, check=True, capture_output=True)
    assert table(mcp, tmp_path / f"t.{ending}") == (TABLE, "")
    rows, warnings = table(mcp, tmp_path / f"u.{ending}")
    assert rows[1] == [2, None] and "#DIV/0!" in warnings


def test_each_sheet_that_has_cells_is_a_table(mcp, tmp_path):
    path = workbook(tmp_path / "t.xlsx", Sales=SHEET, Blank=[], Notes=[["note"], ["hi"]])
    assert mcp("list_tables", db_path=path)["tables"] == ["Notes", "Sales"]


def test_times_become_iso_text_in_either_date_system(mcp, tmp_path):
    cells = [datetime(2025, 3, 4, 10, 30), time(9, 5), timedelta(hours=26, seconds=1), 0.1 + 0.7]
    for epoch in (datetime(1899, 12, 30), datetime(1904, 1, 1)):
        path = tmp_path / f"{epoch.year}.xlsx"
        workbook(
            path, lambda book, epoch=epoch: setattr(book, "epoch", epoch), t=[[*"abcd"], cells]
        )
        rows, _ = table(mcp, path, "SELECT * FROM t")
        assert rows[1] == ["2025-03-04 10:30:00", "09:05:00", "26:00:01", 0.1 + 0.7]


@pytest.mark.parametrize(
    ("cell", "merged", "warning"),
    [
        ("#N/A", "", "an error such as"),
        ("=A2*2", "", "a formula with no saved result"),
        (None, "B2:B3", "merged over several rows"),
    ],
)
def test_a_cell_that_has_no_value_to_read_is_warned_of(mcp, tmp_path, cell, merged, warning):
    rows = [["a", "b"], [1, 5], [2, cell]]
    path = workbook(tmp_path / "t.xlsx", lambda b: merged and b["t"].merge_cells(merged), t=rows)
    found, warnings = table(mcp, path)
    assert found[2] == [2, None] and warning in warnings


@pytest.mark.parametrize("shown_as", ["00000", "00000\\-0000"])
def test_leading_zeros_that_are_only_shown_are_warned_of(mcp, tmp_path, shown_as):
    def pad(book):
        book["t"]["A2"].number_format = shown_as

    found, warnings = table(mcp, workbook(tmp_path / "t.xlsx", pad, t=[["zip"], [2134]]))
    assert found[1] == [2134] and "only show leading zeros" in warnings


def test_a_bad_workbook_is_refused_with_the_cause(mcp, tmp_path):
    whole = workbook(tmp_path / "whole.xlsx", t=SHEET).read_bytes()
    (tmp_path / "cut.xlsx").write_bytes(whole[:2000])
    (tmp_path / "page.xls").write_text("<html><table><tr><td>1</table></html>")
    workbook(tmp_path / "blank.xlsx", t=[])
    causes = {"cut.xlsx": "damaged", "page.xls": "another kind"}
    for name, cause in (causes | {"blank.xlsx": "It is empty"}).items():
        assert cause in mcp("list_tables", db_path=tmp_path / name)["error"], name
