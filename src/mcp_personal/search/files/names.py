"""What the name tools add when no file holds the query as typed."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, tee
from pathlib import Path

from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result
from mcp_personal.core.text_repair import compose_accents
from mcp_personal.search.files.suggestions import similar_paths
from mcp_personal.search.fuzzy.content import explain_if_not_close, ranked_files
from mcp_personal.search.fuzzy.query import WORD_SEPARATORS, FuzzyQuery, TermGroup
from mcp_personal.search.fuzzy.ranking import best_paths, fzf_filter
from mcp_personal.search.fuzzy.whole_files import whole_file_hits
from mcp_personal.search.hints import flag_advice, looking_for_hints
from mcp_personal.search.programs.fd import FdListing
from mcp_personal.search.programs.patterns import absolute_path, is_glob
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.programs.slow_property import SlowProperty
from mcp_personal.search.programs.walking import Walk
from mcp_personal.search.skipped import Advice, PathFilter, SkippedFiles
from mcp_personal.search.warm.file_lists import FileList
from mcp_personal.system.processes import split_records

PATHS_AT_ONCE = 500


class ListedPaths:
    """The paths of one walk, which the help after a miss reads again without another."""

    def __init__(self, source: FileList | Iterator[bytes]) -> None:
        self.source = self.again = source
        if not isinstance(source, FileList):
            self.source, self.again = tee(source)

    def best(self, query: FuzzyQuery) -> list[str]:
        return best_paths(self.source, query)

    @SlowProperty
    def text(self) -> bytes:
        """Each path, ended by NUL."""
        if isinstance(self.again, FileList):
            return self.again.text
        text = b"".join(self.again)
        return text[2:].replace(b"\0./", b"\0") if text.startswith(b"./") else text

    def __iter__(self) -> Iterator[str]:
        if isinstance(self.again, FileList):
            yield from self.again.paths
        else:
            yield from split_records([self.text])


def with_run_together(group: TermGroup, paths: Iterable[str]) -> Iterator[str]:
    """Pass over the ASCII paths that lack every term of a group, even without their separators."""

    def bare(text: str) -> bytes:
        return os.fsencode(text).lower().translate(None, f"{WORD_SEPARATORS}/".encode())

    words = [bare(term.text) if term.text.isascii() else b"" for term in group] or [b""]
    likely = re.compile(b"|".join(map(re.escape, words))).search
    rest = iter(paths)
    while batch := list(islice(rest, PATHS_AT_ONCE)):
        text = bare("\0".join(batch))
        if likely(text) or not text.isascii():
            pairs = zip(batch, text.split(b"\0"), strict=True)
            yield from (path for path, plain in pairs if likely(plain) or not plain.isascii())


def paths_holding(query: FuzzyQuery, paths: Iterable[str]) -> Iterator[str]:
    """The paths that hold a query verbatim, or run together as `sched/core.c` does `schedcore`."""
    test = replace(query, content_only=True).text_test("", "joined")
    for path in with_run_together(query.lead, paths):
        text = compose_accents(path)
        if test(text) is not None or test(text.replace("/", " ")) is not None:
            yield path


def suggestion_fields(root: Path, terms: Sequence[str], paths: ListedPaths) -> Result:
    similar = [absolute_path(root, path) for path in similar_paths(terms, paths.text)]
    return {"suggestions": similar} if similar else {}


def whole_path_hints(root: Path, query: FuzzyQuery) -> list[str]:
    """A caller may paste a path from an earlier reply as the query."""
    for term in query.wanted:
        if (path := Path(term.text)).is_relative_to(root) and path != root:
            return [f"Paths are matched below {root}. Try: {path.relative_to(root).as_posix()}"]
    return []


def better_than(best: Sequence[str], query: FuzzyQuery) -> PathFilter:
    """Make a filter for skipped paths that are worth a hint.

    If the search found nothing, any match is. If it found fuzzy matches, only a close one is.
    """
    return partial(paths_holding, query) if best else partial(fzf_filter, query=query)


def pattern_help(listing: FdListing) -> Result:
    """Suggestions and warnings for a glob or regex that fits nothing."""
    fields: Result = {}
    text = listing.pattern.replace(r"\.", ".")
    terms = [term.strip("./") for term in re.split(r"\\.|\[.*?\]|\.[*+]|[*?+^$(){}|,\s]", text)]
    with looking_for_hints() as hints:
        everything = listing._replace(pattern="")
        paths = ListedPaths(everything.kept_list() or everything.run())
        fields = suggestion_fields(listing.root, list(filter(None, terms)), paths)
        hints += listing_hints(listing, [], list, "flags")
    return fields


def listing_query_help(
    listing: FdListing, paths: ListedPaths, query: FuzzyQuery, best: Sequence[str]
) -> Result:
    """Suggestions and warnings for a query on fd's files, if its `best` matches are only fuzzy."""
    fields: Result = {}
    if not any(paths_holding(query, best)):
        with looking_for_hints() as hints:
            hints += whole_path_hints(listing.root, query)
            fields = suggestion_fields(listing.root, [t.text for t in query.wanted], paths)
            hints += listing_hints(listing, paths, better_than(best, query), "fd_flags")
    return fields


