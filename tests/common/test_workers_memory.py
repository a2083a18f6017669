"""A parser that wants too much memory costs one job."""

import os

import pytest

from mcp_personal.core.calls import Call, running
from mcp_personal.system.workers import WorkerPool
from mcp_personal.system.workers_child import JobError

pytestmark = pytest.mark.simple


def take(megabytes):
    """A job that fills so much memory, and returns its worker's id."""
    return len(b"x" * (megabytes * 10**6 + 1)) and os.getpid()


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setenv("MCP_WORKER_MB", "700")
    pool = WorkerPool()
    with running(Call()):
        yield pool
    pool.end_idle()


def test_a_job_over_the_cap_fails_and_a_large_one_gives_its_memory_back(pool):
    with pytest.raises(JobError, match=r"ran out of memory.*MCP_WORKER_MB from 700"):
        pool.run(take, 800)
    first = pool.run(take, 1)
    assert pool.run(take, 450) == first
    assert pool.idle == [] and pool.run(take, 1) != first
