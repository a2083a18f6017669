"""fuzzy_search_documents: matching lines, choosing files, and scans."""

from functools import partial

import pptx
import pymupdf
import pytest
from pptx.enum.shapes import PROG_ID

from documents import samples
from documents.office_samples import write_sheet
from helpers import call_function, write_tree

PARAGRAPH = "A long paragraph that goes on and on" + " and on" * 40 + " to the zebra crossing"


def test_a_pdf_match_has_its_page_and_label(search, manual):
    assert search("approach scientific", manual.parent)["matches"] == [
        {
            "file": str(manual),
            "line": 4,
            "content": "Page 9: a scientific approach to linear models",
            "match_text": "scientific approach",
            "page": 4,
            "page_index_0based": 3,
            "page_label": "ii",
        }
    ]


def test_order_hyphens_and_prefixes(found, manual):
    assert found("linear", manual, "page_label") == ["ii", "2", "3"]
    assert found("'multinomial", manual, "page") == [8]
    assert found("'page", manual, "page") == [4]
    assert found("'manual", manual) == []
    assert found("^Sheet 9", manual, "content", preview=False) == [None]


@pytest.mark.parametrize("kind", ["docx", "epub", "pptx"])
def test_flowing_documents_keep_a_paragraph_in_one_line(search, tmp_path, kind):
    file = getattr(samples, f"write_{kind}")(tmp_path / f"-a: b.{kind.upper()}", PARAGRAPH)
    result = search("zebra paragraph", tmp_path)
    assert "warnings" not in result
    assert [(m["file"], m["content"], "page" in m) for m in result["matches"]] == [
        (str(file), PARAGRAPH, False)
    ]


def test_a_text_file_keeps_its_line_numbers(found, tmp_path):
    write_tree(
        tmp_path, {"a.txt": "\ufeff\n\x0cone\x00\r\n\u2028\nzebra", "b.md": "# A\n\n# zebra"}
    )
    assert sorted(found("zebra", tmp_path, "line")) == [3, 4]


def test_file_types_restrict_the_files(search, found, tmp_path):
    files = [
        samples.write_docx(tmp_path / "a.docx", "zebra"),
        samples.write_pdf(tmp_path / "b.PDF", ["zebra"]),
        tmp_path / "c.txt",
    ]
    files[2].write_text("zebra")
    assert found("zebra", tmp_path) == list(map(str, files))
    assert found("zebra", tmp_path, file_types=".PDF, Docx") == list(map(str, files[:2]))
    assert "No document" in search("a", tmp_path, file_types="epub")["warnings"][0]
    assert "'pfd'. Known:" in search("a", tmp_path, file_types="pfd")["error"]


@pytest.mark.parametrize("query", ["don't 10-15", "don’t 10\u201115"])
def test_typeset_quotes_and_hyphens_are_found_as_typed(found, tmp_path, query):
    files = [samples.write_docx(tmp_path / "a.docx", "I don’t 10\u201115"), tmp_path / "b.pdf"]
    samples.write_pdf(files[1], ["I don’t 10-15"])
    assert found(query, tmp_path) == list(map(str, files))


def test_an_empty_result_names_what_was_searched(search, office):
    assert search("giraffe", office) == {"matches": [], "searched": str(office)}
    assert "searched" not in search("euros", office)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        (".old/b.txt", "is hidden"),
        ("node_modules/b.txt", "is ignored"),
        ("../b/b.txt", "follow_links"),
    ],
)
def test_a_match_in_a_skipped_file_is_named(search, tmp_path, name, advice):
    folder = write_tree(tmp_path / "a", {"a.txt": "horse", ".a.txt": "horse", name: "zebra"})
    (folder / "link").symlink_to("../b")
    result = search("zebra", folder)
    (warning,) = result["warnings"]
    assert result["matches"] == [] and "/b.txt" in warning and advice in warning
    assert "warnings" not in search("giraffe", folder)


