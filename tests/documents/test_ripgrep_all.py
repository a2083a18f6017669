"""What only ripgrep-all reads: SQLite databases, FictionBook and Zstandard files."""

import sqlite3
from contextlib import closing

import pytest

from documents import samples
from helpers import call_function, write_tree

needs_rga = pytest.mark.needs("rga", "pdftotext", "pandoc")
FICTION_BOOK = (
    '<FictionBook xmlns="http://www.gribuser.ru/xml/fictionbook/2.0">'
    "<body><section><p>a zebra</p></section></body></FictionBook>"
)


def zstandard(data):
    """One raw block, of under 256 bytes."""
    block_head = (len(data) << 3 | 1).to_bytes(3, "little")
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(data)]) + block_head + data


@pytest.mark.simple
def test_without_rga_archives_are_searched_and_a_database_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("RGA_PATH", "/no/such/rga")
    samples.write_zip(tmp_path / "a.zip", {"a.txt": "zebra"})
    (tmp_path / "b.db").write_bytes(b"SQLite format 3\0")
    result = call_function("fuzzy_search_documents", fuzzy_filter="zebra", path=tmp_path)
    (warning,) = result["warnings"]
    assert len(result["matches"]) == 1 and "b.db" in warning and "setup --documents" in warning


@needs_rga
def test_rga_reads_its_formats_inside_archives_too(search, tmp_path):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE animals AS SELECT 'zebra' AS name")
        files = {"a.db": db.serialize(), "b.fb2": FICTION_BOOK, "c.txt.zst": zstandard(b"zebra\n")}
    samples.write_zip(write_tree(tmp_path, files) / "d.zip", files)
    result = search("'zebra", tmp_path)
    assert "warnings" not in result and len(result["matches"]) == 6
    members = {match.get("member") for match in result["matches"]}
    assert members == {None, "animals", "a.db/animals", "b.fb2", "c.txt.zst"}


@needs_rga
def test_rga_reads_sqlite_and_sees_new_rows(found, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db", isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode=WAL; CREATE TABLE animals(name)")
        db.execute("INSERT INTO animals VALUES ('zebra\nsee: horse')")
        assert found("zebra", tmp_path, "member") == ["animals"]
        assert found("see", tmp_path, "content") == ["see: horse'"]
        db.execute("INSERT INTO animals VALUES ('okapi')")
        assert found("okapi", tmp_path, "content") == ["name='okapi'"]
