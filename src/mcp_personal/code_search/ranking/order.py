"""The passages of a corpus, best first."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mcp_personal.code_search.index.outlines import CodePassage
from mcp_personal.code_search.index.past_commits import PastCommits
from mcp_personal.code_search.index.roles import FileRole
from mcp_personal.code_search.index.vocabulary import Numbers
from mcp_personal.code_search.ranking.file_evidence import file_evidence
from mcp_personal.code_search.ranking.hits import Hits
from mcp_personal.code_search.ranking.passage_evidence import PassageHits
from mcp_personal.code_search.ranking.weights import (
    ERROR_CLASS_SHARE,
    ROLE_SHARES,
    SHARES_BY_PLACE_IN_FILE,
    weighted_sum,
)
from mcp_personal.core.calls import CALL
from mcp_personal.words.bm25 import bm25_rarity

FILES_RANKED_TOGETHER = 24
COVERAGE_WEIGHT = 0.5  # Stands in for the evidence of a file's passages, before it is parsed.
UNKNOWN_WORD_FACTOR = 1.5  # A word that no file has is the surest sign of a poor match.
MIN_FORM_STRENGTH_OF_WORD = 0.4  # With a weaker form alone, a passage lacks the word.


class RankedPassage(NamedTuple):
    path: str
    passage: CodePassage
    best_line: int
    share: float  # Of the question's weight, that its words account for.
    missing_words: Sequence[str]


def role_share(role: FileRole, wanted: Sequence[FileRole]) -> float:
    return 1 if role in wanted else ROLE_SHARES[role]


def question_coverage(hits: Hits, forms_in_reach: Numbers) -> tuple[float, list[str]]:
    """The share of the question that a passage has, and the typed words that it lacks."""
    strengths = hits.per_word((forms_in_reach * hits.strengths)[None])[0]
    found = {
        w for w, s in zip(hits.words, strengths, strict=True) if s >= MIN_FORM_STRENGTH_OF_WORD
    }
    known = dict(zip(hits.words, hits.word_weights, strict=True))
    unknown = UNKNOWN_WORD_FACTOR * bm25_rarity(1, len(hits.corpus.files))
    typed = [word for word in hits.question.words if not word.is_guess]
    weights = {word: float(known.get(word, word.weight * unknown)) for word in typed}
    share = sum(weights[word] for word in typed if word in found) / sum(weights.values())
    return share, [word.text for word in typed if word not in found]


def best_of_each_file(found: PassageHits, scores: Numbers) -> Iterator[tuple[float, int]]:
    """The scores and numbers of each file's few best passages, one for a subject at most."""
    has_word = found.counts.sum(axis=1) > 0
    for start, size in zip(found.file_starts.tolist(), found.sizes, strict=True):
        seen: set[object] = set()
        for number in (start + (-scores[start : start + size]).argsort(kind="stable")).tolist():
            passage = found.passages[number]
            if seen and not has_word[number]:
                break
            if passage.subject not in seen:
                yield scores[number] * SHARES_BY_PLACE_IN_FILE[len(seen)], number
                seen.add(passage.subject)
            if len(seen) == len(SHARES_BY_PLACE_IN_FILE):
                break


def ranked_passages(hits: Hits, past: PastCommits) -> Iterator[RankedPassage]:
    """Files are ranked first. Then the best few are parsed, and their passages ranked together."""
    import numpy

    if not hits.words:
        return
    corpus, wanted = hits.corpus, hits.question.wanted_roles
    shares = numpy.ones(len(corpus.files))
    for role in ROLE_SHARES:
        shares[corpus.roles == role] = role_share(role, wanted)
    file_scores = weighted_sum(file_evidence(hits, past))
    coverage = hits.score((hits.file_counts > 0) | hits.in_paths)
    order = (-shares * (file_scores + COVERAGE_WEIGHT * coverage)).argsort(kind="stable")
    order = order[coverage[order] > 0]
    for first in range(0, len(order), FILES_RANKED_TOGETHER):
        CALL.get().check()
        found = PassageHits(hits, numpy.sort(order[first : first + FILES_RANKED_TOGETHER]))
        scores = file_scores[found.files] + weighted_sum(found.evidence())
        scores *= numpy.where(found.is_test, role_share("test", wanted), shares[found.files])
        scores *= numpy.where(found.is_error, ERROR_CLASS_SHARE, 1)
        scores[~found.in_reach.any(axis=1)] = 0
        for _, number in sorted(best_of_each_file(found, scores), key=lambda pair: -pair[0]):
            yield RankedPassage(
                corpus.files[found.files[number]].path,
                found.passages[number],
                int(found.best_lines[number]),
                *question_coverage(hits, found.in_reach[number]),
            )
