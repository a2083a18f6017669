"""Narrowing a tree that is too large to index to the files that fit a question best."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mcp_personal.code_search.index.roles import file_role
from mcp_personal.code_search.index.trees import ChangeStamp, file_stamps, is_too_big_to_index
from mcp_personal.code_search.query.english import base_words
from mcp_personal.code_search.query.questions import Question, QuestionWord
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.words.bm25 import bm25_frequency, bm25_rarity

MAX_SHORTLIST_FILES = 250
MAX_SHORTLIST_BYTES = 7_000_000
MAX_SHORTLIST_WORDS = 10
MIN_SUBSTRING_LETTERS = 4  # A shorter word is part of too many others.
USUAL_FILE_BYTES = 15_000
SHORTLIST_LENGTH_DAMPING = 0.5  # BM25's b.
LESSER_FILE_SHARE = 0.7  # Of its score, for a file that is no source and was not asked for.


class Shortlist(NamedTuple):
    stamps: dict[str, ChangeStamp]
    rarities: dict[str, float]  # Of the question's terms, in the whole tree.


def shared_start(word: QuestionWord) -> str:
    """What the forms of a word begin with: `quer` for query and queries."""
    if word.name_parts:
        return word.text
    if base := base_words().get(word.text):
        return base.removesuffix("e")
    start = word.term if word.text.startswith(word.term) else word.term[:-1]
    return start[:-1] if start.endswith("i") and len(start) > MIN_SUBSTRING_LETTERS else start


def word_regex(word: QuestionWord) -> str:
    start = "_?".join(word.name_parts) or shared_start(word)
    if not start.isascii():
        return f"(?i:{start})"
    if len(start) >= MIN_SUBSTRING_LETTERS:
        return f"(?i-u:{start})"
    return rf"(?-u:\b|_)(?i-u:{start})|{start.capitalize()}|{start.upper()}"


def telling_words(question: Question) -> list[QuestionWord]:
    """The longest first, since rg takes the first regex that fits."""
    typed = [word for word in question.words if not word.is_guess]
    words = [word for word in typed if len(word.text) > 1] or typed
    words.sort(key=lambda word: (-word.weight, -len(word.text)))
    return sorted(words[:MAX_SHORTLIST_WORDS], key=lambda word: -len(word.text))


def matches_by_file(scope: SearchScope, regexes: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Each file's matches, one a line. One run of rg finds all the words."""
    pending = b""
    for chunk in scope.search(regexes, "--only-matching", "--heading", "--no-line-number"):
        *files, pending = (pending + chunk).split(b"\n\n")
        yield from map(path_and_matches, files)
    if pending:
        yield path_and_matches(pending)


def path_and_matches(output: bytes) -> tuple[str, bytes]:
    path, _, matches = output.lstrip(b"\n").partition(b"\0")
    return os.fsdecode(path[2:]), matches.lower().replace(b"_", b"")


def shortlist(scope: SearchScope, paths: Sequence[str], question: Question) -> Shortlist:
    """BM25 over whole files and their paths, with substrings in place of terms."""
    import numpy

    words = telling_words(question)
    starts = [shared_start(word) for word in words]
    needles = [start.encode() for start in starts]
    numbers = {path: number for number, path in enumerate(paths)}
    counts = numpy.zeros((len(paths), len(words)), numpy.float32)
    for path, matches in matches_by_file(scope, list(map(word_regex, words))):
        if path in numbers:
            counts[numbers[path]] = list(map(matches.count, needles))
    lowered = [path.lower().replace("_", "") for path in paths]
    in_paths = numpy.array([[start in path for path in lowered] for start in starts]).T
    rarities = [bm25_rarity(count, len(paths)) for count in (counts > 0).sum(axis=0)]
    weights = numpy.array([word.weight for word in words]) * rarities

    # Only the likeliest files are worth asking for their size and role.
    rough = (counts / (counts + 1) + in_paths) @ weights
    likely = [n for n in (-rough).argsort(kind="stable")[: 10 * MAX_SHORTLIST_FILES] if rough[n]]
    stamps = file_stamps(scope.root, [paths[number] for number in likely])

    def score(path: str) -> float:
        length = stamps[path].size / USUAL_FILE_BYTES
        text = bm25_frequency(counts[numbers[path]], length, b=SHORTLIST_LENGTH_DAMPING)
        is_wanted = file_role(path) in ("source", *question.wanted_roles)
        return float((text + in_paths[numbers[path]]) @ weights) * (
            1 if is_wanted else LESSER_FILE_SHARE
        )

    chosen = {}
    room = MAX_SHORTLIST_BYTES
    for path in sorted(stamps, key=score, reverse=True)[:MAX_SHORTLIST_FILES]:
        size = stamps[path].size
        cost = 0 if is_too_big_to_index(path, size) else size  # It stays, to be named in a warning.
        if cost <= room:
            chosen[path] = stamps[path]
            room -= cost
    return Shortlist(chosen, dict(zip((word.term for word in words), rarities, strict=True)))
