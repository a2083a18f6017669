"""Giving a worker many small files in one job, which costs far less than a job for each."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from mcp_personal.containers.input_files import InputFile
from mcp_personal.core.threads import helping_threads
from mcp_personal.library.store.rows import FileVersion
from mcp_personal.system.processes import cores
from mcp_personal.system.workers import WORKERS, JobValue
from mcp_personal.system.workers_child import JobError, JobRequest, keep_alive, value_or_error

MAX_BATCH_FILES = 100
MAX_BATCH_BYTES = 500_000
MIN_BATCHES_PER_CORE = 16  # So that the cores finish together, and a short run has no batches.

TaskItem = TypeVar("TaskItem")
TaskValue = TypeVar("TaskValue")
FileJob = tuple[InputFile, *tuple[Any, ...]]  # A job's arguments.


def file_batches(files: Sequence[FileVersion]) -> Iterator[list[FileVersion]]:
    """The files in their order, cut into batches. A large file is a batch of its own."""
    most = min(MAX_BATCH_FILES, math.ceil(len(files) / (MIN_BATCHES_PER_CORE * cores())))
    batch: list[FileVersion] = []
    size = 0
    for file in files:
        if batch and (len(batch) == most or size + file.size > MAX_BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += file.size
    if batch:
        yield batch


def run_each(job: Callable[..., object], argument_lists: Sequence[FileJob]) -> list[Any]:
    """A job of jobs."""
    outcomes = []
    for arguments in argument_lists:
        keep_alive()
        outcomes.append(value_or_error(JobRequest(job, arguments, math.inf)))
    return outcomes


def run_batch(
    job: Callable[..., JobValue], argument_lists: Sequence[FileJob]
) -> list[JobValue | JobError]:
    """Each job's value or error. After a crash or a hang, each runs alone, to find the culprit."""
    if not argument_lists:
        return []
    try:
        return WORKERS.run(run_each, job, argument_lists, file=argument_lists[-1][0].path)
    except JobError as error:
        if len(argument_lists) == 1:
            return [error]
    return [run_batch(job, [arguments])[0] for arguments in argument_lists]


def map_on_threads(
    task: Callable[[TaskItem], TaskValue], items: Iterable[TaskItem], threads: int
) -> list[TaskValue]:
    """Run tasks on behalf of the current call. Returns or raises once none is running."""

    with helping_threads(threads) as executor:
        return list(executor.map(task, items))
