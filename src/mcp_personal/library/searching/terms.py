"""A query's words as this index should be searched for them: in which forms, and at what weight.

SQLite's tokenizer stems English. For other languages the forms of a word are looked up among the
index's own words, so no setting says which languages a library has.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mcp_personal.library.searching.keywords import KeywordQuery, any_phrase, any_term, term_forms
from mcp_personal.library.store.schema import Index
from mcp_personal.library.store.vocabulary import indexed_languages, known_words, load_vocabulary
from mcp_personal.library.text.tokens import SPACED_WORD, UNSPACED
from mcp_personal.words.forms import MIN_SHARED_LETTERS, Vocabulary
from mcp_personal.words.languages import ENGLISH, common_words

COMMON_WORD_WEIGHT = 0.5  # For words such as `using`, which are rare in manuals but say little.
WORD_PART_WEIGHT = 0.5
# Outside English, a word is scored in three widening circles. The word as typed is in them all.
INFLECTED_WEIGHT = 0.35
COMPOUND_WEIGHT = 0.25
RELATED_WEIGHT = 0.5
MIN_SENTENCE_TERMS = 3  # In a shorter query, every word is taken to be meant.
# A common word this short is not searched at all. In Arabic or Hindi, three letters say much more.
MAX_PARTICLE_BYTES = 3


class WeightedTerm(NamedTuple):
    """One item in a page's score."""

    term: str  # What the query has.
    expression: str  # For FTS5: any of the forms that count.
    weight: float


@dataclass(frozen=True)
class SearchTerms:
    query: KeywordQuery
    weighted: list[WeightedTerm]  # A page with any of these is a partial match.
    required: dict[str, str]  # A page with all of these terms' expressions is a full match.
    languages: list[str]  # Those that the query may be in.

    @cached_property
    def any_of_them(self) -> str:
        return any_expression(self.weighted)

    def all_of(self, terms: Iterable[str]) -> str:
        return " AND ".join(f"({self.required[term]})" for term in terms if term in self.required)


def any_expression(terms: Iterable[WeightedTerm]) -> str:
    phrases = (found for term in terms for found in re.findall(r'"[^"]*"', term.expression))
    return " OR ".join(dict.fromkeys(phrases))


def words_in_term(term: str) -> list[str]:
    """The words of `Root-Passwort` or `l'ordinateur`. A code or an unspaced run has none."""
    if re.search(rf"[\d.+#_{UNSPACED}]", term):
        return []
    return SPACED_WORD.findall(term)


def query_languages(db: Index, query: KeywordQuery) -> list[str]:
    """The indexed languages that know many of the query's words, or English if it knows most."""
    languages = indexed_languages(db)
    if languages in ([], [ENGLISH]):
        return [ENGLISH]
    words = set(SPACED_WORD.findall(query.text.lower()))
    votes = {
        language: len(known_words(db, language, words) | (words & common_words(language)))
        for language in languages
    }
    most = max(votes.values())
    if [language for language in languages if votes[language] == most] == [ENGLISH]:
        return [ENGLISH]
    return sorted(
        (language for language in languages if 2 * votes[language] >= most),
        key=lambda language: (-votes[language], language != ENGLISH),
    )


class TermExpander:
    """Collects the `SearchTerms` of one query."""

    def __init__(self, db: Index, query: KeywordQuery) -> None:
        self.db = db
        self.query = query
        self.languages = [ENGLISH] if query.is_quoted else query_languages(db, query)
        self.vocabularies: list[Vocabulary] = [
            load_vocabulary(db, language) for language in self.languages if language != ENGLISH
        ]
        self.weighted: list[WeightedTerm] = []
        self.required: dict[str, str] = {}

    def expand(self) -> SearchTerms:
        common = {term for term in self.query.terms if self.is_common(term)}
        if len(common) == len(self.query.terms):
            common = set()
        for term in self.query.terms:
            if term not in common:
                self.required[term] = self.add_term(term, 1)
            elif self.languages[0] == ENGLISH:
                self.required[term] = self.add_term(term, COMMON_WORD_WEIGHT)
            elif len(term.encode()) > MAX_PARTICLE_BYTES:
                self.add_term(term, COMMON_WORD_WEIGHT)
        for piece in self.query.pieces:
            if piece not in self.query.terms:
                self.weighted.append(WeightedTerm(piece, any_term([piece]), 1))
        return SearchTerms(self.query, self.weighted, self.required, self.languages)

    def is_common(self, term: str) -> bool:
        if len(self.query.terms) < MIN_SENTENCE_TERMS or term in self.query.phrases:
            return False
        is_acronym = term.isupper() and len(term) > 1
        return not is_acronym and term.lower() in common_words(self.languages[0])

    def add_term(self, term: str, weight: float) -> str:
        """Add a term in all its forms. Returns the expression that a full match must meet."""
        words = words_in_term(term) if self.vocabularies and term not in self.query.phrases else []
        if words == [term]:
            return self.add_word(term, term, weight)
        whole = any_term([term])
        self.weighted.append(WeightedTerm(term, whole, weight))
        long_words = [word for word in words if len(word) >= MIN_SHARED_LETTERS]
        parts = [self.add_word(term, word, weight) for word in long_words]
        if not parts or self.languages[0] == ENGLISH:
            return whole
        return f"{whole} OR " + " AND ".join(f"({part})" for part in parts)

    def add_word(self, term: str, word: str, weight: float) -> str:
        found = [vocabulary.forms_of(word) for vocabulary in self.vocabularies]
        inflected = [*term_forms(word), *(form for forms in found for form in forms.inflected)]
        compounds = inflected + self.not_english(f for forms in found for f in forms.compounds)
        related = compounds + self.not_english(f for forms in found for f in forms.related)
        weights: dict[str, float] = {}
        for forms, share in [
            (inflected, INFLECTED_WEIGHT),
            (compounds, COMPOUND_WEIGHT),
            (related, RELATED_WEIGHT),
        ]:
            expression = any_phrase(forms)
            weights[expression] = weights.get(expression, 0) + share * weight
        self.weighted += [WeightedTerm(term, *item) for item in weights.items()]
        for part in self.compound_parts(word):
            self.weighted.append(WeightedTerm(term, any_phrase(part), WORD_PART_WEIGHT * weight))
        return any_phrase(compounds)

    def compound_parts(self, word: str) -> list[list[str]]:
        """The inflections of each word that a compound is made of."""
        for vocabulary in self.vocabularies:
            if parts := vocabulary.parts_of(word):
                return [vocabulary.forms_of(part).inflected for part in parts]
        return []

    def not_english(self, words: Iterable[str]) -> list[str]:
        """Foreign pages quote English, and `port` should not find English pages with `report`."""
        given = list(words)
        english = known_words(self.db, ENGLISH, given) if ENGLISH in self.languages else set()
        return [word for word in given if word not in english]


def expand_terms(db: Index, query: KeywordQuery) -> SearchTerms:
    return TermExpander(db, query).expand()
