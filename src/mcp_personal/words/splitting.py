"""Cutting text and identifiers into words."""

import re

IDENTIFIER = re.compile(r"\w+")
# A run of digits, an acronym before a word (the HTTP of HTTPServer, but not the UR of URLs), a
# word of camelCase, or any other run of letters.
IDENTIFIER_PART = re.compile(r"\d+|[A-Z]+(?=[A-Z][a-z]{2})|[^\W\d_][^\W\d_A-Z]+|[A-Z]+s?|[^\W\d_]")


def split_words(text: str) -> list[str]:
    """The words of a text in lower case: `parseHTTPHeader_v2` is parse, http, header, v and 2."""
    return [part.lower() for part in IDENTIFIER_PART.findall(text)]
