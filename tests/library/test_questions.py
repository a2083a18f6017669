"""Questions as people ask them: documents by name, headings, paths, titles and snippets."""

import pytest

from mcp_personal.library.text.headings import guess_headings
from mcp_personal.library.text.name_tokens import name_tokens
from mcp_personal.library.text.titles import choose_title

from helpers import ways, write_tree
from library.support import Library, every_item, library_by, pdf, places, warned

PROSE = "The board met in the spring and went through the accounts of the year at some length."
FILLER = [f"{PROSE}\nItem {n} was agreed." for n in range(12)]


def report(rate, *more, **options):
    return pdf("cover", f"The tax rate was {rate} percent.\n{PROSE}", *FILLER, *more, **options)


FILES = {
    "reports/NORTHWIND_2021_AR.pdf": report(11),
    "reports/NORTHWIND_2022_AR.pdf": report(12),
    "reports/NORTHWIND_2023Q2.pdf": report(13),
    "reports/NORTHWIND_2023Q3.pdf": report(14),
    "reports/BlueHarborFreight-2022.pdf": report(15),
    "reports/[old]/Tailspin/2022.pdf": report(16),
    "scans/0001.pdf": report(17, metadata={"title": "Contoso yearbook", "author": "Quill Press"}),
    "scans/0002.pdf": pdf(
        "Fabrikam Incorporated", f"The tax rate was 18 percent.\n{PROSE}", *FILLER
    ),
    "board.pdf": pdf(f"Tax rate, tax rate: the tax rate.\n{PROSE}"),
    "manual.pdf": pdf(
        f"On priming the pump, see below.\n{PROSE}\n{PROSE}\n{PROSE}",
        f"3.1 Priming the pump\n{PROSE}\n{PROSE}\n3.2 Winter storage\n{PROSE}\nDrain the hoses.",
        f"{PROSE}\nGrease the axle.",
        f"The relief of the crew came late, and the valve of the pump had rusted.\n{PROSE}",
        f"The crew of the pump came late, and the relief valve had then rusted.\n{PROSE}",
    ),
    "outlined.pdf": pdf(
        f"gaskets\nUsage Notes\n{PROSE}\nCork swells.",
        f"Rubber cracks.\n{PROSE}\n{PROSE}\n{PROSE}\nwashers\nCopper bends.",
        outline=[[1, "gaskets", 1], [1, "washers", 2]],
    ),
    "untitled.pdf": pdf(
        f"Lease of the Mill\n{PROSE}", metadata={"title": "Microsoft Word - x.doc"}
    ),
}


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    root = tmp_path_factory.mktemp("questions")
    library = Library(write_tree(root / "pdfs", FILES), root / "index")
    library("index_documents")
    return library


@pytest.fixture(scope="module", params=ways("simple", "mcp"))
def office(request, indexed):
    with library_by(request.param, indexed.folder, indexed.index) as library:
        yield library


def first(library, query, **arguments):
    return library("search", query=query, **arguments)["results"][0]


@pytest.mark.parametrize(
    ("question", "rate"),
    [
        ("What was Northwind's tax rate in FY2022?", 12),
        ("north wind tax rate 2021", 11),
        ("Northwind tax rate in FY21", 11),
        ("How did the tax rate of Northwind change from 2021 to 2022?", 12),
        ("Northwind's tax rate as of Q2 of FY2023", 13),
        ("Northwind tax rate Q32023", 14),
        ("tax rate of Blue Harbor Freight", 15),
        ("tax rate of Blueharbor", 15),
        ("What was Tailspin's tax rate in 2022?", 16),
        ("What was the tax rate at TLSPN?", 16),
        ("Contoso's tax rate", 17),
        ("the tax rate according to Quill", 17),
        ("What is the tax rate of Fabrikam?", 18),
    ],
)
def test_a_question_finds_the_document_that_it_names(office, question, rate):
    assert f"was {rate} percent" in first(office, question)["snippet"]


