"""The result of `find_value`: the columns that hold some text or number."""

import re
import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from sqlite3 import Connection

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.paging import paged
from mcp_personal.core.text import Result
from mcp_personal.core.text_files import window
from mcp_personal.sqlite.access.advice import NO_TABLES
from mcp_personal.sqlite.access.connections import giving_up_after
from mcp_personal.sqlite.describing.row_counts import estimate_rows
from mcp_personal.sqlite.describing.structure import warning_if_unreadable
from mcp_personal.sqlite.schema import columns_of, names_of
from mcp_personal.sqlite.statements import quote_sql
from mcp_personal.sqlite.values import json_cell, require_unicode

MAX_SOUGHT_CHARS = 1_000
COLUMNS_PER_SCAN = 200  # SQLite limits how deep an expression and how wide a result may be.
EXAMPLE_CHARS = 120
NAMES_PER_WARNING = 15
ANY_ACCENT_SECONDS = 2
AMOUNT_MARKS = re.compile(r" ?[$€£¥₹] ?|(?<=[0-9]),(?=[0-9]{3}(?![0-9]))")  # As in $1,200.
MAX_ANY_ACCENT_CHARS = 100  # Each letter becomes dozens, and SQLite limits a pattern's length.


def bare_letter(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0].lower()


@cache
def accented_letters() -> dict[str, set[str]]:
    """The forms that each Latin letter has, by the bare letter."""
    forms = defaultdict(set)
    for letter in map(chr, [*range(0x250), *range(0x1E00, 0x1F00)]):
        if letter.isalpha():
            forms[bare_letter(letter)].add(letter)
    return forms


def glob_of(text: str, any_accent: bool = False) -> str:
    """A GLOB pattern for `text` in any case. LIKE knows the case of ASCII letters only."""
    parts = []
    for letter in text:
        forms = {letter, letter.lower(), letter.upper(), letter.upper().lower()}
        if any_accent:
            forms |= accented_letters().get(bare_letter(letter), set())
        cases = "".join(sorted(form for form in forms if len(form) == 1))
        parts.append(f"[{cases}]" if len(cases) > 1 or letter in "*?[" else letter)
    return "".join(parts)


@dataclass(frozen=True)
class SoughtValue:
    text: str
    any_accent: bool = False

    def params(self) -> dict[str, object]:
        number: float | None = None
        digits = AMOUNT_MARKS.sub("", self.text)
        if re.fullmatch(r"[-+]?[0-9]+", digits):
            number = int(digits) if abs(int(digits)) < 2**63 else None
        elif re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?", digits):
            number = float(digits)
        return {
            "number": number,
            "like": re.sub(r"[%_\\]", r"\\\g<0>", self.text),
            "composed": glob_of(unicodedata.normalize("NFC", self.text), self.any_accent),
            "decomposed": glob_of(unicodedata.normalize("NFD", self.text)),
        }

    def condition(self, column: str, whole: bool) -> str:
        """SQL for whether a cell is the value or, unless `whole`, is text that contains it."""
        if self.text.isascii() and not self.any_accent:
            pattern = ":like" if whole else "('%' || :like || '%')"
            in_text = rf"{column} LIKE {pattern} ESCAPE '\'"
        else:
            form = "{}" if whole else "('*' || {} || '*')"
            globs = (f"{column} GLOB {form.format(name)}" for name in (":composed", ":decomposed"))
            in_text = " OR ".join(globs)
        is_number = f"{column} COLLATE BINARY = :number"
        return f"iif(typeof({column}) = 'text', {in_text}, {is_number})"

    def example(self, cell: object) -> object:
        if not isinstance(cell, str):
            return json_cell(cell)
        letters = (re.escape(letter) for letter in self.text)
        if self.any_accent:
            letters = (glob_of(c, True) if c.isalpha() else re.escape(c) for c in self.text)
        found = re.search("".join(letters), cell, re.IGNORECASE)
        return window(cell, *found.span() if found else (0, 0), size=EXAMPLE_CHARS)


