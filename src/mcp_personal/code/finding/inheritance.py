"""The member that a class does not define itself, but inherits."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from mcp_personal.code.finding.definitions import (
    BATCH_FILES,
    CandidateQueue,
    code_definitions,
    definitions_in,
)
from mcp_personal.code.finding.mentions import Mentions
from mcp_personal.code.finding.ranking import Definition, ranked_definitions
from mcp_personal.code.names import SymbolName, whole_word
from mcp_personal.code.symbols import TYPE_KINDS
from mcp_personal.core.calls import warn
from mcp_personal.search.programs.rg import SearchScope

MAX_ANCESTORS = 12  # Each costs one run of rg.


def bases_of(scope: SearchScope, owner: SymbolName) -> list[str]:
    """What the likeliest type of that name inherits from, also through its extensions."""
    mentions = Mentions.in_scope(scope, owner)
    batch = CandidateQueue(mentions, mentions.likely).take(BATCH_FILES)
    batch += CandidateQueue(mentions, mentions.possible).take(BATCH_FILES)
    found = ranked_definitions(definitions_in(mentions, batch, with_labels=False), owner)
    types = [item.symbol for item in found if item.symbol.kind in TYPE_KINDS]
    extensions = [item.symbol for item in found if item.symbol.kind == "extension"]
    if types or extensions:
        return [base for symbol in [*types[:1], *extensions] for base in symbol.bases]
    # It may be another name for a type, as after `import { Base as Name }`.
    alias = re.compile(rf"([\w$]+) as {whole_word(owner.name)}")
    texts = (
        text
        for file in sorted(mentions.files, key=lambda file: file.path)
        for _, text in file.lines
    )
    return [match[1] for match in map(alias.search, texts) if match][:1]


def ancestors_of(scope: SearchScope, owner: SymbolName) -> Iterator[str]:
    """Depth first, so a superclass and its own bases come before the interfaces."""
    seen = {owner.name}
    waiting = bases_of(scope, owner)
    while waiting:
        name = waiting.pop(0)
        if name not in seen:
            seen.add(name)
            yield name
            waiting[:0] = bases_of(scope, SymbolName((), name))


def inherited_definitions(scope: SearchScope, mentions: Mentions) -> list[Definition]:
    """Those of the nearest ancestor that defines the name."""
    if not mentions.wanted.owners or not mentions.files:
        return []
    *outer, owner = mentions.wanted.owners
    name = mentions.wanted.name
    for ancestor in islice(ancestors_of(scope, SymbolName(tuple(outer), owner)), MAX_ANCESTORS):
        in_ancestor = replace(mentions, wanted=SymbolName((ancestor,), name))
        if found := [d for d in code_definitions(in_ancestor) if d.symbol.parent == ancestor]:
            warn(f"{owner} inherits {name} from {ancestor}.")
            return found
    return []
