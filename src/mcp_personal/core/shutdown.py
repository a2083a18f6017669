"""Ending the process, so that no child runs on and no write is left half done."""

import os
import signal
import threading
import time
from typing import NoReturn

from mcp_personal.core.calls import RUNNING, SHUTTING_DOWN

UNWIND_SECONDS = 10


def shut_down(status: int) -> NoReturn:
    """Stop every call, give each time to roll back, and exit without flushing a stray `print`."""
    SHUTTING_DOWN.set()
    deadline = time.monotonic() + UNWIND_SECONDS
    for call in RUNNING.copy():
        call.stop()
    while RUNNING and time.monotonic() < deadline:
        time.sleep(0.005)
    os._exit(status)


def shut_down_on_signals() -> None:
    def handle(number: int, _: object) -> None:
        # A command's call runs on this very thread, and must go on in order to unwind.
        threading.Thread(target=shut_down, args=[128 + number]).start()

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP.
        if number and not (name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):
            signal.signal(number, handle)
