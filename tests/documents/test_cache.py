"""The cache makes a search faster, and nothing that happens to it changes an answer."""

import os
import shutil
import threading
from contextlib import ExitStack, suppress
from functools import partial

import pytest

import mcp_fuzzy_search

from documents import samples
from helpers import call_function, serve, write_tree

FILES = 40


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A cache of the test's own, for the functions and for servers that it starts."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/mcp-personal/documents"


def write_folder(folder):
    text = "zebra\n" + "a line that fills the cache\n" * 400
    return write_tree(folder, {f"{number}.txt": text for number in range(FILES)})


def zebras(call, folder):
    return call("fuzzy_search_documents", fuzzy_filter="'zebra", path=folder, limit=0)


def assert_whole(result):
    assert result.keys() == {"matches"} and len(result["matches"]) == FILES


def files_in(folder):
    return [os.path.join(root, name) for root, _, names in os.walk(folder) for name in names]


def test_a_changed_document_is_read_again(found, tmp_path):
    file = samples.write_pdf(tmp_path / "a.pdf", ["zebra"])
    assert found("zebra", file)
    samples.write_pdf(file, ["okapi"])
    assert found("okapi", file) and not found("zebra", file)


def test_an_unchanged_document_is_not_read_again(found, tmp_path):
    file = samples.write_pdf(tmp_path / "a.pdf", ["zebra"])
    before, status = found("zebra", file), file.stat()
    file.write_bytes(b"x" * status.st_size)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert found("zebra", file) == before == [str(file)]


@pytest.mark.simple
def test_what_was_used_longest_ago_is_dropped(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("MCP_DOCUMENT_CACHE_MB", "0.25")
    write_tree(cache, {"an entry of version 1.0/text": "old"})
    write_tree(tmp_path, {f"{name}.txt": f"{name}\n" * 50_000 for name in "abc"})
    for name in "abac":
        for entry in cache.iterdir():  # A file system's clock may be coarser than a search.
            os.utime(entry, (entry.stat().st_mtime - 10,) * 2)
        zebras(call_function, tmp_path / f"{name}.txt")
    assert sorted(entry.read_text()[-2] for entry in cache.iterdir()) == ["a", "c"]


@pytest.mark.simple
def test_entries_that_were_deleted_emptied_or_cut_are_read_again(cache, tmp_path):
    folder = write_folder(tmp_path / "texts")
    assert_whole(zebras(call_function, folder))
    for spoil in (os.remove, partial(os.truncate, length=0), partial(os.truncate, length=70)):
        assert files_in(cache)
        for file in files_in(cache):
            spoil(file)
        assert_whole(zebras(call_function, folder))


@pytest.mark.simple
def test_a_cache_that_cannot_be_written_is_warned_of(cache, tmp_path):
    write_tree(cache.parent, {cache.name: "a file in the folder's place"})
    result = zebras(call_function, write_folder(tmp_path / "texts"))
    (warning,) = result["warnings"]
    assert len(result["matches"]) == FILES and "Cannot write to the cache" in warning


@pytest.mark.mcp
@pytest.mark.slow
def test_concurrent_first_searches_agree(mcp, manual, tmp_path):
    for number in range(4):
        shutil.copy(manual, tmp_path / f"{number}.pdf")
    with serve(mcp_fuzzy_search) as call:
        start = partial(call.start, "fuzzy_search_documents", fuzzy_filter="linear", path=tmp_path)
        results = [future.result(120) for future in [start() for _ in range(8)]]
    assert len(results[0]["matches"]) == 12 and results == [results[0]] * 8


@pytest.mark.slow
@pytest.mark.mcp
def test_searches_that_together_exceed_the_bound_lose_nothing(cache, tmp_path):
    folders = [write_folder(tmp_path / name) for name in "abcd"]
    with ExitStack() as stack:
        env = {"MCP_DOCUMENT_CACHE_MB": 0.5}
        servers = [stack.enter_context(serve(mcp_fuzzy_search, env=env)) for _ in range(2)]
        for _ in range(25):
            begun = [zebras(servers[n % 2].start, folder) for n, folder in enumerate(folders)]
            for future in begun:
                assert_whole(future.result(120))
    assert sum(map(os.path.getsize, files_in(cache))) < 1_000_000


@pytest.mark.slow
@pytest.mark.mcp
@pytest.mark.parametrize("removed", ["folder", "files"])
def test_a_cache_that_is_removed_in_mid_search_loses_nothing(cache, tmp_path, removed):
    folder, finished = write_folder(tmp_path / "texts"), threading.Event()

    def keep_removing():
        while not finished.wait(0.007):
            if removed == "folder":
                shutil.rmtree(tmp_path / "cache", ignore_errors=True)
            for file in files_in(cache):
                with suppress(OSError):
                    os.remove(file)

    remover = threading.Thread(target=keep_removing)
    with serve(mcp_fuzzy_search) as call:
        remover.start()
        try:
            for _ in range(50):
                assert_whole(zebras(call, folder))
        finally:
            finished.set()
            remover.join()
