"""Reads Excel workbooks. Calamine gives the cells, and the package what calamine leaves out."""

import io
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from mcp_personal.documents.contents import Contents, Passage, Section, text_aside
from mcp_personal.documents.readers.office import cell_comment
from mcp_personal.documents.readers.package import (
    Package,
    XmlElement,
    attribute_of,
    count_in,
    tag_of,
    text_in,
)
from mcp_personal.documents.tables import sheet_tables

# Those of Excel's built-in number formats that change how digits are written.
BUILT_IN_FORMATS = {
    "2": "0.00",
    "9": "0%",
    "10": "0.00%",
    **dict.fromkeys(["3", "5", "6", "37", "38", "41", "42"], "#,##0"),
    **dict.fromkeys(["4", "7", "8", "39", "40", "43", "44"], "#,##0.00"),
}
FORMAT_LITERALS = re.compile(r'"[^"]*"|\[[^]]*\]|[\\_*].')
FORMAT_DIGITS = re.compile(r"([#,0]*0)(?:\.(0*)(#*))?")
# In a header: a font, a size, a colour, a field, or the start of the left, middle or right.
HEADER_CODES = re.compile(r'&(?:"[^"]*"|\d+|K[\w+-]{6}|[A-Z&])')
# An error, or a formula with no saved result. Calamine gives either as an empty cell.
UNREAD_CELL = re.compile(rb't="e"|f></|f><(?:\w+:)?v ?(?:/>|></)')

Grid = list[list[Any]]


def read_excel(data: bytes) -> Contents:
    from python_calamine import CalamineError, CalamineWorkbook

    workbook, package = CalamineWorkbook.from_filelike(io.BytesIO(data)), Package(data)
    members, formats = workbook_layout(package)
    contents = Contents([])
    for name in workbook.sheet_names:
        try:
            grid = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
        except CalamineError as error:
            contents.problems.append(f"Sheet {name} is damaged ({error}), and was not read.")
            continue
        asides: list[Passage] = []
        if name in members:
            try:
                asides += complete_sheet(grid, package.read(members[name]), formats)
                asides += attachments_of(package, members[name])
            except Exception as error:  # zipfile, zlib and lxml each have errors of their own.
                problem = f"Comments, charts or formats of sheet {name} are damaged ({error})."
                contents.problems.append(problem)
        texts = ([v if type(v) is str else value_text(v) for v in row] for row in grid)
        passages = sheet_tables(enumerate(texts, 1)) + asides
        contents.sections.append(Section({"sheet": name}, passages))
    return contents


