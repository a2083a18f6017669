"""Sizes, ages and previews of listed files."""

import os
import re
import time
from collections.abc import Iterator
from typing import Literal

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import MAX_NUMBER, Result, brief
from mcp_personal.core.text_files import open_text, window
from mcp_personal.search.files.traits import is_pdf_file
from mcp_personal.search.fuzzy.query import FuzzyQuery
from mcp_personal.search.fuzzy.whole_files import file_match

PREVIEW_CHARS = 300
Detail = Literal["minimal", "standard", "full"]


SIZE_UNITS = {"|b|bytes?": 1} | {
    pattern: base ** (power + 1)
    for power, (letter, name) in enumerate(
        zip("kmgt", ["kilo", "mega", "giga", "tera"], strict=True)
    )
    for pattern, base in ((f"{letter}b?|{name}bytes?", 1000), (f"{letter}ib?", 1024))
}
AGE_UNITS = {
    "s|sec(ond)?s?": 1,
    "m|min(ute)?s?": 60,
    "h|h(ou)?rs?": 3600,
    "d|days?": 86_400,
    "w|w(ee)?ks?": 7 * 86_400,
    "mo|months?": 30 * 86_400,
    "y|y(ea)?rs?": 365 * 86_400,
}


def quantity(parameter: str, text: str, units: dict[str, int], examples: str) -> int:
    number = r"\d{1,3}(?:,\d{3}){1,4}|\d{1,15}(?:\.\d*)?|\.\d+"
    if found := re.fullmatch(rf"({number})\s*([a-z]*)", text.strip().lower()):
        for pattern, factor in units.items():
            if re.fullmatch(pattern, found[2]):
                return min(round(float(found[1].replace(",", "")) * factor), MAX_NUMBER)
    raise ToolError(f"{parameter} cannot be {brief(text, 80)!r}. Write it like {examples}.")


def size_and_age_filters(min_size: str, modified_within: str) -> Iterator[str]:
    """Translate `min_size` and `modified_within` into arguments for fd."""
    if min_size:
        yield f"--size=+{quantity('min_size', min_size, SIZE_UNITS, '10MB or 1.5 GiB')}b"
    if modified_within:
        seconds = quantity("modified_within", modified_within, AGE_UNITS, "24h or 7 days")
        yield f"--changed-within={min(seconds, int(time.time()))}s"


def file_facts(path: str) -> Result:
    try:
        status = os.stat(path)
    except OSError as error:
        warn(f"Cannot read the size and date of {path}: {error.strerror}")
        return {"size": None, "modified": None}
    modified = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(status.st_mtime))
    return {"size": status.st_size, "modified": modified}


def preview(path: str) -> str:
    """How a text file begins."""
    if not os.path.isfile(path) or is_pdf_file(path):
        return ""
    try:
        with open_text(path) as file:
            start = file.read(2 * PREVIEW_CHARS).replace("\r\n", "\n")
    except OSError as error:
        warn(f"Cannot preview {path}: {error.strerror}")
        return ""
    return "" if "\0" in start else window(start, size=PREVIEW_CHARS)


def describe_path(path: str, detail: Detail, query: FuzzyQuery | None = None) -> str | Result:
    """A path as the caller wants it. With `query`, the parts of the file that match come too."""
    content = {"content": file_match(path, query)["content"]} if query else {}
    if detail == "minimal":
        return ":\n".join([path, *content.values()])
    more = {"preview": preview(path)} if detail == "full" else {}
    return {"file": path, **file_facts(path), **more, **content}
