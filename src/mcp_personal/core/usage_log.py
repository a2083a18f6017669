"""The opt-in log of calls."""

import os
import time

from mcp_personal.core.calls import warn
from mcp_personal.core.outcomes import clip_value
from mcp_personal.core.text import Result, encode


def log_usage(tool: str, arguments: Result, result: Result, is_error: bool, seconds: float) -> None:
    if not (log := os.environ.get("MCP_USAGE_LOG")):
        return
    entry = {
        "time": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
        "tool": tool,
        "arguments": clip_value({k: v for k, v in arguments.items() if k != "password"}, 200),
        "duration_ms": round(seconds * 1000, 1),
        "error": result["error"] if is_error else None,
        "truncated": "truncated" in result,
    }
    try:
        with open(os.path.expanduser(log), "ab", buffering=0) as file:
            file.write(f"{encode(entry)}\n".encode())
    except OSError as error:
        warn(f"Cannot write MCP_USAGE_LOG: {error}")
