"""How the index follows the files."""

import os
import shutil
import sys

import pymupdf
import pytest

import mcp_pdf_library

from helpers import call_cli, run_cli, unprivileged, ways, write_tree
from library.support import Library, Scan, counts, library_by, pdf, warned

APPLE, PEAR = pdf("apple"), pdf("pear")
ocr = pytest.mark.needs("tesseract")


SLOW_MCP = pytest.param("mcp", marks=[pytest.mark.mcp, pytest.mark.slow])
both_ways = pytest.mark.parametrize("library", [*ways("simple"), SLOW_MCP], indirect=True)


@pytest.fixture
def library(request, library):
    with library_by(getattr(request, "param", "simple"), library.folder, library.index) as called:
        yield called


def indexed(library, files):
    write_tree(library.folder, files)
    return library("index_documents")


def statuses(result):
    return {detail["filename"]: detail["status"] for detail in result["details"]}


def index_unprivileged(library):
    done = run_cli(mcp_pdf_library, *library.flags, "index", prefix=unprivileged())
    return done.stdout


@pytest.mark.simple
def test_only_visible_pdfs_are_read_and_none_is_written(library):
    files = {
        "a.pdf": APPLE,
        "x.pdf/deep/B.PDF": PEAR,
        "c.txt": "",
        "._a.pdf": "",
        ".Trash/d.pdf": "",
    }
    write_tree(library.folder, files)

    def state():
        paths = library.folder.rglob("*")
        return {path: (path.stat().st_ctime_ns, path.stat().st_size) for path in paths}

    before = state()
    assert statuses(library("index_documents")) == {"a.pdf": "indexed", "B.PDF": "indexed"}
    assert state() == before


@pytest.mark.simple
def test_an_unchanged_file_is_never_opened(library):
    indexed(library, {"a.pdf": APPLE, "bad.pdf": b"no pdf"})
    for path in library.folder.iterdir():
        path.chmod(0)
    assert '"skipped":2,"removed":0,"duplicates":0,"errors":0' in index_unprivileged(library)
    os.utime(library.folder / "a.pdf", ns=(0, 0))
    assert "Permission denied" in index_unprivileged(library)
    assert library.found("apple") == [("a.pdf", 1)]


@pytest.mark.simple
def test_a_file_that_cannot_be_opened_counts_as_unread_until_it_can(library):
    write_tree(library.folder, {"a.pdf": APPLE})
    (library.folder / "a.pdf").chmod(0)
    assert "Permission denied" in index_unprivileged(library)
    assert "could not be read: 1" in warned(library("search", query="apple"))
    (library.folder / "a.pdf").chmod(0o600)
    assert counts(library("index_documents")) == {"indexed": 1}
    assert not warned(library("search", query="apple"))


@pytest.mark.simple
def test_small_files_go_in_batches_and_each_has_its_own_outcome(library, monkeypatch):
    monkeypatch.setattr(mcp_pdf_library, "MIN_BATCHES_PER_CORE", 0.01)
    files = {f"{n}.pdf": pdf(f"leaf{n}") for n in range(6)}
    more = {"1b.pdf": files["1.pdf"], "2b.pdf": b"no pdf", "3b.pdf": pdf(Scan("jam"))}
    expected = {"indexed": 6, "duplicates": 1, "errors": 1, "ocr_required": 1}
    assert counts(indexed(library, files | more)) == expected
    assert all(library.found(f"leaf{n}") == [(f"{n}.pdf", 1)] for n in range(6))
    assert library("get_statistics", thorough=True)["integrity"] == "ok"


@pytest.mark.simple
def test_text_of_older_readers_is_read_again_if_its_file_is_there(library, tmp_path):
    indexed(library, {"a.pdf": pdf("apple", "fig"), "drive/b.pdf": PEAR})
    library.sql("UPDATE documents SET reader_version = 0")
    library.sql("UPDATE page_text SET text = 'misread' WHERE text = 'apple'")
    library.sql("INSERT INTO vectors SELECT rowid, 'model', CAST(text AS BLOB), x'' FROM page_text")
    (library.folder / "drive").rename(tmp_path / "away")
    (library.folder / "drive").symlink_to(tmp_path / "nowhere")
    assert counts(library("index_documents")) == {"indexed": 1}
    assert sorted(library.found("apple pear misread")) == [("a.pdf", 1), ("b.pdf", 1)]
    kept = "SELECT text, vector FROM vectors JOIN page_text ON page_id = page_text.rowid ORDER BY 1"
    assert library.sql(kept) == [("fig", b"fig"), ("pear", b"pear")]
    assert counts(library("index_documents")) == {"skipped": 1}


