"""Labels, page count and outline, and the errors that all PDF tools share."""

import pymupdf
import pytest

import mcp_fuzzy_search

from documents.samples import LABELS, RULES, write_bad_pdfs, write_pdf
from helpers import all_pages, serve, size_of

PDF_TOOLS = {
    "extract_pdf_pages": {"pages": "1", "format": "plain"},
    "render_page": {"page": "1", "dpi": 10},
    "get_pdf_page_labels": {},
    "get_pdf_page_count": {},
    "get_pdf_outline": {},
}


def test_count_and_labels(call, manual):
    assert call("get_pdf_page_count", file=manual) == {"page_count": 10}
    labels = {str(index): label for index, label in enumerate(LABELS)}
    assert call("get_pdf_page_labels", file=manual) == {"page_labels": labels, "page_count": 10}
    part = call("get_pdf_page_labels", file=manual, start=1, limit=2)
    assert (part["page_labels"], part["next_start"]) == ({"1": "T-2", "2": "i"}, 3)
    assert "10 pages" in call("get_pdf_page_labels", file=manual, start=10)["error"]


@pytest.mark.parametrize(
    ("rules", "labels"),
    [
        ([], ["1", "2", "3"]),
        ([{"startpage": 1, "style": "R", "firstpagenum": 4}], ["1", "IV", "V"]),
        ([{"startpage": 0, "style": "A", "firstpagenum": 26}], ["Z", "AA", "BB"]),
        (
            [{"startpage": 0, "prefix": "Cover"}, {"startpage": 1, "style": "a"}],
            ["Cover", "a", "b"],
        ),
    ],
)
@pytest.mark.mcp
def test_labels_are_those_that_a_viewer_shows(mcp, tmp_path, rules, labels):
    file = write_pdf(tmp_path / "a.pdf", ["a"] * 3, rules)
    assert list(mcp("get_pdf_page_labels", file=file)["page_labels"].values()) == labels


def test_outline(call, manual):
    assert call("get_pdf_outline", file=manual) == {
        "outline": [
            [1, "Preface", 3, "i"],
            [1, "Arrays", 7, "1"],
            [2, "Indexing arrays", 8, "2"],
            [3, "Deep", 8, "2"],
            [1, "Lost", None, None],
        ],
        "total_entries": 5,
        "max_depth_found": 3,
    }
    assert len(call("get_pdf_outline", file=manual, max_depth=2)["outline"]) == 4
    filtered = call("get_pdf_outline", file=manual, fuzzy_filter="lost | arrs")
    assert [entry[1] for entry in filtered["outline"]] == ["Arrays", "Indexing arrays", "Lost"]
    assert filtered["filtered_count"] == 3


def test_outline_details(call, tmp_path):
    link = {"kind": pymupdf.LINK_URI, "uri": "https://example.org/"}
    file = write_pdf(tmp_path / "a.pdf", ["a", "b"], outline=[[1, "A", 2], [2, "Web", 1, link]])
    inner, web = (entry[4] for entry in call("get_pdf_outline", file=file, simple=False)["outline"])
    assert inner.keys() == {"page", "uri", "is_external", "is_open", "dest"}
    assert (inner["page"], inner["dest"]["kind"], inner["is_external"]) == (2, "goto", False)
    assert web["is_external"] and web["dest"] == {"kind": "uri", "page": None, "uri": link["uri"]}


def test_no_outline_points_to_search(call, tmp_path):
    result = call("get_pdf_outline", file=write_pdf(tmp_path / "a.pdf", ["a"]), simple=False)
    assert result["outline"] == [] and "fuzzy_search_documents" in result["warnings"][0]


@pytest.mark.mcp
def test_labels_and_outline_keep_to_the_budget(tmp_path):
    outline = [[1, f"Chapter {n}", n] for n in range(1, 201)]
    file = write_pdf(tmp_path / "a.pdf", [""] * 200, RULES, outline)
    with serve(mcp_fuzzy_search, env={"MCP_MAX_REPLY_CHARS": 1000}) as call:
        parts = [call("get_pdf_page_labels", file=file)]
        while "truncated" in parts[-1]:
            parts.append(call("get_pdf_page_labels", file=file, start=parts[-1]["next_start"]))
        pages = all_pages(call, "get_pdf_outline", "outline", file=file)
    assert len(parts) > 1 and max(map(size_of, parts)) <= 1000
    assert [int(index) for part in parts for index in part["page_labels"]] == list(range(200))
    assert len(pages) > 1 and [entry[:3] for page in pages for entry in page] == outline


@pytest.mark.parametrize("tool", PDF_TOOLS)
@pytest.mark.mcp
def test_a_bad_file_gets_its_cause(mcp, tmp_path, tool):
    causes = write_bad_pdfs(tmp_path) | {"gone.pdf": "does not exist", "": "not a file"}
    for name, cause in causes.items():
        error = mcp(tool, file=tmp_path / name, **PDF_TOOLS[tool])["error"]
        assert cause in error.replace(str(tmp_path), "")


@pytest.mark.parametrize("tool", PDF_TOOLS)
def test_a_password_opens_an_encrypted_file(call, tmp_path, tool):
    write_bad_pdfs(tmp_path)
    arguments = {"file": tmp_path / "a.pdf", **PDF_TOOLS[tool]}
    assert "password is wrong" in call(tool, password="guess", **arguments)["error"]
    assert "error" not in call(tool, password="sesame", **arguments)
    assert "needs a password" in call(tool, **arguments)["error"]  # Though a worker has it open.


def test_a_deep_label_tree_is_read_even_if_it_loops(call, tmp_path):
    with pymupdf.open(write_pdf(tmp_path / "flat.pdf", ["a"] * 4)) as pdf:
        root = pdf.get_new_xref()
        front, body = "<</Nums[0<</S/r>>]>>", "<</Nums[2<</S/D/P(A-)/St 7>>]>>"
        pdf.update_object(root, f"<</Kids[<</Kids[<</Kids[{front}]>>{body} {root} 0 R]>>]>>")
        pdf.xref_set_key(pdf.pdf_catalog(), "PageLabels", f"{root} 0 R")
        pdf.save(tmp_path / "deep.pdf")
    labels = call("get_pdf_page_labels", file=tmp_path / "deep.pdf")["page_labels"]
    assert list(labels.values()) == ["i", "ii", "A-7", "A-8"]
