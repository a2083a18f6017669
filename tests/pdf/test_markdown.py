"""Markdown keeps every word and number, each in its place."""

import random
from collections import Counter

import pymupdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_personal.documents.pdf.file import open_pdf
from mcp_personal.documents.pdf.layout import markdown as conversion
from mcp_personal.documents.pdf.text.pages import read_pdf_page

from pdf.pages import cells, printed_by_libreoffice, spelt, table, typed

pytestmark = pytest.mark.mcp

SALES = [["Item", "North", "South"], ["Staff", "3,062", "14"], ["Vans", "(7)", "1,250.5"]]
PROSE = "Words fill this column so that it reads as a real paragraph of text. " * 3


@pytest.mark.parametrize("by_columns", [False, True])
@pytest.mark.parametrize("flush_right", [False, True])
@pytest.mark.parametrize("ruled", [False, True])
def test_each_number_stands_under_its_head(markdown, ruled, flush_right, by_columns):
    style = {"ruled": ruled, "flush_right": flush_right, "by_columns": by_columns}
    assert cells(markdown(table(SALES, **style))) == SALES


def test_a_merged_cell_cuts_no_word_and_fuses_no_columns(markdown):
    rows = [["Item", "North", "South", "West"], ["Staff", "12", "14", "9"], ["Budget", "", "", ""]]
    rows += [["Sites", "3", "4", "2"]]
    merged = "total of 1250000 shared by all regions"
    text = markdown(table(rows), typed(merged, at=(155, 150.6)))
    assert cells(text) == [*rows[:2], ["Budget", merged, "", ""], rows[3]]


def test_a_dense_ruled_table_keeps_every_digit(markdown):
    numbers = random.Random(1)
    rows = [[f"{numbers.randrange(1000, 9999):,}" for _ in range(30)] for _ in range(60)]
    assert cells(markdown(table(rows, width=17, size=6, ruled=True, flush_right=True))) == rows


@pytest.mark.parametrize("ruled", [False, True])
def test_wrapped_cells_stay_in_their_rows(markdown, ruled):
    rows = [
        ["Risk", "Owner", "Plan"],
        ["Late\nDelivery", "Ann", "Order from two\nSuppliers"],
        ["", "Bo", "Keep a stock"],
        ["Fire", "Cy", "Insure the ware-\nhouse"],
    ]
    joined = [[cell.replace("-\n", "").replace("\n", " ") for cell in row] for row in rows]
    assert cells(markdown(table(rows, ruled=ruled))) == joined


def test_signs_go_with_their_numbers_and_heads_with_their_groups(markdown):
    rows = [["", "", "2022", "", "2021"], ["Sales", "$", "1 250 000", "$", "(4)"]]
    rows += [["Cost", "", "7", "", "a|b"]]
    text = markdown(table(rows, width=70, flush_right=True))
    assert "||2022|2021|\n|---|---|---|\n|Sales|$ 1 250 000|$ (4)|\n|Cost|7|a\\|b|" in text


def placed(*lines, rules=()):
    """Each line is a list of texts with their left edges. A rule runs under a line."""

    def paint(page):
        for number, line in enumerate(lines):
            for text, left in line:
                page.insert_text((left, 100 + 15 * number), text)
        for number, left, right in rules:
            page.draw_line((left, 103 + 15 * number), (right, 103 + 15 * number))

    return paint


def spaced(*texts):
    return [(text, 30 + 75 * number) for number, text in enumerate(texts) if text]


def test_an_underlined_head_opens_its_group_of_columns(markdown):
    body = [["Shop", "Start", "Opened", "Closed", "End"], ["North", "956", "2", "20", "938"]]
    lines = [spaced("", "2021", "", "2022"), *(spaced(*row) for row in body)]
    text = markdown(placed(*lines, rules=[(0, 100, 150), (0, 175, 260), (0, 260, 370)]))
    assert cells(text) == [["", "2021", "2022", "", ""], *body]


def test_the_top_of_a_tall_head_is_no_group(markdown):
    tops = spaced("", "", "Common", "", "", "Other")
    heads = spaced("", "Total", "Stock", "Earnings", "Treasury", "Income", "Minority")
    rows = [spaced(name, *["11,468"] * 6) for name in ("Start", "End")]
    merged = ["", "Total", "Common Stock", "Earnings", "Treasury", "Other Income", "Minority"]
    assert cells(markdown(placed(tops, heads, *rows)))[0] == merged


