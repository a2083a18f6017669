"""A file that cannot be read is named, with the cause, and costs no other file."""

import os
import shutil
from types import SimpleNamespace

import pymupdf
import pytest
from msoffcrypto.format.ooxml import OOXMLFile

import mcp_fuzzy_search

from documents import samples
from documents.office_samples import change_member
from helpers import call_function, serve, unprivileged, write_tree


def warning_on(result, name):
    (warning,) = [warning for warning in result["warnings"] if f"/{name}" in warning]
    return warning.partition(f"/{name}")[2]


def test_each_bad_file_is_named_and_the_rest_are_searched(search, read, office, tmp_path):
    report = (office / "report.docx").read_bytes()
    files = {
        "f.xlsx": (b"", "empty"),
        "g.docx": (b"not a zip", "is no DOCX file"),
        "h.docx": (report[: len(report) // 2], "damaged"),
        "i.odt": (b"PK and then nothing", "damaged"),
        "j.doc": (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        "k.rtf": (rb"{\rtf1\ansi cut off", "cut short"),
        "l.pages": (b"PK", "no reader"),
        "m.html": (b"<script>only()</script>", "no text"),
        "n.pptx": (b"%PDF-1.7\n", "holds PDF"),
    }
    write_tree(tmp_path, {name: data for name, (data, _) in files.items()})
    causes = {name: cause for name, (_, cause) in files.items()} | samples.write_bad_pdfs(tmp_path)
    with open(office / "report.docx", "rb") as plain, open(tmp_path / "o.docx", "wb") as locked:
        OOXMLFile(plain).encrypt("sesame", locked)
    samples.write_zip(tmp_path / "p.ods", {"META-INF/manifest.xml": "<m:encryption-data/>"})
    causes |= {"o.docx": "encrypted", "p.ods": "encrypted"}
    (tmp_path / "~$owner.docx").write_text("Word's lock file, which is no document")
    samples.write_pdf(tmp_path / os.fsdecode(b"good\xff.pdf"), ["zebra"])
    for _ in ("read", "cached"):
        result = search("zebra", tmp_path)
        assert len(result["matches"]) == 1 and len(result["warnings"]) == len(causes)
        for name, cause in causes.items():
            assert cause in warning_on(result, name), name
    assert "h.docx is damaged" in read(file=tmp_path / "h.docx")["error"]


@pytest.mark.parametrize(
    ("name", "member", "kept", "lost"),
    [
        ("deck.pptx", "ppt/slides/slide3.xml", "Figures", "slide3"),
        ("sales.xlsx", "xl/worksheets/sheet1.xml", "omega", "Sheet Sales"),
        ("sales.xlsx", "xl/comments/comment1.xml", "South", "Sales"),
        ("contract.docx", "word/footnotes.xml", "euros", "footnotes"),
    ],
)
def test_a_damaged_part_is_named_and_the_rest_is_read(
    search, read, office, tmp_path, name, member, kept, lost
):
    file = shutil.copy(office / name, tmp_path / name)
    change_member(file, member, lambda xml: xml[: len(xml) * 2 // 3])
    result = search(f"'{kept}", file)
    assert len(result["matches"]) == 1 and lost in warning_on(result, name)
    assert read(file=file)["warnings"] == result["warnings"]


@pytest.mark.parametrize("damage", ["bytes", "checksum"])
def test_an_epub_chapter_that_cannot_be_decoded_is_named(search, tmp_path, damage):
    file = samples.write_epub(tmp_path / "a.epub", "zebra one", "zebra two")
    if damage == "bytes":
        change_member(file, "2.xhtml", lambda _: bytes(range(256)))
    else:
        file.write_bytes(file.read_bytes().replace(b"zebra two", b"zebra 2wo"))
    result = search("zebra", file)
    assert [match["content"] for match in result["matches"]] == ["zebra one"]
    assert "Chapter 2" in warning_on(result, "a.epub")


def test_pdf_pages_that_cannot_be_decoded_are_named(search, tmp_path):
    with pymupdf.open(samples.write_pdf(tmp_path / "whole", ["zebra"] * 30)) as pdf:
        for index in (4, 5):
            for stream in pdf[index].get_contents():
                pdf.update_stream(stream, b"no deflate data at all", compress=False)
                pdf.xref_set_key(stream, "Filter", "/FlateDecode")
        pdf.save(tmp_path / "a.pdf")
    result = search("zebra", tmp_path, limit=0)
    assert len(result["matches"]) == 28
    assert "page 5-6 is damaged" in warning_on(result, "a.pdf")


def write_endless_pdf(path):
    """A page of forms that each draw the next one ten times."""
    with pymupdf.open() as pdf:
        page, inner = pdf.new_page(), None
        page.insert_text((72, 72), "x")
        for _ in range(12):
            form = pdf.get_new_xref()
            resources = f"/Resources<</XObject<</F {inner} 0 R>>>>" if inner else ""
            pdf.update_object(form, f"<</Subtype/Form/BBox[0 0 500 500]{resources}>>")
            pdf.update_stream(form, b"/F Do " * 10 if inner else b"0 0 m 9 9 l S")
            inner = form
        pdf.xref_set_key(page.xref, "Resources", f"<</XObject<</F {inner} 0 R>>>>")
        pdf.update_stream(page.get_contents()[0], b"/F Do")
        pdf.save(path)
    return path


@pytest.mark.slow
@pytest.mark.mcp
def test_a_file_that_hangs_is_named_and_not_tried_again_at_once(tmp_path):
    write_endless_pdf(tmp_path / "endless.pdf")
    (tmp_path / "good.txt").write_text("zebra")
    env = {"MCP_DOCUMENT_TIMEOUT": 4}
    with serve(mcp_fuzzy_search, env=env) as call:
        first = call("fuzzy_search_documents", fuzzy_filter="zebra", path=tmp_path)
        assert len(first["matches"]) == 1
        assert "MCP_DOCUMENT_TIMEOUT" in warning_on(first, "endless.pdf")
    with serve(mcp_fuzzy_search, env=env) as call:
        assert call("fuzzy_search_documents", fuzzy_filter="zebra", path=tmp_path) == first
        assert call.process.children() == []  # No worker was needed.
    with serve(mcp_fuzzy_search, env={"MCP_SEARCH_TIMEOUT": 3, "MCP_DOCUMENT_TIMEOUT": 99}) as call:
        error = call("fuzzy_search_documents", fuzzy_filter="zebra", path=tmp_path)["error"]
        assert "Timed out" in error and "endless.pdf" in error
        assert "Timed out" in call("read_document", file=tmp_path / "endless.pdf")["error"]


@pytest.mark.mcp
def test_a_file_that_may_not_be_read_is_named_until_it_may(tmp_path):
    write_tree(tmp_path, {"a.txt": "zebra", "b.txt": "zebra"})
    with serve(mcp_fuzzy_search, prefix=unprivileged()) as call:
        for mode, count in [(0, 1), (0o600, 2), (0, 1)]:
            (tmp_path / "b.txt").chmod(mode)
            result = call("fuzzy_search_documents", fuzzy_filter="zebra", path=tmp_path)
            assert len(result["matches"]) == count
            assert mode or "ermission denied" in warning_on(result, "b.txt")


@pytest.mark.slow
@pytest.mark.mcp
def test_a_member_that_exhausts_its_reader_costs_only_itself(tmp_path):
    members = {"a.txt": "zebra", "huge.html": "<p>word</p>" * 4_000_000, "z.txt": "zebra"}
    samples.write_zip(tmp_path / "a.zip", members)
    with serve(mcp_fuzzy_search, env={"MCP_DOCUMENT_TIMEOUT": 3}) as call:
        for _ in ("read", "cached"):
            result = call("fuzzy_search_documents", fuzzy_filter="zebra", path=tmp_path)
            assert {match["member"] for match in result["matches"]} == {"a.txt", "z.txt"}
            assert len(result["warnings"]) == 1 and warning_on(result, "a.zip/huge.html")


@pytest.mark.simple
def test_a_cloud_placeholder_is_counted_and_not_opened(tmp_path, monkeypatch):
    write_tree(tmp_path, {"here.txt": "zebra", "cloud.txt": "zebra"})
    real_stat = os.stat

    def stat_on_macos(path, **options):
        status = real_stat(path, **options)
        if not str(path).endswith("cloud.txt"):
            return status
        return SimpleNamespace(st_flags=0x4000_0000, st_size=5, st_mtime_ns=status.st_mtime_ns)

    monkeypatch.setattr(os, "stat", stat_on_macos)
    result = call_function("fuzzy_search_documents", fuzzy_filter="zebra", path=tmp_path)
    assert len(result["matches"]) == 1 and "cloud were not opened: 1" in result["warnings"][0]
    monkeypatch.setenv("MCP_DOWNLOAD_PLACEHOLDERS", "1")
    result = call_function("fuzzy_search_documents", fuzzy_filter="zebra", path=tmp_path)
    assert len(result["matches"]) == 2
