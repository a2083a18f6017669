"""A web page or a book reads as a browser shows it."""

import zipfile
from base64 import b64encode

import pytest

from mcp_personal.documents.markdown import sections_markdown

from documents.office_samples import contents_of
from documents.samples import write_epub
from documents.word_samples import png_bytes

pytestmark = pytest.mark.simple
FRACTION = "<math><mfrac><mn>3</mn><mn>4</mn></mfrac></math>"
POWER = "<math><msup><mn>10</mn><mn>3</mn></msup></math>"
CASES = [
    (f"Add {FRACTION} cup to {POWER} grains.", "Add 3/4 cup to 10^3 grains."),
    (f"1{FRACTION} or 1<sup>1</sup>&#8260;<sub>2</sub>", "1 3/4 or 1 1/2"),
    (
        "<math><semantics><msqrt><mi>x</mi></msqrt><annotation>TeX</annotation></semantics></math>",
        "√x",
    ),
    (
        "2<sup>n</sup>, CO<sub>2</sub>, log<sub>2</sub>8, Acme<sup>®</sup>",
        "2^n, CO2, log2 8, Acme®",
    ),
    ('<style>p,.up{vertical-align:super}</style>10<span class="a up">6</span>', "10^6"),
    ('<span style="text-decoration: line-through">9</span>8', "~~9~~8"),
    ('50 <font face="Symbol"><b style="font-family:Symbol">m</b></font>g', "50 µg"),
    ("<span style=\"font-family:'Wingdings',serif\">þ</span> <input type=checkbox>", "☑ ☐"),
    ('<ol type="a" start="2"><li>x<li type="I">y</ol>', "b. x\nIII. y"),
    ('<ol style="list-style-type: lower-roman"><li>x<li>y</ol>', "i. x\nii. y"),
    ("<ol><li><h2>Scope</h2>text</ol>", "## 1. Scope\n\ntext"),
    ("<ruby>札幌<rp>(</rp><rt>さっぽろ</rt><rp>)</rp></ruby>駅", "札幌駅"),
    (
        '<h1><a href="https://a.org/">Home</a></h1><a href="#top">Top</a>',
        "# Home\n> [link] Home: https://a.org/\n\nTop",
    ),
    ('<span style="display: none">7005</span>700', "700\n\n> [hidden text] 7005"),
    ("<style>@media print{.k{display:none}}</style>2<b class=k>0</b>8", "208"),
    ("<div hidden><h2>Tab</h2>text</div>", "## Tab\n\ntext"),
    ("Paint<select><option>red<option selected>blue</select>", "Paint blue"),
    (
        "<table><tr><td>k<td>v<tr><td>x<td><table><tr><td>1<td>2</table><tr><td>y<td>5</table>",
        "| k | v |\n| --- | --- |\n| x | 1 \\| 2 |\n| y | 5 |",
    ),
    ("<novel-thing>kept</novel-thing>", "kept"),
]


@pytest.mark.parametrize("ending", ["html", "epub"])
@pytest.mark.parametrize(("html", "expected"), CASES, ids=lambda value: value[:20])
def test_each_case(tmp_path, ending, html, expected):
    file = tmp_path / f"a.{ending}"
    if ending == "epub":
        write_epub(file, html)
    else:
        file.write_text(f'<meta charset="utf-8"><body>{html}', "utf-8")
    assert sections_markdown(contents_of(file).sections) == expected


def test_only_a_menu_goes_without_the_addresses_of_its_own_site(tmp_path):
    (tmp_path / "a.html").write_text('<nav><a href="/">Home</a></nav><a href="a.pdf">Report</a>')
    text = sections_markdown(contents_of(tmp_path / "a.html").sections)
    assert text == "Home\n\nReport\n> [link] Report: a.pdf"


def test_a_picture_in_the_page_itself_has_a_name(tmp_path):
    address = f"data:image/png;base64,{b64encode(png_bytes()).decode()}"
    (tmp_path / "a.html").write_text(f'<img src="{address}" alt="Tile"><img src="b.png" alt="Far">')
    contents = contents_of(tmp_path / "a.html")
    assert sections_markdown(contents.sections) == "> [image] Tile (image1.png)\n\n> [image] Far"
    assert contents.pictures["image1.png"].load() == png_bytes()


def test_a_book_has_its_pictures_and_styles_in_other_members(tmp_path):
    chapter = (
        '<link rel="stylesheet" href="a.css"/><a href="2.xhtml">10</a><span class="up">6</span>'
        '<img src="art/red%20tile.png"/>'
    )
    file = write_epub(tmp_path / "a.epub", chapter)
    with zipfile.ZipFile(file, "a") as book:
        book.writestr("a.css", "/* x */ span.up { vertical-align: super }")
        book.writestr("art/red tile.png", png_bytes())
    contents = contents_of(file)
    assert sections_markdown(contents.sections) == "10^6\n\n> [image] red tile.png"
    assert contents.pictures["red tile.png"].load() == png_bytes()
