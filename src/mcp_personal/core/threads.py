"""Threads that share the current call's deadline and warnings."""

from concurrent.futures import ThreadPoolExecutor

from mcp_personal.core.calls import CALL


def helping_threads(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, initializer=CALL.set, initargs=(CALL.get(),))