@pytest.mark.simple
def test_a_big_file_keeps_its_pages_in_order(library):
    count = 2 * mcp_pdf_library.PAGES_PER_JOB + 1
    indexed(library, {"a.pdf": pdf(*[f"leaf{n}" for n in range(1, count + 1)])})
    assert all(library.found(f"leaf{n}") == [("a.pdf", n)] for n in range(1, count + 1))


@both_ways
def test_changed_and_deleted_files_leave_the_index(library):
    indexed(library, {"a.pdf": APPLE, "b.pdf": PEAR})
    write_tree(library.folder, {"a.pdf": pdf("quince jelly")})
    (library.folder / "b.pdf").unlink()
    for query in ("apple", "pear"):
        assert "gone or changed" in warned(library("search", query=query))
    assert counts(library("index_documents")) == {"indexed": 1, "removed": 1}
    assert library.found("apple pear") == [] and library.found("quince") == [("a.pdf", 1)]
    (library.folder / "a.pdf").unlink()
    assert counts(library("index_documents")) == {"removed": 1}
    assert library.sql("SELECT * FROM words") == []
    assert "holds no documents" in warned(library("search", query="quince"))
    assert library("get_statistics", thorough=True)["integrity"] == "ok"


@both_ways
def test_copies_are_found_once_and_stay_until_the_last_goes(library):
    result = indexed(library, {f"{n}.pdf": APPLE for n in range(4)})
    assert counts(result) == {"indexed": 1, "duplicates": 3}
    assert library.found("apple") == [("0.pdf", 1)]
    (library.folder / "0.pdf").unlink()
    assert library.found("apple") == [("1.pdf", 1)]
    assert counts(library("index_documents")) == {"skipped": 3, "removed": 1}
    assert library.found("apple") == [("1.pdf", 1)]


@both_ways
def test_moved_swapped_and_touched_files_are_not_extracted_again(library):
    indexed(library, {"a.pdf": APPLE, "b.pdf": PEAR, "c.pdf": pdf("fig")})
    library.sql("UPDATE documents SET author = 'first reading'")
    (library.folder / "b.pdf").rename(library.folder / "z.pdf")
    (library.folder / "a.pdf").rename(library.folder / "b.pdf")
    os.utime(library.folder / "c.pdf", (1, 2**34))
    result = library("index_documents")
    assert statuses(result) == {"b.pdf": "moved", "z.pdf": "moved", "c.pdf": "unchanged"}
    assert counts(result) == {"skipped": 3}
    assert library.sql("SELECT author FROM documents") == [("first reading",)] * 3
    assert library.found("apple") == [("b.pdf", 1)] and library.found("pear") == [("z.pdf", 1)]


@pytest.mark.simple
def test_a_moved_library_keeps_its_index(library):
    indexed(library, {"a.pdf": APPLE})
    moved = Library(library.folder.rename(library.folder.with_name("new")), library.index)
    result = moved("index_documents")
    assert counts(result) == {"skipped": 1} and not warned(result)
    assert moved("get_statistics")["duplicates"] == 0


@pytest.mark.simple
def test_force_reads_what_kept_its_size_and_time(library):
    indexed(library, {"a.pdf": APPLE, "b.pdf": PEAR, "c.pdf": PEAR})
    path = library.folder / "a.pdf"
    time = path.stat().st_mtime_ns
    path.write_bytes(APPLE.replace(b"%PDF-1.7", b"%PDF-1.6"))
    os.utime(path, ns=(time, time))
    assert counts(library("index_documents")) == {"skipped": 3}
    assert counts(library("index_documents", force_reindex=True)) == {"indexed": 2, "duplicates": 1}
    assert library.found("apple") == [("a.pdf", 1)]
    assert library("get_statistics", thorough=True)["integrity"] == "ok"


