"""Mail, mailboxes, notebooks, archives and pictures."""

import gzip
import io
import json
import os
import zipfile
from email.message import EmailMessage

import pymupdf
import pytest

from helpers import write_tree
from library.support import Library, Scan, counts, pdf, warned

ALL = {"file_types": "all"}


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def mail(subject, body, attached=None):
    message = EmailMessage()
    message["Subject"], message["From"] = subject, "sales@example.com"
    message.set_content(body)
    for name, content in (attached or {}).items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()


def mailbox(*messages):
    return b"".join(b"From sales Mon Jan  1 00:00:00 2024\n%s\n" % each for each in messages)


def picture(text):
    with pymupdf.open(stream=pdf(Scan(text))) as document:
        return document[0].get_pixmap(dpi=200).tobytes("png")


def paths(library, query):
    hits = library("search", query=query, options=ALL)["results"]
    return [os.path.relpath(hit["document_path"], library.folder) for hit in hits]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    root = tmp_path_factory.mktemp("desk")
    cells = [{"cell_type": "markdown", "metadata": {}, "source": text} for text in ("a", "lemur")]
    inner = zipped({"deep.txt": "otter"})
    files = {
        "offer.eml": mail("Our offer", "badger", {"estimate.pdf": pdf("cover", "walrus")}),
        "box.mbox": mailbox(mail("First", "heron"), mail("Second", "stoat", {"in.zip": inner})),
        "a.zip": zipped({"docs/r.md": "marten", "torn.pdf": "", "x.exe": "", "bad.zip": "PK no"}),
        "notes.txt.gz": gzip.compress(b"weasel"),
        "study.ipynb": json.dumps({"nbformat": 4, "metadata": {}, "cells": cells}),
        "photo.png": picture("Seven jars of marmalade"),
    }
    library = Library(write_tree(root / "files", files), root / "index")
    assert counts(library("index_documents", options=ALL)) == {"indexed": 8, "errors": 2}
    return library


@pytest.mark.mcp
@pytest.mark.parametrize(
    ("word", "path"),
    [
        ("badger", "offer.eml"),
        ("walrus", "offer.eml/estimate.pdf"),
        ("heron", "box.mbox/1.eml"),
        ("otter", "box.mbox/2.eml/in.zip/deep.txt"),
        ("marten", "a.zip/docs/r.md"),
        ("weasel", "notes.txt.gz"),
        ("lemur", "study.ipynb"),
    ],
)
def test_a_member_is_cited_by_a_path_that_read_document_takes(desk, mcp, word, path):
    result = desk("search", query=word, options=ALL)
    (hit,) = result["results"]
    assert hit["document_path"] == f"{desk.folder}/{path}" and "gone" not in warned(result)
    part = hit.get("part", hit["page_label"])
    assert word in mcp("read_document", file=hit["document_path"], part=part)["content"]


@pytest.mark.simple
def test_a_mail_is_called_by_its_subject(desk):
    assert desk("search", query="stoat")["results"][0]["document_title"] == "Second"


@pytest.mark.simple
def test_what_is_left_out_or_unread_is_counted_on_every_run(desk):
    result = desk("index_documents", options=ALL)
    assert counts(result) == {"skipped": 10}
    for said in ("1 png. --ocr adds them", "cannot read: 1 exe", "could not be read: 2"):
        assert said in warned(result)
    assert counts(desk("index_documents")) == {} and paths(desk, "walrus")
    assert desk("get_statistics", thorough=True)["integrity"] == "ok"


@pytest.mark.simple
def test_members_follow_their_container(library):
    first, second = mail("First", "heron"), mail("Second", "stoat")
    write_tree(library.folder, {"box.mbox": mailbox(first), "a.zip": zipped({"a.txt": "otter"})})
    library("index_documents", options=ALL)
    write_tree(library.folder, {"box.mbox": mailbox(first, second)})
    (library.folder / "a.zip").rename(library.folder / "b.zip")
    assert counts(library("index_documents", options=ALL)) == {"indexed": 1, "skipped": 2}
    assert paths(library, "otter") == ["b.zip/a.txt"]
    write_tree(library.folder, {"box.mbox": mailbox(second)})
    (library.folder / "b.zip").unlink()
    library("index_documents", options=ALL)
    assert paths(library, "heron stoat otter") == ["box.mbox/1.eml"]
    assert library("get_statistics")["documents"] == 1


@pytest.mark.simple
@pytest.mark.needs("tesseract")
def test_a_picture_is_read_with_ocr_and_its_text_stays(library):
    write_tree(library.folder, {"photo.png": picture("Seven jars of marmalade")})
    assert counts(library("index_documents", ocr=True, options=ALL)) == {"indexed": 1}
    assert counts(library("index_documents", options=ALL)) == {}
    result = library("search", query="marmalade")
    assert result["total_results"] == 1 and "render_page" in warned(result)