@pytest.mark.simple
@pytest.mark.parametrize(
    ("question", "documents"),
    [
        ("How did Acme's staff change from fiscal 2022 to fiscal 2023?", "ACME_2022 ACME_2023"),
        ("Compare the staff of Acme and Globex in 2023", "ACME_2023 GLOBEX_2023"),
    ],
)
def test_a_question_that_names_two_documents_gets_pages_of_both(library, question, documents):
    changes = [f"Sales change from fiscal 2022 to fiscal 2023. Note {n}." for n in range(30)]
    many = [f"Staff\nThe staff of plant {n} change shifts." for n in range(9)]
    files = {
        "ACME_2021.pdf": report(1, "We had 700 staff."),
        "ACME_2022.pdf": report(2, f"{PROSE}\nWe had 800 staff."),
        "ACME_2023.pdf": report(3, *many, *changes),
        "GLOBEX_2023.pdf": report(4, f"{PROSE}\nWe had 50 staff."),
    }
    write_tree(library.folder, files)
    library("index_documents")
    result = library("search", query=question, max_results=3)
    assert {name for name, _ in places(result)} == {f"{name}.pdf" for name in documents.split()}
    assert all("staff" in hit["snippet"] for hit in result["results"])
    scores = [hit["score"] for hit in result["results"]]
    assert scores == sorted(scores, reverse=True)


@pytest.mark.simple
@pytest.mark.parametrize(
    ("title", "cited"),
    [
        ("Acme 2023 Proxy", "filing"),
        ("Acme Annual Report 2023", "Acme Annual Report 2023"),
        ("The long winter", "The long winter"),
    ],
)
def test_a_title_that_the_first_page_does_not_bear_out_gives_way(library, title, cited):
    page = "\n".join(["ANNUAL REPORT 2023, Acme", *[PROSE] * 8, "See our proxy. The Long Winter."])
    write_tree(library.folder, {"filing.pdf": pdf(page, metadata={"title": title})})
    library("index_documents")
    assert first(library, "board")["document_title"] == cited


def test_a_name_stands_for_its_word_on_every_page(office):
    result = office("search", query="Northwind's tax rate in FY2022", min_score=0.5)
    assert places(result) == [("NORTHWIND_2022_AR.pdf", 2)] and not warned(result)


def test_a_name_alone_finds_its_document(office):
    result = office("search", query="Tailspin")
    assert places(result) == [("2022.pdf", 1)] and result["total_results"] == 1
    assert office.found('"Tailspin"') == []


def test_a_common_word_names_no_document(office):
    assert office.found("board agreed")[0][0] != "board.pdf"
    assert office.found("Board spring")[0][0] != "board.pdf"


def test_paging_repeats_one_order_when_documents_are_named(office):
    arguments = {"query": "What did the Northwind cover agree in 2022?", "path": "reports"}
    whole = office("search", max_results=0, **arguments)
    scores = [hit["score"] for hit in whole["results"]]
    assert scores == sorted(scores, reverse=True) and len(scores) == whole["total_results"]
    assert every_item(office, "search", "results", max_results=9, **arguments) == whole["results"]


def test_a_heading_outweighs_a_mention_and_neighbours_outweigh_strangers(office):
    assert office.found("priming pump")[:2] == [("manual.pdf", 2), ("manual.pdf", 1)]
    assert office.found("relief valve") == [("manual.pdf", 5), ("manual.pdf", 4)]


@pytest.mark.parametrize(
    ("query", "heading"),
    [
        ("priming", "3.1 Priming the pump"),
        ("hoses", "3.2 Winter storage"),
        ("axle", "3.2 Winter storage"),
        ("cork", "gaskets"),
        ("rubber", "gaskets"),
        ("copper", "washers"),
    ],
)
def test_a_hit_has_the_heading_that_it_stands_under(office, query, heading):
    assert first(office, query)["heading"] == heading


@pytest.mark.parametrize(
    ("path", "count"),
    [
        ("northwind", 4),
        ("*2022*", 3),
        ("reports/*Q?.pdf", 2),
        ("reports/**/*.pdf", 6),
        ("[old]", 1),
        ("scans/", 2),
        ("{folder}/scans", 2),
        ("{folder}/*/000[2-9].pdf", 1),
    ],
)
def test_path_narrows_a_search(office, path, count):
    result = office("search", query='"tax rate was"', path=path.format(folder=office.folder))
    assert len(result["results"]) == result["total_results"] == count


