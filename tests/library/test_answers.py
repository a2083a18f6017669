"""The best hits carry their answer: a row with its heads and unit, or the sentences around it."""

import pymupdf
import pytest

from mcp_personal.library.text.tables import join_cell_lines

from helpers import ways, write_tree
from library.support import Library, library_by, pdf

PITS = [f"{a}{b}" for a in "abcde" for b in "klmnopqrs"]
ORES = [[f"Ore from pit {pit}", f"{n},062", f"({n}7)"] for n, pit in enumerate(PITS, 1)]
ORES[39][0] = "Molybdenum"
STAFF = [
    ["Name", "Town", "Desk"],
    *([f"Clerk {c}son", f"{c.upper()}ville", f"Floor {c}x"] for c in "abcdefghijklmnop"),
]
STAFF[9] = ["Ingrid Moe", "Tromso", "Attic"]
FILLER = "Nothing much is said on this line of the page.\n"


def table_pdf(rows):
    with pymupdf.open() as document:
        page = document.new_page()
        for y, row in enumerate(rows):
            for x, cell in enumerate(row):
                page.insert_text((40 + 170 * x, 40 + 15 * y), cell, fontsize=9)
        return document.tobytes()


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    root = tmp_path_factory.mktemp("answers")
    answer = f"{FILLER * 20}How to wind a clock\n{FILLER * 9}Turn it eleven times.\n{FILLER * 30}"
    files = {
        "a.pdf": table_pdf([["Output of the Mines"], ["(in tonnes)"], ["", "2022", "2023"], *ORES]),
        "b.pdf": table_pdf(STAFF),
        "c.pdf": pdf(*[answer] * 20),
    }
    library = Library(write_tree(root / "pdfs", files), root / "index")
    library("index_documents")
    return library


@pytest.fixture(scope="module", params=ways("simple", "mcp"))
def answers(request, indexed):
    with library_by(request.param, indexed.folder, indexed.index) as library:
        yield library


@pytest.mark.parametrize("query", ["molybdenum", "How much molybdenum was there in 2023?"])
def test_a_row_comes_with_its_heads_and_its_unit(answers, query):
    snippet = answers("search", query=query)["results"][0]["snippet"]
    assert snippet.startswith("Output of the Mines\n(in tonnes)\n| 2022 | 2023\n...\n")
    assert "\nMolybdenum | 40,062 | (407)\n" in snippet


def test_a_table_of_words_has_its_first_row_for_heads(answers):
    lines = answers("search", query="Tromso")["results"][0]["snippet"].strip(".").split("\n")
    assert lines[0] == "Name | Town | Desk" and "Ingrid Moe | Tromso | Attic" in lines
    assert set(lines) <= {"...", *map(" | ".join, STAFF)}


def test_a_page_shows_its_table_as_a_table(answers):
    (hit,) = answers("search", query="molybdenum")["results"]
    lines = answers("get_snippet", chunk_id=hit["chunk_id"])["text"].split("\n")
    assert [line.strip() for line in lines[3:]] == list(map(" | ".join, ORES))


def test_the_best_hits_get_the_room_and_the_reply_does_not_grow(answers):
    snippets = [hit["snippet"] for hit in answers("search", query="How to wind a clock")["results"]]
    assert "Turn it eleven times." in snippets[0] and "wind a clock" in snippets[-1]
    assert len(snippets) == 20 and sum(map(len, snippets)) < 20 * 320


@pytest.mark.simple
def test_an_old_index_has_its_cells_joined_into_rows():
    text = "Sales\nNet income\n$\n5,363\n \n(12\n)%\nThe end\n7"
    assert join_cell_lines(text) == "Sales\nNet income | $5,363 | (12)%\nThe end\n7"
