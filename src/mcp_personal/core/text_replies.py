"""A result as plain text."""

from mcp_personal.core.text import Result, encode


def result_as_text(result: Result) -> str:
    return "\n".join(f"{key}: {encode(value)}" for key, value in result.items())
