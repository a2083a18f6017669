"""What speaks for each passage of the few files that look best."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter

from mcp_personal.code_search.index.outlines import Outline
from mcp_personal.code_search.index.vocabulary import Numbers
from mcp_personal.code_search.ranking.hits import Hits

USUAL_PASSAGE_TOKENS = 90
PASSAGE_LENGTH_DAMPING = 0.5  # BM25's b.


class PassageHits:
    """The hits in some files, by passage. Passages are numbered through all these files."""

    def __init__(self, hits: Hits, file_numbers: Numbers) -> None:
        """`file_numbers` must be in rising order."""
        import numpy

        self.hits = hits
        corpus = hits.corpus
        self.indexed_files = [corpus.files[number] for number in file_numbers]
        self.outlines = corpus.outlines(self.indexed_files)
        self.passages = [passage for outline in self.outlines for passage in outline.passages]
        self.sizes = [len(outline.passages) for outline in self.outlines]
        self.file_starts = numpy.cumsum([0, *self.sizes[:-1]])
        self.files = file_numbers.repeat(self.sizes)
        table = numpy.concatenate([outline.table for outline in self.outlines])
        first_lines, end_lines, self.name_word_counts, *traits = table.T
        self.is_function, self.is_test, self.is_error = traits
        self.first_lines = first_lines + corpus.line_starts[self.files]
        # A passage's tokens run from after the line end before it to its own last line end.
        self.token_ends = corpus.line_ends[end_lines + corpus.line_starts[self.files] - 1]
        after_last_line = corpus.line_ends[self.first_lines - 1] + 1
        self.token_starts = numpy.where(self.first_lines > 0, after_last_line, 0)
        self.lengths = self.token_ends - self.token_starts + 1 - (end_lines - first_lines)

        is_here = numpy.isin(hits.files, file_numbers)
        self.forms = hits.forms[is_here]
        self.hit_lines = corpus.line_ends.searchsorted(hits.positions[is_here])
        hit_passages = self.first_lines.searchsorted(self.hit_lines, "right") - 1
        self.counts = hits.counts(hit_passages, self.forms, len(self.passages))
        self.in_names = self.marks(attrgetter("passages_by_name_term"))
        self.in_owners = self.marks(attrgetter("passages_by_owner_term"))
        self.in_reach = (self.counts > 0) | self.in_names | self.in_owners
        self.in_reach |= hits.in_paths[self.files]
        self.best_lines, self.best_line_scores = self.find_best_lines()

    def marks(self, table_of: Callable[[Outline], Mapping[str, Sequence[int]]]) -> Numbers:
        rows_by_term: dict[str, list[int]] = {term: [] for term in self.hits.terms}
        for start, outline in zip(self.file_starts.tolist(), self.outlines, strict=True):
            table = table_of(outline)
            for term in rows_by_term.keys() & table.keys():
                rows_by_term[term] += [start + number for number in table[term]]
        return self.hits.marks(rows_by_term, len(self.passages))

    def find_best_lines(self) -> tuple[Numbers, Numbers]:
        """For each passage, the number in its file of the line that fits best, and its score."""
        import numpy

        hits = self.hits
        lines, rows = numpy.unique(self.hit_lines, return_inverse=True)
        by_word = numpy.zeros((len(hits.words), len(lines)), numpy.float32)
        numpy.maximum.at(
            by_word.ravel(),
            hits.word_of_form[self.forms] * len(lines) + rows,
            hits.weights[self.forms],
        )
        scores = by_word.sum(axis=0) * hits.scale
        best_last = scores.argsort(kind="stable")  # So that it overwrites its passage's others.
        passages = self.first_lines.searchsorted(lines[best_last], "right") - 1
        best_lines = self.first_lines.copy()
        best_scores = numpy.zeros(len(self.passages))
        best_lines[passages] = lines[best_last]
        best_scores[passages] = scores[best_last]
        return best_lines - hits.corpus.line_starts[self.files] + 1, best_scores

    def defined_name_scores(self) -> Numbers:
        """For each file, the question's words that are whole names of its definitions."""
        import numpy

        terms = self.hits.terms
        defines = [[term in outline.defined_terms for term in terms] for outline in self.outlines]
        return self.hits.score(numpy.array(defines) & (self.hits.strengths == 1))

    def literal_counts(self) -> Numbers:
        """For each file, how many of the question's literal texts it holds."""
        import numpy

        literals = [text.encode(errors="replace").lower() for text in self.hits.question.literals]
        counts = numpy.zeros(len(self.indexed_files))
        for number, file in enumerate(self.indexed_files if literals else []):
            with suppress(OSError):
                text = (self.hits.corpus.root / file.path).read_bytes().lower()
                counts[number] = sum(literal in text for literal in literals)
        return counts

    def named_passages(self) -> Numbers:
        """Which passages define the name that is the whole question."""
        import numpy

        wanted = self.hits.question.symbol_name
        is_named = numpy.zeros(len(self.passages), bool)
        for number, (_, _, symbol) in enumerate(self.passages if wanted else []):
            if wanted and symbol and symbol.plain_name == wanted.name:
                is_named[number] = wanted.is_owned_by(symbol.owners)
        return is_named

    def evidence(self) -> dict[str, Numbers]:
        import numpy

        hits = self.hits
        relative_lengths = self.lengths / USUAL_PASSAGE_TOKENS
        text = hits.bm25(self.counts, relative_lengths, PASSAGE_LENGTH_DAMPING)
        name = hits.score(self.in_names)
        return {
            "passage_text": text,
            "words_in_reach": hits.score(self.in_reach),
            "best_line": self.best_line_scores,
            "passage_pairs": hits.pair_scores(self.token_starts, self.token_ends),
            "name": name,
            "name_share": name * hits.share_of_name(self.in_names, self.name_word_counts),
            "is_the_name": self.named_passages(),
            "owner": hits.score(self.in_owners),
            "function": self.is_function,
            "substance": numpy.log(self.lengths / 10 + 1),
            "defined_names": self.defined_name_scores().repeat(self.sizes),
            "literals": self.literal_counts().repeat(self.sizes),
        }
