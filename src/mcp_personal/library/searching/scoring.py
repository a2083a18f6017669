"""A close look at the best pages: how well each one's words answer the query."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise

from mcp_personal.library.searching.matches import MatchedPage, TermMatch
from mcp_personal.library.searching.scope import PageScope, among
from mcp_personal.library.searching.terms import SearchTerms, WeightedTerm, any_expression
from mcp_personal.library.store.schema import Index
from mcp_personal.library.text.headings import CELL_BORDER, MAX_HEADING_LINE
from mcp_personal.library.text.tokens import LETTERS, strip_token_marks
from mcp_personal.words.bm25 import bm25_frequency, bm25_rarity
from mcp_personal.words.stop_words import STOP_WORDS

PAGE_K1 = 1.0
PAGE_B = 0.6
NAME_TERM_WEIGHT = 0.3  # For a word that names the document, and so says little about the page.
# Beside the BM25 of a page's text, which counts 1:
TOP_HEADING_WEIGHT = 0.6
ANY_HEADING_WEIGHT = 0.4
LABEL_WEIGHT = 0.6
NEARNESS_WEIGHT = 0.35
PASSAGE_WEIGHT = 0.4
PASSAGE_CHARS = 250
# These multiply the sum.
TABLE_GAIN = 0.5  # For a page that is all table, when the query has a number such as a year.
OTHER_LANGUAGE_SHARE = 0.7  # There a word may mean something else, as German's `passe` in French.

TermWeights = dict[WeightedTerm, float]


def weigh_terms(db: Index, terms: SearchTerms, names: Collection[str]) -> TermWeights:
    """How much each term counts: the rarer, the more. `names` are those that name a document."""
    weights = {}
    for term in terms.weighted:
        pages = PageScope(db).count(term.expression) if len(terms.weighted) > 1 else 0
        share = NAME_TERM_WEIGHT if term.term in names else 1
        weights[term] = share * term.weight * bm25_rarity(pages, db.page_count)
    return weights


def weight_of(matches: Iterable[TermMatch], weights: TermWeights) -> float:
    """The sum over the different terms that some matches stand for."""
    found = {term for match in matches for term in match.terms}
    return round(sum(map(weights.__getitem__, found)), 6)  # A set's order would show in a tie.


def best_passage(
    matches: Sequence[TermMatch], weights: TermWeights, chars: int
) -> tuple[float, Sequence[TermMatch]]:
    """The matches within so many characters whose different terms weigh most, and that weight."""
    counts: Counter[WeightedTerm] = Counter()
    weight, first = 0.0, 0
    best_weight, best = 0.0, slice(0, 1)
    for last, match in enumerate(matches):
        for term in match.terms:
            counts[term] += 1
            if counts[term] == 1:
                weight += weights[term]
        while match.start - matches[first].start > chars:
            for term in matches[first].terms:
                counts[term] -= 1
                if not counts[term]:
                    weight -= weights[term]
            first += 1
        if weight > best_weight + 1e-9:
            best_weight, best = weight, slice(first, last + 1)
    return best_weight, matches[best]


def matches_by_line(page: MatchedPage) -> Iterator[tuple[int, str, list[TermMatch]]]:
    """Where each line with a match starts, its text, and its matches."""
    text = page.text
    for start, matches in groupby(page.matches, lambda m: text.rfind("\n", 0, m.start) + 1):
        end = text.find("\n", start)
        yield start, text[start:end] if end >= 0 else text[start:], list(matches)


def label_weight(start: int, line: str, matches: list[TermMatch], weights: TermWeights) -> float:
    """How well a heading or a row's first cell fits: by its terms, and by having little else."""
    label = line.partition(CELL_BORDER)[0]
    inside = [m for m in matches if m.end <= start + len(label) and not is_number(m, line, start)]
    words = [word for word in LETTERS.findall(label.lower()) if word not in STOP_WORDS]
    return weight_of(inside, weights) * len(inside) / max(len(words), len(inside), 1)


def is_number(match: TermMatch, line: str, line_start: int) -> bool:
    return line[match.start - line_start : match.end - line_start].isdigit()


