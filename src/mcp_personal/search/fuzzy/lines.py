"""Fuzzy search of lines: rg passes those that could match, the query decides, and fzf ranks."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from operator import itemgetter
from typing import NamedTuple, TypeVar
from unicodedata import normalize

from mcp_personal.core.calls import warn
from mcp_personal.search.fuzzy.prefilters import (
    RG_OMITTED,
    ascii_fuzzy_regex,
    narrowed,
    prefilter_regexes,
    sieved,
)
from mcp_personal.search.fuzzy.query import Closeness, FuzzyQuery, TermGroup, around_match
from mcp_personal.search.fuzzy.ranking import Hit, Scan
from mcp_personal.search.fuzzy.whole_files import MAX_TEXT_BYTES
from mcp_personal.search.late_nul import binary_match_warning
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.programs.walking import sorted_paths
from mcp_personal.search.warm.literals import NON_ASCII_REGEX

SIEVED_BLOCK_BYTES = 4_000_000

Find = TypeVar("Find")
Line = tuple[str, str, str]  # Path, number and text.
RG_LINE = re.compile(r"\./([^\0]*)\0(\d+):(.*)\n")
RG_BINARY = re.compile(r"(?s)(.*?): (WARNING: stopped searching binary|binary file matches).*?\n")


class BinaryNotices:
    """Collects the notices about binary files that rg prints among its matching lines."""

    def __init__(self, scope: SearchScope, ordered: bool) -> None:
        self.scope, self.ordered = scope, ordered
        self.files: list[str] = []
        self.tail = ""  # What rg printed after the last line.
        self.last_match = ""  # The notice that rg stopped in a file follows that file's lines.

    def take(self, text: str) -> str:
        """Take the notices that stand before a path in rg's output. Return the path."""
        scope = self.scope
        while notice := RG_BINARY.match(text):
            matches = notice[1] == self.last_match or notice[2] == "binary file matches"
            is_alone = scope.named is None or len(scope.named) == 1
            if matches and is_alone and scope.accepts(notice[1]):
                self.files.append(scope.absolute(notice[1]))
            text = text[notice.end() + 2 :]
        if self.ordered:  # Such a scan may not be read to its end.
            self.report()
        return text

    def report(self) -> None:
        for file in sorted(self.files):  # rg's threads finish in any order.
            warn(binary_match_warning(file))
        self.files.clear()


class RgLines(NamedTuple):
    """A run of rg that prints lines."""

    scope: SearchScope
    regexes: Sequence[str]
    ordered: bool
    implied: Sequence[str] = ()
    sieve: Callable[[bytes], bytes] | None = None  # Drops lines from a block of rg's output.
    left_out: Container[str] = ()  # Files that another search reads.

    def blocks(self, binaries: BinaryNotices) -> Iterator[list[Line]]:
        args = ["--line-number", f"--max-columns={MAX_TEXT_BYTES}"]
        if self.ordered:
            args.append("--sort=path")
        pending, size = bytearray(), SIEVED_BLOCK_BYTES if self.sieve else 0
        for chunk in chain(self.scope.search(self.regexes, *args, implied=self.implied), [b""]):
            pending += chunk
            is_due = not chunk or (len(pending) > size and b"\n" in chunk)
            # A path may hold a newline, so only one that follows a NUL ends a line.
            if is_due and (last := pending.rfind(b"\0", 0, pending.rfind(b"\n") + 1)) >= 0:
                cut = pending.index(b"\n", last) + 1
                block = self.sieve(bytes(pending[:cut])) if self.sieve else pending[:cut]
                yield RG_LINE.findall(block.decode("utf-8", "surrogateescape"))
                del pending[:cut]
        binaries.tail = os.fsdecode(bytes(pending[2:]))

    def read(self, read_file: Callable[[str, Iterator[Line]], Iterator[Find]]) -> Iterator[Find]:
        """What `read_file` finds in each file's lines. Only a file with a find is warned of."""
        binaries = BinaryNotices(self.scope, self.ordered)
        for path, lines in groupby(chain.from_iterable(self.blocks(binaries)), itemgetter(0)):
            path = binaries.take(path) if "\n" in path else path
            if path in self.left_out or not self.scope.covers(path):
                continue
            found = read_file(path, lines)
            if (first := next(found, None)) and self.scope.accepts(path):
                binaries.last_match = path
                yield first
                yield from found
        binaries.take(binaries.tail)
        binaries.report()


