"""Reads a text of a PowerPoint 97 file: its characters, and the records that format them.

The layouts are those of Microsoft's [MS-PPT], whose names the comments give.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from mcp_personal.core.symbol_fonts import symbol_text
from mcp_personal.core.text_runs import Lowered, Raised, join_text
from mcp_personal.documents.contents import BULLET, Passage
from mcp_personal.documents.readers.binary_office import (
    OfficeRecord,
    joined_surrogates,
    signed_at,
    text_by_halves,
    unsigned_at,
)
from mcp_personal.documents.readers.drawing_text import (
    SlideCounter,
    run_links,
    slide_list_level,
    slide_run_text,
)
from mcp_personal.documents.readers.lists import ListLevel, list_paragraph


class PptRecord(IntEnum):
    SLIDE_FACTS = 1007
    SLIDE_ENTRY = 1011
    DRAWING = 1036
    OBJECT_ID = 3009
    PLACEHOLDER = 3011
    OUTLINE_TEXT_NUMBER = 3998
    TEXT_START = 3999
    WIDE_TEXT = 4000
    TEXT_FORMATS = 4001
    MASTER_FORMATS = 4003
    NARROW_TEXT = 4008
    NUMBERINGS = 4012
    OUTLINE_NUMBERINGS = 4014
    FONT = 4023
    STRING = 4026
    OBJECT_FACTS = 4035
    OBJECT = 4044
    LINK_ID = 4051
    LINK = 4055
    MARGINS = 4057
    MARGIN_SWITCHES = 4058
    LINK_SPAN = 4063
    SLIDE_LIST = 4080
    ACTION = 4082
    ACTION_FACTS = 4083
    EDIT = 4085
    ADDITION_LIST = 5000
    ADDITIONS = 5003  # What later versions have added, kept where earlier ones do not look.
    DIRECTORY = 6002
    COMMENT = 12000
    SHAPE_TEXT = 0xF00D
    CHILD_BOUNDS = 0xF00F
    BOUNDS = 0xF010
    SHAPE_DATA = 0xF011


class PptField(IntEnum):
    """The bits in a mask of the fields that matter here."""

    BULLET_SWITCHES = 0xF
    BULLET_FONT = 0x10
    BULLET_CHARACTER = 0x80
    RUN_SWITCHES = 0xFFFF
    FONT = 0x10000
    SHIFT = 0x80000
    SYMBOL_FONT = 0x800000
    SCHEME_AND_START = 0x1000000
    IS_NUMBERED = 0x2000000


# A mask says which fields follow it. These give each field's bits in the mask, and its size.
PPT_PARAGRAPH_FIELDS = (
    *((0xF, 2), (0x80, 2), (0x10, 2), (0x40, 2), (0x20, 4), (0x800, 2), (0x1000, 2), (0x2000, 2)),
    *((0x4000, 2), (0x100, 2), (0x400, 2), (0x8000, 2), (0x100000, 0), (0x10000, 2)),
    *((0xE0000, 2), (0x200000, 2)),
)
PPT_RUN_FIELDS = (
    *((0xFFFF, 2), (0x10000, 2), (0x200000, 2), (0x400000, 2), (0x800000, 2), (0x20000, 2)),
    *((0x40000, 4), (0x80000, 2)),
)
PPT_NUMBERING_FIELDS = ((0x800000, 2), (0x2000000, 2), (0x1000000, 4))
PPT_LANGUAGE_FIELDS = ((1, 2), (2, 2), (4, 2), (0x40, 2), (0x20, 4))
PPT_FIELD_RECORDS = (4056, 4087, 4088, 4089, 4090, 4117)  # A slide number, a date or a footer.
PPT_NUMBERINGS = """alphaLcPeriod alphaUcPeriod arabicParenR arabicPeriod romanLcParenBoth
    romanLcParenR romanLcPeriod romanUcPeriod alphaLcParenBoth alphaLcParenR alphaUcParenBoth
    alphaUcParenR arabicParenBoth arabicPlain romanUcParenBoth romanUcParenR ea1ChsPlain
    ea1ChsPeriod circleNumDbPlain circleNumWdWhitePlain circleNumWdBlackPlain ea1ChtPlain
    ea1ChtPeriod arabic1Minus arabic2Minus hebrew2Minus ea1JpnKorPlain ea1JpnKorPeriod
    arabicDbPlain arabicDbPeriod thaiAlphaPeriod thaiAlphaParenR thaiAlphaParenBoth thaiNumPeriod
    thaiNumParenR thaiNumParenBoth hindiAlphaPeriod hindiNumPeriod ea1JpnChsDbPeriod hindiNumParenR
    hindiAlpha1Period"""


class PptFormat(NamedTuple):
    """The formatting of some paragraphs or some characters."""

    mask: int
    fields: dict[int, int]  # By their bits in the mask.
    start: int = 0
    depth: int = 0

    @property
    def has_bullet(self) -> bool | None:
        return bool(self.fields[PptField.BULLET_SWITCHES] & 1) if self.mask & 1 else None


def masked_fields(
    data: bytes, offset: int, layout: tuple[tuple[int, int], ...]
) -> tuple[PptFormat, int]:
    """A mask and its fields, and the offset of their end."""
    mask, offset = unsigned_at(data, offset), offset + 4
    fields = {}
    for bits, size in layout if mask else ():
        if mask & bits:
            fields[bits] = signed_at(data, offset, size)
            offset += size or 2 + 4 * unsigned_at(data, offset, 2)  # Tab stops have a count.
    return PptFormat(mask, fields), offset


def ppt_text_formats(data: bytes, length: int) -> tuple[list[PptFormat], list[PptFormat]]:
    """A StyleTextPropAtom: the formats of the paragraphs, and then those of the characters."""
    paragraphs, runs = [], []
    position = offset = 0
    while position <= length and offset < len(data):
        count, depth = unsigned_at(data, offset), min(unsigned_at(data, offset + 4, 2), 8)
        found, offset = masked_fields(data, offset + 6, PPT_PARAGRAPH_FIELDS)
        paragraphs.append(PptFormat(found.mask, found.fields, position, depth))
        position += count
    position = 0
    while position < length and offset < len(data):
        count = unsigned_at(data, offset)
        found, offset = masked_fields(data, offset + 4, PPT_RUN_FIELDS)
        runs.append(PptFormat(found.mask, found.fields, position))
        position += count
    return paragraphs or [PptFormat(0, {})], runs or [PptFormat(0, {})]


def ppt_master_bullets(record: OfficeRecord) -> list[bool | None]:
    """Whether a master gives one kind of text a bullet at each depth."""
    bullets, offset = [], 2
    for _ in range(min(unsigned_at(record.data, 0, 2), 5)):
        offset += 2 if record.instance >= 5 else 0
        paragraph, offset = masked_fields(record.data, offset, PPT_PARAGRAPH_FIELDS)
        offset = masked_fields(record.data, offset, PPT_RUN_FIELDS)[1]
        bullets.append(paragraph.has_bullet)
    return bullets


def ppt_numberings(data: bytes) -> Iterator[ListLevel | None]:
    """A StyleTextProp9Atom. A paragraph's first character says which entry is its own."""
    offset = 0
    while offset < len(data):
        found, offset = masked_fields(data, offset, PPT_NUMBERING_FIELDS)
        offset = masked_fields(data, offset, ((0x100000, 4),))[1]
        offset = masked_fields(data, offset, PPT_LANGUAGE_FIELDS)[1]
        start, scheme = divmod(found.fields.get(PptField.SCHEME_AND_START, 0x10003), 0x10000)
        name = "".join(PPT_NUMBERINGS.split()[scheme : scheme + 1])
        yield slide_list_level(name, start) if found.fields.get(PptField.IS_NUMBERED) else None


