"""Correcting a word that no page has, from the index's own words."""

import re

from mcp_personal.core.calls import warn
from mcp_personal.core.text import brief
from mcp_personal.library.searching.keywords import QUOTED_TEXT, KeywordQuery, parse_keywords
from mcp_personal.library.searching.names import documents_called
from mcp_personal.library.searching.scope import PageScope
from mcp_personal.library.searching.terms import (
    MIN_SENTENCE_TERMS,
    SearchTerms,
    expand_terms,
    words_in_term,
)
from mcp_personal.library.store.vocabulary import indexed_languages, load_vocabulary
from mcp_personal.library.text.tokens import phrase
from mcp_personal.words.forms import MIN_COMPOUND_PART, fold_letters
from mcp_personal.words.languages import ENGLISH, UNKNOWN_LANGUAGE, common_words

MIN_CORRECTED_LETTERS = 4
MIN_LETTERS_FOR_NEW_INITIAL = 6  # Typos are rare in the first letter, and short words are alike.
MAX_CORRECTED_WORDS = 8  # With more unknown words, a query is in another language or off topic.


def may_be_misspelt(term: str, query: KeywordQuery) -> bool:
    """Quoted text, numbers, codes, acronyms and names in camelCase are taken as they are typed."""
    if term in query.phrases or words_in_term(term) != [term]:
        return False
    return len(term) >= MIN_CORRECTED_LETTERS and term[1:] == term[1:].lower()


def is_unknown(library: PageScope, term: str, expression: str) -> bool:
    if library.has(expression) or term.lower() in common_words(ENGLISH):
        return False
    return not documents_called(library.db, term.lower(), term)


def likeliest_word(scope: PageScope, typed: str, languages: list[str]) -> str | None:
    """The word with the fewest typos, and of those the one on most pages. If none is near, a
    compound that ends with `typed`."""
    typos: dict[str, float] = {}
    folded = fold_letters(typed)
    vocabularies = [load_vocabulary(scope.db, language) for language in languages]
    for vocabulary in vocabularies:
        for word, count in vocabulary.near_spellings(typed).items():
            if fold_letters(word[0]) == fold_letters(typed[0]) or sorted(word) == sorted(folded):
                typos[word] = count
            elif len(typed) >= MIN_LETTERS_FOR_NEW_INITIAL:
                typos[word] = count + 0.5
    if not typos and len(typed) > MIN_COMPOUND_PART:
        for vocabulary in vocabularies:
            compounds = [word for word in vocabulary.containing(folded) if word.endswith(folded)]
            typos |= dict.fromkeys(vocabulary.spelt(compounds), 0)
    for fewest in sorted(set(typos.values())):
        pages = {word: scope.count(phrase(word)) for word in typos if typos[word] == fewest}
        # Stemming gives `book` and `books` the same pages, so the length decides between them.
        best = min(pages, key=lambda word: (-pages[word], abs(len(word) - len(typed)), word))
        if pages[best]:
            return best
    return None


def with_corrections(text: str, corrections: dict[str, str]) -> str:
    """The query with those words replaced, except inside quotes."""

    def corrected(found: re.Match[str]) -> str:
        word = corrections.get(found[0].lower())
        if not word:
            return found[0]
        return word.capitalize() if found[0][0].isupper() else word

    words = "|".join(map(re.escape, corrections))
    return re.sub(rf"(?i){QUOTED_TEXT.pattern}|(?<![\w-])(?:{words})(?![\w-])", corrected, text)


def corrected_terms(library: PageScope, scope: PageScope, query: KeywordQuery) -> SearchTerms:
    """The terms to search `scope` for. A word that is anywhere in `library` is no mistake."""
    terms = expand_terms(scope.db, query)
    unknown = [
        term
        for term, expression in terms.required.items()
        if may_be_misspelt(term, query) and is_unknown(library, term, expression)
    ]
    if not unknown:
        return terms
    # In a sentence, a word of another language is no correction. A few words may be of any.
    languages = indexed_languages(scope.db)
    if len(query.terms) >= MIN_SENTENCE_TERMS:
        languages = [each for each in languages if each in (*terms.languages, UNKNOWN_LANGUAGE)]
    guesses = {
        term: likeliest_word(scope, term, languages) for term in unknown[:MAX_CORRECTED_WORDS]
    }
    corrections = {term.lower(): word for term, word in guesses.items() if word}
    if not corrections:
        return terms
    searched = ", ".join(f"{word} for {typed}" for typed, word in corrections.items())
    warn(f"Corrected words that no page has: searched {brief(searched, 300)}. Quotes keep a word.")
    corrected = parse_keywords(with_corrections(query.text, corrections))
    return expand_terms(scope.db, corrected._replace(typed=query.text))
