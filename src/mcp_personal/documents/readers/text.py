"""Reads plain text, Markdown and CSV, in whatever encoding they were saved."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from mcp_personal.documents.contents import Contents, Passage, Section, split_at_headings
from mcp_personal.documents.tables import sheet_tables

CSV_SEPARATORS = ",;\t|"
DELIMITER_SAMPLE_CHARS = 50_000
DELIMITER_SAMPLE_ROWS = 100
MARKDOWN_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+\S")
MARKDOWN_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
MARKDOWN_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*--)[-|: ]+")


def decode_document(data: bytes) -> str:
    """A file's text, with every line ending in a newline alone."""
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data))["encoding"] or "utf-8"
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace").read()


def source_lines(data: bytes) -> list[str]:
    return decode_document(data).removesuffix("\n").split("\n")


def read_plain_text(data: bytes) -> Contents:
    return Contents([Section({}, [Passage(source_lines(data), "source")])])


def read_markdown(data: bytes) -> Contents:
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


def read_csv(data: bytes) -> Contents:
    text = decode_document(data)
    csv.field_size_limit(2**31 - 1)
    if declared := re.match(r"sep=(.)\n", text):  # Excel's way to name the delimiter.
        text, delimiter = text[declared.end() :], declared[1]
    else:
        delimiter = max(CSV_SEPARATORS, key=lambda delimiter: delimiter_fit(text, delimiter))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return Contents([Section({}, sheet_tables(enumerate(reader, 1)))])
    except csv.Error:
        # One stray quote would make a single cell of all the rows after it.
        rows = (next(csv_rows(line, delimiter), []) for line in text.split("\n"))
        problem = "Its quotes do not pair up, so each line was read as one row."
        return Contents([Section({}, sheet_tables(enumerate(rows, 1)))], [problem])


def csv_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def delimiter_fit(text: str, delimiter: str) -> tuple[int, bool, int]:
    """How many of the first rows agree on a width when split by `delimiter`, and that width."""
    rows = islice(csv_rows(text[:DELIMITER_SAMPLE_CHARS], delimiter), DELIMITER_SAMPLE_ROWS)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # Where two fit alike, the commas are the likelier to be text: `1,5;2,5`.
    return max(((n, delimiter != ",", width) for width, n in widths.items()), default=(0, False, 0))
