"""What extract_pdf_pages makes of a page."""

import pymupdf
import pytest

import mcp_fuzzy_search
from mcp_personal.documents.ocr import OCR_CAUTION

from documents.samples import write_pdf, write_scan
from helpers import serve, size_of

SENTENCE = "Words fill this column so that it reads as a real paragraph of text. "


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.pdf"
    rows = [("Animal", "Legs"), ("Zebra", "4"), ("Ostrich", "2"), ("Spider", "8")]
    with pymupdf.open() as pdf:
        page = pdf.new_page()
        page.insert_text((72, 110), "Animal Report", fontsize=24, fontname="hebo")
        page.insert_textbox((72, 140, 290, 400), f"Leftstart. {SENTENCE * 6}Leftend.")
        page.insert_textbox((320, 140, 540, 400), f"Rightstart. {SENTENCE * 6}Rightend.")
        for y, row in enumerate(rows):
            for x, cell in enumerate(row):
                box = pymupdf.Rect(72 + 150 * x, 420 + 24 * y, 222 + 150 * x, 444 + 24 * y)
                page.draw_rect(box)
                page.insert_text((box.x0 + 5, box.y1 - 8), cell)
        page.insert_image((72, 600, 172, 700), pixmap=page.get_pixmap(dpi=10))
        pdf.save(path)
    return path


def test_markdown_has_headings_tables_and_column_order(call, report):
    result = call("extract_pdf_pages", file=report, pages="1")
    text = result["content"]
    assert result["format"] == "markdown" and text.startswith("[Page 1, physical page 1]\n\n# ")
    assert "|Zebra|4|\n|Ostrich|2|" in text
    assert text.index("Leftstart") < text.index("Leftend") < text.index("Rightstart")


@pytest.mark.parametrize("format", ["markdown", "plain"])
@pytest.mark.mcp
def test_ligatures_and_hyphens_are_mended(mcp, manual, format):
    text = mcp("extract_pdf_pages", file=manual, pages="ii,2", format=format)["content"]
    assert "scientific" in text and "multinomial" in text and "[Page 2, physical page 8]" in text


@pytest.mark.mcp
def test_a_hyphen_that_belongs_to_the_word_is_kept(mcp, tmp_path):
    file = write_pdf(tmp_path / "a.pdf", ["See POL-\n358 and S-\nPlus"])
    text = mcp("extract_pdf_pages", file=file, pages="1", format="plain")["content"]
    assert text.endswith("See POL-358 and S-Plus")


@pytest.mark.parametrize("format", ["markdown", "plain"])
@pytest.mark.mcp
def test_the_files_own_spelling_decides_on_a_hyphen(mcp, tmp_path, format):
    broken = "It is machine-\ndependent, low-\nlevel, and some-\nthing multi-\nnomial"
    file = write_pdf(
        tmp_path / "a.pdf", [broken, "Machine-dependent: some low thing, something level"]
    )
    text = mcp("extract_pdf_pages", file=file, pages="1", format=format)["content"]
    assert text.endswith("It is machine-dependent, low-level, and something multinomial")
    found = mcp("fuzzy_search_documents", fuzzy_filter="'machine-dependent", path=file)["matches"]
    assert sorted(match["page"] for match in found) == [1, 2]


@pytest.mark.parametrize(
    ("line", "word"), [("plain words", "anti-dilutive"), ("pay-\nment, payment", "antidilutive")]
)
@pytest.mark.mcp
def test_a_file_that_breaks_no_word_keeps_every_hyphen(mcp, tmp_path, line, word):
    prose = f"{line}\n" + "The company sells many things to many people every year.\n" * 35
    file = write_pdf(tmp_path / "a.pdf", ["They are anti-\ndilutive", *[prose] * 9])
    assert mcp("extract_pdf_pages", file=file, pages="1")["content"].endswith(word)


@pytest.mark.mcp
def test_a_page_of_contents_is_not_made_a_table(mcp, tmp_path):
    file = write_pdf(tmp_path / "a.pdf", [f"1.1 Arrays{' .' * 40} 20\n" * 12])
    text = mcp("extract_pdf_pages", file=file, pages="1")["content"]
    assert text.splitlines()[2:] == ["1.1 Arrays ... 20"] * 12


@pytest.mark.mcp
def test_dot_leaders_are_shortened(mcp, tmp_path):
    file = write_pdf(tmp_path / "a.pdf", ["Arrays" + " ." * 40 + " 20\nf(x, ...)"])
    text = mcp("extract_pdf_pages", file=file, pages="1", format="plain")["content"]
    assert text.endswith("Arrays ... 20\nf(x, ...)")


