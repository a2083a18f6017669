"""Reads Jupyter notebooks: a section for each cell, with its text and table outputs."""

import binascii
import json
import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from mcp_personal.core.encodings import decoded_text
from mcp_personal.core.errors import ToolError
from mcp_personal.documents.contents import (
    Contents,
    InnerFiles,
    Passage,
    ReadOptions,
    Section,
    picture_aside,
)
from mcp_personal.documents.readers.text import markdown_passages
from mcp_personal.documents.readers.web.pages import html_passages

NotebookNode = dict[str, Any]

NOTEBOOK_PICTURE_TYPES = ("png", "jpeg", "gif", "webp")
# Format 3 keeps an output's forms under short keys, where format 4 has media types.
OLD_OUTPUT_KEYS = {
    "text": "text/plain",
    "html": "text/html",
    "latex": "text/latex",
    "png": "image/png",
    "jpeg": "image/jpeg",
}
DATA_ADDRESS = re.compile(r"data:([\w.+-]+)/([\w.+-]+)(?:;[\w=-]+)*;base64,([A-Za-z0-9+/=\r\n]+)")
TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
OBJECT_PLACEHOLDER = re.compile(r"<[\w.]+(?: [^\n]*)?>")  # <Figure size 640x480 with 1 Axes>


def read_notebook(data: bytes, options: ReadOptions) -> Contents:
    notebook = json.loads(decoded_text(data))
    if not isinstance(notebook, dict) or not notebook.keys() & {"cells", "worksheets"}:
        raise ToolError("is no notebook: it has no cells. Read it with read_file.")
    sheets = notebook.get("worksheets") or [notebook]
    contents = Contents([])
    for number, cell in enumerate((c for sheet in sheets for c in sheet["cells"]), 1):
        passages = CellReader(number, contents.pictures).passages(cell)
        contents.sections.append(Section({"cell": number}, passages))
    return contents


def joined_source(source: object) -> str:
    """A notebook stores text either whole or as a list of lines."""
    if isinstance(source, list):
        return "".join(map(str, source))
    return source if isinstance(source, str) else ""


@dataclass
class CellReader:
    number: int
    pictures: InnerFiles

    def passages(self, cell: NotebookNode) -> list[Passage]:
        lines = self.lines_of(cell.get("source") or cell.get("input"))
        cell_type = cell.get("cell_type")
        if not lines:
            passages = []
        elif cell_type == "markdown":
            passages = markdown_passages(lines)
        elif cell_type == "heading":  # Only in format 3.
            passages = [Passage([" ".join(lines)], "heading", level=cell.get("level", 1))]
        else:
            passages = [Passage(lines, "code")]
        for forms in (cell.get("attachments") or {}).values():
            passages += self.picture_in(forms)
        for output in cell.get("outputs") or []:
            passages += self.output_passages(output)
        return passages

    def lines_of(self, source: object) -> list[str]:
        """The lines of a text, with a name in place of each picture that is written out in it."""
        text = DATA_ADDRESS.sub(self.name_of_data, joined_source(source)).strip("\r\n")
        return text.replace("\r\n", "\n").split("\n") if text.strip() else []

    def name_of_data(self, address: re.Match[str]) -> str:
        family, subtype, encoded = address.groups()
        if family == "image" and subtype in NOTEBOOK_PICTURE_TYPES:
            return self.add_picture(subtype, encoded)
        return f"data:{family}/{subtype}"

    def add_picture(self, ending: str, encoded: str) -> str:
        load = partial(binascii.a2b_base64, encoded)
        return self.pictures.add(f"cell{self.number}.{ending}", load)

    def picture_in(self, forms: NotebookNode) -> list[Passage]:
        for ending in NOTEBOOK_PICTURE_TYPES:
            if encoded := joined_source(forms.get(f"image/{ending}")):
                return picture_aside(self.add_picture(ending, encoded))
        return []

    def output_passages(self, output: NotebookNode) -> list[Passage]:
        if "ename" in output:
            trace = "\n".join(output.get("traceback") or [])
            return self.printed(trace or f"{output['ename']}: {output.get('evalue', '')}")
        old_forms = {OLD_OUTPUT_KEYS[key]: output[key] for key in OLD_OUTPUT_KEYS if key in output}
        forms = output.get("data") or old_forms
        if picture := self.picture_in(forms):
            return picture
        plain, html = joined_source(forms.get("text/plain")), joined_source(forms.get("text/html"))
        says_nothing = not plain or OBJECT_PLACEHOLDER.fullmatch(plain.strip())
        if "<table" in html or (html and says_nothing):
            passages = html_passages("\n".join(self.lines_of(html)), with_title=False)
            return [as_output(passage) for passage in passages]
        written = forms.get("text/markdown") or forms.get("text/latex")
        return self.printed(joined_source(written) if written and says_nothing else plain)

    def printed(self, text: str) -> list[Passage]:
        """Text as a terminal would show it: no colours, and only a progress bar's last state."""
        lines = self.lines_of(TERMINAL_CODE.sub("", text))
        shown = [line.rstrip("\r").rpartition("\r")[2] for line in lines]
        return [Passage(shown, aside="output")] if shown else []


def as_output(passage: Passage) -> Passage:
    """A table stays a table, so that its rows keep their heads."""
    if passage.style == "table" or passage.aside:
        return passage
    return replace(passage, aside="output", level=0)