def format_at(formats: list[PptFormat], position: int) -> PptFormat:
    return formats[bisect_right(formats, position, key=attrgetter("start")) - 1]


@dataclass
class PptText:
    role: int  # A TextTypeEnum: 0 and 6 are titles, 1 is the body, 2 the notes.
    text: str = ""
    formats: bytes = b""
    numbering_data: bytes = b""
    links: list[tuple[int, int, int]] = field(default_factory=list)  # Start, end and id.
    field_positions: set[int] = field(default_factory=set)  # Each holds a `*` for its value.

    @cached_property
    def numberings(self) -> dict[int, ListLevel | None]:
        return dict(enumerate(ppt_numberings(self.numbering_data)))

    def passages(
        self, fonts: dict[int, str], addresses: dict[int, str], bullets: list[bool | None]
    ) -> list[Passage]:
        """`bullets` are those of the master, by depth."""
        if not self.text:
            return []
        paragraphs, runs = ppt_text_formats(self.formats, len(self.text))
        cuts = {run.start for run in runs} | {edge for link in self.links for edge in link[:2]}
        cuts |= self.field_positions | {position + 1 for position in self.field_positions}
        counter = SlideCounter()
        passages = []
        for line in re.finditer("[^\r]+", self.text):
            inner = sorted(cut for cut in cuts if line.start() < cut < line.end())
            spans = pairwise([line.start(), *inner, line.end()])
            shown = [self.run(span, format_at(runs, span[0]), fonts, addresses) for span in spans]
            if not (text := join_text(text for text, _ in shown)).strip():
                continue
            paragraph, level = format_at(paragraphs, line.start()), None
            choices = [paragraph.has_bullet, *bullets[paragraph.depth :: -1]]
            if next((choice for choice in choices if choice is not None), False):
                entry = (
                    format_at(runs, line.start()).fields.get(PptField.RUN_SWITCHES, 0) >> 10 & 15
                )
                level = self.numberings.get(entry) or ppt_bullet(paragraph, fonts)
            label = counter.next_label(paragraph.depth, level)
            passages += list_paragraph(text, label, paragraph.depth) + run_links(shown)
        return passages

    def run(
        self,
        span: tuple[int, int],
        look: PptFormat,
        fonts: dict[int, str],
        addresses: dict[int, str],
    ) -> tuple[str, str]:
        """A run's text, and the address that it links to."""
        start, end = span
        text = joined_surrogates(self.text[start:end]).replace("\v", "\n")
        if start in self.field_positions:
            text = ""
        font = fonts.get(look.fields.get(PptField.FONT, -1), "")
        symbol_font = fonts.get(look.fields.get(PptField.SYMBOL_FONT, -1), "")
        text = slide_run_text(text, font, symbol_font)
        if shift := look.fields.get(PptField.SHIFT):
            text = Raised(text) if shift > 0 else Lowered(text)
        keys = (key for first, last, key in self.links if first <= start < last)
        return text, addresses.get(next(keys, -1), "")


