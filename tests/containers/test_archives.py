"""ZIP, tar and compressed files: listed, read and searched with no other program."""

import bz2
import gzip
import lzma
import os
import struct
import tempfile
import zipfile

import psutil
import pytest

from containers.packing import encrypted_zip, mail, tar_bytes, with_entry_field, zip_bytes
from helpers import call_function, write_tree

SALES = "region,sales\nNorth,120\nSouth,95\n"


def test_a_table_in_a_zip_in_a_mail_is_found_cited_read_and_summed(call, search, read, tmp_path):
    inner = zip_bytes({"notes.txt": "one\ntwo", "q1/sales.csv": SALES})
    write_tree(tmp_path, {"offer.eml": bytes(mail(attachments=[("a.zip", inner)]))})
    path = f"{tmp_path / 'offer.eml'}/a.zip/q1/sales.csv"
    match = {
        "file": str(tmp_path / "offer.eml"),
        "member": "a.zip/q1/sales.csv",
        "path": path,
        "line": 3,
        "row": 3,
        "columns": ["region", "sales"],
        "content": "South | 95",
        "match_text": "South",
    }
    assert search("South", tmp_path) == search("South", path) == {"matches": [match]}
    assert "There is no b.csv" in search("South", tmp_path / "offer.eml/a.zip/b.csv")["error"]
    assert read(file=path, part="3")["content"].endswith("| 3 | South | 95 |")
    total = call("query", query="SELECT sum(sales) AS total FROM sales", db_path=path)
    assert total["results"] == [{"total": 215}]


def test_members_keep_their_places(search, found, read, manual, tmp_path):
    members = {"docs/m.pdf": manual.read_bytes(), "n.log": "note: scientific", "b.bin": b"\0\1"}
    files = {
        "a.Zip": zip_bytes(members),
        "b.tar.gz": tar_bytes({"./inner.zip": zip_bytes(members)}, "gz"),
        "c.pdf.gz": gzip.compress(manual.read_bytes()),
    }
    result = search("scientific", write_tree(tmp_path, files))
    assert "warnings" not in result
    assert {(m.get("member"), m.get("page_label"), m["line"]) for m in result["matches"]} == {
        ("docs/m.pdf", "ii", 4),
        ("n.log", None, 1),
        ("inner.zip/docs/m.pdf", "ii", 4),
        ("inner.zip/n.log", None, 1),
        (None, "ii", 4),
    }
    for match in result["matches"]:
        shown = read(file=match.get("path", match["file"]), part=match.get("page_label", ""))
        assert match["content"] in shown["content"]
    assert set(found("note", tmp_path, file_types="tar.gz")) == {str(tmp_path / "b.tar.gz")}
    assert "left out archives" in search("note", tmp_path, file_types="pdf")["warnings"][1]


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tgz", "a.tar.bz2", "a.txz"])
def test_an_archive_lists_its_members_and_takes_one_as_part(read, tmp_path, name):
    members = {"a.txt": "zebra", "data/sales.csv": SALES * 100}
    compression = {"tgz": "gz", "bz2": "bz2", "txz": "xz"}.get(name[-3:], "")
    data = zip_bytes(members) if name == "a.zip" else tar_bytes(members, compression)
    file = write_tree(tmp_path, {name: data}) / name
    parts = read(file=file)["parts"]
    assert parts == ["a.txt (5 B)", "data/sales.csv (3.2 KB)"]
    assert read(file=file, part=parts[0]) == read(file=file / "a.txt")
    assert read(file=file / "a.txt") == {"file": f"{file}/a.txt", "content": "zebra", "parts": []}
    assert "It holds: data/sales.csv, a.txt" in read(file=file / "sales.csv")["error"]


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_reads_as_what_it_holds(read, found, tmp_path, ending, module):
    (file := tmp_path / f"app.log.{ending}").write_bytes(module.compress(b"one\nzebra"))
    assert read(file=file) == {
        "file": str(file),
        "content": "one\nzebra",
        "parts": ["app.log (9 B)"],
    }
    assert read(file=file / "app.log", part="2")["content"] == "zebra"
    assert found("zebra", tmp_path, "line") == [2]


