"""Mails, Outlook files and mailboxes, as mail programs write them."""

import base64
import codecs
from email.message import EmailMessage

import pytest

from mcp_personal.containers import mailboxes

from containers.packing import compound_file, mail, mailbox_bytes, outlook_storage, zip_bytes
from helpers import call_function, write_tree

HEAD = """From: Sales <sales@example.com>
To: buyer@example.com
Date: Tue, 04 Mar 2025 09:30:00 +0100
Subject: Offer"""


def read_mail(tmp_path, data, name="a.eml"):
    return call_function("read_document", file=write_tree(tmp_path, {name: data}) / name)


def multipart(*parts, subtype=b"mixed"):
    body = b"".join(b"--%b\n%b\n" % (subtype, part) for part in parts)
    return b"Content-Type: multipart/%b; boundary=%b\n\n%b--%b--" % (*[subtype] * 2, body, subtype)


def test_a_mail_gives_its_headers_body_and_attachments(read, search, tmp_path):
    attachments = [("cost.txt", "forty euros"), ("cost.txt", "fifty euros")]
    (file := tmp_path / "a.eml").write_bytes(bytes(mail(attachments=attachments)))
    result = read(file=file)
    assert result == {
        "file": str(file),
        "content": f"{HEAD}\nAttachments: cost.txt, cost (2).txt\n\nSee the estimate.",
        "parts": ["cost.txt (11 B)", "cost (2).txt (11 B)"],
    }
    assert read(file=file, part=result["parts"][1])["content"] == "fifty euros"
    (match,) = search("'estimate", tmp_path)["matches"]
    assert (match["subject"], match["date"], "member" in match) == ("Offer", "2025-03-04", False)
    assert read(file=file, part=str(match["line"]))["content"] == "See the estimate."


@pytest.mark.simple
@pytest.mark.parametrize(
    ("data", "content"),
    [
        (b"Subject: =?utf-8?Q?Gr=C3?=\n =?utf-8?Q?=B6=C3=9Fe?= 2\n\nx", "Subject: Größe 2\n\nx"),
        ("Subject: Größe\r\n\r\nä\r\nb\r\n".encode(), "Subject: Größe\n\nä\nb"),
        (b"Subject: a\r\rb\rc", "Subject: a\n\nb\nc"),
        (codecs.BOM_UTF8 + b"To: a\nTo: b\n\nx", "To: a, b\n\nx"),
        ("Subject: ä\n\nö".encode("utf-16"), "Subject: ä\n\nö"),
        (b"Content-Type: text/plain; charset=iso-8859-1\n\n5 \x80", "5 €"),
        ("Content-Type: text/plain; charset=no-such\n\nGrüße".encode(), "Grüße"),
        (b"Content-Type: text/plain; format=flowed\n\none \ntwo\n-- \nme", "one two\n-- \nme"),
        (b"Content-Type: text/html\n\n<style>p{}</style><p>a <b>b</b>&amp;c", "a b&c"),
        (b"Content-Type: multipart/mixed\n\nno boundary", "no boundary"),
        (multipart(b"\nplain", b"Content-Type: text/html\n\nrich", subtype=b"alternative"), "rich"),
        (multipart(b"\nbefore", b"\nafter"), "before\nafter"),
    ],
)
def test_headers_and_bodies_are_decoded(tmp_path, data, content):
    assert read_mail(tmp_path, data)["content"] == content


@pytest.mark.simple
def test_every_attachment_gets_a_name_that_reads_back(tmp_path):
    forwarded = bytes(mail("Re: a/b?", "inner words", [("deep.txt", "deepest")]))
    as_base64 = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
    attached = b"Content-Disposition: attachment; "
    parts = {
        "Größe.txt": attached + b"filename*=utf-8''Gr%C3%B6%C3%9Fe.txt\n\nword",
        "Maß.txt": attached + b'filename="=?utf-8?B?TWHDny50eHQ=?="\n\nword',
        "süß.txt": attached + 'filename="süß.txt"\n\nword'.encode(),
        "c.txt": b'Content-Type: text/plain; name="C:\\\\docs\\\\c.txt"\n\nword',
        "attachment-5.csv": b"Content-Type: text/csv\n\nword",
        "Re a b.eml": b"Content-Type: message/rfc822\n\n" + forwarded,
        "Re a b (2).eml": as_base64 + base64.encodebytes(forwarded),
    }
    result = read_mail(tmp_path, multipart(b"\nbody", *parts.values()))
    assert [part.rpartition(" (")[0] for part in result["parts"]] == list(parts)
    for name in parts:
        assert "word" in call_function("read_document", file=tmp_path / "a.eml" / name)["content"]
    found = call_function("fuzzy_search_documents", fuzzy_filter="'deepest", path=tmp_path)
    members = [match["member"] for match in found["matches"]]
    assert members == ["Re a b.eml/deep.txt", "Re a b (2).eml/deep.txt"]


@pytest.mark.simple
def test_a_mail_that_cannot_be_read_says_why(tmp_path):
    assert "is no mail" in read_mail(tmp_path, b"just some words")["error"]
    assert "is no mailbox" in read_mail(tmp_path, b"Subject: x\n\ny", "a.mbox")["error"]
    assert "is no Outlook mail" in read_mail(tmp_path, compound_file({"a": b"b"}), "a.msg")["error"]
    sealed = read_mail(tmp_path, b"Subject: x\nContent-Type: application/pkcs7-mime\n\nMIAG")
    assert "encrypted" in sealed["warnings"][0]


