"""Parsing the files that mention a name, likeliest first and only as far as needed."""

import os
from collections import deque
from collections.abc import Iterable, Iterator

from mcp_personal.code.finding.mentions import Candidate, Mentions
from mcp_personal.code.finding.ranking import Definition, candidate_rank, ranked_definitions
from mcp_personal.code.modules import module_names
from mcp_personal.code.source_files import symbols_around
from mcp_personal.code.symbols import LABEL_KINDS, Symbol
from mcp_personal.core.calls import warn
from mcp_personal.search.files.traits import is_generated_file

BATCH_FILES = 12  # So many are parsed and then ranked together.
MAX_FRUITLESS_FILES = 60
MAX_SEARCH_FILES = 6  # What a content search parses, since it must stay fast.


class CandidateQueue:
    """Candidates, likeliest first. Generated files go last, but are known only once opened."""

    def __init__(self, mentions: Mentions, candidates: Iterable[Candidate]) -> None:
        name = mentions.wanted.name
        self.mentions = mentions
        self.waiting = deque(sorted(candidates, key=lambda item: candidate_rank(item, name)))
        self.generated: deque[Candidate] = deque()

    def __len__(self) -> int:
        return len(self.waiting) + len(self.generated)

    def take(self, count: int) -> list[tuple[Candidate, bool]]:
        """The next files, each with whether it is generated."""
        batch: list[tuple[Candidate, bool]] = []
        while self.waiting and len(batch) < count:
            candidate = self.waiting.popleft()
            if not self.mentions.may_hold_owner(candidate.path):
                continue
            if is_generated_file(os.path.join(self.mentions.root, candidate.path)):
                self.generated.append(candidate)
            else:
                batch.append((candidate, False))
        while self.generated and len(batch) < count:
            batch.append((self.generated.popleft(), True))
        return batch


def is_wanted(symbol: Symbol, mentions: Mentions, places: tuple[str, ...]) -> bool:
    names = (symbol.name, symbol.plain_name)
    if mentions.typed and mentions.typed in names:
        return True
    wanted = mentions.wanted
    return wanted.name in names and wanted.is_owned_by((*places, *symbol.owners))


def definitions_in(
    mentions: Mentions, batch: list[tuple[Candidate, bool]], with_labels: bool
) -> list[Definition]:
    found = []
    for candidate, is_generated in batch:
        file = mentions.root / candidate.path
        places = module_names(file) if mentions.wanted.owners else ()
        lines = mentions.lines_to_parse(candidate)
        for symbol in symbols_around(str(file), candidate.grammar, lines):
            if is_wanted(symbol, mentions, places):
                found.append(Definition(candidate.path, symbol, is_generated))
    return [item for item in found if with_labels or item.symbol.kind not in LABEL_KINDS]


def parse_candidates(
    mentions: Mentions,
    first_choice: Iterable[Candidate],
    second_choice: Iterable[Candidate] = (),
    with_labels: bool = False,
) -> Iterator[Definition]:
    """The definitions, a batch of files at a time, until too many files in a row have none.

    Files of the second choice join in once the first has given a definition, or is used up. Until
    then fields are held back, since a later file may have the function or type that was meant.
    """
    first = CandidateQueue(mentions, first_choice)
    second = CandidateQueue(mentions, second_choice)
    found: list[Definition] = []
    is_held_back = True
    fruitless = 0
    while (first or second) and fruitless < MAX_FRUITLESS_FILES:
        batch = first.take(BATCH_FILES)
        found += definitions_in(mentions, batch, with_labels)
        if not first or any(item.symbol.kind != "property" for item in found):
            is_held_back = False
        if not is_held_back:
            more = second.take(BATCH_FILES)
            found += definitions_in(mentions, more, with_labels)
            batch += more
        if is_held_back or not found:
            fruitless += len(batch)
        else:
            yield from ranked_definitions(found, mentions.wanted)
            found = []
            fruitless = 0
    if first or second:
        warn(
            f"{len(first) + len(second):,} more files mention {mentions.wanted.name} and were "
            "not parsed. Narrow path or file_pattern to have them read."
        )
    yield from ranked_definitions(found, mentions.wanted)


def code_definitions(mentions: Mentions) -> Iterator[Definition]:
    """All the definitions in code. Headings, keys and tests are not among them."""
    return parse_candidates(mentions, mentions.likely, mentions.possible)


def quick_definitions(mentions: Mentions) -> list[Definition]:
    """The best definitions that a few files give."""

    def in_first_files(candidates: Iterable[Candidate]) -> list[Definition]:
        batch = CandidateQueue(mentions, candidates).take(MAX_SEARCH_FILES)
        found = definitions_in(mentions, batch, with_labels=False)
        return [item for item in found if item.symbol.kind != "extension"]

    found = in_first_files(mentions.likely) or in_first_files(mentions.possible)
    return ranked_definitions(found, mentions.wanted)
