"""Fuzzy search of contents: the order of its hits, and what it says when none is close."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from typing import Literal

from mcp_personal.core.calls import warn
from mcp_personal.core.paging import EarlyPageEnd
from mcp_personal.core.text_repair import compose_accents
from mcp_personal.search.files.traits import MINIFIED_LINE_BYTES, is_generated_file
from mcp_personal.search.fuzzy.lines import likely_files, line_scans
from mcp_personal.search.fuzzy.prefilters import narrowed, prefilter_regexes
from mcp_personal.search.fuzzy.query import CLOSE_FITS, CLOSENESS_LEVELS, Closeness, FuzzyQuery
from mcp_personal.search.fuzzy.ranking import Candidates, Hit, RankedHit, Scan, rank_hits
from mcp_personal.search.fuzzy.whole_files import whole_file_hits, whole_text
from mcp_personal.search.hints import explain_missing_text
from mcp_personal.search.late_nul import checks_for_nuls, counts_by_file, warn_of_late_nuls
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.programs.walking import sorted_paths
from mcp_personal.search.readings import IGNORING_CASE, Reading, warn_of_other_reading
from mcp_personal.search.skipped import Advice

# A larger binary file may be a single line, which rg would hold in memory. So it counts as a match
# as soon as it holds the query's most selective term.
MAX_BINARY_BYTES = 100_000_000
# Given a name and the lines that hold it, picks those that define it, best first.
DefinitionFinder = Callable[[str, Sequence[Hit]], Sequence[Hit]]


def ranked_lines(
    scope: SearchScope,
    query: FuzzyQuery,
    find_definitions: DefinitionFinder,
    page_start: int | None = None,
) -> Iterator[RankedHit]:
    """Definitions, then lines that match verbatim, then run together, then fuzzily.

    Given where the reader's page starts, a large tree's fuzzy lines wait for a page of their own.
    """
    is_generated = cache(lambda path: is_generated_file(scope.absolute(path)))
    definitions: list[Hit] = []

    def pick_definitions(hits: Sequence[Hit]) -> Sequence[Hit]:
        found = find_definitions(name, hits) if (name := query.lone_word()) else []
        written = [hit for hit in found if not is_generated(hit.path)]
        definitions.extend(written or [h for h in found if len(h.text) < MINIFIED_LINE_BYTES])
        return definitions

    def comes_last(hit: Hit) -> bool:
        return is_generated(hit.path) and hit not in definitions

    def scans(fit: Closeness) -> list[Scan]:
        page_has_hits = page_start is not None and hits_given > page_start
        if fit == "fuzzy" and "joined" in fits and page_has_hits:
            end_page_in_large_tree(scope)
        return line_scans(scope, query, fit)

    fits, hits_given = query.fits("verbatim", "joined", "fuzzy"), 0
    for ranked in close_then_fuzzy(query, fits, scans, comes_last, pick_definitions):
        hits_given += 1  # noqa: SIM113 (`scans` reads it while the loop runs)
        yield RankedHit(ranked.hit, "definition") if ranked.hit in definitions else ranked


def end_page_in_large_tree(scope: SearchScope) -> None:
    """End the page before the fuzzy pass, which must read every file and mostly finds noise."""
    if scope.is_large:
        warn("No other line has the words as typed. Later pages have only fuzzy matches, if any.")
        raise EarlyPageEnd


def ranked_files(
    scope: SearchScope, query: FuzzyQuery, paths: Sequence[str] | None = None
) -> Iterator[RankedHit]:
    """Files whose whole text matches. `paths`, if given, are the only ones to read."""
    if scope.named and whole_text(file := scope.absolute(scope.named[0])) is None:
        warn(f"Skipped {file}: it is binary or too big. Search it with search_content.")

    def scan(fit: Closeness, ordered: bool) -> Iterator[Hit]:
        likely = likely_files(scope, query, fit) if paths is None else paths
        return whole_file_hits(scope.root, likely, query, fit)

    def comes_last(hit: Hit) -> bool:
        return is_generated_file(scope.absolute(hit.path))

    # Any long file holds a term's letters in order, so those that hold them closely go first.
    fits = query.fits(*CLOSENESS_LEVELS)
    return close_then_fuzzy(query, fits, lambda fit: [partial(scan, fit)], comes_last)


def close_then_fuzzy(
    query: FuzzyQuery,
    fits: Sequence[Closeness],
    scans: Callable[[Closeness], Sequence[Scan]],
    comes_last: Callable[[Hit], bool],
    pick_first: Callable[[Sequence[Hit]], Sequence[Hit]] | None = None,
) -> Iterator[RankedHit]:
    """Run the passes in `fits`, and yield all close hits before any fuzzy one.

    Within each of those two groups, hits for which `comes_last` is true go to the end.
    """
    candidates = Candidates()
    close = (scans(fit) for fit in fits if fit in CLOSE_FITS)
    for hit in move_last(rank_hits(close, query, candidates, pick_first), comes_last):
        yield RankedHit(hit, None)
    loose = (scans(fit) for fit in fits if fit not in CLOSE_FITS)
    for hit in move_last(rank_hits(loose, query, candidates), comes_last):
        yield RankedHit(hit, "fuzzy" if is_scattered(hit, query) else None)


def is_scattered(hit: Hit, query: FuzzyQuery) -> bool:
    """Whether the query's letters are scattered in a hit, and do not just differ by accents."""
    if not query.wanted:
        return False
    if hit.text.isascii() and hit.path.isascii():
        return True
    return query.as_substrings.text_test(hit.path, "fuzzy")(compose_accents(hit.text)) is None


