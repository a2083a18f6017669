"""Values on their way between JSON and SQLite."""

import base64
import itertools
import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import MAX_NUMBER, NOT_UTF8, Result, brief

SHORT_CELL_CHARS = 60
PARAMS_HELP = "Pass params as a list for ? placeholders, or as an object for :name ones."


def require_unicode(text: str) -> str:
    if not text.isascii() and NOT_UTF8.search(text):
        raise ToolError("An argument is not valid UTF-8. Pass bytes as x'ff' or as base64.")
    return text


def bindable(value: object) -> object:
    """A JSON value as SQLite takes it. A BLOB goes in as it comes out."""
    match value:
        case {"base64": str(text)}:
            try:
                return base64.b64decode(text, validate=True)
            except ValueError as error:
                raise ToolError(f"params holds bad base64: {error}. Encode it again.") from None
        case list() | dict():
            raise ToolError(
                'A value in params must be text, a number, null or {"base64": "..."}. Pass JSON '
                "as text; for a list, write: x IN (SELECT value FROM json_each(?))."
            )
        case int() if not -(2**63) <= value < 2**63:
            raise ToolError("An integer in params is beyond 64 bits. Pass it as text.")
        case str():
            return require_unicode(value)
    return value


def json_cell(value: object) -> object:
    """A SQLite value as JSON can carry it, to a JavaScript client too."""
    if isinstance(value, int) and abs(value) > MAX_NUMBER:
        return str(value)
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    if isinstance(value, bytes):
        return {"base64": base64.b64encode(value).decode(), "bytes": len(value)}
    return value


def short_cell(value: object) -> object:
    """A value as an example of its column."""
    if isinstance(value, bytes):
        return f"<{len(value)} bytes>"
    return brief(value, SHORT_CELL_CHARS) if isinstance(value, str) else json_cell(value)


def column_names(cursor: sqlite3.Cursor) -> list[str]:
    """The result's column names. A repeat becomes `name:1`, or the next number that is free."""
    given = [column[0] for column in cursor.description]
    names: dict[str, None] = {}
    taken = set(given)
    for name in given:
        if name in names:
            name = next(new for n in itertools.count(1) if (new := f"{name}:{n}") not in taken)
            taken.add(name)
        names[name] = None
    return list(names)


def row_objects(columns: list[str], rows: Iterable[Sequence[object]]) -> Iterator[Result]:
    return (dict(zip(columns, map(json_cell, row), strict=True)) for row in rows)
