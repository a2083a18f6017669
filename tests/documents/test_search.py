"""fuzzy_search_documents, with PyMuPDF and with ripgrep-all."""

import gzip
import os
import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import ExitStack, closing
from functools import cache, partial

import pytest

import mcp_fuzzy_search
from mcp_fuzzy_search import find_program

from documents import samples
from helpers import call_function, serve, ways

needs_rga = pytest.mark.needs("rga", "pdftotext", "pandoc")
PARAGRAPH = "A long paragraph that goes on and on" + " and on" * 40 + " to the zebra crossing"


@pytest.fixture(params=ways("simple", "mcp"))
def search(request):
    """Its server starts at the first search, and so sees the environment that the test has set."""
    with ExitStack() as stack:
        session = cache(lambda: stack.enter_context(serve(mcp_fuzzy_search)))
        caller = session if request.param == "mcp" else lambda: call_function
        yield lambda **arguments: caller()("fuzzy_search_documents", **arguments)


@pytest.fixture
def found(search):
    def values(query, path, key="file", **arguments):
        matches = search(fuzzy_filter=query, path=path, **arguments)["matches"]
        return [match.get(key) for match in matches]

    return values


def test_a_pdf_match_has_its_page_and_label(search, reader, manual):
    (match,) = search(fuzzy_filter="approach scientific", path=manual.parent)["matches"]
    assert match.pop("line") > 0
    assert match == {
        "file": str(manual),
        "content": "Page 9: a scientific approach to linear models",
        "match_text": "scientific approach",
        "page": 4,
        "page_index_0based": 3,
        "page_label": "ii",
    }


def test_order_hyphens_and_prefixes(found, reader, manual):
    assert found("linear", manual, "page_label") == ["ii", "2", "3"]
    assert found("'multinomial", manual, "page") == [8]
    assert found("'page", manual, "page") == [4]
    assert found("'manual", manual) == []
    assert found("^Sheet 9", manual, "content", preview=False) == [None]


@pytest.mark.parametrize("kind", ["docx", "epub", "pptx"])
def test_flowing_documents_keep_a_paragraph_in_one_line(search, reader, tmp_path, kind):
    file = getattr(samples, f"write_{kind}")(tmp_path / f"-a: b.{kind.upper()}", PARAGRAPH)
    result = search(fuzzy_filter="zebra paragraph", path=tmp_path)
    assert "warnings" not in result
    assert [(m["file"], m["content"], "page" in m) for m in result["matches"]] == [
        (str(file), PARAGRAPH, False)
    ]


def test_file_types_restrict_the_files(search, found, reader, tmp_path):
    files = [
        samples.write_docx(tmp_path / "a.docx", "zebra"),
        samples.write_pdf(tmp_path / "b.PDF", ["zebra"]),
        tmp_path / "c.txt",
    ]
    files[2].write_text("zebra")
    assert found("zebra", tmp_path) == list(map(str, files))
    assert found("zebra", tmp_path, file_types=".PDF, Docx") == list(map(str, files[:2]))
    assert (
        "No document" in search(fuzzy_filter="a", path=tmp_path, file_types="epub")["warnings"][0]
    )
    assert "'pfd'. Known:" in search(fuzzy_filter="a", path=tmp_path, file_types="pfd")["error"]


def test_each_bad_file_is_named_and_the_rest_are_searched(search, reader, tmp_path):
    causes = samples.write_bad_pdfs(tmp_path) | {
        "e.pdf": "ocr",
        "f.xlsx": "no reader",
        "g.docx": "",
    }
    samples.write_scan(tmp_path / "e.pdf", "zebra")
    (tmp_path / "f.xlsx").touch()
    (tmp_path / "g.docx").write_text("not a zip")
    samples.write_pdf(tmp_path / os.fsdecode(b"good\xff.pdf"), ["zebra"])
    for _ in ("read", "cached"):
        result = search(fuzzy_filter="zebra", path=tmp_path)
        assert len(result["matches"]) == 1 and len(result["warnings"]) == len(causes)
        for name, cause in causes.items():
            assert any(f"/{name}" in w and cause in w.split(name)[1] for w in result["warnings"])


def test_a_changed_document_is_read_again(found, reader, tmp_path):
    file = samples.write_pdf(tmp_path / "a.pdf", ["zebra"])
    assert found("zebra", file)
    samples.write_pdf(file, ["okapi"])
    assert found("okapi", file) and not found("zebra", file)


