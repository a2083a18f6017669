"""The terms by which one tree may spell a word of a question."""

from mcp_personal.code_search.index.corpus import CodeCorpus
from mcp_personal.code_search.query.english import base_words, related_terms
from mcp_personal.code_search.query.questions import QuestionWord
from mcp_personal.words.stems import stem_words
from mcp_personal.words.stop_words import is_stop_word

# How much each kind of form counts, beside the word's own stem.
BASE_WORD_STRENGTH = 0.9
ABBREVIATION_STRENGTH = 0.5
TYPO_STRENGTH = 0.6
RELATED_STRENGTH = 0.4
LONGER_STRENGTH = 0.2

MIN_ABBREVIATION_LETTERS = 4
MIN_TYPO_LETTERS = 5
MAX_LONGER_FORMS = 12


def term_without_typo(term: str, corpus: CodeCorpus) -> str | None:
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    if len(term) < MIN_TYPO_LETTERS:
        return None
    terms = corpus.vocabulary.sorted_terms
    similar = corpus.vocabulary.terms_longer_than(term[0], len(terms))
    near = process.extract(term, similar, scorer=OSA.distance, score_cutoff=1)
    identifiers = corpus.vocabulary.identifiers_by_term
    return max((found for found, _, _ in near), key=lambda t: len(identifiers[t]), default=None)


def word_forms(word: QuestionWord, corpus: CodeCorpus) -> dict[str, float]:
    """The strength of each form that the corpus has. Later kinds overrule earlier ones."""
    forms: dict[str, float] = {}
    base = stem_words([base_words().get(word.text, word.text)])[0]
    if not word.is_guess and not word.name_parts and word.text.isalpha():
        if len(word.term) >= MIN_ABBREVIATION_LETTERS:
            longer = corpus.vocabulary.terms_longer_than(word.term, MAX_LONGER_FORMS)
            forms |= dict.fromkeys(longer, LONGER_STRENGTH)
        forms |= dict.fromkeys(related_terms().get(base, []), RELATED_STRENGTH)
        starts = (word.text[:size] for size in range(MIN_ABBREVIATION_LETTERS, len(word.text) - 1))
        forms |= {start: ABBREVIATION_STRENGTH for start in starts if not is_stop_word(start)}
    is_unknown = not word.is_guess and not corpus.has_term(word.term) and not corpus.has_term(base)
    if is_unknown and (corrected := term_without_typo(word.term, corpus)):
        forms[corrected] = TYPO_STRENGTH
    forms[base] = BASE_WORD_STRENGTH
    forms[word.term] = 1
    return {term: strength for term, strength in forms.items() if corpus.has_term(term)}