def test_a_sign_shows_how_wide_its_column_is(markdown):
    """The heads are set flush left, and the numbers flush right."""
    heads = [("Plans", 30), ("U.S.", 200), ("Abroad", 300), ("Other", 400)]
    row = [("2022", 30), ("$", 200), ("138", 270), ("$", 300), ("177", 370), ("$", 400), ("7", 480)]
    text = markdown(placed([("All pension plans", 260)], heads, row, row))
    assert cells(text)[1:3] == [
        ["Plans", "U.S.", "Abroad", "Other"],
        ["2022", "$ 138", "$ 177", "$ 7"],
    ]


def test_a_few_rules_do_not_give_a_number_the_next_rows_name(markdown):
    rows = [["Year", "2022", "2021"], ["Net loss", "53", "90"], ["Other items:", "", ""]]
    rows += [["Currency", "62", "75"], ["Hedges", "40", "55"], ["Total", "155", "220"]]
    painter = placed(*(spaced(*row) for row in rows), rules=[(0, 30, 220), (4, 30, 220)])
    assert cells(markdown(painter, lambda page: page.draw_line((170, 90), (170, 180)))) == rows


def test_one_row_of_amounts_is_a_table(markdown):
    row = [("Expense", 30), ("$", 150), ("249", 190), ("$", 230), ("238", 270)]
    text = markdown(placed([("(Millions)", 30), ("2018", 165), ("2017", 245)], row))
    assert cells(text) == [["(Millions)", "2018", "2017"], ["Expense", "$ 249", "$ 238"]]


def test_two_tables_and_the_words_between_them_stay_apart(markdown):
    second = [["", "2020", "2019"], ["Rent", "5", "6"]]
    blank = [""] * 3
    text = markdown(table([*SALES, blank, ["Costs were:"], *second]))
    first, between, last = text.split("\n\n")
    assert (cells(first), between, cells(last)) == (SALES, "Costs were:", second)


def test_a_turned_table_is_read_upright(mcp, paint, tmp_path):
    with pymupdf.open(paint(table(SALES, ruled=True))) as upright, pymupdf.open() as turned:
        page = turned.new_page()
        page.show_pdf_page(page.rect, upright, rotate=90)
        turned.save(tmp_path / "turned.pdf")
    result = mcp("extract_pdf_pages", file=tmp_path / "turned.pdf", pages="1")
    assert cells(result["content"]) == SALES


def test_numbers_that_share_a_column_bring_the_layout_form_and_a_warning(mcp, paint):
    """Ragged numbers join into one column, in which the last row has two."""
    lines = [[("Item", 30), ("Total", 140)]]
    lines += [[(f"Row {n}", 30), ("111", 130 + 15 * n)] for n in range(4)]
    lines += [[("Sum", 30), ("5,555", 128), ("6,666", 165)]]
    result = mcp("extract_pdf_pages", file=paint(placed(*lines)), pages="1")
    assert (
        result["content"].endswith("5,555  6,666\n```") and "layout form" in result["warnings"][0]
    )


def test_columns_are_read_in_order_whichever_was_drawn_first(markdown):
    def column(left, name):
        return lambda page: page.insert_textbox((left, 100, left + 220, 400), f"{name} {PROSE}")

    text = markdown(typed("7", at=(290, 800)), column(320, "Right"), column(72, "Left"))
    assert text.split("\n\n") == [f"Left {PROSE.strip()}", f"Right {PROSE.strip()}", "7"]


def test_justified_text_is_no_table(markdown):
    words = (
        "Narrow justified newspaper columns stretch their spaces considerably whenever lengthy "
        "words follow one another without hyphenation, leaving conspicuous rivers of white that "
        "careless programs mistake for the boundaries between neighbouring cells."
    )
    text = markdown(lambda page: page.insert_textbox((72, 72, 200, 700), words, align=3))
    assert text.split() == words.split()


def test_headings_lists_code_and_emphasis(markdown):
    text = markdown(
        typed("Guide", at=(72, 80), fontsize=24),
        typed(f"{PROSE[:68]}\n# of items", at=(72, 110)),
        typed("Steps", at=(72, 160), fontname="hebo"),
        typed("· Boil\n· Stir", at=(72, 190)),
        typed("if x:\n    run()  # now", at=(72, 240), fontname="cour"),
        typed("Do", at=(72, 300)),
        typed("not", at=(90, 300), fontname="hebo"),
        typed("# 5", at=(72, 330)),
    )
    assert text.split("\n\n") == [
        "# Guide",
        f"{PROSE[:68]} # of items",
        "### Steps",
        "- Boil\n- Stir",
        "```\nif x:\n    run() # now\n```",
        "Do **not**",
        "\\# 5",
    ]


