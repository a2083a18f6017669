"""The type of a column of text cells: a number only if every value is one and nothing is lost."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import cache
from itertools import islice

from mcp_personal.core.text import brief
from mcp_personal.sqlite.table_files.table import FileTable, TableColumn

# Each is the pattern of one cell. A leading zero or plus marks a code or a phone number.
WHOLE_NUMBER = r"-?(?:[1-9][0-9]*+|0)"
POINT_NUMBER = rf"(?:{WHOLE_NUMBER}(?:\.[0-9]++)?+|-?\.[0-9]++)(?:[eE][-+]?[0-9]{{1,3}})?+"
GROUPED_NUMBER = r"-?[1-9][0-9]{{0,2}}(?:[{}][0-9]{{3}})++"
GROUP_SPACES = " \u00a0\u202f'’"
# 1,234 and 1.234 are a thousand times more in some countries than in others.
UNCLEAR_NUMBER = rf"{GROUPED_NUMBER.format(',.')}|{WHOLE_NUMBER}"
MILLIONS_COMMAS = r",[0-9]{3},"  # No number has two decimal marks.
# A number with a sign, a currency or a unit, however it is written.
NUMBER_LIKE = re.compile(
    r"[^\w\s]{0,2} ?\d[\d.,'’\s]*+(?:[eE][-+]?\d+)?(?:[^\w\s]{1,2}|(?<=\s)\D{1,4})?"
)
DATE_LIKE = re.compile(
    r"(?:\d{1,2}[-/. ]\w{1,9}[-/. ]\d{2,4}|\d{4}/\d\d?/\d\d?|\w{3,9}\.? \d\d?, \d{4})(?:[ T,].*)?"
)
DATE_FORMATS = [
    *["%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%m.%d.%Y", "%Y/%m/%d"],
    *["%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"],
]
DAY_SERIALS = range(20_000, 60_000)  # 1954 to 2064, as spreadsheets count days.
SAMPLE_CELLS = 1_000
MAX_PLACEHOLDERS = 5  # Kinds of word, such as n/a, that may stand for a missing number.


@cache
def every_cell(pattern: str) -> re.Pattern[str]:
    """Matches a chunk in which each cell is empty or matches `pattern`."""
    return re.compile(rf"(?:(?:{pattern})?\0)*+")


@dataclass
class TextCells:
    """A column's cells, as one string a batch with a NUL after each cell.

    That takes a tenth of the memory of separate strings, and one pattern checks a whole batch.
    """

    chunks: list[str] = field(default_factory=list)
    trimmed: bool = False

    def add(self, cells: Sequence[str]) -> None:
        given = "\0".join(cells)
        chunk = "\0".join(map(str.strip, cells))
        if chunk.count("\0") >= len(cells):  # Padding, as fixed-width exports leave.
            chunk = "\0".join(cell.replace("\0", "").strip() for cell in cells)
        self.trimmed |= len(chunk) < len(given)
        self.chunks.append(chunk + "\0")

    def values(self) -> Iterator[str]:
        """The cells that are not empty."""
        for chunk in self.chunks:
            yield from filter(None, chunk.split("\0"))

    def is_empty(self) -> bool:
        return not any(chunk.strip("\0") for chunk in self.chunks)

    def has(self, pattern: str) -> bool:
        return any(re.search(pattern, chunk) for chunk in self.chunks)

    def all_match(self, pattern: str) -> bool:
        return all(map(every_cell(pattern).fullmatch, self.chunks))

    def first_other_than(self, pattern: str) -> str:
        for chunk in self.chunks:
            if (start := every_cell(pattern).match(chunk)) and start.end() < len(chunk):
                return chunk[start.end() :].partition("\0")[0]
        return ""

    def long_values(self) -> Iterator[str]:
        """The numbers that SQLite may be unable to hold: long ones, and far exponents."""
        for chunk in self.chunks:
            yield from re.findall(r"\0([^\0]{16,}|[^\0eE]*+[eE][-+]?[0-9]{3})", "\0" + chunk)

    def with_decimal_points(self, groups: str, decimal: str) -> "TextCells":
        table = str.maketrans(decimal, ".", groups)
        return TextCells([chunk.translate(table) for chunk in self.chunks])

    def batches(self, convert: Callable[[str], object] | None = None) -> Iterator[Sequence[object]]:
        """The values to store. An empty cell is NULL."""
        for chunk in self.chunks:
            cells = chunk[:-1].split("\0")
            if "" in cells:
                yield [(convert or str)(cell) if cell else None for cell in cells]
            else:
                yield list(map(convert, cells)) if convert else cells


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
    whole = cells.all_match(WHOLE_NUMBER)
    if not whole and not cells.all_match(POINT_NUMBER):
        return None
    fits = fits_integer if whole else fits_real
    if long := next((text for text in cells.long_values() if not fits(text)), None):
        table.note(f"kept as text, since a number would lose digits of {brief(long, 40)}.", name)
        return TableColumn(name, "TEXT", cells.batches())
    if not whole:
        return real_column(name, cells, table)
    is_dated = re.search(r"(?<![a-z])(date|day)(?![a-z])", name.lower())
    if is_dated and all(int(text) in DAY_SERIALS for text in cells.values()):
        table.note("if these count spreadsheet days, date(x + 2415018.5) gives the date.", name)
    return TableColumn(name, "INTEGER", cells.batches(int))


def local_number_column(name: str, cells: TextCells, table: FileTable) -> TableColumn | None:
    """The column, if all its cells are numbers such as 1,234.5, or all such as 1.234,5."""
    for groups, decimal in [("," + GROUP_SPACES, "."), ("." + GROUP_SPACES, ",")]:
        whole_part = f"(?:{GROUPED_NUMBER.format(groups)}|{WHOLE_NUMBER})"
        is_clear = cells.has(rf"\.|{MILLIONS_COMMAS}" if decimal == "." else ",")
        if is_clear and cells.all_match(rf"{whole_part}(?:[{decimal}][0-9]++)?+"):
            return number_column(name, cells.with_decimal_points(groups, decimal), table)
    return None


def has_decimal_commas(cells: TextCells) -> bool:
    """Whether a column starts with numbers such as 12,5, which tell how its file writes others."""
    first = TextCells(cells.chunks[:1])
    return first.has(r"[0-9],[0-9][0-9]?\0") and first.all_match(r"-?[0-9.]++(?:,[0-9]++)?+")


def date_column(name: str, cells: TextCells, table: FileTable) -> TableColumn | None:
    """The column as ISO dates, if its cells can be read as dates in just one way."""
    readings: list[dict[str, str]] = []
    for form in DATE_FORMATS:
        dates: dict[str, str] = {}
        with suppress(ValueError):
            for text in cells.values():
                if text not in dates:
                    dates[text] = datetime.strptime(text, form).date().isoformat()
            readings.append(dates)
    if not readings:
        return None
    dates = readings[0]
    if unclear := next((text for text in dates if dates[text] != readings[-1][text]), None):
        table.note(f"kept as text, since {unclear} may have its day or its month first.", name)
        return TableColumn(name, "TEXT", cells.batches())
    example = next(iter(dates))
    table.note(f"dates were made ISO, as {example} to {dates[example]}.", name)
    return TableColumn(name, "TEXT", cells.batches(dates.__getitem__))


def text_column(name: str, cells: TextCells, table: FileTable) -> TableColumn:
    """Text that passes for numbers or dates gets a note: it sorts and adds up wrongly."""
    sample = list(dict.fromkeys(islice(cells.values(), SAMPLE_CELLS)))
    if all(map(DATE_LIKE.fullmatch, sample[:1] + sample[-1:])):
        table.note(f"dates such as {brief(sample[0], 40)} are text, and not ISO.", name)
        return TableColumn(name, "TEXT", cells.batches())
    numbers = sum(bool(NUMBER_LIKE.fullmatch(text)) for text in sample)
    words = len(sample) - numbers
    is_numeric = numbers >= words or (numbers > 1 and words <= MAX_PLACEHOLDERS)
    # Codes such as 02134 are plainly text.
    if is_numeric and (odd := cells.first_other_than(rf"[0-9]++(?=\0)|{POINT_NUMBER}")):
        table.note(
            f"kept as text, since {brief(odd, 40)!r} is not a plain number. To compare or add "
            "values, clean them with nullif() or replace(), and CAST them AS REAL.",
            name,
        )
    return TableColumn(name, "TEXT", cells.batches())


def typed_column(
    name: str, cells: TextCells, table: FileTable, point_is_decimal: bool
) -> TableColumn:
    """`point_is_decimal` is false for files from countries where 1.234 may be over a thousand."""
    if cells.is_empty():
        return TableColumn(name, "TEXT", cells.batches())
    if cells.trimmed:
        table.note("spaces around values were trimmed.", name)
    if not all(unicodedata.is_normalized("NFC", chunk) for chunk in cells.chunks):
        table.note("letters and their separate accents were joined, as keyboards type them.", name)
        cells = TextCells([unicodedata.normalize("NFC", chunk) for chunk in cells.chunks])
    if point_is_decimal and (column := number_column(name, cells, table)):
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
        or text_column(name, cells, table)
    )
