"""Excel's number formats, applied so that no value is lost.

A number keeps its format's currency, unit, separators and zeros. Unlike in Excel, only a percentage
is rounded, a negative number always has a minus, and dates are ISO.
"""

import math
import operator
import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import Literal

from mcp_personal.tables.dates import duration_text, serial_date_text

# The formats that a workbook may use by number, without spelling them out.
BUILT_IN_FORMATS = {
    1: "0",
    2: "0.00",
    9: "0%",
    10: "0.00%",
    46: "[h]:mm:ss",
    **dict.fromkeys([3, 37, 38, 41], "#,##0"),
    **dict.fromkeys([4, 39, 40, 43], "#,##0.00"),
    **dict.fromkeys([5, 6, 42], "$#,##0"),
    **dict.fromkeys([7, 8, 44], "$#,##0.00"),
    **dict.fromkeys([*range(14, 23), *range(27, 37), 45, 47, *range(50, 59)], "yyyy-mm-dd"),
}
FORMAT_TOKEN = re.compile(r'(?is)"[^"]*"?|\[[^]]*]|[\\_*].|general|e[-+][0#]+|.')
FORMAT_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)]")
FORMAT_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
ELAPSED_TIME_TOKEN = re.compile(r"(?i)\[(h+|m+|s+)]")
DATE_TOKENS = frozenset("dmyhsDMYHS")
DIGIT_TOKENS = frozenset("0#?")
SIGN_MARKS = re.compile(r"[-+()\u2212]")
MAX_DURATION_DAYS = 1e9
SHOWN_DIGITS = 15  # All that Excel keeps. Beyond them, 0.1 + 0.2 is not 0.3.


def general_text(value: float) -> str:
    """A number that has no format."""
    if value.is_integer() and abs(value) < 1e18:
        return str(int(value))
    return f"{value:.{SHOWN_DIGITS}g}"


def exact_text(value: float) -> str:
    """A number with every digit that it has."""
    if value.is_integer() and abs(value) <= 2**53:
        return str(int(value))
    return repr(value)


def token_text(token: str) -> str:
    """What a token that is no digit shows. Colours, conditions and padding show nothing."""
    if token.startswith('"'):
        return token.strip('"')
    if token.startswith("[$"):  # A currency and its locale: [$€-407].
        return token[2:-1].partition("-")[0]
    if token.startswith("\\"):
        return token[1:]
    return "" if token[0] in "[_*@" else token


def is_number_token(token: str) -> bool:
    return token in DIGIT_TOKENS or token.lower().startswith(("general", "e+", "e-"))


@dataclass(frozen=True)
class FormatSection:
    """One of a format's parts, which semicolons divide: for positive numbers, negative and zero."""

    prefix: str = ""
    suffix: str = ""
    has_digits: bool = True
    is_general: bool = False  # Also for fractions and exponents, which would round the number.
    is_grouped: bool = False
    is_percent: bool = False
    whole_digits: int = 0
    decimals: int = 0
    optional_decimals: int = 0
    thousands: int = 0  # Each comma after the digits divides by a thousand.
    mask: tuple[str, ...] = ()  # The tokens of a code such as 000-00-0000.
    condition: tuple[str, float] | None = None

    @classmethod
    def parse(cls, tokens: list[str]) -> "FormatSection":
        found = next(filter(None, map(FORMAT_CONDITION.fullmatch, tokens)), None)
        condition = (found[1], float(found[2])) if found else None
        places = [place for place, token in enumerate(tokens) if is_number_token(token)]
        if not places:
            return cls("".join(map(token_text, tokens)), has_digits=False, condition=condition)
        start, end = places[0], places[-1] + 1
        if tokens[start - 1 : start] == ["."]:
            start -= 1
        is_fraction = "/" in tokens[start : end + 1] and "?" in tokens
        number_tail = "/123456789" if is_fraction else ".,"
        while end < len(tokens) and tokens[end] in number_tail:
            end += 1
        digits = "".join(token for token in tokens[start:end] if token in "0#?.,")
        whole, _, fraction = digits.partition(".")
        is_general = is_fraction or any(len(tokens[place]) > 1 for place in places)
        has_inner_text = len(digits) < end - start
        return cls(
            prefix="".join(map(token_text, tokens[:start])),
            suffix="".join(map(token_text, tokens[end:])),
            is_general=is_general,
            is_grouped="," in whole.rstrip(","),
            is_percent="%" in tokens,
            whole_digits=whole.count("0"),
            decimals=fraction.count("0"),
            optional_decimals=fraction.count("#") + fraction.count("?"),
            thousands=len(re.findall(r",(?![0#?])", digits)),
            mask=tuple(tokens[start:end]) if has_inner_text and not is_general else (),
            condition=condition,
        )

    def text(self, value: float) -> str:
        if not self.has_digits:
            return self.prefix.strip()
        prefix, suffix = self.prefix, self.suffix
        if value < 0:  # Brackets or a colour may be all that marks it.
            if "(" in prefix or "-" in suffix[-1:]:
                suffix = SIGN_MARKS.sub("", suffix)
            prefix = "-" + SIGN_MARKS.sub("", prefix).lstrip()
        return f"{prefix}{self.digits(abs(value))}{suffix}".strip()

    def digits(self, size: float) -> str:
        plain = general_text(size)
        if self.mask and plain.isdigit():
            return self.masked(plain)
        if self.is_percent or self.thousands:
            plain = self.scaled(Decimal(plain))
        if self.is_general or "e" in plain:
            return plain
        whole, _, fraction = plain.partition(".")
        whole = f"{int(whole):,}" if self.is_grouped else whole.zfill(self.whole_digits)
        fraction = fraction.ljust(self.decimals, "0")
        return f"{whole}.{fraction}" if fraction else whole

    def scaled(self, number: Decimal) -> str:
        number = number.scaleb(2 * self.is_percent - 3 * self.thousands)
        if self.is_percent and not self.is_general:
            # Excel rounds 12.5 up. Python would round it to the even number.
            places = self.decimals + self.optional_decimals
            number = number.scaleb(places).to_integral_value(ROUND_HALF_UP).scaleb(-places)
        return f"{number.normalize():f}"

    def masked(self, digits: str) -> str:
        """Fill the mask from the right. Its first place takes the digits that are left over."""
        left = list(digits)
        pieces = []
        for token in reversed(self.mask):
            if token not in DIGIT_TOKENS:
                pieces.append(token_text(token))
            elif left:
                pieces.append(left.pop())
            elif token == "0":
                pieces.append("0")
        return "".join([*left, *reversed(pieces)])


