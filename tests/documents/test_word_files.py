"""A Word file reads as Word shows it."""

import io

import pytest

from mcp_fuzzy_search import read_document
from mcp_personal.documents.readers.numerals import numbering_by_sample, numeral

from documents.office_samples import change_member, write_sheet
from documents.samples import OOXML
from documents.word_samples import (
    CHANGE,
    LISTS,
    WORD_CASES,
    cell,
    field,
    item,
    numbering,
    paragraph,
    run,
    write_word,
)

WORD_NAMESPACE = f"{OOXML}/wordprocessingml/2006/main".encode()
GONE = f"<w:rPr><w:del {CHANGE}/></w:rPr>"
# LibreOffice shows these in its own way, or not at all.
MORE_CASES = {
    "a deleted item takes no number": (
        item("rows", 0, "one")
        + paragraph(settings=numbering("rows") + GONE)
        + item("rows", 0, "two"),
        "1. one\n2. two",
    ),
    "a style named after the list": (
        paragraph("one", settings=numbering("rows") + '<w:pStyle w:val="Compact"/>'),
        "1. one",
    ),
    "a deleted row": (
        f"<w:tbl><w:tr>{cell('a')}{cell('b')}</w:tr><w:tr>{cell('1')}{cell('2')}</w:tr>"
        f"<w:tr><w:trPr><w:del {CHANGE}/></w:trPr>{cell('3')}{cell('4')}</w:tr></w:tbl>",
        "| a | b |\n| --- | --- |\n| 1 | 2 |",
    ),
    "a list that opens below its top": (
        item("clauses", 1, "a") + item("clauses", 0, "b"),
        "  1.1 a\n2. b",
    ),
    "a symbol field": (paragraph("5 ", field('SYMBOL 109 \\f "Symbol" \\s 10'), "m"), "5 µm"),
    "equation fields": (
        paragraph("1", field("EQ \\f(3,4)"), " of ", field("EQ \\r(3,x+1)")),
        "1(3/4) of ∛(x+1)",
    ),
    "a phonetic guide as a field": (
        paragraph(field('EQ \\* jc2 \\* "Font:MS Mincho" \\o\\ad(\\s\\up 9(さっぽろ),札幌)'), "駅"),
        "札幌駅",
    ),
    "text that is moved up": (paragraph("10", run("6", '<w:position w:val="6"/>')), "10^6"),
    "a link that shows its address": (
        paragraph(field('HYPERLINK "https://example.org/"', "example.org")),
        "example.org",
    ),
    "a link within the document": (paragraph(field('HYPERLINK \\l "top"', "Back")), "Back"),
    "a field that never ends": (
        paragraph('<w:r><w:fldChar w:fldCharType="begin"/></w:r>') + paragraph("still here"),
        "still here",
    ),
    "unknown elements": (
        f"<w:future>{paragraph('one ', '<w:novel>two</w:novel>')}</w:future>",
        "one two",
    ),
}
CASES = WORD_CASES | MORE_CASES


@pytest.fixture(scope="module")
def contract(tmp_path_factory):
    names = ["symbols", "clauses", "links", "comment", "picture", "headings"]
    body = "".join(WORD_CASES[name][0] for name in names) + CASES["a phonetic guide as a field"][0]
    return write_word(tmp_path_factory.mktemp("word") / "lease.docx", body)


def content_of(file):
    result = read_document(str(file))
    assert "warnings" not in result
    return result["content"]


@pytest.mark.simple
@pytest.mark.parametrize("name", CASES)
def test_each_case(tmp_path, name):
    body, expected = CASES[name]
    assert content_of(write_word(tmp_path / "a.docx", body)) == expected


@pytest.mark.simple
def test_a_level_may_count_on_or_show_digits_alone(tmp_path):
    levels = [("upperRoman", "%1"), ("decimal", "%1.%2", '<w:lvlRestart w:val="0"/><w:isLgl/>')]
    body = "".join(item("clauses", depth, "x") for depth in (0, 1, 0, 1))
    file = write_word(tmp_path / "a.docx", body, LISTS | {"clauses": levels})
    assert content_of(file) == "I x\n  1.1 x\nII x\n  2.2 x"


