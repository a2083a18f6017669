"""Finds the pages, slides and sections that hold every term of a query, closest terms first."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import NamedTuple

from mcp_personal.core.calls import CALL
from mcp_personal.core.text import Result
from mcp_personal.core.text_files import window
from mcp_personal.document_search.corpus import Corpus, StoredPiece
from mcp_personal.document_search.extracts import OutlineEntry
from mcp_personal.document_search.matches import describe_match
from mcp_personal.document_search.wrapping import (
    ANCHORED_KINDS,
    is_phrase,
    likely_sections,
    phrase_pattern,
)
from mcp_personal.search.fuzzy.query import Closeness, FuzzyQuery, Term

MAX_OCCURRENCES = 100_000  # Of a term in a section. Later ones are not weighed for closeness.
MAX_STRAY_LETTERS = 2  # Within a fuzzy term. A page holds almost any letters in some order.
EXCERPT_LINE_CHARS = 200

TextSpan = tuple[int, int]


class SectionHit(NamedTuple):
    """Sorting puts the best first."""

    part_words: int  # How many terms stand only inside longer words.
    gap: int  # The characters between the terms, where they stand closest.
    rarity: int  # Lower where the terms recur.
    path: str
    line: int


def section_matches(corpus: Corpus, query: FuzzyQuery) -> Iterator[Result]:
    """Verbatim matches, and then those with other accents or a letter left out."""
    seen: set[tuple[StoredPiece, int]] = set()
    passes: list[Closeness] = ["verbatim", "near"] if query.wanted else ["verbatim"]
    for closeness in passes:
        matcher, hits = SectionMatcher(query, closeness), []
        for stored, section in likely_sections(corpus, query, closeness):
            CALL.get().check()
            if (stored, section.line) not in seen:
                text = corpus.read(stored, section.start, section.end).decode(errors="replace")
                if (found := matcher.occurrences(text)) is not None and text.strip():
                    seen.add((stored, section.line))
                    hits.append(rate_section(stored, section, text, found))
        yield from (match for _, match in sorted(hits, key=lambda hit: hit[0]))


@dataclass
class SectionMatcher:
    query: FuzzyQuery
    closeness: Closeness

    @cached_property
    def patterns(self) -> dict[Term, re.Pattern[str]]:
        patterns = {}
        for term in chain.from_iterable(self.query.groups):
            closeness = "near" if term.negated else self.closeness
            compile_term = phrase_pattern if is_phrase(term) else Term.compile
            patterns[term] = compile_term(term, closeness)
        return patterns

    def spans(self, term: Term, text: str) -> list[TextSpan]:
        pattern = self.patterns[term]
        if term.kind in ANCHORED_KINDS:
            found = (
                (line.start() + match.start(1), line.start() + match.end(1))
                for line in re.finditer(r".+", text)
                if (match := pattern.search(line[0]))
            )
        else:
            found = (match.span(1) for match in pattern.finditer(text))
        if not is_phrase(term):
            longest = len(term.text) + MAX_STRAY_LETTERS
            found = ((start, end) for start, end in found if end - start <= longest)
        return list(islice(found, MAX_OCCURRENCES))

    def occurrences(self, text: str) -> list[list[TextSpan]] | None:
        """Where each group of terms stands in `text`, or None if the query rules the text out."""
        found = []
        for group in self.query.groups:
            spans = [span for term in group if not term.negated for span in self.spans(term, text)]
            if spans:
                found.append(spans)
            elif all(self.spans(term, text) for term in group if term.negated):
                return None
        return found


def closest_spans(groups: list[list[TextSpan]]) -> list[TextSpan]:
    """One span of each group, such that they stand as close together as they can."""
    best: list[TextSpan] = []
    latest: dict[int, TextSpan] = {}
    numbered = ((span, group) for group, spans in enumerate(groups) for span in spans)
    for span, group in sorted(numbered):
        latest[group] = span
        if len(latest) == len(groups):
            chosen = sorted(latest.values())
            if not best or gap_within(chosen) < gap_within(best):
                best = chosen
    return best


def gap_within(spans: list[TextSpan]) -> int:
    return sum(max(0, second[0] - first[1]) for first, second in pairwise(spans))


def is_whole_word(text: str, span: TextSpan) -> bool:
    """Whether a word begins at the span. It may go on, as `models` does for `model`."""
    return not text[span[0] - 1 : span[0]].isalnum()


def rate_section(
    stored: StoredPiece, section: OutlineEntry, text: str, groups: list[list[TextSpan]]
) -> tuple[SectionHit, Result]:
    words = [[span for span in spans if is_whole_word(text, span)] for spans in groups]
    spans = closest_spans([whole or spans for whole, spans in zip(words, groups, strict=True)])
    line = section.line + text.count("\n", 0, spans[0][0] if spans else 0)
    content = excerpt_lines(text, spans or [(0, 0)])
    match = describe_match(stored, line, content, (text[start:end] for start, end in spans))
    if "\n" in content:  # These would hold for the first line alone.
        match = {key: value for key, value in match.items() if key not in ("kind", "columns")}
    rarity = -min(map(len, words), default=0)
    hit = SectionHit(words.count([]), gap_within(spans), rarity, stored.piece.path, match["line"])
    return hit, match


def excerpt_lines(text: str, spans: list[TextSpan]) -> str:
    """The lines that hold the spans, with `...` where lines are left out."""
    parts: list[str] = []
    shown_until = -1
    for start, end in spans:
        if end <= shown_until:
            continue
        first, last = text.rfind("\n", 0, start) + 1, text.index("\n", max(start, end - 1))
        if parts and first > shown_until + 1:
            parts.append("...")
        is_whole = last - first <= 2 * EXCERPT_LINE_CHARS
        size = 2 * EXCERPT_LINE_CHARS if is_whole else EXCERPT_LINE_CHARS
        parts.append(window(text[first:last], start - first, end - first, size))
        shown_until = last if is_whole else start + EXCERPT_LINE_CHARS // 3
    return "\n".join(parts)
