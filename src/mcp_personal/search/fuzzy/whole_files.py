"""Searching with a file's whole text as the unit."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from unicodedata import normalize

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.text import MAX_FIELD_CHARS, Result
from mcp_personal.core.text_files import open_text, window
from mcp_personal.search.files.traits import is_pdf_file
from mcp_personal.search.fuzzy.query import Closeness, FuzzyQuery
from mcp_personal.search.fuzzy.ranking import Hit

MAX_TEXT_BYTES = 10_000_000
DIGEST_CHARS = 200  # Of a file's text, for fzf to score.


def whole_text(path: str) -> str | None:
    """A file's text, unless it is binary, a PDF, too big or unreadable."""
    CALL.get().check()
    try:
        if not os.path.isfile(path) or is_pdf_file(path):
            return None
        with open_text(path) as file:
            if "\0" in (text := file.read(4096)):
                return None
            if os.path.getsize(path) > MAX_TEXT_BYTES:
                warn(f"Skipped {path}: it is over 10 MB. Search it without multiline.")
                return None
            text += file.read()
    except OSError as error:
        warn(f"Skipped {path}: {error.strerror}")
        return None
    return None if "\0" in text else normalize("NFC", text).replace("\r\n", "\n")


def excerpt(text: str, spans: Sequence[tuple[int, int]], size: int = MAX_FIELD_CHARS) -> str:
    """The whole text if it is short, else the lines where the spans stand."""
    if len(text) <= size or not spans:
        return window(text, size=size)
    spans = spans[: size // 40]
    share = (size - 4) // len(spans) - 5
    parts: list[str] = []
    for start, end in spans:
        first, last = text.rfind("\n", 0, start) + 1, text.find("\n", end)
        line = text[first : last if last >= 0 else None]
        parts.append(window(line, start - first, end - first, share))
    return "\n...\n".join(dict.fromkeys(parts)) + "\n..."


def whole_file_hits(
    root: Path, paths: Sequence[str], query: FuzzyQuery, fit: Closeness
) -> Iterator[Hit]:
    for done, path in enumerate(paths):
        CALL.get().progress(done, len(paths), path)
        text = whole_text(os.path.join(root, path))
        if text is not None and (by_path := query.text_test(path, fit)(text)) is not None:
            yield Hit(by_path, path, 0, excerpt(text, query.spans(text, [fit]), DIGEST_CHARS))


def file_match(path: str, query: FuzzyQuery) -> Result:
    text = whole_text(path) or ""
    spans = query.spans(text)
    line = text.count("\n", 0, spans[0][0] if spans else 0) + 1
    return {"file": path, "line": line, "content": excerpt(text, spans)}
