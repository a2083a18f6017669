"""SQL text, split into statements."""

import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Annotated, Any, NotRequired, TypedDict

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.sqlite.values import PARAMS_HELP, bindable, require_unicode

MAX_SQL_CHARS = 1_000_000

# A quote or comment that is never closed runs to the end, as it does for SQLite.
SQL_TOKEN = re.compile(
    r"""--[^\n]* | /\*.*?(?:\*/|\Z)
      | (?:'[^']*'?)+ | (?:"[^"]*"?)+ | (?:`[^`]*`?)+ | \[[^\]]*\]?
      | [?:@$]?\w+ | [^\s\ufeff]""",
    re.VERBOSE | re.DOTALL,
)
COMMENT_STARTS = ("--", "/*")

Params = list[Any] | dict[str, Any]


@dataclass(frozen=True)
class Statement:
    """One statement and its values. `tokens` leaves out comments and the closing semicolon."""

    sql: str
    tokens: list[str]
    params: Params

    @property
    def verb(self) -> str:
        return self.tokens[0].upper()

    @property
    def pragma(self) -> str:
        """The name in `PRAGMA [schema.]name`, or nothing for another statement."""
        names = self.tokens[3:] if self.tokens[2:3] == ["."] else self.tokens[1:]
        return unquote_sql(names[0]).lower() if self.verb == "PRAGMA" and names else ""

    def has(self, keyword: str) -> bool:
        return keyword in map(str.upper, self.tokens)

    def names(self) -> set[str]:
        """Every word that may name a table or column, in lower case, and * for all columns."""
        pairs = pairwise(["", *self.tokens])
        return {unquote_sql(token).lower() for before, token in pairs if before + token != "(*"}


def quote_sql(name: str, mark: str = '"') -> str:
    return mark + name.replace(mark, mark * 2) + mark


def quote_if_needed(name: str) -> str:
    return name if name.isidentifier() else quote_sql(name)


def unquote_sql(token: str) -> str:
    return token[1:-1].replace(token[-1] * 2, token[-1]) if token[0] in "'\"`[" else token


def split_statements(sql: str) -> Iterator[tuple[str, list[str]]]:
    """Each statement's text and tokens. SQLite tells which semicolons are inside a trigger."""
    start, tokens, in_trigger = 0, list[str](), False
    for match in SQL_TOKEN.finditer(sql):
        # Only `; END;` can end a trigger. Asking at every semicolon would take quadratic time.
        if match[0] == ";" and (not in_trigger or "".join(tokens[-2:]).upper() == ";END"):
            in_trigger = not sqlite3.complete_statement(sql[start : match.end()])
            if not in_trigger:
                if tokens:
                    yield sql[start : match.start()], tokens
                start, tokens = match.end(), []
                continue
        if not match[0].startswith(COMMENT_STARTS):
            tokens.append(match[0])
            CALL.get().check()
    if tokens:
        yield sql[start:], tokens


def bind_script(script: list[Statement], params: Params | None) -> list[Statement]:
    """The statements with their values. They share named ones, and take listed ones in turn."""
    if isinstance(params, dict):
        named = {name.lstrip(":@$"): bindable(value) for name, value in params.items()}
        return [Statement(s.sql, s.tokens, named) for s in script]
    values = [bindable(value) for value in params or []]
    if len(script) == 1:
        return [Statement(script[0].sql, script[0].tokens, values)]
    if (wanted := sum(s.tokens.count("?") for s in script)) != len(values):
        raise ToolError(f"The SQL has {wanted} plain ? but params has {len(values)}. {PARAMS_HELP}")
    rest = iter(values)
    return [Statement(s.sql, s.tokens, list(islice(rest, s.tokens.count("?")))) for s in script]


def parse_script(sql: str) -> list[Statement]:
    if len(sql) > MAX_SQL_CHARS:
        raise ToolError(f"The SQL is over {MAX_SQL_CHARS:,} characters. Send it in parts.")
    script = [Statement(*piece, []) for piece in split_statements(require_unicode(sql))]
    if not script:
        raise ToolError("query holds no statement. Pass SQL, such as SELECT * FROM sqlite_schema.")
    return script


def bind_rounds(
    script: list[Statement], params: Params | None, many: list[Params] | None
) -> list[list[Statement]]:
    """The script once with `params`, or once for each item of `many`."""
    if many is None:
        return [bind_script(script, params)]
    if params or not many:
        raise ToolError("Pass either params, or many with at least one item.")
    rounds = []
    for place, item in enumerate(many):
        try:
            rounds.append(bind_script(script, item))
        except ToolError as error:
            raise ToolError(f"many[{place}]: {error}") from None
    return rounds


class Column(TypedDict):
    name: Annotated[str, "Unquoted."]
    type: Annotated[str, "Such as INTEGER or TEXT."]
    constraints: NotRequired[Annotated[str, "Such as NOT NULL DEFAULT 0."]]


def column_sql(column: Column) -> str:
    """A column's definition, which must not reach beyond its own place in the list."""
    parts = [quote_sql(column["name"]), column["type"], column.get("constraints", "")]
    definition = " ".join(filter(None, parts))
    *tokens, last = SQL_TOKEN.findall(f"{definition}\n)")
    depth = 0
    for token in tokens:
        depth += (token == "(") - (token == ")")
        if depth < 0 or token == ";" or token.startswith("--") or (token == "," and not depth):
            break
    else:
        if depth == 0 and last == ")":
            return definition
    raise ToolError(
        f"{brief(definition, 200)} is not one column. Close its quotes and brackets, and drop any "
        "comma, semicolon or comment. For table constraints, send CREATE TABLE to execute."
    )
