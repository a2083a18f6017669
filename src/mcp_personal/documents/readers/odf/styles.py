"""What an OpenDocument file's styles make of a run or of a list."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from mcp_personal.core.symbol_fonts import symbol_text
from mcp_personal.core.text_runs import Lowered, Raised
from mcp_personal.documents.readers.lists import ListLevel
from mcp_personal.documents.readers.numerals import numbering_by_sample
from mcp_personal.documents.readers.package import (
    XmlElement,
    attribute_of,
    count_in,
    signed_number,
    tag_of,
)
from mcp_personal.documents.readers.word.running_text import RunLook
from mcp_personal.tables.workbooks.archive import local_attributes

MIN_SCRIPT_PERCENT = 14  # Of the font's height. A smaller shift only evens out a line.


@dataclass
class OdfStyles:
    """Each of the two XML members has automatic styles of its own, whose names overlap."""

    containers: list[XmlElement]
    looks: dict[tuple[str, str, RunLook], RunLook] = field(default_factory=dict)
    levels: dict[str, dict[int, ListLevel]] = field(default_factory=dict)

    def declared(self, tag: str) -> list[XmlElement]:
        return [x for container in self.containers for x in container.iterchildren(f"{{*}}{tag}")]

    @cached_property
    def styles(self) -> dict[tuple[str, str], XmlElement]:
        found = self.declared("style")
        return {(attribute_of(x, "family"), attribute_of(x, "name")): x for x in found}

    @cached_property
    def list_styles(self) -> dict[str, XmlElement]:
        return {attribute_of(style, "name"): style for style in self.declared("list-style")}

    @cached_property
    def font_families(self) -> dict[str, str]:
        fonts = self.declared("font-face")
        return {attribute_of(font, "name"): attribute_of(font, "font-family") for font in fonts}

    def lineage(self, family: str, name: str) -> list[XmlElement]:
        """A style, its parent and so on."""
        found: list[XmlElement] = []
        while (style := self.styles.get((family, name))) is not None and style not in found:
            found.append(style)
            name = attribute_of(style, "parent-style-name")
        return found

    def look(self, family: str, name: str, base: RunLook) -> RunLook:
        if (family, name, base) not in self.looks:
            look = base
            for style in reversed(self.lineage(family, name)):
                for settings in style.iterchildren("{*}text-properties"):
                    look = self.changed_look(look, local_attributes(settings))
            self.looks[family, name, base] = look
        return self.looks[family, name, base]

    def font_in(self, settings: dict[str, str]) -> str:
        name = settings.get("font-name", "")
        return self.font_families.get(name) or settings.get("font-family", name)

    def changed_look(self, look: RunLook, settings: dict[str, str]) -> RunLook:
        if font := self.font_in(settings):
            look = look.in_font(font)
        if position := settings.get("text-position"):
            look = look._replace(script=script_of_position(position))
        if line := settings.get("text-line-through-style", settings.get("text-line-through-type")):
            look = look._replace(is_struck=line != "none")
        if display := settings.get("display"):
            look = look._replace(is_hidden=display == "none")
        return look

    def list_of_paragraph(self, name: str) -> str | None:
        """The list style that a paragraph style names. An empty name switches numbers off."""
        named = (
            local_attributes(x).get("list-style-name") for x in self.lineage("paragraph", name)
        )
        return next((found for found in named if found is not None), None)

    def list_levels(self, name: str) -> dict[int, ListLevel]:
        """A name that no list has is that of the headings' numbering."""
        if name not in self.levels:
            style = self.list_styles.get(name)
            outlines = [
                x for x in self.declared("outline-style") if name in ("", attribute_of(x, "name"))
            ]
            levels = self.levels[name] = {}
            for element in next(iter(outlines), []) if style is None else style:
                depth = count_in(attribute_of(element, "level")) - 1
                levels[depth] = self.list_level(element, depth, levels)
        return self.levels[name]

    def list_level(self, element: XmlElement, depth: int, outer: dict[int, ListLevel]) -> ListLevel:
        settings = local_attributes(element)
        if tag_of(element) in ("list-level-style-bullet", "list-level-style-image"):
            fonts = (self.font_in(local_attributes(x)) for x in element.iter("{*}text-properties"))
            return ListLevel(
                "bullet", symbol_text(settings.get("bullet-char", ""), next(fonts, ""))
            )
        style = (
            numbering_by_sample(settings["num-format"]) if settings.get("num-format") else "none"
        )
        if settings.get("num-letter-sync") == "true" and style in ("lowerAlpha", "upperAlpha"):
            style = style.replace("Alpha", "Letter")
        if "num-list-format" in settings:  # LibreOffice's own, which can say more: %1%(%2%).
            template = re.sub(r"%(\d)%", r"%\1", settings["num-list-format"])
        else:
            first = max(depth + 1 - count_in(settings.get("display-levels")), 0)
            shown = [n for n in range(first, depth) if outer.get(n, ListLevel()).style != "none"]
            numbers = ".".join(f"%{min(n, 8) + 1}" for n in [*shown, depth])
            numbers = "" if style == "none" else numbers
            template = settings.get("num-prefix", "") + numbers + settings.get("num-suffix", "")
        start, is_legal = count_in(settings.get("start-value")), settings.get("is-legal") == "true"
        return ListLevel(style, template, start, is_legal=is_legal)


def script_of_position(position: str) -> type[str]:
    """`position` is like `super 58%` or `-33% 58%`."""
    if position.startswith("super") or signed_number(position) >= MIN_SCRIPT_PERCENT:
        return Raised
    is_small = signed_number(position.partition(" ")[2] or "100") < 100
    is_below = signed_number(position) <= (-1 if is_small else -MIN_SCRIPT_PERCENT)
    return Lowered if position.startswith("sub") or is_below else str
