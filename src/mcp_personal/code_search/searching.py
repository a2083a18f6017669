"""One call of `find_code`, from the list of files to the page of matches."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice

from mcp_personal.code.finding.misses import warn_of_no_files
from mcp_personal.code_search.index.shortlist import shortlist
from mcp_personal.code_search.index.trees import (
    KEPT_TREES,
    ChangeStamp,
    TreeIndex,
    file_stamps,
    is_packed_kind,
    is_too_big_to_index,
)
from mcp_personal.code_search.query.questions import Question
from mcp_personal.code_search.ranking.hits import Hits
from mcp_personal.code_search.ranking.order import RankedPassage, ranked_passages
from mcp_personal.code_search.results import passage_matches
from mcp_personal.core.calls import warn
from mcp_personal.core.text import Result, brief
from mcp_personal.search.files.traits import is_binary_file
from mcp_personal.search.hints import match_page
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.programs.walking import sorted_paths

MAX_INDEXED_TREE_FILES = 12_000
MAX_INDEXED_TREE_BYTES = 50_000_000
POOR_MATCH_SHARE = 0.4  # Of the question's weight, in the best passage.


def text_size(stamps: Mapping[str, ChangeStamp]) -> int:
    return sum(
        stamp.size
        for path, stamp in stamps.items()
        if not is_too_big_to_index(path, stamp.size) and not is_packed_kind(path)
    )


def fits_in_index(stamps: Mapping[str, ChangeStamp]) -> bool:
    """The plain sum settles most trees, and is much quicker."""
    total = sum(stamp.size for stamp in stamps.values())
    return total <= MAX_INDEXED_TREE_BYTES or text_size(stamps) <= MAX_INDEXED_TREE_BYTES


def warn_of_poor_match(best: RankedPassage | None) -> None:
    advice = "Try the words that the code itself might use, or another path."
    if not best:
        warn(f"No file has any word of the query. {advice} Hidden and ignored files are skipped.")
    else:
        missing = brief(", ".join(best.missing_words), 200)
        warn(f"Even the best match is poor: it lacks {missing}. {advice}")


def warn_of_big_files(scope: SearchScope, stamps: Mapping[str, ChangeStamp]) -> None:
    big = (scope.absolute(p) for p, stamp in stamps.items() if is_too_big_to_index(p, stamp.size))
    if file := next((file for file in big if not is_binary_file(file)), None):
        warn(f"Very large files, such as {file}, were skipped. search_content reads them.")


def answer_page(
    scope: SearchScope,
    stamps: Mapping[str, ChangeStamp],
    passages: Iterator[RankedPassage],
    offset: int,
    limit: int,
) -> Result:
    best = next(passages, None)
    if not best or best.share < POOR_MATCH_SHARE:
        warn_of_poor_match(best)
        warn_of_big_files(scope, stamps)
    wanted = islice(chain([best], passages), offset, None) if best else ()
    return match_page(scope.root, passage_matches(scope.root, wanted, offset), offset, limit)


def find_code_page(scope: SearchScope, question: Question, offset: int, limit: int) -> Result:
    paths = scope.named or sorted_paths(scope.files())
    if not paths:
        warn_of_no_files(scope)
        return match_page(scope.root, [], offset, limit)
    stamps = file_stamps(scope.root, paths) if len(paths) <= MAX_INDEXED_TREE_FILES else None
    rarities: dict[str, float] = {}
    with KEPT_TREES.using(scope.root) as tree:
        if stamps is not None and fits_in_index(stamps):
            corpus = tree.corpus(stamps)
        else:
            stamps, rarities = shortlist(scope, paths, question)
            corpus = TreeIndex(scope.root).corpus(stamps)  # It serves this question alone.
        passages: Iterator[RankedPassage] = iter(())
        if corpus:
            tree.past_commits.refresh()
            passages = ranked_passages(Hits(corpus, question, rarities), tree.past_commits)
        page = answer_page(scope, stamps, passages, offset, limit)
        tree.parse_ahead()
    return page
