"""Splits CSV and TSV files into rows, whatever their delimiter and encoding."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice
from typing import IO

from mcp_personal.tables.cell_kinds import is_number_cell, number_columns
from mcp_personal.tables.grids import NumberedRow, TextRow

# Of two that fit equally well the first wins, since commas are also common inside values.
DELIMITERS = "\t;,|"
NO_DELIMITER = "\x1f"  # The csv module needs one, also for a single column.
SAMPLE_LINES = 200
DECLARED_DELIMITER = re.compile(r'"?sep=([^"\r\n])"?\s*')  # Excel's first line, such as sep=;
CODE_FENCE = re.compile(r"```\w*")
HEAD_RULE = re.compile(r"[| :]*-{3,}(?:[ :]*[|,;\t][ :]*-{3,})+[| :]*")
DECIMAL_COMMA_LINE = re.compile(r"-?\d+(?:,\d+)?\s*")


def split_lines(lines: list[str], delimiter: str) -> list[TextRow]:
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return [row for row in rows if "".join(row).strip()]


def delimiter_score(rows: list[TextRow]) -> float:
    """The share of rows that have equally many cells, or 0 if the delimiter is only in values."""
    lengths = list(map(len, rows))
    below_title = list(dropwhile(lambda length: length == 1, lengths))
    counts = Counter(length for length in below_title if length > 1)
    agreeing = max(counts.values(), default=0)
    is_enough = agreeing >= 2 or (agreeing == 1 and lengths[0] > 1)
    if not is_enough or 2 * below_title.count(1) > len(below_title):
        return 0
    return agreeing / len(lengths)


def has_commas_in_one_column(lines: list[str], rows: list[TextRow]) -> bool:
    """Whether a lone head stands over values such as `1 Main St, Leeds`, and is not a title."""
    first, *values = dropwhile(str.isspace, lines)
    if len(rows[0]) > 1 or not values or values[0].isspace() or first.startswith("#"):
        return False
    if all(DECIMAL_COMMA_LINE.fullmatch(line) or line.isspace() for line in values):
        return True
    second, *below = dropwhile(lambda row: len(row) == 1, rows)
    has_heads = any(not is_number_cell(second[n]) for n in number_columns(below) if n < len(second))
    return not has_heads and not any(re.search(r",[^ ]", line) for line in values)


def find_delimiter(lines: list[str]) -> tuple[str, bool]:
    """The delimiter, and whether commas that could be one were taken as text.

    csv.Sniffer is misled by a title, and by decimal commas.
    """
    text = "".join(lines)
    candidates = [delimiter for delimiter in DELIMITERS if delimiter in text or delimiter == ","]
    rows = {delimiter: split_lines(lines, delimiter) for delimiter in candidates}
    scores = {delimiter: delimiter_score(rows[delimiter]) for delimiter in candidates}
    best = max(scores, key=scores.__getitem__)
    if not scores[best]:
        by_commas = rows[","]
        # With no comma so far, the sample of a long file may be all preamble.
        is_settled = "," in text or len(lines) < SAMPLE_LINES
        if is_settled and by_commas and len(by_commas[0]) == 1:
            return NO_DELIMITER, False
        return ",", False
    if best == "," and has_commas_in_one_column(lines, rows[best]):
        return NO_DELIMITER, True
    return best, False


def decoration_lines(lines: list[str]) -> set[str]:
    """A code fence around the table and a rule under its heads, as chats and SQL shells write."""
    top = [line.strip() for line in lines[:3]]
    found = set()
    if top and CODE_FENCE.fullmatch(top[0]):
        found = {top.pop(0), "```"}
    return found | set(filter(HEAD_RULE.fullmatch, top[1:2]))


class DelimitedText:
    """A CSV or TSV file. Each way to get its rows reads it from the start."""

    def __init__(self, file: IO[bytes], encoding: str, errors: str = "strict") -> None:
        csv.field_size_limit(2**31 - 1)
        self.text = io.TextIOWrapper(file, encoding, errors, newline="")
        self.text.seek(0)
        sample = list(islice(self.text, SAMPLE_LINES))
        self.decoration = decoration_lines(sample)
        sample = list(self.undecorated(sample))
        self.declared = DECLARED_DELIMITER.fullmatch(sample[0]) if sample else None
        self.delimiter, self.has_commas_as_text = find_delimiter(sample)
        if self.declared:
            self.delimiter, self.has_commas_as_text = self.declared[1], False

    def lines(self) -> Iterator[str]:
        self.text.seek(0)
        return self.undecorated(islice(self.text, 1, None) if self.declared else self.text)

    def undecorated(self, lines: Iterable[str]) -> Iterator[str]:
        """A fence or a rule becomes an empty line, so that the rows keep their numbers."""
        if not self.decoration:
            return iter(lines)
        return ("\n" if line.strip() in self.decoration else line for line in lines)

    def rows(self, has_quotes: bool = True) -> Iterator[NumberedRow]:
        """Raises csv.Error at a stray quote, which would else swallow the rest of the file."""
        reader = csv.reader(
            self.lines(),
            delimiter=self.delimiter,
            quotechar='"' if has_quotes else None,
            skipinitialspace=True,
            strict=True,
        )
        try:
            yield from enumerate(reader, 1)
        except csv.Error as error:
            raise csv.Error(f"{error}, at line {reader.line_num + bool(self.declared)}") from None

    def rows_by_line(self) -> Iterator[NumberedRow]:
        """Each line as one row, so that a stray quote spoils only its own."""
        for number, line in enumerate(self.lines(), 1):
            for cells in split_lines([line], self.delimiter):
                yield number, cells
