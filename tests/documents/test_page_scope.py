"""Terms that stand anywhere on a page, slide or section."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_personal.document_search.sections import closest_spans, gap_within

from documents.samples import write_pdf
from helpers import all_pages

FILLER = "and so on, and so forth\n" * 5
PAGES = [
    f"The zebra grazes\n{FILLER}beside an okapi",
    "Only a zebra here",
    "One zebra\nand one okapi",
    "Only an okapi here",
    f"A subzebra okapi\n{FILLER}",
    "A zèbra\nand an okapi at a level\ncrossing",
    "zealous bears read\nof kind apes in",
]


@pytest.fixture(scope="module")
def animals(tmp_path_factory):
    return write_pdf(tmp_path_factory.mktemp("animals") / "animals.pdf", PAGES)


def test_the_closest_come_first_then_parts_of_words_then_other_spellings(search, animals):
    matches = search("okapi zebra", animals, scope="page")["matches"]
    assert [match["page"] for match in matches] == [3, 1, 5, 6]
    assert matches[0]["content"] == "One zebra\nand one okapi"
    assert matches[1]["content"] == "The zebra grazes\n...\nbeside an okapi"
    assert matches[1]["match_text"] == "zebra okapi"


@pytest.mark.parametrize(
    ("query", "pages"),
    [
        ("'zebra !okapi", [2]),
        ("^Only here$ zebra | okapi", [2, 4]),
        ("'level crossing'", [6]),
        ("!zebra !okapi", [7]),
        ("zebra giraffe", []),
    ],
)
def test_the_operators_hold_for_the_whole_page(found, animals, query, pages):
    assert found(query, animals, "page", scope="page") == pages


def test_slides_sections_and_sheets_are_pages(found, office):
    assert found("roadmap budget", office, "slide", scope="page") == [1]
    assert found("forty plum", office, "heading", scope="page") == ["Terms"]
    assert found("south quarterly", office, "sheet", scope="page") == ["Sales"]
    assert found("roadmap untitled", office, scope="page") == []


def test_pages_are_paged(call, animals):
    arguments = {"fuzzy_filter": "okapi zebra", "path": animals, "scope": "page", "limit": 3}
    pages = all_pages(call, "fuzzy_search_documents", **arguments)
    assert [[match["page"] for match in page] for page in pages] == [[3, 1, 5], [6]]


def test_nearby_pages_come_only_when_no_line_holds_every_term(search, animals, tmp_path):
    (nearby,) = search("grazes okapi", animals)["nearby"]
    assert (nearby["file"], nearby["page"]) == (str(animals), 1)
    assert "nearby" not in search("zebra grazes", animals)
    assert "nearby" not in search("giraffe okapi", animals)
    result = search("zebra okapi", write_pdf(tmp_path / "a.pdf", ["zebra\nokapi"] * 7))
    assert result["matches"] == [] and [m["page"] for m in result["nearby"]] == [1, 2, 3, 4, 5]


def test_a_loose_line_does_not_hide_the_nearby_pages(search, tmp_path):
    file = write_pdf(tmp_path / "a.pdf", ["c-a-t and d-o-g", "cat\ndog"])
    result = search("cat dog", file, preview=False)
    assert [[m["page"] for m in result[key]] for key in ("matches", "nearby")] == [[1], [2]]
    assert "content" not in result["nearby"][0]


@pytest.mark.simple
@given(st.lists(st.lists(st.integers(0, 60), min_size=1, max_size=4), min_size=1, max_size=3))
def test_no_choice_of_spans_is_closer_than_the_one_made(starts):
    groups = [[(start, start) for start in group] for group in starts]
    assert gap_within(closest_spans(groups)) == min(gap_within(sorted(c)) for c in product(*groups))
