"""Child processes that outlive neither their call nor the server."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from weakref import WeakKeyDictionary

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.system.installer import require_program
from mcp_personal.system.programs import search_path
from mcp_personal.system.windows_jobs import CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED, WindowsJob

ONE_FILE_FAILED = re.compile(r"\(os error \d+\)|File system loop|: line \d+: ")
# These quote the user's pattern, which may itself be an error message.
BAD_PATTERN = re.compile(r"(?m)^(rg: |\[fd error\]: )?(regex parse error|error parsing glob)")
WINDOWS_JOBS: WeakKeyDictionary["subprocess.Popen[bytes]", WindowsJob] = WeakKeyDictionary()


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def kill(process: "subprocess.Popen[bytes]") -> None:
    """End a child and whatever it started, and reap it."""
    if process.poll() is None:
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                WINDOWS_JOBS[process].end()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def kill_when_pipe_closes(reader: int, group: int) -> None:
    """Have Linux kill a process group when nobody holds a pipe's other end any more.

    That happens even if this process gets SIGKILL. Unlike PR_SET_PDEATHSIG it reaches
    grandchildren, and needs no Python code between fork and exec, which threads make unsafe.
    """
    if sys.platform == "linux":
        import fcntl

        with suppress(ProcessLookupError):
            fcntl.fcntl(reader, fcntl.F_SETOWN, -group)
            fcntl.fcntl(reader, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(reader, fcntl.F_SETFL, os.O_ASYNC)


@contextmanager
def child_in_job(argv: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    job = WindowsJob()
    flags = options.pop("creationflags", 0) | CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP
    with subprocess.Popen(argv, creationflags=flags, **options) as process:
        WINDOWS_JOBS[process] = job
        try:
            job.adopt(process.pid)
            yield process
        finally:
            job.end()
            process.kill()  # If the job could not take it in.


@contextmanager
def child_process(argv: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """A child in a group of its own, which ends with the block. `options` are those of Popen."""
    if sys.platform == "win32":
        with child_in_job(argv, **options) as process:
            yield process
        return
    with ExitStack() as stack:
        reader, writer = os.pipe()
        stack.callback(os.close, writer)
        try:
            lifeline = [reader] if sys.platform == "linux" else []
            process = subprocess.Popen(argv, start_new_session=True, pass_fds=lifeline, **options)
            stack.enter_context(process)
            stack.callback(kill, process)
            kill_when_pipe_closes(reader, process.pid)
        finally:
            os.close(reader)
        yield process


def program_output(
    name: str, args: Sequence[str], cwd: Path | None = None, feed: bytes | IO[bytes] = b""
) -> Iterator[bytes]:
    """What a program prints, as it comes. The program ends when the reader or the call does."""
    call, argv = CALL.get(), [require_program(name), *args]
    env = {k: v for k, v in os.environ.items() if not k.startswith(("FZF_", "RIPGREP_"))}
    env["PATH"] = search_path()
    # Files, unlike pipes, need no thread to keep them from filling up.
    with TemporaryFile() as stdin, TemporaryFile() as stderr:
        if isinstance(feed, bytes):
            stdin.write(feed)
            stdin.seek(0)
            feed = stdin
        streams = {"stdin": feed, "stdout": subprocess.PIPE, "stderr": stderr}
        with (
            child_process(argv, cwd=cwd, env=env, **streams) as process,
            call.on_stop(partial(kill, process)),
        ):
            while process.stdout and (chunk := process.stdout.read(1 << 16)):
                yield chunk
            process.wait()
        call.check()
        stderr.seek(0)
        errors = stderr.read(1 << 20).decode(errors="surrogateescape").strip()
        check_exit(name, process.returncode, errors, cwd)


def check_exit(name: str, status: int, errors: str, cwd: Path | None) -> None:
    """A failure on one file is a warning. Any other failure must not look like no match."""
    no_match = status == 1 and name != "fd" and not errors
    some_files_failed = ONE_FILE_FAILED.search(errors) and not BAD_PATTERN.search(errors)
    if status and not no_match and not (status in (1, 2) and some_files_failed):
        raise ToolError(f"{name} failed: {errors or f'exit status {status}. Try again.'}")
    for line in sorted(filter(ONE_FILE_FAILED.search, errors.splitlines())):
        problem = re.sub(r"^(rg|\[fd error\]):", "", line).strip()
        # The line is not quoted, since an ignore file may be a link to any other.
        problem = re.sub(r"(: line \d+): .*", r"\1: it is no valid glob.", problem)
        warn(f"Skipped {f' {problem}'.replace(' ./', f' {cwd}/').strip()}")


def record_blocks(chunks: Iterable[bytes], end: str = "\0", size: int = 0) -> Iterator[str]:
    """A program's output in runs of whole records, each run at least `size` bytes but the last."""
    pending = bytearray()
    for chunk in chain(chunks, [b""]):
        pending += chunk
        is_due = len(pending) > size or not chunk
        if is_due and (cut := pending.rfind(end.encode(), -len(chunk))) >= 0:
            yield pending[:cut].decode("utf-8", "surrogateescape")
            del pending[: cut + 1]


def split_records(chunks: Iterable[bytes], end: str = "\0") -> Iterator[str]:
    """Cut a program's output into the records that it ends with `end`."""
    return chain.from_iterable(block.split(end) for block in record_blocks(chunks, end))
