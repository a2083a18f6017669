"""One search of documents, from the caller's arguments to a page of matches."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Literal, NamedTuple

from mcp_personal.core.calls import warn
from mcp_personal.core.text import Result
from mcp_personal.document_search.corpus import Corpus
from mcp_personal.document_search.files import is_document, readable_documents
from mcp_personal.document_search.gathering import gathered_text
from mcp_personal.document_search.matches import LineSearch
from mcp_personal.document_search.sections import section_matches
from mcp_personal.search.fuzzy.query import FuzzyQuery
from mcp_personal.search.hints import (
    looking_for_hints,
    match_page,
    parameter_advice,
    skipped_match_hints,
)
from mcp_personal.search.programs.rg import SearchScope
from mcp_personal.search.programs.walking import Walk, sorted_paths

MAX_NEARBY = 5

MatchScope = Literal["line", "page"]


class FoundMatches(NamedTuple):
    matches: Iterable[Result]  # From the offset on.
    is_close: bool  # Whether the best of all is more than fuzzy.
    nearby: Sequence[Result] = ()


class DocumentSearch(NamedTuple):
    query: FuzzyQuery
    endings: tuple[str, ...]
    scope: MatchScope
    preview: bool
    ocr: bool

    def run(self, files: SearchScope, offset: int, limit: int) -> Result:
        names = self.documents_in(files)
        if not names:
            warn(f"No document was found there. The types looked for: {' '.join(self.endings)}")
        with gathered_text(readable_documents(map(files.absolute, names)), self.ocr) as corpus:
            find = self.find_sections if self.scope == "page" else self.find_lines
            found = find(corpus, offset)
            if not (found.is_close or found.nearby or offset or files.named):
                self.warn_of_skipped_match(files, names)
            nearby = {"nearby": list(self.shown(found.nearby))} if found.nearby else {}
            searched = files.root.joinpath(*files.named or [])
            return match_page(searched, self.shown(found.matches), offset, limit, **nearby)

    def documents_in(self, files: SearchScope) -> list[str]:
        return sorted_paths(name for name in files.files() if is_document(name, self.endings))

    def find_sections(self, corpus: Corpus, offset: int) -> FoundMatches:
        matches = section_matches(corpus, self.query)
        best = list(islice(matches, 1))
        return FoundMatches(islice(chain(best, matches), offset, None), is_close=bool(best))

    def find_lines(self, corpus: Corpus, offset: int) -> FoundMatches:
        lines = LineSearch(corpus, self.query)
        hits = lines.hits()
        best = list(islice(hits, 1))
        is_close = bool(best) and best[0].label != "fuzzy"
        if best and not is_close:
            warn("The words as typed stand nowhere in one line, so these matches are only fuzzy.")
        may_span_lines = len(self.query.needed) > 1 or any(" " in t.text for t in self.query.wanted)
        nearby = []
        if may_span_lines and not lines.found_verbatim and not offset:
            nearby = list(islice(section_matches(corpus, self.query), MAX_NEARBY))
        matches = map(lines.describe, islice(chain(best, hits), offset, None))
        return FoundMatches(matches, is_close, nearby)

    def shown(self, matches: Iterable[Result]) -> Iterator[Result]:
        for match in matches:
            yield {key: value for key, value in match.items() if self.preview or key != "content"}

    def warn_of_skipped_match(self, files: SearchScope, searched: list[str]) -> None:
        def list_documents(walk: Walk) -> list[str]:
            return self.documents_in(replace(files, walk=walk))

        def matching(names: Sequence[str]) -> list[str]:
            by_path = {files.absolute(name): name for name in names}
            with gathered_text(readable_documents(by_path), ocr=False) as corpus:
                best = next(section_matches(corpus, self.query), None)
            return [by_path[best["file"]]] if best else []

        with looking_for_hints() as hints:
            hints += skipped_match_hints(
                files.root, files.walk, searched, list_documents, matching, inclusion_advice
            )


def inclusion_advice(switches: Sequence[str]) -> str:
    return parameter_advice(switches) if switches == ["follow_links"] else "give it as path"