def scope_query_help(
    scope: SearchScope, paths: ListedPaths, query: FuzzyQuery, best: Sequence[str], advice: Advice
) -> Result:
    """Suggestions and warnings for a query on rg's files, if its `best` matches are only fuzzy."""
    fields: Result = {}
    if not any(paths_holding(query, best)):
        with looking_for_hints() as hints:
            matching = better_than(best, query)
            hints += whole_path_hints(scope.root, query)
            fields = suggestion_fields(scope.root, [t.text for t in query.wanted], paths)
            hints += SkippedFiles.of_scope(scope, paths).name_hints(matching, advice)
    return fields


def listing_text_matches(listing: FdListing, query: FuzzyQuery) -> Iterator[str]:
    """The listed files whose whole text matches, best first."""

    def first_close_match(paths: Sequence[str]) -> list[str]:
        return [h.path for h in islice(whole_file_hits(listing.root, paths, query, "joined"), 1)]

    def explain() -> None:
        with looking_for_hints() as hints:
            hints += listing_hints(listing, paths, first_close_match, "fd_flags", by_content=True)

    paths = listing.paths()
    hits = ranked_files(SearchScope(listing.root), query, paths)
    return (hit.path for hit, _ in explain_if_not_close(hits, "file", explain))


def listing_hints(
    listing: FdListing,
    seen: Iterable[str],
    matching: PathFilter,
    parameter: str,
    by_content: bool = False,
) -> list[str]:
    """Name a match that other fd flags, given as `parameter`, would bring."""

    def list_files(walk: Walk) -> list[str]:
        return listing._replace(walk=walk).paths()

    skipped = SkippedFiles(listing.root, listing.walk, seen, list_files, listing.walk_command())
    find_hints = skipped.content_hints if by_content else skipped.name_hints
    if hints := find_hints(matching, partial(flag_advice, parameter)):
        return hints
    for other, cause, flag in other_listings(listing):
        with suppress(ToolError):  # A glob may be no regex.
            if path := next(iter(matching(skipped.noted(flag, other.paths))), None):
                file = absolute_path(listing.root, path)
                return [f'{file} matches, but {cause}. To include it, add {parameter}="{flag}".']
    return []


def other_listings(listing: FdListing) -> Iterator[tuple[FdListing, str, str]]:
    """Listings that the caller may have meant instead, each with a reason and the flag for it."""
    yield listing._replace(types=["directory"]), "is a folder", "--type directory"
    if listing.pattern != listing.pattern.lower() and "--ignore-case" not in listing.filters:
        any_case = listing._replace(filters=[*listing.filters, "--ignore-case"])
        yield any_case, "only if case is ignored", "--ignore-case"
    if re.search(r"[*?+$(\[{]", listing.pattern):
        yield listing._replace(style="text"), "only if the pattern is plain text", "--fixed-strings"
    if is_glob(listing.pattern) and re.search(r"\.\*|\?", listing.pattern):
        yield listing._replace(style="regex"), "only if the pattern is a regex", "--regex"