class PageScorer:
    """Scores pages for one query."""

    def __init__(self, db: Index, terms: SearchTerms, weights: TermWeights) -> None:
        self.db = db
        self.terms = terms
        self.weights = weights
        self.neighbours = {frozenset(pair) for pair in terms.query.neighbours}
        self.asks_for_figures = bool(re.search(r"\d\d", terms.query.text))
        self.word_weights: defaultdict[str, float] = defaultdict(float)
        for term, weight in weights.items():
            self.word_weights[term.term.lower()] += weight

    def scores(self, pages: dict[int, MatchedPage]) -> dict[int, float]:
        mean_length = sum(len(page.text) for page in pages.values()) / len(pages)
        bonuses = heading_bonuses(self.db, self.terms, pages)
        sql = f"SELECT rowid, every FROM page_headings WHERE {among(pages).lstrip('+')}"
        headings = dict(self.db.execute(sql))
        foreign = self.in_other_languages(pages)
        scores = {}
        for page_id, page in pages.items():
            length = len(page.text) / max(1, mean_length)
            own_headings = strip_token_marks(headings.get(page_id, "")).split("\n")
            total = (
                self.bm25(page, length)
                + bonuses[page_id]
                + LABEL_WEIGHT * self.best_label(page, own_headings)
                + NEARNESS_WEIGHT * self.nearness(page, length)
                + PASSAGE_WEIGHT * best_passage(page.matches, self.weights, PASSAGE_CHARS)[0]
            )
            total *= OTHER_LANGUAGE_SHARE if page_id in foreign else 1
            scores[page_id] = round(total * self.table_factor(page.text), 6)
        return scores

    def in_other_languages(self, ids: Iterable[int]) -> set[int]:
        if self.terms.query.is_quoted:
            return set()
        sql = f"SELECT page_id, language FROM places WHERE {among(ids).lstrip('+')}"
        return {i for i, language in self.db.execute(sql) if language not in self.terms.languages}

    def bm25(self, page: MatchedPage, length: float) -> float:
        counts = Counter(chain.from_iterable(match.terms for match in page.matches))
        return sum(
            self.weights[term] * bm25_frequency(count, length, PAGE_K1, PAGE_B)
            for term, count in counts.items()
        )

    def best_label(self, page: MatchedPage, headings: list[str]) -> float:
        best = 0.0
        for start, line, matches in matches_by_line(page):
            is_heading = len(line) <= MAX_HEADING_LINE and line.strip() in headings
            if is_heading or CELL_BORDER in line:
                best = max(best, label_weight(start, line, matches, self.weights))
        return best

    def nearness(self, page: MatchedPage, length: float) -> float:
        """BM25 of the query's neighbouring words, where at most one word stands between them."""
        counts: Counter[frozenset[str]] = Counter()
        for left, right in pairwise(page.matches):
            if right.start - left.end < 20 and len(page.text[left.end : right.start].split()) < 2:
                pairs = {
                    frozenset([a.term.lower(), b.term.lower()])
                    for a in left.terms
                    for b in right.terms
                }
                counts.update(pairs & self.neighbours)
        return sum(
            self.word_weights[word] * bm25_frequency(count, length, PAGE_K1, PAGE_B)
            for pair, count in counts.items()
            for word in pair
        )

    def table_factor(self, text: str) -> float:
        if not self.asks_for_figures or CELL_BORDER not in text:
            return 1
        in_tables = sum(len(line) for line in text.split("\n") if CELL_BORDER in line)
        return 1 + TABLE_GAIN * in_tables / len(text)


def heading_bonuses(db: Index, terms: SearchTerms, ids: Iterable[int]) -> dict[int, float]:
    """What pages gain by the BM25 of their headings."""
    bonuses: defaultdict[int, float] = defaultdict(float)
    if words := any_expression(term for term in terms.weighted if not term.term[-1].isdigit()):
        sql = f"""SELECT rowid, -bm25(page_headings) FROM page_headings
            WHERE page_headings MATCH ? AND {among(ids)}"""
        for column, weight in [("top", TOP_HEADING_WEIGHT), ("every", ANY_HEADING_WEIGHT)]:
            for page_id, bm25 in db.execute(sql, [f"{column}: ({words})"]):
                bonuses[page_id] += weight * bm25
    return bonuses
