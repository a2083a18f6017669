"""A page's text says what a person sees: raised numbers, symbols, links and wrapped phrases."""

from zipfile import ZipFile

import pymupdf
import pytest

import mcp_fuzzy_search

from helpers import run_cli
from pdf.pages import printed_by_libreoffice, spelt, table, typed

pytestmark = pytest.mark.mcp


@pytest.fixture
def plain(mcp):
    def read(file, **options):
        result = mcp("extract_pdf_pages", file=file, pages="1", format="plain", **options)
        assert "warnings" not in result
        return result["content"].partition("\n\n")[2]

    return read


@pytest.fixture
def search(mcp):
    return lambda query, file, **more: mcp(
        "fuzzy_search_documents", fuzzy_filter=query, path=file, **more
    )["matches"]


def set_html(html):
    return lambda page: page.insert_htmlbox((72, 72, 500, 400), html)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("About 10<sup>6</sup> cells", "About 10^6 cells"),
        ("Only 10<sup>-3</sup>, or 2<sup>n</sup>", "Only 10^-3, or 2^n"),
        ("As Newton<sup>12</sup> said", "As Newton^12 said"),
        ("<sup>1</sup>Newton, on the 10<sup>th</sup>", "^1 Newton, on the 10th"),
        ("<sup>1</sup>10 cells", "^1 10 cells"),
        ("Notes at 5<sup>3</sup>/<sub>4</sub>%", "Notes at 5 3/4%"),
        ("H<sub>2</sub>O and L<sup>A</sup>TEX", "H2O and LATEX"),
    ],
)
def test_a_raised_number_does_not_join_its_neighbour(plain, paint, html, text):
    file = paint(set_html(html))
    assert plain(file) == text
    assert plain(file, preserve_layout=True).replace(" ", "") == text.replace(" ", "")


def test_search_finds_a_power_and_a_word_beside_a_footnote_mark(search, paint):
    rows = "".join(f"<tr><td>Dose {n}<td>10<sup>{n}</sup><td>{n}" for n in range(2, 6))
    rows = "<style>td {padding-right: 40px}</style><table>" + rows
    file = paint(set_html("Newton<sup>1</sup> saw 10<sup>6</sup>"), set_html(rows))
    for query in ["10^6", "'Newton'"]:
        assert [match["content"] for match in search(query, file)] == ["Newton^1 saw 10^6"]
    assert search("10^4", file)[0]["content"] == "Dose 4 | 10^4 | 4"
    assert search("'106", file) == []


def in_font(name, painter):
    """Gives the font of `spelt` another name."""

    def paint(page):
        painter(page)
        pdf = page.parent
        resources = pdf.xref_get_key(page.xref, "Resources")[1]
        pdf.xref_set_key(page.xref, "Resources", resources.replace("Helvetica", name))

    return paint


@pytest.mark.parametrize(
    ("font", "codes", "shown"),
    [
        ("ABCDEF+SymbolMT", "50 \uf06d \uf0b3 ±", "50 µ ≥ ±"),
        ("SymbolMT", "50 m", "50 µ"),
        ("Wingdings-Regular", "\uf0fe \uf0a8 þ o", "☑ ☐ ☑ ☐"),
        ("Wingdings2", "\uf052", "☑"),
        ("Arial", "\uf0b7 Dose \uf052", "• Dose [unknown symbol]"),
        ("SegoeUISymbol", "m ☒", "m ☒"),
    ],
)
def test_a_symbol_font_reads_as_its_symbols(plain, search, markdown, paint, font, codes, shown):
    painter = in_font(font, spelt(codes))
    assert shown.removeprefix("• ") in markdown(painter)
    file = paint(painter)
    assert plain(file) == shown and search(shown, file)[0]["content"] == shown


@pytest.mark.slow
@pytest.mark.needs("soffice")
def test_symbols_from_a_word_processor(plain, tmp_path):
    (tmp_path / "a.rtf").write_text(
        r"{\rtf1{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}{\f2\fcharset2 Wingdings;}}"
        r"\f0 Give 50 {\f1\u-3987?}g of 10{\super 6} {\f2\u-3842?} fasting}"
    )
    file = printed_by_libreoffice(tmp_path / "a.rtf")
    assert plain(file) == "Give 50 µg of 10^6 ☑ fasting"


