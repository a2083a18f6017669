"""Fuzzy search of lines: rg passes those that could match, the query decides, and fzf ranks."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby, repeat
from operator import itemgetter
from unicodedata import normalize

from mcp_personal.core.calls import warn
from mcp_personal.search.fuzzy.query import Closeness, FuzzyQuery, Term, TermGroup, around_match
from mcp_personal.search.fuzzy.ranking import Hit, Scan
from mcp_personal.search.fuzzy.whole_files import MAX_TEXT_BYTES
from mcp_personal.search.late_nul import binary_match_warning
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.programs.walking import sorted_paths
from mcp_personal.search.warm.literals import NON_ASCII_REGEX

MAX_PREFILTER_CHARS = 40  # rg gets only so much of a term. More would slow it down.

Line = tuple[str, str, str]  # Path, number and text.
RG_LINE = re.compile(r"\./([^\0]*)\0(\d+):(.*)\n")
RG_BINARY = re.compile(r"(?s)(.*?): (WARNING: stopped searching binary|binary file matches).*?\n")
RG_OMITTED = "[Omitted long matching line]"
RG_EDGES = {
    "boundary": (r"(?:^|(?-u:[^a-zA-Z0-9]))", r"(?:$|(?-u:[^a-zA-Z0-9]))"),
    "word": (r"(?:^|(?-u:\W))", r"(?:$|(?-u:\W))"),
    "prefix": (r"^\s*", ""),
    "suffix": ("", r"\p{M}*\s*$"),
    "equal": (r"^\s*", r"\p{M}*\s*$"),
}


def prefilter_regexes(group: TermGroup, fit: Closeness) -> list[str]:
    """rg regexes that pass every line in which a term of `group` could match."""

    def escape(text: str) -> str:
        return "".join(rf"\x{{{ord(char):x}}}" for char in text)

    def one_of(letters: str) -> str:
        # The text may have its accents decomposed. After a plain letter, the gap takes them.
        forms = {normalize("NFD", c) for c in letters if not letters[0].isascii()} - set(letters)
        return f"(?:{'|'.join([f'[{escape(letters)}]', *map(escape, sorted(forms))])})"

    def gaps(term: Term) -> Iterable[str]:
        if fit == "verbatim":
            return repeat("")
        if fit == "joined":
            return term.joining_gaps()
        return repeat("(?-u:.)*" if term.kind == "fuzzy" else f"{NON_ASCII_REGEX}*")

    def regex(term: Term) -> str:
        first, *rest = map(one_of, term.letters(fit)[:MAX_PREFILTER_CHARS])
        body = first + "".join(chain.from_iterable(zip(gaps(term), rest, strict=False)))
        before, after = RG_EDGES.get(term.kind, ("", ""))
        return before + body + (after if len(term.text) <= MAX_PREFILTER_CHARS else "")

    return [regex(term) for term in group] or [""]


class BinaryNotices:
    """Collects the notices about binary files that rg prints among its matching lines."""

    def __init__(self, scope: SearchScope, ordered: bool) -> None:
        self.scope, self.ordered = scope, ordered
        self.files: list[str] = []

    def take(self, text: str) -> str:
        """Take the notices that stand before a path in rg's output. Return the path."""
        scope = self.scope
        while notice := RG_BINARY.match(text):
            if (scope.named is None or len(scope.named) == 1) and scope.accepts(notice[1]):
                self.files.append(scope.absolute(notice[1]))
            text = text[notice.end() + 2 :]
        if self.ordered:  # Such a scan may not be read to its end.
            self.report()
        return text

    def report(self) -> None:
        for file in sorted(self.files):  # rg's threads finish in any order.
            warn(binary_match_warning(file))
        self.files.clear()


def rg_lines(
    scope: SearchScope, regexes: Sequence[str], ordered: bool, implied: Sequence[str] = ()
) -> Iterator[tuple[str, Iterator[Line]]]:
    """The lines that rg finds, file by file."""
    binaries = BinaryNotices(scope, ordered)

    def line_blocks() -> Iterator[list[Line]]:
        args = ["--line-number", f"--max-columns={MAX_TEXT_BYTES}"]
        if ordered:
            args.append("--sort=path")
        pending = bytearray()
        for chunk in scope.search(regexes, *args, implied=implied):
            pending += chunk
            # A path may hold a newline, so only one that follows a NUL ends a line.
            last = pending.rfind(b"\0", 0, pending.rfind(b"\n")) if b"\n" in chunk else -1
            if last >= 0:
                cut = pending.index(b"\n", last) + 1
                yield RG_LINE.findall(pending[:cut].decode("utf-8", "surrogateescape"))
                del pending[:cut]
        binaries.take(os.fsdecode(bytes(pending[2:])))

    for path, lines in groupby(chain.from_iterable(line_blocks()), itemgetter(0)):
        path = binaries.take(path) if "\n" in path else path
        if scope.accepts(path):
            yield path, lines
    binaries.report()


def line_hits(
    scope: SearchScope, query: FuzzyQuery, lead: TermGroup, fit: Closeness, ordered: bool
) -> Iterator[Hit]:
    """Find matching lines. rg searches for the terms in `lead`. With none, try every line."""
    implied = []
    if fit == "fuzzy" and all(term.kind != "fuzzy" for term in lead):  # Only accents may differ.
        implied = [*prefilter_regexes(lead, "verbatim"), NON_ASCII_REGEX]
    for path, lines in rg_lines(scope, prefilter_regexes(lead, fit), ordered, implied):
        test = query.text_test(path, fit)
        for _, number, text in lines:
            if text.startswith(RG_OMITTED):
                warn(
                    f"Skipped line {number} of {scope.absolute(path)}: it is over 10 MB. "
                    "Search it with search_content."
                )
            elif (by_path := test(text if text.isascii() else normalize("NFC", text))) is not None:
                yield Hit(by_path, path, int(number), around_match(text, query))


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
