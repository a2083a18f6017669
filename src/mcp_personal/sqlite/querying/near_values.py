"""Explains a result with nothing in it, when `city = 'oslo'` has missed the cells that say Oslo."""

import heapq
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import takewhile
from sqlite3 import Connection

from mcp_personal.core.calls import warn
from mcp_personal.core.text import brief
from mcp_personal.sqlite.access.advice import NEAREST_NAMES, mentioned_columns, spelling_likeness
from mcp_personal.sqlite.access.connections import giving_up_after
from mcp_personal.sqlite.schema import first_column
from mcp_personal.sqlite.statements import Statement, quote_sql, unquote_sql
from mcp_personal.sqlite.values import SHORT_CELL_CHARS

NEAR_VALUE_SECONDS = 0.25
MAX_RECHECK_SECONDS = 1
NEAR_VALUE_ROWS = 50_000  # Only so many are looked through, so that a miss by an index stays quick.
NEAR_VALUE_CANDIDATES = 200
MIN_VALUE_LIKENESS = 0.7


def token_values(statement: Statement) -> Iterator[object]:
    """What each token stands for, if it is text in quotes or a placeholder, and else None."""
    params = statement.params
    listed = iter(params if isinstance(params, list) else [])
    for token in statement.tokens:
        if token == "?":
            yield next(listed, None)
        elif token[0] in ":@$" and isinstance(params, dict):
            yield params.get(token[1:])
        else:
            yield unquote_sql(token) if token[0] == "'" else None


def compared_texts(statement: Statement) -> Iterator[tuple[str, str]]:
    """The name and the text in each `name = 'text'` and `name IN ('text', ...)`."""
    tokens, values = statement.tokens, list(token_values(statement))
    for place, name in enumerate(tokens):
        match [token.upper() for token in tokens[place + 1 : place + 4]]:
            case ["=", _] | ["=", _, _] as words if words[2:] != ["|"]:
                others = [place + 2]
            case ["IN", "(", _]:
                items = range(place + 3, len(tokens), 2)
                others = list(takewhile(lambda n: tokens[n - 1] in ("(", ","), items))
            case _:
                continue
        for other in others:
            if isinstance(text := values[other], str) and text:
                yield unquote_sql(name), text


def near_values(connection: Connection, table: str, column: str, text: str) -> list[str]:
    """The column's texts that are like `text`, or else all of them if they are few."""
    cells = f"SELECT {quote_sql(column)} AS x FROM {table} LIMIT {NEAR_VALUE_ROWS}"
    sql = f"""SELECT DISTINCT x FROM ({cells}) WHERE typeof(x) = 'text'
              AND instr(lower(x), lower(?)) LIMIT {NEAR_VALUE_CANDIDATES}"""
    found = first_column(connection, sql, text) or first_column(connection, sql, "")
    likeness = partial(spelling_likeness, text)
    nearest = heapq.nlargest(NEAREST_NAMES, found, likeness)
    if close := [value for value in nearest if likeness(value) >= MIN_VALUE_LIKENESS]:
        return close
    return nearest if len(found) <= NEAREST_NAMES else []


def warn_of_near_values(connection: Connection, statement: Statement, seconds: float) -> None:
    """`seconds` is what the statement took, and so what making sure of a miss may take. Call it
    once the statement has ended, since running out of time interrupts the connection."""
    if not (compared := dict.fromkeys(compared_texts(statement))):
        return
    allowed = NEAR_VALUE_SECONDS + min(seconds, MAX_RECHECK_SECONDS)
    with suppress(sqlite3.OperationalError), giving_up_after(connection, allowed):
        columns = mentioned_columns(connection, statement)
        for name, text in compared:
            tables = [table for table, column in columns if column.lower() == name.lower()]
            lookups = (f"SELECT 1 FROM {t} WHERE {quote_sql(name)} = ? LIMIT 1" for t in tables)
            if any(first_column(connection, sql, text) for sql in lookups):
                continue
            if near := [v for table in tables for v in near_values(connection, table, name, text)]:
                wanted, *others = (
                    quote_sql(brief(value, SHORT_CELL_CHARS), "'")
                    for value in dict.fromkeys([text, *near])
                )
                warn(f"No {name} is {wanted}. Nearest values: {', '.join(others)}.")
