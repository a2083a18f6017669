"""Rows stay whole however they are drawn, and a table over many pages is one table."""

import random

import pytest

from mcp_personal.core.calls import Call, running
from mcp_personal.documents.pdf.file import open_pdf
from mcp_personal.documents.pdf.tables.joining import pdf_tables
from mcp_personal.documents.pdf.text.pages import read_pdf_page

from pdf.pages import cells, printed_by_libreoffice, table, together, typed, undecodable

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


STATEMENT = [
    ["Date", "Entry", "Debit", "Credit"],
    *([f"3 May {n}", "Rent", f"{n}.50", ""] for n in range(2001, 2005)),
    ["4 May 2005", "Salary", "", "900.00"],
]


@pytest.mark.mcp
def test_a_lone_credit_does_not_join_the_debits_on_a_page_without_heads(markdown):
    assert cells(markdown(table(STATEMENT[1:], flush_right=True))) == STATEMENT[1:]


@pytest.mark.simple
def test_a_page_of_credits_alone_keeps_their_column(tables):
    credits_only = STATEMENT[-1:] * 3
    (found,), _ = tables(table(STATEMENT[:4]), table(credits_only))
    assert found.rows == STATEMENT[1:4] + credits_only


@pytest.mark.simple
def test_tall_rows_do_not_part_a_table(tables):
    tall = ["07/01/2015", "\n".join(["Avon"] * 7), "Bath", "61"]
    (found,), _ = tables(table([HEADS, *ROWS[:3], tall, *ROWS[3:]]))
    assert found.rows == [*ROWS[:3], [cell.replace("\n", " ") for cell in tall], *ROWS[3:]]


@pytest.mark.simple
def test_a_footer_in_the_tables_columns_is_no_row(tables):
    def with_footer(rows):
        words = [typed(word, (30 + 100 * n, 200)) for n, word in enumerate(["Acme", "Draft", "UK"])]
        return together(table(rows), *words)

    (found,), _ = tables(with_footer([HEADS, *ROWS[:3]]), with_footer(ROWS[3:7]))
    assert found.rows == ROWS[:7]


@pytest.mark.simple
def test_a_cell_that_a_page_break_cuts_is_whole(tables):
    (found,), _ = tables(table([HEADS, *ROWS[:4]]), table([["", "and Sons", "", ""], *ROWS[4:]]))
    assert [row[1] for row in found.rows[2:5]] == ["Firm 2", "Firm 3 and Sons", "Firm 4"]


@pytest.mark.slow
@pytest.mark.simple
@pytest.mark.needs("soffice")
@pytest.mark.parametrize("border", [0, 1])
def test_a_long_statement_from_a_word_processor(tmp_path, border):
    dice, rows = random.Random(1), [["Date", "Entry", "Debit", "Credit", "Balance"]]
    for number in range(150):
        entry = " ".join(
            ["Payment", *(f"word{number}x{n}" for n in range(dice.choice([1, 2, 12])))]
        )
        amounts = dice.choice([["12.50", ""], ["1,250.00", ""], ["", "99.95"]])
        rows.append([f"2024-03-{number % 28 + 1:02}", entry, *amounts, f"{number * 37:,}.00"])
    head, *body = (f"<tr><td nowrap>{'<td>'.join(row)}</tr>" for row in rows)
    html = f"<table border={border} cellpadding=6><thead>{head}</thead>{''.join(body)}</table>"
    (tmp_path / "a.html").write_text(f"<p>Statement</p>{html}")
    with running(Call()):
        (found,) = pdf_tables(printed_by_libreoffice(tmp_path / "a.html"))
    assert [found.columns, *found.rows] == rows and found.pages[-1] > 3 and not found.problem


def widely_spaced(rows):
    """Rows that stand three ems apart, as in a table with padded cells."""
    painters, top = [], 60
    for row in rows:
        for x, cell in enumerate(row):
            for n, line in enumerate(cell.splitlines()):
                painters.append(typed(line, (30 + 100 * x, top + 13 * n)))
        top += 22 + 13 * max(cell.count("\n") + 1 for cell in row)
    return together(*painters)


@pytest.mark.simple
def test_cut_cells_that_end_alike_are_no_running_header(tables):
    rows = [[f"07/{n + 10}/2015", f"Firm {n}\nTrading", "Bath", f"{n + 3}"] for n in range(18)]
    end = ["", "and Sons", "", ""]
    pages = [[HEADS, *rows[:6]], [end, *rows[6:12]], [end, *rows[12:]]]
    (found,), _ = tables(*map(widely_spaced, pages))
    names = [f"Firm {n} Trading" + " and Sons" * (n in (5, 11)) for n in range(18)]
    assert found.columns == HEADS and [row[1] for row in found.rows] == names


@pytest.mark.simple
def test_a_row_alone_on_the_last_page_keeps_its_wrapped_lines(tables):
    last = ["07/30/2015", "Avon\nTrading\nCompany", "Bath", "61"]
    (found,), _ = tables(table([HEADS, *ROWS]), table([last]))
    assert found.rows == [*ROWS, ["07/30/2015", "Avon Trading Company", "Bath", "61"]]
