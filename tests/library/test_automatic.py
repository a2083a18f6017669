"""Indexing that nobody asks for, and OCR that goes on where it stopped."""

import subprocess

import pytest

import mcp_pdf_library

from helpers import command, serve, wait_until, write_tree
from library.support import Scan, Slow, counts, pdf, places, stuck_worker, warned


@pytest.mark.mcp
def test_a_server_follows_its_files(library):
    write_tree(library.folder, {"a.pdf": pdf("apple")})
    with library.serve("--auto-index", env={"MCP_LIBRARY_RESCAN_SECONDS": 0.05}) as session:

        def finds(query, expected):
            result = session("search", query=query)
            return (
                "error" not in result
                and places(result) == expected
                and "under way" not in warned(result)
            )

        wait_until(lambda: library.database.exists() and library.stored())  # With no call made.
        wait_until(lambda: finds("apple", [("a.pdf", 1)]))
        (library.folder / "a.pdf").unlink()
        write_tree(library.folder, {"new/b.pdf": pdf("pear")})
        wait_until(lambda: finds("pear", [("b.pdf", 1)]) and finds("apple", []))
        library.folder.rename(library.folder.with_name("away"))
        wait_until(lambda: "Cannot read" in warned(session("search", query="pear")))
        assert finds("pear", [("b.pdf", 1)])


@pytest.mark.mcp
@pytest.mark.slow
def test_a_search_meanwhile_says_how_far_indexing_is(library):
    write_tree(library.folder, {"a.pdf": pdf("apple"), "slow.pdf": pdf(Slow())})
    with library.serve("--auto-index") as session:
        wait_until(lambda: "1/2 files" in warned(session("search", query="apple")))
        result = session("search", query="apple")
        assert places(result) == [("a.pdf", 1)] and "% done" in warned(result)


@pytest.mark.mcp
@pytest.mark.slow
def test_a_killed_reader_is_tried_again_but_not_for_ever(library):
    write_tree(library.folder, {"slow.pdf": pdf(Slow())})
    with library.serve("--auto-index", env={"MCP_LIBRARY_RESCAN_SECONDS": 0.05}) as session:
        for tries in range(1, mcp_pdf_library.MAX_AUTOMATIC_TRIES + 1):
            stuck_worker(session.process).kill()
            wait_until(lambda n=tries: library.sql("SELECT failures FROM documents") == [(n,)])
        write_tree(library.folder, {"a.pdf": pdf("apple")})  # This run would hang on a fourth try.
        wait_until(lambda: library.stored() == 2)
        wait_until(lambda: "under way" not in warned(session("search", query="apple")))
        (failed,) = session("list_documents", status="error")["documents"]
        assert "killed" in failed["error"] and "damaged" not in failed["error"]


@pytest.mark.cli
def test_a_command_indexes_first_and_takes_a_bare_config_file(library):
    write_tree(
        library.folder, {"a.pdf": pdf("apple"), "my.yaml": "library_paths: .\nauto_index: true"}
    )
    argv = command(mcp_pdf_library, library.folder / "my.yaml", "search", "apple")
    assert b"a.pdf" in subprocess.check_output(argv)


@pytest.mark.mcp
def test_a_server_without_a_library_still_serves():
    with serve(mcp_pdf_library, "--auto-index", "--file-types=all", "--semantic=true") as session:
        assert "No library is set" in session("search", query="apple")["error"]


@pytest.mark.cli
@pytest.mark.slow
@pytest.mark.needs("tesseract")
def test_ocr_goes_on_from_the_pages_that_a_killed_run_read(library):
    write_tree(library.folder, {"a.pdf": pdf("typed")})
    library("index_documents")
    write_tree(
        library.folder, {"scan.pdf": pdf(*[Scan(f"Seven jars, lot {n}") for n in range(30)])}
    )
    with subprocess.Popen(command(mcp_pdf_library, *library.flags, "--ocr", "index")) as process:
        wait_until(lambda: library.sql("SELECT page FROM ocr_pages"))
        process.kill()
    library.sql("UPDATE ocr_pages SET page = replace(page, 'jars', 'earlier')")
    kept = len(library.sql("SELECT page FROM ocr_pages"))
    assert counts(library("index_documents", ocr=True)) == {"indexed": 1, "skipped": 1}
    totals = [library("search", query=word)["total_results"] for word in ("earlier", "jars")]
    assert totals == [kept, 30 - kept] and library.sql("SELECT page FROM ocr_pages") == []
