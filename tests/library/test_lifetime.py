"""Kills, crashes, hangs and neighbours: what each costs, and what is left running."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

import mcp_pdf_library

from helpers import ROOT, command, run_cli, wait_until, write_tree
from library.support import (
    Library,
    Slow,
    counts,
    has_ended,
    pdf,
    places,
    stuck_worker,
    warned,
)

WITH_A_HANG = {"a.pdf": pdf("apple"), "b.pdf": pdf("pear"), "slow.pdf": pdf("plum", Slow())}


@contextmanager
def indexing(library, *words):
    argv = command(mcp_pdf_library, *library.flags, "index", *words)
    with psutil.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()


def contents(library):
    return library.sql(
        """SELECT path, number, label, text FROM files JOIN pages USING (document_id)
        JOIN page_text ON page_text.rowid = id ORDER BY 1, 2"""
    )


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    root = tmp_path_factory.mktemp("clean")
    book = pdf(*[f"leaf {n}\n" + "ink and paper\n" * 30 for n in range(60)])
    files = {f"{n:02}.pdf": book + b"%% %d\n" % n for n in range(24)}
    clean = Library(write_tree(root / "pdfs", files), root / "index")
    clean("index_documents")
    return clean


@pytest.mark.cli
@pytest.mark.slow
def test_a_run_killed_again_and_again_resumes_to_the_same_index(clean, tmp_path):
    library = Library(clean.folder, tmp_path)
    moments = [library.database.exists, *[lambda n=n: library.stored() >= n for n in (1, 4, 8)]]
    for moment in moments:
        with indexing(library) as process:
            wait_until(moment)
            process.kill()
        if library.stored():
            stats = library("get_statistics", thorough=True)
            assert stats["integrity"] == "ok" and stats["pages"] == 60 * stats["documents"]
            assert "interrupted" in warned(library("search", query="leaf"))
    kept = library.stored()
    assert counts(library("index_documents")) == {"indexed": 24 - kept, "skipped": kept}
    assert contents(library) == contents(clean)
    assert not warned(library("search", query="leaf"))


@pytest.mark.cli
@pytest.mark.slow
def test_a_forced_run_that_is_killed_loses_nothing(clean, tmp_path):
    library = Library(clean.folder, shutil.copytree(clean.index, tmp_path / "index"))
    with indexing(library, "--force-reindex") as process:
        wait_until(lambda: library.sql("SELECT max(id) FROM pages")[0][0] > 26 * 60)
        process.kill()
    assert contents(library) == contents(clean)
    assert library("get_statistics", thorough=True)["integrity"] == "ok"


@pytest.mark.mcp
@pytest.mark.slow
def test_two_servers_share_an_index_and_the_work_is_done_once(clean, tmp_path):
    library, reports = Library(clean.folder, tmp_path), []
    with library.serve() as one, library.serve() as two:
        runs = [
            server.start("index_documents", on_progress=lambda *report: reports.append(report))
            for server in (one, two)
        ]
        results = [counts(run.result(timeout=120)) for run in runs]
        assert sorted(results, key=str) == [{"indexed": 24}, {"skipped": 24}]
        assert one("search", query="leaf 7") == two("search", query="leaf 7")
    assert contents(library) == contents(clean)
    assert any(report[:2] == (100, 100) and "24/24 files" in report[2] for report in reports)


@pytest.mark.mcp
@pytest.mark.slow
def test_search_works_during_a_run_and_cancelling_ends_the_workers(library):
    write_tree(library.folder, WITH_A_HANG)
    reports = []
    with library.serve() as session:
        run = session.start("index_documents")
        stuck_worker(session.process)
        wait_until(lambda: library.stored() == 2)
        result = session("search", query="apple")
        assert places(result) == [("a.pdf", 1)] and "under way" in warned(result)
        second = session.start("index_documents", on_progress=lambda *r: reports.append(r[2]))
        wait_until(lambda: "Waiting for another run on this index" in reports)
        second.cancel()
        run.cancel()
        wait_until(lambda: not session.process.children())
        (library.folder / "slow.pdf").unlink()
        assert counts(session("index_documents")) == {"skipped": 2}
        assert not session.process.children()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
@pytest.mark.cli
@pytest.mark.slow
def test_no_worker_outlives_its_server(library, number, monkeypatch):
    if sys.platform != "linux":  # There, only its watchdog ends a stuck orphan.
        monkeypatch.setenv("MCP_PAGE_TIMEOUT", "5")
    write_tree(library.folder, WITH_A_HANG)
    with indexing(library) as process:
        stuck_worker(process)
        workers = process.children()
        process.send_signal(number)
        wait_until(lambda: all(map(has_ended, [process, *workers])))
        assert process.communicate() == (b"", b"")
    assert library("get_statistics")["failures"] == 0


@pytest.mark.cli
@pytest.mark.slow
def test_a_crash_costs_one_file_which_is_tried_again(library):
    write_tree(library.folder, WITH_A_HANG | {"z.pdf": pdf("fig")})
    for others in ({"indexed": 3}, {"skipped": 3}):
        with indexing(library) as process:
            stuck_worker(process).send_signal(signal.SIGSEGV)
            result = json.loads(process.communicate()[0])
        assert counts(result) == others | {"errors": 1}
        assert "slow.pdf: The file's reader crashed" in result["details"][0]["error"]
    assert library.found("plum") == []


@pytest.mark.cli
@pytest.mark.slow
def test_a_hang_costs_one_file_and_only_once(library):
    write_tree(library.folder, WITH_A_HANG)
    done = run_cli(mcp_pdf_library, *library.flags, "index", env={"MCP_PAGE_TIMEOUT": 3})
    result = json.loads(done.stdout)
    assert counts(result) == {"indexed": 2, "errors": 1}
    assert "over 3 s. Raise MCP_PAGE_TIMEOUT" in result["details"][0]["error"]
    assert counts(library("index_documents")) == {"skipped": 3}


@pytest.mark.cli
def test_a_failed_second_reading_keeps_the_first(library):
    write_tree(library.folder, {"a.pdf": pdf("apple")})
    library("index_documents")
    words = [*library.flags, "index", "--force-reindex"]
    done = run_cli(mcp_pdf_library, *words, env={"MCP_PAGE_TIMEOUT": 0.02})  # Too short to load.
    assert counts(json.loads(done.stdout)) == {"errors": 1}
    assert library.found("apple") == [("a.pdf", 1)]


@pytest.mark.skipif(sys.platform != "linux", reason="reads a process's memory maps")
@pytest.mark.cli
@pytest.mark.slow
def test_a_file_that_changes_while_it_is_read_is_not_stored(library):
    path = write_tree(library.folder, {"a.pdf": pdf("draft", Slow(5))}) / "a.pdf"
    with indexing(library) as process:

        def reader():
            """A worker that has loaded MuPDF, and so has hashed the file."""
            return [w for w in process.children() if "mupdf" in str(w.memory_maps())]

        wait_until(reader)
        process.suspend()
        os.replace(write_tree(library.index, {"new": pdf("final")}) / "new", path)
        process.resume()
        result = json.loads(process.communicate()[0])
    assert "changed while it was read" in result["details"][0]["error"]
    assert library.stored() == 0
    assert counts(library("index_documents")) == {"indexed": 1}
    assert library.found("final") == [("a.pdf", 1)]


@pytest.mark.cli
def test_workers_start_from_a_lone_copy_and_from_an_unguarded_import(library, tmp_path):
    write_tree(library.folder, {"a.pdf": pdf("apple")})
    alone = tmp_path / "alone"
    alone.mkdir()
    shutil.copy(ROOT / "mcp_pdf_library.py", alone / "renamed.py")
    shutil.copy(ROOT / "mcp_pdf_library.py", alone / "my library")
    entry_point = "import renamed, os; os.chdir(os.sep); renamed.main()"
    for start in (["my library"], ["-c", entry_point]):
        argv = [sys.executable, *start, *library.flags, "index", "--force-reindex"]
        done = subprocess.run(argv, cwd=alone, capture_output=True, check=True)
        assert counts(json.loads(done.stdout)) == {"indexed": 1} and not done.stderr


@pytest.mark.cli
def test_an_interrupted_forced_run_is_completed_by_the_next(library):
    write_tree(library.folder, {"a.pdf": pdf("apple"), "b.pdf": pdf("pear")})
    library("index_documents")
    words = [*library.flags, "index", "--force-reindex"]
    assert run_cli(mcp_pdf_library, *words, env={"MCP_PAGE_TIMEOUT": "bad"}).returncode == 1
    assert counts(library("index_documents")) == {"indexed": 2}
    assert counts(library("index_documents")) == {"skipped": 2}
