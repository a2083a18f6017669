"""The files that hold a name, sorted by how likely each is to define it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mcp_personal.code.finding.line_shapes import VALUE_SHAPE, LineJudge, fits_shape
from mcp_personal.code.grammars import Grammar
from mcp_personal.code.names import SymbolName, whole_word
from mcp_personal.code.source_files import grammar_of
from mcp_personal.search.fuzzy.lines import rg_lines
from mcp_personal.search.programs.rg import SearchScope

NumberedLine = tuple[int, str]


class Candidate(NamedTuple):
    """A file that may define the name, and the lines on which it may."""

    path: str
    grammar: Grammar
    lines: list[int]
    distance: int = 0  # The lower, the more its best line looks like a main definition.


class MentioningFile(NamedTuple):
    path: str
    grammar: Grammar
    lines: Sequence[NumberedLine]


def numbered_lines(scope: SearchScope, pattern: str) -> Iterator[tuple[str, list[NumberedLine]]]:
    """The lines that match a regex, file by file."""
    for path, lines in rg_lines(scope, [pattern], ordered=False):
        yield path, [(int(line), text) for _, line, text in lines]


def words_regex(text: str) -> str:
    """A regex for a name or a title, with any white space between its words."""
    return r"\s+".join(map(whole_word, text.split()))


def regex_in_any_encoding(text: str) -> str:
    """For rg: a letter such as `ö` also matches its bytes in Latin-1 or another old encoding."""
    regex = words_regex(text)
    if text.isascii() or not re.search("[a-zA-Z0-9_]", text):
        return regex  # With no ASCII letter to hold on to, all foreign text would match.
    loose = re.sub(r"[^\x00-\x7f]", lambda _: r"(?-u:[\x80-\xff])", regex.replace(r"\b", ""))
    return f"{regex}|{loose}"


@dataclass
class Mentions:
    """Paths are relative to `root`."""

    root: Path
    wanted: SymbolName
    typed: str = ""  # All that the caller typed, which may itself be a name: `lodash.merge`.
    files: list[MentioningFile] = field(default_factory=list)
    # The files that no grammar covers, each with the first line that looks like a definition.
    unparsed: dict[str, int | None] = field(default_factory=dict)
    judges: dict[str, LineJudge] = field(default_factory=dict)  # By language.

    @classmethod
    def in_scope(cls, scope: SearchScope, wanted: SymbolName, typed: str = "") -> "Mentions":
        mentions = cls(scope.root, wanted, typed)
        # A title that was cut short in an outline ends in dots, and perhaps within a word.
        start = wanted.name.rpartition(" ")[0] if wanted.name.endswith("...") else ""
        for path, lines in numbered_lines(scope, regex_in_any_encoding(start or wanted.name)):
            mentions.add(path, lines)
        return mentions

    def add(self, path: str, lines: Sequence[NumberedLine]) -> None:
        grammar = grammar_of(path, self.root)
        is_likely = self.judge(grammar).is_likely
        # The judge remembers its answers, so this work is done while rg is still running.
        likely_lines = [line for line, text in lines if is_likely(text)]
        if grammar:
            self.files.append(MentioningFile(path, grammar, lines))
        else:
            self.unparsed[path] = likely_lines[0] if likely_lines else None

    def judge(self, grammar: Grammar | None) -> LineJudge:
        language = grammar.name if grammar else ""
        if language not in self.judges:
            name = self.wanted.name
            self.judges[language] = LineJudge(grammar, name, words_regex(name))
        return self.judges[language]

    @cached_property
    def likely(self) -> list[Candidate]:
        """The files with a line that looks like a definition. The least indented are nearest."""
        candidates = []
        for file in self.files:
            is_likely = self.judge(file.grammar).is_likely
            if texts := [text for _, text in file.lines if is_likely(text)]:
                indent = min(len(text) - len(text.lstrip()) for text in texts)
                candidates.append(self.candidate(file, indent))
        return candidates

    @cached_property
    def possible(self) -> list[Candidate]:
        """The other files with a line that is not clearly a use. A field's line is such a one."""
        likely_paths = {candidate.path for candidate in self.likely}
        candidates = []
        for file in self.files:
            if not file.grammar.is_code or file.path in likely_paths:
                continue
            judge = self.judge(file.grammar)
            if texts := [text for _, text in file.lines if judge.is_possible(text)]:
                has_value = any(fits_shape((VALUE_SHAPE,), judge.name_regex, t) for t in texts)
                candidates.append(self.candidate(file, 0 if has_value else 1))
        return candidates

    def candidate(self, file: MentioningFile, distance: int) -> Candidate:
        judge = self.judge(file.grammar)
        lines = [n for n, text in file.lines if judge.is_likely(text) or judge.is_possible(text)]
        return Candidate(file.path, file.grammar, lines, distance)

    @cached_property
    def labelled(self) -> list[Candidate]:
        """The files with a line that looks like a heading, key or test of that name."""
        spellings = dict.fromkeys([self.wanted.name, self.typed or self.wanted.name])
        regex = f"(?:{'|'.join(map(words_regex, spellings))})"
        candidates = []
        for path, grammar, lines in self.files:
            if not grammar.label_shapes:
                continue
            if fitting := [n for n, text in lines if fits_shape(grammar.label_shapes, regex, text)]:
                candidates.append(Candidate(path, grammar, fitting))
        return candidates

    def all_candidates(self) -> list[Candidate]:
        """Every file, whatever its lines look like."""
        return [
            Candidate(path, grammar, [number for number, _ in lines])
            for path, grammar, lines in self.files
        ]

    def may_hold_owner(self, path: str) -> bool:
        if not self.wanted.owners:
            return True
        owner = self.wanted.owners[-1]
        file = self.root / path
        try:
            return not owner.isascii() or owner in str(file) or owner.encode() in file.read_bytes()
        except OSError:
            return True  # Parsing it will say what is wrong.
