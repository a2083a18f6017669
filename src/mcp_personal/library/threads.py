"""Doing one task for many items at once, on behalf of the current call."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import TypeVar

TaskItem = TypeVar("TaskItem")


def run_on_threads(
    task: Callable[[TaskItem], object], items: Sequence[TaskItem], threads: int
) -> None:
    """Returns once no task is running. After a failure, none is begun and the failure is raised."""
    waiting, failures = iter(items), list[BaseException]()

    def work() -> None:
        try:
            for item in waiting:
                task(item)
        except BaseException as error:
            failures.append(error)
            deque(waiting, maxlen=0)

    count = min(threads, len(items)) - 1
    others = [threading.Thread(target=copy_context().run, args=[work]) for _ in range(count)]
    for thread in others:
        thread.start()
    work()
    for thread in others:
        thread.join()
    if failures:
        raise failures[0]
