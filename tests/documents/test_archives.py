"""What ripgrep-all reads, and what it must leave to the embedded readers."""

import gzip
import sqlite3
import tarfile
from contextlib import closing

import pytest

from documents import samples
from helpers import call_function

needs_rga = pytest.mark.needs("rga", "pdftotext", "pandoc")


@pytest.mark.simple
def test_without_rga_an_archive_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("RGA_PATH", "/no/such/rga")
    samples.write_zip(tmp_path / "a.zip", {"a.txt": "zebra"})
    result = call_function("fuzzy_search_documents", fuzzy_filter="zebra", path=tmp_path)
    (warning,) = result["warnings"]
    assert "a.zip" in warning and "setup --documents" in warning


@needs_rga
def test_installing_rga_costs_no_file(search, tmp_path):
    samples.write_pdf(tmp_path / "a.Pdf", ["zebra"])
    (tmp_path / "b.htm").write_text("<p>zeb<b>ra</b></p>")
    samples.write_docx(tmp_path / "c.Docx", "zebra")
    samples.write_zip(tmp_path / "d.Zip", {"d.txt": "zebra"})
    result = search("zebra", tmp_path)
    assert "warnings" not in result and [m["content"] for m in result["matches"]] == ["zebra"] * 4


@needs_rga
def test_rga_reads_archives_without_their_prefixes(search, found, manual, tmp_path):
    members = {"docs/m.pdf": manual.read_bytes(), "n.txt": "note: scientific", "b.bin": b"\0\1"}
    inner = samples.write_zip(tmp_path / "a.zip", members)
    with tarfile.open(tmp_path / "b.tar.gz", "w:gz") as archive:
        archive.add(inner, "inner.zip")
    (tmp_path / "c.pdf.gz").write_bytes(gzip.compress(manual.read_bytes()))
    matches = search("scientific", tmp_path)["matches"]
    assert {(m.get("member"), m.get("page"), m["content"][:8]) for m in matches} == {
        ("docs/m.pdf", 4, "Page 9: "),
        ("n.txt", None, "note: sc"),
        ("inner.zip/docs/m.pdf", 4, "Page 9: "),
        ("inner.zip/n.txt", None, "note: sc"),
        (None, 4, "Page 9: "),
    }
    assert found("'inner | 'docs | 'binary", tmp_path) == []
    assert set(found("note", tmp_path, file_types="tar.gz")) == {str(tmp_path / "b.tar.gz")}


@needs_rga
def test_a_member_that_rga_skips_is_named(search, tmp_path):
    samples.write_zip(tmp_path / "a.zip", {"inner.db": b"SQLite format 3\0", "b.txt": "zebra"})
    result = search("zebra", tmp_path)
    assert len(result["matches"]) == 1 and "inner.db (skipping sqlite" in result["warnings"][0]


@needs_rga
def test_a_bad_member_is_warned_of(search, tmp_path):
    samples.write_zip(tmp_path / "a.zip", {"a.txt": "zebra", "b.pdf": "junk"})
    result = search("zebra", tmp_path)
    assert len(result["matches"]) == 1 and "a.zip: Some or all" in result["warnings"][0]


@needs_rga
def test_rga_reads_sqlite_and_sees_new_rows(found, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db", isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode=WAL; CREATE TABLE animals(name)")
        db.execute("INSERT INTO animals VALUES ('zebra\nsee: horse')")
        assert found("zebra", tmp_path, "member") == ["animals"]
        assert found("see", tmp_path, "content") == ["see: horse'"]
        db.execute("INSERT INTO animals VALUES ('okapi')")
        assert found("okapi", tmp_path, "content") == ["name='okapi'"]
