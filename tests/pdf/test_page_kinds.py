"""Pages whose text is missing, misleading or off the page's body say so."""

import os
from functools import partial

import psutil
import pymupdf
import pytest

import mcp_fuzzy_search
from mcp_personal.documents.pdf.file import open_pdf
from mcp_personal.documents.pdf.text.layers import is_garbled
from mcp_personal.documents.pdf.text.pages import read_pdf_page
from mcp_personal.system.programs import find_program

from documents.samples import write_scan
from helpers import ROOT, call_cli, run_cli
from pdf.pages import bar_chart, garbled, table, typed, undecodable


@pytest.mark.parametrize("stream_filter", ["/FlateDecode", "/LZWDecode", "/NoSuchFilter"])
def test_undecodable_pages_are_named_and_the_rest_are_read(call, paint, stream_filter):
    bad = partial(undecodable, stream_filter=stream_filter)
    file = paint(typed("first"), bad, bad, lambda page: None, typed("last"))
    result = call("extract_pdf_pages", file=file, pages="all")
    damaged, blank = result["warnings"]
    assert damaged.startswith("Physical page 2-3 is damaged") and blank.endswith("4 is blank.")
    assert "first" in result["content"] and "last" in result["content"]


@pytest.mark.mcp
def test_a_stream_that_is_cut_short_gives_its_start_and_a_warning(mcp, paint):
    def cut_short(page):
        page.insert_text((72, 72), "\n".join(f"entry {n * 7919}" for n in range(50)))
        pdf, (xref,) = page.parent, page.get_contents()
        packed = pdf.xref_stream_raw(xref)
        pdf.update_stream(xref, packed[: len(packed) // 2], compress=False)
        pdf.xref_set_key(xref, "Filter", "/FlateDecode")

    result = mcp("extract_pdf_pages", file=paint(cut_short), pages="1")
    assert "entry 7919" in result["content"] and "damaged" in result["warnings"][0]


def test_garbled_text_is_named_with_the_way_out(call, paint):
    (warning,) = call("extract_pdf_pages", file=paint(garbled), pages="1")["warnings"]
    assert "garbled" in warning and "ocr=true" in warning


@pytest.mark.mcp
@pytest.mark.needs("tesseract")
def test_ocr_reads_garbled_text(mcp, paint):
    result = mcp("extract_pdf_pages", file=paint(garbled), pages="1", ocr=True)
    assert " ".join(result["content"].split()).endswith(
        ", read by OCR] The quick brown fox jumps over the lazy dog"
    )
    (caution,) = result["warnings"]
    assert "digits" in caution and "render_page" in caution


@pytest.mark.simple
@pytest.mark.parametrize(
    ("known", "guessed", "verdict"),
    [
        ("\ufffd" * 19, "7KH\x03TXLFN\x03EURZQ\x03IR[", True),
        ("\uf054\uf068\uf065\uf071\uf075\uf069", "\uf054\uf068\uf065\uf071\uf075\uf069", True),
        ("\ufffd" * 22, "bitmapfontsareencodedok", False),
        ("Title" + "\ufffd" * 30, "Title" + "\x01" * 30, False),
        ("words " * 40 + "\ufffd" * 8, "words " * 40 + "PQRZ\x10\x11\x12\x13", False),
    ],
)
def test_ornaments_formulas_and_good_guesses_are_not_garbled(known, guessed, verdict):
    assert is_garbled(known, guessed) == verdict


@pytest.mark.cli
@pytest.mark.needs("tesseract")
def test_ocr_works_where_tesseract_lists_no_folder(tmp_path, monkeypatch):
    """Version 4 heads its list with `List of available languages (2):`."""
    older = tmp_path / "tesseract"
    older.write_text(f'#!/bin/sh\n"{find_program("tesseract")}" "$@" | sed \'s/ in ".*"//\'\n')
    older.chmod(0o755)
    monkeypatch.setenv("TESSERACT_PATH", str(older))
    file = write_scan(tmp_path / "a.pdf", "The zebra")
    assert "zebra" in call_cli("extract_pdf_pages", file=file, pages="1", ocr=True)["content"]


@pytest.mark.cli
def test_a_missing_pymupdf_is_a_clear_error(manual, tmp_path):
    (tmp_path / "pymupdf.py").write_text("raise ModuleNotFoundError(\"No module named 'pymupdf'\")")
    folders = os.pathsep.join([str(tmp_path), str(ROOT)])
    done = run_cli(mcp_fuzzy_search, "page-count", manual, env={"PYTHONPATH": folders})
    assert "'pymupdf'" in done.stdout and "uv run" in done.stdout
    assert done.returncode == 1 and not done.stderr


@pytest.mark.mcp
def test_a_page_of_figures_points_to_render_page_and_a_table_does_not(mcp, paint):
    def photo(page):
        page.insert_image((72, 72, 520, 600), pixmap=page.get_pixmap(dpi=5), keep_proportion=False)
        page.insert_text((72, 630), "Plate 2. The harbour, seen from the lighthouse at dawn")

    rows = [["Item", "North", "South", "West", "East"]] * 30
    file = paint(bar_chart, photo, table(rows, ruled=True), typed("Text"))
    (warning,) = mcp("extract_pdf_pages", file=file, pages="all")["warnings"]
    assert warning == "Physical page 1-2 is mostly figure. To see it, use render_page."


def filled_form(page):
    page.insert_text((72, 100), "Applicant")
    page.add_text_annot((300, 100), "Check\rthis figure")
    page.add_freetext_annot((72, 300, 300, 330), "Approved by Kim")
    page.add_highlight_annot((72, 90, 120, 102))
    fields = [("name", pymupdf.PDF_WIDGET_TYPE_TEXT, "Ada Lovelace")]
    fields += [("empty", pymupdf.PDF_WIDGET_TYPE_TEXT, "")]
    fields += [
        (name, pymupdf.PDF_WIDGET_TYPE_CHECKBOX, name == "agrees") for name in ("agrees", "no")
    ]
    for number, (name, kind, value) in enumerate(fields):
        field = pymupdf.Widget()
        field.field_name, field.field_type, field.field_value = name, kind, value
        field.rect = pymupdf.Rect(130, 88 + 40 * number, 280, 104 + 40 * number)
        page.add_widget(field)


@pytest.mark.mcp
def test_annotations_and_form_values_are_marked_and_apart_from_the_body(mcp, paint):
    result = mcp("extract_pdf_pages", file=paint(filled_form), pages="1", format="plain")
    assert result["content"].split("\n")[2:] == [
        "Applicant",
        "",
        "> [annotation] Check this figure",
        "> [annotation] Approved by Kim",
        "> [form] name: Ada Lovelace",
        "> [form] agrees: Yes",
    ]


@pytest.mark.mcp
def test_a_hint_finds_a_form_value_and_markdown_shows_it_in_place(mcp, paint):
    file = paint(typed("Cover"), filled_form)
    result = mcp("extract_pdf_pages", file=file, pages="all", fuzzy_hint="lovelace")
    text = result["content"]
    assert result["pages_extracted"] == [1]
    assert text.index("Applicant") < text.index("Ada Lovelace") < text.index("Approved by Kim")


@pytest.mark.simple
def test_a_turned_page_with_notes_keeps_its_whole_body(paint):
    def turned(page):
        filled_form(page)
        page.insert_text((72, 800), "Far down")
        page.set_rotation(90)

    assert read_pdf_page(open_pdf(paint(turned)), 0).text == "Applicant\nFar down\n"


@pytest.mark.simple
def test_where_an_open_file_is_locked_none_is_kept_open(paint, monkeypatch):
    monkeypatch.setattr("mcp_personal.documents.pdf.file.OPEN_FILES_ARE_LOCKED", True)
    file = paint(typed("Kept in memory"))
    pdf = open_pdf(file)
    assert str(file) not in [held.path for held in psutil.Process().open_files()]
    assert read_pdf_page(pdf, 0).text == "Kept in memory\n"
