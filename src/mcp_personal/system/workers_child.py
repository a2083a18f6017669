"""Inside a worker process: answering jobs, each under a watchdog."""

import faulthandler
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mcp_personal.core.calls import Call, running
from mcp_personal.core.errors import ToolError, error_message
from mcp_personal.core.memory import release_freed_memory
from mcp_personal.core.settings import Setting
from mcp_personal.core.text import brief

WATCHDOG_STATUS = 1  # What faulthandler exits with.
WORKER_MB = Setting("MCP_WORKER_MB", 3_000)
RETIRE_AT_BYTES = 400_000_000  # A parser's freed memory stays with its process, so that must end.
JOB_SECONDS: ContextVar[float] = ContextVar("job_seconds")
LOCKED_FILES: set[Path] = set()  # Kept open for later jobs, so that the user cannot move them.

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
    retires: bool  # The job took so much memory that the worker should end.
    locks_files: bool


def keep_alive() -> None:
    """Give the running job its time anew. A long job calls this after each page or block."""
    if seconds := JOB_SECONDS.get(None):
        # This watchdog is a thread in C. One in Python would starve, since MuPDF holds the GIL.
        faulthandler.dump_traceback_later(seconds, exit=True)


def cap_memory() -> None:
    """Make a parser that asks for too much fail, before the machine runs short."""
    if sys.platform == "linux":  # The other systems do not enforce this limit.
        import resource

        cap = int(WORKER_MB.read() * 10**6)
        present, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if present == resource.RLIM_INFINITY or cap < present:
            resource.setrlimit(resource.RLIMIT_DATA, (cap, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Rust and C parsers abort at the cap.


def peak_memory_bytes() -> int:
    """The most that this process has held, or 0 where the system does not say."""
    if sys.platform == "linux":  # Its getrusage also counts the parent's memory before exec.
        status = Path("/proc/self/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 0


def memory_advice() -> str:
    return f"Split the file, or raise {WORKER_MB.variable} from {WORKER_MB.read():,.0f}."


def value_or_error(request: JobRequest) -> object:
    try:
        return request.job(*request.arguments)
    except ToolError as error:
        return JobError(str(error), "refused")
    except OSError as error:
        return JobError(error_message(error), "unreadable")
    except ImportError as error:
        return JobError(error_message(error), "unavailable")
    except MemoryError:
        return JobError(f"The file's reader ran out of memory. {memory_advice()}", "crashed")
    except BaseException as error:  # A panic in a Rust library is no Exception.
        return JobError(f"The file may be damaged: its reader failed ({brief(repr(error), 200)}).")


def serve_jobs() -> None:
    """Answer the pickled requests on stdin until the server closes it."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # MuPDF and Tesseract print.
    release_freed_memory()
    cap_memory()
    with suppress(EOFError):
        while True:
            request: JobRequest = pickle.load(sys.stdin.buffer)
            JOB_SECONDS.set(request.seconds)
            keep_alive()
            with running(call := Call()):
                value = value_or_error(request)
            retires = peak_memory_bytes() > RETIRE_AT_BYTES
            reply = JobReply(value, call.warnings, retires, bool(LOCKED_FILES))
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(reply, replies)
            replies.flush()
            del request, value, reply  # They may be large, and the next job may be long in coming.
