"""The pool of processes in which parsers run, so that a crash or a hang costs one job alone.

A job is a top-level function. It travels by name, and its arguments and value by pickle.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from contextvars import copy_context
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from mcp_personal.core.calls import CALL
from mcp_personal.core.settings import Setting
from mcp_personal.system.own_code import own_code_command, own_code_environment
from mcp_personal.system.processes import child_process, cores, kill
from mcp_personal.system.workers_child import (
    WATCHDOG_STATUS,
    WORKER_MB,
    JobError,
    JobReply,
    JobRequest,
    memory_advice,
    serve_jobs,
)

PAGE_DEADLINE = Setting("MCP_PAGE_TIMEOUT", 120)
WORKER_IDLE_SECONDS = Setting("MCP_WORKER_IDLE_SECONDS", 300)
SPARE_WORKERS = 4  # Beyond one a core, so that slow jobs do not hold up other calls.
SPARE_WORKER_DELAY = 0.3  # A job waits so many seconds for a busy worker before a spare starts.
DYING_SECONDS = 2

JobValue = TypeVar("JobValue")


def crash_message(status: int) -> str:
    if sys.platform != "win32" and status == -signal.SIGKILL:
        return "The file's reader was killed, perhaps for lack of memory. Try again."
    crashed = f"The file's reader crashed (exit status {status})."
    if status == -signal.SIGABRT:  # As Rust and C libraries end when they get no more memory.
        return f"{crashed} The file may be damaged, or need more memory. {memory_advice()}"
    return f"{crashed} The file may be damaged."


class Worker:
    """One process, which runs one job at a time."""

    def __init__(self) -> None:
        environment = own_code_environment() | {
            WORKER_MB.variable: str(WORKER_MB.read()),  # A bad value fails here, with its message.
            "OMP_THREAD_LIMIT": "1",  # For Tesseract: the other cores have workers of their own.
        }
        self.lifetime = ExitStack()
        self.process = self.lifetime.enter_context(
            child_process(
                own_code_command(serve_jobs),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment,
            )
        )
        self.file: Path | None = None  # The last job's, which the process may still have open.
        self.idle_since = 0.0

    def exchange(self, request: JobRequest) -> JobReply | None:
        """The reply to a request, or None if the process died."""
        assert self.process.stdin and self.process.stdout
        message = pickle.dumps(request)
        try:
            self.process.stdin.write(message)
            self.process.stdin.flush()
            reply: JobReply = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        return reply

    def run(self, job: Callable[..., object], arguments: tuple[object, ...], limit: Setting) -> Any:
        """The job's value, or its JobError."""
        call, seconds, started = CALL.get(), limit.read(), time.monotonic()
        with call.on_stop(partial(kill, self.process)):
            reply = self.exchange(JobRequest(job, arguments, seconds))
        call.check()
        if reply:
            call.warnings.update(reply.warnings)
            if reply.retires:
                kill(self.process)
            elif reply.locks_files:  # Interrupts also run when the call ends.
                call.interrupts.append(partial(WORKERS.end_idle, lambda worker: worker is self))
            return reply.value
        with suppress(subprocess.TimeoutExpired):  # Let it end by itself, to learn how it did.
            self.process.wait(DYING_SECONDS)
        kill(self.process)
        status = self.process.returncode
        if status == WATCHDOG_STATUS and time.monotonic() - started >= seconds:
            return JobError(f"Reading took over {seconds:g} s. Raise {limit.variable}.", "timeout")
        return JobError(crash_message(status), "crashed")

    def is_alive(self) -> bool:
        return self.process.poll() is None

    def end(self) -> None:
        with suppress(OSError):  # From a request that could not be flushed.
            self.lifetime.close()


