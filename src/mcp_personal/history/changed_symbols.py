"""The functions and classes that a file's diff touches."""

from collections.abc import Sequence
from functools import cached_property

from mcp_personal.code.grammars import Grammar
from mcp_personal.code.source_files import SourceFile, grammar_of
from mcp_personal.code.symbols import FUNCTION_KINDS, Symbol
from mcp_personal.core.calls import CALL
from mcp_personal.core.errors import ToolError
from mcp_personal.history.patches import ChangedLine, FileChange, changed_lines
from mcp_personal.history.repository import Repository
from mcp_personal.system.paths import is_allowed

MAX_CHANGED_SYMBOLS = 20
MAX_VERSION_BYTES = 1_000_000


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


class DiffSide:
    """One side of a change, parsed only around `numbers`, and only when it is asked about."""

    def __init__(self, path: str, grammar: Grammar, content: bytes, numbers: Sequence[int]) -> None:
        text = content.decode(errors="replace") if len(content) <= MAX_VERSION_BYTES else ""
        self.lines = text.split("\n")
        self.source = SourceFile(path, grammar, text.encode())
        self.numbers = numbers

    @cached_property
    def innermost(self) -> dict[int, Symbol]:
        """By line. Symbols come in order, so an inner one overwrites the one around it."""
        return {
            number: symbol
            for symbol in self.source.symbols(self.numbers)
            for number in range(symbol.doc_line, symbol.end_line + 1)
        }

    def function_that_lost(self, line: ChangedLine) -> Symbol | None:
        """The function whose body clearly held a removed line. It saves parsing the old file."""
        symbol = self.innermost.get(line.new_number)
        if not symbol or symbol.kind not in FUNCTION_KINDS or line.new_number <= symbol.line:
            return None
        is_in_body = indent_of(line.text) > indent_of(self.lines[symbol.line - 1])
        return symbol if is_in_body else None


def new_content(repository: Repository, change: FileChange, in_work_tree: bool) -> bytes:
    if change.status == "deleted":
        return b""
    if not in_work_tree:
        return repository.blob(change.new_blob)
    file = repository.root / change.path
    return file.read_bytes() if is_allowed(file) and file.is_file() else b""


def touched_symbols(
    repository: Repository, change: FileChange, grammar: Grammar, in_work_tree: bool
) -> list[Symbol | None]:
    lines = [line for line in changed_lines(change.diff) if line.text.strip()]
    if not lines:
        return []
    content = new_content(repository, change, in_work_tree)
    new = DiffSide(change.path, grammar, content, [line.new_number for line in lines])
    found = [new.innermost.get(line.new_number) for line in lines if line.is_added]
    removed = [line for line in lines if not line.is_added]
    losers = [new.function_that_lost(line) for line in removed]
    if all(losers):
        return found + losers
    numbers = [line.old_number for line in removed]
    old = DiffSide(change.path, grammar, repository.blob(change.old_blob), numbers)
    return found + [old.innermost.get(number) for number in numbers]


def changed_symbol_names(
    repository: Repository, change: FileChange, in_work_tree: bool
) -> list[str]:
    grammar = grammar_of(change.path, repository.root)
    try:
        symbols = touched_symbols(repository, change, grammar, in_work_tree) if grammar else []
    except (ToolError, OSError):  # As for a submodule. The diff itself still says what changed.
        CALL.get().check()
        return []
    names = list(dict.fromkeys(symbol.qualified_name for symbol in symbols if symbol))
    if len(names) > MAX_CHANGED_SYMBOLS:
        names[MAX_CHANGED_SYMBOLS:] = [f"... and {len(names) - MAX_CHANGED_SYMBOLS} more"]
    return names
