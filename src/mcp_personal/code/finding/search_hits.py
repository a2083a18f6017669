"""Which hits of a content search are definitions, so that the search can put them first."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from mcp_personal.code.finding.definitions import quick_definitions
from mcp_personal.code.finding.mentions import Mentions
from mcp_personal.code.names import SymbolName, whole_word
from mcp_personal.search.fuzzy.ranking import Hit

MAX_HITS_FOR_OTHER_CASE = 2_000


def defining_lines(root: Path, name: str, hits: Iterable[Hit]) -> list[Hit]:
    """The few of a content search's hits that define `name`, best first."""
    if not re.fullmatch(r"[\w$]+[?!]?", name):
        return []
    hits = list(hits)
    found = hits_that_define(root, name, hits)
    if found or len(hits) > MAX_HITS_FOR_OTHER_CASE:
        return found
    # A query in small letters matches any case, so `usermodel` may mean `UserModel`.
    word = re.compile(whole_word(name), re.IGNORECASE)
    matches = (word.search(hit.text) for hit in sorted(hits))
    spellings = Counter(match[0] for match in matches if match and match[0] != name)
    return hits_that_define(root, spellings.most_common(1)[0][0], hits) if spellings else []


def hits_that_define(root: Path, name: str, hits: Sequence[Hit]) -> list[Hit]:
    by_path: dict[str, list[Hit]] = defaultdict(list)
    for hit in hits:
        if name in hit.text:
            by_path[hit.path].append(hit)
    mentions = Mentions(root, SymbolName((), name))
    for path, found in by_path.items():
        mentions.add(path, sorted([(hit.line, hit.text) for hit in found]))
    places = dict.fromkeys((item.path, item.symbol.line) for item in quick_definitions(mentions))
    return [hit for path, line in places for hit in by_path[path] if hit.line == line]
