"""Hiding text from a parser, so that every other byte keeps its line and its offset."""

import re

MAX_NUMBER_TABLE_BYTES = 10_000
SPACES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def erase(text: bytearray, start: int, end: int) -> None:
    text[start:end] = text[start:end].translate(SPACES)


def without_number_tables(source: bytes) -> bytes:
    """A long list of numbers defines nothing, and its syntax tree takes 250 times its room."""
    text = bytearray(source)
    for numbers in re.finditer(rb",(?:\s*+-?[0-9][\w.]*+\s*+,)++", source):
        if numbers.end() - numbers.start() > MAX_NUMBER_TABLE_BYTES:
            erase(text, numbers.start() + 1, numbers.end())
    return bytes(text)


def overwrite_group(source: bytes, pattern: bytes, stand_in: bytes) -> bytes:
    """Put `stand_in`, padded with spaces, in place of group 1 of each match."""
    text = bytearray(source)
    for match in re.finditer(pattern, source, re.MULTILINE):
        text[match.start(1) : match.end(1)] = stand_in.ljust(len(match[1]))
    return bytes(text)
