"""Reads the text of a shape on a slide, in a diagram or on a chart."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from mcp_personal.core.symbol_fonts import PRIVATE_SYMBOL, is_symbol_font, symbol_text
from mcp_personal.core.text_runs import Lowered, Raised, Struck, join_text
from mcp_personal.documents.contents import BULLET, Passage, link_aside
from mcp_personal.documents.readers.equations import office_equation
from mcp_personal.documents.readers.lists import ListLevel, bullet_label, list_paragraph
from mcp_personal.documents.readers.numerals import numeral
from mcp_personal.documents.readers.office_parts import LINK_ID, OfficePart, chosen_alternative
from mcp_personal.documents.readers.package import XmlElement, count_in, signed_number, tag_of

DRAWING_XML = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
BULLET_TAGS = {DRAWING_XML + name for name in ("buNone", "buChar", "buBlip", "buAutoNum")}
SLIDE_NUMBERING = re.compile(r"(.*?)(Period|ParenR|ParenBoth|Plain|Minus|)")
SLIDE_NUMBER_TEMPLATES = {"Period": "%1.", "ParenR": "%1)", "ParenBoth": "(%1)", "Minus": "%1-"}
SLIDE_NUMBER_STYLES = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    **dict.fromkeys(("circleNumDb", "circleNumWdWhite"), "decimalEnclosedCircle"),
    "circleNumWdBlack": "blackCircle",
    "arabicDb": "decimalFullWidth",
    **dict.fromkeys(("ea1Chs", "ea1Cht", "ea1JpnChsDb"), "chineseCounting"),
    "ea1JpnKor": "ideographDigital",
    "arabic1": "arabicAlpha",
    "arabic2": "arabicAbjad",
    "hebrew2": "hebrew2",
    "thaiAlpha": "thaiLetters",
    "thaiNum": "thaiNumbers",
    "hindiAlpha": "hindiConsonants",
    "hindiAlpha1": "hindiVowels",
    "hindiNum": "hindiNumbers",
}


def slide_list_level(scheme: str, start: int) -> ListLevel:
    """The level for a scheme such as `alphaLcParenR`, which is a), b), c)."""
    found = SLIDE_NUMBERING.fullmatch(scheme)
    digits, marks = found.groups() if found else ("", "")
    style = SLIDE_NUMBER_STYLES.get(digits, "decimal")
    return ListLevel(style, SLIDE_NUMBER_TEMPLATES.get(marks, "%1"), start)


@dataclass
class SlideCounter:
    """On a slide, numbers run on until a paragraph as deep or less is of another kind."""

    last: dict[int, tuple[ListLevel, int]] = field(default_factory=dict)

    def next_label(self, depth: int, level: ListLevel | None) -> str:
        if level is None or level.style == "bullet":
            if self.last:
                self.last = {outer: state for outer, state in self.last.items() if outer < depth}
            return bullet_label(level.template) if level else ""
        previous, count = self.last.get(depth, (None, 0))
        count = count + 1 if level == previous else 0
        self.last = {outer: state for outer, state in self.last.items() if outer < depth}
        self.last[depth] = level, count
        return level.template.replace("%1", numeral(level.start + count, level.style))


def text_body_passages(
    part: OfficePart,
    body: XmlElement,
    inherited_styles: Callable[[], list[XmlElement]] = list,
) -> list[Passage]:
    """`inherited_styles` gives the list styles of a placeholder's layout and master."""
    passages: list[Passage] = []
    counter = SlideCounter()
    levels: dict[int, ListLevel | None] = {}  # What a paragraph gets that says nothing itself.
    for paragraph in body.iterchildren(f"{DRAWING_XML}p"):
        runs = list(drawing_runs(part, paragraph))
        text = join_text([text for text, _ in runs])
        if not text.strip():
            continue
        settings = paragraph[0] if paragraph[0].tag == f"{DRAWING_XML}pPr" else None
        depth = 0 if settings is None else min(count_in(settings.get("lvl"), 0), 8)
        if settings is not None and any(child.tag in BULLET_TAGS for child in settings):
            level = first_bullet([settings])
        else:
            if depth not in levels:
                styles = [*body.iterchildren(f"{DRAWING_XML}lstStyle"), *inherited_styles()]
                tag = f"{DRAWING_XML}lvl{depth + 1}pPr"
                levels[depth] = first_bullet([x for s in styles for x in s.iterchildren(tag)])
            level = levels[depth]
        passages += list_paragraph(text, counter.next_label(depth, level), depth)
        if any(address for _, address in runs):
            passages += run_links(runs)
    return passages


def run_links(runs: list[tuple[str, str]]) -> list[Passage]:
    """The links among runs that each come with their address."""
    return [
        passage
        for address, linked in groupby(runs, key=lambda run: run[1])
        if address
        for passage in link_aside(join_text(text for text, _ in linked), address)
    ]


def first_bullet(all_settings: list[XmlElement]) -> ListLevel | None:
    """The bullet or numbering of the first paragraph settings that name one."""
    for settings in all_settings:
        for child in settings:
            if child.tag not in BULLET_TAGS:
                continue
            if tag_of(child) == "buAutoNum":
                return slide_list_level(child.get("type", ""), count_in(child.get("startAt")))
            if tag_of(child) == "buNone":
                return None
            fonts = (font.get("typeface", "") for font in settings.iterchildren("{*}buFont"))
            return ListLevel("bullet", symbol_text(child.get("char", BULLET), next(fonts, "")))
    return None


def drawing_runs(part: OfficePart, element: XmlElement) -> Iterator[tuple[str, str]]:
    """Each run of a paragraph, with the address that it links to."""
    for child in element:
        match tag_of(child):
            case "r" | "fld":
                yield drawing_run(part, child)
            case "br":
                yield "\n", ""
            case "oMath" | "oMathPara":
                yield office_equation(child), ""
            case "AlternateContent":
                yield from drawing_runs(part, chosen_alternative(child))
            case "pPr" | "endParaRPr":
                pass
            case _:
                yield (child.text or "").strip(), ""
                yield from drawing_runs(part, child)


def drawing_run(part: OfficePart, run: XmlElement) -> tuple[str, str]:
    text = font = symbol_font = address = ""
    kind: type[str] = str
    for child in run:
        if child.tag == f"{DRAWING_XML}t":
            text = (child.text or "").replace("_x000B_", "\n").replace("\v", "\n")
        elif child.tag == f"{DRAWING_XML}rPr":
            kind = drawing_run_kind(child)
            for setting in child:
                match tag_of(setting):
                    case "latin":
                        font = setting.get("typeface", "")
                    case "sym":
                        symbol_font = setting.get("typeface", "")
                    case "hlinkClick":
                        address = part.address(setting.get(LINK_ID))
    return kind(slide_run_text(text, font, symbol_font)), address


def slide_run_text(text: str, font: str, symbol_font: str) -> str:
    """On a slide, a run has a second font, which holds for its private characters alone."""
    if is_symbol_font(symbol_font):
        text = PRIVATE_SYMBOL.sub(lambda symbol: symbol_text(symbol[0], symbol_font), text)
    return symbol_text(text, font)


def drawing_run_kind(settings: XmlElement) -> type[str]:
    if settings.get("strike", "noStrike") != "noStrike":
        return Struck
    if shift := signed_number(settings.get("baseline")):
        return Raised if shift > 0 else Lowered
    return str