def test_an_outlook_file_has_recipients_attachments_and_attached_mails(read, found, tmp_path):
    inner = outlook_storage({0x37: "Earlier", 0x1013: b"<p>the <b>okapi</b> said"}, 24)
    storages = {
        "__recip_version1.0_#00000000": {0x3001: "Buyer", 0x39FE: "b@example.com", 0xC15: 1},
        "__recip_version1.0_#00000001": {0x3001: "Books", 0x3003: "/O=X/CN=B", 0xC15: 2},
        "__attach_version1.0_#00000000": {0x3707: "maß.zip", 0x3701: zip_bytes({"a.txt": "zebra"})},
    }
    tree = {name: outlook_storage(properties, 8) for name, properties in storages.items()}
    tree["__attach_version1.0_#00000001"] = outlook_storage(
        {}, 8, **{"__substg1.0_3701000D": inner}
    )
    properties = {0x37: "Größe", 0xC1A: "Sales", 0x5D01: "s@example.com", 0x1000: "Hello\r\nthere"}
    (file := tmp_path / "a.msg").write_bytes(compound_file(outlook_storage(properties, 32, **tree)))
    assert read(file=file)["content"].splitlines() == [
        "From: Sales <s@example.com>",
        "To: Buyer <b@example.com>",
        "Cc: Books",
        "Subject: Größe",
        "Attachments: maß.zip, Earlier.eml",
        "",
        "Hello",
        "there",
    ]
    assert found("'zebra | 'okapi", tmp_path, "member") == ["maß.zip/a.txt", "Earlier.eml"]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_mailbox_is_listed_read_and_searched(read, search, tmp_path, line_end):
    body = "Hello\n\nFrom here on\nNote: a body\n>From there"
    messages = [mail("One", body), mail("Two", "zebra", [("a.txt", "okapi")])]
    (file := tmp_path / "a.mbox").write_bytes(mailbox_bytes(messages).replace(b"\n", line_end))
    parts = read(file=file)["parts"]
    assert parts == [
        "1.eml: 2025-03-04 | Sales <sales@example.com> | One",
        "2.eml: 2025-03-04 | Sales <sales@example.com> | Two",
    ]
    assert read(file=file, part=parts[0])["content"].endswith(body.replace(">", ""))
    assert read(file=file, part="2") == read(file=file / "2.eml")
    assert "1.eml to 2.eml" in read(file=file / "3.eml")["error"]
    zebra, okapi = search("'zebra | 'okapi", tmp_path)["matches"]
    assert (zebra["path"], zebra["subject"], zebra["line"]) == (f"{file}/2.eml", "Two", 6)
    assert read(file=okapi["path"])["content"] == "okapi"
    (export := tmp_path / "export.zip").write_bytes(zip_bytes({"Mail/a.mbox": file.read_bytes()}))
    (packed,) = search("'okapi", export)["matches"]
    assert packed["member"] == "Mail/a.mbox/2.eml/a.txt"
    assert read(file=packed["path"])["content"] == "okapi"


@pytest.mark.simple
def test_a_large_mailbox_is_scanned_once_and_in_blocks(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(mailboxes, "MAILBOX_BLOCK_BYTES", 97)
    monkeypatch.setattr(mailboxes, "MAILBOX_SAVE_BYTES", 2_000)
    data = mailbox_bytes(mail(body="x" * size) for size in range(40))
    (file := tmp_path / "a.mbox").write_bytes(data)
    starts = [i for i in range(len(data)) if data.startswith(b"From sales", i)]
    with file.open("rb") as stream:
        assert list(mailboxes.message_offsets(stream, 0, len(data), "a")) == [*starts, len(data)]
    assert stream.closed  # So a second scan would fail.
    assert list(mailboxes.message_offsets(stream, 0, len(data), "a")) == [*starts, len(data)]


def saved_mail(folder, *attachments, html=""):
    mail = EmailMessage()
    mail["Subject"] = "Hi"
    mail.set_content("The code is zebra.")
    if html:
        mail.add_alternative(html, subtype="html")
    for name, data in attachments:
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    (folder / "a.eml").write_bytes(bytes(mail))
    return folder / "a.eml"


def test_the_plain_version_is_read_if_the_other_is_only_a_picture(read, tmp_path):
    for html, has_plain in [('<img src="a.png" alt="Logo">', True), ("<p>Words", False)]:
        assert ("zebra" in read(file=saved_mail(tmp_path, html=html))["content"]) == has_plain


def test_a_flowed_answer_does_not_join_the_quotation_above_it(read, tmp_path):
    head = "Content-Type: text/plain; format=flowed\n\n"
    (tmp_path / "a.eml").write_text(f"{head}> Shall we \n> sign? \nNo, not \nyet.\n-- \nAnn\n")
    content = read(file=tmp_path / "a.eml")["content"]
    assert content == "> Shall we sign? \nNo, not yet.\n-- \nAnn"


def test_an_attachment_with_no_ending_is_searched_or_named(search, read, tmp_path):
    attachments = [("memo", rb"{\rtf1 okapi}"), ("winmail.dat", b'x\x9f>"\0\0')]
    file = saved_mail(tmp_path, *attachments)
    result = search("okapi", file)
    assert [match["member"] for match in result["matches"]] == ["memo.rtf"]
    assert "winmail.dat is a pack of Outlook attachments" in result["warnings"][0]
    assert "Files in it: memo.rtf" in read(file=file, part="meno")["error"]
