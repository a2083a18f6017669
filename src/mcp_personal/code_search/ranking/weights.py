"""How much each kind of evidence counts.

The weights were fitted, and then rounded, on some 950 questions about other people's projects.
docs/find-code.md says which, and how to measure a change.
"""

from collections.abc import Mapping

from mcp_personal.code_search.index.roles import FileRole
from mcp_personal.code_search.index.vocabulary import Numbers

EVIDENCE_WEIGHTS = {
    # Of a file.
    "file_text": 0.3,  # BM25 of all its text.
    "test_text": 0.6,  # How much better its test fits. Tests say in words what the code does.
    "file_pairs": 0.5,  # Neighbouring words of the question that stand together in it.
    "path": 0.25,
    "module_name": 0.85,  # The share of its name that the question has.
    "similar_commits": 0.7,
    "defined_names": 0.5,
    "literals": 0.5,
    # Of a passage.
    "words_in_reach": 1.15,  # The words that it has at all, or its name, class or path has.
    "passage_text": 0.3,
    "passage_pairs": 0.45,
    "best_line": 0.2,
    "name": 0.8,
    "name_share": 0.2,
    "is_the_name": 8,  # Not fitted: a bare name asks for its definition.
    "owner": 0.4,
    "function": 1.2,  # Questions are mostly about what code does, not about declarations.
    "substance": 0.4,  # Nor about one-line wrappers.
}
# The share of its score that a file keeps, unless the question asks for its kind.
ROLE_SHARES: dict[FileRole, float] = {
    "source": 1,
    "settings": 0.6,
    "example": 0.6,
    "prose": 0.55,
    "test": 0.5,
    "generated": 0.4,
}
# An error's class has all the words, but the question is mostly where it is raised.
ERROR_CLASS_SHARE = 0.75
# The share that a passage keeps, by how many better ones its file has.
SHARES_BY_PLACE_IN_FILE = (1, 0.75, 0.65)


def weighted_sum(evidence: Mapping[str, Numbers]) -> Numbers:
    import numpy

    total: Numbers = numpy.sum([EVIDENCE_WEIGHTS[k] * v for k, v in evidence.items()], axis=0)
    return total
