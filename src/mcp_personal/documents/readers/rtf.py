"""Reads RTF with anydoc."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from mcp_personal.core.text_runs import Struck
from mcp_personal.documents.contents import (
    DEFAULT_READ_OPTIONS,
    Contents,
    Passage,
    ReadOptions,
    as_aside,
    as_heading,
    as_list_item,
    as_quotation,
    join_pieces,
    split_at_headings,
    text_aside,
)
from mcp_personal.documents.tables import TableCell, document_table

# anydoc drops these groups but keeps footnotes, so each is made a footnote that says what it was.
DROPPED_GROUP = re.compile(rb"(?<!\\)\{(?:\\\*)?\\(header|footer|annotation)[lrf]?(?![a-z]) ?")
GROUP_LABEL = re.compile(r"@@(header|footer|annotation)@@")
# LibreOffice names its heading styles, but does not give them the level that anydoc goes by.
HEADING_STYLE = re.compile(rb"(?i)(?= heading ([1-6]);\})")
# It drops superscripts too, and would read 10⁶ as 106.
BEFORE_RAISED_DIGIT = re.compile(
    rb"(?<!\\)\\super(?:\s*+\\(?!nosupersub|plain|chftn)[a-z]++-?+\d*+)*+\s++(?=-?\d)"
)


def read_rtf(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    import anydoc

    data = DROPPED_GROUP.sub(rb"{\\footnote @@\1@@", data)
    data = HEADING_STYLE.sub(lambda style: b"\\outlinelevel%d" % (int(style[1]) - 1), data)
    data = BEFORE_RAISED_DIGIT.sub(rb"\g<0>^", data)
    document = anydoc.to_document(data, "rtf")
    model = RtfModel({note.id: note for note in document.notes})
    passages = join_pieces(model.blocks(document.blocks))
    passages += [passage for key in list(model.notes) for passage in model.take_note(key)]
    unescaped = re.sub(rb"\\[\\{}]", b"", data)
    is_cut = unescaped.count(b"{") > unescaped.count(b"}") and b"\\bin" not in data
    problems = ["It is cut short, and its end is missing. Get a new copy."] if is_cut else []
    return Contents(split_at_headings(passages), problems)


@dataclass
class RtfModel:
    """Walks anydoc's model of one document."""

    notes: dict[str, Any]  # Those not yet placed.
    margins: set[str] = field(default_factory=set)  # The headers and footers that were.

    def blocks(self, blocks: list[Any]) -> list[Passage]:
        passages = []
        for block in blocks:
            match block.kind:
                case "paragraph":
                    passages += join_pieces(self.spans(block.content))
                case "heading":
                    passages += as_heading(block.level, join_pieces(self.spans(block.content)))
                case "list":
                    for number, item in enumerate(block.list.items, block.list.start):
                        marker = "-" if block.list.marker == "bullet" else f"{number}."
                        passages += as_list_item(marker, self.blocks(item.blocks))
                case "table":
                    rows = [[self.cell(slot.cell) for slot in row] for row in block.table.grid]
                    passages += document_table(rows)
                case "block_quote":
                    passages += as_quotation(self.blocks(block.blocks))
                case "code_block" | "math":
                    passages.append(Passage(block.text.split("\n"), "code"))
        return passages

    def cell(self, cell: Any) -> TableCell:
        return TableCell(self.blocks(cell.blocks) if cell else [])

    def spans(self, spans: list[Any]) -> Iterator[str | Passage]:
        for span in spans:
            match span.kind:
                case "text" if span.style.strike:
                    yield Struck(span.text)
                case "text" | "math":
                    yield span.text
                case "link":
                    yield from self.spans(span.content)
                case "line_break":
                    yield "\n"
                case "image":
                    yield from text_aside("image", span.alt or "")
                case "note_ref" if span.note_id in self.notes:
                    yield from self.take_note(span.note_id)

    def take_note(self, key: str) -> list[Passage]:
        note = self.notes.pop(key)
        passages = as_aside(note.kind, self.blocks(note.blocks))
        text = "\n".join(line for passage in passages for line in passage.lines)
        if not (label := GROUP_LABEL.match(text)):
            return passages
        if label[1] == "annotation":
            return text_aside("comment", text[label.end() :])
        is_repeat = text in self.margins
        self.margins.add(text)
        return [] if is_repeat else text_aside(label[1], text[label.end() :])
