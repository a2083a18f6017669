"""The text of an OpenDocument cell, and the number that the text may show only in part."""

import re
from collections.abc import Iterator
from decimal import Decimal

from mcp_personal.tables.cell_styles import CellFont, join_runs
from mcp_personal.tables.number_formats import SIGN_MARKS, general_text
from mcp_personal.tables.workbooks.archive import SheetXml, local_attributes, local_name

SHOWN_NUMBER = re.compile(r"(?s)(\D*?)([.,]?\d(?:.*\d)?)(\D*)")  # What is before, and what after.
PLAIN_SHOWN_DIGITS = re.compile(r"[\d.,'’\s]+")
ODS_SPACES = {"tab": "\t", "line-break": "\n"}
ODS_UNSHOWN = ("annotation", "ruby-text", "page-number", "page-count", "sheet-name", "date", "time")
MAX_ODS_SPACES = 100

OdsFonts = dict[str, CellFont | None]  # By the name of a style.


def ods_font(style: SheetXml) -> CellFont | None:
    properties = style.find("{*}text-properties")
    values = {} if properties is None else local_attributes(properties)
    position = values.get("text-position", "")
    script = 0
    if position.startswith(("super", *"123456789")):
        script = 1
    elif position.startswith(("sub", "-")):
        script = 2
    return CellFont.of(
        values.get("font-name", "").rstrip("1"),  # A second font of one name is Symbol1.
        script,
        is_struck=values.get("text-line-through-style", "none") != "none",
    )


def ods_runs(
    element: SheetXml, fonts: OdsFonts, font: CellFont | None
) -> Iterator[tuple[str, CellFont | None]]:
    yield element.text or "", font
    for child in element:
        name = local_name(child)
        attributes = local_attributes(child)
        if name == "s":
            yield " " * min(int(attributes.get("c", 1)), MAX_ODS_SPACES), font
        elif name in ODS_SPACES:
            yield ODS_SPACES[name], font
        elif name not in ODS_UNSHOWN:
            yield from ods_runs(child, fonts, fonts.get(attributes.get("style-name", "")) or font)
        yield child.tail or "", font


def ods_text(paragraphs: list[SheetXml], fonts: OdsFonts) -> str:
    lines = [join_runs(ods_runs(p, fonts, None)) if len(p) else p.text or "" for p in paragraphs]
    return lines[0] if len(lines) == 1 else "\n".join(lines)


def shown_unit(shown: str) -> str:
    """The currency or unit in a number as the file shows it."""
    found = SHOWN_NUMBER.fullmatch(shown)
    return SIGN_MARKS.sub("", found[1] + found[3]).strip() if found else ""


def unrounded_text(shown: str, value: float) -> str:
    """A number as the file shows it, but with the digits that its format rounds away."""
    plain = general_text(abs(value))
    sign = "-" if value < 0 else ""
    found = SHOWN_NUMBER.fullmatch(shown)
    if not found:  # It is hidden, or shown as a dash or a word.
        return shown if any(map(str.isalpha, shown)) else sign + plain
    prefix, digits, suffix = found.groups()
    if value < 0:
        prefix, suffix = (SIGN_MARKS.sub("", text) for text in (prefix, suffix))
    number = Decimal(plain)
    bare_digits = re.sub(r"\D", "", digits)
    is_exact = bare_digits.strip("0") == f"{number:f}".replace(".", "").strip("0")
    if not ("%" in shown or (is_exact and not re.search(r"[/Ee]", digits))):
        digits = more_digits(digits, number)
    return f"{sign}{prefix.lstrip()}{digits}{suffix}".strip()


def more_digits(digits: str, number: Decimal) -> str:
    """`number` in place of the rounded `digits`, which may count thousands or millions."""
    if not PLAIN_SHOWN_DIGITS.fullmatch(digits):  # A fraction, or an exponent.
        return general_text(float(number))
    rounded = Decimal(re.sub(r"\D", "", digits))
    last_group = re.search(r"[.,](\d+)$", digits)
    for thousands in range(4):
        scaled = number.scaleb(-3 * thousands).normalize()
        for decimals in (0, len(last_group[1]) if last_group else 0):
            if abs(scaled.scaleb(decimals) - rounded) <= Decimal("0.5"):
                is_grouped = len(re.findall(r"\D", digits)) > bool(decimals)
                return f"{scaled:,f}" if is_grouped else f"{scaled:f}"
    return general_text(float(number))