@both_ways
def test_a_bad_file_is_its_own_error(library):
    locked = pdf("secret", encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="key")
    bad = {
        "empty.pdf": b"",
        "encrypted.pdf": locked,
        "HTML.pdf": b"<!DOCTYPE html><p>Not found",
        "damaged.pdf": APPLE[:40],
    }
    no_copying = pdf("pear", encryption=pymupdf.PDF_ENCRYPT_AES_256, owner_pw="key", permissions=0)
    result = indexed(library, {"a.pdf": APPLE, "b.pdf": no_copying, **bad})
    assert counts(result) == {"indexed": 2, "errors": 4}
    for detail in result["details"][:4]:
        path, _, reason = detail["error"].partition(": ")
        assert path == str(library.folder / detail["filename"])
        assert detail["filename"].removesuffix(".pdf") in reason
    assert counts(indexed(library, {"empty.pdf": PEAR})) == {"indexed": 1, "skipped": 5}
    assert library("get_statistics")["failures"] == 3


@both_ways
def test_a_damaged_page_costs_only_itself(library):
    with pymupdf.open(stream=pdf("apple", "pear")) as document:
        tree = int(document.xref_get_key(document.pdf_catalog(), "Pages")[1].split()[0])
        kids = f"[{document[0].xref} 0 R {tree} 0 R]"
        document.xref_set_key(tree, "Kids", kids)
        result = indexed(library, {"a.pdf": document.tobytes()})
    assert counts(result) == {"indexed": 1} and "unreadable pages" in warned(result)
    assert library.found("apple") == [("a.pdf", 1)]


@pytest.mark.parametrize("place", ["", "drive"])
@pytest.mark.parametrize("mount_point_stays", [False, True])
@pytest.mark.simple
def test_an_unmounted_drive_removes_nothing(library, tmp_path, place, mount_point_stays):
    indexed(library, {"drive/a.pdf": APPLE, "b.pdf": PEAR})
    mount = library.folder / place
    mount.rename(tmp_path / "away")
    if mount_point_stays:
        write_tree(mount, {".DS_Store": ""})
    elif place:
        mount.symlink_to(tmp_path / "nowhere")
    for force in (False, True):
        result = library("index_documents", force_reindex=force)
        assert result["removed"] == 0 and f"Cannot read {mount}: " in warned(result)
    assert library.found("apple") == [("a.pdf", 1)]


@pytest.mark.parametrize("mode", [0o000, 0o444])
@pytest.mark.simple
def test_an_unreadable_folder_removes_nothing(library, mode):
    indexed(library, {"locked/a.pdf": APPLE, "locked/sub/b.pdf": PEAR})
    (library.folder / "locked").chmod(mode)
    output = index_unprivileged(library)
    (library.folder / "locked").chmod(0o755)
    assert '"removed":0' in output and "Permission denied" in output


@pytest.mark.simple
def test_a_deleted_folder_leaves_beside_a_missing_namesake(library):
    indexed(library, {"a/a.pdf": APPLE, "ab/b.pdf": PEAR})
    shutil.rmtree(library.folder / "a")
    shutil.rmtree(library.folder / "ab")
    (library.folder / "a").symlink_to("unmounted")
    assert counts(library("index_documents")) == {"removed": 1}
    assert library.found("apple pear") == [("a.pdf", 1)]


@pytest.mark.simple
def test_another_library_on_the_same_index_removes_nothing(library, tmp_path):
    indexed(library, {"a.pdf": APPLE})
    result = indexed(Library(tmp_path / "pdf", library.index), {"b.pdf": PEAR})
    assert counts(result) == {"indexed": 1} and "outside the library" in warned(result)
    assert library.found("apple") == [("a.pdf", 1)]


@pytest.mark.simple
def test_links_are_followed_but_not_loops_or_pipes(library, tmp_path):
    write_tree(tmp_path, {"out/b.pdf": PEAR, "beside.pdf": pdf("fig"), "pdfs/z/a.pdf": APPLE})
    links = {"out": "../out", "alias": "z", "z/up": "..", "top": "/", "parent": "..", "me": "me"}
    for name, target in (links | {"self.pdf": "self.pdf", "dead.pdf": "none"}).items():
        (library.folder / name).symlink_to(target)
    os.mkfifo(library.folder / "pipe.pdf")
    assert counts(library("index_documents")) == {"indexed": 2}
    hit = library("search", query="apple")["results"][0]
    assert hit["document_path"] == str(library.folder / "z/a.pdf")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.mcp
