"""Documents other than PDFs."""

import docx
import openpyxl
import pptx
import pytest

from helpers import write_tree
from library.support import Library, counts, pdf, places, warned

ALL = {"file_types": "all"}


def write_office_files(folder):
    contract = docx.Document()
    for heading, text in [("Parties", "The tenant is a baker."), ("Notice", "Ninety days apply.")]:
        contract.add_heading(heading)
        contract.add_paragraph(text)
    contract.save(folder / "contract.docx")
    deck = pptx.Presentation()
    for title in ("Welcome", "Roadmap"):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title
    slide.notes_slide.notes_text_frame.text = "Mention the zeppelin."
    deck.save(folder / "deck.pptx")
    book = openpyxl.Workbook()
    book.active.title = "Stock"
    book.active.append(["Item", "Count"])
    for n in range(600):
        book.active.append(["quince" if n == 500 else f"crate {n}", n])
    book.save(folder / "stock.xlsx")


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    root = tmp_path_factory.mktemp("mixed")
    files = {
        "a.pdf": pdf("apple"),
        "log.txt": "A day passed.\n" * 500 + "A comet came.\n",
        "line.txt": "word " * 5_000 + "nebula",
        "blank.md": " \n",
        "~$contract.docx": "lock",
        "torn.docx": "PK torn",
    }
    library = Library(write_tree(root / "files", files), root / "index")
    write_office_files(library.folder)
    assert counts(library("index_documents", options=ALL)) == {"indexed": 7, "errors": 1}
    return library


@pytest.fixture(scope="module")
def served(mixed):
    with mixed.serve("--file-types", "all") as session:
        yield session


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("query", "place", "shown"),
    [
        (
            "ninety",
            {"heading": "Notice", "part": "Notice", "document_title": "contract"},
            "Ninety days",
        ),
        (
            "zeppelin",
            {"slide": 2, "heading": "Roadmap", "page_label": "2"},
            "[speaker notes] Mention",
        ),
        ("quince", {"sheet": "Stock"}, "\nquince | 500\n"),
        ("comet", {"document_title": "log"}, "A comet came."),
        ("nebula", {"part": "1-1"}, "word nebula"),
    ],
)
def test_a_hit_is_cited_in_words_that_read_document_takes(served, mcp, query, place, shown):
    (hit,) = served("search", query=query)["results"]
    assert hit == hit | place and shown in hit["snippet"]
    assert len(served("get_snippet", chunk_id=hit["chunk_id"])["text"]) < 3_500
    part = mcp("read_document", file=hit["document_path"], part=hit["part"])
    assert query in part["content"].lower()


@pytest.mark.mcp
def test_each_chunk_of_a_sheet_has_its_heads(served):
    (hit,) = served("search", query="quince")["results"]
    assert hit["page_number"] > 1 and hit["part"].startswith("Stock!")
    assert served("get_snippet", chunk_id=hit["chunk_id"])["text"].startswith("Item | Count\n")
    assert served("get_statistics", thorough=True)["integrity"] == "ok"


@pytest.mark.simple
def test_other_types_are_named_and_a_narrower_run_loses_nothing(mixed, tmp_path):
    library = Library(mixed.folder, tmp_path)
    result = library("index_documents")
    assert counts(result) == {"indexed": 1} and "2 docx" in warned(result)
    assert counts(library("index_documents", options={"file_types": ".PDF, pptx"})) == {
        "indexed": 1,
        "skipped": 1,
    }
    assert counts(library("index_documents")) == {"skipped": 1}
    assert library.found("zeppelin") == [("deck.pptx", 2)]


@pytest.mark.simple
def test_every_search_says_that_a_document_was_read_in_part(library):
    write_tree(library.folder, {"cut.rtf": r"{\rtf1\ansi heron\par mar"})
    library("index_documents", options=ALL)
    assert "cut.rtf: It is cut short" in warned(library("search", query="marsh", options=ALL))


@pytest.mark.simple
def test_a_file_renamed_to_another_format_is_read_as_that(library):
    write_tree(library.folder, {"a.txt": "<p>her<b>on</b></p>"})
    library("index_documents", options=ALL)
    (library.folder / "a.txt").rename(library.folder / "a.html")
    library("index_documents", options=ALL)
    assert places(library("search", query="heron", options=ALL)) == [("a.html", 1)]
