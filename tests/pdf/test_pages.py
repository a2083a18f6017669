"""Which pages a `pages` value means."""

from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_personal.documents.pdf.page_lists import Numbering, page_list

from documents.samples import LABELS, write_pdf


@pytest.fixture
def extract(call, manual):
    return lambda pages, file=manual, **more: call(
        "extract_pdf_pages", file=file, pages=pages, format="plain", **more
    )


@pytest.mark.parametrize(
    ("pages", "indices"),
    [
        ("T-1", [0]),
        ("t-2,IV", [1, 5]),
        ("i-iv", [2, 3, 4, 5]),
        ("1", [6]),
        ("T-1-ii", [0, 1, 2, 3]),
        ("iv-2", [5, 6, 7]),
        (" 3 , i \u2013 ii,3, ", [8, 2, 3]),
    ],
)
def test_labels_come_first(extract, pages, indices):
    result = extract(pages)
    assert result["pages_extracted"] == indices and "warnings" not in result
    assert result["page_labels"] == [LABELS[index] for index in indices]


@pytest.mark.parametrize(("pages", "indices"), [("9", [8]), ("4-6", [3, 4, 5])])
def test_other_numbers_are_physical_with_a_warning(extract, pages, indices):
    result = extract(pages)
    assert result["pages_extracted"] == indices and "physical" in result["warnings"][0]


def test_zero_based_and_one_based_skip_the_labels(extract):
    assert extract("1-2", one_based=True)["pages_extracted"] == [0, 1]
    assert extract("0,1", zero_based=True)["pages_extracted"] == [0, 1]
    assert "only one" in extract("1", zero_based=True, one_based=True)["error"]
    assert "no page" in extract("iv", one_based=True)["error"]


@pytest.mark.parametrize(
    ("pages", "problem"),
    [
        ("iv-i", "reversed"),
        ("9-5", "reversed"),
        ("0", "out of range"),
        ("11-", "out of range"),
        ("1-999999999", "out of range"),
        ("ii-9", "no page"),
        ("-1", "no page"),
        ("", "no page"),
    ],
)
def test_a_bad_item_gets_the_count_and_the_labels(extract, pages, problem):
    error = extract(pages)["error"]
    assert problem in error and "10 pages, labelled T-1 to T-2, i to iv, 1 to 4" in error


def test_case_breaks_a_tie_and_a_repeated_label_takes_the_first(extract, tmp_path):
    styles = [("", "R"), ("", "r"), ("", "D"), ("", "D"), ("Map, north", "")]
    rules = [{"startpage": n, "prefix": p, "style": s} for n, (p, s) in enumerate(styles)]
    file = write_pdf(tmp_path / "a.pdf", ["text"] * 5, rules)
    assert extract("i,I", file)["pages_extracted"] == [1, 0]
    assert extract("map, north", file)["pages_extracted"] == [4]
    repeated = extract("1", file)
    assert repeated["pages_extracted"] == [2] and "pages 3-4" in repeated["warnings"][0]


@pytest.mark.simple
@given(st.lists(st.integers(0, 9), min_size=1, unique=True))
def test_remaining_pages_read_back_as_the_same_pages(indices):
    assert Numbering(LABELS, base=1).indices(page_list(indices)) == indices


@pytest.mark.parametrize(
    ("pages", "options", "indices"),
    [
        ("ALL", {}, range(10)),
        ("last", {}, [9]),
        ("3-", {}, [8, 9]),
        ("T-2-last", {}, range(1, 10)),
        ("9-", {}, [8, 9]),
        ("last,4-", {"one_based": True}, [9, *range(3, 9)]),
        ("8-last", {"zero_based": True}, [8, 9]),
    ],
)
def test_all_last_and_open_ranges(extract, pages, options, indices):
    assert extract(pages, **options)["pages_extracted"] == list(indices)


def footed(footers):
    """Painters of pages that have these footers."""
    return [partial(typed_with_footer, footer) for footer in footers]


def typed_with_footer(footer, page):
    page.insert_text((72, 200), "Findings of 2019")
    page.insert_text((72, 810), footer)


@pytest.mark.parametrize("form", ["{}", "- {} -", "Page {} of 9", "{} Vol. 12", "Vol. 12 | {}"])
def test_a_running_number_is_the_printed_page(extract, paint, form):
    file = paint(*footed(["", *map(form.format, range(47698, 47702))]))
    result = extract("47699-47700,1", file)
    assert (result["pages_extracted"], result["page_labels"]) == ([2, 3, 0], ["3", "4", "1"])
    assert result["printed_pages"] == ["47699", "47700", None] and "warnings" not in result
    assert result["content"].startswith("[Page 3, physical page 3, printed page 47699]")


def test_printed_numbers_work_wherever_pages_do(call, extract, paint):
    file = paint(*footed(["", "11", "12", "13", "14"]))
    assert extract("13-", file)["pages_extracted"] == [3, 4]
    assert extract("10", file)["pages_extracted"] == [0]
    assert "out of range" in extract("15", file)["error"]
    assert "out of range" in extract("12", file, one_based=True)["error"]
    shown = call("render_page", file=file, page="12", dpi=10)
    assert (shown["page"], shown["printed_page"]) == (3, "12")


@pytest.mark.parametrize("footers", [["1", "2", "3"], ["Report 2019"] * 3, ["7", "8", "30", "5"]])
def test_other_numbers_in_the_margin_are_no_printed_page(extract, paint, footers):
    result = extract("all", paint(*footed(footers)))
    assert result["pages_extracted"] == list(range(len(footers))) and "printed_pages" not in result


def test_a_page_can_be_named_as_physical_in_any_tool(call, extract, manual):
    assert extract("physical 1,3-4")["pages_extracted"] == [0, 2, 3]
    assert call("render_page", file=manual, page="Physical page 2", dpi=10)["page_label"] == "T-2"
