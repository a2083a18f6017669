"""Reads Parquet files. Each column keeps its type, as far as SQLite has one like it."""

import base64
import io
import json
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.sqlite.table_files.table import FileTable, TableColumn, require_width

SQLITE_INTEGERS = range(-(2**63), 2**63)


def parquet_tables(name: str, data: bytes) -> list[FileTable]:
    from arro3.io import read_parquet

    try:
        arrow_table = read_parquet(io.BytesIO(data)).read_all()
    except MemoryError:
        raise
    except Exception as error:  # arro3 raises no narrower type.
        problem = brief(str(error), 200)
        raise ToolError(f"It is damaged, encrypted or not Parquet ({problem}).") from None
    require_width(arrow_table.num_columns)
    table = FileTable(name)
    heads = table.name_columns(arrow_table.column_names)
    for head, column in zip(heads, arrow_table.columns, strict=True):
        table.columns.append(parquet_column(table, head, column))
    return [table]


def parquet_column(table: FileTable, name: str, column: Any) -> TableColumn:
    from arro3.core import DataType

    if DataType.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if DataType.is_decimal(kind) or DataType.is_uint64(kind):
        return exact_number_column(table, name, column.cast(DataType.string()))
    if DataType.is_integer(kind) or DataType.is_boolean(kind):
        return TableColumn(name, "INTEGER", arrow_batches(column))
    if DataType.is_float64(kind):
        return TableColumn(name, "REAL", arrow_batches(column))
    if DataType.is_floating(kind):  # By way of text, or 0.1 would be 0.10000000149.
        return TableColumn(name, "REAL", arrow_batches(column.cast(DataType.string()), float))
    if DataType.is_duration(kind):
        table.note("its durations are in seconds.", name)
        return TableColumn(name, "REAL", arrow_batches(column, lambda span: span.total_seconds()))
    return TableColumn(name, "TEXT", text_batches(column))


def text_batches(column: Any) -> Iterator[Any]:
    from arro3.core import DataType

    kind = column.type
    if DataType.is_timestamp(kind):  # With a space before the time, as SQLite writes it.
        return arrow_batches(column.cast(DataType.string()), lambda text: text.replace("T", " "))
    if DataType.is_temporal(kind) or DataType.is_interval(kind):
        return arrow_batches(column.cast(DataType.string()))
    if DataType.is_map(kind):
        return arrow_batches(column, map_as_json)
    if DataType.is_nested(kind):
        return arrow_batches(column, nested_as_json)
    return arrow_batches(column)  # Bytes stay a BLOB, even in a column of text.


def arrow_batches(column: Any, convert: Callable[[Any], object] | None = None) -> Iterator[Any]:
    for chunk in column.chunks:
        values = chunk.to_pylist()
        if convert:
            values = [None if value is None else convert(value) for value in values]
        yield values


def exact_number_column(table: FileTable, name: str, texts: Any) -> TableColumn:
    """Decimals and unsigned integers are numbers, unless SQLite's numbers would lose digits."""
    distinct = set(texts.to_pylist()) - {None}
    if all("." not in text and int(text) in SQLITE_INTEGERS for text in distinct):
        return TableColumn(name, "INTEGER", arrow_batches(texts, int))
    for text in sorted(distinct):
        if Decimal(repr(float(text))) != Decimal(text):
            advice = "To calculate with it, use CAST(x AS REAL), which rounds."
            table.note(f"it is text, since {text} has too many digits. {advice}", name)
            return TableColumn(name, "TEXT", arrow_batches(texts))
    return TableColumn(name, "REAL", arrow_batches(texts, float))


def nested_as_json(value: object) -> str:
    def as_text(item: object) -> str:
        return base64.b64encode(item).decode() if isinstance(item, bytes) else str(item)

    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=as_text)


def map_as_json(pairs: list[tuple[object, object]]) -> str:
    return nested_as_json({str(key): value for key, value in pairs})