def test_an_unchanged_document_is_not_read_again(found, reader, tmp_path):
    file = samples.write_pdf(tmp_path / "a.pdf", ["zebra"])
    before, status = found("zebra", file), file.stat()
    file.write_bytes(b"x" * status.st_size)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert found("zebra", file) == before == [str(file)]


def test_the_cache_drops_what_was_used_longest_ago(found, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("MCP_DOCUMENT_CACHE_MB", "0.25")
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text(f"{name}\n" * 50_000)
    for name in "abac":
        assert found(name, tmp_path / f"{name}.txt")
    assert sorted(text.read_text()[0] for text in tmp_path.glob("cache/**/text")) == ["a", "c"]


@pytest.mark.parametrize("missing", ["RGA_PATH", "PDFTOTEXT_PATH"])
def test_without_rga_or_its_converter_pdfs_are_still_read(found, manual, monkeypatch, missing):
    monkeypatch.setenv(missing, "/no/such/program")
    assert found("scientific", manual, "page_label") == ["ii"]


def test_without_rga_an_archive_is_named(search, tmp_path, monkeypatch):
    monkeypatch.setenv("RGA_PATH", "/no/such/rga")
    samples.write_zip(tmp_path / "a.zip", {"a.txt": "zebra"})
    (warning,) = search(fuzzy_filter="zebra", path=tmp_path)["warnings"]
    assert "a.zip" in warning and "make setup-documents" in warning


@needs_rga
def test_rga_reads_odt(found, tmp_path):
    subprocess.run([find_program("pandoc"), "-o", tmp_path / "a.odt"], input=b"zebra", check=True)
    assert found("zebra", tmp_path, "content") == ["zebra"]


@needs_rga
def test_rga_reads_archives_without_their_prefixes(search, found, manual, tmp_path):
    members = {"docs/m.pdf": manual.read_bytes(), "n.txt": "note: scientific", "b.bin": b"\0\1"}
    inner = samples.write_zip(tmp_path / "a.zip", members)
    with tarfile.open(tmp_path / "b.tar.gz", "w:gz") as archive:
        archive.add(inner, "inner.zip")
    (tmp_path / "c.pdf.gz").write_bytes(gzip.compress(manual.read_bytes()))
    matches = search(fuzzy_filter="scientific", path=tmp_path)["matches"]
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
    result = search(fuzzy_filter="zebra", path=tmp_path)
    assert len(result["matches"]) == 1 and "inner.db (skipping sqlite" in result["warnings"][0]


@needs_rga
def test_a_bad_member_is_warned_of(search, tmp_path):
    samples.write_zip(tmp_path / "a.zip", {"a.txt": "zebra", "b.pdf": "junk"})
    result = search(fuzzy_filter="zebra", path=tmp_path)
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


@pytest.mark.mcp
def test_from_a_search_through_the_outline_to_the_page(reader, manual):
    with serve(mcp_fuzzy_search) as call:
        (match,) = call("fuzzy_search_documents", fuzzy_filter="'multinomial", path=manual)[
            "matches"
        ]
        (entry,) = call("get_pdf_outline", file=manual, fuzzy_filter="indexing")["outline"]
        page = call("extract_pdf_pages", file=manual, pages=match["page_label"])
    assert match["page_label"] == entry[3] == "2" and "multinomial" in page["content"]


@pytest.mark.mcp
def test_concurrent_first_searches_agree(reader, manual, tmp_path):
    for number in range(4):
        shutil.copy(manual, tmp_path / f"{number}.pdf")
    with serve(mcp_fuzzy_search) as call:
        start = partial(call.start, "fuzzy_search_documents", fuzzy_filter="linear", path=tmp_path)
        results = [future.result(120) for future in [start() for _ in range(8)]]
    assert len(results[0]["matches"]) == 12 and results == [results[0]] * 8


@pytest.mark.parametrize("query", ["don't", "don’t"])
def test_typeset_quotes_are_found_as_typed(found, reader, tmp_path, query):
    files = [samples.write_docx(tmp_path / "a.docx", "I don’t"), tmp_path / "b.pdf"]
    samples.write_pdf(files[1], ["I don’t"])
    assert found(query, tmp_path) == list(map(str, files))


def test_a_stamp_does_not_hide_that_a_page_is_a_scan(search, reader, tmp_path):
    file = samples.write_scan(tmp_path / "a.pdf", "zebra", stamp="Scanned on Monday")
    assert "ocr=true" in search(fuzzy_filter="zebra", path=file)["warnings"][0]
    assert "ocr=true" in call_function("extract_pdf_pages", file=file, pages="1")["warnings"][0]
