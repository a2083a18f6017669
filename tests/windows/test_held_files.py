"""No file of the user's stays open between calls, since Windows could then not move it."""

import pymupdf
import pytest

import mcp_fuzzy_search
from mcp_personal.documents.pdf.file import MAX_UNLOCKED_PDF_BYTES

from common.workspace import each_server
from containers.packing import mail, mailbox_bytes, tar_bytes, zip_bytes
from documents.samples import write_docx, write_pdf
from helpers import write_tree

pytestmark = [pytest.mark.mcp, pytest.mark.windows]


def move_everything(folder):
    """Each file, and then each folder, goes to another name and back."""
    for path in sorted(folder.rglob("*"), key=lambda path: -len(path.parts)):
        if not path.relative_to(folder).parts[0].startswith(".index"):
            path.rename(path.with_name("moved")).rename(path)


@each_server
def test_every_tool_lets_go_of_what_it_read(module, workspace):
    with workspace.serve(module) as call:
        for tool, arguments, expected in workspace.calls(module):
            assert expected in str(call(tool, **arguments)), tool
            move_everything(workspace.root)


def test_archives_mail_and_tables_are_read_and_let_go(mcp, tmp_path):
    table = {"2024/東京.csv": "name\nneedle\n"}
    letter = mail(body="A needle.")
    files = {"a.zip": zip_bytes(table), "a.tgz": tar_bytes(table, "gz"), "a.tar": tar_bytes(table)}
    write_tree(tmp_path, files | table | {"a.mbox": mailbox_bytes([letter])})
    write_docx(tmp_path / "a.docx", "needle")
    tables = [tmp_path / holder / "2024/東京.csv" for holder in ["", *files]]
    for file in [*tables, tmp_path / "a.mbox/1.eml", tmp_path / "a.docx"]:
        assert "needle" in mcp("read_document", file=file)["content"]
        move_everything(tmp_path)
    for file in [*tables, tmp_path / "*/*.csv"]:
        assert "needle" in str(mcp("describe_database", db_path=file)["tables"])
        move_everything(tmp_path)
    found = mcp("fuzzy_search_documents", fuzzy_filter="needle", path=tmp_path / "a.mbox")
    assert found["matches"]
    move_everything(tmp_path)


def test_a_pdf_too_large_to_copy_is_let_go(shared_server, tmp_path):
    file = tmp_path / "large.pdf"
    with pymupdf.open(write_pdf(tmp_path / "small.pdf", ["needle"])) as pdf:
        padding = pdf.get_new_xref()
        pdf.update_object(padding, "<<>>")
        pdf.update_stream(padding, bytes(MAX_UNLOCKED_PDF_BYTES), compress=False)
        pdf.save(file)
    assert file.stat().st_size > MAX_UNLOCKED_PDF_BYTES
    call = shared_server(mcp_fuzzy_search)
    assert "needle" in call("extract_pdf_pages", file=file, pages="1", format="plain")["content"]
    file.unlink()