@pytest.mark.simple
def test_links_are_followed_but_not_out_of_the_allowed_folder(tmp_path, monkeypatch):
    write_tree(tmp_path, {"in/a/a.txt": "horse", "in/b/b.txt": "zebra", "out/c.txt": "zebra okapi"})
    (tmp_path / "in/a/near").symlink_to(tmp_path / "in/b")
    (tmp_path / "in/a/far").symlink_to(tmp_path / "out")
    monkeypatch.setenv("MCP_FOLDERS", str(tmp_path / "in"))
    search = partial(call_function, "fuzzy_search_documents", path="a")
    result = search(fuzzy_filter="zebra", follow_links=True)
    assert [match["file"] for match in result["matches"]] == [str(tmp_path / "in/a/near/b.txt")]
    assert search(fuzzy_filter="okapi") == {"matches": [], "searched": str(tmp_path / "in/a")}
    assert "outside the allowed" in call_function("read_document", file="a/far/c.txt")["error"]


def test_from_a_search_through_the_outline_to_the_page(call, search, manual):
    (match,) = search("'multinomial", manual)["matches"]
    (entry,) = call("get_pdf_outline", file=manual, fuzzy_filter="indexing")["outline"]
    page = call("extract_pdf_pages", file=manual, pages=match["page_label"], format="plain")
    assert match["page_label"] == entry[3] == "2" and "multinomial" in page["content"]


def test_a_stamp_does_not_hide_that_a_page_is_a_scan(search, tmp_path):
    file = samples.write_scan(tmp_path / "a.pdf", "zebra", stamp="Scanned on Monday")
    assert "ocr=true" in search("zebra", file)["warnings"][0]


def test_pdfs_with_a_few_pictures_share_one_warning(search, tmp_path):
    text, plate = samples.write_pdf(tmp_path / "text", ["zebra"] * 9), tmp_path / "plate"
    with pymupdf.open(text) as pdf, pymupdf.open(samples.write_scan(plate, "okapi")) as scan:
        pdf.insert_pdf(scan)
        write_tree(tmp_path, dict.fromkeys(["a.pdf", "b.pdf"], pdf.tobytes()))
    (warning,) = search("zebra", tmp_path)["warnings"]
    assert "a.pdf (10)" in warning and "b.pdf (10)" in warning and "ocr=true" in warning


@pytest.mark.mcp
@pytest.mark.needs("tesseract")
def test_what_ocr_has_read_stays_searchable(mcp, tmp_path):
    file = samples.write_scan(tmp_path / "a.pdf", "The zebra crossing")
    before, during, after = (
        mcp("fuzzy_search_documents", fuzzy_filter="zebra", path=file, ocr=ocr)
        for ocr in (False, True, False)
    )
    assert before["matches"] == [] and "ocr=true" in before["warnings"][0]
    assert during == after and "warnings" not in after
    assert [(m["page"], m["content"]) for m in after["matches"]] == [(1, "The zebra crossing")]


def test_a_workbook_on_a_slide_is_searched_and_cited(search, read, tmp_path):
    deck, sheet = pptx.Presentation(), write_sheet(tmp_path / "sheet", [["zebra", 7]])
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_ole_object(str(sheet), PROG_ID.XLSX, 0, 0)
    deck.save(tmp_path / "a.pptx")
    (match,) = search("'zebra", tmp_path)["matches"]
    assert match["file"] == str(tmp_path / "a.pptx") and match["row"] == 1
    assert "zebra" in read(file=match["path"])["content"]


@pytest.mark.parametrize("scope", ["line", "page"])
@pytest.mark.parametrize("query", ["50 \u00b5g", "'50 \u03bcg'"])
def test_a_micro_sign_and_a_greek_mu_find_each_other(found, tmp_path, query, scope):
    doses = {"a.html": "50 &#xb5;g", "b.html": "50 &#x3bc;g", "c.html": "50 mg"}
    write_tree(tmp_path, {name: f"<p>Give {dose} daily" for name, dose in doses.items()})
    files = found(query, tmp_path, scope=scope)
    assert sorted(files) == [str(tmp_path / "a.html"), str(tmp_path / "b.html")]
