"""Rows stay whole however they are drawn, and a table over many pages is one table."""

import pytest

from mcp_personal.core.calls import Call, running
from mcp_personal.documents.pdf.file import open_pdf
from mcp_personal.documents.pdf.tables.joining import pdf_tables
from mcp_personal.documents.pdf.text.pages import read_pdf_page

from pdf.pages import cells, table, together, typed, undecodable

HEADS = ["Date", "Company", "City", "Staff"]
ROWS = [[f"07/{n + 10}/2015", f"Firm {n}", f"Town {n % 3}", f"{7 * n + 3}"] for n in range(9)]
WORDS = [[date, firm, town, "Closure"] for date, firm, town, _ in ROWS]


def only(rows, *columns):
    return [[cell if x in columns else "" for x, cell in enumerate(row)] for row in rows]


@pytest.mark.mcp
@pytest.mark.parametrize("rows", [ROWS, WORDS], ids=["numbers", "words"])
@pytest.mark.parametrize(
    "order", [[[0], [1, 2, 3]], [[0, 1, 2], [3]], [[0, 2, 3], [1]], [[2, 3], [0, 1]]], ids=str
)
def test_columns_that_are_drawn_apart_stay_in_their_rows(markdown, paint, rows, order):
    painters = [table(only(rows, *columns)) for columns in order]
    assert cells(markdown(*painters)) == rows
    searched = read_pdf_page(open_pdf(paint(together(*painters))), 0, rows=True).text
    assert [line.strip().split(" | ") for line in searched.splitlines()] == rows


@pytest.mark.mcp
def test_rows_that_were_found_in_no_table_come_in_layout_form(mcp, paint):
    rows = [["Ann", "Leeds"], ["Bo", "York"], ["Cy", "Bath"], ["Di", "Hull"]]
    result = mcp("extract_pdf_pages", file=paint(table(rows, by_columns=True)), pages="1")
    lines = result["content"].split("```")[1].split("\n")
    assert [line.split() for line in lines if line] == rows
    assert "layout form" in result["warnings"][0]


@pytest.mark.mcp
def test_prose_beside_a_table_stays_out_of_it(markdown):
    prose = ["and the text goes on in its own column here"] * 9
    text = markdown(typed("\n".join(prose), (330, 113.2), lineheight=1.7), table(ROWS, width=70))
    assert cells(text) == ROWS


@pytest.mark.mcp
def test_a_full_cell_does_not_swallow_the_next(markdown):
    rows = [HEADS, *ROWS[:4], ["07/01/2015", "Restaurants of Avon", "Bath", "61"]]
    assert cells(markdown(table(rows, width=102))) == rows


@pytest.mark.mcp
def test_first_rows_without_a_number_are_no_heads(markdown):
    rows = [HEADS, *only(ROWS[:2], 0, 1, 2), *ROWS[2:]]
    assert cells(markdown(table(rows, size=9))) == rows


@pytest.fixture
def tables(paint):
    """The tables of a PDF with a page for each painter, and the warnings."""

    def read(*painters):
        with running(call := Call()):
            return pdf_tables(paint(*painters)), list(call.warnings)

    return read


def framed(rows, number):
    """A page with a running header and footer."""
    return together(typed("Notices", (30, 40)), table(rows), typed(f"Page {number}", (280, 800)))


@pytest.mark.simple
@pytest.mark.parametrize("repeated", [[HEADS], []], ids=["repeated heads", "heads once"])
@pytest.mark.parametrize("rows", [ROWS, WORDS], ids=["numbers", "words"])
def test_a_table_over_three_pages_is_one(tables, rows, repeated):
    pages = [[HEADS, *rows[:4]], [*repeated, *rows[4:8]], [*repeated, rows[8]]]
    (found,), warnings = tables(*(framed(page, n) for n, page in enumerate(pages, 1)))
    assert (found.columns, found.rows) == (HEADS, rows)
    assert found.pages == [1] * 4 + [2] * 4 + [3] and not found.problem and not warnings


@pytest.mark.simple
def test_a_column_that_is_blank_on_one_page_keeps_its_place(tables):
    later = only(ROWS[4:], 0, 1, 3)
    (found,), _ = tables(table([HEADS, *ROWS[:4]]), table(later))
    assert found.rows == ROWS[:4] + later


@pytest.mark.simple
def test_a_new_title_or_new_heads_begin_another_table(tables):
    other = ["Day", "Firm", "Place", "Cost"]
    titled = together(typed("Closures in spring", (30, 70)), table([HEADS, *ROWS[3:6]]))
    found, _ = tables(table([HEADS, *ROWS[:3]]), titled, table([other, *ROWS[6:]]))
    assert [(each.title, each.columns, each.rows) for each in found] == [
        ("", HEADS, ROWS[:3]),
        ("Closures in spring", HEADS, ROWS[3:6]),
        ("", other, ROWS[6:]),
    ]


@pytest.mark.simple
def test_a_table_that_may_lack_rows_says_so(tables):
    (found,), warnings = tables(table([HEADS, *ROWS[:4]]), undecodable, table(ROWS[4:]))
    assert found.rows == ROWS and found.problem == "may lack rows from physical page 2"
    assert "Physical page 2 is a scan, garbled or damaged" in warnings[0]


@pytest.mark.simple
def test_a_table_whose_columns_change_says_so(tables):
    wider = [[*row, "5"] for row in ROWS[4:]]
    (first, second), _ = tables(table([HEADS, *ROWS[:4]]), table(wider))
    assert "may go on in the next table" in first.problem and second.rows == wider