def workbook_layout(package: Package) -> tuple[dict[str, str], dict[str, str]]:
    """The member that holds each sheet, and the number format of each cell style that has one."""
    book = dict(package.related("").values())["officeDocument"]
    if not book.endswith(".xml"):  # XLSB.
        return {}, {}
    related = package.related(book)
    members = {
        sheet.get("name"): related[attribute_of(sheet, "id")][1]
        for sheet in package.xml(book).iter("{*}sheet")
        if attribute_of(sheet, "id") in related
    }
    if (name := dict(related.values()).get("styles")) not in package.names:
        return members, {}
    styles = package.xml(str(name))
    own = {f.get("numFmtId"): f.get("formatCode") for f in styles.iterfind("{*}numFmts/*")}
    codes = BUILT_IN_FORMATS | own
    used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/*"))
    plain = (FORMAT_LITERALS.sub("", code).partition(";")[0] for code in used)
    return members, {str(i): code for i, code in enumerate(plain) if FORMAT_DIGITS.search(code)}


def value_text(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        sign = "-" if value < timedelta() else ""
        return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def round_half_up(number: Decimal, decimals: int) -> Decimal:
    """As Excel does. Python rounds 12.5 down, to the even number."""
    return number.scaleb(decimals).to_integral_value(ROUND_HALF_UP).scaleb(-decimals)


def formatted_number(value: float, code: str) -> str:
    """A number with its format's separators and zeros. Only a percentage is rounded."""
    digits = FORMAT_DIGITS.search(code)
    plain = value_text(value)
    if not digits or re.search(r"[Ee][-+]|\?/", code):  # Scientific, or a fraction.
        return plain
    decimals = len(digits[2] or "")
    grouping = "," if "," in digits[1] else ""
    if "%" in code:
        most = decimals + len(digits[3] or "")
        percent = round_half_up(Decimal(plain) * 100, most)
        needed = len(f"{percent:f}".partition(".")[2].rstrip("0"))
        return f"{percent:{grouping}.{max(decimals, needed)}f}%"
    if "e" in plain:
        return plain
    decimals = max(decimals, len(plain.partition(".")[2]))
    width = 1 if grouping or decimals else digits[1].count("0")  # As in the postcode 00501.
    return f"{value:0{width}{grouping}.{decimals}f}"


def complete_sheet(grid: Grid, xml: bytes, formats: dict[str, str]) -> list[Passage]:
    """Put number formats, errors and uncalculated formulas into `grid`. Return the margins."""
    from lxml import etree

    has_unread_cells = (b"f><" in xml or b't="e"' in xml) and bool(UNREAD_CELL.search(xml))
    if not (formats or has_unread_cells or b"headerFooter>" in xml):
        return []
    margins = []
    number = 0
    tags = ("{*}row", "{*}headerFooter")
    for _, element in etree.iterparse(io.BytesIO(xml), tag=tags, resolve_entities=False):
        if tag_of(element) == "row":
            number = count_in(element.get("r"), number + 1)
            grid += [[] for _ in range(number - len(grid))]
            complete_row(grid[number - 1], element, formats, has_unread_cells)
        else:
            for margin in element:
                kind = "header" if "Header" in margin.tag else "footer"
                margins += text_aside(kind, HEADER_CODES.sub(header_text, text_in(margin)))
        element.clear()
    return margins


def header_text(code: re.Match[str]) -> str:
    return {"&&": "&", "&L": " ", "&C": " ", "&R": " "}.get(code[0], "")


def complete_row(
    values: list[Any], row: XmlElement, formats: dict[str, str], has_unread_cells: bool
) -> None:
    for position, cell in enumerate(row):
        if cell.get("s") not in formats and not has_unread_cells:
            continue
        column = column_index(reference) if (reference := cell.get("r")) else position
        value = values[column] if column < len(values) else ""
        if type(value) in (float, int):
            if code := formats.get(cell.get("s")):
                values[column] = formatted_number(float(value), code)
        elif value == "" and len(cell):
            saved, formula = cell.findtext("{*}v"), cell.findtext("{*}f")
            values += [""] * (column + 1 - len(values))
            if cell.get("t") == "e":
                values[column] = saved or ""
            elif formula and not saved and cell.get("t") != "str":
                values[column] = f"={formula}"


def column_index(reference: str) -> int:
    """0 for A7, 26 for AA7."""
    number = 0
    for letter in reference.rstrip("0123456789"):
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def attachments_of(package: Package, member: str) -> Iterator[Passage]:
    """A sheet's comments, text boxes and charts."""
    for kind, name in package.related(member).values():
        if kind not in ("comments", "drawing", "chart") or name not in package.names:
            continue
        root = package.xml(name)
        if kind == "comments":  # Threaded ones are repeated here, for older readers.
            authors = dict(enumerate(author.text or "" for author in root.iter("{*}author")))
            for comment in root.iter("{*}comment"):
                text = "".join(run.text or "" for run in comment.iter("{*}t"))
                author = authors.get(count_in(comment.get("authorId"), 0), "")
                is_shown = not author.startswith("tc=") and not text.startswith(author)
                yield from cell_comment(comment.get("ref", ""), author if is_shown else "", text)
        else:
            # A chart's other words and its numbers are those of the cells.
            paragraphs = ("".join(p.itertext("{*}t")) for p in root.iter("{*}p"))
            names = (text_in(name) for name in root.iterfind(".//{*}tx/{*}v"))
            text = "\n".join([*paragraphs, *names])
            yield from text_aside("chart" if kind == "chart" else "text box", text)
            yield from attachments_of(package, name) if kind == "drawing" else []
