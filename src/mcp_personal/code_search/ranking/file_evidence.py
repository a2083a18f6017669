"""What speaks for each file of a corpus, without parsing any."""

from mcp_personal.code_search.index.past_commits import PastCommits
from mcp_personal.code_search.index.vocabulary import Numbers
from mcp_personal.code_search.ranking.hits import Hits
from mcp_personal.words.bm25 import BM25_B, bm25_rarity

SIMILAR_COMMITS = 100


def path_scores(hits: Hits) -> Numbers:
    """A word counts by how few paths have it, however many files mention it."""
    import numpy

    total = len(hits.corpus.files)
    rarities = [bm25_rarity(count, total) for count in hits.in_paths.sum(axis=0)]
    typed_weights = numpy.array([word.weight for word in hits.words])[hits.word_of_form]
    weights = hits.strengths * typed_weights * rarities
    return hits.scaled_sum(hits.in_paths * weights)


def similar_commit_scores(hits: Hits, past: PastCommits) -> Numbers:
    """The commits whose subjects are most like the question vote for their files."""
    import numpy

    likeness = numpy.zeros(len(past.paths))
    for word in hits.question.words:
        if commits := past.commits_by_term.get(word.term):
            likeness[commits] += word.weight * bm25_rarity(len(commits), len(past.paths))
    votes = numpy.zeros(len(hits.corpus.files))
    for commit in (-likeness).argsort(kind="stable")[:SIMILAR_COMMITS]:
        for path in past.paths[commit]:
            if (number := hits.corpus.numbers_by_path.get(path)) is not None:
                votes[number] += likeness[commit] ** 2 * past.shares[commit]
    scores: Numbers = numpy.sqrt(votes) * hits.scale
    return scores


def file_evidence(hits: Hits, past: PastCommits) -> dict[str, Numbers]:
    corpus = hits.corpus
    relative_lengths = corpus.lengths / max(1, corpus.lengths.mean())
    text = hits.bm25(hits.file_counts, relative_lengths, BM25_B)
    in_module_names = hits.marks(corpus.files_by_module_term, len(corpus.files))
    return {
        "file_text": text,
        "test_text": (text[corpus.tests] - text).clip(min=0),
        "file_pairs": hits.pair_scores(corpus.token_starts[:-1], corpus.token_starts[1:]),
        "path": path_scores(hits),
        "module_name": hits.share_of_name(in_module_names, corpus.module_word_counts),
        "similar_commits": similar_commit_scores(hits, past),
    }
