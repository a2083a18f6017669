"""Searching with a file's whole text as the unit."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from unicodedata import normalize

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.text import MAX_FIELD_CHARS, Result
from mcp_personal.core.text_files import open_text, window
from mcp_personal.search.files import MAX_TEXT_BYTES
from mcp_personal.search.query import CLOSENESS_LEVELS, Closeness, FuzzyQuery
from mcp_personal.search.ranking import Hit, rank_hits

DIGEST_CHARS = 200


def whole_text(path: str) -> str | None:
    """A file's text, unless it is binary, too big or unreadable."""
    CALL.get().check()
    try:
        if not os.path.isfile(path):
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


def matching_files(
    root: Path, likely: Callable[[Closeness], list[str]], query: FuzzyQuery
) -> Iterator[Hit]:
    """Files whose whole text matches, best first. `likely` lists those to read for a fit."""

    def scan(fit: Closeness, ordered: bool) -> Iterator[Hit]:
        paths = likely(fit)
        for done, path in enumerate(paths):
            CALL.get().progress(done, len(paths), path)
            text = whole_text(os.path.join(root, path))
            if text is not None and (by_path := query.judge(path, fit)(text)) is not None:
                yield Hit(by_path, path, 0, excerpt(text, query.spans(text, [fit]), DIGEST_CHARS))

    # Any long file holds a term's letters in order, so those that hold them closely go first.
    gaps = any(term.kind == "fuzzy" for term in query.wanted)
    fits = query.fits(*CLOSENESS_LEVELS) if gaps else query.fits("verbatim", "fuzzy")
    return rank_hits(([partial(scan, fit)] for fit in fits), query)


def file_match(path: str, query: FuzzyQuery) -> Result:
    text = whole_text(path) or ""
    spans = query.spans(text)
    line = text.count("\n", 0, spans[0][0] if spans else 0) + 1
    return {"file": path, "line": line, "content": excerpt(text, spans)}
