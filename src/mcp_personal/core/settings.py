"""Numbers that an environment variable can change."""

import os
from contextlib import suppress
from dataclasses import dataclass

from mcp_personal.core.errors import ToolError


@dataclass(frozen=True)
class Setting:
    """A positive number. With `may_be_zero`, 0 is allowed too, and turns something off."""

    variable: str
    default: float
    may_be_zero: bool = False

    def read(self) -> float:
        text = os.environ.get(self.variable) or self.default
        with suppress(ValueError):
            number = float(text)
            if 0 < number <= 1e9 or (number == 0 and self.may_be_zero):
                return number
        raise ToolError(f"{self.variable} is {text!r}. Set it to a number like {self.default:g}.")


REPLY_BUDGET = Setting("MCP_MAX_REPLY_CHARS", 40_000)
# Clients give up after 60 s, and our advice must reach them first.
SEARCH_DEADLINE = Setting("MCP_SEARCH_TIMEOUT", 50)
SQLITE_DEADLINE = Setting("MCP_SQLITE_TIMEOUT", 30)
