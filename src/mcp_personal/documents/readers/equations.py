"""Writes an equation on one line, as in `(3/4)`, `10^6` or `√(x+1)`.

`office_equation` takes the Office Math of Word, PowerPoint and RTF, and `mathml_equation` the
MathML of web pages, books and OpenDocument files.
"""

import re
from collections.abc import Iterable
from functools import partial
from unicodedata import combining

from mcp_personal.core.text_runs import Formula
from mcp_personal.documents.readers.package import XmlElement, attribute_of, tag_of, text_in

SINGLE_OPERAND = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d]+|[∞′″*∗°]+|\([^()]*\)")
ENDS_IN_SCRIPT = re.compile(r"[\^_√][\w.]+$")
SCRIPT_SIGNS = {"sup": "^", "sub": "_"}
MATHML_SCRIPTS = {
    "msup": "^",
    "mover": "^",
    "msub": "_",
    "munder": "_",
    "msubsup": "_^",
    "munderover": "_^",
}
COMBINING_MARKS = {  # A sign over a letter, as the accent that it is.
    **dict.fromkeys("^ˆ", "\u0302"),
    **dict.fromkeys("¯‾―", "\u0305"),
    **dict.fromkeys("~˜", "\u0303"),
    "˙": "\u0307",
    "¨": "\u0308",
    "→": "\u20d7",
}


def math_operand(text: str) -> str:
    return text if SINGLE_OPERAND.fullmatch(text) else f"({text})"


def math_script(sign: str, text: str) -> str:
    if not text.strip("′″"):  # A prime is raised as it is.
        return text
    return sign + math_operand(text)


def math_fraction(above: str, below: str) -> str:
    return f"({math_operand(above)}/{math_operand(below)})"


def math_root(degree: str, text: str) -> str:
    sign = {"": "√", "2": "√", "3": "∛", "4": "∜"}.get(degree)
    return sign + math_operand(text) if sign else f"({text})^(1/{math_operand(degree)})"


def math_row(terms: Iterable[str]) -> str:
    """Terms side by side. A space ends an exponent, so that x^2 y is not x^2y."""
    row = ""
    for term in terms:
        is_ambiguous = term[:1].isalnum() and ENDS_IN_SCRIPT.search(row[-40:])
        row += f" {term}" if is_ambiguous else term
    return row


def office_equation(element: XmlElement) -> Formula:
    return Formula(office_math(element).strip())


def office_math_setting(element: XmlElement, name: str, default: str) -> str:
    choice = element.find(f"{{*}}{tag_of(element)}Pr/{{*}}{name}")
    return default if choice is None else attribute_of(choice, "val")


def office_math(element: XmlElement) -> str:
    def part(name: str, separator: str = "") -> str:
        return separator.join(map(office_math, element.iterchildren(f"{{*}}{name}")))

    setting = partial(office_math_setting, element)
    match tag := tag_of(element):
        case "t":
            return element.text or ""
        case "f" if setting("type", "") == "noBar":
            return f"{part('num')}; {part('den')}"
        case "f":
            return math_fraction(part("num"), part("den"))
        case "rad":
            return math_root(part("deg"), part("e"))
        case "d":
            inner = part("e", setting("sepChr", "|"))
            return setting("begChr", "(") + inner + setting("endChr", ")")
        case "nary":
            return f"{setting('chr', '∫')}{part('sub')}{part('sup')} {part('e')}"
        case "acc":
            return part("e") + setting("chr", "\u0302")
    return office_math_layout(tag, element)


def office_math_layout(tag: str, element: XmlElement) -> str:
    """The elements that only arrange their children."""
    if tag.endswith("Pr") or tag in ("del", "moveFrom"):
        return ""
    terms = list(filter(None, map(office_math, element)))
    if tag in SCRIPT_SIGNS:
        return math_script(SCRIPT_SIGNS[tag], math_row(terms))
    match tag:
        case "lim":
            is_upper = tag_of(element.getparent()) == "limUpp"
            return math_script("^" if is_upper else "_", math_row(terms))
        case "bar":
            return math_operand(math_row(terms)) + "\u0305"
        case "func":
            return " ".join(terms)
        case "mr":
            return ", ".join(terms)
        case "m" | "eqArr" | "oMathPara":
            return "; ".join(terms)
    return math_row(terms)


def mathml_equation(element: XmlElement) -> Formula:
    text = " ".join(mathml(element).split())
    lone = element
    while len(terms := [child for child in lone if "annotation" not in child.tag]) == 1:
        lone = terms[0]
    is_one_fraction = mathml_tag(lone) == "mfrac" and text.startswith("(")
    return Formula(text[1:-1] if is_one_fraction else text)


def mathml_tag(element: XmlElement) -> str:
    return tag_of(element).rpartition(":")[2]  # The HTML parser leaves a prefix in the name.


def mathml(element: XmlElement) -> str:
    tag = mathml_tag(element)
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if not len(element):
        return mathml_token(tag, text_in(element))
    terms = [mathml(child) for child in element]
    if tag in MATHML_SCRIPTS:
        return mathml_scripts(tag, terms)
    match tag, terms:
        case "mfrac", [above, below]:
            has_bar = not re.fullmatch(r"0[a-z]*", element.get("linethickness", ""))
            return math_fraction(above, below) if has_bar else f"{above}; {below}"
        case "mroot", [text, degree]:
            return math_root(degree, text)
        case "msqrt", _:
            return math_root("", math_row(terms))
        case "mfenced", _:
            return f"{element.get('open', '(')}{', '.join(terms)}{element.get('close', ')')}"
        case "mtable" | "mtr" | "mlabeledtr", _:
            return ("; " if tag == "mtable" else ", ").join(filter(None, terms))
    return mathml_row(element, terms)


def mathml_token(tag: str, text: str) -> str:
    if tag == "mspace" or text == "\u2061":  # The invisible sign between "sin" and its argument.
        return " "
    return text if tag == "mtext" else text.strip()


def mathml_row(element: XmlElement, terms: list[str]) -> str:
    """The terms, and any text between them, as an element that is not known here may have."""
    pieces = [(element.text or "").strip()]
    for child, term in zip(element, terms, strict=True):
        is_next_number = mathml_tag(child) == "mn" and "".join(pieces[-2:])[-1:].isdigit()
        pieces += [f" {term}" if is_next_number else term, (child.tail or "").strip()]
    return math_row(pieces)


def mathml_scripts(tag: str, terms: list[str]) -> str:
    base, *scripts = terms
    if tag == "mover" and scripts and (scripts[0] in COMBINING_MARKS or is_accent(scripts[0])):
        return math_operand(base) + COMBINING_MARKS.get(scripts[0], scripts[0])
    is_compound = len(base) > 1 and not base.endswith((")", "]", "}", "|"))
    base = math_operand(base) if is_compound else base
    return base + "".join(map(math_script, MATHML_SCRIPTS[tag], scripts))


def is_accent(text: str) -> bool:
    return len(text) == 1 and bool(combining(text))
