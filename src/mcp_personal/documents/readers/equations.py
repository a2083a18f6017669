"""Spells out the equations of a Word file. office-oxide would read 10⁶ as 106, and ¾ as 34."""

import io

from mcp_personal.documents.readers.package import (
    Package,
    XmlElement,
    attribute_of,
    parse_xml,
    tag_of,
)

OFFICE_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
OPERAND_SIGNS = {"sup": "^", "sub": "_", "lim": "_", "deg": "^", "num": "", "den": "/"}
WORD_BODIES = {"word/document.xml", "word/footnotes.xml", "word/endnotes.xml"}


def with_spelled_equations(data: bytes) -> bytes:
    import zipfile

    from lxml import etree

    package = Package(data)
    bodies = {name: package.read(name) for name in WORD_BODIES & package.names}
    trees = {name: parse_xml(xml) for name, xml in bodies.items() if b":oMath>" in xml}
    if not trees:
        return data
    for name, tree in trees.items():
        for element in reversed(list(tree.iter(f"{OFFICE_MATH}*"))):  # Inner ones first.
            spell_out(element)
        bodies[name] = etree.tostring(tree, encoding="utf-8")
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in package.names:
            archive.writestr(name, bodies.get(name) or package.read(name))
    return file.getvalue()


def spell_out(element: XmlElement) -> None:
    if texts := [text for text in element.iter(f"{OFFICE_MATH}t") if text.text]:
        before, after = signs_around(element, "".join(text.text for text in texts))
        texts[0].text = before + texts[0].text
        texts[-1].text += after


def signs_around(element: XmlElement, text: str) -> tuple[str, str]:
    opening, closing = ("", "") if text.isalnum() else ("(", ")")
    match tag_of(element):
        case tag if tag in OPERAND_SIGNS:
            return OPERAND_SIGNS[tag] + opening, closing
        case "f":
            return "(", ")"
        case "d":
            return chosen_sign(element, "begChr", "("), chosen_sign(element, "endChr", ")")
        case "nary":
            return chosen_sign(element, "chr", "∫"), ""
        case "e" if tag_of(element.getparent()) == "rad":
            return "√" + opening, closing
        case "e" if tag_of(element.getparent()) in ("nary", "func"):
            return " ", ""
        case "e" | "mr" as tag if element.tag == getattr(element.getnext(), "tag", None):
            return "", ", " if tag == "e" else "; "
    return "", ""


def chosen_sign(element: XmlElement, name: str, default: str) -> str:
    choice = element.find(f"*/{OFFICE_MATH}{name}")
    return default if choice is None else attribute_of(choice, "val")
