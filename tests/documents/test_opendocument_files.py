"""What OpenDocument can say and a converted Word file does not. See also the LibreOffice judge."""

import pytest

from mcp_personal.documents.markdown import sections_markdown
from mcp_personal.documents.readers.numerals import numbering_by_sample, numeral

from documents.office_samples import contents_of
from documents.samples import write_zip

pytestmark = pytest.mark.simple
STYLES = (
    '<list-style name="L"><list-level-style-number level="1" num-format="1" num-suffix="."/>'
    '<list-level-style-number level="2" num-format="a" display-levels="2" num-suffix=")"/>'
    '</list-style><outline-style name="O"><outline-level-style level="1" num-format="I" '
    'num-prefix="Part "/></outline-style>'
    '<style family="text" name="Greek"><text-properties font-family="Symbol"/></style>'
    '<style family="text" name="Heir" parent-style-name="Greek"/>'
    '<style family="text" name="Low"><text-properties text-position="sub 58%"/></style>'
    '<style family="text" name="Out"><text-properties text-line-through-type="single"/></style>'
    '<style family="paragraph" name="Plain" list-style-name=""/>'
)


def listed(*items, settings=""):
    inner = "".join(x if x.startswith("<list-") else f"<list-item>{x}</list-item>" for x in items)
    return f'<list style-name="L" {settings}>{inner}</list>'


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<p>50 <span style-name="Heir">m</span>g</p>', "50 µg"),
        (
            '<p>101<span style-name="Low">2</span> <span style-name="Out">9</span></p>',
            "101_2 ~~9~~",
        ),
        (listed("<p>a</p>" + listed("<p>b</p>", "<p>c</p>")), "1. a\n  1.a) b\n  1.b) c"),
        (listed("<p>a</p>") + listed("<p>b</p>"), "1. a\n1. b"),
        (
            listed("<p>a</p>") + listed("<p>b</p>", settings='continue-numbering="true"'),
            "1. a\n2. b",
        ),
        (
            listed("<p>a</p>", settings='id="x"')
            + listed("<p>b</p>", "<p>c</p>")
            + listed("<p>d</p>", settings='continue-list="x"'),
            "1. a\n1. b\n2. c\n2. d",
        ),
        (
            listed(
                "<list-header><p>a</p></list-header>",
                '<list-item start-value="7"><p>b</p></list-item>',
                "<p>c</p>",
            ),
            "a\n\n7. b\n8. c",
        ),
        ('<h>A</h><h style-name="Plain">B</h><h>C</h>', "# Part I A\n\n# B\n\n# Part II C"),
        (
            "<p><ruby><ruby-base>札幌</ruby-base><ruby-text>さっぽろ</ruby-text></ruby>駅</p>",
            "札幌駅",
        ),
        (
            '<p>Pay <annotation name="c"><creator>Ann</creator><date>2025</date><p>Why?</p>'
            '</annotation>ten<annotation-end name="c"/> now</p>',
            'Pay ten now\n\n> [comment] Ann: Why? (on "ten")',
        ),
        ("<p>one <novel>two</novel></p>", "one two"),
    ],
    ids=lambda value: value[:20],
)
def test_each_case(tmp_path, body, expected):
    inner = f"<automatic-styles>{STYLES}</automatic-styles><body><text>{body}</text></body>"
    file = write_zip(tmp_path / "a.odt", {"content.xml": f"<document>{inner}</document>"})
    assert sections_markdown(contents_of(file).sections) == expected


@pytest.mark.parametrize(
    ("sample", "labels"),
    [
        ("א, ב, ג, ...", {1: "א", 22: "ת", 24: "אב"}),
        ("א, י, ק, ...", {11: "יא", 15: "טו"}),
        ("ا, ب, ج, ...", {1: "ا", 3: "ج", 30: "اب"}),
        ("أ, ب, ت, ...", {1: "أ", 3: "ت"}),
        ("١, ٢, ٣, ...", {12: "١٢"}),
        ("가, 나, 다, ...", {2: "나", 15: "가"}),
        ("㉮, ㉯, ㉰, ...", {2: "㉯"}),
        ("㉠, ㉡, ㉢, ...", {14: "㉭"}),
        ("일, 이, 삼, ...", {12: "십이"}),
    ],
)
def test_a_list_has_the_numerals_of_its_script(sample, labels):
    """The labels are those that LibreOffice 7.4 shows."""
    assert {number: numeral(number, numbering_by_sample(sample)) for number in labels} == labels
