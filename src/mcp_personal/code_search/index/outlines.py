"""Cutting a file into passages along its definitions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from mcp_personal.code.symbols import FUNCTION_KINDS, TEST_MODULES, VALUE_KINDS, Symbol
from mcp_personal.code_search.index.vocabulary import identifier_words, terms_of
from mcp_personal.words.stems import stem_words

PASSAGE_LINES = 40  # A longer definition is scored in pieces of about this size.
MIN_NESTED_FUNCTION_LINES = 9
MIN_MEMBER_VALUE_LINES = 4
MIN_WORKING_CONSTRUCTOR_LINES = 10


class CodePassage(NamedTuple):
    """Some lines in a row, and the innermost definition that holds them."""

    first_line: int
    last_line: int
    symbol: Symbol | None

    @property
    def subject(self) -> object:
        """The same for the pieces of a function, its overloads, and a class and its constructor."""
        if not self.symbol:
            return self.first_line
        if is_constructor(self.symbol):
            return self.symbol.owners
        return (*self.symbol.owners, self.symbol.name)


def is_passage_of_its_own(symbol: Symbol) -> bool:
    """A field or a small callback means little without what is around it."""
    lines = symbol.end_line - symbol.doc_line + 1
    if symbol.kind in (*VALUE_KINDS, "key") and symbol.owners:
        return lines >= MIN_MEMBER_VALUE_LINES
    return not symbol.is_nested or lines >= MIN_NESTED_FUNCTION_LINES


def is_constructor(symbol: Symbol) -> bool:
    return symbol.kind == "constructor" or symbol.name in ("constructor", "__init__", "__construct")


def declares_error(symbol: Symbol) -> bool:
    names = (symbol.name, *symbol.bases)
    return symbol.kind == "class" and any(name.endswith(("Error", "Exception")) for name in names)


def does_work(symbol: Symbol) -> bool:
    """A stub does none, and a short constructor only stores its arguments."""
    if is_constructor(symbol):
        return symbol.end_line - symbol.start_line + 1 >= MIN_WORKING_CONSTRUCTOR_LINES
    return symbol.kind in FUNCTION_KINDS and not symbol.is_stub


def cut_into_passages(symbols: Sequence[Symbol], line_count: int) -> Iterator[CodePassage]:
    holders: list[Symbol | None] = [None] * line_count
    for symbol in sorted(
        filter(is_passage_of_its_own, symbols), key=lambda s: s.doc_line - s.end_line
    ):
        last = min(symbol.end_line, line_count)
        holders[symbol.doc_line - 1 : last] = [symbol] * (last - symbol.doc_line + 1)
    start = 0
    for holder, run in groupby(holders):
        size = len(list(run))
        pieces = max(1, round(size / PASSAGE_LINES))
        cuts = [start + size * piece // pieces for piece in range(pieces + 1)]
        yield from (CodePassage(first + 1, last, holder) for first, last in pairwise(cuts))
        start += size


def whole_name_term(name: str) -> str:
    return stem_words(["".join(identifier_words(name))])[0]


class Outline:
    """A file's passages, with what the ranking needs of them as arrays and tables."""

    def __init__(self, symbols: Sequence[Symbol], line_count: int) -> None:
        import numpy

        self.passages = list(cut_into_passages(symbols, line_count))
        self.defined_terms = {whole_name_term(s.name) for s in symbols if not s.is_nested}
        self.passages_by_name_term: dict[str, list[int]] = defaultdict(list)
        self.passages_by_owner_term: dict[str, list[int]] = defaultdict(list)
        errors = {symbol.name for symbol in symbols if declares_error(symbol)}
        rows = []
        for number, (first_line, last_line, symbol) in enumerate(self.passages):
            name_words = 1
            is_function = is_test = is_error = False
            if symbol:
                self.add_names(number, symbol)
                name_words = len(identifier_words(symbol.name)) or 1
                is_function = does_work(symbol)
                is_test = not TEST_MODULES.isdisjoint(symbol.owners[:1])
                is_error = declares_error(symbol) or (
                    is_constructor(symbol) and symbol.parent in errors
                )
            rows.append((first_line - 1, last_line, name_words, is_function, is_test, is_error))
        self.table = numpy.array(rows, numpy.int32)

    def add_names(self, number: int, symbol: Symbol) -> None:
        for term in terms_of(symbol.name):
            self.passages_by_name_term[term].append(number)
        for term in terms_of(symbol.parent or ""):
            self.passages_by_owner_term[term].append(number)
