"""The files of one search, joined so that a question is put to all of them at once."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mcp_personal.code.source_files import symbols_of_files
from mcp_personal.code_search.index.outlines import Outline
from mcp_personal.code_search.index.roles import FileRole, spoken_file_name, tested_module_name
from mcp_personal.code_search.index.vocabulary import (
    LINE_END_TOKEN,
    CodeVocabulary,
    Numbers,
    terms_of,
)


@dataclass(eq=False)
class IndexedFile:
    path: str
    role: FileRole
    version: object  # What it was when it was read.
    tokens: Numbers
    outline: Outline | None = None  # Until it has been parsed.

    @cached_property
    def line_count(self) -> int:
        return int((self.tokens == LINE_END_TOKEN).sum())

    @cached_property
    def module_terms(self) -> tuple[str, ...]:
        return terms_of(spoken_file_name(self.path))

    @cached_property
    def path_terms(self) -> tuple[str, ...]:
        return terms_of(self.path.replace("-", "_"))

    @cached_property
    def topic(self) -> str:
        """A name that a test shares with the file that it tests."""
        return tested_module_name(self.path)


class CodeCorpus:
    """Tokens, lines and files are each numbered from 0 across the whole corpus."""

    def __init__(
        self, root: Path, files: Sequence[IndexedFile], vocabulary: CodeVocabulary
    ) -> None:
        import numpy

        self.root = root
        self.files = files
        self.vocabulary = vocabulary
        self.tokens = numpy.concatenate([file.tokens for file in files])
        self.line_ends = (self.tokens == LINE_END_TOKEN).nonzero()[0]
        self.token_starts = numpy.cumsum([0, *(len(file.tokens) for file in files)])
        self.line_starts = self.line_ends.searchsorted(self.token_starts)
        self.lengths = numpy.diff(self.token_starts) - numpy.diff(self.line_starts)
        self.roles = numpy.array([file.role for file in files])
        self.module_word_counts = numpy.array([max(1, len(f.module_terms) - 1) for f in files])
        self.numbers_by_path = {file.path: number for number, file in enumerate(files)}
        self.files_by_path_term = numbers_by_term(file.path_terms for file in files)
        self.files_by_module_term = numbers_by_term(file.module_terms for file in files)
        self.tests = numpy.array(self.test_of_each_file())

    def has_term(self, term: str) -> bool:
        return term in self.vocabulary or term in self.files_by_path_term

    def test_of_each_file(self) -> list[int]:
        """The number of the test that is named after a file, or else of the file itself."""
        tests = defaultdict(list)
        beside = {}
        for number, file in enumerate(self.files):
            if file.role == "test":
                tests[file.topic].append(number)
                beside[posixpath.dirname(file.path), file.topic] = number
        found = []
        for number, file in enumerate(self.files):
            namesakes = tests.get(file.topic, [])
            fallback = namesakes[0] if len(namesakes) == 1 else number
            found.append(beside.get((posixpath.dirname(file.path), file.topic), fallback))
        return found

    def outlines(self, files: Sequence[IndexedFile]) -> list[Outline]:
        """Files are parsed when they are first needed."""
        unparsed = {str(self.root / file.path): file for file in files if not file.outline}
        for path, symbols in symbols_of_files(unparsed):
            unparsed[path].outline = Outline(symbols, unparsed[path].line_count)
        return [file.outline for file in files if file.outline]


def numbers_by_term(term_lists: Iterable[Iterable[str]]) -> dict[str, list[int]]:
    numbers = defaultdict(list)
    for number, terms in enumerate(term_lists):
        for term in terms:
            numbers[term].append(number)
    return dict(numbers)
