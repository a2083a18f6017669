"""What a crash or a hang costs, and how long workers live."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import mcp_fuzzy_search
from mcp_personal.core.calls import Call, running, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.settings import Setting
from mcp_personal.system.processes import cores
from mcp_personal.system.workers import WorkerPool
from mcp_personal.system.workers_child import JobError, keep_alive

from helpers import command, run_cli, serve, wait_until
from pdf.pages import endless, spelt, typed, write_pages


def act(deed):
    """A job that does what it is told, and else returns its worker's id."""
    if deed == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if deed == "hang":
        time.sleep(600)
    for _ in range(15 if deed == "plod" else 0):
        time.sleep(0.2)
        keep_alive()
    if isinstance(deed, Exception):
        raise deed
    if deed == "talk":
        print("noise")
        warn("a warning")
    return os.getpid()


def meet(folder, count):
    """A job that ends only once `count` workers are in it."""
    Path(folder, str(os.getpid())).touch()
    wait_until(lambda: len(os.listdir(folder)) >= count)


@pytest.fixture(scope="module")
def pool():
    workers = WorkerPool()
    yield workers
    workers.end_idle()


@pytest.fixture
def current_call():
    with running(call := Call()):
        yield call


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def reader_of(server, file):
    """The worker that has a file open, once there is one."""

    def readers():
        with suppress(psutil.Error):
            return [w for w in server.children() if str(file) in [f.path for f in w.open_files()]]

    return wait_until(readers)[0]


@pytest.mark.simple
def test_each_failure_is_its_own_jobs_and_names_its_cause(pool, current_call):
    causes = {
        "crash": "crashed",
        ToolError("Get a new copy."): "refused",
        FileNotFoundError(2, "Gone", "a.pdf"): "unreadable",
        ImportError("pymupdf"): "unavailable",
        KeyError("x"): "failed",
    }
    deeds = [*causes, "talk", "rest"]
    outcomes = {deed: value for (deed,), value in pool.map(act, ((deed,) for deed in deeds))}
    assert {deed: outcomes[deed].cause for deed in causes} == causes
    assert isinstance(outcomes["talk"], int) and isinstance(outcomes["rest"], int)
    assert list(current_call.warnings) == ["a warning"]


@pytest.mark.simple
@pytest.mark.slow
def test_a_hang_times_out_but_a_long_job_that_advances_does_not(pool, current_call):
    outcomes = dict(pool.map(act, [("hang",), ("plod",)], Setting("MCP_TEST_TIMEOUT", 2)))
    assert outcomes["hang",].cause == "timeout" and "MCP_TEST_TIMEOUT" in str(outcomes["hang",])
    assert not isinstance(outcomes["plod",], JobError)


@pytest.mark.simple
def test_every_core_works_and_a_file_returns_to_its_worker(pool, current_call, tmp_path):
    assert {value for _, value in pool.map(meet, [(tmp_path, cores())] * cores())} == {None}
    files = [Path(f"{number}.pdf") for number in range(min(2, cores()))]
    first = [pool.run(act, "rest", file=file) for file in files]
    again = [pool.run(act, "rest", file=file) for file in reversed(files)]
    assert len(set(first)) == len(files) and again == first[::-1]


@pytest.mark.simple
def test_a_worker_that_died_while_idle_costs_nothing(pool, current_call):
    worker = psutil.Process(pool.run(act, "rest", file=Path("a.pdf")))
    worker.kill()
    wait_until(lambda: has_ended(worker))
    assert pool.run(act, "rest", file=Path("a.pdf")) != worker.pid


@pytest.mark.simple
@pytest.mark.slow
def test_an_idle_worker_ends(current_call, monkeypatch):
    monkeypatch.setenv("MCP_WORKER_IDLE_SECONDS", "0.1")
    pool = WorkerPool()
    for _ in range(2):
        worker = pool.run(act, "rest")
        wait_until(lambda worker=worker: not psutil.pid_exists(worker))


