"""Rows and schemas, drawn for a terminal."""

import unicodedata

from mcp_personal.core.text import Result


def show_cell(value: object) -> str:
    if isinstance(value, dict):
        return f"<{value['bytes']} bytes>"
    return "NULL" if value is None else str(value).replace("\n", r"\n").replace("\t", r"\t")


def width_of(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(unicodedata.combining(character) > 0 for character in text)


def show_table(columns: list[str], rows: list[Result]) -> str:
    head, *body = [list(map(show_cell, row)) for row in [columns, *map(dict.values, rows)]]
    # A longer value is shown whole, and pushes along only its own line.
    widths = [min(max(map(width_of, texts)), 60) for texts in zip(head, *body, strict=True)]
    lines = [
        "  ".join(
            text + " " * (width - width_of(text)) for text, width in zip(row, widths, strict=True)
        )
        for row in [head, ["-" * width for width in widths], *body]
    ]
    return "\n".join(line.rstrip() for line in lines)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def show_query(result: Result) -> str:
    table = show_table(result["columns"], result["results"])
    return f"{table}\n({counted(result['row_count'], 'row')})"


def show_execute(result: Result) -> str:
    rows = result.get("results")
    lines = [show_table(list(rows[0]), rows)] if rows else []
    verb = "would change" if result.get("dry_run") else "changed"
    summary = f"{counted(result['affected_rows'], 'row')} {verb}"
    if result["last_insert_id"] is not None:
        summary += f", last insert id {result['last_insert_id']}"
    return "\n".join([*lines, summary])


def show_tables(result: Result) -> str:
    return "\n".join([*result["tables"], *(f"{view} (view)" for view in result["views"])])


def show_description(result: Result) -> str:
    keys = ["name", "type", "nullable", "default", "primary_key"]
    table = show_table(keys, [{key: column[key] for key in keys} for column in result["columns"]])
    definitions = [result["create_sql"], *(index["sql"] for index in result["indexes"])]
    return "\n".join([table, "", *(f"{sql};" for sql in definitions if sql)])
