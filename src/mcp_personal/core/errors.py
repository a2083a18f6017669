"""Failures, worded so that the caller knows what to do next."""

import errno
import os
import tempfile

from mcp_personal.core.text import brief

OUT_OF_ROOM_ADVICE = {
    errno.ENOSPC: "Free some space there.",
    errno.EDQUOT: "Free some space there, or raise the quota.",
    errno.EFBIG: "Raise the limit on a file's size (ulimit -f), or write less.",
}


class ToolError(Exception):
    """A failure that the caller can act on. The message gives the cause and the next step."""

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.details = details  # More keys for the error object, such as `suggestions`.


def error_message(error: ToolError | OSError | ImportError | MemoryError) -> str:
    if isinstance(error, ImportError):
        return (
            f"Cannot load a Python package that this needs: {brief(str(error), 300)}. Start the "
            "server with `uv run --script`, which installs its packages, or install it again."
        )
    if isinstance(error, MemoryError):
        return "Out of memory. Ask for less."
    if isinstance(error, OSError) and error.errno:
        return system_error_message(error)
    return brief(str(error))


def system_error_message(error: OSError) -> str:
    path = brief(os.fsdecode(error.filename), 300) if error.filename else ""
    if advice := OUT_OF_ROOM_ADVICE.get(error.errno or 0):
        # A failed write names no file. These are the two places that servers write to unasked.
        place = path or f"{tempfile.tempdir or 'the temporary folder'} or the cache folder"
        return f"{error.strerror}: {place}. {advice}"
    if path:
        return f"{error.strerror}: {path}. Check that path and its permissions."
    return f"The system refused: {error.strerror}. Try again, or ask for less."
