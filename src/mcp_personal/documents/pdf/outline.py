"""A PDF's table of contents."""

from collections.abc import Iterator
from typing import Any

from mcp_personal.core.text_files import window
from mcp_personal.documents.pdf.pages import page_labels


def outline_links(document: Any) -> Iterator[Any]:
    """The outline's items in the order of `get_toc`."""
    pending = [document.outline]
    while pending:
        if (item := pending.pop()) and item.this.m_internal:
            yield item
            pending += [item.next, item.down]


def outline_entries(document: Any, simple: bool) -> list[list[Any]]:
    labels = page_labels(document)
    entries: list[list[Any]] = [
        [
            level,
            window(title.strip()),
            *([page, labels[page - 1]] if 0 < page <= len(labels) else [None] * 2),
        ]
        for level, title, page in document.get_toc()
    ]
    for entry, item in zip(entries, () if simple else outline_links(document), strict=False):
        kind = "uri" if item.is_external else "goto" if entry[2] else "none"
        target = {"page": entry[2], "uri": item.uri}
        state = {"is_external": bool(item.is_external), "is_open": bool(item.is_open)}
        entry.append(target | state | {"dest": {"kind": kind} | target})
    return entries
