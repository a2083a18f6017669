"""rg's flags, as they act on a fuzzy query and on the form of its matches."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import filterfalse, islice
from unicodedata import normalize

from mcp_personal.core.calls import CALL, warn
from mcp_personal.core.errors import ToolError
from mcp_personal.core.text import Result
from mcp_personal.core.text_files import open_text, window
from mcp_personal.search.flags import last_choice
from mcp_personal.search.lines import matching_lines, matching_texts
from mcp_personal.search.query import CaseRule, FuzzyQuery, TermKind, parse_fuzzy_query
from mcp_personal.search.rg import RG_CASES, RG_KINDS, SearchScope
from mcp_personal.search.whole_files import file_match

MAX_CONTEXT_LINES = 100


def flagged_query(source: str, flags: Sequence[tuple[str, str]], content_only: bool) -> FuzzyQuery:
    given = dict(flags)
    if "--multiline" in given:
        warn("-U does nothing here. For terms on different lines, set multiline=true.")
    if "--pcre2" in given:
        warn("-P does nothing here: a filter is no regex. For a regex, use search_content.")
    case: CaseRule = last_choice(flags, RG_CASES, "smart")
    kind: TermKind = next((kind for flag, kind in RG_KINDS.items() if flag in given), "fuzzy")
    query = parse_fuzzy_query(source, kind, case)
    content_only = content_only or kind == "equal"
    return replace(query, content_only=content_only, inverted="--invert-match" in given)


def context_size(name: str, value: object) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", str(value)) or int(str(value)) > MAX_CONTEXT_LINES:
        raise ToolError(f"{name} must be a number from 0 to {MAX_CONTEXT_LINES}, not {value!r}.")
    return int(str(value))


@dataclass(frozen=True)
class MatchFormat:
    """What a match holds beside its file, line and content."""

    context: tuple[int, int] | None
    column: bool
    only_matching: bool

    @classmethod
    def of(cls, given: dict[str, str]) -> "MatchFormat":
        sizes = {k: context_size(k, v) for k, v in given.items() if k.endswith("context")}
        both = sizes.get("--context", 0)
        context = (sizes.get("--before-context", both), sizes.get("--after-context", both))
        only_matching = "--only-matching" in given
        return cls(context if sizes else None, "--column" in given, only_matching)

    def fill(self, match: Result, query: FuzzyQuery) -> Result:
        """Add what takes another look at the file."""
        if not (self.context or self.column or self.only_matching):
            return match
        CALL.get().check()
        before, after = self.context or (0, 0)
        first = max(0, match["line"] - 1 - before)
        with open_text(match["file"]) as file:
            lines = list(islice(file, first, match["line"] + after))
        at = match["line"] - 1 - first
        text = normalize("NFC", "".join(lines[at : at + 1]))
        spans = query.spans(text) or [(0, 0)]
        if self.column or self.only_matching:
            match["column"] = spans[0][0] + 1
        if self.only_matching:
            match["content"] = window(text[spans[0][0] : max(end for _, end in spans)])
        if self.context:
            shown = [window(line.strip()) for line in lines]
            match |= {"before": shown[:at], "after": shown[at + 1 :]}
        return match


def content_matches(
    scope: SearchScope, query: FuzzyQuery, given: dict[str, str], multiline: bool, offset: int
) -> Iterator[Result]:
    """The matches from `offset` on, in the form that the `given` flags ask for."""
    hits = matching_texts(scope, query) if multiline else matching_lines(scope, query)
    full_path = partial(os.path.join, scope.root)
    if "--count" in given:
        counts = Counter(hit.path for hit in hits).most_common()
        return ({"file": full_path(path), "count": count} for path, count in counts[offset:])
    if "--files-with-matches" in given:
        paths = once_each(hit.path for hit in hits)
        return ({"file": full_path(path)} for path in islice(paths, offset, None))
    shape, rest = MatchFormat.of(given), islice(hits, offset, None)
    if multiline:
        return (shape.fill(file_match(full_path(hit.path), query), query) for hit in rest)
    found = ({"file": full_path(h.path), "line": h.line, "content": h.text.strip()} for h in rest)
    return (shape.fill(match, query) for match in found)


def once_each(items: Iterable[str]) -> Iterator[str]:
    seen: set[str] = set()
    for item in filterfalse(seen.__contains__, items):
        seen.add(item)
        yield item
