"""Reads JSON and JSON Lines. Values keep their JSON types; nested ones become JSON text."""

import json
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import NOT_UTF8, brief
from mcp_personal.sqlite.table_files.column_types import ISO_DATE, POINT_NUMBER, SAMPLE_CELLS
from mcp_personal.sqlite.table_files.date_columns import iso_dates, note_unsortable_dates
from mcp_personal.sqlite.table_files.table import (
    BATCH_ROWS,
    MAX_SERVER_CELLS,
    FileTable,
    TableColumn,
    require_width,
    require_worker_if,
    table_encoding,
)
from mcp_personal.sqlite.table_files.text_tables import text_tables
from mcp_personal.tables.cell_kinds import MISSING_CELL, has_value
from mcp_personal.tables.sheet_rows import SheetRows

JSON_GAP = re.compile(r"\s*(?:```\w*\s*)?")  # A chat puts a code fence around its JSON.
MAX_INNER_LISTS = 20
MAX_LIST_DEPTH = 3  # How many objects deep a list of records is looked for.


def json_documents(text: str) -> list[Any]:
    """The values that follow one another in `text`: one in JSON, and one a line in JSON Lines."""
    decoder, documents, place = json.JSONDecoder(), [], 0
    try:
        while (gap := JSON_GAP.match(text, place)) and gap.end() < len(text):
            CALL.get().check()
            document, place = decoder.raw_decode(text, gap.end())
            documents.append(document)
    except json.JSONDecodeError as error:
        raise ToolError(
            f"It is not valid JSON at line {error.lineno}, column {error.colno}, near "
            f"{text[max(error.pos - 20, 0) : error.pos + 20]!r}: {error.msg}. Mend that place. "
            "JSON allows no comments or trailing commas."
        ) from None
    except (RecursionError, ValueError):
        raise ToolError(
            "A value is nested too deeply, or is an endless number. Remove it."
        ) from None
    return documents


def json_cell_text(value: object) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if text.isascii() else NOT_UTF8.sub("\ufffd", text)


def note_misleading_text(name: str, sample: list[str], table: FileTable) -> None:
    values = list(filter(has_value, sample))
    if values and all(re.fullmatch(POINT_NUMBER, text) for text in values):
        table.note("the file has these numbers as text. To compare, CAST them AS REAL.", name)
    elif note_unsortable_dates(name, values, table):
        return
    elif any(text != text.strip() for text in sample):
        table.note("some values have spaces around them. To compare, use trim().", name)
    elif not all(unicodedata.is_normalized("NFC", text) for text in sample):
        table.note(
            "some accents are separate characters, which = misses and find_value finds.", name
        )


def in_batches(values: list[Any]) -> list[list[Any]]:
    return [values[start : start + BATCH_ROWS] for start in range(0, len(values), BATCH_ROWS)]


def without_missing_marks(name: str, values: list[Any], table: FileTable) -> list[Any]:
    """Make "NaN", "N/A" and empty text NULL."""
    marks = {value for value in values if isinstance(value, str) and not has_value(value)}
    if marks:
        table.note(f"marks for a missing value, such as {max(marks)!r}, are NULL.", name)
    return [None if isinstance(value, str) and value in marks else value for value in values]


def json_strings(name: str, values: list[Any], table: FileTable) -> list[Any]:
    """The values, with dates made ISO if they can be read in just one way."""
    sample = list(islice(filter(None, values), SAMPLE_CELLS))
    first = next(filter(has_value, sample), "")
    if dates := iso_dates(lambda: filter(has_value, filter(None, values))):
        table.note(f"dates were made ISO, as {first} to {dates[first]}.", name)
        return [dates.get(value) for value in without_missing_marks(name, values, table)]
    if re.fullmatch(ISO_DATE, first) and any(map(MISSING_CELL.fullmatch, sample)):
        texts = filter(has_value, filter(None, values))
        if all(re.fullmatch(ISO_DATE, text) for text in texts):
            return without_missing_marks(name, values, table)
    note_misleading_text(name, sample, table)
    return values


