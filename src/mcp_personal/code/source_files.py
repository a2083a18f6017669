"""A file of source code: its language, and its symbols, parsed only as far as needed."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from io import BytesIO
from itertools import islice
from pathlib import Path

from mcp_personal.code.grammars import Grammar
from mcp_personal.code.languages.c_family import C_GRAMMAR
from mcp_personal.code.languages.table import GRAMMAR_BY_ENDING, GRAMMAR_BY_PROGRAM
from mcp_personal.code.parsers import ParserFailure, run_parser
from mcp_personal.code.parsing.cache import SYMBOL_CACHE
from mcp_personal.code.parsing.reader import read_symbols
from mcp_personal.code.parsing.sections import section_end
from mcp_personal.code.symbols import Symbol, innermost_symbol
from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.encodings import decoded_text
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import MAX_FIELD_CHARS
from mcp_personal.core.text_files import open_text
from mcp_personal.search.files.traits import is_test_file
from mcp_personal.system.workers import WORKERS
from mcp_personal.system.workers_child import JobError, keep_alive

MEBIBYTE = 1 << 20
MAX_SOURCE_BYTES = 4 * MEBIBYTE  # A syntax tree takes 50 to 250 times the room of its text.
MAX_SECTIONED_SOURCE_BYTES = 30 * MEBIBYTE
FILES_PER_PARSER_JOB = 40
MIN_FILES_FOR_PARSER_JOBS = 200  # Fewer are parsed before the workers would have started.

NAMED_PROGRAM = re.compile(r"#!\s*\S*/(?:env\s+(?:-\S+\s+)*)?([a-z]+)|.*-\*- *([\w+]+) *-\*-")
CPP_ONLY = re.compile(rb"\n[ \t]*(?:class \w|namespace[ \n]|template ?<|using \w+ ?[=:]|public:)")
# Copies of other projects, what is built from the source, and what only shows or measures it.
SIDE_FILE = re.compile(
    r"(?i)(?:^|/)(?:_?vendor(?:ed)?|third.?party|external|deps|build|dist|out|examples?"
    r"|samples?|demos?|docs?|bench(?:es|marks?)?|tools|scripts|mocks?|stubs?)/|\.d\.[cm]?ts$|\.pyi$"
)


def grammar_of(path: str, root: str | Path = "") -> Grammar | None:
    """By the file's name or, where that has no ending, by its first line."""
    _, dot, ending = os.path.basename(path).rpartition(".")
    if grammar := GRAMMAR_BY_ENDING.get(dot + ending.lower()):
        return grammar
    if not dot:
        with suppress(OSError), open_text(os.path.join(root, path)) as file:
            return grammar_named_in(file.readline(200))
    return None


def grammar_named_in(first_line: str) -> Grammar | None:
    """The language of a `#!` line, or of an editor's mode line."""
    program = NAMED_PROGRAM.match(first_line)
    return GRAMMAR_BY_PROGRAM.get((program[1] or program[2]).lower()) if program else None


def file_rank(path: str) -> tuple[bool, bool]:
    """Sorts a project's own source first, then examples and vendored code, then tests."""
    return is_test_file(path), bool(SIDE_FILE.search(path))


