"""What a DOCX file's styles and list definitions make of a paragraph or a run."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mcp_personal.core.symbol_fonts import symbol_text
from mcp_personal.core.text_runs import Lowered, Raised
from mcp_personal.documents.readers.lists import ListCounter, ListLevel
from mcp_personal.documents.readers.numerals import numbering_by_sample
from mcp_personal.documents.readers.office_parts import OfficePart
from mcp_personal.documents.readers.package import XmlElement, count_in, signed_number
from mcp_personal.documents.readers.word.running_text import (
    PLAIN_LOOK,
    RunLook,
    heading_level_of_style,
    script_of_shift,
)

WORD_XML = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
WORD_VALUE = f"{WORD_XML}val"
SCRIPTS_BY_ALIGNMENT: dict[str, type[str]] = {"superscript": Raised, "subscript": Lowered}
RUN_SETTINGS = {
    WORD_XML + name: name
    for name in ("rStyle", "rFonts", "vertAlign", "position", "strike", "dstrike", "vanish")
}
PARAGRAPH_SETTINGS = {WORD_XML + name: name for name in ("pStyle", "outlineLvl", "numPr")}


class DocxFormat(NamedTuple):
    """A paragraph's formatting."""

    level: int = 0  # Of a heading.
    list_id: str = ""
    depth: int | None = None  # If it is not given, the list's definition names the style.
    style: str = ""  # The style that put it in the list.
    look: RunLook = PLAIN_LOOK


def word_setting(element: XmlElement, name: str, default: str = "") -> str:
    """The value of a child such as `<w:start w:val="3"/>`. One without a value is switched on."""
    child = None if element is None else next(element.iterchildren(WORD_XML + name), None)
    return default if child is None else str(child.get(WORD_VALUE, "1"))


def is_switched_on(value: str) -> bool:
    return value not in ("", "0", "false", "off")