def json_column(name: str, values: list[Any], table: FileTable) -> TableColumn:
    kinds = set(map(type, values)) - {type(None)}
    is_numeric = kinds & {int, float} and kinds <= {bool, int, float, str}
    if is_numeric and str in kinds and not any(has_value(v) for v in values if type(v) is str):
        values = without_missing_marks(name, values, table)
        kinds.remove(str)
    if kinds and kinds <= {bool, int, float}:
        largest = 2**53 if float in kinds else 2**63 - 1
        if all(abs(value) <= largest for value in values if type(value) is int):
            if any(value != value for value in values):
                table.note("NaN became NULL.", name)
            return TableColumn(name, "REAL" if float in kinds else "INTEGER", in_batches(values))
        table.note("kept as text, since a number would lose digits.", name)
    elif kinds & {int, float}:
        others = (value for value in values if isinstance(value, str | list | dict))
        odd = next(value for value in others if has_value(json_cell_text(value)))
        table.note(f"kept as text, since {brief(repr(odd), 40)} is not a JSON number.", name)
    elif kinds == {str}:
        values = json_strings(name, values, table)
    texts = [None if value is None else json_cell_text(value) for value in values]
    return TableColumn(name, "TEXT", in_batches(texts))


def json_table(name: str, items: list[Any]) -> FileTable:
    """A table of objects, of lists under a list of heads, or of single values."""
    if items and all(isinstance(item, list) for item in items):
        rows = SheetRows(enumerate(list(map(json_cell_text, item)) for item in items))
        found = text_tables(name, rows, is_one_table=True)
        return found[0].typed() if found else FileTable(name)
    table = FileTable(name)
    records = [item if isinstance(item, dict) else {"value": item} for item in items]
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    require_width(len(keys))
    require_worker_if(len(keys) * len(records) > MAX_SERVER_CELLS)
    heads = [json_cell_text(key).replace("\0", "") for key in keys]
    for key, column in zip(keys, table.name_columns(heads), strict=True):
        CALL.get().check()
        table.columns.append(json_column(column, [record.get(key) for record in records], table))
    return table


def is_record_list(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def inner_record_lists(
    document: dict[str, Any], path: tuple[str, ...] = ()
) -> Iterator[tuple[str, list[Any]]]:
    """The lists of records in an object's objects, each named by its keys: `data_items`."""
    for key, value in document.items():
        if path and is_record_list(value):
            yield json_cell_text("_".join([*path, key])), value
        elif isinstance(value, dict) and len(path) < MAX_LIST_DEPTH:
            yield from inner_record_lists(value, (*path, key))


def object_tables(name: str, document: dict[str, Any]) -> list[FileTable]:
    """The tables in one object: its lists of records, or else its members, or else itself."""
    lists = {key: value for key, value in document.items() if is_record_list(value)}
    if lists:
        if len(lists) == 1:
            tables = [json_table(name, *lists.values())]
        else:
            tables = [json_table(json_cell_text(key), value) for key, value in lists.items()]
        if rest := {key: value for key, value in document.items() if key not in lists}:
            tables.append(json_table(f"{name}_other", [rest]))
            tables[0].note(f"the rest of the file is the one row of {name}_other.")
        return tables
    if len(document) > 1 and is_record_list(list(document.values())):
        column = "_key"
        while any(column in record for record in document.values()):
            column = f"_{column}"
        table = json_table(name, [{column: key} | record for key, record in document.items()])
        table.note(f"each member of the file's object is a row, with its name in {column}.")
        return [table]
    whole = json_table(name, [document])
    inner = [json_table(*named) for named in islice(inner_record_lists(document), MAX_INNER_LISTS)]
    if inner:
        whole.note(
            f"it is one row. Lists in it are tables too: {', '.join(t.name for t in inner)}."
        )
    return [whole, *inner]


def json_file_tables(name: str, data: bytes, by_lines: bool = False) -> list[FileTable]:
    encoding, notes = table_encoding(data)
    match json_documents(data.decode(encoding)):
        case [list(items)]:
            tables = [json_table(name, items)]
        case [dict(document)] if not by_lines:
            tables = object_tables(name, document)
        case documents:
            tables = [json_table(name, documents)]
    for table in tables:
        table.notes += notes
    return tables


def json_lines_tables(name: str, data: bytes) -> list[FileTable]:
    return json_file_tables(name, data, by_lines=True)
