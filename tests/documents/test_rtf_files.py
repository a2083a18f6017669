"""RTF reads as Word shows it, however its writer spells things."""

import pytest

from mcp_personal.documents.markdown import sections_markdown

from documents.office_samples import contents_of
from documents.word_samples import png_bytes

pytestmark = pytest.mark.simple
HEAD = (
    r"{\rtf1\ansi\ansicpg1252\deff0{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset2 Symbol;}"
    r"{\f2\fcharset2{\*\panose 05}Wingdings;}{\f3\fcharset128 Mincho;}{\f4\fcharset204 Arial Cyr;}}"
    r"{\stylesheet{\s1 heading 1;}}{\*\listtable{\list"
    r"{\listlevel\levelnfc0\levelstartat2{\leveltext\'02\'00.;}}"
    r"{\listlevel\levelnfc4{\leveltext\'04\'00(\'01);}}\listid7}}"
    r"{\*\listoverridetable{\listoverride\listid7\ls1}}{\info{\author Nobody}}"
)


def read_rtf_body(tmp_path, body):
    (tmp_path / "a.rtf").write_bytes(f"{HEAD}{body}}}".encode("latin-1"))
    contents = contents_of(tmp_path / "a.rtf")
    assert contents.problems == []
    return contents


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"50 {\f1 m}g {\f2\'fe} {\f1\u-3917\'b3}", "50 µg ☑ ≥"),
        (r'5 {\field{\*\fldinst SYMBOL 109 \\f "Symbol"}{\fldrslt\f1}}m', "5 µm"),
        (r"caf\'e9 {\f3\'8b\'9e\'93s} {\f4\'e4\'e0} \{a\\b\}", "café 京都 да {a\\b}"),
        (r"\u8364?5 {\uc2\u20140\'8b\'9e} \u-10179?\u-8704?", "€5 京 😀"),
        (r"10\super 6\nosupersub  and 101{\sub 2} \strike 9\strike0 8", "10^6 and 101_2 ~~9~~8"),
        (
            r"\pard\s1\ls1 Rent\par\pard\ls1\ilvl1 due\par late\par",
            "# 2. Rent\n\n  2(a) due\n  2(b) late",
        ),
        (r"{\pntext iv.\tab}old\par{\pntext\f1\'b7\tab}dot\par", "iv. old\n- dot"),
        (
            r"a {\deleted gone }{\v unseen}b{\*\novel no}{\novel  yes}",
            "a b yes\n\n> [hidden text] unseen",
        ),
        (
            r'{\field{\*\fldinst HYPERLINK "https://a.org/b"}{\fldrslt site}}',
            "site\n> [link] site: https://a.org/b",
        ),
        (
            r"{\*\atrfstart 1}ten{\*\atrfend 1} days{\*\atnauthor Ann}"
            r"{\*\annotation{\*\atnref 1}Why?}",
            'ten days\n\n> [comment] Ann: Why? (on "ten")',
        ),
        (
            r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}}} yes",
            "☑ yes",
        ),
        (
            r"{\mmath{\*\moMath{\mf{\mfPr{\mctrlPr}}{\mnum{\mr 3}}{\mden{\mr 4}}}}{\mmathPict no}}",
            "(3/4)",
        ),
        (r"a{\shp{\*\shpinst{\sp{\sn x}{\sv 1}}{\shptxt box\par}}{\shprslt box}}", "a\n\nbox"),
        (
            r"\trowd\cellx900\cellx1800\cellx2700\intbl a\cell b\cell c\cell\row"
            r"\trowd\cellx1810\cellx2700\intbl wide\cell 3\cell\row\pard end",
            "| a | b | c |\n| --- | --- | --- |\n| wide |  | 3 |\n\nend",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_each_case(tmp_path, body, expected):
    assert sections_markdown(read_rtf_body(tmp_path, body).sections) == expected


def test_a_picture_is_read_from_hex_or_from_raw_bytes(tmp_path):
    data = png_bytes() + b"}{"
    as_hex = rf"{{\*\shppict{{\pict\pngblip {data.hex()}}}}}{{\nonshppict{{\pict\wmetafile8 00}}}}"
    as_bytes = rf"{{\pict\pngblip\bin{len(data)} {data.decode('latin-1')}}}"
    pictures = read_rtf_body(tmp_path, as_hex + as_bytes).pictures
    assert {name: x.load() for name, x in pictures.items()} == {
        "image1.png": data,
        "image2.png": data,
    }
