"""Reads RTF files."""

from dataclasses import dataclass, field

from mcp_personal.core.text_runs import Lowered, Raised
from mcp_personal.documents.contents import (
    BULLET,
    DEFAULT_READ_OPTIONS,
    Contents,
    InnerFiles,
    Passage,
    ReadOptions,
    as_aside,
    body_line,
    join_pieces,
    picture_aside,
    split_at_headings,
)
from mcp_personal.documents.readers.binary_office import joined_surrogates
from mcp_personal.documents.readers.equations import office_equation
from mcp_personal.documents.readers.word.cells import CellEdges, OpenTables
from mcp_personal.documents.readers.word.rtf_definitions import RtfDefinitions
from mcp_personal.documents.readers.word.rtf_objects import (
    rtf_form_value,
    rtf_math_element,
    rtf_picture,
    shape_settings,
)
from mcp_personal.documents.readers.word.rtf_syntax import RtfGroup, RtfWord, parse_rtf
from mcp_personal.documents.readers.word.running_text import (
    PLAIN_LOOK,
    RunLook,
    RunningText,
    margin_asides,
    script_of_shift,
)

RtfState = dict[str, int]  # The formatting words in force, which a group's end undoes.

RTF_CHARACTERS = {
    "tab": "\t",
    "line": "\n",
    "page": "\n",
    "column": "\n",
    "~": "\xa0",
    "_": "-",
    "emdash": "—",
    "endash": "–",
    "bullet": "•",
    "zwj": "\u200d",
    "zwnj": "\u200c",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    **dict.fromkeys(("emspace", "enspace", "qmspace"), " "),
}
RTF_LOOK_WORDS = {"super", "sub", "up", "dn", "strike", "striked", "v", "deleted"}
RTF_PARAGRAPH_WORDS = {"s", "outlinelevel", "ls", "ilvl", "intbl", "itap"}
RTF_STATE_WORDS = {"f", "uc", *RTF_LOOK_WORDS, *RTF_PARAGRAPH_WORDS}
RTF_RESETS = {
    "plain": {"f", *RTF_LOOK_WORDS},
    "pard": RTF_PARAGRAPH_WORDS,
    "nosupersub": {"super", "sub"},
}
RTF_PARAGRAPH_ENDS = {"par", "\n", "\r", "sect", "cell", "nestcell"}
RTF_ROW_WORDS = {"trowd", "trleft", "clvmrg", "clmrg", "cellx", "row", "nestrow"}
RTF_ACTIONS = {"u", *RTF_CHARACTERS, *RTF_RESETS, *RTF_PARAGRAPH_ENDS, *RTF_ROW_WORDS}
RTF_UNSHOWN = {
    *("fonttbl", "colortbl", "stylesheet", "info", "listtable", "listoverridetable", "revtbl"),
    *("nonshppict", "nonesttables", "shprslt", "sp", "xe", "tc", "pn", "mmathPr", "objdata"),
    *("ftnsep", "ftnsepc", "aftnsep", "aftnsepc", "pnseclvl", "bkmkstart", "bkmkend"),
}
RTF_WRAPPERS = {"shppict", "shpinst", "fldinst", "ud", "do", "nesttableprops"}
RTF_MARGINS = {kind + pages: kind for kind in ("header", "footer") for pages in ("", *"lrf")}