@pytest.mark.parametrize("format", ["markdown", "plain", "html"])
@pytest.mark.mcp
def test_preserve_layout_keeps_columns_side_by_side(mcp, report, format):
    result = mcp("extract_pdf_pages", file=report, pages="1", format=format, preserve_layout=True)
    assert any(
        "Leftstart" in line and "  Rightstart" in line for line in result["content"].split("\n")
    )


@pytest.mark.parametrize("clean", [True, False])
def test_html_embeds_no_images(call, report, clean):
    html = call("extract_pdf_pages", file=report, pages="1", format="html", clean_html=clean)[
        "content"
    ]
    assert "Animal Report" in html and "<img" not in html and ("style=" in html) != clean


@pytest.mark.parametrize(
    ("hint", "labels"),
    [
        ("linear", ["ii", "2"]),
        ("lnear", ["ii", "2", "3"]),
        ("study things", ["2"]),
        ("linear !study", ["ii"]),
        ("studythings", []),
    ],
)
def test_a_hint_keeps_the_pages_that_match(call, manual, hint, labels):
    result = call("extract_pdf_pages", file=manual, pages="T-1-4", fuzzy_hint=hint, format="plain")
    counts = (result["fuzzy_hint"], result["pages_before_filter"], result["pages_after_filter"])
    assert result["page_labels"] == labels and counts == (hint, 10, len(labels))


@pytest.mark.parametrize("hint", ["", "zebra"])
def test_a_scan_gets_a_warning_that_names_ocr(call, tmp_path, hint):
    file = write_scan(tmp_path / "a.pdf", "zebra")
    result = call("extract_pdf_pages", file=file, pages="1", fuzzy_hint=hint)
    assert "ocr=true" in result["warnings"][0]


@pytest.mark.needs("tesseract")
def test_ocr_reads_a_scan(call, tmp_path):
    file = write_scan(tmp_path / "a.pdf", "The zebra crossed the road")
    result = call("extract_pdf_pages", file=file, pages="1", ocr=True, fuzzy_hint="zebra")
    assert "The zebra crossed the road" in " ".join(result["content"].split())
    assert result["warnings"] == [OCR_CAUTION]


@pytest.mark.mcp
def test_ocr_without_tesseract_says_how_to_get_it(tmp_path):
    with serve(mcp_fuzzy_search, env={"TESSERACT_PATH": "/no/such/program"}) as call:
        result = call(
            "extract_pdf_pages", file=write_scan(tmp_path / "a.pdf", "a"), pages="1", ocr=True
        )
    assert "TESSERACT_PATH" in result["error"]


@pytest.mark.mcp
def test_over_budget_it_stops_at_a_page_and_says_how_to_go_on(mcp, tmp_path):
    file = write_pdf(tmp_path / "a.pdf", [f'"{SENTENCE}"\n' * 40] * 40)
    extract = {"file": file, "format": "plain", "one_based": True}
    results = [mcp("extract_pdf_pages", pages="21-40,1-20", **extract)]
    while results[-1].get("truncated"):
        results.append(mcp("extract_pdf_pages", pages=results[-1]["remaining_pages"], **extract))
    assert len(results) > 2 and all(size_of(result) <= 40_000 for result in results)
    assert [i for r in results for i in r["pages_extracted"]] == [*range(20, 40), *range(20)]
    assert sum(result["content"].count(SENTENCE) for result in results) == 1600


@pytest.mark.mcp
def test_markdown_loses_no_hidden_or_sideways_text(mcp, tmp_path):
    with pymupdf.open() as pdf:
        page = pdf.new_page()
        page.insert_text((72, 100), "Visible heading")
        page.insert_text((72, 200), "layer under a scan", render_mode=3)
        page.insert_text((72, 600), "sideways caption", rotate=90)
        pdf.save(tmp_path / "a.pdf")
    text = mcp("extract_pdf_pages", file=tmp_path / "a.pdf", pages="1")["content"]
    assert [text.count(word) for word in ("Visible", "under a scan", "sideways")] == [1, 1, 1]


@pytest.mark.mcp
def test_preserve_layout_reads_a_landscape_page_as_it_is_shown(mcp, tmp_path):
    with pymupdf.open() as pdf:
        page = pdf.new_page()
        page.insert_text((100, 700), "one two three\nfour five six", rotate=90)
        page.set_rotation(90)
        pdf.save(tmp_path / "a.pdf")
    layout = {"pages": "1", "format": "plain", "preserve_layout": True}
    text = mcp("extract_pdf_pages", file=tmp_path / "a.pdf", **layout)["content"]
    assert [line.split() for line in text.splitlines()[2:]] == [
        ["one", "two", "three"],
        ["four", "five", "six"],
    ]
