"""One running call: its budget, warnings and attachments, and the means to stop it."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import islice
from typing import BinaryIO, NamedTuple

from mcp_personal.core.errors import ToolError
from mcp_personal.core.settings import Setting
from mcp_personal.core.standard_output import write_output
from mcp_personal.core.text import Result, brief, encode

MAX_WARNINGS = 20
PAGING_KEYS_CHARS = 80


class Attachment(NamedTuple):
    """An image that goes to an MCP client beside the result."""

    mime_type: str
    data: bytes


@dataclass(eq=False)
class Call:
    progress: Callable[[float, float | None, str], object] = lambda done, total, message: None
    budget: float = math.inf
    served: bool = False  # It came over MCP, so the process outlives it.
    began: float = field(default_factory=time.perf_counter)
    as_text: bool = False  # The reply will be plain text, not JSON.
    stdout: BinaryIO | None = None  # Only a command has one, and not with --json.
    streamed: bool = False
    warnings: dict[str, None] = field(default_factory=dict)
    attachments: list[Attachment] = field(default_factory=list)
    timer: threading.Timer | None = None
    interrupts: list[Callable[[], object]] = field(default_factory=list)
    stopped: str = ""  # Why, once it is.

    def stop(self, reason: str = "The call was cancelled.") -> None:
        """Stop the call, from any thread."""
        self.stopped = self.stopped or reason
        for interrupt in self.interrupts.copy():
            interrupt()

    def check(self) -> None:
        if self.stopped:
            raise ToolError(self.stopped)

    @contextmanager
    def on_stop(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Have `stop` call `interrupt`, to end blocking work that cannot poll `check`."""
        self.interrupts.append(interrupt)
        try:
            self.check()
            yield
        finally:
            self.interrupts.remove(interrupt)

    def stream(self, text: str) -> None:
        """Print part of a command's output now. It then has no deadline, and prints no result."""
        assert self.stdout
        self.streamed = True
        if self.timer:  # An export takes as long as its reader does.
            self.timer.cancel()
        write_output(self.stdout, text.encode(errors="replace"))

    def shown_warnings(self) -> list[str]:
        shown = [brief(warning, 500) for warning in islice(self.warnings, MAX_WARNINGS)]
        rest = len(self.warnings) - len(shown)
        return [*shown, f"... and {rest} more warnings."] if rest else shown

    def room(self, fields: Result) -> float:
        """How many characters the reply has left beside `fields`, warnings and paging keys."""
        return self.budget - len(encode([fields, self.shown_warnings()])) - PAGING_KEYS_CHARS


CALL: ContextVar[Call] = ContextVar("call")
RUNNING: set[Call] = set()
SHUTTING_DOWN = threading.Event()


def warn(message: str) -> None:
    CALL.get().warnings[message] = None


@contextmanager
def running(call: Call) -> Iterator[None]:
    """Make `call` the current call, and leave nothing of it running afterwards."""
    token = CALL.set(call)
    RUNNING.add(call)
    if SHUTTING_DOWN.is_set():
        call.stop()
    try:
        yield
    finally:
        call.stop()
        RUNNING.discard(call)
        CALL.reset(token)


@contextmanager
def time_limit(deadline: Setting) -> Iterator[None]:
    seconds = deadline.read()
    reason = f"Timed out after {seconds:g} s. Ask for less, or raise {deadline.variable}."
    call = CALL.get()
    call.timer = timer = threading.Timer(seconds, call.stop, [reason])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
