"""Makes a column of dates ISO, so that it sorts by time, or says why it stays as it is."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import lru_cache, partial
from itertools import islice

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
    "{y}[-/]{m}[-/]{d}",
    r"{y}\.(?=\d\d\.\d\d){m}\.{d}",  # 2025.1.5 is more likely a version.
)
DAY_FIRST_FORM = "{d}[-/.]{m}[-/.]{y}"
MONTH_FIRST_FORM = "{m}[-/.]{d}[-/.]{y}"
CLOCK_TIME = r"([01]?\d|2[0-3]):([0-5]\d)(:[0-5]\d(?:\.\d+)?)?(?: ?([AaPp])\.?[Mm]\.?)?"
TIME_AFTER_DATE = re.compile(rf"(?<=\d)(?:,? |T){CLOCK_TIME}(?![^\0])")
ISO_START = re.compile(r"\d{4}-\d\d(?:-\d\d|$)")
ISO_SAMPLE_CELLS = 100
# Also with a time zone, a year of two digits, a month in another language, or a quarter.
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
    sample = list(islice(texts(), ISO_SAMPLE_CELLS))
    if all(map(ISO_START.match, sample)) or not re.search(r"[12]\d\d\d", sample[0]):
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


@lru_cache(maxsize=4096)
def iso_time(hour: str, minute: str, seconds: str | None, half_of_day: str | None) -> str:
    hours = int(hour) % 12 + 12 * (half_of_day in "Pp") if half_of_day else int(hour)
    return f"{hours:02}:{minute}{seconds or ':00'}"


def iso_moment(dates: dict[str, str], text: str) -> str:
    """`dates` has the ISO form of what stands before the text's time."""
    if not (time := TIME_AFTER_DATE.search(text)):
        return dates[text]
    return f"{dates[text[: time.start()]]} {iso_time(*time.groups())}"


def date_column(name: str, cells: TextCells, table: FileTable) -> TableColumn | None:
    def days() -> Iterator[str]:
        for chunk in cells.chunks:
            yield from filter(None, TIME_AFTER_DATE.sub("", chunk).split("\0"))

    readings = date_readings(days)
    if not readings:
        return None
    dates = readings[0]
    if unclear := next((text for text in dates if dates[text] != readings[-1][text]), None):
        table.note(f"kept as text, since {unclear} may have its day or its month first.", name)
        return TableColumn(name, "TEXT", cells.batches())
    convert = partial(iso_moment, dates) if cells.has(":") else dates.__getitem__
    example = next(cells.values())
    table.note(f"dates were made ISO, as {example} to {convert(example)}.", name)
    return TableColumn(name, "TEXT", cells.batches(convert))


def note_unsortable_dates(name: str, sample: list[str], table: FileTable) -> bool:
    """Warn of a column that is mostly dates or times, and return whether it is one."""
    values = list(filter(has_value, sample[:20]))
    times = list(map(re.compile(CLOCK_TIME).fullmatch, values))
    if all(times) and (
        odd := [time[0] for time in times if time and (time[4] or len(time[1]) < 2)]
    ):
        table.note(f"times such as {odd[0]} are text, and not ISO, so they do not sort.", name)
        return True
    dates = list(filter(re.compile(DATE_LIKE).fullmatch, values))
    if not dates or 2 * len(dates) < len(values):
        return False
    example = brief(dates[0], 40)
    table.note(f"dates such as {example} are text, and not ISO, so they do not sort by time.", name)
    return True
