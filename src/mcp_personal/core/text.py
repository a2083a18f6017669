"""Text that is safe to send: compact JSON, shortened messages, no terminal escapes."""

import json
import re
from bisect import bisect_right
from typing import Any

MAX_FIELD_CHARS = 2_048
MAX_NUMBER = 2**53  # JavaScript clients round what is larger.
NOT_UTF8 = re.compile("[\ud800-\udfff]")  # Lone surrogates, which undecodable bytes leave.

Result = dict[str, Any]


def encode(value: object) -> str:
    """Compact JSON that can be sent."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text if text.isascii() else NOT_UTF8.sub("\ufffd", text)


def brief(text: str, size: int = MAX_FIELD_CHARS) -> str:
    """Shorten a message in the middle, since its end says what to do."""
    half = (size - 3) // 2
    return text if len(text) <= size else f"{text[:half]}...{text[-half:]}"


def printable(text: str) -> str:
    """Keep control characters in users' files from driving the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def fitting_text(text: str, room: float) -> str:
    """As much of `text` as takes `room` characters in JSON, and never nothing."""
    size = bisect_right(range(len(text) + 1), room, key=lambda size: len(encode(text[:size])))
    return text[: max(1, size - 1)]
