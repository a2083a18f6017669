"""LibreOffice saves each case in the other formats, and draws each file for us to compare with."""

import io
import re
import shutil
from collections import Counter

import pymupdf
import pytest
from PIL import Image

from mcp_fuzzy_search import read_document

from documents.office_samples import contents_of, save_all_with_libreoffice
from documents.slide_samples import SLIDE_CASES, write_slide_cases
from documents.word_samples import WORD_CASES, item, paragraph, write_word

pytestmark = [pytest.mark.slow, pytest.mark.simple, pytest.mark.needs("soffice")]
ENDINGS = ["docx", "doc", "odt", "rtf", "pptx", "ppt", "odp"]
# LibreOffice drops an equation unless its Math part is installed, so pandoc writes those.
TEXT_CASES = {name: case for name, case in WORD_CASES.items() if name != "equation"}
CHARTS = {name for name in SLIDE_CASES if name.startswith("chart")}
# The cases that LibreOffice 7.4 changes as it saves them. The drawing still judges those.
NOT_SAVED = {
    "doc": {"a list that starts again", "picture"},
    "rtf": {"a list that starts again", "labels with words", "fields", "text box"},
    "ppt": {"picture", *CHARTS},
    "odp": {"chart with shares"},
}
# Where the drawing is meant to differ from our text: what it has, and what we have instead.
DRAWN_OTHERWISE = [
    (r"k\s*W at", "k at"),  # The letters of symbol fonts.
    (r"Done\s*R", "Done unknown symbol"),
    (r"50\s*mg", "50 g"),
    (r"\bo\s+plum", "plum"),  # A bullet.
    ("Add 13/4", "Add 1 3/4"),
    ("tokio", ""),  # A phonetic guide.
    ("DELETED", ""),  # A tracked change.
    (r"401 euros", "40 euros"),  # A footnote's marks.
    (r"1\s*Before tax", "Before tax"),
]
# The formats that LibreOffice numbers as Word does, and up to which number.
JUDGED_FORMATS = {
    **dict.fromkeys(("decimal", "decimalZero", "upperRoman", "lowerRoman", "ordinal"), 120),
    **dict.fromkeys(("upperLetter", "lowerLetter", "cardinalText", "ordinalText"), 120),
    **dict.fromkeys(("hebrew1", "koreanCounting", "koreanDigital", "koreanDigital2"), 120),
    **dict.fromkeys(("chineseLegalSimplified", "ideographLegalTraditional"), 120),
    **dict.fromkeys(("chineseCounting", "japaneseCounting", "taiwaneseCountingThousand"), 99),
    **dict.fromkeys(("aiueoFullWidth", "irohaFullWidth", "ganada", "chosung"), 50),
    **dict.fromkeys(("russianLower", "russianUpper", "thaiLetters", "arabicAlpha"), 27),
    **dict.fromkeys(("hebrew2", "hindiVowels", "chicago", "decimalEnclosedCircle"), 20),
    **dict.fromkeys(("ideographTraditional", "ideographZodiac", "koreanLegal"), 10),
}


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return tmp_path_factory.getbasetemp() / "libreoffice"


@pytest.fixture(scope="module")
def files(tmp_path_factory, profile):
    """By ending, a file with all the cases. LibreOffice's drawing of it is the PDF beside it."""
    folder = tmp_path_factory.mktemp("judge")
    body = "".join(paragraph(f"CASE {name}") + xml for name, (xml, _) in TEXT_CASES.items())
    saved = [write_word(folder / "text.docx", body, header=paragraph("Draft"))]
    saved.append(write_slide_cases(folder / "deck.pptx"))
    for ending in ENDINGS:
        if ending not in ("docx", "pptx"):
            source = saved[1] if ending in ("ppt", "odp") else saved[0]
            saved += save_all_with_libreoffice([source], ending, profile)
    found = {x.suffix[1:]: shutil.copy(x, x.with_stem(x.suffix[1:])) for x in saved}
    save_all_with_libreoffice(list(found.values()), "pdf", profile)
    return found


def passages_of(file):
    contents = contents_of(file)
    assert contents.problems == []
    return [passage for section in contents.sections for passage in section.passages]


def words(text):
    return Counter(re.findall(r"[A-Za-z\d]+(?:\.\d+)*", text))


@pytest.mark.parametrize("ending", ENDINGS)
def test_each_case_reads_alike_in_every_format(files, ending):
    content = read_document(str(files[ending]))["content"].replace("> [header] Draft\n\n", "")
    content = re.sub(r"\([\w ]+\.png\)", "(image1.png)", content)  # Each program has its own names.
    cases = SLIDE_CASES if content.startswith("[Slide") else TEXT_CASES
    texts = re.split(r"(?m)^\[Slide \d+\]$|^CASE .*$", content)[1:]
    read = {name: text.strip("\n") for name, text in zip(cases, texts, strict=True)}
    saved = cases.keys() - NOT_SAVED.get(ending, set())
    assert {name: read[name] for name in saved} == {name: cases[name][1] for name in saved}


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_words_and_numbers_are_those_that_libreoffice_draws(files, ending):
    with pymupdf.open(files[ending].with_suffix(".pdf")) as pdf:
        pages = [page.get_text().removeprefix("Draft\n") for page in pdf]
    if ending in ("pptx", "ppt", "odp"):  # A drawn chart has the numbers of its axes.
        pages = [text for name, text in zip(SLIDE_CASES, pages, strict=True) if name not in CHARTS]
    drawn = " ".join(pages)
    for theirs, ours in DRAWN_OTHERWISE:
        drawn = re.sub(theirs, ours, drawn)
    shown = [passage for passage in passages_of(files[ending]) if passage.aside in ("", "footnote")]
    read = "\n".join(line for passage in shown for line in passage.lines)
    assert words(re.sub(r"[_^]\(?", "", read)) == words(drawn)


@pytest.mark.parametrize("ending", ["docx", "doc", "odt", "rtf"])
def test_a_picture_keeps_its_pixels(files, ending):
    (picture,) = contents_of(files[ending]).pictures.values()
    with Image.open(io.BytesIO(picture.load())) as image:
        assert (image.size, image.convert("RGB").getpixel((5, 5))) == ((40, 30), (255, 0, 0))


@pytest.mark.parametrize("ending", ["docx", "odt"])
def test_each_numbering_format_counts_as_in_libreoffice(tmp_path, profile, ending):
    body = "".join(
        item(key, 0, style) * count for key, (style, count) in enumerate(JUDGED_FORMATS.items(), 1)
    )
    lists = {style: [(style, "%1")] for style in JUDGED_FORMATS}
    file = write_word(tmp_path / "formats.docx", body, lists)
    if ending != "docx":
        (file,) = save_all_with_libreoffice([file], ending, profile)
    (text,) = save_all_with_libreoffice([file], "txt", profile)
    expected = [line.strip() for line in text.read_text("utf-8-sig").splitlines()]
    assert len(expected) == sum(JUDGED_FORMATS.values())
    assert [passage.lines[0] for passage in passages_of(file)] == expected
