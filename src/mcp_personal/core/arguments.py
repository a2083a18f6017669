"""Checking a caller's arguments against a schema."""

import json
import re
from contextlib import suppress
from typing import Any

from mcp_personal.core.errors import ToolError
from mcp_personal.core.schemas import ANY_VALUE, JSON_TYPES, Schema, is_string_list
from mcp_personal.core.text import MAX_NUMBER, Result, brief

# The surrogates between these ranges stand for the bytes of a name that is not UTF-8.
HALF_SURROGATE = re.compile("[\ud800-\udc7f\udd00-\udfff]")


def forgive_type(value: Any, kinds: list[str]) -> Any:
    """Forgive the slips that models make: "5" or 5.0 for 5, "true" for true, 5 for "5"."""
    if isinstance(value, str) and "string" not in kinds:
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if type(value) is float and value.is_integer() and "integer" in kinds:
        return int(value)
    if type(value) in (int, float) and "string" in kinds and "number" not in kinds:
        return str(value)
    return value


def check_argument(name: str, given: Any, schema: Schema) -> Any:
    """`given` as the type that `schema` asks for, or an error that says what is expected."""
    kinds = [choice["type"] for choice in schema.get("anyOf", [schema])]
    value = forgive_type(given, kinds)
    if is_string_list(schema) and isinstance(given, str) and not isinstance(value, list):
        value = [given]
    kind = "number" if type(value) is int and "number" in kinds else JSON_TYPES.get(type(value))
    if kind not in kinds or value not in schema.get("enum", [value]):
        choices = schema.get("enum") or [f"a JSON {kind}" for kind in kinds]
        expected = " or ".join(choice or '""' for choice in choices)
        got = repr(given) if isinstance(given, str) else f"a JSON {kind or 'null'}"
        raise ToolError(f"{name} must be {expected}, not {brief(got, 80)}.")
    if kind in ("integer", "number") and not 0 <= value <= MAX_NUMBER:
        raise ToolError(f"{name} must not be negative or over {MAX_NUMBER}.")
    if kind == "string" and (
        "\0" in value or (not value.isascii() and HALF_SURROGATE.search(value))
    ):
        raise ToolError(f"{name} holds a NUL or half of a surrogate pair. Remove it.")
    return check_members(name, value, schema)


def check_members(name: str, value: Any, schema: Schema) -> Any:
    if is_string_list(schema):
        with suppress(TypeError):
            check_argument(name, "".join(value), schema["items"])  # Much faster than one by one.
            return value
    if schema.get("items", ANY_VALUE) is not ANY_VALUE:
        return [check_argument(f"{name}[{i}]", v, schema["items"]) for i, v in enumerate(value)]
    if each := schema.get("additionalProperties"):
        return {k: check_argument(f"{name}.{brief(k, 80)}", v, each) for k, v in value.items()}
    return check_arguments(name, value, schema) if "properties" in schema else value


def check_arguments(owner: str, given: Result, schema: Schema) -> Result:
    fields = schema["properties"]
    expected = f"{owner} takes: {', '.join(fields) or 'no arguments'}."
    if unknown := [name for name in given if name not in fields]:
        raise ToolError(f"Unknown argument {', '.join(unknown)}. {expected}")
    if missing := [name for name in schema.get("required", []) if given.get(name) is None]:
        raise ToolError(f"Missing argument {', '.join(missing)}. {expected}")
    return {k: check_argument(k, v, fields[k]) for k, v in given.items() if v is not None}