class WorkerPool:
    """Workers start when needed, and serve call after call until they have long been idle."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.changed = threading.Condition()
        self.idle: list[Worker] = []  # The one that worked last comes last.
        self.busy_count = 0
        self.has_reaper = False

    def run(
        self,
        job: Callable[..., JobValue],
        *arguments: object,
        file: Path | None = None,
        limit: Setting = PAGE_DEADLINE,
    ) -> JobValue:
        """Run one job, if possible in the worker that has `file` open. Raises its JobError."""
        outcome = self.attempt(job, arguments, limit, file)
        if isinstance(outcome, JobError):
            raise outcome
        return outcome

    def map(
        self,
        job: Callable[..., JobValue],
        argument_lists: Iterable[tuple[Any, ...]],
        limit: Setting = PAGE_DEADLINE,
    ) -> Iterator[tuple[tuple[Any, ...], JobValue | JobError]]:
        """Run a job many times on all cores. Yields arguments and outcome, as each one ends."""
        from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

        threads, waiting = ThreadPoolExecutor(cores()), iter(argument_lists)
        begun: dict[Future[JobValue | JobError], tuple[Any, ...]] = {}
        try:
            while True:
                for arguments in islice(waiting, 2 * cores() - len(begun)):
                    attempt = partial(self.attempt, job, arguments, limit)
                    begun[threads.submit(copy_context().run, attempt)] = arguments
                if not begun:
                    return
                for future in wait(begun, return_when=FIRST_COMPLETED).done:
                    yield begun.pop(future), future.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def attempt(
        self,
        job: Callable[..., JobValue],
        arguments: tuple[object, ...],
        limit: Setting,
        file: Path | None = None,
    ) -> JobValue | JobError:
        """A job's outcome. Without `file`, the job's first argument tells which file it reads."""
        if not file and arguments:
            first = getattr(arguments[0], "path", arguments[0])
            file = first if isinstance(first, Path) else None
        idle_seconds = WORKER_IDLE_SECONDS.read()
        worker = self.take(file)
        try:
            worker = worker or Worker()
            worker.file = file or worker.file
            outcome: JobValue | JobError = worker.run(job, arguments, limit)
        except BaseException:
            if worker:
                worker.end()  # It may be in the middle of a job.
            raise
        finally:
            self.put_back(worker, idle_seconds)
        return outcome

    def take(self, file: Path | None) -> Worker | None:
        """Wait for an idle worker, or for room to start one, which None stands for."""
        spare_time = time.monotonic() + SPARE_WORKER_DELAY
        with self.changed:
            while True:
                CALL.get().check()
                self.end_idle(lambda worker: not worker.is_alive())
                spares = SPARE_WORKERS if time.monotonic() > spare_time else 0
                if self.idle or self.busy_count < cores() + spares:
                    break
                self.changed.wait(SPARE_WORKER_DELAY / 3)
            self.busy_count += 1
            if not self.idle:
                return None
            with_file = [worker for worker in self.idle if file and worker.file == file]
            # Else the one that worked longest ago, whose document is the least likely to be missed.
            chosen = with_file[-1] if with_file else self.idle[0]
            self.idle.remove(chosen)
            return chosen

    def put_back(self, worker: Worker | None, idle_seconds: float) -> None:
        with self.changed:
            self.busy_count -= 1
            self.changed.notify()
            if worker and not worker.is_alive():
                worker.end()
            elif worker:
                worker.idle_since = time.monotonic()
                self.idle.append(worker)
                if not self.has_reaper:
                    self.has_reaper = True
                    threading.Thread(target=self.reap, args=[idle_seconds], daemon=True).start()

    def reap(self, idle_seconds: float) -> None:
        """End each worker that has been idle for so long, until none is idle."""
        while True:
            with self.changed:
                self.end_idle(lambda worker: worker.idle_since + idle_seconds <= time.monotonic())
                if not self.idle:
                    self.has_reaper = False
                    return
                next_end = self.idle[0].idle_since + idle_seconds
            time.sleep(max(0, next_end - time.monotonic()))

    def end_idle(self, is_due: Callable[[Worker], bool] = lambda worker: True) -> None:
        with self.changed:
            for worker in list(filter(is_due, self.idle)):
                self.idle.remove(worker)
                worker.end()


WORKERS = WorkerPool()
atexit.register(WORKERS.end_idle)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=WORKERS.reset)
