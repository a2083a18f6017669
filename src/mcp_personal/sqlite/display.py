"""Rows and schemas, drawn for a terminal."""

import unicodedata
from collections.abc import Iterable, Sequence

from mcp_personal.core.text import Result


def show_cell(value: object) -> str:
    if isinstance(value, dict):
        return f"<{value['bytes']} bytes>"
    return "NULL" if value is None else str(value).replace("\n", r"\n").replace("\t", r"\t")


def width_of(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(unicodedata.combining(character) > 0 for character in text)


def show_table(columns: list[str], rows: Sequence[Iterable[object]]) -> str:
    head, *body = [list(map(show_cell, row)) for row in [columns, *rows]]
    # A longer value is shown whole, and pushes along only its own line.
    widths = [min(max(map(width_of, texts)), 60) for texts in zip(head, *body, strict=True)]
    lines = [
        "  ".join(
            text + " " * (width - width_of(text)) for text, width in zip(row, widths, strict=True)
        )
        for row in [head, ["-" * width for width in widths], *body]
    ]
    return "\n".join(line.rstrip() for line in lines)


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def show_objects(objects: list[Result], columns: list[str]) -> str:
    return show_table(columns, [[item.get(column) for column in columns] for item in objects])


def show_query(result: Result) -> str:
    rows = [row.values() if isinstance(row, dict) else row for row in result["results"]]
    table = show_table(result["columns"], rows)
    return f"{table}\n({count_of(result['row_count'], 'row')})"


def show_execute(result: Result) -> str:
    rows = result.get("results")
    lines = [show_objects(rows, list(rows[0]))] if rows else []
    verb = "would change" if result.get("dry_run") else "changed"
    summary = f"{count_of(result['affected_rows'], 'row')} {verb}"
    if result["last_insert_id"] is not None:
        summary += f", last insert id {result['last_insert_id']}"
    return "\n".join([*lines, summary])


def show_tables(result: Result) -> str:
    return "\n".join([*result["tables"], *(f"{view} (view)" for view in result["views"])])


def show_row_count(table: Result) -> str:
    if table["rows"] is None:
        return "rows not counted"
    return ("about " if table.get("rows_estimated") else "") + count_of(table["rows"], "row")


def show_profiles(columns: list[Result]) -> str:
    keys = ["name", "nulls", "distinct", "min", "max"]
    rows = []
    for column in columns:
        common = (f"{show_cell(item['value'])} ({item['count']:,})" for item in column["common"])
        rows.append([*(column[key] for key in keys), ", ".join(common)])
    return show_table([*keys, "common"], rows)


def show_description(result: Result) -> str:
    parts = [
        show_objects(result["columns"], ["name", "type", "nullable", "default", "primary_key"])
    ]
    if profiled := [column for column in result["columns"] if "distinct" in column]:
        parts.append(show_profiles(profiled))
    children = (f"referenced by {key['table']}" for key in result["referenced_by"])
    parts.append("\n".join([show_row_count(result), *children]))
    definitions = [result["create_sql"], *(index["sql"] for index in result["indexes"])]
    parts.append("\n".join(f"{sql};" for sql in definitions if sql))
    return "\n\n".join(parts)


def show_overview(result: Result) -> str:
    lines = []
    for table in result["tables"]:
        lines += [f"{table['name']} ({show_row_count(table)})", f"  {', '.join(table['columns'])}"]
        lines += [f"  {key}" for key in table["references"]]
        lines += [f"  | {' | '.join(map(show_cell, row))}" for row in table.get("sample", [])]
    for view in result["views"]:
        lines += [f"{view['name']} (view)", f"  {', '.join(view['columns'])}"]
    return "\n".join(lines)


def show_value_matches(result: Result) -> str:
    return show_objects(result["matches"], ["table", "column", "count", "example"])
