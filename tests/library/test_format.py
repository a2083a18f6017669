"""The index file: the permanent format, and files that are not in it."""

import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest

import mcp_pdf_library

from helpers import command, run_cli, unprivileged, wait_until, write_tree
from library.support import Library, counts, pdf

pytestmark = pytest.mark.simple

PAGE = "Menu of Łódź\nCafés serve well-\nknown C++ and C# ﬁgs in 東京."
TABLES = "documents files folders pages words"


def frozen(folder, version):
    """An index as the release that brought in its format wrote it."""
    folder.mkdir()
    library = Library(folder / "pdfs", folder)
    with closing(sqlite3.connect(library.database)) as db:
        db.executescript(Path(__file__).with_name(f"index_v{version}.sql").read_text("utf-8"))
    return library


def rows(library, tables):
    return {table: library.sql(f"SELECT * FROM {table}") for table in tables.split()}


@pytest.fixture
def old(tmp_path):
    return frozen(tmp_path / "old", 1)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_frozen_index_opens_whole(tmp_path, version):
    old = frozen(tmp_path / "old", version)
    for query in ("cafe serving", "well-known", "C++", "C#", "fig", "東京", "menu figs", "spare"):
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


@pytest.mark.parametrize("version", [1, 2])
def test_a_migration_keeps_every_row_and_gives_the_frozen_format_3(tmp_path, version):
    old, new = frozen(tmp_path / "old", version), frozen(tmp_path / "new", 3)
    kept = "files folders pages page_text" + " ocr_pages" * (version == 2)
    before, documents = rows(old, kept), old.sql("SELECT * FROM documents")
    assert len(old.found("figs")) == 1
    assert rows(old, kept) == before
    vector = (1, "0123456789abcdef", b"\x7f\x00\xc1\x40", None)
    assert old.sql("SELECT * FROM vectors") == [vector] * (version == 2)
    assert [row[: len(documents[0])] for row in old.sql("SELECT * FROM documents")] == documents
    tables = "documents places page_headings document_names words"
    assert rows(old, tables) == rows(new, tables)


def test_a_migration_to_format_2_that_was_cut_short_is_completed(tmp_path):
    old, new = frozen(tmp_path / "old", 2), frozen(tmp_path / "new", 3)
    for table in ("places", "document_names"):
        old.sql(f"DELETE FROM {table}")
    old.sql("INSERT INTO state VALUES ('migrated_up_to', '')")
    assert len(old.found("figs")) == 1
    assert rows(old, "places document_names words") == rows(new, "places document_names words")


def test_what_is_written_today_is_version_3(library, tmp_path):
    """If this fails, raise SCHEMA_VERSION and migrate. Never edit a frozen index."""
    new = frozen(tmp_path / "new", 3)
    path = (
        write_tree(library.folder, {"a/b/c/BigMenu_2024Q2.pdf": pdf(PAGE)})
        / "a/b/c/BigMenu_2024Q2.pdf"
    )
    library("index_documents")
    for sql in (
        "PRAGMA user_version",
        "PRAGMA application_id",
        "SELECT name, sql FROM sqlite_master ORDER BY name",
    ):
        assert library.sql(sql) == new.sql(sql)
    ((text, readings),) = new.sql("SELECT * FROM page_text LIMIT 1")
    assert rows(library, "page_text page_headings places") == {
        "page_text": [(f"Menu of Łódź\n{text}", f"Cafés {readings}\nMenu of Lódź")],
        "page_headings": [("Menu of Łódź", "Menu of Łódź")],
        "places": [(1, '[[0,"Menu of Łódź"]]', None, "en")],
    }
    assert library.sql("SELECT path FROM document_names") == [
        ("big bigmenu menu menu2024 2024 2024q q2",)
    ]
    assert library.sql("SELECT stamp FROM files") == [
        (f"{path.stat().st_size}:{path.stat().st_mtime_ns}",)
    ]


def add_old_documents(old, count, pages):
    text = (
        "Harbour Dues\n"
        + "Søren counts the ships that come into the harbour of the town each day.\n" * 9
    )
    with closing(sqlite3.connect(old.database)) as db, db:
        db.execute("PRAGMA journal_mode = WAL")
        for n in range(1, count + 1):
            key = f"{n:016x}"
            db.execute(
                "INSERT INTO documents (id, sha256, size, indexed_at, pages)"
                " VALUES (?, '', 1, '', ?)",
                [key, pages],
            )
            db.execute("INSERT INTO files VALUES (?, '1:1', ?)", [b"/away/Port%d.pdf" % n, key])
            for page in range(1, pages + 1):
                db.execute(
                    "INSERT INTO pages VALUES (?, ?, ?, ?, 'text')",
                    [n * pages + page, key, page, page],
                )
                db.execute(
                    "INSERT INTO page_text (rowid, text, readings) VALUES (?, ?, '')",
                    [n * pages + page, text],
                )


def test_migrated_pages_gain_names_headings_and_plain_letters(old):
    add_old_documents(old, 3, 2)
    hit = old("search", query="Soren Port2", min_score=0.5)["results"][0]
    assert (hit["chunk_id"], hit["heading"]) == (f"{2:016x}:page:1", "Harbour Dues")
    assert "searched harbour for harbuor" in old("search", query="harbuor")["warnings"][1]


def migrated_up_to(library):
    with suppress(sqlite3.OperationalError):
        return library.sql("SELECT value FROM state WHERE key = 'migrated_up_to'")
    return []


@pytest.mark.slow
def test_a_migration_that_is_killed_or_timed_out_resumes_to_the_same_index(old, tmp_path):
    add_old_documents(old, 60, 100)
    whole = Library(old.folder, shutil.copytree(old.index, tmp_path / "whole"))
    whole("list_documents")
    words = [*old.flags, "search", "Soren"]
    for _ in range(3):
        reached = migrated_up_to(old)
        with subprocess.Popen(command(mcp_pdf_library, *words)) as process:
            wait_until(lambda reached=reached: migrated_up_to(old) > reached)
            process.kill()
        assert migrated_up_to(old) and old.sql("PRAGMA integrity_check") == [("ok",)]
    assert (
        "being upgraded"
        in run_cli(mcp_pdf_library, *words, env={"MCP_SEARCH_TIMEOUT": 0.05}).stdout
    )
    with subprocess.Popen(command(mcp_pdf_library, *words), stdout=subprocess.PIPE) as other:
        assert old("search", query="Soren")["total_results"] == 6_000
        assert b'"total_results":6000' in other.communicate()[0]
    tables = f"{TABLES} page_text places page_headings document_names"
    assert rows(old, tables) == rows(whole, tables)
    assert old("get_statistics", thorough=True)["integrity"] == "ok"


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
        (lambda old: old.sql("PRAGMA user_version = 4"), "Upgrade"),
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
        ("DELETE FROM places WHERE page_id = 1", False),
        ("DELETE FROM document_names", False),
        ("UPDATE page_text_content SET c0 = 'other words'", True),
    ],
)
def test_the_integrity_check_sees_damage(old, damage, thorough):
    old("list_documents")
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


@pytest.mark.parametrize(
    "damage", ["DELETE FROM page_text WHERE rowid = 2", "DELETE FROM pages WHERE number = 1"]
)
def test_an_old_index_that_lacks_rows_is_called_damaged(old, damage):
    old.sql(damage)
    assert "delete it" in old("search", query="figs")["error"]
