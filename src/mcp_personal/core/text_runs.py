"""Joins runs of formatted text into plain text in which no two numbers run together.

A reader wraps a run in `Struck`, `Raised`, `Lowered` or `Formula`, and calls `join_text`.
"""

import re
from collections.abc import Iterable
from itertools import groupby

WORDS_OF_LINE = re.compile(r"\S(?:.*\S)?")
ORDINAL_ENDING = re.compile(r"(?i)st|nd|rd|th|e|er|re|[eè]me|ère|nde|o")
ENDS_IN_NUMERAL = re.compile(r"[\dIVX]\.?$")
SIMPLE_SCRIPT = re.compile(r"[-+−–]?\w+(?:[.,] ?\d+)*[-+−.,;:)]?")  # 6, -3, 2+, max or 1,2.
MAX_SCRIPT_WORDS = 3  # More than this is small print, and no exponent or index.


class Struck(str):
    """Text that is crossed out. It reads as in Markdown: ~~100~~120."""


class Raised(str):
    """A superscript: 10^6, but 4th."""


class Lowered(str):
    """A subscript: x_i and 101_2, but H2O."""


class Formula(str):
    """An equation or a fraction, which a space keeps apart from a digit beside it: 1 3/4."""


def join_text(pieces: Iterable[str]) -> str:
    pieces = list(pieces)
    if set(map(type, pieces)) <= {str}:
        return "".join(pieces)
    runs = [(kind, "".join(run)) for kind, run in groupby(filter(None, pieces), type)]
    texts = [""]
    must_stand_apart = False
    for kind, text in with_typed_fractions(runs):
        before = texts[-1]
        if kind is Struck:
            text = WORDS_OF_LINE.sub(r"~~\g<0>~~", text)
        elif kind is Raised:
            text = raised(text, before)
        elif kind is Lowered:
            text = lowered(text, before)
        if (must_stand_apart or kind is Formula) and before[-1:].isdigit() and text[0].isdigit():
            text = f" {text}"
        must_stand_apart = kind is not str
        texts.append(text)
    return "".join(texts)


def with_typed_fractions(runs: list[tuple[type, str]]) -> list[tuple[type, str]]:
    """People set a fraction as a raised number, a slash and a lowered number."""
    joined: list[tuple[type, str]] = []
    for kind, text in runs:
        follows_slash = len(joined) > 1 and joined[-1][1] in ("/", "\u2044")
        if kind is Lowered and follows_slash and joined[-2][0] is Raised:
            joined[-2:] = [(Formula, f"{joined[-2][1]}/{text}")]
        else:
            joined.append((kind, text))
    return joined


def raised(text: str, before: str = "") -> str:
    """A superscript that follows the text `before`."""
    if ORDINAL_ENDING.fullmatch(text.rstrip(" ,.")) and ENDS_IN_NUMERAL.search(before[-2:]):
        return text
    return marked_script("^", text, before)


def lowered(text: str, before: str = "") -> str:
    """A subscript that follows the text `before`. People search for CO2, so that stays whole."""
    if text.strip().isdecimal() and (before[-1:].isalpha() or before.endswith(")")):
        return text
    return marked_script("_", text, before)


def marked_script(sign: str, text: str, before: str) -> str:
    script = text.strip()
    if not any(map(str.isalnum, script)) or script.startswith("["):  # Such as ®, * or [1].
        return text
    is_attached = bool(before[-1:].strip()) and not text[0].isspace()
    is_short = len(script.split()) <= MAX_SCRIPT_WORDS
    if not script.lstrip("-−")[:1].isdigit() and not (is_attached and is_short):
        return text
    if is_short and not SIMPLE_SCRIPT.fullmatch(script) and not script.startswith("("):
        return text.replace(script, f"{sign}({script})", 1)
    return text.replace(script, sign + script, 1)
