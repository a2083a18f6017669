"""The index file: the permanent format, and files that are not in it."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import mcp_pdf_library

from helpers import run_cli, unprivileged, write_tree
from library.support import Library, counts, pdf

VERSION_1 = Path(__file__).with_name("index_v1.sql").read_text(encoding="utf-8")
PAGE = "Cafés serve well-\nknown C++ and C# ﬁgs in 東京."


@pytest.fixture
def old(tmp_path):
    """An index as release 1.0 wrote it."""
    library = Library(tmp_path / "pdfs", tmp_path)
    with closing(sqlite3.connect(library.database)) as db:
        db.executescript(VERSION_1)
    return library


def test_a_version_1_index_opens_whole(old):
    for query in ("cafe serving", "well-known", "C++", "C#", "fig", "東京"):
        (hit,) = old("search", query=query, min_score=0.5)["results"]
        assert hit["document_path"] == "/library/menu.pdf"
        assert (hit["document_title"], hit["page_label"]) == ("Menu", "iv")
    page = old("get_snippet", chunk_id="00112233aabbccdd:page:1")
    assert page["text"] == "Cafés serve wellknown C++ and C# figs in 東京."
    listed = old("list_documents")["documents"]
    assert [document["status"] for document in listed] == ["error", "ocr_required"]
    facts = old("get_document_metadata", document_id="00112233aabbccdd")
    assert (facts["author"], facts["created"], len(facts["paths"])) == ("Kitchen", "2020-01-02", 2)
    stats = old("get_statistics", thorough=True)
    assert (stats["pages"], stats["last_run"]["errors"], stats["integrity"]) == (2, 1, "ok")
    write_tree(old.folder, {"new.pdf": pdf("figs")})
    assert counts(old("index_documents")) == {"indexed": 1} and len(old.found("fig")) == 2


def test_what_is_written_today_is_version_1(old, library):
    """If this fails, raise SCHEMA_VERSION and migrate. Never edit index_v1.sql."""
    write_tree(library.folder, {"a.pdf": pdf(PAGE)})
    library("index_documents")
    for sql in (
        "PRAGMA user_version",
        "PRAGMA application_id",
        "SELECT name, sql FROM sqlite_master ORDER BY name",
        "SELECT * FROM page_text LIMIT 1",
    ):
        assert library.sql(sql) == old.sql(sql)
    status = (library.folder / "a.pdf").stat()
    assert library.sql("SELECT stamp FROM files") == [(f"{status.st_size}:{status.st_mtime_ns}",)]


def test_the_default_index_stays_where_it_was(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "/cache")
    database = mcp_pdf_library.Config([Path("/b"), Path("/a")]).database
    assert database == Path("/cache/mcp-personal/library/148c32fbefbb40c1/librarian.db")


def overwrite(library, start, content):
    with library.database.open("r+b") as file:
        file.seek(start)
        file.write(content)


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda old: old.sql("PRAGMA user_version = 2"), "Upgrade"),
        (lambda old: old.sql("PRAGMA application_id = 0"), "another program's"),
        (lambda old: overwrite(old, 0, b"Dear diary" * 20), "delete it"),
        (lambda old: overwrite(old, 8192, b"\xff" * 200_000), "delete it"),
    ],
    ids=["newer", "foreign", "no database", "damaged"],
)
def test_an_unusable_index_is_refused_untouched(old, spoil, advice):
    spoil(old)
    before = old.database.read_bytes()
    for result in (old("index_documents"), old("search", query="fig"), old("get_statistics")):
        assert advice in result["error"] and str(old.database) in result["error"]
    assert old.database.read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "thorough"),
    [
        ("DELETE FROM pages WHERE number = 2", False),
        ("DELETE FROM files", False),
        ("UPDATE page_text_content SET c0 = 'other words'", True),
    ],
)
def test_the_integrity_check_sees_damage(old, damage, thorough):
    old.sql(damage)
    assert old("get_statistics", thorough=thorough)["integrity"].startswith("damaged")


def test_reading_before_indexing_says_what_to_call_and_creates_nothing(library):
    assert "Call index_documents" in library("search", query="fig")["error"]
    assert not library.index.exists()
    write_tree(library.index, {"librarian.db": b""})
    assert "Call index_documents" in library("list_documents")["error"]


@pytest.mark.parametrize("index", [".", "below"])
def test_an_index_that_cannot_be_written_says_so(library, index):
    library.index.mkdir(0o500)
    words = ["--library", library.folder, "--index", library.index / index, "index"]
    done = run_cli(mcp_pdf_library, *words, prefix=unprivileged())
    assert done.returncode == 1 and "hoose another --index" in done.stdout
