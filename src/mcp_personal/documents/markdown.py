"""Writes a document's sections as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from mcp_personal.documents.contents import Passage, Section

MARKER_CHARACTER = re.compile(r"[^>\s]")
TABLE_RULE = "\n| --- "


def sections_markdown(sections: Iterable[Section]) -> str:
    passages = [passage for section in sections for passage in labelled_passages(section)]
    gaps = ["", *(gap_between(above, below) for above, below in pairwise(passages))]
    return "".join(gap + passage_markdown(p) for gap, p in zip(gaps, passages, strict=False))


def labelled_passages(section: Section) -> list[Passage]:
    if noun := section.counted_as:
        return [Passage([f"[{noun.capitalize()} {section.part}]"]), *section.passages]
    if "sheet" in section.place:
        return [Passage([section.part], "heading", level=2), *section.passages]
    return section.passages


def is_list_item(passage: Passage) -> bool:
    is_numbered = bool(passage.number) and not passage.level
    return is_numbered or bool(MARKER_CHARACTER.search(passage.prefix))


def gap_between(above: Passage, below: Passage) -> str:
    is_one_source = above.style == below.style == "source"
    is_one_list = is_list_item(below) and (is_list_item(above) or above.aside == "link")
    is_link_of_text = below.aside == "link" and above.style != "table"
    return "\n" if is_one_source or is_one_list or is_link_of_text else "\n\n"


def passage_markdown(passage: Passage) -> str:
    if passage.picture:
        description = " ".join(passage.lines)
        label = f"{description} ({passage.picture})" if description else passage.picture
        return f"> [{passage.aside}] {label}"
    if passage.aside:
        row = f", row {passage.rows[0]}" if passage.rows else ""
        return f"> [{passage.aside}{row}] " + "\n> ".join(passage.lines)
    if passage.style == "heading":
        return f"{'#' * passage.level} {passage.lines[0]}"
    if passage.style == "table":
        return "\n".join(f"| {' | '.join(row)} |" for row in markdown_rows(passage))
    if passage.style == "code":
        return "\n".join(["````", *passage.lines, "````"])
    indent = MARKER_CHARACTER.sub(" ", passage.prefix)
    if passage.number:
        indent += " " * (len(passage.number) + 1)
    return passage.prefix + f"\n{indent}".join(passage.lines)


def markdown_rows(table: Passage) -> Iterator[Sequence[str]]:
    """The heads, the rule and the other rows. In a sheet, each row begins with its number."""

    def escaped(cells: Sequence[str]) -> list[str]:
        return [cell.replace("|", r"\|") for cell in cells]

    heads = escaped(table.columns) or [""] * len(table.cells[0])
    heads = ["row", *heads] if table.rows else heads
    yield heads
    yield ["---"] * len(heads)
    for index, cells in enumerate(table.cells):
        if cells is not table.columns:
            yield [str(table.rows[index]), *escaped(cells)] if table.rows else escaped(cells)


def table_heads_at(markdown: str, offset: int) -> list[str]:
    """The heads of the table that began before `offset` and goes on there, if one does."""
    rule = markdown.rfind(TABLE_RULE, 0, offset + len(TABLE_RULE))
    if rule < 0 or not markdown.startswith("| ", offset) or markdown.find("\n\n", rule, offset) > 0:
        return []
    return markdown[markdown.rfind("\n", 0, rule) + 1 : rule][2:-2].split(" | ")
