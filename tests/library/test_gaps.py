"""What a reply leaves out, it names: damaged pages, many copies, files outside --folder."""

import os
from types import SimpleNamespace

import pymupdf
import pytest

import mcp_pdf_library

from helpers import all_pages, write_tree
from library.support import Scan, counts, pdf, places, warned


def with_undecodable_pages(content, *indices):
    with pymupdf.open(stream=content) as document:
        for index in indices:
            (stream,) = document[index].get_contents()
            document.update_stream(stream, b"not deflated", compress=False)
            document.xref_set_key(stream, "Filter", "/FlateDecode")
        return document.tobytes()


@pytest.mark.mcp
def test_damage_is_named_and_is_no_failure_of_the_call(library):
    broken = with_undecodable_pages(pdf("apple", "pear", "plum", "fig"), 1, 2)
    write_tree(library.folder, {"a.pdf": broken, "torn.pdf": b"%PDF-1.7\nnothing more"})
    expected = f"{library.folder}/a.pdf has unreadable pages: 2-3."
    with library.serve() as session:
        assert expected in warned(session("index_documents"))
        assert expected in warned(session("search", query="pear"))
        whole, torn = (d["document_id"] for d in session("list_documents")["documents"])
        assert expected in warned(session("get_document_metadata", document_id=whole))
        assert "damaged" in warned(session("get_snippet", chunk_id=f"{whole}:page:2"))
        reply = session.reply("get_document_metadata", document_id=torn)
        assert not reply.is_error and reply.structured_content["status"] == "error"


@pytest.mark.mcp
def test_two_thousand_paths_are_paged(library):
    original = write_tree(library.folder, {"a.pdf": pdf("apple")}) / "a.pdf"
    document_id = library("index_documents")["details"][0]["document_id"]
    library.sql(
        f"""WITH copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 1999)
        INSERT INTO files SELECT CAST('{original}' || n AS BLOB), '1:1', '{document_id}'
        FROM copies"""
    )
    with library.serve() as session:
        pages = all_pages(session, "get_document_metadata", "paths", document_id=document_id)
    assert len(pages) > 1 and len({path for page in pages for path in page}) == 2_000


@pytest.mark.mcp
def test_folder_hides_what_links_and_earlier_runs_reached(library, tmp_path):
    files = {"out/secret.pdf": pdf("apple secret"), "lone.pdf": pdf("apple classified")}
    write_tree(tmp_path, files | {"pdfs/a.pdf": pdf("apple")})
    for name, target in {"door": "../out", "b.pdf": "../lone.pdf", "dead.pdf": "../no"}.items():
        os.symlink(target, library.folder / name)
    with library.serve("--folder", library.folder) as session:
        result = session("index_documents")
        assert counts(result) == {"indexed": 1} and warned(result).count("Skipped the link") == 3
        details = library("index_documents")["details"]  # Not confined.
        assert len(details) == 2
        assert places(session("search", query="apple")) == [("a.pdf", 1)]
        assert "No page has: secret" in warned(session("search", query="secret"))
        assert "No indexed document" in session("search", query="apple", path="door")["error"]
        assert "outside the allowed" in session("search", query="apple", path=tmp_path)["error"]
        assert session("list_documents")["total"] == 1
        stats = session("get_statistics", thorough=True)
        assert (stats["documents"], stats["pages"], stats["integrity"]) == (1, 1, "ok")
        for hidden in (detail["document_id"] for detail in details):
            assert "No document has" in session("get_snippet", chunk_id=f"{hidden}:page:1")["error"]
        assert counts(session("index_documents")) == {"skipped": 1}
    assert len(library.found("apple")) == 3


@pytest.mark.simple
def test_every_search_counts_the_unread_documents_in_its_scope(library):
    locked = pdf("rent", encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="key")
    files = {"a/plain.pdf": pdf("rent"), "a/locked.pdf": locked, "b/scan.pdf": pdf(Scan("rent"))}
    write_tree(library.folder, files)
    library("index_documents")
    result = library("search", query="rent")
    assert places(result) == [("plain.pdf", 1)] and "Unread documents: 2 (" in warned(result)
    assert "1 (could not be read: 1)" in warned(library("search", query="rent", path="a/*.pdf"))
    assert not warned(library("search", query="rent", path="plain.pdf"))


@pytest.mark.simple
def test_a_picture_on_the_cover_is_no_unread_scan(library):
    text = [f"chapter {n}" for n in range(9)]
    files = {"book.pdf": pdf(Scan("Title"), *text), "signed.pdf": pdf(*text, Scan("Signed"))}
    write_tree(library.folder, files)
    details = library("index_documents")["details"]
    assert [(d["filename"], d["status"], d["is_scan"]) for d in details] == [
        ("signed.pdf", "ocr_required", True),
        ("book.pdf", "indexed", False),
    ]


@pytest.mark.simple
def test_a_cloud_placeholder_is_counted_and_not_opened(library, monkeypatch):
    write_tree(library.folder, {"kept.pdf": pdf("apple")})
    library("index_documents")
    write_tree(library.folder, {"new.pdf": pdf("pear")})
    check = mcp_pdf_library.is_skipped_placeholder
    dataless = SimpleNamespace(st_flags=mcp_pdf_library.MACOS_DATALESS)  # Only macOS can set it.
    monkeypatch.setattr(mcp_pdf_library, "is_skipped_placeholder", lambda status: check(dataless))
    result = library("index_documents")
    assert counts(result) == {} and "only in the cloud were not opened: 1" in warned(result)
    result = library("search", query="apple pear")
    assert places(result) == [("kept.pdf", 1)] and "only in the cloud: 1" in warned(result)
    monkeypatch.setenv("MCP_DOWNLOAD_PLACEHOLDERS", "1")
    assert counts(library("index_documents")) == {"indexed": 1, "skipped": 1}
    assert not warned(library("search", query="pear"))
