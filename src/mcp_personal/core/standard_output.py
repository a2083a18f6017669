"""Writing a command's output, so that output which was cut never passes for a success."""

import errno
import sys
from typing import BinaryIO

from mcp_personal.core.errors import ToolError


class OutputError(ToolError):
    """Standard output cannot be written, so this error must go to standard error."""


def write_output(stdout: BinaryIO, data: bytes) -> None:
    rest = memoryview(data)
    try:
        while rest:  # Under PYTHONUNBUFFERED a write may take only a part, and raise nothing.
            rest = rest[stdout.write(rest) :]
        stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # Its word for a closed pipe.
            raise BrokenPipeError from None
        raise OutputError(
            f"Cannot write the output, so it is incomplete: {error.strerror}. "
            "Send it to a file where there is room."
        ) from None
