"""Finds the lines of a corpus that match a query, best first."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import attrgetter

from mcp_personal.core.calls import CALL
from mcp_personal.core.text import Result
from mcp_personal.core.text_files import window
from mcp_personal.document_search.corpus import Corpus, StoredPiece
from mcp_personal.document_search.wrapping import wrapped_lines
from mcp_personal.documents.pdf.conversion import tidy
from mcp_personal.search.fuzzy.content import close_then_fuzzy
from mcp_personal.search.fuzzy.match_format import label_field
from mcp_personal.search.fuzzy.query import Closeness, FuzzyQuery, around_match
from mcp_personal.search.fuzzy.ranking import Hit, RankedHit


@dataclass
class LineSearch:
    corpus: Corpus
    query: FuzzyQuery
    found_verbatim: bool = False  # Known once the first match is.

    def hits(self) -> Iterator[RankedHit]:
        fits = self.query.fits("verbatim", "joined", "fuzzy")
        hits = close_then_fuzzy(
            self.query, fits, lambda fit: [partial(self.scan, fit)], comes_last=lambda hit: False
        )
        return without_padding(hits) if CALL.get().as_text else hits

    def describe(self, ranked: RankedHit) -> Result:
        hit = ranked.hit
        pieces = self.corpus.documents[hit.path]
        stored = pieces[bisect_right(pieces, hit.line, key=attrgetter("document_line")) - 1]
        words = (hit.text[start:end] for start, end in self.query.spans(hit.text))
        match = describe_match(stored, hit.line - stored.document_line, hit.text, words)
        return match | label_field(ranked.label)

    def scan(self, closeness: Closeness, ordered: bool) -> Iterator[Hit]:
        test = self.query.text_test("", closeness)
        if ordered:
            self.corpus.put_in_order()
        likely = self.corpus.likely_lines(self.query.lead, closeness)
        wrapped = wrapped_lines(self.corpus, self.query) if closeness == "verbatim" else ()
        for stored, line, text in chain(likely, wrapped):
            if text.strip() and test(text) is not None:
                self.found_verbatim |= closeness == "verbatim"
                number = stored.document_line + line
                yield Hit(0, stored.piece.path, number, around_match(text, self.query))


def without_padding(hits: Iterable[RankedHit]) -> Iterator[RankedHit]:
    """Once there is a good match, those of scattered letters would only cost a model tokens."""
    has_good_match = False
    for hit in hits:
        if hit.label != "fuzzy":
            has_good_match = True
            yield hit
        elif not has_good_match:
            yield hit


def describe_match(stored: StoredPiece, line: int, content: str, words: Iterable[str]) -> Result:
    """A match at a line of a piece."""
    return {
        "file": stored.piece.path,
        "line": stored.document_line + line,
        "content": tidy(content),
        "match_text": window(" ".join(dict.fromkeys(words))),
        **stored.extract.place_at(line),
    }
