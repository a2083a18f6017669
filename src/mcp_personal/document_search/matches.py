"""Searching the cached text of documents."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from mcp_personal.core.text import Result
from mcp_personal.core.text_files import window
from mcp_personal.documents.cache import cached_documents
from mcp_personal.documents.pdf.conversion import tidy
from mcp_personal.search.lines import line_hits
from mcp_personal.search.query import Closeness, FuzzyQuery
from mcp_personal.search.ranking import Hit, rank_hits
from mcp_personal.search.rg import SearchScope
from mcp_personal.system.paths import cache_folder


def document_matches(paths: Sequence[Path], query: FuzzyQuery, offset: int) -> Iterator[Result]:
    store = cache_folder() / "documents"
    documents = cached_documents(paths, store)
    scope = SearchScope(store, named=[f"{name}/text" for name in documents])
    entries = {str(path): store / name for name, path in documents.items()}

    def scan(fit: Closeness, ordered: bool) -> Iterator[Hit]:
        for hit in line_hits(scope, query, next(iter(query.needed), ()), fit, ordered):
            yield Hit(0, str(documents[hit.path.partition("/")[0]]), hit.line, hit.text)

    @lru_cache(maxsize=32)
    def places(path: str) -> Any:
        return json.loads((entries[path] / "places").read_text())

    passes = ([partial(scan, fit)] for fit in query.fits("verbatim", "fuzzy"))
    for _, path, line, text in islice(rank_hits(passes, query), offset, None):
        _, place = places(path)[bisect_right(places(path), line, key=itemgetter(0)) - 1]
        words = " ".join(dict.fromkeys(text[start:end] for start, end in query.spans(text)))
        found = {"content": tidy(text), "match_text": window(words)}
        yield {"file": path, "line": line, **found, **place}