def move_last(hits: Iterable[Hit], comes_last: Callable[[Hit], bool]) -> Iterator[Hit]:
    """Move some hits to the end. This is lazy, since `comes_last` may read a file."""
    held = []
    for hit in hits:
        if comes_last(hit):
            held.append(hit)
        else:
            yield hit
    yield from held


def explain_if_not_close(
    hits: Iterator[RankedHit], unit: Literal["line", "file"], explain: Callable[[], None]
) -> Iterator[RankedHit]:
    """The same hits. If the best is only fuzzy, or there is none, `explain` adds its warnings."""
    if (best := next(hits, None)) is None:
        explain()
        return hits
    if best.label == "fuzzy":
        way = ", or multiline=true if they are on different lines" if unit == "line" else ""
        warn(
            f"The words as typed stand nowhere in one {unit}, so these matches are only fuzzy. "
            f"Try another spelling or fewer words{way}."
        )
        explain()
    return chain([best], hits)


def is_description(query: FuzzyQuery) -> bool:
    """Whether the query is several plain words, such as `retry failed request`."""
    terms = [term for group in query.groups for term in group]
    return len(terms) > 1 and all(t.kind == "fuzzy" and t.text.isalpha() for t in terms)


def check_past_nuls(
    scope: SearchScope, query: FuzzyQuery, matching: Callable[[SearchScope], Iterable[str]]
) -> None:
    """Warn of text files whose only matches lie after a NUL byte, where rg stops reading.

    This takes one more pass over the files, so a large tree goes without it.
    """
    if query.lead and checks_for_nuls(scope):
        regexes = prefilter_regexes(query.lead, "joined")
        counted = counts_by_file(scope, regexes, "--count", "--include-zero")
        warn_of_late_nuls(scope, regexes, counted, matching)


def content_hits(
    scope: SearchScope,
    query: FuzzyQuery,
    whole: bool,
    advice: Advice,
    find_definitions: DefinitionFinder = lambda name, hits: [],
    page_start: int | None = None,
) -> Iterator[RankedHit]:
    """The lines that match or, with `whole`, the files, in their final order."""
    if whole:
        hits = ranked_files(scope, query)
    else:
        hits = ranked_lines(scope, query, find_definitions, page_start)
    close_files = partial(files_with_close_hit, query, whole)
    check_past_nuls(scope, query, close_files)

    def explain() -> None:
        explain_missing_text(scope, close_files, advice)
        warn_of_other_reading(scope, fuzzy_readings(query, whole), query.lone_word() or "")
        if is_description(query):
            warn("To find code from a description in words, use find_code.")

    return explain_if_not_close(hits, "file" if whole else "line", explain)


def fuzzy_readings(query: FuzzyQuery, whole: bool) -> Iterator[Reading]:
    """What a query with no close match may have meant."""
    if query.case == "smart" and any(term.cased for term in query.wanted):
        groups = tuple(tuple(replace(t, cased=False) for t in group) for group in query.groups)
        any_case = replace(query, groups=groups, case="ignore")

        def matching(scope: SearchScope) -> Iterator[str]:
            likely = likely_files(narrowed(scope, any_case, "joined"), any_case, "joined")
            return files_with_close_hit(any_case, whole, scope.only(likely))

        yield Reading(matching, IGNORING_CASE)


def files_with_close_hit(query: FuzzyQuery, whole: bool, scope: SearchScope) -> Iterator[str]:
    """Yield a few files that match closely, for a hint. Fuzzy matches do not count."""
    if scope.binary:  # rg prints no line of a binary file until it is named.
        holding = sorted_paths(scope.files_with(prefilter_regexes(query.lead, "joined")))
        huge = [p for p in holding if os.path.getsize(scope.absolute(p)) > MAX_BINARY_BYTES]
        yield from huge
        scope = replace(scope.only([p for p in holding if p not in huge]), binary=True)
    scans: Iterable[Iterable[Hit]]
    if whole and not scope.binary:
        scans = [whole_file_hits(scope.root, likely_files(scope, query, "joined"), query, "joined")]
    else:
        scans = (scan(True) for scan in line_scans(scope, query, "joined"))
    yield from (hit.path for hits in scans for hit in islice(hits, 1))
