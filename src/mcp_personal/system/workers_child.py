"""Inside a worker process: answering jobs, each under a watchdog."""

import faulthandler
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, Literal, NamedTuple

from mcp_personal.core.calls import Call, running
from mcp_personal.core.errors import ToolError, error_message
from mcp_personal.core.text import brief

WATCHDOG_STATUS = 1  # What faulthandler exits with.
JOB_SECONDS: ContextVar[float] = ContextVar("job_seconds")

JobFailure = Literal["refused", "unreadable", "unavailable", "failed", "crashed", "timeout"]


class JobError(ToolError):
    """One job's failure, which says nothing about other jobs.

    Only a `cause` of `refused` is sure to recur while the file stays as it is. `unreadable` comes
    from the file system, `unavailable` from a missing package, and `failed` from a parser.
    """

    def __init__(self, message: str, cause: JobFailure = "failed") -> None:
        super().__init__(message)
        self.cause = cause


class JobRequest(NamedTuple):
    job: Callable[..., object]
    arguments: tuple[object, ...]
    seconds: float


class JobReply(NamedTuple):
    value: Any  # Or a JobError.
    warnings: dict[str, None]


def keep_alive() -> None:
    """Give the running job its time anew. A long job calls this after each page or block."""
    if seconds := JOB_SECONDS.get(None):
        # This watchdog is a thread in C. One in Python would starve, since MuPDF holds the GIL.
        faulthandler.dump_traceback_later(seconds, exit=True)


def value_or_error(request: JobRequest) -> object:
    try:
        return request.job(*request.arguments)
    except ToolError as error:
        return JobError(str(error), "refused")
    except OSError as error:
        return JobError(error_message(error), "unreadable")
    except ImportError as error:
        return JobError(error_message(error), "unavailable")
    except Exception as error:
        return JobError(f"The file may be damaged: its reader failed ({brief(repr(error), 200)}).")


def serve_jobs() -> None:
    """Answer the pickled requests on stdin until the server closes it."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # MuPDF and Tesseract print.
    with suppress(EOFError):
        while True:
            request: JobRequest = pickle.load(sys.stdin.buffer)
            JOB_SECONDS.set(request.seconds)
            keep_alive()
            with running(call := Call()):
                reply = JobReply(value_or_error(request), call.warnings)
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(reply, replies)
            replies.flush()