@dataclass
class DocxStyles:
    """Reads the styles and the lists when a paragraph first needs them."""

    document: OfficePart
    formats: dict[str, DocxFormat] = field(default_factory=dict)
    run_styles: dict[tuple[str, RunLook], RunLook] = field(default_factory=dict)
    counters: dict[str, ListCounter] = field(default_factory=dict)
    counts: dict[XmlElement, dict[int, int]] = field(default_factory=dict)  # By definition.

    def elements_by_id(self, kind: str, tag: str, key: str) -> dict[str, XmlElement]:
        roots = self.numbering if kind == "numbering" else self.roots(kind)
        found = (element for root in roots for element in root.iterchildren(WORD_XML + tag))
        return {element.get(WORD_XML + key): element for element in found}

    def roots(self, kind: str) -> list[XmlElement]:
        return [part.root for part in self.document.parts(kind)]

    @cached_property
    def numbering(self) -> list[XmlElement]:
        return self.roots("numbering")

    @cached_property
    def styles(self) -> dict[str, XmlElement]:
        return self.elements_by_id("styles", "style", "styleId")

    @cached_property
    def lists(self) -> dict[str, XmlElement]:
        return self.elements_by_id("numbering", "num", "numId")

    @cached_property
    def definitions(self) -> dict[str, XmlElement]:
        return self.elements_by_id("numbering", "abstractNum", "abstractNumId")

    def style_format(self, key: str) -> DocxFormat:
        if key not in self.formats:
            self.formats[key] = DocxFormat()  # In case the styles are based on each other.
            style = self.styles.get(key)
            parent = word_setting(style, "basedOn")
            found = self.style_format(parent) if parent else DocxFormat()
            if level := heading_level_of_style(word_setting(style, "name", key)):
                found = found._replace(level=level)
            for settings in [] if style is None else style.iterchildren(f"{WORD_XML}pPr"):
                found = self.paragraph_format(settings, found)
                if settings.find(f"{WORD_XML}numPr") is not None:
                    found = found._replace(style=key)
            self.formats[key] = found._replace(look=self.style_look(key, PLAIN_LOOK))
        return self.formats[key]

    def paragraph_format(self, settings: XmlElement, found: DocxFormat) -> DocxFormat:
        own = {name: child for child in settings if (name := PARAGRAPH_SETTINGS.get(child.tag))}
        if "pStyle" in own:
            found = self.style_format(own["pStyle"].get(WORD_VALUE, ""))
        if "outlineLvl" in own:  # From 0 to 8, or 9 for body text.
            found = found._replace(level=(count_in(own["outlineLvl"].get(WORD_VALUE), 9) + 1) % 10)
        if "numPr" in own:
            depth = word_setting(own["numPr"], "ilvl")
            found = found._replace(
                list_id=word_setting(own["numPr"], "numId", found.list_id),
                depth=min(count_in(depth, 0), 8) if depth else None,
            )
        return found

    def style_look(self, key: str, base: RunLook) -> RunLook:
        if (key, base) not in self.run_styles:
            self.run_styles[key, base] = look = base
            if (style := self.styles.get(key)) is not None:
                if parent := word_setting(style, "basedOn"):
                    look = self.style_look(parent, base)
                for settings in style.iterchildren(f"{WORD_XML}rPr"):
                    look = self.run_look(settings, look)
            self.run_styles[key, base] = look
        return self.run_styles[key, base]

    def run_look(self, settings: XmlElement, look: RunLook) -> RunLook:
        for child in settings:
            if name := RUN_SETTINGS.get(child.tag):
                look = self.changed_look(look, name, child)
        return look

    def changed_look(self, look: RunLook, name: str, setting: XmlElement) -> RunLook:
        if name == "rFonts":
            font = setting.get(f"{WORD_XML}ascii") or setting.get(f"{WORD_XML}hAnsi")
            return look.in_font(font) if font else look
        value = setting.get(WORD_VALUE, "1")
        match name:
            case "rStyle":
                return self.style_look(value, look)
            case "vertAlign" if value in SCRIPTS_BY_ALIGNMENT or look.script is not str:
                return look._replace(script=SCRIPTS_BY_ALIGNMENT.get(value, str))
            case "position" if look.script is str:
                return look._replace(script=script_of_shift(signed_number(value)))
            case "strike" | "dstrike" if name == "strike" or is_switched_on(value):
                return look._replace(is_struck=is_switched_on(value))
            case "vanish":
                return look._replace(is_hidden=is_switched_on(value))
        return look

    def next_label(self, paragraph: DocxFormat) -> tuple[str, int]:
        """Count a paragraph in its list, and return its label and its depth."""
        if paragraph.list_id == "0" or paragraph.list_id not in self.lists:
            return "", 0
        if paragraph.list_id not in self.counters:
            self.counters[paragraph.list_id] = self.new_counter(self.lists[paragraph.list_id])
        depth = paragraph.depth
        if depth is None:
            levels = self.definition_of(self.lists[paragraph.list_id]).iter(f"{WORD_XML}lvl")
            linked = (x for x in levels if word_setting(x, "pStyle", "none") == paragraph.style)
            depth = next(map(depth_of_level, linked), 0)
        return self.counters[paragraph.list_id].next_label(depth), depth

    def definition_of(self, instance: XmlElement) -> XmlElement:
        definition = self.definitions.get(word_setting(instance, "abstractNumId"), instance)
        if style := word_setting(definition, "numStyleLink"):  # The list style has the levels.
            linked = self.lists.get(self.style_format(style).list_id)
            return self.definitions.get(word_setting(linked, "abstractNumId"), definition)
        return definition

    def new_counter(self, instance: XmlElement) -> ListCounter:
        """The lists of one definition continue one another, unless one says where it starts."""
        definition = self.definition_of(instance)
        elements = [*definition.iter(f"{WORD_XML}lvl"), *instance.iter(f"{WORD_XML}lvl")]
        levels = {depth_of_level(element): docx_list_level(element) for element in elements}
        counter = ListCounter(levels, self.counts.setdefault(definition, {}))
        for override in instance.iterchildren(f"{WORD_XML}lvlOverride"):
            depth, start = depth_of_level(override), word_setting(override, "startOverride")
            if start and depth in levels:
                counter.restart(depth, count_in(start))
        return counter


def depth_of_level(element: XmlElement) -> int:
    return count_in(element.get(f"{WORD_XML}ilvl"), 0)


def docx_list_level(element: XmlElement) -> ListLevel:
    style = "decimal"
    if (setting := element.find(f".//{WORD_XML}numFmt")) is not None:
        sample = setting.get(f"{WORD_XML}format")
        style = numbering_by_sample(sample) if sample else setting.get(WORD_VALUE, style)
    template = next((t.get(WORD_VALUE, "") for t in element.iter(f"{WORD_XML}lvlText")), "")
    if style == "bullet":
        fonts = (font.get(f"{WORD_XML}ascii", "") for font in element.iter(f"{WORD_XML}rFonts"))
        template = symbol_text(template, next(fonts, ""))
    restart = word_setting(element, "lvlRestart")
    return ListLevel(
        style,
        template,
        start=count_in(word_setting(element, "start"), 0),
        restart_depth=count_in(restart) if restart else None,
        is_legal=is_switched_on(word_setting(element, "isLgl")),
    )
