"""A number reads as its format means it, and loses no digit."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_personal.tables.number_formats import number_format

pytestmark = pytest.mark.simple

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
SHORTENED = '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0'


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.15, "General_)", "0.15"),
        (0.5, "0", "0.5"),
        (72, 'General" kg"', "72 kg"),
        (1200, '"$"#,##0.00', "$1,200.00"),
        (1200, "#,##0.00\\ [$€-407]", "1,200.00 €"),
        (1200, "[$¥-411]#,##0", "¥1,200"),
        (1200, "#,##0 [$CHF]", "1,200 CHF"),
        (-1234.5, ACCOUNTING, "-$1,234.50"),
        (0, ACCOUNTING, "$0.00"),
        (-5, "0.00;[Red]0.00", "-5.00"),
        (-5, "0;0-", "-5"),
        (5, "+0;-0", "+5"),
        (5, ";;;", "5"),
        (0, '"Yes";;"No"', "No"),
        (5, '0"%"', "5%"),
        (0.125, "0%", "13%"),
        (1_234_567, SHORTENED, "1.234567M"),
        (1500, SHORTENED, "1.5K"),
        (15, SHORTENED, "15"),
        (12_345_678, "000-00-0000", "012-34-5678"),
        (5_551_234_567, "[<=9999999]###-####;(###) ###-####", "(555) 123-4567"),
        (1.75, '# ?/4" in"', "1.75 in"),
        (12345.678, "0.00E+00", "12345.678"),
        (0.5, "#.00", "0.50"),
        (7, "@", "7"),
        (45658, "[$-409]mmm\\-yy;@", "2025-01-01"),
        (45658.4375, "d/m/yy h:mm AM/PM", "2025-01-01 10:30:00"),
        (36892, '"Deals of "mmmm\\,\\ yyyy', "Deals of 2001-01-01"),
        (1, "yyyy-mm-dd", "1900-01-01"),
        (2_958_465, "yyyy-mm-dd", "9999-12-31"),
        (1e9, "yyyy-mm-dd", "1000000000"),
        (61.5 / 86400, "mm:ss.0", "00:01:01.500"),
        (-1.25, "[h]:mm", "-30:00:00"),
    ],
)
def test_a_number_is_shown(value, code, text):
    assert number_format(code).shown(float(value)) == text


def test_no_code_and_no_number_makes_the_formatter_fail():
    pieces = [*'0#?.,%;/"\\_*@[]-( dhs', "General", "E+0", "[h]", "[>5]", "[$€-407]"]

    @settings(max_examples=300)
    @given(st.lists(st.sampled_from(pieces), max_size=8).map("".join), st.floats())
    def check(code, value):
        assert number_format(code).shown(value) and number_format(code).plain(value)

    check()
