"""Writing a whole result: a `key: value` line for each key, with longer values below their key."""

from collections.abc import Iterator, Sequence
from typing import Any

from mcp_personal.core.outcomes import is_paging_key
from mcp_personal.core.replies.layouts import Layout, Paths, Rows, SqlList
from mcp_personal.core.replies.values import indented_lines, inline_list, inline_value
from mcp_personal.core.text import Result

COMMON_LAYOUT: Layout = {"suggestions": Paths()}  # Any tool's miss or error may have these.


def is_flat_row(item: object) -> bool:
    if not isinstance(item, dict):
        return isinstance(item, list)
    for value in item.values():
        if isinstance(value, list | dict) or (isinstance(value, str) and "\n" in value):
            return False
    return True


def record_lines(record: Result, layout: Layout) -> Iterator[str]:
    filled = {name: value for name, value in record.items() if value not in (None, [])}
    for number, line in enumerate(field_lines(filled, layout)):
        yield f"  {line}" if number else f"- {line}"


def list_lines(key: str, items: Sequence[Any], layout: Layout) -> Iterator[str]:
    if isinstance(layout.get(key), SqlList):
        yield f"{key}: {next(layout[key].lines(items))}"
    elif key in layout:
        yield f"{key}:"
        yield from layout[key].lines(items)
    elif all(map(is_flat_row, items)):
        yield f"{key}:"
        yield from Rows().lines(items)
    elif all(isinstance(item, dict) for item in items):
        yield f"{key}:"
        for item in items:
            yield from record_lines(item, layout)
    else:
        yield f"{key}: {inline_list(items)}"


def field_lines(fields: Result, layout: Layout) -> Iterator[str]:
    for name, value in fields.items():
        key = inline_value(name)
        if value in (None, [], {}):
            yield f"{key}: none"
        elif isinstance(value, list):
            yield from list_lines(key, value, layout)
        elif isinstance(value, dict):  # Its keys may be the user's, so the layout does not apply.
            yield f"{key}:"
            yield from indented_lines("\n".join(field_lines(value, {})))
        elif isinstance(value, str) and "\n" in value:
            yield f"{key}:"
            yield from indented_lines(value)
        else:
            yield f"{key}: {inline_value(value)}"


def result_as_text(result: Result, layout: Layout) -> str:
    fields = dict(result)
    lines = [f"warning: {inline_value(text)}" for text in fields.pop("warnings", [])]
    if sum(map(is_paging_key, fields)) > 1:  # The way to go on says that there is more.
        fields.pop("truncated", None)
    for key, shown in layout.items():
        if isinstance(shown, Rows) and fields.get(key) and isinstance(fields[key][0], dict):
            fields.pop(shown.heads_key, None)
    return "\n".join([*lines, *field_lines(fields, {**COMMON_LAYOUT, **layout})])
