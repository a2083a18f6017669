"""From the lines that mention a name to its definitions, best first, parsing few files."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mcp_personal.code.grammars import Grammar
from mcp_personal.code.names import SymbolName, whole_word
from mcp_personal.code.source_files import file_rank, grammar_of, symbols_around
from mcp_personal.code.symbols import Symbol
from mcp_personal.core.calls import warn
from mcp_personal.search.files.traits import is_generated_file
from mcp_personal.search.fuzzy.lines import rg_lines
from mcp_personal.search.fuzzy.ranking import Hit
from mcp_personal.search.programs.rg import SearchScope

BATCH_FILES = 12  # So many are parsed and then ranked together.
MAX_FRUITLESS_FILES = 60
MAX_SEARCH_FILES = 6  # What a content search parses, since it must stay fast.
MAX_SHAPE_CHARS = 300
MAX_UNLIKELY_LINES = 20  # Of one file.

NumberedLine = tuple[int, str]
# Where variables, properties and enum members are defined, in any language, among much else.
VALUE_SHAPE = r"\s*+(?:[\w<>\[\]?,.]+ +)*?[*$:]?NAME\??\s*(?:=(?![=>])|[,;:]|/[/*]|$)"
KEYWORD_SHAPE = (
    r"(?:\s*\(?[a-zA-Z]+ +){0,3}?\s*\(?(?i:def\w*|func?|function|fn|sub|proc|procedure|class|type"
    r"|module|macro|message|struct|table) +(?:\w+[.:])?NAME"
)
COMMENT_SHAPE = r"\s*+(?:\*\s|//|/\*(?!.*\*/))"
CONSTANT_SHAPE = r"\s*+NAME\s*(?:=(?![=>])|,|/[/*]|$)"
LESSER_KINDS = (
    "variable",
    "method",
    "property",
    "constructor",
    "namespace",
    "extension",
    "heading",
)


class Candidate(NamedTuple):
    """A file that may define the name, and the lines on which it may."""

    path: str
    grammar: Grammar
    lines: list[int]
    distance: int  # The lower, the more its best line looks like a main definition.


class Definition(NamedTuple):
    path: str
    symbol: Symbol


def numbered_lines(scope: SearchScope, pattern: str) -> Iterator[tuple[str, list[NumberedLine]]]:
    """The lines that match a regex, file by file."""
    for path, lines in rg_lines(scope, [pattern], ordered=False):
        yield path, [(int(line), text) for _, line, text in lines]


@lru_cache(maxsize=64)
def compile_shapes(shapes: tuple[str, ...], name: str) -> re.Pattern[str]:
    any_shape = "|".join(shapes).replace("NAME", whole_word(name)) or "(?!)"
    return re.compile(rf"(?!{COMMENT_SHAPE})(?:{any_shape})")


def lines_like(
    shapes: tuple[str, ...], name: str, lines: Sequence[NumberedLine]
) -> list[NumberedLine]:
    """The lines on which the name stands in one of the shapes."""
    fits = compile_shapes(shapes, name).match

    def fits_in_part(text: str) -> bool:
        """A regex could take very long on the whole of a minified line."""
        words = islice(re.finditer(whole_word(name), text), 1_000)
        return any(fits(text[max(0, word.start() - 100) : word.end() + 100]) for word in words)

    return [
        (line, text)
        for line, text in lines
        if (fits(text) if len(text) <= MAX_SHAPE_CHARS else fits_in_part(text))
    ]


def symbol_rank(symbol: Symbol) -> tuple[bool, int, bool]:
    """Of symbols with one name, which is meant: a class before a method, a body before a stub."""
    is_member_value = symbol.owners and symbol.kind in ("constant", "variable")
    kind = "property" if is_member_value else symbol.kind
    is_loose = symbol.is_nested or (kind == "method" and not symbol.owners)
    return is_loose, LESSER_KINDS.index(kind) if kind in LESSER_KINDS else -1, symbol.is_stub


@dataclass
class Mentions:
    """The files under `root` that hold a name, sorted by the look of their lines."""

    root: Path
    wanted: SymbolName
    likely: list[Candidate] = field(default_factory=list)
    unlikely: list[tuple[str, Grammar, Sequence[NumberedLine]]] = field(default_factory=list)
    # The files that no grammar covers, each with the first line that looks like a definition.
    unparsed: dict[str, int | None] = field(default_factory=dict)

    @classmethod
    def in_scope(cls, scope: SearchScope, wanted: SymbolName) -> "Mentions":
        mentions = cls(scope.root, wanted)
        for path, lines in numbered_lines(scope, whole_word(wanted.name)):
            mentions.add(path, lines)
        return mentions

    def add(self, path: str, lines: Sequence[NumberedLine]) -> None:
        if not (grammar := grammar_of(path, self.root)):
            fitting = lines_like((KEYWORD_SHAPE,), self.wanted.name, lines)
            self.unparsed[path] = fitting[0][0] if fitting else None
            return
        name = self.wanted.name
        is_constant = grammar.shapes and name.lstrip("_")[:1].isupper()
        shapes = (*grammar.shapes, CONSTANT_SHAPE) if is_constant else grammar.shapes
        if fitting := lines_like(shapes, self.wanted.name, lines):
            indent = min(len(text) - len(text.lstrip()) for _, text in fitting)
            self.likely.append(Candidate(path, grammar, [line for line, _ in fitting], indent))
        else:
            self.unlikely.append((path, grammar, lines[:MAX_UNLIKELY_LINES]))

    def other_candidates(self, values_only: bool) -> Iterator[Candidate]:
        """The files that no likely line led to. Those that may define a value are nearest."""
        for path, grammar, lines in self.unlikely:
            has_value = bool(lines_like((VALUE_SHAPE,), self.wanted.name, lines))
            if has_value or not values_only:
                yield Candidate(path, grammar, [line for line, _ in lines], 0 if has_value else 1)

    def in_order(self, candidates: Iterable[Candidate]) -> Iterator[tuple[bool, Candidate]]:
        """Each with whether it is generated, which takes a look inside, and so is asked late."""
        name = self.wanted.name.lower()

        def order(candidate: Candidate) -> tuple[object, ...]:
            path, _, _, distance = candidate
            *folders, file_name = path.split("/")
            is_namesake = file_name.partition(".")[0].lower() == name
            is_main = "src" in folders or folders[:1] == ["include"]
            return (
                file_rank(path),
                not is_namesake,
                not is_main,
                distance,
                len(folders),
                path,
            )

        generated = []
        for candidate in sorted(candidates, key=order):
            if not self.may_hold_owner(candidate.path):
                continue
            if is_generated_file(os.path.join(self.root, candidate.path)):
                generated.append((True, candidate))
            else:
                yield False, candidate
        yield from generated

    def may_hold_owner(self, path: str) -> bool:
        if not self.wanted.owners:
            return True
        owner, file = self.wanted.owners[-1], self.root / path
        try:
            return owner in str(file) or owner.encode() in file.read_bytes()
        except OSError:
            return True  # Parsing it will say what is wrong.

    def defined_in(self, candidate: Candidate) -> list[Definition]:
        file = self.root / candidate.path
        places = (*file.parent.parts, file.name.partition(".")[0])  # As packages and modules.
        return [
            Definition(candidate.path, symbol)
            for symbol in symbols_around(str(file), candidate.grammar, candidate.lines)
            if symbol.name == self.wanted.name
            and symbol.kind != "extension"
            and self.wanted.is_owned_by((*places, *symbol.owners))
        ]

    def definition_rank(self, definition: Definition) -> tuple[object, ...]:
        path, symbol = definition
        is_direct = self.wanted.owners[-1:] in ((), symbol.owners[-1:])
        is_macro = symbol.kind == "macro"
        is_private = symbol.signature.startswith(("static ", "private ")) or (
            is_macro and path.endswith((".c", ".cc", ".cpp"))
        )
        return not is_direct, file_rank(path), symbol_rank(symbol), is_private, is_macro

    def parse(
        self, candidates: Sequence[Candidate], batch_files: int, patience: int
    ) -> Iterator[Definition]:
        """The definitions, a batch of files at a time, until too many in a row have none."""
        ordered = self.in_order(candidates)
        fruitless = done = 0
        while batch := list(islice(ordered, batch_files)):
            if fruitless >= patience:
                warn(
                    f"{len(candidates) - done:,} more files mention {self.wanted.name} and were "
                    "not parsed. Narrow path or file_pattern to have them read."
                )
                return
            found = [(generated, d) for generated, file in batch for d in self.defined_in(file)]
            found.sort(key=lambda pair: (pair[0], self.definition_rank(pair[1])))
            yield from (definition for _, definition in found)
            done += len(batch)
            fruitless = 0 if found else fruitless + len(batch)

    def definitions(self) -> Iterator[Definition]:
        """All those that a likely line leads to or, if there are none, those in other files."""
        likely = self.parse(self.likely, BATCH_FILES, MAX_FRUITLESS_FILES)
        if first := next(likely, None):
            yield first
            yield from likely
        else:
            others = list(self.other_candidates(values_only=False))
            yield from self.parse(others, BATCH_FILES, MAX_FRUITLESS_FILES)

    def first_definitions(self) -> list[Definition]:
        """The best definitions that a few files give. Headings are not among them."""
        found = self.in_first_files(self.likely)
        return found or self.in_first_files(list(self.other_candidates(values_only=True)))

    def in_first_files(self, candidates: Sequence[Candidate]) -> list[Definition]:
        first = [candidate for _, candidate in islice(self.in_order(candidates), MAX_SEARCH_FILES)]
        found = self.parse(first, MAX_SEARCH_FILES, MAX_SEARCH_FILES)
        return [definition for definition in found if definition.symbol.kind != "heading"]


def defining_lines(root: Path, name: str, hits: Iterable[Hit]) -> list[Hit]:
    """The few of a content search's hits that define `name`, best first."""
    if not re.fullmatch(r"[\w$]+[?!]?", name):
        return []
    hits = list(hits)
    if found := hits_that_define(root, name, hits):
        return found
    # A query in small letters matches any case, so `usermodel` may mean `UserModel`.
    word = re.compile(whole_word(name), re.IGNORECASE)
    sample = hits if len(hits) <= 2_000 else []
    spellings = Counter(
        m[0] for hit in sorted(sample) if (m := word.search(hit.text)) and m[0] != name
    )
    return hits_that_define(root, spellings.most_common(1)[0][0], hits) if spellings else []


def hits_that_define(root: Path, name: str, hits: Sequence[Hit]) -> list[Hit]:
    by_path: dict[str, list[Hit]] = defaultdict(list)
    for hit in hits:
        if name in hit.text:
            by_path[hit.path].append(hit)
    mentions = Mentions(root, SymbolName((), name))
    for path, found in by_path.items():
        mentions.add(path, sorted([(hit.line, hit.text) for hit in found]))
    places = dict.fromkeys((path, symbol.line) for path, symbol in mentions.first_definitions())
    return [hit for path, line in places for hit in by_path[path] if hit.line == line]
