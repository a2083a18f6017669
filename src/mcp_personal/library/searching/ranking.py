"""Which pages answer a query, and in which order.

Pages with all the words form one tier, and the rest another. In each, BM25 and the names of
documents choose the best few hundred, and headings, nearness of words and meaning order those.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Literal

from mcp_personal.core.calls import warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import brief
from mcp_personal.library.meaning.vectors import Meaning, find_meaning
from mcp_personal.library.searching.keywords import KeywordQuery, any_term, every_term
from mcp_personal.library.searching.names import name_documents
from mcp_personal.library.searching.scope import PageScope, among
from mcp_personal.library.store.records import warn_of_gaps
from mcp_personal.library.text.tokens import phrase

SearchMode = Literal["auto", "keyword", "semantic"]
ScoredPage = tuple[int, float]

FULL_MATCH = 0.5
RERANKED_PAGES = 200
# Beside the BM25 of a page's text, which counts 1:
TOP_HEADING_WEIGHT = 0.7
ANY_HEADING_WEIGHT = 0.5
NEARNESS_WEIGHT = 0.35
# Meaning multiplies that sum. A short query means its very words, and a long one less so.
MEANING_PER_TERM = 0.3
MAX_MEANING_WEIGHT = 5
WORDLESS_SHARE = 0.2  # What a page without the words starts from, as a share of the best sum.

TEXT_BM25 = "-bm25(page_text, 1, 0.5)"  # Another reading counts half.
IS_MATCH = "+rowid IN (SELECT rowid FROM page_text WHERE page_text MATCH ?)"


class Ranking:
    """One query's matches."""

    def __init__(self, scope: PageScope, query: KeywordQuery, mode: SearchMode) -> None:
        self.scope, self.query = scope, query
        self.some, self.every = any_term(query.pieces), every_term(query.terms)
        self.naming = name_documents(scope, query)
        self.boosts: dict[int, float] = {}
        for pages, boost in self.naming.boosts.items():
            self.boosts.update(dict.fromkeys(pages, boost))
        best_named = set[int]().union(*self.naming.best)
        scope.db.create_function("boost", 2, self.boosts.get)
        scope.db.create_function("is_best_named", 1, best_named.__contains__)

        self.lacks_vectors = False
        self.meaning = self.choose_meaning(mode)
        self.has_tiers = not (self.meaning and mode == "semantic")
        self.meaning_weight: float = MAX_MEANING_WEIGHT
        if self.has_tiers:
            self.meaning_weight = min(MAX_MEANING_WEIGHT, MEANING_PER_TERM * len(query.terms))
        self.nearest: list[int] = []
        if self.meaning:
            boosts = self.naming.boosts.items()
            self.nearest = self.meaning.nearest(scope, boosts, self.meaning_weight)

        # A query that is only a name finds the document, though no page may have the name.
        covers = [] if self.naming.subject else [pages.start for pages in self.naming.best]
        self.covers = self.without_words(covers)
        self.paraphrases = self.without_words(set(self.nearest) - set(covers))
        self.total = scope.count(self.some) + len(self.covers) + len(self.paraphrases)

    def choose_meaning(self, mode: SearchMode) -> Meaning | None:
        db = self.scope.db
        if mode == "semantic" and not db.config.semantic:
            warn("Searched by keyword only. For mode=semantic, start the server with --semantic.")
        if not db.config.semantic or mode == "keyword" or (mode == "auto" and self.query.is_quoted):
            return None
        try:
            meaning = find_meaning(db, self.query, self.naming)
        except ToolError as error:
            warn(f"Searched by keyword only. {error}")
            meaning = None
        self.lacks_vectors = not (meaning and meaning.is_complete)
        return meaning

    def without_words(self, pages: Iterable[int]) -> list[int]:
        if not (chosen := set(pages)):
            return []
        matches = self.scope.select("rowid", self.some, f"AND {among(chosen)}")
        return sorted(chosen - {page_id for (page_id,) in matches})

    def full_match_sql(self) -> tuple[str, list[str]]:
        """The condition that each term is on the page, or in the name of its document."""
        if not self.naming.best:
            return IS_MATCH, [self.every]
        if not self.naming.subject:
            return f"(is_best_named(rowid) OR {IS_MATCH})", [self.every]
        condition = f"(is_best_named(rowid) AND {IS_MATCH} OR {IS_MATCH})"
        return condition, [every_term(self.naming.subject), self.every]

    def has_full_match(self) -> bool:
        if self.covers or self.scope.has(self.every):
            return True
        if not self.naming.best:
            return False
        subject = every_term(self.naming.subject) or self.some
        return bool(self.scope.select("1", subject, "AND is_best_named(rowid) LIMIT 1").fetchone())

    def best_first(self, depth: int | None) -> Iterator[ScoredPage]:
        """Page ids and scores: all, or at least `depth` of them."""
        if not self.has_tiers:
            sums = self.text_weights(self.some, "1", [], depth)
            yield from scale_scores(self.rerank(sums, self.covers + self.paraphrases), 0.001, 1)
            return
        is_full, expressions = self.full_match_sql()
        if self.naming.best:
            sums = self.text_weights(self.some, is_full, expressions, depth)
        else:
            sums = self.text_weights(self.every, "1", [], depth)
        yield from scale_scores(self.rerank(sums, self.covers), FULL_MATCH, 1)
        sums = {}
        if len(self.query.pieces) > 1:
            sums = self.text_weights(self.some, f"NOT {is_full}", expressions, depth)
        yield from scale_scores(self.rerank(sums, self.paraphrases), 0.001, FULL_MATCH - 0.001)

    def text_weights(
        self, expression: str, condition: str, parameters: list[str], depth: int | None
    ) -> dict[int, float]:
        """The BM25 of matching pages, beginning with those to rerank."""
        order = "weight * boost(rowid, 1) DESC" if self.boosts else "weight DESC"
        if self.nearest:
            order = f"{among(self.nearest)} DESC, {order}"
        limit = max(depth, RERANKED_PAGES) + len(self.nearest) if depth else -1
        rest = f"AND {condition} ORDER BY {order}, rowid LIMIT {limit}"
        return dict(
            self.scope.select(f"rowid, {TEXT_BM25} AS weight", expression, rest, *parameters)
        )

    def bonuses(self, pages: list[int]) -> Iterator[ScoredPage]:
        """What pages gain by the words in their headings, and by words that stand together."""
        db, chosen = self.scope.db, among(pages)
        if words := any_term(piece for piece in self.query.pieces if not piece[-1].isdigit()):
            sql = f"""SELECT rowid, -bm25(page_headings) * ? FROM page_headings
                WHERE page_headings MATCH ? AND {chosen}"""
            yield from db.execute(sql, [TOP_HEADING_WEIGHT, f"top: ({words})"])
            yield from db.execute(sql, [ANY_HEADING_WEIGHT, f"every: ({words})"])
        if pairs := self.query.neighbours:
            near = " OR ".join(f"NEAR({phrase(a)} {phrase(b)}, 1)" for a, b in pairs)
            yield from self.scope.select(
                f"rowid, {TEXT_BM25} * {NEARNESS_WEIGHT}", near, f"AND {chosen}"
            )

    def rerank(self, sums: dict[int, float], wordless: list[int]) -> list[ScoredPage]:
        """Weigh the first pages more closely. That only adds, so the rest stay behind them."""
        chosen = list(sums)[: RERANKED_PAGES + len(self.nearest)]
        if len(chosen) > 1:
            for page_id, bonus in self.bonuses(chosen):
                sums[page_id] += bonus
        best = sums[max(chosen, key=lambda i: sums[i] * self.boosts.get(i, 1))] if chosen else 1
        sums |= dict.fromkeys(wordless, 0)
        if self.meaning:
            for page_id in chosen + wordless:
                similarity = max(0, self.meaning.similarity(page_id))
                sums[page_id] += WORDLESS_SHARE * best
                sums[page_id] *= math.exp(self.meaning_weight * similarity)
        else:
            sums |= dict.fromkeys(wordless, best)
        weights = [(page_id, sums[page_id] * self.boosts.get(page_id, 1)) for page_id in sums]
        return sorted(weights, key=lambda page: (-page[1], page[0]))

    def explain_misses(self) -> None:
        if absent := [term for term in self.naming.subject if not self.scope.has(any_term([term]))]:
            warn(
                f"No page has: {brief(', '.join(absent), 300)}. Check the spelling, try other "
                "words, or call index_documents if files were added."
            )
        else:
            warn("No page has all the words, only some of them.")
        warn_of_gaps(self.scope.db)

    def pages_from(self, floor: float, depth: int | None) -> tuple[int, Iterable[ScoredPage]]:
        """How many pages score `floor` or more, and at least `depth` of the best."""
        if not self.has_full_match():
            self.explain_misses()
        if not floor:
            return self.total, self.best_first(depth)
        pages = list(takewhile(lambda page: page[1] >= floor, self.best_first(None)))
        if self.total and not pages:
            warn(f"All {self.total} matching pages score under {floor:g}. Lower min_score.")
        return len(pages), pages


def scale_scores(pages: list[ScoredPage], low: float, high: float) -> Iterator[ScoredPage]:
    """BM25 has no upper bound, so scores are relative to the best."""
    for page_id, weight in pages:
        yield page_id, round(low + (high - low) * weight / pages[0][1], 3)
