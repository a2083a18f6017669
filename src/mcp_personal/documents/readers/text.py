"""Reads plain text and Markdown, in whatever encoding they were saved."""

import re

from mcp_personal.core.encodings import decoded_text
from mcp_personal.documents.contents import (
    DEFAULT_READ_OPTIONS,
    Contents,
    Passage,
    ReadOptions,
    Section,
    split_at_headings,
)

MARKDOWN_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+\S")
MARKDOWN_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
MARKDOWN_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*--)[-|: ]+")


def decode_document(data: bytes) -> str:
    """A file's text, with every line ending in a newline alone."""
    return decoded_text(data).replace("\r\n", "\n").replace("\r", "\n")


def source_lines(data: bytes) -> list[str]:
    return decode_document(data).removesuffix("\n").split("\n")


def read_plain_text(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    return Contents([Section({}, [Passage(source_lines(data), "source")])])


def read_markdown(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    return Contents(split_at_headings(markdown_passages(source_lines(data))))


def markdown_passages(lines: list[str]) -> list[Passage]:
    """The lines as they are, with a new passage at each heading and around each table."""
    passages = [Passage([], "source")]
    fence = ""
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if mark := MARKDOWN_FENCE.match(line):
            fence = "" if fence and mark[1].startswith(fence) else fence or mark[1]
        last = passages[-1]
        if not fence and (heading := MARKDOWN_HEADING.match(line)):
            passages.append(Passage([line], "source", level=len(heading[1])))
        elif not fence and "|" in line and MARKDOWN_TABLE_RULE.fullmatch(following):
            heads = [head.strip() for head in line.strip().strip("|").split("|")]
            passages.append(Passage([line], "source", columns=heads))
        elif last.columns and "|" not in line:
            passages.append(Passage([line], "source"))
        else:
            last.lines.append(line)
    return [passage for passage in passages if passage.lines]