def read_rtf(data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Contents:
    root, is_cut_short = parse_rtf(data)
    document = RtfDocument(RtfDefinitions.of(root))
    body = document.story(root, {})
    problems = ["It is cut short, and its end is missing. Get a new copy."] if is_cut_short else []
    sections = split_at_headings(body)
    return Contents(sections, problems, document.pictures)


@dataclass
class RtfDocument:
    definitions: RtfDefinitions
    margins: list[Passage] = field(default_factory=list)  # Those placed, which sections may repeat.
    pictures: InnerFiles = field(default_factory=InnerFiles)

    def story(self, group: RtfGroup, state: RtfState, is_margin: bool = False) -> list[Passage]:
        """The body, or one note, header or text box."""
        text = RunningText(is_margin)
        walker = RtfWalker(self, text, OpenTables(text))
        state = {name: state[name] for name in ("f", "uc") if name in state}
        walker.walk(group, state)
        if text.runs:
            walker.end_paragraph("par", state)
        return walker.tables.finish()


@dataclass
class RtfWalker:
    document: RtfDocument
    text: RunningText
    tables: OpenTables
    skipped: int = 0  # How many bytes still to come only stand in for a Unicode character.
    first_half: str = ""  # Of a surrogate pair.
    saved_label: str = ""  # The paragraph's number or bullet, as written for simple readers.
    author: str = ""  # Of the next comment.
    row: list[CellEdges] = field(default_factory=list)
    next_cell: RtfState = field(default_factory=dict)

    def walk(self, group: RtfGroup, state: RtfState) -> None:
        for item in group.items:
            if isinstance(item, RtfWord):
                if item.name in RTF_STATE_WORDS:
                    state[item.name] = 1 if item.number is None else item.number
                elif item.name in RTF_ACTIONS:
                    self.act(item, state)
            elif isinstance(item, str):
                self.add_bytes(item, state)
            elif item.items:
                self.group(item, dict(state))
        self.skipped = 0

    def add_bytes(self, raw: str, state: RtfState) -> None:
        text, self.skipped = raw[self.skipped :], max(self.skipped - len(raw), 0)
        definitions = self.document.definitions
        font = definitions.fonts.get(state.get("f", -1), definitions.default_font)
        if not text.isascii():
            text = text.encode("latin-1").decode(font.encoding, "replace")
        if text:
            self.text.add(text, rtf_look(state).in_font(font.symbol_name))

    def add_unicode(self, number: int, state: RtfState) -> None:
        character, self.skipped = chr(number % 0x10000), state.get("uc", 1)
        if "\ud800" <= character < "\udc00":
            self.first_half = character
            return
        font = self.document.definitions.fonts.get(state.get("f", -1))
        look = rtf_look(state).in_font(font.symbol_name if font else "")
        self.text.add(joined_surrogates(self.first_half + character), look)
        self.first_half = ""

    def act(self, word: RtfWord, state: RtfState) -> None:
        if word.name in RTF_RESETS:
            for name in RTF_RESETS[word.name] & state.keys():
                del state[name]
        elif word.name == "u":
            self.add_unicode(word.number or 0, state)
        elif word.name in RTF_CHARACTERS and self.skipped:
            self.skipped -= 1
        elif word.name in RTF_CHARACTERS:
            self.text.add(RTF_CHARACTERS[word.name], rtf_look(state))
        elif word.name in RTF_PARAGRAPH_ENDS:
            self.end_paragraph(word.name, state)
        else:
            self.row_word(word, state)

    def end_paragraph(self, mark: str, state: RtfState) -> None:
        label, self.saved_label, self.skipped = self.saved_label, "", 0
        ends_cell = mark in ("cell", "nestcell")
        if state.get("deleted") and not ends_cell:
            return
        definitions, depth = self.document.definitions, min(max(state.get("ilvl", 0), 0), 8)
        if counter := definitions.counters.get(state.get("ls", -1)):
            label = counter.next_label(depth)
        elif has_typed_bullet(self.text.runs):
            label, self.text.runs = BULLET, self.text.runs[2:]
        level = definitions.heading_levels.get(state.get("s", 0), 0)
        if "outlinelevel" in state:
            level = (state["outlinelevel"] + 1) % 10
        self.tables.move_to(table_depth(mark, state))
        if self.text.runs or label or not ends_cell:
            self.text.end_paragraph(level, label, depth)
        if ends_cell:
            self.tables.end_cell()

    def row_word(self, word: RtfWord, state: RtfState) -> None:
        match word.name:
            case "trowd":
                self.row, self.next_cell = [], {}
            case "cellx":
                left = self.row[-1].right if self.row else self.next_cell.get("trleft", 0)
                merges = "clvmrg" in self.next_cell, "clmrg" in self.next_cell
                self.row.append(CellEdges(left, word.number or 0, *merges))
                self.next_cell = {}
            case "row" | "nestrow":
                self.tables.move_to(table_depth(word.name, state))
                self.tables.end_row(self.row)
            case _:
                self.next_cell[word.name] = word.number or 0

    def group(self, group: RtfGroup, state: RtfState) -> None:
        first = group.items[0]
        self.skipped = 0
        if not isinstance(first, RtfWord) or first.name in RTF_STATE_WORDS:
            self.walk(group, state)
        elif first.name in RTF_UNSHOWN or self.note(group, state) or self.inline(group, state):
            pass
        elif first.name in RTF_WRAPPERS or not first.is_optional:
            outer_row = self.row
            self.walk(group, state)
            self.row = outer_row if first.name == "nesttableprops" else self.row

    def note(self, group: RtfGroup, state: RtfState) -> bool:
        """Read a group that stands apart from the text. Tell whether it was one."""
        document = self.document
        match group.name:
            case name if name in RTF_MARGINS:
                passages = document.story(group, state, is_margin=True)
                found = margin_asides([(RTF_MARGINS[name], passages)])
                self.text.following += [p for p in found if p not in document.margins]
                document.margins += found
            case "footnote":
                kind = "endnote" if "ftnalt" in group.settings() else "footnote"
                passages = [] if state.get("deleted") else document.story(group, state)
                self.text.following += as_aside(kind, passages)
            case "atrfstart":
                self.text.begin_anchor(group.raw_text().strip())
            case "atrfend":
                self.text.end_anchor(group.raw_text().strip())
            case "atnauthor":
                self.author = document.definitions.plain_text(group)
            case "annotation":
                key = "".join(mark.raw_text().strip() for mark in group.groups("atnref"))
                self.text.add_comment(key, document.story(group, state), self.author)
            case "shptxt" | "dptxbxtext":
                self.text.following += document.story(group, state, self.text.is_margin)
            case _:
                return False
        return True

    def inline(self, group: RtfGroup, state: RtfState) -> bool:
        """Read a group that is more than formatted text. Tell whether it was one."""
        definitions = self.document.definitions
        match group.name:
            case "field":
                self.text.begin_field(form_value=rtf_form_value(group, definitions))
                self.walk(group, state)
                self.text.end_field()
            case "fldrslt":
                self.text.begin_field_result()
                self.walk(group, state)
            case "listtext" | "pntext":
                label = body_line(self.document.story(group, state)).strip()
                is_number = any(map(str.isalnum, label)) and label != "o"
                self.saved_label = label if is_number or not label else BULLET
            case "pict" | "shp":
                self.shape(group, state)
            case "mmath" | "moMath" | "moMathPara":
                self.text.add(
                    office_equation(rtf_math_element(group, definitions)), rtf_look(state)
                )
            case "upr":  # The same text twice, and the second time in Unicode.
                self.walk(RtfGroup([*group.groups("ud")]), state)
            case _:
                return False
        return True

    def shape(self, group: RtfGroup, state: RtfState) -> None:
        if state.get("deleted"):
            return
        settings, plain_text = shape_settings(group), self.document.definitions.plain_text
        description = plain_text(settings.get("wzDescription", RtfGroup()))
        found = [group] if group.name == "pict" else settings.get("pib", RtfGroup()).groups("pict")
        if found:
            self.text.following += rtf_picture(found[0], description, self.document.pictures)
        else:
            self.text.following += picture_aside("", description)
        if group.name == "shp":
            self.text.following += join_pieces(
                [plain_text(settings.get("gtextUNICODE", RtfGroup()))]
            )
            self.walk(RtfGroup([*group.descendants("shptxt", "shp")]), state)


def has_typed_bullet(runs: list[str]) -> bool:
    """pandoc writes a list item as a bullet and a tab before its text."""
    return len(runs) > 2 and runs[1] == "\t" and runs[0].strip() in ("•", "–")


def table_depth(mark: str, state: RtfState) -> int:
    """In how many tables a paragraph or row stands that ends with the word `mark`."""
    if mark in ("cell", "row"):
        return 1
    least = 2 if mark in ("nestcell", "nestrow") else state.get("intbl", 0)
    return max(least, state.get("itap", 0))


def rtf_look(state: RtfState) -> RunLook:
    if RTF_LOOK_WORDS.isdisjoint(state):
        return PLAIN_LOOK
    script = script_of_shift(state.get("up", 0) - state.get("dn", 0))
    if state.get("super"):
        script = Raised
    elif state.get("sub"):
        script = Lowered
    is_struck = bool(state.get("strike") or state.get("striked"))
    return RunLook("", script, is_struck, bool(state.get("v")), bool(state.get("deleted")))