def ppt_bullet(paragraph: PptFormat, fonts: dict[int, str]) -> ListLevel:
    character = chr(paragraph.fields.get(PptField.BULLET_CHARACTER, ord(BULLET)) % 0x10000)
    font = fonts.get(paragraph.fields.get(PptField.BULLET_FONT, -1), "")
    return ListLevel("bullet", symbol_text(character, font))


def ppt_texts(records: list[OfficeRecord]) -> list[PptText]:
    """The texts among `records`. Each is one that starts it, and those that follow."""
    texts: list[PptText] = []
    link_id = -1
    for record in records:
        if record.kind == PptRecord.TEXT_START:
            texts.append(PptText(unsigned_at(record.data, 0)))
        elif not texts:
            continue
        elif record.kind == PptRecord.WIDE_TEXT:
            texts[-1].text = text_by_halves(record.data)
        elif record.kind == PptRecord.NARROW_TEXT:
            texts[-1].text = record.data.decode("cp1252", "replace")
        elif record.kind == PptRecord.TEXT_FORMATS:
            texts[-1].formats = record.data
        elif record.kind == PptRecord.ACTION:
            link_id = unsigned_at(record.first(PptRecord.ACTION_FACTS).data, 4)
        elif record.kind == PptRecord.LINK_SPAN:
            texts[-1].links.append((signed_at(record.data, 0), signed_at(record.data, 4), link_id))
        elif record.kind in PPT_FIELD_RECORDS:
            texts[-1].field_positions.add(unsigned_at(record.data, 0))
    return texts