def test_a_path_that_matches_nothing_is_no_empty_result(office):
    assert (
        "No indexed document's path matches"
        in office("search", query="tax", path="/scans")["error"]
    )


def test_a_placeholder_title_gives_way_to_the_first_heading(office):
    hit = first(office, "lease")
    facts = office("get_document_metadata", document_id=hit["document_id"])
    assert hit["document_title"] == facts["title"] == "Lease of the Mill"


def test_semantic_mode_without_the_flag_says_so(office):
    result = office("search", query="hoses", mode="semantic")
    assert places(result) == [("manual.pdf", 2)] and "--semantic" in warned(result)


@pytest.mark.simple
def test_names_follow_a_file_that_is_renamed(library):
    write_tree(library.folder, {"Aurora.pdf": report(1), "other.pdf": report(2)})
    library("index_documents")
    (library.folder / "Aurora.pdf").rename(library.folder / "Borealis.pdf")
    library("index_documents")
    assert library.found("Borealis") == [("Borealis.pdf", 1)] and library.found("Aurora") == []


@pytest.mark.simple
def test_placeholder_titles():
    for title in (
        "untitled",
        "(anonymous)",
        "Untitled-1",
        "Document1",
        "PowerPoint Presentation",
        "ch3.dvi",
    ):
        assert (choose_title(title, "Heading", "file"), choose_title(title, None, "file")) == (
            "Heading",
            "file",
        )
    for title in ("1984", "Untitled Works of Art", "Presentation of Self", "Node.js"):
        assert choose_title(title, "Heading", "file") == title
    assert choose_title("0001018724-18-000005", "Heading", "file") == "file"


@pytest.mark.simple
def test_rows_dates_and_sentences_are_no_headings_to_cite():
    lines = [
        "Stock Levels",
        "July 29, 2023",
        PROSE,
        "Iron Bars",
        "12",
        "15",
        "It Ends Here.",
        "In Transit",
        "Due",
    ]
    likely = [h.text for h in guess_headings("\n".join(lines)) if h.certainty == "likely"]
    assert likely == ["Stock Levels"]


@pytest.mark.simple
def test_a_name_is_cut_at_digits_and_capitals():
    parts = [token.text for token in name_tokens("XMLParser_v2 bigŁódź PDFs 2024Q2", 1)]
    assert parts == ["xml", "parser", "biglódź", "pdfs", "2024"]


@pytest.mark.parametrize("operator", ["-storage", "NOT storage", "stor*"])
def test_an_operator_is_said_to_be_plain_text(office, operator):
    assert f"no operators: {operator} was" in warned(office("search", query=f"pump {operator}"))


@pytest.mark.parametrize("query", ['pump "a -storage"', "winter-storage", "pump - axle", "2*3"])
def test_other_punctuation_is_no_operator(office, query):
    assert "operators" not in warned(office("search", query=query))


@pytest.mark.parametrize("name", ["manual.pdf", "MANUAL.pdf", "pdfs/manual.pdf", "{}/manual.pdf"])
def test_a_file_stands_for_its_id(office, indexed, name):
    given = name.format(indexed.folder)
    assert places(office("search", query="spring axle", document_id=given))[0] == ("manual.pdf", 3)
    assert "axle" in office("get_snippet", chunk_id=f"{given}:page:3")["text"]
    assert office("get_document_metadata", document_id=given)["pages"] == 5


@pytest.mark.simple
def test_a_name_must_be_whole_and_tell_one_document(library):
    write_tree(library.folder, {"a/plan.pdf": pdf("Oats"), "b/plan.pdf": pdf("Rye")})
    library("index_documents")
    assert "2 documents are called" in library("get_snippet", chunk_id="plan.pdf:page:1")["error"]
    assert "No document has" in library("get_snippet", chunk_id="lan.pdf:page:1")["error"]
    assert library("get_snippet", chunk_id="b/plan.pdf:page:1")["text"] == "Rye"