@pytest.mark.simple
@pytest.mark.parametrize(("name", "compression"), [("a.tar.gz", ""), ("a.tar", "gz")])
def test_a_tar_that_a_browser_misnamed_is_read(tmp_path, name, compression):
    (file := tmp_path / name).write_bytes(tar_bytes({"a.txt": "zebra"}, compression))
    assert call_function("read_document", file=file / "a.txt")["content"] == "zebra"


@pytest.mark.simple
def test_names_are_read_as_their_makers_meant_them(tmp_path):
    names = ["AA.txt", "BBBB.txt", "dir\\b.txt", "../../up.txt", "/abs.txt", "x/", "same.txt"]
    names += ["./same.txt", "__MACOSX/._a.txt", "x/.DS_Store"]
    data = zip_bytes({name: f"zebra {number}" for number, name in enumerate(names)})
    data = data.replace(b"AA.txt", "üß.txt".encode("cp437"))  # As Windows writes it.
    data = data.replace(b"BBBB.txt", "re\u0301.txt".encode())  # As macOS does.
    file = write_tree(tmp_path / "in", {"a.zip": data}) / "a.zip"
    matches = call_function("fuzzy_search_documents", fuzzy_filter="zebra", path=file)["matches"]
    listed = ["üß.txt", "ré.txt", "dir/b.txt", "up.txt", "abs.txt", "same.txt", "same (2).txt"]
    assert [match["member"] for match in matches] == listed
    for match in matches:
        assert call_function("read_document", file=match["path"])["content"] == match["content"]
    assert list(tmp_path.rglob("*.txt")) == []


@pytest.mark.simple
def test_a_long_list_is_paged_and_every_batch_is_searched(tmp_path):
    file = tmp_path / "a.zip"
    file.write_bytes(zip_bytes({f"{number}.txt": f"zebra {number}" for number in range(600)}))
    first = call_function("read_document", file=file)
    last = call_function("read_document", file=file, offset=400)
    assert first["next_offset"] == len(first["parts"]) == 200 and "600" in first["content"]
    assert last["parts"][-1] == "599.txt (9 B)" and "truncated" not in last
    assert len(call_function("read_document", file=file, part="99.TXT")["parts"]) == 6
    result = call_function("fuzzy_search_documents", fuzzy_filter="'zebra", path=file, limit=0)
    assert {m["member"] for m in result["matches"]} == {f"{n}.txt" for n in range(600)}


def test_a_bad_member_costs_only_itself(search, read, tmp_path):
    members = {"b.pdf": "junk", "c.txt": "okapi", "d.txt": "x", "e.zip": "junk", "f.txt": "x"}
    data = zip_bytes(members | {"z.txt": "zebra", "empty.txt": ""}, zipfile.ZIP_STORED)
    data = with_entry_field(data.replace(b"okapi", b"0kapi"), "d.txt", 24, struct.pack("<I", 2**31))
    (file := tmp_path / "a.zip").write_bytes(with_entry_field(data, "f.txt", 10, b"\x09\0"))
    causes = {
        "b.pdf": "not a PDF",
        "c.txt": "is damaged",
        "d.txt": "over 500 MB",
        "e.zip": "is damaged",
        "f.txt": "packed by a method",
    }
    result = search("zebra", tmp_path)
    assert len(result["matches"]) == 1 and len(result["warnings"]) == len(causes)
    for name, cause in causes.items():
        assert any(f"a.zip/{name}" in text and cause in text for text in result["warnings"]), name
        assert cause in read(file=file / name)["error"]


