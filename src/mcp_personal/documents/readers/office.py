"""Chooses between the readers of the old and the new Word and PowerPoint formats."""

from mcp_personal.documents.contents import DEFAULT_READ_OPTIONS, Contents, ReadOptions
from mcp_personal.documents.readers.slides.ppt import read_ppt
from mcp_personal.documents.readers.slides.pptx import read_pptx
from mcp_personal.documents.readers.word.doc import read_doc
from mcp_personal.documents.readers.word.docx import read_docx


def read_word(kind: str, data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    return read_docx(data, options) if kind == "docx" else read_doc(data, options)


def read_slides(kind: str, data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    return read_pptx(data, options) if kind == "pptx" else read_ppt(data, options)