@pytest.mark.mcp
def test_a_crash_a_hang_or_a_cancel_costs_that_call_alone(tmp_path, manual):
    files = [write_pages(tmp_path / f"{n}.pdf", endless) for n in range(2)]
    with serve(mcp_fuzzy_search) as session:
        crashing, cancelled = (session.start("render_page", file=f, page="1") for f in files)
        workers = [reader_of(session.process, file) for file in files]
        assert session("get_pdf_page_count", file=manual) == {"page_count": 10}
        cancelled.cancel()
        wait_until(lambda: has_ended(workers[1]))
        while not crashing.done():  # Its first job may have been in another worker.
            with suppress(psutil.Error):
                for worker in session.process.children():
                    if worker.status() == psutil.STATUS_RUNNING:
                        worker.send_signal(signal.SIGSEGV)
            time.sleep(0.05)
        assert "crashed" in crashing.result()["error"]
        assert session("get_pdf_page_count", file=manual) == {"page_count": 10}


@pytest.mark.mcp
@pytest.mark.slow
def test_at_the_deadline_the_finished_pages_are_returned(paint):
    file = paint(typed("first"), endless, typed("third"))
    with serve(mcp_fuzzy_search, env={"MCP_SEARCH_TIMEOUT": 5}) as call:
        result = call("extract_pdf_pages", file=file, pages="all")
        assert (result["pages_extracted"], result["remaining_pages"]) == ([0], "2-3")
        assert "Stopped at physical page 2: Timed out after 5 s" in result["warnings"][0]
        assert "page 2: Timed out" in call("extract_pdf_pages", file=file, pages="2-3")["error"]
        assert "third" in call("extract_pdf_pages", file=file, pages="3")["content"]


@pytest.mark.cli
def test_a_command_gives_up_on_a_page_that_hangs(paint):
    done = run_cli(mcp_fuzzy_search, "extract-pdf", paint(endless), 1, env={"MCP_PAGE_TIMEOUT": 1})
    assert done.returncode == 1 and "over 1 s. Raise MCP_PAGE_TIMEOUT" in done.stdout


@pytest.mark.simple
def test_every_pdf_tool_has_the_deadline():
    tools = mcp_fuzzy_search.server.tools
    deadlines = [tools[name].deadline for name in tools if "pdf" in name or name == "render_page"]
    assert [deadline.variable for deadline in deadlines] == ["MCP_SEARCH_TIMEOUT"] * 5


@pytest.mark.cli
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_no_worker_outlives_its_server(paint, number, monkeypatch):
    if sys.platform != "linux":  # There, only its watchdog ends a stuck orphan.
        monkeypatch.setenv("MCP_PAGE_TIMEOUT", "5")
    file = paint(endless)
    argv = command(mcp_fuzzy_search, "extract-pdf", file, 1)
    with psutil.Popen(argv, stdout=subprocess.DEVNULL) as server:
        worker = reader_of(server, file)
        spent = worker.cpu_times().user
        wait_until(lambda: worker.cpu_times().user > spent + 0.1)  # It is inside the page.
        server.send_signal(number)
        wait_until(lambda: has_ended(worker))


@pytest.mark.mcp
def test_the_open_document_is_dropped_when_its_file_changes(mcp, paint):
    for word in ("draft", "final"):
        file = paint(typed(word))
        os.utime(file, (0, 0))
        assert mcp("extract_pdf_pages", file=file, pages="1")["content"].endswith(word)


@pytest.mark.mcp
def test_a_pdf_is_never_read_with_the_character_map_of_an_earlier_one(mcp, tmp_path):
    """MuPDF mixes them up only now and then, as their addresses fall."""
    texts = [letter * 2 + " page" for letter in "abcdefghijklmnopqrstuvwxyz"]
    files = {text: write_pages(tmp_path / f"{text}.pdf", spelt(text)) for text in texts}
    for text in random.Random(1).choices(texts, k=200):
        result = mcp("extract_pdf_pages", file=files[text], pages="1", format="plain")
        assert result["content"].endswith(text)
