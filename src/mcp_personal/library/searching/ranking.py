"""Which pages answer a query, and in which order.

Pages with all the words form one tier, and the rest another. In each, SQLite's BM25 and the names
of documents choose the best hundred or so, and `scoring` and meaning put those in order.
"""

import math
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate, takewhile
from typing import Literal

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.library.meaning.similarity import Meaning, find_meaning
from mcp_personal.library.searching.keywords import any_term, pieces_of
from mcp_personal.library.searching.matches import MatchedPage, match_pages
from mcp_personal.library.searching.names import name_documents
from mcp_personal.library.searching.scope import PageScope, among
from mcp_personal.library.searching.scoring import PageScorer, heading_bonuses, weigh_terms
from mcp_personal.library.searching.terms import SearchTerms
from mcp_personal.library.store.gaps import warn_of_partly_read
from mcp_personal.library.text.tokens import UNSPACED

SearchMode = Literal["auto", "keyword", "semantic"]
ScoredPage = tuple[int, float]

FULL_MATCH = 0.5
RERANKED_PAGES = 100
# Meaning multiplies a page's score. A short query means its very words, and a long one less so.
MEANING_PER_TERM = 0.2
PARTIAL_MATCH_MEANING = 4  # Added for pages that lack some words, and may have others for them.
MAX_MEANING_WEIGHT = 5
WORDLESS_SHARE = 0.2  # What a page without the words starts from, as a share of the best score.
# In a comparison, each document's best page is moved up to the first of these ranks, if it is
# lower, and its second best to the next. They count from 0.
COMPARED_RANKS = (1, 5)

TEXT_BM25 = "-bm25(page_text, 1, 0.5)"  # Another reading counts half.
IS_MATCH = "+rowid IN (SELECT rowid FROM page_text WHERE page_text MATCH ?)"


