"""What each reader makes of the forms that its files really take."""

import datetime

import pytest

from mcp_fuzzy_search import read_document

from documents.office_samples import write_sheet
from documents.samples import write_zip

pytestmark = pytest.mark.simple
TABLE = "| row | city | n |\n| --- | --- | --- |\n| 2 | München | 3,5 |\n| 3 | Köln | 4 |"


@pytest.fixture
def markdown(tmp_path):
    """The Markdown of a file that is read without a warning."""

    def content(name, data=None):
        if data is not None:
            (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        result = read_document(str(tmp_path / name))
        assert "warnings" not in result
        return result["content"]

    return content


@pytest.mark.parametrize(
    ("name", "text", "encoding", "word"),
    [
        ("a.csv", "city,n\n京都,3\n", "shift_jis", "京都"),
        ("a.html", '<meta charset="Shift_JIS"><p>京都 menu</p>', "shift_jis", "京都"),
        ("a.html", "<p>京都 menu</p>", "utf-8", "京都"),
        ("a.txt", "the price is £5 at the “café”\r\n", "cp1252", "café"),
        ("a.txt", "город Москва, столица\r", "cp1251", "Москва"),
        ("a.md", "# München\n", "utf-16", "München"),
        ("a.txt", "plain\n" * 50_000 + "München\n", "utf-8", "München"),
    ],
    ids=lambda value: value[:12],
)
def test_text_is_found_in_any_encoding(only, tmp_path, name, text, encoding, word):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert word in only(word, tmp_path)["content"]


@pytest.mark.parametrize(
    "text",
    [
        'city,n\nMünchen,"3,5"\nKöln,4\n',
        "\ufeffcity;n\r\nMünchen;3,5\r\nKöln;4",
        "city\tn\rMünchen\t3,5\rKöln\t4\r\r",
        'sep=|\ncity|n\nMünchen|3,5\n"Köln"|4\n',
        ',city, n,\n,München, "3,5",\n,Köln , 4,\n,,,\n',
    ],
)
def test_a_csv_file_is_one_table_however_it_was_saved(markdown, text):
    assert markdown("a.csv", text) == TABLE


def test_a_stray_quote_costs_no_rows(search, tmp_path):
    (tmp_path / "a.csv").write_text('item,size\n"pipe,3\nzebra,4\n')
    result = search("zebra", tmp_path)
    assert [(m["content"], m["row"]) for m in result["matches"]] == [("zebra | 4", 3)]
    assert "quotes do not pair up" in result["warnings"][0]


def test_each_table_of_a_sheet_has_its_own_heads(only, tmp_path):
    text = "Report\n\nitem,2023\ntea,3\n\nmilk,4\n\nStaff\nname,age\nAnn,40\n"
    (tmp_path / "a.csv").write_text(text)
    (tmp_path / "b.csv").write_text("zebra,1.5\nokapi,2\n")
    assert only("milk", tmp_path) == {"content": "milk | 4", "row": 6, "columns": ["item", "2023"]}
    assert only("Ann", tmp_path)["columns"] == ["name", "age"]
    assert only("okapi", tmp_path) == {"content": "okapi | 2", "row": 2}


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.00001, "0.000%", "0.001%"),
        (1 / 3, "0%", "33%"),
        (0.125, "0%", "13%"),
        (-0.285, "0%", "-29%"),
        (0.125, "0.0##%", "12.5%"),
        (0.12345, "0.##%", "12.35%"),
        (1, "0.00%", "100.00%"),
        (5, '0"%"', "5%"),
        (1234.5, '"$"#,##0.00_);[Red]("$"#,##0.00)', "$1,234.50"),
        (1234567.891, "#,##0", "1,234,567.891"),
        (501, "00000", "00501"),
        (0.1 + 0.2, "General", "0.3"),
        (4006381333931, "General", "4006381333931"),
        (datetime.date(2024, 3, 5), "d mmm yy", "2024-03-05"),
        (datetime.timedelta(hours=30), "[h]:mm", "30:00:00"),
        (True, "General", "TRUE"),
        ("#DIV/0!", "General", "#DIV/0!"),
        ("=1+1", "General", "=1+1"),
    ],
)
def test_a_cell_reads_as_its_format_means(markdown, tmp_path, value, code, text):
    write_sheet(tmp_path / "a.xlsx", [["x", value]], {"B1": code})
    assert markdown("a.xlsx").endswith(f"| 1 | x | {text} |")


