"""Every place in a corpus where a word of the question stands."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain, pairwise

from mcp_personal.code_search.index.corpus import CodeCorpus
from mcp_personal.code_search.index.vocabulary import Numbers
from mcp_personal.code_search.query.questions import Question
from mcp_personal.code_search.query.word_forms import ABBREVIATION_STRENGTH, word_forms
from mcp_personal.words.bm25 import BM25_K1, bm25_rarity

USUAL_USES_A_FILE = 3
MAX_USES_A_FILE = 6
TOPIC_POWER = 0.3
MAX_PAIR_GAP = 2  # In tokens. The words of one identifier are 0 apart.


def term_places(corpus: CodeCorpus, terms: Sequence[str]) -> tuple[Numbers, Numbers]:
    """The positions of the tokens that hold a term, in order, and which term each one holds.

    A token that holds two of the terms, such as `maxAge`, is listed twice.
    """
    import numpy

    holders = [corpus.vocabulary.identifiers_by_term.get(term, []) for term in terms]
    identifiers = numpy.fromiter(chain.from_iterable(holders), numpy.int32)
    held_terms = numpy.repeat(range(len(terms)), list(map(len, holders)))
    held_terms = held_terms[identifiers.argsort(kind="stable")]
    # Identifier i now has its terms at held_terms[ends[i] - counts[i] : ends[i]].
    counts = numpy.bincount(identifiers, minlength=len(corpus.vocabulary.numbers))
    ends = counts.cumsum()
    positions = (counts > 0).take(corpus.tokens).nonzero()[0]
    found = corpus.tokens[positions]
    repeats = counts[found]
    entries = numpy.arange(repeats.sum()) + numpy.repeat(ends[found] - repeats.cumsum(), repeats)
    return positions.repeat(repeats), held_terms[entries]


class Hits:
    """A table of counts has a row for each file, passage or line, and a column for each form.

    The forms of one word stand side by side, and only the best of them counts for that word.
    """

    def __init__(
        self, corpus: CodeCorpus, question: Question, rarities: Mapping[str, float]
    ) -> None:
        """`rarities` are those of the whole tree, if the corpus is only a shortlist of it."""
        import numpy

        self.corpus = corpus
        self.question = question
        forms = {word: found for word in question.words if (found := word_forms(word, corpus))}
        self.words = list(forms)
        self.terms = [term for found in forms.values() for term in found]
        self.word_of_form = numpy.repeat(range(len(forms)), list(map(len, forms.values())))
        self.word_starts = self.word_of_form.searchsorted(range(len(forms)))
        self.strengths = numpy.array([s for found in forms.values() for s in found.values()])
        if not forms:
            return
        self.positions, self.forms = term_places(corpus, self.terms)
        per_file = numpy.diff(self.positions.searchsorted(corpus.token_starts))
        self.files = numpy.arange(len(corpus.files)).repeat(per_file)
        self.file_counts = self.counts(self.files, self.forms, len(corpus.files))
        self.in_paths = self.marks(corpus.files_by_path_term, len(corpus.files))
        self.weights = self.form_weights(rarities)
        self.word_weights = numpy.maximum.reduceat(self.weights, self.word_starts)
        # Scores grow with a question's length, but not in step with it.
        self.scale = self.word_weights.sum() ** -0.5

    def form_weights(self, rarities: Mapping[str, float]) -> Numbers:
        """A word weighs more if few files have it, and if those that do repeat it.

        The second tells a topic, such as `cookie`, from a word that is just as rare but only
        turns up in passing, such as `whenever`.
        """
        import numpy

        holding = ((self.file_counts > 0) | self.in_paths).sum(axis=0)
        uses_a_file = (self.file_counts.sum(axis=0) + 2) / (holding + 1)
        topical = (uses_a_file.clip(max=MAX_USES_A_FILE) / USUAL_USES_A_FILE) ** TOPIC_POWER
        worth = {
            term: rarities.get(term, bm25_rarity(count, len(self.corpus.files))) * factor
            for term, count, factor in zip(self.terms, holding, topical, strict=True)
        }
        weights = []
        for term, number in zip(self.terms, self.word_of_form, strict=True):
            word = self.words[number]
            # A rare synonym of a common word is worth no more than that word.
            weights.append(word.weight * min(worth[term], worth.get(word.term, worth[term])))
        return numpy.array(self.strengths * weights, numpy.float32)

    def counts(self, rows: Numbers, forms: Numbers, row_count: int) -> Numbers:
        import numpy

        width = len(self.terms)
        cells = numpy.bincount(rows * width + forms, minlength=row_count * width)
        return cells.reshape(row_count, width).astype(numpy.float32)

    def marks(self, rows_by_term: Mapping[str, Sequence[int]], row_count: int) -> Numbers:
        """A table that is true in the rows that are listed for each form."""
        import numpy

        table = numpy.zeros((row_count, len(self.terms)), bool)
        for column, term in enumerate(self.terms):
            if term in rows_by_term:
                table[rows_by_term[term], column] = True
        return table

    def per_word(self, table: Numbers) -> Numbers:
        import numpy

        return numpy.maximum.reduceat(table, self.word_starts, axis=1)

    def scaled_sum(self, table: Numbers) -> Numbers:
        """For each row, the sum over the question's words of the best form's value."""
        sums: Numbers = self.per_word(table).sum(axis=1) * self.scale
        return sums

    def score(self, table: Numbers) -> Numbers:
        return self.scaled_sum(table * self.weights)

    def bm25(self, counts: Numbers, relative_lengths: Numbers, b: float) -> Numbers:
        damping = BM25_K1 * (1 - b + b * relative_lengths[:, None].astype(counts.dtype))
        return self.score(counts * (BM25_K1 + 1) / (counts + damping))

    def share_of_name(self, marks: Numbers, word_counts: Numbers) -> Numbers:
        """How much of each name is made of the question's words, from 0 to 1."""
        shares: Numbers = self.per_word(marks * self.strengths).sum(axis=1) / word_counts
        return shares.clip(max=1)

    @cached_property
    def word_pairs(self) -> list[tuple[Numbers, float]]:
        """For each two neighbours in the question: where they stand together, and their worth."""
        numbers = {word.term: number for number, word in enumerate(self.words)}
        is_close_form = self.strengths[self.forms] >= ABBREVIATION_STRENGTH
        positions = self.positions[is_close_form]
        words = self.word_of_form[self.forms[is_close_form]]
        pairs = []
        for pair in dict.fromkeys(pairwise(self.question.phrase)):
            if pair[0] != pair[1] and all(term in numbers for term in pair):
                first, second = (positions[words == numbers[term]] for term in pair)
                is_close = holds_any(second, first - MAX_PAIR_GAP, first + MAX_PAIR_GAP + 1)
                worth = min(self.word_weights[numbers[term]] for term in pair) * self.scale
                pairs.append((first[is_close], worth))
        return pairs

    def pair_scores(self, starts: Numbers, ends: Numbers) -> Numbers:
        """For each stretch of tokens, the worth of the word pairs that it holds."""
        import numpy

        scores = numpy.zeros(len(starts))
        for positions, worth in self.word_pairs:
            scores += worth * holds_any(positions, starts, ends)
        return scores


def holds_any(positions: Numbers, starts: Numbers, ends: Numbers) -> Numbers:
    """Whether each stretch holds one of the positions, which are in order."""
    return positions.searchsorted(starts) < positions.searchsorted(ends)
