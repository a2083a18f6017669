"""Scans and pictures, in read_document and in a search."""

import pymupdf
import pytest

from documents import samples

pytestmark = [pytest.mark.mcp, pytest.mark.needs("tesseract")]


def test_read_document_takes_the_ocr_that_it_advises(mcp, tmp_path):
    file = samples.write_scan(tmp_path / "a.pdf", "The zebra crossing")
    assert "ocr=true" in mcp("read_document", file=file)["warnings"][0]
    result = mcp("read_document", file=file, ocr=True)
    assert "zebra crossing" in result["content"] and "OCR" in result["content"]
    assert "render_page" in result["warnings"][0] and result["page_count"] == 1


def test_pictures_are_searched_only_with_ocr(mcp, tmp_path):
    with pymupdf.open(samples.write_pdf(tmp_path / "page", ["The zebra crossing 42"])) as pdf:
        pdf[0].get_pixmap(dpi=150, clip=(50, 170, 250, 220)).save(tmp_path / "a.png")
    samples.write_zip(tmp_path / "b.zip", {"c.png": (tmp_path / "a.png").read_bytes()})
    without, with_ocr = (
        mcp("fuzzy_search_documents", fuzzy_filter="zebra", path=tmp_path, ocr=ocr)
        for ocr in (False, True)
    )
    assert without["matches"] == [] and "not searched: 2" in without["warnings"][0]
    places = [(match.get("member"), match["kind"]) for match in with_ocr["matches"]]
    (caution,) = with_ocr["warnings"]
    assert places == [(None, "ocr"), ("c.png", "ocr")] and "render_page" in caution
    member = mcp("read_document", file=with_ocr["matches"][1]["path"], ocr=True)
    assert "> [ocr] The zebra crossing" in member["content"]
