"""Names cut and rejoined, so that `BESTBUY_2024Q2` meets "Best Buy" and "Q2 of FY2024"."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import NamedTuple

from mcp_personal.core.text_repair import repair_text
from mcp_personal.library.text.tokens import PLAIN_LETTERS

NAMED_FOLDERS = 3  # Of those above a file.
COVER_WORDS = 100
YEAR = r"(?:19|20)\d\d"
# A run of digits or of letters, or a word of camelCase. Q22023 is Q, 2 and 2023.
NAME_PART = re.compile(
    rf"(?<=[^\W\d_])\d(?={YEAR}\b)|\d+|[A-Z]+(?=[A-Z][a-z]{{2}})|[^\W\d_][^\W\d_A-Z]+|[^\W\d_]+"
)
MESSAGE_NUMBER = re.compile(r"(?<=mbox)/\d+\.eml")  # Message 2023 is not about that year.


class NameToken(NamedTuple):
    text: str
    start: int
    end: int


def name_tokens(text: str, most_parts: int) -> Iterator[NameToken]:
    """Each part of a text, alone and joined to those that follow it."""
    parts = list(NAME_PART.finditer(text))
    for index, first in enumerate(parts):
        joined = ""
        for part in parts[index : index + most_parts]:
            joined += part[0].lower().translate(PLAIN_LETTERS)
            is_year_or_code = len(joined) > 2 and part is first
            if is_year_or_code if joined.isdigit() else len(joined) > 1:
                yield NameToken(joined, first.start(), part.end())


def name_column(names: Iterable[str]) -> str:
    """Names as the index stores them."""
    tokens = (token.text for name in names for token in name_tokens(name, 2))
    return " ".join(dict.fromkeys(tokens))


def names_in_path(path: str) -> list[str]:
    named = MESSAGE_NUMBER.sub("", repair_text(path))
    parts = PurePath(os.path.splitext(named)[0]).parts
    return list(parts[-NAMED_FOLDERS - 1 :])


def cover_of(first_page: str) -> str:
    """What a document says of itself first, which names it when its file's name does not."""
    return " ".join(first_page.split(maxsplit=COVER_WORDS)[:COVER_WORDS])