@pytest.mark.parametrize("turn", [0, 90])
def test_a_links_address_is_shown_and_found(plain, search, paint, turn):
    def linked(page):
        page.insert_text((72, 100), "Open the staff\nportal today, or example.org/help\nTop")
        links = [("staff", "portal"), ("portal", "portal"), ("example.org/help", "help")]
        for label, path in links:
            (box,) = page.search_for(label)
            box = pymupdf.Rect(box.x0, box.y0 + 2, box.x1, box.y1 - 2)
            uri = f"https://example.org/{path}"
            page.insert_link({"kind": pymupdf.LINK_URI, "from": box, "uri": uri})
        page.insert_link({"kind": pymupdf.LINK_GOTO, "from": page.search_for("Top")[0], "page": 0})
        inward = {"kind": pymupdf.LINK_URI, "uri": "file://#top"}
        page.insert_link(inward | {"from": page.search_for("Top")[0]})
        page.set_rotation(turn)

    file, note = paint(linked), "staff portal: https://example.org/portal"
    assert plain(file).endswith(f"Top\n\n> [link] {note}")
    (match,) = search("'example.org/portal", file)
    assert (match["content"], match["kind"], match["page"]) == (note, "link", 1)


def test_a_phrase_that_wraps_is_found_beside_one_that_does_not(mcp, search, paint):
    file = paint(
        typed("The notice period is short"),
        typed("Give a long notice \nperiod to all"),
        typed("No notice.\nPeriod furniture"),
        table([["Term", "5", "notice"], ["period", "6", "none"], ["Rent", "7", "none"]]),
    )
    found = {match["page"]: match["content"] for match in search("'notice period'", file)}
    assert found == {1: "The notice period is short", 2: "Give a long notice period to all"}
    assert [match["page"] for match in search("'notice period' long", file)] == [2]
    assert [match["page"] for match in search("'notice period' !all", file)] == [1]
    assert 2 in [match["page"] for match in search("'notice period'", file, scope="page")]
    hinted = mcp("extract_pdf_pages", file=file, pages="1-3", fuzzy_hint="'notice period'")
    assert hinted["pages_extracted"] == [0, 1]


def test_a_text_reply_has_scattered_letters_only_for_want_of_better(search, paint):
    file = paint(typed("the rent is due\nred elephants nest there\nRENT"))

    def text_reply(query):
        words = ["--replies", "text", "search-documents", query, file]
        return run_cli(mcp_fuzzy_search, *words).stdout

    assert [match.get("fuzzy") for match in search("rent", file)] == [None, None, True]
    assert "rent is due" in (reply := text_reply("rent")) and "elephants" not in reply
    assert "elephants" in text_reply("elphnts")


def test_warnings_list_pages_in_order(mcp, paint):
    file = paint(*[lambda page: None] * 4)
    result = mcp("extract_pdf_pages", file=file, pages="4,1,2")
    assert result["warnings"] == ["Physical page 1-2,4 is blank."]


def test_every_pdf_tool_takes_a_path_into_an_archive(mcp, manual, tmp_path):
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(manual, "docs/manual.pdf")
    for tool, arguments in {
        "extract_pdf_pages": {"pages": "all", "fuzzy_hint": "linear"},
        "get_pdf_outline": {},
        "get_pdf_page_labels": {},
        "get_pdf_page_count": {},
        "render_page": {"page": "ii", "dpi": 10},
    }.items():
        packed = mcp(tool, file=tmp_path / "a.zip/docs/manual.pdf", **arguments)
        assert "error" not in packed and packed == mcp(tool, file=manual, **arguments)
    error = mcp("get_pdf_page_count", file=tmp_path / "a.zip/manual.pdf")["error"]
    assert "docs/manual.pdf" in error
    assert "read_document" in mcp("get_pdf_page_count", file=tmp_path / "a.zip")["error"]
