"""The styles of an OpenDocument spreadsheet, and a cell's text as they set it.

A number style is turned into Excel's code for it, so that all workbooks show numbers alike.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from mcp_personal.tables.cell_styles import CellFont, CellStyle, join_runs
from mcp_personal.tables.number_formats import number_format
from mcp_personal.tables.workbooks.archive import SheetXml, local_attributes, local_name

ODS_NUMBER_STYLES = ("number-style", "currency-style", "percentage-style", "text-style")
ODS_SPACES = {"tab": "\t", "line-break": "\n"}
ODS_UNSHOWN = ("annotation", "ruby-text", "page-number", "page-count", "sheet-name", "date", "time")
LOCAL_CURRENCY = "¤"  # Stands for a currency that the file leaves to the computer's settings.
NOT_A_CURRENCY = re.compile(r"[-+\u2212()\d\s.,'’]")
MAX_ODS_COUNT = 100  # Of spaces or digits, which a file gives as a number.
MAX_STYLE_PARENTS = 20

OdsProperties = dict[str, str]


def ods_count(attributes: OdsProperties, name: str, default: int = 0) -> int:
    return min(int(attributes.get(name, default)), MAX_ODS_COUNT)


def ods_font(properties: OdsProperties) -> CellFont | None:
    position = properties.get("text-position", "")
    script = 0
    if position.startswith(("super", *"123456789")):
        script = 1
    elif position.startswith(("sub", "-")):
        script = 2
    name = properties.get("font-name", "").rstrip("1")  # A second font of one name is Symbol1.
    line = properties.get("text-line-through-type") or properties.get("text-line-through-style")
    return CellFont.of(name, script, is_struck=line not in (None, "none"))


def quoted_literal(text: str) -> str:
    return "".join(f"\\{character}" for character in text)


def ods_digits_code(number: SheetXml) -> str:
    attributes = local_attributes(number)
    if "decimal-places" not in attributes:
        return "General"
    inner = {ods_count(local_attributes(text), "position"): text.text or "" for text in number}
    zeros = ods_count(attributes, "min-integer-digits")
    whole = ""
    for place in range(max(zeros, max(inner, default=0) + 1)):
        whole = ("0" if place < zeros else "#") + quoted_literal(inner.get(place, "")) + whole
    if attributes.get("grouping") == "true":
        whole = f"#,##{whole}"
    most = ods_count(attributes, "decimal-places")
    decimals = "0" * ods_count(attributes, "min-decimal-places", most)
    thousands = round(math.log(float(attributes.get("display-factor", 1)), 1000))
    return whole + (f".{decimals.ljust(most, '#')}" if most else "") + "," * thousands


def ods_section_code(style: SheetXml) -> str:
    code = ""
    for part in style:
        match local_name(part):
            case "number":
                code += ods_digits_code(part)
            case "scientific-number" | "fraction":
                code += "General"
            case "text-content":
                code += "@"
            case "text":
                code += quoted_literal(part.text or "")
            case "currency-symbol":
                code += quoted_literal(part.text or LOCAL_CURRENCY)
    return code.replace("\\%", "%") if local_name(style) == "percentage-style" else code


@dataclass
class OdsStyles:
    own: dict[str, OdsProperties] = field(default_factory=dict)  # By the name of a style.
    codes: dict[str, str] = field(default_factory=dict)  # By the name of a number style.
    conditions: dict[str, list[OdsProperties]] = field(default_factory=dict)
    cell_styles: dict[str, CellStyle] = field(default_factory=dict)

    def add(self, style: SheetXml) -> None:
        attributes = local_attributes(style)
        name = attributes.get("name", "")
        if local_name(style) in ODS_NUMBER_STYLES:
            self.codes[name] = ods_section_code(style)
            self.conditions[name] = list(map(local_attributes, style.iterfind("{*}map")))
        elif local_name(style) == "style":
            text = style.find("{*}text-properties")
            self.own[name] = attributes if text is None else attributes | local_attributes(text)

    def properties(self, name: str) -> OdsProperties:
        """A style's own, and those that it inherits."""
        found: OdsProperties = {}
        for _ in range(MAX_STYLE_PARENTS):
            if name not in self.own:
                break
            found = self.own[name] | found
            name = self.own[name].get("parent-style-name", "")
        return found

    def format_code(self, name: str) -> str:
        sections = []
        for rule in self.conditions.get(name, []):
            condition = rule.get("condition", "").removeprefix("value()").replace("!=", "<>")
            sections.append(f"[{condition}]{self.codes.get(rule.get('apply-style-name', ''), '')}")
        return ";".join([*sections, self.codes.get(name, "")])

    def cell_style(self, name: str, shown: str) -> CellStyle:
        """`shown` is a cell's text, which tells the currency if the style leaves that open."""
        if name not in self.cell_styles:
            properties = self.properties(name)
            code = self.format_code(properties.get("data-style-name", ""))
            symbol = NOT_A_CURRENCY.sub("", shown)
            local_code = code.replace(quoted_literal(LOCAL_CURRENCY), quoted_literal(symbol))
            style = CellStyle(number_format(local_code), ods_font(properties))
            if LOCAL_CURRENCY in code and not symbol:  # A later cell may tell.
                return style
            self.cell_styles[name] = style
        return self.cell_styles[name]

    def runs(
        self, element: SheetXml, around: OdsProperties
    ) -> Iterator[tuple[str, CellFont | None]]:
        font = ods_font(around)
        yield element.text or "", font
        for child in element:
            name = local_name(child)
            attributes = local_attributes(child)
            if name == "s":
                yield " " * ods_count(attributes, "c", 1), font
            elif name in ODS_SPACES:
                yield ODS_SPACES[name], font
            elif name not in ODS_UNSHOWN:
                yield from self.runs(
                    child, around | self.properties(attributes.get("style-name", ""))
                )
            yield child.tail or "", font

    def text(self, paragraphs: list[SheetXml], style_name: str = "") -> str:
        """The paragraphs of a cell. Only if they have runs is the cell's font applied here."""
        if not any(map(len, paragraphs)):
            return "\n".join([paragraph.text or "" for paragraph in paragraphs])
        runs: list[tuple[str, CellFont | None]] = []
        for paragraph in paragraphs:
            runs += [*self.runs(paragraph, self.properties(style_name)), ("\n", None)]
        return join_runs(runs[:-1])
