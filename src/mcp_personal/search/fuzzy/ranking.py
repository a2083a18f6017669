"""Putting hits in order, within a bound on memory."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, filterfalse, groupby
from typing import Literal, NamedTuple

from mcp_personal.core.calls import warn
from mcp_personal.core.text_repair import compose_accents
from mcp_personal.search.fuzzy.query import FuzzyQuery
from mcp_personal.search.programs.fzf import run_fzf
from mcp_personal.search.programs.walking import sorted_paths
from mcp_personal.search.warm.file_lists import FileList
from mcp_personal.system.processes import record_blocks

MAX_CANDIDATES = 200_000
MAX_CANDIDATE_CHARS = 40_000_000
CULL_BYTES = 1_000_000


class Hit(NamedTuple):
    """A matching line or file. Hits whose terms are in the text sort before those in the path."""

    by_path: int
    path: str
    line: int  # 0 for a whole file.
    text: str


class RankedHit(NamedTuple):
    hit: Hit
    label: Literal["definition", "fuzzy"] | None


Scan = Callable[[bool], Iterable[Hit]]  # Told whether it must keep to a repeatable order.


def fzf_words(query: FuzzyQuery) -> list[str]:
    syntax = " ".join(" | ".join(term.syntax() for term in group) for group in query.groups)
    case = {"smart": [], "ignore": ["-i"], "respect": ["+i"]}[query.case]
    return [*case, *query.fzf_flags, f"--filter={syntax}"]


def fzf_filter(items: Sequence[str], query: FuzzyQuery) -> Iterator[str]:
    """The items that match, best first."""
    items = items[::-1] if query.last_first else items  # fzf's own --tac undoes --no-sort.
    feed = "\0".join(items)
    originals = defaultdict(list)  # By the spelling that fzf is given.
    if not feed.isascii():
        feed = compose_accents(feed)
        for item in filterfalse(str.isascii, reversed(items)):
            originals[compose_accents(item)].append(item)
    found = run_fzf(feed, fzf_words(query)) if items else iter(())
    return (originals[text].pop() if originals.get(text) else text for text in found)


def best_paths(listing: FileList | Iterable[bytes], query: FuzzyQuery) -> list[str]:
    """The listed paths that match, best first. Sorting makes ties repeatable, and letting fzf
    cull the listing first leaves little to split and sort."""

    def cull(block: str) -> Iterable[str]:
        if block.startswith("./"):  # As rg lists them.
            block = block[2:].replace("\0./", "\0")
        if compose_accents(block) != block:  # fzf would not give these names back as they are.
            return block.split("\0")
        return run_fzf(block, fzf_words(query))

    if isinstance(listing, FileList):
        paths = listing.with_letters_of([[term.text for term in group] for group in query.needed])
    else:
        blocks = record_blocks(listing, size=CULL_BYTES)
        paths = sorted_paths(chain.from_iterable(map(cull, blocks)))
    return list(fzf_filter(paths, query))


def best_first(hits: Iterable[Hit], query: FuzzyQuery) -> Iterator[Hit]:
    """Order hits by fzf's score, then by path and line. They are known to match."""
    # fzf sees path and text as one line, in which anchors would not hold.
    groups = [
        tuple(term if term.kind == "fuzzy" else replace(term, kind="exact") for term in group)
        for group in query.needed
    ]
    flags = ["--tiebreak=index", *query.fzf_flags]
    scoring = replace(query, groups=tuple(groups), fzf_flags=flags)
    for by_path, found in groupby(sorted(hits), lambda hit: hit.by_path):
        tier = list(found)
        texts = [f"{hit.path}: {hit.text}" if by_path else hit.text for hit in tier]
        by_text = defaultdict(list)
        for text, hit in zip(reversed(texts), reversed(tier), strict=True):
            by_text[text].append(hit)
        if groups and len(tier) > 1:
            yield from (by_text[text].pop() for text in fzf_filter(texts, scoring))
        yield from sorted(chain.from_iterable(by_text.values()))  # Terms were cut off these.


@dataclass
class Candidates:
    """Admits each hit once, up to a cap that keeps memory from growing with the tree."""

    seen: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    room: int = MAX_CANDIDATES
    chars: int = MAX_CANDIDATE_CHARS
    full: bool = False

    def new_hits_that_fit(self, hits: Iterable[Hit]) -> list[Hit]:
        kept: list[Hit] = []
        chars = self.chars
        for hit in hits:
            if hit.line not in self.seen.get(hit.path, ()):
                chars -= len(hit.text)
                self.full = len(kept) == self.room or chars < 0
                if self.full:
                    break
                kept.append(hit)
        return kept

    def admit(self, scan: Scan) -> list[Hit]:
        if self.full:
            return []
        hits = self.new_hits_that_fit(scan(False))
        if self.full:
            hits.clear()
            # In order this time, so that every page is cut from the same hits.
            hits = self.new_hits_that_fit(scan(True))
        if self.full:
            count = MAX_CANDIDATES - self.room + len(hits)
            warn(f"The result is partial: only {count:,} matches were ranked. Narrow the query.")
        for hit in hits:
            self.seen[hit.path].add(hit.line)
        self.room -= len(hits)
        self.chars -= sum(len(hit.text) for hit in hits)
        return hits


def rank_hits(
    passes: Iterable[Sequence[Scan]],
    query: FuzzyQuery,
    candidates: Candidates | None = None,
    pick_first: Callable[[Sequence[Hit]], Sequence[Hit]] | None = None,
) -> Iterator[Hit]:
    """Yield hits in their final order. A scan runs only when the reader asks for more hits.

    Each pass matches more loosely than the one before. The first scan of a pass must find every hit
    whose terms are all in its text. `pick_first` gets the hits of the very first scan, and returns
    those that should lead, such as definitions.
    """
    candidates = candidates or Candidates()
    for first, *others in passes:
        hits = candidates.admit(first)
        if pick_first and (leading := pick_first(hits)):
            yield from leading
            hits = list(filterfalse(set(leading).__contains__, hits))
        pick_first = None
        yield from best_first((hit for hit in hits if not hit.by_path), query)
        hits = [hit for hit in hits if hit.by_path]
        yield from best_first(chain(hits, *map(candidates.admit, others)), query)
