"""A match says where it is and what it is, in words that read_document takes."""

import pymupdf
import pytest

from documents.office_samples import PLACES
from documents.samples import write_pdf


def test_each_text_is_found_in_its_place(only, office):
    expected = {phrase: {"content": line, **place} for phrase, (line, place) in PLACES.items()}
    assert {phrase: only(phrase, office) for phrase in PLACES} == expected


def test_each_place_leads_read_document_to_the_match(search, read, office):
    matches = search("", office, limit=0)["matches"]
    assert len(matches) > len(PLACES)
    for match in matches:
        part = str(
            match.get("slide") or match.get("sheet") or match.get("heading") or match["line"]
        )
        part += f"!{match['row']}" if "row" in match else ""
        content = read(file=match["file"], part=part)["content"]
        assert match["content"] in content.replace(r"\|", "|"), part


def test_pdf_annotations_and_form_values_are_marked(only, tmp_path):
    with pymupdf.open(write_pdf(tmp_path / "plain.pdf", ["First", "Second"])) as pdf:
        page = pdf[1]
        page.add_text_annot((50, 50), "Ask the auditor")
        field = pymupdf.Widget()
        field.field_type, field.field_name = pymupdf.PDF_WIDGET_TYPE_TEXT, "Surname"
        field.field_value, field.rect = "Okonkwo", pymupdf.Rect(72, 300, 300, 320)
        page.add_widget(field)
        pdf.save(file := tmp_path / "form.pdf")
    for word, kind in [("auditor", "annotation"), ("Okonkwo", "form")]:
        match = only(word, file)
        assert (match["page"], match["kind"]) == (2, kind)


def test_a_running_number_is_given_as_the_printed_page(only, tmp_path):
    with pymupdf.open() as pdf:
        for number, word in enumerate(["ant", "bee", "zebra", "cat", "dog"], 47696):
            page = pdf.new_page()
            page.insert_text((72, 40), f"Journal of Animals {number}")
            page.insert_text((72, 400), f"About the {word}")
        pdf.save(file := tmp_path / "journal.pdf")
    match = only("zebra", file)
    assert (match["page_label"], match["printed_page"]) == ("3", "47698")


def test_a_match_in_a_pdf_table_is_its_row(only, tmp_path):
    rows = ["Region 2022 2023", "North 3,062 3,100", "South 4,500 4,725", "West 812 790"]
    with pymupdf.open() as pdf:
        page = pdf.new_page()
        page.insert_text((72, 72), "Sales grew in most of the regions that we serve.")
        for down, row in enumerate(rows):
            for across, cell in enumerate(row.split()):
                page.insert_text((72 + 150 * across, 120 + 16 * down), cell)
        pdf.save(file := tmp_path / "table.pdf")
    match = only("4,725", file)
    assert match["content"] == "South | 4,500 | 4,725"
    assert match["columns"] == ["Region", "2022", "2023"]
    assert "columns" not in only("grew", file)


@pytest.mark.parametrize("scope", ["line", "page"])
def test_a_long_pdf_keeps_its_pages_and_lines_in_order(search, tmp_path, scope):
    with pymupdf.open() as pdf:
        for number in range(1, 206):
            pdf.new_page().insert_text((72, 400), "zebra" if number % 50 == 1 else "horse")
        pdf.save(file := tmp_path / "long.pdf")
    matches = search("zebra", file, scope=scope)["matches"]
    assert [(m["page"], m["line"]) for m in matches] == [(n, n) for n in (1, 51, 101, 151, 201)]
