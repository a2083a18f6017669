"""The files that hold a name, sorted by how likely each is to define it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mcp_personal.code.finding.line_shapes import LineJudge, fits_shape
from mcp_personal.code.grammars import Grammar
from mcp_personal.code.modules import module_names
from mcp_personal.code.names import SymbolName, whole_word
from mcp_personal.code.source_files import grammar_of
from mcp_personal.core.text import NOT_UTF8
from mcp_personal.core.text_files import UTF16_MARKS
from mcp_personal.search.fuzzy.lines import rg_lines
from mcp_personal.search.programs.patterns import escape_regex
from mcp_personal.search.programs.rg import SearchScope

NumberedLine = tuple[int, str]


class Candidate(NamedTuple):
    """A file that has a parser, and its lines that hold the name."""

    path: str
    grammar: Grammar
    lines: Sequence[NumberedLine]
    distance: int = 0  # The lower, the more its best line looks like a main definition.


def numbered_lines(scope: SearchScope, pattern: str) -> Iterator[tuple[str, list[NumberedLine]]]:
    """The lines that match a regex, file by file."""
    for path, lines in rg_lines(scope, [pattern], ordered=False):
        yield path, [(int(line), text) for _, line, text in lines]


def words_regex(text: str) -> str:
    """A regex for a name or a title. Any white space may stand between its words."""
    return r"\s+".join(map(whole_word, text.split()))


def regex_in_any_encoding(text: str) -> str:
    """For rg: a letter such as `ö` also matches its bytes in Latin-1 or another old encoding."""
    regex = words_regex(text)
    if text.isascii() or not re.search("[a-zA-Z0-9_]", text):
        return regex  # With no ASCII letter to hold on to, all foreign text would match.
    loose = re.sub(r"[^\x00-\x7f]", lambda _: r"(?-u:[\x80-\xff]{1,2})", escape_regex(text))
    return f"{regex}|{loose}"


def lines_with_text(scope: SearchScope, text: str) -> Iterator[tuple[str, list[NumberedLine]]]:
    """The lines that hold the text, and those in an old encoding that may."""
    is_mention = re.compile(f"{words_regex(text)}|{NOT_UTF8.pattern}").search
    for path, lines in numbered_lines(scope, regex_in_any_encoding(text)):
        if not text.isascii():  # In UTF-8, the loose regex also matches other letters.
            lines = [item for item in lines if is_mention(item[1])]
        if lines:
            yield path, lines


@dataclass
class Mentions:
    """Paths are relative to `root`."""

    root: Path
    wanted: SymbolName
    typed: str = ""  # All that the caller typed, which may itself be a name: `lodash.merge`.
    files: list[Candidate] = field(default_factory=list)
    # The files with a line that looks like a definition.
    likely: list[Candidate] = field(default_factory=list)
    # The files that no grammar covers, each with the first line that looks like a definition.
    unparsed: dict[str, int | None] = field(default_factory=dict)
    judges: dict[str, LineJudge] = field(default_factory=dict)  # By language.

    @classmethod
    def in_scope(cls, scope: SearchScope, wanted: SymbolName, typed: str = "") -> "Mentions":
        mentions = cls(scope.root, wanted, typed)
        # A title that was cut short in an outline ends in dots, and perhaps within a word.
        start = wanted.name.rpartition(" ")[0] if wanted.name.endswith("...") else ""
        for path, lines in lines_with_text(scope, start or wanted.name):
            mentions.add(path, lines)
        return mentions

    def add(self, path: str, lines: Sequence[NumberedLine]) -> None:
        grammar = grammar_of(path, self.root)
        looks_like_definition = self.judge(grammar).looks_like_definition
        likely_lines = [line for line in lines if looks_like_definition(line[1])]
        if not grammar:
            self.unparsed[path] = likely_lines[0][0] if likely_lines else None
            return
        file = Candidate(path, grammar, lines)
        self.files.append(file)
        if likely_lines:
            indent = min(len(text) - len(text.lstrip()) for _, text in likely_lines)
            self.likely.append(file._replace(distance=indent))

    def judge(self, grammar: Grammar | None) -> LineJudge:
        language = grammar.name if grammar else ""
        if language not in self.judges:
            self.judges[language] = LineJudge(grammar, self.wanted.name)
        return self.judges[language]

    @cached_property
    def possible(self) -> list[Candidate]:
        """The other files with a line that is not clearly a use, such as a field's line."""
        likely_paths = {candidate.path for candidate in self.likely}
        candidates = []
        for file in self.files:
            if not file.grammar.is_code or file.path in likely_paths:
                continue
            judge = self.judge(file.grammar)
            for _, text in file.lines:
                if judge.may_be_definition(text):
                    candidates.append(file._replace(distance=0 if judge.has_value(text) else 1))
                    break
        return candidates

    @cached_property
    def labelled(self) -> list[Candidate]:
        """The files with lines that look like a heading, key or test of that name."""
        spellings = dict.fromkeys([self.wanted.name, self.typed or self.wanted.name])
        regex = f"(?:{'|'.join(map(words_regex, spellings))})"
        candidates = []
        for file in self.files:
            shapes = file.grammar.label_shapes
            if shapes and (lines := [x for x in file.lines if fits_shape(shapes, regex, x[1])]):
                candidates.append(file._replace(lines=lines))
        return candidates

    def lines_to_parse(self, file: Candidate) -> list[int]:
        """Of a C file, only the sections that may define the name are worth parsing."""
        judge = self.judge(file.grammar)
        defining = [
            number
            for number, text in file.lines
            if judge.looks_like_definition(text) or judge.may_be_definition(text)
        ]
        return defining or [number for number, _ in file.lines]

    def may_hold_owner(self, path: str) -> bool:
        if not self.wanted.owners:
            return True
        owner = self.wanted.owners[-1]
        file = self.root / path
        try:
            data = file.read_bytes()
            in_text = not owner.isascii() or owner.encode() in data or data.startswith(UTF16_MARKS)
            return in_text or owner in module_names(file)
        except OSError:
            return True  # Parsing it will say what is wrong.
