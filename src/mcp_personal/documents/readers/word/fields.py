"""Word's fields. Most show a saved result, but a symbol or an equation has only its instruction."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from mcp_personal.core.symbol_fonts import inserted_symbol
from mcp_personal.core.text_runs import Formula, Lowered, Raised, join_text
from mcp_personal.documents.readers.equations import math_fraction, math_root, math_row

FIELD_WORD = re.compile(r'"([^"]*)"|(\S+)')
PAGE_NUMBER_FIELDS = ("PAGE", "NUMPAGES", "SECTIONPAGES")
SYMBOL_CODE = re.compile(r"(?i)0x[\da-f]{1,6}|[1-9]\d{0,6}")
EQ_TOKEN = re.compile(r"(?s)((?:\\[bd]?[lr]?c\\.|\\[a-zA-Z]+ ?-?\d* ?)+)\(|\\(.)|(.)")
MAX_EQ_DEPTH = 50
UNSET_FORM_RESULT = 25  # In DOC and RTF, the state of a form field that shows its default.


@dataclass
class WordField:
    instruction: list[str] = field(default_factory=list)
    result: list[str] = field(default_factory=list)
    is_in_result: bool = False
    is_result_shown: bool = True
    form_value: str = ""  # A check box's state or a list's choice, which the file keeps apart.
    target: str = ""  # A link's address, if that is not in the instruction.

    @property
    def words(self) -> list[str]:
        return [quoted or bare for quoted, bare in FIELD_WORD.findall("".join(self.instruction))]

    @property
    def name(self) -> str:
        return "".join(self.words[:1]).upper()

    def switch(self, name: str) -> str:
        """The word after a switch such as `\\f`."""
        words = self.words
        return "".join(words[words.index(name) + 1 :][:1]) if name in words else ""

    def address(self) -> str:
        if self.name != "HYPERLINK":
            return self.target
        words = self.words
        with_arguments = ("\\l", "\\o", "\\t")
        targets = [
            word
            for before, word in pairwise(words)
            if before not in with_arguments and not re.fullmatch(r"\\\w", word)
        ]
        address, place = "".join(targets[:1]).replace("\\\\", "\\"), self.switch("\\l")
        return f"{address}#{place}" if place else address

    def text_without_result(self) -> list[str]:
        words = self.words
        match self.name:
            case "SYMBOL" if len(words) > 1 and SYMBOL_CODE.fullmatch(words[1]):
                return [inserted_symbol(int(words[1], 0), self.switch("\\f"))]
            case "EQ":
                formula = re.sub(r'(?i)^\s*EQ|\\\* *("[^"]*"|\S+)', "", "".join(self.instruction))
                return eq_arguments(EQ_TOKEN.finditer(formula.strip()))[0]
            case "MACROBUTTON" | "GOTOBUTTON":
                return [" ".join(words[2:])]
        return [self.form_value]


def eq_arguments(tokens: Iterator[re.Match[str]], depth: int = 0) -> list[list[str]]:
    """The runs of each argument, up to the bracket that closes them."""
    arguments: list[list[str]] = [[]]
    open_brackets = 0
    for token in tokens:
        switches, escaped, character = token.groups()
        if switches and depth < MAX_EQ_DEPTH:
            arguments[-1] += eq_construct(switches.lower(), eq_arguments(tokens, depth + 1))
        elif depth and not open_brackets and character == ")":
            break
        elif depth and not open_brackets and character in (",", ";"):
            arguments.append([])
        else:
            open_brackets += {"(": 1, ")": -1}.get(character, 0)
            arguments[-1].append(escaped or character or "")
    return arguments


def eq_construct(switches: str, arguments: list[list[str]]) -> list[str]:
    """What a switch of an EQ field, such as `\\f(3,4)`, makes of its arguments."""
    texts = [join_text(argument).strip() for argument in arguments]
    match switches[1], texts:
        case "f", [above, below]:
            return [Formula(math_fraction(above, below))]
        case "r", [*degree, text]:
            return [Formula(math_root("".join(degree), text))]
        case "s", [text]:
            return [Lowered(text) if "\\do" in switches else Raised(text)]
        case "o", [_, _] if any(isinstance(run, Raised | Lowered) for run in arguments[0]):
            return arguments[1]  # A phonetic guide, and the word under it.
        case "i", [lower, upper, text]:
            sign = "∑" if "\\su" in switches else "∫"
            return [Formula(math_row([f"{sign}_{lower}^{upper}", text]))]
        case "b", _:
            return [f"({', '.join(texts)})"]
    return [", ".join(texts)]
