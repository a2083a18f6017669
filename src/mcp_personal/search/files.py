"""Facts about the files that a search meets."""

import os
import time

from mcp_personal.core.calls import warn
from mcp_personal.core.text import Result

MAX_TEXT_BYTES = 10_000_000


def file_facts(path: str) -> Result:
    try:
        status = os.stat(path)
    except OSError as error:
        warn(f"Cannot read the size and date of {path}: {error.strerror}")
        return {"size": None, "modified": None}
    modified = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(status.st_mtime))
    return {"size": status.st_size, "modified": modified}