def test_a_power_and_a_struck_word_keep_their_meaning(markdown):
    def paint(page):
        page.insert_htmlbox((72, 72, 500, 200), "Pay 10<sup>6</sup> euros <s>monthly</s> yearly")

    assert markdown(paint) == "Pay 10<sup>6</sup> euros ~~monthly~~ yearly"


@pytest.mark.parametrize(
    "options", [{}, {"format": "plain"}, {"format": "html"}, {"preserve_layout": True}]
)
def test_drawn_accents_and_soft_hyphens_are_repaired(mcp, paint, options):
    file = paint(spelt("Stadt M¨unchen, Rat\xadhaus, o\ufb03ce"))
    text = mcp("extract_pdf_pages", file=file, pages="1", **options)["content"]
    assert "Stadt München, Rathaus, office" in text


@pytest.mark.simple
@pytest.mark.parametrize(
    ("markdown", "lost"),
    [
        ("|**3,062**|all *regions*|all|", []),
        ("|3|,062|all regions all|", ["3,062"]),
        ("3,062 all r|egions all", ["regions"]),
        ("3,062 all regions", ["all"]),
    ],
)
def test_the_check_sees_what_is_cut_or_missing(markdown, lost):
    assert list(conversion.lost_words("3,062\nall regions, all", markdown)) == lost


@pytest.mark.simple
def test_a_page_that_fails_the_check_comes_in_layout_form(paint, monkeypatch):
    monkeypatch.setattr(conversion, "table_markdown", lambda table: "|,062|")
    with pymupdf.open(paint(table(SALES))) as pdf:
        page = pdf[0]
        text, fell_back = conversion.page_markdown(page)
    assert fell_back and [line.split() for line in text.splitlines()[1:-1] if line] == SALES


@pytest.mark.simple
@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(
            st.integers(1, 9),
            st.integers(1, 9),
            st.sampled_from(["3,062", "$", ")", "(a)", "·", "2019", "word", PROSE[:40], "." * 9]),
            st.sampled_from([6, 11, 20]),
            st.sampled_from([0, 0, 0, 0, 90]),
        ),
        max_size=40,
    )
)
def test_no_arrangement_loses_a_word(pieces):
    with pymupdf.open() as pdf:
        page = pdf.new_page(width=1200, height=900)
        shape = page.new_shape()
        for x, y, text, size, turn in pieces:
            shape.insert_text((45 * x, 500 + 13 * y), text, fontsize=size, rotate=turn)
        shape.commit()
        text, _ = conversion.page_markdown(page)
        for word, count in Counter(
            page.get_text(flags=pymupdf.TEXT_COLLECT_STYLES).split()
        ).items():
            if word.strip(",").isalnum() or word == "3,062":
                assert text.count(word) >= count


@pytest.mark.simple
def test_for_searching_a_row_is_one_line_and_has_its_heads(paint):
    def paint_page(page):
        typed("A multi-\nnomial case, rated A-", at=(30, 50))(page)
        table([*SALES, ["Grade", "B", "A-"], ["Rent", "5", "6"]])(page)

    page = read_pdf_page(open_pdf(paint(paint_page)), 0, rows=True)
    ((first, end, heads),) = page.tables
    rows = [line.strip().split(" | ") for line in page.text.split("\n")[first:end]]
    assert heads == SALES[0] and rows == [*SALES, ["Grade", "B", "A-"], ["Rent", "5", "6"]]


@pytest.mark.slow
@pytest.mark.needs("soffice")
def test_a_table_from_a_word_processor(mcp, tmp_path):
    rows = [["Part", "Use", "Cost"], ["Bolt", PROSE.strip(), "3,062"], ["Nut", "Spare", "14"]]
    html = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
    (tmp_path / "a.html").write_text(
        f"<p>Stock</p><h1>Parts</h1><table border=1>{html}</table><p>{PROSE}</p>"
    )
    file = printed_by_libreoffice(tmp_path / "a.html")
    text = mcp("extract_pdf_pages", file=file, pages="all")["content"]
    assert cells(text) == rows and "\n# Parts\n" in text and text.endswith(PROSE.strip())
