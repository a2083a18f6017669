"""Makes a column of dates ISO, so that it sorts by time, or says why it stays as it is."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from functools import partial

from mcp_personal.core.text import brief
from mcp_personal.sqlite.table_files.table import FileTable, TableColumn
from mcp_personal.sqlite.table_files.text_cells import TextCells
from mcp_personal.tables.cell_kinds import has_value

MONTH_STARTS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
WEEKDAY_PREFIX = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
DATE_PARTS = {
    "weekday": WEEKDAY_PREFIX,
    "d": r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    "m": r"(?P<month>\d\d?)",
    "name": rf"(?P<month>{MONTH_NAME})",
    "y": r"(?P<year>\d{4})",
    "_": r"[-/., ]{1,3}",
}
CLEAR_DATE_FORMS = (
    "{weekday}{d}{_}{name}{_}{y}",
    "{weekday}{name}{_}{d}{_}{y}",
    "{name}{_}{y}",
    "{y}{_}{name}(?:{_}{d})?",
    "{y}/{m}/{d}",
)
DAY_FIRST_FORM = "{d}[-/.]{m}[-/.]{y}"
MONTH_FIRST_FORM = "{m}[-/.]{d}[-/.]{y}"
# Also with a time, a year of two digits, a month in another language, or a quarter.
DATE_LIKE = (
    rf"(?i){WEEKDAY_PREFIX}(?:\d\d?[-/. ] ?\w{{1,9}}[-/. ] ?\d{{2,4}}|\d{{4}}/\d\d?/\d\d?"
    rf"|\w{{3,9}}\.? \d\d?, \d{{4}}|(?:{MONTH_NAME}|[QH][1-4])\.?[-/ ]'?\d{{1,4}}"
    rf"|\d\d?[-/ ]{MONTH_NAME}|[01]?\d/(?:19|20)\d\d)(?:[ T,].*)?"
)


def date_patterns(numeric_form: str) -> list[re.Pattern[str]]:
    forms = (numeric_form, *CLEAR_DATE_FORMS)
    return [re.compile(form.format_map(DATE_PARTS), re.IGNORECASE) for form in forms]


def parsed_date(patterns: list[re.Pattern[str]], text: str) -> str:
    """2025-03-04, or 2009-09 for a month with no day. Raises ValueError if it is no date."""
    found = next(filter(None, (pattern.fullmatch(text) for pattern in patterns)), None)
    if not found:
        raise ValueError(text)
    month = found["month"].lower()
    number = int(month) if month.isdigit() else MONTH_STARTS.index(month[:3]) + 1
    day = found.groupdict().get("day")
    iso = date(int(found["year"]), number, int(day or 1)).isoformat()
    return iso if day else iso[:7]


def date_readings(texts: Callable[[], Iterable[str]]) -> list[dict[str, str]]:
    """Each way in which all the texts are dates: with the day first, and with the month first."""
    first = next(iter(texts()), "")
    if not re.search(r"[12]\d\d\d", first) or re.match(r"\d{4}-\d", first):
        return []
    readings = []
    for form in (DAY_FIRST_FORM, MONTH_FIRST_FORM):
        convert = partial(parsed_date, date_patterns(form))
        dates: dict[str, str] = {}
        try:
            for text in texts():
                if text not in dates:
                    dates[text] = convert(text)
        except ValueError:
            continue
        readings.append(dates)
    return readings


def iso_dates(texts: Callable[[], Iterable[str]]) -> dict[str, str]:
    """Each text as an ISO date, if all can be read as dates in just one way."""
    readings = date_readings(texts)
    return readings[0] if readings and readings[0] == readings[-1] else {}


def date_column(name: str, cells: TextCells, table: FileTable) -> TableColumn | None:
    readings = date_readings(cells.values)
    if not readings:
        return None
    dates = readings[0]
    if unclear := next((text for text in dates if dates[text] != readings[-1][text]), None):
        table.note(f"kept as text, since {unclear} may have its day or its month first.", name)
        return TableColumn(name, "TEXT", cells.batches())
    example = next(iter(dates))
    table.note(f"dates were made ISO, as {example} to {dates[example]}.", name)
    return TableColumn(name, "TEXT", cells.batches(dates.__getitem__))


def note_unsortable_dates(name: str, sample: list[str], table: FileTable) -> bool:
    """Warn of a column that is mostly dates, and return whether it is one."""
    values = list(filter(has_value, sample[:20]))
    dates = list(filter(re.compile(DATE_LIKE).fullmatch, values))
    if not dates or 2 * len(dates) < len(values):
        return False
    example = brief(dates[0], 40)
    table.note(f"dates such as {example} are text, and not ISO, so they do not sort by time.", name)
    return True
