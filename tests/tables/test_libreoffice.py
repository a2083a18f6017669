"""LibreOffice as the judge of number formats: our text has its units, and rounds to its digits."""

import csv
import re
from decimal import Decimal
from itertools import product

import pytest

from helpers import call_function
from tables.workbooks import convert, write_xlsx

pytestmark = [pytest.mark.slow, pytest.mark.simple, pytest.mark.needs("soffice")]

VALUES = [0, 0.004, 0.125, 0.5, 7, 1200, 1234.567, 98_765_432.1, -0.286, -1234.5]
CODES = [
    *["General", "General_)", 'General" kg"', "0", "0.00", "#.##", "0.0#", "00000", "#,###"],
    *["#,##0", "#,##0.00", "#,##0;(#,##0)", "#,##0.00_);[Red](#,##0.00)", "+0.0;-0.0;0.0"],
    *["0%", "0.00%", "0.0##%", "0.0%;(0.0%)", '0"%"', "0.0\\%", "0.0 %"],
    *['"$"#,##0.00', "$#,##0;-$#,##0", "[$£-809]#,##0.00", "[$¥-411]#,##0", "#,##0.00\\ [$€-1]"],
    *["[$CHF]\\ #,##0.00", '#,##0.00" zł"', '"R$" #,##0.00', '0.0" m²"', '0.0"°C"', "0.0\\x"],
    '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)',
    '_-* #,##0\\ "€"_-;\\-* #,##0\\ "€"_-;_-* "-"\\ "€"_-;_-@_-',
    *["#,##0,", '#,##0.0,"K"', '0.00,,"M"', '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0.0'],
    *['0.0" up";0.0" down";0.0', "[Blue]0.00;[Red]0.00", "0.00E+00", "##0.0E+0", '0.0E+0" Hz"'],
    *["# ?/?", '# ??/16" in"', *range(1, 14), *range(37, 45), 48],
]
CODED_VALUES = [
    (2134, "00000"),
    (21_341_234, "00000\\-0000"),
    (12_345_678, "000\\-00\\-0000"),
    (5_551_234_567, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####"),
    (42, '"INV-"0000'),
    (1, '"Yes";;"No"'),
    (45658, "yyyy\\-mm\\-dd"),
    (45658.4375, "yyyy\\-mm\\-dd\\ hh:mm:ss"),
    (0.378_472_222_222_222, "hh:mm:ss"),
    (1.5, "[hh]:mm:ss"),
]
CSV_AS_SHOWN = "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,true"
NUMBER = re.compile(
    r"(?:(?P<whole>\d+) +)?(?P<over>\d+)/ *(?P<under>\d+)|[\d,]*\.?\d+\.?(?:E[-+]\d+)?"
)


def write_cases(path, cases):
    def fill(book, sheet):
        sheet.set_column(1, 1, 40)
        for row, (value, code) in enumerate(cases, 1):
            sheet.write(row, 0, f"case {row}")
            sheet.write(row, 1, value, book.add_format({"num_format": code}))

    return write_xlsx(path, [["case", "value"]], fill)


def our_texts(path):
    lines = call_function("read_document", file=path)["content"].split("\n")
    return [line.split(" | ")[2].removesuffix(" |") for line in lines if "| case " in line][1:]


def unit_of(text):
    return re.sub(r"[-+()\s]", "", NUMBER.sub("", text, count=1))


def disagreement(ours, theirs, value):
    """How our text differs from LibreOffice's, other than by keeping digits and the sign."""
    if unit_of(ours) != unit_of(theirs):
        return "unit"
    if ours.startswith("-") != (value < 0):
        return "sign"
    number = Decimal(NUMBER.search(ours)[0].replace(",", ""))
    found = NUMBER.search(theirs)
    if not found or found["over"] or "E" in found[0]:  # Hidden, a fraction, or an exponent.
        return "" if number in (0, abs(Decimal(str(value)))) and (found or number < 1) else "value"
    shown = Decimal(found[0].replace(",", ""))
    half_step = Decimal("0.5").scaleb(shown.as_tuple().exponent)
    return "digits" if abs(number - shown) > half_step else ""


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """The cases, LibreOffice's text for each, and the workbook in each format."""
    profile = tmp_path_factory.getbasetemp() / "libreoffice"
    cases = [*product(VALUES, CODES), *CODED_VALUES]
    source = write_cases(tmp_path_factory.mktemp("formats") / "cases.xlsx", cases)
    with convert([source], CSV_AS_SHOWN, profile)[0].open(encoding="utf-8") as file:
        texts = [row[1].strip() for row in csv.reader(file)][1:]
    books = {ending: convert([source], ending, profile)[0] for ending in ("xls", "ods")}
    return cases, texts, books | {"xlsx": source}


@pytest.mark.parametrize("ending", ["xlsx", "xls", "ods"])
def test_numbers_read_as_libreoffice_shows_them(judged, ending):
    cases, theirs, books = judged
    ours = our_texts(books[ending])
    exact = len(CODED_VALUES)
    wrong = [
        (value, code, our, their, kind)
        for (value, code), our, their in list(zip(cases, ours, theirs, strict=True))[:-exact]
        if (kind := disagreement(our, their, value))
    ]
    assert not wrong, "\n".join(map(str, wrong))
    assert ours[-exact:] == theirs[-exact:]


@pytest.mark.parametrize("ending", ["xlsx", "xls", "ods"])
def test_only_a_percentage_is_rounded(judged, ending):
    cases, _, books = judged
    for (value, code), text in zip(cases, our_texts(books[ending]), strict=True):
        if value in VALUES and "%" not in text:
            digits = NUMBER.search(text)[0].replace(",", "").replace(".", "").strip("0")
            assert digits == re.sub(r"\D", "", str(value)).strip("0"), (value, code, text)