def test_odd_names(library):
    names = {
        os.fsdecode(b"caf\xe9.pdf"): APPLE,
        "-a\n%?#'.pdf": PEAR,
        os.fsdecode(b"\xff.pdf"): b"",
    }
    write_tree(library.folder, names)
    with library.serve() as session:
        assert counts(session("index_documents")) == {"indexed": 2, "errors": 1}
        assert counts(session("index_documents")) == {"skipped": 3}
        assert session("search", query="apple")["results"][0]["document_title"] == "caf\ufffd"


@pytest.mark.simple
def test_the_root_folder_is_refused(tmp_path):
    result = call_cli("index_documents", server_args=["--library", "/", "--index", tmp_path])
    assert result["error"].startswith("Searching from root directory")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("D:20230120164927Z", "2023-01-20T16:49:27+00:00"),
        ("D:20230120164927Z00'00'", "2023-01-20T16:49:27+00:00"),
        ("D:20230120164927-05'30", "2023-01-20T16:49:27-05:30"),
        ("202301201649", "2023-01-20T16:49:00"),
        ("D:20231340", None),
        ("last Tuesday", None),
    ],
)
@pytest.mark.simple
def test_dates(written, read):
    assert mcp_pdf_library.iso_date(written) == read


SCANS = {
    "scan.pdf": pdf(Scan("Seven jars of marmalade")),
    "stamped.pdf": pdf(Scan("Invoice for turnips", stamp="Scanned 0042")),
    "mixed.pdf": pdf("typed preface", Scan("Appendix about walnuts")),
    "book.pdf": pdf("chapter", "", "sequel"),
}


@pytest.mark.simple
def test_pictures_of_pages_are_scans_and_blank_pages_are_not(library):
    result = indexed(library, SCANS)
    assert counts(result) == {"indexed": 1, "ocr_required": 3}
    assert [d["filename"] for d in result["details"] if not d["is_scan"]] == ["book.pdf"]
    (hit,) = library("search", query="preface")["results"]
    assert "--ocr" in warned(library("get_snippet", chunk_id=f"{hit['document_id']}:page:2"))


@ocr
@both_ways
def test_ocr_turned_on_later_reads_only_the_scans_and_its_text_stays(library):
    indexed(library, SCANS)
    assert counts(library("index_documents", ocr=True)) == {"indexed": 3, "skipped": 1}
    assert counts(library("index_documents", ocr=True)) == {"skipped": 4}
    assert counts(library("index_documents", force_reindex=True)) == {"indexed": 4}
    assert library.found("marmalade") == [("scan.pdf", 1)]
    assert library.found("turnips 0042", min_score=0.5) == [("stamped.pdf", 1)]
    assert library.found("walnuts") == [("mixed.pdf", 2)]
    assert library.found("preface") == [("mixed.pdf", 1)]


@ocr
@pytest.mark.simple
def test_new_readers_do_not_repeat_ocr(library):
    write_tree(library.folder, {"scan.pdf": SCANS["scan.pdf"]})
    library("index_documents", ocr=True)
    library.sql("UPDATE documents SET reader_version = 0")
    library.sql("UPDATE page_text SET text = 'earlier'")
    assert counts(library("index_documents")) == {"indexed": 1}
    result = library("search", query="earlier")
    assert result["total_results"] == 1 and "render_page" in warned(result)


@pytest.mark.simple
def test_without_tesseract_the_rest_is_indexed(library):
    write_tree(library.folder, SCANS)
    done = run_cli(mcp_pdf_library, *library.flags, "--ocr", "index", env={"TESSERACT_PATH": "/no"})
    assert '"indexed":1' in done.stdout and '"ocr_required":3' in done.stdout
    assert "Cannot find the `tesseract` binary" in done.stdout


@pytest.mark.simple
def test_the_lost_pages_of_a_cut_off_file_are_damaged(library):
    whole = pdf("apple", "pear")
    write_tree(library.folder, {"a.pdf": whole[: whole.rindex(b" 0 obj", 0, whole.rindex(b"BT"))]})
    assert "unreadable pages" in library("index_documents")["warnings"][0]
    assert library.sql("SELECT kind FROM pages") == [("text",), ("damaged",)]