def test_a_long_sheet_is_searched_to_its_end(only, tmp_path):
    write_sheet(tmp_path / "a.xlsx", [["animal"], *[["horse"]] * 10_500, ["zebra"]])
    assert only("zebra", tmp_path)["row"] == 10_502


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>one\n <b>tw</b>o</p>three<div>four<br>five</div>", "one two\n\nthree\n\nfour\nfive"),
        ("<script>no</script><style>no</style><!-- no --><script src='a'/>yes", "yes"),
        ("<ol start=3><li>a<ul><li>b</ul><li>c</ol>", "3. a\n   - b\n4. c"),
        ("<pre>if a:\n    b</pre><blockquote>c</blockquote>", "````\nif a:\n    b\n````\n\n> c"),
        ("10<sup>3</sup> on the 4<sup>th</sup>", "10^3 on the 4th"),
        ("$<del>1<b>00</b> </del><ins>120</ins>", "$~~100~~ 120"),
        ("<ol reversed><li>a<li value=7>b<li>c</ol>", "3. a\n7. b\n6. c"),
        ("<title>T</title>a <img alt='cat'>b", "> [title] T\n\na b\n\n> [image] cat"),
        ("<table><tr><td><h1>A</h1><td><p>b<p>c</table>", "# A\n\nb\n\nc"),
        ("<html><body>a</body></html><p>after", "a\n\nafter"),
        ("<font>" * 1500 + "deep", "deep"),
        (
            "<table><caption>C</caption><tr><th>a<th>b<tr><td rowspan=2>x<td>1<tr><td>2</table>",
            "C\n\n| a | b |\n| --- | --- |\n| x | 1 |\n|  | 2 |",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_html_keeps_its_words_and_its_structure(markdown, html, expected):
    assert markdown("a.html", html) == expected


def test_markdown_is_read_as_it_is_and_split_at_its_headings(markdown, only, tmp_path):
    text = "# C# notes\n\n```\n# no heading\n```\n\n| a | b |\n|---|---|\n| zebra | 2 |\n\nend"
    assert markdown("a.md", text) == text
    place = {"heading": "C# notes"}
    assert only("zebra", tmp_path) == {"content": "| zebra | 2 |", **place, "columns": ["a", "b"]}
    assert only("end", tmp_path) == {"content": "end", **place}


def test_rtf_headers_and_comments_stand_apart(markdown):
    header, comment = r"{\header\pard Secret\par}", r"{\*\annotation\pard Remark}"
    text = markdown("a.rtf", rf"{{\rtf1\ansi{header}\pard Body {comment}text\par}}")
    assert text == "Body text\n\n> [header] Secret\n\n> [comment] Remark"


def test_an_opendocument_sheet_counts_its_repeated_rows(only, tmp_path):
    def row(cells, repeats=1):
        return f'<t:table-row t:number-rows-repeated="{repeats}">{cells}</t:table-row>'

    blank = '<t:table-cell t:number-columns-repeated="16384"/>'
    date = '<t:table-cell o:date-value="2024-03-05"><x:p>03/05/24</x:p></t:table-cell>'
    rows = row(blank, 6) + row(date + blank) + row(blank, 1_000_000)
    body = f'<o:body><o:spreadsheet><t:table t:name="S">{rows}</t:table></o:spreadsheet></o:body>'
    content = f'<o:document-content xmlns:o="o" xmlns:t="t" xmlns:x="x">{body}</o:document-content>'
    write_zip(tmp_path / "a.ods", {"content.xml": content})
    assert only("2024", tmp_path) == {"content": "2024-03-05", "sheet": "S", "row": 7}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rtf.doc", r"{\rtf1\ansi zebra\par}"),
        ("html.xls", "<table><tr><td>zebra</table>"),
        ("tabs.xls", "animal\tn\nzebra\t1\n"),
    ],
)
def test_an_export_under_an_office_name_is_read_as_what_it_is(markdown, name, text):
    assert "zebra" in markdown(name, text)