@dataclass(frozen=True)
class NumberFormat:
    kind: Literal["general", "number", "date", "duration"] = "general"
    sections: tuple[FormatSection, ...] = ()
    label: str = ""  # The words before a date, as in "Prices as of "mmmm yyyy.
    unit: str = ""  # Such as $, kg or %.
    pads_with_zeros: bool = False

    def shown(self, value: float, is_1904: bool = False) -> str:
        """The number for a reader. `is_1904` says from which year the workbook counts days."""
        if self.kind == "general" or not math.isfinite(value):
            return general_text(value)
        if self.kind == "number":
            return self.section_for(value).text(value)
        return self.label + self.plain(value, is_1904)

    def plain(self, value: float, is_1904: bool = False) -> str:
        """The number to compute with, or the ISO date or time that it stands for."""
        if self.kind == "date":
            return serial_date_text(value, is_1904) or exact_text(value)
        if self.kind == "duration" and abs(value) < MAX_DURATION_DAYS:
            return duration_text(value)
        return exact_text(value)

    def section_for(self, value: float) -> FormatSection:
        first = self.sections[0]
        if len(self.sections) == 1:
            chosen = first
        elif first.condition:
            chosen = next((s for s in self.sections if meets_condition(value, s)), first)
        elif value < 0:
            chosen = self.sections[1]
        elif value == 0 and len(self.sections) > 2:
            chosen = self.sections[2]
        else:
            chosen = first
        # A section may hide its number, or show a dash for zero. Words such as "Yes" do stand.
        if chosen.has_digits:
            is_hidden = value == 0 and not chosen.whole_digits
        else:
            is_hidden = not any(map(str.isalnum, chosen.prefix))
        if not is_hidden:
            return chosen
        return first if first.has_digits else FormatSection(is_general=True)


def meets_condition(value: float, section: FormatSection) -> bool:
    if not section.condition:
        return True
    comparison, bound = section.condition
    return bool(FORMAT_COMPARISONS[comparison](value, bound))


def split_format(code: str) -> list[list[str]]:
    """The tokens of each section for numbers. A fourth section is for text."""
    sections: list[list[str]] = [[]]
    for token in FORMAT_TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return [tokens for tokens in sections[:3] if "@" not in tokens]


@lru_cache(maxsize=1024)
def number_format(code: str) -> NumberFormat:
    """The format that a code such as `#,##0.00 "kg"` describes."""
    token_lists = split_format(code)
    if not code or not token_lists or code.lower() == "general":
        return NumberFormat()
    tokens = token_lists[0]
    if any(map(ELAPSED_TIME_TOKEN.fullmatch, tokens)):
        return NumberFormat("duration")
    has_digits = "#" in tokens or ("0" in tokens and "s" not in map(str.lower, tokens))
    if DATE_TOKENS.intersection(tokens) and not has_digits:
        words = token_text(tokens[0]) if tokens[0].startswith('"') else ""
        return NumberFormat("date", label=words if " " in words.lstrip() else "")
    sections = tuple(map(FormatSection.parse, token_lists))
    first = sections[0]
    is_unit = first.has_digits and not first.thousands and not first.mask
    return NumberFormat(
        "number",
        sections,
        unit=SIGN_MARKS.sub("", first.prefix + first.suffix).strip() if is_unit else "",
        pads_with_zeros=first.whole_digits > 2 and not first.is_grouped,
    )