def rg_lines(
    scope: SearchScope, regexes: Sequence[str], ordered: bool
) -> Iterator[tuple[str, Iterator[Line]]]:
    """The lines that rg finds, file by file."""
    return RgLines(scope, regexes, ordered).read(lambda path, lines: iter([(path, lines)]))


def line_searches(
    scope: SearchScope, query: FuzzyQuery, lead: TermGroup, fit: Closeness, ordered: bool
) -> list[RgLines]:
    """Searches that pass every line which matches, if it has a term of `lead` in its text."""
    search = RgLines(scope, prefilter_regexes(lead, fit), ordered)
    if fit == "fuzzy" and all(term.kind != "fuzzy" for term in lead):  # Only accents may differ.
        search = search._replace(implied=[*prefilter_regexes(lead, "verbatim"), NON_ASCII_REGEX])
    if ordered or scope.binary:  # The reader may stop at the first line, or a line may hold a NUL.
        return [search]
    if others := [group for group in query.needed if group != lead]:
        sieve = partial(sieved, groups=others, fit=fit)
        search = search._replace(scope=narrowed(scope, query, fit), sieve=sieve)
    is_plain = lead and all(term.kind == "fuzzy" and term.text.isascii() for term in lead)
    if fit != "fuzzy" or not is_plain or not (accented := scope.candidates([NON_ASCII_REGEX])):
        return [search]
    in_ascii = search._replace(
        regexes=list(map(ascii_fuzzy_regex, lead)),
        sieve=partial(sieved, groups=query.needed, fit=fit),
        left_out={*accented.named, *accented.unsure},
    )
    return [in_ascii, search._replace(scope=replace(scope, chosen=accented))]


def line_hits(
    scope: SearchScope, query: FuzzyQuery, lead: TermGroup, fit: Closeness, ordered: bool
) -> Iterator[Hit]:
    """Find matching lines. rg searches for the terms in `lead`. With none, try every line."""

    def hits_in_file(path: str, lines: Iterator[Line]) -> Iterator[Hit]:
        test = query.text_test(path, fit)
        for _, number, text in lines:
            if text.startswith(RG_OMITTED):
                warn(
                    f"Skipped line {number} of {scope.absolute(path)}: it is over 10 MB. "
                    "Search it with search_content."
                )
            elif (by_path := test(text if text.isascii() else normalize("NFC", text))) is not None:
                yield Hit(by_path, path, int(number), around_match(text, query))

    for search in line_searches(scope, query, lead, fit, ordered):
        yield from search.read(hits_in_file)


def files_named_by(
    scope: SearchScope, query: FuzzyQuery, group: TermGroup, fit: Closeness
) -> list[str]:
    if query.content_only:
        return []
    kept = scope.kept_list()
    paths = kept.with_letters_of([[term.text for term in group]]) if kept else scope.files()
    return sorted_paths({p for p in paths for term in group if query.on_path(term, p, fit)})


def path_hits(
    scope: SearchScope, query: FuzzyQuery, fit: Closeness, ordered: bool
) -> Iterator[Hit]:
    """Find matching lines in files whose path matches the query's most selective term.

    `line_hits` misses those lines, because their text need not hold that term.
    """
    by_lead = defaultdict(list)
    for path in files_named_by(scope, query, query.lead, fit):
        unmet = (g for g in query.needed if not any(query.on_path(t, path, fit) for t in g))
        if not query.rules_out(path):
            by_lead[next(unmet, ())].append(path)
    for lead, paths in by_lead.items():
        yield from line_hits(scope.only(paths), query, lead, fit, ordered)


def line_scans(scope: SearchScope, query: FuzzyQuery, fit: Closeness) -> list[Scan]:
    """The scans that together find every line that matches at `fit`."""
    by_text = partial(line_hits, scope, query, query.lead, fit)
    return [by_text, partial(path_hits, scope, query, fit)] if query.lead else [by_text]


def likely_files(scope: SearchScope, query: FuzzyQuery, fit: Closeness) -> list[str]:
    """The files whose whole text could match. rg can tell, for terms that stand in one line."""
    in_line = (g for g in query.needed if fit != "fuzzy" or all(t.kind != "fuzzy" for t in g))
    if not (lead := next(in_line, None)):
        return sorted_paths(scope.files())
    holding = scope.files_with(prefilter_regexes(lead, fit))
    return sorted_paths({*holding, *files_named_by(scope, query, lead, fit)})
