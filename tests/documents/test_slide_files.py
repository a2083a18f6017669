"""A deck reads as PowerPoint shows it."""

import pptx
import pytest
from lxml import etree

from mcp_personal.documents.readers.charts import chart_passages

from documents.office_samples import change_member, contents_of
from documents.slide_samples import SLIDE_CASES, write_slide_cases
from documents.word_samples import png_bytes


@pytest.fixture(scope="module")
def deck(tmp_path_factory):
    return write_slide_cases(tmp_path_factory.mktemp("slides") / "deck.pptx")


def test_each_case(read, deck):
    texts = (f"[Slide {n}]\n\n{text}" for n, (_, text) in enumerate(SLIDE_CASES.values(), 1))
    assert read(file=deck)["content"] == "\n\n".join(texts)


def test_a_value_is_found_with_its_category(only, deck):
    assert only("Mar = 30", deck)["kind"] == "chart"


@pytest.mark.simple
def test_a_picture_is_given_by_the_name_that_is_printed(deck):
    assert contents_of(deck).pictures["image1.png"].load() == png_bytes()


def test_a_placeholder_takes_its_numbers_from_the_master(read, tmp_path):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "Plan"
    slide.placeholders[1].text = "Ship\nSell"
    deck.save(file := tmp_path / "a.pptx")
    assert read(file=file)["content"] == "[Slide 1]\n\n## Plan\n\n- Ship\n- Sell"
    bullet, number = '<a:buChar char="•"/>'.encode(), b'<a:buAutoNum type="alphaUcParenR"/>'
    change_member(
        file, "ppt/slideMasters/slideMaster1.xml", lambda xml: xml.replace(bullet, number)
    )
    assert read(file=file)["content"].endswith("A) Ship\nB) Sell")


def points(*texts):
    return "".join(f'<pt idx="{n}"><v>{text}</v></pt>' for n, text in enumerate(texts) if text)


@pytest.mark.simple
@pytest.mark.parametrize(
    ("xml", "lines"),
    [
        (
            f"<ser><cat><lvl>{points('Q4', 'Q1', 'Q2')}</lvl>"
            f"<lvl>{points('2024', '2025')}</lvl></cat>"
            f"<val><numCache>{points('1', '#N/A')}</numCache></val></ser>",
            ["Series: 2024 Q4 = 1; 2025 Q1 = (empty); 2025 Q2 = (empty)"],
        ),
        (
            '<date1904 val="1"/><ser><cat><numCache><formatCode>m/d/yy</formatCode>'
            f"{points('366')}</numCache></cat><val><numLit>{points('2')}</numLit></val></ser>",
            ["Categories: 1905-01-01", "Series: 2"],
        ),
        (
            '<data id="0"><strDim type="cat"><lvl><pt idx="0">Start</pt></lvl></strDim>'
            '<numDim type="val"><lvl formatCode="0%"><pt idx="0">0.5</pt></lvl></numDim></data>'
            '<series><tx><v>Cash</v></tx><dataId val="0"/></series>',
            ["Categories: Start", "Cash: 50%"],
        ),
    ],
    ids=["two levels", "days from 1904", "waterfall"],
)
def test_the_values_of_a_chart(xml, lines):
    (passage,) = chart_passages(etree.fromstring(f"<chartSpace>{xml}</chartSpace>"))
    assert passage.lines == lines
