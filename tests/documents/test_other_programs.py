"""Documents that pandoc and LibreOffice wrote are read whole."""

import re
import shutil

import pytest

from mcp_fuzzy_search import read_document

from documents.office_samples import HANDBOOK, PLACES, save_with_libreoffice, write_with_pandoc

# Where a format's reader differs: the key of the match that does, or None if the text is lost.
DIFFERENCES = {
    "ods": {"Turnover": "row"},
    "ppt": {"Herd": None, "Walruses": None},
    "xls": {"Board": None, "Turnover": "sheet"},
}


@pytest.mark.needs("pandoc")
@pytest.mark.parametrize("ending", ["docx", "odt", "rtf", "epub", "html", "pptx"])
def test_pandoc(read, only, tmp_path, ending):
    file = write_with_pandoc(tmp_path / f"handbook.{ending}")
    content = read(file=file)["content"]
    assert set(re.findall(r"\w+", HANDBOOK)) - {"1"} <= set(re.findall(r"\w+", content))
    assert "| tea | 3,062 |" in content
    assert only("3,062", file)["columns"] == ["Item", "Price"]
    # In a deck a note is a slide of its own, and pandoc 2 picks a layout that has no bullets.
    if ending != "pptx":
        assert "- apple\n- plum" in content
        assert only("10-15 days and pay 40 euros, boldly said", file)["heading"] == "Terms"
        assert only("Before tax", file)["kind"] in ("footnote", "endnote")


@pytest.mark.slow
@pytest.mark.mcp
@pytest.mark.needs("soffice")
@pytest.mark.parametrize(
    ("source", "ending"),
    [
        *(("report.docx", ending) for ending in ("doc", "odt", "rtf")),
        *(("deck.pptx", ending) for ending in ("ppt", "odp")),
        *(("sales.xlsx", ending) for ending in ("xls", "ods")),
    ],
)
def test_libreoffice(mcp, office, tmp_path_factory, tmp_path, source, ending):
    def places(phrase, file):
        query = "'" + phrase.replace(" ", r"\ ")
        result = mcp("fuzzy_search_documents", fuzzy_filter=query, path=file)
        assert "warnings" not in result
        ignored = {"file", "line", "content", "match_text", DIFFERENCES.get(ending, {}).get(phrase)}
        return [{k: v for k, v in m.items() if k not in ignored} for m in result["matches"]]

    original = tmp_path / source
    shutil.copy(office / source, original)
    saved = save_with_libreoffice(original, ending, tmp_path_factory.getbasetemp() / "libreoffice")
    phrases = [phrase for phrase in PLACES if DIFFERENCES.get(ending, {}).get(phrase, "kept")]
    expected = {phrase: found for phrase in phrases if (found := places(phrase, original))}
    assert len(expected) >= 4
    assert {phrase: places(phrase, saved) for phrase in expected} == expected


@pytest.mark.needs("pandoc")
@pytest.mark.simple
@pytest.mark.parametrize("ending", ["docx", "pptx", "odt", "rtf"])
def test_struck_and_raised_digits_join_no_number(tmp_path, ending):
    file = write_with_pandoc(tmp_path / f"a.{ending}", "Now ~~1**0**0~~120 of 10^6^ items")
    assert "Now ~~100~~120 of 10^6 items" in read_document(str(file))["content"]


@pytest.mark.needs("pandoc")
@pytest.mark.simple
@pytest.mark.parametrize("ending", ["docx", "pptx", "odt", "epub"])
def test_an_equation_keeps_its_signs(tmp_path, ending):
    equations = {
        "10^6": "10^6",
        r"1\frac{3}{4}": "1(3/4)",
        r"x=\frac{a+1}{2b}": "x=((a+1)/(2b))",
        r"x_1\sqrt{2}": "x_1√2",
        r"\sqrt[3]{x+1}": "∛(x+1)",
        "x^2y": "x^2 y",
        r"\sum_1^9 2": "∑_1^9 2",
        r"2\begin{bmatrix}1&2\\3&4\end{bmatrix}": "2[1, 2; 3, 4]",
    }
    source = "\n\n".join(f"So ${tex}$." for tex in equations)
    content = read_document(str(write_with_pandoc(tmp_path / f"a.{ending}", source)))["content"]
    assert re.findall(r"So (.*)\.", content) == list(equations.values())
