"""Turning pages into Markdown, plain text or HTML."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.text import Result, brief, encode
from mcp_personal.core.text_repair import LIGATURES, as_typed, words_in
from mcp_personal.documents.pdf.page_lists import page_list
from mcp_personal.documents.pdf.pages import ocr_textpage, page_kind, text_flags
from mcp_personal.documents.pdf.thread import on_pdf_thread, plain_text

MAX_OCR_CHARS = 200  # A page with a picture and more text than this is not worth OCR.
MIN_CONTENTS_LINES = 10  # So many rows of dots make a page of contents.


Format = Literal["markdown", "plain", "html"]
DOT_LEADER = re.compile(r"_?(?: ?\.){6,}_?")


@dataclass(frozen=True)
class Converter:
    """Turns a PDF's pages into text. Its methods run on the PDF thread."""

    document: Any
    format: Format
    preserve_layout: bool
    clean_html: bool
    ocr: bool

    def scanned(self, page: Any) -> Any:
        """The text that OCR reads on a page that needs it, or else None."""
        if not self.ocr:
            return None
        text = page.get_text().strip()
        is_sparse = not text or (len(text) < MAX_OCR_CHARS and page.get_images())
        return ocr_textpage(page) if is_sparse else None

    def lines(self, index: int) -> list[str]:
        page = self.document[index]
        return as_typed(plain_text(page, self.scanned(page))).splitlines()

    def body(self, index: int) -> str:
        page = self.document[index]
        if self.preserve_layout and page.rotation:
            page.remove_rotation()  # Text is sorted as it is stored, not as it is shown.
        scan = self.scanned(page)
        plain = plain_text(page, scan)
        if not plain.strip():
            return ""
        if self.preserve_layout:
            text = textwrap.dedent(page.get_text(sort=True, textpage=scan)).rstrip()
            framed = {"markdown": f"````\n{text}\n````", "html": f"<pre>{escape(text)}</pre>"}
            return framed.get(self.format, text)
        if self.format == "html":
            style = "xhtml" if self.clean_html else "html"
            return str(page.get_text(style, flags=text_flags(), textpage=scan))
        # A page of contents or of an index would become a table, with words cut between cells.
        if self.format == "plain" or scan or len(DOT_LEADER.findall(plain)) >= MIN_CONTENTS_LINES:
            return tidy(plain)
        markdown = self.document.to_markdown(pages=[index], use_ocr=False).translate(LIGATURES)
        return tidy("\n".join([markdown, *lost_lines(plain, markdown)]))

    def lacks_text(self, index: int, text: str) -> bool:
        return not text or (not self.ocr and page_kind(self.document[index], text) != "text")

    def page(self, index: int, label: str) -> tuple[str, bool]:
        """A page under its heading, and whether its text could not be read."""
        heading = f"[Page {label}, physical page {index + 1}]"
        heading = f"<p>{escape(heading)}</p>" if self.format == "html" else heading
        body = self.body(index).translate(LIGATURES).strip("\n")
        return f"{heading}\n\n{body}".rstrip(), self.lacks_text(index, body)


def lost_lines(plain: str, markdown: str) -> Iterator[str]:
    """The lines that conversion dropped, as it does sideways text and a scan's hidden layer."""
    kept = words_in(markdown)
    letters, missing = "".join(kept), Counter(words_in(plain)) - Counter(kept)
    for line in plain.splitlines():
        words = words_in(line)
        if "".join(words) not in letters and 2 * sum(w in missing for w in words) > len(words):
            yield line


def tidy(text: str) -> str:
    """Drop what costs tokens and says nothing: dot leaders, spare space, breaks in a listing."""
    text = DOT_LEADER.sub(" ...", text)
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(map(str.rstrip, text.split("\n"))))
    return text.replace("\n```\n\n```\n", "\n").strip()


def warn_of_blank_pages(indices: Sequence[int], ocr: bool) -> None:
    if indices:
        advice = "OCR found none either" if ocr else "If it is a scan, set ocr=true"
        warn(f"There is no text layer on physical page {brief(page_list(indices), 200)}. {advice}.")


def convert_pages(
    converter: Converter, indices: list[int], labels: list[str], room: float
) -> Result:
    """As many whole pages as fit into `room`, and at least one."""
    texts: list[str] = []
    blank = []
    room -= 400 + len(page_list(indices))  # For the other keys and a warning.
    for index in indices:
        CALL.get().progress(len(texts), len(indices), f"Converting page {labels[index]}")
        text, lacks_text = on_pdf_thread(converter.page, index, labels[index])
        room -= len(encode([text, index, labels[index]]))
        if room < 0 and texts:
            break
        texts.append(text)
        blank += [index] * lacks_text
    warn_of_blank_pages(blank, converter.ocr)
    done, rest = indices[: len(texts)], indices[len(texts) :]
    return {
        "content": "\n\n".join(texts),
        "pages_extracted": done,
        "page_labels": [labels[index] for index in done],
        "format": converter.format,
        **({"truncated": True, "remaining_pages": page_list(rest)} if rest else {}),
    }
