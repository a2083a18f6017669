"""A symbol's name as callers type it: `save`, `Model.save`, `Model::save()`, `def save`."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

from mcp_personal.code.languages.table import GRAMMAR_BY_ENDING
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.search.programs.patterns import escape_regex

MAX_NAME_CHARS = 200
IMPLIED_OWNERS = ("self", "this", "cls", "crate", "prototype")
KEYWORD = (
    r"abstract|async|class|const|def|default|enum|export|extern|final|fn|fun|func|function|impl"
    r"|inline|interface|let|new|override|private|protected|pub(?:\(\w+\))?|public|static|struct"
    r"|trait|type|union|val|var|void"
)
TYPED_NAME = re.compile(
    r"(?:::|[\\.@])?(?P<owners>(?:[\w$]+(?:\.|::|\#|->|\\))*)"
    r"(?P<name>operator\s*(?:\(\)|[^\w\s(]+)|[~#]?[\w$][\w$-]*[?!=]?)\s*(?:\(.*)?"
)
NAME_IN_FILE = re.compile(r"(.+\.[a-z]\w*)(?:::|:|#)([^\W\d][^/]*)")  # `cart.py::Cart::add`
TYPE_ARGUMENTS = r"(?:::)?<[\w\s,.:*&?'\[\]]*>|\[[^\[\]]*\]"
# Each is replaced in turn, to bring a name from a declaration or a stack trace into plain form.
NAME_SPELLINGS = (
    (r"(?<=\s)<[^<>]*>\s+", ""),  # static <T> T first
    (r"^<([\w:]+).* as .*>(?=::)", r"\1"),  # <Cart as Display>::fmt
    *[(rf"(?<=\w)(?<!operator)(?:{TYPE_ARGUMENTS})", "")] * 3,  # Cart<List<Item>>.add
    (r"(^func +|^|\.)\((?:\w+ +)?\*?(\w+)\)[. ] *(?=\w)", r"\1\2."),  # func (c *Cart) Add
    (r"^(?:[\w.-]+/)+(?=\w+\.[A-Z])", ""),  # example.com/shop/cart.Add
    (r"(\b[A-Z]\w*)\$(?=[A-Z])", r"\1."),  # Cart$Item
    # Keywords, and then any result type: `public static int add`.
    (rf"^(?:(?:{KEYWORD})\s+)+(?:[\w$.:?]+[\s*&]+(?=[\w$:]+\s*(?:\(|$)))?", ""),
    (r"^(?:[\w$.:?]+[\s*&]+){1,3}(?=[\w$:]+\(.*\)[\s;{]*$)", ""),  # int *add(int a)
)


class SymbolName(NamedTuple):
    owners: tuple[str, ...]
    name: str

    def is_owned_by(self, places: tuple[str, ...]) -> bool:
        """Whether its owners stand in `places` in order, perhaps with others between them."""
        remaining = iter(places)
        return all(owner in remaining for owner in self.owners)

    def as_defined(self, mentioning_files: Iterable[str]) -> "SymbolName":
        """Rust calls a macro `name!`, and defines it as `name`. In Ruby the mark is in the name."""
        if self.name.endswith("!") and any(file.endswith(".rs") for file in mentioning_files):
            return self._replace(name=self.name[:-1])
        return self


def split_file_from_name(text: str) -> tuple[list[str], str]:
    """Of `shop/cart.py::Cart`, the owners `shop` and `cart`, and the rest."""
    found = NAME_IN_FILE.fullmatch(text)
    if not found or "." + found[1].rpartition(".")[2] not in GRAMMAR_BY_ENDING:
        return [], text
    *folders, file = re.split(r"[/\\]", found[1].replace("-", "_"))
    return [*filter(str.isidentifier, folders[-1:]), file.partition(".")[0]], found[2]


def symbol_name_or_none(typed: str) -> SymbolName | None:
    text = normalize("NFC", typed).strip().strip("`")
    if len(text) > MAX_NAME_CHARS:
        return None
    owners, text = split_file_from_name(text)
    for spelling, plain in NAME_SPELLINGS:
        text = re.sub(spelling, plain, text)
    if not (match := TYPED_NAME.fullmatch(text)):
        return None
    owners += [w for w in re.findall(r"[\w$]+", match["owners"]) if w not in IMPLIED_OWNERS]
    return SymbolName(tuple(owners), match["name"])


def parse_symbol_name(typed: str) -> SymbolName:
    if not (name := symbol_name_or_none(typed)):
        raise ToolError(
            f"{brief(typed, 80)!r} is not one name. Give one such as save or Model.save. For "
            "a question use find_code, for words that you half know fuzzy_search_content, and "
            "for a pattern search_content."
        )
    return name


def whole_word(name: str) -> str:
    """A regex for a name that is no part of a longer one, valid in rg and in Python."""
    before = r"\b" if re.match(r"\w", name) else ""
    after = r"\b" if re.match(r"\w", name[-1]) else ""
    return before + escape_regex(name) + after
