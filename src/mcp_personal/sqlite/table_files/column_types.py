"""The type of a column of text cells: a number only if every value is one and nothing is lost."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from itertools import filterfalse, islice

from mcp_personal.core.text import brief
from mcp_personal.sqlite.table_files.date_columns import date_column, note_unsortable_dates
from mcp_personal.sqlite.table_files.table import FileTable, TableColumn
from mcp_personal.sqlite.table_files.text_cells import TextCells
from mcp_personal.tables.cell_kinds import MISSING_MARK, is_number_cell

# Each is the pattern of one cell. A leading zero or plus marks a code or a phone number.
WHOLE_NUMBER = r"-?(?:[1-9][0-9]*+|0)"
POINT_NUMBER = rf"(?:{WHOLE_NUMBER}(?:\.[0-9]++)?+|-?\.[0-9]++)(?:[eE][-+]?[0-9]{{1,3}})?+"
# Most numbers are too short to lose a digit, which saves a second look at them.
SHORT_WHOLE_NUMBER = r"-?(?:[1-9][0-9]{0,14}+|0)"
SHORT_POINT_NUMBER = r"-?(?:[1-9][0-9]{0,8}+|0)(?:\.[0-9]{1,6}+)?+"
GROUPED_NUMBER = r"-?[1-9][0-9]{{0,2}}(?:[{}][0-9]{{3}})++"
GROUP_SPACES = " \u00a0\u202f'’"
# 1,234 and 1.234 are a thousand times more in some countries than in others.
UNCLEAR_NUMBER = rf"{GROUPED_NUMBER.format(',.')}|{WHOLE_NUMBER}"
MILLIONS_COMMAS = r",[0-9]{3},"  # No number has two decimal marks.
ISO_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9:.]++(?:Z|[-+][0-9:]++)?+)?+"
# As documents print an amount: $ (1,234), -12.5% or 40 €.
PRINTED_NUMBER = re.compile(
    r"(?P<before>[-+(\u2212\u2013$€£¥₹ ]*)(?P<digits>\d(?:[\d.,'’\s]*\d)?)(?P<after>[)%$€£¥₹\s]*)"
)
# With a typeset minus, in brackets, with its minus behind it, or in East Asian wide digits.
ODDLY_WRITTEN_NUMBER = r"[\u2212(\uff0d\uff10-\uff19][^\0]*+|[0-9][0-9.,]*+-"
TEXT_FORMULA = r'="[^"\0]*+"'  # How exports keep Excel from dropping the zero of 02134.
DAY_SERIALS = range(20_000, 60_000)  # 1954 to 2064, as spreadsheets count days.
PHONE_NUMBER_CHARS = 7  # What is longer and begins with + is more likely one than an amount.
SAMPLE_CELLS = 1_000
MAX_PLACEHOLDERS = 5  # Kinds of word, such as n/a, that may stand for a missing number.


@dataclass(frozen=True)
class NumberStyle:
    """What the rest of a file says about how its numbers are written."""

    point_is_decimal: bool = True  # False where 1.234 may be over a thousand.
    is_printed: bool = False  # In a document, where numbers come with $, % and brackets.


def fits_integer(text: str) -> bool:
    return len(text) <= 20 and -(2**63) <= int(text) < 2**63


def fits_real(text: str) -> bool:
    """Whether a float keeps every digit that `text` has."""
    number = float(text)
    if repr(number) == text:
        return True
    exact = Decimal(text)
    return Decimal(f"{number:.{len(exact.as_tuple().digits) - 1}e}") == exact


def real_column(name: str, cells: TextCells, table: FileTable) -> TableColumn:
    """1E5 may be a code. Beside 3.9, 3.10 may be a version or a section, which is not 3.1."""
    if cells.has("E[0-9]") and (
        code := next((text for text in cells.values() if re.fullmatch(r"\d+E\d+", text)), None)
    ):
        table.note(f"kept as text, since {code} may be a code. If not, CAST it AS REAL.", name)
        return TableColumn(name, "TEXT", cells.batches())
    if cells.has(r"\.[1-9]0\0") and cells.has(r"\.[0-9]\0"):
        texts = set(cells.values())
        padded = sorted(text for text in texts if re.search(r"\.[1-9]0\Z", text))
        if twin := next((text for text in padded if text[:-1] in texts), None):
            table.note(f"kept as text, since it has both {twin[:-1]} and {twin}.", name)
            return TableColumn(name, "TEXT", cells.batches())
        table.note(f"read as numbers, so {padded[0]} is {padded[0][:-1]}.", name)
    return TableColumn(name, "REAL", cells.batches(float))


def number_column(name: str, cells: TextCells, table: FileTable) -> TableColumn | None:
    """The column, if all its cells are plain numbers."""
    whole = is_short = cells.all_match(SHORT_WHOLE_NUMBER)
    if not is_short:
        whole = cells.all_match(WHOLE_NUMBER)
        is_short = not whole and cells.all_match(SHORT_POINT_NUMBER)
    if not (whole or is_short or cells.all_match(POINT_NUMBER)):
        return None
    fits = fits_integer if whole else fits_real
    if not is_short and (long := next(filterfalse(fits, cells.long_values()), None)):
        table.note(f"kept as text, since a number would lose digits of {brief(long, 40)}.", name)
        return TableColumn(name, "TEXT", cells.batches())
    if not whole:
        return real_column(name, cells, table)
    is_dated = re.search(r"(?<![a-z])(date|day)(?![a-z])", name.lower())
    if is_dated and all(int(text) in DAY_SERIALS for text in cells.values()):
        table.note("if these count spreadsheet days, date(x + 2415018.5) gives the date.", name)
    return TableColumn(name, "INTEGER", cells.batches())  # SQLite converts them, and sooner.


def local_number(groups: str, decimal: str) -> str:
    """The pattern of a number whose thousands any of `groups` may set off."""
    return rf"(?:{GROUPED_NUMBER.format(groups)}|{WHOLE_NUMBER})(?:[{decimal}][0-9]++)?+"


def local_number_column(name: str, cells: TextCells, table: FileTable) -> TableColumn | None:
    """The column, if all its cells are numbers such as 1,234.5, or all such as 1.234,5."""
    for groups, decimal in [("," + GROUP_SPACES, "."), ("." + GROUP_SPACES, ",")]:
        clear_mark = rf"\.|{MILLIONS_COMMAS}" if decimal == "." else ","
        if cells.all_match(local_number(groups, decimal)) and cells.has(clear_mark):
            return number_column(name, cells.with_decimal_points(groups, decimal), table)
    return None


def has_decimal_commas(cells: TextCells) -> bool:
    """Whether a column starts with numbers such as 12,5, which tell how its file writes others."""
    first = TextCells(cells.chunks[:1])
    return first.has(r"[0-9],[0-9][0-9]?\0") and first.all_match(r"-?[0-9.]++(?:,[0-9]++)?+")


def printed_number_column(
    name: str, cells: TextCells, table: FileTable, style: NumberStyle
) -> TableColumn | None:
    """The column, if all its cells are amounts of one unit as a document prints them."""
    plain: dict[str, str] = {}
    units: set[str] = set()
    for text in cells.values():
        if text in plain:
            continue
        if not (found := PRINTED_NUMBER.fullmatch(text)):
            return None
        marks = found["before"] + found["after"]
        units.update(re.findall("[%$€£¥₹]", marks))
        if "+" in marks and len(text) > PHONE_NUMBER_CHARS:
            return None
        sign = "-" if re.search("[-(\u2212\u2013]", marks) else ""
        plain[text] = sign + found["digits"]
    if len(units) > 1:
        table.note(f"kept as text, since it mixes {' and '.join(sorted(units))}.", name)
        return TableColumn(name, "TEXT", cells.batches())
    bare = cells.mapped(plain.__getitem__)
    groups, decimal = (",", ".") if style.point_is_decimal else (".", ",")
    if not bare.all_match(local_number(groups + GROUP_SPACES, decimal)):
        return None
    numbers = bare.with_decimal_points(groups + GROUP_SPACES, decimal)
    column = number_column(name, numbers, table)
    pairs = zip(cells.values(), numbers.values(), strict=True)
    example = next((f"{text} to {number}" for text, number in pairs if text != number), "")
    if column and example:
        table.note(f"read as numbers, as {example}.", name)
    return column


def text_column(name: str, cells: TextCells, table: FileTable) -> TableColumn:
    """Text that passes for numbers or dates gets a note: it sorts and adds up wrongly."""
    sample = list(dict.fromkeys(islice(cells.values(), SAMPLE_CELLS)))
    if note_unsortable_dates(name, sample, table):
        return TableColumn(name, "TEXT", cells.batches())
    numbers = sum(map(is_number_cell, sample))
    words = len(sample) - numbers
    is_numeric = numbers >= words or (numbers > 1 and words <= MAX_PLACEHOLDERS)
    plain_number = rf"[0-9]++(?=\0)|{POINT_NUMBER}"  # Codes such as 02134 are plainly text.
    if is_numeric and (odd := cells.first_other_than(plain_number)):
        word = cells.first_other_than(rf"{MISSING_MARK}(?=\0)|{plain_number}")
        other = f", nor is {brief(word, 40)!r}" if word and word != odd else ""
        table.note(
            f"kept as text, since {brief(odd, 40)!r} is not a plain number{other}. To compare or "
            "add values, clean them with nullif() or replace(), and CAST them AS REAL.",
            name,
        )
    return TableColumn(name, "TEXT", cells.batches())


def value_column(
    name: str, cells: TextCells, table: FileTable, style: NumberStyle
) -> TableColumn | None:
    """The column, if all its cells are numbers or all are dates. Unclear ones stay text."""
    if style.point_is_decimal and (column := number_column(name, cells, table)):
        return column
    if style.is_printed and (column := printed_number_column(name, cells, table, style)):
        return column
    is_unclear = cells.all_match(UNCLEAR_NUMBER) and not cells.has(MILLIONS_COMMAS)
    if is_unclear and (unclear := cells.first_other_than(WHOLE_NUMBER)):
        table.note(
            f"kept as text, since the mark in {unclear} may set off thousands or decimals. "
            "Settle it with replace(), and CAST the result AS REAL.",
            name,
        )
        return TableColumn(name, "TEXT", cells.batches())
    return (
        number_column(name, cells, table)
        or local_number_column(name, cells, table)
        or date_column(name, cells, table)
    )


def plainly_signed(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    return re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)


def signed_number_column(
    name: str, cells: TextCells, table: FileTable, style: NumberStyle
) -> TableColumn | None:
    """The column, if it has numbers once (5), 5- and a typeset minus are all written -5."""
    first_value = next(cells.values())
    if not is_number_cell(first_value) or not (odd := cells.first_matching(ODDLY_WRITTEN_NUMBER)):
        return None
    if cells.all_match(r"\([0-9]++\)"):  # These number the items of a list.
        return None
    trial = FileTable(table.name)
    column = value_column(name, cells.mapped(plainly_signed), trial, style)
    if not column or column.type == "TEXT":
        return None
    table.notes += trial.notes
    table.note(f"read as numbers, as {odd} to {plainly_signed(odd)}.", name)
    return column


def amount_column(
    name: str, cells: TextCells, table: FileTable, style: NumberStyle
) -> TableColumn | None:
    """The column, if it has amounts as a spreadsheet saves them as text: $1,200.00, 12% or +5."""
    if style.is_printed or not is_number_cell(next(cells.values())):
        return None
    has_signs = cells.has(r"\+[0-9]") and cells.has(r"(?<![^\0])-[0-9]")  # Unlike +49 and +1.
    if not has_signs and not cells.has("[%$€£¥₹]"):
        return None
    if cells.has("%") and not cells.all_match(r"[^\0%]++%\)?"):  # 0.5 may be 50%, or 0.5%.
        return None
    point_is_decimal = not cells.has(r",[0-9]{1,2}(?![0-9])")
    if cells.has("[.,]") and not cells.has(r"[.,][0-9]{1,2}(?![0-9])"):
        # Each mark may set off thousands or decimals, and only the unit can tell which.
        is_usual = cells.has("[$£¥₹]") or not cells.has("[,€]")
        if not (style.point_is_decimal and is_usual):
            return None
    return printed_number_column(name, cells, table, NumberStyle(point_is_decimal))


def number_or_date_column(
    name: str, cells: TextCells, table: FileTable, style: NumberStyle
) -> TableColumn | None:
    return (
        value_column(name, cells, table, style)
        or signed_number_column(name, cells, table, style)
        or amount_column(name, cells, table, style)
    )


def column_with_missing_values(
    name: str, cells: TextCells, table: FileTable, style: NumberStyle
) -> TableColumn | None:
    """The column with NULL for marks such as NaN, if all its other cells are numbers or dates."""
    pattern = rf"[$€£¥]? *{MISSING_MARK} ?[%€]?"  # An account shows nothing as $ -.
    first_value = cells.first_other_than(rf"{pattern}(?=\0)")
    is_value = is_number_cell(first_value) or re.search(r"\d{4}|^\W*\d", first_value)
    if not is_value or not (mark := cells.first_matching(rf"(?![0-9]){pattern}")):
        return None
    rest = cells.without(pattern)
    column = number_or_date_column(name, rest, table, style)
    if not column and rest.all_match(ISO_DATE):
        column = TableColumn(name, "TEXT", rest.batches())
    if column:
        table.note(f"marks for a missing value, such as {mark!r}, are NULL.", name)
    return column


def typed_column(name: str, cells: TextCells, table: FileTable, style: NumberStyle) -> TableColumn:
    if cells.is_empty():
        return TableColumn(name, "TEXT", cells.batches())
    if cells.trimmed:
        table.note("spaces around values were trimmed.", name)
    if not all(unicodedata.is_normalized("NFC", chunk) for chunk in cells.chunks):
        table.note("letters and their separate accents were joined, as keyboards type them.", name)
        cells = TextCells([unicodedata.normalize("NFC", chunk) for chunk in cells.chunks])
    if cells.all_match(TEXT_FORMULA):
        table.note("""the =" and " around its values were taken off.""", name)
        return TableColumn(name, "TEXT", cells.batches(lambda text: text[2:-1]))
    return (
        number_or_date_column(name, cells, table, style)
        or column_with_missing_values(name, cells, table, style)
        or text_column(name, cells, table)
    )