@pytest.mark.simple
@pytest.mark.parametrize(
    ("number", "style", "text"),
    [
        (28, "lowerLetter", "bb"),
        (28, "lowerAlpha", "ab"),
        (1994, "upperRoman", "MCMXCIV"),
        (112, "ordinal", "112th"),
        (42, "ordinalText", "Forty-second"),
        (21, "japaneseCounting", "二十一"),
        (1010, "chineseLegalSimplified", "壹仟零壹拾"),
        (15, "hebrew1", "טו"),
        (21, "decimalEnclosedCircle", "21"),
        (0, "lowerRoman", "0"),
        (7, "notInvented", "7"),
        (7, numbering_by_sample("001, 002, 003, ..."), "007"),
        (4, numbering_by_sample("α, β, γ, ..."), "δ"),
    ],
)
def test_a_number_in_its_format(number, style, text):
    assert numeral(number, style) == text


@pytest.mark.simple
def test_a_header_has_no_page_number(tmp_path):
    header = paragraph("Draft ", field("PAGE", "7"))
    file = write_word(tmp_path / "a.docx", paragraph("Body"), header=header)
    assert content_of(file) == "> [header] Draft\n\nBody"


@pytest.mark.simple
def test_strict_open_xml_is_read(tmp_path):
    file = write_word(tmp_path / "a.docx", paragraph("Strict"))
    strict = b"http://purl.oclc.org/ooxml/wordprocessingml/main"
    change_member(file, "word/document.xml", lambda xml: xml.replace(WORD_NAMESPACE, strict))
    assert content_of(file) == "Strict"


@pytest.mark.simple
def test_an_inserted_file_is_read_or_named(tmp_path):
    body = paragraph("Before") + '<w:altChunk r:id="aFChunk"/>'
    page = write_word(tmp_path / "a.docx", body, members={"aFChunk": ("a.html", "<p>Inserted")})
    assert content_of(page) == "Before\n\nInserted"
    other = write_word(tmp_path / "b.docx", body, members={"aFChunk": ("a.wpd", "Inserted")})
    assert "word/a.wpd" in read_document(str(other))["warnings"][0]


def test_an_embedded_workbook_is_a_document_of_its_own(read, search, tmp_path):
    write_sheet(book := io.BytesIO(), [["zebra", 7]])
    body = paragraph('<w:r><w:object><v:OLEObject r:id="package"/></w:object></w:r>')
    members = {"package": ("embeddings/herd.xlsx", book.getvalue())}
    file = write_word(tmp_path / "a.docx", body, members=members)
    assert read(file=file)["content"].startswith("> [object] herd.xlsx")
    (match,) = search("zebra", tmp_path)["matches"]
    assert match["content"] == "zebra | 7"
    assert "zebra | 7" in read(file=file / "herd.xlsx")["content"]


@pytest.mark.parametrize(
    ("phrase", "match"),
    [
        ("50 µg", {"content": "Give 50 µg daily."}),
        ("1.2 Late", {"content": "1.2 Late rent bears interest."}),
        ("札幌", {"content": "札幌駅", "heading": "2.2 Limits"}),
        ("in the portal.", {"content": "Book in the portal."}),
        (
            "leave.example",
            {"content": "the portal: https://leave.example.org/book", "kind": "link"},
        ),
        ("Too short", {"content": 'Ann: Too short? (on "thirty days")', "kind": "comment"}),
    ],
)
def test_search_sees_what_is_read(only, contract, phrase, match):
    assert only(phrase, contract) == match


@pytest.mark.parametrize("part", ["2.2 Limits", "2.2", "Limits", "limits", "Section 2.2."])
def test_a_heading_is_read_by_its_number_or_its_words(read, contract, part):
    result = read(file=contract, part=part)
    assert result["content"] == "## 2.2 Limits\n\nStay under six bar.\n\n札幌駅"
    assert "warnings" not in result


def test_a_lone_number_is_a_heading_before_it_is_a_line(read, contract):
    result = read(file=contract, part="2")
    assert result["content"].startswith("# 2 Operation") and "2-2" in result["warnings"][0]
    assert read(file=contract, part="2-2")["content"] == "☑ fasting ☐ fed"


def test_a_clause_is_read_by_its_number(read, contract):
    assert (
        read(file=contract, part="1.1")["content"] == "  1.1 Rent is due.\n\nBank details follow."
    )
    assert "No part is called '9.9'" in read(file=contract, part="9.9")["error"]
