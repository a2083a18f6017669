"""The tables at the head of an RTF file: its fonts, styles and lists."""

import codecs
from dataclasses import dataclass, field
from typing import NamedTuple

from mcp_personal.core.symbol_fonts import is_symbol_font, symbol_text
from mcp_personal.documents.readers.binary_office import joined_surrogates
from mcp_personal.documents.readers.lists import ListCounter, ListLevel, binary_template
from mcp_personal.documents.readers.numerals import numbering_by_code
from mcp_personal.documents.readers.word.rtf_syntax import RtfGroup, RtfWord
from mcp_personal.documents.readers.word.running_text import heading_level_of_style

CODE_PAGES_BY_CHARSET = {
    0: 1252,
    77: 10000,
    128: 932,
    129: 949,
    130: 1361,
    134: 936,
    136: 950,
    161: 1253,
    162: 1254,
    163: 1258,
    177: 1255,
    178: 1256,
    186: 1257,
    204: 1251,
    222: 874,
    238: 1250,
    254: 437,
    255: 850,
}
CODE_PAGES_BY_WORD = {"mac": 10000, "pc": 437, "pca": 850}


class RtfFont(NamedTuple):
    symbol_name: str  # Empty unless it is a symbol font.
    encoding: str


def code_page_encoding(code_page: int) -> str:
    try:
        return codecs.lookup("mac_roman" if code_page == 10000 else f"cp{code_page}").name
    except LookupError:
        return "cp1252"


@dataclass
class RtfDefinitions:
    default_font: RtfFont
    fonts: dict[int, RtfFont] = field(default_factory=dict)
    heading_levels: dict[int, int] = field(default_factory=dict)  # By style.
    counters: dict[int, ListCounter] = field(default_factory=dict)

    @classmethod
    def of(cls, document: RtfGroup) -> "RtfDefinitions":
        settings = RtfGroup(document.items[:100]).settings()
        named = (page for word, page in CODE_PAGES_BY_WORD.items() if word in settings)
        code_page = settings.get("ansicpg") or next(named, 1252)
        found = cls(RtfFont("", code_page_encoding(code_page)))
        tables = {group.name: group for group in reversed(document.groups())}
        found.read_fonts(tables.get("fonttbl", RtfGroup()), code_page)
        found.default_font = found.fonts.get(settings.get("deff", 0), found.default_font)
        found.read_styles(tables.get("stylesheet", RtfGroup()))
        lists, overrides = (tables.get(x, RtfGroup()) for x in ("listtable", "listoverridetable"))
        found.read_lists(lists, overrides)
        return found

    def read_fonts(self, table: RtfGroup, code_page: int) -> None:
        entries = [RtfGroup()]
        for item in table.items:  # Some programs give the fonts no groups of their own.
            entries[-1].items.append(item)
            if isinstance(item, str) and ";" in item:
                entries.append(RtfGroup())
        for entry in entries + table.groups():
            settings, name = entry.settings(), entry.raw_text().strip("; ")
            if "f" in settings and is_symbol_font(name):
                self.fonts[settings["f"]] = RtfFont(name, "latin-1")
            elif "f" in settings:
                page = CODE_PAGES_BY_CHARSET.get(settings.get("fcharset", 1), code_page)
                page = code_page if code_page == 65001 else settings.get("cpg", page)
                self.fonts[settings["f"]] = RtfFont("", code_page_encoding(page))

    def read_styles(self, table: RtfGroup) -> None:
        for style in table.groups("s"):
            settings = style.settings()
            level = heading_level_of_style(style.raw_text().strip("; "))
            if "outlinelevel" in settings:
                level = (settings["outlinelevel"] + 1) % 10
            self.heading_levels[settings["s"]] = level

    def read_lists(self, lists: RtfGroup, overrides: RtfGroup) -> None:
        definitions = {
            group.settings().get("listid"): ListCounter(
                dict(enumerate(map(self.list_level, group.groups("listlevel"))))
            )
            for group in lists.groups("list")
        }
        for override in overrides.groups("listoverride"):
            settings = override.settings()
            if not (definition := definitions.get(settings.get("listid"))):
                continue
            counter = ListCounter(dict(definition.levels), definition.counts)
            for depth, change in enumerate(override.groups("lfolevel")):
                for level in change.groups("listlevel"):
                    counter.levels[depth] = self.list_level(level)
                if "listoverridestartat" in change.settings():
                    start = change.settings().get("levelstartat", counter.level(depth).start)
                    counter.restart(depth, start)
            self.counters[settings.get("ls", 0)] = counter

    def list_level(self, level: RtfGroup) -> ListLevel:
        settings = level.settings()
        font = self.fonts.get(settings.get("f", -1), self.default_font)
        style = numbering_by_code(settings.get("levelnfc", settings.get("levelnfcn", 0)))
        text = "".join(self.plain_text(group, font) for group in level.groups("leveltext"))
        template = binary_template(text[1:].removesuffix(";"))  # It begins with its length.
        if style == "bullet":
            template = symbol_text(template, font.symbol_name)
        return ListLevel(
            style,
            template,
            start=settings.get("levelstartat", 1),
            restart_depth=0 if settings.get("levelnorestart") else None,
            is_legal=bool(settings.get("levellegal")),
        )

    def plain_text(self, group: RtfGroup, font: RtfFont | None = None) -> str:
        """The text of a name or a setting, which has no formatting."""
        font = font or self.default_font
        text, stand_ins, skipped = "", 1, 0
        for item in group.items:
            if isinstance(item, str):
                text += item[skipped:].encode("latin-1").decode(font.encoding, "replace")
                skipped = 0
            elif not isinstance(item, RtfWord):
                text += self.plain_text(item, font)
            elif item.name == "uc":
                stand_ins = item.number or 0
            elif item.name == "u":
                text += chr((item.number or 0) % 0x10000)
                skipped = stand_ins
        return joined_surrogates(text)
