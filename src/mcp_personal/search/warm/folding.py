"""Folds text down to its bare letters and digits: no case, accents, spaces or punctuation.

Folding works a character at a time. So a text that holds a string, in any case and with any
separators between its letters, holds that string's fold in its own.
"""

import re
from functools import lru_cache
from unicodedata import normalize

ASCII_LOWER_CASE = bytes(range(256)).lower()
ASCII_SEPARATORS = bytes(code for code in range(128) if not chr(code).isalnum())
NON_ASCII_MARK = bytes(range(0xF8, 0x100))  # No UTF-8 holds these.
NON_ASCII_RUN = re.compile(rb"[\x80-\xff][\x80-\xff]*")  # With `+`, re scans several times slower.


@lru_cache(maxsize=20_000)
def fold_character(character: str) -> bytes:
    plain = normalize("NFKD", normalize("NFKD", character).casefold())
    return "".join(filter(str.isalnum, plain)).encode()


def fold_bytes(text: bytes) -> bytes:
    """The fold of UTF-8 text. Bytes that are not UTF-8 are dropped."""

    def fold_run(run: re.Match[bytes]) -> bytes:
        return b"".join(map(fold_character, run[0].decode(errors="ignore")))

    text = text.translate(ASCII_LOWER_CASE, ASCII_SEPARATORS)
    return text if text.isascii() else NON_ASCII_RUN.sub(fold_run, text)