def matches_in_table(
    connection: Connection, table: str, sought: SoughtValue
) -> Iterator[tuple[bool, Result]]:
    """Each matching column, and whether a cell of it is the value and nothing more."""
    names = [column["name"] for column in columns_of(connection, table)]
    for start in range(0, len(names), COLUMNS_PER_SCAN):
        part = names[start : start + COLUMNS_PER_SCAN]
        conditions, outputs = [], []
        for column in map(quote_sql, part):
            contains, equals = sought.condition(column, False), sought.condition(column, True)
            conditions.append(contains)
            outputs.append(f"count(*) FILTER (WHERE {contains})")
            outputs += [
                f"min({column} COLLATE BINARY) FILTER (WHERE {c})" for c in (equals, contains)
            ]
        sql = f"""SELECT {", ".join(outputs)} FROM {quote_sql(table)} NOT INDEXED
                  WHERE {" OR ".join(conditions)}"""
        (row,) = connection.execute(sql, sought.params()).fetchall()
        for name, count, whole, partial in zip(part, row[::3], row[1::3], row[2::3], strict=True):
            if count:
                example = sought.example(partial if whole is None else whole)
                match = {"table": table, "column": name, "count": count, "example": example}
                yield whole is not None, match


def matches_with_any_accent(
    connection: Connection, tables: Sequence[str], text: str
) -> list[tuple[bool, Result]]:
    """A second, slower look, for `Zurich` where a cell has `Zürich`."""
    found: list[tuple[bool, Result]] = []
    if len(text) > MAX_ANY_ACCENT_CHARS or not any(map(str.isalpha, text)):
        return found
    with giving_up_after(connection, ANY_ACCENT_SECONDS):
        for table in tables:
            found += matches_in_table(connection, table, SoughtValue(text, any_accent=True))
    if found:
        warn("No cell has it as typed. These differ in accents; for all, ask in that spelling.")
    return found


def smallest_first(connection: Connection) -> list[str]:
    """The tables in the order that leaves the fewest unsearched at the deadline."""
    tables = names_of(connection, "table")
    sizes: dict[str, int | None] = {}
    with giving_up_after(connection, 1):
        for table in tables:
            sizes[table] = estimate_rows(connection, table)
    return sorted(tables, key=lambda table: sizes.get(table) or 0) + names_of(connection, "virtual")


def warn_of_unsearched(tables: list[str]) -> None:
    warn(f"{CALL.get().stopped} The matches are from the tables that were searched by then.")
    for start in range(0, len(tables), NAMES_PER_WARNING):
        warn(f"Not searched: {', '.join(tables[start : start + NAMES_PER_WARNING])}.")


def value_matches(connection: Connection, value: str, limit: int, offset: int) -> Result:
    sought = SoughtValue(require_unicode(value).strip())
    if not 0 < len(sought.text) <= MAX_SOUGHT_CHARS:
        raise ToolError(f"Pass a value of 1 to {MAX_SOUGHT_CHARS:,} characters.")
    tables = smallest_first(connection)
    if not tables:
        warn(NO_TABLES)
    found: list[tuple[bool, Result]] = []
    readable = []
    for place, table in enumerate(tables):
        try:
            CALL.get().check()
            with warning_if_unreadable(table):
                found += matches_in_table(connection, table, sought)
                readable.append(table)
        except (sqlite3.Error, ToolError):
            if not CALL.get().stopped:
                raise
            if not found:  # An empty list would pass for no match.
                names = ", ".join(tables[place:])
                raise ToolError(
                    f"{CALL.get().stopped} No match so far. Not searched: {names}."
                ) from None
            warn_of_unsearched(tables[place:])
            break
    found = found or matches_with_any_accent(connection, readable, sought.text)
    found.sort(key=lambda pair: (not pair[0], pair[1]["table"].casefold()))
    return paged("matches", [match for _, match in found[offset:]], offset, limit)
