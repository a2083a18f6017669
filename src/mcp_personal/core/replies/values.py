"""Single values, rows and paths, written so that none can pass for a heading."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from mcp_personal.core.text import Result, encode


def indented_lines(text: str) -> Iterator[str]:
    return (f"\t{line}" for line in text.splitlines())


def inline_value(value: object, unsafe: str = r'^["\s]|^$') -> str:
    """A value within one line: bare text where that cannot mislead, and else JSON."""
    if isinstance(value, str) and value.isprintable() and not re.search(unsafe, value):
        return value
    text = encode(value)
    return text if text.isprintable() else json.dumps(value, separators=(",", ":"))


def inline_list(values: Iterable[object]) -> str:
    return ", ".join(inline_value(value, r'^["\s]|^$|, ') for value in values)


def inline_fields(fields: Result) -> str:
    """`key=value` pairs. A flag that is set is its key alone, and what is unset is left out."""
    pairs = []
    for key, value in fields.items():
        if value is True:
            pairs.append(key)
        elif value is not False and value not in (None, "", []):
            pairs.append(f"{key}=" + inline_value(value, r'[\s"\]]'))
    return " ".join(pairs)


def reply_cell(value: object) -> str:
    """Null is an empty cell, and empty text a pair of quotes."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else encode(value)
    is_plain = text and text.isprintable() and not re.search(r'[",]', text)
    return text if is_plain else '"' + text.replace('"', '""') + '"'


def reply_rows(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    return indented_lines("".join(",".join(map(reply_cell, row)) + "\n" for row in rows))


def common_folder(paths: Sequence[str]) -> str:
    """The folder that holds all the paths, with its closing separator. Empty if there is none."""
    with suppress(ValueError):  # No paths, or on several drives.
        if all(map(os.path.isabs, paths)):
            folder = os.path.join(os.path.commonpath([os.path.dirname(p) for p in paths]), "")
            if all(path.startswith(folder) for path in paths):
                return folder
    return ""


def path_line(path: str, root: str) -> str:
    return inline_value(path.removeprefix(root), r'^["\s\[]|^- |^\d+[-: ]|:\s|:$| \[|^$')
