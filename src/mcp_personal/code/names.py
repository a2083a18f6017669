"""A symbol's name as callers type it: `save`, `Model.save`, `Model::save()`, `def save`."""

import re
from typing import NamedTuple
from unicodedata import normalize

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.search.programs.patterns import escape_regex

MAX_NAME_CHARS = 200
IMPLIED_OWNERS = ("self", "this", "cls", "crate", "prototype")
KEYWORD = r"async|class|const|def|enum|fn|fun|func|function|interface|struct|trait|type|union"
TYPED_NAME = re.compile(
    rf"(?:(?:{KEYWORD})\s+)*(?:::|[\\.@])?"
    r"(?P<owners>(?:[\w$]+(?:\.|::|\#|->|\\))*)"
    r"(?P<name>operator\s*(?:\(\)|[^\w\s(]+)|[~#]?[\w$][\w$-]*[?!=]?)\s*(?:\(.*)?"
)


class SymbolName(NamedTuple):
    owners: tuple[str, ...]
    name: str

    def is_owned_by(self, places: tuple[str, ...]) -> bool:
        """Whether its owners stand in `places` in order, perhaps with others between them."""
        remaining = iter(places)
        return all(owner in remaining for owner in self.owners)


def parse_symbol_name(typed: str) -> SymbolName:
    text = normalize("NFC", typed).strip().strip("`")
    if len(text) > MAX_NAME_CHARS or not (match := TYPED_NAME.fullmatch(text)):
        raise ToolError(
            f"{brief(typed, 80)!r} is not one name. Give one such as save or Model.save. For "
            "a question use find_code, for words that you half know fuzzy_search_content, and "
            "for a pattern search_content."
        )
    owners = [w for w in re.findall(r"[\w$]+", match["owners"]) if w not in IMPLIED_OWNERS]
    return SymbolName(tuple(owners), match["name"])


def whole_word(name: str) -> str:
    """A regex for a name that is no part of a longer one, valid in rg and in Python."""
    before = r"\b" if re.match(r"\w", name) else ""
    after = r"\b" if re.match(r"\w", name[-1]) else ""
    return before + escape_regex(name) + after
