"""A result as plain text, for `--replies text`.

Only our own headings begin at a line's start. Text from a user's files follows a line number, a
key or a tab, and a path that could pass for a heading is put in JSON's quotes.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from mcp_personal.core.outcomes import is_paging_key
from mcp_personal.core.text import Result, encode

MATCH_TEXT_KEYS = ("content", "snippet", "match_text", "preview")
DOCUMENT_KEYS = ("document_id", "document_title")
# Keys that say nothing new beside another.
IMPLIED_BY = {"page_index_0based": "page", "match_text": "content", "page_number": "chunk_id"}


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
    return " ".join(
        key if value is True else f"{key}=" + inline_value(value, r'[\s"\]]')
        for key, value in fields.items()
        if value is not False and value not in (None, "", [])
    )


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


def path_list_lines(items: Sequence[str]) -> Iterator[str]:
    """Paths, each perhaps with its file's text. `fuzzy_filter` gives any strings this way too."""
    parts = [item.partition(":\n") for item in items]
    if root := common_folder([path for path, _, _ in parts]):
        yield f"root: {inline_value(root)}"
    for path, _, text in parts:
        yield path_line(path, root)
        yield from indented_lines(text)


def match_lines(match: Result) -> Iterator[str]:
    """`12 [facts]:text`, between lines of context such as `11-text`."""
    fields = {key: value for key, value in match.items() if IMPLIED_BY.get(key) not in match}
    if fields.get("page_label") == str(fields.get("page")):
        del fields["page_label"]
    number, before, after = fields.pop("line", 0), fields.pop("before", []), fields.pop("after", [])
    texts = [fields.pop(key) for key in MATCH_TEXT_KEYS if key in fields]
    first, *rest = "\n".join(texts).splitlines() or [""]
    facts = inline_fields(fields)
    for distance, text in enumerate(before, -len(before)):
        yield f"{number + distance}-" + "\n\t".join(text.splitlines())
    yield f"{number or ''} {f'[{facts}]' if facts else ''}".strip() + f":{first}"
    yield from (f"\t{line}" for line in rest)
    for distance, text in enumerate(after, match.get("end_line", number) - number + 1):
        yield f"{number + distance}-" + "\n\t".join(text.splitlines())


def lines_by_file(matches: Sequence[Result], path_key: str) -> Iterator[str]:
    """Each file once, in the order of its best match, and its matches under it."""
    by_file = defaultdict(list)
    for match in matches:
        by_file[match[path_key]].append({k: v for k, v in match.items() if k != path_key})
    if root := common_folder(list(by_file)):
        yield f"root: {inline_value(root)}"
    for path, found in by_file.items():
        has_lines = len(found) > 1 or found[0].keys() & {"line", *MATCH_TEXT_KEYS}
        about = {k: v for k, v in found[0].items() if k in DOCUMENT_KEYS or not has_lines}
        facts = inline_fields(about)
        yield path_line(path, root) + (f" [{facts}]" if facts else "")
        for match in found if has_lines else []:
            yield from match_lines({k: v for k, v in match.items() if k not in about})


def object_list_lines(key: str, items: Sequence[Result]) -> Iterator[str]:
    if key in ("matches", "nearby") and "file" in items[0]:
        yield from lines_by_file(items, "file")
    elif key == "results" and all({"document_path", "snippet"} <= item.keys() for item in items):
        yield from lines_by_file(items, "document_path")
    elif any(isinstance(value, list) for item in items for value in item.values()):
        for item in items:
            filled = {name: value for name, value in item.items() if value not in (None, [])}
            for number, line in enumerate(field_lines(filled)):
                yield f"  {line}" if number else f"- {line}"
    else:
        heads = list(dict.fromkeys(head for item in items for head in item))
        yield from reply_rows([heads, *([item.get(head) for head in heads] for item in items)])


def list_lines(key: str, items: Sequence[Any]) -> Iterator[str]:
    if all(isinstance(item, dict) for item in items):
        yield f"{key}:"
        yield from object_list_lines(key, items)
    elif all(isinstance(item, list) for item in items):
        yield f"{key}:"
        yield from reply_rows(items)
    elif key in ("matches", "suggestions", "paths") and all(isinstance(i, str) for i in items):
        yield f"{key}:"
        yield from path_list_lines(items)
    else:
        yield f"{key}: {inline_list(items)}"


def field_lines(fields: Result) -> Iterator[str]:
    for name, value in fields.items():
        key = inline_value(name)
        if value in (None, [], {}):
            yield f"{key}: none"
        elif isinstance(value, list):
            yield from list_lines(key, value)
        elif isinstance(value, dict):
            yield f"{key}:"
            yield from indented_lines("\n".join(field_lines(value)))
        elif isinstance(value, str) and "\n" in value:
            yield f"{key}:"
            yield from indented_lines(value)
        else:
            yield f"{key}: {inline_value(value)}"


def result_as_text(result: Result) -> str:
    fields = dict(result)
    lines = [f"warning: {inline_value(text)}" for text in fields.pop("warnings", [])]
    if sum(map(is_paging_key, fields)) > 1:  # The way to go on says that there is more.
        fields.pop("truncated", None)
    rows = fields.get("results")
    if rows and isinstance(rows[0], dict) and list(rows[0]) == fields.get("columns"):
        del fields["columns"]
    return "\n".join([*lines, *field_lines(fields)])
