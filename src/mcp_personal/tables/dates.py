"""Writes a spreadsheet's dates, times and durations, which it stores as days, as ISO text."""

import re
from datetime import datetime, timedelta

DAY_MILLISECONDS = 86_400_000
EPOCH_1900 = datetime(1899, 12, 30)
EPOCH_1904 = datetime(1904, 1, 1)
LAST_MOMENT = datetime(9999, 12, 31, 23, 59, 59)
FALSE_LEAP_DAY = 60  # Excel counts 29 February 1900, which did not exist.
ISO_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?")


def duration_text(days: float) -> str:
    """Hours, minutes and seconds, such as 26:00:01. A fraction of a second is kept."""
    seconds, milliseconds = divmod(round(abs(days) * DAY_MILLISECONDS), 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    sign = "-" if days < 0 else ""
    fraction = f".{milliseconds:03}" if milliseconds else ""
    return f"{sign}{hours:02}:{minutes:02}:{seconds:02}{fraction}"


def moment_text(moment: datetime) -> str:
    """2025-03-04, followed by the time unless it is midnight."""
    text = moment.isoformat(" ", "milliseconds" if moment.microsecond else "seconds")
    return text.removesuffix(" 00:00:00")


def serial_date_text(days: float, is_1904: bool) -> str:
    """The date that a count of days stands for. It is empty if there is no such date."""
    epoch = EPOCH_1904 if is_1904 else EPOCH_1900
    if not 0 <= days <= (LAST_MOMENT - epoch) / timedelta(days=1):
        return ""
    if days < 1:
        return duration_text(days)
    if not is_1904 and days < FALSE_LEAP_DAY:
        days += 1
    return moment_text(epoch + timedelta(milliseconds=round(days * DAY_MILLISECONDS)))


def iso_moment_text(stored: str) -> str:
    """A date that the file stores as 2025-03-04T10:30:00, written like all the others."""
    try:
        return moment_text(datetime.fromisoformat(stored).replace(tzinfo=None))
    except ValueError:
        return stored


def iso_duration_text(stored: str) -> str:
    """A time that the file stores as PT26H00M01S."""
    found = ISO_DURATION.fullmatch(stored)
    if not found:
        return stored
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[1:])
    total = days + (hours + (minutes + seconds / 60) / 60) / 24
    return duration_text(-total if found[1] else total)
