"""The functions and classes that a file's diff touches."""

from collections.abc import Sequence
from functools import cached_property

from mcp_personal.code.grammars import Grammar
from mcp_personal.code.source_files import SourceFile, grammar_of
from mcp_personal.code.symbols import FUNCTION_KINDS, VALUE_KINDS, Symbol
from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.history.patches import ChangedLine, FileChange, changed_lines
from mcp_personal.history.repository import Repository
from mcp_personal.system.paths import is_allowed

MAX_CHANGED_SYMBOLS = 20
MAX_DIFF_SIDE_BYTES = 1_000_000
FILES_READ_AT_ONCE = 25


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


class DiffSide:
    """One side of a change, parsed only around `numbers`, and only when it is asked about."""

    def __init__(self, path: str, grammar: Grammar, content: bytes, numbers: Sequence[int]) -> None:
        is_too_big = len(content) > MAX_DIFF_SIDE_BYTES
        self.source = SourceFile.from_bytes(path, b"" if is_too_big else content, grammar)
        self.lines = self.source.text.decode().split("\n")
        self.numbers = numbers

    @cached_property
    def innermost(self) -> dict[int, Symbol]:
        """By line. Symbols come in order, so an inner one overwrites the one around it."""
        return {
            number: symbol
            for symbol in self.source.symbols(self.numbers)
            if not (symbol.kind in VALUE_KINDS and symbol.owners)  # A field is named by its holder.
            for number in range(symbol.doc_line, symbol.end_line + 1)
        }

    def function_that_lost(self, line: ChangedLine) -> Symbol | None:
        """The function whose body clearly held a removed line. It saves parsing the old file."""
        symbol = self.innermost.get(line.new_number)
        if not symbol or symbol.kind not in FUNCTION_KINDS or line.new_number <= symbol.line:
            return None
        is_in_body = indent_of(line.text) > indent_of(self.lines[symbol.line - 1])
        return symbol if is_in_body else None


class ChangedSymbols:
    """Names what each of a list of changes touches. Ask in the list's order."""

    def __init__(
        self, repository: Repository, changes: Sequence[FileChange], in_work_tree: bool
    ) -> None:
        self.repository = repository
        self.changes = changes
        self.in_work_tree = in_work_tree
        self.blobs: dict[str, bytes] = {}

    def grammar(self, change: FileChange) -> Grammar | None:
        return grammar_of(change.path, self.repository.root) if change.diff else None

    def blob(self, index: int, name: str) -> bytes:
        """Starting git costs more than reading, so the next files' blobs are read too."""
        if name not in self.blobs:
            coming = filter(self.grammar, self.changes[index : index + FILES_READ_AT_ONCE])
            names = [blob for change in coming for blob in (change.old_blob, change.new_blob)]
            self.blobs = self.repository.blobs(list(filter(None, names)))
        return self.blobs.get(name, b"")

    def new_content(self, index: int) -> bytes:
        change = self.changes[index]
        if not self.in_work_tree:
            return self.blob(index, change.new_blob)
        file = self.repository.root / change.path
        is_readable = change.status != "deleted" and is_allowed(file) and file.is_file()
        return file.read_bytes() if is_readable else b""

    def symbols(self, index: int) -> list[Symbol | None]:
        change = self.changes[index]
        grammar = self.grammar(change)
        lines = [line for line in changed_lines(change.diff) if line.text.strip()]
        if not grammar or not lines:
            return []
        numbers = [line.new_number for line in lines]
        new = DiffSide(change.path, grammar, self.new_content(index), numbers)
        found = [new.innermost.get(line.new_number) for line in lines if line.is_added]
        removed = [line for line in lines if not line.is_added]
        losers = [new.function_that_lost(line) for line in removed]
        if all(losers):
            return found + losers
        numbers = [line.old_number for line in removed]
        old = DiffSide(change.path, grammar, self.blob(index, change.old_blob), numbers)
        return found + [old.innermost.get(number) for number in numbers]

    def names(self, index: int) -> list[str]:
        try:
            symbols = self.symbols(index)
        except (ToolError, OSError):  # The diff itself still says what changed.
            CALL.get().check()
            return []
        names = list(dict.fromkeys(symbol.qualified_name for symbol in symbols if symbol))
        if len(names) > MAX_CHANGED_SYMBOLS:
            names[MAX_CHANGED_SYMBOLS:] = [f"... and {len(names) - MAX_CHANGED_SYMBOLS} more"]
        return names