class Ranking:
    """One query's matches."""

    def __init__(self, scope: PageScope, terms: SearchTerms, mode: SearchMode) -> None:
        self.scope = scope
        self.terms = terms
        self.query = terms.query
        self.naming = name_documents(scope, self.query)
        names = set(self.query.terms) - set(self.naming.subject)
        self.weights = weigh_terms(scope.db, terms, names)
        self.matched_pages: dict[int, MatchedPage] = {}

        self.boosts: dict[int, float] = {}
        for pages, boost in self.naming.boosts.items():
            self.boosts.update(dict.fromkeys(pages, boost))
        best_named = set[int]().union(*self.naming.best)
        scope.db.create_function("boost", 2, self.boosts.get)
        scope.db.create_function("is_best_named", 1, best_named.__contains__)

        self.lacks_vectors = False
        self.meaning = self.choose_meaning(mode)
        self.ranks_by_meaning = bool(self.meaning) and mode == "semantic"
        by_length = MEANING_PER_TERM * len(self.query.terms)
        self.full_meaning_weight = min(MAX_MEANING_WEIGHT, by_length)
        self.meaning_weight = min(MAX_MEANING_WEIGHT, by_length + PARTIAL_MATCH_MEANING)
        if self.ranks_by_meaning:
            self.meaning_weight = MAX_MEANING_WEIGHT
        self.nearest: list[int] = []
        if self.meaning:
            boosts = self.naming.boosts.items()
            self.nearest = self.meaning.nearest(scope.ids, boosts, self.meaning_weight)

        # A query that is only a name finds the document, though no page may have the name.
        covers = [] if self.naming.subject else [pages.start for pages in self.naming.best]
        self.covers = self.without_words(covers)
        self.paraphrases = self.without_words(set(self.nearest) - set(covers))
        self.total = scope.count(terms.any_of_them) + len(self.covers) + len(self.paraphrases)

    def choose_meaning(self, mode: SearchMode) -> Meaning | None:
        db = self.scope.db
        if mode == "semantic" and not db.config.semantic:
            warn("Searched by keyword only. For mode=semantic, start the server with --semantic.")
        if not db.config.semantic or mode == "keyword" or (mode == "auto" and self.query.is_quoted):
            return None
        # Names, dates and small words blur what is asked about, yet the whole question says more
        # than its terms. A corrected word may have been right as it was typed. So all are used.
        subject = " ".join(term for term in self.naming.subject if not re.search(r"\d\d", term))
        try:
            meaning = find_meaning(db, [self.query.typed, subject or self.query.text])
        except ToolError as error:
            warn(f"Searched by keyword only. {error}")
            meaning = None
        self.lacks_vectors = not (meaning and meaning.is_complete)
        return meaning

    def without_words(self, pages: Iterable[int]) -> list[int]:
        if not (chosen := set(pages)):
            return []
        matches = self.scope.select("rowid", self.terms.any_of_them, f"AND {among(chosen)}")
        return sorted(chosen - {page_id for (page_id,) in matches})

    def matched(self, ids: Collection[int]) -> dict[int, MatchedPage]:
        """Those pages with their matches. The reranked ones are at hand for their snippets."""
        known = {i: self.matched_pages[i] for i in ids if i in self.matched_pages}
        return known | match_pages(self.scope, self.terms, set(ids) - known.keys())

    def full_match_sql(self) -> tuple[str, list[str]]:
        """The condition that each term is on the page, or in the name of its document."""
        every = self.terms.all_of(self.query.terms)
        if not self.naming.best:
            return IS_MATCH, [every]
        if not (subject := self.terms.all_of(self.naming.subject)):
            return f"(is_best_named(rowid) OR {IS_MATCH})", [every]
        return f"(is_best_named(rowid) AND {IS_MATCH} OR {IS_MATCH})", [subject, every]

    def has_full_match(self) -> bool:
        if self.covers or self.scope.has(self.terms.all_of(self.query.terms)):
            return True
        if not self.naming.best:
            return False
        subject = self.terms.all_of(self.naming.subject) or self.terms.any_of_them
        return bool(self.scope.select("1", subject, "AND is_best_named(rowid) LIMIT 1").fetchone())

    def in_one_tier(self, depth: int | None) -> Iterator[ScoredPage]:
        """Page ids and scores: all, or at least `depth` of them."""
        found = self.first_scores(self.terms.any_of_them, "1", [], depth)
        ranked = self.rerank(found, self.covers + self.paraphrases, self.meaning_weight)
        return scale_scores(ranked, 0.001, 1)

    def in_two_tiers(self, depth: int | None) -> Iterator[ScoredPage]:
        """The same, with the full matches first. The rest are ranked only if they are asked for."""
        is_full, expressions = self.full_match_sql()
        if self.naming.best or len(self.terms.weighted) > len(self.terms.required):
            found = self.first_scores(self.terms.any_of_them, is_full, expressions, depth)
        else:
            found = self.first_scores(expressions[0], "1", [], depth)
        ranked = self.rerank(found, self.covers, self.full_meaning_weight)
        yield from scale_scores(ranked, FULL_MATCH, 1)
        found = {}
        if len(self.terms.weighted) > 1:
            found = self.first_scores(self.terms.any_of_them, f"NOT {is_full}", expressions, depth)
        ranked = self.rerank(found, self.paraphrases, self.meaning_weight)
        yield from scale_scores(ranked, 0.001, FULL_MATCH - 0.001)

    def first_scores(
        self, expression: str, condition: str, parameters: list[str], depth: int | None
    ) -> dict[int, float]:
        """SQLite's BM25 of the matching pages, beginning with those to rerank."""
        order = "weight * boost(rowid, 1) DESC" if self.boosts else "weight DESC"
        if self.nearest:
            order = f"{among(self.nearest)} DESC, {order}"
        limit = max(depth, RERANKED_PAGES) + len(self.nearest) if depth else -1
        rest = f"AND {condition} ORDER BY {order}, rowid LIMIT {limit}"
        columns = f"rowid, {TEXT_BM25} AS weight"
        return dict(self.scope.select(columns, expression, rest, *parameters))

    def close_scores(self, found: dict[int, float]) -> dict[int, float]:
        if len(found) < 2:
            return found
        if len(self.terms.weighted) == 1:  # One word has no neighbours, so its pages stay unread.
            bonuses = heading_bonuses(self.scope.db, self.terms, found)
            return {page_id: score + bonuses[page_id] for page_id, score in found.items()}
        pages = self.matched(found)
        self.matched_pages |= pages
        return PageScorer(self.scope.db, self.terms, self.weights).scores(pages)

    def rerank(
        self, found: dict[int, float], wordless: list[int], meaning_weight: float
    ) -> list[ScoredPage]:
        """Weigh the first pages of `found` more closely. The rest stay behind them."""
        pages, count = list(found.items()), RERANKED_PAGES + len(self.nearest)
        scores = self.close_scores(dict(pages[:count]))
        best = scores[max(scores, key=lambda i: scores[i] * self.boosts.get(i, 1))] if scores else 1
        if self.meaning:
            for page_id in [*scores, *wordless]:
                gain = math.exp(meaning_weight * max(0, self.meaning.similarity(page_id)))
                scores[page_id] = (scores.get(page_id, 0) + WORDLESS_SHARE * best) * gain
        else:
            scores |= dict.fromkeys(wordless, best)
        ranked = sorted(self.boosted(scores.items()), key=lambda page: (-page[1], page[0]))
        return never_rising(self.with_each_compared(ranked) + self.boosted(pages[count:]))

    def boosted(self, pages: Iterable[ScoredPage]) -> list[ScoredPage]:
        return [(page_id, score * self.boosts.get(page_id, 1)) for page_id, score in pages]

    def with_each_compared(self, ranked: list[ScoredPage]) -> list[ScoredPage]:
        """If the query names several documents, put pages of each near the top."""
        ranks: dict[int, float] = {page_id: rank for rank, (page_id, _) in enumerate(ranked)}
        for documents in self.naming.compared:
            own = [page_id for page_id in ranks if any(page_id in pages for pages in documents)]
            for page_id, rank in zip(own, COMPARED_RANKS, strict=False):
                ranks[page_id] = min(ranks[page_id], rank - 0.5)
        reordered = sorted(ranked, key=lambda page: ranks[page[0]])
        return [(page[0], place[1]) for page, place in zip(reordered, ranked, strict=True)]

    def explain_misses(self) -> None:
        absent = [term for term in self.naming.subject if self.is_absent(term)]
        if absent:
            is_spelt = not all(re.match(f"[{UNSPACED}]", term) for term in absent)
            advice = "Check the spelling, try" if is_spelt else "Try"
            warn(
                f"No page has: {brief(', '.join(absent), 300)}. {advice} other words, "
                "or call index_documents if files were added."
            )
        else:
            warn("No page has all the words, only some of them.")
        warn_of_partly_read(self.scope.db, self.scope.documents)

    def is_absent(self, term: str) -> bool:
        """A run of unspaced text may be a whole sentence, which is there if a part of it is."""
        if term not in self.terms.required or self.scope.has(self.terms.required[term]):
            return False
        return term in self.query.phrases or not self.scope.has(any_term(pieces_of(term)))

    def pages_from(self, floor: float, depth: int | None) -> tuple[int, Iterable[ScoredPage]]:
        """How many pages score `floor` or more, and at least `depth` of the best."""
        if not self.has_full_match():
            self.explain_misses()
        # The words of a comparison, such as `change`, are seldom on the pages that it needs.
        has_one_tier = self.ranks_by_meaning or (self.naming.compared and not floor)
        best_first = self.in_one_tier if has_one_tier else self.in_two_tiers
        if not floor:
            return self.total, best_first(depth)
        pages = list(takewhile(lambda page: page[1] >= floor, best_first(None)))
        if self.total and not pages:
            warn(f"All {self.total} matching pages score under {floor:g}. Lower min_score.")
        return len(pages), pages


def never_rising(pages: list[ScoredPage]) -> list[ScoredPage]:
    """Lower each score that is above an earlier one."""
    lowest = accumulate((score for _, score in pages), min)
    return [(page_id, score) for (page_id, _), score in zip(pages, lowest, strict=True)]


def scale_scores(pages: list[ScoredPage], low: float, high: float) -> Iterator[ScoredPage]:
    """BM25 has no upper bound, so scores are relative to the best."""
    for page_id, weight in pages:
        yield page_id, round(low + (high - low) * weight / (pages[0][1] or 1), 3)
