"""Worker processes, and the threads that feed them."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.library.store import FileVersion
from mcp_personal.library.worker_jobs import PAGE_DEADLINE, SCRIPT, WORKER_FLAG
from mcp_personal.system.processes import cores

if TYPE_CHECKING:
    from concurrent.futures import Executor


Item = TypeVar("Item")


@dataclass
class FileError(Exception):
    """One file cannot be indexed. With `retry`, the cause may pass while the file stays as is."""

    reason: str
    retry: bool = True


def thread_pool(size: int) -> "Executor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(size, initializer=CALL.set, initargs=(CALL.get(),))


def run_on_threads(
    threads: "Executor", task: Callable[[Item], object], items: Sequence[Item]
) -> None:
    """Run a task for each item, on all of a pool's threads. After a failure, no more are begun."""
    pending = iter(items)

    def drain() -> None:
        try:
            for item in pending:
                task(item)
        finally:
            deque(pending, maxlen=0)

    lanes = [threads.submit(drain) for _ in range(min(len(items), cores() + 1))]
    if failures := [error for lane in lanes if (error := lane.exception())]:
        raise failures[0]


class WorkerPool:
    """One thread for each core, each with a worker process that starts when it is needed."""

    def __init__(self) -> None:
        self.timeout = PAGE_DEADLINE.read()
        self.threads = thread_pool(cores())
        self.workers: dict[int, subprocess.Popen[bytes]] = {}
        self.stopped = False

    def stop(self) -> None:
        self.stopped = True
        for worker in self.workers.copy().values():
            worker.kill()

    def close(self) -> None:
        self.stop()
        self.threads.shutdown()
        for thread in list(self.workers):
            self.reap(thread)

    def reap(self, thread: int) -> int:
        worker = self.workers.pop(thread)
        worker.kill()
        worker.communicate()
        return worker.returncode

    def check(self) -> None:
        if self.stopped:
            raise ToolError("Indexing was stopped. Call index_documents to resume.")

    def own_worker(self) -> subprocess.Popen[bytes]:
        self.check()
        thread = threading.get_ident()
        if thread in self.workers and self.workers[thread].poll() is not None:
            self.reap(thread)
        if thread not in self.workers:
            self.workers[thread] = subprocess.Popen(
                [sys.executable, "-P", SCRIPT, WORKER_FLAG],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # Tesseract: the cores are taken.
                start_new_session=True,  # Ctrl-C must not look like a crash.
            )
            self.check()
        return self.workers[thread]

    def exchange(self, job: Callable[..., object], file: FileVersion, *arguments: object) -> Any:
        """Run a job in this thread's worker."""
        worker, line = self.own_worker(), b""
        assert worker.stdin and worker.stdout
        with suppress(BrokenPipeError):
            request = json.dumps([job.__name__, file.name, file.stamp, *arguments])
            worker.stdin.write(f"{request}\n".encode())
            worker.stdin.flush()
            line = worker.stdout.readline()
        self.check()
        if not line.endswith(b"\n"):
            raise self.cause_of_death()
        reply = json.loads(line)
        if "error" in reply:
            raise FileError(reply["error"], reply["retry"])
        return reply["value"]

    def cause_of_death(self) -> FileError:
        status = self.reap(threading.get_ident())
        if sys.platform != "win32" and status == -signal.SIGALRM:
            return FileError(
                f"A page took over {self.timeout:g} s. Raise {PAGE_DEADLINE.variable}.",
                retry=False,
            )
        return FileError(f"The PDF reader crashed on the file (exit status {status}).")

    def ask(self, job: Callable[..., object], file: FileVersion) -> Any:
        return self.threads.submit(self.exchange, job, file).result()