def test_an_encrypted_member_takes_a_password(search, read, tmp_path):
    (file := tmp_path / "a.zip").write_bytes(encrypted_zip("pay.txt", "okapi", "sesame"))
    result = search("zebra", file)
    assert len(result["matches"]) == 1
    assert result["warnings"] == [f"{file}/pay.txt is encrypted, and needs a password."]
    assert read(file=file / "pay.txt", password="sesame")["content"] == "okapi"
    assert "password is wrong" in read(file=file / "pay.txt", password="open")["error"]
    assert "needs a password" in read(file=file / "pay.txt")["error"]


@pytest.mark.parametrize("compression", ["", "gz"])
def test_a_cut_tar_gives_what_came_before(search, tmp_path, compression):
    data = tar_bytes(
        {"a.txt": "zebra", "b.bin": os.urandom(900_000), "c.txt": "zebra"}, compression
    )
    (tmp_path / f"a.tar.{compression}".rstrip(".")).write_bytes(data[:600_000])
    result = search("zebra", tmp_path)
    assert [match["member"] for match in result["matches"]] == ["a.txt"]
    assert "cut short" in result["warnings"][0]


@pytest.mark.simple
def test_depth_and_unpacked_size_have_limits(tmp_path):
    data = zip_bytes({"a.txt": "zebra"})
    for _ in range(11):
        data = zip_bytes({"a.txt": "zebra", "a.zip": data})
    wide = zip_bytes({f"{number}.txt": "x" for number in range(10)})
    for number in range(10):
        wide = with_entry_field(wide, f"{number}.txt", 24, struct.pack("<I", 400_000_000))
    write_tree(tmp_path, {"deep.zip": data, "wide.zip": wide})
    result = call_function("fuzzy_search_documents", fuzzy_filter="zebra", path=tmp_path)
    too_deep, too_large = result["warnings"]
    assert len(result["matches"]) == 10 and "lies in 10 archives" in too_deep
    assert "4.0 GB" in too_large and "MCP_MAX_UNPACKED_MB" in too_large


@pytest.mark.simple
@pytest.mark.slow
def test_the_count_of_members_has_a_limit(tmp_path):
    (file := tmp_path / "a.zip").write_bytes(zip_bytes(dict.fromkeys(map(str, range(100_001)), "")))
    assert "over 100,000 members" in call_function("read_document", file=file)["error"]


@pytest.mark.simple
def test_a_changed_archive_is_read_again_and_nothing_stays_open_or_behind(tmp_path):
    before = set(os.listdir(tempfile.gettempdir()))
    for word in ("zebra", "giraffe"):
        (file := tmp_path / "a.zip").write_bytes(zip_bytes({"b.tar": tar_bytes({"c.txt": word})}))
        assert call_function("read_document", file=file / "b.tar/c.txt")["content"] == word
    held = [f.path for child in psutil.Process().children() for f in child.open_files()]
    assert str(file) not in held
    new = set(os.listdir(tempfile.gettempdir())) - before
    assert not [name for name in new if name.startswith("mcp-personal-")]


@pytest.mark.simple
def test_a_path_into_a_file_stays_in_the_allowed_folder(tmp_path, monkeypatch):
    data = zip_bytes({"a.txt": "zebra"})
    write_tree(tmp_path, {"in/a.zip": data, "out/b.zip": data, "in/c.py": "pass"})
    (tmp_path / "in/link.zip").symlink_to(tmp_path / "out/b.zip")
    monkeypatch.setenv("MCP_FOLDERS", str(tmp_path / "in"))
    assert call_function("read_document", file="a.zip/a.txt")["content"] == "zebra"
    for path in ("link.zip/a.txt", "a.zip/../../out/b.zip/a.txt"):
        assert "outside the allowed" in call_function("read_document", file=path)["error"]
        compared = call_function("read_document", file="a.zip/a.txt", compare_to=path)
        assert "outside the allowed" in compared["error"]
    assert "does not exist" in call_function("read_document", file="c.py/a.txt")["error"]