def source_text(data: bytes) -> str:
    """Nearly all source is UTF-8, which spares a call the 0.1 s that loading chardet takes."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return decoded_text(data)


@dataclass(frozen=True)
class SourceFile:
    path: str
    grammar: Grammar
    text: bytes  # In UTF-8, however it was saved.

    @classmethod
    def read(cls, path: str, grammar: Grammar) -> "SourceFile":
        may_be_sectioned = grammar.sectioned or path.endswith(".h")
        check_source_size(path, os.path.getsize(path), may_be_sectioned)
        return cls.from_bytes(path, Path(path).read_bytes(), grammar)

    @classmethod
    def from_bytes(cls, path: str, data: bytes, grammar: Grammar) -> "SourceFile":
        """A text that need not be on disk, such as an old revision of `path`."""
        text = source_text(data).encode()
        if path.endswith(".h") and not CPP_ONLY.search(b"\n" + text):
            grammar = C_GRAMMAR
        return cls(path, grammar, text)

    def sections(self, lines: Sequence[int] | None) -> Iterator[tuple[int, bytes]]:
        """The first line and text of each section that holds one of `lines`, which are sorted."""
        call = CALL.get()
        start = 0
        first = 1
        while start < len(self.text) and (lines is None or (lines and first <= lines[-1])):
            call.check()
            end = section_end(self.text, start) if self.grammar.sectioned else len(self.text)
            following = first + self.text.count(b"\n", start, end - 1) + 1
            if lines is None or bisect_left(lines, first) < bisect_left(lines, following):
                yield first, self.text[start:end]
            start = end
            first = following

    def minified_text(self, symbol: Symbol) -> str | None:
        """The text of a symbol that lies within one line, if that is too long to be shown."""
        if symbol.start_line != symbol.end_line:
            return None
        line = next(islice(BytesIO(self.text), symbol.start_line - 1, None), b"")
        if len(line) <= MAX_FIELD_CHARS:
            return None
        start = symbol.start_column
        return line[start : start + symbol.size].decode(errors="replace")

    def symbols(self, lines: Sequence[int] | None = None) -> Iterator[Symbol]:
        """All its symbols in order or, given `lines`, at least those that hold one of them."""
        check_source_size(self.path, len(self.text), self.grammar.sectioned)
        for first, text in self.sections(lines):
            key = (self.grammar.name, first, sha256(text).digest())
            parse = partial(run_parser, read_symbols, text, self.grammar, first)
            try:
                yield from SYMBOL_CACHE.get(key, parse)
            except ParserFailure as failure:
                raise unparsable(self.path, f"could not be parsed: {failure}") from failure


def check_source_size(path: str, size: int, is_sectioned: bool) -> None:
    limit = MAX_SECTIONED_SOURCE_BYTES if is_sectioned else MAX_SOURCE_BYTES
    if size > limit:
        raise unparsable(path, f"is too big to parse: it is over {limit // MEBIBYTE} MB")


def unparsable(path: str, problem: str) -> ToolError:
    return ToolError(f"{path} {problem}. Search it with search_content, or read it by lines.")


def symbols_around(path: str, grammar: Grammar, lines: Sequence[int] | None) -> list[Symbol]:
    """`SourceFile.symbols` for a search, which one unreadable file must not fail."""
    try:
        return list(SourceFile.read(path, grammar).symbols(lines))
    except OSError as error:
        warn(f"Skipped {path}: {error.strerror}")
    except ToolError as error:
        CALL.get().check()
        warn(str(error))
    return []


def symbols_of_files(paths: Iterable[str]) -> Iterator[tuple[str, list[Symbol]]]:
    """The symbols of many files, in any order. A file that cannot be parsed has none."""
    paths = list(paths)
    if len(paths) < MIN_FILES_FOR_PARSER_JOBS:
        yield from symbols_of_batch(paths)
        return
    starts = range(0, len(paths), FILES_PER_PARSER_JOB)
    jobs = ((paths[start : start + FILES_PER_PARSER_JOB],) for start in starts)
    for (batch,), outcome in WORKERS.map(symbols_of_batch, jobs):
        if isinstance(outcome, JobError):  # Each file gets its own worker, to find the bad one.
            yield from ((path, symbols_from_worker(path)) for path in batch)
        else:
            yield from outcome


def symbols_of_batch(paths: Sequence[str]) -> list[tuple[str, list[Symbol]]]:
    found = []
    for path in paths:
        keep_alive()
        grammar = grammar_of(path)
        found.append((path, symbols_around(path, grammar, None) if grammar else []))
    return found


def symbols_from_worker(path: str) -> list[Symbol]:
    try:
        [(_, symbols)] = WORKERS.run(symbols_of_batch, [path])
    except JobError:
        warn(f"Skipped {path}: it could not be parsed.")
        return []
    return symbols


def enclosing_name(file: str, line: int) -> str:
    """The innermost function or class around a line, such as `Model.save`, or else nothing."""
    grammar = grammar_of(file)
    symbols = symbols_around(file, grammar, [line]) if grammar else []
    symbol = innermost_symbol(symbols, line, line)
    return symbol.qualified_name if symbol else ""
