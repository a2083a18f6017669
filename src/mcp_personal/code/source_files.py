"""A file of source code: its language, and its symbols, parsed only as far as needed."""

import os
import re
import threading
from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from mcp_personal.code.grammars import GRAMMARS, Grammar
from mcp_personal.code.symbols import FUNCTION_KINDS, TYPE_KINDS, Symbol, SymbolReader
from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text_files import open_text

MAX_SOURCE_BYTES = 30_000_000
MAX_SECTION_BYTES = 4_000_000  # A syntax tree takes some fifty times the room of its text.
MAX_CACHED_SYMBOLS = 50_000
LONG_SECTION_BYTES = 20_000

GRAMMAR_BY_ENDING = {ending: grammar for grammar in GRAMMARS for ending in grammar.endings.split()}
GRAMMAR_BY_PROGRAM = {name: grammar for grammar in GRAMMARS for name in grammar.programs.split()}
NAMED_PROGRAM = re.compile(r"#!\s*\S*/(?:env\s+(?:-\S+\s+)*)?([a-z]+)|.*-\*- *([\w+]+) *-\*-")
CPP_ONLY = re.compile(rb"\n[ \t]*(?:class \w|namespace[ \n]|template ?<|using \w+ ?[=:]|public:)")
# A `}` that begins a line and ends a definition. A typedef's name may follow on the next line.
SECTION_END = re.compile(
    rb"\n\}(?:[^\n{}\\]*;)?[ \t]*(?:/\*[^\n]*\*/|//[^\n]*)?\r?\n(?![\w *,]+;)|;\n\n(?=static )"
)


def grammar_of(path: str, root: str | Path = "") -> Grammar | None:
    """By the file's name or, where that has no ending, by its first line."""
    _, dot, ending = os.path.basename(path).rpartition(".")
    if grammar := GRAMMAR_BY_ENDING.get(dot + ending.lower()):
        return grammar
    if not dot:
        with suppress(OSError), open_text(os.path.join(root, path)) as file:
            if program := NAMED_PROGRAM.match(file.readline(200)):
                return GRAMMAR_BY_PROGRAM.get((program[1] or program[2]).lower())
    return None


def section_end(text: bytes, start: int) -> int:
    """Where the part of a C file that begins at `start` can be cut off and parsed alone."""
    far = start + LONG_SECTION_BYTES
    if end := SECTION_END.search(text, start, far):
        return end.end()
    macro = text.rfind(b"\n#define", start, far) if far < len(text) else -1
    if macro > 0 and text.count(b"{", start, macro) == text.count(b"}", start, macro):
        return macro + 1  # Some headers are megabytes of macros and nothing else.
    end = SECTION_END.search(text, start)
    return end.end() if end else len(text)


class SymbolCache:
    """Symbols by a digest of the text that they came from, so that none can be stale."""

    def __init__(self, size: int) -> None:
        self.room = size
        self.entries: OrderedDict[object, list[Symbol]] = OrderedDict()
        self.lock = threading.Lock()

    def get(self, key: object, parse: Callable[[], list[Symbol]]) -> list[Symbol]:
        with self.lock:
            if key in self.entries:
                self.entries.move_to_end(key)
                return self.entries[key]
        symbols = parse()
        with self.lock:
            if key not in self.entries:
                self.entries[key] = symbols
                self.room -= len(symbols) + 1
            while self.room < 0:
                self.room += len(self.entries.popitem(last=False)[1]) + 1
        return symbols


SYMBOL_CACHE = SymbolCache(MAX_CACHED_SYMBOLS)


@dataclass(frozen=True)
class SourceFile:
    path: str
    grammar: Grammar
    text: bytes  # In UTF-8, however it was saved.

    @classmethod
    def read(cls, path: str, grammar: Grammar) -> "SourceFile":
        if os.path.getsize(path) > MAX_SOURCE_BYTES:
            raise too_big_to_parse(path)
        with open_text(path) as file:
            text = file.read().encode()
        if path.endswith(".h") and not CPP_ONLY.search(b"\n" + text):
            grammar = GRAMMAR_BY_ENDING[".c"]
        return cls(path, grammar, text)

    def sections(self, lines: Sequence[int] | None) -> Iterator[tuple[int, bytes]]:
        """The first line and text of each section that holds one of `lines`, which are sorted."""
        start, first = 0, 1
        while start < len(self.text) and (lines is None or first <= lines[-1]):
            end = section_end(self.text, start) if self.grammar.sectioned else len(self.text)
            following = first + self.text.count(b"\n", start, end - 1) + 1
            if lines is None or bisect_left(lines, first) < bisect_left(lines, following):
                yield first, self.text[start:end]
            start, first = end, following

    def symbols(self, lines: Sequence[int] | None = None) -> Iterator[Symbol]:
        """All its symbols in order or, given `lines`, at least those that hold one of them."""
        for first, text in self.sections(lines):
            CALL.get().check()
            if len(text) > MAX_SECTION_BYTES:
                raise too_big_to_parse(self.path)
            key = (self.grammar, first, sha256(text).digest())
            yield from SYMBOL_CACHE.get(key, SymbolReader(text, self.grammar, first).symbols)


def too_big_to_parse(path: str) -> ToolError:
    return ToolError(f"{path} is too big to parse. Search it with search_content.")


def symbols_around(path: str, grammar: Grammar, lines: Sequence[int]) -> list[Symbol]:
    """`SourceFile.symbols` for a search, which one unreadable file must not fail."""
    try:
        return list(SourceFile.read(path, grammar).symbols(lines))
    except OSError as error:
        warn(f"Skipped {path}: {error.strerror}")
    except ToolError as error:
        CALL.get().check()
        warn(str(error))
    return []


def enclosing_name(file: str, line: int) -> str:
    """The innermost function or class around a line, such as `Model.save`, or else nothing."""
    grammar = grammar_of(file)
    kinds = {*FUNCTION_KINDS, *TYPE_KINDS, "extension", "macro", "heading"}
    symbols = symbols_around(file, grammar, [line]) if grammar else []
    around = [s for s in symbols if s.kind in kinds and s.start_line <= line <= s.end_line]
    return around[-1].qualified_name if around else ""
